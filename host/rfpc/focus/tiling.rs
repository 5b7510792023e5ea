//! Cuts a grid into tiles, and puts their sums back as an image.

use super::grid::{Grid, Surface};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Task;
use glam::{DVec2, DVec3};
use gpu::focus::{Sums, TILE, Tile};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

const SIDE: usize = TILE.isqrt();

/// Each 32 pixels of a tile, which a warp takes together, are a patch of these columns and rows.
const PATCH: [usize; 2] = [8, 4];

/// Across a tile of this many wavelengths, f32 keeps the phase to 0.01 rad. Coarser grids use only
/// a corner of each tile.
const MAX_SIDE_WAVELENGTHS: f64 = 8192.0;

/// The tile of some pixels, of which those that are `None` become NaN.
pub(super) fn tile(mut position: impl FnMut(usize) -> Option<DVec3>) -> Tile {
    let positions: [_; TILE] = std::array::from_fn(|i| position(i).unwrap_or(DVec3::NAN));
    let present = || positions.iter().copied().filter(|position| !position.x.is_nan());
    let (sum, count) =
        present().fold((DVec3::ZERO, 0.0), |(sum, count), position| (sum + position, count + 1.0));
    let centre = sum / f64::max(count, 1.0);
    let radius_m = present().map(|position| position.distance_squared(centre)).fold(0.0, f64::max).sqrt();
    let offsets = [0, 1, 2].map(|axis| std::array::from_fn(|i| (positions[i][axis] - centre[axis]) as f32));
    Tile { centre, radius_m, offsets }
}

/// The column and the row of a tile's pixel `i`.
fn pixel(i: usize) -> [usize; 2] {
    let ([columns, rows], across) = (PATCH, SIDE / PATCH[0]);
    let (patch, within) = (i / (columns * rows), i % (columns * rows));
    [patch % across * columns + within % columns, patch / across * rows + within / columns]
}

/// Tiles are numbered row by row.
pub(super) struct Tiling<'a> {
    grid: &'a Grid,
    task: &'a Task,
    /// The pixels along a side that are used.
    side: usize,
    across: usize,
}

impl<'a> Tiling<'a> {
    pub fn new(grid: &'a Grid, task: &'a Task) -> Result<Self> {
        require!(grid.surface() != Surface::Terrain || !task.terrains.is_empty(), "the task has no terrain");
        let side =
            ((MAX_SIDE_WAVELENGTHS * task.radar.wavelength_m() / grid.spacing_m()) as usize).clamp(1, SIDE);
        Ok(Self { grid, task, side, across: grid.columns().div_ceil(side) })
    }

    pub fn len(&self) -> usize {
        self.across * self.grid.rows().div_ceil(self.side)
    }

    /// The grid's column and row for each pixel of a tile that has one.
    fn pixels(&self, number: usize) -> impl Fn(usize) -> Option<[usize; 2]> {
        let [left, top] = [number % self.across, number / self.across].map(|n| n * self.side);
        let [columns, rows] = [self.grid.columns() - left, self.grid.rows() - top].map(|n| n.min(self.side));
        move |i| Some(pixel(i)).filter(|&[x, y]| x < columns && y < rows).map(|[x, y]| [left + x, top + y])
    }

    pub fn tiles(&self, numbers: Range<usize>) -> Vec<Tile> {
        let of_number = |number| {
            let pixels = self.pixels(number);
            let place = |i| pixels(i).map(|[column, row]| DVec2::from(self.grid.place(column, row)));
            if let Surface::Plane(z) = self.grid.surface() {
                return tile(|i| Some(place(i)?.extend(z)));
            }
            let mut grounds: Vec<_> = self.task.terrains.iter().map(|terrain| terrain.positions()).collect();
            tile(|i| place(i).and_then(|place| grounds.iter_mut().find_map(|ground| ground(place))))
        };
        numbers.into_par_iter().map(of_number).collect()
    }

    /// Writes the sums of the tiles from number `first` on.
    pub fn paste(&self, first: usize, tiles: &[Tile], sums: &[Sums], image: &mut [Complex32]) {
        let columns = self.grid.columns();
        image.par_chunks_mut(columns * self.side).enumerate().for_each(|(band, pixels)| {
            for number in (band * self.across).max(first)..((band + 1) * self.across).min(first + tiles.len())
            {
                let (tile, sums, places) =
                    (&tiles[number - first], &sums[number - first], self.pixels(number));
                for (i, &sum) in sums.iter().enumerate().filter(|&(i, _)| !tile.offset(i).x.is_nan()) {
                    if let Some([column, row]) = places(i) {
                        pixels[(row - band * self.side) * columns + column] = sum;
                    }
                }
            }
        });
    }
}
