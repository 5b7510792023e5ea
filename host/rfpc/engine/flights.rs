//! Adds a region to the rows through its butterflies, and afterwards finds the pulses that must be done again.
//!
//! A step adds some consecutive chunks to a range profile for each pulse, and then transforms those to the
//! rows. Each chunk is made once for all the butterflies. A flight is one such step, for some of the rows.

use super::butterfly::{Butterfly, Design, Planner, Settings, SortedTable, Tree};
use super::chunk::Chunk;
use super::division::TileList;
use super::executor::{Executor, Flight, Operands, Totals};
use super::tally::{Halt, Pausable, Tally};
use super::visibility::is_dark;
use crate::rfpc::model::Viewpoint;
use crate::{Error, Result};
use gpu::rfpc::butterfly::sift::Light;
use gpu::rfpc::terrain::tile::MASK_WORDS;
use std::ops::Range;

/// A step does at least this many times the work of its transforms.
const WORK_PER_TRANSFORM: f64 = 8.0;

/// A group of rows makes its chunks again, so it is this many times as long as the other methods' groups.
const GROUP_FACTOR: f64 = 10.0;

/// One chunk of a region.
pub(super) struct Piece<'a> {
    pub targets: Targets<'a>,
    pub chunk: Chunk,
    /// The number of the step that ends with it, and its share of all the targets.
    pub step: u64,
    pub share: f64,
}

pub(super) enum Targets<'a> {
    Table(&'a SortedTable),
    Terrain(&'a TileList<'a>),
}

/// The adding of one region to one stretch.
pub(super) struct Addition<'a> {
    pub planner: &'a Planner<'a>,
    pub design: &'a Design,
    /// Where the shadows of each of the block's aspects are cast from.
    pub viewpoints: &'a [Viewpoint],
    /// The slot through which the chunks pass.
    pub slot: usize,
}

impl Addition<'_> {
    /// Adds the chunks to those of the `wanted` pulses that lack them. The first has row 0, and may lie
    /// before the stretch.
    pub fn add(
        &self,
        executor: &mut dyn Executor,
        chunks: &[Piece],
        wanted: &Range<usize>,
        tally: &mut Tally,
    ) -> Pausable<()> {
        let (prices, all, butterflies) =
            (&self.planner.settings.prices, &self.planner.stretch.pulses, &self.design.butterflies);
        let step_cost = prices.step.max(WORK_PER_TRANSFORM * all.len() as f64 * prices.transform);
        let steps = (self.design.shape.cost / step_cost).ceil().max(1.0) as usize;
        let row_ns = self.design.shape.cost / steps.min(chunks.len()) as f64 / all.len() as f64;
        let at_once = (executor.group_len(row_ns / GROUP_FACTOR) * butterflies.len() / all.len()).max(1);
        let rows = |pulses: Range<usize>| {
            let [start, end] =
                [pulses.start, pulses.end].map(|pulse| pulse.clamp(wanted.start, wanted.end) - wanted.start);
            start..end
        };
        for chunks in chunks.chunks(chunks.len().div_ceil(steps)) {
            let step = chunks[chunks.len() - 1].step;
            for group in butterflies.chunks(at_once) {
                let [first, last] = [0, group.len() - 1].map(|i| group[i].root().pulses.range());
                for rows in tally.lacking(step, rows(first.start..last.end)) {
                    let pulses = wanted.start + rows.start..wanted.start + rows.end;
                    let start = group
                        .partition_point(|butterfly| butterfly.root().pulses.end as usize <= pulses.start);
                    let end = group
                        .partition_point(|butterfly| (butterfly.root().pulses.start as usize) < pulses.end);
                    let Self { planner: &Planner { settings, stretch, .. }, design, slot, .. } = *self;
                    let (butterflies, operands) = (
                        &group[start..end],
                        Operands { slot, physics: design.physics, monitor: tally.monitor },
                    );
                    let flight = Flight {
                        settings,
                        design,
                        stretch,
                        butterflies,
                        operands,
                        pulses,
                        first_row: rows.start,
                    };
                    // The rows are not touched until a step ends, so one that is cancelled leaves them fit to
                    // save.
                    self.fly(executor, &flight, chunks, tally).map_err(|error| match error {
                        Error::Cancelled => Halt::Paused,
                        other => Halt::Failed(other),
                    })?;
                    tally.record_reported(step, rows, chunks.iter().map(|chunk| chunk.share).sum())?;
                }
            }
        }
        Ok(())
    }

    /// One step, for some rows.
    fn fly(
        &self,
        executor: &mut dyn Executor,
        flight: &Flight,
        chunks: &[Piece],
        tally: &mut Tally,
    ) -> Result<()> {
        let (shape, mut profiles) = (&self.design.shape, executor.profiles(flight)?);
        for Piece { targets, chunk, share, .. } in chunks {
            flight.operands.monitor.check()?;
            let pulses = |butterfly: usize| flight.butterflies[butterfly].root().pulses.range();
            let is_seen = |&butterfly: &usize| {
                !is_dark(&self.planner.settings.laws, &self.planner.stretch.apcs[pulses(butterfly)], chunk)
            };
            let seen: Vec<usize> = (0..flight.butterflies.len()).filter(is_seen).collect();
            if let (Some(&first), Some(&last)) = (seen.first(), seen.last()) {
                let (executor, aspects) = (
                    profiles.executor(),
                    self.planner.stretch.aspects_of(&(pulses(first).start..pulses(last).end)),
                );
                let mut light = Light { first_aspect: aspects.start, words: 0 };
                let tree = match targets {
                    Targets::Table(table) => {
                        let fill = |start, targets: &mut [_]| {
                            table.fill(start, targets);
                            Ok(Chunk::EMPTY)
                        };
                        executor.load(self.slot, table.len(), &fill)?;
                        table.tree(shape.order, shape.counts.len())
                    }
                    Targets::Terrain(list) => {
                        executor.make(self.slot, list)?;
                        if aspects.count() > 0 {
                            executor.light(
                                self.slot,
                                list,
                                &self.viewpoints[aspects.range()],
                                flight.operands.monitor,
                            )?;
                            light.words = (list.numbers.len() * MASK_WORDS) as u32;
                        }
                        Tree::of_terrain(chunk, list, shape.order, shape.counts.len())
                    }
                };
                profiles.add(&tree, light, &seen)?;
            }
            (tally.progress)(flight.pulses.len() as f64 * share);
        }
        let totals = profiles.finish()?;
        *tally.interpolated_pairs += totals.interpolated_pairs;
        for (state, exposure) in tally.states[flight.rows()].iter_mut().zip(self.exposures(flight, &totals)) {
            state.exposure += exposure;
        }
        Ok(())
    }

    /// For each pulse of a flight, the largest energy of the skeletons that it was interpolated through, as a
    /// sum of squared amplitudes.
    fn exposures(&self, flight: &Flight, totals: &Totals) -> Vec<f64> {
        let scale =
            f64::from(self.design.physics.unit_amplitude).powi(2) / self.planner.settings.energy_of_one;
        let of_butterfly = |(index, butterfly): (usize, &Butterfly)| {
            let mut largest: Vec<f64> = Vec::new();
            for (skeleton, energy) in
                butterfly.interpolating().iter().zip(&totals.energies[flight.first_energy(index)..])
            {
                largest.push(
                    largest
                        .get(skeleton.parent as usize)
                        .map_or(0.0, |&of_parent| of_parent)
                        .max(energy.total()),
                );
            }
            let top = &butterfly.nodes[butterfly.nodes_of(butterfly.levels.len() - 1).range()];
            let wanted = top.iter().filter(|node| flight.pulses.contains(&(node.pulse as usize)));
            let parent = |skeleton: u32| butterfly.skeletons[skeleton as usize].parent as usize;
            Vec::from_iter(
                wanted.map(|node| largest[parent(node.skeleton)] * f64::from(node.unit).powi(2) * scale),
            )
        };
        flight.butterflies.iter().enumerate().flat_map(of_butterfly).collect()
    }
}

/// Takes the step that ends a row's sum if its exposure allows, and otherwise empties it for the NUFFT.
///
/// A pulse can be far weaker than its neighbours, as at a null of the antenna over a small scene, or beside a
/// flash. The units foresee most of that, but only from a sample of the targets.
pub(super) fn review(
    settings: &Settings,
    executor: &mut dyn Executor,
    step: u64,
    tally: &mut Tally,
) -> Result<()> {
    let freq_count = settings.laws.physics.freq_count as usize;
    for rows in tally.lacking(step, 0..tally.states.len()) {
        let is_exposed = tally.states[rows.clone()].iter().any(|state| state.exposure > 0.0);
        let energies = if is_exposed { executor.energies(rows.clone())? } else { vec![0.0; rows.len()] };
        for (row, energy) in rows.zip(energies) {
            let state = &mut tally.states[row];
            if state.exposure * freq_count as f64 > settings.most_exposure * energy {
                executor.restore(row, &bytemuck::zeroed_vec(freq_count))?;
                state.steps = step + 1;
            } else {
                state.steps = u64::MAX;
            }
        }
    }
    Ok(())
}
