//! The tree of a chunk's tiles, and the box around the targets of each.

use super::taps::{SEGMENT, SPREAD_TAPS};
use super::Indices;
use crate::math::{dot, fast_recip, fast_sqrt};
use crate::rfpc::pair::Scatterer;
use crate::rfpc::subaperture::{Subaperture, Subapertures};
use crate::simt::{launch_bounds, shuffle_xor, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Threads in a block of [`butterfly_bounds`]. Each warp takes a tile.
pub const THREADS: u32 = 128;

/// A square of the scene. Its targets are consecutive, and so are the smaller tiles that it is made of.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    /// Its targets, among the chunk's.
    pub targets: Indices,
    /// Its tiles at the level below. A tile of level 0 has none, and a bundle has those that share its
    /// targets.
    pub children: Indices,
    /// The tile that it is a part of, or [`NONE`](super::NONE) at the top level.
    pub parent: u32,
}

/// The box around a tile's targets, measured from the chunk's origin.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Bounds {
    /// The least of each coordinate. It is infinite if no target has any weight.
    pub low: Vec3,
    /// 1 if the box is larger than its level's nodes were chosen for, as at a cliff. Its targets then wait
    /// for a higher level.
    pub is_oversize: u32,
    /// The greatest of each coordinate.
    pub high: Vec3,
    /// Fills the size to 32 bytes.
    pub padding: u32,
}

impl Bounds {
    /// The box around nothing.
    pub const EMPTY: Self =
        Self { low: Vec3::INFINITY, is_oversize: 0, high: Vec3::NEG_INFINITY, padding: 0 };

    /// The box around one target.
    #[inline(always)]
    pub fn of_target(target: &Scatterer, origin: DVec3) -> Self {
        let place = (target.position - origin).as_vec3();
        if target.weight == 0.0 {
            Self::EMPTY
        } else {
            Self { low: place, high: place, ..Self::EMPTY }
        }
    }

    /// The box around both.
    #[inline(always)]
    pub fn and(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high), ..Self::EMPTY }
    }

    /// The same box, marked if it reaches farther than `limit_m` from its centre along any axis.
    #[inline(always)]
    pub fn limited_to(self, limit_m: Vec3) -> Self {
        Self { is_oversize: self.half_m().cmpgt(limit_m).any() as u32, ..self }
    }

    /// Whether the tile has profiles.
    #[inline(always)]
    pub fn is_used(&self) -> bool {
        self.low.x <= self.high.x && self.is_oversize == 0
    }

    /// The tile's centre, whose range its profiles are measured from.
    #[inline(always)]
    pub fn centre(&self, origin: DVec3) -> DVec3 {
        origin + (0.5 * (self.low + self.high)).as_dvec3()
    }

    #[inline(always)]
    fn half_m(&self) -> Vec3 {
        0.5 * (self.high - self.low)
    }

    /// How far the range of a point of the box can be from that of its centre, at any pulse of a subaperture.
    ///
    /// From the subaperture's origin at the distance r in the direction u, it is |u|.half to first order. The
    /// direction moves by no more than (radius + |half|) / (r - radius - |half|) over both boxes.
    #[inline(always)]
    fn depth_from(&self, origin: DVec3, subaperture: &Subaperture) -> f32 {
        let (ray, half) = ((self.centre(origin) - subaperture.origin).as_vec3(), self.half_m());
        let (distance, diagonal) = (fast_sqrt(dot(ray, ray)), fast_sqrt(dot(half, half)));
        let both = subaperture.radius_m as f32 + diagonal;
        let turn = both * fast_recip((distance - both).max(0.0));
        let depth_m = diagonal.mul_add(turn, dot(ray.abs(), half) * fast_recip(distance)).min(diagonal);
        // The corners were rounded to f32.
        (self.low.abs() + self.high.abs()).element_sum().mul_add(f32::EPSILON, depth_m)
    }

    /// How far the range of a point of the box, less that of its centre, can move from its value at a
    /// subaperture's origin.
    #[inline(always)]
    fn walk_from(&self, origin: DVec3, subaperture: &Subaperture) -> f32 {
        let (ray, half) = ((self.centre(origin) - subaperture.origin).as_vec3(), self.half_m());
        let (radius, diagonal) = (subaperture.radius_m as f32, fast_sqrt(dot(half, half)));
        let nearest = (fast_sqrt(dot(ray, ray)) - radius - diagonal).max(0.0);
        diagonal * (radius * fast_recip(nearest)).min(2.0)
    }

    /// What a receiver's flight can add to either bound. A point's path differs from the centre's by at most
    /// twice the half diagonal, and Rr by the lag times that. The hundredth covers the higher orders.
    #[inline(always)]
    fn flown_m(&self, subapertures: &Subapertures) -> f32 {
        1.01 * subapertures.lag * self.half_m().element_sum()
    }

    /// How far the half path of a point of the box can be from that of its centre, at any of some pulses.
    #[inline(always)]
    pub fn depth_m(&self, origin: DVec3, subapertures: &Subapertures) -> f32 {
        subapertures.mean(|of| self.depth_from(origin, of)) + self.flown_m(subapertures)
    }

    /// How far that difference can move from its value at the origins of the subapertures.
    #[inline(always)]
    pub fn walk_m(&self, origin: DVec3, subapertures: &Subapertures) -> f32 {
        subapertures.mean(|of| self.walk_from(origin, of)) + self.flown_m(subapertures)
    }

    /// How many cells from its centre a target of the tile can be during a subaperture, or 0 if the tile has
    /// no profiles.
    #[inline(always)]
    pub fn depth(&self, origin: DVec3, subaperture: &Subapertures, cells_per_m: f64) -> u32 {
        if self.is_used() {
            depth(self.depth_m(origin, subaperture) * cells_per_m as f32)
        } else {
            0
        }
    }
}

/// A depth in whole cells. It allows half a cell for the shift of the smallest tiles, and a quarter for
/// rounding.
#[inline(always)]
pub fn depth(cells: f32) -> u32 {
    (cells + 1.75) as u32
}

/// How far beyond its targets a profile reaches, when it enters a level or leaves the top. Spreading adds
/// half a filter, and each shift a little less than the one before. What lies farther out is below 2e-7 of a
/// target.
#[inline(always)]
pub fn margin(level: u32) -> u32 {
    match level {
        0 | 1 => SPREAD_TAPS as u32 / 2,
        2 => 11,
        _ => 8 + 2 * level,
    }
}

/// The cells on either side of its centre that a profile of this depth has, in a whole number of segments.
#[inline(always)]
pub fn reach(depth: u32, level: u32) -> u32 {
    if depth == 0 {
        0
    } else {
        (depth + margin(level)).next_multiple_of(SEGMENT as u32 / 2)
    }
}

/// Finds the boxes of some tiles: from their children's, or if they have none from their targets.
///
/// # Safety
/// `which` lies within `tiles` and `bounds`, and the grid has a warp for each. Their targets lie within
/// `targets`, and their children, which are not among them, have their bounds.
#[kernel]
pub unsafe fn butterfly_bounds(
    which: Indices,
    origin: DVec3,
    limit_m: Vec3,
    tiles: *const Tile,
    targets: *const Scatterer,
    bounds: *mut Bounds,
) {
    launch_bounds::<THREADS, 4>();
    let lane = thread::thread_idx_x() % WARP;
    let index = which.start + thread::block_idx_x() * (THREADS / WARP) + thread::thread_idx_x() / WARP;
    if index >= which.end {
        return;
    }
    let (tile, mut all) = (*tiles.add(index as usize), Bounds::EMPTY);
    let is_leaf = tile.children.count() == 0;
    let parts = if is_leaf { tile.targets } else { tile.children };
    let mut part = parts.start + lane;
    while part < parts.end {
        all = all.and(if is_leaf {
            Bounds::of_target(&*targets.add(part as usize), origin)
        } else {
            *bounds.add(part as usize)
        });
        part += WARP;
    }
    for &step in &[16, 8, 4, 2, 1] {
        let other =
            |v: Vec3| Vec3::new(shuffle_xor(v.x, step), shuffle_xor(v.y, step), shuffle_xor(v.z, step));
        all = all.and(Bounds { low: other(all.low), high: other(all.high), ..all });
    }
    if lane == 0 {
        *bounds.add(index as usize) = all.limited_to(limit_m);
    }
}
