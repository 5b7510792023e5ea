//! One channel with its processing, and how its pulses see the ground.
//!
//! With dt and dr the unit vectors to a point from the two antennas, the half path has the gradient g = (dt + dr) / 2.
//! From one pulse to the next, g changes by dg. A pulse of the bandwidth B then adds to the image's spectrum on the ground
//! the area
//!
//! ```text
//! J = (2 B / c) (2 / lambda) |up . (g x dg)|
//! ```
//!
//! N pulses resolve a cell of the area 1 / (N J). By Parseval's theorem, ground whose square metre echoes with the
//! amplitude a gives a pixel the mean power  mean(W^2) * sum over the pulses of  w^2 a^2 / J,  where W and w are the
//! window over the band and over the aperture.

use super::search::edge;
use crate::Result;
use crate::rfpc::focus::{Processing, Settings};
use crate::rfpc::gain::{Beams, View};
use crate::rfpc::model::{Amplitude, Antennas, LIGHT_M_PER_S, Task};
use crate::rfpc::survey::{LevelGround, Spot, sampled_pulses};
use glam::DVec3;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::OnceLock;

/// A point that is out of the middle pulse's beam is looked for in so many others.
const SEARCHED_PULSES: usize = 1025;

/// Straight ahead and behind, the lines of equal range and of equal Doppler shift touch, and J is zero. A cell there is
/// not infinite, because both lines curve. So they are taken to cross at an angle with at least this sine, which is a
/// choice.
const LEAST_SINE: f64 = 0.05;

/// One channel of a task, and how it is focused.
pub struct Sensor<'a> {
    pub task: &'a Task,
    pub channel: usize,
    pub beams: Beams,
    pub ground: LevelGround,
    pub processing: Processing<'a>,
    /// The pulses that may serve a point: all of them, or the middle burst.
    pub burst: Range<usize>,
    /// The middle one of those.
    pub middle: usize,
}

/// A pulse that stands for some of those that serve a point.
#[derive(Clone, Copy)]
pub struct Look {
    pub pulse: usize,
    /// How many it stands for.
    pub count: f64,
    /// The module's w.
    pub weight: f64,
}

/// The antennas at one pulse, and at the next.
pub struct Sight<'a> {
    sensor: &'a Sensor<'a>,
    /// They stand still during the flight, which moves the whole image and changes none of its figures.
    pub view: View<'a>,
    steps: [Antennas; 2],
    nadir: OnceLock<Option<Spot>>,
}

impl<'a> Sensor<'a> {
    pub fn new(task: &'a Task, channel: usize, settings: &Settings) -> Result<Self> {
        let (beams, ground) = (Beams::of(task, channel), LevelGround::of(task));
        let scene = aim(task, &ground, &beams.view(task, task.pulse_count() / 2));
        let processing = Processing::new(task, channel, settings, scene.position)?;
        let burst = processing.middle_burst();
        Ok(Self { task, channel, beams, ground, processing, middle: burst.start.midpoint(burst.end), burst })
    }

    /// The ground at which the middle pulse aims.
    pub fn aim(&self) -> Spot {
        aim(self.task, &self.ground, &self.sight(self.middle).view)
    }

    /// Whether either of its antennas has a pattern.
    pub fn has_antenna(&self) -> bool {
        self.task.receiver_antenna(self.channel).is_some()
    }

    pub fn bandwidth_hz(&self) -> f64 {
        let radar = &self.task.radar;
        if radar.freq_count > 1 { radar.freq_count as f64 * radar.step_freq_hz } else { 0.0 }
    }

    pub fn sight(&self, pulse: usize) -> Sight<'_> {
        let antennas = |pulse| Antennas { course: None, ..self.task.reported(self.channel, pulse) };
        let first = pulse.min(self.burst.end.saturating_sub(2)).max(self.burst.start);
        let steps = [first, (first + 1).min(self.burst.end - 1)].map(antennas);
        Sight {
            sensor: self,
            view: self.beams.view_from(self.task, antennas(pulse)),
            steps,
            nadir: OnceLock::new(),
        }
    }

    /// The half path to a point, as the gate has it.
    pub fn range_m(&self, pulse: usize, point: DVec3) -> f64 {
        self.task.reported(self.channel, pulse).trip(point).range_m()
    }

    /// The pulses that have a point in the processed beam, on its one way through.
    pub fn aperture(&self, point: DVec3) -> Range<usize> {
        let off_centre = |pulse| self.processing.across(pulse, point).abs();
        let nearest = || {
            let pulses = sampled_pulses(self.burst.len(), SEARCHED_PULSES).map(|i| self.burst.start + i);
            pulses.min_by(|&a, &b| off_centre(a).total_cmp(&off_centre(b)))
        };
        let serves = |pulse: &usize| self.burst.contains(pulse) && off_centre(*pulse) <= 1.0;
        let Some(centre) = Some(self.middle).filter(serves).or_else(|| nearest().filter(serves)) else {
            return 0..0;
        };
        let holds = |pulse: f64| pulse.round() >= 0.0 && serves(&(pulse.round() as usize));
        let [first, last] = [-1.0, 1.0].map(|step| edge(centre as f64, step, holds).round() as usize);
        first..last + 1
    }

    /// At most so many looks, which stand for equal parts of a point's aperture. Those out of the gate are left out.
    pub fn looks(&self, point: DVec3, aperture: &Range<usize>, most: usize) -> Vec<Look> {
        let parts = most.min(aperture.len());
        let count = aperture.len() as f64 / parts as f64;
        (0..parts)
            .map(|part| aperture.start + ((part as f64 + 0.5) * count) as usize)
            .filter(|&pulse| self.task.gate_m.contains(&self.range_m(pulse, point)))
            .map(|pulse| Look { pulse, count, weight: self.processing.pulse_weight(pulse, point) })
            .collect()
    }
}

/// Of the ground under the reference point and that on each boresight, the one with the highest gain.
fn aim(task: &Task, ground: &LevelGround, view: &View) -> Spot {
    let hits = view.boresights().filter_map(|(from, direction)| ground.hit(from, direction));
    hits.fold(ground.at(task.reference.scene_point()), |best, next| {
        if view.ungated_level(next.position) > view.ungated_level(best.position) { next } else { best }
    })
}

/// The module's g.
pub fn gradient(antennas: &Antennas, point: DVec3) -> DVec3 {
    let [outward, back] =
        [antennas.transmitter, antennas.receiver].map(|end| (point - end.position).normalize_or_zero());
    outward.midpoint(back)
}

impl Sight<'_> {
    pub fn gradient(&self, point: DVec3) -> DVec3 {
        gradient(&self.view.antennas, point)
    }

    /// The ground with the least half path.
    pub fn nadir(&self) -> Option<Spot> {
        *self.nadir.get_or_init(|| self.sensor.ground.nadir(&self.view.antennas))
    }

    /// The module's dg.
    pub fn turning(&self, point: DVec3) -> DVec3 {
        gradient(&self.steps[1], point) - gradient(&self.steps[0], point)
    }

    /// How far the transmitter moves to the next pulse.
    pub fn step(&self) -> DVec3 {
        self.steps[1].transmitter.position - self.steps[0].transmitter.position
    }

    /// A point's Doppler shift over the PRF: the turns by which its phase changes from this pulse to the next.
    pub fn doppler_turns(&self, point: DVec3) -> f64 {
        let [from_m, to_m] = self.steps.each_ref().map(|antennas| antennas.trip(point).range_m());
        2.0 * (from_m - to_m) / self.sensor.task.radar.wavelength_m()
    }

    /// The angle between the normal and the bisector of the directions to the antennas.
    pub fn incidence_rad(&self, spot: Spot) -> f64 {
        let away = self.gradient(spot.position);
        away.cross(spot.up).length().atan2(-away.dot(spot.up))
    }

    /// Whether neither antenna is below a spot's horizon.
    pub fn sees(&self, spot: Spot) -> bool {
        spot.heights_m(&self.view.antennas).iter().all(|&m| m >= 0.0)
    }

    /// The amplitude of the echo of 1 m^2, by either law.
    pub fn amplitude(&self, point: DVec3, law: Amplitude) -> f64 {
        let level = self.view.ungated_level(point);
        self.view.amplitude_at_peak(point, law) * if law == Amplitude::Field { level } else { level * level }
    }

    /// The module's a^2 / J, for ground whose sigma0 is 1.
    pub fn clutter(&self, Spot { position, up }: Spot) -> f64 {
        let turns_per_m =
            [self.sensor.bandwidth_hz() / LIGHT_M_PER_S, self.sensor.task.radar.wavelength_m().recip()];
        let [away, turning] =
            [self.gradient(position), self.turning(position)].map(|vector| vector.reject_from(up));
        let area = away.cross(turning).length().max(LEAST_SINE * away.length() * turning.length());
        self.amplitude(position, Amplitude::Field).powi(2) / (4.0 * turns_per_m[0] * turns_per_m[1] * area)
    }
}
