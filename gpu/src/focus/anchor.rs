//! Finds each pixel's delay in f32, from that of its tile's centre in f64.
//!
//! The centre lies at the range A from an antenna, in the direction u. A pixel at the offset e from it has the range R:
//!
//! ```text
//! R - A = (2 A u.e + e^2) / (R + A) = u.e + (e^2 - (R - A) u.e) / (R + A)
//! ```
//!
//! Nothing large cancels in either form, so cards with slow f64 lose nothing. The first is good enough for the place in
//! the profile. The phase takes the second, whose term in u.e is the only large one. Most of that term is the same for
//! all the pulses, and is left to [`Tile::slope`].

use super::geometry::{Delay, Pulse, COUPLED, MONOSTATIC};
use super::subimage::{Row, Subimage};
use super::tile::Tile;
use super::Rules;
use crate::math::{fast_recip, fast_sqrt, horner, rough_phasor, split};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A linear function of a pixel's offset.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Linear {
    per_m: Vec3,
    at_centre: f32,
}

impl Linear {
    #[inline(always)]
    fn new(per_m: DVec3, at_centre: f64) -> Self {
        Self { per_m: per_m.as_vec3(), at_centre: at_centre as f32 }
    }

    #[inline(always)]
    fn at(&self, offset: Vec3) -> f32 {
        let Self { per_m, at_centre } = *self;
        per_m.x.mul_add(offset.x, per_m.y.mul_add(offset.y, per_m.z.mul_add(offset.z, at_centre)))
    }
}

/// The way from an antenna to a tile's centre.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Leg {
    /// u.
    direction: Vec3,
    /// 1 / (2 A).
    per_twice_range: f32,
}

/// The way from an antenna to a pixel.
#[derive(Clone, Copy)]
struct Ray {
    /// R - A.
    further_m: f32,
    /// 2 A (R - A - u.e).
    bend_m2: f32,
    /// R / A.
    ratio: f32,
}

impl Leg {
    #[inline(always)]
    fn to(&self, offset: Vec3, square_m2: f32) -> Ray {
        let along_m = crate::math::dot(self.direction, offset);
        // These are (R^2 - A^2) / (2 A), and below it 2 A / (R + A).
        let excess_m = square_m2.mul_add(self.per_twice_range, along_m);
        let ratio = fast_sqrt(excess_m.mul_add(4.0 * self.per_twice_range, 1.0).abs());
        let scale = fast_recip(ratio.mul_add(0.5, 0.5));
        let further_m = excess_m * scale;
        Ray { further_m, bend_m2: along_m.mul_add(-further_m, square_m2) * scale, ratio }
    }
}

/// A tile's centre as one pulse sees it. Each pair is of the transmitter and the receiver, and the second is not used
/// for [`MONOSTATIC`].
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Anchor {
    legs: [Leg; 2],
    /// The carrier's phase in turns, without the bends and the tile's slope.
    turns: Linear,
    /// The turns for a ray's `bend_m2`, and the cells for its `further_m`.
    turns_per_m2: [f32; 2],
    cells_per_m: f32,
    /// The centre's place in `row`, where the middle of a cell is a whole number.
    cells: f32,
    /// These, each over its ray's ratio, add up to the place across the beam.
    sweeps: [Linear; 2],
    /// The same for the shift that Doppler causes, in metres.
    shears: [Linear; 2],
    /// The gate, less the centre's range.
    gate_m: [f32; 2],
    /// The turns and the cells in a metre of that shift.
    per_shift_m: [f32; 2],
    /// The profile, from two cells before the first that a pixel can lie in.
    pub row: Row,
    /// Whether the pixels' weights may differ from 1.
    pub weighted: bool,
}

/// Where a pixel lies in a pulse's profile.
#[derive(Clone, Copy)]
pub struct Place {
    /// The cell, from 0 to twice the tile's reach.
    pub cell: u32,
    /// The distance from the cell's middle, from -0.5 to 0.5.
    pub within_cell: f32,
    /// The window's weight times the carrier's phasor, by which the profile there is multiplied.
    pub factor: Complex32,
}

impl Anchor {
    /// The anchor of a tile in a node's profile of a subimage, which has that [`Subimage::origin`].
    #[inline(always)]
    pub fn new<const KIND: u32>(
        rules: &Rules,
        tile: &Tile,
        (subimage, node, origin): (&Subimage, u32, Delay),
        pulse: &Pulse,
        weighted: bool,
    ) -> Self {
        let sight = pulse.sight(KIND, tile.centre);
        let delay = sight.delay - origin;
        let (geometry, cell) = (&pulse.geometry, delay.cells.floor());
        let (mut share, mut sweeps) = (sight.share, geometry.bistatic.sweeps);
        if KIND == MONOSTATIC {
            (share, sweeps[0]) = (1.0, sweeps[0] + sweeps[1]);
        }
        let per_range = [1.0 / sight.ranges_m[0], 1.0 / sight.ranges_m[1]];
        let leg = |end: usize| Leg {
            direction: sight.directions[end].as_vec3(),
            per_twice_range: (0.5 * per_range[end]) as f32,
        };
        let along = |vectors: &[DVec3; 2], end: usize| {
            Linear::new(vectors[end] * per_range[end], vectors[end].dot(sight.directions[end]))
        };
        let turns_per_m2 = |end: usize| (0.5 * per_range[end] * share * pulse.turns_per_m) as f32;
        Self {
            legs: [leg(0), leg(1)],
            turns: Linear::new(
                sight.gradient() * pulse.turns_per_m - tile.slope,
                delay.turns - delay.turns.floor(),
            ),
            turns_per_m2: [turns_per_m2(0), turns_per_m2(1)],
            cells_per_m: (share * pulse.cells_per_m) as f32,
            cells: (delay.cells - cell - 0.5 + tile.reach as f64) as f32,
            sweeps: [along(&sweeps, 0), along(&sweeps, 1)],
            shears: [along(&geometry.shears_m, 0), along(&geometry.shears_m, 1)],
            gate_m: [(rules.gate_m[0] - sight.range_m()) as f32, (rules.gate_m[1] - sight.range_m()) as f32],
            per_shift_m: [(geometry.phase_share * pulse.turns_per_m) as f32, pulse.cells_per_m as f32],
            row: subimage.row(node, cell as i64 - tile.reach as i64 - 2),
            weighted,
        }
    }

    /// The place of the pixel at `offset` from the centre, whose square is given too. `WEIGHTED` must be set if the
    /// anchor is weighted.
    #[inline(always)]
    pub fn place<const KIND: u32, const WEIGHTED: bool>(
        &self,
        rules: &Rules,
        offset: Vec3,
        square_m2: f32,
    ) -> Place {
        let (outward, back) = (self.legs[0].to(offset, square_m2), self.legs[1].to(offset, square_m2));
        let along = |lines: &[Linear; 2]| {
            let first = lines[0].at(offset) * fast_recip(outward.ratio);
            match KIND {
                MONOSTATIC => first,
                _ => lines[1].at(offset).mul_add(fast_recip(back.ratio), first),
            }
        };
        let mut turns = outward.bend_m2.mul_add(self.turns_per_m2[0], self.turns.at(offset));
        let mut further_m = outward.further_m;
        if KIND != MONOSTATIC {
            turns = back.bend_m2.mul_add(self.turns_per_m2[1], turns);
            further_m += back.further_m;
        }
        let mut cells = further_m.mul_add(self.cells_per_m, self.cells);
        if KIND == COUPLED {
            let shift_m = along(&self.shears) - (self.shears[0].at_centre + self.shears[1].at_centre);
            turns = shift_m.mul_add(self.per_shift_m[0], turns);
            cells = shift_m.mul_add(self.per_shift_m[1], cells);
        }

        let mut factor = rough_phasor(split(turns).1);
        if WEIGHTED {
            let across = along(&self.sweeps);
            let further_m = if KIND == MONOSTATIC { further_m } else { 0.5 * further_m };
            // A pixel at the antenna itself has no direction, and is in any beam.
            let is_outside =
                (across.abs() > 1.0) | (further_m < self.gate_m[0]) | (self.gate_m[1] < further_m);
            let weight = horner(rough_phasor(0.5 * across.abs().min(1.0)).re, rules.window);
            factor *= if is_outside { 0.0 } else { weight };
        }
        let (cell, within_cell) = split(cells);
        Place { cell: cell as u32, within_cell, factor }
    }
}
