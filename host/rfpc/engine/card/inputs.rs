//! What the kernels read: the tables of the antenna and the classes, and the chunks of targets.

use crate::Result;
use crate::cuda::{Buffer, Stream, View, ViewMut, WithViews};
use crate::rfpc::engine::chunk::{Chunk, Pack};
use crate::rfpc::engine::costs::H100_MULTIPROCESSORS;
use crate::rfpc::engine::executor::Operands;
use crate::rfpc::engine::laws::Laws;
use gpu::rfpc::backscatter::Class;
use gpu::rfpc::pair::{CardScene, Physics, Scatterer};
use gpu::rfpc::table::Cell;

/// How long a launch should take on an H100, in nanoseconds. No launch may run much over 100 ms, since
/// desktop drivers reset a busy card. The margin of 20 is a choice, for cards whose multiprocessors
/// are slower, above all in f64.
const H100_LAUNCH_NS: f64 = 5e6;

pub struct Inputs {
    stream: Stream,
    classes: Buffer<Class>,
    gains: Buffer<f64>,
    cells: Buffer<Cell>,
    chunk_len: usize,
    slots: Vec<Slot>,
    /// How many chunks have been loaded so far.
    loads: u64,
}

/// Room for one chunk.
struct Slot {
    targets: Buffer<Scatterer>,
    /// `None` unless the whole of a chunk has arrived.
    held: Option<Held>,
}

#[derive(Clone, Copy)]
struct Held {
    len: usize,
    load: u64,
}

impl Inputs {
    /// Copies the tables to the card. A slot takes its memory when it is first loaded.
    pub fn new(stream: &Stream, laws: &Laws, chunk_len: usize) -> Result<Self> {
        Ok(Self {
            stream: stream.clone(),
            classes: Buffer::from_slice(stream, &laws.classes)?,
            gains: Buffer::from_slice(stream, &laws.gain.gains)?,
            cells: Buffer::from_slice(stream, &laws.gain.cells)?,
            chunk_len,
            slots: Vec::new(),
            loads: 0,
        })
    }

    /// Takes the tables of other laws, and keeps the memory of the slots.
    pub fn change_tables(&mut self, laws: &Laws) -> Result<()> {
        let Self { classes, gains, cells, .. } = Self::new(&self.stream, laws, self.chunk_len)?;
        (self.classes, self.gains, self.cells) = (classes, gains, cells);
        Ok(())
    }

    /// Puts a chunk of `len` targets into a slot, as many at a time as `staging` holds.
    pub fn load(&mut self, slot: usize, len: usize, pack: &Pack, staging: &mut [Scatterer]) -> Result<Chunk> {
        let mut chunk = Chunk::EMPTY;
        self.write(slot, len, |stream, mut targets| {
            (0..len).step_by(staging.len()).try_for_each(|start| {
                let part_len = staging.len().min(len - start);
                let part = &mut staging[..part_len];
                chunk = chunk.and(pack(start, part)?);
                targets.take_front(part_len).upload(stream, part)
            })
        })?;
        Ok(chunk)
    }

    /// Has `write` put a chunk of `len` targets into a slot, or change the one that is there. After an error
    /// the slot is empty.
    pub fn write(
        &mut self,
        slot: usize,
        len: usize,
        write: impl FnOnce(&Stream, ViewMut<Scatterer>) -> Result<()>,
    ) -> Result<()> {
        while self.slots.len() <= slot {
            self.slots.push(Slot { targets: Buffer::new(self.stream.device(), self.chunk_len)?, held: None });
        }
        let Slot { targets, held } = &mut self.slots[slot];
        *held = None;
        write(&self.stream, targets.slice_mut(0..len))?;
        self.loads += 1;
        *held = Some(Held { len, load: self.loads });
        Ok(())
    }

    /// The chunk in a slot. Panics if it is empty.
    pub fn targets(&self, slot: usize) -> View<'_, Scatterer> {
        let Slot { targets, held } = &self.slots[slot];
        targets.slice(0..held.expect("the slot holds a chunk").len)
    }

    /// The inputs of one step. Panics if its slot is empty.
    pub fn step(&self, operands: &Operands) -> Step<'_> {
        let slot = &self.slots[operands.slot];
        let Held { len, load } = slot.held.expect("the slot holds a chunk");
        let (stream, targets) = (&self.stream, slot.targets.slice(0..len));
        Step { stream, physics: operands.physics, targets, load, inputs: self }
    }

    /// The inputs of a step that has no chunk.
    pub fn step_without_targets(&self, physics: Physics) -> Step<'_> {
        Step { stream: &self.stream, physics, targets: self.gains.slice(0..0).cast(), load: 0, inputs: self }
    }
}

/// One chunk of targets, with all else that a step needs to evaluate them.
#[derive(Clone, Copy)]
pub struct Step<'a> {
    pub stream: &'a Stream,
    pub physics: Physics,
    pub targets: View<'a, Scatterer>,
    /// Tells this chunk from every other that has been loaded.
    pub load: u64,
    inputs: &'a Inputs,
}

impl<'a> Step<'a> {
    /// The physics and its tables, as a kernel's parameter.
    pub fn scene(&self) -> WithViews<'a, CardScene> {
        let Inputs { classes, gains, cells, .. } = self.inputs;
        WithViews::new(self.stream.device(), |address| CardScene {
            physics: self.physics,
            classes: address.of(classes.view()),
            gains: address.of(gains.view()),
            cells: address.of(cells.slice(0..gains.len())),
            class_count: classes.len() as u32,
            gain_count: gains.len() as u32,
        })
    }

    pub fn freq_count(&self) -> usize {
        self.physics.freq_count as usize
    }

    /// The most work for one launch on this card, as the nanoseconds that an H100 would take for it.
    pub fn launch_allowance_ns(&self) -> f64 {
        launch_allowance_ns(self.stream)
    }
}

/// As [`Step::launch_allowance_ns`].
pub fn launch_allowance_ns(stream: &Stream) -> f64 {
    H100_LAUNCH_NS * stream.device().limits().multiprocessors as f64 / H100_MULTIPROCESSORS
}
