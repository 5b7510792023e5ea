//! The [`Executor`] for a card. All its work goes through one stream, and so is done in order.
//!
//! | Module | Its job |
//! |---|---|
//! | `inputs`, `rows` | Hold the targets and the tables, and the rows of the echo |
//! | `workspace` | Lends a step its temporary arrays |
//! | `direct` | Adds every term |
//! | `fast` | Takes the steps of the fast method, with `sort` for the bins and `profiles` for the NUFFT |

mod direct;
mod fast;
mod inputs;
mod profiles;
mod rows;
mod sort;
mod workspace;

pub(super) use fast::strip_bytes;

use super::budget::{Budget, Needs};
use super::chunk::Chunk;
use super::executor::{Binned, Capacity, Executor, Operands, Pack, Summed};
use super::fast::{Binning, SpreadingKernel};
use super::laws::Laws;
use crate::Result;
use crate::cuda::{Device, Pinned, Stream};
use crate::rfpc::model::PIECE_LEN;
use fast::FastMethod;
use gpu::rfpc::moments::TAPS;
use gpu::rfpc::pair::{PhaseCentre, Scatterer};
use inputs::Inputs;
use num_complex::Complex32;
use rows::Rows;
use std::ops::Range;
use std::sync::Arc;
use workspace::Workspace;

/// The most targets in a chunk, which then takes 256 MiB. It is a choice: few enough for a small card,
/// and enough to keep a large one busy. The last bits of the echo depend on it.
pub(super) const CHUNK_LEN: usize = 1 << 22;

/// The most memory that the strips of a subaperture may take. It is a choice, for small cards, and
/// the last bits of the echo depend on it too.
pub(super) const ALL_STRIPS_BYTES: usize = 512 << 20;

/// The size of the pinned buffer that targets pass through. It gives 16 threads a piece each to pack.
const STAGING_LEN: usize = 16 * PIECE_LEN;

/// The memory that a card needs for a task.
pub(super) fn needs(laws: &Laws, capacity: &Capacity) -> Needs {
    let freq_count = laws.physics.freq_count as usize;
    let (for_fast, per_row) = match capacity.period {
        Some(period) => {
            (FastMethod::bytes(capacity.chunk_len, freq_count), profiles::column_bytes(period + TAPS, period))
        }
        None => (0, direct::row_bytes(capacity.chunk_len, freq_count)),
    };
    Needs {
        fixed: laws.bytes() + capacity.block_len * size_of::<PhaseCentre>() + for_fast,
        row: freq_count * size_of::<Complex32>(),
        chunk: capacity.chunk_len * size_of::<Scatterer>(),
        least_workspace: per_row.max(capacity.all_strips_bytes) + Workspace::SLACK_BYTES,
        workspace_per_row: per_row,
    }
}

pub(super) struct Card {
    stream: Stream,
    staging: Pinned<Scatterer>,
    inputs: Inputs,
    rows: Rows,
    workspace: Workspace,
    fast: Option<FastMethod>,
}

impl Card {
    /// Loads the kernels and takes the memory. `kernel` is that of the fast method, if it is to be used.
    ///
    /// If the card cannot do the job, this is the only step that fails with `Error::NoGpu`.
    pub fn new(
        device: &Device,
        laws: &Laws,
        capacity: &Capacity,
        budget: &Budget,
        kernel: Option<&SpreadingKernel>,
    ) -> Result<Self> {
        let (stream, freq_count) = (Stream::new(device)?, laws.physics.freq_count as usize);
        let staging = Pinned::new(device, capacity.chunk_len.min(STAGING_LEN))?;
        let fast = match kernel {
            Some(kernel) => {
                Some(FastMethod::new(&stream, capacity.chunk_len, kernel, laws.physics.beam.kind)?)
            }
            None => {
                direct::load_kernels(device)?;
                None
            }
        };
        Ok(Self {
            staging,
            inputs: Inputs::new(&stream, laws, capacity.chunk_len)?,
            rows: Rows::new(&stream, budget, freq_count, capacity.block_len)?,
            workspace: Workspace::new(device, budget.workspace_bytes)?,
            fast,
            stream,
        })
    }
}

impl Executor for Card {
    fn start_rows(&mut self, block: &Arc<[PhaseCentre]>, pulses: Range<usize>) -> Result<()> {
        self.rows.start(block, pulses)
    }

    fn restore(&mut self, first_row: usize, samples: &[Complex32]) -> Result<()> {
        self.rows.restore(first_row, samples)
    }

    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk> {
        self.inputs.load(slot, len, pack, &mut self.staging)
    }

    fn group_len(&self, row_ns: f64) -> usize {
        self.rows.group_len(row_ns, direct::rows_side_by_side(self.stream.device(), self.rows.freq_count()))
    }

    fn add_terms(&mut self, operands: &Operands, rows: Range<usize>, sum_len: usize) -> Result<()> {
        direct::add_terms(&self.inputs.step(operands), &mut self.workspace, &mut self.rows, rows, sum_len)
    }

    fn bin<'a>(
        &'a mut self,
        operands: &'a Operands,
        binning: &'a Binning,
        pass: u32,
    ) -> Result<Box<dyn Binned + 'a>> {
        let fast = self.fast.as_mut().expect("the card was set up for the fast method");
        fast.bin(self.inputs.step(operands), binning, pass, &mut self.workspace, &mut self.rows)
    }

    fn finish(&mut self) -> Result<()> {
        self.stream.synchronize()
    }

    fn rows(&mut self) -> Result<&mut dyn Summed> {
        self.rows.summed()
    }

    fn take_rows(&mut self) -> Result<Box<dyn Summed>> {
        self.rows.take()
    }
}
