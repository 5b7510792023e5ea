//! Reads files of state vectors: tables, and ESA's Earth Explorer orbit files (.EOF).
//!
//! An .EOF file is XML. It has an `OSV` element for each vector, which holds `UTC`, `X`, `Y`, `Z`, `VX`,
//! `VY` and `VZ`. `docs/platforms.md` describes both kinds of file.

use super::ephemeris::StateVector;
use crate::error::require;
use crate::files::table::Quantity::{Date, MetresPerSecond};
use crate::files::table::{Column, Layouts, Row, Table};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::is_position;
use crate::rfpc::positions::{X, Y, Z};
use crate::{Error, Result, files};
use glam::DVec3;
use jiff::Timestamp;
use quick_xml::events::Event;
use std::io::BufReader;
use std::path::Path;

/// The columns of a table. The last three are alternative names for a date in UTC.
const COLUMNS: [Column; 10] = [
    X,
    Y,
    Z,
    Column::new("vx", MetresPerSecond, &["vx"]),
    Column::new("vy", MetresPerSecond, &["vy"]),
    Column::new("vz", MetresPerSecond, &["vz"]),
    Column::TIME_S,
    Column::new("time", Date, &[]),
    Column::new("utc", Date, &[]),
    Column::new("time_utc", Date, &["timeutc", "timeutcg", "utcg"]),
];
/// The index of `time_s`, which is also the count of the position's and velocity's columns.
const TIME_S: usize = 6;
/// A chosen limit on a table's memory. It allows a vector every second for 48 days.
const MAX_VECTORS: usize = 1 << 22;

/// A chosen limit, far above the 4.4 MB of a Sentinel-1 precise orbit of 26 hours.
const MAX_XML_BYTES: u64 = 256 << 20;

/// State vectors in their file's own axes.
#[derive(Default)]
pub struct Vectors {
    pub vectors: Vec<StateVector>,
    /// The instant from which their times count, if the file has dates.
    pub epoch: Option<Timestamp>,
}

impl Vectors {
    pub fn read(name: &Path, draft: &mut Draft) -> Result<Self> {
        if matches!(files::extension(name).as_str(), "eof" | "xml") {
            let path = draft.path(name);
            return read_eof(&path).map_err(|error| error.at(path.display()));
        }
        draft.table(name, Layouts { choices: &[COLUMNS], required: 3 }, read_table)
    }

    /// The seconds from the epoch to a date. The first date that is read becomes the epoch.
    fn seconds(&mut self, utc: &str) -> Result<f64> {
        let instant = parse_utc(utc)?;
        Ok(instant.duration_since(*self.epoch.get_or_insert(instant)).as_secs_f64())
    }
}

/// An ISO 8601 date and time, in UTC unless it has an offset.
pub fn parse_utc(text: &str) -> Result<Timestamp> {
    let tidy = text.trim().trim_start_matches("UTC=").trim_end_matches("UTC").trim_end().replace('/', "-");
    let instant = tidy.parse().or_else(|_| format!("{tidy}Z").parse());
    instant.map_err(|_| Error::Input(format!("`{text:.40}` is not a time in UTC, as 2021-12-23T05:11:22.5")))
}

/// Checks one vector, whose `cells` are x, y, z, vx, vy and vz. The limit on the time, 1e11 s, is over
/// 3,000 years: it lets Unix time pass in seconds, and refuses today's in milliseconds.
fn vector(time_s: Option<f64>, cells: &[Option<f64>]) -> Result<StateVector> {
    let triple = |i: usize| Some(DVec3::new(cells[i]?, cells[i + 1]?, cells[i + 2]?));
    let (Some(time_s), Some(position), velocity) = (time_s, triple(0), triple(3)) else {
        return Err(Error::Input("a state vector needs a time, x, y and z".into()));
    };
    require!(
        time_s.abs() < 1e11 && is_position(position) && velocity.is_none_or(is_position),
        "the time, position and velocity must be finite, and in seconds and metres"
    );
    Ok(StateVector { time_s, position, velocity })
}

fn read_table(table: &mut Table<10>) -> Result<Vectors> {
    let columns = table.columns().clone();
    if columns.has_any(3..TIME_S) {
        columns.require(3..TIME_S)?;
    }
    let checked = |time_s, row: &Row<10>| columns.filled(row, 0..TIME_S).and_then(|()| vector(time_s, row));
    let mut read = Vectors::default();
    read.vectors = match (table, (TIME_S + 1..COLUMNS.len()).find(|&column| columns.has(column))) {
        (Table::Csv(csv), Some(utc)) => csv.collect(MAX_VECTORS, |cells| {
            let time_s = cells.text(utc).map(|text| read.seconds(&text)).transpose();
            checked(
                time_s.map_err(|error| error.at("time (a date; seconds belong in `time_s`)"))?,
                &cells.row,
            )
        })?,
        (table, _) => {
            require!(
                columns.has(TIME_S),
                "there must be a column `time_s` or, in a text file, `time` in UTC"
            );
            table.collect(MAX_VECTORS, |row| checked(row[TIME_S], row))?
        }
    };
    Ok(read)
}

fn read_eof(path: &Path) -> Result<Vectors> {
    let bytes = path.metadata().map_err(Error::read(path))?.len();
    require!(bytes <= MAX_XML_BYTES, "an orbit file may have at most {} MiB", MAX_XML_BYTES >> 20);
    let mut xml = quick_xml::Reader::from_reader(BufReader::new(files::open_text(path)?));
    let (mut read, mut buffer, mut text) = (Vectors::default(), Vec::new(), String::new());
    let (mut time_s, mut cells, mut depth) = (None, [None; TIME_S], 0);
    loop {
        let in_vector =
            |error: Error, read: &Vectors| error.at(format_args!("OSV {}", read.vectors.len() + 1));
        buffer.clear();
        match xml.read_event_into(&mut buffer).map_err(|error| Error::Input(format!("bad XML: {error}")))? {
            Event::Start(_) => (text, depth) = (String::new(), depth + 1),
            Event::Text(part) => text += &String::from_utf8_lossy(&part),
            Event::CData(part) => text += &String::from_utf8_lossy(&part),
            Event::End(tag) => {
                depth -= 1;
                let (name, text) =
                    (String::from_utf8_lossy(tag.local_name().into_inner()).to_lowercase(), text.trim());
                if let Some(cell) = COLUMNS[..TIME_S].iter().position(|column| column.name == name) {
                    let not_a_number =
                        |_| in_vector(Error::Input(format!("`{text:.40}` is not a number")), &read);
                    cells[cell] = Some(text.parse().map_err(not_a_number)?);
                } else if name == "utc" {
                    time_s = Some(read.seconds(text).map_err(|error| in_vector(error, &read))?);
                } else if name == "osv" {
                    let vector = vector(time_s.take(), &std::mem::take(&mut cells));
                    read.vectors.push(vector.map_err(|error| in_vector(error, &read))?);
                } else if name == "ref_frame" {
                    require!(text == "EARTH_FIXED", "Ref_Frame is `{text:.40}`, and must be EARTH_FIXED");
                }
            }
            Event::Eof => break,
            _ => {}
        }
    }
    require!(depth == 0, "the file is cut short");
    require!(!read.vectors.is_empty(), "there is no <OSV> element: this is not an Earth Explorer orbit file");
    Ok(read)
}
