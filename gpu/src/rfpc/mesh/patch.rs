//! Cuts faces into patches and edges into segments. Each of those is a site, where rays start.
//!
//! Sites are fixed to the body, and are not a grid in the radar's view. So they tile each face exactly, and stay
//! where they are as the aspect changes. None is stored: each follows from its number.

use super::fetch;
use crate::math::greater;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A face or a part of one, which is cut into `across` squared triangles of its own shape. If those are slivers, each
/// is cut again into `along` rows.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Panel {
    /// The number of its first patch.
    pub first: u32,
    /// The number of its face.
    pub face: u32,
    /// The corner that is opposite its shortest side.
    pub apex: DVec3,
    /// From there to the other two.
    pub sides: [Vec3; 2],
    /// The cuts, as above. Both are at least 1.
    pub across: u32,
    /// See `across`.
    pub along: u16,
    /// The most faces that one of its rays meets, its own included.
    pub bounces: u8,
    /// Any of [`flag`].
    pub flags: u8,
}

/// The bits of [`Panel::flags`].
pub mod flag {
    /// The side of the face's normal looks into a closed solid.
    pub const SEALED_FRONT: u8 = 1;
    /// The other side does.
    pub const SEALED_BACK: u8 = 2;
    /// It is cut less finely where the radar sees it aslant, so that its rays are as dense as the radar sees them.
    pub const THINS: u8 = 4;
}

/// A panel is thinned as if its cosine were at least this. It is a choice.
const LEAST_COSINE: f32 = 1.0 / 16.0;

impl Panel {
    /// The same as a radar sees it, at this cosine from its face's normal.
    #[inline(always)]
    pub fn thinned(self, cosine: f32) -> Self {
        let across = (self.across as f32 * greater(cosine.abs(), LEAST_COSINE).sqrt()).ceil() as u32;
        Self {
            across: if self.flags & flag::THINS == 0 { self.across } else { across.min(self.across) },
            ..self
        }
    }
}

/// A small triangle of a face.
#[derive(Clone, Copy)]
pub struct Patch {
    /// Its centroid.
    pub centre: DVec3,
    /// From there to two of its corners. The third is at minus their sum.
    pub corners: [Vec3; 2],
    /// Its ray goes through the centre plus these multiples of those two.
    pub aim: [f32; 2],
    /// As in [`Panel`].
    pub face: u32,
    /// As in [`Panel`].
    pub bounces: u32,
    /// As in [`Panel`].
    pub flags: u8,
}

/// One face's side of an edge that diffracts. With the face that lies beyond the edge, it forms a wedge.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Rim {
    /// The number of its first segment.
    pub first: u32,
    /// The number of its face.
    pub face: u32,
    /// The middle of the edge.
    pub middle: DVec3,
    /// The unit vector from the edge into the face.
    pub inward: Vec3,
    /// The face's unit normal on the outside of the wedge. The edge runs along `inward` x `normal`.
    pub normal: Vec3,
    /// From the edge to a point that is just above the wedge's other face.
    pub beyond: Vec3,
    /// The edge's length.
    pub length_m: f32,
    /// The wedge's exterior angle over pi: above 1, and 2 for a free edge.
    pub wedge: f32,
    /// How far the surface goes on smoothly from the middle, along `inward`.
    pub depth_m: f32,
    /// The same against the edge's direction, and along it.
    pub room_m: [f32; 2],
    /// How many segments it is cut into.
    pub segments: u32,
    /// Fills the size to a multiple of 16.
    pub padding: u32,
}

/// A short piece of a rim.
#[derive(Clone, Copy)]
pub struct Segment {
    /// Its middle.
    pub centre: DVec3,
    /// How far that is along the edge from the rim's middle.
    pub place_m: f32,
    /// Half its length.
    pub half_m: f32,
    /// All of which it is a piece.
    pub rim: Rim,
}

/// Something that is cut into numbered sites.
pub trait Cut: Pod {
    /// What it is cut into.
    type Site;

    /// The number of its first site.
    fn first(&self) -> u32;

    /// How many sites it has.
    fn count(&self) -> u32;

    /// One of them, counted from its first.
    fn site(&self, index: u32) -> Self::Site;
}

impl Cut for Panel {
    type Site = Patch;

    #[inline(always)]
    fn first(&self) -> u32 {
        self.first
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        self.across * self.across * (2 * self.along as u32 - 1)
    }

    #[inline(always)]
    fn site(&self, index: u32) -> Patch {
        // Row r of the small triangles has 2 r + 1 of them, which point to the apex and away from it in turn.
        let pieces = 2 * self.along as u32 - 1;
        let (small, piece) = (index / pieces, index % pieces);
        let row = (small as f64).sqrt() as u32;
        let (column, is_turned) = ((small - row * row).div_ceil(2), (small - row * row) % 2);
        let [a, b] = self.sides.map(|side| side * (1.0 / self.across as f32));
        let apex = a * (row + is_turned - column) as f32 + b * column as f32;

        // Each row of a small triangle is two pieces, but for the first.
        let step = (1.0 - 2.0 * is_turned as f32) / self.along as f32;
        let (near, far) = (piece.div_ceil(2) as f32 * step, (piece.div_ceil(2) + 1) as f32 * step);
        let corners = [a * far, b * near, if piece % 2 == 1 { a * near } else { b * far }];
        let centre = (corners[0] + corners[1] + corners[2]) * (1.0 / 3.0);
        Patch {
            centre: self.apex + (apex + centre).as_dvec3(),
            corners: [corners[0] - centre, corners[1] - centre],
            aim: aim(index),
            face: self.face,
            bounces: self.bounces as u32,
            flags: self.flags,
        }
    }
}

/// Where in the patch with this index its ray goes, as [`Patch::aim`].
///
/// Through their centres, the rays of a whole row would cross the edge of a shadow at one pulse, and the echo would jump.
/// So they are spread evenly, by the additive sequence of the plastic number, and cross it one by one.
#[inline(always)]
fn aim(index: u32) -> [f32; 2] {
    // These are 2^32 over that number, and over its square.
    let [u, v] = [0xC13F_A9A9u32, 0x91E1_0DA6].map(|step| index.wrapping_mul(step).wrapping_add(0x5555_5555));
    let [u, v] =
        if u.checked_add(v).is_some() { [u, v] } else { [!u, !v] }.map(|x| x as f32 / (1u64 << 32) as f32);
    // The ray keeps a little away from the patch's sides, where other faces may touch it.
    [2.0 * u + v - 1.0, u + 2.0 * v - 1.0].map(|weight| 0.9 * weight)
}

impl Cut for Rim {
    type Site = Segment;

    #[inline(always)]
    fn first(&self) -> u32 {
        self.first
    }

    #[inline(always)]
    fn count(&self) -> u32 {
        self.segments
    }

    #[inline(always)]
    fn site(&self, index: u32) -> Segment {
        let half_m = 0.5 * self.length_m / self.segments as f32;
        let place_m = ((2 * index + 1) as f32 - self.segments as f32) * half_m;
        let centre = self.middle + (self.inward.cross(self.normal) * place_m).as_dvec3();
        Segment { centre, place_m, half_m, rim: *self }
    }
}

/// Finds sites by their numbers, which must rise from one call to the next.
pub struct Cursor<'a, T> {
    all: &'a [T],
    index: u32,
}

impl<'a, T: Cut> Cursor<'a, T> {
    /// A cursor for the sites from this one on, which must exist.
    #[inline(always)]
    pub fn new(all: &'a [T], number: u32) -> Self {
        let (mut index, mut end) = (0, all.len() as u32);
        while end - index > 1 {
            let middle = (index + end) / 2;
            (index, end) = if fetch(all, middle).first() <= number { (middle, end) } else { (index, middle) };
        }
        Self { all, index }
    }

    /// What the site with this number is cut from, and its index there. It must exist.
    #[inline(always)]
    pub fn find(&mut self, number: u32) -> (T, u32) {
        loop {
            let own = fetch(self.all, self.index);
            if number - own.first() < own.count() {
                return (own, number - own.first());
            }
            self.index += 1;
        }
    }

    /// That site.
    #[inline(always)]
    pub fn site(&mut self, number: u32) -> T::Site {
        let (own, index) = self.find(number);
        own.site(index)
    }
}
