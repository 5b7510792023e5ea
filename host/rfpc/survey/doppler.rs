//! Finds the PRF of pulses that may come in bursts, and the targets' Doppler band over that PRF.
//!
//! The band over the PRF is the spread, in turns, of the targets' change of phase from one pulse to the next. It
//! is taken about the Doppler of the beam's centre, which a processor removes, or without an antenna about the
//! reference's. Of two beams, the one that leaves the narrower band counts. A target's own motion is taken at the middle
//! pulse.

use super::geometry::Survey;
use super::interval::Interval;
use super::sampling::{FINELY_SAMPLED_PULSES, sampled_pulses};
use crate::rfpc::gain::{APERTURE_LEVEL, Beams};
use crate::rfpc::model::{LIGHT_M_PER_S, Task};
use glam::DVec3;
use rayon::prelude::*;

/// An interval of over so many times the median is a pause between bursts. A staggered PRF stays below it, and so
/// do times that are rounded to about one interval.
const PAUSE_INTERVALS: f64 = 2.5;

/// Intervals are even if the longest is at most so many times the shortest. It is a margin for rounded times.
const EVEN_INTERVALS: f64 = 1.001;

/// When a task's pulses leave.
pub(crate) struct Cadence<'a> {
    task: &'a Task,
    /// The time from the first pulse to the last.
    pub duration_s: Option<f64>,
    /// The mean PRF, without the pauses between bursts.
    pub prf_hz: Option<f64>,
    /// Whether all the intervals but those pauses are alike.
    pub is_even: bool,
    /// A longer interval is a pause.
    longest_s: f64,
}

impl<'a> Cadence<'a> {
    pub fn of(task: &'a Task) -> Self {
        let last = task.pulse_count() - 1;
        let mut cadence =
            Self { task, duration_s: None, prf_hz: None, is_even: true, longest_s: f64::INFINITY };
        cadence.duration_s = cadence.between_s(0, last);
        let Some(duration_s) = cadence.duration_s.filter(|&s| s > 0.0) else { return cadence };
        let intervals_s =
            sampled_pulses(last, FINELY_SAMPLED_PULSES).filter_map(|i| cadence.between_s(i, i + 1));
        let mut intervals_s: Vec<_> = intervals_s.collect();
        intervals_s.sort_by(f64::total_cmp);
        if let Some(median_s) = intervals_s.get(intervals_s.len() / 2).filter(|&&s| s > 0.0) {
            cadence.longest_s = PAUSE_INTERVALS * median_s;
            intervals_s.retain(|&s| s > 0.0 && s <= cadence.longest_s);
            cadence.is_even = intervals_s[intervals_s.len() - 1] <= EVEN_INTERVALS * intervals_s[0];
        }
        // A sample may miss a few pauses, but the whole track's mean then exceeds its own.
        let [whole_hz, sampled_hz] = [(last, duration_s), (intervals_s.len(), intervals_s.iter().sum())]
            .map(|(count, s)| count as f64 / s);
        cadence.prf_hz =
            Some(if sampled_hz > 1.001 * whole_hz && sampled_hz.is_finite() { sampled_hz } else { whole_hz });
        cadence
    }

    fn between_s(&self, first: usize, second: usize) -> Option<f64> {
        Some(self.task.track.pulse(second).time_s? - self.task.track.pulse(first).time_s?)
    }

    /// The count of pulses in the first burst and the time from its start to the next one's, if there are bursts.
    pub fn first_burst(&self) -> Option<(usize, f64)> {
        let next = (1..self.task.pulse_count().min(FINELY_SAMPLED_PULSES)).into_par_iter();
        let count = next.find_first(|&next| self.is_pause(next - 1, next))?;
        Some((count, self.between_s(0, count)?))
    }

    /// Whether there is a pause between two pulses that are close.
    pub fn is_pause(&self, first: usize, second: usize) -> bool {
        self.between_s(first, second).is_some_and(|s| s > self.longest_s * (second - first) as f64)
    }
}

/// The Doppler band of a receiver's targets, at the highest frequency, over the PRF.
pub(super) fn band_over_prf(task: &Task, survey: &Survey, beams: &Beams, cadence: &Cadence) -> f64 {
    let last = task.pulse_count() - 1;
    let pulses =
        sampled_pulses(last + 1, survey.pulse_count).filter(|_| last > 0).map(|index| index.min(last - 1));
    let still = Vec::from_iter(survey.targets.iter().map(|&target| [target; 2]));
    let moving = Some((last / 2, &survey.movers)).filter(|_| last > 0 && !survey.movers.is_empty());
    let steps_m = pulses
        .map(|index| (index, &still))
        .chain(moving)
        .filter(|&(index, _)| !cadence.is_pause(index, index + 1))
        .map(|(index, targets)| steps_m(task, survey, beams, index, targets));
    let join = |all: Vec<Interval>, more: Vec<Interval>| {
        all.into_iter().zip(more).map(|(all, more)| all.join(more)).collect()
    };
    let widths_m = steps_m.reduce_with(join).into_iter().flatten().map(Interval::width);
    let highest_hz = task.radar.freq_hz((task.radar.freq_count - 1) as f64);
    widths_m.reduce(f64::min).unwrap_or(0.0) * 2.0 * highest_hz / LIGHT_M_PER_S
}

/// The changes in the ranges of the targets in the beams from a pulse to the next, about that of each beam's centre.
/// Each target has its place at both.
fn steps_m(
    task: &Task,
    survey: &Survey,
    beams: &Beams,
    pulse: usize,
    targets: &[[DVec3; 2]],
) -> Vec<Interval> {
    let [from, to] = [pulse, pulse + 1].map(|index| beams.view(task, index));
    let seen = targets.iter().filter(|[target, _]| from.level(*target) >= APERTURE_LEVEL);
    let boresights: Vec<_> = from.boresights().collect();
    if let Some(&(position, boresight)) =
        boresights.first().filter(|_| !task.channels[beams.channel].is_apart())
    {
        let step = to.antennas.transmitter.position - position;
        let step_m = |&[target, next]: &[DVec3; 2]| {
            let look = (target - position).normalize();
            (boresight - look).dot(step) + look.dot(next - target)
        };
        return vec![seen.map(step_m).collect()];
    }
    let step_m = |point| to.range_m(point) - from.range_m(point);
    let steps_m: Interval = seen.map(|&[target, next]| to.range_m(next) - from.range_m(target)).collect();
    if boresights.is_empty() {
        let [from_m, to_m] = [pulse, pulse + 1].map(|index| task.reference_m(beams.channel, index));
        return vec![steps_m.shifted(from_m - to_m)];
    }
    boresights.into_iter().map(|ray| steps_m.shifted(-step_m(aim(ray, survey.centre())))).collect()
}

/// Where a boresight comes down to the level of the scene's centre. If it never does, or only at over twice the
/// centre's range, its point at that range stands in.
fn aim((position, boresight): (DVec3, DVec3), centre: DVec3) -> DVec3 {
    let (down_m, range_m) = ((centre.z - position.z) / boresight.z, centre.distance(position));
    position + boresight * if down_m > 0.0 && down_m < 2.0 * range_m { down_m } else { range_m }
}
