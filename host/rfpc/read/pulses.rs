//! Reads the `pulses` of a task file, which are a table or a path. `docs/tables.md` describes the tables, and
//! `docs/platforms.md` the paths.

use crate::error::require;
use crate::files::json::needs_one_of;
use crate::files::table::{Column, Row};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{MAX_TABLE_PULSES, Pulse};
use crate::rfpc::platform::{Circle, Flight, FlightPath, Line, Orbit, Pointing, TrackErrors, parse_utc};
use crate::rfpc::positions::{Positions, X, Y, Z};
use crate::{Error, Result};
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use std::path::PathBuf;
use std::sync::Arc;

const COLUMNS: [Column; 13] = [
    X,
    Y,
    Z,
    Column::TIME_S,
    Column::plain("xx"),
    Column::plain("xy"),
    Column::plain("xz"),
    Column::plain("yx"),
    Column::plain("yy"),
    Column::plain("yz"),
    Column::plain("zx"),
    Column::plain("zy"),
    Column::plain("zz"),
];
/// The indices in `COLUMNS` of the axes' nine components.
const AXES: Range<usize> = 4..13;
const EACH_AXIS: [usize; 3] = [4, 7, 10];

/// Where the antenna is at each pulse: a table (`file` or `points`), or a path with `count` and `prf_hz`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, `points`, `line`, `circle` or `orbit`")]
pub struct PulsesEntry {
    /// A .csv or .npy table with the columns of `points`.
    file: Option<PathBuf>,
    /// The rows of a table.
    points: Option<Vec<PulseRow>>,
    line: Option<Line>,
    circle: Option<Circle>,
    orbit: Option<Orbit>,
    /// How many pulses to send along the path.
    #[schemars(range(min = 1))]
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    count: Option<usize>,
    /// The pulse repetition frequency: how many pulses are sent each second.
    pub prf_hz: Option<f64>,
    /// Gives the pulses on a path their axes, which an antenna needs.
    pointing: Option<Pointing>,
    /// The UTC date and time from which the pulses' times count, for CPHD, as 2021-12-23T05:11:22.
    epoch: Option<String>,
    /// Moves the antenna off this track, for the echo alone.
    errors: Option<TrackErrors>,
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
    /// The same entry, with this count and this rate if it is a path that has none.
    pub fn by_default(self, count: usize, prf_hz: Option<f64>) -> Self {
        match self.file.is_some() || self.points.is_some() {
            true => self,
            false => Self { count: self.count.or(Some(count)), prf_hz: self.prf_hz.or(prf_hz), ..self },
        }
    }

    /// Makes these the draft's pulses. If it has some already, those are the transmitter's and these a receiver's.
    pub fn add_to(mut self, draft: &mut Draft) -> Result<()> {
        let (errors, sender) = (self.errors.take(), draft.task.track.clone());
        self.add_reported(draft)?;
        errors.map_or(Ok(()), |errors| errors.add_to(draft, Some(sender)))
    }

    fn add_reported(self, draft: &mut Draft) -> Result<()> {
        let paths = [
            self.line.map(FlightPath::from),
            self.circle.map(Into::into),
            self.orbit.clone().map(Into::into),
        ];
        let tables = usize::from(self.file.is_some()) + usize::from(self.points.is_some());
        if tables + paths.iter().flatten().count() != 1 {
            return Err(needs_one_of("`file`, `points`, `line`, `circle` and `orbit`"));
        }
        draft.task.epoch =
            self.epoch.as_deref().map(parse_utc).transpose().map_err(|error| error.at("epoch"))?;
        let Some(path) = paths.into_iter().flatten().next() else {
            draft.task.track = Arc::new(self.table(draft)?);
            return Ok(());
        };
        let (Some(count), Some(prf_hz)) = (self.count, self.prf_hz) else {
            return Err(Error::Input("a path needs `count` and `prf_hz`".into()));
        };
        Flight { path, count, prf_hz }.add_to(draft, self.pointing.as_ref())
    }

    fn table(&self, draft: &mut Draft) -> Result<Vec<Pulse>> {
        let needs_axes = draft.task.antenna.is_some();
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
        Positions::table(draft, file, COLUMNS, |table, positions| {
            let columns = table.columns().clone();
            if needs_axes || columns.has_any(AXES) {
                let why = if needs_axes { "an antenna needs axes" } else { "the axes are incomplete" };
                columns.require(AXES).map_err(|error| error.at(why))?;
            }
            table.collect(MAX_TABLE_PULSES, |row| {
                columns.filled(row, 0..COLUMNS.len())?;
                positions.with_local(row, &EACH_AXIS, |row| pulse(row, needs_axes))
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
    let missing: Vec<_> = AXES.filter(|&i| row[i].is_none()).map(|i| COLUMNS[i].name).collect();
    require!(missing.is_empty() || missing.len() == AXES.len(), "the axes lack {}", missing.join(" "));
    let axes = missing.is_empty().then(|| EACH_AXIS.map(vector));
    let pulse = Pulse { position: vector(0), time_s: row[3], axes };
    pulse.check(needs_axes)?;
    Ok(pulse)
}
