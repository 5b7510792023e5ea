//! One way from the transmitter over a body to the receiver, and its echo at any frequency.
//!
//! A path ends on a triangle or on a line, over which its length L varies linearly. With k the wavenumber, its echo
//! is its amplitude times
//!
//! ```text
//! k^n exp(-k^2 roughness) (the mean of exp(-j k L) over that triangle or line)
//! ```
//!
//! where n is 1 for a triangle and 0 for a line. The mean has a closed form, so a patch may be many wavelengths
//! across. If a triangle's other corners are p beyond its middle one and q before it, the mean is
//!
//! ```text
//! exp(-j k L_middle) 2 (p h(-k p) + q h(k q)) / (p + q),    h(x) = (1 + j x - exp(j x)) / x^2
//! ```
//!
//! That is Gordon's sum over the corners (IEEE Trans. Antennas Propag. 23(4), 1975), arranged so that nothing cancels
//! at a specular flash.

use crate::math::{fast_exp2, fast_recip, greater, horner, lesser, times, turns_phasor};
use crate::rfpc::precise::remainder;
use core::f32::consts::{LOG2_E, TAU};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A path, without its amplitude.
#[derive(Clone, Copy, Debug)]
pub struct Path {
    /// L at the centre of its triangle or line.
    pub length_m: f64,
    /// How much longer it is at two corners of a triangle, whose third has minus their sum, or at a line's two ends.
    pub offsets_m: [f32; 2],
    /// Whether it ends on a line. A point is a line with no offsets.
    pub is_line: bool,
    /// What rough surfaces take from it, as above.
    pub roughness_m2: f32,
}

impl Path {
    /// The offsets in rising order. A line has its centre in the middle.
    #[inline(always)]
    fn sorted_m(&self) -> [f32; 3] {
        let [a, b] = self.offsets_m;
        let (low, high) = (lesser(a, b), greater(a, b));
        if self.is_line {
            return [low, 0.5 * (low + high), high];
        }
        let c = -(a + b);
        [lesser(low, c), greater(low, lesser(high, c)), greater(high, c)]
    }

    /// The greatest size of an offset.
    #[inline(always)]
    pub fn spread_m(&self) -> f32 {
        let [low, _, high] = self.sorted_m();
        greater(-low, high)
    }

    /// Prepares its echo near a frequency of so many waves a metre. There its phase is that of `length_m`, and away
    /// from there it changes as that of `delay_m`. Both stand for its own length, less some reference.
    #[inline(always)]
    pub fn tuned(&self, waves_per_m: f64, length_m: f64, delay_m: f32) -> Tuned {
        let [low, middle, high] = self.sorted_m();
        let lengths_m = [middle + delay_m, high - middle, middle - low];
        let turns = |metres: f64| remainder(metres * waves_per_m) as f32;
        let span_m = lengths_m[1] + lengths_m[2];
        Tuned {
            waves_per_m: waves_per_m as f32,
            lengths_m,
            turns: [turns(length_m + middle as f64), turns(lengths_m[1] as f64), turns(lengths_m[2] as f64)],
            share: if span_m > 1e-30 { lengths_m[1] * fast_recip(span_m) } else { 0.5 },
            is_line: self.is_line,
            roughness_m2: self.roughness_m2,
        }
    }
}

/// A path whose phases have been reduced in f64, so that the rest can be done in f32.
#[derive(Clone, Copy)]
pub struct Tuned {
    waves_per_m: f32,
    /// The middle corner's delay, p and q.
    lengths_m: [f32; 3],
    /// The phases that go with those.
    turns: [f32; 3],
    /// p / (p + q).
    share: f32,
    is_line: bool,
    roughness_m2: f32,
}

impl Tuned {
    /// The echo of a unit amplitude, so many waves a metre above the frequency that it was tuned to. No phase may
    /// change by more than a few turns over that.
    #[inline(always)]
    pub fn at(&self, more_per_m: f32) -> Complex32 {
        let k = TAU * (self.waves_per_m + more_per_m);
        let phasor = |i: usize| turns_phasor(more_per_m.mul_add(self.lengths_m[i], self.turns[i]));
        let (after, before) = (k * self.lengths_m[1], k * self.lengths_m[2]);
        let (of_after, of_before) = (h(after, phasor(1)), h(before, phasor(2)));
        let of_triangle = (of_after.conj() * self.share + of_before * (1.0 - self.share)) * (2.0 * k);
        // A line's mean is sin(x) / x, with x = k p.
        let sinc = if after < 1.0 { 1.0 - after * of_after.im } else { phasor(1).im * fast_recip(after) };
        let mean = if self.is_line { Complex32::new(sinc, 0.0) } else { of_triangle };
        times(mean, phasor(0).conj()) * fast_exp2(greater(-LOG2_E * k * k * self.roughness_m2, -120.0))
    }
}

/// h(x), given exp(j x), for an x that is not negative. Below 1 it is Taylor's series.
#[inline(always)]
fn h(x: f32, phasor: Complex32) -> Complex32 {
    let square = x * x;
    let re = horner(square, [0.5, -1.0 / 24.0, 1.0 / 720.0, -1.0 / 40_320.0, 1.0 / 3_628_800.0]);
    let im =
        x * horner(square, [1.0 / 6.0, -1.0 / 120.0, 1.0 / 5040.0, -1.0 / 362_880.0, 1.0 / 39_916_800.0]);
    let closed = Complex32::new(1.0 - phasor.re, x - phasor.im) * fast_recip(square);
    if x < 1.0 {
        Complex32::new(re, im)
    } else {
        closed
    }
}
