//! The steps that a backend performs. What to do, and in which order, is decided without it.
//!
//! A step that needs an earlier one is a method of what the earlier one returned, so the steps cannot
//! be taken in a wrong order.

use super::budget::Budget;
use super::butterfly::{Butterfly, Design, Settings, Stretch, Tree};
use super::chunk::{Chunk, Pack};
use super::division::TileList;
use super::fast::{Binning, Interpolation, SpreadingKernel};
use super::laws::Laws;
use super::paths::Tracing;
use crate::cuda::{Stream, View};
use crate::rfpc::model::{Task, Viewpoint};
use crate::{Error, Monitor, Result};
use gpu::rfpc::bins::BinCounts;
use gpu::rfpc::butterfly::energy::Energy;
use gpu::rfpc::butterfly::sift::Light;
use gpu::rfpc::interpolate::NODES;
use gpu::rfpc::pair::{PhaseCentre, Physics};
use gpu::rfpc::terrain::tile::MASK_WORDS;
use num_complex::Complex32;
use std::ops::Range;
use std::sync::Arc;

/// An interpolant's error is in proportion to its largest value, but each pulse is judged against
/// its own norm. So no node may have less energy than the strongest over this, which is a factor of 8
/// in amplitude.
const DEEPEST_DIP: f64 = 64.0;

/// The most viewpoints for one [`Executor::light`]. It is a choice, with which the masks take an eighth of the
/// memory of their chunk.
pub(super) const ASPECTS_AT_ONCE: usize = 64;

/// What an executor must have room for.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Capacity {
    /// The most targets in a chunk.
    pub chunk_len: usize,
    /// The most tiles in a chunk of terrain, or 0 if there is none.
    pub tile_count: usize,
    /// The most pulses in an azimuth block.
    pub block_len: usize,
    /// The period of the fast method's range profiles, or `None` for the direct method.
    pub period: Option<usize>,
    /// The memory for all the strips of one subaperture.
    pub all_strips_bytes: usize,
}

impl Capacity {
    /// The most words in the masks of one [`Executor::light`].
    pub fn mask_words(&self) -> usize {
        ASPECTS_AT_ONCE * self.tile_count * MASK_WORDS
    }
}

/// All that an executor is made from.
pub(super) struct Setup<'a> {
    pub task: &'a Task,
    pub laws: &'a Arc<Laws>,
    pub capacity: &'a Capacity,
    pub budget: &'a Budget,
    /// The executor's rows for each of the budget's.
    pub instants: usize,
    /// Those of the fast method and of its butterflies, where they may be used.
    pub kernel: Option<&'a SpreadingKernel>,
    pub butterfly: Option<&'a Settings>,
    /// Whether a card holds the terrain's DEM and land cover.
    pub holds_terrain: bool,
}

/// What a step works on.
pub(super) struct Operands<'a> {
    /// Where [`Executor::load`] or [`Executor::make`] put the chunk of targets.
    pub slot: usize,
    /// With a unit of amplitude that suits that chunk.
    pub physics: Physics,
    /// A long step asks it, every so often, whether to stop.
    pub monitor: &'a Monitor,
}

/// What a backend needs to add chunks to some rows through some butterflies.
pub(super) struct Flight<'a> {
    pub settings: &'a Settings,
    pub design: &'a Design,
    pub stretch: &'a Stretch<'a>,
    /// The butterflies that have any of the pulses.
    pub butterflies: &'a [Butterfly],
    pub operands: Operands<'a>,
    /// The pulses, counted from the start of the block, and the executor's row for the first.
    pub pulses: Range<usize>,
    pub first_row: usize,
}

impl Flight<'_> {
    pub fn rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.pulses.len()
    }

    /// Where the energies of a butterfly's skeletons start among all of them, or with `len()`, how many there
    /// are.
    pub fn first_energy(&self, butterfly: usize) -> usize {
        self.butterflies[..butterfly].iter().map(|butterfly| butterfly.interpolating().len()).sum()
    }
}

/// What a backend has counted during a flight.
pub(super) struct Totals {
    /// One for each skeleton below the top level.
    pub energies: Vec<Energy>,
    pub interpolated_pairs: u64,
}

/// Holds some rows of the echo and some chunks of targets, and adds a chunk to the rows. What a step
/// adds to one row does not depend on which other rows it is given.
pub(super) trait Executor: Send {
    /// Starts a row of zeros for each of these pulses of an azimuth block, in place of all earlier rows.
    fn start_rows(&mut self, block: &Arc<[PhaseCentre]>, pulses: Range<usize>) -> Result<()>;

    /// Gives the rows the antennas of the same block, as another source sees them.
    fn move_antennas(&mut self, block: &Arc<[PhaseCentre]>) -> Result<()>;

    /// Takes the laws and the terrain of another plan, which needs the same memory.
    fn change_plan(&mut self, setup: Setup) -> Result<()>;

    /// Replaces whole rows, from `first_row` on, with some that were saved.
    fn restore(&mut self, first_row: usize, samples: &[Complex32]) -> Result<()>;

    /// Puts a chunk of `len` targets into a slot.
    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk>;

    /// Makes the scatterers of some tiles in a slot, with none of them hidden.
    fn make(&mut self, slot: usize, list: &TileList) -> Result<()>;

    /// Finds which scatterers of the latest [`Self::make`] each of at most [`ASPECTS_AT_ONCE`] viewpoints
    /// sees.
    fn light(
        &mut self,
        slot: usize,
        list: &TileList,
        viewpoints: &[Viewpoint],
        monitor: &Monitor,
    ) -> Result<()>;

    /// Hides the scatterers that one viewpoint of the latest [`Self::light`] does not see, and no others.
    fn shade(&mut self, slot: usize, viewpoint: usize) -> Result<()>;

    /// How many rows to give [`Self::add_terms`] at once, if each takes `row_ns` in the units of `Costs`.
    /// They keep the backend busy, and for no more than a few seconds.
    fn group_len(&self, row_ns: f64) -> usize;

    /// The direct method: adds every term, with at most `sum_len` of them in one f32 sum.
    fn add_terms(&mut self, operands: &Operands, rows: Range<usize>, sum_len: usize) -> Result<()>;

    /// Traces some sites of a body, and adds their paths.
    fn add_paths(&mut self, tracing: &Tracing, rows: Range<usize>) -> Result<()>;

    /// The first step of the fast method: gives a bin to each target that this `pass` takes.
    fn bin<'a>(
        &'a mut self,
        operands: &'a Operands,
        binning: &'a Binning,
        pass: u32,
    ) -> Result<Box<dyn Binned + 'a>>;

    /// The first step of the butterfly: starts an empty range profile for each of a flight's rows.
    fn profiles<'a>(&'a mut self, flight: &'a Flight<'a>) -> Result<Box<dyn Profiles + 'a>>;

    /// The sum of the squares of each of these rows.
    fn energies(&mut self, rows: Range<usize>) -> Result<Vec<f64>>;

    /// Waits until all that was asked for is done.
    fn finish(&mut self) -> Result<()>;

    /// The rows as they stand, once all that was asked for is done.
    fn rows(&mut self) -> Result<&mut dyn Summed>;

    /// The same, to keep while the next rows are summed. Those take other memory unless these are dropped
    /// first, so no more may be alive at once than the budget's `row_sets`.
    fn take_rows(&mut self) -> Result<Box<dyn Summed>>;
}

/// The range profiles of some rows, to which chunks are added through butterflies.
pub(super) trait Profiles {
    /// The executor, for putting the next chunk into the flight's slot and finding its shadows.
    fn executor(&mut self) -> &mut dyn Executor;

    /// Adds the chunk that the slot holds through some of the flight's butterflies. `light` is the layout of
    /// the masks of the latest [`Executor::light`].
    fn add(&mut self, tree: &Tree, light: Light, butterflies: &[usize]) -> Result<()>;

    /// Transforms the profiles, and adds them to their rows.
    fn finish(self: Box<Self>) -> Result<Totals>;
}

/// Rows of the echo, wherever the backend summed them.
pub(super) trait Summed: Send {
    /// As many of these rows as can be had at once in host memory, from the first on. They include all the
    /// instants of at least one pulse.
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]>;

    /// The rows from the first on, if they are on a card, and a stream that may read them.
    fn on_card(&self) -> Option<(View<'_, Complex32>, &Stream)> {
        None
    }
}

/// The targets of a chunk that have been given bins.
///
/// `pair_ns` is what one of them is expected to take at one pulse, in the units of `Costs`. A card
/// uses it to keep its launches short.
pub(super) trait Binned {
    fn counts(&self) -> BinCounts;

    /// As [`Executor::group_len`], for [`Self::add_pairs`].
    fn group_len(&self, row_ns: f64) -> usize;

    /// Adds the targets to rows, evaluating every pair.
    fn add_pairs(&mut self, rows: Range<usize>, pair_ns: f64) -> Result<()>;

    /// Evaluates each strip at the nodes and, if the result [`is_steady`], interpolates it into rows,
    /// of which the first is pulse `start` of the subaperture. Says whether it was steady. The targets must
    /// have been binned by this interpolation's binning.
    fn add_strips(
        &mut self,
        interpolation: &Interpolation,
        start: usize,
        rows: Range<usize>,
        pair_ns: f64,
    ) -> Result<bool>;
}

/// Whether the echo is about as strong at every node, from `energies[strip][node]`.
pub(super) fn is_steady(energies: &[f64]) -> bool {
    let of_nodes: [f64; NODES] = std::array::from_fn(|node| energies[node..].iter().step_by(NODES).sum());
    let strongest = of_nodes.into_iter().fold(0.0, f64::max);
    of_nodes.into_iter().all(|energy| strongest <= DEEPEST_DIP * energy)
}

/// The error for an echo that holds an infinity or a NaN.
pub(super) fn not_finite() -> Error {
    Error::Input(
        "the echo is not finite: a target lies at the antenna, or is too bright for complex64".into(),
    )
}
