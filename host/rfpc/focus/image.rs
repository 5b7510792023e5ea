//! A focused image, and its files.

use super::grid::Grid;
use super::panels::Panels;
use crate::Result;
use crate::error::require;
use crate::files::{Output, is_among, npy};
use crate::rfpc::model::Task;
use num_complex::Complex32;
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

    /// Writes the power in dB as a PNG, each of whose pixels averages `looks` by `looks` of the
    /// image's. `black_and_white_db` are the levels at the two ends of the scale, and are chosen to
    /// suit the image if not given. It returns them, unless they are not given and the image is all zero.
    ///
    /// Channels are shown in grey, side by side on one scale. Those of one receiver that has HH, VV, and HV or
    /// VH make one picture in the colours of the Pauli basis.
    pub fn write_png(
        &self,
        output: Output,
        looks: usize,
        black_and_white_db: Option<[f64; 2]>,
    ) -> Result<Option<[f64; 2]>> {
        self.made_from.check_not_input(output.path())?;
        require!((1..=u16::MAX.into()).contains(&looks), "looks ({looks}) must be from 1 to {}", u16::MAX);
        require!(
            black_and_white_db.is_none_or(|[black, white]| black < white && (white - black).is_finite()),
            "the level of black must be below that of white, and both must be finite"
        );
        Panels::of(self).write(output, looks, black_and_white_db)
    }

    /// What each panel of the PNG shows, from left to right.
    #[cfg(feature = "cli")]
    pub(crate) fn captions(&self) -> Vec<String> {
        Panels::of(self).captions()
    }
}
