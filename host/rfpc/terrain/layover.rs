//! Finds whether a place is in layover: whether other ground has its range and its Doppler shift, and so the same echo.
//!
//! Those points lie on a circle about the antenna's velocity, whose tangent is the normal m of the slant plane. Seen from
//! above, that is a straight line along m. Over level ground the range grows along it. So a place is in layover if
//!
//! - its own slope turns the range back, which is where n . m < 0 for its normal n (active layover), or
//! - some farther ground has a shorter range, or some nearer ground a longer one (passive layover).
//!
//! The line is sampled as a shadow's ray is. A stretch is skipped whole if its highest or its lowest ground could not do that.

use super::surface::PlacedDem;
use glam::{DVec2, DVec3, Vec3Swizzles};
use gpu::rfpc::terrain::facet::Sampling;
use gpu::rfpc::terrain::surface::Surface;
use multiversion::multiversion;

/// A stretch of so many steps is sampled, and not divided further. It is chosen for speed.
const SHORT_STEPS: f64 = 4.0;

/// `depths` are the DEM's own. Only ground within the sampling's extent counts, since no other has an echo. `slant_normal` may have any length and
/// either sign. If it is zero, the line runs along the line of sight.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn lies_over(
    dem: &PlacedDem,
    depths: &[f32],
    sampling: Sampling,
    map: DVec2,
    antennas: [DVec3; 2],
    slant_normal: DVec3,
) -> bool {
    let (surface, Sampling { extent: [low, high], ray_step_m: step_m, .. }) = (dem.surface(), sampling);
    let Some(ground) = surface.ground(map) else { return false };
    // The half path to a point, and its gradient.
    let path = |point: DVec3| {
        let [(outward, outward_m), (back, back_m)] =
            antennas.map(|antenna| (point - antenna).normalize_and_length());
        (outward_m.midpoint(back_m), outward.midpoint(back))
    };
    let ((range_m, sight), up) = (path(ground.position), surface.vertical(map).1);
    let normal =
        slant_normal.try_normalize().map_or_else(|| up.reject_from(sight), |m| m * m.dot(up).signum());
    if ground.normal.dot(normal) < 0.0 {
        return true;
    }
    let Some(level) = normal.reject_from(up).try_normalize() else { return false };
    let away = level * level.dot(sight).signum();

    // `way` is 1 away from the radar, and -1 towards it. The pyramid bounds `way` times the height.
    let search = |way: f64, pyramid: &Surface| {
        let direction = away.xy().normalize() * way;
        let room_m = (DVec2::select(direction.cmplt(DVec2::ZERO), low, high) - map) / direction;
        let (end_m, at) =
            (room_m.x.abs().min(room_m.y.abs()), |distance_m: f64| map + direction * distance_m);
        let path_at = |distance_m: f64, height_m: f64| {
            let (datum, up) = surface.vertical(at(distance_m));
            path(datum + up * height_m)
        };
        // The greatest of `way` times the height, on all the terrain.
        let extreme_m = way * dem.heights_m[usize::from(way > 0.0)];
        let is_clear = |distance_m: f64, bound_m: f64| {
            let (other_m, gradient) = path_at(distance_m, way * bound_m);
            // Ground that may rise above the antennas is not nearest at its highest.
            way * (other_m - range_m) >= 0.0 && gradient.dot(up) < 0.0
        };
        let (mut from_m, mut steps) = (step_m, SHORT_STEPS);
        while from_m < end_m && !is_clear(from_m, extreme_m) {
            let to_m = end_m.min(from_m + steps * step_m);
            let bound_m = pyramid.highest_m([at(from_m), at(to_m)]);
            if bound_m.is_nan() || is_clear(from_m, bound_m) {
                (from_m, steps) = (to_m, 2.0 * steps);
            } else if steps > SHORT_STEPS {
                steps /= 2.0;
            } else {
                while from_m < to_m {
                    let (other_m, gradient) =
                        path_at(from_m, surface.dem().bilinear(surface.dem_pixel(at(from_m))).0);
                    // Beyond the track lie ghosts from its other side, which are not layover.
                    if gradient.dot(away) <= 0.0 {
                        return false;
                    }
                    if way * (other_m - range_m) < 0.0 {
                        return true;
                    }
                    from_m += step_m;
                }
            }
        }
        false
    };
    map == map.clamp(low, high)
        && (search(1.0, &surface) || search(-1.0, &Surface { summits: depths, ..surface }))
}
