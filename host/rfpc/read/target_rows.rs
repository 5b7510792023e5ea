//! Makes targets of a table's rows. `docs/tables.md` describes the columns.

use crate::error::require;
use crate::files::table::{Column, Columns, Held, Npy, Quantity, Row};
use crate::rfpc::model::{Classes, HeldRows, Rows, Target};
use crate::rfpc::positions::{Positions, X, Y, Z};
use crate::rfpc::targets::check_velocity;
use crate::{Error, Result, memory};
use glam::DVec3;
use rayon::prelude::*;
use std::mem::MaybeUninit;
use std::ops::Range;

pub const WIDTH: usize = 13;
pub const COLUMNS: [Column; WIDTH] = [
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
    Column::new("vx", Quantity::MetresPerSecond, &["vx"]),
    Column::new("vy", Quantity::MetresPerSecond, &["vy"]),
    Column::new("vz", Quantity::MetresPerSecond, &["vz"]),
];
// Indices in `COLUMNS`.
pub const RCS: usize = 3;
pub const NORMAL: Range<usize> = 4..7;
pub const CLASS: usize = 7;
pub const PHASE: usize = 9;
pub const VELOCITY: Range<usize> = 10..13;

/// What a table's rows need to become targets.
#[derive(Clone)]
pub struct RowReader {
    pub positions: Positions,
    pub classes: Classes,
}

impl RowReader {
    #[inline]
    pub fn target(&self, row: &Row<WIDTH>) -> Result<(Target, DVec3)> {
        if !matches!(self.positions, Positions::Plain) && row[VELOCITY].iter().any(Option::is_some) {
            // A velocity is turned into the task's axes whole, with 0 for a component that is left out.
            let whole: Row<WIDTH> = std::array::from_fn(|i| row[i].or(VELOCITY.contains(&i).then_some(0.0)));
            return self
                .positions
                .with_local(&whole, &[NORMAL.start, VELOCITY.start], |row| target(row, &self.classes));
        }
        self.positions.with_local(row, &[NORMAL.start], |row| target(row, &self.classes))
    }
}

/// Checks that a row has no empty cell that its kind of target needs. In a table of both points and facets,
/// the cells of the other kind may be empty, and so may the whole velocity of a target that stands still.
pub fn check_filled(row: &Row<WIDTH>, columns: &Columns<WIDTH>) -> Result<()> {
    columns.filled(row, 0..RCS)?;
    columns.filled(row, PHASE..PHASE + 1)?;
    if row[VELOCITY].iter().any(Option::is_some) {
        columns.filled(row, VELOCITY)?;
    }
    let is_surface = row[NORMAL].iter().flatten().any(|&component| component != 0.0);
    let is_point = !is_surface && columns.has(RCS);
    columns.filled(row, if is_point { RCS..RCS + 1 } else { NORMAL.start..PHASE })
}

/// The target of a row and its velocity. It is a facet if it has a normal, and otherwise a point.
#[inline(always)]
pub fn target(row: &Row<WIDTH>, classes: &Classes) -> Result<(Target, DVec3)> {
    let [x, y, z, rcs_m2, nx, ny, nz, class, area_m2, phase_rad, vx, vy, vz] = *row;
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
    let velocity = DVec3::from([vx, vy, vz].map(Option::unwrap_or_default));
    check_velocity(velocity)?;
    Ok((target, velocity))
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

/// The targets of a table in memory, which are made on all cores.
pub fn held_rows(table: &Held<WIDTH>, reader: &RowReader, has_velocities: bool) -> Result<HeldRows> {
    /// The rows that a thread makes at a time. The count affects only speed.
    const PIECE: usize = 1024;
    let mut targets = memory::room_for(table.len())?;
    let of_piece = |(piece, places): (usize, &mut [MaybeUninit<Target>])| {
        let (rows, mut velocities) = (piece * PIECE..piece * PIECE + places.len(), Vec::new());
        let mut places = places.iter_mut();
        table.read(rows, |row| {
            let (target, velocity) = reader.target(row)?;
            places.next().expect("each row has a place").write(target);
            velocities.extend(has_velocities.then_some(velocity));
            Ok(())
        })?;
        assert_eq!(places.len(), 0);
        Ok(velocities)
    };
    let pieces = targets.spare_capacity_mut()[..table.len()].par_chunks_mut(PIECE).enumerate().map(of_piece);
    let velocities = pieces.collect::<Vec<_>>().into_iter().collect::<Result<Vec<_>>>()?.concat();
    // SAFETY: each piece has written all its places.
    unsafe { targets.set_len(table.len()) };
    Ok(HeldRows { targets, velocities })
}

/// Those rows of a large table that stand still, or those that move. It is read from the disk whenever it is
/// needed, and each row of the other kind is a target that adds nothing.
#[derive(Clone)]
pub struct StoredRows {
    table: Npy<WIDTH>,
    reader: RowReader,
    count: u64,
    top_speed_m_per_s: f64,
}

impl StoredRows {
    /// Checks every row, and gives each kind that the table has.
    pub fn of(table: Npy<WIDTH>, reader: RowReader) -> Result<Vec<Self>> {
        /// The rows that a thread checks at a time. The count affects only speed.
        const PIECE: u64 = 1 << 16;
        let of_piece = |piece: u64| {
            let (mut movers, mut most) = (0, 0f64);
            table.read(piece * PIECE..table.len().min((piece + 1) * PIECE), |row| {
                let square = reader.target(row)?.1.length_squared();
                (movers, most) = (movers + u64::from(square > 0.0), most.max(square));
                Ok(())
            })?;
            Ok((movers, most))
        };
        let pieces: Vec<Result<_>> = (0..table.len().div_ceil(PIECE)).into_par_iter().map(of_piece).collect();
        let (movers, most) = pieces
            .into_iter()
            .try_fold((0, 0f64), |all, own| own.map(|own| (all.0 + own.0, all.1.max(own.1))))?;
        let kinds =
            [(table.len() - movers, 0.0), (movers, most.sqrt())].into_iter().filter(|&(count, _)| count > 0);
        Ok(kinds
            .map(|(count, top_speed_m_per_s)| Self {
                table: table.clone(),
                reader: reader.clone(),
                count,
                top_speed_m_per_s,
            })
            .collect())
    }

    fn read_each<T>(&self, start: u64, into: &mut [T], take: impl Fn(Target, DVec3) -> T) -> Result<()> {
        let mut next = 0;
        self.table.read(start..start + into.len() as u64, |row| {
            let (target, velocity) = self.reader.target(row)?;
            into[next] = take(target, velocity);
            next += 1;
            Ok(())
        })
    }
}

impl Rows for StoredRows {
    fn len(&self) -> u64 {
        self.table.len()
    }

    fn count(&self) -> u64 {
        self.count
    }

    fn read(&self, start: u64, targets: &mut [Target]) -> Result<()> {
        let is_own = |velocity: DVec3| (velocity.length_squared() > 0.0) == (self.top_speed_m_per_s > 0.0);
        self.read_each(
            start,
            targets,
            |target, velocity| if is_own(velocity) { target } else { Target::default() },
        )
    }

    fn read_velocities(&self, start: u64, velocities: &mut [DVec3]) -> Result<()> {
        self.read_each(start, velocities, |_, velocity| velocity)
    }

    fn top_speed_m_per_s(&self) -> f64 {
        self.top_speed_m_per_s
    }

    fn resident_bytes(&self) -> u64 {
        0
    }
}
