//! A focused image, and its array's file.

use super::aperture::Aperture;
use super::focuser::Focuser;
use super::formation::Formation;
use super::grid::{Grid, MAX_PIXELS};
use super::made_from::MadeFrom;
use super::panels::{Panels, check_style};
use super::pixels::Strip;
use super::settings::Settings;
use crate::error::require;
use crate::files::{Output, npy};
use crate::memory::{provide, zeros};
use crate::rfpc::model::Task;
use crate::{Backend, Monitor, Result};
use num_complex::Complex32;
use std::cell::RefCell;
use std::ops::Range;

/// An image in memory gets the pages of at least this many pixels at a time, which gives a dozen threads a large one each.
const PROVIDED_PIXELS: usize = 3 << 20;

/// The complex pixels of a grid, in each channel that was focused.
#[derive(Clone)]
pub struct Image {
    pub(super) grid: Grid,
    pub(super) pixels: Vec<Complex32>,
    /// Their numbers among the task's channels.
    pub(super) channels: Range<usize>,
    /// That of its array.
    shape: Vec<usize>,
    pub(super) formation: Formation,
    pub(super) made_from: MadeFrom,
}

/// The image of a task's echo, row by row from the north. With several channels, the image of each follows
/// that of the one before.
pub fn focus(
    task: &Task,
    echo: &[Complex32],
    grid: &Grid,
    backend: &Backend,
    settings: &Settings,
) -> Result<Vec<Complex32>> {
    Ok(Focuser::new(task, echo, backend, settings)?.image(grid, &Monitor::default())?.pixels)
}

impl Focuser<'_> {
    /// Forms the image of each channel, in memory. The monitor's progress counts the pulses of all of them.
    pub fn image(&self, grid: &Grid, monitor: &Monitor) -> Result<Image> {
        let (channels, columns, len) = (self.channels(), grid.columns(), self.image_len(grid)?);
        // Beside the pixels is how many of each channel's first ones are written, or have their pages.
        let state = RefCell::new((zeros(channels.len() * len)?, 0));
        let meanwhile = |share: f64| {
            let (pixels, ready) = &mut *state.borrow_mut();
            let end = ((share * len as f64) as usize).min(len);
            if end >= *ready + PROVIDED_PIXELS {
                pixels.chunks_mut(len).for_each(|image| provide(&mut image[*ready..end]));
                *ready = end;
            }
        };
        let formation =
            self.form_and(&grid.pixels(self.task)?, channels.clone(), monitor, &meanwhile, &mut |strip| {
                let (pixels, ready) = &mut *state.borrow_mut();
                strip.copy_to(pixels, columns);
                *ready = (strip.rows.end * columns).max(*ready);
                Ok(())
            })?;
        let pixels = state.into_inner().0;
        Ok(Image {
            grid: *grid,
            pixels,
            channels,
            formation,
            shape: self.shape(grid),
            made_from: self.made_from.clone(),
        })
    }

    /// The pixels of one channel's image, unless all are too many for memory.
    pub(super) fn image_len(&self, grid: &Grid) -> Result<usize> {
        let (channels, columns, rows) = (self.channels().len(), grid.columns(), grid.rows());
        require!(
            channels * columns * rows <= MAX_PIXELS,
            "the image would be {channels} channels of {columns} x {rows} pixels, and one in memory may have at most {MAX_PIXELS}; \
             give a larger spacing or a smaller extent, or write it to files as it is formed, with `Focuser::write` or \
             Python's `output`"
        );
        Ok(columns * rows)
    }

    /// The shape of an image's array, which has an axis for the task's `channels` unless one was chosen.
    pub fn shape(&self, grid: &Grid) -> Vec<usize> {
        let channels = (self.task.has_channels && self.chosen.is_none()).then(|| self.channels().len());
        channels.into_iter().chain([grid.rows(), grid.columns()]).collect()
    }

    /// For each receiver, which of an image's channels have it and the same pulses, counted from the first that is focused.
    pub(super) fn receivers(&self) -> Vec<Vec<usize>> {
        let apertures = &self.apertures[self.channels()];
        let share = |a: &Aperture, b: &Aperture| {
            std::ptr::eq(a.task, b.task)
                && a.task.channels[a.channel].has_receiver_of(&b.task.channels[b.channel])
                && (0..a.task.pulse_count()).all(|pulse| {
                    self.echo.has_signal(a.channel, pulse) == self.echo.has_signal(b.channel, pulse)
                })
        };
        let with = |own: usize| {
            Vec::from_iter((0..apertures.len()).filter(|&i| share(&apertures[own], &apertures[i])))
        };
        (0..apertures.len())
            .map(|own| (own, with(own)))
            .filter(|(own, all)| all[0] == *own)
            .map(|(_, all)| all)
            .collect()
    }
}

impl Image {
    /// How it was formed.
    pub fn formation(&self) -> Formation {
        self.formation
    }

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
        npy::write(output, &self.shape, &self.pixels)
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
        check_style(looks, black_and_white_db)?;
        let size = [self.grid.columns(), self.grid.rows()];
        let mut panels = Panels::new(&self.made_from.task, self.channels.clone(), size, looks);
        panels.add(&Strip { rows: 0..self.grid.rows(), channels: &Vec::from_iter(self.channels()) });
        panels.write(output, black_and_white_db)
    }
}
