//! Where the pixels of an image lie in space, and the strips in which their values are handed over.

use glam::DVec3;
use num_complex::Complex32;
use std::ops::Range;

/// The position of the pixel in a column and a row, if it has one.
type Position<'a> = Box<dyn Fn(usize, usize) -> Option<DVec3> + Sync + 'a>;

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
    Surface(Position<'a>),
}

impl Pixels<'_> {
    #[inline]
    pub fn position(&self, column: usize, row: usize) -> Option<DVec3> {
        match &self.layout {
            Layout::Plane { first, steps } => Some(first + steps[0] * column as f64 + steps[1] * row as f64),
            Layout::Surface(position) => position(column, row),
        }
    }
}

/// Some whole rows of an image. An image's strips come in order, and may have any heights.
pub(super) struct Strip<'a> {
    pub rows: Range<usize>,
    /// The pixels of each channel, row by row. A pixel that has no position, or that no pulse serves, is 0.
    pub channels: &'a [&'a [Complex32]],
}

/// Receives an image's strips. An error from it stops the work.
pub(super) type Take<'a> = &'a mut dyn FnMut(&Strip) -> crate::Result<()>;
