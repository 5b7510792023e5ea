//! Some whole rows of an image, in square tiles, and where the pixels of each lie.

use super::bounds::Bounds;
use crate::rfpc::focus::bursts::Bursts;
use crate::rfpc::focus::pixels::Pixels;
use glam::DVec3;
use gpu::focus::{Mask, Relief, SIDE};
use multiversion::multiversion;
use rayon::prelude::*;
use std::ops::Range;

/// Where a tile's pixels are.
#[derive(Clone, Copy)]
pub struct Placed {
    pub bounds: Bounds,
    /// The first pixel's place in the tile's plane, and the steps from there to the next column's and the next row's.
    pub first: DVec3,
    pub steps: [DVec3; 2],
    /// No pixel is farther from that plane along x, y or z.
    pub relief_m: f32,
    /// The pixels that have a position.
    present: Mask,
}

/// Its tiles are numbered row by row.
pub struct Band {
    pub rows: Range<usize>,
    pub columns: usize,
    /// How many pixels along each side of a tile are used. It is a power of two.
    pub side: usize,
    pub tiles: Vec<Placed>,
    /// Whether the backend has a relief for each tile.
    pub has_relief: bool,
}

/// The pixels of a band that take some pulses.
pub struct Selection<'a> {
    pub band: &'a Band,
    pub pulses: Range<usize>,
    /// The number and the pixels of each tile that has any, ascending. Without them it is all the pixels.
    masks: Option<Vec<(usize, Mask)>>,
}

impl Selection<'_> {
    /// Those of a tile.
    pub fn mask(&self, tile: usize) -> Option<&Mask> {
        match &self.masks {
            None => Some(&self.band.tiles[tile].present),
            Some(masks) => masks.binary_search_by_key(&tile, |own| own.0).ok().map(|i| &masks[i].1),
        }
    }
}

impl Band {
    /// Its pixels.
    pub fn len(&self) -> usize {
        self.columns * self.rows.len()
    }

    /// The tiles in a row.
    pub fn across(&self) -> usize {
        self.columns.div_ceil(self.side)
    }

    /// The image's columns and rows in a tile.
    pub fn span(&self, tile: usize) -> [Range<usize>; 2] {
        let (left, top) =
            (tile % self.across() * self.side, self.rows.start + tile / self.across() * self.side);
        [left..self.columns.min(left + self.side), top..self.rows.end.min(top + self.side)]
    }

    /// Where a tile's first pixel lies among the band's.
    pub fn first_sum(&self, tile: usize) -> usize {
        let [columns, rows] = self.span(tile);
        (rows.start - self.rows.start) * self.columns + columns.start
    }

    /// All its pixels, for some pulses.
    pub fn whole(&self, pulses: Range<usize>) -> Selection<'_> {
        Selection { band: self, pulses, masks: None }
    }

    /// The pixels that take each burst.
    pub fn by_burst(&self, pixels: &Pixels, bursts: &Bursts) -> Vec<Selection<'_>> {
        if bursts.len() == 1 {
            return vec![self.whole(bursts.pulses(0))];
        }
        let of_tile = |tile: usize| {
            let ([columns, rows], mut masks) = (self.span(tile), Vec::<(usize, usize, Mask)>::new());
            let (start, mut positions) =
                (bursts.of_point(self.tiles[tile].bounds.centre()), [DVec3::NAN; SIDE]);
            for (y, row) in rows.enumerate() {
                pixels.positions(columns.start, row, &mut positions[..columns.len()]);
                for (x, &position) in positions.iter().enumerate().filter(|(_, position)| !position.is_nan())
                {
                    let burst = bursts.of_point_near(start, position);
                    let i = masks.iter().position(|own| own.0 == burst).unwrap_or_else(|| {
                        masks.push((burst, tile, [0; SIDE]));
                        masks.len() - 1
                    });
                    masks[i].2[y] |= 1 << x;
                }
            }
            masks
        };
        let mut all = vec![Vec::new(); bursts.len()];
        let masks: Vec<_> = (0..self.tiles.len()).into_par_iter().flat_map_iter(of_tile).collect();
        masks.into_iter().for_each(|(burst, tile, mask)| all[burst].push((tile, mask)));
        let selection =
            |(burst, masks)| Selection { band: self, pulses: bursts.pulses(burst), masks: Some(masks) };
        all.into_iter().enumerate().map(selection).collect()
    }
}

/// The tile of some columns and rows of a plane.
pub fn in_plane(origin: DVec3, steps: [DVec3; 2], [columns, rows]: [Range<usize>; 2]) -> Placed {
    let at = |column: usize, row: usize| origin + steps[0] * column as f64 + steps[1] * row as f64;
    let corners =
        [columns.start, columns.end - 1].map(|column| [rows.start, rows.end - 1].map(|row| at(column, row)));
    Placed {
        bounds: corners.into_iter().flatten().collect(),
        first: corners[0][0],
        steps,
        relief_m: 0.0,
        present: std::array::from_fn(
            |row| if row < rows.len() { u32::MAX >> (SIDE - columns.len()) } else { 0 },
        ),
    }
}

/// The same on a surface. Its plane has the mean steps between neighbouring pixels, and passes through their mean.
#[multiversion(targets("x86_64+avx2+fma"))]
#[inline(never)] // Its array must stay out of the frames of rayon's recursion.
pub fn on_surface(pixels: &Pixels, [columns, rows]: [Range<usize>; 2], relief: &mut Relief) -> Placed {
    let (mut positions, mut present, mut bounds) = ([[DVec3::NAN; SIDE]; SIDE], [0; SIDE], Bounds::EMPTY);
    let (mut sum, mut places, mut count) = (DVec3::ZERO, [0.0; 2], 0);
    for (y, row) in rows.enumerate() {
        pixels.positions(columns.start, row, &mut positions[y][..columns.len()]);
        for (x, &position) in (0..).zip(&positions[y]).filter(|(_, position)| !position.x.is_nan()) {
            (bounds, sum, places[0]) = (bounds.with(position), sum + position, places[0] + f64::from(x));
            present[y] |= 1u32 << x;
        }
        places[1] += y as f64 * f64::from(present[y].count_ones());
        count += present[y].count_ones();
    }
    let steps = [[1, 0], [0, 1]].map(|[right, down]| {
        // Every fifth pair is enough, and those fall in all the rows and columns.
        let pairs = (0..(SIDE - 1).pow(2)).step_by(5).map(|i| (i % (SIDE - 1), i / (SIDE - 1)));
        let steps = pairs.map(|(x, y)| positions[y + down][x + right] - positions[y][x]);
        let (sum, count) = steps
            .filter(|step| !step.x.is_nan())
            .fold((DVec3::ZERO, 0.0), |(sum, count), step| (sum + step, count + 1.0));
        sum / f64::max(count, 1.0)
    });
    let first = (sum - steps[0] * places[0] - steps[1] * places[1]) / f64::from(count.max(1));

    // Without their signs, the bits of numbers are in their order.
    let mut highest = 0;
    for (axis, relief) in relief.iter_mut().enumerate() {
        for (y, (row, positions)) in (0..).zip(relief.as_chunks_mut::<SIDE>().0.iter_mut().zip(&positions)) {
            let (start, step) = (first[axis] + steps[1][axis] * f64::from(y), steps[0][axis]);
            for x in 0..SIDE {
                let raised = (positions[x][axis] - (start + step * x as f64)) as f32;
                row[x] = if raised.is_nan() { 0.0 } else { raised };
                highest = row[x].abs().to_bits().max(highest);
            }
        }
    }
    Placed { bounds, first, steps, relief_m: f32::from_bits(highest), present }
}
