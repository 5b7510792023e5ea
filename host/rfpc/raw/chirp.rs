//! A chirp's samples are the inverse FFT of its echo's spectrum. That spans the sample rate fs and no more, which is
//! the receiver's ideal low-pass filter.
//!
//! With L the weight of an instant at the time u, and r the centroid's rate of delay, that instant's row is multiplied
//! by
//!
//! ```text
//! H(f) = exp(j 2 pi (fc + f) r u) * the spectrum of  w(x / (1 + r)) L(x / (1 + r)) exp(-j 2 pi fc r x / (1 + r))
//! ```
//!
//! That is the spectrum of the pulse w as the centroid's Doppler shift moves and stretches it. A sampled chirp's own FFT
//! would have aliases of its sharp ends, so the spectrum is integrated by Gauss's rule between each two samples.

use super::interpolant::Interpolant;
use super::modulation::{Modulation, Scratch, add_products};
use super::orders::Delays;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{MAX_FREQ_COUNT, Radar, ReceiveWindow, Waveform, fast_len, phase_ramp};
use crate::rfpc::quadrature::gauss_legendre;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// The integrand turns at most once between two samples, and the rule of this degree follows that to 1e-6.
const GAUSS_DEGREE: usize = 6;

/// The filter makes an echo ring before its start and after its end. It is followed until the ringing has fallen to
/// this share of the echo's amplitude, and for at least so many samples. The ringing is at half the sample rate, and
/// reaches the band only where a window's end or a gap cuts it. Both are chosen to keep that well below 1e-2.
const FAINTEST_RINGING: f64 = 0.005;
const LEAST_GUARD_SAMPLES: f64 = 32.0;

pub(super) struct Chirp {
    window: ReceiveWindow,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
    /// For each sample, the phase of the band's first frequency, times the step between two frequencies.
    lowest_tone: Vec<Complex32>,
}

impl Chirp {
    /// How long an echo is followed beyond its ends.
    pub fn guard_s(waveform: &Waveform, delays: &Delays) -> f64 {
        let Waveform {
            centre_freq_hz, bandwidth_hz: band, pulse_length_s: length, sample_rate_hz: rate, ..
        } = *waveform;
        // The ringing is the spectrum at the filter's edge over pi times the time. That is half the band's own level
        // if the edge is the band's, and falls away beyond it. A Doppler shift moves the band towards one edge.
        let (level_s, doppler_hz) = ((length / band).sqrt(), delays.top_rate * centre_freq_hz);
        let at_edge_s = level_s * (0.5 + doppler_hz * level_s).min(1.0);
        let spectrum_s = at_edge_s.min(1.0 / (PI * (rate - band - 2.0 * doppler_hz).max(0.0)));
        (spectrum_s / (PI * FAINTEST_RINGING)).max(LEAST_GUARD_SAMPLES / rate)
    }

    /// For echoes that lie between these times after a window's own pulse. The transform's period is long enough
    /// that none wraps round into the window.
    pub fn new(window: &ReceiveWindow, [first_s, last_s]: [f64; 2], guard_s: f64) -> Result<Self> {
        let samples = ((last_s - window.start_s).max(window.end_s() - first_s) + guard_s)
            * window.waveform.sample_rate_hz;
        require!(
            samples <= MAX_FREQ_COUNT as f64,
            "the echoes that reach a window are spread over {samples:.0} samples, and may be over at most \
             {MAX_FREQ_COUNT}: bring near_m and far_m closer, or lower sample_rate_hz"
        );
        let (len, planner) = (fast_len(samples.ceil() as usize), &mut FftPlanner::new());
        let tone = phase_ramp(0.0, -PI * (len - 1) as f64 / len as f64).take(window.sample_count);
        Ok(Self {
            window: *window,
            forward: planner.plan_fft_forward(len),
            inverse: planner.plan_fft_inverse(len),
            lowest_tone: tone.map(|turn| turn / len as f32).collect(),
        })
    }
}

/// The sample rate times the spectrum of a pulse, at `count` frequencies from `first_hz` on. Their step is the sample
/// rate over the FFT's length. The pulse is the waveform's chirp as a rate of delay changes it, times a `shape` in
/// the time from its centre.
pub(super) fn pulse_spectrum(
    waveform: &Waveform,
    fft: &dyn Fft<f32>,
    (first_hz, count): (f64, usize),
    rate: f64,
    shape: impl Fn(f64) -> f64 + Sync,
) -> Vec<Complex32> {
    let (cell_s, length_s) = (1.0 / waveform.sample_rate_hz, waveform.pulse_length_s * (1.0 + rate));
    let (whole_cells, step_hz) = ((length_s / cell_s) as usize, waveform.sample_rate_hz / fft.len() as f64);
    let rest_s = length_s - whole_cells as f64 * cell_s;
    // The pulse at some time, with the first frequency's phase.
    let pulse = |time_s: f64, weight: f64| {
        let sent_s = time_s / (1.0 + rate);
        let turns = sent_s * (waveform.chirp_rate_hz_per_s() * sent_s / 2.0 - waveform.centre_freq_hz * rate)
            - first_hz * time_s;
        let value = Complex64::from_polar(weight * shape(sent_s), TAU * turns.fract());
        Complex32::new(value.re as f32, value.im as f32)
    };
    let delayed = |time_s: f64| phase_ramp(0.0, -TAU * step_hz * time_s);
    let of_node = |(x, weight): (f64, f64)| {
        let [first_s, last_s] =
            [cell_s * x.midpoint(1.0) - length_s / 2.0, length_s / 2.0 - rest_s * x.midpoint(1.0)];
        let mut cells = vec![Complex32::ZERO; fft.len()];
        (0..whole_cells)
            .for_each(|cell| cells[cell % fft.len()] += pulse(first_s + cell as f64 * cell_s, weight));
        fft.process(&mut cells);
        let of_rest = pulse(last_s, weight * rest_s / cell_s);
        let terms = cells.into_iter().zip(delayed(first_s)).zip(delayed(last_s)).take(count);
        Vec::from_iter(terms.map(|((of_cells, first), last)| of_cells * first + of_rest * last))
    };
    let of_nodes: Vec<_> = gauss_legendre(GAUSS_DEGREE).into_par_iter().map(of_node).collect();
    (0..count).map(|k| of_nodes.iter().map(|terms| terms[k]).sum()).collect()
}

impl Modulation for Chirp {
    fn band(&self) -> Radar {
        let (Waveform { centre_freq_hz, sample_rate_hz, power_w, .. }, len) =
            (self.window.waveform, self.inverse.len());
        Radar::centred(centre_freq_hz, sample_rate_hz / len as f64, len, power_w)
    }

    fn weights(&self, interpolant: &Interpolant, instant: usize, rate: f64) -> Vec<Complex32> {
        let (waveform, band) = (&self.window.waveform, self.band());
        let first_hz = -band.step_freq_hz * (band.freq_count - 1) as f64 / 2.0;
        let shape = |time_s| interpolant.weight(instant, time_s);
        let spectrum = pulse_spectrum(waveform, &*self.forward, (first_hz, band.freq_count), rate, shape);
        let rad_per_hz = TAU * rate * interpolant.instants_s[instant];
        let turns = phase_ramp(rad_per_hz * band.start_freq_hz, rad_per_hz * band.step_freq_hz);
        spectrum.into_iter().zip(turns).map(|(weight, turn)| weight * turn).collect()
    }

    fn add_samples(
        &self,
        sum: &mut [Complex32],
        reference_s: f64,
        lead_s: f64,
        scratch: &mut Scratch,
        row: &mut [Complex32],
    ) {
        let (centre_hz, step_hz) = (self.window.waveform.centre_freq_hz, self.band().step_freq_hz);
        // The reference is the window's start, unless the pulses are uneven.
        let step_rad = -TAU * step_hz * (reference_s - lead_s - self.window.start_s);
        let half_rad = step_rad * (sum.len() - 1) as f64 / 2.0;
        if half_rad.abs() > f64::from(f32::EPSILON) {
            sum.iter_mut().zip(phase_ramp(-half_rad, step_rad)).for_each(|(sample, turn)| *sample *= turn);
        }
        scratch.transform(&*self.inverse, sum);
        let carrier = Complex32::cis((-TAU * (centre_hz * reference_s).fract()) as f32);
        add_products(row, sum, &self.lowest_tone, carrier);
    }
}
