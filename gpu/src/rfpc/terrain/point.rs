//! Finds whether the terrain hides a point that is not one of its scatterers, such as a reflector.
//!
//! The test is that of [`shadow`](super::shadow), along the one ray that passes under the point. The plane
//! touches below the point, or at the nearest place on the lattice if the point lies beyond that.

use super::facet::Terrain;
use super::length;
use super::ray::is_blocked;
use super::shadow::{sample_before, Viewpoint};
use glam::DVec3;

/// A point at most this far under the ground counts as standing on it. It is a chosen depth, of the order of a
/// global DEM's error.
pub const SLACK_M: f64 = 5.0;

/// Each round of the search for a point's map coordinates leaves at most 0.025 of the error, which is the
/// versine of the vertical's greatest lean.
const ROUNDS: u32 = 4;

/// The samples of a ray that are worked on at once, which changes only the speed.
const LANES: usize = 8;

/// Whether there is ground between a point and an antenna, both in the task's coordinates.
#[inline(always)]
pub fn hides(terrain: &Terrain, point: DVec3, antenna: DVec3) -> bool {
    let surface = &terrain.surface;
    let (lattice, radius_m) = (surface.dimensions.lattice, surface.dimensions.diagonal_m / 2.0);
    let low = lattice.first / lattice.steps_per_m;
    let high = low + (lattice.size - 1).as_dvec2() / lattice.steps_per_m;

    // A point is placed over a plane just as an antenna is.
    let (mut centre, mut map, mut height_m) = (low, point.truncate(), 0.0);
    for _ in 0..ROUNDS {
        centre = map.clamp(low, high);
        let placed = Viewpoint::over(terrain, centre, point);
        (map, height_m) = (placed.nadir, placed.antenna_height_m);
    }
    if map == map.clamp(low, high) {
        // It is NaN over a void, and then changes nothing.
        let ground_m = surface.dem().bilinear(surface.dem_pixel(map)).0;
        if ground_m > height_m + SLACK_M {
            return true;
        }
        height_m = height_m.max(ground_m);
    }

    let viewpoint = Viewpoint::over(terrain, centre, antenna);
    let (away, steps_per_m) = (map - viewpoint.nadir, 1.0 / viewpoint.step_m);
    let (distance_m, middle_m) = (length(away), length((low + high) * 0.5 - viewpoint.nadir));
    let first = sample_before(middle_m - radius_m, steps_per_m).max(1);
    let last = sample_before(distance_m.min(middle_m + radius_m), steps_per_m);
    let elevation = (height_m - viewpoint.antenna_height_m) / distance_m;
    first <= last && is_blocked::<LANES>(surface, &viewpoint, away / distance_m, first..last + 1, elevation)
}
