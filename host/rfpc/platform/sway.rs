//! A smooth random sway, which is a function of its seed and the time alone.
//!
//! Each component is white noise through a Gaussian filter. With independent standard normal numbers n_k and the
//! correlation time T,
//!
//! ```text
//! d(t) = rms sqrt(2 h / sqrt(pi)) sum over k of  n_k exp(-2 (t / T - k h)^2)
//! ```
//!
//! It is normally distributed, and the mean of d(t) d(t + s) is rms^2 exp(-(s / T)^2).

use glam::DVec3;
use gpu::random;
use std::f64::consts::{PI, TAU};

/// h. The variance then ripples with time by 2 exp(-(pi / 2 h)^2), which is 1e-4.
const SPACING: f64 = 0.5;
/// The terms on each side of a time. One that enters or leaves the sum has a weight of 1e-14.
const REACH: i64 = 8;
/// Keeps the sway apart from the noise and the speckle that have the same seed.
const SALT: u64 = u64::from_be_bytes(*b"sway    ");

#[derive(Clone, Copy)]
pub(super) struct Sway {
    pub rms_m: DVec3,
    pub correlation_time_s: f64,
    pub seed: u64,
}

impl Sway {
    pub fn at(&self, time_s: f64) -> DVec3 {
        let steps = time_s / (self.correlation_time_s * SPACING);
        let (below, fraction) = (steps.floor() as i64, steps - steps.floor());
        let terms = (1 - REACH..=REACH).map(|k| {
            let away = (fraction - k as f64) * SPACING;
            self.normals(below.wrapping_add(k)) * (-2.0 * away * away).exp()
        });
        terms.sum::<DVec3>() * self.rms_m * (2.0 * SPACING / PI.sqrt()).sqrt()
    }

    /// n_k for x, y and z, by the Box-Muller transform.
    fn normals(&self, k: i64) -> DVec3 {
        let [[x, y], [z, _]] = [0, 1].map(|pair| {
            let [chance, turns] = random::uniform(random::bits(self.seed ^ SALT, [k as u64, pair]));
            let (radius, (sin, cos)) = ((-2.0 * chance.ln()).sqrt(), (TAU * turns).sin_cos());
            [radius * cos, radius * sin]
        });
        DVec3::new(x, y, z)
    }
}
