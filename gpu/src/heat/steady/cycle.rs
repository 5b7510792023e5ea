//! The passes of a V-cycle, in f32. A position is a block of 2 x 2 cells:
//!
//! ```text
//! CORNER  ACROSS
//! DOWN    CENTRE
//! ```
//!
//! Gauss-Seidel relaxes these four colours in the order across, down, corner, centre on the way to
//! the coarser grid, and in reverse on the way back, which keeps the cycle symmetric. On five
//! points, across and down do not touch and go together (black), as do the other two (red).

use super::grid::around;
use super::pass::staged;
use super::{Level, Pass, Staged, Tally};

const CORNER: u32 = 1;
const ACROSS: u32 = 2;
const DOWN: u32 = 4;
const CENTRE: u32 = 8;
const BLACK: u32 = ACROSS | DOWN;
const RED: u32 = CORNER | CENTRE;
const ALL: u32 = RED | BLACK;

#[inline(always)]
fn colour(x: isize, y: isize) -> u32 {
    1 << ((x & 1) + 2 * (y & 1))
}

/// The sum of conductance times correction over the neighbours, in `colours`, of the cell at
/// `(x, y)` from corner `i`.
#[inline(always)]
unsafe fn pull<const NINE: bool>(level: &Level, i: isize, x: isize, y: isize, colours: u32) -> f32 {
    let i = i + level.grid.index(x, y);
    around::<NINE, _>(
        #[inline(always)]
        |dx, dy| match colour(x + dx, y + dy) & colours {
            0 => -0.0,
            _ => level.conductance::<NINE>(i, dx, dy) * level.correction.get(i + level.grid.index(dx, dy)),
        },
    )
}

/// Solves the equation of each cell in `COLOURS` for its correction. Neighbours outside `KNOWN`
/// count as zero, so the first sweep needs no cleared array.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Relax<const NINE: bool, const COLOURS: u32, const KNOWN: u32> {
    /// The level.
    pub level: Level,
}

/// The first half of a first sweep on five points.
pub type FirstBlack = Relax<false, BLACK, 0>;
/// Half a sweep on five points.
pub type Red = Relax<false, RED, ALL>;
/// The other half.
pub type Black = Relax<false, BLACK, ALL>;
/// The first quarter of a first sweep on nine points.
pub type FirstAcross = Relax<true, ACROSS, 0>;
/// The second quarter.
pub type FirstDown = Relax<true, DOWN, ACROSS>;
/// The third quarter.
pub type FirstCorner = Relax<true, CORNER, BLACK>;
/// A quarter of a sweep on nine points.
pub type Centre = Relax<true, CENTRE, ALL>;
/// Another quarter.
pub type Corner = Relax<true, CORNER, ALL>;
/// Another quarter.
pub type Down = Relax<true, DOWN, ALL>;
/// Another quarter.
pub type Across = Relax<true, ACROSS, ALL>;

impl<const NINE: bool, const COLOURS: u32, const KNOWN: u32> Relax<NINE, COLOURS, KNOWN> {
    /// Where the first and the last of its colours are in a block. One colour is both.
    const CELLS: [[isize; 2]; 2] = {
        let (first, last) = (COLOURS.trailing_zeros() as isize, COLOURS.ilog2() as isize);
        [[first & 1, first >> 1], [last & 1, last >> 1]]
    };

    #[inline(always)]
    unsafe fn solve(&self, i: isize, [x, y]: [isize; 2]) -> f32 {
        let (level, cell) = (&self.level, i + self.level.grid.index(x, y));
        level.inverse.get(cell) * (level.residual.get(cell) + pull::<NINE>(level, i, x, y, KNOWN))
    }
}

impl<const NINE: bool, const COLOURS: u32, const KNOWN: u32> Staged<f32, 2> for Relax<NINE, COLOURS, KNOWN> {
    #[inline(always)]
    unsafe fn find(&self, column: isize, row: isize) -> [f32; 2] {
        let i = self.level.grid.index(2 * column, 2 * row);
        [self.solve(i, Self::CELLS[0]), self.solve(i, Self::CELLS[1])]
    }

    #[inline(always)]
    unsafe fn store(&self, column: isize, row: isize, found: [f32; 2]) {
        for n in 0..COLOURS.count_ones() as usize {
            let [x, y] = Self::CELLS[n];
            self.level.correction.set(self.level.grid.index(2 * column + x, 2 * row + y), found[n]);
        }
    }
}

impl<const NINE: bool, const COLOURS: u32, const KNOWN: u32> Pass for Relax<NINE, COLOURS, KNOWN> {
    fn extent(&self) -> [isize; 2] {
        self.level.grid.coarser().extent()
    }

    staged!();
}

/// `coarse.residual = P' (fine.residual - A fine.correction)`, after a first sweep.
///
/// Each cell was in balance when it was relaxed, so what remains is the pull of the colours that
/// came later. Nothing cancels, and nothing remains at the centres.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Restrict<const NINE: bool> {
    /// The finer level.
    pub fine: Level,
    /// The coarser level.
    pub coarse: Level,
}

impl<const NINE: bool> Pass for Restrict<NINE> {
    fn extent(&self) -> [isize; 2] {
        self.coarse.grid.extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (fine, coarse, weights) = (&self.fine, &self.coarse, self.coarse.weights);
        let (c, i) = (coarse.grid.index(column, row), fine.grid.index(2 * column, 2 * row));
        let across = weights.get(c).across[0] * pull::<NINE>(fine, i, 1, 0, DOWN | RED)
            + weights.get(c - 1).across[1] * pull::<NINE>(fine, i, -1, 0, DOWN | RED);
        let down = weights.get(c).down[0] * pull::<NINE>(fine, i, 0, 1, RED)
            + weights.get(c - coarse.grid.stride).down[1] * pull::<NINE>(fine, i, 0, -1, RED);
        coarse.residual.set(c, pull::<NINE>(fine, i, 0, 0, CENTRE) + across + down);
        Tally::NONE
    }
}

/// `fine.correction += P coarse.correction`, but for the centres, which are relaxed next.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Prolong {
    /// The finer level.
    pub fine: Level,
    /// The coarser level.
    pub coarse: Level,
}

impl Pass for Prolong {
    fn extent(&self) -> [isize; 2] {
        self.coarse.grid.extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (fine, coarse) = (self.fine.correction, self.coarse.correction);
        let (c, i) = (self.coarse.grid.index(column, row), self.fine.grid.index(2 * column, 2 * row));
        let (weights, below) = (self.coarse.weights.get(c), i + self.fine.grid.stride);
        let (own, east, south) = (coarse.get(c), coarse.get(c + 1), coarse.get(c + self.coarse.grid.stride));
        let corner = fine.get(i) + own;
        let across = fine.get(i + 1) + (weights.across[0] * own + weights.across[1] * east);
        let down = fine.get(below) + (weights.down[0] * own + weights.down[1] * south);
        fine.set(i, corner);
        fine.set(i + 1, across);
        fine.set(below, down);
        Tally::NONE
    }
}
