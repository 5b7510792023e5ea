//! The warnings that every run gives about its task's geometry.

use super::geometry::Survey;
use super::{slips, spacing};
use crate::rfpc::model::{LIGHT_M_PER_S, Task};

impl Survey {
    /// The task's own warnings, those about its frames and units, and whether its beam misses or its ranges alias.
    pub fn warnings(&self, task: &Task) -> Vec<String> {
        let period_m = self.period_m;
        let aliasing = self.warning(task, |swath| Some(swath.width_m).filter(|&m| m > period_m), |swath_m| {
            let step_hz = LIGHT_M_PER_S / (2.0 * swath_m);
            format!(
                "the swath ({swath_m:.1} m) is wider than the range period ({period_m:.1} m): the echo is exact, \
                 but far targets alias onto near ones unless step_freq_hz is below {step_hz:.0}"
            )
        });
        let miss = self.warning(task, |swath| swath.ranges_m.ends().is_none().then_some(()), |_| {
            "no sampled target is both in the range gate and in the main beam: check the gate, the pointing and \
             the times"
                .into()
        });
        task.warnings
            .iter()
            .cloned()
            .chain(slips::warnings(task, self.bounds))
            .chain(self.burial.clone())
            .chain(miss)
            .chain(aliasing)
            .chain(spacing::warning(task, self))
            .collect()
    }
}
