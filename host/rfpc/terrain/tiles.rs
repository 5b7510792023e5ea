//! Numbers the cells of the ground, which gives a terrain's scatterers their order.
//!
//! Cells are numbered row by row within square tiles, and the tiles follow a Hilbert curve. That curve visits
//! the four quadrants of a square in turn, and each quadrant by a smaller copy of itself, so it always moves
//! to a neighbour. Consecutive numbers therefore lie close together on the ground.
//!
//! The cells that share a fan of shadow rays are those of one tile within one piece of [`PIECE_LEN`] numbers.
//! A tile that lies across two pieces has two fans.

use crate::Result;
use crate::error::require;
use crate::rfpc::model::{PIECE_LEN, Rectangle};
use glam::{I64Vec2, UVec2};
use gpu::rfpc::terrain::tile::{self, Tile};
use rayon::prelude::*;
use std::ops::Range;

const SIDE: i64 = tile::SIDE as i64;
/// A chosen limit on the list of tiles, which then holds 6.9e10 cells, and takes 480 MiB with their boxes.
const MAX_TILES: i64 = 1 << 22;

/// The tiles of a terrain.
pub(super) struct Tiles {
    /// The south-west cell of all.
    first: I64Vec2,
    /// The tiles in the order of the curve, each with the index of its first cell among all the terrain's.
    numbered: Vec<(u64, Tile)>,
}

impl Tiles {
    /// The south-west cell of an area, and its count of cells along x and y. Too many cells are an error.
    pub fn cells_of(area: Rectangle, spacing_m: f64) -> Result<(I64Vec2, I64Vec2)> {
        // The 1e-6 keeps an edge that rounding has moved just past a cell's border from adding a row.
        let first = (area.low / spacing_m + 1e-6).floor().as_i64vec2();
        let size = ((area.high / spacing_m - 1e-6).ceil().as_i64vec2() - first).max(I64Vec2::ONE);
        require!(
            ((size + SIDE - 1) / SIDE).element_product() <= MAX_TILES,
            "there would be {} x {} scatterers, and there may be at most {:.1e}; give a larger `spacing_m` or a \
             smaller `extent`",
            size.x,
            size.y,
            MAX_TILES * SIDE * SIDE
        );
        Ok((first, size))
    }

    /// Cuts the cells that [`Tiles::cells_of`] gives into tiles, and keeps those that `wanted` picks.
    pub fn new((first, size): (I64Vec2, I64Vec2), wanted: impl Fn(&Tile) -> bool + Send + Sync) -> Self {
        let count = (size + SIDE - 1) / SIDE;
        let tile = |i: i64| {
            let offset = I64Vec2::new(i % count.x, i / count.x) * SIDE;
            let size = (size - offset).min(I64Vec2::splat(SIDE)).as_uvec2();
            (0, Tile { corner: (first + offset).as_ivec2(), size, second_fan: 0 })
        };
        let all = (0..count.element_product()).into_par_iter().map(tile);
        let mut numbered: Vec<_> = all.filter(|(_, tile)| wanted(tile)).collect();
        let side = (count.max_element() as u64).next_power_of_two() as i64;
        numbered.par_sort_by_cached_key(|(_, tile)| hilbert((tile.corner.as_i64vec2() - first) / SIDE, side));
        let mut next = 0;
        for (first_index, tile) in &mut numbered {
            *first_index = next;
            tile.second_fan = tile.cell_count().min((PIECE_LEN - next as usize % PIECE_LEN) as u32);
            next += u64::from(tile.cell_count());
        }
        Self { first, numbered }
    }

    /// How many cells there are.
    pub fn len(&self) -> u64 {
        self.numbered.last().map_or(0, end)
    }

    /// Each tile, with its column and row in the grid of tiles.
    pub fn placed(&self) -> impl ParallelIterator<Item = (UVec2, Tile)> {
        let place = |tile: Tile| ((tile.corner.as_i64vec2() - self.first) / SIDE).as_uvec2();
        self.numbered.par_iter().map(move |&(_, tile)| (place(tile), tile))
    }

    /// The tiles that hold some indices, each with the numbers that they have within it.
    pub fn holding(&self, indices: Range<u64>) -> impl Iterator<Item = (Tile, Range<u32>)> {
        let first = self.numbered.partition_point(|tile| end(tile) <= indices.start);
        let holding = self.numbered[first..].iter().take_while(move |&&(start, _)| start < indices.end);
        holding.map(move |&(start, tile)| {
            let number = |index: u64| index.saturating_sub(start).min(tile.cell_count().into()) as u32;
            (tile, number(indices.start)..number(indices.end))
        })
    }
}

/// The index after a tile's last cell.
fn end(&(first_index, tile): &(u64, Tile)) -> u64 {
    first_index + u64::from(tile.cell_count())
}

/// The index of a point along the Hilbert curve through a square of `side`, which is a power of two.
///
/// Each round finds the point's quadrant, which gives one base-4 digit of the index. The first and the last
/// quadrant are reflected about a diagonal, so that their curves join those of their neighbours.
fn hilbert(mut point: I64Vec2, mut side: i64) -> i64 {
    let mut distance = 0;
    while side > 1 {
        side /= 2;
        let (quadrant, within) = (point / side, point % side);
        let (order, turned) = match quadrant.to_array() {
            [0, 0] => (0, I64Vec2::new(within.y, within.x)),
            [0, _] => (1, within),
            [_, 0] => (3, side - 1 - I64Vec2::new(within.y, within.x)),
            _ => (2, within),
        };
        distance = 4 * distance + order;
        point = turned;
    }
    distance
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::collections::HashSet;

    #[test]
    fn every_cell_has_one_index_however_they_are_asked_for() {
        let tiles = Tiles::new((I64Vec2::new(-7, 3), I64Vec2::new(300, 131)), |_| true);
        let pieces = (0..tiles.len()).step_by(5000).flat_map(|start| tiles.holding(start..start + 5000));
        let cells = pieces.flat_map(|(tile, numbers)| {
            let cells = (0..tile::SLOTS as u32).filter_map(move |slot| tile.cell(slot));
            cells.filter(move |(_, number)| numbers.contains(number)).map(|(cell, _)| cell.as_i64vec2())
        });
        let cells: Vec<_> = cells.collect();
        assert_eq!((cells.len(), tiles.len()), (300 * 131, 300 * 131));
        let expected = (-7..293).flat_map(|x| (3..134).map(move |y| I64Vec2::new(x, y)));
        assert_eq!(HashSet::<_>::from_iter(cells), expected.collect());
    }

    #[test]
    fn consecutive_tiles_are_neighbours() {
        let tiles = Tiles::new((I64Vec2::ZERO, I64Vec2::splat(16 * SIDE)), |_| true).numbered;
        let apart = |[(_, a), (_, b)]: &[(u64, Tile); 2]| (a.corner - b.corner).abs().element_sum();
        assert!(tiles.array_windows().all(|pair| apart(pair) == SIDE as i32));
    }
}
