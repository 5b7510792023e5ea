//! The scale under a picture: the colour map as a bar, with its isotherms, ticks and numbers.

use super::palette::round_step;
use super::style::Scale;
use super::{BLACK, Palette, WHITE};
use crate::Picture;
use crate::picture::LETTER_WIDTH;
use std::ops::Range;

// The layout, in pixels.
const MIN_WIDTH: usize = 320;
const MARGIN: usize = 24;
const BAR_ROWS: Range<usize> = 12..28;
const TICK_ROWS: Range<usize> = 28..33;
const TEXT_ROW: usize = 34;
const HEIGHT: usize = 58;

impl Picture {
    /// The picture with a scale below it, if the palette's style has one.
    pub(crate) fn with_scale(self, palette: &Palette) -> Self {
        match palette.scale {
            Scale::Everywhere => self.with_legend(MIN_WIDTH, |width| scale(width, palette)),
            Scale::InWindow | Scale::Nowhere => self,
        }
    }
}

#[cfg(feature = "window")]
impl Palette {
    /// The scale for a window of this width, if the style has one and there is room for it.
    pub(crate) fn legend(&self, width: usize) -> Option<Picture> {
        (self.scale != Scale::Nowhere && width >= MIN_WIDTH / 2).then(|| scale(width, self))
    }
}

fn scale(width: usize, palette: &Palette) -> Picture {
    let mut scale = Picture::new(width, vec![WHITE; width * HEIGHT]);
    let [lowest, highest] = palette.range.map(f64::from);
    let length = width - 2 * MARGIN;
    let degrees_per_pixel = (highest - lowest) / length as f64;
    for x in 0..length {
        let [here, next] = [0.5, 1.5].map(|offset| (lowest + (x as f64 + offset) * degrees_per_pixel) as f32);
        let pixel = palette.shading.pixel(&palette.colours, [here, next, here]);
        BAR_ROWS.for_each(|y| scale.pixels[y * width + MARGIN + x] = pixel);
    }
    for (degrees, label) in ticks(lowest, highest, length) {
        let x = MARGIN + (((degrees - lowest) / degrees_per_pixel - 0.5) as usize).min(length - 1);
        TICK_ROWS.for_each(|y| scale.pixels[y * width + x] = BLACK);
        scale.write_text(&label, x, TEXT_ROW);
    }
    scale
}

/// Round temperatures and their labels, as many as fit along `length` pixels.
fn ticks(lowest: f64, highest: f64, length: usize) -> Vec<(f64, String)> {
    let mut step = round_step((highest - lowest) / 15.0);
    loop {
        let decimals = (-step.log10()).ceil().max(0.0) as usize;
        let multiples = (lowest / step - 1e-4).ceil() as i64..=(highest / step + 1e-4).floor() as i64;
        let ticks: Vec<_> =
            multiples.map(|i| i as f64 * step).map(|t| (t, format!("{t:.decimals$}"))).collect();
        let widest = ticks.iter().map(|(_, label)| label.len()).max().unwrap_or(0);
        if ((widest + 2) * LETTER_WIDTH) as f64 <= step / (highest - lowest) * length as f64 {
            return ticks;
        }
        step = round_step(1.5 * step);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ticks_are_round_and_leave_room_for_their_labels() {
        let labels = |lowest, highest, length| -> Vec<String> {
            ticks(lowest, highest, length).into_iter().map(|(_, label)| label).collect()
        };
        assert_eq!(labels(0.0, 212.0, 272), ["0", "50", "100", "150", "200"]);
        assert_eq!(labels(-0.31, 0.3, 272), ["-0.2", "0.0", "0.2"]);
        assert_eq!(labels(0.0, 212.0, 592).len(), 11);
    }
}
