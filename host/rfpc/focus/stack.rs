//! Writes an image's .npy as its rows arrive.

use super::pixels::Strip;
use crate::files::{Output, is_written_in_place, npy};
use crate::{Error, Result};
use num_complex::Complex32;
use std::fs::File;
use std::io::{self, Seek, SeekFrom, Write};

/// An array of the shape (rows, columns) or (channels, rows, columns).
pub(super) struct Stack {
    output: Output,
    /// Channels follow each other in the file, and a pipe cannot seek. So they wait for one in a temporary file.
    waiting: Option<File>,
    /// The bytes before the first pixel, of a row, and of a channel.
    start: u64,
    row_bytes: u64,
    channel_bytes: u64,
}

impl Stack {
    pub fn create(mut output: Output, shape: &[usize]) -> Result<Self> {
        let (header, rows, columns) =
            (npy::header::<Complex32>(shape), shape[shape.len() - 2], shape[shape.len() - 1]);
        output.write(&header)?;
        let waits = matches!(shape, &[channels, _, _] if channels > 1) && is_written_in_place(output.path());
        let waiting =
            waits.then(tempfile::tempfile).transpose().map_err(Error::write(&std::env::temp_dir()))?;
        let (start, row_bytes) = (if waits { 0 } else { header.len() }, columns * size_of::<Complex32>());
        let [start, row_bytes, rows] = [start, row_bytes, rows].map(|n| n as u64);
        Ok(Self { output, waiting, start, row_bytes, channel_bytes: rows * row_bytes })
    }

    pub fn add(&mut self, strip: &Strip) -> Result<()> {
        let mut file = self.waiting.as_ref().unwrap_or(self.output.file());
        let write = |(channel, pixels): (u64, &&[Complex32])| {
            if strip.channels.len() > 1 {
                let offset = channel * self.channel_bytes + strip.rows.start as u64 * self.row_bytes;
                file.seek(SeekFrom::Start(self.start + offset))?;
            }
            file.write_all(bytemuck::cast_slice(pixels))
        };
        (0..).zip(strip.channels).try_for_each(write).map_err(Error::write(self.output.path()))
    }

    pub fn finish(self) -> Result<()> {
        if let Some(mut waiting) = self.waiting {
            let copied = waiting.rewind().and_then(|()| io::copy(&mut waiting, &mut self.output.file()));
            copied.map_err(Error::write(self.output.path()))?;
        }
        self.output.finish()
    }
}
