//! Records the rays that a body is traced with, so that a benchmark can give another tracer the same.

use super::body::Body;
use glam::{DVec3, Vec3};
use gpu::rfpc::mesh::bvh::{Ray, Triangle};
use gpu::rfpc::mesh::path::Path;
use gpu::rfpc::mesh::radar::{Plane, Radar, Sight};
use num_complex::Complex32;

/// For benchmarks: a body's triangles, and the rays of one look or one pulse.
#[doc(hidden)]
pub struct Rays {
    pub triangles: Vec<[Vec3; 3]>,
    /// The origin and the direction of each, and then its near end, its far end, and 1 if any hit will do.
    pub rays: Vec<[Vec3; 3]>,
}

impl Body {
    /// The rays that are traced for a radar.
    pub(crate) fn rays<const N: usize>(&self, radar: impl Radar<N>) -> Rays {
        let mut recorder = Recorder(radar, Vec::new());
        self.sites(u32::MAX as usize).for_each(|sites| self.trace(&sites, &[], &mut recorder));
        let corners =
            |&Triangle { corner, sides, .. }: &Triangle| [corner, corner + sides[0], corner + sides[1]];
        Rays { triangles: self.triangles.iter().map(corners).collect(), rays: recorder.1 }
    }
}

struct Recorder<R>(R, Vec<[Vec3; 3]>);

impl<const N: usize, R: Radar<N>> Radar<N> for Recorder<R> {
    fn sight(&self, antenna: usize, point: DVec3) -> Sight {
        self.0.sight(antenna, point)
    }

    fn polarisations(&self, antenna: usize, toward: Vec3) -> [Vec3; N] {
        self.0.polarisations(antenna, toward)
    }

    fn is_monostatic(&self) -> bool {
        self.0.is_monostatic()
    }

    fn is_outside(&self) -> bool {
        self.0.is_outside()
    }

    fn far_away(&self) -> Option<Vec3> {
        self.0.far_away()
    }

    fn ground(&self, part: u32) -> Plane {
        self.0.ground(part)
    }

    fn longest_m(&self) -> f32 {
        self.0.longest_m()
    }

    fn widest_m(&self) -> f32 {
        self.0.widest_m()
    }

    fn start(&mut self, site: DVec3) -> bool {
        self.0.start(site)
    }

    fn receive(&mut self, _: &Path, _: [[Complex32; N]; N]) {}

    fn note(&mut self, ray: &Ray, is_shadow: bool) {
        self.1.push([ray.origin, ray.direction, Vec3::new(ray.near_m, ray.far_m, is_shadow.into())]);
    }
}
