//! Estimates where a task's targets lie, and at which ranges its pulses see them, from a sample of both.
//!
//! The dry run, CPHD's swath and the default grid of an image all start from this survey. A pulse sees a
//! target that is inside the range gate and the antenna's main lobe. The lobe is bounded by a level, which
//! is the square root of the two-way gain over its peak, so the level L is 20 log10(L) dB of two-way gain.

use super::interval::Interval;
use super::slips;
use crate::Result;
use crate::rfpc::engine::{Gain, Options};
use crate::rfpc::model::{LIGHT_M_PER_S, Pulse, Task};
use glam::{DMat3, DVec3};
use rayon::prelude::*;
use std::collections::BTreeMap;

/// This many pulses are sampled, evenly from the first to the last. The count is chosen to be cheap, and is
/// odd so that the middle pulse is among them.
pub(super) const SAMPLED_PULSES: usize = 65;

/// A large sample of targets is thinned to the lowest and the highest in each cell of a square grid with
/// this many cells a side. It is a chosen limit on the survey's work.
const GRID_CELLS: usize = 64;

/// A target belongs to the swath while its two-way gain is within 26 dB of the peak. That just leaves out
/// the first sidelobe of a uniformly lit antenna, which is 2 x 13.26 dB down.
const SWATH_LEVEL: f64 = 0.05;
/// A pulse belongs to a target's aperture while the two-way gain is within 6 dB of the peak, which is the
/// one-way 3 dB beam.
pub(crate) const APERTURE_LEVEL: f64 = 0.5;

/// Where a task's targets lie, and how its pulses see them.
pub(crate) struct Survey {
    /// The antenna's gain, or `None` if the task has no antenna.
    gain: Option<Gain>,
    /// The positions of the sampled targets.
    pub(super) targets: Vec<DVec3>,
    /// The corners of the box around them.
    pub bounds: [DVec3; 2],
    /// The ranges of targets in the gate and the beam, over all pulses.
    pub ranges_m: Interval,
    /// Those ranges less the range to the scene's reference point.
    pub offsets_m: Interval,
    /// The largest difference in range within one pulse.
    pub swath_m: f64,
    /// The range period, c / (2 step). It is infinite for a single frequency.
    pub period_m: f64,
    /// The warning of [`slips::buried`].
    burial: Option<String>,
}

impl Survey {
    pub fn of(task: &Task) -> Result<Self> {
        let samples = task.sources.iter().map(|source| source.sample());
        let mut targets = samples.collect::<Result<Vec<_>>>()?.concat();
        let bounds =
            [DVec3::min, DVec3::max].map(|end| targets.iter().copied().reduce(end).unwrap_or_default());
        if targets.len() > 2 * GRID_CELLS * GRID_CELLS {
            targets = thinned(&targets, bounds);
        }
        // The level in f64 depends neither on the amplitude law nor on the tolerance.
        let gain =
            |antenna| Gain::new(Some(antenna), task.radar.wavelength_m(), 1, Options::default().tolerance);
        let mut survey = Self {
            gain: task.antenna.as_ref().map(gain),
            targets,
            bounds,
            ranges_m: Interval::EMPTY,
            offsets_m: Interval::EMPTY,
            swath_m: 0.0,
            burial: slips::buried(task)?,
            period_m: if task.freq_count() > 1 { task.radar.period_m() } else { f64::INFINITY },
        };
        let of_pulse = |index| {
            let viewpoint = survey.viewpoint(task, index);
            let seen = survey.targets.iter().filter(|&&target| viewpoint.level(target) >= SWATH_LEVEL);
            let antenna = viewpoint.pulse.position;
            let ranges_m: Interval = seen.map(|target| target.distance(antenna)).collect();
            (ranges_m, task.reference.scene_point().distance(antenna))
        };
        for (ranges_m, scene_m) in sampled_pulses(task, SAMPLED_PULSES).map(of_pulse).collect::<Vec<_>>() {
            survey.ranges_m = survey.ranges_m.join(ranges_m);
            survey.offsets_m = survey.offsets_m.join(ranges_m.shifted(-scene_m));
            survey.swath_m = survey.swath_m.max(ranges_m.width());
        }
        Ok(survey)
    }

    /// The antenna's level, as the engine finds it, in a direction that is given in the antenna's axes.
    pub fn level(&self, direction: DVec3) -> f64 {
        self.gain.as_ref().map_or(1.0, |gain| gain.beam.level(gain.patterns(), direction))
    }

    pub(super) fn viewpoint<'a>(&'a self, task: &'a Task, pulse: usize) -> Viewpoint<'a> {
        let pulse = task.track.pulse(pulse);
        Viewpoint { task, survey: self, pulse, to_antenna_axes: task.to_antenna_axes(&pulse) }
    }

    /// The task's own warnings, those about its frames and units, and whether its beam misses or its ranges alias.
    pub fn warnings(&self, task: &Task) -> Vec<String> {
        let Self { swath_m, period_m, .. } = *self;
        let aliasing = (swath_m > period_m).then(|| {
            let step_hz = LIGHT_M_PER_S / (2.0 * swath_m);
            format!(
                "the swath ({swath_m:.1} m) is wider than the range period ({period_m:.1} m): the echo is exact, \
                 but far targets alias onto near ones unless step_freq_hz is below {step_hz:.0}"
            )
        });
        let miss = self.ranges_m.ends().is_none().then(|| {
            "no sampled target is both in the range gate and in the main beam: check the gate, the pointing and \
             the times"
                .into()
        });
        let antennas: Vec<_> =
            sampled_pulses(task, SAMPLED_PULSES).map(|index| task.track.pulse(index).position).collect();
        task.warnings
            .iter()
            .cloned()
            .chain(slips::warnings(task, &antennas, self.bounds))
            .chain(self.burial.clone())
            .chain(miss)
            .chain(aliasing)
            .chain(super::spacing::warning(task, self))
            .collect()
    }
}

/// At most `count` pulse numbers, spread evenly from the first to the last.
pub(super) fn sampled_pulses(
    task: &Task,
    count: usize,
) -> impl IndexedParallelIterator<Item = usize> + use<> {
    let (last, count) = (task.pulse_count() - 1, count.min(task.pulse_count()));
    (0..count).into_par_iter().map(move |i| i * last / (count - 1).max(1))
}

/// The lowest and the highest target in each cell of a grid over the box from `low` to `high`.
fn thinned(targets: &[DVec3], [low, high]: [DVec3; 2]) -> Vec<DVec3> {
    let mut cells = BTreeMap::new();
    for &target in targets {
        let cell = ((target - low) / (high - low) * (GRID_CELLS - 1) as f64).round().as_uvec3();
        let [lowest, highest] = cells.entry([cell.x, cell.y]).or_insert([target; 2]);
        if target.z < lowest.z {
            *lowest = target;
        } else if target.z >= highest.z {
            *highest = target;
        }
    }
    cells.into_values().flatten().collect()
}

/// What one pulse sees.
pub(super) struct Viewpoint<'a> {
    task: &'a Task,
    survey: &'a Survey,
    pub pulse: Pulse,
    to_antenna_axes: DMat3,
}

impl Viewpoint<'_> {
    /// The antenna's level towards a target, or 0 outside the range gate.
    pub fn level(&self, target: DVec3) -> f64 {
        let sight = target - self.pulse.position;
        let in_gate = self.task.gate_m.contains(&sight.length());
        if in_gate { self.survey.level(self.to_antenna_axes * sight) } else { 0.0 }
    }
}
