//! Thermal noise: complex, white and Gaussian.

use super::random;
use crate::error::require;
use crate::{Error, Result};
use num_complex::Complex32;
use rayon::prelude::*;
use std::f64::consts::TAU;

const BOLTZMANN_J_PER_K: f64 = 1.380_649e-23;

/// Keeps the noise apart from a terrain's speckle that has the same seed.
const SALT: u64 = u64::from_be_bytes(*b"thermal ");

/// Thermal noise, as `power_w` or as `temperature_k` with `pulse_length_s`.
#[derive(Clone, Copy, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `power_w`, or `temperature_k` and `pulse_length_s`")]
pub(crate) struct NoiseEntry {
    /// The mean of |noise|^2 in each sample of the echo.
    power_w: Option<f64>,
    /// The system's noise temperature. The power is then k T freq_count / pulse_length_s.
    temperature_k: Option<f64>,
    /// The time in which a pulse sweeps all the frequencies.
    pulse_length_s: Option<f64>,
    /// Chooses the noise.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    seed: u64,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Noise {
    pub power_w: f64,
    seed: u64,
}

impl Noise {
    pub fn new(entry: NoiseEntry, freq_count: usize) -> Result<Self> {
        let power_w = match (entry.power_w, entry.temperature_k, entry.pulse_length_s) {
            (Some(power_w), None, None) => power_w,
            (None, Some(temperature), Some(length)) => {
                require!(temperature >= 0.0, "temperature_k ({temperature}) must not be negative");
                require!(length > 0.0, "pulse_length_s ({length}) must be positive");
                BOLTZMANN_J_PER_K * temperature * freq_count as f64 / length
            }
            _ => {
                return Err(Error::Input(
                    "give either `power_w`, or `temperature_k` and `pulse_length_s`".into(),
                ));
            }
        };
        require!((0.0..=1e60).contains(&power_w), "power_w ({power_w:e}) must be from 0 to 1e60");
        Ok(Self { power_w, seed: entry.seed ^ SALT })
    }

    /// Adds to whole rows of an echo. A sample's noise depends on the seed, its pulse and its
    /// frequency alone.
    pub fn add(&self, first_pulse: usize, freq_count: usize, rows: &mut [Complex32]) {
        rows.par_chunks_mut(freq_count).enumerate().for_each(|(row, samples)| {
            for (k, sample) in samples.iter_mut().enumerate() {
                let [chance, turns] =
                    random::uniform(random::bits(self.seed, [(first_pulse + row) as u64, k as u64]));
                *sample +=
                    Complex32::from_polar((-self.power_w * chance.ln()).sqrt() as f32, (TAU * turns) as f32);
            }
        });
    }
}
