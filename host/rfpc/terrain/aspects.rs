//! Finds the pulses at which a terrain's shadows are cast anew.

use crate::rfpc::model::Viewpoint;
use glam::DVec3;

/// Divides so many pulses into aspects, and returns the first pulse of each but the first.
///
/// An aspect lasts while each antenna's look direction stays within `step_deg` of that at its first pulse. The
/// direction is taken from two places in the box from `low` to `high`: its centre, and its point nearest to
/// the antenna, from which the direction turns fastest.
pub(super) fn aspect_starts(
    pulse_count: usize,
    viewpoint: &dyn Fn(usize) -> Viewpoint,
    [low, high]: [DVec3; 2],
    step_deg: f64,
) -> Vec<usize> {
    let (chord, centre) = (2.0 * (step_deg.to_radians() / 2.0).sin(), low.midpoint(high));
    let has_turned = |first: DVec3, antenna: DVec3| {
        let from = |place: DVec3| {
            let [then, now] = [first, antenna].map(|position| (position - place).normalize_or_zero());
            then.distance(now) > chord
        };
        // Both places are at the box's middle height, because an aircraft may fly below the summits.
        from(centre) || from(first.clamp(low, high).with_z(centre.z))
    };
    let (mut starts, mut first) = (Vec::new(), viewpoint(0));
    for pulse in 1..pulse_count {
        let now = viewpoint(pulse);
        if first.antennas().zip(now.antennas()).any(|(first, antenna)| has_turned(first, antenna)) {
            starts.push(pulse);
            first = now;
        }
    }
    starts
}
