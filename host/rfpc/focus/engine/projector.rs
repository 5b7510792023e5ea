//! What a backend does to form an image. It holds the sums of a band of pixels, and the profiles of a batch of pulses.

use super::band::Placed;
use super::compress::Compressor;
use super::coverage::Coverage;
use super::factors::Factors;
use super::schedule::Part;
use crate::Result;
use crate::rfpc::focus::pixels::{Strip, Take};
use gpu::focus::{Relief, TILE};
use num_complex::Complex32;
use std::ops::Range;

/// How much a backend takes on at once. Each pixel is summed in an order that depends only on this and on the job.
#[derive(Clone, Copy)]
pub struct Room {
    /// The tiles of a band. Its channels together have no more sums than so many full tiles.
    pub tiles: usize,
    /// The samples of a batch's range profiles.
    pub profile_samples: usize,
    /// The samples of a part's subimages.
    pub subimage_samples: usize,
    /// The pairs of a pixel and a profile in one step, between which a job can be cancelled.
    pub step_pairs: usize,
    /// If a pulse serves fewer pixels than this on average, choosing the nodes takes longer than the direct method does.
    pub least_fast_pixels: usize,
}

impl Room {
    pub fn bytes(&self) -> usize {
        let samples = self.tiles * TILE + self.profile_samples + self.subimage_samples;
        self.tiles * size_of::<Relief>() + samples * size_of::<Complex32>()
    }
}

/// Some of the work of a part's tiles.
pub struct Step {
    pub tiles: Range<usize>,
    /// Each tile takes these of its profiles, as far as it has any.
    pub profiles: Range<usize>,
    /// The sums of the channel, and how many are in a row.
    pub sums: Range<usize>,
    pub columns: usize,
}

/// A backend. Each call needs the ones above it to have been made.
pub trait Projector {
    fn room(&self) -> Room;

    /// Has `fill` write the relief of each of so many tiles, and returns what that does.
    fn place(
        &mut self,
        count: usize,
        fill: &(dyn Fn(usize, &mut Relief) -> Placed + Sync),
    ) -> Result<Vec<Placed>>;

    /// Starts so many sums at zero.
    fn clear(&mut self, len: usize) -> Result<()>;

    /// Reads a batch's pulses and compresses them in range. It leaves room for subimages of so many samples.
    fn compress(&mut self, coverage: &Coverage, subimage_samples: usize) -> Result<()>;

    /// Takes the batch's nodes and their weights.
    fn load(&mut self, factors: &Factors) -> Result<()>;

    /// Makes the profiles of the subimages of one of the batch's parts.
    fn merge(&mut self, channel: &Compressor, part: &Part) -> Result<()>;

    /// Adds profiles to the sums of that part's tiles.
    fn backproject(&mut self, channel: &Compressor, part: &Part, step: &Step) -> Result<()>;

    /// Hands over the sums of some rows. Unless they end the band, the latest step has left them alone, and may go on.
    fn hand_over(&mut self, sums: &Sums, rows: Range<usize>, take: Take) -> Result<()>;
}

/// How a band's sums lie: row by row, for each channel in turn.
pub struct Sums {
    pub rows: Range<usize>,
    pub columns: usize,
    pub channels: usize,
}

impl Sums {
    /// Cuts some rows into strips that have at most so many bytes, or else one row.
    pub fn strips(&self, rows: Range<usize>, bytes: usize) -> impl Iterator<Item = Range<usize>> {
        let len = (bytes / (self.channels * self.columns * size_of::<Complex32>())).max(1);
        rows.clone().step_by(len).map(move |first| first..rows.end.min(first + len))
    }

    /// Where each channel's sums of some rows lie.
    pub fn of(&self, rows: &Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let start =
            move |channel: usize| (channel * self.rows.len() + rows.start - self.rows.start) * self.columns;
        (0..self.channels).map(move |channel| start(channel)..start(channel) + rows.len() * self.columns)
    }

    /// Hands over each channel's sums of some rows.
    pub fn give<'a>(
        rows: Range<usize>,
        channels: impl Iterator<Item = &'a [Complex32]>,
        take: Take,
    ) -> Result<()> {
        take(&Strip { rows, channels: &Vec::from_iter(channels) })
    }
}
