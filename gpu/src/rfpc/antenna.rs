//! The antenna's gain in a direction given in its own axes, at any length.
//!
//! "Level" here is the square root of the two-way gain over its peak. It comes in three forms:
//! exact, in f64; quick, which gives NaN wherever f32 cannot be trusted, as at an edge of the
//! pattern; and as a verdict on a whole patch of directions.

use super::bins::Verdict;
use super::precise::{self, ROUND};
use crate::math::{angle_turns, fast_exp2, fast_recip, fast_sqrt, horner};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::{FRAC_1_PI, PI, TAU};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The values of [`Beam::kind`]. Inner loops are compiled once for each.
pub mod kind {
    /// The same gain everywhere.
    pub const NONE: u32 = 0;
    /// A uniformly lit rectangle.
    pub const APERTURE: u32 = 1;
    /// A gain in dB that follows a sinc.
    pub const SINC: u32 = 2;
    /// One tabulated pattern, for sending and receiving.
    pub const TABLE: u32 = 3;
    /// A tabulated pattern for each.
    pub const TWO_TABLES: u32 = 4;
}

/// A direction this near an edge of a table, in degrees, is on it.
const ON_THE_EDGE_DEG: f64 = 1e-9;

/// Nearer than this to an edge, in turns, f32 cannot tell the side.
const UNSURE_TURNS: f32 = 3e-7;

/// A tabulated gain counts as smooth only while it changes by less than this share.
const STEADY: f32 = 0.1;

/// An antenna.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Beam {
    /// An aperture's sides in wavelengths, or a sinc's weight and its peak level's log2.
    pub shape: [f64; 2],
    /// A level below this counts as zero.
    pub cutoff: f64,
    /// The sending and the receiving pattern.
    pub tables: [Table; 2],
    /// One of [`kind`].
    pub kind: u32,
    /// [`Beam::shape`] in f32.
    pub quick_shape: [f32; 2],
    /// Quick levels under the first are zero, and those up to the second are in doubt.
    pub quick_cutoff: [f32; 2],
    /// The tables have no gain farther than this from the boresight.
    pub widest_rad: f32,
}

/// Where a pattern lies in [`Patterns`], and its grid. Each pair is theta and then phi.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Table {
    /// The first line of the grid.
    pub first_deg: [f64; 2],
    /// The last.
    pub last_deg: [f64; 2],
    /// How many lines there are.
    pub lines: [u32; 2],
    /// The middle of the part of the grid that counts, which ends at theta = 90 degrees.
    pub middle_turns: [f32; 2],
    /// Half its width.
    pub half_turns: [f32; 2],
    /// Cells in a turn.
    pub cells_per_turn: [f32; 2],
    /// The place of theta = 0 and of the middle phi, in cells from the middle of the first.
    pub offset_cells: [f32; 2],
    /// Its first element in the arrays of [`Patterns`].
    pub start: u32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

/// The bilinear form about the middle of a cell: the constant, and the factors of theta, phi and their product.
/// NaN where the gain is too steep for an angle in f32.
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
    /// A gain for each crossing of the grids, and the cell that starts there. Panics without any.
    #[inline(always)]
    pub fn new(gains: &'a [f64], cells: &'a [Cell]) -> Self {
        assert!(cells.len() as u32 != 0);
        Self { gains, cells }
    }
}

impl Beam {
    /// The level, in f64.
    #[inline(always)]
    pub fn level(&self, patterns: Patterns, direction: DVec3) -> f64 {
        let DVec3 { x, y, z } = direction;
        let level = if self.kind == kind::APERTURE {
            let scale = 1.0 / direction.length_squared().sqrt();
            let field = precise::sinc(self.shape[0] * x * scale) * precise::sinc(self.shape[1] * y * scale);
            if z > 0.0 {
                field * field
            } else {
                0.0
            }
        } else {
            let theta = precise::atan2_turns((x * x + y * y).sqrt(), z);
            if self.kind == kind::SINC {
                let sinc = precise::sinc(2.0 * self.shape[0] * theta);
                precise::exp2(self.shape[1] * (sinc - 1.0))
            } else {
                // Adding zero turns -0 into 0, so that the boresight has one phi.
                let angles = [360.0 * theta, 360.0 * precise::atan2_turns(y + 0.0, x + 0.0)];
                (self.tables[0].gain(patterns, angles) * self.tables[1].gain(patterns, angles)).sqrt()
            }
        };
        if level < self.cutoff {
            0.0
        } else {
            level
        }
    }

    /// The level in f32, or NaN where only [`Beam::level`] can tell. `KIND` is `self.kind`.
    #[inline(always)]
    pub fn quick_level<const KIND: u32>(&self, patterns: Patterns, direction: DVec3) -> f32 {
        let level = if KIND == kind::APERTURE {
            // A level near a null is only as good as the distance from that null, so that stays f64.
            let DVec3 { x, y, z } = direction;
            let scale = precise::rsqrt(x.mul_add(x, y.mul_add(y, z * z)));
            let field = sinc_of_product(x, self.shape[0] * scale) * sinc_of_product(y, self.shape[1] * scale);
            if z.to_bits() as i64 > 0 {
                field * field
            } else {
                0.0
            }
        } else {
            let [theta, phi] = angles_turns(direction.as_vec3());
            if KIND == kind::SINC {
                fast_exp2(self.quick_shape[1] * (sinc(2.0 * self.quick_shape[0] * theta) - 1.0))
            } else {
                let gain = |table: usize| self.tables[table].locate(patterns, theta, phi).gain();
                if KIND == kind::TABLE {
                    gain(0)
                } else {
                    fast_sqrt(gain(0) * gain(1))
                }
            }
        };
        let [below, above] = self.quick_cutoff;
        let unless_cut = if level < above { f32::NAN } else { level };
        if level < below {
            0.0
        } else {
            unless_cut
        }
    }

    /// What the gain does over the unit directions within `sway` of `direction`, axis by axis.
    #[inline(always)]
    pub fn verdict(&self, patterns: Patterns, direction: Vec3, sway: Vec3) -> Verdict {
        let Vec3 { x, y, z } = direction;
        let [first, second] = self.quick_shape;
        let [below, above] = self.quick_cutoff;
        // A sinc is no steeper than this, and no higher than 1 / (pi x).
        let steepest = 1.371;
        let envelope = |x: f32, dx: f32| fast_recip((PI * (x.abs() - dx)).max(1.0));

        let (lowest, highest) = if self.kind == kind::APERTURE {
            if z + sway.z < 0.0 {
                return Verdict::Dark;
            }
            let (dx, dy) = (first * sway.x, second * sway.y);
            let (field, slack) = ((sinc(first * x) * sinc(second * y)).abs(), steepest * (dx + dy));
            let low = (field - slack).max(0.0);
            let high = (field + slack).min(envelope(first * x, dx) * envelope(second * y, dy));
            (low * low, high * high)
        } else {
            let [theta_turns, phi_turns] = angles_turns(direction);
            let theta = TAU * theta_turns;
            // An arc is at most pi / 2 times its chord.
            let dtheta = 0.5 * PI * fast_sqrt(sway.length_squared());
            if self.kind == kind::SINC {
                let (u, du) = (first * FRAC_1_PI * theta, first * FRAC_1_PI * dtheta);
                let (low, high) = (sinc(u) - steepest * du, (sinc(u) + steepest * du).min(envelope(u, du)));
                (fast_exp2(second * (low.max(-1.0) - 1.0)), fast_exp2(second * (high - 1.0)))
            } else if theta - dtheta > self.widest_rad {
                return Verdict::Dark;
            } else {
                // A table has a kink at every line, and its angles have one at the boresight.
                let sine = fast_sqrt((x * x + y * y) / direction.length_squared());
                let slack = [dtheta / TAU + UNSURE_TURNS, dtheta / (TAU * sine) + UNSURE_TURNS];
                let gain = |i: usize| self.tables[i].steady_gain(patterns, [theta_turns, phi_turns], slack);
                let level = fast_sqrt(gain(0) * gain(1));
                if level.is_nan() || dtheta > 0.1 * sine {
                    return Verdict::Rough;
                }
                ((1.0 - STEADY) * level, (1.0 + STEADY) * level)
            }
        };
        if highest < below {
            Verdict::Dark
        } else if lowest >= above && z > sway.z {
            Verdict::Smooth
        } else {
            Verdict::Rough
        }
    }
}

impl Table {
    #[inline(always)]
    fn gain(&self, patterns: Patterns, [theta, phi]: [f64; 2]) -> f64 {
        let first = [self.first_deg[0] - ON_THE_EDGE_DEG, self.first_deg[1] - ON_THE_EDGE_DEG];
        let last = [self.last_deg[0] + ON_THE_EDGE_DEG, self.last_deg[1] + ON_THE_EDGE_DEG];
        let phi = if phi < first[1] {
            phi + 360.0
        } else if phi > last[1] {
            phi - 360.0
        } else {
            phi
        };
        if !(first[0] <= theta
            && theta <= last[0].min(90.0 + ON_THE_EDGE_DEG)
            && first[1] <= phi
            && phi <= last[1])
        {
            return 0.0;
        }
        let locate = |axis: usize, angle: f64| {
            let cells = (self.lines[axis] - 1) as f64;
            let place = (angle - self.first_deg[axis]) / (self.last_deg[axis] - self.first_deg[axis]) * cells;
            let cell = place.floor().min(cells - 1.0).max(0.0);
            (cell as usize, (place - cell).clamp(0.0, 1.0))
        };
        let ((row, a), (column, b)) = (locate(0, theta), locate(1, phi));
        let along = |row: usize| {
            let at = self.start as usize + row * self.lines[1] as usize + column;
            (1.0 - b) * patterns.gains[at] + b * patterns.gains[at + 1]
        };
        (1.0 - a) * along(row) + a * along(row + 1)
    }

    #[inline(always)]
    fn locate(&self, patterns: Patterns, theta: f32, phi: f32) -> Place {
        let phi = split(phi - self.middle_turns[1]).1;
        let outside =
            ((theta - self.middle_turns[0]).abs() - self.half_turns[0]).max(phi.abs() - self.half_turns[1]);
        let (row, a) = split(theta.mul_add(self.cells_per_turn[0], self.offset_cells[0]));
        let (column, b) = split(phi.mul_add(self.cells_per_turn[1], self.offset_cells[1]));
        let at =
            (row as u32).wrapping_mul(self.lines[1]).wrapping_add(column as u32).wrapping_add(self.start);
        // Any cell will do off the grid, and this needs no branch.
        let last = (patterns.cells.len() as u32).wrapping_sub(1);
        // SAFETY: the index is at most the last, and there is always a cell.
        let cell = unsafe { *patterns.cells.get_unchecked(at.min(last) as usize) };
        Place { cell, within: [a, b], outside_turns: outside }
    }

    /// The gain, if it is positive, smooth and steady within `slack` of both angles. Otherwise NaN.
    #[inline(always)]
    fn steady_gain(&self, patterns: Patterns, [theta, phi]: [f32; 2], slack: [f32; 2]) -> f32 {
        let place = self.locate(patterns, theta, phi);
        let (Cell([_, by_a, by_b, by_both]), [a, b]) = (place.cell, place.within);
        let (da, db) = (slack[0] * self.cells_per_turn[0], slack[1] * self.cells_per_turn[1]);
        let change = (by_a.abs() + by_both.abs()) * da + (by_b.abs() + by_both.abs()) * db;
        // The grid's edges are lines too, but for theta = 90 degrees, which the caller sees to.
        let in_one_cell = a.abs() + da < 0.5 && b.abs() + db < 0.5;
        if in_one_cell && change < STEADY * place.gain() {
            place.gain()
        } else {
            f32::NAN
        }
    }
}

/// A direction on a table's grid.
#[derive(Clone, Copy)]
struct Place {
    cell: Cell,
    /// In cells from the cell's middle.
    within: [f32; 2],
    /// How far it is off the grid. Negative on it.
    outside_turns: f32,
}

impl Place {
    #[inline(always)]
    fn gain(&self) -> f32 {
        let (Cell([constant, by_a, by_b, by_both]), [a, b]) = (self.cell, self.within);
        let gain = by_both.mul_add(a, by_b).mul_add(b, by_a.mul_add(a, constant));
        let if_not_inside = if self.outside_turns > UNSURE_TURNS { 0.0 } else { f32::NAN };
        if self.outside_turns < -UNSURE_TURNS {
            gain
        } else {
            if_not_inside
        }
    }
}

/// Theta and phi, in turns.
#[inline(always)]
fn angles_turns(Vec3 { x, y, z }: Vec3) -> [f32; 2] {
    let across_squared = x.mul_add(x, y * y);
    let across = fast_sqrt(across_squared);
    [angle_turns(z, across, fast_sqrt(z.mul_add(z, across_squared))), angle_turns(x, y, across)]
}

/// The nearest integer to an `x` below 2^22, and the rest.
#[inline(always)]
fn split(x: f32) -> (i32, f32) {
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let rounded = x + ROUND;
    (rounded.to_bits().wrapping_sub(ROUND.to_bits()) as i32, x - (rounded - ROUND))
}

/// sin(pi x) / (pi x), where x = `whole` + `rest`.
#[inline(always)]
fn sinc_of_parts(whole: i32, rest: f32) -> f32 {
    // The Taylor series of the same function.
    let near = horner(
        rest * rest,
        [1.0, -1.644_934, 0.811_742_4, -0.190_751_82, 0.026_147_848, -0.002_346_081, 0.000_145_2],
    );
    let ratio = if whole == 0 { 1.0 } else { rest * fast_recip(whole as f32 + rest) };
    f32::from_bits((near * ratio).to_bits() ^ ((whole as u32) << 31))
}

#[inline(always)]
fn sinc(x: f32) -> f32 {
    let (whole, rest) = split(x);
    sinc_of_parts(whole, rest)
}

#[inline(always)]
fn sinc_of_product(a: f64, b: f64) -> f32 {
    let rounded = a.mul_add(b, ROUND);
    sinc_of_parts(rounded.to_bits() as i32, a.mul_add(b, ROUND - rounded) as f32)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_quick_functions_are_good_to_f32() {
        for x in (-3000..3000).map(|i| i as f32 / 997.0) {
            assert!((sinc(x) as f64 - precise::sinc(x as f64)).abs() < 1.5e-7, "{x}");
            let (sin, cos) = x.sin_cos();
            let exact = (sin as f64).atan2(cos as f64) / core::f64::consts::TAU;
            let error = precise::remainder(angle_turns(cos, sin, sin.hypot(cos)) as f64 - exact);
            assert!(error.abs() <= 2.5e-7 * exact.abs(), "{x}");
        }
    }
}
