//! What a backend does for backprojection. It holds some tiles of pixels, and adds the pulses to their
//! sums a batch at a time.

use crate::Result;
use gpu::focus::{Rules, Sums, Tile};
use num_complex::Complex32;
use rayon::prelude::*;

/// Fills in the pixels of the tile that has a given number. It writes in place, because a tile is too large
/// to pass by value through rayon's recursion.
pub(super) type Place<'a> = &'a (dyn Fn(usize, &mut Tile) + Sync);

/// Receives the number of a tile, and the sums of consecutive tiles from that one on.
pub(super) type Take<'a> = &'a mut dyn FnMut(usize, &[Sums]);

/// A backend's sums for some tiles. `G` is the geometry of a pulse.
pub(super) trait Projector<G> {
    /// Room for the range profiles of the next batch of pulses.
    fn samples(&mut self) -> &mut [Complex32];

    /// Adds that batch.
    fn add(&mut self, geometries: &[G]) -> Result<()>;

    /// Hands over all the sums, in order.
    fn finish(self, take: Take) -> Result<()>;
}

pub(super) fn place_tiles(tiles: &mut [Tile], first: usize, place: Place) {
    tiles.par_iter_mut().enumerate().for_each(|(i, tile)| place(first + i, tile));
}

/// The count of pulses in a batch. It depends on the task alone, so each pixel is always summed in the same
/// order.
pub(super) fn batch_len(rules: &Rules) -> usize {
    /// A chosen limit on the samples of a batch's range profiles, which then take 32 MiB.
    const MAX_CELLS: u32 = 1 << 22;
    (MAX_CELLS / rules.cells).min(gpu::focus::kernels::THREADS) as usize
}
