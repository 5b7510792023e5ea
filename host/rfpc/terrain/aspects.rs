//! Finds the pulses at which a terrain's shadows are cast anew.

use crate::rfpc::model::Track;
use glam::DVec3;

/// Divides a track into aspects, and returns the first pulse of each but the first.
///
/// An aspect lasts while the look direction stays within `step_deg` of that at its first pulse. The
/// direction is taken from two places in the box from `low` to `high`: its centre, and its point nearest to
/// the antenna, from which the direction turns fastest.
pub(super) fn aspect_starts(track: &dyn Track, [low, high]: [DVec3; 2], step_deg: f64) -> Vec<usize> {
    let chord = 2.0 * (step_deg.to_radians() / 2.0).sin();
    let (mut starts, mut first) = (Vec::new(), track.pulse(0).position);
    for pulse in 1..track.len() {
        let antenna = track.pulse(pulse).position;
        let turned = |seen_from: DVec3| {
            let [then, now] = [first, antenna].map(|position| (position - seen_from).normalize_or_zero());
            then.distance(now) > chord
        };
        // Both places are at the box's middle height, because an aircraft may fly below the summits.
        let centre = low.midpoint(high);
        if turned(centre) || turned(first.clamp(low, high).with_z(centre.z)) {
            starts.push(pulse);
            first = antenna;
        }
    }
    starts
}
