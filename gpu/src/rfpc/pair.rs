//! Finds the range and the amplitude of one target at one pulse.
//!
//! ```text
//! amplitude = weight backscatter (level (unit_range / R)^2)^n
//! ```
//!
//! R is the range, and n is 1 for the field law and 2 for the power law of `docs/task.md`. The target's
//! weight and its class's backscatter already include that power. The result is in units of
//! [`Physics::unit_amplitude`].
//!
//! The range gate, the side that a facet faces and the edges of the beam are all decided in f64. The direct
//! method uses this for every pair, and the fast method wherever f32 is in doubt.

use super::antenna::{kind, Beam};
use super::backscatter::{Class, Segment, POINT};
use super::precise::refine_recip;
use super::table::{Cell, Patterns};
use crate::math::fast_recip;
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use glam::{DMat3, DVec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A target as the kernels read it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Scatterer {
    /// In metres.
    pub position: DVec3,
    /// Its cross-section or area, or the square root for the field law. 0 if it never adds anything.
    pub weight: f32,
    /// Its own phase, in 2^-32 turns.
    pub phase: u32,
    /// Of length 1, or 0 for a point.
    pub normal: DVec3,
    /// Its index in [`Scene::classes`].
    pub class: u32,
    /// Terrain keeps its weight here too, so that `weight` can be 0 while a shadow passes over it.
    pub lit_weight: f32,
}

/// The antenna at one pulse.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PhaseCentre {
    /// In metres.
    pub position: DVec3,
    /// The range that has no phase.
    pub reference_m: f64,
    /// Takes a direction into the antenna's axes.
    pub to_antenna: DMat3,
}

/// The radar, its antenna and its range gate, which are the same for every pair.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Physics {
    /// The antenna.
    pub beam: Beam,
    /// The nearest range that is received.
    pub near_m: f64,
    /// The farthest range that is received.
    pub far_m: f64,
    /// The phase of a metre of range, -2 f / c, at the frequency f of the middle sample, `freq_count / 2`.
    pub turns_per_m: f64,
    /// The change in `turns_per_m` from one sample to the next.
    pub step_turns_per_m: f64,
    /// Samples in a pulse.
    pub freq_count: u32,
    /// 1 for the power law, whose amplitudes are the squares of the field law's, and otherwise 0.
    pub squared: u32,
    /// Amplitudes are summed relative to that of a unit weight on the boresight at this range,
    /// because true ones can be too small for f32.
    pub unit_range_m: f32,
    /// The true amplitude of that unit.
    pub unit_amplitude: f32,
}

impl Physics {
    /// A factor of the amplitude under the task's law, from its value under the field law.
    #[inline(always)]
    pub fn by_law(&self, field: f32) -> f32 {
        if self.squared == 1 {
            field * field
        } else {
            field
        }
    }

    /// The amplitude's factor for the range, from the reciprocal of the range.
    #[inline(always)]
    pub fn falloff(&self, per_m: f32) -> f32 {
        let ratio = self.unit_range_m * per_m;
        self.by_law(ratio * ratio)
    }
}

/// The physics and its tables.
#[derive(Clone, Copy)]
pub struct Scene<'a> {
    /// The radar, its antenna and its range gate.
    pub physics: &'a Physics,
    /// [`POINT`], and then the user's classes.
    pub classes: &'a [Class],
    /// The antenna's tables.
    pub patterns: Patterns<'a>,
}

impl Scene<'_> {
    /// The cosine of a target's incidence along a ray whose length is 1 / `per_m`, and the nearest polynomial.
    ///
    /// One kernel judges whether a polynomial holds, and another uses it. Both must find it here, because a
    /// cosine that is rounded differently may pick a neighbour that holds nowhere.
    #[inline(always)]
    pub fn segment(&self, target: &Scatterer, ray: DVec3, per_m: f64) -> (f32, Segment) {
        let cosine = (-ray.dot(target.normal) * per_m) as f32;
        (cosine, self.classes[target.class as usize].segment(cosine))
    }

    /// The range, and the amplitude over [`Physics::unit_amplitude`].
    #[inline(always)]
    pub fn range_and_amplitude(&self, apc: &PhaseCentre, target: &Scatterer) -> (f64, f32) {
        let physics = self.physics;
        let ray = target.position - apc.position;
        let range = ray.length_squared().sqrt();
        if target.weight == 0.0 || range < physics.near_m || range > physics.far_m {
            return (range, 0.0);
        }
        let per_m = refine_recip(range, fast_recip(range as f32) as f64);
        let mut amplitude = target.weight * physics.falloff(per_m as f32);
        if target.class != POINT {
            let facing = -ray.dot(target.normal);
            if facing <= 0.0 {
                return (range, 0.0);
            }
            let sine = || ray.cross(target.normal).length_squared().sqrt() * per_m;
            amplitude *= self.classes[target.class as usize].amplitude(facing * per_m, sine);
        }
        if physics.beam.kind != kind::NONE {
            amplitude *= physics.by_law(physics.beam.level(self.patterns, apc.to_antenna * ray) as f32);
        }
        (range, amplitude)
    }
}

/// A [`Scene`] in a card's memory, as a kernel's parameter.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct CardScene {
    /// The radar, its antenna and its range gate.
    pub physics: Physics,
    /// `class_count` classes.
    pub classes: *const Class,
    /// `gain_count` gains.
    pub gains: *const f64,
    /// `gain_count` cells.
    pub cells: *const Cell,
    /// The number of classes, which is at least 1.
    pub class_count: u32,
    /// The number of tabulated gains, which is at least 1.
    pub gain_count: u32,
}

impl CardScene {
    /// The scene that this points to.
    ///
    /// # Safety
    /// Call it on the card, while the three tables live there unchanged.
    #[inline(always)]
    pub unsafe fn get(&self) -> Scene<'_> {
        let gains = self.gain_count as usize;
        Scene {
            physics: &self.physics,
            classes: from_raw_parts(self.classes, self.class_count as usize),
            patterns: Patterns::new(from_raw_parts(self.gains, gains), from_raw_parts(self.cells, gains)),
        }
    }
}
