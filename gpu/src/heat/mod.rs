//! Heat conduction: Jacobi sweeps of the plate, and the [`steady`] solver of the plate and of scenes.
//!
//! The sweeps know nothing of pipes and chamfers. The host works out which cells of each row are
//! held at a fixed temperature, exactly, and hands over the spans as a [`Row`].

pub mod paint;
mod patch;
pub mod resident;
pub mod steady;
pub mod tiled;

pub use patch::{Tiling, SHARED_CELLS_PER_WARP, TILE_COLUMNS};

use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};

/// Four cells of a row, which move as one 16-byte word.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Quad(pub [f32; 4]);

/// A plate's size, and the temperatures of its held cells.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// Columns.
    pub width: u32,
    /// Rows.
    pub height: u32,
    /// The temperature of the pipe.
    pub source: f32,
    /// The temperature of the top, the sides and the chamfers.
    pub air: f32,
    /// The temperature of the last row.
    pub ground: f32,
}

/// The columns `start..end` of a row.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Span {
    /// The first column.
    pub start: u32,
    /// The column after the last, and at least `start`.
    pub end: u32,
}

/// Which cells of a row are held.
#[derive(Clone, Copy, Debug, Default, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Row {
    /// The cells in the pipe.
    pub pipe: Span,
    /// The cells that are not in the air.
    pub solid: Span,
}

impl Span {
    /// Whether `column` is in it.
    #[inline(always)]
    pub fn contains(self, column: u32) -> bool {
        (self.start <= column) & (column < self.end)
    }
}

impl Rules {
    /// Cells from one row to the next on the GPU, where rows start on 32-byte sectors.
    #[inline(always)]
    pub fn pitch(&self) -> u32 {
        self.width.next_multiple_of(8)
    }

    /// The temperature at which a cell is held, if it is. `spans` are those of its row.
    #[inline(always)]
    pub fn held(&self, spans: Row, column: u32, row: u32) -> Option<f32> {
        let Self { height, source, air, ground, .. } = *self;
        let (pipe, solid) = (spans.pipe.contains(column), spans.solid.contains(column));
        let outside = if solid { ground } else { air };
        (pipe | !solid | (row + 1 >= height)).then_some(if pipe { source } else { outside })
    }
}

/// Threads in a block of the kernels that take a thread per cell or per quad.
pub const THREADS: u32 = 256;

/// Sets every cell to `temperature`, a quad to a thread.
///
/// # Safety
/// `cells` has `quads` elements.
#[kernel]
pub unsafe fn heat_reset(cells: *mut Quad, quads: u32, temperature: f32) {
    let quad = thread::block_idx_x() * THREADS + thread::thread_idx_x();
    if quad < quads {
        *cells.add(quad as usize) = Quad([temperature; 4]);
    }
}

/// One sweep, a quad to a thread: a held cell takes its temperature, and any other becomes
/// `0.25 * (((left + right) + up) + down)`.
///
/// # Safety
/// `from` and `to` are distinct, each of `pitch * height` cells, and `rows` has `height` elements.
#[kernel]
pub unsafe fn heat_sweep_once(from: *const Quad, to: *mut Quad, rows: *const Row, rules: Rules) {
    let (quad, pitch) = (thread::block_idx_x() * THREADS + thread::thread_idx_x(), rules.pitch() / 4);
    let (column, row) = (quad % pitch * 4, quad / pitch);
    if row >= rules.height {
        return;
    }
    // Only held cells lack a neighbour, so any quad may stand in for it.
    let at = |quad: u32| (*from.add(quad.min(pitch * rules.height - 1) as usize)).0;
    let (up, [a, b, c, d], down) = (at(quad.wrapping_sub(pitch)), at(quad), at(quad + pitch));
    let line = [at(quad.wrapping_sub(1))[3], a, b, c, d, at(quad + 1)[0]];
    let (spans, mut cells) = (*rows.add(row as usize), [0.0; 4]);
    for i in 0..4 {
        let average = 0.25 * (((line[i] + line[i + 2]) + up[i]) + down[i]);
        cells[i] = rules.held(spans, column + i as u32, row).unwrap_or(average);
    }
    *to.add(quad as usize) = Quad(cells);
}
