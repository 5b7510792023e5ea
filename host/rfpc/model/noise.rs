//! Thermal noise: complex, white and Gaussian.
//!
//! A receiver at the system temperature T has the noise power k T B in a bandwidth B, where k is
//! Boltzmann's constant. A pulse of length tau spends tau / F on each of its F frequencies, so in a phase history
//! B = F / tau. For raw samples, B is the sample rate. A sample of mean power P is drawn by the Box-Muller transform, as
//! sqrt(-P ln u) exp(2 pi j v) with u and v uniform between 0 and 1.

use super::waveform::Waveform;
use crate::error::require;
use crate::{Error, Result};
use gpu::random;
use num_complex::Complex32;
use rayon::prelude::*;
use std::f64::consts::TAU;

/// Exact, by the definition of the kelvin.
const BOLTZMANN_J_PER_K: f64 = 1.380_649e-23;

/// Keeps the noise apart from a terrain's speckle that has the same seed.
const SALT: u64 = u64::from_be_bytes(*b"thermal ");

/// Thermal noise, given by its power, or by a temperature and the length of a pulse.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `power_w`, or `temperature_k` and `pulse_length_s`")]
pub struct Noise {
    /// The mean of |noise|^2 in each sample of the echo.
    power_w: Option<f64>,
    /// The system's noise temperature. The power is then k T freq_count / pulse_length_s, or with a waveform
    /// k T sample_rate_hz.
    temperature_k: Option<f64>,
    /// The time in which a pulse sweeps all the frequencies. A waveform has its own.
    pulse_length_s: Option<f64>,
    /// Chooses the noise. Without one, the track and the pass choose it, so that two passes differ.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    seed: Option<u64>,
}

/// The noise of a task, checked.
#[derive(Clone, Copy, Debug)]
pub(crate) struct WhiteNoise {
    pub power_w: f64,
    pub seed: u64,
    /// If the user gave no seed, one that follows from the collection. It is mixed with the other.
    pub collection: Option<u64>,
    /// The length of a pulse, if the power was found from it.
    pub pulse_length_s: Option<f64>,
}

impl Noise {
    /// Noise with this mean of |noise|^2 in each sample of the echo.
    pub fn from_power(power_w: f64) -> Self {
        Self { power_w: Some(power_w), temperature_k: None, pulse_length_s: None, seed: None }
    }

    /// The noise of a system at this temperature, whose pulses sweep all the frequencies in this time. With a
    /// waveform, that must be its own length.
    pub fn from_temperature(temperature_k: f64, pulse_length_s: f64) -> Self {
        Self {
            power_w: None,
            temperature_k: Some(temperature_k),
            pulse_length_s: Some(pulse_length_s),
            seed: None,
        }
    }

    /// Other noise of the same power. Without a seed, the track and the pass choose it.
    pub fn with_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    pub(crate) fn resolve(self, freq_count: usize, waveform: Option<Waveform>) -> Result<WhiteNoise> {
        let thermal = |temperature: f64| {
            require!(temperature >= 0.0, "temperature_k ({temperature}) must not be negative");
            Ok(BOLTZMANN_J_PER_K * temperature)
        };
        let power_w = match (self.power_w, self.temperature_k, self.pulse_length_s, waveform) {
            (Some(power_w), None, None, _) => power_w,
            (None, Some(temperature), length, Some(Waveform { pulse_length_s: own, sample_rate_hz, .. })) => {
                let length = length.unwrap_or(own);
                require!(
                    length == own,
                    "pulse_length_s ({length:e}) is not the waveform's ({own:e}): leave it out"
                );
                thermal(temperature)? * sample_rate_hz
            }
            (None, Some(temperature), Some(length), None) => {
                require!(length > 0.0, "pulse_length_s ({length}) must be positive");
                thermal(temperature)? * freq_count as f64 / length
            }
            (.., Some(_)) => return Err(Error::Input("give either `power_w` or `temperature_k`".into())),
            _ => {
                return Err(Error::Input(
                    "give either `power_w`, or `temperature_k` and `pulse_length_s`".into(),
                ));
            }
        };
        require!((0.0..=1e60).contains(&power_w), "power_w ({power_w:e}) must be from 0 to 1e60");
        let collection = self.seed.is_none().then_some(0);
        Ok(WhiteNoise {
            power_w,
            seed: self.seed.unwrap_or(0) ^ SALT,
            collection,
            pulse_length_s: self.pulse_length_s,
        })
    }
}

impl WhiteNoise {
    /// The same noise, with the seed of its collection if the user gave none.
    pub fn of_collection(self, seed: impl FnOnce() -> u64) -> Self {
        Self { collection: self.collection.map(|_| seed()), ..self }
    }

    /// Adds to whole rows of an echo. A sample's noise depends on the seed, its row and its frequency alone, so
    /// each channel has its own.
    pub fn add(&self, first_row: usize, freq_count: usize, rows: &mut [Complex32]) {
        let seed = self.seed ^ self.collection.unwrap_or(0);
        rows.par_chunks_mut(freq_count).enumerate().for_each(|(row, samples)| {
            for (k, sample) in samples.iter_mut().enumerate() {
                let [chance, turns] =
                    random::uniform(random::bits(seed, [(first_row + row) as u64, k as u64]));
                *sample +=
                    Complex32::from_polar((-self.power_w * chance.ln()).sqrt() as f32, (TAU * turns) as f32);
            }
        });
    }
}
