//! Backprojection: each pixel sums, over the pulses, the range profile at its own range, with the carrier's
//! phase removed. `docs/focus.md` defines the image:
//!
//! ```text
//! image(x) = sum over pulses p of  w(p, x) profile(p, d) exp(j 4 pi f d / c),   d = R(p, x) - Rref(p)
//! ```
//!
//! where w is the window across the beam, f the carrier, R the pixel's range and Rref the reference range.
//!
//! Pixels are grouped in [`Tile`]s. For a tile and a pulse, an [`Anchor`] holds the range A of the tile's
//! centre, which is found in f64. A pixel at the offset e from the centre, which lies in the direction u, has
//!
//! ```text
//! R - A = (R^2 - A^2) / (R + A),   R^2 - A^2 = 2 A u.e + e^2
//! ```
//!
//! Nothing large cancels in that, so it is found in f32, and cards with slow f64 lose nothing. `bistatic` does
//! the same for two antennas, and `coupled` for a chirp that is sent and received on the move.

mod bistatic;
mod coupled;
pub mod kernels;
mod profile;

pub use bistatic::{BistaticAnchor, BistaticGeometry};
pub use coupled::{CoupledAnchor, CoupledGeometry};
pub use profile::{Cubic, SPLINE_ORDER};

use crate::math::{fast_phasor, fast_recip, fast_sqrt, horner};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Pixels in a tile: 32 x 32, which is four for each thread of a block.
pub const TILE: usize = 1024;

/// Adding this to a number below 2^22 in size rounds it, and leaves the integer in the low bits of the sum.
/// That is because the sum lies between 2^23 and 2^24, where f32 holds exactly the integers.
const ROUND: f32 = 1.5 * (1 << 23) as f32;

/// A floor on a range, which avoids dividing by zero for an antenna at a tile's centre.
const NEAREST_M: f64 = 1e-6;

/// Pixels that lie close together, in any arrangement.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    /// In metres.
    pub centre: DVec3,
    /// No pixel is further from the centre.
    pub radius_m: f64,
    /// The x, the y and the z of each pixel, from the centre. A pixel whose offset is NaN is not summed.
    pub offsets: [[f32; TILE]; 3],
}

impl Tile {
    /// Pixel `i` from the centre.
    #[inline(always)]
    pub fn offset(&self, i: usize) -> Vec3 {
        Vec3::new(self.offsets[0][i], self.offsets[1][i], self.offsets[2][i])
    }
}

/// The sum of each pixel of a tile.
pub type Sums = [Complex32; TILE];

/// Where a pulse is sent and received.
pub trait Geometry: Pod + Send + Sync {
    /// A tile's centre as the pulse sees it.
    type Anchor: Anchored;

    /// The anchor of the tile with this centre and radius.
    fn anchor(&self, rules: &Rules, centre: DVec3, radius_m: f64) -> Self::Anchor;
}

/// What a tile's pixels need to know of a pulse.
pub trait Anchored: Copy {
    /// Which pixels the pulse serves.
    fn reach(&self) -> Reach;

    /// The place of the pixel at `offset` from the centre. `WEIGHTED` must be set unless the reach is
    /// [`Reach::Everything`].
    fn place<const WEIGHTED: bool>(&self, rules: &Rules, offset: Vec3) -> Place;
}

/// One antenna that sends a pulse and receives its echo in the same place.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PulseGeometry {
    /// In metres.
    pub position: DVec3,
    /// The range of cell 0 of the pulse's profile.
    pub reference_m: f64,
    /// The dot product of this with a pixel's unit direction goes from -1 to 1 across the processed beam. It
    /// is zero if the pulse serves every direction.
    pub sweep: DVec3,
}

/// The carrier, the sampling, the gate and the window, which all pulses share.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The carrier's turns in a metre of range.
    pub turns_per_m: f64,
    /// A profile's cells in a metre of range.
    pub cells_per_m: f64,
    /// The range gate. A pixel takes nothing from a pulse unless its range lies between these.
    pub gate_m: [f64; 2],
    /// The weight at the place v, from -1 to 1 across the beam, as a polynomial in cos(pi v).
    pub window: [f32; 4],
    /// The cells of a profile, which is periodic. A power of two.
    pub cells: u32,
    /// 1 if the window is not the constant 1.
    pub tapered: u32,
}

/// How much of a tile a pulse serves.
#[derive(Clone, Copy, PartialEq)]
#[repr(u32)]
pub enum Reach {
    /// No pixel.
    Nothing,
    /// Each pixel has a weight of its own.
    Weighted,
    /// Every pixel, with weight 1.
    Everything,
}

impl Reach {
    /// For a tile whose ranges are within `radius_m` of `range_m`. The last argument is whether some pixel
    /// may be in the beam, and whether all surely are.
    #[inline(always)]
    fn of(rules: &Rules, range_m: f64, radius_m: f64, [some_in_beam, all_in_beam]: [bool; 2]) -> Self {
        let [near_m, far_m] = [rules.gate_m[0] - range_m, rules.gate_m[1] - range_m];
        if near_m > radius_m || far_m < -radius_m || !some_in_beam {
            Self::Nothing
        } else if near_m > -radius_m || far_m < radius_m || !all_in_beam || rules.tapered != 0 {
            Self::Weighted
        } else {
            Self::Everything
        }
    }
}

/// The way from an antenna to a tile's centre.
#[derive(Clone, Copy)]
#[repr(C)]
struct Leg {
    /// Twice the unit vector from the antenna to the centre.
    away: Vec3,
    /// The reciprocal of the centre's range.
    per_range: f32,
}

/// A pixel's range R from an antenna, beside the centre's range A.
#[derive(Clone, Copy)]
struct PixelRange {
    /// R - A.
    further_m: f32,
    /// R / A.
    ratio: f32,
}

/// A tile's centre as one pulse sees it.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Anchor {
    leg: Leg,
    /// The carrier's phase, in 2^-32 turns.
    phase: u32,
    /// The centre's place in the profile: a cell, and the distance from that cell's middle.
    cell: u32,
    within_cell: f32,
    reach: Reach,
    /// The centre's place across the beam, and the pulse's `sweep` over the centre's range.
    across: f32,
    across_per_m: Vec3,
    /// The gate, less the centre's range.
    gate_m: [f32; 2],
}

/// Where a pixel lies in a pulse's profile.
#[derive(Clone, Copy)]
pub struct Place {
    /// The cell, which is below [`Rules::cells`] for any pixel.
    pub cell: u32,
    /// The distance from the cell's middle, from -0.5 to 0.5.
    pub within_cell: f32,
    /// The window's weight times the carrier's phasor, by which the profile there is multiplied.
    pub factor: Complex32,
}

#[inline(always)]
fn dot(a: Vec3, b: Vec3, plus: f32) -> f32 {
    a.x.mul_add(b.x, a.y.mul_add(b.y, a.z.mul_add(b.z, plus)))
}

impl Leg {
    #[inline(always)]
    fn new(away: DVec3, per_range: f64) -> Self {
        Self { away: (away * (2.0 * per_range)).as_vec3(), per_range: per_range as f32 }
    }

    /// The range of the pixel at `offset` from the centre.
    #[inline(always)]
    fn to(&self, offset: Vec3) -> PixelRange {
        // This is (R^2 - A^2) / A.
        let squares_m = dot(self.away, offset, dot(offset, offset, 0.0) * self.per_range);
        let ratio = fast_sqrt(squares_m.mul_add(self.per_range, 1.0).abs());
        PixelRange { further_m: squares_m * fast_recip(ratio + 1.0), ratio }
    }
}

impl PixelRange {
    /// The pixel's place across the beam, from the centre's place and the pulse's sweep over A.
    #[inline(always)]
    fn across(&self, across_per_m: Vec3, offset: Vec3, of_centre: f32) -> f32 {
        dot(across_per_m, offset, of_centre) * fast_recip(self.ratio)
    }
}

impl Geometry for PulseGeometry {
    type Anchor = Anchor;

    #[inline(always)]
    fn anchor(&self, rules: &Rules, centre: DVec3, radius_m: f64) -> Anchor {
        let away = centre - self.position;
        let range_m = away.length_squared().sqrt().max(NEAREST_M);
        let (per_range, across_m) = (1.0 / range_m, self.sweep.dot(away));
        // A pixel is in the beam if |across_m| <= its range. Over the tile, the two sides together change by
        // at most this.
        let doubt_m = radius_m * (1.0 + self.sweep.length_squared().sqrt());
        let in_beam = [across_m.abs() - doubt_m <= range_m, across_m.abs() + doubt_m <= range_m];
        Anchor::new(
            rules,
            Leg::new(away, per_range),
            [range_m, self.reference_m],
            Reach::of(rules, range_m, radius_m, in_beam),
            (across_m * per_range, self.sweep * per_range),
        )
    }
}

impl Anchored for Anchor {
    #[inline(always)]
    fn reach(&self) -> Reach {
        self.reach
    }

    #[inline(always)]
    fn place<const WEIGHTED: bool>(&self, rules: &Rules, offset: Vec3) -> Place {
        let range = self.leg.to(offset);
        let across = range.across(self.across_per_m, offset, self.across);
        self.place_at::<WEIGHTED>(rules, range.further_m, across)
    }
}

impl Anchor {
    #[inline(always)]
    fn new(
        rules: &Rules,
        leg: Leg,
        [range_m, reference_m]: [f64; 2],
        reach: Reach,
        (across, across_per_m): (f64, DVec3),
    ) -> Self {
        let [turns, cells] = [rules.turns_per_m, rules.cells_per_m].map(|k| k * (range_m - reference_m));
        Self {
            leg,
            phase: ((turns - turns.floor()) * (1u64 << 32) as f64) as u32,
            cell: cells.floor() as i64 as u32,
            within_cell: (cells - cells.floor() - 0.5) as f32,
            reach,
            across: across as f32,
            across_per_m: across_per_m.as_vec3(),
            gate_m: [(rules.gate_m[0] - range_m) as f32, (rules.gate_m[1] - range_m) as f32],
        }
    }

    /// The place of a pixel whose range is so much more than the centre's, and which lies there across the beam.
    #[inline(always)]
    fn place_at<const WEIGHTED: bool>(&self, rules: &Rules, further_m: f32, across: f32) -> Place {
        let cells = further_m.mul_add(rules.cells_per_m as f32, self.within_cell);
        let whole_cells = cells + ROUND;
        // The whole turns are taken away and 3 is added. Between 2 and 4 the low 22 bits of an f32 are its
        // fraction, so a shift by 10 gives the phase in 2^-32 turns.
        let turns_per_m = rules.turns_per_m as f32;
        let turns = further_m.mul_add(turns_per_m, (ROUND + 3.0) - further_m.mul_add(turns_per_m, ROUND));
        let mut factor = fast_phasor((turns.to_bits() << 10).wrapping_add(self.phase));

        if WEIGHTED {
            let weight = horner(fast_phasor(across.mul_add(0.5, 3.0).to_bits() << 10).re, rules.window);
            let served =
                (across.abs() <= 1.0) & (self.gate_m[0] <= further_m) & (further_m <= self.gate_m[1]);
            factor *= if served { weight } else { 0.0 };
        }
        let cell = whole_cells.to_bits().wrapping_add(self.cell) & (rules.cells - 1);
        Place { cell, within_cell: cells - (whole_cells - ROUND), factor }
    }
}

/// `sum + a * b`.
#[inline(always)]
pub fn add_product(sum: Complex32, a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(
        a.re.mul_add(b.re, (-a.im).mul_add(b.im, sum.re)),
        a.re.mul_add(b.im, a.im.mul_add(b.re, sum.im)),
    )
}
