//! The [`Executor`] for a card. All its work goes through one stream, and so is done in order.
//!
//! | Module | Its job |
//! |---|---|
//! | `inputs`, `rows` | Hold the targets and the tables, and the rows of the echo |
//! | `workspace` | Lends a step its temporary arrays |
//! | `terrain` | Makes a terrain's scatterers, and casts its shadows, which `masks` keeps for other channels |
//! | `paths` | Traces meshes, and casts their shadows |
//! | `direct` | Adds every term |
//! | `butterfly` | Takes the steps of the butterfly, with `levels` for its launches |
//! | `fast` | Takes the steps of the NUFFT, with `sort` for the bins and `profiles` for the spreading |
//! | `transform` | Turns range profiles into spectra |

mod butterfly;
mod direct;
mod fast;
mod held_terrain;
mod inputs;
mod levels;
pub(super) mod masks;
pub(super) mod paths;
mod profiles;
mod rows;
mod sort;
pub(super) mod terrain;
mod transform;
mod workspace;

pub(super) use fast::strip_bytes;

use super::budget::{AMPLE_WORKSPACE_BYTES, Needs};
use super::butterfly::{Settings, Tree};
use super::chunk::{Chunk, Pack};
use super::division::TileList;
use super::executor::{Binned, Capacity, Executor, Flight, Operands, Profiles, Setup, Summed, Totals};
use super::fast::Binning;
use super::laws::Laws;
use super::paths::{PathBand, Tracing};
use crate::cuda::{Buffer, Device, Pinned, Stream};
use crate::rfpc::energies::row_energies_in;
use crate::rfpc::model::{PIECE_LEN, Task, Viewpoint};
use crate::{Monitor, Result};
use butterfly::{Butterflies, Sums};
use fast::FastMethod;
use gpu::rfpc::butterfly::sift::Light;
use gpu::rfpc::moments::TAPS;
use gpu::rfpc::pair::{PhaseCentre, Scatterer};
use gpu::rfpc::terrain::tile::{MASK_WORDS, SLOTS};
use inputs::Inputs;
use masks::KeptMasks;
use num_complex::Complex32;
use paths::Bodies;
use rows::Rows;
use std::ops::Range;
use std::sync::Arc;
use terrain::Terrains;
use workspace::Workspace;

/// The most targets in a chunk, which then takes 256 MiB. It is a choice: few enough for a small card,
/// and enough to keep a large one busy. The last bits of the echo depend on it.
pub(super) const CHUNK_LEN: usize = 1 << 22;

/// The most memory that the strips of a subaperture may take. It is a choice, for small cards, and
/// the last bits of the echo depend on it too.
pub(super) const ALL_STRIPS_BYTES: usize = 512 << 20;

/// The memory within which a butterfly does one top tile. It is a choice of the same kind.
pub(super) const TILE_BYTES: usize = 768 << 20;

/// The size of the pinned buffer that targets pass through. It gives 16 threads a piece each to pack.
const STAGING_LEN: usize = 16 * PIECE_LEN;

/// The memory that a card needs for a task, if it does not hold the terrain's surfaces.
pub(super) fn needs(
    task: &Task,
    laws: &Laws,
    capacity: &Capacity,
    butterfly: Option<&Settings>,
    band: Option<&PathBand>,
) -> Needs {
    let freq_count = laws.physics.freq_count as usize;
    let (for_fast, per_row) = match capacity.period {
        Some(period) => {
            (FastMethod::bytes(capacity.chunk_len, freq_count), profiles::column_bytes(period + TAPS, period))
        }
        None => (0, direct::row_bytes(capacity.chunk_len, freq_count)),
    };
    let for_terrain = match capacity.tile_count {
        0 => 0,
        tile_count => Terrains::bytes(laws, tile_count) + capacity.mask_words() * size_of::<u32>(),
    };
    let for_shadows = terrain::least_workspace(task, capacity.tile_count);
    let for_butterfly =
        butterfly.map_or(0, |settings| settings.tile_bytes + butterfly::tree_bytes(capacity.chunk_len));
    let bodies: usize = task.traced().map(|traced| traced.obstacle().body.bytes()).sum();
    let per_row = per_row.max(band.map_or(0, paths::row_bytes));
    Needs {
        profile: butterfly.map_or(0, Settings::profile_bytes),
        fixed: laws.bytes() + capacity.block_len * size_of::<PhaseCentre>() + for_fast + for_terrain + bodies,
        row: freq_count * size_of::<Complex32>(),
        chunk: capacity.chunk_len * size_of::<Scatterer>(),
        least_workspace: per_row.max(capacity.all_strips_bytes).max(for_shadows).max(for_butterfly)
            + band.map_or(0, paths::fixed_bytes)
            + Workspace::SLACK_BYTES,
        workspace_per_row: per_row,
        urgent_workspace: AMPLE_WORKSPACE_BYTES,
    }
}

pub(super) struct Card {
    stream: Stream,
    staging: Pinned<Scatterer>,
    inputs: Inputs,
    rows: Rows,
    workspace: Workspace,
    fast: Option<FastMethod>,
    butterflies: Option<Butterflies>,
    /// The terrains, and the masks of the latest [`Executor::light`].
    terrain: Option<(Terrains, Buffer<u32>)>,
    kept_masks: KeptMasks,
    bodies: Bodies,
}

impl Card {
    /// Loads the kernels and takes the memory.
    ///
    /// If the card cannot do the job, this is the only step that fails with `Error::NoGpu`.
    pub fn new(device: &Device, setup: Setup) -> Result<Self> {
        let Setup { task, laws, capacity, budget, instants, kernel, butterfly, holds_terrain } = setup;
        let (stream, freq_count) = (Stream::new(device)?, laws.physics.freq_count as usize);
        let staging = Pinned::for_staging(device, capacity.chunk_len.min(STAGING_LEN))?;
        // Only the kernels that are all but certain to run are loaded now, since the driver may have to
        // compile each.
        match kernel {
            None => direct::load_kernels(device, laws.is_monostatic()),
            Some(_) if butterfly.is_some() && capacity.tile_count > 0 => {
                levels::load_kernels(device, laws.physics.geometry)
            }
            Some(_) => profiles::load_kernels(device, &laws.physics),
        }?;
        let fast = kernel.map(|kernel| FastMethod::new(&stream, capacity.chunk_len, kernel)).transpose()?;
        let terrain = (capacity.tile_count > 0).then(|| {
            let terrains = Terrains::new(&stream, task, laws, capacity.tile_count, holds_terrain)?;
            Buffer::new(device, capacity.mask_words()).map(|lit| (terrains, lit))
        });
        Ok(Self {
            terrain: terrain.transpose()?,
            kept_masks: KeptMasks::new(&stream, budget.mask_bytes)?,
            bodies: Bodies::new(&stream, task)?,
            staging,
            inputs: Inputs::new(&stream, laws, capacity.chunk_len)?,
            rows: Rows::new(&stream, budget, instants, freq_count, capacity.block_len)?,
            workspace: Workspace::new(device, budget.workspace_bytes)?,
            fast,
            butterflies: butterfly
                .map(|settings| Butterflies::new(&stream, settings, budget.rows * instants))
                .transpose()?,
            stream,
        })
    }
}

impl Executor for Card {
    fn start_rows(&mut self, block: &Arc<[PhaseCentre]>, pulses: Range<usize>) -> Result<()> {
        self.rows.start(block, pulses)
    }

    fn move_antennas(&mut self, block: &Arc<[PhaseCentre]>) -> Result<()> {
        self.rows.move_antennas(block)
    }

    fn change_plan(&mut self, setup: Setup) -> Result<()> {
        let Setup { task, laws, capacity, holds_terrain, .. } = setup;
        self.inputs.change_tables(laws)?;
        // The old terrains are freed first, so that both never take memory together.
        if let Some((old, lit)) = self.terrain.take() {
            drop(old);
            self.terrain =
                Some((Terrains::new(&self.stream, task, laws, capacity.tile_count, holds_terrain)?, lit));
        }
        Ok(())
    }

    fn restore(&mut self, first_row: usize, samples: &[Complex32]) -> Result<()> {
        self.rows.restore(first_row, samples)
    }

    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk> {
        self.inputs.load(slot, len, pack, &mut self.staging)
    }

    fn make(&mut self, slot: usize, list: &TileList) -> Result<()> {
        let (terrains, _) = self.terrain.as_mut().expect("the card was set up for terrain");
        self.inputs.write(slot, list.numbers.len() * SLOTS, |_, scatterers| terrains.make(list, scatterers))
    }

    fn light(
        &mut self,
        slot: usize,
        list: &TileList,
        viewpoints: &[Viewpoint],
        monitor: &Monitor,
    ) -> Result<()> {
        let (terrains, lit) = self.terrain.as_mut().expect("the card was set up for terrain");
        let lit = lit.slice_mut(0..viewpoints.len() * list.numbers.len() * MASK_WORDS);
        self.kept_masks.fill(list, viewpoints, lit, |mut lit| {
            let (scatterers, workspace) = (self.inputs.targets(slot), &mut self.workspace);
            terrains.light(list, scatterers, viewpoints, workspace, monitor, lit.view_mut())?;
            // Where the CPU has cast the terrain's shadows, it has cast these too.
            let mut obstacles = list.tiled.obstacles.iter().filter(|_| terrains.holds(list));
            obstacles.try_for_each(|obstacle| {
                self.bodies.shade(obstacle, viewpoints, scatterers, workspace, lit.view_mut())
            })
        })
    }

    fn shade(&mut self, slot: usize, viewpoint: usize) -> Result<()> {
        let (terrains, lit) = self.terrain.as_ref().expect("the card was set up for terrain");
        let len = self.inputs.targets(slot).len();
        let words = len / SLOTS * MASK_WORDS;
        let lit = lit.slice(viewpoint * words..(viewpoint + 1) * words);
        self.inputs.write(slot, len, |_, scatterers| terrains.shade(lit, scatterers))
    }

    fn group_len(&self, row_ns: f64) -> usize {
        self.rows.group_len(row_ns, direct::rows_side_by_side(self.stream.device(), self.rows.freq_count()))
    }

    fn add_terms(&mut self, operands: &Operands, rows: Range<usize>, sum_len: usize) -> Result<()> {
        direct::add_terms(&self.inputs.step(operands), &mut self.workspace, &mut self.rows, rows, sum_len)
    }

    fn add_paths(&mut self, tracing: &Tracing, rows: Range<usize>) -> Result<()> {
        let step = self.inputs.step_without_targets(tracing.band.physics);
        self.bodies.add(&step, tracing, &mut self.workspace, &mut self.rows, rows)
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

    fn profiles<'a>(&'a mut self, flight: &'a Flight<'a>) -> Result<Box<dyn Profiles + 'a>> {
        let sums = Sums::new(&self.stream, self.butterflies.as_mut().expect(SET_UP), flight)?;
        Ok(Box::new(ProfilesOnCard { card: self, sums }))
    }

    fn energies(&mut self, rows: Range<usize>) -> Result<Vec<f64>> {
        let energies = self.workspace.arena().take(rows.len());
        row_energies_in(&self.stream, self.rows.freq_count(), self.rows.samples(rows).view(), energies)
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

const SET_UP: &str = "the card was set up for butterflies";

struct ProfilesOnCard<'a> {
    card: &'a mut Card,
    sums: Sums<'a>,
}

impl Profiles for ProfilesOnCard<'_> {
    fn executor(&mut self) -> &mut dyn Executor {
        self.card
    }

    fn add(&mut self, tree: &Tree, light: Light, which: &[usize]) -> Result<()> {
        let Card { inputs, rows, workspace, terrain, butterflies, .. } = self.card;
        let (step, lit) =
            (inputs.step(&self.sums.flight.operands), terrain.as_ref().map(|terrain| terrain.1.view()));
        let chunk = butterfly::Chunk { step, tree, light, lit, apcs: rows.block_on_card() };
        self.sums.add(butterflies.as_mut().expect(SET_UP), workspace, chunk, which)
    }

    fn finish(self: Box<Self>) -> Result<Totals> {
        let Card { stream, rows, workspace, butterflies, .. } = self.card;
        self.sums.finish(stream, butterflies.as_mut().expect(SET_UP), workspace, rows)
    }
}
