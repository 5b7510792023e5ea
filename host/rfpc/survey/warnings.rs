//! The warnings that every run gives about its task's geometry.

use super::doppler::Cadence;
use super::geometry::{Survey, Swath};
use super::interval::Interval;
use super::pulse_timing::PulseTiming;
use super::{slips, spacing};
use crate::rfpc::model::{LIGHT_M_PER_S, ReceiveWindow, Task};

/// An advised sample rate has this margin, for the targets' Doppler shifts and for those that were not sampled.
const RATE_MARGIN: f64 = 1.02;

impl Survey {
    /// The task's own warnings, those about its frames and units, whether its beam misses or its ranges alias, and
    /// whether its echo arrives during a pulse or with the nadir's.
    pub fn warnings(&self, task: &Task) -> Vec<String> {
        let aliasing = match &task.window {
            None => self.range_aliasing(task),
            Some(window) => self.beat_aliasing(task, window),
        };
        let has_timing = super::pulse_length_s(task).is_some();
        let timing = has_timing.then(|| PulseTiming::of_gate(task, &Cadence::of(task))).flatten();
        task.warnings
            .iter()
            .cloned()
            .chain(slips::warnings(task, self.bounds))
            .chain(self.burial.clone())
            .chain(self.miss(task))
            .chain(aliasing)
            .chain(timing.iter().flat_map(PulseTiming::warnings))
            .chain(spacing::warning(task, self))
            .collect()
    }

    /// The ranges of the targets in any receiver's beams, in whole metres, if the task has a waveform.
    fn lit_m(&self) -> Option<[f64; 2]> {
        let all_m = self.swaths.iter().map(|swath| swath.lit_m).fold(Interval::EMPTY, Interval::join);
        all_m.ends().map(|[near_m, far_m]| [near_m.floor(), far_m.ceil()])
    }

    fn miss(&self, task: &Task) -> Option<String> {
        self.warning(task, |swath| swath.ranges_m.ends().is_none().then_some(()), |_| match (task.window, self.lit_m()) {
            (None, _) => "no sampled target is both in the range gate and in the main beam: check the gate, the pointing and \
                 the times"
                .into(),
            (Some(_), None) => "no sampled target is in the main beam: check the pointing and the times".into(),
            (Some(ReceiveWindow { swath_m: [near_m, far_m], .. }), Some([nearest_m, farthest_m])) => format!(
                "no sampled target in the main beam is between near_m ({near_m:.0}) and far_m ({far_m:.0}), so the image \
                 will have at most their ghosts: they lie from {nearest_m} to {farthest_m} m"
            ),
        })
    }

    /// For a phase history.
    fn range_aliasing(&self, task: &Task) -> Option<String> {
        let period_m = self.period_m;
        self.warning(task, |swath| Some(swath.width_m).filter(|&m| m > period_m), |swath_m| {
            let step_hz = LIGHT_M_PER_S / (2.0 * swath_m);
            format!(
                "the swath ({swath_m:.1} m) is wider than the range period ({period_m:.1} m): the echo is exact, \
                 but far targets alias onto near ones unless step_freq_hz is below {step_hz:.0}"
            )
        })
    }

    /// For FMCW, in which a target also appears one range period nearer and farther. A chirp has no such aliases.
    fn beat_aliasing(&self, task: &Task, window: &ReceiveWindow) -> Option<String> {
        let (ReceiveWindow { waveform, swath_m: [near_m, far_m], .. }, period_m) = (window, self.period_m);
        let [nearest_m, farthest_m] = self.lit_m().filter(|_| waveform.is_fmcw())?;
        let aliases = |swath: &Swath| {
            let [least_m, most_m] = swath.lit_m.ends()?;
            (most_m - period_m > *near_m || least_m + period_m < *far_m).then_some(())
        };
        self.warning(task, aliases, |()| {
            let needed_m = f64::max(farthest_m - near_m, far_m - nearest_m).max(far_m - near_m);
            let rate_hz = (RATE_MARGIN * waveform.sample_rate_hz * needed_m / period_m).ceil();
            format!(
                "the targets lie from {nearest_m} to {farthest_m} m, and beat frequencies repeat every c fs / (2 K) = \
                 {period_m:.1} m: the samples are exact, but targets alias into the swath from near_m ({near_m}) to \
                 far_m ({}) unless sample_rate_hz is at least {rate_hz}, with `range` fixed at those two",
                far_m.floor()
            )
        })
    }
}
