//! A tile of the ground's cells, and the two orders in which its cells are taken.
//!
//! Cell (i, j) is the square from (i, j) to (i + 1, j + 1) spacings in map coordinates. For the cell that lies
//! x and y cells from its tile's corner,
//!
//! ```text
//! number = y width + x
//! slot   = the bits of x and y, interleaved, with x in the even bits
//! ```
//!
//! Numbers give the order of a table of scatterers. Slots, which are in Morton's order, give that of an array
//! for the engine, in which every aligned square of 2^k cells a side is then contiguous.

use bytemuck::{Pod, Zeroable};
use core::ops::Range;
use glam::{DVec2, IVec2, UVec2};

/// The cells along a tile's side. It is chosen so that a tile is small enough for one thread of the CPU, and
/// large enough to share the cost of its shadow rays. The shadows depend on it.
pub const SIDE: u32 = 128;
/// The slots of a tile. One at the edge of the terrain has fewer cells, and as many slots.
pub const SLOTS: usize = (SIDE * SIDE) as usize;
/// The words of a mask that has a bit for each slot: bit `slot % 32` of word `slot / 32`.
pub const MASK_WORDS: usize = SLOTS / 32;

/// A rectangle of cells, at most [`SIDE`] along each side.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tile {
    /// Its south-west cell.
    pub corner: IVec2,
    /// Its count of cells along x and along y.
    pub size: UVec2,
    /// The number from which its cells share a second fan of shadow rays, or its count of cells if all share
    /// one.
    pub second_fan: u32,
}

impl Tile {
    /// How many cells it has.
    #[inline(always)]
    pub fn cell_count(&self) -> u32 {
        self.size.x * self.size.y
    }

    /// The map coordinates of its south-west and its north-east corner.
    #[inline(always)]
    pub fn area(&self, spacing_m: f64) -> [DVec2; 2] {
        [self.corner.as_dvec2() * spacing_m, (self.corner + self.size.as_ivec2()).as_dvec2() * spacing_m]
    }

    /// How far a slot's cell lies from the corner. For an empty slot, that is outside the tile.
    #[inline(always)]
    pub fn offset(slot: u32) -> UVec2 {
        UVec2::new(even_bits(slot), even_bits(slot >> 1))
    }

    /// The cell in a slot and its number, unless the slot is empty.
    #[inline(always)]
    pub fn cell(&self, slot: u32) -> Option<(IVec2, u32)> {
        let offset = Self::offset(slot);
        let is_inside = offset.x < self.size.x && offset.y < self.size.y;
        is_inside.then(|| (self.corner + offset.as_ivec2(), offset.y * self.size.x + offset.x))
    }

    /// The numbers of the cells that share fan 0 or fan 1. The second range may be empty.
    #[inline(always)]
    pub fn fan(&self, fan: u32) -> Range<u32> {
        if fan == 0 {
            0..self.second_fan
        } else {
            self.second_fan..self.cell_count()
        }
    }
}

/// Bits 0, 2, 4 and so on up to 14, moved together.
#[inline(always)]
fn even_bits(bits: u32) -> u32 {
    let bits = bits & 0x5555;
    let bits = (bits | bits >> 1) & 0x3333;
    let bits = (bits | bits >> 2) & 0x0F0F;
    (bits | bits >> 4) & 0x00FF
}

/// Whether a mask has the bit of a slot.
#[inline(always)]
pub fn is_set(mask: &[u32], slot: usize) -> bool {
    mask[slot / 32] >> (slot % 32) & 1 == 1
}
