//! Makes state vectors from two-line elements (a TLE), with the `sgp4` crate.
//!
//! The elements are fitted for the model as the US Space Command runs it, with the constants of WGS 72, and the
//! crate is run in that mode.

use super::satellites::Satellites;
use super::series::{Centred, MAX_VECTORS, Vectors, Wanted, numbered_lines};
use crate::error::require;
use crate::rfpc::platform::inertial::Inertial;
use crate::rfpc::platform::time::{Instant, Scale};
use crate::{Error, Result};
use sgp4::{Constants, Elements, MinutesSinceEpoch};

/// The time between vectors, as in Sentinel-1's orbit files.
const STEP_S: f64 = 10.0;
const DAY_S: f64 = 86_400.0;
/// Elements further than this from the pulses earn a warning. It is a chosen age: drag is hard to foresee, and
/// a low satellite's elements are issued again several times a day.
const STALE_DAYS: f64 = 7.0;

/// One satellite's elements at one epoch.
struct Set {
    elements: Elements,
    epoch: Instant,
    warnings: Vec<String>,
}

/// Whether a line starts as `1 39634U 14016A   24061.50000000`.
pub(super) fn is_first_line(line: &str) -> bool {
    let line = line.trim_start().as_bytes();
    matches!(line, [b'1', b' ', _, _, _, _, _, b'U' | b'C' | b'S', b' ', ..]) && line.contains(&b'.')
}

/// Vectors for the pulses, or else for the day about the elements' epoch. Of several sets of elements, it takes
/// the nearest to the pulses, or else the latest.
pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Vectors> {
    let mut sets = sets(text, wanted)?.into_iter();
    let is_better = |set: &Set, than: &Set| match wanted.start {
        Some(start) => set.epoch.seconds_since(start).abs() < than.epoch.seconds_since(start).abs(),
        None => set.epoch > than.epoch,
    };
    let first =
        sets.next().ok_or_else(|| Error::Input("a TLE has two lines, and the second is missing".into()))?;
    let Set { elements, epoch, warnings } =
        sets.fold(first, |best, set| if is_better(&set, &best) { set } else { best });

    // Five steps to either side give every pulse its eight nearest vectors.
    let (first_s, span_s) = match wanted.start {
        Some(start) => (start.seconds_since(epoch) - 5.0 * STEP_S, wanted.duration_s + 10.0 * STEP_S),
        None => (-(DAY_S + wanted.duration_s) / 2.0, DAY_S + wanted.duration_s),
    };
    require!(span_s / STEP_S < MAX_VECTORS as f64, "the pulses last too long for a TLE");
    let mut read = Vectors { axes: Some(Centred::Inertial(Inertial::Teme)), warnings, ..Vectors::default() };
    let age_days = wanted.start.map_or(0.0, |start| start.seconds_since(epoch).abs() / DAY_S);
    if age_days > STALE_DAYS {
        let epoch = epoch.reading(Scale::Utc);
        read.warnings
            .push(format!("its elements are of {epoch:.0}, which is {age_days:.0} days from the pulses"));
    }
    let model = Constants::from_elements_afspc_compatibility_mode(&elements).map_err(no_orbit)?;
    for step in 0..=(span_s / STEP_S).ceil() as usize {
        let instant = epoch.after(first_s + step as f64 * STEP_S)?;
        let minutes = MinutesSinceEpoch(instant.seconds_since(epoch) / 60.0);
        let [x, y, z] = model.propagate_afspc_compatibility_mode(minutes).map_err(no_orbit)?.position;
        read.push(Some(instant), &[Some(x * 1e3), Some(y * 1e3), Some(z * 1e3), None, None, None])?;
    }
    Ok(read)
}

/// The wanted satellite's elements. Each pair of lines may have a name above it.
fn sets(text: &str, wanted: &Wanted) -> Result<Vec<Set>> {
    let (mut satellites, mut sets) = (Satellites::new(wanted), Vec::new());
    let (mut name, mut first) = ("", None);
    for (at_line, line) in numbered_lines(text).filter(|(_, line)| !line.trim().is_empty()) {
        let line = line.trim();
        match first.take() {
            None if is_first_line(line) => first = Some(line),
            None => name = line.strip_prefix("0 ").unwrap_or(line),
            Some(first) => {
                if satellites.wants(&[std::mem::take(&mut name), first.get(2..7).unwrap_or_default()]) {
                    sets.push(parse([first, line]).map_err(at_line)?);
                }
            }
        }
    }
    satellites.finish().map(|()| sets)
}

/// A wrong checksum earns only a warning, because people edit elements to make the orbit that they want.
fn parse(lines: [&str; 2]) -> Result<Set> {
    let mut warnings = Vec::new();
    let [first, second] = lines.map(|line| {
        let mut line = line.as_bytes().to_vec();
        if let (69, [start @ .., stated]) = (line.len(), &mut line[..]) {
            let value = |&byte: &u8| char::from(byte).to_digit(10).unwrap_or((byte == b'-').into());
            let sum = b'0' + (start.iter().map(value).sum::<u32>() % 10) as u8;
            if std::mem::replace(stated, sum) != sum && warnings.is_empty() {
                warnings
                    .push("a checksum of the elements is wrong, so they have been edited or damaged".into());
            }
        }
        line
    });
    let elements =
        Elements::from_tle(None, &first, &second).map_err(|error| Error::Input(error.to_string()))?;
    let nanoseconds = elements.datetime.and_utc().timestamp_nanos_opt().unwrap_or_default();
    let epoch = jiff::Timestamp::from_nanosecond(nanoseconds.into()).map_err(no_orbit)?;
    Ok(Set { elements, epoch: Instant::when(Scale::Utc, epoch)?, warnings })
}

fn no_orbit(error: impl std::fmt::Display) -> Error {
    Error::Input(format!("the elements give no orbit at that time: {error}"))
}
