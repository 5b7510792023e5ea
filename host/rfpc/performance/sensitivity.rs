//! The noise-equivalent sigma zero (NESZ): the backscatter of the ground whose image is as bright as the noise's.
//!
//! With the symbols of `sensor`, and n the noise that one pulse leaves in a pixel when it is compressed in range,
//!
//! ```text
//! NESZ = n * sum of w^2  /  (mean(W^2) * sum of w^2 a^2 / J)
//! ```
//!
//! With no window, n is k T over the pulse's length. A chirp's is a little more, because its compression divides by a
//! spectrum that falls off at the edges of the band.

use super::sensor::{Look, Sensor};
use crate::rfpc::raw::Compression;
use crate::rfpc::survey::Spot;
use num_complex::Complex32;

/// The module's n / mean(W^2), if the task has noise.
pub fn pulse_noise_w(sensor: &Sensor) -> Option<f64> {
    let (task, power_w, count) = (sensor.task, sensor.task.noise?.power_w, sensor.task.radar.freq_count);
    let Some(window) = task.window.filter(|window| !window.waveform.is_fmcw()) else {
        return Some(power_w / count as f64);
    };
    // The filter's gain at each frequency is its response to one sample.
    let mut impulse = vec![Complex32::ZERO; window.sample_count];
    impulse[window.sample_count / 2] = Complex32::ONE;
    let gains = Compression::of(task)?.history(sensor.middle, &impulse);
    let (mut filtered, mut plain) = (0.0, 0.0);
    for (k, gain) in gains.iter().enumerate() {
        let weight = sensor.processing.band_weight(k, count).powi(2);
        (filtered, plain) = (filtered + weight * f64::from(gain.norm_sqr()), plain + weight);
    }
    Some(power_w * window.transform_len() as f64 / count as f64 * filtered / plain)
}

/// As a ratio.
pub fn nesz(sensor: &Sensor, spot: Spot, looks: &[Look], pulse_noise_w: f64) -> f64 {
    let sum = |term: &dyn Fn(usize) -> f64| {
        looks.iter().map(|look| look.count * look.weight.powi(2) * term(look.pulse)).sum::<f64>()
    };
    sum(&|_| pulse_noise_w) / sum(&|pulse| sensor.sight(pulse).clutter(spot))
}
