//! Reads the `targets` of a task file, which are tables, terrain and meshes. `docs/tables.md` describes the tables'
//! columns.

use super::target_rows::{
    CLASS, COLUMNS, NORMAL, RCS, RowReader, StoredRows, VELOCITY, WIDTH, check_filled, held_rows, target,
};
use crate::Result;
use crate::error::require;
use crate::files::json::needs_one_of;
use crate::files::table::{Npy, Row, Table, units};
use crate::rfpc::draft::Draft;
use crate::rfpc::mesh::{Mesh, Meshes};
use crate::rfpc::model::{Correction, HeldRows};
use crate::rfpc::positions::Positions;
use crate::rfpc::targets::{Motion, Nadir, Scattering, Traits};
use crate::rfpc::terrain::Terrain;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// A .npy table with more rows than this stays on the disk, as a source of its own. Smaller tables are
/// gathered into one source in memory. The value was chosen, but it decides the order of the sum, so
/// changing it would change an echo's last bits.
const MAX_GATHERED_ROWS: u64 = 1 << 18;

/// A chosen limit on memory, since a text table is held there whole. Larger scenes belong in a .npy file.
const MAX_TEXT_ROWS: usize = 1 << 26;

const KINDS: &str = "`file`, `points`, `terrain`, `mesh` and `nadir`";

/// Some targets: exactly one of `file`, `points`, `terrain`, `mesh` and `nadir`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, `points`, `terrain` or `mesh`")]
pub struct TargetsEntry {
    /// A .csv or .npy table with the columns of `points`.
    file: Option<PathBuf>,
    /// The rows of a table.
    points: Option<Vec<TargetRow>>,
    terrain: Option<Terrain>,
    mesh: Option<Mesh>,
    nadir: Option<Nadir>,
    motion: Option<Motion>,
    scattering: Option<Scattering>,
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
    /// With `vy` and `vz`, its velocity. It is then at its position at the time 0.
    vx: Option<f64>,
    vy: Option<f64>,
    vz: Option<f64>,
}

impl TargetsEntry {
    /// `place` is where the task has it. A mesh goes to the others, which are added last.
    pub fn add_to(self, draft: &mut Draft, meshes: &mut Meshes, place: &str) -> Result<()> {
        let Self { file, points, terrain, mesh, nadir, motion, scattering } = self;
        if let (None, None, None, Some(mesh), None) = (&file, &points, &terrain, &mesh, &nadir) {
            require!(
                scattering.is_none(),
                "`scattering` goes with `file` or `points`. A mesh has its `material`"
            );
            return meshes
                .add(format!("{place}: mesh"), mesh, motion.as_ref(), draft)
                .map_err(|error| error.at("mesh"));
        }
        require!(
            terrain.is_none() || (motion.is_none() && scattering.is_none()),
            "`motion` and `scattering` go with `file` or `points`. A terrain has `displacement`, and its classes"
        );
        require!(
            nadir.is_none() || (motion.is_none() && scattering.is_none()),
            "`motion` and `scattering` do not go with `nadir`"
        );
        let traits = Traits::new(motion.as_ref(), scattering.unwrap_or_default(), draft)?;
        match (file, points, terrain, nadir) {
            _ if mesh.is_some() => Err(needs_one_of(KINDS)),
            (Some(file), None, None, None) => add_table(&file, traits, draft),
            (None, Some(rows), None, None) => {
                let rows = rows.iter().enumerate().map(|(i, row)| {
                    target(&row.cells(), &draft.task.classes)
                        .map_err(|error| error.at(format_args!("points[{i}]")))
                });
                let (targets, velocities) = rows.collect::<Result<_>>()?;
                traits.add_held(HeldRows { targets, velocities }, draft)
            }
            (None, None, Some(terrain), None) => terrain.add_to(draft).map_err(|error| error.at("terrain")),
            (None, None, None, Some(nadir)) => nadir.add_to(draft).map_err(|error| error.at("nadir")),
            _ => Err(needs_one_of(KINDS)),
        }
    }
}

impl TargetRow {
    fn cells(&self) -> Row<WIDTH> {
        let Self { x, y, z, rcs_m2, nx, ny, nz, class, area_m2, phase_rad, vx, vy, vz } = *self;
        [Some(x), Some(y), Some(z), rcs_m2, nx, ny, nz, class.map(f64::from), area_m2, phase_rad, vx, vy, vz]
    }
}

fn add_table(name: &Path, traits: Traits, draft: &mut Draft) -> Result<()> {
    let classes = draft.task.classes.clone();
    let (mut skipped_rcs, mut velocities, mut has_velocities) = (None, Vec::new(), false);
    let is_timed = draft.task.track.pulse(0).time_s.is_some();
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
        has_velocities = columns.has_any(VELOCITY);
        if !is_timed {
            columns.leave_out(VELOCITY);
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
                Ok((Vec::new(), StoredRows::of(Npy::clone(table), reader)?))
            }
            Table::Held(table) => {
                let rows = held_rows(table, &reader, has_velocities && is_timed)?;
                velocities = rows.velocities;
                Ok((rows.targets, Vec::new()))
            }
            table => {
                let row = |row: &Row<WIDTH>| {
                    let (target, velocity) = check_filled(row, &columns).and_then(|()| reader.target(row))?;
                    velocities.extend((has_velocities && is_timed).then_some(velocity));
                    Ok(target)
                };
                Ok((table.collect(MAX_TEXT_ROWS, row)?, Vec::new()))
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
    match (has_velocities, is_timed) {
        (true, true) => drop(draft.task.corrections.insert(Correction::Table)),
        (true, false) => draft.task.warnings.push(format!(
            "{}: its targets stand still, because their velocities need a `time_s` for every pulse",
            name.display()
        )),
        (false, _) => {}
    }
    stored.into_iter().try_for_each(|rows| traits.add_source(rows, draft))?;
    traits.add_held(HeldRows { targets: gathered, velocities }, draft)
}
