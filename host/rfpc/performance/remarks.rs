//! The notes and the warnings of a design.

use super::report::{Baseline, Pair, Performance, SwathPoint};
use super::sensor::Sensor;
use crate::rfpc::model::Amplitude;
use crate::rfpc::survey::Spot;

/// A point that crosses less than this share of the processed beam earns a warning. It is a choice.
const WHOLE_APERTURE: f64 = 0.95;

/// How the task was understood, and what would give each missing figure. `swath` says what set the swath's edges,
/// if there is one.
pub fn notes(sensor: &Sensor, figures: &Performance, swath: Option<&str>) -> Vec<String> {
    let (task, is_fmcw) = (sensor.task, sensor.task.waveform().is_some_and(|waveform| waveform.is_fmcw()));
    let lacks =
        |figure: fn(&SwathPoint) -> Option<f64>| figures.swath.iter().all(|point| figure(point).is_none());
    let (has_prf, has_length, has_antenna) =
        (figures.prf_hz.is_some(), figures.pulse_length_s.is_some(), sensor.has_antenna());
    let is_resolved =
        swath.is_some() && !lacks(|point| point.azimuth_resolution_m.and(point.slant_resolution_m));
    let surface =
        if task.frame.is_some() { "the ellipsoid" } else { "a plane, since the task has no `origin`" };
    let first = match swath {
        Some(source) => format!("the swath is the ground {source}, on {surface}"),
        None => {
            "the radar does not look down at the ground and to one side of its track, so there is no swath, \
                 and no NESZ, ambiguity ratio or timing diagram: check its height and `pointing`"
                .into()
        }
    };
    let others = [
        (
            sensor.bandwidth_hz() == 0.0,
            "a range resolution, NESZ and the ambiguity ratios need a `freq_count` above 1",
        ),
        (
            lacks(|point| point.azimuth_resolution_m),
            "an azimuth resolution, NESZ and the ambiguity ratios need `pulses` that move, and that have the ground in \
             their beam and their window",
        ),
        (task.noise.is_none() && task.window.is_some(), "NESZ needs `noise`, with its `temperature_k`"),
        (
            task.noise.is_none() && task.window.is_none(),
            "NESZ needs `noise`, with its `temperature_k` and `pulse_length_s`",
        ),
        (task.noise.is_some_and(|noise| noise.power_w == 0.0), "NESZ needs `noise` above zero"),
        (!has_antenna, "RASR, AASR and the Doppler band need an `antenna`"),
        (
            !has_prf,
            "the PRF, RASR, the timing diagram, the duty cycle, the data rate and a blind speed need two pulses or \
             more, with a rising `time_s`",
        ),
        (
            !has_length,
            "the timing diagram and the duty cycle need `noise.pulse_length_s`, or a `radar.waveform`",
        ),
        (
            is_resolved && figures.swath.iter().any(|point| point.slant_resolution_m.is_none()),
            "some of the swath has no image, as where its whole echo arrives during a pulse, and the worst figures leave \
             that out",
        ),
        (is_fmcw, "FMCW listens while it sends, so it has no timing diagram"),
        (
            !is_fmcw && has_prf && has_length && swath.is_some() && figures.timing.is_none(),
            "`noise.pulse_length_s` outlasts the way to the swath and back, so the radar is taken to listen while it \
             sends, and has no timing diagram",
        ),
        (
            has_prf && figures.data_rate_bit_per_s.is_none() && task.window.is_some(),
            "a data rate in bits needs `radar.adc`, with its `bits`",
        ),
        (has_prf && task.window.is_none(), "a data rate in bits needs a `radar.waveform` and `radar.adc`"),
        (
            is_resolved && has_antenna && has_prf && lacks(|point| point.rasr_db),
            "there is no RASR, because the antennas see no ground at an ambiguous range",
        ),
        (
            is_resolved && has_antenna && lacks(|point| point.aasr_db),
            "there is no AASR, because the antennas see no ground at an ambiguous Doppler shift",
        ),
        (
            task.window.is_none() && !lacks(|point| point.rasr_db),
            "RASR is that of a real radar; only a task with a `radar.waveform` simulates range ambiguities",
        ),
        (
            task.amplitude != Amplitude::Field && !lacks(|point| point.nesz_db.or(point.aasr_db)),
            "NESZ and the ambiguity ratios follow the radar equation, which the echo does only with \"amplitude\": \"field\"",
        ),
    ];
    let others = others.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| text.into());
    task.notes
        .iter()
        .cloned()
        .chain([first])
        .chain(others)
        .chain(figures.pairs.iter().flat_map(of_pair))
        .collect()
}

/// The same for a pair.
fn of_pair(pair: &Pair) -> Vec<String> {
    let lacks = |figure: fn(&Baseline) -> Option<f64>| pair.swath.iter().all(|point| figure(point).is_none());
    let (is_empty, name) = (pair.swath.is_empty(), pair.name());
    let all = [
        (
            is_empty,
            "no baseline, because it never sees the swath at the same Doppler shift: the images are not coherent",
        ),
        (
            !is_empty && lacks(|point| point.height_of_ambiguity_m),
            "no height of ambiguity, which needs `pulses` or an `offset_m` that put it apart across the line of sight",
        ),
        (
            !is_empty && !pair.is_repeat_pass && lacks(|point| point.blind_speed_m_per_s),
            "no blind speed, which needs timed `pulses`, and a receiver that is ahead or behind, as by `offset_m`",
        ),
    ];
    all.into_iter().filter(|(holds, _)| *holds).map(|(_, text)| format!("{name} has {text}")).collect()
}

/// A warning if the pulses end before the swath's far edge has crossed the processed beam.
pub fn short_track(sensor: &Sensor, spot: Spot) -> Option<String> {
    let (pulses, count) = (sensor.aperture(spot.position), sensor.task.pulse_count());
    let is_cut =
        pulses.len() > 1 && (pulses.start == 0 || pulses.end == count) && sensor.burst.len() == count;
    let across = |pulse| sensor.processing.across(pulse, spot.position);
    let share = is_cut.then(|| (across(pulses.start) - across(pulses.end - 1)).abs() / 2.0)?;
    (share > 0.0 && share < WHOLE_APERTURE).then(|| {
        format!(
            "the swath's far edge crosses only {:.0}% of the processed beam in these {count} pulses, and the figures are \
             those of that part: a whole aperture takes about {:.0} pulses",
            100.0 * share,
            (pulses.len() as f64 / share).ceil()
        )
    })
}

/// A warning if a pair's baseline is over the critical one.
pub fn incoherence(pair: &Pair) -> Option<String> {
    let (baseline_m, critical_m) = (pair.swath.iter())
        .filter_map(|point| Some((point.perpendicular_m, point.critical_m?)))
        .find(|(baseline_m, critical_m)| baseline_m > critical_m)?;
    Some(format!(
        "{} has a perpendicular baseline of {baseline_m:.1} m, over the critical {critical_m:.1} m: its image of the \
         ground is not coherent with this one",
        pair.name()
    ))
}
