//! Describes a subaperture, and bounds how a target's amplitude varies while the antenna flies along it.
//!
//! Let the target lie at the distance r in the direction u from the subaperture's origin, and a pulse at the
//! offset D, with a = |D| / r. Expanding in D bounds the range R and the cosine of the incidence:
//!
//! ```text
//! r - D.u  <=  R  <=  r - D.u + |D| a / 2
//! |cosine - c - D.(n + c u) / r|  <=  0.6 a^2 / (1 - a)^2   for a < 1/2
//! ```
//!
//! where n is the facet's normal, and c = -n.u is the cosine at the origin. The second holds because a unit
//! vector's second derivative is at most 1.16 / R^2, which leaves a remainder of 0.58 a^2 / (1 - a)^2.

use super::antenna::kind;
use super::backscatter::POINT;
use super::pair::{Scatterer, Scene};
use super::variation::Variation;
use crate::math::fast_recip;
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3, Vec3};

/// Bounds on where the antenna is, and on how it turns, during the pulses of a subaperture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subaperture {
    /// The middle of the track.
    pub origin: DVec3,
    /// Three axes at right angles, as columns. The first is along the track.
    pub frame: DMat3,
    /// How far the track goes from `origin` along each of those axes.
    pub extent_m: DVec3,
    /// How far the track goes from `origin` in any direction.
    pub radius_m: f64,
    /// The antenna's axes at the middle pulse.
    pub to_antenna: DMat3,
    /// How far each component of a target's unit direction, in the antenna's axes, can move from its value at
    /// `origin`.
    pub beam_drift: Vec3,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

impl Subaperture {
    /// How a target's amplitude varies over the subaperture. `direction` is in the subaperture's frame, and
    /// `per_m` is the reciprocal of the distance.
    #[inline(always)]
    pub(super) fn variation(
        &self,
        scene: &Scene,
        target: &Scatterer,
        [distance, per_m]: [f64; 2],
        direction: DVec3,
    ) -> Variation {
        let physics = scene.physics;
        if target.weight == 0.0 {
            return Variation::Zero;
        }
        // This is a, about half the angle that the track covers as the target sees it. The bounds on the beam
        // and on the incidence are used only below a half.
        let angle = (self.radius_m * per_m) as f32;
        let is_far = angle < 0.5;

        // This margin is far above the rounding of a range in f64, and far below the width of any gate.
        let slack = 1e-12 * distance;
        let first_order = self.extent_m.dot(direction.abs()).min(self.radius_m) + slack;
        let second_order = self.radius_m * angle.min(2.0) as f64;
        let (nearest, farthest) =
            (distance - first_order, distance + (first_order + second_order).min(self.radius_m + slack));
        if farthest < physics.near_m || nearest > physics.far_m {
            return Variation::Zero;
        }
        let inside = physics.near_m <= nearest.max(0.0) && farthest <= physics.far_m;
        let mut variation = if inside { Variation::Smooth } else { Variation::Abrupt };

        if physics.beam.kind != kind::NONE {
            let seen = (self.to_antenna * (self.frame * direction)).as_vec3();
            variation = variation.max(if is_far {
                physics.beam.variation(scene.patterns, seen, self.beam_drift)
            } else {
                Variation::Abrupt
            });
        }
        if target.class != POINT {
            let (normal, direction) =
                ((self.frame.transpose() * target.normal).as_vec3(), direction.as_vec3());
            let (cosine, segment) = scene.segment(target, target.position - self.origin, per_m);
            // The cosine changes by at most its first-order term, the remainder, and a margin for f32.
            let slope = (self.extent_m * per_m).as_vec3().dot((normal + cosine * direction).abs());
            let ratio = angle * fast_recip(1.0 - angle);
            let change = slope + 0.6 * ratio * ratio + 1e-6;
            if is_far && cosine + change < 0.0 {
                return Variation::Zero;
            }
            if !(is_far && cosine > change && (segment.cosine - cosine).abs() + change <= segment.reach) {
                variation = variation.max(Variation::NeedsF64);
            }
        }
        variation
    }
}
