//! Writes frames as Y4M.

use super::{Conversion, header};
use crate::error::require;
use crate::{Error, Result};
use std::io::{self, Write};
use std::path::Path;

/// Takes the frames that [`Pipeline::stream`](super::Pipeline::stream) writes, and makes a Y4M stream of
/// them.
pub struct Y4mWriter<W> {
    output: W,
    frame_bytes: usize,
    /// The bytes of the present frame that are still to come.
    left: usize,
}

impl<W: Write> Y4mWriter<W> {
    /// Writes the header of a conversion's output. It has the input's rate and tags, as the operations leave
    /// them.
    ///
    /// It is an [`Error::Input`] unless the output is planar YUV or gray, with no padding.
    pub fn new(mut output: W, conversion: &Conversion) -> Result<Self> {
        let format = conversion.output.format;
        require!(format.fits_y4m(), "Y4M holds yuv420p, yuv422p, yuv444p or gray, and not {format}");
        require!(!conversion.output.is_padded(), "the rows of Y4M have no padding, so they take no pitch");
        output.write_all(&header::write(&conversion.video)).map_err(Error::write(Path::new("the output")))?;
        Ok(Self { output, frame_bytes: conversion.output_bytes(), left: 0 })
    }
}

impl<W: Write> Write for Y4mWriter<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        if self.left == 0 && !bytes.is_empty() {
            self.output.write_all(b"FRAME\n")?;
            self.left = self.frame_bytes;
        }
        let written = self.output.write(&bytes[..bytes.len().min(self.left)])?;
        self.left -= written;
        Ok(written)
    }

    fn flush(&mut self) -> io::Result<()> {
        self.output.flush()
    }
}
