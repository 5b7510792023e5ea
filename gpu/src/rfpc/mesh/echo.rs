//! The radar of one pulse of a task, and the adding of its paths to range profiles.
//!
//! A path has the gain and the range of a point target at its site, and then goes further. So it follows the task's
//! antennas, channels and timing as any target does.
//!
//! Each path has a spectrum of its own, which the NUFFT cannot take. But once the phase of the nearest cell of a
//! range profile is removed, that spectrum is smooth. So it is sampled at a few Chebyshev nodes of the band, and each
//! node has a profile. With L_n the Lagrange polynomial of node n,
//!
//! ```text
//! echo(f) = sum over nodes n of  L_n(f) (the transform of profile n at f)
//! ```

use super::body::toward;
use super::path::{Path, Tuned};
use super::radar::{h_and_v, Plane, Radar, Sight, RECEIVER, TRANSMITTER};
use crate::rfpc::backscatter::POINT;
use crate::rfpc::pair::{geometry, PhaseCentre, Scatterer, Scene};
use crate::rfpc::precise::ROUND;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

/// What decides a body's paths, and is the same for every pulse.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The nearest and the farthest range that is received. The scene's own gate must be open.
    pub gate_m: [f64; 2],
    /// A path whose range is more than this beyond its site's is left out.
    pub detour_m: f32,
    /// So is one with a greater [spread](Path::spread_m), which is far from any flash.
    pub spread_m: f32,
    /// What is sent and what is received, each as 0 for H and 1 for V.
    pub polarisations: [u32; 2],
}

/// How a body lies at one pulse, in its own frame.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Stance {
    /// The ground under all of it, unless each part has its own.
    pub ground: Plane,
    /// The task's z axis.
    pub up: Vec3,
    /// The unit of amplitude is that of 1 m2 on the boresight at this range.
    pub unit_range_m: f32,
    /// 1 if both antennas are outside the box around it, and otherwise 0.
    pub is_outside: u32,
    /// Fills the size to a multiple of 16.
    pub padding: [u32; 3],
}

/// The radar at one pulse. It hands each path to `take`, with its range and its amplitude.
pub struct PulseRadar<'a, F> {
    scene: Scene<'a>,
    rules: &'a Rules,
    apc: &'a PhaseCentre,
    stance: &'a Stance,
    grounds: &'a [Plane],
    take: F,
    /// The latest site's range, the length of its straight path, and its amplitude.
    site: (f64, f64, f32),
}

impl<'a, F: FnMut(&Path, f64, Complex32)> PulseRadar<'a, F> {
    /// `grounds` has the ground of each part, or is empty.
    #[inline(always)]
    pub fn new(
        scene: Scene<'a>,
        rules: &'a Rules,
        (apc, stance): (&'a PhaseCentre, &'a Stance),
        grounds: &'a [Plane],
        take: F,
    ) -> Self {
        Self { scene, rules, apc, stance, grounds, take, site: (0.0, 0.0, 0.0) }
    }
}

impl<F: FnMut(&Path, f64, Complex32)> Radar<1> for PulseRadar<'_, F> {
    #[inline(always)]
    fn sight(&self, antenna: usize, point: DVec3) -> Sight {
        let (toward, length_m) = toward(point, self.apc.pose(antenna).position);
        Sight { toward, distance_m: length_m as f32, length_m }
    }

    #[inline(always)]
    fn polarisations(&self, antenna: usize, toward: Vec3) -> [Vec3; 1] {
        let ([h, v], [sent, received]) = (h_and_v(self.stance.up, toward), self.rules.polarisations);
        [if (if antenna == TRANSMITTER { sent } else { received }) == 0 { h } else { v }]
    }

    #[inline(always)]
    fn is_monostatic(&self) -> bool {
        self.scene.physics.geometry != geometry::BISTATIC
    }

    #[inline(always)]
    fn is_outside(&self) -> bool {
        self.stance.is_outside == 1
    }

    #[inline(always)]
    fn ground(&self, part: u32) -> Plane {
        *self.grounds.get(part as usize).unwrap_or(&self.stance.ground)
    }

    #[inline(always)]
    fn longest_m(&self) -> f32 {
        2.0 * self.rules.detour_m
    }

    #[inline(always)]
    fn widest_m(&self) -> f32 {
        self.rules.spread_m
    }

    #[inline(always)]
    fn start(&mut self, site: DVec3) -> bool {
        let point = Scatterer { position: site, weight: 1.0, class: POINT, ..Scatterer::zeroed() };
        let (range_m, amplitude) = self.scene.follow(self.apc, &point, DVec3::ZERO);
        let length_m = self.sight(TRANSMITTER, site).length_m + self.sight(RECEIVER, site).length_m;
        let ratio = self.stance.unit_range_m / self.scene.physics.unit_range_m;
        self.site = (range_m, length_m, amplitude * ratio * ratio);
        let [near_m, far_m] = self.rules.gate_m;
        amplitude != 0.0 && range_m <= far_m && range_m + self.rules.detour_m as f64 >= near_m
    }

    #[inline(always)]
    fn receive(&mut self, path: &Path, [[own]]: [[Complex32; 1]; 1]) {
        let ((range_m, straight_m, amplitude), [near_m, far_m]) = (self.site, self.rules.gate_m);
        let detour_m = 0.5 * (path.length_m - straight_m);
        let (range_m, shortening) = (range_m + detour_m, straight_m as f32 / path.length_m as f32);
        let is_near = detour_m as f32 <= self.rules.detour_m && path.spread_m() <= self.rules.spread_m;
        if is_near && near_m <= range_m && range_m <= far_m {
            (self.take)(path, range_m, own * (amplitude * shortening * shortening));
        }
    }
}

/// The range profiles of a pulse.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Profiles {
    /// The frequency of the middle sample, over the speed of light.
    pub waves_per_m: f64,
    /// The cells in a metre of range.
    pub cells_per_m: f64,
    /// Twice its reciprocal, or 0 if it is 0.
    pub cell_length_m: f32,
    /// The cells of a profile, which then repeats. It is a power of two.
    pub period: u32,
}

impl Profiles {
    /// The cell that is nearest to a path, which is so far beyond the reference range, and the path's echo without
    /// what the transform will give that cell.
    #[inline(always)]
    pub fn place(&self, path: &Path, beyond_m: f64) -> (u32, Tuned) {
        let cells = beyond_m * self.cells_per_m;
        let delay_m = (cells - ((cells + ROUND) - ROUND)) as f32 * self.cell_length_m;
        (
            (cells + ROUND).to_bits() as u32 & (self.period - 1),
            path.tuned(self.waves_per_m, 2.0 * beyond_m, delay_m),
        )
    }
}
