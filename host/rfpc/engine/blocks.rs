//! A task's azimuth blocks, and the choice of their length.
//!
//! Every block goes through all the targets that it sees, so a terrain's time would grow as the product of
//! its scatterers and its pulses if blocks had a fixed length. They are therefore made of whole butterflies,
//! however long those are. A card still has several blocks if the echo is large, so that it can compute one
//! while the last is written.

use super::butterfly::{Planner, Settings, Stretch};
use super::cpu;
use super::division::TileList;
use super::fast::{Fast, LONGEST};
use super::laws::phase_centre;
use crate::Backend;
use crate::rfpc::model::{RigidMotion, Task};
use gpu::rfpc::pair::PhaseCentre;
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;

/// The most pulses in a block, and the most samples on a card. A row and its range profile take 24 bytes a
/// sample or a little more, so this is chosen to leave a card within 4 GiB. Raw samples that take several instants of each pulse may have twice as many.
const MOST_PULSES: usize = 1 << 15;
const MOST_CARD_SAMPLES: usize = 3 << 25;

/// A block on a card has no more butterflies than make so many samples. The writing of the last block overlaps
/// nothing, and this is chosen to keep that to about a tenth of a second.
const OVERLAPPED_SAMPLES: usize = 1 << 25;

/// No block is cut shorter than this, because the chunks are made again for each.
const FEWEST_PULSES: usize = 1024;

/// The pulses of an azimuth block, and the antenna's phase centre (APC) at each.
#[derive(Default)]
pub(super) struct Block {
    pub pulses: Range<usize>,
    pub apcs: Arc<[PhaseCentre]>,
}

impl Block {
    /// Some pulses, as a source with this motion sees them.
    pub fn new(task: &Task, motion: Option<&RigidMotion>, pulses: Range<usize>) -> Self {
        let apcs =
            pulses.clone().into_par_iter().with_min_len(32).map(|pulse| phase_centre(task, motion, pulse));
        Self { apcs: apcs.collect::<Vec<_>>().into(), pulses }
    }

    /// The block that holds a pulse, if blocks have this length.
    pub fn holding(task: &Task, len: usize, pulse: usize) -> Self {
        let start = pulse / len * len;
        Self::new(task, None, start..task.pulse_count().min(start + len))
    }

    /// Some of its pulses, counted from its first.
    pub fn within(&self, pulses: Range<usize>) -> Range<usize> {
        pulses.start - self.pulses.start..pulses.end - self.pulses.start
    }

    /// All its pulses, as a source without shadows sees them.
    pub fn whole(&self) -> Stretch<'_> {
        Stretch { apcs: &self.apcs, aspects: &[], pulses: 0..self.pulses.len() }
    }
}

/// The length of the blocks without butterflies. For raw samples, the task has several `instants` of each pulse, which
/// stay in one block.
pub(super) fn plain_len(task: &Task, instants: usize) -> usize {
    task.pulse_count().min(LONGEST.min(MOST_PULSES / instants) * instants)
}

/// The same, if the task may use butterflies with these settings.
pub(super) fn block_len(
    task: &Task,
    instants: usize,
    backend: &Backend,
    fast: &Fast,
    settings: &Settings,
    chunk_order: usize,
) -> usize {
    let (count, freq_count) = (task.pulse_count(), task.radar.freq_count);
    let fitting = match backend {
        Backend::Gpu(_) => MOST_CARD_SAMPLES * instants.min(2) / freq_count,
        Backend::Cpu => {
            cpu::MOST_BLOCK_BYTES / (freq_count * size_of::<Complex32>() + settings.profile_bytes())
        }
    };
    let longest = fitting.clamp(FEWEST_PULSES, MOST_PULSES);
    let evenly = |len: usize| count.div_ceil(count.div_ceil(len - len % instants)).next_multiple_of(instants);
    let largest = task.sources.iter().enumerate().max_by_key(|(_, source)| source.len());
    let Some((source, tiled)) = largest.and_then(|(index, source)| Some((index, source.tiled()?))) else {
        return plain_len(task, instants);
    };
    if backend.card().is_none() || count * freq_count <= OVERLAPPED_SAMPLES * instants {
        return evenly(longest);
    }

    // The longest block, in the middle of the track, shows how long the butterflies would like to be.
    let len = evenly(longest);
    let block = Block::new(task, None, (count - len) / 2..(count - len) / 2 + len);
    let (planner, numbers) =
        (Planner { settings, fast, stretch: &block.whole(), chunk_order }, tiled.numbers());
    let Some(shape) = planner.shape_for(TileList { source, tiled, numbers: &numbers }) else {
        return plain_len(task, instants);
    };
    let of_butterfly = len.div_ceil(shape.counts[0]);
    let butterflies =
        (OVERLAPPED_SAMPLES * instants / freq_count / of_butterfly).max(FEWEST_PULSES.div_ceil(of_butterfly));
    evenly((butterflies * of_butterfly).min(len))
}
