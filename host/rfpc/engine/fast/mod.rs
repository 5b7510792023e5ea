//! The fast method: a non-uniform FFT for each pulse, or for a few pulses of each strip of the scene.
//! docs/rfpc-method.md explains it.

mod bound;
mod curve;
mod cuts;
mod layout;
mod plan;
mod stretch;
mod window;

pub(super) use curve::SHORTEST;
pub(super) use cuts::cuts;
pub(super) use layout::Layout;
pub(super) use plan::{Shortcut, Track};
pub(super) use window::Window;

use super::chunk::Chunk;
use super::costs::Costs;
use super::laws::Laws;
use super::processor::{Processor, Taken};
use crate::Result;
use gpu::rfpc::bins::pass;
use gpu::rfpc::interpolate::NODES;
use gpu::rfpc::pair::Eye;
use plan::Leg;
use std::ops::Range;
use std::sync::Arc;

/// Errors of interpolation follow the strongest node, and a pulse is judged by its own norm. So no
/// node may have less energy than the strongest over this.
const DEEPEST_DIP: f64 = 64.0;

/// All that the method's choices depend on, besides the pulses and the targets.
pub(super) struct Fast {
    pub laws: Arc<Laws>,
    pub window: Window,
    /// For a lattice: see `Chunk::is_regular`. It has the same period and weights.
    pub fine_window: Window,
    pub costs: Costs,
    pub tolerance: f64,
    /// Whether the shortcut is tried.
    pub interpolates: bool,
    /// The memory that a strip takes with so many frequencies, and that all of a leg's may take.
    pub strip_bytes: fn(&Layout, usize) -> usize,
    pub shortcut_bytes: usize,
}

/// The pulses of a run that are wanted, and the processor's row for the first of them.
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

/// What came of a leg.
enum Outcome {
    /// It was added, with so many of the targets interpolated.
    Added { interpolated: usize },
    /// Nothing was added, because its halves promise to be cheaper.
    Halved([Range<usize>; 2]),
}

impl Fast {
    /// Adds the selected chunk to the wanted pulses of a track. `done` is told of each leg's count
    /// of pulses, and of the targets that were interpolated at them.
    pub fn add(
        &self,
        processor: &mut dyn Processor,
        track: &mut Track,
        chunk: &Chunk,
        wanted: &Wanted,
        mut done: impl FnMut(usize, usize),
    ) -> Result<()> {
        let (mut legs, _) = track.plan(self, chunk, 0..track.eyes.len());
        while let Some(leg) = legs.pop() {
            let wanted = wanted.among(&leg.pulses);
            if wanted.pulses.is_empty() {
                continue;
            }
            match self.add_leg(processor, track.eyes, &leg, chunk, &wanted)? {
                Outcome::Added { interpolated } => done(wanted.pulses.len(), interpolated),
                Outcome::Halved(halves) => {
                    legs.extend(halves.into_iter().flat_map(|h| track.plan(self, chunk, h).0))
                }
            }
        }
        Ok(())
    }

    /// The plan assumed that every target is smooth. Here they are counted, and the plan corrected.
    fn add_leg(
        &self,
        processor: &mut dyn Processor,
        eyes: &[Eye],
        leg: &Leg,
        chunk: &Chunk,
        wanted: &Wanted,
    ) -> Result<Outcome> {
        let halves = self.halves(&leg.pulses);
        let cost_of_pairs = |targets: u32| leg.cost * targets as f64 / chunk.live as f64;
        let mut interpolated = 0;

        if let Some(shortcut) = &leg.shortcut {
            let census = processor.classify(&shortcut.layout.bins(pass::SMOOTH))?;
            // Over half the leg, about half as many targets meet an edge.
            let halves = halves.clone().filter(|_| leg.pulses.len() >= 2 * SHORTEST);
            if let Some(halves) = halves.clone().filter(|_| cost_of_pairs(census.hard) > 2.0 * shortcut.cost)
            {
                return Ok(Outcome::Halved(halves));
            }
            if cost_of_pairs(census.taken) > shortcut.cost {
                if is_steady(&processor.sum_strips(shortcut, self.taken(&shortcut.layout, census.taken, 0))?)
                {
                    processor.add_strips(shortcut, wanted.pulses.start - leg.pulses.start, wanted.rows())?;
                    interpolated = census.taken as usize;
                } else if let Some(halves) =
                    halves.filter(|_| cost_of_pairs(census.taken) > 4.0 * shortcut.cost)
                {
                    return Ok(Outcome::Halved(halves));
                }
            }
            if census.hard == 0 && interpolated == census.taken as usize {
                return Ok(Outcome::Added { interpolated });
            }
        }

        let pass = if interpolated > 0 { pass::PENDING } else { pass::ALL };
        let census = processor.classify(&leg.layout.bins(pass))?;
        let careful_cost = census.hard as f64 * leg.pulses.len() as f64 * self.costs.careful_pair;
        let is_worth_halving = careful_cost > 4.0 * self.costs.of_pass(chunk.live) + leg.cost / 4.0;
        if let Some(halves) = halves.filter(|_| pass == pass::ALL && is_worth_halving) {
            return Ok(Outcome::Halved(halves));
        }
        if census.taken > 0 {
            processor.add_pairs(
                &leg.layout,
                self.taken(&leg.layout, census.taken, census.hard),
                wanted.rows(),
                &eyes[wanted.pulses.clone()],
            )?;
        }
        Ok(Outcome::Added { interpolated })
    }

    fn taken(&self, layout: &Layout, count: u32, delicate: u32) -> Taken {
        let careful = delicate as f64 / count as f64 * self.costs.careful_pair;
        Taken { count: count as usize, pair_ns: layout.pair_cost(&self.costs) + careful }
    }

    /// Two legs in place of one, unless its pulses are all worked on side by side.
    fn halves(&self, pulses: &Range<usize>) -> Option<[Range<usize>; 2]> {
        let middle = pulses.start + (pulses.len() / 2).next_multiple_of(self.costs.lanes);
        (pulses.len() > self.costs.lanes).then_some([pulses.start..middle, middle..pulses.end])
    }

    fn window_for(&self, chunk: &Chunk) -> &Window {
        if chunk.is_regular() { &self.fine_window } else { &self.window }
    }

    fn cells_per_m(&self) -> f64 {
        self.laws.physics.step_turns_per_m.abs() * self.window.period as f64
    }
}

/// Whether the echo is about as strong at every node, from `energies[strip][node]`.
fn is_steady(energies: &[f64]) -> bool {
    let of_nodes: [f64; NODES] = std::array::from_fn(|node| energies[node..].iter().step_by(NODES).sum());
    let strongest = of_nodes.into_iter().fold(0.0, f64::max);
    of_nodes.into_iter().all(|energy| strongest <= DEEPEST_DIP * energy)
}
