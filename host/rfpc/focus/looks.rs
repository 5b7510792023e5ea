//! Multilooking: the mean power over squares of pixels, as an image's rows arrive.

use rayon::prelude::*;
use std::ops::Range;

/// A thread takes about this many of the image's pixels at a time, which is chosen to outweigh its handing over.
const PIXELS_AT_A_TIME: usize = 1 << 13;

/// A sum of powers, and how many they are. The power of an image from orbit is too small for f32.
type Sum = (f64, u32);

/// Averages one array over squares from its first pixel on. Those at the far edges may be smaller.
pub(super) struct Looks {
    size: [usize; 2],
    side: usize,
    /// The squares that the rows so far have begun and not ended.
    begun: Vec<Sum>,
}

impl Looks {
    /// For so many columns and rows.
    pub fn new(size: [usize; 2], side: usize) -> Self {
        Self { size, side, begun: Vec::new() }
    }

    /// The columns and the rows of squares.
    pub fn size(&self) -> [usize; 2] {
        self.size.map(|pixels| pixels.div_ceil(self.side))
    }

    /// Takes the next rows, and appends the `value` of the mean of each square that they end. `power` is given a
    /// pixel's index within these rows. A pixel with no power is left out, and a square of only such has the mean NaN.
    ///
    /// The result does not depend on how the rows are divided.
    pub fn add(
        &mut self,
        rows: Range<usize>,
        power: impl Fn(usize) -> Option<f64> + Sync,
        value: impl Fn(f64) -> f32 + Sync,
        values: &mut Vec<f32>,
    ) {
        let (&Self { size: [columns, all_rows], side, .. }, [width, height]) = (&*self, self.size());
        let sum = |square: usize| {
            let (left, top) = (square % width * side, square / width * side);
            let (mut total, mut count) = if top < rows.start { self.begun[square % width] } else { (0.0, 0) };
            for row in top.max(rows.start)..rows.end.min(top + side) {
                let start = (row - rows.start) * columns;
                for power in (start + left..start + columns.min(left + side)).filter_map(&power) {
                    (total, count) = (total + power, count + 1);
                }
            }
            (total, count)
        };
        let sums = |down: Range<usize>| {
            let squares = (down.start * width..down.end * width).into_par_iter();
            squares.with_min_len(PIXELS_AT_A_TIME.div_ceil(side * side)).map(sum)
        };
        let ended = if rows.end == all_rows { height } else { rows.end / side };
        values
            .par_extend(sums(rows.start / side..ended).map(|(total, count)| value(total / f64::from(count))));
        self.begun = sums(ended..rows.end.div_ceil(side)).collect();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn means_are_those_of_their_squares_however_the_rows_arrive() {
        let rng = &mut fastrand::Rng::with_seed(1);
        for _ in 0..200 {
            let (columns, rows, side) = (rng.usize(1..20), rng.usize(1..20), rng.usize(1..9));
            let powers = Vec::from_iter((0..columns * rows).map(|_| rng.bool().then(|| rng.f64())));
            let (mut looks, mut found, mut top) = (Looks::new([columns, rows], side), Vec::new(), 0);
            while top < rows {
                let end = rng.usize(top + 1..=rows.min(top + 7));
                looks.add(top..end, |i| powers[top * columns + i], |mean| mean as f32, &mut found);
                top = end;
            }
            let [width, height] = looks.size();
            assert_eq!(found.len(), width * height);
            for (square, found) in found.into_iter().enumerate() {
                let is_inside = |i: &usize| i / columns / side * width + i % columns / side == square;
                let inside = Vec::from_iter((0..powers.len()).filter(is_inside).filter_map(|i| powers[i]));
                let mean = (inside.iter().sum::<f64>() / inside.len() as f64) as f32;
                assert!(found == mean || (found.is_nan() && inside.is_empty()), "{found} for {mean}");
            }
        }
    }
}
