//! Pictures of temperatures: colour maps, isotherms, outlines and a scale.

mod palette;
mod scale;
mod style;

pub use palette::Palette;
pub use style::{ColourMap, Isotherms, Style};

use crate::Picture;
use glam::DVec2;
use rayon::prelude::*;

pub(super) const WHITE: u32 = 0xffff_ffff;
pub(super) const BLACK: u32 = 0xff00_0000;

impl Picture {
    /// Colours and isotherms for rows of `width` temperatures, top row first. What is NaN is not solid, and is white.
    pub(super) fn paint(width: usize, temperatures: &[f32], palette: &Palette) -> Self {
        let pixel = |index| match around(width, temperatures, index) {
            [here, ..] if here.is_nan() => WHITE,
            around => palette.shading.pixel(&palette.colours, around),
        };
        Self::new(width, (0..temperatures.len()).into_par_iter().with_min_len(4096).map(pixel).collect())
    }

    /// Draws a line, two pixels wide, where its temperatures pass a level.
    pub(super) fn contour(&mut self, temperatures: &[f32], level: f32, colour: u32) {
        for index in 0..temperatures.len() {
            let [here, right, below] = around(self.width, temperatures, index).map(|degrees| degrees - level);
            for (other, step) in [(right, 1), (below, self.width)] {
                if here.signum() * other.signum() < 0.0 {
                    (self.pixels[index], self.pixels[index + step]) = (colour, colour);
                }
            }
        }
    }

    /// Draws what lies within it of a straight line. The ends are in pixels from its top left.
    pub(super) fn line(&mut self, [from, to]: [DVec2; 2], colour: u32) {
        let size = DVec2::new(self.width as f64, self.height() as f64);
        let major = usize::from((to - from).x.abs() < (to - from).y.abs());
        let [from, to] = if from[major] <= to[major] { [from, to] } else { [to, from] };
        for step in from[major] as usize..(to[major] + 1.0).min(size[major]) as usize {
            let share = ((step as f64 + 0.5 - from[major]) / (to[major] - from[major])).clamp(0.0, 1.0);
            let across = from.lerp(to, share)[1 - major];
            if (0.0..size[1 - major]).contains(&across) {
                let [x, y] = if major == 0 { [step, across as usize] } else { [across as usize, step] };
                self.pixels[y * self.width + x] = colour;
            }
        }
    }
}

/// A temperature, and those to its right and below it or else NaN.
fn around(width: usize, temperatures: &[f32], index: usize) -> [f32; 3] {
    let right = if (index + 1).is_multiple_of(width) { f32::NAN } else { temperatures[index + 1] };
    [temperatures[index], right, temperatures.get(index + width).copied().unwrap_or(f32::NAN)]
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::dvec2;

    #[test]
    fn lines_and_contours_mark_the_pixels_that_they_pass() {
        let marked =
            |picture: &Picture| Vec::from_iter((0..12).filter(|&index| picture.pixels[index] == BLACK));
        let mut picture = Picture::blank(4, 3);
        picture.line([dvec2(1e9, 1e9 - 1.0), dvec2(-1e9, -1e9 - 1.0)], BLACK);
        assert_eq!(marked(&picture), [1, 6, 11]);

        let mut picture = Picture::blank(4, 3);
        picture.contour(&[[0.0, 1.0, 2.0, f32::NAN]; 3].concat(), 1.5, BLACK);
        assert_eq!(marked(&picture), [1, 2, 5, 6, 9, 10]);
    }
}
