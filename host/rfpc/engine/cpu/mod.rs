//! Performs the steps of both methods on the CPU, with the arithmetic of `gpu::rfpc`.

mod butterfly;
mod direct;
mod interpolate;
pub(super) mod paths;
mod spread;
pub(super) mod terrain;

use super::budget::{AMPLE_WORKSPACE_BYTES, Needs};
use super::butterfly::{Settings, Tree};
use super::chunk::{Chunk, Pack};
use super::costs::CPU_LANES;
use super::division::TileList;
use super::executor::{
    Binned, Capacity, Executor, Flight, Operands, Profiles, Setup, Summed, Totals, is_steady,
};
use super::fast::{Binning, Interpolation, piece_weights};
use super::laws::Laws;
use super::paths::{PathBand, Tracing};
use crate::rfpc::model::Viewpoint;
use crate::{Monitor, Result};
use bytemuck::Zeroable;
use gpu::rfpc::bins::BinCounts;
use gpu::rfpc::butterfly::sift::Light;
use gpu::rfpc::interpolate::NODES;
use gpu::rfpc::moments::{Spreading, TAPS};
use gpu::rfpc::pair::{PhaseCentre, Scatterer};
use gpu::rfpc::terrain::tile::{MASK_WORDS, SLOTS};
use num_complex::Complex32;
use rayon::prelude::*;
use spread::{Sorted, Transform, profile_bytes, side_by_side};
use std::ops::Range;
use std::sync::Arc;

/// The targets in a chunk. With their sorted copies they take about 160 MB, which fits [`DEFAULT_BYTES`].
pub(super) const CHUNK_LEN: usize = 1 << 20;

/// The most memory that the strips of a subaperture may take. It is a chosen part of [`DEFAULT_BYTES`].
pub(super) const ALL_STRIPS_BYTES: usize = 64 << 20;

/// The memory within which a butterfly does one top tile. It is a choice of the same kind.
pub(super) const TILE_BYTES: usize = 128 << 20;

/// The working memory when the user names none. It is a choice, with room for a chunk and its strips.
pub(super) const DEFAULT_BYTES: usize = 400 << 20;

/// With butterflies it is larger by the rows of an azimuth block, up to this. That leaves a process within 2
/// GiB.
pub(super) const MOST_DEFAULT_BYTES: usize = 1850 << 20;

/// The most that the rows of a terrain's block and their range profiles may take, so that they fit in that.
pub(super) const MOST_BLOCK_BYTES: usize = MOST_DEFAULT_BYTES - DEFAULT_BYTES - TILE_BYTES;

/// Butterflies use no workspace, so with them rows come before any more than this. It is about what the NUFFT
/// has in [`DEFAULT_BYTES`].
const URGENT_WORKSPACE_BYTES: usize = 64 << 20;

/// How long each thread should work on a group of rows, in the nanoseconds of `Costs`. It is a choice: a sum
/// pauses and reports its progress only between groups, where the threads wait for one another.
const GROUP_NS: f64 = 0.5e9;

/// How many times over a thread does something that takes `ns`, in one group of rows.
fn rounds(ns: f64) -> usize {
    ((GROUP_NS / ns) as usize).max(1)
}

pub(super) fn needs(
    laws: &Laws,
    capacity: &Capacity,
    butterfly: Option<&Settings>,
    band: Option<&PathBand>,
) -> Needs {
    let freq_bytes = laws.physics.freq_count as usize * size_of::<Complex32>();
    let (for_fast, profile) = capacity.period.map_or((0, 0), |period| {
        let sorted = capacity.chunk_len * Sorted::BYTES_PER_TARGET;
        // Beside its profile, a thread is allowed three periods for the FFT's data and its scratch space.
        (sorted + capacity.all_strips_bytes, profile_bytes(period + TAPS) + 3 * profile_bytes(period))
    });
    let profile = profile.max(band.map_or(0, paths::row_bytes));
    Needs {
        profile: butterfly.map_or(0, Settings::profile_bytes),
        fixed: laws.bytes()
            + butterfly.map_or(0, |settings| settings.tile_bytes)
            + for_fast
            + capacity.mask_words() * size_of::<u32>(),
        row: freq_bytes,
        chunk: capacity.chunk_len * size_of::<Scatterer>(),
        least_workspace: profile,
        workspace_per_row: profile,
        urgent_workspace: if butterfly.is_some() { URGENT_WORKSPACE_BYTES } else { AMPLE_WORKSPACE_BYTES },
    }
}

pub(super) fn strip_bytes(_: &Spreading, freq_count: usize) -> usize {
    NODES * freq_count * size_of::<Complex32>()
}

pub(super) struct Cpu {
    laws: Arc<Laws>,
    workspace_bytes: usize,
    /// The antenna at each row.
    apcs: Vec<PhaseCentre>,
    /// The block's pulses that have a row.
    pulses: Range<usize>,
    echo: Echo,
    slots: Vec<Vec<Scatterer>>,
    /// The masks of the latest [`Executor::light`].
    lit: Vec<u32>,
    sorted: Sorted,
    transform: Option<Transform>,
}

/// The rows that are being summed.
#[derive(Default)]
struct Echo {
    freq_count: usize,
    samples: Vec<Complex32>,
}

impl Echo {
    fn rows(&mut self, rows: &Range<usize>) -> &mut [Complex32] {
        &mut self.samples[rows.start * self.freq_count..rows.end * self.freq_count]
    }
}

impl Summed for Echo {
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        Ok(self.rows(&rows))
    }
}

impl Cpu {
    pub fn new(Setup { laws, budget, kernel, .. }: Setup) -> Self {
        Self {
            laws: laws.clone(),
            workspace_bytes: budget.workspace_bytes,
            apcs: Vec::new(),
            pulses: 0..0,
            echo: Echo::default(),
            slots: vec![Vec::new(); budget.slots],
            lit: Vec::new(),
            sorted: Sorted::default(),
            transform: kernel.map(Transform::new),
        }
    }
}

/// Gives a vector this length, and takes no more memory than that needs.
fn resized<T: Clone + Zeroable>(values: &mut Vec<T>, len: usize) -> &mut [T] {
    values.reserve_exact(len.saturating_sub(values.len()));
    values.resize(len, T::zeroed());
    values
}

impl Executor for Cpu {
    fn start_rows(&mut self, block: &Arc<[PhaseCentre]>, pulses: Range<usize>) -> Result<()> {
        // The old rows are freed first, so that both never take memory together.
        self.echo = Echo::default();
        let freq_count = self.laws.physics.freq_count as usize;
        self.echo = Echo { freq_count, samples: bytemuck::zeroed_vec(pulses.len() * freq_count) };
        self.pulses = pulses;
        self.move_antennas(block)
    }

    fn move_antennas(&mut self, block: &Arc<[PhaseCentre]>) -> Result<()> {
        self.apcs = block[self.pulses.clone()].to_vec();
        Ok(())
    }

    fn change_plan(&mut self, setup: Setup) -> Result<()> {
        self.laws = setup.laws.clone();
        Ok(())
    }

    fn restore(&mut self, first_row: usize, samples: &[Complex32]) -> Result<()> {
        self.echo
            .rows(&(first_row..first_row + samples.len() / self.echo.freq_count))
            .copy_from_slice(samples);
        Ok(())
    }

    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk> {
        pack(0, resized(&mut self.slots[slot], len))
    }

    fn make(&mut self, slot: usize, list: &TileList) -> Result<()> {
        terrain::make(&self.laws, list, resized(&mut self.slots[slot], list.numbers.len() * SLOTS));
        Ok(())
    }

    fn light(
        &mut self,
        _slot: usize,
        list: &TileList,
        viewpoints: &[Viewpoint],
        monitor: &Monitor,
    ) -> Result<()> {
        let words = viewpoints.len() * list.numbers.len() * MASK_WORDS;
        terrain::light(list, viewpoints, monitor, resized(&mut self.lit, words))
    }

    fn shade(&mut self, slot: usize, viewpoint: usize) -> Result<()> {
        let words = self.slots[slot].len() / SLOTS * MASK_WORDS;
        terrain::shade(&self.lit[viewpoint * words..][..words], &mut self.slots[slot]);
        Ok(())
    }

    fn group_len(&self, row_ns: f64) -> usize {
        rounds(row_ns) * rayon::current_num_threads()
    }

    fn add_terms(&mut self, operands: &Operands, rows: Range<usize>, sum_len: usize) -> Result<()> {
        let scene = self.laws.scene(&operands.physics);
        let echo = self.echo.rows(&rows).par_chunks_mut(operands.physics.freq_count as usize);
        echo.zip(&self.apcs[rows]).try_for_each(|(row, apc)| {
            direct::add_terms(&scene, apc, &self.slots[operands.slot], sum_len, operands.monitor, row)
        })
    }

    fn add_paths(&mut self, tracing: &Tracing, rows: Range<usize>) -> Result<()> {
        let pulses = (&self.apcs[rows.clone()], &tracing.stances[rows.clone()]);
        paths::add(&self.laws, tracing, pulses, self.workspace_bytes, self.echo.rows(&rows))
    }

    fn bin<'a>(
        &'a mut self,
        operands: &'a Operands,
        binning: &'a Binning,
        pass: u32,
    ) -> Result<Box<dyn Binned + 'a>> {
        let scene = self.laws.scene(&operands.physics);
        let counts = self.sorted.classify(&scene, &binning.bins(pass), &self.slots[operands.slot]);
        Ok(Box::new(BinnedOnCpu { cpu: self, operands, binning, counts }))
    }

    fn profiles<'a>(&'a mut self, flight: &'a Flight<'a>) -> Result<Box<dyn Profiles + 'a>> {
        Ok(Box::new(ProfilesOnCpu { cpu: self, sums: butterfly::Sums::new(flight) }))
    }

    fn energies(&mut self, rows: Range<usize>) -> Result<Vec<f64>> {
        let (freq_count, square) =
            (self.echo.freq_count, |z: &Complex32| f64::from(z.re).powi(2) + f64::from(z.im).powi(2));
        Ok(self.echo.rows(&rows).par_chunks(freq_count).map(|row| row.iter().map(square).sum()).collect())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn rows(&mut self) -> Result<&mut dyn Summed> {
        Ok(&mut self.echo)
    }

    fn take_rows(&mut self) -> Result<Box<dyn Summed>> {
        Ok(Box::new(std::mem::take(&mut self.echo)))
    }
}

struct BinnedOnCpu<'a> {
    cpu: &'a mut Cpu,
    operands: &'a Operands<'a>,
    binning: &'a Binning,
    counts: BinCounts,
}

impl Binned for BinnedOnCpu<'_> {
    fn counts(&self) -> BinCounts {
        self.counts
    }

    fn group_len(&self, row_ns: f64) -> usize {
        let (lanes, threads) = side_by_side(&self.binning.spreading, self.cpu.workspace_bytes);
        rounds(row_ns * CPU_LANES as f64) * lanes * threads.min(rayon::current_num_threads())
    }

    fn add_pairs(&mut self, rows: Range<usize>, _pair_ns: f64) -> Result<()> {
        let Self { ref mut cpu, operands: Operands { slot, physics, monitor }, binning, .. } = *self;
        let apcs = &cpu.apcs[rows.clone()];
        let transform = cpu.transform.as_ref().expect("the fast method has a spreading kernel");
        let targets =
            cpu.sorted.stage(cpu.laws.scene(physics), &binning.spreading, &cpu.slots[*slot], monitor);
        let columns: Vec<_> = apcs.iter().map(|apc| binning.pulse_column(apc)).collect();
        let (factor, echo) = (physics.unit_amplitude, cpu.echo.rows(&rows));
        targets.add_spectra(transform, cpu.workspace_bytes, apcs, &columns, factor, echo).map(drop)
    }

    fn add_strips(
        &mut self,
        interpolation: &Interpolation,
        start: usize,
        rows: Range<usize>,
        _pair_ns: f64,
    ) -> Result<bool> {
        let Self { ref mut cpu, operands: Operands { slot, physics, monitor }, binning, .. } = *self;
        let (columns, fit) = (interpolation.columns(), &interpolation.fit);
        let mut spectra = bytemuck::zeroed_vec(columns.len() * physics.freq_count as usize);
        let transform = cpu.transform.as_ref().expect("the fast method has a spreading kernel");
        let targets =
            cpu.sorted.stage(cpu.laws.scene(physics), &binning.spreading, &cpu.slots[*slot], monitor);
        let energies =
            targets.add_spectra(transform, cpu.workspace_bytes, &fit.nodes, &columns, 1.0, &mut spectra)?;
        if !is_steady(&energies) {
            return Ok(false);
        }
        let strips = interpolate::Strips {
            physics,
            bins: &binning.spreading.bins,
            piece_weights: piece_weights(),
            spectra: &spectra,
            piece_len: fit.piece_len,
        };
        strips.add_to(start, &cpu.apcs[rows.clone()], monitor, cpu.echo.rows(&rows)).map(|()| true)
    }
}

struct ProfilesOnCpu<'a> {
    cpu: &'a mut Cpu,
    sums: butterfly::Sums<'a>,
}

impl Profiles for ProfilesOnCpu<'_> {
    fn executor(&mut self) -> &mut dyn Executor {
        self.cpu
    }

    fn add(&mut self, tree: &Tree, light: Light, butterflies: &[usize]) -> Result<()> {
        let targets = &self.cpu.slots[self.sums.flight.operands.slot];
        self.sums.add(targets, tree, (light, &self.cpu.lit), butterflies)
    }

    fn finish(self: Box<Self>) -> Result<Totals> {
        let rows = self.cpu.echo.rows(&self.sums.flight.rows());
        Ok(self.sums.finish(rows))
    }
}
