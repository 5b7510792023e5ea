//! The NUFFT on the CPU: sorts a chunk into bins, spreads the bins over range profiles, and transforms those.
//! `gpu::rfpc::moments` and `gpu::rfpc::fft` have the formulas.
//!
//! A thread takes [`LANES`] pulses, one in each lane of its vectors.

use crate::rfpc::engine::costs::CPU_LANES as LANES;
use crate::rfpc::engine::executor::not_finite;
use crate::rfpc::engine::fast::SpreadingKernel;
use crate::{Monitor, Result};
use bytemuck::Zeroable;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::bins::{BinCounts, Bins, LEFT_OUT};
use gpu::rfpc::gains::{Gains, Offset, Poses};
use gpu::rfpc::moments::{Bin, Column, Mode, Pulses, SIDE_TAPS, Spreading, Staged, TAPS};
use gpu::rfpc::pair::{PhaseCentre, Scatterer, Scene};
use gpu::rfpc::sort::Entry;
use multiversion::multiversion;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::{Fft, FftPlannerScalar};
use std::array::from_fn;
use std::sync::Arc;

/// The targets that a thread classifies or stages in one task. The number does not affect the result.
const BLOCK_LEN: usize = 4096;

pub fn profile_bytes(cells: usize) -> usize {
    cells * size_of::<Complex64>()
}

/// How many profiles a thread fills at once, and how many threads the workspace has room for.
///
/// Where memory is short, fewer threads work at once, and then fewer lanes. The lanes are a power of two,
/// which divides the nodes, so that no group of profiles belongs to two strips.
pub fn side_by_side(spreading: &Spreading, workspace_bytes: usize) -> (usize, usize) {
    let of_transform = 3 * profile_bytes(spreading.period as usize);
    let of_lane = profile_bytes(spreading.cell_count as usize);
    let lanes = 1 << ((workspace_bytes - of_transform) / of_lane).min(LANES).ilog2();
    (lanes, workspace_bytes / (lanes * of_lane + of_transform))
}

/// A chunk's targets in the order of their bins.
#[derive(Default)]
pub struct Sorted {
    entries: Vec<Entry>,
    pending: Vec<bool>,
    staged: Vec<Staged>,
    /// Whether `staged` is that of the latest entries.
    is_staged: bool,
}

impl Sorted {
    pub const BYTES_PER_TARGET: usize = size_of::<Entry>() + size_of::<bool>() + size_of::<Staged>();

    pub fn classify(&mut self, scene: &Scene, bins: &Bins, targets: &[Scatterer]) -> BinCounts {
        self.entries.resize(targets.len(), Entry::zeroed());
        self.is_staged = false;
        self.pending.resize(targets.len(), false);
        let blocks = (self.entries.par_chunks_mut(BLOCK_LEN), self.pending.par_chunks_mut(BLOCK_LEN));
        let of_blocks = blocks.into_par_iter().enumerate().map(|(block, (entries, pending))| {
            classify(scene, bins, targets, block * BLOCK_LEN, entries, pending)
        });
        of_blocks
            .reduce(BinCounts::default, |a, b| BinCounts { taken: a.taken + b.taken, hard: a.hard + b.hard })
    }

    /// Sorts the targets that have bins, and puts each relative to its bin's centre, which serves every
    /// pulse.
    pub fn stage<'a>(
        &'a mut self,
        scene: Scene<'a>,
        spreading: &'a Spreading,
        targets: &'a [Scatterer],
        monitor: &'a Monitor,
    ) -> Spreader<'a> {
        if !std::mem::replace(&mut self.is_staged, true) {
            self.entries.retain(|entry| entry.key != LEFT_OUT);
            self.entries.par_sort_unstable_by_key(|entry| (entry.key as u64) << 32 | entry.index as u64);
            self.staged.reserve_exact(targets.len().saturating_sub(self.staged.len()));
            self.staged.resize(self.entries.len(), Staged::zeroed());
            let blocks = (self.staged.par_chunks_mut(BLOCK_LEN), self.entries.par_chunks(BLOCK_LEN));
            blocks
                .into_par_iter()
                .for_each(|(staged, entries)| stage(&scene, &spreading.bins, targets, entries, staged));
        }
        Spreader { scene, spreading, targets, entries: &self.entries, staged: &self.staged, monitor }
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn classify(
    scene: &Scene,
    bins: &Bins,
    targets: &[Scatterer],
    start: usize,
    entries: &mut [Entry],
    pending: &mut [bool],
) -> BinCounts {
    let mut bin_counts = BinCounts::default();
    for ((index, entry), pending) in (start..).zip(entries).zip(pending) {
        *entry = Entry { key: bins.classify(scene, &targets[index], pending), index: index as u32 };
        bin_counts.taken += u32::from(entry.key != LEFT_OUT);
        bin_counts.hard += u32::from(bins.is_hard(entry.key, *pending));
    }
    bin_counts
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn stage(scene: &Scene, bins: &Bins, targets: &[Scatterer], entries: &[Entry], staged: &mut [Staged]) {
    for (entry, staged) in entries.iter().zip(staged) {
        let target = &targets[entry.index as usize];
        *staged = Staged::new(scene, bins, &bins.centre(entry.key, || target.position), target, 0);
    }
}

/// Sorted targets, ready for any pulses.
#[derive(Clone, Copy)]
pub struct Spreader<'a> {
    scene: Scene<'a>,
    spreading: &'a Spreading,
    targets: &'a [Scatterer],
    entries: &'a [Entry],
    staged: &'a [Staged],
    monitor: &'a Monitor,
}

impl Spreader<'_> {
    /// Adds to `spectra[strip][phase centre][frequency]`, and returns the energy of each profile.
    pub fn add_spectra(
        &self,
        transform: &Transform,
        workspace_bytes: usize,
        apcs: &[PhaseCentre],
        columns: &[Column],
        factor: f32,
        spectra: &mut [Complex32],
    ) -> Result<Vec<f64>> {
        let (cell_count, freq_count) = (self.spreading.cell_count as usize, transform.weights.len());
        let (lanes, at_once) = side_by_side(self.spreading, workspace_bytes);

        let mut energies = vec![0.0; columns.len()];
        let outputs = spectra.chunks_mut(lanes * freq_count).zip(energies.chunks_mut(lanes));
        let mut groups: Vec<_> = (0..).step_by(lanes).zip(outputs).collect();
        for wave in groups.chunks_mut(at_once) {
            wave.par_iter_mut().try_for_each(|(first, (spectra, energies))| {
                self.monitor.check()?;
                let (strip, apc, count) = (*first / apcs.len(), *first % apcs.len(), energies.len());
                let columns = &columns[*first..][..count];
                let mut profiles = vec![Complex64::ZERO; count * cell_count];
                self.spread_strip(strip as u32, &apcs[apc..][..count], columns, &mut profiles);
                for (i, profile) in profiles.chunks(cell_count).enumerate() {
                    energies[i] = profile.iter().map(Complex64::norm_sqr).sum();
                    if energies[i] != 0.0 {
                        transform.add(
                            profile,
                            &columns[i],
                            factor,
                            &mut spectra[i * freq_count..][..freq_count],
                        );
                    }
                }
                Ok(())
            })?;
        }
        if energies.iter().all(|energy| energy.is_finite()) { Ok(energies) } else { Err(not_finite()) }
    }

    fn spread_strip(&self, strip: u32, apcs: &[PhaseCentre], columns: &[Column], profiles: &mut [Complex64]) {
        if !self.scene.physics.is_plain() {
            return spread_pairs(self, apcs, columns, profiles);
        }
        // Interpolation takes only smooth targets, whose keys lack the f64 bit. So where there are several
        // strips, each strip's targets are consecutive.
        let end_of =
            |strips: u32| self.entries.partition_point(|entry| self.spreading.bins.strip(entry.key) < strips);
        let places = end_of(strip)..end_of(strip + 1);
        let job = Self { entries: &self.entries[places.clone()], staged: &self.staged[places], ..*self };
        match self.scene.physics.beam.kind {
            kind::NONE => spread::<{ kind::NONE }>(&job, apcs, columns, profiles),
            kind::APERTURE => spread::<{ kind::APERTURE }>(&job, apcs, columns, profiles),
            kind::SINC => spread::<{ kind::SINC }>(&job, apcs, columns, profiles),
            kind::TABLE => spread::<{ kind::TABLE }>(&job, apcs, columns, profiles),
            _ => spread::<{ kind::TWO_TABLES }>(&job, apcs, columns, profiles),
        }
    }
}

/// Fills `profiles[phase centre][cell]` for at most [`LANES`] phase centres.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn spread<const BEAM: u32>(
    job: &Spreader,
    apcs: &[PhaseCentre],
    columns: &[Column],
    profiles: &mut [Complex64],
) {
    let Spreader { scene, spreading, targets, entries, staged, .. } = job;
    let bins = &spreading.bins;
    let apc = |l: usize| &apcs[l.min(apcs.len() - 1)];
    let (pulses, poses) = (Pulses::<LANES>::new(bins, apc), Poses::new(apc));
    let mut gains = Gains::<BEAM, LANES>::new(bins, &poses);
    let mut offsets = vec![Offset::zeroed(); spreading.sum_len as usize];
    let lane_columns = from_fn(|l| columns[l.min(apcs.len() - 1)]);

    let mut end = 0;
    while let Some(&first) = entries.get(end) {
        let (start, alike) = (end, |entry: &&Entry| entry.key == first.key);
        end += entries[start..].iter().take(spreading.sum_len as usize).take_while(alike).count();
        let centre = bins.centre(first.key, || targets[first.index as usize].position);
        let mut bin = Bin::new(scene, spreading, &pulses, &lane_columns, first.key, &centre);
        if BEAM != kind::NONE {
            gains.start(scene, &poses, targets[first.index as usize].position);
        }
        let any_f32 = (0..LANES).any(|l| bin.mode(&gains, l) == Mode::F32);
        let in_f32 = if any_f32 { &staged[start..end] } else { &[] };
        let mut guarded = bin.meets_gate();
        if BEAM != kind::NONE {
            let mut size_m = 0f32;
            for (target, offset) in in_f32.iter().zip(&mut offsets) {
                *offset = target.offset_from(bins, &staged[start]);
                size_m = size_m.max(offset.size_m);
            }
            guarded |= gains.guard(size_m);
        }
        if guarded {
            for (target, offset) in in_f32.iter().zip(&offsets) {
                bin.add::<BEAM, true>(scene, spreading, &pulses, &mut gains, target, offset);
            }
        } else {
            for (target, offset) in in_f32.iter().zip(&offsets) {
                bin.add::<BEAM, false>(scene, spreading, &pulses, &mut gains, target, offset);
            }
        }

        let taps = bin.taps(spreading);
        for (l, profile) in profiles.chunks_exact_mut(spreading.cell_count as usize).enumerate() {
            let cells = &mut profile[bin.first_cell(l) as usize..][..TAPS];
            let mode = bin.mode(&gains, l);
            gains.finish(l, mode == Mode::F32);
            match mode {
                Mode::Gated => {}
                Mode::F32 => deposit(&taps, l, cells),
                Mode::F64 => {
                    let (apc, pulse) = (&apcs[l], Pulses::new(bins, |_| &apcs[l]));
                    let mut bin = Bin::new(scene, spreading, &pulse, &[columns[l]], first.key, &centre);
                    for entry in &entries[start..end] {
                        bin.add_in_f64(scene, spreading, apc, &centre, &targets[entry.index as usize], 0);
                    }
                    deposit(&bin.taps(spreading), 0, cells);
                }
            }
        }
    }
}

/// The same for any physics, one pair at a time.
#[multiversion(targets("x86_64+avx2+fma"))]
fn spread_pairs(job: &Spreader, apcs: &[PhaseCentre], columns: &[Column], profiles: &mut [Complex64]) {
    let Spreader { scene, spreading, targets, entries, .. } = job;
    for ((apc, column), profile) in
        apcs.iter().zip(columns).zip(profiles.chunks_exact_mut(spreading.cell_count as usize))
    {
        for index in entries.iter().map(|entry| entry.index as usize) {
            let pair = scene.follow_nth(apc, index, |index| targets[index]);
            if pair.1 != 0.0 {
                let bin = Bin::of_pair(scene.physics, spreading, column, (targets[index].phase, 0), pair);
                deposit(&bin.taps(spreading), 0, &mut profile[bin.first_cell(0) as usize..][..TAPS]);
            }
        }
    }
}

#[inline(always)]
fn deposit<const N: usize>(taps: &[[[f32; N]; 2]; TAPS], l: usize, cells: &mut [Complex64]) {
    for (cell, [re, im]) in cells.iter_mut().zip(taps) {
        *cell += Complex64::new(re[l] as f64, im[l] as f64);
    }
}

/// Transforms a range profile to the frequencies, and divides out the spreading kernel's transform.
pub struct Transform {
    /// It uses no vector instructions, so that every CPU gives the same bits.
    fft: Arc<dyn Fft<f64>>,
    weights: Vec<f32>,
}

impl Transform {
    pub fn new(kernel: &SpreadingKernel) -> Self {
        Self { fft: FftPlannerScalar::new().plan_fft_forward(kernel.period), weights: kernel.weights() }
    }

    fn add(&self, profile: &[Complex64], column: &Column, factor: f32, spectrum: &mut [Complex32]) {
        let mut cells = vec![Complex64::ZERO; self.fft.len()];
        let (mask, first_cell) = (cells.len() - 1, (column.first_cell as usize).wrapping_sub(SIDE_TAPS));
        for (i, value) in profile.iter().enumerate() {
            cells[first_cell.wrapping_add(i) & mask] += value;
        }
        self.fft.process(&mut cells);
        for (k, (sample, &weight)) in spectrum.iter_mut().zip(&self.weights).enumerate() {
            let value =
                cells[k.wrapping_sub(self.weights.len() / 2) & mask] * (weight as f64 * factor as f64);
            *sample += Complex32::new(value.re as f32, value.im as f32);
        }
    }
}
