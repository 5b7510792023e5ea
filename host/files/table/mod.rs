//! Tables of numbers with named columns, from CSV or NumPy files, or in memory.

mod batch;
mod columns;
mod csv;
mod heading;
mod held;
mod npy;
mod number;
mod records;
mod totals;
pub mod units;

pub use columns::Columns;
pub use csv::Csv;
pub use heading::Column;
pub use held::Held;
pub use npy::Npy;
pub(super) use npy::{Decode, decoder};
pub use units::Quantity;

use crate::{Error, Result};
use std::path::Path;

/// The extensions of files that people keep tables and point clouds in, and that are not read.
const OTHER_FORMATS: [&str; 14] =
    ["npz", "mat", "h5", "xls", "xlsx", "ods", "parquet", "gz", "zip", "ply", "pcd", "las", "laz", "e57"];

/// The cells of one row, in the order and the units in which the reader asked for them. A cell is `None` when
/// it is empty or the table has no such column.
pub type Row<const N: usize> = [Option<f64>; N];

/// The columns that a reader knows.
#[derive(Clone, Copy)]
pub struct Layouts<'a, const N: usize> {
    /// The sets of columns that a table may have, such as one with x, y and z and one with a latitude and a
    /// longitude. The first is preferred.
    pub choices: &'a [[Column; N]],
    /// A table must have the first so many of a set.
    pub required: usize,
}

impl<const N: usize> Layouts<'_, N> {
    /// The first choice that has most of its required columns among some tidied headings, and how many.
    fn best(&self, headings: &[String]) -> (usize, usize) {
        let is_named = |column: &&Column| headings.iter().any(|heading| column.matches(heading).is_some());
        let counts =
            self.choices.iter().map(|columns| columns[..self.required].iter().filter(is_named).count());
        counts.enumerate().rev().max_by_key(|&(_, count)| count).unwrap_or_default()
    }
}

/// A table of any kind. Its errors name the line or row, and leave the file to the caller.
pub enum Table<const N: usize> {
    Csv(Box<Csv<N>>),
    Npy(Box<Npy<N>>),
    Held(Box<Held<N>>),
}

impl<const N: usize> Table<N> {
    /// Opens a table, and finds its columns.
    pub fn open(path: &Path, layouts: Layouts<N>) -> Result<Self> {
        match super::extension(path).as_str() {
            "npy" => Ok(Self::Npy(Box::new(Npy::open(path, layouts)?))),
            kind if OTHER_FORMATS.contains(&kind) => {
                Err(Error::Input(format!("a table cannot be a .{kind} file: save it as .csv or .npy")))
            }
            _ => Ok(Self::Csv(Box::new(Csv::open(path, layouts)?))),
        }
    }

    pub fn columns(&mut self) -> &mut Columns<N> {
        match self {
            Self::Csv(csv) => &mut csv.columns,
            Self::Npy(npy) => &mut npy.columns,
            Self::Held(held) => &mut held.columns,
        }
    }

    /// Makes something of each row, of which there may be `limit`.
    pub fn collect<T>(&mut self, limit: usize, mut make: impl FnMut(&Row<N>) -> Result<T>) -> Result<Vec<T>> {
        let mut items = Vec::new();
        let add = |row: &Row<N>| make(row).map(|item| items.push(item));
        match self {
            Self::Csv(csv) => return csv.collect(limit, |cells| make(&cells.row)),
            Self::Npy(npy) => check_length(npy.len(), limit).and_then(|()| npy.read(0..npy.len(), add))?,
            Self::Held(held) => {
                check_length(held.len() as u64, limit).and_then(|()| held.read(0..held.len(), add))?
            }
        }
        Ok(items)
    }

    /// Whether a column was found by another name than its own, or a row of totals was left out.
    pub fn is_read_loosely(&mut self) -> bool {
        let columns = self.columns();
        (0..N).any(|column| columns.has(column) && !columns.has_own_name(column))
            || matches!(self, Self::Csv(csv) if !csv.total_lines.is_empty())
    }

    /// What was not read, or may not have been meant as it was read. Each starts with `path`.
    pub fn warnings(&mut self, path: &Path) -> Vec<String> {
        let unused = self.columns().unused_headings().join(", ");
        let mut warnings =
            Vec::from_iter((!unused.is_empty()).then(|| format!("these columns are not used: {unused}")));
        if let Self::Csv(csv) = self {
            warnings.extend(csv.warnings());
        }
        warnings.iter().map(|warning| format!("{}: {warning}", path.display())).collect()
    }
}

fn check_length(rows: u64, limit: usize) -> Result<()> {
    crate::error::require!(rows <= limit as u64, "there may be at most {limit} rows");
    Ok(())
}
