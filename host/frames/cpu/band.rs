//! Planes to read, and the bands of rows in which threads write them.

use crate::frames::layout::PlaneLayout;
use rayon::prelude::*;

/// Rows in a thread's piece of work. In a rotation they come from one cache line of the input.
pub const BAND: usize = 16;

/// A plane to read, in the bytes of its frame. Its rows may start at any byte.
#[derive(Clone, Copy)]
pub struct Image<'a> {
    pub bytes: &'a [u8],
    pub layout: PlaneLayout,
}

impl<'a> Image<'a> {
    /// A row, as pixels of `N` channels.
    #[inline(always)]
    pub fn row<const N: usize>(self, y: usize) -> &'a [[u8; N]] {
        self.samples(y).as_chunks().0
    }

    /// A row, as the samples of all its channels.
    #[inline(always)]
    pub fn samples(self, y: usize) -> &'a [u8] {
        &self.bytes[self.layout.offset + y * self.layout.pitch.0..][..self.layout.row_bytes()]
    }
}

/// Some rows of a plane to write, from row `top` on.
pub struct Band<'a> {
    bytes: &'a mut [u8],
    pub layout: PlaneLayout,
    top: usize,
}

impl Band<'_> {
    /// Each row's number and its pixels, of `N` channels.
    #[inline(always)]
    pub fn rows<const N: usize>(&mut self) -> impl Iterator<Item = (usize, &mut [[u8; N]])> {
        self.sample_rows().map(|(y, row)| (y, row.as_chunks_mut().0))
    }

    /// Each row's number and the samples of all its channels.
    #[inline(always)]
    pub fn sample_rows(&mut self) -> impl Iterator<Item = (usize, &mut [u8])> {
        let row_bytes = self.layout.row_bytes();
        (self.top..)
            .zip(self.bytes.chunks_exact_mut(self.layout.pitch.0).map(move |row| &mut row[..row_bytes]))
    }
}

/// Shares one plane of a frame among the threads.
pub fn each_band(frame: &mut [u8], layout: PlaneLayout, work: impl Fn(Band) + Sync) {
    let bands = frame[layout.bytes()].par_chunks_mut(BAND * layout.pitch.0);
    bands.enumerate().for_each(|(i, bytes)| work(Band { bytes, layout, top: i * BAND }));
}

/// Fills a row from the items of `from`, as far as both go.
#[inline(always)]
pub fn map<P, T>(row: &mut [P], from: impl IntoIterator<Item = T>, convert: impl Fn(T) -> P) {
    for (output, input) in row.iter_mut().zip(from) {
        *output = convert(input);
    }
}
