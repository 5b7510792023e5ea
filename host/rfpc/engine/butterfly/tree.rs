//! Lists the tiles of a chunk at every level of a butterfly.

use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::engine::division::TileList;
use crate::rfpc::model::morton;
use glam::DVec3;
use gpu::rfpc::butterfly::sift::BUNDLE;
use gpu::rfpc::butterfly::tile::{Bounds, Tile};
use gpu::rfpc::butterfly::{Indices, NONE};
use gpu::rfpc::terrain::tile::SLOTS;

/// From one level to the next, the side of a tile doubles so many times. Levels of 2 by 2 tiles would take as
/// much arithmetic as these of 4 by 4, but twice the passes through memory.
pub const ORDERS_PER_LEVEL: usize = 2;

pub struct Tree {
    /// The point from which the tiles' boxes are measured.
    pub origin: DVec3,
    /// The box of the whole chunk.
    pub bounds: Bounds,
    /// The bundles of targets, and then the tiles of each level.
    pub tiles: Vec<Tile>,
    /// Where each level's lie.
    pub levels: Vec<Indices>,
}

impl Tree {
    /// `leaves` has the Morton code and the count of targets of each smallest tile, in order. There are
    /// `depth` levels above them.
    pub fn new(chunk: &Chunk, leaves: impl Iterator<Item = (u64, usize)>, depth: usize) -> Self {
        let (mut keys, counts): (Vec<u64>, Vec<usize>) = leaves.unzip();
        let (len, mut end) = (counts.iter().sum(), 0);
        let bundles =
            (0..len).step_by(BUNDLE as usize).map(|start| start..(start + BUNDLE as usize).min(len));
        let leaves = counts.iter().map(|count| {
            end += count;
            end - count..end
        });
        let childless = |targets: std::ops::Range<usize>| Tile {
            targets: targets.into(),
            children: Indices::default(),
            parent: NONE,
        };
        let mut tiles: Vec<_> = bundles.chain(leaves).map(childless).collect();
        let (bundles, leaves) = tiles.split_at_mut(len.div_ceil(BUNDLE as usize));
        let first_leaf = bundles.len();
        for bundle in bundles {
            let start = leaves.partition_point(|leaf| leaf.targets.end <= bundle.targets.start);
            let count =
                leaves[start..].iter().take_while(|leaf| leaf.targets.start < bundle.targets.end).count();
            bundle.children = (first_leaf + start..first_leaf + start + count).into();
        }
        let mut levels = vec![Indices::from(tiles.len() - keys.len()..tiles.len())];

        for level in 0..depth {
            let (mut first, start) = (levels[level].start as usize, tiles.len());
            let siblings = keys.chunk_by(|a, b| (a ^ b) >> (2 * ORDERS_PER_LEVEL) == 0);
            let parents = siblings.map(|keys| {
                let (children, parent) = (first..first + keys.len(), tiles.len() as u32);
                tiles[children.clone()].iter_mut().for_each(|child| child.parent = parent);
                let targets =
                    Indices { start: tiles[first].targets.start, end: tiles[children.end - 1].targets.end };
                first = children.end;
                tiles.push(Tile { targets, children: children.into(), parent: NONE });
                keys[0] >> (2 * ORDERS_PER_LEVEL)
            });
            keys = parents.collect();
            levels.push((start..tiles.len()).into());
        }
        let half_m = (chunk.high - chunk.centre()).as_vec3();
        Self {
            origin: chunk.centre(),
            bounds: Bounds { low: -half_m, high: half_m, ..Bounds::EMPTY },
            tiles,
            levels,
        }
    }

    /// The tree of some tiles of terrain, whose smallest tiles have 2^`order` cells along a side.
    pub fn of_terrain(chunk: &Chunk, list: &TileList, order: usize, depth: usize) -> Self {
        let (slots, count) = (1 << (2 * order), (SLOTS >> (2 * order)) as u64);
        let codes = list.tiles().map(|tile| morton(tile.place));
        Self::new(chunk, codes.flat_map(|code| (0..count).map(move |i| (code * count + i, slots))), depth)
    }

    /// The bundles, among the tiles.
    pub fn bundles(&self) -> Indices {
        Indices { start: 0, end: self.levels[0].start }
    }

    /// The tiles at each level that make up these top tiles.
    pub fn beneath(&self, top: Indices) -> Vec<Indices> {
        let below = |above: &Indices| {
            let [first, last] = [above.start, above.end - 1].map(|tile| self.tiles[tile as usize].children);
            (first.count() > 0).then_some(Indices { start: first.start, end: last.end })
        };
        let mut levels: Vec<_> = std::iter::successors(Some(top), below).collect();
        levels.reverse();
        levels
    }

    /// The targets of some consecutive tiles of one level.
    pub fn targets(&self, tiles: Indices) -> Indices {
        let [first, last] = [tiles.start, tiles.end - 1].map(|tile| self.tiles[tile as usize].targets);
        Indices { start: first.start, end: last.end }
    }
}
