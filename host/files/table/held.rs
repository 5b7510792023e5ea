//! Tables in memory. Any rows can be read at any time from any thread.

use super::batch::{BATCH_ROWS, Batch};
use super::npy::{not_plain, plain_names};
use super::{Columns, Layouts, Row};
use crate::Result;
use crate::error::require;
use crate::files::{Array, Numbers};
use std::ops::Range;

/// A table whose columns are equally long, and have numbers wherever they are used.
pub struct Held<const N: usize> {
    stored: Vec<Numbers>,
    pub(super) columns: Columns<N>,
}

impl<const N: usize> Held<N> {
    pub fn new(array: &Array, layouts: Layouts<N>) -> Result<Self> {
        let (headings, stored): (Vec<String>, Vec<_>) = match *array {
            Array::Columns(ref columns) => columns.iter().cloned().unzip(),
            Array::Rows(ref numbers, width) => {
                let rows = numbers.rows(width)?;
                if width != 3 {
                    return Err(not_plain(&[rows as u64, width as u64]));
                }
                (0..).zip(plain_names(layouts)).map(|(i, name)| (name.into(), numbers.column(i, 3))).unzip()
            }
        };
        let columns = Columns::find(&headings, layouts)?;
        let len = stored.first().map_or(0, Numbers::len);
        for (heading, numbers) in headings.iter().zip(&stored) {
            require!(
                numbers.len() == len,
                "`{heading}` has {} rows, and `{}` has {len}",
                numbers.len(),
                headings[0]
            );
        }
        require!(len > 0, "the array is empty");
        for place in columns.places.into_iter().flatten() {
            stored[place].check(&format!("`{}`", headings[place]))?;
        }
        Ok(Self { stored, columns })
    }

    pub fn len(&self) -> usize {
        self.stored[0].len()
    }

    /// Shows these rows to `visit`, in order.
    pub fn read(&self, rows: Range<usize>, mut visit: impl FnMut(&Row<N>) -> Result<()>) -> Result<()> {
        let mut batch = Batch::new(&self.columns);
        for first in rows.clone().step_by(BATCH_ROWS) {
            let decode = |column: usize, values: &mut [f64]| {
                self.columns.places[column].inspect(|&place| self.stored[place].read(first, values));
                Ok(())
            };
            batch.visit(first as u64, BATCH_ROWS.min(rows.end - first), decode, &mut visit)?;
        }
        Ok(())
    }
}
