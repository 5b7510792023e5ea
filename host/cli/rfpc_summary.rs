//! What `radiant rfpc` says when it is done.

use super::console::{notice, print};
use crate::Result;
use crate::face::echo::{self, Totals, devices};
use crate::rfpc::{Amplitude, Job, Missing, RawPlan, Report, Shard, Task, Timing, Verification};
use indicatif::HumanCount;
use serde_json::json;

/// More missing shards than this are counted, not named.
const NAMED_SHARDS: usize = 16;

/// `total_s` includes opening the cards, reading the task and verifying.
pub fn print_report(job: &Job, report: &Report, total_s: f64, as_json: bool) -> Result<()> {
    let &Report { method, ref raw, ref missing, verification, compute_s, .. } = report;
    let (task, tolerance, method) = (&job.task, job.options.tolerance, json!(method));
    let Totals { computed, clipped, pairs_per_s, outputs } = Totals::of(job, report);
    if let [first, ..] = missing.shards[..] {
        notice!(
            "{} is not written yet: {}. The last shard to finish writes it. If one was lost, \
                 run it again, as with --shard {first} --resume",
            job.outputs[0].display(),
            lacking(missing),
        );
    }
    if missing.is_claimed {
        notice!("every pulse is done, and another shard is writing {}", job.outputs[0].display());
    }
    if as_json {
        return print(echo::summary(job, report, total_s));
    }

    let amplitude = match task.amplitude() {
        Amplitude::Power => "power (contrast in dB is doubled)",
        Amplitude::Field => "field",
    };
    let mut lines = vec![
        ("echo", size(task)),
        ("device", devices(job)),
        ("method", format!("{}, within {tolerance:e}", method.as_str().unwrap_or_default())),
        ("amplitude", amplitude.into()),
    ];
    lines.extend(raw_lines(task, raw));
    if task.waveform().is_some_and(|waveform| waveform.adc.is_some()) && computed > 0 {
        let percent = 100.0 * clipped as f64 / (computed as f64 * task.sample_count() as f64);
        lines.push(("clipped", format!("{} samples, which is {percent:.3}%", HumanCount(clipped))));
    }
    lines.extend(task.notes().iter().map(|note| ("note", note.clone())));
    let share = job.shard.share(task.row_count());
    if job.shard != Shard::WHOLE {
        lines.push(("shard", format!("{}: {} pulses from number {}", job.shard, share.len(), share.start)));
    }
    if let kept @ 1.. = share.len() as u64 - computed {
        lines.push(("resumed", format!("{} pulses were already done", HumanCount(kept))));
    }
    lines.extend(verification.map(|Verification { samples, rms_error, worst_error }| {
        ("verified", format!("{samples} samples: error {rms_error:.1e} r.m.s., {worst_error:.1e} at worst"))
    }));
    let rate = with_prefix(pairs_per_s).trim_end().to_owned();
    lines.push(("rate", format!("{rate} pulse-target pairs/s for {compute_s:.3} s; {total_s:.3} s in all")));
    lines.extend(outputs.into_iter().map(|output| ("wrote", output)));
    print_lines(lines)
}

/// How raw samples are made.
pub fn raw_lines(task: &Task, plan: &Option<RawPlan>) -> Vec<(&'static str, String)> {
    let (Some(waveform), Some(start_s), Some(plan)) = (task.waveform(), task.window_start_s(), plan) else {
        return Vec::new();
    };
    let (sweep, rate) = (json!(waveform.sweep), with_prefix(waveform.sample_rate_hz));
    let sweep = sweep.as_str().unwrap_or_default();
    let mut lines = vec![(
        "waveform",
        format!("{sweep}, sampled at {rate}Hz from {:.3} us after each pulse's centre", 1e6 * start_s),
    )];
    if plan.orders != [0] {
        let pulse = |&order: &isize| if order == 0 { "p".into() } else { format!("p{:+}", -order) };
        let pulses = Vec::from_iter(plan.orders.iter().rev().map(pulse)).join(", ");
        lines.push(("ambiguous", format!("the window of pulse p may hold echoes of {pulses}")));
    }
    if task.timing == Timing::Continuous {
        let (count, tolerance) = (plan.instants, waveform.motion_tolerance);
        lines.push((
            "motion",
            format!(
                "within {tolerance:e}, from {count} instant{} of each pulse",
                if count == 1 { "" } else { "s" }
            ),
        ));
    }
    lines.extend(waveform.adc.map(|adc| {
        ("ADC", format!("{} bits, with a full scale of {:e}", adc.bits, adc.full_scale.unwrap_or_default()))
    }));
    lines
}

/// Prints all at once, so that the summaries of shards do not mingle.
pub fn print_lines(lines: Vec<(&str, String)>) -> Result<()> {
    print(lines.into_iter().map(|(label, text)| format!("{label:<11}{text}")).collect::<Vec<_>>().join("\n"))
}

/// As `512 pulses are missing, from shard 1/4, shard 3/4`.
pub fn lacking(missing: &Missing) -> String {
    let shards = missing.shards.iter().filter(|&&shard| shard != Shard::WHOLE);
    let mut names: Vec<_> = shards.take(NAMED_SHARDS).map(|shard| format!("shard {shard}")).collect();
    if let more @ 1.. = missing.shards.len().saturating_sub(NAMED_SHARDS) {
        names.push(format!("and {more} more"));
    }
    let from = if names.is_empty() { "" } else { ", from " };
    format!("{} pulses are missing{from}{}", HumanCount(missing.pulses as u64), names.join(", "))
}

pub fn size(task: &Task) -> String {
    let [pulses, columns, targets] =
        [task.pulse_count() as u64, task.sample_count() as u64, task.target_count()].map(HumanCount);
    let channels = match Vec::from_iter(task.channel_names())[..] {
        [] => String::new(),
        [name] => format!("1 channel ({name}) x "),
        ref names => format!("{} channels ({}) x ", names.len(), names.join(", ")),
    };
    let unit = if task.waveform().is_some() { "samples" } else { "frequencies" };
    format!("{channels}{pulses} pulses x {columns} {unit}, from {targets} targets")
}

/// As `12.3 G`.
pub fn with_prefix(value: f64) -> String {
    let prefixes = [(1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k")];
    let (unit, prefix) = prefixes.into_iter().find(|&(unit, _)| value >= unit).unwrap_or((1.0, ""));
    let value = value / unit;
    format!("{value:.*} {prefix}", if value < 10.0 { 3 } else { 1 })
}
