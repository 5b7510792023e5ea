//! Tables of numbers with named columns, from CSV or NumPy files.

mod columns;
mod csv;
mod npy;
mod number;

pub use columns::Columns;
pub use csv::Csv;
pub use npy::Npy;

use crate::{Error, Result};
use std::path::Path;

/// The cells of one row, in the order in which the reader asked for them. A cell is `None` when
/// it is empty or the table has no such column.
pub type Row<const N: usize> = [Option<f64>; N];

/// A file of either kind. Its errors name the line or row, and leave the file to the caller.
pub enum Table<const N: usize> {
    Csv(Box<Csv<N>>),
    Npy(Npy<N>),
}

impl<const N: usize> Table<N> {
    /// Opens a table that may have the columns `names`, and must have the first `required` of them.
    pub fn open(path: &Path, names: [&'static str; N], required: usize) -> Result<Self> {
        match super::extension(path).as_str() {
            "npy" => Npy::open(path, names, required).map(Self::Npy),
            kind @ ("npz" | "mat" | "h5" | "xls" | "xlsx" | "ods" | "parquet" | "gz" | "zip") => {
                Err(Error::Input(format!("a table cannot be a .{kind} file: save it as .csv or .npy")))
            }
            _ => Ok(Self::Csv(Box::new(Csv::open(path, names, required)?))),
        }
    }

    pub fn columns(&self) -> &Columns<N> {
        match self {
            Self::Csv(csv) => csv.columns(),
            Self::Npy(npy) => npy.columns(),
        }
    }

    /// Makes something of each row, of which there may be `limit`.
    pub fn collect<T>(self, limit: usize, mut make: impl FnMut(&Row<N>) -> Result<T>) -> Result<Vec<T>> {
        match self {
            Self::Csv(csv) => csv.collect(limit, |cells| make(&cells.numbers(N)?)),
            Self::Npy(npy) => {
                check_length(npy.len(), limit)?;
                let mut items = Vec::new();
                npy.read(0..npy.len(), |row| make(row).map(|item| items.push(item)))?;
                Ok(items)
            }
        }
    }
}

fn check_length(rows: u64, limit: usize) -> Result<()> {
    crate::error::require!(rows <= limit as u64, "there may be at most {limit} rows");
    Ok(())
}
