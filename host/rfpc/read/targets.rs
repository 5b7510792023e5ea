//! Reads the `targets` of a task file, which are tables and terrain. `docs/tables.md` describes the tables'
//! columns.

use crate::error::require;
use crate::files::json::needs_one_of;
use crate::files::table::{Column, Columns, Npy, Quantity, Row, Table, units};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Classes, Source, Target, Viewpoint};
use crate::rfpc::positions::{Positions, X, Y, Z};
use crate::rfpc::terrain::Terrain;
use crate::{Error, Result};
use rayon::prelude::*;
use schemars::JsonSchema;
use serde::Deserialize;
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const COLUMNS: [Column; 10] = [
    X,
    Y,
    Z,
    Column::with_unit("rcs_m2", Quantity::SquareMetres, &["rcs", "sigma", "radarcrosssection"]),
    Column::new("nx", Quantity::Plain, &["normalx", "normals0", "normx", "xnormal"]),
    Column::new("ny", Quantity::Plain, &["normaly", "normals1", "normy", "ynormal"]),
    Column::new("nz", Quantity::Plain, &["normalz", "normals2", "normz", "znormal"]),
    Column::plain("class"),
    Column::with_unit("area_m2", Quantity::SquareMetres, &["area"]),
    Column::with_unit("phase_rad", Quantity::Radians, &["phase"]),
];
// Indices in `COLUMNS`.
const RCS: usize = 3;
const NORMAL: Range<usize> = 4..7;
const CLASS: usize = 7;
const PHASE: usize = 9;

/// A .npy table with more rows than this stays on the disk, as a source of its own. Smaller tables are
/// gathered into one source in memory. The value was chosen, but it decides the order of the sum, so
/// changing it would change an echo's last bits.
const MAX_GATHERED_ROWS: u64 = 1 << 18;

/// A chosen limit on memory, since a text table is held there whole. Larger scenes belong in a .npy file.
const MAX_TEXT_ROWS: usize = 1 << 26;

/// Some targets: exactly one of these keys.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, `points` or `terrain`")]
pub struct TargetsEntry {
    /// A .csv or .npy table with the columns of `points`.
    file: Option<PathBuf>,
    /// The rows of a table.
    points: Option<Vec<TargetRow>>,
    terrain: Option<Terrain>,
}

/// A point, or with a normal (`nx`, `ny`, `nz`) a facet of a surface.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `x`, `y` and `z`")]
struct TargetRow {
    x: f64,
    y: f64,
    z: f64,
    /// A point's cross-section; 1 if not given.
    rcs_m2: Option<f64>,
    nx: Option<f64>,
    ny: Option<f64>,
    nz: Option<f64>,
    /// A facet's key in `classes`; optional when there is only one.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    class: Option<u32>,
    /// A facet's area; 1 if not given.
    area_m2: Option<f64>,
    /// The target's own phase; 0 if not given.
    phase_rad: Option<f64>,
}

impl TargetsEntry {
    pub fn add_to(self, draft: &mut Draft) -> Result<()> {
        match (self.file, self.points, self.terrain) {
            (Some(file), None, None) => add_table(&file, draft),
            (None, Some(rows), None) => {
                let targets = rows.iter().enumerate().map(|(i, row)| {
                    target(&row.cells(), &draft.task.classes)
                        .map_err(|error| error.at(format_args!("points[{i}]")))
                });
                targets.collect::<Result<Vec<_>>>().map(|targets| draft.add_targets(targets))
            }
            (None, None, Some(terrain)) => terrain.add_to(draft).map_err(|error| error.at("terrain")),
            _ => Err(needs_one_of("`file`, `points` and `terrain`")),
        }
    }
}

impl TargetRow {
    fn cells(&self) -> Row<10> {
        let Self { x, y, z, rcs_m2, nx, ny, nz, class, area_m2, phase_rad } = *self;
        [Some(x), Some(y), Some(z), rcs_m2, nx, ny, nz, class.map(f64::from), area_m2, phase_rad]
    }
}

fn add_table(name: &Path, draft: &mut Draft) -> Result<()> {
    let classes = draft.task.classes.clone();
    let mut skipped_rcs = None;
    let (gathered, stored) = Positions::table(draft, name, COLUMNS, |table, positions| {
        let columns = table.columns();
        // A point cloud has normals whether or not it is meant as a surface.
        let can_be_surface = !columns.has(RCS) && (classes.len() == 1 || columns.has(CLASS));
        if !can_be_surface && !NORMAL.into_iter().any(|column| columns.has_own_name(column)) {
            columns.leave_out(NORMAL);
        }
        if columns.has_any(NORMAL) || (columns.has(CLASS) && !columns.has(RCS)) {
            columns.require(NORMAL).map_err(|error| error.at("a surface needs a normal"))?;
        }
        let is_rcs =
            |heading: &&str| units::words(heading).split('_').any(|word| ["rcs", "dbsm"].contains(&word));
        let are_points_of_1_m2 = !columns.has(RCS) && !columns.has_any(NORMAL);
        skipped_rcs = columns
            .unused_headings()
            .into_iter()
            .find(is_rcs)
            .filter(|_| are_points_of_1_m2)
            .map(String::from);
        let (columns, reader) = (columns.clone(), RowReader { positions, classes });
        match table {
            Table::Npy(table) if table.len() > MAX_GATHERED_ROWS => {
                Ok((Vec::new(), Some(StoredTargets::new(Npy::clone(table), reader)?)))
            }
            table => {
                let row = |row: &Row<10>| check_filled(row, &columns).and_then(|()| reader.target(row));
                Ok((table.collect(MAX_TEXT_ROWS, row)?, None))
            }
        }
    })?;
    draft.task.warnings.extend(skipped_rcs.map(|heading| {
        format!(
            "{}: every target has the default of 1 m2; if `{heading}` is their cross-section, name it for the unit \
             that it is in: `rcs_m2` or `rcs_dbsm`",
            name.display()
        )
    }));
    draft.add_targets(gathered);
    draft.task.sources.extend(stored.map(|stored| Arc::new(stored) as _));
    Ok(())
}

/// What a table's rows need to become targets.
struct RowReader {
    positions: Positions,
    classes: Classes,
}

impl RowReader {
    #[inline]
    fn target(&self, row: &Row<10>) -> Result<Target> {
        self.positions.with_local(row, &[NORMAL.start], |row| target(row, &self.classes))
    }
}

/// Checks that a row has no empty cell that its kind of target needs. In a table of both points and facets,
/// the cells of the other kind may be empty.
fn check_filled(row: &Row<10>, columns: &Columns<10>) -> Result<()> {
    columns.filled(row, 0..RCS)?;
    columns.filled(row, PHASE..PHASE + 1)?;
    let is_surface = row[NORMAL].iter().flatten().any(|&component| component != 0.0);
    let is_point = !is_surface && columns.has(RCS);
    columns.filled(row, if is_point { RCS..RCS + 1 } else { NORMAL.start..PHASE })
}

/// The target of a row: a facet if it has a normal, and otherwise a point.
#[inline]
fn target(row: &Row<10>, classes: &Classes) -> Result<Target> {
    let [x, y, z, rcs_m2, nx, ny, nz, class, area_m2, phase_rad] = *row;
    let position = [x, y, z].map(|coordinate| coordinate.unwrap_or(f64::NAN));
    let target = match (nx, ny, nz, rcs_m2) {
        (None, None, None, None) if class.is_some() => {
            return Err(Error::Input("`class` needs a normal: nx ny nz".into()));
        }
        (None, None, None, _) | (Some(0.0), Some(0.0), Some(0.0), Some(_)) => {
            Target::point(position, rcs_m2.unwrap_or(1.0))
        }
        (Some(nx), Some(ny), Some(nz), None | Some(0.0)) => {
            Target::surface(position, [nx, ny, nz], class_of(class, classes)?, area_m2.unwrap_or(1.0))
        }
        _ => return Err(Error::Input("give either `rcs_m2`, or all of nx ny nz".into())),
    };
    let target = target.with_phase(phase_rad.unwrap_or(0.0));
    target.check(classes)?;
    Ok(target)
}

#[inline]
fn class_of(cell: Option<f64>, classes: &Classes) -> Result<u32> {
    let Some(class) = cell else {
        return match (classes.keys().next(), classes.len()) {
            (Some(&only), 1) => Ok(only),
            (_, n) => Err(Error::Input(format!(
                "a surface needs a `class` unless `classes` has just one; it has {n}"
            ))),
        };
    };
    require!(f64::from(class as u32) == class, "class ({class}) must be a whole number, from 0");
    Ok(class as u32)
}

/// A large table, read from the disk whenever it is needed.
struct StoredTargets {
    table: Npy<10>,
    reader: RowReader,
}

impl StoredTargets {
    /// Checks every row.
    fn new(table: Npy<10>, reader: RowReader) -> Result<Self> {
        /// The rows that a thread checks at a time. The count affects only speed.
        const PIECE: u64 = 1 << 16;
        let failure = (0..table.len().div_ceil(PIECE)).into_par_iter().find_map_first(|piece| {
            let rows = piece * PIECE..table.len().min((piece + 1) * PIECE);
            table.read(rows, |row| reader.target(row).map(drop)).err()
        });
        failure.map_or(Ok(Self { table, reader }), Err)
    }
}

impl Source for StoredTargets {
    fn len(&self) -> u64 {
        self.table.len()
    }

    fn fill(&self, start: u64, _: Option<&Viewpoint>, targets: &mut [Target]) -> Result<()> {
        let mut next = 0;
        self.table.read(start..start + targets.len() as u64, |row| {
            targets[next] = self.reader.target(row)?;
            next += 1;
            Ok(())
        })
    }
}
