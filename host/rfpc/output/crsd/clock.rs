//! The ADC's clock. In CRSD it never stops, so every window starts a whole number of samples after the first.
//!
//! A task's windows follow its pulses instead. So each is moved to the nearest tick, which is d samples later, and its
//! samples x are interpolated there:
//!
//! ```text
//! y[s] = sum over n of  x[n] sinc(s + d - n) exp(j 2 pi b (s + d - n) / fs)
//! ```
//!
//! Here b is the middle of the band that the samples stand for. It is 0 for a chirp, and for FMCW the beat frequency
//! of the middle of the swath. The sum is a convolution, and is done by FFT.

use crate::Result;
use crate::error::require;
use crate::rfpc::model::{LIGHT_M_PER_S, ReceiveWindow, fast_len, phase_ramp};
use crate::rfpc::output::nga::collection::Collection;
use num_complex::Complex32;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::{PI, TAU};
use std::sync::Arc;

/// A window this near to a tick is left as it is, since only the rounding of its time keeps it off. It is half of what
/// sarkit's checker allows.
const ON_A_TICK_SAMPLES: f64 = 5e-4;

pub struct Clock {
    window: ReceiveWindow,
    first_s: f64,
    forward: Arc<dyn Fft<f32>>,
    inverse: Arc<dyn Fft<f32>>,
}

impl Clock {
    /// Refuses windows that overlap, which one ADC cannot take.
    pub fn new(collection: &Collection, window: ReceiveWindow) -> Result<Self> {
        let (count, planner) = (window.sample_count, &mut FftPlanner::new());
        let len = fast_len(2 * count);
        let (forward, inverse) = (planner.plan_fft_forward(len), planner.plan_fft_inverse(len));
        let clock = Self { window, first_s: collection.sent_s(0), forward, inverse };
        let (rate_hz, mut before) = (window.waveform.sample_rate_hz, f64::NEG_INFINITY);
        for pulse in 0..collection.task.pulse_count() {
            let (tick, _) = clock.tick(collection.sent_s(pulse));
            require!(
                tick - before >= count as f64,
                "CRSD cannot hold receive windows that overlap. Each has {count} samples, and that of pulse {pulse} \
                 starts {} samples after the one before: send at most {} pulses a second, or bring far_m nearer to \
                 near_m. A .npy can hold these samples",
                tick - before,
                (1e3 * rate_hz / count as f64).floor() / 1e3
            );
            before = tick;
        }
        Ok(clock)
    }

    /// The tick that is nearest to the window of a pulse that leaves at this time, and the header's d.
    fn tick(&self, sent_s: f64) -> (f64, f64) {
        let (after_s, rate_hz) = (sent_s - self.first_s, self.window.waveform.sample_rate_hz);
        let tick = (after_s * rate_hz).round();
        let late = -after_s.mul_add(rate_hz, -tick);
        (tick, if late.abs() > ON_A_TICK_SAMPLES { late } else { 0.0 })
    }

    /// The time from the centre of a pulse that leaves at this time to the first of its samples in the file.
    pub fn start_s(&self, sent_s: f64) -> f64 {
        self.window.time_s(self.tick(sent_s).1)
    }

    /// The samples that a row has in the file.
    pub fn resampled(&self, collection: &Collection, row: usize, samples: &[Complex32]) -> Vec<Complex32> {
        let (task, count) = (&collection.task, samples.len());
        let (channel, pulse) = (row / task.pulse_count(), row % task.pulse_count());
        let (_, late) = self.tick(collection.sent_s(pulse));
        if late == 0.0 {
            return samples.into();
        }
        let mut shifted = self.shifted(samples, late);
        // A sample lies between two of the task's, and is taken only if both are.
        for gap in task.transmit_gaps(channel, pulse).filter(|gap| !gap.is_empty()) {
            let first = gap.start.saturating_sub(usize::from(late > 0.0));
            shifted[first..count.min(gap.end + usize::from(late < 0.0))].fill(Complex32::ZERO);
        }
        shifted
    }

    /// The header's sum, for a d that is not whole.
    fn shifted(&self, samples: &[Complex32], late: f64) -> Vec<Complex32> {
        let (ReceiveWindow { waveform, swath_m: [near, far], .. }, count) = (self.window, samples.len());
        let middle_hz = if waveform.is_fmcw() {
            -waveform.chirp_rate_hz_per_s() * (near + far) / LIGHT_M_PER_S
        } else {
            0.0
        };
        let (len, step_rad) = (self.forward.len(), TAU * middle_hz / waveform.sample_rate_hz);
        // The lags s - n run from 1 - count up. From one to the next, the sinc's sine only changes its sign.
        let first = 1.0 - count as f64 + late;
        let scale = (PI * first).sin() / (PI * len as f64);
        let turns = phase_ramp(step_rad * first, step_rad + PI).take(2 * count - 1);
        let kernel = turns.enumerate().map(|(i, turn)| turn * (scale / (first + i as f64)) as f32);
        let [mut product, kernel] = [samples.to_vec(), kernel.collect()].map(|mut values| {
            values.resize(len, Complex32::ZERO);
            self.forward.process(&mut values);
            values
        });
        product.iter_mut().zip(kernel).for_each(|(value, weight)| *value *= weight);
        self.inverse.process(&mut product);
        product[count - 1..][..count].into()
    }
}
