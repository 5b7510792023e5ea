//! A focused image, and its array's file.

use super::focuser::Focuser;
use super::grid::{Grid, MAX_PIXELS};
use crate::error::require;
use crate::files::{Output, is_among, npy};
use crate::rfpc::model::Task;
use crate::{Monitor, Result};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// The complex pixels of a grid, in each channel that was focused.
#[derive(Clone)]
pub struct Image {
    pub(super) grid: Grid,
    pub(super) pixels: Vec<Complex32>,
    /// Their numbers among the task's channels.
    pub(super) channels: Range<usize>,
    /// Whether its array has an axis for the channels.
    pub(super) is_stack: bool,
    pub(super) made_from: MadeFrom,
}

/// What an image is made from. No output may replace any of its files.
#[derive(Clone)]
pub(super) struct MadeFrom {
    pub task: Task,
    /// The echo's file, unless the echo is in memory.
    pub echo: Option<PathBuf>,
}

impl MadeFrom {
    pub fn check_not_input(&self, path: &Path) -> Result<()> {
        require!(!is_among(path, &self.echo), "{} is the echo, so it cannot be the output", path.display());
        self.task.check_not_input(path)
    }
}

impl Focuser<'_> {
    /// Forms the image of each channel. The monitor's progress counts the pulses of all of them.
    pub fn image(&self, grid: &Grid, monitor: &Monitor) -> Result<Image> {
        let (channels, columns, len) = (self.channels(), grid.columns(), grid.columns() * grid.rows());
        require!(
            channels.len() * len <= MAX_PIXELS,
            "{} channels of {columns} x {} pixels are more than the {MAX_PIXELS} that an image may have; give a \
             larger spacing or a smaller extent, or focus one channel at a time",
            channels.len(),
            grid.rows()
        );
        let mut pixels = bytemuck::zeroed_vec(channels.len() * len);
        self.form(&grid.pixels(self.task)?, channels.clone(), monitor, &mut |strip| {
            for (image, found) in pixels.chunks_mut(len).zip(strip.channels) {
                let rows = image[strip.rows.start * columns..].par_chunks_mut(columns);
                rows.zip(found.par_chunks(columns)).for_each(|(row, found)| row.copy_from_slice(found));
            }
            Ok(())
        })?;
        let is_stack = self.task.has_channels && self.chosen.is_none();
        Ok(Image { grid: *grid, pixels, channels, is_stack, made_from: self.made_from.clone() })
    }
}

impl Image {
    /// Where the pixels are.
    pub fn grid(&self) -> &Grid {
        &self.grid
    }

    /// The pixels, row by row from the north, of each channel in turn.
    pub fn pixels(&self) -> &[Complex32] {
        &self.pixels
    }

    /// The pixels of each channel.
    pub fn channels(&self) -> impl ExactSizeIterator<Item = &[Complex32]> {
        self.pixels.chunks(self.grid.columns() * self.grid.rows())
    }

    /// Writes the pixels as a NumPy array of complex64, with the shape (rows, columns). That is (channels, rows,
    /// columns) if the task has `channels`, unless one of them was chosen.
    pub fn write_npy(&self, output: Output) -> Result<()> {
        self.made_from.check_not_input(output.path())?;
        let shape = [self.channels.len(), self.grid.rows(), self.grid.columns()];
        npy::write(output, &shape[usize::from(!self.is_stack)..], &self.pixels)
    }
}
