//! Finds the plane of ground that a part of a body stands on, and bounces off.

use crate::rfpc::model::{Ground, Source};
use glam::{DVec2, DVec3, Vec3Swizzles};
use gpu::rfpc::mesh::radar::Plane;
use std::sync::Arc;

/// A part that is higher above the terrain than this does not bounce off it, since the ground that it would meet is
/// too far off to be one plane. It is a choice.
pub(super) const HIGHEST_M: f64 = 50.0;

/// Faces that stand on one plane.
#[derive(Clone, Copy)]
pub(super) struct Part {
    /// The corners of the box around them.
    pub bounds: [DVec3; 2],
    /// The index of its ground's material.
    pub ground: u32,
    /// Whether that was given, and so is level ground at z = 0 if the task has no terrain.
    pub has_own_ground: bool,
}

/// The first terrain that has a height at some map coordinates.
pub(super) fn terrain_at(terrains: &[Arc<dyn Source>], map: DVec2) -> Option<&dyn Ground> {
    terrains.iter().filter_map(|terrain| terrain.ground()).find(|ground| ground.position(map).is_some())
}

impl Part {
    /// Its ground in the task's frame, when its box has been moved by this much.
    pub fn plane(&self, terrains: &[Arc<dyn Source>], shift_m: DVec3) -> Plane {
        let [low, high] = self.bounds.map(|corner| corner + shift_m);
        let found = match terrains.is_empty() {
            true => self.has_own_ground.then_some((DVec3::ZERO, DVec3::Z)),
            false => fitted(terrains, [low, high]).filter(|(point, _)| low.z - point.z < HIGHEST_M),
        };
        found.map_or(Plane::NONE, |(point, normal)| Plane {
            point,
            normal: normal.as_vec3(),
            material: self.ground,
            padding: [0; 2],
        })
    }
}

/// A point and the normal of the plane through the terrain under a box, and as far around it as the box is high.
fn fitted(terrains: &[Arc<dyn Source>], [low, high]: [DVec3; 2]) -> Option<(DVec3, DVec3)> {
    let (centre, reach_m) =
        (low.midpoint(high).xy(), ((high - low).xy() / 2.0 + (high - low).z).max(DVec2::ONE));
    let ground = terrain_at(terrains, centre)?;
    let (point, normal) = ground.position_and_normal(centre)?;
    let around =
        [DVec2::X, DVec2::NEG_X, DVec2::Y, DVec2::NEG_Y].map(|side| ground.position(centre + side * reach_m));
    Some(match around {
        [Some(east), Some(west), Some(north), Some(south)] => {
            (point, (east - west).cross(north - south).normalize())
        }
        _ => (point, normal.as_dvec3()),
    })
}
