//! The aspects from which a source of targets is seen.
//!
//! Terrain casts other shadows as the antennas move. Finding them for every pulse would be slow, so
//! the track is cut into aspects: consecutive pulses that see the terrain from nearly one direction,
//! and that all get the shadows of their middle pulse. A source with no shadows has a single aspect.

use glam::DVec3;
use std::collections::BTreeSet;
use std::ops::Range;

/// Shadows are cast again once something that moves may have gone this far, but not more often than at every so many
/// pulses. Both are choices.
const SHADOW_STEP_M: f64 = 10.0;
const SHORTEST_ASPECT: usize = 32;

/// Where the antennas are when shadows are cast, and when that is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Viewpoint {
    pub transmitter: DVec3,
    /// `None` if it is at the same place. A target that is hidden from either adds nothing.
    pub receiver: Option<DVec3>,
    pub time_s: f64,
}

impl Viewpoint {
    /// The positions of its one or two antennas.
    pub fn antennas(&self) -> impl Iterator<Item = DVec3> + use<> {
        [self.transmitter].into_iter().chain(self.receiver)
    }
}

/// The first pulses of some aspects in order, with more where something that moves at this speed needs them.
pub(crate) fn with_movement(
    starts: impl IntoIterator<Item = usize>,
    speed_m_per_s: f64,
    pulse_count: usize,
    viewpoint: &dyn Fn(usize) -> Viewpoint,
) -> Vec<usize> {
    let mut starts = BTreeSet::from_iter(starts);
    if speed_m_per_s > 0.0 {
        let mut since_s = viewpoint(0).time_s;
        for pulse in (SHORTEST_ASPECT..pulse_count).step_by(SHORTEST_ASPECT) {
            let time_s = viewpoint(pulse).time_s;
            if (time_s - since_s).abs() * speed_m_per_s >= SHADOW_STEP_M {
                starts.insert(pulse);
                since_s = time_s;
            }
        }
    }
    starts.into_iter().collect()
}

pub(crate) struct Aspects {
    /// The first pulse of each aspect, and then the count of pulses.
    starts: Vec<usize>,
    /// The pulse from which each casts its shadows.
    middles: Vec<usize>,
}

impl Aspects {
    /// Of so many pulses, the first aspect starts at 0, and the others at `later_starts`, which ascend.
    pub fn new(pulse_count: usize, later_starts: impl IntoIterator<Item = usize>) -> Self {
        let starts = Vec::from_iter([0].into_iter().chain(later_starts).chain([pulse_count]));
        Self { middles: starts.array_windows().map(|&[start, end]| start.midpoint(end)).collect(), starts }
    }

    /// The same aspects among `count` rows, if a pulse's first row is its `row`. Those with no row are left out, and
    /// the middles are still pulses.
    pub(super) fn renumbered(&self, count: usize, row: impl Fn(usize) -> usize) -> Self {
        let starts = Vec::from_iter(self.starts[1..self.middles.len()].iter().map(|&pulse| row(pulse)));
        let starts = [&[0], &starts[..], &[count]].concat();
        let kept = starts.array_windows().zip(&self.middles).filter(|([start, end], _)| start < end);
        let (mut starts, middles): (Vec<_>, _) = kept.map(|(&[start, _], &middle)| (start, middle)).unzip();
        starts.push(count);
        Self { starts, middles }
    }

    /// The number of a pulse's aspect.
    pub fn of(&self, pulse: usize) -> usize {
        self.starts.partition_point(|&start| start <= pulse) - 1
    }

    pub fn pulses(&self, aspect: usize) -> Range<usize> {
        self.starts[aspect]..self.starts[aspect + 1]
    }

    /// The pulse from which an aspect's shadows are cast.
    pub(super) fn middle(&self, aspect: usize) -> usize {
        self.middles[aspect]
    }
}
