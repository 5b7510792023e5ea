//! Range compression, which turns a pulse's frequencies into one period of its range profile.
//!
//! For F frequencies with the window W, the profile is an inverse FFT that is padded to M samples:
//!
//! ```text
//! profile[n] = sum over k of  W(k) echo[k] exp(+j 2 pi (k - k0) n / M) / (S(k) sum of W)
//! S(k)       = (sin(x) / x)^6,    x = pi (k - k0) / M
//! ```
//!
//! Sample n lies n / M of a range period beyond the reference range. The carrier k0 = floor(F / 2) is taken
//! out so that the profile varies slowly, and backprojection puts its phase back. Backprojection also
//! interpolates the profile with a quintic B-spline, which is six boxes convolved and so has the spectrum
//! S. Dividing by S here cancels that loss.

use super::channel::Channel;
use super::window::Window;
use crate::Result;
use gpu::focus::SPLINE_ORDER;
use num_complex::Complex32;
use rayon::prelude::*;
use rustfft::{Fft, FftPlanner};
use std::f64::consts::PI;
use std::sync::Arc;

/// A profile has at least this many samples for each frequency. The band then ends at x = pi / 4, where the
/// spline lets through (1/3)^6 = 1.4e-3 of an alias, and less everywhere else.
const OVERSAMPLING: usize = 2;

/// Compresses the pulses of one task.
pub(super) struct Compressor {
    /// The factor on each frequency: the window, divided by its sum and by the spline's spectrum.
    weights: Vec<f32>,
    fft: Arc<dyn Fft<f32>>,
}

impl Compressor {
    pub fn new(freq_count: usize, window: Window) -> Self {
        let cells = (OVERSAMPLING * freq_count).next_power_of_two();
        let sum: f64 = (0..freq_count).map(|k| window.weight(k, freq_count)).sum();
        let weight = |k: usize| {
            let angle = PI * (k as f64 - (freq_count / 2) as f64) / cells as f64;
            let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
            (window.weight(k, freq_count) / sum / sinc.powi(SPLINE_ORDER)) as f32
        };
        Self {
            weights: (0..freq_count).map(weight).collect(),
            fft: FftPlanner::new().plan_fft_inverse(cells),
        }
    }

    /// M, the count of samples in a profile.
    pub fn cells(&self) -> usize {
        self.fft.len()
    }

    /// k0, the index of the frequency that is taken out of the profile.
    pub fn carrier(&self) -> usize {
        self.weights.len() / 2
    }

    /// Fills `profiles` with the range profiles of a channel's pulses from `first` on, each times its `weight`.
    pub fn compress(&self, echo: &Channel, first: usize, profiles: &mut [Complex32]) -> Result<()> {
        let scratch = || vec![Complex32::ZERO; self.fft.get_inplace_scratch_len()];
        let outcomes =
            profiles.par_chunks_mut(self.cells()).enumerate().map_init(scratch, |scratch, (i, profile)| {
                let pulse = first + i;
                let (band, padding) = profile.split_at_mut(self.weights.len());
                echo.read(pulse, band)?;
                let pulse_weight = echo.weight(pulse) as f32;
                band.iter_mut()
                    .zip(&self.weights)
                    .for_each(|(sample, weight)| *sample *= weight * pulse_weight);
                padding.fill(Complex32::ZERO);
                profile.rotate_left(self.carrier());
                self.fft.process_with_scratch(profile, scratch);
                Ok(())
            });
        outcomes.find_first(Result::is_err).unwrap_or(Ok(()))
    }
}
