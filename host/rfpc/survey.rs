//! What a task's geometry implies, worked out from a sample of its pulses and targets.

use super::model::Task;
use crate::Result;
use glam::DVec3;

/// So many pulses are looked at, from the first to the last.
const SAMPLED_PULSES: usize = 17;

/// The geometry of a task.
pub(crate) struct Survey {
    /// The largest difference in range between two targets of one pulse.
    pub swath_m: f64,
    pub period_m: f64,
}

impl Survey {
    pub fn of(task: &Task) -> Result<Self> {
        let samples = task.sources.iter().map(|source| source.sample());
        let targets: Vec<DVec3> = samples.collect::<Result<Vec<_>>>()?.concat();
        let mut swath_m = 0.0_f64;
        for i in 0..SAMPLED_PULSES {
            let antenna = task.track.pulse(i * (task.pulse_count() - 1) / (SAMPLED_PULSES - 1)).position;
            let ranges =
                targets.iter().map(|target| target.distance(antenna)).filter(|r| task.gate_m.contains(r));
            let (near, far) =
                ranges.fold((f64::INFINITY, 0.0_f64), |(near, far), r| (near.min(r), far.max(r)));
            swath_m = swath_m.max(far - near);
        }
        let period_m = if task.freq_count() > 1 { task.radar.period_m() } else { f64::INFINITY };
        Ok(Self { swath_m, period_m })
    }

    pub fn range_warning(&self) -> Option<String> {
        let Self { swath_m, period_m } = *self;
        (swath_m > period_m).then(|| {
            format!(
                "the swath ({swath_m:.1} m) is wider than the range period c / (2 step_freq_hz) ({period_m:.1} m): \
                 the echo is exact, but far targets fold onto near ones"
            )
        })
    }
}
