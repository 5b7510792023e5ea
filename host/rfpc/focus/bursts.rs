//! The bursts of a TOPS collection, and which of them a pixel takes.
//!
//! Neighbouring bursts see their common ground at very different squints. Their sum would be brighter there, and
//! would cut each target into fringes. So a pixel takes only the burst whose middle pulse has it nearest to the
//! beam's centre. Any other collection is one burst.

use super::beam::ProcessedBeam;
use crate::rfpc::model::Task;
use glam::DVec3;
use rayon::prelude::*;
use std::ops::Range;

/// Bursts are at least this many pulses long on average. It is a choice, so that a beam that is steered in coarse
/// steps does not count.
const MIN_BURST_PULSES: usize = 8;

/// Some consecutive pulses, with the transmitter's place and the beam's sweep in their middle.
struct Burst {
    pulses: Range<usize>,
    position: DVec3,
    sweep: DVec3,
}

/// A channel's pulses, in one burst or more.
pub(super) struct Bursts(Vec<Burst>);

impl Bursts {
    /// A burst ends where the transmitter's beam jumps back against the direction of flight by more than half its
    /// width. If it ever jumps across the track, to another swath, the pulses are not divided.
    pub fn of(task: &Task, beam: Option<&ProcessedBeam>) -> Self {
        let (count, track) = (task.pulse_count(), &task.track);
        let whole = Self(vec![Burst { pulses: 0..count, position: DVec3::ZERO, sweep: DVec3::ZERO }]);
        let Some(beam) = beam.filter(|beam| beam.follows_transmitter()) else { return whole };
        let jump = |next: usize| {
            let [before, after] = [next - 1, next].map(|pulse| track.pulse(pulse));
            let turn = after.axes?[2].normalize() - before.axes?[2].normalize();
            let sweep = beam.of_transmitter(&before);
            let is_along = turn.dot(sweep.normalize()).abs() > turn.reject_from(sweep).length();
            (turn.length() * sweep.length() > 1.0)
                .then_some((next, is_along && turn.dot(after.position - before.position) < 0.0))
        };
        let jumps: Vec<_> = (1..count).into_par_iter().filter_map(jump).collect();
        if jumps.len() >= count / MIN_BURST_PULSES || jumps.iter().any(|&(_, is_back)| !is_back) {
            return whole;
        }
        let starts = || jumps.iter().map(|&(start, _)| start);
        let burst = |(start, end): (usize, usize)| {
            let middle = track.pulse(start.midpoint(end));
            Burst { pulses: start..end, position: middle.position, sweep: beam.of_transmitter(&middle) }
        };
        Self([0].into_iter().chain(starts()).zip(starts().chain([count])).map(burst).collect())
    }

    pub fn len(&self) -> usize {
        self.0.len()
    }

    pub fn pulses(&self, burst: usize) -> Range<usize> {
        self.0[burst].pulses.clone()
    }

    /// How far a point is from the beam's centre in the middle of a burst.
    fn off_centre(&self, burst: usize, point: DVec3) -> f64 {
        let Burst { position, sweep, .. } = self.0[burst];
        sweep.dot((point - position).normalize_or_zero()).abs()
    }

    /// The burst that a point takes.
    pub fn of_point(&self, point: DVec3) -> usize {
        let by_place =
            |&a: &usize, &b: &usize| self.off_centre(a, point).total_cmp(&self.off_centre(b, point));
        (0..self.len()).min_by(by_place).unwrap_or_default()
    }

    /// The same, sought from the burst of a point nearby.
    pub fn of_point_near(&self, start: usize, point: DVec3) -> usize {
        let better = |&burst: &usize| {
            let mut beside = [burst.wrapping_sub(1), burst + 1].into_iter().filter(|&next| next < self.len());
            beside.find(|&next| self.off_centre(next, point) < self.off_centre(burst, point))
        };
        std::iter::successors(Some(start), better).last().unwrap_or(start)
    }
}
