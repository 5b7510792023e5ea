//! A terrain as a list of tiles with bounding boxes, which can be planned for before any scatterer is made.

use super::body::Obstacle;
use glam::{DVec3, IVec2, UVec2};
use gpu::rfpc::terrain::changes::Changes;
use gpu::rfpc::terrain::facet::{Facet, Terrain};
use gpu::rfpc::terrain::tile::Tile;

/// The tiles of a terrain, and all that a backend needs to make their scatterers and shadows.
#[derive(Clone, Copy)]
pub(crate) struct Tiled<'a> {
    /// The tiles that have ground, in the [`morton`] order of their places. A tile's number is its index here.
    pub tiles: &'a [BoundedTile],
    pub terrain: Terrain<'a>,
    /// What a repeat pass or a polarisation does to the terrain's facets, if anything.
    pub changes: Option<Changes<'a>>,
    /// Whether terrain hides other terrain. If not, no scatterer is ever hidden.
    pub has_shadows: bool,
    /// The bodies that hide it too. There are none unless it has shadows.
    pub obstacles: &'a [Obstacle],
}

impl Tiled<'_> {
    /// The numbers of all its tiles.
    pub fn numbers(&self) -> Vec<u32> {
        (0..self.tiles.len() as u32).collect()
    }

    /// The facet of a cell, with its changes.
    pub fn facet(&self, cell: IVec2) -> Option<Facet> {
        let facet = self.terrain.facet(cell)?;
        Some(self.changes.as_ref().map_or(facet, |changes| changes.apply(&self.terrain.surface, cell, facet)))
    }
}

/// A tile, and what is known of its scatterers without making them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct BoundedTile {
    pub cells: Tile,
    /// Its column and row in the grid of tiles, from the south-west.
    pub place: UVec2,
    /// The corners of a box that holds its scatterers, in the task's coordinates.
    pub low: DVec3,
    pub high: DVec3,
    /// An estimate, from above, of the largest true area of one of them.
    pub largest_area_m2: f32,
    /// The displacements of its scatterers lie within this of one value, along x and along y.
    pub stretch_m: f32,
}

/// The bits of x and y, interleaved, with x in the even bits. In this order every aligned square of 2^k places
/// a side is contiguous, and its places agree in all but the last 2 k bits.
pub(crate) fn morton(place: UVec2) -> u64 {
    let spaced = |bits: u32| (0..u32::BITS).map(|bit| u64::from(bits >> bit & 1) << (2 * bit)).sum::<u64>();
    spaced(place.x) | spaced(place.y) << 1
}
