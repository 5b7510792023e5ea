//! The `pulses` of a task file.

use super::orbit::OrbitEntry;
use super::platform::{Aim, CircleEntry, LineEntry, PointingEntry};
use super::vectors::parse_utc;
use super::{Loader, needs_one_of};
use crate::error::require;
use crate::files::table::Row;
use crate::rfpc::model::{MAX_PULSES, Pulse, Track};
use crate::rfpc::platform::{Path, Platform};
use crate::{Error, Result};
use glam::DVec3;
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

const COLUMNS: [&str; 13] = ["x", "y", "z", "time_s", "xx", "xy", "xz", "yx", "yy", "yz", "zx", "zy", "zz"];
const AXES: Range<usize> = 4..13;

/// A table's pulses are held in memory, so they have a lower limit than a generated track's.
const MAX_ROWS: usize = 1 << 24;

/// Where the antenna is at each pulse: a table (`file` or `points`), or a path with `count` and `prf_hz`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, `points`, `line`, `circle` or `orbit`")]
pub struct PulsesEntry {
    /// A .csv or .npy table with the columns of `points`.
    file: Option<PathBuf>,
    /// The rows of a table.
    points: Option<Vec<PulseRow>>,
    line: Option<LineEntry>,
    circle: Option<CircleEntry>,
    orbit: Option<OrbitEntry>,
    /// How many pulses to send along the path.
    #[schemars(range(min = 1))]
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    count: Option<usize>,
    /// How many pulses a second.
    prf_hz: Option<f64>,
    /// Gives the pulses on a path their axes, which an antenna needs.
    pointing: Option<PointingEntry>,
    /// The UTC date and time from which the pulses' times count, for CPHD, as 2021-12-23T05:11:22.
    epoch: Option<String>,
}

/// The antenna's position, and optionally a time and all nine components of its axes: `xy` is the
/// X axis's y, and Z is the boresight.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `x`, `y` and `z`")]
struct PulseRow {
    x: f64,
    y: f64,
    z: f64,
    time_s: Option<f64>,
    xx: Option<f64>,
    xy: Option<f64>,
    xz: Option<f64>,
    yx: Option<f64>,
    yy: Option<f64>,
    yz: Option<f64>,
    zx: Option<f64>,
    zy: Option<f64>,
    zz: Option<f64>,
}

impl PulsesEntry {
    /// The track, and the instant from which its times count if that is known.
    pub fn read(&self, loader: &mut Loader, needs_axes: bool) -> Result<(Arc<dyn Track>, Option<Timestamp>)> {
        let kinds = [
            self.file.is_some(),
            self.points.is_some(),
            self.line.is_some(),
            self.circle.is_some(),
            self.orbit.is_some(),
        ];
        if kinds.into_iter().filter(|&given| given).count() != 1 {
            return Err(needs_one_of("`file`, `points`, `line`, `circle` and `orbit`"));
        }
        let mut epoch =
            self.epoch.as_deref().map(parse_utc).transpose().map_err(|error| error.at("epoch"))?;
        if self.file.is_some() || self.points.is_some() {
            return Ok((Arc::new(self.table(loader, needs_axes)?), epoch));
        }

        let (Some(count), Some(prf_hz)) = (self.count, self.prf_hz) else {
            return Err(Error::Input("a path needs `count` and `prf_hz`".into()));
        };
        require!((1..=MAX_PULSES).contains(&count), "count ({count}) must be from 1 to {MAX_PULSES}");
        require!((1e-6..=1e9).contains(&prf_hz), "prf_hz ({prf_hz}) must be from 1e-6 to 1e9");
        require!(
            self.pointing.is_some() || !needs_axes,
            r#"an antenna needs `pointing`, as {{"spotlight": {{"point": [0, 0, 0]}}}} or {{"stripmap": {{}}}}"#
        );
        let duration_s = (count - 1) as f64 / prf_hz;
        let aim = self
            .pointing
            .as_ref()
            .map_or(Ok(Aim::default()), PointingEntry::aim)
            .map_err(|error| error.at("pointing"))?;
        require!(
            !aim.places_the_pulses || self.orbit.as_ref().is_some_and(|orbit| !orbit.is_timed()),
            "a spotlight's `squint_deg` chooses the part of an orbit to fly; here the path itself sets the squint"
        );
        let path: Box<dyn Path> = match (&self.line, &self.circle, &self.orbit) {
            (Some(line), ..) => Box::new(line.path(duration_s).map_err(|error| error.at("line"))?),
            (_, Some(circle), _) => Box::new(circle.path().map_err(|error| error.at("circle"))?),
            (.., Some(orbit)) => {
                let (path, start) = orbit.path(duration_s, aim, loader).map_err(|error| error.at("orbit"))?;
                require!(start.is_none() || epoch.is_none(), "an orbit with dates needs no `epoch`");
                epoch = epoch.or(start);
                Box::new(path)
            }
            _ => unreachable!("one kind was given"),
        };
        let middle = path.at(duration_s / 2.0);
        let pointing = self.pointing.as_ref().map(|pointing| pointing.resolve(aim, &middle));
        let pointing = pointing.transpose().map_err(|error| error.at("pointing"))?;
        Ok((Arc::new(Platform { path, count, prf_hz, pointing }), epoch))
    }

    fn table(&self, loader: &mut Loader, needs_axes: bool) -> Result<Vec<Pulse>> {
        require!(
            self.count.is_none() && self.prf_hz.is_none() && self.pointing.is_none(),
            "`count`, `prf_hz` and `pointing` go with a path; a table has its own times and axes"
        );
        let Some(file) = &self.file else {
            let rows = self.points.iter().flatten().enumerate();
            return rows
                .map(|(i, row)| {
                    pulse(&row.cells(), needs_axes).map_err(|e| e.at(format_args!("points[{i}]")))
                })
                .collect();
        };
        loader.table(file, (COLUMNS, 3), |table| {
            let columns = table.columns().clone();
            if needs_axes || columns.has_any(AXES) {
                let why = if needs_axes { "an antenna needs axes" } else { "the axes are incomplete" };
                columns.require(AXES).map_err(|error| error.at(why))?;
            }
            table.collect(MAX_ROWS, |row| {
                columns.filled(row, 0..COLUMNS.len())?;
                pulse(row, needs_axes)
            })
        })
    }
}

impl PulseRow {
    fn cells(&self) -> Row<13> {
        let Self { x, y, z, time_s, xx, xy, xz, yx, yy, yz, zx, zy, zz } = *self;
        [Some(x), Some(y), Some(z), time_s, xx, xy, xz, yx, yy, yz, zx, zy, zz]
    }
}

fn pulse(row: &Row<13>, needs_axes: bool) -> Result<Pulse> {
    let vector = |first: usize| DVec3::from([0, 1, 2].map(|i| row[first + i].unwrap_or(f64::NAN)));
    let missing: Vec<_> = AXES.filter(|&i| row[i].is_none()).map(|i| COLUMNS[i]).collect();
    require!(missing.is_empty() || missing.len() == AXES.len(), "the axes lack {}", missing.join(" "));
    let axes = missing.is_empty().then(|| [4, 7, 10].map(vector));
    let pulse = Pulse { position: vector(0), time_s: row[3], axes };
    pulse.check(needs_axes)?;
    Ok(pulse)
}
