//! Bridges the gaps in a series of state vectors, such as a GNSS receiver's dropouts.
//!
//! A polynomial through the nearest vectors magnifies their noise in a gap: a centimetre at 10 Hz becomes metres
//! in two seconds. Vectors that lie as far apart as the gap is long do not, but they miss the turns in between.
//! So the record itself decides. Stretches as long as the gap are hidden near it, each [`Stencil`] is tried on
//! them, and the one that recovers them best is used. Its worst miss also says how good the bridge is.

use super::ephemeris::{Ephemeris, Stencil};
use std::ops::Range;

/// An interval is a gap if it is this many times as long as is usual about it. One lost vector is not.
const GAP: f64 = 2.5;
/// So many stretches are hidden on each side of a gap. A stencil needs a few that it fits.
const TRIALS: usize = 16;
const MIN_TRIALS: usize = 6;
/// The real gap is one more sample of the misses, and the stencil was chosen for doing well on the others.
const MARGIN: f64 = 2.0;

/// A gap, and how well it is bridged.
pub(super) struct Gap {
    /// The times of the vectors on either side.
    pub times_s: [f64; 2],
    /// How far off the path may be. It is `None` if the record is too short to try.
    pub doubt_m: Option<f64>,
    /// Whether the bridge differs from the polynomial through the nearest vectors.
    pub is_widened: bool,
}

/// Bridges the gaps that lie within these times. Those that the nearest vectors bridge to within `enough_m`
/// stay as they are, and are not returned.
pub(super) fn bridge(path: &mut Ephemeris, [from_s, to_s]: [f64; 2], enough_m: f64) -> Vec<Gap> {
    let mut gaps = Vec::new();
    for next in path.next_after(from_s).max(1)..=path.next_after(to_s).min(path.len() - 1) {
        if !is_gap(path, next) {
            continue;
        }
        let times_s = [next - 1, next].map(|i| path.time_s(i));
        let middle_s = times_s[0].midpoint(times_s[1]);
        let trials = trials(path, next);
        let judge = |stencil: Stencil| {
            let stencil = stencil.within(next - 1..next, path.len());
            let doubt_m = path.across(next - 1..next, stencil, middle_s).doubt_m;
            (stencil, worst_miss_m(path, stencil, &trials), doubt_m)
        };
        let (_, nearest_miss_m, _) = judge(Stencil::NEAREST);
        if nearest_miss_m.map_or_else(|| path.doubt_m(middle_s), |miss_m| MARGIN * miss_m) <= enough_m {
            continue;
        }
        let strides = (0..24).map(|power| 1 << power).take_while(|&stride| stride < path.len());
        let stencils =
            strides.flat_map(|stride| (2..=4).map(move |count| Stencil { stride, counts: [count; 2] }));
        // A stencil that could be tried is better than any that could not.
        let rank = |&(_, miss_m, doubt_m): &(Stencil, Option<f64>, f64)| {
            (miss_m.is_none(), miss_m.unwrap_or(doubt_m))
        };
        let best = (stencils.map(judge).filter(|(stencil, ..)| stencil.len() >= 4))
            .min_by(|a, b| rank(a).partial_cmp(&rank(b)).unwrap_or(std::cmp::Ordering::Equal));
        let best = best.filter(|_| !path.uses_velocities());
        if let Some((stencil, ..)) = best {
            path.set_bridge(next, stencil);
        }
        // The last term of the polynomial shows a turn in the gap that the trials know nothing of.
        let doubt_m = best.and_then(|(_, miss_m, doubt_m)| Some((MARGIN * miss_m?).max(doubt_m)));
        gaps.push(Gap {
            times_s,
            doubt_m,
            is_widened: best.is_some_and(|(stencil, ..)| stencil != Stencil::NEAREST),
        });
    }
    gaps
}

/// Whether the interval before a vector is a gap, beside the median of the nine about it.
fn is_gap(path: &Ephemeris, next: usize) -> bool {
    let interval_s = |next: usize| path.time_s(next) - path.time_s(next - 1);
    let mut about: Vec<_> =
        (next.saturating_sub(4).max(1)..path.len().min(next + 5)).map(interval_s).collect();
    about.sort_by(f64::total_cmp);
    interval_s(next) > GAP * about[(about.len() - 1) / 2]
}

/// Stretches near a gap that are as long as it is. Each runs from the vector before those that it hides to the
/// one after them.
fn trials(path: &Ephemeris, next: usize) -> Vec<Range<usize>> {
    let (from_s, to_s) = (path.time_s(next - 1), path.time_s(next));
    let length_s = to_s - from_s;
    let starts_s = (0..TRIALS).flat_map(|i| {
        let away_s = length_s * i as f64 / 2.0;
        [from_s - length_s - away_s, to_s + away_s]
    });
    let stretch = |start_s: f64| {
        // A hundredth of slack keeps a rounded time from adding a vector.
        let first = path.next_after(start_s + length_s / 100.0).checked_sub(1)?;
        let last = path.next_after(path.time_s(first) + length_s * 0.99);
        let is_like = last < path.len() && path.time_s(last) - path.time_s(first) < 1.5 * length_s;
        (is_like && last > first + 1).then_some(first..last)
    };
    let mut stretches: Vec<_> = starts_s.filter_map(stretch).collect();
    stretches.sort_by_key(|stretch| stretch.start);
    stretches.dedup();
    stretches
}

/// The most by which a stencil misses a hidden vector, if it fits enough of the trials.
fn worst_miss_m(path: &Ephemeris, stencil: Stencil, trials: &[Range<usize>]) -> Option<f64> {
    let fitting = trials.iter().filter(|&trial| stencil.within(trial.clone(), path.len()) == stencil);
    let misses_m = fitting.clone().flat_map(|trial| {
        let hidden = (trial.start + 1..trial.end).step_by(trial.len().div_ceil(8));
        hidden
            .map(|i| path.across(trial.clone(), stencil, path.time_s(i)).position.distance(path.position(i)))
    });
    (fitting.count() >= MIN_TRIALS).then(|| misses_m.fold(0.0, f64::max))
}
