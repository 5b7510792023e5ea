//! A dechirped sweep is the phase history itself, taken at the frequency fc + K v at the time v, but for the residual
//! video phase. A target at the delay tau has the beat frequency b = -K tau, plus its Doppler shift, so
//!
//! ```text
//! samples = the inverse FFT of  exp(j pi b^2 / K) * the FFT of  E(t + v, fc + K v)
//! ```
//!
//! That is the stationary phase of the parent module's integral. Two small terms make it exact: the centroid's Doppler
//! shift d moves the stationary time by -d / K, and the Fresnel zone around it adds j / (4 pi K) times the second
//! derivative of the rest.
//!
//! The video phase delays each target's tone by its own tau. So the sweep is continued beyond both its ends, and there
//! faded out. The engine's frequencies are as dense as the targets' beat frequencies need, and those beyond the sample
//! rate are then folded, as an ADC folds them.

use super::interpolant::Interpolant;
use super::modulation::{Modulation, Scratch};
use super::orders::Delays;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{LIGHT_M_PER_S, MAX_FREQ_COUNT, Radar, ReceiveWindow, Waveform, fast_len};
use num_complex::{Complex32, Complex64};
use rustfft::{Fft, FftPlanner};
use std::f64::consts::TAU;
use std::sync::Arc;

/// The fade's slope is Blackman and Harris's window of four terms (Harris, Proc. IEEE 66, 1978). Its spectrum is 92 dB
/// down beyond so many cycles in the fade's length.
const FADE_TERMS: [f64; 4] = [0.35875, -0.48829, 0.14128, -0.01168];
const FADE_CYCLES: f64 = 4.0;

pub(super) struct Fmcw {
    waveform: Waveform,
    /// The time that the engine's frequencies stand for.
    period_s: f64,
    /// When the continued sweep starts and ends, and how long it fades at each end.
    pub ends_s: [f64; 2],
    fade_s: f64,
    /// The delay that has no phase in the engine's rows.
    pub reference_s: f64,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    /// For each bin of the first transform, its bin in the second and its factor.
    folding: Vec<(usize, Complex32)>,
}

impl Fmcw {
    pub fn new(window: &ReceiveWindow, delays: &Delays) -> Result<Self> {
        let (waveform, [near_s, far_s]) = (window.waveform, delays.all_s);
        let Waveform { centre_freq_hz, bandwidth_hz, pulse_length_s: length_s, sample_rate_hz, .. } =
            waveform;
        let (chirp_rate, far_m) = (waveform.chirp_rate_hz_per_s(), far_s * LIGHT_M_PER_S / 2.0);
        require!(
            far_s <= length_s,
            "the targets reach to {far_m:.0} m, and FMCW takes none whose echo comes back a whole sweep late: leave \
             out those beyond {:.0} m, or lengthen pulse_length_s",
            length_s * LIGHT_M_PER_S / 2.0
        );
        let doppler_hz = delays.top_rate * (centre_freq_hz + bandwidth_hz);
        let beats_hz = chirp_rate * (far_s - near_s) + 2.0 * doppler_hz;
        // A long fade adds samples, and a short one widens their spectrum. This length makes the product least.
        let fade_s = (FADE_CYCLES * length_s / beats_hz)
            .sqrt()
            .min(length_s / 4.0)
            .max((FADE_CYCLES / chirp_rate).sqrt());
        let spread_hz = FADE_CYCLES / fade_s;
        let beyond_s = length_s / 2.0 + (spread_hz + doppler_hz) / chirp_rate + fade_s;
        let least_s = 2.0 * (beyond_s + far_s + doppler_hz / chirp_rate);
        let sample_count = fast_len((least_s * sample_rate_hz).ceil() as usize);
        let period_s = sample_count as f64 / sample_rate_hz;
        // Two more bins allow for rounding the reference to a whole one.
        let bins = period_s * (beats_hz + 2.0 * spread_hz) + 2.0;
        require!(
            bins <= MAX_FREQ_COUNT as f64,
            "the targets, out to {far_m:.0} m, have {bins:.0} beat frequencies in a sweep, and may have at most \
             {MAX_FREQ_COUNT}: leave out the farthest, or lower bandwidth_hz"
        );
        let (bins, reference_bin) =
            (fast_len(bins.ceil() as usize), (chirp_rate * near_s.midpoint(far_s) * period_s).round());
        let reference_s = reference_bin / (chirp_rate * period_s);
        let first_s = -period_s * (bins - 1) as f64 / (2 * bins) as f64;
        let fold = |index: usize| {
            let bin = if 2 * index < bins { index as f64 } else { index as f64 - bins as f64 };
            let beat_hz = (bin - reference_bin) / period_s;
            let turns = beat_hz * (beat_hz / (2.0 * chirp_rate) + window.start_s)
                - bin * first_s / period_s
                - centre_freq_hz * reference_s;
            (
                (bin - reference_bin).rem_euclid(sample_count as f64) as usize,
                Complex32::from_polar(1.0 / bins as f32, (TAU * turns.fract()) as f32),
            )
        };
        let planner = &mut FftPlanner::new();
        Ok(Self {
            waveform,
            period_s,
            ends_s: [-beyond_s - far_s, beyond_s - near_s],
            fade_s,
            reference_s,
            forward: planner.plan_fft_forward(bins),
            inverse: planner.plan_fft_inverse(sample_count),
            folding: (0..bins).map(fold).collect(),
        })
    }

    /// It rises from 0 at each end of the continued sweep to 1.
    fn fade(&self, time_s: f64) -> f64 {
        let x = ((time_s - self.ends_s[0]).min(self.ends_s[1] - time_s) / self.fade_s).clamp(0.0, 1.0);
        let waves =
            (1..FADE_TERMS.len()).map(|k| FADE_TERMS[k] * (TAU * k as f64 * x).sin() / (TAU * k as f64));
        x + waves.sum::<f64>() / FADE_TERMS[0]
    }
}

impl Modulation for Fmcw {
    fn band(&self) -> Radar {
        let (waveform, bins) = (&self.waveform, self.forward.len());
        Radar::centred(
            waveform.centre_freq_hz,
            waveform.chirp_rate_hz_per_s() * self.period_s / bins as f64,
            bins,
            waveform.power_w,
        )
    }

    fn weights(&self, interpolant: &Interpolant, instant: usize, rate: f64) -> Vec<Complex32> {
        let (band, chirp_rate) = (self.band(), self.waveform.chirp_rate_hz_per_s());
        let zone_s = (TAU * chirp_rate).sqrt().recip();
        let weight = |k: usize| {
            let time_s = self.period_s * ((k as f64 + 0.5) / band.freq_count as f64 - 0.5);
            let doppler_hz = -band.freq_hz(k as f64) * rate;
            let sent_s = time_s - doppler_hz / chirp_rate;
            let [before, own, after] =
                [-zone_s, 0.0, zone_s].map(|step_s| interpolant.weight(instant, sent_s + step_s));
            let turns = doppler_hz * (time_s.midpoint(sent_s) - interpolant.instants_s[instant]);
            let weight = Complex64::new(own, before.midpoint(after) - own)
                * Complex64::from_polar(self.fade(sent_s), TAU * turns.fract());
            Complex32::new(weight.re as f32, weight.im as f32)
        };
        (0..band.freq_count).map(weight).collect()
    }

    fn add_samples(
        &self,
        sum: &mut [Complex32],
        _: f64,
        _: f64,
        scratch: &mut Scratch,
        row: &mut [Complex32],
    ) {
        scratch.transform(&*self.forward, sum);
        let mut samples = std::mem::take(&mut scratch.samples);
        samples.clear();
        samples.resize(self.inverse.len(), Complex32::ZERO);
        sum.iter().zip(&self.folding).for_each(|(value, &(bin, factor))| samples[bin] += value * factor);
        scratch.transform(&*self.inverse, &mut samples);
        row.iter_mut().zip(&samples).for_each(|(sample, value)| *sample += value);
        scratch.samples = samples;
    }
}
