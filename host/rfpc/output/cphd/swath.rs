//! The delays TOA1 and TOA2, between which a vector has whole echoes. They count from that of the scene's reference
//! point.
//!
//! A phase history has every delay, so its swath is as long as the standard allows, and centred on the targets. That of
//! raw samples is the receive window's. The window stays put, so its delays change as the reference point's does.

use crate::rfpc::model::LIGHT_M_PER_S;
use crate::rfpc::output::nga::collection::Collection;
use crate::rfpc::survey::hull;
use rayon::prelude::*;

/// The standard asks that the period in delay, 1 / step, be at least 1.2 times the declared swath. The
/// extra millionth keeps that true after rounding.
const FREQUENCY_OVERSAMPLING: f64 = 1.200_001;

/// The delays of all the vectors of a channel.
#[derive(Clone, Copy)]
pub struct Swath {
    /// The earliest and the latest.
    pub delays_s: [f64; 2],
    /// Whether every vector has those.
    pub is_fixed: bool,
}

impl Swath {
    pub fn of(collection: &Collection, channel: usize) -> Self {
        let (task, first_s) = (&collection.task, delays_s(collection, channel, 0));
        let pulses = 0..task.window.map_or(0, |_| task.pulse_count());
        let each = pulses.into_par_iter().map(|pulse| delays_s(collection, channel, pulse));
        each.map(|delays_s| Self { delays_s, is_fixed: delays_s == first_s }).reduce(
            || Self { delays_s: first_s, is_fixed: true },
            |a, b| Self { delays_s: hull(a.delays_s, b.delays_s), is_fixed: a.is_fixed && b.is_fixed },
        )
    }
}

/// TOA1 and TOA2 of one vector.
pub fn delays_s(Collection { task, middle_m, .. }: &Collection, channel: usize, pulse: usize) -> [f64; 2] {
    let longest_m = task.radar.period_m() / FREQUENCY_OVERSAMPLING;
    let (middle_m, length_m) = task.window.map_or((*middle_m, longest_m), |window| {
        let ([near, far], cell_m) = (window.swath_m, LIGHT_M_PER_S / (2.0 * window.waveform.bandwidth_hz));
        (near.midpoint(far) - task.reference_m(channel, pulse), (far - near).max(cell_m).min(longest_m))
    });
    [middle_m - length_m / 2.0, middle_m + length_m / 2.0].map(|m| 2.0 * m / LIGHT_M_PER_S)
}
