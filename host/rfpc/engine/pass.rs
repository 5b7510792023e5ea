//! One pass over all of a task's sources, which adds to each row the steps that it lacks.
//!
//! A source is taken in chunks that fit in the backend's memory. A chunk goes through butterflies where that
//! pays, and otherwise is added to one aspect at a time, because terrain has other shadows from each. A step
//! is numbered by the last chunk or tile that it adds, so the numbers do not depend on which way that is.

use super::blocks::Block;
use super::butterfly::{Part, Stretch};
use super::chunk::{self, Chunk};
use super::division::{TileList, runs, squares};
use super::executor::{Executor, Operands};
use super::fast::{LONGEST, Planner};
use super::flights::{self, Piece, Targets};
use super::nufft::{self, ChunkSteps, Wanted};
use super::paths::{Tracing, stance};
use super::plan::Plan;
use super::regions::{Regions, Sighting, meanwhile};
use super::tally::{Pausable, Tally};
use super::visibility::is_dark;
use crate::rfpc::model::{Aspects, Source, Timing, Traced, Viewpoint};
use crate::{Monitor, Result};
use rayon::prelude::*;
use std::ops::Range;

/// A chunk that the executor has in its memory.
#[derive(Clone, Copy)]
pub(super) struct Held {
    /// The chunk's number among those of all tables.
    number: usize,
    /// The aspect whose shadows it has.
    aspect: usize,
    chunk: Chunk,
}

/// A pass. Its pulses are counted from the start of the block.
pub(super) struct Pass<'a> {
    pub plan: &'a Plan,
    pub monitor: &'a Monitor,
    pub executor: &'a mut dyn Executor,
    /// Which chunk of a table each of the executor's slots holds.
    pub slots: &'a mut [Option<Held>],
    /// The plans of terrain that have been made and may be wanted again.
    pub planned: &'a mut Vec<Regions>,
    /// The aspects of each source.
    pub aspects: &'a [Aspects],
    pub block: &'a Block,
    pub wanted: Range<usize>,
    pub has_butterflies: bool,
    /// The share of a row's work that one target is.
    pub share_of_one: f64,
    /// The number of the next source's first chunk or tile.
    pub number: usize,
}

/// One chunk of a table, as one aspect sees it.
struct Run<'a> {
    source: &'a dyn Source,
    records: Range<u64>,
    /// Its number among the chunks of all tables.
    number: usize,
    aspect: usize,
    viewpoint: Option<Viewpoint>,
}

/// Pulses that have one aspect, and that the NUFFT or the direct method takes together.
struct Batch<'a> {
    /// Counted from the block's first.
    aspect: usize,
    planner: Planner<'a>,
    wanted: Wanted,
}

impl<'a> Pass<'a> {
    pub fn add_sources(&mut self, tally: &mut Tally) -> Pausable<()> {
        let (task, mut table_chunks) = (&self.plan.task, 0);
        for (index, source) in task.sources.iter().enumerate() {
            if let Some(tiled) = source.tiled() {
                let (numbers, sighting) =
                    (tiled.numbers(), Sighting::new(task, index, &self.aspects[index], self.block));
                for stretch in sighting.stretches(self.block) {
                    self.add_terrain(
                        TileList { source: index, tiled, numbers: &numbers },
                        &stretch,
                        &sighting.viewpoints,
                        tally,
                    )?;
                }
                self.number += numbers.len();
            } else if let Some(traced) = source.traced() {
                self.in_frame_of(index, |pass| pass.add_paths(index, traced, tally))?;
                self.number += traced.obstacle().body.sites(self.plan.step_sites()).count();
            } else {
                let count = runs(&**source, self.plan.longest_chunk).count();
                if tally.lacks(ChunkSteps::new(self.number + count - 1, 0.0).rest, 0..self.wanted.len()) {
                    self.in_frame_of(index, |pass| pass.add_table(index, table_chunks, tally))?;
                }
                (self.number, table_chunks) = (self.number + count, table_chunks + count);
            }
        }
        Ok(())
    }

    /// Has `add` add a source in its own frame.
    fn in_frame_of(&mut self, source: usize, add: impl FnOnce(&mut Pass) -> Pausable<()>) -> Pausable<()> {
        let task = &self.plan.task;
        let Some(motion) = task.sources[source].motion() else { return add(self) };
        let moved = Block::new(task, Some(motion), self.block.pulses.clone());
        self.executor.move_antennas(&moved.apcs)?;
        let mut pass = Pass {
            block: &moved,
            executor: self.executor,
            slots: self.slots,
            planned: self.planned,
            wanted: self.wanted.clone(),
            // A butterfly's targets stand still while a pulse crosses them.
            has_butterflies: self.has_butterflies && task.timing == Timing::StopAndGo,
            ..*self
        };
        let added = add(&mut pass);
        self.executor.move_antennas(&self.block.apcs)?;
        added
    }

    /// Adds a body's paths, some sites at a time. Terrain may hide other sites from each aspect.
    fn add_paths(&mut self, index: usize, traced: &dyn Traced, tally: &mut Tally) -> Pausable<()> {
        let Self { plan, monitor, block, .. } = *self;
        let (body, aspects) = (&traced.obstacle().body, &self.aspects[index]);
        let band = plan.band.as_ref().expect("the task has a mesh");
        let stances =
            block.apcs[self.wanted.clone()].par_iter().with_min_len(64).map(|apc| stance(traced, apc));
        let (stances, start) = (stances.collect::<Result<Vec<_>>>()?, block.pulses.start);
        let rules = traced.rules([plan.laws.physics.near_m, plan.laws.physics.far_m]);
        for (i, sites) in body.sites(plan.step_sites()).enumerate() {
            let (count, step) = (sites.numbers.len() as f64, ChunkSteps::new(self.number + i, 0.0).rest);
            for aspect in aspects.of(start + self.wanted.start)..=aspects.of(start + self.wanted.end - 1) {
                let pulses = aspects.pulses(aspect);
                let rows = self.rows(&block.within(pulses.start.max(start)..pulses.end));
                if !tally.lacks(step, rows.clone()) {
                    continue;
                }
                let hidden = traced.hidden(&sites, &plan.task.viewpoint_of(aspects, aspect));
                let tracing =
                    Tracing { band, body, rules, sites: &sites, hidden: &hidden, stances: &stances, monitor };
                let group_len = self.executor.group_len(sites.cost() * plan.site_ns());
                tally.add_in_groups(step, rows, count * self.share_of_one, group_len, |rows| {
                    monitor.check().and_then(|()| self.executor.add_paths(&tracing, rows))
                })?;
            }
        }
        Ok(())
    }

    /// Adds a table to one aspect after another. Most have only one. Its first chunk is number `first` among those of
    /// all tables.
    fn add_table(&mut self, index: usize, first: usize, tally: &mut Tally) -> Pausable<()> {
        let (task, block, aspects) = (&self.plan.task, self.block, &self.aspects[index]);
        let (source, start) = (&*task.sources[index], block.pulses.start);
        for aspect in aspects.of(start + self.wanted.start)..=aspects.of(start + self.wanted.end - 1) {
            let pulses = aspects.pulses(aspect);
            let pulses = block.within(pulses.start.max(start)..pulses.end.min(block.pulses.end));
            let stretch = Stretch { pulses, ..block.whole() };
            let viewpoint = source.is_shaded().then(|| task.viewpoint_of(aspects, aspect));
            let mut batches = self.batches(&stretch);
            for (i, records) in runs(source, self.plan.longest_chunk).enumerate() {
                let share = (records.end - records.start) as f64 / chunk::records(source) as f64;
                let steps =
                    ChunkSteps::new(self.number + i, share * source.count() as f64 * self.share_of_one);
                let run = Run { source, records, number: first + i, aspect, viewpoint };
                self.add_run(&run, steps, &stretch, &mut batches, tally)?;
            }
        }
        Ok(())
    }

    /// The rows of those of some pulses that are wanted.
    fn rows(&self, pulses: &Range<usize>) -> Range<usize> {
        let row = |pulse: usize| pulse.clamp(self.wanted.start, self.wanted.end) - self.wanted.start;
        row(pulses.start)..row(pulses.end)
    }

    /// Cuts a stretch where its aspect changes. A batch may have no wanted pulses.
    fn batches(&self, stretch: &Stretch) -> Vec<Batch<'a>> {
        let (mut batches, mut start) = (Vec::new(), stretch.pulses.start);
        while start < stretch.pulses.end {
            let end = stretch.aspect_around(start).end.min(stretch.pulses.end).min(start + LONGEST);
            let within = |pulse: usize| pulse.clamp(start, end) - start;
            batches.push(Batch {
                aspect: stretch.aspects.get(start).map_or(0, |&aspect| aspect as usize),
                wanted: Wanted {
                    pulses: within(self.wanted.start)..within(self.wanted.end),
                    first_row: self.rows(&(start..end)).start,
                },
                planner: Planner::new(&self.block.apcs[start..end]),
            });
            start = end;
        }
        batches
    }

    /// Adds one chunk of a table to the pulses of one aspect.
    fn add_run(
        &mut self,
        run: &Run,
        steps: ChunkSteps,
        stretch: &Stretch,
        batches: &mut [Batch],
        tally: &mut Tally,
    ) -> Pausable<()> {
        let &Run { source, ref records, number, aspect, viewpoint } = run;
        let (laws, len) = (&self.plan.laws, (records.end - records.start) as usize);
        if !tally.lacks(steps.rest, self.rows(&stretch.pulses)) {
            return Ok(());
        }
        self.monitor.check()?;
        let pack = |offset: usize, scatterers: &mut [_]| {
            Chunk::pack(laws, source, viewpoint.as_ref(), records.start + offset as u64, scatterers)
        };
        // The first chunks stay in their slots, and the others pass through the last slot.
        let slot = number.min(self.slots.len() - 1);
        let chunk = match self.slots[slot].take() {
            Some(held) if (held.number, held.aspect) == (number, aspect) => held.chunk,
            _ => self.executor.load(slot, len, &pack)?,
        };

        if let Some(planner) = self.plan.planner(stretch).filter(|_| self.has_butterflies)
            && let Some((table, design)) = planner.table(&chunk, len, &pack, &mut batches[0].planner)?
        {
            let addition = flights::Addition { planner: &planner, design: &design, viewpoints: &[], slot };
            let piece =
                Piece { targets: Targets::Table(&table), chunk, step: steps.rest, share: steps.share };
            return addition.add(self.executor, &[piece], &self.wanted, tally);
        }
        self.slots[slot] = Some(Held { number, aspect, chunk });
        wanted(batches).try_for_each(|batch| self.add_chunk(slot, &chunk, steps, batch, tally))
    }

    /// Adds a terrain to a stretch. `viewpoints` has those of all the block's aspects.
    fn add_terrain(
        &mut self,
        all: TileList,
        stretch: &Stretch,
        viewpoints: &[Viewpoint],
        tally: &mut Tally,
    ) -> Pausable<()> {
        if !tally.lacks(self.steps(&all, 0.0).rest, self.rows(&stretch.pulses)) {
            return Ok(());
        }
        self.monitor.check()?;
        let (plan, aspects, has_butterflies) = (self.plan, &self.aspects[all.source], self.has_butterflies);
        let (key, next) =
            (self.block.pulses.start + stretch.pulses.start, self.block.pulses.start + stretch.pulses.end);
        let at = |pulse| Regions::new(plan, all.source, aspects, pulse, has_butterflies);
        let mut take = |pulse| {
            self.planned.extract_if(.., |known| known.key == (all.source, pulse, has_butterflies)).next()
        };
        let (own, following) = (take(key).unwrap_or_else(|| at(key)), take(next));
        self.planned.retain(|known| known.key.0 != all.source);

        // The host has little to do while a card works, so it plans the next stretch meanwhile.
        let looks_ahead = following.is_none()
            && has_butterflies
            && plan.backend.card().is_some()
            && next < plan.task.pulse_count();
        let (added, ahead) = meanwhile(looks_ahead.then_some(|| at(next)), || {
            self.add_regions(all, &own.parts, stretch, viewpoints, tally)
        });
        self.planned.extend([own].into_iter().chain(following).chain(ahead));
        added
    }

    /// The steps that end with the last tile of a list.
    fn steps(&self, list: &TileList, share: f64) -> ChunkSteps {
        ChunkSteps::new(self.number + list.numbers[list.numbers.len() - 1] as usize, share)
    }

    /// Adds the regions into which the visible tiles of a terrain were divided.
    fn add_regions(
        &mut self,
        all: TileList,
        regions: &[Part],
        stretch: &Stretch,
        viewpoints: &[Viewpoint],
        tally: &mut Tally,
    ) -> Pausable<()> {
        let (laws, slot) = (&self.plan.laws, self.slots.len() - 1);
        let (planner, mut batches) =
            (self.plan.planner(stretch).filter(|_| self.has_butterflies), self.batches(stretch));
        let visible: usize = regions.iter().map(|region| region.0.len()).sum();
        let share = self.plan.task.sources[all.source].len() as f64 * self.share_of_one;
        let share_of = |chunk: &TileList| share * chunk.numbers.len() as f64 / visible as f64;
        self.slots[slot] = None;
        for (numbers, design) in regions {
            let chunks = Vec::from_iter(squares(TileList { numbers, ..all }, self.plan.chunk_order()));
            if let Some((planner, design)) = planner.as_ref().zip(design.as_ref()) {
                let piece = |list| {
                    let ChunkSteps { rest: step, share, .. } = self.steps(list, share_of(list));
                    Piece { targets: Targets::Terrain(list), chunk: list.summary(laws), step, share }
                };
                let (addition, pieces) = (
                    flights::Addition { planner, design, viewpoints, slot },
                    Vec::from_iter(chunks.iter().map(piece)),
                );
                addition.add(self.executor, &pieces, &self.wanted, tally)?;
            } else {
                for chunk in chunks {
                    self.add_by_aspect(
                        &chunk,
                        self.steps(&chunk, share_of(&chunk)),
                        viewpoints,
                        &mut batches,
                        tally,
                    )?;
                }
            }
        }
        // The tiles after the last that is seen are done too.
        tally.skip(
            self.steps(&all, 0.0).rest,
            self.rows(&stretch.pulses),
            if visible == 0 { share } else { 0.0 },
        )
    }

    /// Makes a chunk of terrain once, and adds it to each batch with that aspect's shadows.
    fn add_by_aspect(
        &mut self,
        list: &TileList,
        steps: ChunkSteps,
        viewpoints: &[Viewpoint],
        batches: &mut [Batch],
        tally: &mut Tally,
    ) -> Pausable<()> {
        let (chunk, slot, mut lacking) = (list.summary(&self.plan.laws), self.slots.len() - 1, Vec::new());
        for batch in wanted(batches) {
            if is_dark(&self.plan.laws, batch.planner.apcs, &chunk) {
                tally.skip(steps.rest, batch.wanted.rows(), steps.share)?;
            } else if tally.lacks(steps.rest, batch.wanted.rows()) {
                lacking.push(batch);
            }
        }
        let mut aspects: Vec<_> = lacking.iter().map(|batch| batch.aspect).collect();
        aspects.dedup();
        if !aspects.is_empty() {
            self.monitor.check()?;
            self.executor.make(slot, list)?;
            if list.tiled.has_shadows {
                self.executor.light(
                    slot,
                    list,
                    &Vec::from_iter(aspects.iter().map(|&i| viewpoints[i])),
                    self.monitor,
                )?;
            }
        }
        for batch in lacking {
            self.monitor.check()?;
            if list.tiled.has_shadows {
                self.executor.shade(slot, aspects.partition_point(|&aspect| aspect < batch.aspect))?;
            }
            self.add_chunk(slot, &chunk, steps, batch, tally)?;
        }
        Ok(())
    }

    /// Adds what a slot holds to those of a batch's wanted pulses that lack it, without butterflies.
    fn add_chunk(
        &mut self,
        slot: usize,
        chunk: &Chunk,
        steps: ChunkSteps,
        batch: &mut Batch,
        tally: &mut Tally,
    ) -> Pausable<()> {
        let (Self { plan, monitor, .. }, Batch { planner, wanted, .. }) = (&*self, batch);
        let (plan, monitor, executor) = (*plan, *monitor, &mut *self.executor);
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

/// The batches that have wanted pulses.
fn wanted<'a, 'b>(batches: &'a mut [Batch<'b>]) -> impl Iterator<Item = &'a mut Batch<'b>> {
    batches.iter_mut().filter(|batch| !batch.wanted.pulses.is_empty())
}
