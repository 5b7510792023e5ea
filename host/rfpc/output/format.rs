//! What the file formats of an echo have in common.

use crate::rfpc::model::Task;
use num_complex::Complex32;
use rayon::prelude::*;
use std::io::{self, Write};

/// A file format, which is a header that depends on the task alone and then a row of fixed size for each
/// pulse of each channel. Row `p` lies at `header_bytes + p * row_bytes`, so rows can be written in any order.
pub(crate) trait Format: Send + Sync {
    /// Its extension, and its layout if it has had several, by which a checkpoint says how its rows are stored.
    fn name(&self) -> &'static str;

    /// The length of all that precedes the first row.
    fn header_bytes(&self) -> u64;

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()>;

    /// It is 0 for a file that only describes the echo.
    fn row_bytes(&self) -> u64;

    fn file_bytes(&self, task: &Task) -> u64 {
        self.header_bytes() + task.row_count() as u64 * self.row_bytes()
    }

    /// Appends the bytes of whole rows, from that of `first_pulse` on.
    fn encode(&self, first_pulse: usize, rows: &[Complex32], bytes: &mut Vec<u8>);
}

/// [`Format::encode`] on all the cores, for rows of so many samples and so many bytes. `encode` is given the place of a
/// row among these, its samples, and the bytes to fill.
pub(super) fn encode_rows(
    rows: &[Complex32],
    (row_len, row_bytes): (usize, u64),
    bytes: &mut Vec<u8>,
    encode: impl Fn(usize, &[Complex32], &mut [u8]) + Sync,
) {
    let (start, rows) = (bytes.len(), rows.par_chunks(row_len));
    bytes.resize(start + rows.len() * row_bytes as usize, 0);
    let encoded = bytes[start..].par_chunks_mut(row_bytes as usize);
    rows.zip(encoded).enumerate().for_each(|(i, (row, bytes))| encode(i, row, bytes));
}
