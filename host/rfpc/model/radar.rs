//! The radar's frequencies and power, and the conventions of the echo.
//!
//! Sample k of a pulse is at the frequency f = start + k step. A target at range R gives it the phase
//! -4 pi f (R - Rref) / c, where Rref is the pulse's reference range and c the speed of light. So the
//! echo repeats in range every c / (2 step). `docs/task.md` has the whole sum.

use super::fourier::phase_ramp;
use super::position::{MAX_DISTANCE_M, is_position};
use crate::Result;
use crate::error::require;
use glam::DVec3;
use num_complex::Complex32;
use std::f64::consts::PI;

pub(crate) const LIGHT_M_PER_S: f64 = 299_792_458.0;

pub(crate) const MAX_FREQ_COUNT: usize = 1 << 20;
pub(crate) const MAX_FREQ_HZ: f64 = 1e13;

/// The frequencies `start_freq_hz + k * step_freq_hz`, and the transmitted power.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Radar {
    /// The first frequency.
    pub start_freq_hz: f64,
    /// From one frequency to the next. It may be 0 when there is only one.
    pub step_freq_hz: f64,
    /// From 1 to 1,048,576.
    pub freq_count: usize,
    /// The transmitted power.
    pub power_w: f64,
}

impl Radar {
    /// Frequencies whose mean is `centre_hz`.
    pub(crate) fn centred(centre_hz: f64, step_freq_hz: f64, freq_count: usize, power_w: f64) -> Self {
        Self {
            start_freq_hz: centre_hz - step_freq_hz * (freq_count - 1) as f64 / 2.0,
            step_freq_hz,
            freq_count,
            power_w,
        }
    }

    /// The frequency of sample `k`.
    pub(crate) fn freq_hz(&self, k: f64) -> f64 {
        self.start_freq_hz + k * self.step_freq_hz
    }

    /// The turns of phase in a metre of range at sample `k`. The wave goes there and back.
    pub(crate) fn turns_per_m(&self, k: f64) -> f64 {
        2.0 * self.freq_hz(k) / LIGHT_M_PER_S
    }

    /// exp(-j 4 pi f_k R / c) for the range R, at each frequency in turn. It moves an echo's reference range.
    pub(crate) fn phasors(&self, range_m: f64) -> impl Iterator<Item = Complex32> {
        let rad_per_hz = -4.0 * PI * range_m / LIGHT_M_PER_S;
        phase_ramp(rad_per_hz * self.start_freq_hz, rad_per_hz * self.step_freq_hz)
    }

    /// The wavelength at the mean of the frequencies.
    pub(crate) fn wavelength_m(&self) -> f64 {
        LIGHT_M_PER_S / self.freq_hz((self.freq_count - 1) as f64 / 2.0)
    }

    /// The echo is the same for targets this far apart in range, but for a phase.
    pub(crate) fn period_m(&self) -> f64 {
        LIGHT_M_PER_S / (2.0 * self.step_freq_hz)
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { start_freq_hz: start, step_freq_hz: step, freq_count: count, power_w: power } = *self;
        require!(
            (1..=MAX_FREQ_COUNT).contains(&count),
            "freq_count ({count}) must be from 1 to {MAX_FREQ_COUNT}"
        );
        require!(start >= 1.0, "start_freq_hz ({start}) must be at least 1");
        require!(step > 0.0 || (step == 0.0 && count == 1), "step_freq_hz ({step}) must be positive");
        let end = self.freq_hz(count as f64);
        require!(end <= MAX_FREQ_HZ, "the frequencies reach {end:e} Hz, and must stay below {MAX_FREQ_HZ:e}");
        require!(power > 0.0 && power.is_finite(), "power_w ({power}) must be positive");
        Ok(())
    }
}

/// The range at which a target has no phase.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Reference {
    /// One range for all pulses, in metres.
    Range(f64),
    /// Each pulse's distance to this point.
    Point(DVec3),
}

impl Reference {
    /// The scene's reference point: the origin, unless the reference is a point.
    pub(crate) fn scene_point(&self) -> DVec3 {
        match *self {
            Self::Range(_) => DVec3::ZERO,
            Self::Point(point) => point,
        }
    }

    pub(super) fn check(&self) -> Result<()> {
        match *self {
            Self::Range(range) => {
                require!(
                    (0.0..=MAX_DISTANCE_M).contains(&range),
                    "reference_m ({range}) must be from 0 to {MAX_DISTANCE_M:e}"
                );
            }
            Self::Point(point) => {
                require!(is_position(point), "reference_point ({point}) must be within {MAX_DISTANCE_M:e} m");
            }
        }
        Ok(())
    }
}

/// How a target's cross-section becomes the amplitude of its echo.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, serde::Deserialize, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Amplitude {
    /// `G Pt sigma / ((4 pi)^2 R^4)`: the classic weighting, which doubles contrast in dB.
    #[default]
    Power,
    /// `sqrt(G Pt sigma lambda^2 / ((4 pi)^3 R^4))`: the radar equation.
    Field,
}

impl Amplitude {
    /// The amplitude of an echo, from G Pt sigma / (Rt Rr)^2.
    pub(crate) fn of(self, strength: f64, wavelength_m: f64) -> f64 {
        let classic = strength / (4.0 * PI).powi(2);
        match self {
            Self::Power => classic,
            Self::Field => (classic / (4.0 * PI)).sqrt() * wavelength_m,
        }
    }
}
