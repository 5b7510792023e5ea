//! The timing diagram: at each incidence, the PRFs at which the ground's echo arrives during a pulse, or with the
//! nadir's. For the delay t, and with the symbols of `PulseTiming`, band k has
//!
//! ```text
//! transmit:  k / (t + T)       <  PRF  <  k / (t - T)
//! nadir:     k / (t - tn + T)  <  PRF  <  k / (t - tn - T)
//! ```

use super::report::{BlindBand, TimingDiagram};
use super::swath::{CrossTrack, Swath};
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::rfpc::survey::{Interval, PulseTiming};

/// The rest of these are choices of what to show. The bands are given at so many incidences.
const ROWS: usize = 97;

/// The diagram reaches so many degrees beyond the swath, but no more than so many times c / (2 PRF).
const MARGIN_DEG: f64 = 10.0;
const MARGIN_INTERVALS: f64 = 3.0;

/// It reaches this share of the PRF to each side, but no more than so many transmit bands.
const PRF_SHARE: f64 = 0.4;
const BANDS_EACH_SIDE: f64 = 4.0;

/// It has at most so many bands of each kind, which are those nearest to the task's PRF.
const MOST_BANDS: f64 = 100.0;

pub fn diagram(line: &CrossTrack, swath: &Swath, timing: &PulseTiming) -> TimingDiagram {
    let (prf_hz, length_s, [near_m, far_m]) = (timing.prf_hz, timing.length_s, swath.ends_m);
    let margin_m = MARGIN_INTERVALS * LIGHT_M_PER_S / (2.0 * prf_hz);
    let [first_m, last_m] = [(near_m, -1.0), (far_m, 1.0)].map(|(edge_m, side)| {
        let own_deg = line.incidence_deg(edge_m);
        let by_angle =
            line.until(|m| line.incidence_deg(m) < (own_deg + side * MARGIN_DEG).min(own_deg.midpoint(90.0)));
        let by_range = line.until(|m| line.range_m(m) < line.range_m(edge_m) + side * margin_m);
        if side < 0.0 { by_angle.max(by_range) } else { by_angle.min(by_range) }
    });
    let places_m = (0..ROWS).map(|row| first_m + (last_m - first_m) * row as f64 / (ROWS - 1) as f64);
    let ranges_m = Vec::from_iter(places_m.clone().map(|m| line.range_m(m)));
    let delay_s = |range_m: f64| 2.0 * range_m / LIGHT_M_PER_S;

    let (is_eclipsed, has_nadir_echo) = (timing.is_eclipsed(), timing.has_nadir_echo());
    let [below_hz, above_hz] = if is_eclipsed || has_nadir_echo { timing.nearest_hz() } else { [None; 2] };
    let own_s = delay_s(line.range_m(near_m));
    let in_flight = own_s * prf_hz;
    let share = PRF_SHARE.min(BANDS_EACH_SIDE / in_flight);
    // A radar that hears each echo before its next pulse is shown the first band, however far off that is.
    let shown_hz =
        if in_flight < 1.0 { [0.0, 1.25 / own_s] } else { [1.0 - share, 1.0 + share].map(|k| k * prf_hz) };
    let marks_hz = [below_hz.map(|hz| 0.95 * hz), above_hz.map(|hz| 1.05 * hz)].into_iter().flatten();
    let [low_hz, high_hz] = Interval::from_iter(marks_hz.chain(shown_hz)).ends().unwrap_or(shown_hz);

    let bands = |[least_s, most_s]: [f64; 2]| {
        let lag_s = |range_m: f64| {
            [delay_s(range_m) - least_s + length_s, (delay_s(range_m) - most_s - length_s).max(0.0)]
        };
        let own = (own_s - least_s) * prf_hz;
        let first = (lag_s(ranges_m[0])[1] * low_hz).max(own - MOST_BANDS / 2.0).ceil().max(1.0);
        let last = (lag_s(ranges_m[ROWS - 1])[0] * high_hz).min(first + MOST_BANDS - 1.0);
        let band = |order: u64| {
            let edge_hz = |s: f64| (order as f64 / s.max(0.0)).clamp(low_hz, high_hz);
            BlindBand { order, prf_hz: ranges_m.iter().map(|&m| lag_s(m).map(edge_hz)).collect() }
        };
        Vec::from_iter((first as u64..=last as u64).map(band))
    };
    let nadirs_s = Interval::from_iter(timing.nadirs_s.iter().flatten().copied()).ends();
    TimingDiagram {
        pulses_in_flight: in_flight as u64,
        is_eclipsed,
        has_nadir_echo,
        lower_prf_hz: below_hz,
        higher_prf_hz: above_hz,
        prf_hz: [low_hz, high_hz],
        incidence_deg: places_m.map(|m| line.incidence_deg(m)).collect(),
        transmit: if timing.is_blanked { bands([0.0; 2]) } else { Vec::new() },
        nadir: nadirs_s.map(bands).unwrap_or_default(),
        range_m: ranges_m,
    }
}
