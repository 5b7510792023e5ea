//! Finds the pulses that have one point in their beams, and how far its line of sight turns over them.
//!
//! The line of sight of two antennas is the bisector of the directions to them.

use super::sampling::{FINELY_SAMPLED_PULSES, sampled_pulses};
use crate::rfpc::gain::{APERTURE_LEVEL, Beams};
use crate::rfpc::model::Task;
use glam::DVec3;
use rayon::prelude::*;
use std::f64::consts::PI;

/// A sampled pulse's number, and the unit line of sight from the point if it is in the beams.
type Sight = Option<(usize, DVec3)>;

/// The pulses that have one point in their beams.
pub(super) struct Aperture {
    pub turn_rad: f64,
    /// The mean turn from one pulse to the next.
    pub step_rad: f64,
    /// The largest difference between two of their unit lines of sight.
    pub chord: f64,
    /// These two hold at the middle one of those pulses, or without any, the bistatic angle at that of the track.
    pub incidence_rad: Option<f64>,
    pub bistatic_rad: f64,
}

impl Aperture {
    /// Over the whole track. `is_pause` says whether bursts part between two pulses.
    pub fn of(task: &Task, beams: &Beams, point: DVec3, is_pause: impl Fn(usize, usize) -> bool) -> Self {
        Self::from_sights(task, beams, point, &sights(task, beams, point), is_pause)
    }

    /// Over the one sweep of a steered beam that sees the point for longest. `sign` is that of the steering.
    pub fn of_one_sweep(task: &Task, beams: &Beams, point: DVec3, sign: f64) -> Self {
        let sweeps_on = |before: &Sight, after: &Sight| {
            before.zip(*after).is_some_and(|((i, _), (j, _))| {
                let [from, to] = [i, j].map(|index| task.track.pulse(index));
                let turn = from.unit_axes().zip(to.unit_axes()).map(|(from, to)| to.z_axis - from.z_axis);
                turn.is_some_and(|turn| sign * turn.dot(to.position - from.position) > 0.0)
            })
        };
        let sights = sights(task, beams, point);
        let longest = sights.chunk_by(sweeps_on).max_by_key(|sweep| sweep.iter().flatten().count());
        Self::from_sights(task, beams, point, longest.unwrap_or_default(), |_, _| false)
    }

    /// The half path in a metre along the line of sight. It is 0 between two antennas that face each other.
    pub fn shortening(&self) -> f64 {
        if self.bistatic_rad < PI { (self.bistatic_rad / 2.0).cos() } else { 0.0 }
    }

    fn from_sights(
        task: &Task,
        beams: &Beams,
        point: DVec3,
        sights: &[Sight],
        is_pause: impl Fn(usize, usize) -> bool,
    ) -> Self {
        let (mut pulses, mut turn_rad, mut even_pulses, mut even_rad) = (0, 0.0, 0, 0.0);
        for ((i, from), (j, to)) in sights.windows(2).filter_map(|pair| pair[0].zip(pair[1])) {
            let step_rad = 2.0 * (from.distance(to) / 2.0).asin();
            (pulses, turn_rad) = (pulses + j - i, turn_rad + step_rad);
            if !is_pause(i, j) {
                (even_pulses, even_rad) = (even_pulses + j - i, even_rad + step_rad);
            }
        }
        let lit: Vec<_> = sights.iter().flatten().collect();
        let middle = lit.get(lit.len() / 2);
        // N pulses fill N steps of aperture, as N frequencies fill N steps of band.
        let filled = if turn_rad < PI / 2.0 { 1.0 + 1.0 / pulses.max(1) as f64 } else { 1.0 };
        Self {
            turn_rad,
            step_rad: even_rad / even_pulses as f64,
            chord: lit.iter().map(|(_, sight)| sight.distance(lit[0].1)).fold(0.0, f64::max) * filled,
            incidence_rad: middle.map(|(_, sight)| sight.angle_between(DVec3::Z)),
            bistatic_rad: beams
                .view(task, middle.map_or(task.pulse_count() / 2, |lit| lit.0))
                .bistatic_rad(point),
        }
    }
}

fn sights(task: &Task, beams: &Beams, point: DVec3) -> Vec<Sight> {
    let sight = |index| {
        let view = beams.view(task, index);
        view.bisector(point).filter(|_| view.level(point) >= APERTURE_LEVEL).map(|sight| (index, sight))
    };
    sampled_pulses(task.pulse_count(), FINELY_SAMPLED_PULSES).map(sight).collect()
}
