//! How one antenna at one node sees the targets of one tile: their ranges, their backscatter and its gain.
//!
//! Let y be a target's offset from the tile's centre, and a the antenna's. The centre's range is Rc = |a|,
//! and the target lies beyond it by
//!
//! ```text
//! d = s / (R + Rc),   where   s = R^2 - Rc^2 = |y|^2 - 2 a.y
//! ```
//!
//! [`Rough`] estimates d in f32, and [`Leg`] corrects that by one step of Newton's method. Only the residual of
//! that step needs f64, so a range has seven such instructions with any antenna.

use super::aperture::{Narrow, NARROW};
use crate::math::{dot, fast_recip, fast_rsqrt, fast_sqrt, horner};
use crate::rfpc::antenna::{kind, Beam, Bearing};
use crate::rfpc::backscatter::TERMS;
use crate::rfpc::pair::{Scatterer, Scene};
use crate::rfpc::precise::sqrt_and_rsqrt;
use crate::rfpc::table::Patterns;
use crate::rfpc::trip::Pose;
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Stands among the values of [`Beam::kind`] for code that looks the kind up as it runs.
pub const ANY: u32 = NARROW - 1;

/// The points that a tile's terms are measured from during one antenna's subaperture.
#[derive(Clone, Copy)]
pub struct Frame {
    /// The centre of the tile.
    pub centre: DVec3,
    /// That of its parent, if it is of level 0 and so is spread on the parent's cells.
    pub parent: Option<DVec3>,
    /// The origin of the subaperture.
    pub origin: DVec3,
    /// The distance from there to the centre.
    pub distance_m: f64,
}

impl Frame {
    /// The frame with these of its fields.
    #[inline(always)]
    pub fn new(centre: DVec3, parent: Option<DVec3>, origin: DVec3) -> Self {
        Self { centre, parent, origin, distance_m: sqrt_and_rsqrt(centre.distance_squared(origin)).0 }
    }

    /// How far a point lies beyond the centre, as seen from the origin.
    #[inline(always)]
    pub fn beyond_m(&self, point: DVec3) -> f64 {
        sqrt_and_rsqrt(point.distance_squared(self.origin)).0 - self.distance_m
    }
}

/// A target's backscatter as one antenna sees it from the origin of its subaperture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Incidence {
    /// The range times `cosine` less the range times the true cosine of the incidence.
    gap_m: f32,
    /// The backscatter's polynomial, times the target's weight.
    polynomial: [f32; TERMS],
    /// The cosine about which that is expanded.
    cosine: f32,
    /// d.
    beyond_m: f32,
}

impl Incidence {
    /// That of a target which is given this weight.
    #[inline(always)]
    pub fn new(scene: &Scene, frame: &Frame, target: &Scatterer, weight: f32) -> Self {
        let ray = target.position - frame.origin;
        let ((range, per_m), facing) = (sqrt_and_rsqrt(ray.length_squared()), -ray.dot(target.normal));
        let (_, segment) = scene.segment(target, ray, per_m);
        let beyond_m = (range - frame.distance_m) as f32;
        Self {
            gap_m: (frame.distance_m + beyond_m as f64).mul_add(segment.cosine as f64, -facing) as f32,
            polynomial: from_fn(|i| segment.polynomial[i] * weight),
            cosine: segment.cosine,
            beyond_m,
        }
    }
}

/// A target's range from an antenna, less that of the tile's centre.
#[derive(Clone, Copy)]
pub struct Beyond {
    /// d is the sum of this and the correction.
    pub estimate: f32,
    /// What the estimate lacks, or 0 if that is not wanted.
    pub correction: f32,
    /// 1 / R.
    pub per_m: f32,
}

/// The ray from an antenna to a tile's centre, for finding d in f32.
#[derive(Clone, Copy)]
pub struct Rough {
    /// -2 a.
    gradient: Vec3,
    range_m: f32,
}

impl Rough {
    /// Prepares a ray of this length.
    #[inline(always)]
    pub fn new(ray: DVec3, range_m: f64) -> Self {
        Self { gradient: (2.0 * ray).as_vec3(), range_m: range_m as f32 }
    }

    /// `offset` is y, and then its square.
    #[inline(always)]
    pub fn beyond(&self, offset: &[f32; 4]) -> Beyond {
        let rough = dot(self.gradient, Vec3::from_slice(offset)) + offset[3];
        let range_m2 = self.range_m.mul_add(self.range_m, rough);
        let per_m = fast_rsqrt(range_m2);
        Beyond { estimate: rough * fast_recip(range_m2.mul_add(per_m, self.range_m)), correction: 0.0, per_m }
    }
}

/// The same ray, for finding d to the precision that a phase needs.
#[derive(Clone, Copy)]
pub struct Leg {
    /// -2 a, and then 2 Rc.
    gradient: [f64; 4],
    rough: Rough,
}

impl Leg {
    /// Prepares a ray of this length.
    #[inline(always)]
    pub fn new(ray: DVec3, range_m: f64) -> Self {
        Self {
            gradient: [2.0 * ray.x, 2.0 * ray.y, 2.0 * ray.z, 2.0 * range_m],
            rough: Rough::new(ray, range_m),
        }
    }

    /// Both offsets are y, and then its square.
    #[inline(always)]
    pub fn beyond(&self, [x, y, z, square]: [f64; 4], offset_f32: &[f32; 4]) -> Beyond {
        let (Beyond { estimate, per_m, .. }, [gx, gy, gz, twice_range]) =
            (self.rough.beyond(offset_f32), self.gradient);
        let s = gx.mul_add(x, gy.mul_add(y, gz.mul_add(z, square)));
        let residual = (estimate as f64 + twice_range).mul_add(-(estimate as f64), s);
        Beyond { estimate, correction: 0.5 * per_m * residual as f32, per_m }
    }
}

/// An antenna as it looks at a tile whose targets have smooth amplitudes. `BEAM` is its kind, or [`NARROW`], or
/// [`ANY`].
#[derive(Clone, Copy)]
pub struct Look<const BEAM: u32> {
    /// The antenna's offset from the origin, and how much farther the centre is from it.
    travel: Vec3,
    farther_m: f32,
    /// The rows of the matrix that takes an offset into the antenna's axes, and the centre in those axes.
    to_antenna: [Vec3; 3],
    bearing: Bearing,
    /// What takes their place for [`NARROW`].
    narrow: Narrow,
}

impl<const BEAM: u32> Look<BEAM> {
    /// Prepares an antenna that is `range_m` from the frame's centre.
    #[inline(always)]
    pub fn new(beam: &Beam, frame: &Frame, pose: &Pose, range_m: f64) -> Self {
        let ray = frame.centre - pose.position;
        Self {
            travel: (pose.position - frame.origin).as_vec3(),
            farther_m: (range_m - frame.distance_m) as f32,
            to_antenna: from_fn(|i| pose.to_antenna.row(i).as_vec3()),
            bearing: match Self::kind(beam) {
                kind::APERTURE => beam.bearing::<{ kind::APERTURE }>(pose.to_antenna * ray),
                _ => beam.bearing::<{ kind::SINC }>(pose.to_antenna * ray),
            },
            narrow: Narrow::new(beam, &pose.to_antenna, ray, range_m),
        }
    }

    #[inline(always)]
    fn kind(beam: &Beam) -> u32 {
        if BEAM == ANY {
            beam.kind
        } else {
            BEAM
        }
    }

    /// A target's weight times its backscatter.
    #[inline(always)]
    pub fn backscatter(&self, target: &Incidence, normal: [f32; 3], beyond: Beyond) -> f32 {
        // The gap is built from what has changed since the origin, so nothing large cancels in f32.
        let farther_m = (beyond.estimate - target.beyond_m) + (beyond.correction + self.farther_m);
        let gap_m = farther_m.mul_add(target.cosine, target.gap_m) - dot(self.travel, normal.into());
        horner(gap_m * beyond.per_m, target.polynomial)
    }

    #[inline(always)]
    fn seen(&self, offset: Vec3) -> Vec3 {
        let [u, v, w] = self.to_antenna;
        Vec3::new(dot(u, offset), dot(v, offset), dot(w, offset))
    }

    /// The antenna's level towards a target at this offset.
    #[inline(always)]
    pub fn level(&self, beam: &Beam, patterns: Patterns, offset: Vec3, beyond: Beyond) -> f32 {
        let (bearing, seen) = (&self.bearing, self.seen(offset));
        // A smooth target needs no guard, but the quick way of all but an aperture holds only at small angles.
        match Self::kind(beam) {
            kind::NONE => 1.0,
            NARROW if BEAM == NARROW => {
                let field = self.narrow.field(offset, beyond.estimate, beyond.per_m);
                field * field
            }
            kind::APERTURE => beam.level_near::<{ kind::APERTURE }>(patterns, bearing, seen),
            kind::SINC => {
                beam.guarded_level_near::<{ kind::SINC }>(patterns, bearing, seen, Vec3::ZERO).value
            }
            kind::TABLE => {
                beam.guarded_level_near::<{ kind::TABLE }>(patterns, bearing, seen, Vec3::ZERO).value
            }
            _ => beam.guarded_level_near::<{ kind::TWO_TABLES }>(patterns, bearing, seen, Vec3::ZERO).value,
        }
    }

    /// The root of that level, as [`Beam::field`] gives it.
    #[inline(always)]
    pub fn field(&self, beam: &Beam, patterns: Patterns, offset: Vec3, beyond: Beyond) -> f32 {
        match Self::kind(beam) {
            kind::NONE => 1.0,
            NARROW if BEAM == NARROW => {
                beam.with_its_sign(self.narrow.field(offset, beyond.estimate, beyond.per_m))
            }
            kind::APERTURE => beam.with_its_sign(beam.aperture_field_near(&self.bearing, self.seen(offset))),
            _ => fast_sqrt(self.level(beam, patterns, offset, beyond)),
        }
    }
}
