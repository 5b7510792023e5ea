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

use super::antenna::{kind, Beam};
use super::backscatter::POINT;
use super::pair::{geometry, Scatterer, Scene};
use super::precise::sqrt_and_rsqrt;
use super::variation::{Levels, Variation};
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

/// A target as seen from the origin of a subaperture.
#[derive(Clone, Copy)]
pub(super) struct Polar {
    pub distance_m: f64,
    pub per_m: f64,
    /// In the subaperture's frame.
    pub direction: DVec3,
}

impl Subaperture {
    #[inline(always)]
    pub(super) fn polar(&self, point: DVec3) -> Polar {
        let ray = point - self.origin;
        let (distance_m, per_m) = sqrt_and_rsqrt(ray.length_squared());
        Polar { distance_m, per_m, direction: self.frame.transpose() * ray * per_m }
    }

    /// This is a, about half the angle that the track covers as the target sees it. The bounds on the beam
    /// and on the incidence are used only below a half.
    #[inline(always)]
    fn angle(&self, polar: &Polar) -> f32 {
        (self.radius_m * polar.per_m) as f32
    }

    /// The least and the greatest range of a target.
    #[inline(always)]
    fn ranges_m(&self, polar: &Polar) -> [f64; 2] {
        // This margin is far above the rounding of a range in f64, and far below the width of any gate.
        let slack = 1e-12 * polar.distance_m;
        let first_order = self.extent_m.dot(polar.direction.abs()).min(self.radius_m) + slack;
        let second_order = self.radius_m * self.angle(polar).min(2.0) as f64;
        [
            polar.distance_m - first_order,
            polar.distance_m + (first_order + second_order).min(self.radius_m + slack),
        ]
    }

    /// A target's direction in the antenna's axes, unless it is too near for `beam_drift` to hold.
    #[inline(always)]
    fn seen(&self, polar: &Polar) -> Option<Vec3> {
        (self.angle(polar) < 0.5).then(|| (self.to_antenna * (self.frame * polar.direction)).as_vec3())
    }

    /// How a facet's backscatter varies.
    #[inline(always)]
    fn of_incidence(&self, scene: &Scene, target: &Scatterer, polar: &Polar) -> Variation {
        let (normal, direction) =
            ((self.frame.transpose() * target.normal).as_vec3(), polar.direction.as_vec3());
        let (cosine, segment) = scene.segment(target, target.position - self.origin, polar.per_m);
        // The cosine changes by at most its first-order term, the remainder, and a margin for f32.
        let slope = (self.extent_m * polar.per_m).as_vec3().dot((normal + cosine * direction).abs());
        let (angle, is_far) = (self.angle(polar), self.angle(polar) < 0.5);
        let ratio = angle * fast_recip(1.0 - angle);
        let change = slope + 0.6 * ratio * ratio + 1e-6;
        if is_far && cosine + change < 0.0 {
            Variation::Zero
        } else if is_far && cosine > change && (segment.cosine - cosine).abs() + change <= segment.reach {
            Variation::Smooth
        } else {
            Variation::NeedsF64
        }
    }

    /// How a target's amplitude varies over the subaperture of one antenna, if its range stays within these.
    #[inline(always)]
    fn within(&self, scene: &Scene, target: &Scatterer, polar: &Polar, ranges_m: [f64; 2]) -> Variation {
        let mut variation = of_gate(scene, ranges_m);
        if target.weight == 0.0 || variation == Variation::Zero {
            return Variation::Zero;
        }
        if scene.physics.beam.kind != kind::NONE {
            variation = variation.max(match self.seen(polar) {
                Some(seen) => scene.physics.beam.variation(scene.patterns, seen, self.beam_drift),
                None => Variation::Abrupt,
            });
        }
        if target.class != POINT {
            variation = variation.max(self.of_incidence(scene, target, polar));
        }
        variation
    }

    /// How a target's amplitude varies over a monostatic subaperture.
    #[inline(always)]
    pub(super) fn variation(&self, scene: &Scene, target: &Scatterer, polar: &Polar) -> Variation {
        self.within(scene, target, polar, self.ranges_m(polar))
    }
}

/// What the gate does to a target whose range stays within these.
#[inline(always)]
fn of_gate(Scene { physics, .. }: &Scene, [nearest, farthest]: [f64; 2]) -> Variation {
    if farthest < physics.near_m || nearest > physics.far_m {
        Variation::Zero
    } else if physics.near_m <= nearest.max(0.0) && farthest <= physics.far_m {
        Variation::Smooth
    } else {
        Variation::Abrupt
    }
}

/// Where the transmitter and the receiver are during some pulses.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Subapertures {
    /// The second also holds every place at which an echo arrives. If monostatic, both are the same.
    pub of_antennas: [Subaperture; 2],
    /// 1 if the second differs from the first.
    pub is_two: u32,
    /// The receiver's greatest speed over that of light, while a pulse is in flight.
    pub lag: f32,
}

impl Subapertures {
    /// The mean of some figure over the two antennas.
    #[inline(always)]
    pub fn mean(&self, of: impl Fn(&Subaperture) -> f32) -> f32 {
        let first = of(&self.of_antennas[0]);
        if self.is_two == 0 {
            first
        } else {
            0.5 * (first + of(&self.of_antennas[1]))
        }
    }

    /// How a target's amplitude varies. `geometry` is that of the scene's physics.
    #[inline(always)]
    pub(super) fn variation(&self, scene: &Scene, target: &Scatterer, geometry: u32) -> Variation {
        let [sending, receiving] = &self.of_antennas;
        let sent = sending.polar(target.position);
        if geometry == geometry::MONOSTATIC {
            return sending.variation(scene, target, &sent);
        }
        let received = receiving.polar(target.position);
        let (outward, back) = (sending.ranges_m(&sent), receiving.ranges_m(&received));
        let ranges_m = [0.5 * (outward[0] + back[0]), 0.5 * (outward[1] + back[1])];
        if geometry == geometry::IN_FLIGHT {
            return sending.within(scene, target, &sent, ranges_m);
        }
        let (physics, mut variation) = (scene.physics, of_gate(scene, ranges_m));
        let levels = |of: &Subaperture, beam: &Beam, polar: &Polar| match of.seen(polar) {
            Some(seen) => beam.levels_of_two(scene.patterns, seen, of.beam_drift, physics.squared == 1),
            None if beam.kind == kind::NONE => Levels { lowest: 1.0, highest: 1.0 },
            None => Levels::ABRUPT,
        };
        let both = levels(sending, &physics.beam, &sent).and(levels(receiving, &physics.receiver, &received));
        variation = variation.max(both.variation(physics.joint_cutoff_f32()));
        if target.class != POINT {
            variation = variation.max(sending.of_incidence(scene, target, &sent));
            variation = variation.max(receiving.of_incidence(scene, target, &received));
        }
        variation
    }
}
