//! Finds the face that a ray meets, by walking down a bounding-volume hierarchy (BVH).
//!
//! Each node holds the boxes of its two children, so that one read decides where to go (Aila and Laine, High
//! Performance Graphics 2009). Triangles are tested by Möller and Trumbore's method. All is in f32 and counted from
//! the body's centre: it only chooses a face, and the caller finds the distance again in f64.

use super::fetch;
use crate::math::{cross, dot, greater, lesser};
use crate::simt::together;
use bytemuck::{Pod, Zeroable};
use core::mem::MaybeUninit;
use glam::Vec3;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The number of no face.
pub const NO_FACE: u32 = u32::MAX;
/// Marks a child as a leaf. Its other bits are then the index of the leaf's first triangle.
pub const LEAF: u32 = 1 << 31;
/// The most levels in a tree.
pub const DEPTH: usize = 96;

/// A triangle counts as this much larger on each side, in parts of itself, so that no ray slips between two.
const OVERLAP: f32 = 1e-5;

/// A fork of the tree. The root is the first.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Node {
    /// The centre of each child's box, and half its sides.
    pub boxes: [[Vec3; 2]; 2],
    /// The index of each child, or a [`LEAF`].
    pub children: [u32; 2],
    /// Fills the size to a multiple of 16.
    pub padding: [u32; 2],
}

/// A face as a leaf holds it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Triangle {
    /// One of its corners.
    pub corner: Vec3,
    /// From there to the other two.
    pub sides: [Vec3; 2],
    /// The number of its face.
    pub face: u32,
    /// 1 for the last of its leaf, and otherwise 0.
    pub is_last: u32,
    /// A bit for each edge, from each corner to the next, at which the surface does not go on flat.
    pub creases: u32,
}

/// A stretch of a straight line.
#[derive(Clone, Copy)]
pub struct Ray {
    /// Counted from the body's centre.
    pub origin: Vec3,
    /// Of length 1.
    pub direction: Vec3,
    /// Faces that are nearer than this lie where the ray starts, and do not stop it.
    pub near_m: f32,
    /// Nor do those that are farther than this.
    pub far_m: f32,
    /// Where faces coincide, only the one with the lowest number may count. So those below this number do stop the
    /// ray where it starts.
    pub first_twin: u32,
}

/// A BVH.
#[derive(Clone, Copy)]
pub struct Tree<'a> {
    /// There is at least one.
    pub nodes: &'a [Node],
    /// Leaf by leaf.
    pub triangles: &'a [Triangle],
}

impl Tree<'_> {
    /// A face that stops the ray, which is the first unless `ANY` will do, and how far off it is. If there is none, that is
    /// [`NO_FACE`] and the ray's end.
    #[inline(always)]
    pub fn hit<const ANY: bool>(&self, ray: &Ray) -> (u32, f32) {
        let mut found = (NO_FACE, ray.far_m);
        let least_m = if ray.first_twin > 0 { -ray.near_m } else { ray.near_m };
        self.walk(
            ray,
            least_m,
            Vec3::splat(-0.0),
            #[inline(always)]
            |triangle, far_m| {
                let near_m = if triangle.face < ray.first_twin { -ray.near_m } else { ray.near_m };
                let (scaled_m, size) = triangle.crossing(ray);
                let is_hit = scaled_m > near_m * size && scaled_m < *far_m * size;
                if is_hit {
                    found = (triangle.face, scaled_m / size);
                    *far_m = if ANY { *far_m } else { found.1 };
                }
                ANY && is_hit
            },
        );
        found
    }

    /// Shows `visit` each triangle that may come within these distances of the ray along the axes, until it says to stop.
    #[inline(always)]
    pub fn visit_around(&self, ray: &Ray, widths_m: Vec3, mut visit: impl FnMut(&Triangle) -> bool) {
        self.walk(
            ray,
            -ray.near_m,
            widths_m,
            #[inline(always)]
            |triangle, _| visit(triangle),
        );
    }

    /// The same from `least_m` on, with a `visit` that may shorten the ray. Widths of -0 take no instructions.
    #[inline(always)]
    fn walk(&self, ray: &Ray, least_m: f32, widths_m: Vec3, visit: impl FnMut(&Triangle, &mut f32) -> bool) {
        together(
            #[inline(always)]
            || self.walk_alone(ray, least_m, widths_m, visit),
        )
    }

    #[inline(always)]
    fn walk_alone(
        &self,
        ray: &Ray,
        least_m: f32,
        widths_m: Vec3,
        mut visit: impl FnMut(&Triangle, &mut f32) -> bool,
    ) {
        /// What the stack gives when it is empty. It is no node's index.
        const DONE: u32 = u32::MAX;
        // A component of zero would make the distance to a box NaN.
        let reciprocal = |x: f32| 1.0 / if x.abs() < 1e-20 { 1e-20 } else { x };
        let per_m = ray.direction.map(reciprocal);
        let (start, mut far_m) = (-ray.origin * per_m, ray.far_m);

        let mut stack = [MaybeUninit::<u32>::uninit(); DEPTH + 1];
        stack[0].write(DONE);
        let (mut next, mut len) = (0, 1u32);
        loop {
            while next & LEAF == 0 {
                let Node { boxes, children, .. } = fetch(self.nodes, next);
                let [first, second] = [
                    entry_m([boxes[0][0], boxes[0][1] + widths_m], per_m, start, least_m, far_m),
                    entry_m([boxes[1][0], boxes[1][1] + widths_m], per_m, start, least_m, far_m),
                ];
                let (nearer, farther) =
                    if second < first { (children[1], children[0]) } else { (children[0], children[1]) };
                if greater(first, second) < f32::INFINITY {
                    stack[len as usize].write(farther);
                    len += 1;
                }
                next = if lesser(first, second) < f32::INFINITY {
                    nearer
                } else {
                    len -= 1;
                    // SAFETY: the entries below `len` have been written, and nothing is taken after `DONE`.
                    unsafe { stack.get_unchecked(len as usize).assume_init() }
                };
            }
            if next == DONE {
                return;
            }
            let mut index = next & !LEAF;
            loop {
                let triangle = fetch(self.triangles, index);
                if visit(&triangle, &mut far_m) {
                    return;
                }
                if triangle.is_last == 1 {
                    break;
                }
                index += 1;
            }
            len -= 1;
            // SAFETY: as above.
            next = unsafe { stack.get_unchecked(len as usize).assume_init() };
        }
    }
}

/// Where a ray enters a box, or infinity if it misses. The ray is at x after x `per_m` + `start` metres.
#[inline(always)]
fn entry_m([centre, half]: [Vec3; 2], per_m: Vec3, start: Vec3, mut enters: f32, mut leaves: f32) -> f32 {
    for axis in 0..3 {
        let (middle, size) = (centre[axis].mul_add(per_m[axis], start[axis]), per_m[axis].abs());
        enters = greater(half[axis].mul_add(-size, middle), enters);
        leaves = lesser(half[axis].mul_add(size, middle), leaves);
    }
    if enters <= leaves {
        enters
    } else {
        f32::INFINITY
    }
}

impl Triangle {
    /// How far along the ray's line it lies, as a numerator and a denominator that is not negative. The first is NaN if
    /// the line misses it.
    #[inline(always)]
    fn crossing(&self, ray: &Ray) -> (f32, f32) {
        let ([first, second], offset) = (self.sides, ray.origin - self.corner);
        let (across, turned) = (cross(ray.direction, second), cross(offset, first));
        let determinant = dot(first, across);
        let (size, sign) = (determinant.abs(), if determinant < 0.0 { -1.0 } else { 1.0 });
        // These are the barycentric coordinates, times the size.
        let (u, v) = (sign * dot(offset, across), sign * dot(ray.direction, turned));
        let is_within = lesser(lesser(u, v), size - u - v) > -OVERLAP * size;
        (if is_within { sign * dot(second, turned) } else { f32::NAN }, size)
    }
}
