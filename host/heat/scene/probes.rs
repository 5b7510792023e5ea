//! The points whose temperatures a scene asks for.

use super::geometry::show;
use super::mesh::{Nested, Spot};
use crate::Result;
use crate::error::require;

/// A point is taken to be on the solid's surface if it is within this share of the scene, and within this many metres.
const TOUCHING: (f64, f64) = (5e-4, 1e-3);

pub enum Probe {
    /// In or on the solid.
    Solid(Spot),
    /// In this region, which is held or is air.
    Ambient(usize),
}

impl Probe {
    /// In the order of their names.
    pub fn all(meshes: &Nested) -> Result<Vec<Self>> {
        let scene = meshes.coarse.scene();
        let reach = (TOUCHING.0 * scene.longest_m()).min(TOUCHING.1).max(2.0 * scene.touch_m());
        let probe = |((name, point), spot): ((&String, &glam::DVec3), Option<Spot>)| {
            spot.map(Self::Solid).map(Ok).unwrap_or_else(|| {
                let region = scene.region_at(point.clamp(1e-9 * scene.size_m, (1.0 - 1e-9) * scene.size_m));
                require!(
                    scene.regions[region].fill.resistance().is_some(),
                    "probes.{name}: {} is outside the solid, in {}, and has no temperature",
                    show(&point.to_array()[..scene.dimensions()]),
                    scene.regions[region].place
                );
                Ok(Self::Ambient(region))
            })
        };
        scene
            .probes
            .iter()
            .zip(meshes.solid_spots(scene.probes.values().copied(), reach))
            .map(probe)
            .collect()
    }
}
