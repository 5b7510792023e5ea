//! Makes a coarser level from a finer one, in the manner of Dendy's black-box multigrid.
//!
//! Interpolation `P` follows the conductances, and the coarse operator is `P' A P`. A block of
//! 2 x 2 cells becomes one, which stands for the block's corner. The cells across and down from
//! the corner interpolate by [`Weights`], and the centre satisfies its own equation.

use super::grid::around;
use super::pass::staged;
use super::{Level, Pass, Staged, Tally, Weights};

/// A cell is loose when less than this share of its conductance leads the way it interpolates.
const LOOSE: f32 = 0.2;
/// The least diagonal of a coarse cell, over the sum of its conductances' magnitudes.
const LEAST_DIAGONAL: f64 = 1e-6;

/// Works out the fine level's `inverse` and the coarse level's `weights`, a block to a position.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Weigh<const NINE: bool> {
    /// The finer level.
    pub fine: Level,
    /// The coarser level.
    pub coarse: Level,
}

impl<const NINE: bool> Weigh<NINE> {
    /// The weights of the corners at `-(dx, dy)` and `(dx, dy)` from cell `i`: the stencil is
    /// summed along the other axis, and solved in this one. The second corner may be off the grid.
    #[inline(always)]
    unsafe fn pair(&self, i: isize, dx: isize, dy: isize, second_exists: bool) -> [f32; 2] {
        let fine = &self.fine;
        let [first, second] = [self.side(i, -dx, -dy), self.side(i, dx, dy)];
        let total = first + second + (fine.anchor.get(i) as f32).max(0.0);
        // A fin in air may run between the corners, and would vanish from the coarse grid. A
        // corner that is in the air has no other use, so it stands for the fin.
        if total < LOOSE * fine.diagonal::<NINE>(i) as f32 {
            let step = fine.grid.index(dx, dy);
            if fine.diagonal::<NINE>(i - step) == 0.0 {
                return [1.0, 0.0];
            }
            if second_exists && fine.diagonal::<NINE>(i + step) == 0.0 {
                return [0.0, 1.0];
            }
        }
        if total > 0.0 {
            [first / total, second / total]
        } else {
            [0.0; 2]
        }
    }

    /// The conductance from cell `i` to the three cells on one side of it.
    #[inline(always)]
    unsafe fn side(&self, i: isize, dx: isize, dy: isize) -> f32 {
        let fine = &self.fine;
        let slanting =
            fine.conductance::<NINE>(i, dx + dy, dy + dx) + fine.conductance::<NINE>(i, dx - dy, dy - dx);
        (fine.conductance::<NINE>(i, dx, dy) + slanting).abs()
    }
}

impl<const NINE: bool> Pass for Weigh<NINE> {
    fn extent(&self) -> [isize; 2] {
        self.coarse.grid.extent()
    }

    #[inline(always)]
    unsafe fn at(&self, column: isize, row: isize) -> Tally {
        let (fine, coarse) = (&self.fine, &self.coarse);
        let (i, stride) = (fine.grid.index(2 * column, 2 * row), fine.grid.stride);
        let weights = Weights {
            across: self.pair(i + 1, 1, 0, column + 1 < coarse.grid.width),
            down: self.pair(i + stride, 0, 1, row + 1 < coarse.grid.height),
        };
        coarse.weights.set(coarse.grid.index(column, row), weights);
        for cell in 0..4 {
            let i = i + fine.grid.index(cell & 1, cell >> 1);
            let diagonal = fine.diagonal::<NINE>(i) as f32;
            fine.inverse.set(i, if diagonal >= f32::MIN_POSITIVE { 1.0 / diagonal } else { 0.0 });
        }
        Tally::NONE
    }
}

/// Works out a row of `P' A P` at each position, in f64, so that its small sum, the anchor,
/// survives the cancellation of large conductances.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Project<const NINE: bool> {
    /// The finer level.
    pub fine: Level,
    /// The coarser level, with its weights.
    pub coarse: Level,
}

impl<const NINE: bool> Project<NINE> {
    /// The share of coarse cell `c` in the fine cell at `(dx, dy)` from its corner, centres apart.
    #[inline(always)]
    unsafe fn share(&self, c: isize, dx: isize, dy: isize) -> f64 {
        let weights = self.coarse.weights;
        f64::from(match (dx, dy) {
            (0, 0) => 1.0,
            (1, 0) => weights.get(c).across[0],
            (-1, 0) => weights.get(c - 1).across[1],
            (0, 1) => weights.get(c).down[0],
            (0, -1) => weights.get(c - self.coarse.grid.stride).down[1],
            _ => 0.0,
        })
    }

    /// The share of coarse cell `c`, whose corner is `i`, in the centre at `(dx, dy)`.
    #[inline(always)]
    unsafe fn centre_share(&self, c: isize, i: isize, dx: isize, dy: isize) -> f64 {
        let (fine, i) = (&self.fine, i + self.fine.grid.index(dx, dy));
        let pull = f64::from(fine.conductance::<NINE>(i, -dx, 0)) * self.share(c, 0, dy)
            + f64::from(fine.conductance::<NINE>(i, 0, -dy)) * self.share(c, dx, 0)
            + f64::from(fine.conductance::<NINE>(i, -dx, -dy));
        let diagonal = fine.diagonal::<NINE>(i);
        if diagonal > 0.0 {
            pull / diagonal
        } else {
            0.0
        }
    }

    /// `A P` of a coarse cell at `(x, y)` from its corner `i`. `basis` is its column of `P`.
    #[inline(always)]
    unsafe fn flow(&self, basis: &[[f64; 3]; 3], i: isize, x: isize, y: isize) -> f64 {
        let (fine, i) = (&self.fine, i + self.fine.grid.index(x, y));
        let own = if x.abs() > 1 || y.abs() > 1 {
            -0.0
        } else {
            fine.diagonal::<NINE>(i) * basis[(y + 1) as usize][(x + 1) as usize]
        };
        own - around::<NINE, _>(
            #[inline(always)]
            |dx, dy| match (x + dx + 1, y + dy + 1) {
                (x @ 0..=2, y @ 0..=2) => {
                    f64::from(fine.conductance::<NINE>(i, dx, dy)) * basis[y as usize][x as usize]
                }
                _ => -0.0,
            },
        )
    }

    /// The entry of `P' A P` for coarse cell `c` and the one at `(x, y)` from it. Nothing flows at
    /// the centres, which satisfy their equations.
    #[inline(always)]
    unsafe fn entry(&self, basis: &[[f64; 3]; 3], c: isize, i: isize, x: isize, y: isize) -> f64 {
        let other = c + self.coarse.grid.index(x, y);
        self.flow(basis, i, 2 * x, 2 * y)
            + around::<false, _>(
                #[inline(always)]
                |dx, dy| match (2 * x + dx, 2 * y + dy) {
                    (x @ -2..=2, y @ -2..=2) => self.share(other, dx, dy) * self.flow(basis, i, x, y),
                    _ => -0.0,
                },
            )
    }
}

impl<const NINE: bool> Pass for Project<NINE> {
    fn extent(&self) -> [isize; 2] {
        self.coarse.grid.extent()
    }

    staged!();
}

impl<const NINE: bool> Staged<f64, 5> for Project<NINE> {
    #[inline(always)]
    unsafe fn find(&self, column: isize, row: isize) -> [f64; 5] {
        let coarse = &self.coarse;
        let (c, i) = (coarse.grid.index(column, row), self.fine.grid.index(2 * column, 2 * row));
        let basis = &[
            [self.centre_share(c, i, -1, -1), self.share(c, 0, -1), self.centre_share(c, i, 1, -1)],
            [self.share(c, -1, 0), 1.0, self.share(c, 1, 0)],
            [self.centre_share(c, i, -1, 1), self.share(c, 0, 1), self.centre_share(c, i, 1, 1)],
        ];
        let diagonal = self.entry(basis, c, i, 0, 0);
        let entries = [
            self.entry(basis, c, i, 1, 0),
            self.entry(basis, c, i, 0, 1),
            self.entry(basis, c, i, 1, 1),
            self.entry(basis, c, i, -1, 1),
            self.entry(basis, c, i, -1, 0),
            self.entry(basis, c, i, 0, -1),
            self.entry(basis, c, i, -1, -1),
            self.entry(basis, c, i, 1, -1),
        ];
        let (mut sum, mut magnitude) = (0.0, 0.0);
        #[allow(clippy::needless_range_loop)]
        for n in 0..8 {
            sum += entries[n];
            magnitude += entries[n].abs();
        }
        // Rounding the conductances must not make the diagonal negative.
        let anchor = diagonal.max(LEAST_DIAGONAL * magnitude) + sum;
        [-entries[0], -entries[1], -entries[2], -entries[3], anchor]
    }

    #[inline(always)]
    unsafe fn store(
        &self,
        column: isize,
        row: isize,
        [east, south, south_east, south_west, anchor]: [f64; 5],
    ) {
        let (coarse, c) = (&self.coarse, self.coarse.grid.index(column, row));
        coarse.east.set(c, east as f32);
        coarse.south.set(c, south as f32);
        coarse.south_east.set(c, south_east as f32);
        coarse.south_west.set(c, south_west as f32);
        coarse.anchor.set(c, anchor);
    }
}
