//! Casts one shadow ray over the DEM, outwards from the antenna's nadir.
//!
//! ```text
//! horizon[n] = the greatest elevation of the ground at the samples 1 to n
//! ```
//!
//! Sample n lies n steps from the nadir, and [`shadow`](super::shadow) defines the elevation.

use super::facet::Site;
use super::lattice::{Bilinear, Square};
use super::raster::{split, widen};
use super::shadow::{Fan, Viewpoint};
use super::surface::Surface;
use super::{greater, length, lesser};
use core::ops::Range;
use glam::{DVec2, I64Vec2};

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
            while end - start > SHORT_SEGMENT && !self.is_clear(start..end) {
                start = middle(start, end);
            }
            if end - start <= SHORT_SEGMENT {
                self.follow::<LANES>(start..end, &mut |_, _| ());
            }
            done = start;
        }
    }

    /// Whether all the DEM's pixels along a segment lie below its horizon.
    #[inline(always)]
    fn is_clear(&self, samples: Range<i64>) -> bool {
        let (near_m, far_m) =
            (samples.start as f64 * self.viewpoint.step_m, samples.end as f64 * self.viewpoint.step_m);
        // The line of sight is straight, so if it clears a summit at both ends, it does so in between.
        // The curvature is left out here, as it only lowers the ground.
        let line_m = lesser(self.horizon * near_m, self.horizon * far_m);
        let blocks = |summit_m: f64| summit_m - self.viewpoint.antenna_height_m > line_m;
        !(blocks(self.surface.dimensions.highest_m)
            && blocks(self.surface.highest_m([self.place(near_m), self.place(far_m)])))
    }

    #[inline(always)]
    fn place(&self, distance_m: f64) -> DVec2 {
        let (DVec2 { x, y }, nadir) = (self.direction, self.viewpoint.nadir);
        DVec2::new(x.mul_add(distance_m, nadir.x), y.mul_add(distance_m, nadir.y))
    }

    /// Raises the horizon by each of some samples, and gives `keep` their count so far and the horizon.
    #[inline(always)]
    fn follow<const LANES: usize>(&mut self, samples: Range<i64>, keep: &mut impl FnMut(u32, f64)) {
        let (len, mut done) = ((samples.end - samples.start) as u32, 0);
        let mut pixels =
            self.surface.dem_pixels_around(self.place(samples.start as f64 * self.viewpoint.step_m));
        while done < len {
            let first = samples.start + i64::from(done);
            let elevations = self.usual_elevations::<LANES>(first, &mut pixels);
            for lane in 0..(len - done).min(LANES as u32) {
                let (sample, usual) = (first + i64::from(lane), elevations[lane as usize]);
                // Sample 0 is the nadir, which has no elevation.
                if sample > 0 {
                    let elevation = if usual.is_nan() { self.elevation(sample) } else { usual };
                    self.horizon = greater(elevation, self.horizon);
                }
                keep(done + lane, self.horizon);
            }
            done += LANES as u32;
        }
    }

    /// The elevation of one sample, or NaN in a void.
    #[inline(always)]
    fn elevation(&self, sample: i64) -> f64 {
        let distance_m = sample as f64 * self.viewpoint.step_m;
        let map = self.place(distance_m);
        let height_m = self.surface.dem().bilinear(self.surface.dem_pixel(map)).0;
        self.viewpoint.rise_m(Site { map, height_m }) / distance_m
    }

    /// What [`Self::elevation`] gives for consecutive samples, in loops that vectorise. It is NaN wherever that
    /// takes more work: beside a void, and outside the first sample's square of the lattice. `pixels` is
    /// kept as that square.
    #[inline(always)]
    fn usual_elevations<const LANES: usize>(&self, first: i64, pixels: &mut Square<2>) -> [f64; LANES] {
        let distance_m = |lane: usize| (first as f64 + lane as f64) * self.viewpoint.step_m;
        let start = self.place(distance_m(0));
        if !pixels.contains(start) {
            *pixels = self.surface.dem_pixels_around(start);
        }
        let (mut columns, mut rows, mut fractions) = ([0; LANES], [0; LANES], [[0.0; LANES]; 2]);
        for lane in 0..LANES {
            let map = self.place(distance_m(lane));
            let (pixel, fraction) = split(pixels.point(map));
            (columns[lane], rows[lane]) = (pixel.x, if pixels.contains(map) { pixel.y } else { -1 });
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
            let map = self.place(distance_m(lane));
            elevations[lane] = self.viewpoint.rise_m(Site { map, height_m }) / distance_m(lane);
        }
        elevations
    }
}
