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
//! 2. It casts each ray of the [`Fan`] that covers those, and keeps the horizon at each sample.
//! 3. It compares each scatterer with the horizon, interpolated between the two rays beside it.
//!
//! Nothing is kept between tiles, so they can be taken in any order.

use super::facet::{dot, Sampling, Site, Terrain};
use super::lattice::{Bilinear, Square};
use super::raster::{split, widen};
use super::surface::Surface;
use super::tile::{Tile, SIDE};
use super::{greater, integer, lesser};
use core::ops::Range;
use glam::{DVec2, DVec3, I64Vec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The mean radius of the WGS 84 ellipsoid, to the nearest kilometre.
const EARTH_RADIUS_M: f64 = 6_371_000.0;

/// A segment of a ray with at most this many samples is sampled in full, and not divided further. The
/// number is chosen for speed.
const SHORT_SEGMENT: i64 = 8;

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
    first_sample: i64,
    first_on_surface: i64,
    first_bearing: f64,
    bearing_step: f64,
    rays_per_bearing: f64,
    steps_per_m: f64,
    /// Every horizon starts here, just below the lowest scatterer, since lower ground can hide none of them.
    lowest: f64,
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
fn sample_before(distance_m: f64, steps_per_m: f64) -> i64 {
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

/// Casts rays from an antenna's nadir over one tile.
#[derive(Clone, Copy)]
pub struct RayCaster<'a> {
    surface: &'a Surface<'a>,
    /// The map coordinates of the tile's centre, where the plane touches.
    centre: DVec2,
    nadir: DVec2,
    /// The antenna's height above that plane.
    antenna_height_m: f64,
    /// The unit vector from the nadir towards the tile's centre.
    ahead: DVec2,
    step_m: f64,
}

/// A ray that is being cast.
struct Ray {
    direction: DVec2,
    /// The DEM's pixel coordinates around its latest sample.
    pixels: Square<2>,
    horizon: f64,
}

impl<'a> RayCaster<'a> {
    /// Finds where the antenna is over the tile's plane.
    #[inline(always)]
    pub fn new(terrain: &'a Terrain<'a>, tile: &Tile, antenna: DVec3) -> Self {
        let ([low, high], surface) = (tile.area(terrain.sampling.spacing_m), &terrain.surface);
        let centre = (low + high) * 0.5;
        let (datum, up) = surface.vertical(centre);
        let up = up * (1.0 / dot(up, up).sqrt());
        let antenna_height_m = dot(antenna - datum, up);
        let to_nadir = (antenna - datum - antenna_height_m * up).truncate();
        let distance_m = length(to_nadir);
        let ahead = if distance_m > 0.0 { to_nadir * (-1.0 / distance_m) } else { DVec2::X };
        let (nadir, step_m) = (centre + to_nadir, terrain.sampling.ray_step_m);
        Self { surface, centre, nadir, antenna_height_m, ahead, step_m }
    }

    /// How far some ground lies above the antenna's horizontal.
    #[inline(always)]
    fn rise_m(&self, Site { map, height_m }: Site) -> f64 {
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
        Sight { bearing, distance_m, elevation: self.rise_m(site) * sum_m * reciprocal }
    }

    /// The fan that covers some sights, unless there are none.
    #[inline(always)]
    pub fn fan(&self, Extremes([first_bearing, last, near_m, far, lowest]): Extremes) -> Option<Fan> {
        if lowest == f64::INFINITY {
            return None;
        }
        let (width, far_m, steps_per_m) = (-last - first_bearing, -far, 1.0 / self.step_m);
        let gaps = greater((width * far_m / self.step_m).ceil(), 1.0);
        let (bearing_step, first_sample) = (greater(width, 1e-15) / gaps, sample_before(near_m, steps_per_m));
        Some(Fan {
            gaps: integer(gaps) as u32,
            samples: (sample_before(far_m, steps_per_m) + 1 - first_sample) as u32,
            first_sample,
            first_on_surface: sample_before(near_m - self.surface.dimensions.diagonal_m, steps_per_m).max(1),
            first_bearing,
            bearing_step,
            rays_per_bearing: 1.0 / bearing_step,
            steps_per_m,
            lowest: lowest.next_down(),
        })
    }

    /// Casts one ray of a fan, and gives `keep` each of the fan's samples with the horizon there. It works on
    /// `LANES` samples at once, which changes only the speed.
    #[inline(always)]
    pub fn cast<const LANES: usize>(&self, fan: &Fan, ray: u32, mut keep: impl FnMut(u32, f64)) {
        let bearing = fan.first_bearing + f64::from(ray) * fan.bearing_step;
        let along = 1.0 - bearing.abs();
        let direction = self.ahead.rotate(DVec2::new(along, (1.0 - along.abs()).copysign(bearing)));
        let (direction, pixels) =
            (direction * (1.0 / length(direction)), self.surface.dem_pixels_around(self.centre));
        let mut ray = Ray { direction, pixels, horizon: fan.lowest };
        self.approach::<LANES>(&mut ray, fan.first_on_surface..fan.first_sample);
        let samples = fan.first_sample..fan.first_sample + i64::from(fan.samples);
        self.follow::<LANES>(&mut ray, samples, &mut keep);
    }

    /// Raises a ray's horizon by the samples on its way to the scatterers, which may be very many. They are
    /// halved until each segment is short, or has no ground high enough to matter.
    ///
    /// The half nearer to the tile comes first. It is the more likely to raise the horizon, which then lets
    /// more of the other half be skipped.
    #[inline(always)]
    fn approach<const LANES: usize>(&self, ray: &mut Ray, samples: Range<i64>) {
        let middle = |start: i64, end: i64| (start + end) >> 1;
        let mut done = samples.end;
        while done > samples.start {
            // A kernel has no stack, so the next segment is found by halving the whole again.
            let Range { mut start, mut end } = samples;
            while end > done {
                let middle = middle(start, end);
                (start, end) = if middle < done { (middle, end) } else { (start, middle) };
            }
            // A long segment that ends among the scatterers is hardly ever clear, so it is not tested.
            while end == samples.end && end - start > 4 * SHORT_SEGMENT {
                start = middle(start, end);
            }
            while end - start > SHORT_SEGMENT && !self.is_clear(ray, start..end) {
                start = middle(start, end);
            }
            if end - start <= SHORT_SEGMENT {
                self.follow::<LANES>(ray, start..end, &mut |_, _| ());
            }
            done = start;
        }
    }

    /// Whether all the DEM's pixels along a segment of a ray lie below its horizon.
    #[inline(always)]
    fn is_clear(&self, ray: &Ray, samples: Range<i64>) -> bool {
        let (near_m, far_m) = (samples.start as f64 * self.step_m, samples.end as f64 * self.step_m);
        // The line of sight is straight, so if it clears a summit at both ends, it does so in between.
        // The curvature is left out here, as it only lowers the ground.
        let line_m = lesser(ray.horizon * near_m, ray.horizon * far_m);
        let blocks = |summit_m: f64| summit_m - self.antenna_height_m > line_m;
        !(blocks(self.surface.dimensions.highest_m)
            && blocks(self.surface.highest_m([self.place(ray, near_m), self.place(ray, far_m)])))
    }

    #[inline(always)]
    fn place(&self, ray: &Ray, distance_m: f64) -> DVec2 {
        let (DVec2 { x, y }, nadir) = (ray.direction, self.nadir);
        DVec2::new(x.mul_add(distance_m, nadir.x), y.mul_add(distance_m, nadir.y))
    }

    /// Raises a ray's horizon by each of some samples, and gives `keep` their count so far and the horizon.
    #[inline(always)]
    fn follow<const LANES: usize>(
        &self,
        ray: &mut Ray,
        samples: Range<i64>,
        keep: &mut impl FnMut(u32, f64),
    ) {
        let (len, mut done) = ((samples.end - samples.start) as u32, 0);
        while done < len {
            let first = samples.start + i64::from(done);
            let elevations = self.usual_elevations::<LANES>(ray, first);
            for lane in 0..(len - done).min(LANES as u32) {
                let (sample, usual) = (first + i64::from(lane), elevations[lane as usize]);
                // Sample 0 is the nadir, which has no elevation.
                if sample > 0 {
                    let elevation = if usual.is_nan() { self.elevation(ray, sample) } else { usual };
                    ray.horizon = greater(elevation, ray.horizon);
                }
                keep(done + lane, ray.horizon);
            }
            done += LANES as u32;
        }
    }

    /// The elevation of one sample of a ray, or NaN in a void.
    #[inline(always)]
    fn elevation(&self, ray: &Ray, sample: i64) -> f64 {
        let distance_m = sample as f64 * self.step_m;
        let map = self.place(ray, distance_m);
        let height_m = self.surface.dem().bilinear(self.surface.dem_pixel(map)).0;
        self.rise_m(Site { map, height_m }) / distance_m
    }

    /// What [`Self::elevation`] gives for consecutive samples, in loops that vectorise. It is NaN wherever that
    /// takes more work: beside a void, and outside the first sample's square of the lattice.
    #[inline(always)]
    fn usual_elevations<const LANES: usize>(&self, ray: &mut Ray, first: i64) -> [f64; LANES] {
        let distance_m = |lane: usize| (first as f64 + lane as f64) * self.step_m;
        let start = self.place(ray, distance_m(0));
        if !ray.pixels.contains(start) {
            ray.pixels = self.surface.dem_pixels_around(start);
        }
        let (mut columns, mut rows, mut fractions) = ([0; LANES], [0; LANES], [[0.0; LANES]; 2]);
        for lane in 0..LANES {
            let map = self.place(ray, distance_m(lane));
            let (pixel, fraction) = split(ray.pixels.point(map));
            (columns[lane], rows[lane]) = (pixel.x, if ray.pixels.contains(map) { pixel.y } else { -1 });
            (fractions[0][lane], fractions[1][lane]) = (fraction.x, fraction.y);
        }
        let mut corners = [[0.0; LANES]; 4];
        for lane in 0..LANES {
            [corners[0][lane], corners[1][lane], corners[2][lane], corners[3][lane]] =
                self.surface.dem().corners(I64Vec2::new(columns[lane], rows[lane]));
        }
        let mut elevations = [0.0; LANES];
        for lane in 0..LANES {
            let corners = widen([corners[0][lane], corners[1][lane], corners[2][lane], corners[3][lane]]);
            let height_m =
                Bilinear::through(corners).at(DVec2::new(fractions[0][lane], fractions[1][lane])).0;
            let map = self.place(ray, distance_m(lane));
            elevations[lane] = self.rise_m(Site { map, height_m }) / distance_m(lane);
        }
        elevations
    }
}

#[inline(always)]
fn length(DVec2 { x, y }: DVec2) -> f64 {
    x.mul_add(x, y * y).sqrt()
}
