//! What `radiant rfpc` says when it is done.

use super::console::{notice, print};
use crate::rfpc::{Amplitude, Method, Task, Work};
use crate::{Backend, Result};
use indicatif::HumanCount;
use serde_json::json;
use std::path::PathBuf;

pub struct Summary<'a> {
    pub task: &'a Task,
    pub backend: &'a Backend,
    pub method: Method,
    pub tolerance: f64,
    pub work: Work,
    /// From planning to the last pulse.
    pub compute_s: f64,
    /// With reading the task and finishing the files.
    pub total_s: f64,
    pub outputs: &'a [PathBuf],
    /// Those that have been shown already.
    pub warnings: Vec<String>,
}

impl Summary<'_> {
    pub fn print(mut self, as_json: bool) -> Result<()> {
        let Self { task, work, tolerance, compute_s, total_s, .. } = self;
        if work.pulses > 0 && work.lit_pulses == 0 {
            let warning = "nothing was lit, so no target is in the echo: check the range gate, \
                           the antenna's pointing and the targets' normals (--dry-run shows the geometry)";
            notice!("warning: {warning}");
            self.warnings.push(warning.into());
        }
        let pairs_per_s = work.pulses as f64 * task.target_count() as f64 / compute_s;
        let outputs: Vec<_> = self.outputs.iter().map(|path| path.to_string_lossy()).collect();
        if as_json {
            return print(json!({
                "outputs": outputs,
                "pulses": task.pulse_count(),
                "frequencies": task.freq_count(),
                "targets": task.target_count(),
                "backend": self.backend.kind(),
                "device": self.backend.name(),
                "method": self.method,
                "tolerance": tolerance,
                "amplitude": task.amplitude,
                "pulses_computed": work.pulses,
                "pulses_lit": work.lit_pulses,
                "pairs_interpolated": work.interpolated_pairs,
                "compute_s": compute_s,
                "total_s": total_s,
                "pairs_per_s": pairs_per_s,
                "notes": task.notes,
                "warnings": self.warnings,
            }));
        }
        let method = if self.method == Method::Direct { "direct" } else { "fast" };
        let amplitude = match task.amplitude {
            Amplitude::Power => "power (contrast in dB is doubled)",
            Amplitude::Field => "field",
        };
        print(format_args!("echo       {}", size(task)))?;
        print(format_args!("device     {}", self.backend.name()))?;
        print(format_args!("method     {method}, within {tolerance:e}"))?;
        print(format_args!("amplitude  {amplitude}"))?;
        task.notes.iter().try_for_each(|note| print(format_args!("note       {note}")))?;
        let rate = with_prefix(pairs_per_s);
        print(format_args!(
            "rate       {rate} pulse-target pairs/s for {compute_s:.3} s; {total_s:.3} s in all"
        ))?;
        outputs.iter().try_for_each(|output| print(format_args!("wrote      {output}")))
    }
}

pub fn size(task: &Task) -> String {
    let [pulses, frequencies, targets] =
        [task.pulse_count() as u64, task.freq_count() as u64, task.target_count()].map(HumanCount);
    format!("{pulses} pulses x {frequencies} frequencies, from {targets} targets")
}

/// As `12.3 G`.
pub fn with_prefix(value: f64) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, prefix) = prefixes.into_iter().find(|&(unit, _)| value >= unit).unwrap_or((1.0, ""));
    let value = value / unit;
    format!("{value:.*} {prefix}", if value < 10.0 { 3 } else { 1 })
}
