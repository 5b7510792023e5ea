//! Puts a task's physics into the form that the kernels of both backends read.
//!
//! The amplitude of a target follows one of the two laws of `docs/task.md`:
//!
//! ```text
//! power:  a = G Pt sigma / ((4 pi)^2 R^4)
//! field:  a = sqrt(G Pt sigma lambda^2 / ((4 pi)^3 R^4))
//! ```
//!
//! where G is the two-way gain, Pt the transmitted power, sigma the cross-section, lambda the wavelength and
//! R the range. Apart from a constant, the first is the square of the second. So the kernels compute each
//! factor for the field law, and raise it to the law's `power`, 1 or 2.

mod antennas;
mod class;

use crate::Result;
use crate::rfpc::gain::Gain;
use crate::rfpc::model::{Amplitude, LIGHT_M_PER_S, Task, Timing};
use gpu::rfpc::antenna::{Beam, kind};
use gpu::rfpc::backscatter::Class;
use gpu::rfpc::pair::{Physics, Scene, geometry};
use rayon::prelude::*;
use std::f64::consts::PI;

pub(super) use antennas::phase_centre;

pub(super) struct Laws {
    /// Its unit of amplitude is NaN. `Chunk::physics` gives a copy with the unit for one chunk.
    pub physics: Physics,
    pub gain: Gain,
    /// The class of points, and then the task's in the order of `numbers`.
    pub classes: Vec<Class>,
    /// The largest amplitude of a unit area of each class. 0 for one that adds nothing.
    pub class_peaks: Vec<f32>,
    /// The user's numbers for the classes, ascending.
    pub numbers: Vec<u32>,
    /// The amplitude of a target of weight 1 at a range of 1 m, where the gain is at its peak.
    pub amplitude_at_1m: f64,
}

impl Laws {
    /// The laws of a task with one channel.
    pub fn new(task: &Task, tolerance: f64) -> Result<Self> {
        let radar = &task.radar;
        let power = if task.amplitude == Amplitude::Power { 2 } else { 1 };
        let geometry = match (task.channels[0].is_monostatic(), task.timing) {
            (true, Timing::StopAndGo) => geometry::MONOSTATIC,
            (true, _) => geometry::IN_FLIGHT,
            (false, _) => geometry::BISTATIC,
        };
        let (antennas, wavelength_m) =
            ([task.antenna.as_ref(), task.receiver_antenna(0)], radar.wavelength_m());
        let (gain, receiver, joint_cutoff) = match geometry {
            geometry::BISTATIC => Gain::of_two(antennas, wavelength_m, power, tolerance),
            _ => (Gain::new(antennas[0], wavelength_m, power, tolerance), bytemuck::Zeroable::zeroed(), 0.0),
        };
        let fitted: Vec<_> = (task.classes.par_iter())
            .map(|(n, &p)| class::fit(p, power, tolerance).map_err(|e| e.at(format_args!("classes.{n}"))))
            .collect();
        let fitted: Result<Vec<_>> = [Ok((class::point(), 1.0))].into_iter().chain(fitted).collect();
        let (classes, class_peaks) = fitted?.into_iter().unzip();

        let amplitude_at_1m = task.amplitude.of(gain.peak * radar.power_w, wavelength_m);
        let turns_per_m = |freq_hz: f64| -2.0 * freq_hz / LIGHT_M_PER_S;
        let physics = Physics {
            beam: gain.beam,
            receiver,
            joint_cutoff,
            geometry,
            has_velocities: 0,
            near_m: *task.gate_m.start(),
            far_m: *task.gate_m.end(),
            turns_per_m: turns_per_m(radar.freq_hz((radar.freq_count / 2) as f64)),
            step_turns_per_m: if radar.freq_count == 1 { 0.0 } else { turns_per_m(radar.step_freq_hz) },
            freq_count: radar.freq_count as u32,
            squared: power as u32 - 1,
            unit_range_m: f32::NAN,
            unit_amplitude: f32::NAN,
        };
        let numbers = task.classes.keys().copied().collect();
        Ok(Self { physics, gain, classes, class_peaks, numbers, amplitude_at_1m })
    }

    /// The beam of each antenna: one, or if bistatic the transmitter's and the receiver's.
    pub fn beams(&self) -> impl ExactSizeIterator<Item = &Beam> + Clone {
        let count = 1 + usize::from(self.physics.geometry == geometry::BISTATIC);
        [&self.physics.beam, &self.physics.receiver].into_iter().take(count)
    }

    /// Whether any gain depends on the direction.
    pub fn has_beam(&self) -> bool {
        self.beams().any(|beam| beam.kind != kind::NONE)
    }

    pub fn is_monostatic(&self) -> bool {
        self.physics.geometry == geometry::MONOSTATIC
    }

    /// 1 for the field law, and 2 for the power law.
    pub fn power(&self) -> i32 {
        self.physics.squared as i32 + 1
    }

    /// The two-way phase of a metre of range, 4 pi f / c. f is the highest frequency, or one step above it if
    /// the number of frequencies is even.
    pub fn highest_rad_per_m(&self) -> f64 {
        let Physics { turns_per_m, step_turns_per_m, freq_count, .. } = self.physics;
        -2.0 * PI * (turns_per_m + step_turns_per_m * (freq_count / 2) as f64)
    }

    pub fn scene<'a>(&'a self, physics: &'a Physics) -> Scene<'a> {
        Scene { physics, classes: &self.classes, patterns: self.gain.patterns() }
    }

    /// The memory that the tables take.
    pub fn bytes(&self) -> usize {
        size_of_val(&self.classes[..]) + size_of_val(&self.gain.gains[..]) + size_of_val(&self.gain.cells[..])
    }
}
