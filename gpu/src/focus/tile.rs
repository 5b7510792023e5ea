//! Squares of pixels, and the list of the profiles that each takes.

use crate::math::{split, turns_phasor};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Pixels along a tile's side.
pub const SIDE: usize = 32;
/// Pixels in a tile.
pub const TILE: usize = SIDE * SIDE;

/// For each row of a tile, a bit for each column.
pub type Mask = [u32; SIDE];

/// The x, the y and the z by which each pixel of a tile lies off the tile's plane, row by row, in metres.
pub type Relief = [[f32; TILE]; 3];

/// Pixels that lie close together.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    /// In metres.
    pub centre: DVec3,
    /// From the centre to the first pixel's place in the tile's plane.
    pub first: DVec3,
    /// From there to the next column's place, and to the next row's.
    pub steps: [DVec3; 2],
    /// About the turns of phase that its pulses have in a metre along x, y and z. This much of each pixel's phase is
    /// found once, in f64, so that f32 has to hold only the rest.
    pub slope: DVec3,
    /// The pixels that are summed.
    pub present: Mask,
    /// Where the first pixel's sum lies in the image.
    pub first_sum: u32,
    /// The number of its relief, or [`Tile::FLAT`].
    pub relief: u32,
    /// In any pulse's profile, no pixel is more cells than this from the centre's.
    pub reach: u32,
    /// The first of its runs.
    pub first_run: u32,
    /// The profiles in all its runs.
    pub profiles: u32,
    /// Any value.
    pub padding: u32,
}

/// Consecutive profiles of one subimage, which a tile takes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Run {
    /// The subimage's number.
    pub subimage: u32,
    /// The node of the first.
    pub first_node: u32,
    /// How many there are.
    pub len: u32,
    /// 0 if all the pixels take them with the weight 1.
    pub weighted: u32,
}

impl Tile {
    /// The relief of a tile whose pixels lie in its plane.
    pub const FLAT: u32 = u32::MAX;

    /// Whether a pixel is summed.
    #[inline(always)]
    pub fn has(&self, column: usize, row: usize) -> bool {
        self.present[row] >> column & 1 == 1
    }

    /// A pixel from the centre. One that is not summed is at the centre.
    #[inline(always)]
    pub fn offset(&self, relief: Option<&Relief>, column: usize, row: usize) -> DVec3 {
        let i = row * SIDE + column;
        let raised = relief.map_or(Vec3::ZERO, |[x, y, z]| Vec3::new(x[i], y[i], z[i]));
        let in_plane = self.first + self.steps[0] * column as i32 as f64 + self.steps[1] * row as i32 as f64;
        if self.has(column, row) {
            in_plane + raised.as_dvec3()
        } else {
            DVec3::ZERO
        }
    }

    /// The phasor that [`Tile::slope`] gives the pixel at this offset.
    #[inline(always)]
    pub fn phasor(&self, offset: DVec3) -> Complex32 {
        let turns = self.slope.dot(offset);
        turns_phasor(split((turns - turns.floor()) as f32).1)
    }
}
