//! Finds what one target adds to its tile's profile at one node.
//!
//! Let y be the target's offset from the tile's centre, and a the antenna's. The centre's range is Rc = |a|,
//! and the target lies beyond it by
//!
//! ```text
//! d = s / (R + Rc),   where   s = R^2 - Rc^2 = |y|^2 - 2 a.y
//! ```
//!
//! [`Smooth`] finds an estimate of d in f32, and corrects it by one step of Newton's method. Only the residual
//! of that step needs f64, so a pair has seven such instructions with any antenna. [`Exact`] serves the top
//! level, whose targets may meet an edge that only f64 can place.

use super::aperture::{Narrow, NARROW};
use super::link::Link;
use super::taps::SPREAD_TAPS;
use super::{Node, Sampling};
use crate::math::{dot, fast_recip, fast_rsqrt, fixed_turns, horner, phasor, split, turns_phasor};
use crate::rfpc::antenna::{kind, Bearing};
use crate::rfpc::backscatter::TERMS;
use crate::rfpc::pair::{PhaseCentre, Scatterer, Scene};
use crate::rfpc::precise::{remainder, sqrt_and_rsqrt, ROUND};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// What a target adds to a profile, and where.
#[derive(Clone, Copy)]
pub struct Term {
    /// The first cell that it adds to, counted from the tile's centre.
    pub first_cell: i32,
    /// The fraction of its place, as [`taps`](super::taps) defines it.
    pub fraction: f32,
    /// Its amplitude and its phase at the middle frequency.
    pub value: Complex32,
}

/// The points that a tile's terms are measured from during a subaperture.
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

/// A target with everything that is the same at all the nodes of a subaperture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Staged {
    /// y, and then its square.
    pub offset: [f64; 4],
    /// The same in f32.
    pub offset_f32: [f32; 4],
    /// The facet's normal.
    pub normal: [f32; 3],
    /// The range times `cosine` less the range times the true cosine of the incidence, from the origin.
    pub gap_m: f32,
    /// The backscatter's polynomial, times the target's weight.
    pub polynomial: [f32; TERMS],
    /// The cosine about which that is expanded.
    pub cosine: f32,
    /// The target's own phase.
    pub turns: f32,
    /// d, from the origin.
    pub beyond_m: f32,
}

impl Staged {
    /// Stages the chunk's target number `index`.
    #[inline(always)]
    pub fn new(scene: &Scene, frame: &Frame, target: &Scatterer, index: u32) -> Self {
        let (offset, ray) = (target.position - frame.centre, target.position - frame.origin);
        let ((range, per_m), facing) = (sqrt_and_rsqrt(ray.length_squared()), -ray.dot(target.normal));
        let (_, segment) = scene.segment(target, ray, per_m);
        let beyond_m = (range - frame.distance_m) as f32;
        // Every other target gets half a turn more and the opposite sign, so that the bias of the card's sine
        // and cosine cancels.
        let weight = if index.is_multiple_of(2) { target.weight } else { -target.weight };
        let phase = target.phase.wrapping_add(index << 31);
        let offset = [offset.x, offset.y, offset.z, offset.length_squared()];
        Self {
            offset,
            offset_f32: from_fn(|i| offset[i] as f32),
            normal: target.normal.as_vec3().to_array(),
            gap_m: (frame.distance_m + beyond_m as f64).mul_add(segment.cosine as f64, -facing) as f32,
            polynomial: from_fn(|i| segment.polynomial[i] * weight),
            cosine: segment.cosine,
            turns: phase as i32 as f32 / (1u64 << 32) as f32,
            beyond_m,
        }
    }
}

/// A node as it sees the targets of one tile, whose amplitudes are smooth. `BEAM` is the antenna's
/// kind, or [`NARROW`].
#[derive(Clone, Copy)]
pub struct Smooth<const BEAM: u32> {
    /// -2 a, and then 2 Rc.
    gradient: [f64; 4],
    gradient_f32: Vec3,
    range_m: f32,
    /// The antenna's offset from the origin, and how much farther the centre is from it.
    travel: Vec3,
    farther_m: f32,
    /// The rows of the matrix that takes an offset into the antenna's axes, and the centre in those axes.
    to_antenna: [Vec3; 3],
    bearing: Bearing,
    /// What takes their place for [`NARROW`].
    narrow: Narrow,
    /// The reciprocal of the node's unit.
    scale: f32,
    /// The cells by which every target is moved, less the half by which a fraction is counted.
    addend: f32,
    /// [`Sampling`]'s two rates, each as the sum of two f32.
    cells_per_m: [f32; 2],
    turns_per_m: [f32; 2],
}

impl<const BEAM: u32> Smooth<BEAM> {
    /// Prepares a node, whose pulse is `apc`.
    #[inline(always)]
    pub fn new(scene: &Scene, sampling: &Sampling, frame: &Frame, node: &Node, apc: &PhaseCentre) -> Self {
        let link = |parent| Link::new(sampling, apc, (frame.centre, Some(parent)), 0, 0);
        let ray = frame.centre - apc.position;
        let range = sqrt_and_rsqrt(ray.length_squared()).0;
        let in_two = |x: f64| [x as f32, (x - x as f32 as f64) as f32];
        Self {
            gradient: [2.0 * ray.x, 2.0 * ray.y, 2.0 * ray.z, 2.0 * range],
            gradient_f32: (2.0 * ray).as_vec3(),
            range_m: range as f32,
            travel: (apc.position - frame.origin).as_vec3(),
            farther_m: (range - frame.distance_m) as f32,
            to_antenna: from_fn(|i| apc.to_antenna.row(i).as_vec3()),
            bearing: scene.physics.beam.bearing::<BEAM>(apc.to_antenna * ray),
            narrow: Narrow::new(&scene.physics.beam, &apc.to_antenna, ray, range),
            scale: 1.0 / node.unit,
            addend: frame.parent.map_or(0.0, |parent| link(parent).fraction) - 0.5,
            cells_per_m: in_two(sampling.cells_per_m),
            turns_per_m: in_two(sampling.turns_per_m),
        }
    }

    /// A target's term.
    #[inline(always)]
    pub fn term(&self, scene: &Scene, target: &Staged) -> Term {
        let ([x, y, z, square], [gx, gy, gz, twice_range]) = (target.offset, self.gradient);
        let offset = Vec3::from_slice(&target.offset_f32);
        let rough = dot(self.gradient_f32, offset) + target.offset_f32[3];
        let range_m2 = self.range_m.mul_add(self.range_m, rough);
        let per_m = fast_rsqrt(range_m2);
        let estimate = rough * fast_recip(range_m2.mul_add(per_m, self.range_m));

        let s = gx.mul_add(x, gy.mul_add(y, gz.mul_add(z, square)));
        let residual = (estimate as f64 + twice_range).mul_add(-(estimate as f64), s);
        let correction = 0.5 * per_m * residual as f32;
        // A fused multiply-add takes the whole part from the product of two f32 without rounding it first.
        let split_product = |[high, low]: [f32; 2], addend: f32| {
            let sum = estimate.mul_add(high, addend);
            let (whole, rest) = split(sum);
            let small = estimate.mul_add(low, correction * high);
            (whole, (estimate.mul_add(high, rest - sum) + addend) + small)
        };
        let (cell, fraction) = split_product(self.cells_per_m, self.addend);
        let (_, turns) = split_product(self.turns_per_m, target.turns);

        // The gap is built from what has changed since the origin, so nothing large cancels in f32.
        let farther_m = (estimate - target.beyond_m) + (correction + self.farther_m);
        let gap_m = farther_m.mul_add(target.cosine, target.gap_m) - dot(self.travel, target.normal.into());
        let ratio = scene.physics.unit_range_m * per_m;
        let mut field = ratio * ratio;
        if BEAM != kind::NONE {
            let [u, v, w] = self.to_antenna;
            let seen = Vec3::new(dot(u, offset), dot(v, offset), dot(w, offset));
            let beam = &scene.physics.beam;
            // A smooth target needs no guard, but the other antennas' quick way holds only at small angles.
            field *= match BEAM {
                NARROW => self.narrow.level(offset, estimate, per_m),
                kind::APERTURE => beam.level_near::<BEAM>(scene.patterns, &self.bearing, seen),
                _ => beam.guarded_level_near::<BEAM>(scene.patterns, &self.bearing, seen, Vec3::ZERO).value,
            };
        }
        let amplitude = horner(gap_m * per_m, target.polynomial) * scene.physics.by_law(field) * self.scale;
        Term { first_cell: first_cell(cell), fraction, value: turns_phasor(turns) * amplitude }
    }
}

/// The first cell of a target that lies between `cell` and the next.
#[inline(always)]
fn first_cell(cell: i32) -> i32 {
    cell + 1 - SPREAD_TAPS as i32 / 2
}

/// A node as it sees any target of one tile.
#[derive(Clone, Copy)]
pub struct Exact {
    apc: PhaseCentre,
    range_m: f64,
    scale: f32,
}

impl Exact {
    /// Prepares a node, whose pulse is `apc`.
    #[inline(always)]
    pub fn new(frame: &Frame, node: &Node, apc: &PhaseCentre) -> Self {
        Self {
            apc: *apc,
            range_m: (frame.centre - apc.position).length_squared().sqrt(),
            scale: 1.0 / node.unit,
        }
    }

    /// A target's term, unless it lies in a shadow.
    #[inline(always)]
    pub fn term(&self, scene: &Scene, sampling: &Sampling, target: &Scatterer) -> Term {
        let (range, amplitude) = scene.range_and_amplitude(&self.apc, target);
        let beyond_m = range - self.range_m;
        let (cells, turns) = (beyond_m.mul_add(sampling.cells_per_m, -0.5), beyond_m * sampling.turns_per_m);
        Term {
            first_cell: first_cell((cells + ROUND).to_bits() as i32),
            fraction: remainder(cells) as f32,
            value: phasor(fixed_turns(turns).wrapping_add(target.phase)) * (amplitude * self.scale),
        }
    }
}
