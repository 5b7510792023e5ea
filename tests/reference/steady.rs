//! Steady states by Gaussian elimination on the band, in f64.

use super::heat::held;
use radiant::heat::Plate;

/// Equations on a grid `width` cells wide, each of which involves a cell and its neighbours.
pub struct Equations {
    width: usize,
    /// For cell `i`, the coefficients of cells `i - width ..= i + width`.
    rows: Vec<Vec<f64>>,
    right: Vec<f64>,
}

impl Equations {
    pub fn new(width: usize, height: usize) -> Self {
        Self { width, rows: vec![vec![0.0; 2 * width + 1]; width * height], right: vec![0.0; width * height] }
    }

    /// Lets heat flow into cell `i` from cell `j`.
    pub fn join(&mut self, i: usize, j: usize, conductance: f64) {
        self.rows[i][self.width] += conductance;
        self.rows[i][self.width + j - i] -= conductance;
    }

    /// Lets heat flow into cell `i` from a fixed temperature.
    pub fn anchor(&mut self, i: usize, temperature: f64, conductance: f64) {
        self.rows[i][self.width] += conductance;
        self.right[i] += conductance * temperature;
    }

    pub fn solve(self) -> Vec<f64> {
        let Self { width, mut rows, mut right } = self;
        let count = right.len();
        for i in 0..count {
            let pivot = rows[i][width..].to_vec();
            for below in 1..=width.min(count - 1 - i) {
                let row = &mut rows[i + below][width - below..];
                let factor = row[0] / pivot[0];
                row.iter_mut().zip(&pivot).for_each(|(entry, pivot)| *entry -= factor * pivot);
                right[i + below] -= factor * right[i];
            }
        }
        for i in (0..count).rev() {
            let known: f64 = rows[i][width + 1..].iter().zip(&right[i + 1..]).map(|(a, x)| a * x).sum();
            right[i] = (right[i] - known) / rows[i][width];
        }
        right
    }
}

pub fn plate(plate: &Plate) -> Vec<f64> {
    let width = plate.width();
    let mut equations = Equations::new(width, plate.height());
    for i in 0..width * plate.height() {
        match held(plate, i % width, i / width) {
            Some(temperature) => equations.anchor(i, temperature.into(), 1.0),
            None => [i - 1, i + 1, i - width, i + width].into_iter().for_each(|j| equations.join(i, j, 1.0)),
        }
    }
    equations.solve()
}

/// The largest difference, or NaN if there is one.
pub fn worst(found: &[f32], expected: &[f64]) -> f64 {
    assert_eq!(found.len(), expected.len());
    let errors = found.iter().zip(expected).map(|(&found, expected)| (f64::from(found) - expected).abs());
    errors.max_by(f64::total_cmp).unwrap()
}
