//! Turns the columns of a binary table into rows, some at a time.

use super::units::Conversion;
use super::{Columns, Row};
use crate::Result;

/// So many rows are decoded at once, which keeps them in the cache.
pub const BATCH_ROWS: usize = 512;

/// Room for the values of each column.
pub struct Batch<'a, const N: usize> {
    columns: &'a Columns<N>,
    values: Vec<[f64; BATCH_ROWS]>,
}

impl<'a, const N: usize> Batch<'a, N> {
    pub fn new(columns: &'a Columns<N>) -> Self {
        Self { columns, values: vec![[0.0; BATCH_ROWS]; N] }
    }

    /// Has `decode` give `count` values of each column that the table has, and shows `visit` the rows. The first has the
    /// number `first`.
    #[inline]
    pub fn visit(
        &mut self,
        first: u64,
        count: usize,
        mut decode: impl FnMut(usize, &mut [f64]) -> Result<()>,
        mut visit: impl FnMut(&Row<N>) -> Result<()>,
    ) -> Result<()> {
        let present = Vec::from_iter((0..N).filter(|&column| self.columns.has(column)));
        for &column in &present {
            let (values, conversion) = (&mut self.values[column][..count], self.columns.conversion(column));
            decode(column, values)?;
            if conversion != Conversion::NONE {
                values.iter_mut().for_each(|value| *value = conversion.apply(*value));
            }
        }
        let mut row = [None; N];
        for (i, number) in (first..first + count as u64).enumerate() {
            present.iter().for_each(|&column| row[column] = Some(self.values[column][i]));
            visit(&row).map_err(|error| error.at(format_args!("row {number}")))?;
        }
        Ok(())
    }
}
