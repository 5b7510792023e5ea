//! Finds the run of pulses that have a point in their processed beam, in a time that hardly grows with their number.

use super::aperture::Aperture;
use super::channel::Channel;
use glam::DVec3;
use rayon::prelude::*;
use std::ops::Range;

/// The pulses are cut into so many parts, in each of which the beam is taken to move one way. It is a choice.
const PARTS: usize = 32;

/// One pulse, in the task's axes.
#[derive(Clone, Copy)]
pub(super) struct Sent {
    /// The transmitter as it leaves, and the receiver as the scene's echo returns.
    pub ends: [DVec3; 2],
    /// How far light goes in between. It is 0 under stop-and-go.
    pub path_m: f64,
    sweeps: [DVec3; 2],
}

impl Sent {
    /// A pulse under stop-and-go, from where the task reports its antennas.
    pub fn reported(aperture: &Aperture, pulse: usize) -> Self {
        let antennas = aperture.task.reported(aperture.channel, pulse);
        let ends = [antennas.transmitter.position, antennas.receiver.position];
        Self { ends, path_m: 0.0, sweeps: aperture.sweeps_at(pulse) }
    }

    /// Some of a channel's pulses.
    pub fn of(channel: &Channel, pulses: Range<usize>) -> Vec<Self> {
        let sent = |pulse| {
            let two = channel.geometry(pulse).bistatic;
            Self { ends: [two.transmitter, two.receiver], path_m: two.path_m, sweeps: two.sweeps }
        };
        pulses.into_par_iter().map(sent).collect()
    }

    /// The half path to a point.
    #[inline]
    pub fn range_m(&self, point: DVec3) -> f64 {
        point.distance(self.ends[0]).midpoint(point.distance(self.ends[1]))
    }

    /// Its gradient there.
    #[inline]
    pub fn gradient(&self, point: DVec3) -> DVec3 {
        (point - self.ends[0]).normalize_or_zero().midpoint((point - self.ends[1]).normalize_or_zero())
    }

    /// A point's place across the processed beam, which reaches from -1 to 1.
    #[inline]
    pub fn across(&self, point: DVec3) -> f64 {
        let share = |end: usize| match self.sweeps[end] {
            DVec3::ZERO => 0.0,
            sweep => sweep.dot((point - self.ends[end]).normalize_or_zero()),
        };
        share(0) + share(1)
    }
}

/// The first run of some pulses that have a point in their beam. If there is none, it is empty, and at a pulse whose
/// beam comes near.
pub(super) fn served(pulses: &[Sent], point: DVec3) -> Range<usize> {
    let side = |sent: &Sent| {
        let across = sent.across(point);
        i8::from(across > 1.0) - i8::from(across < -1.0)
    };
    let knots = || (0..=PARTS).map(|part| part * (pulses.len() - 1) / PARTS);
    // The first pulse after one that has the point on another side of the beam's edges.
    let change = |from: usize| {
        let (own, mut before) = (side(&pulses[from]), from);
        for knot in knots().filter(|&knot| knot > from) {
            if side(&pulses[knot]) != own {
                return before + pulses[before..knot].partition_point(|sent| side(sent) == own);
            }
            before = knot;
        }
        pulses.len()
    };
    let first = if side(&pulses[0]) == 0 { 0 } else { change(0) };
    if pulses.get(first).is_some_and(|sent| side(sent) == 0) {
        return first..change(first);
    }
    let nearest =
        knots().map(|knot| (pulses[knot].across(point).abs(), knot)).min_by(|a, b| a.0.total_cmp(&b.0));
    let nearest = if first < pulses.len() { first } else { nearest.map_or(0, |(_, knot)| knot) };
    nearest..nearest
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_run_is_that_of_a_search_through_every_pulse() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..500 {
            let (count, sweep) = (rng.usize(1..400), DVec3::Y * 10_f64.powf(3.0 * rng.f64()));
            let sent = |y| Sent { ends: [DVec3::Y * y as f64; 2], path_m: 0.0, sweeps: [sweep, DVec3::ZERO] };
            let (pulses, point) =
                (Vec::from_iter((0..count).map(sent)), DVec3::new(200.0, 600.0 * rng.f64() - 100.0, 0.0));
            assert!(served(&pulses, point).eq((0..count).filter(|&i| pulses[i].across(point).abs() <= 1.0)));
        }
    }
}
