//! Recognises a beam that is steered along the track, as in a sliding spotlight or TOPS, from the pulses' axes.
//!
//! Such a beam's squint changes, which a stripmap's does not. And it turns about a pivot that is well above or
//! below the scene, where a spotlight's is in it. If the antenna moves by dp while its boresight Z changes by dZ,
//! the pivot lies along Z at the distance
//!
//! ```text
//! -dp.dZ / |dZ|^2
//! ```

use super::sampling::sampled_pulses;
use crate::rfpc::model::Track;
use glam::DVec3;
use rayon::prelude::*;

/// So many pulses are judged. The count of steps between them is prime, so that they do not keep time with bursts.
const SAMPLED_PULSES: usize = 258;

/// Steering that is slower than this share of a spotlight's is none. Nor is a pivot off the scene unless it is so
/// by this share of the antenna's height. It is a chosen margin.
const MARGIN: f64 = 0.02;

/// The share of the sampled pulses that must be steered the same way. The others may end a burst. An aircraft that
/// yaws to and fro falls short of it.
const MOST: f64 = 0.75;

/// The way in which a track's beam is steered: 1 forwards and -1 backwards. `None` if it is fixed to the platform
/// or follows a point of the scene, whose box has these corners.
pub(super) fn steering_sign(track: &dyn Track, [low, high]: [DVec3; 2]) -> Option<f64> {
    let sign = |first: usize| {
        let pulses = [0, 1, 2].map(|i| track.pulse(first + i));
        let [from, to] = [pulses[0].unit_axes()?.z_axis, pulses[1].unit_axes()?.z_axis];
        let [step, next] = [0, 1].map(|i| pulses[i + 1].position - pulses[i].position);
        let (position, turn) = (pulses[0].position, to - from);
        let squint_change = to.dot(next.try_normalize()?) - from.dot(step.try_normalize()?);
        let range_m = (low.midpoint(high) - position).dot(from).abs();
        let is_steered = squint_change.abs() * range_m > MARGIN * step.length();
        let pivot = position - from * (step.dot(turn) / turn.length_squared());
        let is_off_scene =
            (low.z - pivot.z).max(pivot.z - high.z) > MARGIN * (position.z - low.z.midpoint(high.z)).abs();
        (is_steered && is_off_scene).then(|| squint_change.signum())
    };
    let signs: Vec<_> = sampled_pulses(track.len().saturating_sub(2), SAMPLED_PULSES).map(sign).collect();
    let count = |sign: f64| signs.iter().filter(|&&found| found == Some(sign)).count() as f64;
    [1.0, -1.0].into_iter().find(|&sign| count(sign) > MOST * signs.len() as f64)
}
