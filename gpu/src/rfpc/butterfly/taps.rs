//! Filters that put something at a fractional place in a range profile.
//!
//! A filter w of width N adds w(n - x) to each cell n within N / 2 of the place x. With
//!
//! ```text
//! x - (N - 1) / 2 = first + fraction,   |fraction| <= 1/2
//! ```
//!
//! those are the cells from `first` on, and each tap is a polynomial in the fraction. The filter is even, so
//! a tap and its mirror image share their coefficients, but for the sign of the odd ones.

use crate::math::{horner, multiply_add};
use bytemuck::{Pod, Zeroable};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The width of the spreading kernel. With two cells for each frequency, its aliases are near 1e-7.
pub const SPREAD_TAPS: usize = 8;

/// The width of the filter that shifts a profile. It must be flat over the band, and so needs more taps.
pub const SHIFT_TAPS: usize = 18;

/// The coefficients of each tap. A wave of four cells to a turn is within 3e-8 of such a polynomial.
pub const TERMS: usize = 8;

/// Profiles are shifted and merged in segments of this many cells.
pub const SEGMENT: usize = 8;

/// The polynomials of the first half of a filter's taps, lowest power first.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Filter<const HALF: usize>(pub [[f32; TERMS]; HALF]);

// SAFETY: it is an array of f32.
unsafe impl<const HALF: usize> Zeroable for Filter<HALF> {}
// SAFETY: as above.
unsafe impl<const HALF: usize> Pod for Filter<HALF> {}

/// The spreading kernel.
pub type SpreadFilter = Filter<{ SPREAD_TAPS / 2 }>;
/// The filter that shifts a profile.
pub type ShiftFilter = Filter<{ SHIFT_TAPS / 2 }>;

impl<const HALF: usize> Filter<HALF> {
    /// All `N` taps, which are twice `HALF`.
    #[inline(always)]
    pub fn taps<const N: usize>(&self, fraction: f32) -> [f32; N] {
        const { assert!(N == 2 * HALF) };
        let (mut taps, square) = ([0.0; N], fraction * fraction);
        for (j, c) in self.0.iter().enumerate() {
            let even = horner(square, [c[0], c[2], c[4], c[6]]);
            let odd = horner(square, [c[1], c[3], c[5], c[7]]);
            (taps[j], taps[N - 1 - j]) = (odd.mul_add(fraction, even), odd.mul_add(-fraction, even));
        }
        taps
    }

    /// A segment of a shifted profile. `cell` gives the cells that it is made from, of which the first reaches
    /// the segment's first by the last tap.
    #[inline(always)]
    pub fn segment<const N: usize>(
        &self,
        fraction: f32,
        cell: impl Fn(usize) -> Complex32,
    ) -> [Complex32; SEGMENT] {
        let (taps, mut segment) = (self.taps::<N>(fraction), [Complex32::ZERO; SEGMENT]);
        for i in 0..SEGMENT + N - 1 {
            let value = cell(i);
            for (m, sum) in segment.iter_mut().enumerate() {
                if m <= i && i < m + N {
                    *sum = multiply_add(value, taps[m + N - 1 - i], *sum);
                }
            }
        }
        segment
    }
}
