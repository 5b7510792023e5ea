//! A body: all the meshes that stand still together or move together, in the form that the kernels read.

use super::bvh::{Node, Ray, Tree, Triangle, NO_FACE};
use super::fetch;
use super::field::Material;
use super::patch::{Panel, Rim};
use crate::math::greater;
use crate::rfpc::array::CardArray;
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A triangle's plane, and what it is made of. It reflects from both sides.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Face {
    /// One of its corners.
    pub corner: DVec3,
    /// Of length 1.
    pub normal: Vec3,
    /// Its index in [`Body::materials`].
    pub material: u32,
    /// The number of its part. The faces of a part stand on one plane of ground.
    pub part: u32,
    /// The number of the object that it belongs to, counted from 1 through the task.
    pub object: u32,
}

/// What a body's rays are measured by.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Measure {
    /// The tree's coordinates count from here.
    pub centre: DVec3,
    /// Surfaces that are nearer to each other than this coincide. It is well above the rounding of the tree.
    pub touch_m: f32,
    /// The wavenumber at the middle of the band, in radians a metre.
    pub wavenumber: f32,
}

/// A body's arrays.
#[derive(Clone, Copy)]
pub struct Body<'a> {
    /// What its rays are measured by.
    pub measure: Measure,
    /// The BVH of its faces.
    pub tree: Tree<'a>,
    /// Its faces, by their numbers.
    pub faces: &'a [Face],
    /// What they are made of.
    pub materials: &'a [Material],
    /// Its faces again, where they are cut into patches that one ray stands for.
    pub panels: &'a [Panel],
    /// The same where the patches are so broad that they are [split](super::pieces).
    pub broad_panels: &'a [Panel],
    /// Its edges that diffract, cut into segments.
    pub rims: &'a [Rim],
}

impl Body<'_> {
    /// A face by its number.
    #[inline(always)]
    pub fn face(&self, number: u32) -> Face {
        fetch(self.faces, number)
    }

    /// A material by its index.
    #[inline(always)]
    pub fn material(&self, index: u32) -> Material {
        fetch(self.materials, index)
    }

    /// A ray that leaves a surface at this cosine from its normal.
    #[inline(always)]
    pub fn ray(&self, from: DVec3, direction: Vec3, cosine: f32, far_m: f32) -> Ray {
        // At grazing angles the floor keeps a ray from passing through things that are well away.
        let near_m = self.measure.touch_m / greater(cosine, 0.01);
        Ray { origin: (from - self.measure.centre).as_vec3(), direction, near_m, far_m, first_twin: 0 }
    }

    /// Whether it lies between two points.
    #[inline(always)]
    pub fn hides(&self, point: DVec3, antenna: DVec3) -> bool {
        let (toward, distance_m) = toward(point, antenna);
        self.tree.hit::<true>(&self.ray(point, toward, 1.0, distance_m as f32)).0 != NO_FACE
    }
}

/// A [`Body`] in a card's memory, as a kernel's parameter.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)] // The fields are those of `Body`.
pub struct CardBody {
    pub measure: Measure,
    pub nodes: CardArray<Node>,
    pub triangles: CardArray<Triangle>,
    pub faces: CardArray<Face>,
    pub materials: CardArray<Material>,
    pub panels: CardArray<Panel>,
    pub broad_panels: CardArray<Panel>,
    pub rims: CardArray<Rim>,
}

impl CardBody {
    /// The body that this points to.
    ///
    /// # Safety
    /// Call it on the card, while the arrays live there unchanged. No address is null, every index that they hold
    /// is in range, and the tree is no deeper than [`DEPTH`](super::bvh::DEPTH).
    #[inline(always)]
    pub unsafe fn get(&self) -> Body<'_> {
        Body {
            measure: self.measure,
            tree: Tree {
                nodes: from_raw_parts(self.nodes.start, self.nodes.len),
                triangles: from_raw_parts(self.triangles.start, self.triangles.len),
            },
            faces: from_raw_parts(self.faces.start, self.faces.len),
            materials: from_raw_parts(self.materials.start, self.materials.len),
            panels: from_raw_parts(self.panels.start, self.panels.len),
            broad_panels: from_raw_parts(self.broad_panels.start, self.broad_panels.len),
            rims: from_raw_parts(self.rims.start, self.rims.len),
        }
    }
}

/// The unit vector from one point to another, and their distance.
#[inline(always)]
pub fn toward(from: DVec3, to: DVec3) -> (Vec3, f64) {
    let distance_m = (to - from).length_squared().sqrt();
    ((to - from).as_vec3() * (1.0 / distance_m as f32), distance_m)
}
