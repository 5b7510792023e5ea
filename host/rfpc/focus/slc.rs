//! A complex image as the input of interferometry: in memory, or in a file that is read a row at a time.

use super::array::{ArrayFile, npy_layout};
use crate::Result;
use crate::error::require;
use num_complex::Complex32;
use std::path::Path;

/// A chosen limit on a row, of which each thread holds two at a time.
const MAX_COLUMNS: u64 = 1 << 20;

/// A single-look complex image, which is one channel of what [`focus`](super::focus) makes.
pub struct Slc<'a> {
    pixels: Pixels<'a>,
    channel_count: usize,
    channel: Option<usize>,
    pub(super) rows: usize,
    pub(super) columns: usize,
}

enum Pixels<'a> {
    Memory(&'a [Complex32]),
    File(ArrayFile),
}

impl<'a> Slc<'a> {
    /// An image in memory, row by row.
    pub fn new(pixels: &'a [Complex32], columns: usize) -> Result<Self> {
        require!(
            columns > 0 && !pixels.is_empty() && pixels.len().is_multiple_of(columns),
            "{} pixels are not one or more whole rows of {columns}",
            pixels.len()
        );
        let rows = pixels.len() / columns;
        Ok(Self { pixels: Pixels::Memory(pixels), channel_count: 1, channel: Some(0), rows, columns })
    }

    /// An image in a .npy file of complex64 or complex128, with the shape (rows, columns) or (channels, rows,
    /// columns). Of several channels, one must then be [chosen](Slc::with_channel). The file may be larger than
    /// memory.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let file = ArrayFile::open(path.as_ref(), |head| {
            let mut layout = npy_layout(head, "an image is a .npy file", "image")?;
            let shape = &mut layout.shape;
            require!(
                (2..=3).contains(&shape.len()) && !shape.contains(&0),
                "its shape is {shape:?}, and an image's is (rows, columns) or (channels, rows, columns), with none 0"
            );
            if shape.len() == 2 {
                shape.insert(0, 1);
            }
            require!(
                shape[2] <= MAX_COLUMNS,
                "it has {} columns, and may have at most {MAX_COLUMNS}",
                shape[2]
            );
            Ok(layout)
        })?;
        let [channel_count, rows, columns] = [0, 1, 2].map(|axis| file.layout.shape[axis] as usize);
        let channel = (channel_count == 1).then_some(0);
        Ok(Self { pixels: Pixels::File(file), channel_count, channel, rows, columns })
    }

    /// How many channels there are to choose from.
    pub fn channel_count(&self) -> usize {
        self.channel_count
    }

    /// The channel with this number, counted from 0.
    pub fn with_channel(self, channel: usize) -> Result<Self> {
        let last = self.channel_count - 1;
        let known = if last == 0 { "only channel 0".into() } else { format!("channels 0 to {last}") };
        require!(channel <= last, "{} has {known}, and no channel {channel}", self.name());
        Ok(Self { channel: Some(channel), ..self })
    }

    pub(super) fn path(&self) -> Option<&Path> {
        match &self.pixels {
            Pixels::Memory(_) => None,
            Pixels::File(file) => Some(&file.file.path),
        }
    }

    /// What a message calls it.
    pub(super) fn name(&self) -> String {
        self.path().map_or("an image in memory".into(), |path| path.display().to_string())
    }

    /// Fills `pixels` with one whole row.
    pub(super) fn read(&self, row: usize, pixels: &mut [Complex32]) -> Result<()> {
        require!(self.channel.is_some(), "{} has {} channels: choose one", self.name(), self.channel_count);
        match &self.pixels {
            Pixels::Memory(all) => pixels.copy_from_slice(&all[row * self.columns..][..self.columns]),
            Pixels::File(file) => file.read(self.channel.unwrap_or_default() * self.rows + row, pixels)?,
        }
        Ok(())
    }
}
