//! What a tracer needs of a radar, and the ways from a point to its antennas.
//!
//! Near a part of a body, the ground is a plane. An antenna then has an image below it, so a point has two ways to
//! each: straight, and off the ground. The four pairs of ways give a wall's double bounce with no ray on the ground.

use super::body::Body;
use super::bvh::Ray;
use super::field::{mirrored, Field, Material};
use super::path::Path;
use crate::math::{cross, dot};
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The number of the antenna that sends.
pub const TRANSMITTER: usize = 0;
/// The number of the antenna that receives.
pub const RECEIVER: usize = 1;

/// The ground under a part.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Plane {
    /// Any point of it.
    pub point: DVec3,
    /// Upward and of length 1, or 0 if there is no ground.
    pub normal: Vec3,
    /// Its index in [`Body::materials`].
    pub material: u32,
    /// Fills the size to a multiple of 16.
    pub padding: [u32; 2],
}

impl Plane {
    /// How far a point is above it.
    #[inline(always)]
    pub fn height_m(&self, point: DVec3) -> f64 {
        (point - self.point).dot(self.normal.as_dvec3())
    }
}

/// An antenna, as it is seen from some point.
#[derive(Clone, Copy)]
pub struct Sight {
    /// The unit vector towards it.
    pub toward: Vec3,
    /// What a ray must cross to get there.
    pub distance_m: f32,
    /// That distance, less any constant.
    pub length_m: f64,
}

/// Two antennas with `N` polarisations each, which collect paths.
pub trait Radar<const N: usize> {
    /// The [`TRANSMITTER`] or the [`RECEIVER`], from a point.
    fn sight(&self, antenna: usize, point: DVec3) -> Sight;

    /// The unit vectors of an antenna's polarisations, where it is seen in this direction.
    fn polarisations(&self, antenna: usize, toward: Vec3) -> [Vec3; N];

    /// Whether the two antennas are at one place.
    fn is_monostatic(&self) -> bool;

    /// The ground under a part, if it has any.
    fn ground(&self, part: u32) -> Option<Plane>;

    /// Rays that have gone this far since their site are given up.
    fn longest_m(&self) -> f32;

    /// Prepares for the paths that start at a site, and says whether they are wanted.
    fn start(&mut self, site: DVec3) -> bool;

    /// Takes a path, with `amplitudes[sent][received]`.
    fn receive(&mut self, path: &Path, amplitudes: [[Complex32; N]; N]);

    /// Is told of each ray, and of whether it only asks if anything is in the way.
    #[inline(always)]
    fn note(&mut self, _ray: &Ray, _is_shadow: bool) {}
}

/// The unit vector from one point to another, and their distance.
#[inline(always)]
pub fn toward(from: DVec3, to: DVec3) -> (Vec3, f64) {
    let distance_m = (to - from).length_squared().sqrt();
    ((to - from).as_vec3() * (1.0 / distance_m as f32), distance_m)
}

/// H and V for an antenna that is seen in this direction, as `docs/polarisation.md` defines them.
#[inline(always)]
pub fn h_and_v(up: Vec3, toward: Vec3) -> [Vec3; 2] {
    let mut h = cross(toward, up);
    // Straight above a point, any direction across the line of sight will do.
    if dot(h, h) < 1e-12 {
        h = cross(toward, if up.x.abs() < 0.9 { Vec3::X } else { Vec3::Y });
    }
    let h = h * (1.0 / dot(h, h).sqrt());
    [h, cross(h, toward)]
}

/// A way between a point and an antenna. A wave takes it alike in either direction.
#[derive(Clone, Copy)]
pub struct Way {
    antenna: usize,
    /// The antenna from the point, or from the point's image.
    sight: Sight,
    /// The unit vector along which it leaves the point.
    pub toward: Vec3,
    /// How far it goes before it meets the ground, or 0 if it is straight.
    ground_m: f32,
}

impl Way {
    /// The way from a point to an antenna, which is off a ground if one is given. There may be none.
    #[inline(always)]
    pub fn new<const N: usize>(
        body: &Body,
        radar: &impl Radar<N>,
        antenna: usize,
        point: DVec3,
        ground: Option<Plane>,
    ) -> Option<Self> {
        let (normal, height_m) =
            ground.map_or((Vec3::ZERO, 0.0), |ground| (ground.normal, ground.height_m(point)));
        let sight = radar.sight(antenna, point - normal.as_dvec3() * (2.0 * height_m));
        if ground.is_none() {
            return Some(Self { antenna, sight, toward: sight.toward, ground_m: 0.0 });
        }
        let (rise, height_m) = (dot(sight.toward, normal), height_m as f32);
        (height_m > 2.0 * body.measure.touch_m && rise * sight.distance_m > height_m).then(|| Self {
            antenna,
            sight,
            toward: mirrored(sight.toward, normal),
            ground_m: height_m / rise,
        })
    }

    /// Its length, less the radar's constant.
    #[inline(always)]
    pub fn length_m(&self) -> f64 {
        self.sight.length_m
    }

    /// Whether no face is in it. `start` is a ray from the point, whose direction and end do not matter.
    #[inline(always)]
    pub fn is_clear<const N: usize>(&self, body: &Body, radar: &mut impl Radar<N>, start: Ray) -> bool {
        let mut is_last = self.ground_m == 0.0;
        let far_m = if is_last { self.sight.distance_m } else { self.ground_m };
        let mut ray = Ray { direction: self.toward, far_m, ..start };
        loop {
            radar.note(&ray, true);
            if body.tree.blocks(&ray) {
                return false;
            }
            if is_last {
                return true;
            }
            let (origin, far_m) =
                (ray.origin + ray.direction * self.ground_m, self.sight.distance_m - self.ground_m);
            (ray, is_last) =
                (Ray { origin, direction: self.sight.toward, near_m: 0.0, far_m, first_twin: 0 }, true);
        }
    }

    /// The field that each of the antenna's polarisations gives at the point, and what roughness takes from it. By
    /// reciprocity, these are also what the antenna hears of a wave that leaves the point.
    #[inline(always)]
    pub fn fields<const N: usize>(
        &self,
        body: &Body,
        radar: &impl Radar<N>,
        ground: Option<Plane>,
    ) -> ([Field; N], f32) {
        let (vectors, mut fields) =
            (radar.polarisations(self.antenna, self.sight.toward), [Field::real(Vec3::ZERO); N]);
        for i in 0..N {
            fields[i] = Field::real(vectors[i]);
        }
        let Some(Plane { normal, material, .. }) = ground else { return (fields, 0.0) };
        let (material, cosine) = (body.material(material), dot(self.sight.toward, normal));
        (material.reflect(fields, -self.sight.toward, normal), roughness_m2(&material, cosine, cosine))
    }
}

/// What a rough surface takes from a wave that comes and goes at these cosines, as [`Path::roughness_m2`]. It is the
/// mean of exp(j k z (the sum of the cosines)) over Gaussian heights z.
#[inline(always)]
pub fn roughness_m2(material: &Material, first: f32, second: f32) -> f32 {
    0.5 * material.roughness_m2 * (first + second) * (first + second)
}
