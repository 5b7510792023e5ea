//! What the file formats of an echo have in common.

use crate::rfpc::model::Task;
use num_complex::Complex32;
use std::io::{self, Write};

/// A file format, which is a header that depends on the task alone and then a row of fixed size for each
/// pulse of each channel. Row `p` lies at `header_bytes + p * row_bytes`, so rows can be written in any order.
pub(crate) trait Format: Send + Sync {
    /// The length of all that precedes the first row.
    fn header_bytes(&self) -> u64;

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()>;

    fn row_bytes(&self) -> u64;

    fn file_bytes(&self, task: &Task) -> u64 {
        self.header_bytes() + task.row_count() as u64 * self.row_bytes()
    }

    /// Appends the bytes of whole rows, from that of `first_pulse` on.
    fn encode(&self, first_pulse: usize, rows: &[Complex32], bytes: &mut Vec<u8>);
}
