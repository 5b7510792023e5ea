//! The standards' polynomial in two variables.

use glam::DVec2;

/// A number over a plane. Element [i][j] is the coefficient of x^i y^j.
#[derive(Clone, Default)]
pub struct Sheet(Vec<Vec<f64>>);

impl Sheet {
    pub fn constant(value: f64) -> Self {
        Self(vec![vec![value]])
    }

    /// Sets the coefficient of the term with these exponents.
    pub fn set(&mut self, [i, j]: [usize; 2], value: f64) {
        self.0.resize(self.0.len().max(i + 1), Vec::new());
        let row = &mut self.0[i];
        row.resize(row.len().max(j + 1), 0.0);
        row[j] = value;
    }

    #[inline]
    pub fn at(&self, DVec2 { x, y }: DVec2) -> f64 {
        let along_y = |row: &[f64]| row.iter().rev().fold(0.0, |sum, coefficient| sum * y + coefficient);
        self.0.iter().rev().fold(0.0, |sum, row| sum * x + along_y(row))
    }

    /// The exponents and the coefficient of each term.
    pub fn terms(&self) -> Vec<([usize; 2], f64)> {
        let rows = self.0.iter().enumerate();
        rows.flat_map(|(i, row)| row.iter().enumerate().map(move |(j, &value)| ([i, j], value))).collect()
    }
}
