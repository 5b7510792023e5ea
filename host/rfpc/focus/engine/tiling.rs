//! Cuts an image into bands that fit in a backend's memory, with tiles as large as the rounding of their phase allows.

use super::accuracy::Accuracy;
use super::band::{Band, Placed, in_plane, on_surface};
use super::bounds::Bounds;
use super::compress::Compressor;
use super::coverage::{Share, share};
use super::projector::Projector;
use crate::Result;
use crate::rfpc::focus::pixels::{Layout, Pixels};
use crate::rfpc::survey::sampled_pulses;
use gpu::focus::{SIDE, TILE};
use rayon::prelude::*;

/// The rounding of the phase is judged at so many tiles, from so many pulses. Both are choices.
const SAMPLED_TILES: usize = 23;
const SAMPLED_PULSES: usize = 512;

/// A relief is rounded to f32 only once, so its phase counts as this share of one that is computed in f32.
const RELIEF_SHARE: f64 = 0.3;

/// The band that starts at a row. The backend gets its reliefs.
pub fn cut(
    pixels: &Pixels,
    first_row: usize,
    channels: &[Compressor],
    accuracy: Accuracy,
    projector: &mut dyn Projector,
) -> Result<Band> {
    let (room, columns, left, mut side) = (projector.room(), pixels.columns, pixels.rows - first_row, SIDE);
    loop {
        let by_tiles = (room.tiles / columns.div_ceil(side)).max(1) * side;
        let most = (room.tiles * TILE / (columns * channels.len())).clamp(1, by_tiles);
        let even = left.div_ceil(left.div_ceil(most));
        let rows = first_row..first_row + even.next_multiple_of(side).min(most).min(left);
        let has_relief = matches!(pixels.layout, Layout::Surface(_));
        let mut band = Band { rows, columns, side, tiles: Vec::new(), has_relief };
        let count = band.across() * band.rows.len().div_ceil(side);
        band.tiles = match pixels.layout {
            Layout::Plane { first, steps } => {
                (0..count).into_par_iter().map(|tile| in_plane(first, steps, band.span(tile))).collect()
            }
            Layout::Surface(_) => {
                projector.place(count, &|tile, relief| on_surface(pixels, band.span(tile), relief))?
            }
        };
        let turns = most_turns(&band.tiles, channels);
        if turns <= accuracy.most_turns || side == 1 {
            return Ok(band);
        }
        side = 1 << ((side as f64 * accuracy.most_turns / turns) as usize).clamp(1, side / 2).ilog2();
    }
}

/// About the most turns of phase that f32 has to hold in any tile.
fn most_turns(tiles: &[Placed], channels: &[Compressor]) -> f64 {
    let (half, relief_m) =
        (tiles.par_iter().with_min_len(1024).map(|tile| (tile.bounds.half(), tile.relief_m)))
            .reduce(|| (glam::DVec3::ZERO, 0.0), |a, b| (a.0.max(b.0), a.1.max(b.1)));
    let sampled = tiles.chunks(tiles.len() / SAMPLED_TILES + 1);
    let sampled: Vec<_> =
        sampled.filter_map(|some| some.iter().find(|tile| !tile.bounds.is_empty())).collect();
    let of_channel = |channel: &Compressor| {
        let pulses =
            sampled_pulses(channel.channel.pulse_count(), SAMPLED_PULSES).map(|pulse| channel.pulse(pulse));
        let (pulses, radius_m) = (pulses.collect::<Vec<_>>(), half.length());
        let of_tile = |Placed { bounds, .. }: &&Placed| {
            let (mut slopes, mut most) = (Bounds::EMPTY, 0.0);
            for pulse in pulses.iter().filter(|pulse| share(&channel.rules, pulse, bounds) != Share::None) {
                let sight = pulse.sight(channel.rules.kind, bounds.centre());
                slopes = slopes.with(sight.gradient() * pulse.turns_per_m);
                let bend_m = radius_m * (radius_m / (sight.ranges_m[0].min(sight.ranges_m[1]))).min(2.0);
                let cells = 2.0 * sight.gradient().abs().dot(half) * pulse.cells_per_m.abs();
                let of_carrier = (bend_m + RELIEF_SHARE * f64::from(relief_m)) * pulse.turns_per_m.abs();
                most = f64::max(most, cells * channel.edge_turns() + of_carrier);
            }
            most + slopes.half().dot(half)
        };
        sampled.par_iter().map(of_tile).reduce(|| 0.0, f64::max)
    };
    channels.iter().map(of_channel).fold(0.0, f64::max)
}
