//! What a radar sends and how it samples, for a task whose echo is raw samples. `docs/raw.md` is the manual.
//!
//! A pulse of length T sweeps the bandwidth B about the centre frequency fc. At the time u from its centre, it is
//!
//! ```text
//! exp(j pi K u^2) exp(j 2 pi fc u),    K = B / T,  or  -B / T for a down-chirp
//! ```

use super::fingerprint::Fingerprint;
use super::radar::MAX_FREQ_HZ;
use crate::Result;
use crate::error::require;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// The levels of more bits would lie too close together for complex64.
const MAX_BITS: u32 = 16;

/// How the frequency changes during a pulse, and how the echo is received.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Sweep {
    /// A pulse whose frequency rises. Its echo is sampled at baseband.
    UpChirp,
    /// A pulse whose frequency falls.
    DownChirp,
    /// A rising sweep, whose echo is mixed with the sweep itself (dechirped) and then sampled.
    Fmcw,
}

/// A pulse, and the rate at which its echo is sampled.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Waveform {
    /// A chirp, or FMCW.
    pub sweep: Sweep,
    /// The frequency at the pulse's centre.
    pub centre_freq_hz: f64,
    /// From the lowest frequency to the highest.
    pub bandwidth_hz: f64,
    /// The time that a sweep takes.
    pub pulse_length_s: f64,
    /// Complex samples a second.
    pub sample_rate_hz: f64,
    /// The transmitted power during a pulse.
    pub power_w: f64,
    /// Without one, the samples are not quantised.
    pub adc: Option<Adc>,
    /// The relative error that following the motion within a pulse may add, from 1e-4 to 0.1.
    pub motion_tolerance: f64,
}

/// An analogue-to-digital converter, which quantises I and Q each.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `bits`")]
#[non_exhaustive]
pub struct Adc {
    /// The bits of I, and of Q.
    #[schemars(range(min = 1, max = 16))]
    #[serde(deserialize_with = "crate::files::json::whole")]
    pub bits: u32,
    /// I and Q are clipped beyond plus and minus this, in the unit of the samples. By default it suits the
    /// strongest echo that is expected.
    pub full_scale: Option<f64>,
}

impl Adc {
    /// A converter whose full scale suits the strongest echo that is expected.
    pub fn new(bits: u32) -> Self {
        Self { bits, full_scale: None }
    }

    /// The same converter, which clips I and Q beyond plus and minus this.
    pub fn with_full_scale(self, full_scale: f64) -> Self {
        Self { full_scale: Some(full_scale), ..self }
    }

    /// The full scale that loses least of a Gaussian signal, in standard deviations of I. The line is fitted to Max's
    /// optimum for 1 to 8 bits (IRE Trans. Inf. Theory 6, 1960).
    pub(crate) fn best_loading(&self) -> f64 {
        1.3 + 0.33 * f64::from(self.bits)
    }

    /// The share of clipped samples that is worth a warning. It bounds the share at that loading, and is at least a
    /// thousandth.
    pub(crate) fn tolerable_clipping(&self) -> f64 {
        (-self.best_loading().powi(2) / 2.0).exp().max(1e-3)
    }

    fn check(&self) -> Result<()> {
        let Self { bits, full_scale } = *self;
        require!((1..=MAX_BITS).contains(&bits), "bits ({bits}) must be from 1 to {MAX_BITS}");
        let scale = full_scale.unwrap_or(1.0);
        require!((1e-30..=1e30).contains(&scale), "full_scale ({scale:e}) must be from 1e-30 to 1e30");
        Ok(())
    }
}

impl Waveform {
    /// A waveform of 1 W, whose samples are not quantised.
    pub fn new(
        sweep: Sweep,
        centre_freq_hz: f64,
        bandwidth_hz: f64,
        pulse_length_s: f64,
        sample_rate_hz: f64,
    ) -> Self {
        Self {
            sweep,
            centre_freq_hz,
            bandwidth_hz,
            pulse_length_s,
            sample_rate_hz,
            power_w: 1.0,
            adc: None,
            motion_tolerance: 1e-2,
        }
    }

    /// The same waveform with this power during a pulse.
    pub fn with_power_w(self, power_w: f64) -> Self {
        Self { power_w, ..self }
    }

    /// The same waveform, with its samples quantised.
    pub fn with_adc(self, adc: Adc) -> Self {
        Self { adc: Some(adc), ..self }
    }

    /// The same waveform, with another limit than 0.01 on the error of the motion within a pulse.
    pub fn with_motion_tolerance(self, motion_tolerance: f64) -> Self {
        Self { motion_tolerance, ..self }
    }

    /// K, which is negative for a down-chirp.
    pub fn chirp_rate_hz_per_s(&self) -> f64 {
        let rate = self.bandwidth_hz / self.pulse_length_s;
        if self.sweep == Sweep::DownChirp { -rate } else { rate }
    }

    pub(crate) fn is_fmcw(&self) -> bool {
        self.sweep == Sweep::Fmcw
    }

    pub(crate) fn check(&self) -> Result<()> {
        let Self {
            centre_freq_hz: centre,
            bandwidth_hz: band,
            pulse_length_s: length,
            sample_rate_hz: rate,
            ..
        } = *self;
        let numbers = [
            ("centre_freq_hz", centre),
            ("bandwidth_hz", band),
            ("pulse_length_s", length),
            ("sample_rate_hz", rate),
            ("power_w", self.power_w),
        ];
        for (key, number) in numbers {
            require!(number > 0.0 && number.is_finite(), "{key} ({number}) must be positive");
        }
        require!(
            centre <= MAX_FREQ_HZ / 2.0,
            "centre_freq_hz ({centre:e}) must be at most {:e}",
            MAX_FREQ_HZ / 2.0
        );
        require!(
            self.is_fmcw() || rate >= band,
            "sample_rate_hz ({rate:e}) is below bandwidth_hz ({band:e}), so the chirp would alias: give at least \
             {band:e}. Radars usually sample 1.1 to 1.2 times as fast"
        );
        for (key, hz) in [numbers[1], numbers[3]] {
            require!(
                hz < 2.0 * centre - 2.0,
                "{key} ({hz:e}) must be less than twice centre_freq_hz ({centre:e}); all three are in hertz"
            );
        }
        require!(
            band * length >= 1.0,
            "bandwidth_hz ({band:e}) is in hertz, and must be at least {}, which is that of a plain pulse of pulse_length_s \
             ({length:e})",
            (1.0 / length).ceil()
        );
        let tolerance = self.motion_tolerance;
        require!(
            (1e-4..=0.1).contains(&tolerance),
            "motion_tolerance ({tolerance:e}) must be from 1e-4 to 0.1"
        );
        self.adc.iter().try_for_each(Adc::check).map_err(|error| error.at("adc"))
    }

    pub(super) fn fingerprint<'a>(&self, all: &'a mut Fingerprint) -> &'a mut Fingerprint {
        let Self {
            sweep,
            centre_freq_hz,
            bandwidth_hz,
            pulse_length_s,
            sample_rate_hz,
            power_w,
            adc,
            motion_tolerance,
        } = *self;
        all.word(sweep as u64).numbers(&[
            centre_freq_hz,
            bandwidth_hz,
            pulse_length_s,
            sample_rate_hz,
            power_w,
            motion_tolerance,
        ]);
        all.optional(adc, |all, Adc { bits, full_scale }| {
            all.word(bits.into()).numbers(&[full_scale.unwrap_or(0.0)])
        })
    }
}
