//! Reads an SP3 file, the format of the International GNSS Service that precise orbits of many satellites come
//! in. Its positions are Earth-fixed, and its columns are fixed too:
//!
//! ```text
//! %c L  cc GPS ccc cccc ...                                      the time system
//! *  2024  3  1 11 58 20.00000000                                a date
//! PL01   5863.634501   -507.789040   3917.249128 999999.999999   a satellite's position then, in km
//! ```

use super::satellites::Satellites;
use super::series::{Centred, Vectors, Wanted, number, numbered_lines};
use crate::error::require;
use crate::rfpc::platform::time::{Instant, Scale};
use crate::{Error, Result};

/// The place in a position's line of the `M` that marks a manoeuvre.
const MANOEUVRE: usize = 78;

pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Vectors> {
    let mut read = Vectors { axes: Some(Centred::EarthFixed), ..Vectors::default() };
    let scale = match text.lines().find(|line| line.starts_with("%c")).and_then(|line| line.get(9..12)) {
        // The first two versions of the format have only GPS time, and leave these letters in its place.
        Some("ccc") => Scale::GPS,
        Some(name) => Scale::named(name)?,
        None => {
            read.warnings
                .push("no `%c` line names its time system, so its dates are taken as GPS time".into());
            Scale::GPS
        }
    };
    let (mut satellites, mut instant) = (Satellites::new(wanted), None);
    for (at_line, line) in numbered_lines(text) {
        if let Some(date) = line.strip_prefix("* ") {
            instant = Some(parse_date(date, scale).map_err(at_line)?);
        } else if line.starts_with('P') && satellites.wants(&[line.get(1..4).unwrap_or_default()]) {
            add_position(line, instant, &mut read).map_err(at_line)?;
        }
    }
    satellites.finish().map(|()| read)
}

fn parse_date(text: &str, scale: Scale) -> Result<Instant> {
    let [year, month, day, hour, minute, second] = text.split_whitespace().collect::<Vec<_>>()[..] else {
        return Err(Error::Input("a date is six numbers, from the year to the second".into()));
    };
    let second = number(second)?;
    Instant::parse(&format!("{year}-{month:0>2}-{day:0>2}T{hour:0>2}:{minute:0>2}:{second:011.8}"), scale)
}

fn add_position(line: &str, instant: Option<Instant>, read: &mut Vectors) -> Result<()> {
    require!(line.is_ascii() && line.len() >= 46, "the position is cut short");
    let mut cells = [None; 6];
    for (i, cell) in cells[..3].iter_mut().enumerate() {
        *cell = Some(number(&line[4 + 14 * i..][..14])? * 1e3);
    }
    // Three zeros stand for a position that is not known.
    if cells[..3] != [Some(0.0); 3] {
        let time_s = read.push(instant, &cells)?;
        read.flags
            .extend((line.as_bytes().get(MANOEUVRE) == Some(&b'M')).then(|| (time_s, "manoeuvre".into())));
    }
    Ok(())
}
