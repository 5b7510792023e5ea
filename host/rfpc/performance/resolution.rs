//! The width of a point's response, from the sum that `focus` forms. At the distance d from the point, that is
//!
//! ```text
//! h(d) = sum over pulses and frequencies of  w a W exp(j 4 pi f g.d / c)
//! ```
//!
//! where a is the echo's amplitude, and w, W and g are as in `sensor`. The frequencies of a sweep that are not heard
//! add nothing. The two directions are those of `focus --measure`.

use super::sensor::{Look, Sensor};
use crate::rfpc::model::{LIGHT_M_PER_S, Sweep};
use crate::rfpc::survey::{Interval, Spot, finite};
use glam::DVec3;
use num_complex::Complex64;
use std::f64::consts::TAU;

/// The band is summed in so many equal parts.
const FREQUENCIES: usize = 64;

/// The response is followed in steps of this part of a cell, for at most so many cells, and its half-power point is then
/// found by so many halvings.
const STEP_CELLS: f64 = 0.25;
const MOST_CELLS: f64 = 32.0;
const HALVINGS: usize = 12;

/// In slant range, in ground range and in azimuth.
pub fn resolutions_m(sensor: &Sensor, spot: Spot, looks: &[Look]) -> [Option<f64>; 3] {
    let (point, radar, bandwidth_hz) = (spot.position, &sensor.task.radar, sensor.bandwidth_hz());
    let term = |look: &Look| {
        let sight = sensor.sight(look.pulse);
        (sight.gradient(point), look.weight * sight.amplitude(point, sensor.task.amplitude))
    };
    let terms = Vec::from_iter(looks.iter().map(term));
    let (count, Some(middle)) = (terms.len(), looks.get(looks.len() / 2)) else { return [None; 3] };
    let band = band_weights(sensor, point, middle.pulse);
    let (centre, span) = (2.0 / radar.wavelength_m(), 2.0 * bandwidth_hz / LIGHT_M_PER_S);
    let step = span / FREQUENCIES as f64;
    let response = |offset: DVec3| {
        let of_pulse = |&(gradient, weight): &(DVec3, f64)| {
            let rad = TAU * gradient.dot(offset);
            let turn = Complex64::cis(rad * step);
            let sum = band.iter().rev().fold(Complex64::ZERO, |sum, weight| sum * turn + weight);
            sum * Complex64::from_polar(weight, rad * (centre - (span - step) / 2.0))
        };
        terms.iter().map(of_pulse).sum::<Complex64>().norm_sqr()
    };
    let half = response(DVec3::ZERO) / 2.0;
    let width_m = |along: DVec3| {
        let ends =
            terms.iter().flat_map(|(g, _)| [-span, span].map(|side| (centre + side / 2.0) * g.dot(along)));
        let step_m = finite(STEP_CELLS / Interval::from_iter(ends).width())?;
        let is_below = |m: f64| response(along * m) < half;
        let beyond_m =
            (1..=(MOST_CELLS / STEP_CELLS) as usize).map(|i| i as f64 * step_m).find(|&m| is_below(m))?;
        let halve = |[inside, outside]: [f64; 2], _| match inside.midpoint(outside) {
            m if is_below(m) => [inside, m],
            m => [m, outside],
        };
        Some((0..HALVINGS).fold([beyond_m - step_m, beyond_m], halve).iter().sum::<f64>())
    };

    let away = terms[(count - 1) / 2].0.midpoint(terms[count / 2].0);
    let turning = terms[count - 1 - count / 4].0 - terms[count / 4].0;
    let azimuth = turning.reject_from(away).try_normalize();
    let range = azimuth.map_or(away, |_| away.reject_from(turning)).try_normalize();
    let slant_m = range.filter(|_| bandwidth_hz > 0.0).and_then(width_m);
    let on_ground = |(m, range): (f64, DVec3)| finite(m * away.dot(range) / away.cross(spot.up).length());
    [slant_m, slant_m.zip(range).and_then(on_ground), azimuth.and_then(width_m)]
}

/// W at each frequency, or 0 where a point's echo of it arrives during a pulse, or after the end of an FMCW sweep.
fn band_weights(sensor: &Sensor, point: DVec3, pulse: usize) -> [f64; FREQUENCIES] {
    let (task, delay_s) = (sensor.task, 2.0 * sensor.range_m(pulse, point) / LIGHT_M_PER_S);
    let gaps = Vec::from_iter(task.transmit_gaps(sensor.channel, pulse));
    std::array::from_fn(|k| {
        let is_lost = task.window.is_some_and(|window| {
            let sign = if window.waveform.sweep == Sweep::DownChirp { -1.0 } else { 1.0 };
            let sent_s =
                sign * ((k as f64 + 0.5) / FREQUENCIES as f64 - 0.5) * window.waveform.pulse_length_s;
            let sample = ((delay_s + sent_s - window.start_s) * window.waveform.sample_rate_hz) as usize;
            sample >= window.sample_count || gaps.iter().any(|gap| gap.contains(&sample))
        });
        if is_lost { 0.0 } else { sensor.processing.band_weight(k, FREQUENCIES) }
    })
}
