//! `radiant design`: whether a radar would work, from its task alone.

use super::console::{notice, print};
use super::rfpc_summary::{print_lines, with_prefix};
use crate::face::design::{check_output, mission, summary, write};
use crate::rfpc::focus::{Settings, Window};
use crate::rfpc::{Baseline, Mission, Pair, Performance, SwathPoint, TaskDocument, TimingDiagram};
use crate::{Output, Result};
use serde_json::json;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Args {
    /// The radar and its pulses; any targets are not read
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// A second pass over the same ground, for the baseline between the two
    #[arg(value_name = "REPEAT.json")]
    repeat: Option<PathBuf>,
    /// A picture of the figures, as .png or .svg; may be repeated
    #[arg(short, long, value_name = "FILE")]
    output: Vec<PathBuf>,
    /// Describe this one of the task's channels [default: the first]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// The weights over the band and the aperture, as for `focus`
    #[arg(long, value_enum, default_value = "none")]
    window: Window,
    /// The width of the processed beam, as for `focus`; 180 takes all the pulses [default: the 3 dB beam of an
    /// antenna that sweeps over the scene, and otherwise 180]
    #[arg(long, value_name = "DEG", allow_negative_numbers = true)]
    beam: Option<f64>,
    /// Find the ambiguity ratios over ground of this one of the task's classes [default: sigma0 goes as the cosine
    /// of the incidence]
    #[arg(long, value_name = "N")]
    class: Option<u32>,
    /// Print the figures as one JSON object
    #[arg(long)]
    json: bool,
}

type Lines = Vec<(&'static str, String)>;

pub fn run(args: Args) -> Result<()> {
    let repeat = args.repeat.clone().map(TaskDocument::File);
    let mission = mission(
        &TaskDocument::File(args.task.clone()),
        repeat.as_ref(),
        args.channel.as_deref(),
        args.class,
    )?;
    let outputs = args.output.iter().map(|path| create(path, &mission)).collect::<Result<Vec<_>>>()?;
    let performance =
        mission.performance(&Settings { window: args.window, beam_deg: args.beam, ..Settings::default() })?;
    outputs.into_iter().try_for_each(|output| write(&performance, output))?;

    performance.warnings.iter().for_each(|warning| notice!("warning: {warning}"));
    let names = Vec::from_iter(args.output.iter().map(|path| path.to_string_lossy()));
    if args.json {
        return print(summary(&performance, &args.output));
    }
    let mut lines = describe(&performance);
    lines.extend(across_swath(&performance.swath));
    lines.extend(performance.pairs.iter().filter(|pair| !pair.swath.is_empty()).flat_map(of_pair));
    lines.extend(performance.notes.iter().map(|note| ("note", note.clone())));
    lines.extend((!names.is_empty()).then(|| ("wrote", names.join(", "))));
    print_lines(lines)
}

fn create(path: &Path, mission: &Mission) -> Result<Output> {
    check_output(path, mission)?;
    super::outputs::create(path)
}

/// A line for each group of figures that hold for the whole swath, leaving out those that the task does not define.
fn describe(figures: &Performance) -> Lines {
    let hertz = |hz: f64| with_prefix(hz) + "Hz";
    let window = json!(figures.window);
    let groups = [
        ("channel", vec![figures.channel.as_ref().map(|name| format!("{name:?}"))]),
        (
            "band",
            vec![Some(format!("{} wide at {}", hertz(figures.bandwidth_hz), hertz(figures.centre_freq_hz)))],
        ),
        (
            "pulses",
            vec![
                figures.pulse_length_s.map(|s| format!("{} us long", digits(1e6 * s))),
                figures.prf_hz.map(|hz| format!("a PRF of {hz:.1} Hz")),
                figures.duty_cycle.map(|share| format!("a duty cycle of {}%", digits(100.0 * share))),
                figures.mean_power_w.map(|w| format!("a mean power of {} W", digits(w))),
            ],
        ),
        (
            "data",
            vec![
                figures.samples_per_s.map(|rate| with_prefix(rate) + "samples/s"),
                figures.data_rate_bit_per_s.map(|rate| with_prefix(rate) + "bit/s"),
            ],
        ),
        ("Doppler", vec![figures.doppler_band_hz.map(|hz| format!("a band of {hz:.1} Hz in the 3 dB beam"))]),
        ("timing", vec![figures.timing.as_ref().map(verdict)]),
        (
            "image",
            vec![
                window.as_str().map(|name| format!("window {name}")),
                Some(
                    figures
                        .beam_deg
                        .map_or("all pulses".into(), |deg| format!("a processed beam of {deg:.3} deg")),
                ),
                Some(
                    figures.class.map_or("ground of constant gamma".into(), |class| {
                        format!("ground of class {class}")
                    }),
                ),
            ],
        ),
        (
            "swath",
            vec![
                (figures.swath.len() > 1)
                    .then(|| with_prefix(figures.swath_width_m) + "m wide on the ground"),
            ],
        ),
    ];
    let lines = groups.map(|(label, parts)| (label, Vec::from_iter(parts.into_iter().flatten()).join(", ")));
    lines.into_iter().filter(|(_, text)| !text.is_empty()).collect()
}

fn verdict(timing: &TimingDiagram) -> String {
    let verdict = match (timing.is_eclipsed, timing.has_nadir_echo) {
        (false, false) => "the window is clear of the pulses and of the nadir's echo",
        (true, false) => "the echo arrives during a pulse",
        (false, true) => "the nadir's echo falls in the window",
        (true, true) => "the echo arrives during a pulse, and with the nadir's",
    };
    format!("rank {}; {verdict}", timing.pulses_in_flight)
}

fn across_swath(points: &[SwathPoint]) -> Lines {
    let heading = format!("{:26}{:>12}{:>12}{:>12}{:>12}", "", "near", "middle", "far", "worst");
    let row = |label, name: &str, text: fn(f64) -> String, figure: fn(&SwathPoint) -> Option<f64>| {
        let worst = points.iter().filter_map(figure).reduce(f64::max).filter(|_| label != "geometry");
        (
            label,
            row(name, points, figure, text)
                + &worst.map_or(String::new(), |worst| format!("{:>12}", text(worst))),
        )
    };
    let tenths: fn(f64) -> String = |number| format!("{number:.1}");
    vec![
        ("", heading),
        row("geometry", "range, m", tenths, |point| Some(point.range_m)),
        row("geometry", "incidence, deg", |deg| format!("{deg:.2}"), |point| Some(point.incidence_deg)),
        row("resolution", "slant range, m", digits, |point| point.slant_resolution_m),
        row("resolution", "ground range, m", digits, |point| point.ground_resolution_m),
        row("resolution", "azimuth, m", digits, |point| point.azimuth_resolution_m),
        row("noise", "NESZ, dB", tenths, |point| point.nesz_db),
        row("ambiguity", "range (RASR), dB", tenths, |point| point.rasr_db),
        row("ambiguity", "azimuth (AASR), dB", tenths, |point| point.aasr_db),
    ]
}

fn of_pair(pair: &Pair) -> Lines {
    type Figure = (&'static str, fn(&Baseline) -> Option<f64>);
    let figures: [Figure; 6] = [
        ("perpendicular baseline, m", |point| point.height_of_ambiguity_m.and(Some(point.perpendicular_m))),
        ("critical baseline, m", |point| point.critical_m),
        ("height of ambiguity, m", |point| point.height_of_ambiguity_m),
        ("along-track baseline, m", |point| point.lag_s.and(point.along_track_m)),
        ("lag, ms", |point| point.lag_s.map(|s| 1e3 * s)),
        ("blind speed, m/s", |point| point.blind_speed_m_per_s),
    ];
    let defined =
        figures.into_iter().filter(|(_, figure)| pair.swath.iter().any(|point| figure(point).is_some()));
    let senders = if pair.is_repeat_pass { "its own transmitter" } else { "the same transmitter" };
    let rows = defined.map(|(name, figure)| ("", row(name, &pair.swath, figure, digits)));
    [("pair", format!("{}, with {senders}", pair.name()))].into_iter().chain(rows).collect()
}

/// A figure at the first, the middle and the last of some points.
fn row<T>(name: &str, points: &[T], figure: fn(&T) -> Option<f64>, text: fn(f64) -> String) -> String {
    let cell = |i: usize| format!("{:>12}", figure(&points[i]).map_or("-".into(), text));
    format!("{name:26}{}", [0, points.len() / 2, points.len() - 1].map(cell).concat())
}

/// With three significant digits, or all those of a whole number.
fn digits(number: f64) -> String {
    format!("{number:.*}", (2.0 - number.abs().log10().floor()).clamp(0.0, 9.0) as usize)
}
