//! Settles, before any work, the method, the sizes of azimuth blocks and chunks, and the use of memory.
//!
//! Only the memory budget depends on the machine. Everything else affects the bits of the echo, and so
//! follows from the task, the tolerance and the kind of backend alone.

use super::budget::Budget;
use super::costs::Costs;
use super::division::{Contents, divide};
use super::executor::Capacity;
use super::fast::{Fast, SHORTEST, SpreadingKernel};
use super::laws::Laws;
use super::options::{Method, Options, sum_len};
use super::{card, cpu};
use crate::rfpc::model::{PIECE_LEN, Task};
use crate::{Backend, Result};
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::terrain::tile::SLOTS;
use std::sync::Arc;

/// The pulses in an azimuth block. This is a choice: a longer block would share little more work among its
/// pulses, and would hold its rows back for longer.
const BLOCK_LEN: usize = 4096;

/// A lattice's spreading kernel is made for the tolerance over this. It is a tuned margin, which
/// `lattices_whose_terms_cancel` tests.
const LATTICE_DIVISOR: f64 = 30.0;

/// No spreading kernel is made for less than this, which is about the rounding of its taps in f32.
const FINEST_TOLERANCE: f64 = 2e-7;

/// The most memory for rows of the echo. It is a tuned limit, beyond which more rows gain nothing.
const MOST_ROW_BYTES: usize = 2 << 30;

/// The longest that the direct method may take to add a chunk to one row, in the nanoseconds of `Costs`. A sum
/// cannot pause within that, so this is chosen to be a small part of the time between two saves.
const LONGEST_ROW_NS: f64 = 2e9;

pub(super) struct Plan {
    pub task: Task,
    pub backend: Backend,
    pub laws: Arc<Laws>,
    pub costs: Costs,
    /// `None` for the direct method.
    pub fast: Option<Fast>,
    /// The most terms in one f32 sum of the direct method.
    pub sum_len: usize,
    /// The chunks of each source.
    pub chunks: Vec<Vec<Contents>>,
    /// Whether a card holds the terrain's DEM and land cover. If not, the CPU makes its scatterers and shadows.
    pub holds_terrain: bool,
    pub capacity: Capacity,
    pub budget: Budget,
}

impl Plan {
    pub fn new(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        options.check()?;
        let tolerance = options.tolerance;
        let laws = Arc::new(Laws::new(task, tolerance)?);
        let (mut longest_chunk, most_strips_bytes, strip_bytes) = match backend {
            Backend::Cpu => (cpu::CHUNK_LEN, cpu::ALL_STRIPS_BYTES, cpu::strip_bytes as fn(&_, _) -> _),
            Backend::Gpu(_) => (card::CHUNK_LEN, card::ALL_STRIPS_BYTES, card::strip_bytes as fn(&_, _) -> _),
        };
        let block_len = task.pulse_count().min(BLOCK_LEN);
        let longest_source = task.sources.iter().map(|source| source.len() as usize).max().unwrap_or(0);

        let kernel = SpreadingKernel::new(task.freq_count(), tolerance);
        let costs = Costs::new(backend, &laws, kernel.period);
        let is_fast = match options.method {
            Method::Auto => !costs.favour_direct(block_len, longest_source.clamp(1, longest_chunk)),
            method => method == Method::Fast,
        };
        if !is_fast {
            let pieces = (LONGEST_ROW_NS / costs.terms) as usize / PIECE_LEN;
            longest_chunk = longest_chunk.min(pieces.max(1).saturating_mul(PIECE_LEN));
        }
        let chunks: Vec<_> = task.sources.iter().map(|source| divide(&**source, longest_chunk)).collect();
        let (of_terrain, of_tables): (Vec<_>, Vec<_>) =
            chunks.iter().flatten().partition(|contents| matches!(contents, Contents::Tiles(_)));
        let chunk_len = chunks.iter().flatten().map(Contents::len).max().unwrap_or(1);
        let tile_count = of_terrain.iter().map(|contents| contents.len() / SLOTS).max().unwrap_or(0);
        // Terrain is quicker to make again than to keep, so all its chunks pass through one slot.
        let slots = (of_tables.len() + of_terrain.len().min(1)).max(1);
        let interpolates = is_fast && block_len >= SHORTEST;
        // Interpolation is unlikely to pay if the strips take several times the memory of their targets. The
        // factor of 4 is a tuned limit.
        let all_strips_bytes =
            if interpolates { most_strips_bytes.min(4 * chunk_len * size_of::<Scatterer>()) } else { 0 };
        let capacity = Capacity {
            chunk_len,
            tile_count,
            block_len,
            period: is_fast.then_some(kernel.period),
            all_strips_bytes,
        };
        let fast = is_fast.then(|| Fast {
            laws: laws.clone(),
            kernel,
            costs,
            tolerance,
            fine_kernel: SpreadingKernel::new(
                task.freq_count(),
                (tolerance / LATTICE_DIVISOR).max(FINEST_TOLERANCE),
            ),
            interpolates,
            strip_bytes,
            all_strips_bytes,
        });

        let asked =
            options.memory_bytes.map(|bytes| (bytes.try_into().unwrap_or(usize::MAX), "the limit is"));
        let (mut needs, (limit, source)) = match backend {
            Backend::Cpu => {
                let needs = cpu::needs(&laws, &capacity);
                let default = (cpu::DEFAULT_BYTES.max(needs.least_bytes()), "");
                (needs, asked.unwrap_or(default))
            }
            Backend::Gpu(device) => {
                // A tenth is left for the driver, for the kernels' code and for whoever shares the card.
                let free = (device.free_bytes()? / 10 * 9, "the card has room for");
                (card::needs(task, &laws, &capacity), asked.filter(|asked| asked.0 < free.0).unwrap_or(free))
            }
        };
        // The terrain may take half of the spare memory, which is a chosen share. Rows need the rest.
        let terrain_bytes = card::terrain::surfaces_bytes(task);
        let holds_terrain = backend.card().is_some() && needs.least_bytes() + 2 * terrain_bytes <= limit;
        needs.fixed += if holds_terrain { terrain_bytes } else { 0 };
        let rows = block_len.min(MOST_ROW_BYTES / needs.row);
        // A card can sum some rows while the host writes others. The CPU's threads would only take turns.
        let row_sets = if backend.card().is_some() && task.pulse_count() > rows { 2 } else { 1 };
        let budget = needs.budget(limit, source, rows, row_sets, slots)?;
        let sum_len = sum_len(tolerance);
        Ok(Self {
            task: task.clone(),
            backend: backend.clone(),
            laws,
            costs,
            fast,
            sum_len,
            chunks,
            holds_terrain,
            capacity,
            budget,
        })
    }
}
