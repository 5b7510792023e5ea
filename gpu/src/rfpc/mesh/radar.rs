//! What a tracer needs of a radar, and the ways from a point to its antennas.
//!
//! Near a part of a body, the ground is a plane. An antenna then has an image below it, so a point has two ways to
//! each: straight, and off the ground. The four pairs of ways give a wall's double bounce with no ray on the ground.

use super::body::Body;
use super::bvh::{Ray, NO_FACE};
use super::field::{mirrored, Field, Material};
use super::path::Path;
use super::shaft::{Line, Width};
use crate::math::{cross, dot, greater};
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

/// There is no `Option` of a plane or of a way, because in a kernel's loops an empty one would keep its registers.
impl Plane {
    /// No ground.
    pub const NONE: Self = Self { point: DVec3::ZERO, normal: Vec3::ZERO, material: 0, padding: [0; 2] };

    /// Whether it is a ground.
    #[inline(always)]
    pub fn exists(&self) -> bool {
        self.normal != Vec3::ZERO
    }

    /// How far a point is above it, or 0 if there is no ground.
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

    /// Whether both are surely outside every solid.
    fn is_outside(&self) -> bool;

    /// The direction towards it, if that is the same from everywhere.
    #[inline(always)]
    fn far_away(&self) -> Option<Vec3> {
        None
    }

    /// The ground under a part, which may be [`Plane::NONE`].
    fn ground(&self, part: u32) -> Plane;

    /// The ground that a way from a part takes: none for way 0, which is straight, and the part's own for way 1.
    #[inline(always)]
    fn ground_of_way(&self, part: u32, way: u32) -> Plane {
        if way == 1 {
            self.ground(part)
        } else {
            Plane::NONE
        }
    }

    /// How many ways a part may have to an antenna.
    #[inline(always)]
    fn way_count(&self, part: u32) -> u32 {
        1 + self.ground(part).exists() as u32
    }

    /// Rays that have gone this far since their site are given up.
    fn longest_m(&self) -> f32;

    /// It takes no path that has a greater [spread](Path::spread_m).
    fn widest_m(&self) -> f32;

    /// Prepares for the paths that start at a site, and says whether they are wanted.
    fn start(&mut self, site: DVec3) -> bool;

    /// Takes a path, with `amplitudes[sent][received]`.
    fn receive(&mut self, path: &Path, amplitudes: [[Complex32; N]; N]);

    /// Is told of each ray, and of whether it only asks if anything is in the way.
    #[inline(always)]
    fn note(&mut self, _ray: &Ray, _is_shadow: bool) {}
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
    /// Whether both of its ends are above that ground.
    pub exists: bool,
}

impl Way {
    /// The way from a point to an antenna, which is off the ground if there is one.
    #[inline(always)]
    pub fn new<const N: usize>(
        body: &Body,
        radar: &impl Radar<N>,
        antenna: usize,
        point: DVec3,
        ground: &Plane,
    ) -> Self {
        if !ground.exists() {
            let sight = radar.sight(antenna, point);
            return Self { antenna, sight, toward: sight.toward, ground_m: 0.0, exists: true };
        }
        let (normal, height_m) = (ground.normal, ground.height_m(point));
        let sight = radar.sight(antenna, point - normal.as_dvec3() * (2.0 * height_m));
        let (rise, height_m) = (dot(sight.toward, normal), height_m as f32);
        let exists = height_m > 2.0 * body.measure.touch_m && rise * sight.distance_m > height_m;
        Self { antenna, sight, toward: mirrored(sight.toward, normal), ground_m: height_m / rise, exists }
    }

    /// Its length, less the radar's constant.
    #[inline(always)]
    pub fn length_m(&self) -> f64 {
        self.sight.length_m
    }

    /// Whether no face is in it, once it is shifted a little from its point. Its ray leaves a face at this cosine, and
    /// has this [`Ray::first_twin`]. A line that comes with the answer must split the beam first.
    #[inline(always)]
    pub fn is_clear<const N: usize>(
        &self,
        body: &Body,
        radar: &mut impl Radar<N>,
        (point, shift): (DVec3, Vec3),
        cosine: f32,
        first_twin: u32,
        mut width: Width,
    ) -> (bool, Line) {
        // The turn at the ground is along its normal.
        let (mut is_last, turn) = (self.ground_m == 0.0, self.sight.toward - self.toward);
        let far_m = match is_last {
            true => self.sight.distance_m,
            false => greater(self.ground_m + 2.0 * dot(shift, turn) / dot(turn, turn), 0.0),
        };
        let mut ray = Ray { first_twin, ..body.ray(point + shift.as_dvec3(), self.toward, cosine, far_m) };
        loop {
            radar.note(&ray, true);
            let end = if is_last { ray.direction } else { turn * (1.0 / dot(turn, turn).sqrt()) };
            let (face, line) = body.cast::<true>(&ray, width, end);
            if is_last || face != NO_FACE || line.cuts() {
                return (face == NO_FACE, line);
            }
            for i in 0..2 {
                width.corners[i] -= ray.direction * (dot(width.corners[i], turn) / dot(ray.direction, turn));
            }
            // Where the ray meets the ground at once, it is still on its face.
            ray.origin += ray.direction * ray.far_m;
            (ray.direction, ray.far_m) = (self.sight.toward, self.sight.distance_m - ray.far_m);
            (ray.first_twin, is_last) = (0, true);
        }
    }

    /// The field that each of the antenna's polarisations gives at the point, and what roughness takes from it. By
    /// reciprocity, these are also what the antenna hears of a wave that leaves the point.
    #[inline(always)]
    pub fn fields<const N: usize>(
        &self,
        body: &Body,
        radar: &impl Radar<N>,
        ground: &Plane,
    ) -> ([Field; N], f32) {
        let (vectors, mut fields) =
            (radar.polarisations(self.antenna, self.sight.toward), [Field::real(Vec3::ZERO); N]);
        for i in 0..N {
            fields[i] = Field::real(vectors[i]);
        }
        if !ground.exists() {
            return (fields, 0.0);
        }
        let Plane { normal, material, .. } = *ground;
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
