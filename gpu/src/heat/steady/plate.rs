//! Passes that write a plate as a [`System`], and that read its temperatures back.
//!
//! The unknown `x` is the temperature above a datum in the middle of the given ones. A cell that
//! is not solved for has no conductances and no load, and stays at zero.

use super::krylov::System;
use super::{Array, Pass, Tally};
use crate::heat::{Row, Rules};

/// A plate, and the system on its grid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct PlateSystem {
    /// The system.
    pub system: System,
    /// The plate.
    pub rules: Rules,
    /// One for each row.
    pub rows: Array<Row>,
    /// The temperature at which `x` is 0.
    pub datum: f64,
    /// Degrees in a unit of `x`.
    pub unit: f64,
}

impl PlateSystem {
    #[inline(always)]
    unsafe fn held(&self, column: isize, row: isize) -> Option<f32> {
        self.rules.held(self.rows.get(row), column as u32, row as u32)
    }
}

/// Joins each free cell to its four neighbours by unit conductances. The arrays start as zero.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct AssemblePlate(pub PlateSystem);

impl Pass for AssemblePlate {
    fn extent(&self) -> [isize; 2] {
        self.0.system.level.grid.extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (plate, level) = (&self.0, &self.0.system.level);
        // The border is always held, so a free cell has all its neighbours.
        if plate.held(column, row).is_none() {
            let (east, south) = (plate.held(column + 1, row), plate.held(column, row + 1));
            let (mut anchor, mut load) = (0.0, 0.0);
            for held in [east, south, plate.held(column - 1, row), plate.held(column, row - 1)] {
                anchor += held.map_or(0.0, |_| 1.0);
                load += held.map_or(0.0, |degrees| (f64::from(degrees) - plate.datum) / plate.unit);
            }
            let i = level.grid.index(column, row);
            level.east.set(i, east.map_or(1.0, |_| 0.0));
            level.south.set(i, south.map_or(1.0, |_| 0.0));
            level.anchor.set(i, anchor);
            plate.system.load.set(i, load);
        }
        Tally::NONE
    }
}

/// Writes the plate's temperatures to an array of width x height elements.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct ExportPlate(pub PlateSystem, pub Array<f32>);

impl Pass for ExportPlate {
    fn extent(&self) -> [isize; 2] {
        self.0.system.level.grid.extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (plate, grid) = (&self.0, self.0.system.level.grid);
        let free = plate.datum + plate.unit * plate.system.solution.get(grid.index(column, row));
        self.1.set(row * grid.width + column, plate.held(column, row).unwrap_or(free as f32));
        Tally::NONE
    }
}
