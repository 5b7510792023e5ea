//! Compresses raw samples into the phase history of CPHD's precise model (NGA.STND.0068-1, sections 4.3 to 4.7).
//!
//! Let the scene's reference point S have the delay tau and the rate of delay r. The frequency f that is sent comes
//! back from S as g = f (1 - r). The phase history at f is the echo's spectrum at g, over that of S's own echo. What is
//! left of a target whose delay is longer by d, and whose rate is higher by e, has the phase
//!
//! ```text
//! -2 pi f (d (1 - r) + e (f - fc) / K)
//! ```
//!
//! The second term is the coupling of range and Doppler. Dividing by the pulse's spectrum, and not multiplying by its
//! conjugate, leaves each target with its own amplitude at every frequency, as in a task without a waveform.

use super::chirp::pulse_spectrum;
use super::modulation::Scratch;
use crate::rfpc::model::{LIGHT_M_PER_S, ReceiveWindow, Task, phase_ramp};
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// The series for a stretched transform ends at a term this small. It is summed over parts of the band in which the
/// stretch adds at most so many radians, since beyond that its terms would cancel and lose digits.
const LEAST_TERM: f64 = 1e-5;
const MOST_STRETCH_RAD: f64 = 2.0;

/// Compresses the rows of one task.
pub(crate) struct Compression {
    task: Task,
    window: ReceiveWindow,
    fft: Arc<dyn Fft<f32>>,
    /// For a chirp, the reciprocal of its spectrum at each frequency.
    equaliser: Vec<Complex32>,
}

impl Compression {
    /// `None` if the task's echo is a phase history already.
    pub fn of(task: &Task) -> Option<Self> {
        let window = task.window?;
        let (fft, band) = (FftPlanner::new().plan_fft_forward(window.transform_len()), &task.radar);
        let first_hz = -band.step_freq_hz * (band.freq_count / 2) as f64;
        let spectrum = match window.waveform.is_fmcw() {
            true => Vec::new(),
            false => pulse_spectrum(&window.waveform, &*fft, (first_hz, band.freq_count), 0.0, |_| 1.0),
        };
        Some(Self {
            task: task.clone(),
            window,
            fft,
            equaliser: spectrum.iter().map(Complex32::inv).collect(),
        })
    }

    /// The phase history of one row.
    pub fn history(&self, row: usize, samples: &[Complex32]) -> Vec<Complex32> {
        let mut history = vec![Complex32::ZERO; self.task.radar.freq_count];
        self.compress(row, samples, 0.0, &mut history);
        history
    }

    /// The same, but with no phase at the middle of the swath.
    pub fn in_window(&self, row: usize, samples: &[Complex32]) -> Vec<Complex32> {
        let shift_m = self.task.reference_m(row / self.task.pulse_count(), row % self.task.pulse_count())
            - self.window.swath_m[0].midpoint(self.window.swath_m[1]);
        self.history(row, samples)
            .into_iter()
            .zip(self.task.radar.phasors(shift_m))
            .map(|(value, turn)| value * turn)
            .collect()
    }

    /// Fills `history` with the frequencies of the task's `radar`, from the samples of one row. The first of those is
    /// taken `late_s` after the window's start.
    pub fn compress(&self, row: usize, samples: &[Complex32], late_s: f64, history: &mut [Complex32]) {
        let (task, point) = (&self.task, self.task.reference.scene_point());
        let (channel, pulse) = (row / task.pulse_count(), row % task.pulse_count());
        let (delay_s, rate) =
            (task.reported(channel, pulse).trip(point).delay_s(), task.delay_rate(channel, pulse, point));
        let window = ReceiveWindow { start_s: self.window.start_s + late_s, ..self.window };
        match window.waveform.is_fmcw() {
            true => self.deskew(&window, samples, [delay_s, rate], self.drift(channel, pulse), history),
            false => self.equalise(&window, samples, [delay_s, rate], history),
        }
    }

    /// What the reference point's delay gains beyond r u, for the wave that leaves u after the pulse's centre, as the
    /// factors of u and of u^2. A sweep may be long enough for them to matter.
    fn drift(&self, channel: usize, pulse: usize) -> [f64; 2] {
        let (task, point) = (&self.task, self.task.reference.scene_point());
        let (antennas, rate) =
            (task.reported(channel, pulse), |pulse| task.delay_rate(channel, pulse, point));
        // A wave that takes longer also finds the receiver farther on.
        let [_, receiving] = task.velocities(&antennas, pulse, point);
        let receding =
            receiving.dot((antennas.trip(point).arrival - point).normalize_or_zero()) / LIGHT_M_PER_S;
        let [before, after] = [pulse.saturating_sub(1), (pulse + 1).min(task.pulse_count() - 1)];
        let between_s = task.track.sent_s(after) - task.track.sent_s(before);
        [
            rate(pulse) * receding,
            if before < after { (rate(after) - rate(before)) / (2.0 * between_s) } else { 0.0 },
        ]
    }

    fn equalise(
        &self,
        window: &ReceiveWindow,
        samples: &[Complex32],
        [delay_s, rate]: [f64; 2],
        history: &mut [Complex32],
    ) {
        let (centre_hz, middle) = (window.waveform.centre_freq_hz, (samples.len() / 2) as f64);
        let step_rad = TAU * centre_hz * rate / window.waveform.sample_rate_hz;
        let shifted = Vec::from_iter(
            samples.iter().zip(phase_ramp(-step_rad * middle, step_rad)).map(|(sample, turn)| sample * turn),
        );
        self.stretched_transform(&shifted, -rate, history);

        let (first_hz, later_s) =
            (self.task.radar.start_freq_hz * (1.0 - rate), window.time_s(middle) - delay_s);
        let turns = centre_hz * delay_s - (first_hz - centre_hz) * later_s;
        let turns =
            phase_ramp(TAU * turns.fract(), -TAU * self.task.radar.step_freq_hz * (1.0 - rate) * later_s);
        for (value, (weight, turn)) in history.iter_mut().zip(self.equaliser.iter().zip(turns)) {
            *value *= weight * turn;
        }
    }

    /// Removes the residual video phase from a dechirped sweep, which then has the frequency fc + K v at the time v.
    fn deskew(
        &self,
        window: &ReceiveWindow,
        samples: &[Complex32],
        [delay_s, rate]: [f64; 2],
        drift: [f64; 2],
        history: &mut [Complex32],
    ) {
        let (waveform, len, middle) = (&window.waveform, self.fft.len(), (history.len() / 2) as f64);
        let (chirp_rate, step_hz) = (waveform.chirp_rate_hz_per_s(), waveform.sample_rate_hz / len as f64);
        let received_hz = |k: f64| self.task.radar.freq_hz(k) * (1.0 - rate);
        let time_s = |k: f64| (received_hz(k) - waveform.centre_freq_hz) / chirp_rate;
        let phasor = |turns: f64| Complex32::cis((TAU * turns.fract()) as f32);

        let mut beats = samples.to_vec();
        beats.resize(len, Complex32::ZERO);
        self.fft.process(&mut beats);
        // A beat frequency is the one of its aliases that is nearest the swath's, with the reference point's Doppler
        // shift. They are listed from near to far.
        let middle_s = (window.swath_m[0] + window.swath_m[1]) / LIGHT_M_PER_S;
        let middle_bin = -((chirp_rate * middle_s + waveform.centre_freq_hz * rate) / step_hz).round();
        let deskewed = |i: usize| {
            let bin = middle_bin + (len / 2) as f64 - i as f64;
            let turns =
                bin * step_hz * (time_s(middle) - window.start_s - bin * step_hz / (2.0 * chirp_rate));
            beats[bin.rem_euclid(len as f64) as usize] * phasor(turns) / len as f32
        };
        self.stretched_transform(&Vec::from_iter((0..len).map(deskewed)), -rate, history);
        for (k, value) in history.iter_mut().enumerate().map(|(k, value)| (k as f64, value)) {
            // Doppler parts the time at which a frequency is sent from the time v at which it is found.
            let sent_s = (self.task.radar.freq_hz(k) - waveform.centre_freq_hz) / chirp_rate;
            let own_s = delay_s + (rate + drift[0] + drift[1] * sent_s) * sent_s;
            let own_turns = received_hz(k) * own_s - chirp_rate * (sent_s - time_s(k)).powi(2) / 2.0;
            *value *= phasor(middle_bin * step_hz * (time_s(k) - time_s(middle)) + own_turns);
        }
    }

    /// With n and k counted from the middles of `data` and of `sums`, and N the FFT's length:
    ///
    /// ```text
    /// sums[k] = sum over n of  data[n] exp(-j 2 pi k (1 + stretch) n / N)
    /// ```
    ///
    /// The stretch is a speed over that of light, so the exponential of its part is a short Taylor series. Each term is
    /// an FFT.
    fn stretched_transform(&self, data: &[Complex32], stretch: f64, sums: &mut [Complex32]) {
        let (len, [data_middle, middle], count) =
            (self.fft.len(), [data.len() / 2, sums.len() / 2], sums.len());
        let part_len = (2.0 * MOST_STRETCH_RAD / (PI * stretch.abs())).clamp(1.0, count as f64) as usize;
        let (scratch, mut spectrum) = (&mut Scratch::default(), Vec::new());
        sums.fill(Complex32::ZERO);
        for (part, sums) in sums.chunks_mut(part_len).enumerate() {
            let (first, half) = (part * part_len, sums.len() / 2);
            let step_rad = -TAU * stretch * ((first + half) as f64 - middle as f64) / len as f64;
            let turns = phase_ramp(-step_rad * data_middle as f64, step_rad);
            let mut powers = Vec::from_iter(data.iter().zip(turns).map(|(value, turn)| value * turn));
            let (mut factors, mut bound) = (vec![Complex32::ONE; sums.len()], 1.0);
            for order in 1.. {
                spectrum.clone_from(&powers);
                spectrum.resize(len, Complex32::ZERO);
                spectrum.rotate_left(data_middle);
                scratch.transform(&*self.fft, &mut spectrum);
                spectrum.rotate_left((len + first - middle) % len);
                sums.iter_mut()
                    .zip(spectrum.iter().zip(&factors))
                    .for_each(|(sum, (value, factor))| *sum += value * factor);
                bound *= PI * stretch.abs() * half as f64 / f64::from(order);
                if bound < LEAST_TERM {
                    break;
                }
                let rad = (-TAU * stretch / f64::from(order)) as f32;
                factors
                    .iter_mut()
                    .enumerate()
                    .for_each(|(k, factor)| *factor *= Complex32::new(0.0, rad * (k as f32 - half as f32)));
                powers
                    .iter_mut()
                    .enumerate()
                    .for_each(|(n, value)| *value *= (n as f32 - data_middle as f32) / len as f32);
            }
        }
    }
}
