//! Finds what one target adds to its tile's profile at one node.
//!
//! [`Smooth`] and the types of [`bistatic`](super::bistatic) serve targets whose amplitudes are smooth, mostly
//! in f32. [`Exact`] serves the top level, whose targets may meet an edge that only f64 can place.

use super::sight::{Beyond, Frame, Incidence, Leg, Look};
use super::taps::SPREAD_TAPS;
use super::{Node, Sampling};
use crate::math::{fixed_turns, phasor, split, turns_phasor};
use crate::rfpc::pair::{PhaseCentre, Scatterer, Scene};
use crate::rfpc::precise::{remainder, ROUND};
use crate::rfpc::trip::{length, Pose};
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

/// A node as it sees the targets of one tile, whose amplitudes are smooth. `frames` has one for each antenna.
pub trait Sight: Copy {
    /// A target with everything that is the same at all the nodes of a subaperture. It starts with a [`Staged`].
    type Target: Pod;
    /// Whether the second frame is the first.
    const IS_MONOSTATIC: bool;

    /// Prepares a node, whose pulse is `apc`.
    fn new(scene: &Scene, sampling: &Sampling, frames: &[Frame; 2], node: &Node, apc: &PhaseCentre) -> Self;

    /// Stages the chunk's target number `index`.
    fn stage(scene: &Scene, frames: &[Frame; 2], target: &Scatterer, index: u32) -> Self::Target;

    /// A target's term.
    fn term(&self, scene: &Scene, target: &Self::Target) -> Term;
}

/// A target as the transmitter sees it from the origin of its subaperture.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Staged {
    /// Its offset from the tile's centre, and then the square of that.
    pub offset: [f64; 4],
    /// The same in f32.
    pub offset_f32: [f32; 4],
    /// The facet's normal.
    pub normal: [f32; 3],
    /// The target's own phase.
    pub turns: f32,
    /// Its backscatter.
    pub incidence: Incidence,
}

impl Staged {
    /// Stages the chunk's target number `index`.
    #[inline(always)]
    pub fn new(scene: &Scene, frame: &Frame, target: &Scatterer, index: u32) -> Self {
        // Every other target gets half a turn more and the opposite sign, so that the bias of the card's sine
        // and cosine cancels.
        let weight = if index.is_multiple_of(2) { target.weight } else { -target.weight };
        let (phase, offset) = (target.phase.wrapping_add(index << 31), target.position - frame.centre);
        let offset = [offset.x, offset.y, offset.z, offset.length_squared()];
        Self {
            offset,
            offset_f32: from_fn(|i| offset[i] as f32),
            normal: target.normal.as_vec3().to_array(),
            turns: phase as i32 as f32 / (1u64 << 32) as f32,
            incidence: Incidence::new(scene, frame, target, weight),
        }
    }
}

/// How ranges become the cells and the phases of one tile's profile at one node.
#[derive(Clone, Copy)]
pub(super) struct Grid {
    /// The reciprocal of the node's unit.
    scale: f32,
    /// The cells by which every target is moved, less the half by which a fraction is counted.
    addend: f32,
    /// [`Sampling`]'s two rates, each as the sum of two f32.
    cells_per_m: [f32; 2],
    turns_per_m: [f32; 2],
}

impl Grid {
    /// `range_m` gives a point's range at the node.
    #[inline(always)]
    pub fn new(sampling: &Sampling, frame: &Frame, node: &Node, range_m: impl Fn(DVec3) -> f64) -> Self {
        // This is the fraction of the tile's `Link`.
        let fraction =
            |parent| remainder((range_m(frame.centre) - range_m(parent)) * sampling.cells_per_m) as f32;
        let in_two = |x: f64| [x as f32, (x - x as f32 as f64) as f32];
        Self {
            scale: 1.0 / node.unit,
            addend: frame.parent.map_or(0.0, fraction) - 0.5,
            cells_per_m: in_two(sampling.cells_per_m),
            turns_per_m: in_two(sampling.turns_per_m),
        }
    }

    /// The term of a target that lies so far beyond the tile's centre, with its own phase and this amplitude.
    #[inline(always)]
    pub fn term(&self, Beyond { estimate, correction, .. }: Beyond, turns: f32, amplitude: f32) -> Term {
        // A fused multiply-add takes the whole part from the product of two f32 without rounding it first.
        let split_product = |[high, low]: [f32; 2], addend: f32| {
            let sum = estimate.mul_add(high, addend);
            let (whole, rest) = split(sum);
            let small = estimate.mul_add(low, correction * high);
            (whole, (estimate.mul_add(high, rest - sum) + addend) + small)
        };
        let (cell, fraction) = split_product(self.cells_per_m, self.addend);
        let (_, turns) = split_product(self.turns_per_m, turns);
        Term { first_cell: first_cell(cell), fraction, value: turns_phasor(turns) * (amplitude * self.scale) }
    }
}

/// A node with one antenna, which stands still during its pulse. `BEAM` is as for [`Look`].
#[derive(Clone, Copy)]
pub struct Smooth<const BEAM: u32> {
    leg: Leg,
    look: Look<BEAM>,
    grid: Grid,
}

impl<const BEAM: u32> Sight for Smooth<BEAM> {
    type Target = Staged;
    const IS_MONOSTATIC: bool = true;

    #[inline(always)]
    fn new(
        scene: &Scene,
        sampling: &Sampling,
        [frame, _]: &[Frame; 2],
        node: &Node,
        apc: &PhaseCentre,
    ) -> Self {
        let range_m = |point| length(point - apc.position).0;
        let (pose, centre_m) =
            (Pose { position: apc.position, to_antenna: apc.to_antenna }, range_m(frame.centre));
        Self {
            leg: Leg::new(frame.centre - apc.position, centre_m),
            look: Look::new(&scene.physics.beam, frame, &pose, centre_m),
            grid: Grid::new(sampling, frame, node, range_m),
        }
    }

    #[inline(always)]
    fn stage(scene: &Scene, [frame, _]: &[Frame; 2], target: &Scatterer, index: u32) -> Staged {
        Staged::new(scene, frame, target, index)
    }

    #[inline(always)]
    fn term(&self, scene: &Scene, target: &Staged) -> Term {
        let (physics, beyond) = (scene.physics, self.leg.beyond(target.offset, &target.offset_f32));
        let ratio = physics.unit_range_m * beyond.per_m;
        let level =
            self.look.level(&physics.beam, scene.patterns, Vec3::from_slice(&target.offset_f32), beyond);
        let backscatter = self.look.backscatter(&target.incidence, target.normal, beyond);
        self.grid.term(beyond, target.turns, backscatter * physics.by_law(ratio * ratio * level))
    }
}

/// The first cell of a target that lies between `cell` and the next.
#[inline(always)]
fn first_cell(cell: i32) -> i32 {
    cell + 1 - SPREAD_TAPS as i32 / 2
}

/// A node as it sees any target of one tile. `PLAIN` says whether the physics [is that](crate::rfpc::pair::Physics::is_plain).
#[derive(Clone, Copy)]
pub struct Exact<'a, const PLAIN: bool> {
    apc: &'a PhaseCentre,
    range_m: f64,
    scale: f32,
}

impl<'a, const PLAIN: bool> Exact<'a, PLAIN> {
    /// Prepares a node, whose pulse is `apc`.
    #[inline(always)]
    pub fn new(centre: DVec3, node: &Node, apc: &'a PhaseCentre) -> Self {
        let range_m =
            if PLAIN { (centre - apc.position).length_squared().sqrt() } else { apc.range_m(centre) };
        Self { apc, range_m, scale: 1.0 / node.unit }
    }

    /// A target's term, unless it lies in a shadow.
    #[inline(always)]
    pub fn term(&self, scene: &Scene, sampling: &Sampling, target: &Scatterer) -> Term {
        let (range, amplitude) = match PLAIN {
            true => scene.range_and_amplitude(self.apc, target),
            false => scene.follow(self.apc, target, DVec3::ZERO),
        };
        let beyond_m = range - self.range_m;
        let (cells, turns) = (beyond_m.mul_add(sampling.cells_per_m, -0.5), beyond_m * sampling.turns_per_m);
        Term {
            first_cell: first_cell((cells + ROUND).to_bits() as i32),
            fraction: remainder(cells) as f32,
            value: phasor(fixed_turns(turns).wrapping_add(target.phase)) * (amplitude * self.scale),
        }
    }
}
