//! Divides sources into chunks.
//!
//! A table is cut into runs of consecutive targets. A terrain is cut into the squares of a quadtree over its
//! tiles, so that a chunk covers a small interval of range and of direction.

use super::chunk::{Chunk, records};
use super::laws::Laws;
use crate::rfpc::model::{BoundedTile, Source, Tiled, morton};
use gpu::rfpc::terrain::tile::SIDE;
use std::ops::Range;

/// Some tiles of one terrain. An array of their scatterers has `SLOTS` for each tile in the order of the list,
/// and a mask has `MASK_WORDS` for each. `gpu::rfpc::terrain::tile` gives the order within a tile.
#[derive(Clone, Copy)]
pub(super) struct TileList<'a> {
    /// The terrain's number among the task's sources.
    pub source: usize,
    pub tiled: Tiled<'a>,
    /// Indices in [`Tiled::tiles`].
    pub numbers: &'a [u32],
}

impl<'a> TileList<'a> {
    pub fn tile(&self, index: usize) -> &'a BoundedTile {
        &self.tiled.tiles[self.numbers[index] as usize]
    }

    pub fn tiles(&self) -> impl Iterator<Item = &'a BoundedTile> {
        (0..self.numbers.len()).map(|index| self.tile(index))
    }

    /// The summary of all the tiles, as one chunk.
    pub fn summary(&self, laws: &Laws) -> Chunk {
        self.tiles().map(|tile| Chunk::of_tile(laws, tile)).fold(Chunk::EMPTY, Chunk::and)
    }
}

/// The numbers of the records in each chunk of a table.
pub(super) fn runs(source: &dyn Source, longest: usize) -> impl Iterator<Item = Range<u64>> {
    let len = records(source);
    (0..len).step_by(longest).map(move |start| start..len.min(start + longest as u64))
}

/// The tiles of a list that lie in each square of 2^`order` cells a side.
pub(super) fn squares(list: TileList<'_>, order: usize) -> impl Iterator<Item = TileList<'_>> {
    let square =
        move |number: &u32| list.tiled.tiles[*number as usize].place >> (order as u32 - SIDE.ilog2());
    list.numbers.chunk_by(move |a, b| square(a) == square(b)).map(move |numbers| TileList { numbers, ..list })
}

/// The two to four quarters, of the smallest square that holds a list, that have any of its tiles. The list
/// must have at least two.
pub(super) fn quarters(list: TileList<'_>) -> impl Iterator<Item = TileList<'_>> {
    let [first, last] = [0, list.numbers.len() - 1].map(|index| morton(list.tile(index).place));
    squares(list, (SIDE.ilog2() + (first ^ last).ilog2() / 2) as usize)
}
