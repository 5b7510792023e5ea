//! The warnings about a finished echo.

use super::Job;
use crate::rfpc::engine::Work;
use crate::rfpc::model::Amplitude;
use crate::rfpc::verify::Verification;

impl Job {
    /// Warns of a result that is probably not what was wanted.
    pub(super) fn judge(&self, work: &[Work], verification: Option<Verification>) -> Vec<String> {
        let mut warnings = Vec::new();
        if self.verified_samples > 0 && verification.is_none() {
            let is_short = work.iter().any(|work| work.pulses > 0);
            let cause =
                if is_short { "the receive window is too short" } else { "no pulse was computed here" };
            warnings.push(format!("nothing was verified: {cause}"));
        }
        let computed: u64 = work.iter().map(|work| work.pulses).sum();
        if computed > 0 && work.iter().all(|work| work.lit_pulses == 0) {
            let is_all = computed == self.task.row_count() as u64;
            let effect =
                if is_all { ", so no target is in the echo" } else { " in the pulses computed here" };
            let underflow = match self.task.amplitude {
                Amplitude::Power => {
                    r#". Amplitudes below 1e-38 may also be lost; "amplitude": "field" makes them larger"#
                }
                Amplitude::Field => "",
            };
            warnings.push(format!(
                "nothing was lit{effect}: check the range gate, the antenna's pointing and the \
                 targets' normals (--dry-run shows the geometry){underflow}"
            ));
        }
        if let faint @ 1.. = work.iter().map(|work| work.faint_pulses).sum::<u64>() {
            let remedy = match self.task.amplitude {
                Amplitude::Power => r#"use "amplitude": "field", or raise power_w"#,
                Amplitude::Field => "raise power_w",
            };
            warnings.push(format!(
                "{faint} of {computed} pulses are too faint for complex64 to keep the tolerance, because it \
                 loses digits below 1e-38: {remedy}"
            ));
        }
        warnings.extend(self.clipping(work));
        let tolerance =
            self.options.tolerance + self.task.waveform().map_or(0.0, |waveform| waveform.motion_tolerance);
        if verification.is_some_and(|found| found.rms_error > tolerance || found.rms_error.is_nan()) {
            warnings.push(
                "the samples' r.m.s. error exceeds the tolerance. Among a few that can be chance; among a \
                 hundred it is a fault"
                    .into(),
            );
        }
        warnings
    }

    /// Warns if the ADC clips many more samples than it would of the Gaussian signal that suits it best.
    fn clipping(&self, work: &[Work]) -> Option<String> {
        let adc = self.task.waveform()?.adc?;
        let [clipped, pulses] =
            work.iter().fold([0, 0], |sums, work| [sums[0] + work.clipped_samples, sums[1] + work.pulses]);
        let share = clipped as f64 / (pulses * self.task.sample_count() as u64) as f64;
        (share > adc.tolerable_clipping()).then(|| {
            format!(
                "the ADC clipped {:.2}% of the samples: raise `full_scale` in `adc` above {:e} to clip fewer",
                100.0 * share,
                adc.full_scale.unwrap_or_default()
            )
        })
    }
}
