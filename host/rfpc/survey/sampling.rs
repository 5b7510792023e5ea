//! Chooses the pulses and the targets from which a survey is made.

use glam::{DVec3, Vec3Swizzles};
use rayon::prelude::*;
use std::hint::select_unpredictable;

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

/// The least and the greatest corner of the box around some points. Both are 0 if there are none.
pub(crate) fn box_around(points: &[DVec3]) -> [DVec3; 2] {
    let Some(&first) = points.first() else { return [DVec3::ZERO; 2] };
    points.iter().fold([first; 2], |[low, high], &point| [low.min(point), high.max(point)])
}

/// The targets, or if they are many, the lowest and the highest in each cell of a grid over their box.
pub(super) fn thinned(targets: Vec<DVec3>, [low, high]: [DVec3; 2]) -> Vec<DVec3> {
    if targets.len() <= 2 * GRID_CELLS * GRID_CELLS {
        return targets;
    }
    let cell_of = |target: &DVec3| {
        let cell = ((target.xy() - low.xy()) / (high - low).xy() * (GRID_CELLS - 1) as f64 + 0.5).as_uvec2();
        cell.x as usize * GRID_CELLS + cell.y as usize
    };
    let numbers: Vec<_> = targets.par_iter().with_min_len(GRID_CELLS * GRID_CELLS / 2).map(cell_of).collect();
    let mut cells = vec![None; GRID_CELLS * GRID_CELLS];
    for (number, target) in numbers.into_iter().zip(&targets) {
        let [lowest, highest] = cells[number].get_or_insert([target; 2]);
        *lowest = select_unpredictable(target.z < lowest.z, target, lowest);
        *highest = select_unpredictable(target.z >= highest.z, target, highest);
    }
    cells.into_iter().flatten().flatten().copied().collect()
}
