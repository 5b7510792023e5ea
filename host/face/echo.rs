//! The summaries of an echo and of its dry run.

use crate::Backend;
use crate::rfpc::{DryRun, Job, Missing, RawPlan, Report, Task, Waveform};
use serde_json::{Value, json};

/// What all a job's backends have done together.
pub(crate) struct Totals {
    /// Pulses, and samples.
    pub computed: u64,
    pub clipped: u64,
    pub pairs_per_s: f64,
    /// The files that are there.
    pub outputs: Vec<String>,
}

impl Totals {
    pub fn of(job: &Job, Report { work, missing, compute_s, .. }: &Report) -> Self {
        let computed = work.iter().map(|work| work.pulses).sum();
        let outputs = job.outputs.iter().filter(|_| missing.is_nothing());
        Self {
            computed,
            clipped: work.iter().map(|work| work.clipped_samples).sum(),
            pairs_per_s: computed as f64 * job.task.target_count() as f64 / compute_s,
            outputs: outputs.map(|path| path.to_string_lossy().into()).collect(),
        }
    }
}

/// `total_s` includes opening the cards, reading the task and verifying.
pub fn summary(job: &Job, report: &Report, total_s: f64) -> Value {
    let Report { method, raw, work, missing, verification, compute_s, warnings } = report;
    let (task, tolerance) = (&job.task, job.options.tolerance);
    let Totals { computed, clipped, pairs_per_s, outputs } = Totals::of(job, report);
    json!({
        "outputs": outputs,
        "complete": missing.is_nothing(),
        "pulses": task.pulse_count(),
        "channels": Vec::from_iter(task.channel_names()),
        "frequencies": task.radar().freq_count,
        "samples": task.sample_count(),
        "raw": raw_json(task, raw),
        "targets": task.target_count(),
        "backend": job.backends[0].kind(),
        "device": devices(job),
        "method": method,
        "tolerance": tolerance,
        "amplitude": task.amplitude(),
        "shard": job.shard,
        "shards_missing": indices(missing),
        "pulses_missing": missing.pulses,
        "pulses_computed": computed,
        "pulses_by_device": Vec::from_iter(work.iter().map(|work| work.pulses)),
        "pulses_lit": work.iter().map(|work| work.lit_pulses).sum::<u64>(),
        "samples_clipped": clipped,
        "pairs_interpolated": work.iter().map(|work| work.interpolated_pairs).sum::<u64>(),
        "verify": verification,
        "compute_s": compute_s,
        "total_s": total_s,
        "pairs_per_s": pairs_per_s,
        "notes": task.notes(),
        "warnings": warnings,
    })
}

pub fn dry_run_summary(job: &Job, dry_run: &DryRun) -> Value {
    let Job { task, outputs, backends, .. } = job;
    let DryRun {
        design,
        method,
        raw,
        block_pulses,
        target_bytes,
        working_bytes,
        estimated_s,
        output_bytes,
        missing,
        warnings,
    } = dry_run;
    let outputs = outputs.iter().zip(output_bytes);
    let outputs = outputs.map(|(path, bytes)| json!({ "file": path.to_string_lossy(), "bytes": bytes }));
    json!({
        "channels": Vec::from_iter(task.channel_names()),
        "pulses": task.pulse_count(),
        "frequencies": task.radar().freq_count,
        "samples": task.sample_count(),
        "raw": raw_json(task, raw),
        "targets": task.target_count(),
        "design": design,
        "backend": backends[0].kind(),
        "device": devices(job),
        "method": method,
        "block_pulses": block_pulses,
        "target_bytes": target_bytes,
        "working_bytes": working_bytes,
        "estimated_s": estimated_s,
        "files": outputs.collect::<Vec<_>>(),
        "checkpoint": missing.as_ref().map(|missing| json!({ "pulses_missing": missing.pulses, "shards_missing": indices(missing) })),
        "notes": task.notes(),
        "warnings": warnings,
    })
}

/// How raw samples are made, or null for a phase history.
fn raw_json(task: &Task, plan: &Option<RawPlan>) -> Value {
    let describe = |(waveform, plan): (Waveform, &RawPlan)| {
        json!({
            "waveform": waveform.sweep,
            "window_start_s": task.window_start_s(),
            "orders": plan.orders,
            "instants": plan.instants,
            "frequencies": plan.frequencies,
            "motion_tolerance": waveform.motion_tolerance,
            "adc": waveform.adc.map(|adc| json!({ "bits": adc.bits, "full_scale": adc.full_scale })),
        })
    };
    json!(task.waveform().zip(plan.as_ref()).map(describe))
}

/// The name of each card, or of the CPU.
pub(crate) fn devices(job: &Job) -> String {
    job.backends.iter().map(Backend::name).collect::<Vec<_>>().join(" + ")
}

fn indices(missing: &Missing) -> Vec<u32> {
    missing.shards.iter().map(|shard| shard.index()).collect()
}
