//! A rectangle of a file's pixels, the [`Bilinear`] surface through their centres, and upper bounds on their
//! values.
//!
//! Pixel coordinates are (column, row) within the rectangle, and are whole at the centres of pixels.

use super::integer;
use super::lattice::Bilinear;
use bytemuck::{Pod, Zeroable};
use glam::{DVec2, IVec2, UVec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Pixels in memory.
#[derive(Clone, Copy)]
pub struct Raster<'a> {
    /// Columns and rows.
    pub size: UVec2,
    /// Row by row. A void is NaN.
    pub values: &'a [f32],
}

/// The pixel at or before a point, and the fractions of a pixel from there to the point. A pixel that `i32`
/// cannot hold is given as one that is outside every raster.
#[inline(always)]
pub fn split(point: DVec2) -> (IVec2, DVec2) {
    let whole = DVec2::new(point.x.floor(), point.y.floor());
    let narrow = |whole: f64| integer(whole).clamp(-2, 1 << 30) as i32;
    (IVec2::new(narrow(whole.x), narrow(whole.y)), point - whole)
}

impl Raster<'_> {
    /// An index that no raster has.
    pub const OUTSIDE: u32 = u32::MAX;

    /// The index of a pixel, if the raster has it and `beyond` more columns and rows after it, and otherwise
    /// [`Self::OUTSIDE`].
    #[inline(always)]
    pub fn index(&self, pixel: IVec2, beyond: u32) -> u32 {
        let (UVec2 { x: column, y: row }, end) =
            (pixel.as_uvec2(), self.size.saturating_sub(UVec2::splat(beyond)));
        if (column < end.x) & (row < end.y) {
            row * self.size.x + column
        } else {
            Self::OUTSIDE
        }
    }

    /// The value of a pixel, which is NaN if it is void or outside the raster.
    #[inline(always)]
    pub fn get(&self, pixel: IVec2) -> f32 {
        self.values.get(self.index(pixel, 0) as usize).copied().unwrap_or(f32::NAN)
    }

    /// The value of the pixel that holds a point, as for [`Raster::get`].
    #[inline(always)]
    pub fn nearest(&self, point: DVec2) -> f32 {
        self.get(split(point + 0.5).0)
    }

    /// The two by two pixels from `self.index(first, 1)` on, in rows. All are NaN if that is outside.
    #[inline(always)]
    pub fn corners(&self, index: u32) -> [[f32; 2]; 2] {
        let (first, columns) = (index as usize, self.size.x as usize);
        match self.values.get(first..first + columns + 2) {
            Some(values) => [[values[0], values[1]], [values[columns], values[columns + 1]]],
            None => [[f32::NAN; 2]; 2],
        }
    }

    /// The bilinear surface and its slope per pixel. They are NaN if the point lies in a void pixel.
    #[inline(always)]
    pub fn bilinear(&self, point: DVec2) -> (f64, DVec2) {
        let (first, fractions) = split(point);
        let mut corners = widen(self.corners(self.index(first, 1)));
        if Bilinear::through(corners).at(fractions).0.is_nan() {
            corners = self.corners_beside_void(first, split(point + 0.5).0);
        }
        Bilinear::through(corners).at(fractions)
    }

    /// [`Raster::corners`] where some are void. Each of those gets the height of a plane through `own`, the
    /// pixel that holds the point, with the mean slope of the differences around that pixel. A slope thus
    /// keeps its normal right up to a void or an edge.
    #[cfg_attr(target_os = "cuda", inline(always))]
    #[cfg_attr(not(target_os = "cuda"), cold)]
    fn corners_beside_void(&self, first: IVec2, own: IVec2) -> [f64; 4] {
        let value = f64::from(self.get(own));
        let mut corners = [value; 4];
        if value.is_nan() {
            return corners;
        }
        let slope = DVec2::new(self.mean_rise(own, IVec2::X), self.mean_rise(own, IVec2::Y));
        for i in 0..4 {
            let corner = first + IVec2::new(i as i32 % 2, i as i32 / 2);
            let known = self.get(corner);
            corners[i] =
                if known.is_nan() { value + slope.dot((corner - own).as_dvec2()) } else { known.into() };
        }
        corners
    }

    /// The mean difference between neighbouring pixels along one axis. Those in the pixel's own row or column
    /// are used if there are any, and otherwise those in the two beside it.
    #[inline(always)]
    fn mean_rise(&self, own: IVec2, along: IVec2) -> f64 {
        let (mut sum, mut count) = (0.0, 0u32);
        for line in 0..3 {
            let middle = own + along.perp() * if line == 2 { -1 } else { line };
            let [before, here, after] =
                [self.get(middle - along), self.get(middle), self.get(middle + along)];
            for rise in &[f64::from(after) - f64::from(here), f64::from(here) - f64::from(before)] {
                if !rise.is_nan() {
                    (sum, count) = (sum + rise, count + 1);
                }
            }
            if line == 0 && count > 0 {
                break;
            }
        }
        sum / f64::from(count.max(1))
    }
}

/// Four values in f64.
#[inline(always)]
pub fn widen([[a, b], [c, d]]: [[f32; 2]; 2]) -> [f64; 4] {
    [a.into(), b.into(), c.into(), d.into()]
}

/// A pyramid of maxima: the highest value of a raster in each square of 4, 8, 16 and so on pixels a side, up
/// to one square that holds them all. It bounds the height of any rectangle with four look-ups.
#[derive(Clone, Copy)]
pub struct Summits<'a> {
    /// The raster's columns and rows.
    pub size: UVec2,
    /// Where each size of square is among the values, from the smallest up.
    pub levels: &'a [Level],
    /// NaN for a square that is all void.
    pub values: &'a [f32],
}

/// The squares of one size in [`Summits`], row by row.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// The index of the first.
    pub first: u32,
    /// How many a row has.
    pub columns: u32,
}

impl Summits<'_> {
    /// The side of the smallest squares. It is a chosen size, with which the whole pyramid takes a twelfth
    /// of the raster's memory.
    pub const FIRST_SIDE: u32 = 4;

    /// An upper bound on the pixels from `low` to `high`, or NaN if they are certainly all void.
    #[inline(always)]
    pub fn above(&self, low: DVec2, high: DVec2) -> f32 {
        let (low, high) = (split(low).0.max(IVec2::ZERO), split(high).0.min(self.size.as_ivec2() - 1));
        if high.x < low.x || high.y < low.y {
            return f32::NAN;
        }
        let (low, high) = (low.as_uvec2(), high.as_uvec2());
        // The first level whose squares are so large that four of them hold the box.
        let level =
            (high - low).max_element().div_ceil(Self::FIRST_SIDE).next_power_of_two().trailing_zeros();
        let level = level.min(self.levels.len() as u32 - 1);
        let (Level { first, columns }, shift) =
            (self.levels[level as usize], level + Self::FIRST_SIDE.ilog2());
        let square = |x: u32, y: u32| self.values[(first + (y >> shift) * columns + (x >> shift)) as usize];
        square(low.x, low.y).max(square(high.x, low.y)).max(square(low.x, high.y).max(square(high.x, high.y)))
    }
}
