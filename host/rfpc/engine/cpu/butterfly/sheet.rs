//! The profiles of one tile at the nodes of one skeleton.

use gpu::rfpc::butterfly::taps::SEGMENT;
use gpu::rfpc::butterfly::tile::reach;
use num_complex::Complex32;

/// The parts of a segment's cells, which fill a vector of 512 bits or two of 256.
pub const LANES: usize = 2 * SEGMENT;
pub type Vector = [f32; LANES];

/// `[node][cell]`, with the cells from `-reach` up to `reach`. That is a whole number of segments.
pub struct Sheet {
    pub depth: u32,
    reach: u32,
    cells: Vec<Complex32>,
}

impl Sheet {
    /// Zeros.
    pub fn new(nodes: usize, depth: u32, level: u32) -> Self {
        let reach = reach(depth, level);
        Self { depth, reach, cells: bytemuck::zeroed_vec(nodes * 2 * reach as usize) }
    }

    #[inline(always)]
    pub fn reach(&self) -> u32 {
        self.reach
    }

    #[inline(always)]
    pub fn row(&self, node: usize) -> &[Complex32] {
        &self.cells[node * 2 * self.reach as usize..][..2 * self.reach as usize]
    }

    #[inline(always)]
    pub fn cells_mut(&mut self) -> &mut [Complex32] {
        &mut self.cells
    }
}

/// The segment that starts at a cell.
#[inline(always)]
pub fn vector_mut(cells: &mut [Complex32], start: usize) -> &mut Vector {
    bytemuck::cast_mut::<[Complex32; SEGMENT], _>(
        cells[start..].first_chunk_mut().expect("it lies within the cells"),
    )
}
