//! Adds all of a task's targets to some rows of the echo.
//!
//! The sum over targets is split three ways: by source, then into chunks that fit in the backend's memory,
//! and then by aspect, because terrain has other shadows from each. A row has one aspect of each source, so
//! it takes each chunk once, and its steps are numbered by the chunks.

use super::card::Card;
use super::chunk::Chunk;
use super::cpu::Cpu;
use super::division::Contents;
use super::executor::{ASPECTS_AT_ONCE, Executor, Operands, TileList};
use super::fast::Planner;
use super::laws::phase_centre;
use super::nufft::{self, ChunkSteps, Wanted};
use super::plan::Plan;
use super::tally::{Pausable, Tally};
use crate::rfpc::model::Aspects;
use crate::{Backend, Monitor, Result};
use glam::DVec3;
use gpu::rfpc::pair::PhaseCentre;
use std::ops::Range;
use std::sync::Arc;

pub(super) struct Accumulator {
    pub executor: Box<dyn Executor>,
    /// The pulses of the latest azimuth block, and the antenna's phase centre (APC) at each.
    block: Range<usize>,
    apcs: Arc<[PhaseCentre]>,
    /// The aspects of each source.
    aspects: Vec<Aspects>,
    /// Which chunk of a table each of the executor's slots holds.
    slots: Vec<Option<Held>>,
}

/// A chunk that the executor has in its memory.
#[derive(Clone, Copy)]
struct Held {
    /// The chunk's number among those of all tables.
    number: usize,
    chunk: Chunk,
}

/// The pulses of an azimuth block that have one aspect of a source.
struct Aspect<'a> {
    /// The position from which its shadows are cast.
    antenna: DVec3,
    /// Every choice is made for all these pulses, whichever of them are wanted, so that the bits do not depend
    /// on what is wanted.
    planner: Planner<'a>,
    wanted: Wanted,
}

impl Accumulator {
    pub fn new(plan: &Plan) -> Result<Self> {
        let kernel = plan.fast.as_ref().map(|fast| &fast.kernel);
        let executor: Box<dyn Executor> = match &plan.backend {
            Backend::Cpu => Box::new(Cpu::new(plan.laws.clone(), &plan.budget, kernel)),
            Backend::Gpu(device) => {
                let Plan { task, laws, capacity, budget, holds_terrain, .. } = plan;
                Box::new(Card::new(device, task, laws, capacity, budget, *holds_terrain, kernel)?)
            }
        };
        let track = &*plan.task.track;
        let aspects = plan.task.sources.iter().map(|source| source.aspects(track)).collect();
        Ok(Self { executor, block: 0..0, apcs: Arc::new([]), aspects, slots: vec![None; plan.budget.slots] })
    }

    /// Gives the executor a row of zeros for each of `pulses`, which lie in one azimuth block.
    pub fn start(&mut self, plan: &Plan, pulses: Range<usize>) -> Result<()> {
        let (task, block_len) = (&plan.task, plan.capacity.block_len);
        if !self.block.contains(&pulses.start) {
            let start = pulses.start / block_len * block_len;
            self.block = start..task.pulse_count().min(start + block_len);
            self.apcs = self.block.clone().map(|pulse| phase_centre(task, pulse)).collect();
        }
        self.executor.start_rows(&self.apcs, pulses.start - self.block.start..pulses.end - self.block.start)
    }

    /// Adds to each row the steps that it lacks. `pulses` are those that were started. After a pause, the
    /// same call goes on from there.
    pub fn sum(
        &mut self,
        plan: &Plan,
        pulses: Range<usize>,
        monitor: &Monitor,
        tally: &mut Tally,
    ) -> Pausable<()> {
        let (task, block, executor) = (&plan.task, &self.block, &mut *self.executor);
        let (mut number, mut table_number, last_slot) = (0, 0, self.slots.len() - 1);
        for (index, (source, aspects)) in task.sources.iter().zip(&self.aspects).enumerate() {
            let aspect = |aspect: usize| {
                let planned = overlap(&aspects.pulses(aspect), block);
                let Range { start, end } = overlap(&pulses, &planned);
                Aspect {
                    antenna: aspects.antenna(&*task.track, aspect),
                    planner: Planner::new(&self.apcs[planned.start - block.start..planned.end - block.start]),
                    wanted: Wanted {
                        pulses: start - planned.start..end - planned.start,
                        first_row: start - pulses.start,
                    },
                }
            };
            let mut aspects: Vec<_> =
                (aspects.of(pulses.start)..=aspects.of(pulses.end - 1)).map(aspect).collect();
            let all_len: usize = plan.chunks[index].iter().map(Contents::len).sum();
            let share_of_one = source.len() as f64 / task.target_count() as f64 / all_len as f64;

            for contents in &plan.chunks[index] {
                let steps = ChunkSteps::new(number, contents.len() as f64 * share_of_one);
                number += 1;
                table_number += usize::from(matches!(contents, Contents::Targets(_)));
                let mut lacking: Vec<_> = aspects
                    .iter_mut()
                    .filter(|aspect| tally.lacks(steps.rest, aspect.wanted.rows()))
                    .collect();
                if lacking.is_empty() {
                    continue;
                }
                monitor.check()?;
                let adding = |slot, chunk| Adding { plan, monitor, slot, chunk, steps };
                match contents {
                    Contents::Targets(targets) => {
                        // The first chunks stay in their slots, and the others pass through the last slot.
                        let (number, slot) = (table_number - 1, last_slot.min(table_number - 1));
                        let chunk = match self.slots[slot].take() {
                            Some(held) if held.number == number => held.chunk,
                            _ => executor.load(slot, contents.len(), &|offset, scatterers| {
                                let start = targets.start + offset as u64;
                                Chunk::pack(&plan.laws, &**source, start, lacking[0].antenna, scatterers)
                            })?,
                        };
                        self.slots[slot] = Some(Held { number, chunk });
                        // A table has a single aspect.
                        adding(slot, chunk).add(executor, lacking[0], tally)?;
                    }
                    Contents::Tiles(tiles) => {
                        let (tiled, numbers) =
                            (source.tiled().expect("it has tiles"), Vec::from_iter(tiles.clone()));
                        let list = TileList { source: index, tiled, numbers: &numbers };
                        let chunk = list
                            .tiles()
                            .map(|tile| Chunk::of_tile(&plan.laws, tile))
                            .fold(Chunk::EMPTY, Chunk::and);
                        self.slots[last_slot] = None;
                        adding(last_slot, chunk).add_terrain(executor, &list, &mut lacking, tally)?;
                    }
                }
            }
        }
        Ok(executor.finish()?)
    }
}

/// The adding of one chunk, which has this slot.
#[derive(Clone, Copy)]
struct Adding<'a> {
    plan: &'a Plan,
    monitor: &'a Monitor,
    slot: usize,
    chunk: Chunk,
    steps: ChunkSteps,
}

impl Adding<'_> {
    /// Makes the chunk once, and adds it to each aspect with that aspect's shadows.
    fn add_terrain(
        &self,
        executor: &mut dyn Executor,
        list: &TileList,
        aspects: &mut [&mut Aspect],
        tally: &mut Tally,
    ) -> Pausable<()> {
        executor.make(self.slot, list)?;
        for aspects in aspects.chunks_mut(ASPECTS_AT_ONCE) {
            if list.tiled.has_shadows {
                let antennas: Vec<_> = aspects.iter().map(|aspect| aspect.antenna).collect();
                executor.light(self.slot, list, &antennas, self.monitor)?;
            }
            for (i, aspect) in aspects.iter_mut().enumerate() {
                self.monitor.check()?;
                if list.tiled.has_shadows {
                    executor.shade(self.slot, i)?;
                }
                self.add(executor, aspect, tally)?;
            }
        }
        Ok(())
    }

    /// Adds what the slot holds to those of an aspect's wanted pulses that lack it.
    fn add(&self, executor: &mut dyn Executor, aspect: &mut Aspect, tally: &mut Tally) -> Pausable<()> {
        let (Self { plan, monitor, slot, ref chunk, steps }, Aspect { planner, wanted, .. }) =
            (*self, aspect);
        if chunk.live == 0 {
            return tally.skip(steps.rest, wanted.rows(), steps.share);
        }
        let operands = Operands { slot, physics: chunk.physics(&plan.laws, planner.apcs), monitor };
        match &plan.fast {
            Some(fast) => nufft::Addition { fast, operands: &operands, chunk, steps }
                .add(executor, planner, wanted, tally),
            None => {
                let group_len = executor.group_len(chunk.live as f64 * plan.costs.terms);
                tally.add_in_groups(steps.rest, wanted.rows(), steps.share, group_len, |rows| {
                    executor.add_terms(&operands, rows, plan.sum_len)?;
                    executor.finish()
                })
            }
        }
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}
