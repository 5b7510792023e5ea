//! Adds all of a task's targets to some rows of the echo.
//!
//! Every choice is made for a whole azimuth block, whichever of its pulses are wanted, so that the bits do not
//! depend on what is wanted.

use super::blocks::Block;
use super::card::Card;
use super::cpu::Cpu;
use super::executor::Executor;
use super::flights;
use super::nufft::ChunkSteps;
use super::pass::{Held, Pass};
use super::plan::Plan;
use super::regions::{Regions, meanwhile};
use super::tally::{Pausable, Tally};
use crate::rfpc::model::Aspects;
use crate::{Backend, Monitor, Result};
use std::ops::Range;

/// Its fields are those of [`Pass`] that last from one sum to the next.
pub(super) struct Accumulator {
    pub executor: Box<dyn Executor>,
    /// The number of the plan that it follows.
    pub number: usize,
    block: Block,
    aspects: Vec<Aspects>,
    slots: Vec<Option<Held>>,
    planned: Vec<Regions>,
    /// The number of another plan, and what [`planning`] has made for it.
    pub ahead: Option<(usize, Regions)>,
}

impl Accumulator {
    pub fn new(plan: &Plan, number: usize) -> Result<Self> {
        Self::with(plan, number, None, None)
    }

    /// Goes on to a plan that [fits the same memory](Plan::fits_memory_of).
    pub fn for_plan(self, plan: &Plan, number: usize) -> Result<Self> {
        let first = self.ahead.filter(|(of, _)| *of == number).map(|(_, regions)| regions);
        Self::with(plan, number, Some(self.executor), first)
    }

    fn with(
        plan: &Plan,
        number: usize,
        earlier: Option<Box<dyn Executor>>,
        first: Option<Regions>,
    ) -> Result<Self> {
        let sources = &plan.task.sources;
        let aspects: Vec<_> = sources.iter().map(|source| plan.task.aspects(0, &**source)).collect();
        let executor = || -> Result<Box<dyn Executor>> {
            match (earlier, &plan.backend) {
                (Some(mut executor), _) => executor.change_plan(plan.setup()).map(|()| executor),
                (None, Backend::Cpu) => Ok(Box::new(Cpu::new(plan.setup()))),
                (None, Backend::Gpu(device)) => Ok(Box::new(Card::new(device, plan.setup())?)),
            }
        };
        // The first stretch of terrain is planned while a card loads its kernels.
        let (executor, made) = meanwhile(planning(plan).filter(|_| first.is_none()), executor);
        let (slots, planned) = (vec![None; plan.budget.slots], Vec::from_iter(first.or(made)));
        Ok(Self {
            executor: executor?,
            number,
            block: Block::default(),
            aspects,
            slots,
            planned,
            ahead: None,
        })
    }

    /// Gives the executor a row of zeros for each of `pulses`, which lie in one azimuth block.
    pub fn start(&mut self, plan: &Plan, pulses: Range<usize>) -> Result<()> {
        if !self.block.pulses.contains(&pulses.start) {
            self.block = Block::holding(&plan.task, plan.capacity.block_len, pulses.start);
        }
        self.executor.start_rows(&self.block.apcs, self.block.within(pulses))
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
        let Self { executor, block, aspects, slots, planned, .. } = self;
        let mut pass = Pass {
            plan,
            monitor,
            executor: &mut **executor,
            slots,
            planned,
            aspects,
            block,
            wanted: block.within(pulses),
            has_butterflies: plan.butterfly.is_some(),
            share_of_one: 1.0 / plan.task.target_count() as f64,
            number: 0,
        };
        pass.add_sources(tally)?;
        if let Some(settings) = &plan.butterfly {
            // The few rows that the review empties take every source again, without butterflies.
            flights::review(settings, pass.executor, ChunkSteps::new(pass.number, 0.0).rest, tally)?;
            Pass { has_butterflies: false, share_of_one: 0.0, number: pass.number + 1, ..pass }
                .add_sources(tally)?;
        }
        Ok(())
    }
}

/// The work of planning a channel's first stretch of terrain, if a card would otherwise wait for it.
pub(super) fn planning(plan: &Plan) -> Option<impl FnOnce() -> Regions + Send> {
    let (task, looks_ahead) = (&plan.task, plan.butterfly.is_some() && plan.backend.card().is_some());
    let terrain = task.sources.iter().position(|source| source.tiled().is_some()).filter(|_| looks_ahead)?;
    Some(move || Regions::new(plan, terrain, &task.aspects(0, &*task.sources[terrain]), 0, true))
}
