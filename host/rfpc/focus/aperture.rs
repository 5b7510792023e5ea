//! Decides which of a channel's pulses serve a pixel, and finds what they can resolve there.
//!
//! A pulse serves a pixel that is in the range gate and in the processed beam, which `beam` chooses. The
//! window's weight is that of the pixel's place across the beam. A spotlight's pixels take every pulse, and
//! those of TOPS the pulses of one burst.
//!
//! With dt and dr the unit vectors to a point from the transmitter and from the receiver, the half path has
//! the gradient g = (dt + dr) / 2. It bisects the bistatic angle beta, and its length is cos(beta / 2). For one
//! antenna it is the line of sight.
//!
//! A resolution cell is 1 over the width of the image's spectrum. That gives c / (2 B |g|) in slant range, for
//! the bandwidth B. In azimuth it gives lambda / (2 D), for the mean wavelength lambda, where D is how far
//! the azimuth component of g changes over the aperture.

use super::beam::ProcessedBeam;
use super::bursts::Bursts;
use super::settings::Settings;
use super::window::Window;
use crate::Result;
use crate::rfpc::model::{Antennas, LIGHT_M_PER_S, Reference, Task, Timing, Waveform};
use crate::rfpc::survey::{Interval, Survey};
use bytemuck::Zeroable;
use glam::{DVec2, DVec3};
use gpu::focus::{BistaticGeometry, CoupledGeometry};
use rayon::prelude::*;

/// Which of a channel's pulses each pixel takes, and with what weights.
pub(super) struct Aperture<'a> {
    /// The task that has the channel's pulses and its band.
    pub task: &'a Task,
    /// Its number among the task's channels.
    pub channel: usize,
    /// Without one, every pixel takes all the pulses.
    beam: Option<ProcessedBeam>,
    pub bursts: Bursts,
    pub window: Window,
    /// The mean square under the window of a frequency's distance from the band's middle, in bandwidths.
    pub band_variance: f64,
}

/// Which terms of a pulse's geometry are in use.
#[derive(Clone, Copy)]
pub(super) enum Kind {
    Monostatic,
    Bistatic,
    Coupled,
}

/// The directions from which a point is seen.
pub(super) struct LinesOfSight {
    /// The module's g, in the order of the pulses.
    gradients: Vec<DVec3>,
    /// The turns of phase in a metre of range, at the edges of the band.
    turns_per_m: [f64; 2],
    is_monostatic: bool,
}

impl<'a> Aperture<'a> {
    pub fn new<'s>(
        task: &'a Task,
        channel: usize,
        settings: &Settings,
        survey: impl FnOnce() -> Result<&'s Survey>,
    ) -> Result<Self> {
        let beam = ProcessedBeam::choose(task, channel, settings.beam_deg, survey)?;
        let (window, count) = (settings.window, task.radar.freq_count);
        let weighted = |k: usize| {
            let off_middle = (k as f64 + 0.5) / count as f64 - 0.5;
            DVec2::new(off_middle * off_middle, 1.0) * window.weight(k, count)
        };
        let sums: DVec2 = (0..count).map(weighted).sum();
        Ok(Self {
            task,
            channel,
            beam,
            bursts: Bursts::of(task, beam.as_ref()),
            window,
            band_variance: sums.x / sums.y,
        })
    }

    pub fn beam_deg(&self) -> Option<f64> {
        self.beam.map(|beam| beam.width_deg())
    }

    /// The window lies across the beam if there is one, and otherwise along the whole track.
    pub fn window_across_beam(&self) -> Window {
        if self.beam.is_some() { self.window } else { Window::None }
    }

    pub fn weight_along_track(&self, pulse: usize) -> f64 {
        if self.beam.is_some() { 1.0 } else { self.window.weight(pulse, self.task.pulse_count()) }
    }

    /// Whether each echo is received just where its pulse was sent.
    pub fn is_monostatic(&self) -> bool {
        !self.task.channels[self.channel].is_apart() && self.task.timing == Timing::StopAndGo
    }

    /// The geometry of a pulse of any channel.
    pub fn bistatic(&self, pulse: usize, reference: Reference) -> BistaticGeometry {
        let antennas @ Antennas { transmitter, receiver, course } = self.task.reported(self.channel, pulse);
        BistaticGeometry {
            transmitter: transmitter.position,
            receiver: course.map_or(receiver.position, |course| course.position),
            path_m: course.map_or(0.0, |course| course.time_s * LIGHT_M_PER_S),
            drift: course.map_or(DVec3::ZERO, |course| course.velocity / LIGHT_M_PER_S),
            bend_per_m: course.map_or(DVec3::ZERO, |course| course.acceleration / LIGHT_M_PER_S.powi(2)),
            reference_m: reference.range_m(|| antennas),
            sweeps: self.sweeps(&antennas),
        }
    }

    /// The waveform, if the echo is that of a chirp on the move, which takes a Doppler shift for a delay.
    fn coupling(&self) -> Option<Waveform> {
        self.task.waveform().filter(|_| self.task.timing == Timing::Continuous)
    }

    pub fn kind(&self) -> Kind {
        match self.coupling() {
            Some(_) => Kind::Coupled,
            None if self.is_monostatic() => Kind::Monostatic,
            None => Kind::Bistatic,
        }
    }

    /// The geometry of a pulse of the task's own echo.
    pub fn geometry(&self, pulse: usize) -> CoupledGeometry {
        let (task, bistatic) = (self.task, self.bistatic(pulse, self.task.reference));
        let Some(waveform) = self.coupling() else {
            return CoupledGeometry { bistatic, ..Zeroable::zeroed() };
        };
        // A target seems as much farther as its range grows in the time fc / K.
        let time_s = waveform.centre_freq_hz / waveform.chirp_rate_hz_per_s();
        let rate = task.delay_rate(self.channel, pulse, task.reference.scene_point());
        let band_hz = task.radar.freq_count as f64 * task.radar.step_freq_hz;
        CoupledGeometry {
            bistatic,
            stretch: -rate,
            shears_m: self.velocities(pulse).map(|velocity| -time_s * velocity / 2.0),
            reference_shift_m: time_s * rate * LIGHT_M_PER_S / 2.0,
            phase_share: self.band_variance * (band_hz / waveform.centre_freq_hz).powi(2),
        }
    }

    /// The velocities of the two antennas, where they move a chirp's echo, and otherwise zero.
    pub fn velocities(&self, pulse: usize) -> [DVec3; 2] {
        let (task, point) = (self.task, self.task.reference.scene_point());
        self.coupling()
            .map_or([DVec3::ZERO; 2], |_| task.velocities(&task.reported(self.channel, pulse), pulse, point))
    }

    /// The `sweeps` of a pulse's geometry.
    pub fn sweeps_at(&self, pulse: usize) -> [DVec3; 2] {
        self.beam.map_or([DVec3::ZERO; 2], |beam| beam.sweeps(&self.task.reported(self.channel, pulse)))
    }

    fn sweeps(&self, antennas: &Antennas) -> [DVec3; 2] {
        self.beam.map_or([DVec3::ZERO; 2], |beam| beam.sweeps(antennas))
    }

    /// The directions in which the pulses that serve a point see it, or `None` if no pulse does.
    pub fn lines_of_sight(&self, point: DVec3) -> Option<LinesOfSight> {
        let sight = |pulse| {
            let antennas = self.task.reported(self.channel, pulse);
            let (trip, sweeps) = (antennas.trip(point), self.sweeps(&antennas));
            let [outward, back] = [antennas.transmitter.position, trip.arrival]
                .map(|from| (point - from).normalize_and_length().0);
            let across = sweeps[0].dot(outward) + sweeps[1].dot(back);
            (self.task.gate_m.contains(&trip.range_m()) && across.abs() <= 1.0)
                .then(|| outward.midpoint(back))
        };
        let pulses = self.bursts.pulses(self.bursts.of_point(point));
        let gradients: Vec<_> = pulses.into_par_iter().filter_map(sight).collect();
        let radar = &self.task.radar;
        (!gradients.is_empty()).then(|| LinesOfSight {
            gradients,
            turns_per_m: [-0.5, radar.freq_count as f64 - 0.5].map(|k| radar.turns_per_m(k)),
            is_monostatic: self.is_monostatic(),
        })
    }
}

impl LinesOfSight {
    /// Whether they differ, so that there is an aperture.
    pub fn do_turn(&self) -> bool {
        self.gradients.iter().any(|&gradient| gradient != self.gradients[0])
    }

    /// The width of the image's spectrum along a unit vector, in cycles per metre.
    pub fn bandwidth(&self, along: DVec3) -> f64 {
        let ends = self.gradients.iter().flat_map(|g| self.turns_per_m.map(|k| k * g.dot(along)));
        ends.collect::<Interval>().width()
    }

    /// The directions of slant range and of azimuth at the middle of the aperture, each with the length of
    /// a resolution cell. It is `None` without a bandwidth, or if the line of sight does not turn.
    ///
    /// With two antennas g also changes its length, so the two rows of sidelobes are not at right angles.
    /// Azimuth is still normal to g, and range is then taken normal to the change of g.
    pub fn cells(&self) -> Option<[(DVec3, f64); 2]> {
        let (count, [lowest, highest]) = (self.gradients.len(), self.turns_per_m);
        let middle = self.gradients[(count - 1) / 2].midpoint(self.gradients[count / 2]);
        let bisector = middle.try_normalize()?;
        let turning = self.gradients[count / 4] - self.gradients[count - 1 - count / 4];
        let azimuth = turning.reject_from(bisector).try_normalize()?;
        let (range, slope) = match self.is_monostatic {
            true => (bisector, 1.0),
            false => middle.reject_from(turning).normalize_and_length(),
        };
        let sines = self.gradients.iter().map(|g| g.dot(azimuth)).collect::<Interval>().width();
        // Each pulse stands for a step of the aperture, as each frequency does for a step of the band.
        let bandwidths = [
            (highest - lowest) * slope,
            lowest.midpoint(highest) * sines * count as f64 / (count - 1) as f64,
        ];
        (bandwidths[0] > 0.0).then(|| [(range, bandwidths[0].recip()), (azimuth, bandwidths[1].recip())])
    }
}
