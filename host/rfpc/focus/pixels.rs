//! Where the pixels of an image lie in space, and the strips in which their values are handed over.

use glam::DVec3;
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

/// Given a column and a row, it sets the positions of the pixels from there along the row. They are NaN until then, and
/// stay so where a pixel has none.
type Positions<'a> = Box<dyn Fn(usize, usize, &mut [DVec3]) + Sync + 'a>;

/// Rows and columns of pixels. Neighbours in them should be neighbours in space, or focusing is slow.
pub(super) struct Pixels<'a> {
    pub columns: usize,
    pub rows: usize,
    pub layout: Layout<'a>,
}

pub(super) enum Layout<'a> {
    /// The first pixel's position, and the steps to the next column and to the next row. It is the quicker kind,
    /// because no positions are stored.
    Plane { first: DVec3, steps: [DVec3; 2] },
    /// Any positions. A pixel that has none is 0.
    Surface(Positions<'a>),
}

impl<'a> Layout<'a> {
    /// The surface that has this position for each column and row.
    pub fn of_each(position: impl Fn(usize, usize) -> DVec3 + Sync + 'a) -> Self {
        Self::Surface(Box::new(move |first, row, positions| {
            (first..).zip(positions).for_each(|(column, slot)| *slot = position(column, row));
        }))
    }
}

impl Pixels<'_> {
    /// The positions of the pixels from a column on, along a row. They are NaN where a pixel has none.
    pub fn positions(&self, column: usize, row: usize, positions: &mut [DVec3]) {
        positions.fill(DVec3::NAN);
        match &self.layout {
            Layout::Plane { first, steps } => (column..)
                .zip(positions)
                .for_each(|(column, slot)| *slot = first + steps[0] * column as f64 + steps[1] * row as f64),
            Layout::Surface(set) => set(column, row, positions),
        }
    }

    pub fn position(&self, column: usize, row: usize) -> Option<DVec3> {
        let mut position = [DVec3::NAN];
        self.positions(column, row, &mut position);
        Some(position[0]).filter(|position| !position.is_nan())
    }
}

/// Some whole rows of an image. An image's strips come in order, and may have any heights.
pub(super) struct Strip<'a> {
    pub rows: Range<usize>,
    /// The pixels of each channel, row by row. A pixel that has no position, or that no pulse serves, is 0.
    pub channels: &'a [&'a [Complex32]],
}

impl Strip<'_> {
    /// Copies it to its rows of whole images that have so many columns, one channel after another.
    pub fn copy_to(&self, images: &mut [Complex32], columns: usize) {
        for (image, found) in images.chunks_mut(images.len() / self.channels.len()).zip(self.channels) {
            let rows = image[self.rows.start * columns..].par_chunks_mut(columns);
            rows.zip(found.par_chunks(columns)).for_each(|(row, found)| row.copy_from_slice(found));
        }
    }
}

/// Receives an image's strips. An error from it stops the work.
pub(super) type Take<'a> = &'a mut dyn FnMut(&Strip) -> crate::Result<()>;
