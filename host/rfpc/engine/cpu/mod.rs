//! The steps of both methods on the CPU, with the kernels' own arithmetic.

mod direct;
mod interpolate;
mod spread;

pub(super) use spread::LANES;

use super::budget::{Budget, Needs};
use super::chunk::Chunk;
use super::fast::{Layout, Shortcut, Window, cuts};
use super::laws::Laws;
use super::processor::{Pack, Processor, Size, Taken};
use crate::Result;
use bytemuck::Zeroable;
use gpu::rfpc::bins::{Bins, Census};
use gpu::rfpc::interpolate::NODES;
use gpu::rfpc::moments::TAPS;
use gpu::rfpc::pair::{Eye, Physics, Scatterer};
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use spread::{Sorted, Transform};
use std::ops::Range;
use std::sync::Arc;

/// Targets in a chunk.
pub(super) const CHUNK_LEN: usize = 1 << 20;

/// The most memory that the strips of a leg may take.
pub(super) const SHORTCUT_BYTES: usize = 64 << 20;

/// The working memory when the user names none.
pub(super) const DEFAULT_BYTES: usize = 400 << 20;

pub(super) fn needs(laws: &Laws, size: &Size) -> Needs {
    let freq_bytes = laws.physics.freq_count as usize * size_of::<Complex32>();
    let (for_fast, profile) = size.period.map_or((0, 0), |period| {
        let sorted = size.chunk_len * Sorted::BYTES_PER_TARGET;
        (sorted + size.shortcut_bytes, profile_bytes(period + TAPS) + 3 * profile_bytes(period))
    });
    Needs {
        fixed: laws.bytes() + for_fast,
        row: freq_bytes,
        chunk: size.chunk_len * size_of::<Scatterer>(),
        least_workspace: profile,
        workspace_per_row: profile,
    }
}

pub(super) fn strip_bytes(_: &Layout, freq_count: usize) -> usize {
    NODES * freq_count * size_of::<Complex32>()
}

fn profile_bytes(cells: usize) -> usize {
    cells * size_of::<Complex64>()
}

pub(super) struct Cpu {
    laws: Arc<Laws>,
    workspace_bytes: usize,
    span: Vec<Eye>,
    /// Those of the rows.
    eyes: Vec<Eye>,
    echo: Vec<Complex32>,
    slots: Vec<Vec<Scatterer>>,
    slot: usize,
    physics: Physics,
    sorted: Sorted,
    transform: Option<Transform>,
    /// `spectra[strip][node][frequency]`.
    spectra: Vec<Complex32>,
}

impl Cpu {
    /// `window` is that of the fast method, if it is to be used.
    pub fn new(laws: Arc<Laws>, budget: &Budget, window: Option<&Window>) -> Self {
        Self {
            physics: laws.physics,
            laws,
            workspace_bytes: budget.workspace_bytes,
            span: Vec::new(),
            eyes: Vec::new(),
            echo: Vec::new(),
            slots: vec![Vec::new(); budget.slots],
            slot: 0,
            sorted: Sorted::default(),
            transform: window.map(Transform::new),
            spectra: Vec::new(),
        }
    }

    fn samples(&self, rows: &Range<usize>) -> Range<usize> {
        let freq_count = self.physics.freq_count as usize;
        rows.start * freq_count..rows.end * freq_count
    }
}

impl Processor for Cpu {
    fn enter(&mut self, eyes: &[Eye]) -> Result<()> {
        self.span = eyes.to_vec();
        Ok(())
    }

    fn begin(&mut self, pulses: Range<usize>) -> Result<()> {
        // The old rows go before the new ones come.
        self.echo = Vec::new();
        self.echo = bytemuck::zeroed_vec(self.samples(&pulses).len());
        self.eyes = self.span[pulses].to_vec();
        Ok(())
    }

    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk> {
        let targets = &mut self.slots[slot];
        targets.reserve_exact(len.saturating_sub(targets.len()));
        targets.resize(len, Scatterer::zeroed());
        pack(0, targets)
    }

    fn select(&mut self, slot: usize, physics: &Physics) {
        (self.slot, self.physics) = (slot, *physics);
    }

    fn add_terms(&mut self, rows: Range<usize>, sum_len: usize) -> Result<()> {
        let (scene, targets, samples) =
            (self.laws.scene(&self.physics), &self.slots[self.slot], self.samples(&rows));
        let echo = self.echo[samples].par_chunks_mut(self.physics.freq_count as usize);
        echo.zip(&self.eyes[rows])
            .for_each(|(row, eye)| direct::add_terms(&scene, eye, targets, sum_len, row));
        Ok(())
    }

    fn classify(&mut self, bins: &Bins) -> Result<Census> {
        Ok(self.sorted.classify(&self.laws.scene(&self.physics), bins, &self.slots[self.slot]))
    }

    fn add_pairs(&mut self, layout: &Layout, _taken: Taken, rows: Range<usize>, eyes: &[Eye]) -> Result<()> {
        let (scene, samples) = (self.laws.scene(&self.physics), self.samples(&rows));
        let transform = self.transform.as_ref().expect("the fast method has a window");
        let job = self.sorted.stage(scene, &layout.spreading, &self.slots[self.slot]);
        let columns: Vec<_> = eyes.iter().map(|eye| layout.pulse_column(eye)).collect();
        let factor = self.physics.unit_amplitude;
        job.add_spectra(transform, self.workspace_bytes, eyes, &columns, factor, &mut self.echo[samples])
            .map(drop)
    }

    fn sum_strips(&mut self, shortcut: &Shortcut, _taken: Taken) -> Result<Vec<f64>> {
        let (scene, columns) = (self.laws.scene(&self.physics), shortcut.columns());
        let transform = self.transform.as_ref().expect("the fast method has a window");
        self.spectra = Vec::new();
        self.spectra = bytemuck::zeroed_vec(self.samples(&(0..columns.len())).end);
        let job = self.sorted.stage(scene, &shortcut.layout.spreading, &self.slots[self.slot]);
        job.add_spectra(
            transform,
            self.workspace_bytes,
            &shortcut.curve.nodes,
            &columns,
            1.0,
            &mut self.spectra,
        )
    }

    fn add_strips(&mut self, shortcut: &Shortcut, start: usize, rows: Range<usize>) -> Result<()> {
        let strips = interpolate::Strips {
            physics: &self.physics,
            bins: &shortcut.layout.spreading.bins,
            cuts: cuts(),
            spectra: &self.spectra,
            piece_len: shortcut.curve.piece_len,
        };
        let samples = self.samples(&rows);
        strips.add_to(start, &self.eyes[rows], &mut self.echo[samples]);
        Ok(())
    }

    fn finish(&mut self) -> Result<()> {
        Ok(())
    }

    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        let samples = self.samples(&rows);
        Ok(&mut self.echo[samples])
    }
}
