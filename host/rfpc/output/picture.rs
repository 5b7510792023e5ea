//! Draws the range-compressed echo in dB, with one range period from left to right and the pulses from top
//! to bottom. Each channel has a band of its own, and all are on one scale.
//!
//! The range profile of a pulse with F frequencies is the inverse FFT of its row, padded with zeros to M
//! samples and weighted by Hann's window:
//!
//! ```text
//! profile[n] = sum over k of  sin^2(pi (k + 1/2) / F) echo[k] exp(+j 2 pi k n / M)
//! ```
//!
//! Sample n lies n / M of a period beyond the reference range. A pixel shows the strongest sample that
//! falls in it, so no point target is lost however large the echo is. Only the pixels are kept. Raw samples are
//! compressed first, with the middle of their swath as the reference.

use crate::Result;
use crate::files::{self, Output};
use crate::rfpc::model::{Reference, Task};
use crate::rfpc::raw::Compression;
use num_complex::Complex32;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};
use std::f32::consts::PI;
use std::sync::Arc;

/// The picture's size is chosen to suit a screen. The width must be a power of two, so that it divides the
/// transform's length.
const WIDTH: usize = 1024;
const HEIGHT: usize = 768;

/// The chosen dynamic range, from the brightest pixel down to black.
const SHOWN_DB: f64 = 50.0;

/// The colour of the line that parts two channels. No level has it.
const RULE: [u8; 4] = [128, 128, 128, u8::MAX];

/// The picture of an echo, while its rows arrive.
pub struct Picture {
    /// For a task whose rows are raw samples.
    compression: Option<Compression>,
    row_len: usize,
    /// Hann's window, which keeps sidelobes from hiding weak targets.
    window: Vec<f32>,
    fft: Arc<dyn Fft<f32>>,
    /// The column at which the transform starts: that of the reference range.
    reference_column: usize,
    pulse_count: usize,
    rows_seen: usize,
    /// The lines of `power` that each channel has.
    band_lines: usize,
    /// In f64 because the power of an echo from orbit is too small for f32.
    power: Vec<[f64; WIDTH]>,
}

impl Picture {
    pub fn new(task: &Task) -> Self {
        let count = task.radar.freq_count;
        let window = (0..count).map(|k| (PI * (k as f32 + 0.5) / count as f32).sin().powi(2)).collect();
        // The middle of the picture is the middle of the gate if that stands still, or else the reference.
        let middle_periods = match task.reference {
            _ if task.window.is_some() => 0.0,
            Reference::Range(reference_m) if *task.gate_m.start() > 0.0 && task.gate_m.end().is_finite() => {
                ((task.gate_m.start() + task.gate_m.end()) / 2.0 - reference_m) / task.radar.period_m()
            }
            _ => 0.0,
        };
        let channels = task.channel_count();
        let band_lines = task.pulse_count().min(HEIGHT / channels - usize::from(channels > 1));
        Self {
            compression: Compression::of(task),
            row_len: task.sample_count(),
            window,
            fft: FftPlanner::new().plan_fft_inverse((2 * count).next_power_of_two().max(WIDTH)),
            reference_column: ((0.5 - middle_periods).rem_euclid(1.0) * WIDTH as f64).round() as usize
                % WIDTH,
            pulse_count: task.pulse_count(),
            rows_seen: 0,
            band_lines,
            power: vec![[0.0; WIDTH]; channels * band_lines],
        }
    }

    /// Takes the next whole rows of the echo.
    pub fn add(&mut self, rows: &[Complex32]) {
        // Each pulse in hand takes a transform and a line of pixels. These chosen limits keep the
        // transforms within 32 MiB and the lines within 8 MiB.
        let at_once = ((1 << 22) / self.fft.len()).min(1024);
        for rows in rows.chunks(at_once * self.row_len) {
            let profiles: Vec<_> = rows
                .par_chunks(self.row_len)
                .enumerate()
                .map(|(i, row)| self.profile(self.rows_seen + i, row))
                .collect();
            for profile in profiles {
                let line = self.rows_seen * self.band_lines / self.pulse_count;
                self.power[line].iter_mut().zip(profile).for_each(|(pixel, power)| *pixel = pixel.max(power));
                self.rows_seen += 1;
            }
        }
    }

    /// One pulse's line of pixels, as powers.
    fn profile(&self, index: usize, row: &[Complex32]) -> Vec<f64> {
        let compressed = self.compression.as_ref().map(|compression| compression.in_window(index, row));
        let mut samples: Vec<_> = compressed
            .as_deref()
            .unwrap_or(row)
            .iter()
            .zip(&self.window)
            .map(|(sample, weight)| sample * weight)
            .collect();
        samples.resize(self.fft.len(), Complex32::ZERO);
        self.fft.process(&mut samples);
        let power = |z: &Complex32| f64::from(z.re).powi(2) + f64::from(z.im).powi(2);
        let pixels = samples.chunks(samples.len() / WIDTH);
        let mut profile: Vec<_> = pixels.map(|pixel| pixel.iter().map(power).fold(0.0, f64::max)).collect();
        profile.rotate_right(self.reference_column);
        profile
    }

    pub fn write(self, output: Output) -> Result<()> {
        let peak = self.power.as_flattened().iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        let colour = |power: f64| {
            let level = 1.0 + 10.0 * (power / peak).log10() / SHOWN_DB;
            let colorous::Color { r, g, b } = colorous::INFERNO.eval_continuous(level.max(0.0));
            [r, g, b, u8::MAX]
        };
        let (bands, mut pixels) = (self.power.chunks(self.band_lines), Vec::with_capacity(WIDTH * HEIGHT));
        let channels = bands.len();
        for (channel, band) in bands.enumerate() {
            if channel > 0 {
                pixels.extend([RULE; WIDTH]);
            }
            let height = (channel + 1) * HEIGHT / channels - pixels.len() / WIDTH;
            pixels.extend((0..height).flat_map(|y| band[y * band.len() / height].map(colour)));
        }
        files::png::write(output, WIDTH, &pixels)
    }
}
