//! `radiant rfpc --dry-run`: what a task will give and take, without computing it.

use super::console::{notice, print};
use super::rfpc_summary::{lacking, print_lines, raw_lines, size, with_prefix};
use crate::Result;
use crate::face::echo::{devices, dry_run_summary};
use crate::rfpc::{Checkpointing, Design, DryRun, Job};
use indicatif::{BinaryBytes, HumanDuration};
use serde_json::json;
use std::time::Duration;

pub fn print_figures(job: &Job, dry_run: &DryRun, as_json: bool) -> Result<()> {
    let Job { task, outputs, .. } = job;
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
    warnings.iter().for_each(|warning| notice!("warning: {warning}"));
    let (device, method) = (devices(job), json!(method));
    if as_json {
        return print(dry_run_summary(job, dry_run));
    }

    let mut lines = vec![("echo", size(task))];
    if let (Some(name), count @ 2..) = (&design.channel, task.channel_count()) {
        lines.push(("channel", format!("the figures are those of {name:?}, the first of {count}")));
    }
    lines.extend(describe(design));
    lines.extend(raw_lines(task, raw));
    lines.extend(task.notes().iter().map(|note| ("note", note.clone())));
    let method = method.as_str().unwrap_or_default();
    lines.push(("device", format!("{device}, by the {method} method, in blocks of {block_pulses} pulses")));
    let [tables, working] = [*target_bytes, *working_bytes].map(BinaryBytes);
    lines.push(("memory", format!("{tables} of targets on the host, and up to {working} to work in")));
    let time = Duration::try_from_secs_f64(estimated_s.max(1.0)).unwrap_or(Duration::MAX);
    lines.push(("time", format!("roughly {}", HumanDuration(time))));
    for (path, bytes) in outputs.iter().zip(output_bytes) {
        let size = bytes.map_or("a picture".into(), |bytes| BinaryBytes(bytes).to_string());
        lines.push(("output", format!("{}, {size}", path.display())));
    }
    if job.checkpointing == Checkpointing::Resume {
        lines.push(("checkpoint", missing.as_ref().map_or("there is none".into(), lacking)));
    }
    print_lines(lines)
}

/// A line for each group of figures, leaving out those that the task does not define.
fn describe(design: &Design) -> impl Iterator<Item = (&'static str, String)> {
    let metres = |length_m: Option<f64>, what: &str| {
        length_m.map(|m| format!("{m:.*} m {what}", if m < 10.0 { 3 } else { 1 }))
    };
    let hertz = |hz: f64| with_prefix(hz) + "Hz";
    let (of_sight, in_pulse, in_range) = match design.bistatic_angle_deg {
        Some(_) => (" of the bisector", "of half path in a pulse", "apart in half path"),
        None => ("", "in a pulse", "apart in slant range"),
    };
    let groups = [
        (
            "band",
            vec![Some(format!("{} wide at {}", hertz(design.bandwidth_hz), hertz(design.centre_freq_hz)))],
        ),
        (
            "geometry",
            vec![
                design
                    .bistatic_angle_deg
                    .map(|deg| format!("bistatic angle {deg:.*} deg", if deg < 0.1 { 5 } else { 1 })),
                design.incidence_deg.map(|deg| format!("incidence{of_sight} {deg:.1} deg")),
                Some(format!("aperture {:.3} deg", design.aperture_deg)),
                design.duration_s.map(|s| format!("{s:.3} s of pulses")),
            ],
        ),
        (
            "resolution",
            vec![
                metres(design.slant_resolution_m, "in slant range"),
                metres(design.ground_resolution_m, "in ground range"),
                metres(design.azimuth_resolution_m, "in azimuth"),
            ],
        ),
        (
            "swath",
            vec![
                metres(Some(design.swath_m), in_pulse),
                design.ranges_m.map(|[near, far]| format!("from {near:.1} to {far:.1} m over all pulses")),
            ],
        ),
        (
            "aliases",
            vec![
                metres(design.range_period_m, in_range),
                metres(design.range_ambiguity_m, &format!("{in_range} from one pulse to the next")),
                metres(design.azimuth_period_m, "apart in azimuth"),
            ],
        ),
        (
            "Doppler",
            vec![
                Some(format!("a band of {:.2} times the PRF", design.doppler_over_prf)),
                design.prf_hz.map(|hz| format!("which is {}", hertz(hz))),
            ],
        ),
    ];
    let lines =
        groups.map(|(label, parts)| (label, parts.into_iter().flatten().collect::<Vec<_>>().join(", ")));
    lines.into_iter().filter(|(_, text)| !text.is_empty())
}
