//! Where a card keeps the profiles of one level.

use super::tile::{self, Bounds};
use super::Indices;
use crate::rfpc::subaperture::Subapertures;
use bytemuck::{Pod, Zeroable};
use glam::DVec3;

/// One level of a butterfly on a card, for some consecutive tiles.
///
/// Its profiles lie as `[tile][cell][node]`, so that the lanes of a warp, which have a node each, read and
/// write neighbouring words. A tile uses only the cells within its [`tile::reach`] of the middle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Level {
    /// The point from which the tiles' boxes are measured.
    pub origin: DVec3,
    /// The tiles, among the chunk's.
    pub tiles: Indices,
    /// The level's skeletons, among the butterfly's.
    pub skeletons: Indices,
    /// Their nodes.
    pub nodes: Indices,
    /// 0 for the smallest tiles.
    pub index: u32,
    /// A tile has room for this [`tile::depth`].
    pub most_depth: u32,
}

impl Level {
    /// The samples of all the tiles' profiles.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.tiles.count() as usize
            * 2
            * tile::reach(self.most_depth, self.index) as usize
            * self.nodes.count() as usize
    }

    /// Whether there are no profiles.
    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// The depth of a tile during a skeleton of this level, whose parent has the subaperture `outer`. The
    /// tile's profiles were interpolated over all of that.
    #[inline(always)]
    pub fn depth(&self, bounds: &Bounds, outer: &Subapertures, cells_per_m: f64) -> u32 {
        bounds.depth(self.origin, outer, cells_per_m).min(self.most_depth)
    }

    /// The index of the cell at a tile's centre, at a node. The next cell is `nodes.count()` further on.
    #[inline(always)]
    pub fn middle(&self, tile: u32, node: u32) -> usize {
        let row =
            (2 * (tile - self.tiles.start) + 1) as usize * tile::reach(self.most_depth, self.index) as usize;
        row * self.nodes.count() as usize + (node - self.nodes.start) as usize
    }
}
