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
//! With two antennas, or in flight, R is half the path of [`trip`], and R^2 the product of its two
//! legs. Two antennas have the product of their fields for the level, and the geometric mean of their two
//! backscatters.
//!
//! The range gate, the side that a facet faces and the edges of the beam are all decided in f64. The direct
//! method uses this for every pair, and the fast method wherever f32 is in doubt.

use super::antenna::{kind, Beam};
use super::backscatter::{Class, Segment, POINT};
use super::precise::{refine_recip, rsqrt};
use super::table::{Cell, Patterns};
use super::trip::{self, Pose, Reception};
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

/// The transmitter at one pulse, and how that pulse comes back.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct PhaseCentre {
    /// In metres.
    pub position: DVec3,
    /// The range that has no phase.
    pub reference_m: f64,
    /// Takes a direction into the antenna's axes.
    pub to_antenna: DMat3,
    /// The receiver, and the times.
    pub reception: Reception,
}

impl PhaseCentre {
    /// The transmitter for 0, and the receiver for 1.
    #[inline(always)]
    pub fn pose(&self, antenna: usize) -> Pose {
        if antenna == 0 || self.reception.kind == trip::kind::MONOSTATIC {
            Pose { position: self.position, to_antenna: self.to_antenna }
        } else {
            self.reception.receiver
        }
    }

    /// The range of a point that stands still, which is half its path.
    #[inline(always)]
    pub fn range_m(&self, point: DVec3) -> f64 {
        self.reception.trip(self.position, point).range_m()
    }
}

/// The values of [`Physics::geometry`].
pub mod geometry {
    /// One antenna, which stands still during a pulse.
    pub const MONOSTATIC: u32 = 0;
    /// One antenna, which flies on.
    pub const IN_FLIGHT: u32 = 1;
    /// Two antennas, which may.
    pub const BISTATIC: u32 = 2;
}

/// The radar, its antenna and its range gate, which are the same for every pair.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Physics {
    /// The antenna. If there are two, it is the transmitter as it would be alone.
    pub beam: Beam,
    /// The second antenna, likewise. The level of the two is the product of their [fields](Beam::field).
    pub receiver: Beam,
    /// That level counts as zero below this. Neither of the two has a cutoff of its own.
    pub joint_cutoff: f64,
    /// One of [`geometry`].
    pub geometry: u32,
    /// 1 if each target is followed by a second [`Scatterer`] with no weight, whose position is its velocity.
    pub has_velocities: u32,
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
    /// Whether [`Scene::range_and_amplitude`] holds, and the NUFFT's bins.
    #[inline(always)]
    pub fn is_plain(&self) -> bool {
        self.geometry == geometry::MONOSTATIC && self.has_velocities == 0
    }

    /// A joint level in f32 is surely cut off below the first of these, and surely not from the second up. The
    /// margin is that of [`Beam::cutoff_f32`].
    #[inline(always)]
    pub fn joint_cutoff_f32(&self) -> [f32; 2] {
        [self.joint_cutoff as f32 * (1.0 - 3e-5), self.joint_cutoff as f32 * (1.0 + 3e-5)]
    }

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

    /// The range, and the amplitude over [`Physics::unit_amplitude`], if the physics is [plain](Physics::is_plain).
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

    /// The same for any physics, and a target with any velocity.
    #[inline(always)]
    pub fn follow(&self, apc: &PhaseCentre, target: &Scatterer, velocity: DVec3) -> (f64, f32) {
        let physics = self.physics;
        let point = apc.reception.meeting(apc.position, target.position, velocity);
        let trip = apc.reception.trip(apc.position, point);
        let range = trip.range_m();
        if target.weight == 0.0 || range < physics.near_m || range > physics.far_m {
            return (range, 0.0);
        }
        let is_bistatic = physics.geometry == geometry::BISTATIC;
        let (mut backscatter, mut level, mut antenna) = (1.0, 1.0, 0);
        while antenna < 1 + is_bistatic as u32 {
            let pose = apc.pose(antenna as usize);
            let ray = point - pose.position;
            if target.class != POINT {
                let (facing, per_m) = (-ray.dot(target.normal), rsqrt(ray.length_squared()));
                if facing <= 0.0 {
                    return (range, 0.0);
                }
                let sine = || ray.cross(target.normal).length_squared().sqrt() * per_m;
                backscatter *= self.classes[target.class as usize].amplitude(facing * per_m, sine) as f64;
            }
            let beam = if antenna == 0 { &physics.beam } else { &physics.receiver };
            if beam.kind != kind::NONE {
                level *= beam.field(self.patterns, pose.to_antenna * ray);
            }
            antenna += 1;
        }
        let (backscatter, level) =
            if is_bistatic { (backscatter.sqrt(), level) } else { (backscatter, level * level) };
        if level.abs() < physics.joint_cutoff {
            return (range, 0.0);
        }
        let unit_m = physics.unit_range_m as f64;
        let field = (level * (unit_m * unit_m) / (trip.outward_m * trip.back_m)) as f32;
        // A target that lies at an antenna has no finite echo.
        let weight = if trip.outward_m.min(trip.back_m) < 1e-14 { f32::INFINITY } else { target.weight };
        (range, weight * physics.by_law(field) * backscatter as f32)
    }

    /// [`Scene::follow`] for one of a chunk's targets, which `load` gives by their index.
    #[inline(always)]
    pub fn follow_nth(
        &self,
        apc: &PhaseCentre,
        index: usize,
        load: impl Fn(usize) -> Scatterer,
    ) -> (f64, f32) {
        let target = load(index);
        if target.weight == 0.0 {
            return (0.0, 0.0);
        }
        self.follow(
            apc,
            &target,
            if self.physics.has_velocities == 1 { load(index + 1).position } else { DVec3::ZERO },
        )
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
