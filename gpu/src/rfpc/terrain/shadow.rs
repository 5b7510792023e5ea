//! Finds which scatterers the terrain hides from the antenna.
//!
//! The test is made in the plane that touches the DEM's zero height at the centre of a tile. Ground of
//! height h, at the distance s from that centre, lies h - s^2 / (2 R) above the plane, where R is the
//! Earth's radius. If the antenna is H above the plane, and the ground is at the distance d from its nadir,
//! then the tangent of the angle at which the antenna sees the ground is
//!
//! ```text
//! elevation = (h - s^2 / (2 R) - H) / d
//! ```
//!
//! Along a ray from the nadir, a point is hidden when any nearer point has a greater elevation. The running
//! maximum of the elevation is the horizon. Each backend takes three steps, for a tile or a part of one:
//!
//! 1. It finds the [`Sight`] of each scatterer that [`faces`] the antenna, and their [`Extremes`].
//! 2. It [casts](super::ray::cast) each ray of the [`Fan`] that covers those, and keeps the horizon at each
//!    sample.
//! 3. It compares each scatterer with the horizon, interpolated between the two rays beside it.
//!
//! Nothing is kept between tiles, so they can be taken in any order.

use super::facet::{dot, Sampling, Site, Terrain};
use super::surface::Surface;
use super::tile::{Tile, SIDE};
use super::{greater, integer, length, lesser};
use glam::{DVec2, DVec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The mean radius of the WGS 84 ellipsoid, to the nearest kilometre.
const EARTH_RADIUS_M: f64 = 6_371_000.0;

/// Whether a facet faces the antenna. `offset_m` is [`dot`] of its normal and its position.
#[inline(always)]
pub fn faces(normal: DVec3, offset_m: f64, antenna: DVec3) -> bool {
    dot(normal, antenna) > offset_m
}

/// A point as the antenna sees it.
#[derive(Clone, Copy)]
pub struct Sight {
    /// A stand-in for its angle from the tile's centre that needs no arctangent: across / (|along| + |across|)
    /// in front of the nadir. It equals the angle when that is small, is 1 at a right angle, and rises to 2
    /// straight behind. It is negative to the right.
    pub bearing: f64,
    /// The distance on the map from the nadir.
    pub distance_m: f64,
    /// The tangent of its angle above the antenna's horizontal.
    pub elevation: f64,
}

/// Over some sights, the least of each of these: bearing, -bearing, distance, -distance and elevation.
#[derive(Clone, Copy)]
pub struct Extremes(pub [f64; 5]);

impl Extremes {
    /// Those of no sights.
    pub const NONE: Self = Self([f64::INFINITY; 5]);

    /// Those of one sight.
    #[inline(always)]
    pub fn of(Sight { bearing, distance_m, elevation }: Sight) -> Self {
        Self([bearing, -bearing, distance_m, -distance_m, elevation])
    }

    /// Whether they are those of no sights.
    #[inline(always)]
    pub fn are_none(&self) -> bool {
        self.0[0] == f64::INFINITY
    }

    /// Those of two sets of sights together. A NaN in `other` is ignored.
    #[inline(always)]
    pub fn and(mut self, other: Self) -> Self {
        for i in 0..5 {
            self.0[i] = lesser(other.0[i], self.0[i]);
        }
        self
    }
}

/// Rays at even steps of bearing. Sample n of a ray lies n steps from the nadir.
#[derive(Clone, Copy)]
pub struct Fan {
    /// The gaps between the rays, which is one less than the rays.
    pub gaps: u32,
    /// How many samples of each ray lie among the scatterers. It is at most [`Fan::most_samples`].
    pub samples: u32,
    /// The first of those samples, and the first that can be on the DEM.
    pub(super) first_sample: i64,
    pub(super) first_on_surface: i64,
    pub(super) first_bearing: f64,
    pub(super) bearing_step: f64,
    rays_per_bearing: f64,
    steps_per_m: f64,
    /// Every horizon starts here, just below the lowest scatterer, since lower ground can hide none of them.
    pub(super) lowest: f64,
}

/// Where a point lies in a [`Fan`].
#[derive(Clone, Copy)]
pub struct Bracket {
    /// It lies between this ray and the next.
    pub ray: u32,
    /// The last sample that may hide it, counted from the first among the scatterers.
    pub sample: u32,
    /// How far it is from the one ray to the other.
    pub fraction: f64,
}

/// Whether a point lies on or above the horizon, given that of the two rays of its [`Bracket`], and its
/// fraction of the way between them. A NaN elevation never does.
#[inline(always)]
pub fn clears(elevation: f64, fraction: f64, [this, next]: [f64; 2]) -> bool {
    elevation >= (next - this).mul_add(fraction, this)
}

/// The number of the last sample that may hide a point at this distance. It lies at least half a step
/// before the point, because a closer one would let a surface shade itself.
#[inline(always)]
pub(super) fn sample_before(distance_m: f64, steps_per_m: f64) -> i64 {
    integer(distance_m.mul_add(steps_per_m, -0.5).trunc())
}

impl Fan {
    /// The samples along a tile's diagonal, with one more for each end and one for rounding.
    #[inline(always)]
    pub fn most_samples(sampling: &Sampling) -> usize {
        (f64::from(SIDE) * core::f64::consts::SQRT_2 * sampling.spacing_m / sampling.ray_step_m) as usize + 3
    }

    /// Finds a point, which must be one of those that the fan was made for.
    #[inline(always)]
    pub fn bracket(&self, sight: Sight) -> Bracket {
        let rays = (sight.bearing - self.first_bearing) * self.rays_per_bearing;
        let ray = lesser(rays.floor(), f64::from(self.gaps - 1));
        let sample = sample_before(sight.distance_m, self.steps_per_m).wrapping_sub(self.first_sample);
        Bracket { ray: integer(ray) as u32, sample: sample as u32, fraction: rays - ray }
    }
}

/// Where an antenna is, as seen from one tile.
#[derive(Clone, Copy)]
pub struct Viewpoint {
    /// The map coordinates of the tile's centre, where the plane touches.
    centre: DVec2,
    pub(super) nadir: DVec2,
    /// The antenna's height above that plane.
    pub(super) antenna_height_m: f64,
    /// The unit vector from the nadir towards the tile's centre.
    pub(super) ahead: DVec2,
    /// That of [`Sampling::ray_step_m`].
    pub(super) step_m: f64,
}

impl Viewpoint {
    /// Finds where the antenna is over the tile's plane.
    #[inline(always)]
    pub fn new(terrain: &Terrain, tile: &Tile, antenna: DVec3) -> Self {
        let [low, high] = tile.area(terrain.sampling.spacing_m);
        Self::over(terrain, (low + high) * 0.5, antenna)
    }

    /// The same for the plane that touches at any map coordinates.
    #[inline(always)]
    pub(super) fn over(terrain: &Terrain, centre: DVec2, antenna: DVec3) -> Self {
        let (datum, up) = terrain.surface.vertical(centre);
        let up = up * (1.0 / dot(up, up).sqrt());
        let antenna_height_m = dot(antenna - datum, up);
        let to_nadir = (antenna - datum - antenna_height_m * up).truncate();
        let distance_m = length(to_nadir);
        let ahead = if distance_m > 0.0 { to_nadir * (-1.0 / distance_m) } else { DVec2::X };
        let (nadir, step_m) = (centre + to_nadir, terrain.sampling.ray_step_m);
        Self { centre, nadir, antenna_height_m, ahead, step_m }
    }

    /// How far some ground lies above the antenna's horizontal.
    #[inline(always)]
    pub(super) fn rise_m(&self, map: DVec2, height_m: f64) -> f64 {
        let DVec2 { x, y } = map - self.centre;
        x.mul_add(x, y * y).mul_add(-0.5 / EARTH_RADIUS_M, height_m) - self.antenna_height_m
    }

    /// How the antenna sees a scatterer.
    #[inline(always)]
    pub fn sight(&self, site: Site) -> Sight {
        let (away, ahead) = (site.map - self.nadir, self.ahead);
        let along = ahead.x.mul_add(away.x, ahead.y * away.y);
        let across = ahead.x.mul_add(away.y, -ahead.y * away.x);
        // The two small lengths keep everything finite at the nadir itself.
        let (distance_m, sum_m) = (length(away) + 1e-9, along.abs() + across.abs() + 1e-100);
        // One division serves both quotients.
        let reciprocal = 1.0 / (distance_m * sum_m);
        let side = across * distance_m * reciprocal;
        let bearing = if along >= 0.0 { side } else { 2f64.copysign(across) - side };
        Sight { bearing, distance_m, elevation: self.rise_m(site.map, site.height_m) * sum_m * reciprocal }
    }

    /// The fan that covers some sights, of which there must be at least one.
    #[inline(always)]
    pub fn fan(
        &self,
        surface: &Surface,
        Extremes([first_bearing, last, near_m, far, lowest]): Extremes,
    ) -> Fan {
        let (width, far_m, steps_per_m) = (-last - first_bearing, -far, 1.0 / self.step_m);
        let gaps = greater((width * far_m / self.step_m).ceil(), 1.0);
        let (bearing_step, first_sample) = (greater(width, 1e-15) / gaps, sample_before(near_m, steps_per_m));
        Fan {
            gaps: integer(gaps) as u32,
            samples: (sample_before(far_m, steps_per_m) + 1 - first_sample) as u32,
            first_sample,
            first_on_surface: sample_before(near_m - surface.dimensions.diagonal_m, steps_per_m).max(1),
            first_bearing,
            bearing_step,
            rays_per_bearing: 1.0 / bearing_step,
            steps_per_m,
            lowest: lowest.next_down(),
        }
    }
}
