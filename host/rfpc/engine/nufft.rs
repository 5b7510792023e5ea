//! Adds one chunk of targets to some rows by the fast method: a non-uniform FFT (NUFFT) for each
//! pulse, or for a few nodes of each strip of the scene with interpolation between them.
//!
//! `fast` plans the subapertures from the chunk's bounding box alone, as if every target's amplitude
//! were smooth. Binning then counts the targets that are not, and this module corrects the plan. A
//! correction changes the time and the last bits, and never the accuracy. Its factors of 2 and 4 are
//! margins that were tuned, not derived: they halve a subaperture only for a clear gain.

use super::chunk::Chunk;
use super::executor::{Binned, Executor, Operands};
use super::fast::{Fast, Interpolation, Planner, SHORTEST, SubaperturePlan};
use super::tally::{Pausable, Tally};
use gpu::rfpc::bins::pass;
use std::ops::Range;

/// Which of the planner's pulses are wanted, and the executor's row for the first of them.
pub(super) struct Wanted {
    pub pulses: Range<usize>,
    pub first_row: usize,
}

impl Wanted {
    /// Those that are among `pulses`.
    fn among(&self, pulses: &Range<usize>) -> Self {
        let start = self.pulses.start.max(pulses.start);
        Self {
            pulses: start..self.pulses.end.min(pulses.end),
            first_row: self.first_row + start - self.pulses.start,
        }
    }

    pub fn rows(&self) -> Range<usize> {
        self.first_row..self.first_row + self.pulses.len()
    }
}

/// The numbers of the two steps that add a chunk to a row.
#[derive(Clone, Copy)]
pub(super) struct ChunkSteps {
    /// Adds the targets that are interpolated, if there are any.
    pub strips: u64,
    /// Adds all the others.
    pub rest: u64,
    /// The chunk's share of all the targets.
    pub share: f64,
}

impl ChunkSteps {
    /// `number` is the chunk's among those of all sources.
    pub fn new(number: usize, share: f64) -> Self {
        Self { strips: 2 * number as u64, rest: 2 * number as u64 + 1, share }
    }
}

/// What came of a subaperture.
enum Outcome {
    Added,
    /// Nothing was added, because its halves promise to be cheaper.
    Halved([Range<usize>; 2]),
}

/// The adding of one chunk.
pub(super) struct Addition<'a> {
    pub fast: &'a Fast,
    pub operands: &'a Operands<'a>,
    pub chunk: &'a Chunk,
    pub steps: ChunkSteps,
}

impl Addition<'_> {
    /// Adds the chunk to those of the wanted pulses that lack it.
    pub fn add(
        &self,
        executor: &mut dyn Executor,
        planner: &mut Planner,
        wanted: &Wanted,
        tally: &mut Tally,
    ) -> Pausable<()> {
        let Self { fast, operands, chunk, steps } = *self;
        let (mut plans, _) = planner.plan(fast, chunk, 0..planner.apcs.len());
        while let Some(plan) = plans.pop() {
            let wanted = wanted.among(&plan.pulses);
            if wanted.pulses.is_empty() || !tally.lacks(steps.rest, wanted.rows()) {
                continue;
            }
            operands.monitor.check()?;
            if let Outcome::Halved(halves) = self.add_subaperture(executor, &plan, &wanted, tally)? {
                plans.extend(halves.into_iter().flat_map(|half| planner.plan(fast, chunk, half).0));
            }
        }
        Ok(())
    }

    /// Interpolates the smooth targets if that pays, and evaluates all others at every pulse.
    fn add_subaperture(
        &self,
        executor: &mut dyn Executor,
        plan: &SubaperturePlan,
        wanted: &Wanted,
        tally: &mut Tally,
    ) -> Pausable<Outcome> {
        let Self { fast, operands, chunk, steps } = *self;
        let (costs, halves) = (&fast.costs, fast.halves(&plan.pulses));
        let cost_of_pairs = |targets: u32| plan.cost * targets as f64 / chunk.live as f64;
        let mut pass = if plan.binning.is_pairwise { pass::EVERY } else { pass::ALL };

        if let Some(interpolation) = &plan.interpolation {
            let mut smooth = executor.bin(operands, &interpolation.binning, pass::SMOOTH)?;
            let counts = smooth.counts();
            let halves_if_dearer = |targets: u32, times: f64| {
                let is_dearer = cost_of_pairs(targets) > times * interpolation.cost;
                halves.clone().filter(|_| plan.pulses.len() >= 2 * SHORTEST && is_dearer)
            };
            // Over half the pulses, about half as many targets meet an edge of the gate or the beam.
            if let Some(halves) = halves_if_dearer(counts.hard, 2.0) {
                return Ok(Outcome::Halved(halves));
            }
            if cost_of_pairs(counts.taken) > interpolation.cost {
                if self.add_strips(&mut *smooth, plan, interpolation, wanted, tally)? {
                    pass = pass::PENDING;
                } else if let Some(halves) = halves_if_dearer(counts.taken, 4.0) {
                    return Ok(Outcome::Halved(halves));
                }
            }
            if counts.hard == 0 && (pass == pass::PENDING || counts.taken == 0) {
                return tally.skip(steps.rest, wanted.rows(), steps.share).map(|()| Outcome::Added);
            }
        }

        let mut rest = executor.bin(operands, &plan.binning, pass)?;
        let counts = rest.counts();
        // Over half the pulses, fewer targets leave the interval of their polynomial and need f64.
        let f64_cost = counts.hard as f64 * plan.pulses.len() as f64 * costs.f64_pair;
        let is_worth_halving = f64_cost > 4.0 * costs.of_pass(chunk.live) + plan.cost / 4.0;
        if let Some(halves) = halves.filter(|_| pass == pass::ALL && is_worth_halving) {
            return Ok(Outcome::Halved(halves));
        }
        if counts.taken == 0 {
            return tally.skip(steps.rest, wanted.rows(), steps.share).map(|()| Outcome::Added);
        }
        let in_f64 = counts.hard as f64 / counts.taken as f64;
        let pair_ns = plan.binning.pair_cost(costs) + in_f64 * costs.f64_pair;
        let group_len = rest.group_len(counts.taken as f64 * pair_ns + costs.transform);
        let add = |rows| rest.add_pairs(rows, pair_ns);
        tally.add_in_groups(steps.rest, wanted.rows(), steps.share, group_len, add).map(|()| Outcome::Added)
    }

    /// Interpolates the smooth targets into the wanted rows that lack them, unless their echo is unsteady.
    /// Says whether the rows hold them. The strips' limit of memory keeps this to a second or two.
    fn add_strips(
        &self,
        smooth: &mut dyn Binned,
        plan: &SubaperturePlan,
        interpolation: &Interpolation,
        wanted: &Wanted,
        tally: &mut Tally,
    ) -> Pausable<bool> {
        let pair_ns = interpolation.binning.pair_cost(&self.fast.costs);
        let lacking = tally.lacking(self.steps.strips, wanted.rows());
        if lacking.is_empty() {
            // The rows may have had this step from a half of the subaperture, so the echo is judged again.
            return Ok(smooth.add_strips(interpolation, 0, 0..0, pair_ns)?);
        }
        for rows in lacking {
            let start = wanted.pulses.start + (rows.start - wanted.first_row) - plan.pulses.start;
            if !smooth.add_strips(interpolation, start, rows.clone(), pair_ns)? {
                return Ok(false);
            }
            *tally.interpolated_pairs += rows.len() as u64 * smooth.counts().taken as u64;
            tally.record(self.steps.strips, rows, 0.0)?;
        }
        Ok(true)
    }
}
