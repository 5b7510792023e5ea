//! What the two Jacobi kernels share: a tile of the plate that a block keeps in registers.
//!
//! A warp holds `ROWS` rows of the tile, and each lane a quad of each: its patch. In a sweep a
//! lane gets its left and right neighbours by shuffles, and the rows above and below through
//! shared memory. Cells on a tile's rim lack a neighbour and go wrong, and the error moves in by a
//! cell a sweep. So tiles overlap, and after `halo` sweeps each is right only in the cells it owns.

use super::{Quad, Row, Rules};
use crate::simt::{opaque, shuffle_down, shuffle_up, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{shared::dynamic_shared_mem, thread};

/// Columns in a tile.
pub const TILE_COLUMNS: u32 = 4 * WARP;

/// Cells of dynamic shared memory for each warp: its first and last rows, twice.
pub const SHARED_CELLS_PER_WARP: u32 = 4 * TILE_COLUMNS;

/// How overlapping tiles cover a plate. The plate's own edges are held, and need no halo.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Tiling {
    /// Rows in a tile: at least three halos.
    pub rows: u32,
    /// The depth of the cells that a tile holds and its neighbour owns: a multiple of 4, up to 32.
    pub halo: u32,
}

impl Tiling {
    /// Tiles across and down.
    pub fn tiles(self, rules: &Rules) -> [u32; 2] {
        let overlap = 2 * self.halo;
        [(rules.width, TILE_COLUMNS), (rules.height, self.rows)]
            .map(|(cells, tile)| cells.saturating_sub(overlap).div_ceil(tile - overlap).max(1))
    }
}

/// Where a thread's patch lies along one axis.
#[derive(Clone, Copy)]
pub(super) struct Axis {
    /// The patch's first cell.
    pub first: u32,
    /// The tile's first cell.
    pub tile: u32,
    /// The first cell that the tile owns, and how many it owns.
    owned: (u32, u32),
}

impl Axis {
    #[inline(always)]
    fn new(cells: u32, tile_cells: u32, halo: u32, tile_index: u32, offset: u32) -> Self {
        let tile = tile_index * (tile_cells - 2 * halo);
        let start = if tile_index == 0 { 0 } else { tile + halo };
        let end = if tile + tile_cells >= cells { cells } else { tile + tile_cells - halo };
        Self { first: tile + offset, tile, owned: (start, end - start) }
    }

    #[inline(always)]
    pub fn owns(self, cell: u32) -> bool {
        cell.wrapping_sub(self.owned.0) < self.owned.1
    }
}

/// Where a thread's patch lies in the plate.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pub x: Axis,
    pub y: Axis,
}

impl Place {
    #[inline(always)]
    pub fn new(rules: &Rules, tiling: Tiling, patch_rows: usize) -> Self {
        let (lane, warp) = (opaque(thread::thread_idx_x()), opaque(thread::thread_idx_y()));
        Self {
            x: Axis::new(rules.width, TILE_COLUMNS, tiling.halo, thread::block_idx_x(), 4 * lane),
            y: Axis::new(
                rules.height,
                tiling.rows,
                tiling.halo,
                thread::block_idx_y(),
                warp * patch_rows as u32,
            ),
        }
    }

    /// The index of the quad in the patch's row `r`, or of the nearest one in the plate.
    #[inline(always)]
    pub fn quad(&self, rules: &Rules, r: usize) -> usize {
        let quads = rules.pitch() / 4;
        (self.row(rules, r) * quads + (self.x.first / 4).min(quads - 1)) as usize
    }

    /// The plate's row that is the patch's row `r`, or its last.
    #[inline(always)]
    pub fn row(&self, rules: &Rules, r: usize) -> u32 {
        (self.y.first + r as u32).min(rules.height - 1)
    }

    #[inline(always)]
    pub fn owns(&self, r: usize) -> bool {
        self.x.owns(self.x.first) & self.y.owns(self.y.first + r as u32)
    }

    /// What [`Rules::held`] says of the cell in the patch's row `r` and column `c`.
    #[inline(always)]
    pub unsafe fn held(&self, rules: &Rules, rows: *const Row, r: usize, c: usize) -> Option<f32> {
        let row = self.row(rules, r);
        rules.held(*rows.add(row as usize), self.x.first + c as u32, row)
    }
}

/// A thread's cells. Those beyond the plate hold copies of others, and nothing depends on them.
pub(super) struct Patch<const ROWS: usize> {
    pub cells: [[f32; 4]; ROWS],
    /// Which of the two sets of rows in shared memory is the newer: 0 or [`Self::SET`].
    set: u32,
}

impl<const ROWS: usize> Patch<ROWS> {
    /// Quads in one set of a warp's first and last rows.
    const SET: u32 = 2 * WARP;

    #[inline(always)]
    pub unsafe fn load(from: *const Quad, rules: &Rules, place: &Place) -> Self {
        let mut cells = [[0.0; 4]; ROWS];
        for (r, row) in cells.iter_mut().enumerate() {
            *row = (*from.add(place.quad(rules, r))).0;
        }
        Self { cells, set: 0 }
    }

    /// Writes the cells that the tile owns, times `scale`.
    #[inline(always)]
    pub unsafe fn store(&self, to: *mut Quad, rules: &Rules, place: &Place, scale: f32) {
        let (mut quad, pitch) = (to.add(place.quad(rules, 0)), rules.pitch() as usize / 4);
        for (r, [a, b, c, d]) in self.cells.iter().enumerate() {
            if place.owns(r) {
                *quad = Quad([a * scale, b * scale, c * scale, d * scale]);
            }
            quad = quad.wrapping_add(pitch);
        }
    }

    /// This lane's quad of a warp's first (0) or last (1) row in shared memory.
    #[inline(always)]
    unsafe fn shared(&self, warp: u32, side: u32) -> *mut Quad {
        let quad = warp * 2 * Self::SET + side * WARP + thread::thread_idx_x();
        dynamic_shared_mem::<Quad>().add((quad + self.set) as usize)
    }

    /// One sweep: each cell becomes `rule(r, c, ((left + right) + up) + down, itself)`.
    ///
    /// Sweeps alternate between two sets of rows in shared memory, so one barrier is enough.
    /// Every thread of the block must make this call.
    #[inline(always)]
    pub unsafe fn sweep(&mut self, rule: impl Fn(usize, usize, f32, f32) -> f32) {
        let warp = thread::thread_idx_y();
        self.set ^= Self::SET;
        *self.shared(warp, 0) = Quad(self.cells[0]);
        *self.shared(warp, 1) = Quad(self.cells[ROWS - 1]);
        thread::sync_threads();
        let above = (*self.shared(warp.max(1) - 1, 1)).0;

        // The next row takes its three terms before this one changes, so nothing is copied.
        let mut partial = three_terms(self.cells[0], above);
        for r in 0..ROWS {
            let (old, sums) = (self.cells[r], partial);
            let down = if r + 1 < ROWS {
                partial = three_terms(self.cells[r + 1], old);
                self.cells[r + 1]
            } else {
                (*self.shared((warp + 1).min(thread::block_dim_y() - 1), 0)).0
            };
            for c in 0..4 {
                self.cells[r][c] = rule(r, c, sums[c] + down[c], old[c]);
            }
        }
    }
}

/// `(left + right) + up` for each cell of a quad.
#[inline(always)]
unsafe fn three_terms([a, b, c, d]: [f32; 4], up: [f32; 4]) -> [f32; 4] {
    let (left, right) = (shuffle_up(d, 1), shuffle_down(a, 1));
    [(left + b) + up[0], (a + c) + up[1], (b + d) + up[2], (c + right) + up[3]]
}
