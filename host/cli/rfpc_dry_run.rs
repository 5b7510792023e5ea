//! `radiant rfpc --dry-run`: what a task will give and take, without computing it.

use super::console::print;
use super::rfpc::Run;
use super::rfpc_summary::{indices, lacking, print_lines, size, with_prefix};
use crate::Result;
use crate::rfpc::long_run::Missing;
use crate::rfpc::output::layout;
use crate::rfpc::survey::{Design, Survey};
use indicatif::BinaryBytes;
use serde_json::json;

/// With `resume`, it also says what the checkpoint lacks.
pub fn run(mut run: Run, survey: &Survey, resume: bool, as_json: bool) -> Result<()> {
    let design = Design::of(&run.task, survey);
    run.warn(design.warnings());
    let mut missing = None;
    if resume {
        let (outputs, identity) = run.destination()?;
        missing = Missing::in_checkpoint_of(&outputs, &identity)?;
    }
    let (device, method) = (run.devices(), json!(run.crew.first().method()));
    let Run { task, outputs, warnings, backends, .. } = &run;

    let file_bytes = |path| Ok(layout(path, task)?.map(|layout| layout.file_bytes(task)));
    let sizes = outputs.iter().map(|path| file_bytes(path.as_path())).collect::<Result<Vec<_>>>()?;
    let (table_bytes, working_bytes) = (task.resident_bytes(), run.crew.working_bytes());
    if as_json {
        let outputs = outputs.iter().zip(sizes);
        let outputs = outputs.map(|(path, bytes)| json!({ "file": path.to_string_lossy(), "bytes": bytes }));
        return print(json!({
            "pulses": task.pulse_count(),
            "frequencies": task.freq_count(),
            "targets": task.target_count(),
            "design": design,
            "backend": backends[0].kind(),
            "device": device,
            "method": method,
            "target_bytes": table_bytes,
            "working_bytes": working_bytes,
            "files": outputs.collect::<Vec<_>>(),
            "checkpoint": missing.map(|missing| json!({ "pulses_missing": missing.pulses, "shards_missing": indices(&missing) })),
            "notes": task.notes,
            "warnings": warnings,
        }));
    }

    let mut lines = vec![("echo", size(task))];
    lines.extend(describe(&design));
    lines.extend(task.notes.iter().map(|note| ("note", note.clone())));
    lines.push(("device", format!("{device}, by the {} method", method.as_str().unwrap_or_default())));
    let [tables, working] = [table_bytes, working_bytes].map(BinaryBytes);
    lines.push(("memory", format!("{tables} of targets on the host, and up to {working} to work in")));
    for (path, bytes) in outputs.iter().zip(sizes) {
        let size = bytes.map_or("a picture".into(), |bytes| BinaryBytes(bytes).to_string());
        lines.push(("output", format!("{}, {size}", path.display())));
    }
    if resume {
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
    let groups = [
        (
            "band",
            vec![Some(format!("{} wide at {}", hertz(design.bandwidth_hz), hertz(design.centre_freq_hz)))],
        ),
        (
            "geometry",
            vec![
                design.incidence_deg.map(|deg| format!("incidence {deg:.1} deg")),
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
                metres(Some(design.swath_m), "in a pulse"),
                design.ranges_m.map(|[near, far]| format!("from {near:.1} to {far:.1} m over all pulses")),
            ],
        ),
        (
            "aliases",
            vec![
                metres(design.range_period_m, "apart in slant range"),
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
