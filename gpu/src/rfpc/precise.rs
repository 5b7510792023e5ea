//! Elementary functions in f64 that are short enough for a kernel, which has no maths library.
//!
//! The sine and the exponential are Taylor series on a reduced argument. The reciprocal, the square root and
//! the arctangent start from an estimate in f32, and correct it once.

use crate::math::{angle_turns, fast_rsqrt, fast_sqrt};
use core::f64::consts::{FRAC_1_SQRT_2, LN_2, PI, TAU};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Adding this to a number below 2^51 in size rounds it, and leaves the integer in the low bits of the sum.
/// That is because the sum lies between 2^52 and 2^53, where f64 holds exactly the integers.
pub const ROUND: f64 = 1.5 * (1u64 << 52) as f64;

const RECIPROCAL_FACTORIALS: [f64; 22] = {
    let (mut table, mut n) = ([1.0; 22], 1);
    while n < table.len() {
        table[n] = table[n - 1] / n as f64;
        n += 1;
    }
    table
};

/// What is left of `x` after taking the nearest integer away.
#[inline(always)]
pub fn remainder(x: f64) -> f64 {
    x - ((x + ROUND) - ROUND)
}

/// sin(pi x).
#[inline(always)]
pub fn sin_pi(x: f64) -> f64 {
    let y = PI * remainder(x);
    let mut series = 0.0f64;
    // With |y| <= pi / 2, the first term left out, y^23 / 23!, is below 2e-18.
    for n in (0..=10).rev() {
        series = series.mul_add(-y * y, RECIPROCAL_FACTORIALS[2 * n + 1]);
    }
    f64::from_bits((y * series).to_bits() ^ ((x + ROUND).to_bits() << 63))
}

/// sin(pi x) / (pi x).
#[inline(always)]
pub fn sinc(x: f64) -> f64 {
    // Below this, the result differs from 1 by less than 2e-18.
    if x.abs() < 1e-9 {
        1.0
    } else {
        sin_pi(x) / (PI * x)
    }
}

/// atan2 in turns. 0 at the origin.
#[inline(always)]
pub fn atan2_turns(y: f64, x: f64) -> f64 {
    // The point is rotated back by an estimate in f32. The angle that remains is so small that it equals its
    // tangent.
    let scale = 1.0 / x.abs().max(y.abs());
    let (a, b) = ((x * scale) as f32, (y * scale) as f32);
    let estimate = angle_turns(a, b, fast_sqrt(a * a + b * b)) as f64;
    let (sin, cos) = (sin_pi(2.0 * estimate), sin_pi(2.0 * estimate + 0.5));
    let turns = estimate + (y * cos - x * sin) / (TAU * (x * cos + y * sin));
    if turns > 0.5 {
        turns - 1.0
    } else if turns.is_nan() {
        0.0
    } else {
        turns
    }
}

/// 2^x, with x clamped to 1000 either way so that the exponent stays within that of f64.
#[inline(always)]
pub fn exp2(x: f64) -> f64 {
    let x = x.clamp(-1000.0, 1000.0);
    let y = LN_2 * remainder(x);
    let mut series = 0.0f64;
    // With |y| <= ln(2) / 2, the first term left out, y^14 / 14!, is below 5e-18.
    for n in (0..=13).rev() {
        series = series.mul_add(y, RECIPROCAL_FACTORIALS[n]);
    }
    series * f64::from_bits((x + ROUND).to_bits().wrapping_add(1023) << 52)
}

/// The logarithm to the base 2, of a positive and normal number.
#[inline(always)]
pub fn log2(x: f64) -> f64 {
    // With the power of two taken out, what is left lies between sqrt(1/2) and sqrt(2).
    let power = (x.to_bits().wrapping_sub(FRAC_1_SQRT_2.to_bits()) as i64) >> 52;
    let rest = f64::from_bits(x.to_bits().wrapping_sub((power << 52) as u64));
    let (t, mut series) = ((rest - 1.0) / (rest + 1.0), 0.0f64);
    // Its logarithm is 2 atanh(t). With |t| < 0.172, the first term left out, t^21 / 21, is below 5e-18.
    for n in (0..10).rev() {
        series = series.mul_add(t * t, 1.0 / (2 * n + 1) as f64);
    }
    (t * series).mul_add(2.0 / LN_2, power as f64)
}

/// One Newton step towards 1 / x, which doubles the digits of `estimate`.
#[inline(always)]
pub fn refine_recip(x: f64, estimate: f64) -> f64 {
    x.mul_add(-estimate, 1.0).mul_add(estimate, estimate)
}

/// One Newton step towards 1 / sqrt(x), which doubles the digits of `estimate`.
#[inline(always)]
pub fn refine_rsqrt(x: f64, estimate: f64) -> f64 {
    (x * estimate).mul_add(-estimate, 1.0).mul_add(0.5 * estimate, estimate)
}

/// 1 / sqrt(x) to 1e-13, for an `x` that f32 can hold.
#[inline(always)]
pub fn rsqrt(x: f64) -> f64 {
    refine_rsqrt(x, fast_rsqrt(x as f32) as f64)
}

/// sqrt(x) to the last bit or so, and its reciprocal as [`rsqrt`] gives it.
#[inline(always)]
pub fn sqrt_and_rsqrt(x: f64) -> (f64, f64) {
    let reciprocal = rsqrt(x);
    let root = x * reciprocal;
    (root.mul_add(-root, x).mul_add(0.5 * reciprocal, root), reciprocal)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn they_agree_with_the_standard_library() {
        for x in (-2000..2000).map(|i| i as f64 / 97.0) {
            assert!((sin_pi(x) - (PI * x).sin()).abs() < 2e-14, "{x}");
            assert!(
                (TAU * atan2_turns(x.sin(), 3.0 * x.cos()) - x.sin().atan2(3.0 * x.cos())).abs() < 1e-15,
                "{x}"
            );
            assert!((exp2(x) / x.exp2() - 1.0).abs() < 1e-15, "{x}");
            assert!((log2(x.exp2()) - x).abs() < 4e-15, "{x}");
            let (root, reciprocal) = sqrt_and_rsqrt(x.exp2());
            assert!((root / x.exp2().sqrt() - 1.0).abs() < 3e-16 && (root * reciprocal - 1.0).abs() < 1e-13);
        }
    }
}
