//! Looks up an antenna's one-way gain on a regular grid of theta and phi, by bilinear interpolation.
//!
//! In f64 the gain comes from the four corners of a cell. In f32 it comes from one load of a [`Cell`]:
//!
//! ```text
//! gain = g0 + g1 a + g2 b + g3 a b
//! ```
//!
//! where a and b are theta and phi, in cells from the middle of that cell. `docs/task.md` defines the grid.

use crate::math::{fast_recip, split};
use bytemuck::{Pod, Zeroable};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Nearer than this to an edge, f32 cannot tell the side. An angle of up to 3/4 turn has a relative error of
/// 2.5e-7, which is 1.9e-7 turns, and the rest is a margin for comparing it with the edge.
pub(super) const EDGE_DOUBT_TURNS: f32 = 3e-7;

/// A tabulated gain counts as smooth only if it changes by less than this share over a subaperture. It is a
/// chosen limit, on which `fast/bound.rs` on the host relies.
pub(super) const MOST_GAIN_CHANGE: f32 = 0.1;

/// Where a pattern lies in [`Patterns`], and its grid. Each pair is theta and then phi.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    /// The first line of the grid.
    pub first_deg: [f64; 2],
    /// The least angles that count as on the grid, and then the greatest.
    pub limits_deg: [[f64; 2]; 2],
    /// Cells in a degree.
    pub cells_per_deg: [f64; 2],
    /// How many lines there are.
    pub lines: [u32; 2],
    /// The middle of the part of the grid that is used, which ends at theta = 90 degrees.
    pub middle_turns: [f32; 2],
    /// Half the width of that part.
    pub half_turns: [f32; 2],
    /// Cells in a turn.
    pub cells_per_turn: [f32; 2],
    /// Where theta = 0 and phi = 0 lie, in cells from the middle of the first cell.
    pub offset_cells: [f32; 2],
    /// Its first element in the arrays of [`Patterns`].
    pub start: u32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

/// The coefficients g0 to g3 of one cell. They are NaN where the gain is too steep for an angle in f32.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Cell(pub [f32; 4]);

/// The tabulated one-way gains over their peaks, with phi varying fastest.
#[derive(Clone, Copy)]
pub struct Patterns<'a> {
    gains: &'a [f64],
    cells: &'a [Cell],
}

impl<'a> Patterns<'a> {
    /// Takes the gains at the points of the grids, and their cells. Panics if there are no cells.
    #[inline(always)]
    pub fn new(gains: &'a [f64], cells: &'a [Cell]) -> Self {
        assert!(cells.len() as u32 != 0);
        Self { gains, cells }
    }
}

impl Table {
    /// The cells in a row, for a grid with so many lines of phi. That is two more than lie between the lines.
    /// A grid with no seam fills them all, from just before -1/4 turn to just after 3/4, so that phi in f32
    /// needs no wrapping.
    #[inline(always)]
    pub fn row_len(phi_lines: u32) -> u32 {
        phi_lines + 1
    }

    /// The gain at theta and phi in degrees, in f64.
    #[inline(always)]
    pub(super) fn gain(&self, patterns: Patterns, [theta, phi]: [f64; 2]) -> f64 {
        let [first, last] = self.limits_deg;
        let phi = if phi < first[1] {
            phi + 360.0
        } else if phi > last[1] {
            phi - 360.0
        } else {
            phi
        };
        if !(first[0] <= theta && theta <= last[0] && first[1] <= phi && phi <= last[1]) {
            return 0.0;
        }
        let locate = |axis: usize, angle: f64| {
            let place = (angle - self.first_deg[axis]) * self.cells_per_deg[axis];
            let cell = (place as u32).min(self.lines[axis] - 2);
            (cell as usize, (place - cell as f64).clamp(0.0, 1.0))
        };
        let ((row, a), (column, b)) = (locate(0, theta), locate(1, phi));
        let along = |row: usize| {
            let at = self.start as usize + row * self.lines[1] as usize + column;
            (1.0 - b) * patterns.gains[at] + b * patterns.gains[at + 1]
        };
        (1.0 - a) * along(row) + a * along(row + 1)
    }

    /// Finds the cell of theta and phi in turns, which are on the grid.
    #[inline(always)]
    pub(super) fn place(&self, patterns: Patterns, [theta, phi]: [f32; 2]) -> Place {
        let (row, a) = split(theta.mul_add(self.cells_per_turn[0], self.offset_cells[0]));
        let (column, b) = split(phi.mul_add(self.cells_per_turn[1], self.offset_cells[1]));
        let row_start = (row as u32).wrapping_mul(Self::row_len(self.lines[1])).wrapping_add(self.start);
        // Off the grid the cell is not used, so the index is only clamped, which needs no branch.
        let at = row_start.wrapping_add(column as u32).min((patterns.cells.len() as u32).wrapping_sub(1));
        // SAFETY: the index is at most the last, and there is always a cell.
        Place { cell: unsafe { *patterns.cells.get_unchecked(at as usize) }, within: [a, b] }
    }

    /// The same angles, with phi within half a turn of the grid's middle.
    #[inline(always)]
    fn wrapped(&self, [theta, phi]: [f32; 2]) -> [f32; 2] {
        [theta, phi - split(phi - self.middle_turns[1]).0 as f32]
    }

    /// The gain at any theta and phi in turns, and the relative error that it has from these errors in them.
    /// The gain is NaN where only f64 can tell.
    #[inline(always)]
    pub(super) fn guarded_gain(&self, patterns: Patterns, angles: [f32; 2], errors: [f32; 2]) -> (f32, f32) {
        let angles = self.wrapped(angles);
        let place = self.place(patterns, angles);
        let (Cell([_, by_a, by_b, by_both]), [a, b]) = (place.cell, place.within);
        let slopes = [by_both.mul_add(b, by_a), by_both.mul_add(a, by_b)];
        let (mut is_on, mut is_off, mut error) = (true, false, 0.0);
        for i in 0..2 {
            let outside = (angles[i] - self.middle_turns[i]).abs() - self.half_turns[i];
            is_on &= outside < -(EDGE_DOUBT_TURNS + errors[i]);
            is_off |= outside > EDGE_DOUBT_TURNS + errors[i];
            error = slopes[i].abs().mul_add(errors[i] * self.cells_per_turn[i], error);
        }
        let (gain, unless_on) = (place.gain(), if is_off { 0.0 } else { f32::NAN });
        let doubt = error * fast_recip(gain.max(f32::MIN_POSITIVE));
        (if is_on { gain } else { unless_on }, if is_on { doubt } else { 0.0 })
    }

    /// The gain, if it is positive, stays in one cell and changes little while each angle moves by up to its
    /// `slack`. Otherwise NaN.
    #[inline(always)]
    pub(super) fn smooth_gain(&self, patterns: Patterns, angles: [f32; 2], slack: [f32; 2]) -> f32 {
        let place = self.place(patterns, self.wrapped(angles));
        let (Cell([_, by_a, by_b, by_both]), [a, b]) = (place.cell, place.within);
        let (da, db) = (slack[0] * self.cells_per_turn[0], slack[1] * self.cells_per_turn[1]);
        let change = (by_a.abs() + by_both.abs()) * da + (by_b.abs() + by_both.abs()) * db;
        // Staying in one cell also keeps clear of the grid's edges, except for theta = 90 degrees, which the
        // caller checks.
        let in_one_cell = a.abs() + da < 0.5 && b.abs() + db < 0.5;
        let (gain, _) = self.guarded_gain(patterns, angles, [0.0; 2]);
        if in_one_cell && change < MOST_GAIN_CHANGE * gain {
            gain
        } else {
            f32::NAN
        }
    }
}

/// A direction on a table's grid.
#[derive(Clone, Copy)]
pub(super) struct Place {
    cell: Cell,
    /// In cells from the cell's middle.
    within: [f32; 2],
}

impl Place {
    /// The gain. It is NaN in a cell that is too steep for f32.
    #[inline(always)]
    pub(super) fn gain(&self) -> f32 {
        let (Cell([constant, by_a, by_b, by_both]), [a, b]) = (self.cell, self.within);
        by_both.mul_add(a, by_b).mul_add(b, by_a.mul_add(a, constant))
    }
}
