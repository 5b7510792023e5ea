//! A rectangle of a file's pixels in memory, and the pyramid of their maxima. `gpu::rfpc::terrain::raster`
//! reads both.

use glam::USizeVec2;
use gpu::rfpc::terrain::raster::{Level, Summits};
use rayon::prelude::*;

/// The part of a file that has been read.
#[derive(Default)]
pub(crate) struct Raster {
    /// The file's column and row of its first pixel.
    pub start: USizeVec2,
    pub size: USizeVec2,
    /// Row by row. A void is NaN.
    pub values: Vec<f32>,
}

impl Raster {
    /// The lowest and the highest value, unless all is void.
    pub fn extremes(&self) -> Option<[f64; 2]> {
        let join = |a: [f32; 2], b: [f32; 2]| [a[0].min(b[0]), a[1].max(b[1])];
        let of_row = |row: &[f32]| row.iter().map(|&value| [value; 2]).fold([f32::NAN; 2], join);
        let extremes = self.values.par_chunks(self.size.x).map(of_row).reduce(|| [f32::NAN; 2], join);
        (!extremes[0].is_nan()).then(|| extremes.map(f64::from))
    }

    /// The levels and the values of the [`Summits`] of its values times a sign.
    pub fn summits(&self, sign: f32) -> (Vec<Level>, Vec<f32>) {
        let (mut levels, mut values) = (Vec::new(), Vec::new());
        let mut level = self.reduce(Summits::FIRST_SIDE as usize, sign);
        loop {
            levels.push(Level { first: values.len() as u32, columns: level.size.x as u32 });
            values.extend(&level.values);
            if level.values.len() == 1 {
                return (levels, values);
            }
            level = level.reduce(2, 1.0);
        }
    }

    /// The highest value times a sign in each square of `side` pixels.
    fn reduce(&self, side: usize, sign: f32) -> Self {
        let size = self.size.map(|n| n.div_ceil(side));
        let mut values = vec![f32::NAN; size.x * size.y];
        let bands = self.values.par_chunks(side * self.size.x);
        values.par_chunks_mut(size.x).zip(bands).for_each(|(highest, band)| {
            for row in band.chunks(self.size.x) {
                for (highest, square) in highest.iter_mut().zip(row.chunks(side)) {
                    *highest = square.iter().map(|value| sign * value).fold(*highest, f32::max);
                }
            }
        });
        Self { start: USizeVec2::ZERO, size, values }
    }
}
