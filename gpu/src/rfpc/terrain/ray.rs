//! Casts one shadow ray over the DEM, outwards from the antenna's nadir.
//!
//! ```text
//! horizon[n] = the greatest elevation of the ground at the samples 1 to n
//! ```
//!
//! Sample n lies n steps from the nadir, and [`shadow`](super::shadow) defines the elevation.

use super::lattice::{Bilinear, Square};
use super::raster::{split, widen, Raster};
use super::shadow::{Fan, Viewpoint};
use super::surface::Surface;
use super::{greater, length, lesser};
use core::ops::Range;
use glam::DVec2;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A segment of a ray with at most this many samples is sampled in full, and not divided further. The
/// number is chosen for speed.
const SHORT_SEGMENT: i64 = 8;

/// Casts one ray of a fan, and gives `keep` each of the fan's samples with the horizon there. It works on
/// `LANES` samples at once, which changes only the speed.
#[inline(always)]
pub fn cast<const LANES: usize>(
    surface: &Surface,
    viewpoint: &Viewpoint,
    fan: &Fan,
    ray: u32,
    mut keep: impl FnMut(u32, f64),
) {
    let bearing = fan.first_bearing + f64::from(ray) * fan.bearing_step;
    let along = 1.0 - bearing.abs();
    let direction = viewpoint.ahead.rotate(DVec2::new(along, (1.0 - along.abs()).copysign(bearing)));
    let mut ray =
        Ray { surface, viewpoint, direction: direction * (1.0 / length(direction)), horizon: fan.lowest };
    ray.approach::<LANES>(fan.first_on_surface..fan.first_sample);
    ray.follow::<LANES>(fan.first_sample..fan.first_sample + i64::from(fan.samples), &mut keep);
}

/// Whether the ground at any of some samples has a greater elevation than this one. `direction` is on the map,
/// and of length 1.
#[inline(always)]
pub(super) fn is_blocked<const LANES: usize>(
    surface: &Surface,
    viewpoint: &Viewpoint,
    direction: DVec2,
    samples: Range<i64>,
    elevation: f64,
) -> bool {
    let mut ray = Ray { surface, viewpoint, direction, horizon: elevation };
    ray.approach::<LANES>(samples);
    ray.horizon > elevation
}

/// A ray that is being cast.
struct Ray<'a> {
    surface: &'a Surface<'a>,
    viewpoint: &'a Viewpoint,
    /// On the map, and of length 1.
    direction: DVec2,
    /// The greatest elevation so far.
    horizon: f64,
}

impl Ray<'_> {
    /// Raises the horizon by the samples on its way to the scatterers, which may be very many. They are
    /// halved until each segment is short, or has no ground high enough to matter.
    ///
    /// The half nearer to the tile comes first. It is the more likely to raise the horizon, which then lets
    /// more of the other half be skipped.
    #[inline(always)]
    fn approach<const LANES: usize>(&mut self, samples: Range<i64>) {
        // A kernel has no stack. In its place, each halving that led to the present segment leaves two bits:
        // whether the segment is in its farther half, and whether the nearer half has one sample more. A 1
        // lies above the latter bits. The limits on a terrain keep a ray below 2^34 samples, and so to 30
        // halvings.
        let (mut end, mut len, mut are_far, mut are_odd) =
            (samples.end, samples.end - samples.start, 0u32, 1u32);
        while len > 0 {
            // A long segment that ends among the scatterers is hardly ever clear, so it is not tested.
            let is_hopeless = are_far == 0 && len > 4 * SHORT_SEGMENT;
            if len <= SHORT_SEGMENT || is_hopeless || !self.is_clear(end - len..end) {
                if len > 2 * SHORT_SEGMENT {
                    (len, are_far, are_odd) = ((len + 1) >> 1, are_far << 1, are_odd << 1 | len as u32 & 1);
                    continue;
                }
                // It is short, or both its halves are.
                self.follow::<LANES>(end - len..end, &mut |_, _| ());
            }
            end -= len;
            while are_far & 1 == 1 {
                (len, are_far, are_odd) = (2 * len + i64::from(are_odd & 1), are_far >> 1, are_odd >> 1);
            }
            if are_odd == 1 {
                return;
            }
            (len, are_far) = (len - i64::from(are_odd & 1), are_far | 1);
        }
    }

    /// Whether all the DEM's pixels along a segment lie below its horizon.
    #[inline(always)]
    fn is_clear(&self, samples: Range<i64>) -> bool {
        let (near_m, far_m) = (self.distance_m(samples.start), self.distance_m(samples.end));
        // The line of sight is straight, so if it clears a summit at both ends, it does so in between.
        // The curvature is left out here, as it only lowers the ground.
        let line_m = lesser(self.horizon * near_m, self.horizon * far_m);
        let blocks = |summit_m: f64| summit_m - self.viewpoint.antenna_height_m > line_m;
        !(blocks(self.surface.dimensions.highest_m)
            && blocks(self.surface.highest_m([self.place(near_m), self.place(far_m)])))
    }

    #[inline(always)]
    fn distance_m(&self, sample: i64) -> f64 {
        sample as f64 * self.viewpoint.step_m
    }

    #[inline(always)]
    fn place(&self, distance_m: f64) -> DVec2 {
        let (DVec2 { x, y }, nadir) = (self.direction, self.viewpoint.nadir);
        DVec2::new(x.mul_add(distance_m, nadir.x), y.mul_add(distance_m, nadir.y))
    }

    /// The DEM's pixel coordinates, over the square of the lattice that holds a sample.
    #[inline(always)]
    fn pixels_around(&self, sample: i64) -> Square<2> {
        self.surface.dem_pixels_around(self.place(self.distance_m(sample)))
    }

    /// Raises the horizon by each of some samples, and gives `keep` their count so far and the horizon.
    #[inline(always)]
    fn follow<const LANES: usize>(&mut self, samples: Range<i64>, keep: &mut impl FnMut(u32, f64)) {
        let (len, mut done) = ((samples.end - samples.start) as u32, 0);
        let mut pixels = self.pixels_around(samples.start);
        while done < len {
            let (first, count) = (samples.start + i64::from(done), (len - done).min(LANES as u32));
            let (mut elevations, mut are_usual) = (self.usual_elevations::<LANES>(first, &pixels), true);
            for lane in 0..LANES {
                are_usual &= !elevations[lane].is_nan();
            }
            if !are_usual {
                for lane in 0..count {
                    if elevations[lane as usize].is_nan() {
                        elevations[lane as usize] = self.elevation(first + i64::from(lane));
                    }
                }
                pixels = self.pixels_around(first + LANES as i64);
            }
            // Sample 0 is the nadir, which has no elevation.
            if first == 0 {
                elevations[0] = f64::NAN;
            }
            for lane in 0..count {
                self.horizon = greater(elevations[lane as usize], self.horizon);
                keep(done + lane, self.horizon);
            }
            done += LANES as u32;
        }
    }

    /// The elevation of one sample, or NaN in a void.
    #[inline(always)]
    fn elevation(&self, sample: i64) -> f64 {
        let distance_m = self.distance_m(sample);
        let map = self.place(distance_m);
        let height_m = self.surface.dem().bilinear(self.surface.dem_pixel(map)).0;
        self.viewpoint.rise_m(map, height_m) / distance_m
    }

    /// What [`Self::elevation`] gives for consecutive samples, in loops that vectorise. It is NaN wherever
    /// that takes more work: beside a void, and outside this square of the lattice.
    #[inline(always)]
    fn usual_elevations<const LANES: usize>(&self, first: i64, pixels: &Square<2>) -> [f64; LANES] {
        let distance_m = |lane: usize| (first as f64 + lane as f64) * self.viewpoint.step_m;
        let (dem, mut indices, mut fractions) = (self.surface.dem(), [0; LANES], [[0.0; LANES]; 2]);
        for lane in 0..LANES {
            let map = self.place(distance_m(lane));
            let (pixel, fraction) = split(pixels.point(map));
            let index = dem.index(pixel, 1);
            indices[lane] = if pixels.contains(map) { index } else { Raster::OUTSIDE };
            (fractions[0][lane], fractions[1][lane]) = (fraction.x, fraction.y);
        }
        let mut corners = [[[0.0; 2]; LANES]; 2];
        for lane in 0..LANES {
            [corners[0][lane], corners[1][lane]] = dem.corners(indices[lane]);
        }
        let mut elevations = [0.0; LANES];
        for lane in 0..LANES {
            let corners = widen([corners[0][lane], corners[1][lane]]);
            let height_m =
                Bilinear::through(corners).at(DVec2::new(fractions[0][lane], fractions[1][lane])).0;
            let map = self.place(distance_m(lane));
            elevations[lane] = self.viewpoint.rise_m(map, height_m) / distance_m(lane);
        }
        elevations
    }
}
