//! Passes that write a plate or a scene as a [`System`], and that read its temperatures back.
//!
//! The unknown `x` is the temperature above a datum in the middle of the given ones. A cell that
//! is not solved for has no conductances and no load, and stays at zero.

use super::krylov::System;
use super::{Array, Grid, Pass, Tally};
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

/// What fills one region of a scene. All are zero where it is not solid.
#[derive(Clone, Copy, Default, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct Medium {
    /// The conductivity.
    pub conductivity: f64,
    /// The heat that warms one cell by a degree.
    pub capacity: f64,
    /// The heat that arises in one cell in a second.
    pub source: f64,
}

/// A scene's cells, and the system on their grid. Row 0 is the bottom.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct SceneSystem {
    /// The system.
    pub system: System,
    /// On the grid: an index into `media`.
    pub regions: Array<u16>,
    /// One for each region. Region 0, which fills the margin, is not solid.
    pub media: Array<Medium>,
    /// One over the length of an implicit step, or zero for the steady state.
    pub rate: f64,
}

impl SceneSystem {
    #[inline(always)]
    fn grid(&self) -> Grid {
        self.system.level.grid
    }

    #[inline(always)]
    unsafe fn medium(&self, i: isize) -> Medium {
        self.media.get(self.regions.get(i) as isize)
    }
}

/// Sets the conductances between cells, as two half cells in series, and the anchors that heat
/// capacity gives.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Conduct {
    /// The scene.
    pub scene: SceneSystem,
    /// A cell's height over its width.
    pub aspect: f64,
}

impl Pass for Conduct {
    fn extent(&self) -> [isize; 2] {
        self.scene.grid().extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (scene, level) = (&self.scene, &self.scene.system.level);
        let i = level.grid.index(column, row);
        let (own, east, south) = (scene.medium(i), scene.medium(i + 1), scene.medium(i + level.grid.stride));
        let series = |a: f64, b: f64| if a == b { a } else { 2.0 * a * b / (a + b) };
        level.east.set(i, (series(own.conductivity, east.conductivity) * self.aspect) as f32);
        level.south.set(i, (series(own.conductivity, south.conductivity) / self.aspect) as f32);
        level.anchor.set(i, own.capacity * scene.rate);
        Tally::NONE
    }
}

/// Sets `x` in every solid cell.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Fill {
    /// The scene.
    pub scene: SceneSystem,
    /// The value.
    pub value: f64,
}

impl Pass for Fill {
    fn extent(&self) -> [isize; 2] {
        self.scene.grid().extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let i = self.scene.grid().index(column, row);
        self.scene
            .system
            .solution
            .set(i, if self.scene.medium(i).conductivity > 0.0 { self.value } else { 0.0 });
        Tally::NONE
    }
}

/// `start += blend (x - start)`, then `load = source + capacity rate start`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Load {
    /// The scene.
    pub scene: SceneSystem,
    /// On the grid: where the implicit step starts. It is not touched in the steady state.
    pub start: Array<f64>,
    /// See above.
    pub blend: f64,
}

impl Pass for Load {
    fn extent(&self) -> [isize; 2] {
        self.scene.grid().extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (scene, i) = (&self.scene, self.scene.grid().index(column, row));
        let medium = scene.medium(i);
        let mut load = medium.source;
        if scene.rate > 0.0 {
            let start = (1.0 - self.blend) * self.start.get(i) + self.blend * scene.system.solution.get(i);
            self.start.set(i, start);
            load += medium.capacity * scene.rate * start;
        }
        scene.system.load.set(i, load);
        Tally::NONE
    }
}

/// Some cells of an array on a grid, and a value for each.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Selection {
    /// The array.
    pub array: Array<f64>,
    /// `count` indices into it, all different.
    pub cells: Array<u32>,
    /// `count` values.
    pub values: Array<f64>,
    /// See above.
    pub count: isize,
}

/// Adds the values to their cells.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Scatter(pub Selection);

impl Pass for Scatter {
    fn extent(&self) -> [isize; 2] {
        [self.0.count, 1]
    }

    #[inline(always)]
    unsafe fn at(&self, n: isize, _: isize) -> Tally {
        let i = self.0.cells.get(n) as isize;
        self.0.array.set(i, self.0.array.get(i) + self.0.values.get(n));
        Tally::NONE
    }
}

/// Reads the values from their cells.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Gather(pub Selection);

impl Pass for Gather {
    fn extent(&self) -> [isize; 2] {
        [self.0.count, 1]
    }

    #[inline(always)]
    unsafe fn at(&self, n: isize, _: isize) -> Tally {
        self.0.values.set(n, self.0.array.get(self.0.cells.get(n) as isize));
        Tally::NONE
    }
}

/// Tallies the heat in the cells, `capacity . x`.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Stored(pub SceneSystem);

impl Pass for Stored {
    const TALLIES: bool = true;

    fn extent(&self) -> [isize; 2] {
        self.0.grid().extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let i = self.0.grid().index(column, row);
        Tally { sum: self.0.medium(i).capacity * self.0.system.solution.get(i), peak: 0.0 }
    }
}

/// Writes a scene's temperatures, top row first.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Export {
    /// The scene.
    pub scene: SceneSystem,
    /// One for each region: the temperature at which `x` is 0 there.
    pub datums: Array<f64>,
    /// Width x height elements.
    pub to: Array<f32>,
}

impl Pass for Export {
    fn extent(&self) -> [isize; 2] {
        self.scene.grid().extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (scene, grid) = (&self.scene, self.scene.grid());
        let i = grid.index(column, row);
        let degrees = self.datums.get(scene.regions.get(i) as isize) + scene.system.solution.get(i);
        self.to.set((grid.height - 1 - row) * grid.width + column, degrees as f32);
        Tally::NONE
    }
}
