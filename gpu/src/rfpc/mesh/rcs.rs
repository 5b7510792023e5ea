//! A radar that is infinitely far away, and adds up a body's scattering matrix at one frequency.

use super::bvh::Ray;
use super::path::Path;
use super::radar::{Plane, Radar, Sight};
use crate::math::add_product;
use bytemuck::{Pod, Zeroable};
use glam::{DVec3, Vec3};
use num_complex::Complex32;

/// Where the radar is.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Look {
    /// The unit vector towards it.
    pub toward: DVec3,
    /// The unit vectors of H and V.
    pub polarisations: [Vec3; 2],
}

/// The sum of some paths. Their phases count from the body's origin.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct Received {
    /// `matrix[sent][received]`, with H first.
    pub matrix: [[Complex32; 2]; 2],
    /// How many rays have been traced.
    pub rays: u32,
}

/// A radar at one look.
pub struct FarRadar<'a> {
    /// Where it is.
    pub look: &'a Look,
    /// Its frequency, over the speed of light.
    pub waves_per_m: f64,
    /// What it adds to. A card keeps that in shared memory, to spare its registers.
    pub sum: &'a mut Received,
}

impl Radar<2> for FarRadar<'_> {
    #[inline(always)]
    fn sight(&self, _: usize, point: DVec3) -> Sight {
        let toward = self.look.toward;
        Sight { toward: toward.as_vec3(), distance_m: f32::MAX, length_m: -toward.dot(point) }
    }

    #[inline(always)]
    fn polarisations(&self, _: usize, _: Vec3) -> [Vec3; 2] {
        self.look.polarisations
    }

    #[inline(always)]
    fn is_monostatic(&self) -> bool {
        true
    }

    #[inline(always)]
    fn is_outside(&self) -> bool {
        true
    }

    #[inline(always)]
    fn far_away(&self) -> Option<Vec3> {
        Some(self.look.toward.as_vec3())
    }

    #[inline(always)]
    fn ground(&self, _: u32) -> Plane {
        Plane::NONE
    }

    #[inline(always)]
    fn longest_m(&self) -> f32 {
        f32::MAX
    }

    #[inline(always)]
    fn widest_m(&self) -> f32 {
        f32::INFINITY
    }

    #[inline(always)]
    fn start(&mut self, _: DVec3) -> bool {
        true
    }

    #[inline(always)]
    fn receive(&mut self, path: &Path, amplitudes: [[Complex32; 2]; 2]) {
        let echo = path.tuned(self.waves_per_m, path.length_m, 0.0).at(0.0);
        for sent in 0..2 {
            for received in 0..2 {
                let sum = &mut self.sum.matrix[sent][received];
                *sum = add_product(*sum, amplitudes[sent][received], echo);
            }
        }
    }

    #[inline(always)]
    fn note(&mut self, _: &Ray, _: bool) {
        self.sum.rays += 1;
    }
}
