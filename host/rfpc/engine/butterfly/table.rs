//! Sorts a chunk of a table into tiles.
//!
//! A square grid with about one place for each target is laid over the chunk's x and y. In the Morton order of
//! those places, the targets of every tile of every size are consecutive.

use super::region::{LEAST_ORDER, Region, Size, coarsen};
use super::tree::Tree;
use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::model::morton;
use glam::Vec3Swizzles;
use gpu::rfpc::pair::Scatterer;
use rayon::prelude::*;

/// A chunk's targets that have any weight, in the order of their tiles.
pub struct SortedTable {
    chunk: Chunk,
    targets: Vec<Scatterer>,
    /// The Morton code of each one's place, and its index in `targets`.
    places: Vec<(u32, u32)>,
    /// The grid has 2^this places along a side.
    order: usize,
}

impl SortedTable {
    pub fn new(chunk: Chunk, targets: Vec<Scatterer>) -> Self {
        let order = (chunk.live.next_power_of_two().ilog2().div_ceil(2) as usize).max(LEAST_ORDER);
        let last = f64::from((1 << order) - 1);
        let per_m = (last + 1.0) / (chunk.high - chunk.low).xy().max_element().max(f64::MIN_POSITIVE);
        let place =
            |target: &Scatterer| ((target.position - chunk.low).xy() * per_m).map(|x| x.min(last)).as_uvec2();
        let live = targets.par_iter().enumerate().filter(|(_, target)| target.weight != 0.0);
        let mut places: Vec<_> = live.map(|(i, target)| (morton(place(target)) as u32, i as u32)).collect();
        places.par_sort_unstable();
        Self { chunk, targets, places, order }
    }

    pub fn len(&self) -> usize {
        self.places.len()
    }

    fn target(&self, place: &(u32, u32)) -> Scatterer {
        self.targets[place.1 as usize]
    }

    /// Fills a slice with the sorted targets from `start` on.
    pub fn fill(&self, start: usize, targets: &mut [Scatterer]) {
        targets
            .par_iter_mut()
            .zip(&self.places[start..])
            .for_each(|(target, place)| *target = self.target(place));
    }

    pub fn region(&self, sample_count: usize) -> Region {
        let tile = |places: &[(u32, u32)]| {
            let positions = places.iter().map(|place| self.target(place).position);
            let boxes =
                positions.map(|position| Chunk { live: 1, low: position, high: position, ..Chunk::EMPTY });
            (u64::from(places[0].0 >> (2 * LEAST_ORDER)), boxes.fold(Chunk::EMPTY, Chunk::and))
        };
        let mut tiles: Vec<_> =
            self.places.par_chunk_by(|a, b| (a.0 ^ b.0) >> (2 * LEAST_ORDER) == 0).map(tile).collect();
        let sizes = (LEAST_ORDER..=self.order).map(|_| {
            let size = Size::of(tiles.iter().map(|tile| tile.1));
            tiles = coarsen(&tiles);
            size
        });
        let samples =
            self.places.iter().step_by(self.len().div_ceil(sample_count)).map(|place| self.target(place));
        Region { chunk: self.chunk, chunk_count: 1, samples: samples.collect(), sizes: sizes.collect() }
    }

    /// The tree whose smallest tiles have 2^`order` places along a side, with `depth` levels above those.
    pub fn tree(&self, order: usize, depth: usize) -> Tree {
        let leaves = self.places.chunk_by(|a, b| (a.0 ^ b.0) >> (2 * order) == 0);
        Tree::new(
            &self.chunk,
            leaves.map(|places| (u64::from(places[0].0 >> (2 * order)), places.len())),
            depth,
        )
    }
}
