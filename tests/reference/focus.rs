//! Backprojection as its definition has it: every term, in f64.

use num_complex::Complex64;
use radiant::rfpc::Radar;
use radiant::{Complex32, DVec3};
use std::f64::consts::PI;

pub const LIGHT_M_PER_S: f64 = 299_792_458.0;

/// The mean over one pulse's frequencies, with weights, at `range_m` beyond the reference.
pub fn profile(radar: &Radar, row: &[Complex32], range_m: f64, window: impl Fn(f64) -> f64) -> Complex64 {
    let (mut sum, mut weights) = (Complex64::ZERO, 0.0);
    for (k, sample) in row.iter().enumerate() {
        let freq_hz = radar.start_freq_hz + k as f64 * radar.step_freq_hz;
        let weight = window((2 * k + 1) as f64 / row.len() as f64 - 1.0);
        let turn = Complex64::from_polar(weight, 4.0 * PI * freq_hz * range_m / LIGHT_M_PER_S);
        sum += Complex64::new(sample.re.into(), sample.im.into()) * turn;
        weights += weight;
    }
    sum / weights
}

pub fn hamming(u: f64) -> f64 {
    (0.54 + 0.46 * (PI * u).cos()) / 0.54
}

/// The sine of the angle from a pulse's beam plane to a point, for orthonormal axes.
pub fn sine_along_track(antenna: DVec3, x_axis: DVec3, point: DVec3) -> f64 {
    (point - antenna).normalize().dot(x_axis)
}

/// The half path to a point of a pulse that leaves `transmitter`, and where its echo is received. `receiver`
/// gives the receiver's place so many seconds later.
pub fn half_path(transmitter: DVec3, receiver: impl Fn(f64) -> DVec3, point: DVec3) -> (f64, DVec3) {
    let (mut path_m, mut arrival) = (0.0, DVec3::ZERO);
    for _ in 0..6 {
        arrival = receiver(path_m / LIGHT_M_PER_S);
        path_m = point.distance(transmitter) + point.distance(arrival);
    }
    (path_m / 2.0, arrival)
}
