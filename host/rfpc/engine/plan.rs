//! Settles, before any work, the method, the sizes of azimuth blocks and chunks, and the use of memory.
//!
//! Only the memory budget depends on the machine. Everything else affects the bits of the echo, and so
//! follows from the task, the tolerance and the kind of backend alone.

use super::blocks;
use super::budget::Budget;
use super::butterfly::{Planner, Settings, Stretch, TIGHTEST_TOLERANCE};
use super::chunk::records;
use super::costs::Costs;
use super::division::{TileList, runs, squares};
use super::executor::{Capacity, Setup};
use super::fast::{Fast, SHORTEST, SpreadingKernel};
use super::laws::Laws;
use super::layout::Layout;
use super::options::{Method, Options, sum_len};
use super::paths::PathBand;
use super::{card, cpu};
use crate::rfpc::model::{PIECE_LEN, Task};
use crate::{Backend, Result};
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::terrain::tile::SLOTS;
use num_complex::Complex32;
use std::sync::Arc;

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

/// A small task's butterflies have this much memory, and this much more for each target of a chunk. Both are
/// choices: a tile's profiles seldom take more than a few times the memory of its targets.
const LEAST_TILE_BYTES: usize = 32 << 20;
const TILE_BYTES_PER_TARGET: usize = 512;

pub(super) struct Plan {
    /// It has one channel, and its echo is a phase history.
    pub task: Task,
    /// That channel's first row in the whole echo.
    pub first_row: usize,
    /// Which of the layout's orders it sums.
    pub order: usize,
    pub layout: Layout,
    pub backend: Backend,
    pub laws: Arc<Laws>,
    pub costs: Costs,
    /// `None` for the direct method.
    pub fast: Option<Fast>,
    /// The most terms in one f32 sum of the direct method.
    pub sum_len: usize,
    /// `None` if the task is too small for butterflies, or its tolerance too tight.
    pub butterfly: Option<Settings>,
    /// `None` if the task has no mesh.
    pub band: Option<PathBand>,
    /// The most targets in a chunk of a table. A terrain's chunks are squares of no more.
    pub longest_chunk: usize,
    /// Whether a card holds the terrain's DEM and land cover. If not, the CPU makes its scatterers and
    /// shadows.
    pub holds_terrain: bool,
    pub capacity: Capacity,
    pub budget: Budget,
    pub ample: Ample,
}

/// The most rows of the echo that are ever summed at once, and the working memory that is enough for them.
pub(super) struct Ample {
    pub rows: usize,
    pub bytes: usize,
}

/// What is to be planned: one channel of a task, or for raw samples one order of it.
pub(super) struct Share<'a> {
    pub whole: &'a Task,
    pub channel: usize,
    /// These three are those of [`Plan`].
    pub task: Task,
    pub order: usize,
    pub layout: Layout,
    /// The length of an azimuth block, if another order has chosen it.
    pub block_len: Option<usize>,
    /// What a card could use for the shadows that channels share.
    pub mask_bytes: usize,
}

impl Plan {
    /// With `favours_butterfly`, for tests, butterflies are used wherever they can be.
    pub fn new(
        Share { whole, channel, ref task, order, layout, block_len: chosen_len, mask_bytes }: Share,
        backend: &Backend,
        options: &Options,
        favours_butterfly: bool,
    ) -> Result<Self> {
        let (instants, tolerance) = (layout.instants, options.tolerance);
        let laws = Arc::new(Laws::new(task, tolerance)?);
        let (mut longest_chunk, most_strips_bytes, strip_bytes) = match backend {
            Backend::Cpu => (cpu::CHUNK_LEN, cpu::ALL_STRIPS_BYTES, cpu::strip_bytes as fn(&_, _) -> _),
            Backend::Gpu(_) => (card::CHUNK_LEN, card::ALL_STRIPS_BYTES, card::strip_bytes as fn(&_, _) -> _),
        };
        let block_len = blocks::plain_len(task, instants);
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
        let (mut table_chunks, mut chunk_len, mut tile_count) = (0, 1, 0);
        for (index, source) in task.sources.iter().enumerate() {
            if let Some(tiled) = source.tiled() {
                let numbers = tiled.numbers();
                let chunks =
                    squares(TileList { source: index, tiled, numbers: &numbers }, order_of(longest_chunk));
                tile_count = chunks.map(|chunk| chunk.numbers.len()).fold(tile_count, usize::max);
            } else {
                table_chunks += runs(&**source, longest_chunk).count();
                chunk_len = chunk_len.max(longest_chunk.min(records(&**source) as usize));
            }
        }
        let chunk_len = chunk_len.max(tile_count * SLOTS);
        // Terrain is quicker to make again than to keep, so all its chunks pass through one slot.
        let slots = (table_chunks + tile_count.min(1)).max(1);
        let interpolates = is_fast && block_len >= SHORTEST;
        // Interpolation is unlikely to pay if the strips take several times the memory of their targets. The
        // factor of 4 is a tuned limit.
        let all_strips_bytes =
            if interpolates { most_strips_bytes.min(4 * chunk_len * size_of::<Scatterer>()) } else { 0 };
        let period = is_fast.then_some(kernel.period);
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

        let butterfly = (interpolates
            && tolerance >= TIGHTEST_TOLERANCE + laws.gain.sinc_error
            && !laws.gain.needs_f64)
            .then(|| {
                let tile_bytes = if backend.card().is_some() { card::TILE_BYTES } else { cpu::TILE_BYTES };
                let tile_bytes = tile_bytes.min(TILE_BYTES_PER_TARGET * chunk_len + LEAST_TILE_BYTES);
                Settings::new(&laws, backend, tolerance, tile_bytes, favours_butterfly)
            });
        let butterfly =
            butterfly.filter(|settings| settings.may_pay(longest_source, task.pulse_count(), &costs));
        let block_len = chosen_len.unwrap_or_else(|| match fast.as_ref().zip(butterfly.as_ref()) {
            Some((fast, settings)) => {
                blocks::block_len(task, instants, backend, fast, settings, order_of(longest_chunk))
            }
            None => block_len,
        });
        let capacity = Capacity { chunk_len, tile_count, block_len, period, all_strips_bytes };

        let band = PathBand::new(task, &laws, tolerance)?;
        let asked =
            options.memory_bytes.map(|bytes| (bytes.try_into().unwrap_or(usize::MAX), "the limit is"));
        let (mut needs, (limit, source)) = match backend {
            Backend::Cpu => {
                let mut needs =
                    cpu::needs(&laws, &capacity, butterfly.as_ref(), band.as_ref()).of_pulses(instants);
                // The samples of the earlier orders wait for those of the last.
                needs.row +=
                    if layout.orders > 1 { whole.sample_count() * size_of::<Complex32>() } else { 0 };
                let for_block = butterfly.as_ref().map_or(0, |settings| {
                    settings.tile_bytes + block_len / instants * (needs.row + needs.profile)
                });
                let default = (
                    (cpu::DEFAULT_BYTES + for_block).min(cpu::MOST_DEFAULT_BYTES).max(needs.least_bytes()),
                    "",
                );
                (needs, asked.unwrap_or(default))
            }
            Backend::Gpu(device) => {
                let needs = card::needs(task, &laws, &capacity, butterfly.as_ref(), band.as_ref())
                    .of_pulses(instants);
                let ample = needs.budget(usize::MAX, "", block_len / instants, 2, slots)?;
                let wanted_bytes = ample.total_bytes + mask_bytes + 2 * card::terrain::surfaces_bytes(task);
                // A tenth is left for the driver, for the kernels' code and for whoever shares the card.
                let free = (device.room_for(wanted_bytes)? / 10 * 9, "the card has room for");
                (needs, asked.filter(|asked| asked.0 < free.0).unwrap_or(free))
            }
        };
        // The terrain may take half of the spare memory, which is a chosen share. Rows need the rest.
        let terrain_bytes = card::terrain::surfaces_bytes(task);
        let holds_terrain = backend.card().is_some() && needs.least_bytes() + 2 * terrain_bytes <= limit;
        let rows = (block_len / instants).min(MOST_ROW_BYTES / needs.row);
        let ample = Ample {
            rows,
            bytes: needs.bytes_for(rows) + if backend.card().is_some() { terrain_bytes } else { 0 },
        };
        needs.fixed += if holds_terrain { terrain_bytes } else { 0 };
        // A card can sum some rows while the host writes others. The CPU's threads would only take turns.
        let row_sets =
            if backend.card().is_some() && whole.row_count() * layout.orders > rows { 2 } else { 1 };
        let budget = needs.budget(limit, source, rows, row_sets, slots)?.with_masks(mask_bytes, limit);
        let sum_len = sum_len(tolerance);
        Ok(Self {
            task: task.clone(),
            first_row: channel * whole.pulse_count(),
            order,
            layout,
            backend: backend.clone(),
            laws,
            costs,
            fast,
            sum_len,
            butterfly,
            band,
            longest_chunk,
            holds_terrain,
            capacity,
            budget,
            ample,
        })
    }

    /// Whether an executor that was made for another plan of the task has the memory that this one needs.
    pub fn fits_memory_of(&self, other: &Self) -> bool {
        // The totals differ by the tables, which each channel brings anew.
        let sizes = |of: &Self| {
            (of.capacity, Budget { total_bytes: 0, ..of.budget }, of.butterfly.is_some(), of.holds_terrain)
        };
        sizes(self) == sizes(other)
    }

    /// The pulses of the whole task in an azimuth block.
    pub fn block_pulses(&self) -> usize {
        self.capacity.block_len / self.layout.instants
    }

    /// The pulses of the whole task.
    pub fn pulse_count(&self) -> usize {
        self.task.pulse_count() / self.layout.instants
    }

    /// What its executor is made from.
    pub fn setup(&self) -> Setup<'_> {
        let Self { task, laws, capacity, budget, holds_terrain, .. } = self;
        let (kernel, butterfly) = (self.fast.as_ref().map(|fast| &fast.kernel), self.butterfly.as_ref());
        Setup {
            task,
            laws,
            capacity,
            budget,
            instants: self.layout.instants,
            kernel,
            butterfly,
            holds_terrain: *holds_terrain,
        }
    }

    /// The planner of a stretch's butterflies, if there may be any.
    pub fn planner<'a>(&'a self, stretch: &'a Stretch) -> Option<Planner<'a>> {
        let (settings, fast) =
            (self.butterfly.as_ref()?, self.fast.as_ref().filter(|fast| fast.interpolates)?);
        Some(Planner { settings, fast, stretch, chunk_order: self.chunk_order() })
    }

    /// The most narrow patches of a body in one step.
    pub fn step_sites(&self) -> usize {
        match self.backend {
            Backend::Cpu => cpu::paths::STEP_SITES,
            Backend::Gpu(_) => card::paths::STEP_SITES,
        }
    }

    /// What a narrow patch takes at one pulse, in the units of [`Costs`].
    pub fn site_ns(&self) -> f64 {
        match self.backend {
            Backend::Cpu => cpu::paths::SITE_NS,
            Backend::Gpu(_) => card::paths::SITE_NS,
        }
    }

    /// A terrain's chunks are squares of 2^this cells a side.
    pub fn chunk_order(&self) -> usize {
        order_of(self.longest_chunk)
    }
}

/// The order of the largest square of cells that a chunk holds.
fn order_of(longest_chunk: usize) -> usize {
    longest_chunk.ilog2() as usize / 2
}
