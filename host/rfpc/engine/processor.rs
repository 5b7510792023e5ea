//! The steps that a backend carries out. What to do, and in which order, is decided without it.

use super::chunk::Chunk;
use super::fast::{Layout, Shortcut};
use crate::{Error, Result};
use gpu::rfpc::bins::{Bins, Census};
use gpu::rfpc::pair::{Eye, Physics, Scatterer};
use num_complex::Complex32;
use std::ops::Range;

/// Fills a slice with a chunk's targets from an offset on.
pub(super) type Pack<'a> = dyn Fn(usize, &mut [Scatterer]) -> Result<Chunk> + 'a;

/// What a processor must have room for.
pub(super) struct Size {
    /// The most targets in a chunk.
    pub chunk_len: usize,
    /// The most pulses in a span.
    pub span_len: usize,
    /// The period of the fast method's profiles, or `None` for the direct method.
    pub period: Option<usize>,
    /// For the strips of a leg.
    pub shortcut_bytes: usize,
}

/// The targets that a pass gave bins.
#[derive(Clone, Copy)]
pub(super) struct Taken {
    pub count: usize,
    /// What one of them is expected to take at one pulse, in the units of `Costs`.
    pub pair_ns: f64,
}

/// Holds some rows of the echo and some chunks of targets, and adds the selected chunk to the rows.
/// What a step adds to one row does not depend on which other rows it is given.
pub(super) trait Processor: Send {
    /// Moves to the span with these pulses.
    fn enter(&mut self, eyes: &[Eye]) -> Result<()>;

    /// Starts a row of zeros for each of these of the span's pulses.
    fn begin(&mut self, pulses: Range<usize>) -> Result<()>;

    /// Puts a chunk of `len` targets into a slot.
    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk>;

    /// Makes the steps below work on the chunk in a slot.
    fn select(&mut self, slot: usize, physics: &Physics);

    /// Adds every term, with at most `sum_len` of them in one f32 sum.
    fn add_terms(&mut self, rows: Range<usize>, sum_len: usize) -> Result<()>;

    /// Gives each target its bin.
    fn classify(&mut self, bins: &Bins) -> Result<Census>;

    /// Adds the `taken` targets that were just given bins to rows with these eyes, pair by pair.
    fn add_pairs(&mut self, layout: &Layout, taken: Taken, rows: Range<usize>, eyes: &[Eye]) -> Result<()>;

    /// Keeps the echo of those targets at each node of each strip, and returns its energy there.
    fn sum_strips(&mut self, shortcut: &Shortcut, taken: Taken) -> Result<Vec<f64>>;

    /// Adds those strips to rows, of which the first is pulse `start` of the shortcut's stretch.
    fn add_strips(&mut self, shortcut: &Shortcut, start: usize, rows: Range<usize>) -> Result<()>;

    /// Waits until all that was asked for is done.
    fn finish(&mut self) -> Result<()>;

    /// Some of these rows in host memory, from the first on.
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]>;
}

/// The error for an echo that holds an infinity or a NaN.
pub(super) fn not_finite() -> Error {
    Error::Input(
        "the echo is not finite: a target lies at the antenna, or is too bright for complex64".into(),
    )
}
