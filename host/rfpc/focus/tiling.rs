//! Cuts a grid into tiles, and puts their sums back as an image.

use super::pixels::Pixels;
use glam::DVec3;
use gpu::focus::{Sums, TILE, Tile};
use num_complex::Complex32;
use rayon::prelude::*;

/// The pixels along a tile's side.
const SIDE: usize = TILE.isqrt();

/// The columns and rows of the patch that each 32 consecutive pixels of a tile form. A warp of the card
/// takes them together, and a compact patch reads a short part of the range profile.
const PATCH: [usize; 2] = [8, 4];

/// The widest that a tile may be, in wavelengths. A coarser grid uses only a corner of each tile.
///
/// A pixel's offset from its tile's centre is in f32. In a tile of this width the offset reaches 5,800
/// wavelengths, where one rounding by 2^-24 moves the two-way phase by 0.004 rad. The few roundings
/// together keep to about 0.01 rad.
const MAX_SIDE_WAVELENGTHS: f64 = 8192.0;

/// Stores a tile's pixels as offsets from their mean position. A pixel that has no position gets NaN.
#[inline(never)]
pub(super) fn fill(tile: &mut Tile, mut position: impl FnMut(usize) -> Option<DVec3>) {
    let (mut positions, mut sum, mut count) = ([DVec3::NAN; TILE], DVec3::ZERO, 0.0);
    for (i, slot) in positions.iter_mut().enumerate() {
        if let Some(position) = position(i) {
            (*slot, sum, count) = (position, sum + position, count + 1.0);
        }
    }
    tile.centre = sum / f64::max(count, 1.0);
    let mut farthest_m2 = 0.0;
    for (i, position) in positions.iter().enumerate() {
        let offset = position - tile.centre;
        farthest_m2 = offset.length_squared().max(farthest_m2);
        [tile.offsets[0][i], tile.offsets[1][i], tile.offsets[2][i]] = offset.as_vec3().to_array();
    }
    tile.radius_m = farthest_m2.sqrt();
}

/// The column and the row of a tile's pixel `i`.
#[inline(always)]
fn pixel(i: usize) -> [usize; 2] {
    let ([columns, rows], across) = (PATCH, SIDE / PATCH[0]);
    let (patch, within) = (i / (columns * rows), i % (columns * rows));
    [patch % across * columns + within % columns, patch / across * rows + within / columns]
}

/// A grid divided into square tiles, which are numbered row by row.
pub(super) struct Tiling<'a> {
    grid: &'a Pixels<'a>,
    /// How many pixels along each side of a tile are used.
    side: usize,
    /// The tiles in a row.
    across: usize,
}

impl<'a> Tiling<'a> {
    pub fn new(grid: &'a Pixels, wavelength_m: f64) -> Self {
        let (column, row) = (grid.columns / 2, grid.rows / 2);
        let spacing_m = grid
            .position(column, row)
            .zip(grid.position(column + 1, row))
            .map_or(0.0, |(a, b)| a.distance(b));
        let side = ((MAX_SIDE_WAVELENGTHS * wavelength_m / spacing_m) as usize).clamp(1, SIDE);
        Self { grid, side, across: grid.columns.div_ceil(side) }
    }

    pub fn len(&self) -> usize {
        self.across * self.grid.rows.div_ceil(self.side)
    }

    /// The grid's column and row for each pixel of a tile that has one.
    fn pixels(&self, number: usize) -> impl Fn(usize) -> Option<[usize; 2]> {
        let [left, top] = [number % self.across, number / self.across].map(|n| n * self.side);
        let [columns, rows] = [self.grid.columns - left, self.grid.rows - top].map(|n| n.min(self.side));
        move |i| Some(pixel(i)).filter(|&[x, y]| x < columns && y < rows).map(|[x, y]| [left + x, top + y])
    }

    /// Fills in the tile with this number.
    pub fn place(&self, number: usize, tile: &mut Tile) {
        let pixels = self.pixels(number);
        fill(tile, |i| pixels(i).and_then(|[column, row]| self.grid.position(column, row)));
    }

    /// Writes the sums of the tiles from number `first` on. A sum of zero leaves what another burst has written.
    pub fn paste(&self, first: usize, sums: &[Sums], image: &mut [Complex32]) {
        let (columns, end) = (self.grid.columns, first + sums.len());
        let bands = image.par_chunks_mut(columns * self.side).enumerate();
        bands.take(end.div_ceil(self.across)).skip(first / self.across).for_each(|(band, pixels)| {
            for number in first.max(band * self.across)..end.min((band + 1) * self.across) {
                let places = self.pixels(number);
                for (i, &sum) in sums[number - first].iter().enumerate() {
                    if let Some([column, row]) = places(i).filter(|_| sum != Complex32::ZERO) {
                        pixels[(row - band * self.side) * columns + column] = sum;
                    }
                }
            }
        });
    }
}
