//! Puts one scatterer in each square cell of the ground.
//!
//! A scatterer lies at a random place in its cell and has a random phase, so that many of them add up to
//! speckle. On a regular grid they would beat with the range cells and draw stripes. It is a facet with the
//! ground's normal there, and with the true area of the sloping cell:
//!
//! ```text
//! area = spacing^2 / cos(slope)
//! ```

use super::surface::{GroundPoint, Surface};
use crate::math::fixed_turns;
use crate::random;
use crate::rfpc::pair::Scatterer;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, DVec3, IVec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// How the ground is sampled, by scatterers and by shadow rays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sampling {
    /// The south-west and the north-east corner of the map coordinates that have scatterers.
    pub extent: [DVec2; 2],
    /// The side of a cell.
    pub spacing_m: f64,
    /// The distance between the samples of a shadow ray, and about the greatest between neighbouring rays.
    pub ray_step_m: f64,
    /// The seed of the scatterers' places and phases.
    pub seed: u64,
    /// The rank of the class of ground that has no land cover.
    pub class: u32,
    /// 0 if there is no such class, so that such ground has no scatterers.
    pub has_class: u32,
}

/// All that decides a terrain's scatterers and shadows.
#[derive(Clone, Copy)]
pub struct Terrain<'a> {
    /// The ground.
    pub surface: Surface<'a>,
    /// Where on it the scatterers lie.
    pub sampling: Sampling,
}

/// A scatterer's place on the DEM, in which shadows are cast. A displacement does not change it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Site {
    /// Its map coordinates.
    pub map: DVec2,
    /// The DEM's own height there.
    pub height_m: f64,
    /// As [`faces`](super::shadow::faces) asks.
    pub offset_m: f64,
}

/// The scatterer of one cell.
#[derive(Clone, Copy)]
pub struct Facet {
    /// In the task's coordinates.
    pub position: DVec3,
    /// Upward, and of length 1.
    pub normal: DVec3,
    /// The true area of its cell.
    pub area_m2: f64,
    /// Its own phase.
    pub phase_turns: f64,
    /// The rank of its class, which counts the task's classes from 0.
    pub class: u32,
    /// Its place on the DEM.
    pub site: Site,
}

impl Terrain<'_> {
    /// The scatterer of a cell, unless it has no ground, has no class or falls outside the extent.
    #[inline(always)]
    pub fn facet(&self, cell: IVec2) -> Option<Facet> {
        let (map, phase_turns) = self.draw(cell);
        let class = self.class(map)?;
        Some(self.facet_on(self.surface.ground(map)?, map, phase_turns, class))
    }

    /// The map coordinates and the phase of a cell's scatterer. They depend on the seed and the cell alone.
    #[inline(always)]
    pub fn draw(&self, cell: IVec2) -> (DVec2, f64) {
        let [x, y, turns] = random::uniform(random::bits(self.sampling.seed, [cell.x as u64, cell.y as u64]));
        ((cell.as_dvec2() + DVec2::new(x, y)) * self.sampling.spacing_m, turns)
    }

    /// The rank of the class at a place, unless it has none or is outside the extent.
    #[inline(always)]
    pub fn class(&self, map: DVec2) -> Option<u32> {
        let Sampling { extent: [low, high], class, has_class, .. } = self.sampling;
        if map.x < low.x || map.y < low.y || map.x >= high.x || map.y >= high.y {
            return None;
        }
        self.surface.class(map).or((has_class != 0).then_some(class))
    }

    /// The scatterer on the ground at a place.
    #[inline(always)]
    pub fn facet_on(&self, ground: GroundPoint, map: DVec2, phase_turns: f64, class: u32) -> Facet {
        let (GroundPoint { position, normal, height_m }, spacing_m) = (ground, self.sampling.spacing_m);
        let area_ratio = dot(normal, normal).sqrt();
        let (normal, area_m2) = (normal * (1.0 / area_ratio), area_ratio * (spacing_m * spacing_m));
        let site = Site { map, height_m, offset_m: dot(normal, position) };
        Facet { position, normal, area_m2, phase_turns, class, site }
    }
}

impl Facet {
    /// The facet as the echo's kernels read it. `squared` is that of [`Physics`](crate::rfpc::pair::Physics).
    ///
    /// `class_peaks` has the largest amplitude of each of [`Scene::classes`](crate::rfpc::pair::Scene), in
    /// which the task's classes follow that of points. A facet whose class has no echo gets the weight 0.
    #[inline(always)]
    pub fn scatterer(&self, squared: u32, class_peaks: &[f32]) -> Scatterer {
        let Self { position, normal, area_m2, .. } = *self;
        let (class, phase) = (self.class + 1, fixed_turns(self.phase_turns));
        let weight = if squared == 1 { area_m2 as f32 } else { (area_m2 as f32).sqrt() };
        let weight = if class_peaks[class as usize] == 0.0 { 0.0 } else { weight };
        Scatterer { position, weight, phase, normal, class, lit_weight: weight }
    }
}

/// The dot product, in three instructions.
#[inline(always)]
pub fn dot(a: DVec3, b: DVec3) -> f64 {
    a.x.mul_add(b.x, a.y.mul_add(b.y, a.z * b.z))
}
