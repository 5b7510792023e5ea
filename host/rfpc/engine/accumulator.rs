//! Adds all of a task's targets to some rows of the echo.
//!
//! The sum over targets is split three ways: by source, then by aspect, because terrain has other
//! shadows from each, and then into chunks that fit in the backend's memory. A row has one aspect
//! of each source, so it takes each chunk once, and its steps are numbered by the chunks.

use super::card::Card;
use super::chunk::Chunk;
use super::cpu::Cpu;
use super::executor::{Executor, Operands};
use super::fast::Planner;
use super::laws::phase_centre;
use super::nufft::{self, ChunkSteps, Wanted};
use super::plan::Plan;
use super::tally::{Pausable, Tally};
use crate::rfpc::model::Aspects;
use crate::{Backend, Monitor, Result};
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
    /// What each of the executor's slots holds.
    slots: Vec<Option<Held>>,
}

/// A chunk that the executor has in its memory.
#[derive(Clone, Copy)]
struct Held {
    /// The chunk's number among those of all sources.
    number: usize,
    aspect: usize,
    chunk: Chunk,
}

impl Accumulator {
    pub fn new(plan: &Plan) -> Result<Self> {
        let kernel = plan.fast.as_ref().map(|fast| &fast.kernel);
        let executor: Box<dyn Executor> = match &plan.backend {
            Backend::Cpu => Box::new(Cpu::new(plan.laws.clone(), &plan.budget, kernel)),
            Backend::Gpu(device) => {
                Box::new(Card::new(device, &plan.laws, &plan.capacity, &plan.budget, kernel)?)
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
        let (task, chunk_len, block) = (&plan.task, plan.capacity.chunk_len, &self.block);
        let mut first_number = 0;
        for (source, aspects) in task.sources.iter().zip(&self.aspects) {
            for aspect in aspects.of(pulses.start)..=aspects.of(pulses.end - 1) {
                // Every choice is made for all the block's pulses that have this aspect, whichever
                // of them are wanted, so that the bits do not depend on what is wanted.
                let planned = overlap(&aspects.pulses(aspect), block);
                let apcs = &self.apcs[planned.start - block.start..planned.end - block.start];
                let Range { start, end } = overlap(&pulses, &planned);
                let wanted = Wanted {
                    pulses: start - planned.start..end - planned.start,
                    first_row: start - pulses.start,
                };
                let mut planner = Planner::new(apcs);

                for (number, first) in (first_number..).zip((0..source.len()).step_by(chunk_len)) {
                    let len = chunk_len.min((source.len() - first) as usize);
                    let steps = ChunkSteps::new(number, len as f64 / task.target_count() as f64);
                    if !tally.lacks(steps.rest, wanted.rows()) {
                        continue;
                    }
                    monitor.check()?;
                    // The first chunks stay in their slots, and the others pass through the last slot.
                    let slot = number.min(self.slots.len() - 1);
                    let chunk = match self.slots[slot].take() {
                        Some(held) if (held.number, held.aspect) == (number, aspect) => held.chunk,
                        _ => self.executor.load(slot, len, &|offset, scatterers| {
                            let antenna = aspects.antenna(&*task.track, aspect);
                            Chunk::pack(&plan.laws, &**source, first + offset as u64, antenna, scatterers)
                        })?,
                    };
                    self.slots[slot] = Some(Held { number, aspect, chunk });

                    if chunk.live == 0 {
                        tally.skip(steps.rest, wanted.rows(), steps.share)?;
                        continue;
                    }
                    let operands = Operands { slot, physics: chunk.physics(&plan.laws, apcs), monitor };
                    let executor = &mut *self.executor;
                    match &plan.fast {
                        Some(fast) => {
                            let addition =
                                nufft::Addition { fast, operands: &operands, chunk: &chunk, steps };
                            addition.add(executor, &mut planner, &wanted, tally)
                        }
                        None => {
                            let group_len = executor.group_len(chunk.live as f64 * plan.costs.terms);
                            tally.add_in_groups(steps.rest, wanted.rows(), steps.share, group_len, |rows| {
                                executor.add_terms(&operands, rows, plan.sum_len)?;
                                executor.finish()
                            })
                        }
                    }?;
                }
            }
            first_number += source.len().div_ceil(chunk_len as u64) as usize;
        }
        Ok(self.executor.finish()?)
    }
}

fn overlap(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    a.start.max(b.start)..a.end.min(b.end)
}
