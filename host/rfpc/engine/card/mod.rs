//! The steps of both methods on a card: what it holds, and how that gets there and back.

mod direct;
mod fast;
mod profiles;
mod sort;
mod workspace;

pub(super) use fast::strip_bytes;

use super::budget::{Budget, Needs};
use super::chunk::{Chunk, PIECE_LEN};
use super::fast::{Layout, Shortcut, Window};
use super::laws::Laws;
use super::processor::{Pack, Processor, Size, Taken};
use crate::Result;
use crate::cuda::{Buffer, Device, Pinned, Stream};
use gpu::rfpc::backscatter::Class;
use gpu::rfpc::bins::{Bins, Census};
use gpu::rfpc::moments::TAPS;
use gpu::rfpc::pair::{CardScene, Eye, Physics, Scatterer};
use gpu::rfpc::table::Cell;
use gpu::simt::Whole;
use num_complex::Complex32;
use std::ops::Range;
use workspace::Workspace;

/// Targets in a chunk.
pub(super) const CHUNK_LEN: usize = 1 << 22;

/// The most memory that the strips of a leg may take.
pub(super) const SHORTCUT_BYTES: usize = 512 << 20;

/// The page-locked buffer that targets and rows pass through, in targets. It holds the longest row.
const STAGING_LEN: usize = 16 * PIECE_LEN;

pub(super) fn needs(laws: &Laws, size: &Size) -> Needs {
    let freq_count = laws.physics.freq_count as usize;
    let (for_fast, per_row) = match size.period {
        Some(period) => {
            (fast::Buffers::bytes(size.chunk_len, freq_count), profiles::column_bytes(period + TAPS, period))
        }
        None => (0, direct::row_bytes(size.chunk_len, freq_count)),
    };
    Needs {
        fixed: laws.bytes() + size.span_len * size_of::<Eye>() + for_fast,
        row: freq_count * size_of::<Complex32>(),
        chunk: size.chunk_len * size_of::<Scatterer>(),
        least_workspace: per_row.max(size.shortcut_bytes) + Workspace::SLACK_BYTES,
        workspace_per_row: per_row,
    }
}

/// What every step reads.
struct Inputs {
    stream: Stream,
    physics: Physics,
    classes: Buffer<Class>,
    gains: Buffer<f64>,
    cells: Buffer<Cell>,
    span: Buffer<Eye>,
    /// The span's pulse that the first row belongs to.
    first_pulse: usize,
    /// Each chunk's room, and how much of that it fills.
    slots: Vec<(Buffer<Scatterer>, usize)>,
    slot: usize,
}

impl Inputs {
    fn scene(&self) -> CardScene {
        CardScene {
            physics: self.physics,
            classes: self.classes.as_ptr(),
            gains: self.gains.as_ptr(),
            cells: self.cells.as_ptr(),
            class_count: self.classes.len() as u32,
            gain_count: self.gains.len() as u32,
        }
    }

    /// The selected chunk, and its length.
    fn targets(&self) -> (*const Scatterer, usize) {
        let (buffer, len) = &self.slots[self.slot];
        (buffer.as_ptr(), *len)
    }

    /// The addresses of some rows' eyes, and of their samples in `echo`.
    fn rows(&self, echo: &mut Buffer<Complex32>, rows: Range<usize>) -> (*const Eye, *mut Whole) {
        assert!(self.first_pulse + rows.end <= self.span.len() && rows.end * self.freq_count() <= echo.len());
        let samples = echo.as_mut_ptr().wrapping_add(rows.start * self.freq_count());
        (self.span.as_ptr().wrapping_add(self.first_pulse + rows.start), samples.cast())
    }

    fn freq_count(&self) -> usize {
        self.physics.freq_count as usize
    }

    /// How much work, in nanoseconds of an H100's multiprocessor, keeps a launch short on this card.
    fn launch_allowance(&self) -> f64 {
        5e6 * self.stream.device().limits().multiprocessors as f64 / 132.0
    }
}

pub(super) struct Card {
    inputs: Inputs,
    chunk_len: usize,
    staging: Pinned<Scatterer>,
    echo: Buffer<Complex32>,
    workspace: Workspace,
    fast: Option<fast::Buffers>,
}

impl Card {
    /// `window` is that of the fast method, if it is to be used.
    pub fn new(
        device: &Device,
        laws: &Laws,
        size: &Size,
        budget: &Budget,
        window: Option<&Window>,
    ) -> Result<Self> {
        let stream = Stream::new(device)?;
        let samples = budget.rows * laws.physics.freq_count as usize;
        let echo_len = (samples * size_of::<Complex32>()).div_ceil(size_of::<Scatterer>());
        Ok(Self {
            chunk_len: size.chunk_len,
            staging: Pinned::new(device, size.chunk_len.max(echo_len).min(STAGING_LEN))?,
            echo: Buffer::new(device, samples)?,
            workspace: Workspace::new(device, budget.workspace_bytes)?,
            fast: window.map(|window| fast::Buffers::new(&stream, size.chunk_len, window)).transpose()?,
            inputs: Inputs {
                physics: laws.physics,
                classes: Buffer::from_slice(&stream, &laws.classes)?,
                gains: Buffer::from_slice(&stream, &laws.gain.gains)?,
                cells: Buffer::from_slice(&stream, &laws.gain.cells)?,
                span: Buffer::new(device, size.span_len)?,
                first_pulse: 0,
                slots: Vec::new(),
                slot: 0,
                stream,
            },
        })
    }

    fn fast(&mut self) -> fast::Steps<'_> {
        let buffers = self.fast.as_mut().expect("the fast method has its buffers");
        fast::Steps { inputs: &self.inputs, buffers, workspace: &mut self.workspace, echo: &mut self.echo }
    }
}

impl Processor for Card {
    fn enter(&mut self, eyes: &[Eye]) -> Result<()> {
        self.inputs.span.upload(&self.inputs.stream, 0, eyes)
    }

    fn begin(&mut self, pulses: Range<usize>) -> Result<()> {
        self.inputs.first_pulse = pulses.start;
        self.echo.zero(&self.inputs.stream, 0..pulses.len() * self.inputs.freq_count())
    }

    fn load(&mut self, slot: usize, len: usize, pack: &Pack) -> Result<Chunk> {
        let Inputs { stream, slots, .. } = &mut self.inputs;
        while slots.len() <= slot {
            slots.push((Buffer::new(stream.device(), self.chunk_len)?, 0));
        }
        let mut chunk = Chunk::EMPTY;
        for start in (0..len).step_by(STAGING_LEN) {
            let part = &mut self.staging[..STAGING_LEN.min(len - start)];
            chunk = chunk.and(pack(start, part)?);
            slots[slot].0.upload(stream, start, part)?;
        }
        slots[slot].1 = len;
        Ok(chunk)
    }

    fn select(&mut self, slot: usize, physics: &Physics) {
        (self.inputs.slot, self.inputs.physics) = (slot, *physics);
    }

    fn add_terms(&mut self, rows: Range<usize>, sum_len: usize) -> Result<()> {
        direct::add_terms(&self.inputs, &mut self.workspace, rows, sum_len, &mut self.echo)
    }

    fn classify(&mut self, bins: &Bins) -> Result<Census> {
        self.fast().classify(bins)
    }

    fn add_pairs(&mut self, layout: &Layout, taken: Taken, rows: Range<usize>, eyes: &[Eye]) -> Result<()> {
        self.fast().add_pairs(layout, taken, rows, eyes)
    }

    fn sum_strips(&mut self, shortcut: &Shortcut, taken: Taken) -> Result<Vec<f64>> {
        self.fast().sum_strips(shortcut, taken)
    }

    fn add_strips(&mut self, shortcut: &Shortcut, start: usize, rows: Range<usize>) -> Result<()> {
        self.fast().add_strips(shortcut, start, rows)
    }

    fn finish(&mut self) -> Result<()> {
        self.inputs.stream.synchronize()
    }

    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        let (staging, freq_count) = (bytemuck::cast_slice_mut(&mut self.staging), self.inputs.freq_count());
        let count = rows.len().min(staging.len() / freq_count);
        let samples = &mut staging[..count * freq_count];
        self.echo.download(&self.inputs.stream, rows.start * freq_count, samples)?;
        Ok(samples)
    }
}
