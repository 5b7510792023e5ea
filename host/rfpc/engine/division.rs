//! Divides each source into chunks.
//!
//! A table is cut into runs of consecutive targets. A terrain is cut into the squares of a quadtree over its
//! tiles, so that a chunk covers a small interval of range and of direction.

use crate::rfpc::model::{BoundedTile, Source, morton};
use gpu::rfpc::terrain::tile::SLOTS;
use std::ops::Range;

/// What a chunk is made of.
pub(super) enum Contents {
    /// The numbers of a table's targets.
    Targets(Range<u64>),
    /// The numbers of a terrain's tiles.
    Tiles(Range<u32>),
}

impl Contents {
    /// How many scatterers the chunk's array has.
    pub fn len(&self) -> usize {
        match self {
            Self::Targets(numbers) => (numbers.end - numbers.start) as usize,
            Self::Tiles(numbers) => numbers.len() * SLOTS,
        }
    }
}

/// The chunks of a source, each at most `longest` long. That is a multiple of a tile's slots.
pub(super) fn divide(source: &dyn Source, longest: usize) -> Vec<Contents> {
    let Some(tiled) = source.tiled() else {
        let run = |start: u64| Contents::Targets(start..source.len().min(start + longest as u64));
        return (0..source.len()).step_by(longest).map(run).collect();
    };
    let (square, mut end) = (|tile: &BoundedTile| morton(tile.place) >> (longest / SLOTS).ilog2(), 0);
    let chunks = tiled.tiles.chunk_by(|a, b| square(a) == square(b)).map(|tiles| {
        end += tiles.len() as u32;
        Contents::Tiles(end - tiles.len() as u32..end)
    });
    chunks.collect()
}
