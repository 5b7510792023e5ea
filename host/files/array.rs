//! Arrays in memory that stand where a task names a file.

use super::hash::hash_bytes;
use super::table::{Decode, decoder};
use crate::error::require;
use crate::{Error, Result};
use npyz::DType;
use rayon::prelude::*;
use std::sync::Arc;

/// Numbers of one type, at even steps in some bytes.
#[derive(Clone)]
pub struct Numbers {
    bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
    dtype: String,
    decode: Option<Decode>,
    /// The byte at which the first starts, and the bytes from one to the next.
    start: usize,
    stride: usize,
    len: usize,
}

/// A table or a raster in memory. A task copies what it needs when it is read.
#[derive(Clone)]
#[non_exhaustive]
pub enum Array {
    /// A table, by the heading and the numbers of each column.
    Columns(Vec<(String, Numbers)>),
    /// Rows of so many numbers: a table of x, y and z, or a raster whose first row is the northern one.
    Rows(Numbers, usize),
}

impl Numbers {
    /// `len` numbers that are `stride` bytes apart, from the first byte on. `dtype` is as NumPy writes it, such as `<f8`. If
    /// that is neither an integer nor a float of 32 or 64 bits, they need no bytes, and only using them is an error.
    pub fn new(
        bytes: Arc<dyn AsRef<[u8]> + Send + Sync>,
        dtype: &str,
        stride: usize,
        len: usize,
    ) -> Result<Self> {
        let kind = dtype.parse().ok().map(DType::Plain);
        let decode = kind.as_ref().and_then(decoder);
        if let Some(size) = decode.and(kind).and_then(|kind| kind.num_bytes()).filter(|_| len > 0) {
            let (needed, found) =
                ((len - 1).saturating_mul(stride).saturating_add(size), (*bytes).as_ref().len());
            require!(
                stride >= size && found >= needed,
                "{found} bytes cannot hold {len} of {dtype}, {stride} bytes apart"
            );
        }
        Ok(Self { bytes, dtype: dtype.into(), decode, start: 0, stride, len })
    }

    pub(crate) fn len(&self) -> usize {
        self.len
    }

    /// Refuses a type that cannot be read. `name` is what the message calls them.
    pub(crate) fn check(&self, name: &str) -> Result<()> {
        let refusal =
            || Error::Input(format!("{name} is {}, and must be float32, float64 or an integer", self.dtype));
        self.decode.map(drop).ok_or_else(refusal)
    }

    /// Fills a slice with those from number `first` on. They must have been checked.
    pub(crate) fn read(&self, first: usize, values: &mut [f64]) {
        let decode = self.decode.expect("the type was checked");
        decode(&(*self.bytes).as_ref()[self.start + first * self.stride..], self.stride, values);
    }

    /// How many rows of so many they make.
    pub(crate) fn rows(&self, width: usize) -> Result<usize> {
        require!(self.len.is_multiple_of(width), "{} numbers are not whole rows of {width}", self.len);
        Ok(self.len / width.max(1))
    }

    /// One column, if these are rows of so many.
    pub(crate) fn column(&self, column: usize, width: usize) -> Self {
        let (start, stride) = (self.start + column * self.stride, width * self.stride);
        Self { start, stride, len: self.len / width, ..self.clone() }
    }

    /// It depends on their values alone.
    fn hash(&self) -> String {
        const PIECE_LEN: usize = 1 << 16;
        let of_piece = |first: usize| {
            let mut values = vec![0.0; PIECE_LEN.min(self.len - first)];
            self.read(first, &mut values);
            hash_bytes(bytemuck::cast_slice(&values))
        };
        let readable = self.decode.map_or(0, |_| self.len);
        (0..readable).into_par_iter().step_by(PIECE_LEN).map(of_piece).collect()
    }
}

impl Array {
    /// As a file's, by which a checkpoint recognises it.
    pub(super) fn hash(&self) -> String {
        let parts = match self {
            Self::Columns(columns) => {
                columns.iter().map(|(name, numbers)| format!("{name:?} {}", numbers.hash())).collect()
            }
            Self::Rows(numbers, width) => format!("{width} {}", numbers.hash()),
        };
        hash_bytes(parts.as_bytes())
    }
}
