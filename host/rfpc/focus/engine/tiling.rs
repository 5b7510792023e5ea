//! Cuts an image into bands of whole rows, which fit in a backend's memory, and a band into square tiles.

use super::accuracy::Accuracy;
use super::bounds::Bounds;
use super::compress::Compressor;
use super::coverage::{Share, share};
use super::projector::Projector;
use crate::Result;
use crate::rfpc::focus::bursts::Bursts;
use crate::rfpc::focus::pixels::{Layout, Pixels};
use crate::rfpc::survey::sampled_pulses;
use glam::DVec3;
use gpu::focus::{Mask, Relief, SIDE, TILE};
use rayon::prelude::*;
use std::ops::Range;

/// The rounding of the phase is judged at so many tiles, from so many pulses. Both are choices.
const SAMPLED_TILES: usize = 23;
const SAMPLED_PULSES: usize = 512;

/// A relief is rounded to f32 only once, so its phase counts as this share of one that is computed in f32.
const RELIEF_SHARE: f64 = 0.3;

/// Where a tile's pixels are.
#[derive(Clone, Copy)]
pub struct Placed {
    pub bounds: Bounds,
    /// The first pixel's place in the tile's plane, and the steps from there to the next column's and the next row's.
    pub first: DVec3,
    pub steps: [DVec3; 2],
    /// No pixel is farther from that plane along x, y or z.
    relief_m: f32,
    /// The pixels that have a position.
    present: Mask,
}

/// Some rows of an image, in tiles that are numbered row by row.
pub struct Band {
    pub rows: Range<usize>,
    pub columns: usize,
    /// How many pixels along each side of a tile are used. It is a power of two.
    side: usize,
    /// The tiles in a row.
    pub across: usize,
    pub tiles: Vec<Placed>,
    /// Whether the backend has a relief for each tile.
    pub has_relief: bool,
}

impl Band {
    /// The band that starts at a row. Its tiles are as large as the rounding of their phase allows.
    pub fn cut(
        pixels: &Pixels,
        first_row: usize,
        channels: &[Compressor],
        accuracy: Accuracy,
        projector: &mut dyn Projector,
    ) -> Result<Self> {
        let (room, columns, mut side) = (projector.room(), pixels.columns, SIDE);
        loop {
            let (across, left) = (columns.div_ceil(side), pixels.rows - first_row);
            let most = (room.tiles * TILE / (columns * channels.len()))
                .min((room.tiles / across).max(1) * side)
                .max(1);
            let even = left.div_ceil(left.div_ceil(most));
            let rows = first_row..first_row + even.next_multiple_of(side).min(most).min(left);
            let has_relief = matches!(pixels.layout, Layout::Surface(_));
            let mut band = Self { rows, columns, side, across, tiles: Vec::new(), has_relief };
            band.place(pixels, projector)?;
            let turns = channels.iter().map(|channel| band.most_turns(channel)).fold(0.0, f64::max);
            if turns <= accuracy.most_turns || side == 1 {
                return Ok(band);
            }
            side = 1 << ((side as f64 * accuracy.most_turns / turns) as usize).clamp(1, side / 2).ilog2();
        }
    }

    /// Its pixels.
    pub fn len(&self) -> usize {
        self.columns * self.rows.len()
    }

    /// The image's columns and rows in a tile.
    fn span(&self, tile: usize) -> [Range<usize>; 2] {
        let (left, top) = (tile % self.across * self.side, self.rows.start + tile / self.across * self.side);
        [left..self.columns.min(left + self.side), top..self.rows.end.min(top + self.side)]
    }

    /// Where a tile's first pixel lies among the band's.
    pub fn first_sum(&self, tile: usize) -> usize {
        let [columns, rows] = self.span(tile);
        (rows.start - self.rows.start) * self.columns + columns.start
    }

    fn place(&mut self, pixels: &Pixels, projector: &mut dyn Projector) -> Result<()> {
        let (count, mut tiles) = (self.across * self.rows.len().div_ceil(self.side), Vec::new());
        match pixels.layout {
            Layout::Plane { first, steps } => {
                tiles.par_extend(
                    (0..count).into_par_iter().map(|tile| in_plane(first, steps, self.span(tile))),
                );
            }
            Layout::Surface(_) => projector.place(count, &mut |reliefs| {
                let numbered = (tiles.len()..count).into_par_iter().zip(reliefs);
                tiles.par_extend(numbered.map(|(tile, relief)| on_surface(pixels, self.span(tile), relief)));
            })?,
        }
        self.tiles = tiles;
        Ok(())
    }

    /// The number and the pixels of each tile that has any.
    pub fn masks(&self) -> Vec<(usize, Mask)> {
        let filled = self.tiles.par_iter().enumerate().filter(|(_, tile)| !tile.bounds.is_empty());
        filled.map(|(number, tile)| (number, tile.present)).collect()
    }

    /// For each burst, its pulses and the [`Self::masks`] of the pixels that take it.
    pub fn masks_of_bursts(
        &self,
        pixels: &Pixels,
        bursts: &Bursts,
    ) -> Vec<(Range<usize>, Vec<(usize, Mask)>)> {
        if bursts.len() == 1 {
            return vec![(bursts.pulses(0), self.masks())];
        }
        let of_tile = |tile: usize| {
            let ([columns, rows], mut masks) = (self.span(tile), Vec::<(usize, usize, Mask)>::new());
            let start = bursts.of_point(self.tiles[tile].bounds.centre());
            for (y, row) in rows.enumerate() {
                for (x, position) in columns.clone().map(|column| pixels.position(column, row)).enumerate() {
                    let Some(burst) = position.map(|position| bursts.of_point_near(start, position)) else {
                        continue;
                    };
                    let i = masks.iter().position(|own| own.0 == burst).unwrap_or_else(|| {
                        masks.push((burst, tile, [0; SIDE]));
                        masks.len() - 1
                    });
                    masks[i].2[y] |= 1 << x;
                }
            }
            masks
        };
        let mut all: Vec<_> = (0..bursts.len()).map(|burst| (bursts.pulses(burst), Vec::new())).collect();
        let masks: Vec<_> = (0..self.tiles.len()).into_par_iter().flat_map_iter(of_tile).collect();
        masks.into_iter().for_each(|(burst, tile, mask)| all[burst].1.push((tile, mask)));
        all
    }

    /// About the most turns of a channel's phase that f32 has to hold in any tile.
    fn most_turns(&self, channel: &Compressor) -> f64 {
        let filled: Vec<_> = self.tiles.iter().filter(|tile| !tile.bounds.is_empty()).collect();
        let half = filled.iter().map(|tile| tile.bounds.half()).fold(DVec3::ZERO, DVec3::max);
        let relief_m = filled.iter().map(|tile| tile.relief_m).fold(0.0, f32::max);
        let pulses: Vec<_> = sampled_pulses(channel.channel.pulse_count(), SAMPLED_PULSES)
            .map(|pulse| channel.pulse(pulse))
            .collect();
        let of_tile = |tile: &&Placed| {
            let (mut slopes, mut most) = (Bounds::EMPTY, 0.0);
            for pulse in
                pulses.iter().filter(|pulse| share(&channel.rules, pulse, &tile.bounds) != Share::None)
            {
                let (sight, radius_m) =
                    (pulse.sight(channel.rules.kind, tile.bounds.centre()), half.length());
                slopes = slopes.with(sight.gradient() * pulse.turns_per_m);
                let bend_m = radius_m * (radius_m / (sight.ranges_m[0].min(sight.ranges_m[1]))).min(2.0);
                let in_profile =
                    sight.gradient().abs().dot(half) * 2.0 * pulse.cells_per_m.abs() * channel.edge_turns();
                let of_carrier = (bend_m + RELIEF_SHARE * f64::from(relief_m)) * pulse.turns_per_m.abs();
                most = f64::max(most, in_profile + of_carrier);
            }
            most + slopes.half().dot(half)
        };
        filled.par_iter().step_by(filled.len() / SAMPLED_TILES + 1).map(of_tile).reduce(|| 0.0, f64::max)
    }
}

fn in_plane(origin: DVec3, steps: [DVec3; 2], [columns, rows]: [Range<usize>; 2]) -> Placed {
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

/// The tile's plane has the mean steps between neighbouring pixels, and passes through their mean.
#[inline(never)] // Its array must stay out of the frames of rayon's recursion.
fn on_surface(pixels: &Pixels, [columns, rows]: [Range<usize>; 2], relief: &mut Relief) -> Placed {
    let (mut positions, mut present, mut bounds) = ([[DVec3::ZERO; SIDE]; SIDE], [0; SIDE], Bounds::EMPTY);
    let (mut sum, mut places) = (DVec3::ZERO, [0; 3]);
    for (y, row) in rows.enumerate() {
        for (x, column) in columns.clone().enumerate() {
            if let Some(position) = pixels.position(column, row) {
                (positions[y][x], bounds, sum) = (position, bounds.with(position), sum + position);
                places = [places[0] + x, places[1] + y, places[2] + 1];
                present[y] |= 1 << x;
            }
        }
    }
    let at = |x: usize, y: usize| (present[y] >> x & 1 == 1).then(|| positions[y][x]);
    let steps = [[1, 0], [0, 1]].map(|[right, down]| {
        // Every fifth pair is enough, and those fall in all the rows and columns.
        let pairs = (0..(SIDE - 1).pow(2)).step_by(5).map(|i| (i % (SIDE - 1), i / (SIDE - 1)));
        let steps = pairs.filter_map(|(x, y)| Some(at(x + right, y + down)? - at(x, y)?));
        let (sum, count) = steps.fold((DVec3::ZERO, 0.0), |(sum, count), step| (sum + step, count + 1.0));
        sum / f64::max(count, 1.0)
    });
    let first = (sum - steps[0] * places[0] as f64 - steps[1] * places[1] as f64) / places[2].max(1) as f64;

    let mut relief_m = glam::Vec3::ZERO;
    for i in 0..TILE {
        let (x, y) = (i % SIDE, i / SIDE);
        let raised = at(x, y)
            .map_or(DVec3::ZERO, |position| position - (first + steps[0] * x as f64 + steps[1] * y as f64));
        [relief[0][i], relief[1][i], relief[2][i]] = raised.as_vec3().to_array();
        relief_m = relief_m.max(raised.as_vec3().abs());
    }
    Placed { bounds, first, steps, relief_m: relief_m.max_element(), present }
}
