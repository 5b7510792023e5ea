//! Makes the NUFFT's spreading kernel, which spreads a target over the cells of a range profile.
//!
//! It is the "exponential of a semicircle" of Barnett, Magland and af Klinteberg (SIAM J. Sci. Comput. 41,
//! 2019), on a grid with at least two cells for each frequency:
//!
//! ```text
//! w(x) = exp(beta (sqrt(1 - (2 x / W)^2) - 1))   for |x| < W / 2, and 0 beyond
//! ```
//!
//! where x is in cells, W is [`WIDTH_CELLS`] and beta is [`STEEPNESS`]. A target at x from its bin's cell
//! adds w(j - x) to the cell j further on. Each such tap is replaced by a polynomial in x, and the tolerance
//! sets how far from the cell those polynomials are used.

use crate::rfpc::engine::chebyshev;
use gpu::rfpc::moments::{MOMENTS, SIDE_TAPS};
use std::f64::consts::{PI, TAU};

/// Each cell of width gains about a digit, so this puts the kernel's own error near the rounding of f32. The
/// exact value is a choice: a wider kernel leaves less of the 11 taps for [`MOST_REACH_CELLS`].
const WIDTH_CELLS: f64 = 8.6;
/// The paper's beta = 2.30 W, for a grid with two cells for each frequency.
const STEEPNESS: f64 = 2.3 * WIDTH_CELLS;

/// The taps end 5 cells from the bin's own. A target would reach the sixth cell from 6 - W / 2 = 1.7 cells
/// away, and this stays just short of that.
const MOST_REACH_CELLS: f64 = 1.65;

/// The phase that the outermost frequency may gain over the reach, at a tolerance of 1e-5.
///
/// In effect the taps interpolate exp(j c x) on -1 to 1 with 10 terms. The error of that is about twice the
/// Bessel function J_10(c), which grows as c^10. At c = 2.6 it is 6.5e-6 at the edge of the band and 1.5e-6
/// r.m.s. over the band. The test below holds the r.m.s. error to a third of the tolerance.
const REACH_RAD: f64 = 2.6;

pub struct SpreadingKernel {
    /// A profile repeats after this many cells.
    pub period: usize,
    /// The taps' polynomials hold for a target up to this far from its bin's cell.
    pub reach_cells: f64,
    /// As `Spreading::taps`.
    pub taps: [[f32; MOMENTS]; SIDE_TAPS + 1],
    /// The tolerance that set the reach.
    pub tolerance: f64,
    freq_count: usize,
}

impl SpreadingKernel {
    pub fn new(freq_count: usize, tolerance: f64) -> Self {
        // The least period is the first power of two that holds all the taps.
        let period = (2 * freq_count).next_power_of_two().max(16);
        let radians = REACH_RAD * (tolerance / 1e-5).powf(1.0 / MOMENTS as f64);
        let reach_cells = (radians * period as f64 / (PI * freq_count as f64)).min(MOST_REACH_CELLS);
        let taps = std::array::from_fn(|j| {
            let powers = chebyshev::powers::<MOMENTS>(|x| {
                semicircle(WIDTH_CELLS, STEEPNESS, j as f64 - x * reach_cells)
            });
            std::array::from_fn(|m| (powers[m] / reach_cells.powi(m as i32)) as f32)
        });
        Self { period, reach_cells, taps, tolerance, freq_count }
    }

    /// For each frequency, the reciprocal of the spreading kernel's Fourier transform. Multiplying by it
    /// undoes the spreading.
    pub fn weights(&self) -> Vec<f32> {
        deconvolution(WIDTH_CELLS, STEEPNESS, self.freq_count, self.period)
    }
}

/// The kernel w with this width and this beta, so many cells from its centre.
pub fn semicircle(width: f64, steepness: f64, cells: f64) -> f64 {
    let inside = 1.0 - (2.0 * cells / width).powi(2);
    if inside > 0.0 { (steepness * (inside.sqrt() - 1.0)).exp() } else { 0.0 }
}

/// The reciprocal of such a kernel's Fourier transform, at each frequency. It is at most 10 cells wide.
pub fn deconvolution(width: f64, steepness: f64, freq_count: usize, period: usize) -> Vec<f32> {
    // The kernel is so smooth that the trapezoidal rule, at every half cell, gives the integral. The
    // cosines of the multiples of an angle come from Chebyshev's recurrence.
    let halves: [f64; 2 * SIDE_TAPS] = std::array::from_fn(|i| semicircle(width, steepness, i as f64 / 2.0));
    let weight = |k: usize| {
        let cosine = (TAU / 2.0 * (k as f64 - (freq_count / 2) as f64) / period as f64).cos();
        let (mut before, mut now, mut sum) = (cosine, 1.0, -halves[0] / 2.0);
        for value in halves {
            sum += value * now;
            (before, now) = (now, 2.0 * cosine * now - before);
        }
        sum.recip() as f32
    };
    (0..freq_count).map(weight).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use num_complex::Complex64;

    #[test]
    fn a_target_anywhere_in_reach_costs_a_third_of_the_tolerance() {
        for (freq_count, tolerance) in [(256, 1e-5), (256, 1e-6), (150, 1e-6), (8, 1e-5), (1, 1e-6)] {
            let kernel = SpreadingKernel::new(freq_count, tolerance);
            for x in (-20..=20).map(|i| i as f64 / 20.0 * kernel.reach_cells) {
                let tap = |j: i32| {
                    let x = if j < 0 { -x } else { x };
                    kernel.taps[j.unsigned_abs() as usize].iter().rfold(0.0, |sum, &c| sum * x + c as f64)
                };
                let square = |(k, weight): (usize, f32)| {
                    let turn = -TAU * (k as f64 - (freq_count / 2) as f64) / kernel.period as f64;
                    let sum: Complex64 = (-5..=5).map(|j| tap(j) * Complex64::cis(turn * j as f64)).sum();
                    (sum * weight as f64 - Complex64::cis(turn * x)).norm_sqr()
                };
                let squares: f64 = kernel.weights().into_iter().enumerate().map(square).sum();
                let error = (squares / freq_count as f64).sqrt();
                assert!(error < tolerance / 3.0, "{error:e} at {x} of {freq_count} frequencies");
            }
        }
    }
}
