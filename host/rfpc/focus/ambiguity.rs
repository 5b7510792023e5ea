//! Warns of a grid on which targets appear more than once.
//!
//! Frequencies that are a step apart cannot tell ranges that differ by the range period, c / (2 step). Pulses cannot tell
//! two points whose ranges change from one pulse to the next by amounts that are half a wavelength apart, since their Doppler
//! shifts then differ by the PRF. Only the pixels that a pulse serves count.

use super::aperture::Aperture;
use super::focuser::Focuser;
use super::grid::Grid;
use crate::Result;
use crate::rfpc::survey::{Interval, sampled_pulses};
use glam::DVec3;
use rayon::prelude::*;

/// So many pulses are judged, on so many pixels along each side. They are chosen to be cheap.
const PULSES: usize = 17;
const SIDE: usize = 33;

impl Focuser<'_> {
    /// Warnings if a grid is wider than the range period, or than the PRF allows.
    pub fn ambiguities(&self, grid: &Grid) -> Result<Vec<String>> {
        let pixels = grid.pixels(self.task)?;
        let [columns, rows] =
            [pixels.columns, pixels.rows].map(|len| sampled_pulses(len, SIDE).collect::<Vec<_>>());
        let places = rows.iter().flat_map(|&row| columns.iter().map(move |&column| (column, row)));
        let points = Vec::from_iter(places.filter_map(|(column, row)| pixels.position(column, row)));
        let (mut deepest, mut bands) = ([0.0, 1.0], 0.0_f64);
        for aperture in &self.apertures[self.channels()] {
            let (radar, [depth_m, spread_m]) = (&aperture.task.radar, spreads_m(aperture, &points));
            if radar.freq_count > 1 && depth_m / radar.period_m() > deepest[0] / deepest[1] {
                deepest = [depth_m, radar.period_m()];
            }
            bands = bands.max(2.0 * spread_m / radar.wavelength_m());
        }
        let [depth_m, period_m] = deepest;
        let in_range = (depth_m > period_m).then(|| {
            format!(
                "the extent ({depth_m:.1} m in range) is wider than the range period ({period_m:.1} m), so targets appear \
                 again that far nearer and farther: give a smaller extent"
            )
        });
        let in_azimuth = (bands > 1.0).then(|| {
            format!(
                "the extent is wider than the PRF allows: its Doppler band is {bands:.2} times the PRF, so targets appear \
                 again along the track: give a smaller extent, or a narrower beam"
            )
        });
        Ok(in_range.into_iter().chain(in_azimuth).collect())
    }
}

/// Among the points that a pulse serves, the spread of their ranges and that of their changes to the next pulse. Each is the
/// greatest at any pulse.
fn spreads_m(aperture: &Aperture, points: &[DVec3]) -> [f64; 2] {
    let (task, count) = (aperture.task, aperture.task.pulse_count());
    let of_pulse = |pulse: usize| {
        let ends = |pulse| {
            let antennas = task.reported(aperture.channel, pulse);
            [antennas.transmitter.position, antennas.receiver.position]
        };
        let range_m =
            |ends: [DVec3; 2], point: DVec3| point.distance(ends[0]).midpoint(point.distance(ends[1]));
        let (own, sweeps) = (ends(pulse), aperture.sweeps_at(pulse));
        let is_served = |&&point: &&DVec3| {
            let across: f64 = (0..2).map(|end| sweeps[end].dot((point - own[end]).normalize_or_zero())).sum();
            across.abs() <= 1.0 && task.gate_m.contains(&range_m(own, point))
        };
        let served =
            Vec::from_iter(points.iter().filter(is_served).map(|&point| (point, range_m(own, point))));
        // A pause between bursts, or a pulse that is missing, lies to one side only.
        let beside = [pulse.wrapping_sub(1), pulse + 1].into_iter().filter(|&other| other < count).map(ends);
        let changes_m = beside.map(|other| {
            served.iter().map(|&(point, own_m)| range_m(other, point) - own_m).collect::<Interval>().width()
        });
        let depth_m = served.iter().map(|&(_, own_m)| own_m).collect::<Interval>().width();
        [depth_m, changes_m.reduce(f64::min).unwrap_or(0.0)]
    };
    sampled_pulses(count, PULSES).map(of_pulse).reduce(|| [0.0; 2], |a, b| [a[0].max(b[0]), a[1].max(b[1])])
}
