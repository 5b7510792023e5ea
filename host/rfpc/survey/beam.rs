//! The shape of a beam, for estimates.

use crate::rfpc::model::{Beam, Pattern, Task};
use glam::DVec3;
use std::f64::consts::PI;

/// For a direction in the antenna's axes, the square root of the two-way gain over its peak.
pub fn level(task: &Task) -> impl Fn(DVec3) -> f64 + Sync {
    let sinc = |u: f64| if u == 0.0 { 1.0 } else { u.sin() / u };
    let peak = |pattern: &Pattern| pattern.gain.iter().copied().fold(0.0, f64::max);
    let peaks = match task.antenna.as_ref().map(|antenna| &antenna.beam) {
        Some(Beam::Tables { tx, rx }) => peak(tx) * peak(rx),
        _ => 1.0,
    };
    move |direction| {
        let Some(antenna) = &task.antenna else { return 1.0 };
        let DVec3 { x, y, z } = direction.normalize();
        let level = match &antenna.beam {
            Beam::Aperture { .. } | Beam::Tables { .. } if z <= 0.0 => 0.0,
            Beam::Aperture { length_m, height_m } => {
                let k = PI / task.radar.wavelength_m();
                (sinc(k * length_m * x) * sinc(k * height_m * y)).powi(2)
            }
            Beam::Sinc { max_gain_db, weight } => {
                10_f64.powf(max_gain_db * (sinc(weight * z.acos()) - 1.0) / 10.0)
            }
            Beam::Tables { tx, rx } => {
                let (theta, phi) = (z.acos().to_degrees(), y.atan2(x).to_degrees());
                (nearest(tx, theta, phi) * nearest(rx, theta, phi) / peaks).sqrt()
            }
        };
        if antenna.cutoff_db.is_some_and(|cutoff| 20.0 * level.log10() < cutoff) { 0.0 } else { level }
    }
}

fn nearest(pattern: &Pattern, theta_deg: f64, phi_deg: f64) -> f64 {
    let Pattern { theta, phi, gain } = pattern;
    let row = ((theta_deg - theta.first_deg) / theta.step_deg()).round();
    let column = ((phi_deg - phi.first_deg).rem_euclid(360.0) / phi.step_deg()).round() as usize;
    let on_grid = row >= 0.0 && theta_deg <= theta.last_deg && column < phi.count;
    if on_grid { gain[row as usize * phi.count + column] } else { 0.0 }
}
