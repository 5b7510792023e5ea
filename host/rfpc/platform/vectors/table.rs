//! Reads state vectors from a table, such as a report of STK or a receiver's log.

use super::series::{Centred, MAX_VECTORS, Vectors, vector};
use crate::Result;
use crate::error::require;
use crate::files::table::Quantity::{Date, MetresPerSecond};
use crate::files::table::{Column, Row, Table};
use crate::rfpc::draft::Draft;
use crate::rfpc::platform::time::{Instant, Scale};
use crate::rfpc::positions::{Positions, X, Y, Z};
use std::path::Path;

const COLUMNS: [Column; 12] = [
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
    Column::new("time_gps", Date, &["gpst", "timegpst"]),
    Column::new("time_tai", Date, &["tai", "timetaig"]),
];
const VELOCITY: usize = 3;
const TIME_S: usize = 6;

/// The columns that may give the time, the preferred first, and the scale of each that holds dates.
const TIMES: [(usize, Option<Scale>); 6] = [
    (7, Some(Scale::Utc)),
    (8, Some(Scale::Utc)),
    (9, Some(Scale::Utc)),
    (TIME_S, None),
    (10, Some(Scale::GPS)),
    (11, Some(Scale::TAI)),
];

pub(super) fn read(name: &Path, draft: &mut Draft) -> Result<Vectors> {
    Positions::table(draft, name, COLUMNS, |table, positions| {
        if matches!(positions, Positions::Geodetic(_)) {
            // Beside a latitude, nothing says which way vx points.
            table.columns().leave_out(VELOCITY..TIME_S);
        }
        let columns = table.columns().clone();
        if columns.has_any(VELOCITY..TIME_S) {
            columns.require(VELOCITY..TIME_S)?;
        }
        let checked = |time_s, row: &Row<12>| {
            columns.filled(row, 0..TIME_S)?;
            vector(time_s, &positions.earth_fixed(row)?)
        };
        let axes = (!matches!(positions, Positions::Plain)).then_some(Centred::EarthFixed);
        let mut read = Vectors { axes, ..Vectors::default() };
        read.vectors = match (table, TIMES.into_iter().find(|&(column, _)| columns.has(column))) {
            (Table::Csv(csv), Some((date, Some(scale)))) => csv.collect(MAX_VECTORS, |cells| {
                let instant = cells.text(date).map(|text| Instant::parse(&text, scale)).transpose();
                let instant =
                    instant.map_err(|error| error.at("time (a date; seconds belong in `time_s`)"))?;
                checked(instant.map(|instant| read.seconds(instant)), &cells.row)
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
    })
}
