//! Chooses the pulses and the targets from which a survey is made.

use glam::DVec3;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// This many pulses are sampled, evenly from the first to the last. The count is chosen to be cheap, and is
/// odd so that the middle pulse is among them.
pub(crate) const SAMPLED_PULSES: usize = 65;

/// Apertures and bursts are found to one part in so many of the track.
pub(super) const FINELY_SAMPLED_PULSES: usize = 1 << 16;

/// A large sample of targets is thinned to the lowest and the highest in each cell of a square grid with
/// this many cells a side. It is a chosen limit on the survey's work.
const GRID_CELLS: usize = 64;

/// How many pulses to sample under a beam that is steered, and so passes over a small scene in a few. It is as many
/// as the work on the largest sample of targets allows.
pub(super) fn steered_pulses(targets: usize) -> usize {
    (SAMPLED_PULSES * 2 * GRID_CELLS * GRID_CELLS / targets.max(1))
        .clamp(SAMPLED_PULSES, FINELY_SAMPLED_PULSES)
}

/// At most `count` of the numbers below `len`, spread evenly from the first to the last.
pub(crate) fn sampled_pulses(len: usize, count: usize) -> impl IndexedParallelIterator<Item = usize> + use<> {
    let count = count.min(len);
    (0..count).into_par_iter().map(move |i| i * (len - 1) / (count - 1).max(1))
}

/// The targets, or if they are many, the lowest and the highest in each cell of a grid over their box.
pub(super) fn thinned(targets: Vec<DVec3>, [low, high]: [DVec3; 2]) -> Vec<DVec3> {
    if targets.len() <= 2 * GRID_CELLS * GRID_CELLS {
        return targets;
    }
    let mut cells = BTreeMap::new();
    for target in targets {
        let cell = ((target - low) / (high - low) * (GRID_CELLS - 1) as f64).round().as_uvec3();
        let [lowest, highest] = cells.entry([cell.x, cell.y]).or_insert([target; 2]);
        if target.z < lowest.z {
            *lowest = target;
        } else if target.z >= highest.z {
            *highest = target;
        }
    }
    cells.into_values().flatten().collect()
}
