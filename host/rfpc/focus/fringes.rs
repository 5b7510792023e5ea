//! The picture of an interferogram: its phase as a hue, beside its coherence in grey, each above its scale.
//!
//! The hue is dimmed by the coherence, and by the root of the amplitude where that is low. So shadows and noise,
//! whose phase means nothing, are dark.

use crate::Picture;
use crate::picture::{LETTER_HEIGHT, LETTER_WIDTH};
use num_complex::Complex32;
use rayon::prelude::*;
use std::f32::consts::TAU;
use std::ops::Range;

/// Pixels above this quantile of the amplitudes have their full brightness. It is chosen so that a few bright
/// targets do not darken the ground.
const BRIGHT_QUANTILE: f64 = 0.7;

// The layout of a panel, in pixels. A narrow one is magnified by a whole factor, to at most `MAGNIFIED_SIDE`.
const MAGNIFIED_SIDE: usize = 640;
const MIN_WIDTH: usize = 28 * LETTER_WIDTH;
const MARGIN: usize = 3 * LETTER_WIDTH;
const BAR_ROWS: Range<usize> = 8..22;
const TEXT_ROW: usize = 26;

/// Draws complex coherences, whose rows have so many columns.
pub(super) fn picture(columns: usize, pixels: &[Complex32], amplitudes: &[f32]) -> Picture {
    let mut lit: Vec<_> = amplitudes.iter().copied().filter(|&amplitude| amplitude > 0.0).collect();
    let bright = lit.len().checked_sub(1).map_or(1.0, |last| {
        *lit.select_nth_unstable_by((BRIGHT_QUANTILE * last as f64) as usize, f32::total_cmp).1
    });
    let rows = pixels.len() / columns;
    let zoom = (MAGNIFIED_SIDE / columns.max(rows)).max(1);
    let panel = |colour: &(dyn Fn(usize) -> u32 + Sync)| {
        let width = columns * zoom;
        let shown = (0..width * rows * zoom).into_par_iter();
        Picture::new(width, shown.map(|i| colour(i / width / zoom * columns + i % width / zoom)).collect())
    };
    let phase = panel(&|i| {
        hue(pixels[i].arg() / TAU + 0.5, pixels[i].norm() * (amplitudes[i] / bright).sqrt().min(1.0))
    });
    let panels = [
        phase.with_legend(MIN_WIDTH, |width| {
            scale(width, ["-180", "phase, deg", "180"], |share| hue(share, 1.0))
        }),
        panel(&|i| grey(pixels[i].norm()))
            .with_legend(MIN_WIDTH, |width| scale(width, ["0", "coherence", "1"], grey)),
    ];
    Picture::side_by_side(&panels, panels.len())
}

/// The colour at a share of the way round the cyclic scale, which runs from red through cyan to red.
fn hue(share: f32, brightness: f32) -> u32 {
    let colour = colorous::SINEBOW.eval_continuous(share.into());
    let [red, green, blue] = colour.into_array().map(|part| (f32::from(part) * brightness).round() as u8);
    u32::from_le_bytes([red, green, blue, u8::MAX])
}

fn grey(share: f32) -> u32 {
    let shade = (255.0 * share).round() as u8;
    u32::from_le_bytes([shade, shade, shade, u8::MAX])
}

/// A bar of the colours from 0 to 1, with words below its start, its middle and its end.
fn scale(width: usize, words: [&str; 3], colour: impl Fn(f32) -> u32) -> Picture {
    let (mut scale, length) = (Picture::blank(width, TEXT_ROW + LETTER_HEIGHT + 4), width - 2 * MARGIN);
    for x in 0..length {
        let pixel = colour((x as f32 + 0.5) / length as f32);
        BAR_ROWS.for_each(|y| scale.pixels[y * width + MARGIN + x] = pixel);
    }
    for (text, centre) in words.into_iter().zip([MARGIN, width / 2, width - MARGIN]) {
        scale.write_text(text, centre, TEXT_ROW);
    }
    scale
}
