//! What the phase between two images of the same ground measures.
//!
//! Let g be the gradient of the first half path, as in `sensor`, and g + D that of the second at the moment when it has
//! the same Doppler shift. That moment is the lag later. With e the unit vector along which neither range nor Doppler
//! changes, and r the level one along which Doppler does not,
//!
//! ```text
//! height of ambiguity  lambda |e.up| / (2 |D.e|)
//! critical |D.e|       (B / f) |g.r / e.r|
//! blind speed          lambda / (2 |g| lag)
//! ```
//!
//! At the critical value, the ground's spectrum has shifted by the whole band B. If both passes transmit, a baseline b
//! across the line of sight gives D.e = b / R. If one transmitter serves two receivers, it gives half of that.

use super::report::{Baseline, Pair};
use super::sensor::{Sensor, gradient};
use crate::rfpc::model::{Antennas, LIGHT_M_PER_S, Task};
use crate::rfpc::survey::{Spot, finite, sampled_pulses};
use rayon::prelude::*;

/// A baseline has no part across the track, or along it, that is less than this share of the other part. It is a
/// choice, above what the curve of an orbit makes of a baseline that is meant to have only one.
const NEGLIGIBLE: f64 = 1e-3;

/// Nor has it one that is less than this, which is a margin for rounding.
const SHORTEST_M: f64 = 1e-6;

/// The moment with the same Doppler shift is first looked for among so many pulses.
const SEARCHED_PULSES: usize = 257;

/// The second of a pair: a channel of the sensor's own task, or of another pass.
pub struct Partner<'a> {
    pub task: &'a Task,
    pub channel: usize,
    pub is_repeat: bool,
}

impl Partner<'_> {
    /// Its figures at each of some spots. There are none unless one of its pulses has their Doppler shift.
    pub fn pair(&self, sensor: &Sensor, spots: &[Spot]) -> Pair {
        let swath: Option<_> = spots.iter().map(|&spot| self.baseline(sensor, spot)).collect();
        Pair {
            channel: self.task.channel_names().nth(self.channel).map(Into::into),
            is_repeat_pass: self.is_repeat,
            swath: swath.unwrap_or_default(),
        }
    }

    fn antennas(&self, pulse: usize) -> Antennas {
        self.task.reported(self.channel, pulse)
    }

    fn baseline(&self, sensor: &Sensor, Spot { position, up }: Spot) -> Option<Baseline> {
        let (sight, wavelength_m) = (sensor.sight(sensor.middle), sensor.task.radar.wavelength_m());
        let (away, turning) = (sight.gradient(position), sight.turning(position));
        let (along, across) =
            (turning.reject_from(away).try_normalize()?, away.cross(turning).try_normalize()?);
        let difference = |pulse: usize| gradient(&self.antennas(pulse), position) - away;

        let last = self.task.pulse_count().checked_sub(2)?;
        let miss = |pulse: &usize| difference(*pulse).dot(along).abs();
        let pulse = match self.is_repeat {
            true => sampled_pulses(last + 1, SEARCHED_PULSES).min_by(|a, b| miss(a).total_cmp(&miss(b)))?,
            false => sensor.middle.min(last),
        };
        let (now, step) = (difference(pulse), difference(pulse + 1) - difference(pulse));
        let is_flown = |lag: &f64| (-1.0..=(last + 2) as f64).contains(&(pulse as f64 + lag));
        let lag_pulses = Some(-now.dot(along) / step.dot(along)).filter(is_flown)?;
        let tilt = (now + step * lag_pulses).dot(across).abs();

        let baseline_m = position.distance(self.antennas(pulse).receiver.position)
            * if self.is_repeat { 1.0 } else { 2.0 };
        let [across_m, along_m] =
            [tilt, if self.is_repeat { 0.0 } else { now.dot(along).abs() }].map(|rad| rad * baseline_m);
        let counts = |part_m: f64, other_m: f64| part_m > SHORTEST_M.max(NEGLIGIBLE * other_m);
        let times_s = [pulse, pulse + 1].map(|pulse| self.task.track.pulse(pulse).time_s);
        let lag_s = times_s[0].zip(times_s[1]).map(|(from_s, to_s)| (lag_pulses * (to_s - from_s)).abs());
        let lag_s = lag_s.filter(|_| counts(along_m, across_m));

        let level = up.cross(turning);
        let share = sensor.bandwidth_hz() * wavelength_m / LIGHT_M_PER_S;
        Some(Baseline {
            perpendicular_m: across_m,
            critical_m: finite(share * (away.dot(level) / across.dot(level)).abs() * baseline_m),
            height_of_ambiguity_m: counts(across_m, along_m)
                .then(|| wavelength_m * across.dot(up).abs() / (2.0 * tilt)),
            along_track_m: (!self.is_repeat).then_some(along_m),
            lag_s,
            blind_speed_m_per_s: lag_s.and_then(|s| finite(wavelength_m / (2.0 * away.length() * s))),
        })
    }
}
