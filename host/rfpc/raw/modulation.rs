//! What a chirp and FMCW each have to say about turning a phase history into samples.

use super::interpolant::Interpolant;
use crate::rfpc::model::Radar;
use multiversion::multiversion;
use num_complex::Complex32;

/// Room for one thread's transforms.
#[derive(Default)]
pub(super) struct Scratch {
    pub samples: Vec<Complex32>,
    fft: Vec<Complex32>,
}

impl Scratch {
    /// Transforms `data` in place.
    pub fn transform(&mut self, fft: &dyn rustfft::Fft<f32>, data: &mut [Complex32]) {
        self.fft.resize(self.fft.len().max(fft.get_inplace_scratch_len()), Complex32::ZERO);
        fft.process_with_scratch(data, &mut self.fft);
    }
}

/// `sums += values * weights * factor`. It fuses no multiply with an add, so every processor gives the same bits.
#[multiversion(targets("x86_64+avx2"))]
pub(super) fn add_products(
    sums: &mut [Complex32],
    values: &[Complex32],
    weights: &[Complex32],
    factor: Complex32,
) {
    for (sum, (value, weight)) in sums.iter_mut().zip(values.iter().zip(weights)) {
        *sum += value * (weight * factor);
    }
}

pub(super) trait Modulation: Send + Sync {
    /// The frequencies at which the engine must sum.
    fn band(&self) -> Radar;

    /// The factor on each of those frequencies in the row of one instant, if the centroid is this rate of delay.
    fn weights(&self, interpolant: &Interpolant, instant: usize, rate: f64) -> Vec<Complex32>;

    /// Adds to a row of samples, from the weighted sum of the instants' rows, which it overwrites. The delay
    /// `reference_s` has no phase in those, and their pulse left `lead_s` before the row's own.
    fn add_samples(
        &self,
        sum: &mut [Complex32],
        reference_s: f64,
        lead_s: f64,
        scratch: &mut Scratch,
        row: &mut [Complex32],
    );
}
