//! A colour picture in host memory, and its lettering.

use crate::Result;
use crate::files::{Output, png};
use noto_sans_mono_bitmap::{FontWeight, RasterHeight, get_raster, get_raster_width};

const FONT: (FontWeight, RasterHeight) = (FontWeight::Regular, RasterHeight::Size20);
pub(crate) const LETTER_WIDTH: usize = get_raster_width(FONT.0, FONT.1);
pub(crate) const LETTER_HEIGHT: usize = FONT.1.val();

/// A picture this many times wider has a legend that many times larger.
const WIDTH_PER_MAGNIFICATION: usize = 900;
/// The pixels between two pictures that stand side by side.
const GAP: usize = 8;

/// A colour picture, as a job paints it.
#[derive(Clone, PartialEq, Eq)]
pub struct Picture {
    pub(crate) width: usize,
    /// Rows of RGBA pixels, red lowest, top row first.
    pub(crate) pixels: Vec<u32>,
}

impl Picture {
    pub(crate) fn new(width: usize, pixels: Vec<u32>) -> Self {
        Self { width, pixels }
    }

    /// Pixels across.
    pub fn width(&self) -> usize {
        self.width
    }

    /// Pixels down.
    pub fn height(&self) -> usize {
        self.pixels.len() / self.width
    }

    /// The red, green, blue and alpha of each pixel, row by row from the top.
    pub fn pixels(&self) -> &[[u8; 4]] {
        bytemuck::cast_slice(&self.pixels)
    }

    /// Writes the picture as a PNG file.
    pub fn write_png(&self, output: Output) -> Result<()> {
        png::write(output, self.width, self.pixels())
    }

    /// A white picture.
    pub(crate) fn blank(width: usize, height: usize) -> Self {
        Self::new(width, vec![u32::MAX; width * height])
    }

    /// Some pictures on white, in rows of so many.
    pub(crate) fn side_by_side(pictures: &[Self], in_a_row: usize) -> Self {
        let [width, height] =
            [Self::width, Self::height].map(|side| pictures.iter().map(side).max().unwrap_or(0) + GAP);
        let mut all = Self::blank(in_a_row * width - GAP, pictures.len().div_ceil(in_a_row) * height - GAP);
        for (i, picture) in pictures.iter().enumerate() {
            all.paste(picture, i % in_a_row * width, i / in_a_row * height);
        }
        all
    }

    fn paste(&mut self, picture: &Self, left: usize, top: usize) {
        for (to, from) in
            self.pixels.chunks_mut(self.width).skip(top).zip(picture.pixels.chunks(picture.width))
        {
            to[left..][..from.len()].copy_from_slice(from);
        }
    }

    /// The picture, widened to `min_width`, with a legend below it that `draw` makes for a given width.
    pub(crate) fn with_legend(mut self, min_width: usize, draw: impl FnOnce(usize) -> Self) -> Self {
        if self.width < min_width {
            let mut wide = Self::blank(min_width, self.height());
            wide.paste(&self, (min_width - self.width) / 2, 0);
            self = wide;
        }
        let (width, magnification) = (self.width, (self.width / WIDTH_PER_MAGNIFICATION).clamp(1, 16));
        let legend = draw(width.div_ceil(magnification));
        self.pixels.reserve_exact(width * legend.height() * magnification);
        for y in 0..legend.height() * magnification {
            let row = &legend.pixels[y / magnification * legend.width..];
            self.pixels.extend((0..width).map(|x| row[x / magnification]));
        }
        self
    }

    /// Black text on white, centred on column `centre` as nearly as fits. A letter outside ASCII shows as `?`.
    pub(crate) fn write_text(&mut self, text: &str, centre: usize, top: usize) {
        let length = text.chars().count() * LETTER_WIDTH;
        let left = centre.saturating_sub(length / 2).min(self.width.saturating_sub(length));
        let raster = |letter| get_raster(letter, FONT.0, FONT.1);
        let letters = text.chars().filter_map(|letter| raster(letter).or_else(|| raster('?')));
        for (i, letter) in letters.take(self.width / LETTER_WIDTH).enumerate() {
            for (y, inks) in letter.rows().enumerate() {
                let start = (top + y) * self.width + left + i * LETTER_WIDTH;
                for (pixel, ink) in self.pixels[start..].iter_mut().zip(inks) {
                    *pixel = u32::from_le_bytes([!ink, !ink, !ink, 255]);
                }
            }
        }
    }
}
