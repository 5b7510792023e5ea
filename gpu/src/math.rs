//! Elementary functions for inner loops: one instruction on the GPU, and on the CPU plain
//! arithmetic that vectorises. The two backends agree to the stated error, not to the bit.
//!
//! For `sqrt`, `mul_add` and `floor`, import `cuda_std::GpuFloat` when compiling for CUDA.

use core::f32::consts::{PI, TAU};
use glam::Vec3;
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

macro_rules! hardware {
    ($($(#[$doc:meta])* $name:ident($x:ident) = $instruction:literal or $cpu:expr;)*) => {$(
        $(#[$doc])*
        #[inline(always)]
        pub fn $name($x: f32) -> f32 {
            #[cfg(not(target_os = "cuda"))]
            let y = $cpu;
            #[cfg(target_os = "cuda")]
            let y;
            #[cfg(target_os = "cuda")]
            // SAFETY: the instruction touches only its two registers.
            unsafe {
                core::arch::asm!(
                    concat!($instruction, ".approx.ftz.f32 {}, {};"),
                    out(reg32) y, in(reg32) $x, options(pure, nomem, nostack)
                )
            };
            y
        }
    )*};
}

hardware! {
    /// 1 / x, to 2 ulp.
    fast_recip(x) = "rcp" or 1.0 / x;
    /// The square root, to 2 ulp.
    fast_sqrt(x) = "sqrt" or x.sqrt();
    /// 1 / sqrt(x), to 2 ulp.
    fast_rsqrt(x) = "rsqrt" or 1.0 / x.sqrt();
    /// 2^x for |x| < 126, to 2 ulp.
    fast_exp2(x) = "ex2" or exp2(x);
}

/// `z * factor + sum`.
#[inline(always)]
pub fn multiply_add(z: Complex32, factor: f32, sum: Complex32) -> Complex32 {
    Complex32::new(z.re.mul_add(factor, sum.re), z.im.mul_add(factor, sum.im))
}

/// `a * b`, with fused multiply-adds.
#[inline(always)]
pub fn times(a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(a.re.mul_add(b.re, -a.im * b.im), a.re.mul_add(b.im, a.im * b.re))
}

/// `sum + a * b`, with fused multiply-adds.
#[inline(always)]
pub fn add_product(sum: Complex32, a: Complex32, b: Complex32) -> Complex32 {
    Complex32::new(
        a.re.mul_add(b.re, (-a.im).mul_add(b.im, sum.re)),
        a.re.mul_add(b.im, a.im.mul_add(b.re, sum.im)),
    )
}

/// The dot product, in three instructions where `Vec3::dot` takes five.
#[inline(always)]
pub fn dot(a: Vec3, b: Vec3) -> f32 {
    a.x.mul_add(b.x, a.y.mul_add(b.y, a.z * b.z))
}

/// The cross product, in six instructions where `Vec3::cross` takes nine.
#[inline(always)]
pub fn cross(a: Vec3, b: Vec3) -> Vec3 {
    Vec3::new(a.y.mul_add(b.z, -a.z * b.y), a.z.mul_add(b.x, -a.x * b.z), a.x.mul_add(b.y, -a.y * b.x))
}

/// The lesser of two numbers that are not NaN, in one instruction on either backend.
#[inline(always)]
pub fn lesser(a: f32, b: f32) -> f32 {
    if cfg!(target_os = "cuda") {
        a.min(b)
    } else if a < b {
        a
    } else {
        b
    }
}

/// The greater, likewise.
#[inline(always)]
pub fn greater(a: f32, b: f32) -> f32 {
    if cfg!(target_os = "cuda") {
        a.max(b)
    } else if a > b {
        a
    } else {
        b
    }
}

/// The polynomial with these coefficients, lowest power first.
#[inline(always)]
pub fn horner<const N: usize>(x: f32, coefficients: [f32; N]) -> f32 {
    let mut sum = coefficients[N - 1];
    for i in (0..N - 1).rev() {
        sum = sum.mul_add(x, coefficients[i]);
    }
    sum
}

/// 2^x, with the same bits on both backends. Beyond 126 either way, x counts as 126.
#[inline(always)]
pub fn exp2(x: f32) -> f32 {
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let x = x.clamp(-126.0, 126.0);
    let whole = x + ROUND;
    let rest = (x - (whole - ROUND)) * core::f32::consts::LN_2;
    let series = [1.0, 1.0, 0.5, 1.0 / 6.0, 1.0 / 24.0, 1.0 / 120.0, 1.0 / 720.0, 1.0 / 5040.0];
    horner(rest, series) * f32::from_bits(whole.to_bits().wrapping_add(127) << 23)
}

/// Twice the arctangent, in turns, for |t| <= 1: Abramowitz and Stegun's 4.4.49.
#[inline(always)]
pub(crate) fn twice_atan_turns(t: f32) -> f32 {
    const SERIES: [f32; 9] = [
        1.0 / PI,
        -0.333_331_45 / PI,
        0.199_935_51 / PI,
        -0.142_089 / PI,
        0.106_562_64 / PI,
        -0.075_289_64 / PI,
        0.042_909_615 / PI,
        -0.016_165_737 / PI,
        0.002_866_225_7 / PI,
    ];
    t * horner(t * t, SERIES)
}

/// The angle of (x, y) in turns, from -1/4 to 3/4, given its length. NaN at the origin.
#[inline(always)]
pub fn angle_turns(x: f32, y: f32, length: f32) -> f32 {
    let from_axis = twice_atan_turns(y * fast_recip(x.abs() + length));
    if x < 0.0 {
        0.5 - from_axis
    } else {
        from_axis
    }
}

/// The nearest integer to an `x` below 2^22, and the rest.
#[inline(always)]
pub fn split(x: f32) -> (i32, f32) {
    const ROUND: f32 = 1.5 * (1 << 23) as f32;
    let rounded = x + ROUND;
    (rounded.to_bits().wrapping_sub(ROUND.to_bits()) as i32, x - (rounded - ROUND))
}

/// The nearest integer, saturating at the ends of `i64`.
#[inline(always)]
pub fn round_to_i64(x: f32) -> i64 {
    #[cfg(not(target_os = "cuda"))]
    return x.round_ties_even() as i64;
    #[cfg(target_os = "cuda")]
    {
        let y;
        // SAFETY: the instruction touches only its two registers.
        unsafe {
            core::arch::asm!("cvt.rni.s64.f32 {}, {};", out(reg64) y, in(reg32) x, options(pure, nomem, nostack))
        };
        y
    }
}

/// The fraction of a turn in a phase below 2^19 turns, as an integer that wraps with the phase.
#[inline(always)]
pub fn fixed_turns(turns: f64) -> u32 {
    (turns + FIXED_POINT).to_bits() as u32
}

/// Added to a number below 2^19, leaves it in the low 52 bits of the sum, in units of 2^-32.
pub const FIXED_POINT: f64 = 1.5 * (1 << 20) as f64;

const RADIANS_PER_UNIT: f32 = TAU / (1u64 << 32) as f32;

/// exp(2 pi j phase / 2^32), to 1.3e-7.
#[inline(always)]
pub fn phasor(phase: u32) -> Complex32 {
    // The phase is reduced to within an eighth of a turn of the nearest axis, where short series suffice.
    let axis = phase.wrapping_add(1 << 29) >> 30;
    let x = phase.wrapping_sub(axis << 30) as i32 as f32 * RADIANS_PER_UNIT;
    let x2 = x * x;
    // These are Taylor's series. The last divisors are a little above 9! and 8!, to stand in for the terms
    // that are left out.
    let sin = (x * x2).mul_add(horner(x2, [-1.0 / 6.0, 1.0 / 120.0, -1.0 / 5040.0, 1.0 / 367_000.0]), x);
    let cos = horner(x2, [1.0, -0.5, 1.0 / 24.0, -1.0 / 720.0, 1.0 / 40_600.0]);
    let (re, im) = if axis & 1 == 0 { (cos, sin) } else { (-sin, cos) };
    let flip = |v: f32| f32::from_bits(v.to_bits() ^ (axis >> 1 << 31));
    Complex32::new(flip(re), flip(im))
}

/// [`phasor`] by the GPU's own sine and cosine, to 6e-7.
///
/// Their error has a mean that is not zero, and that grows in a long sum. It cancels if every
/// other term is given half a turn more and the opposite sign.
#[inline(always)]
pub fn fast_phasor(phase: u32) -> Complex32 {
    #[cfg(not(target_os = "cuda"))]
    return phasor(phase);
    #[cfg(target_os = "cuda")]
    cis(phase as i32 as f32 * RADIANS_PER_UNIT)
}

/// [`fast_phasor`] of a phase of up to about half a turn either way.
#[inline(always)]
pub fn turns_phasor(turns: f32) -> Complex32 {
    #[cfg(not(target_os = "cuda"))]
    {
        // Two roundings by addition make the integer, because a cast would not vectorise.
        let (high, rest) = split(turns * 65536.0);
        phasor(((high as u32) << 16).wrapping_add(split(rest * 65536.0).0 as u32))
    }
    #[cfg(target_os = "cuda")]
    cis(turns * TAU)
}

/// [`turns_phasor`] to 7e-6, which on the CPU takes a third of the instructions.
#[inline(always)]
pub fn rough_phasor(turns: f32) -> Complex32 {
    #[cfg(not(target_os = "cuda"))]
    {
        // These are least-squares fits at Chebyshev's nodes, over half a turn either way.
        let sin = horner(turns * turns, [6.283_054, -41.331_12, 81.365_47, -74.470_79, 32.768_524]);
        let cos =
            horner(turns * turns, [0.999_999_2, -19.738_981, 64.928_66, -85.271_64, 58.790_52, -21.071_112]);
        Complex32::new(cos, sin * turns)
    }
    #[cfg(target_os = "cuda")]
    turns_phasor(turns)
}

#[cfg(target_os = "cuda")]
#[inline(always)]
fn cis(radians: f32) -> Complex32 {
    let (re, im);
    // SAFETY: the instructions touch only their registers.
    unsafe {
        core::arch::asm!(
            "cos.approx.ftz.f32 {re}, {x}; sin.approx.ftz.f32 {im}, {x};",
            re = out(reg32) re, im = out(reg32) im, x = in(reg32) radians, options(pure, nomem, nostack)
        )
    };
    Complex32::new(re, im)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn phasors_are_accurate_all_round() {
        for phase in (0..=u32::MAX).step_by(65_521) {
            let (sin, cos) = (core::f64::consts::TAU * phase as f64 / 2f64.powi(32)).sin_cos();
            let z = phasor(phase);
            assert!((z.re as f64 - cos).hypot(z.im as f64 - sin) < 1.3e-7, "{phase}");
            let z = rough_phasor(phase as i32 as f32 / 2f32.powi(32));
            assert!((z.re as f64 - cos).hypot(z.im as f64 - sin) < 7e-6, "{phase}");
        }
    }

    /// With one rounding, a product less its rounded self is exactly what the rounding lost.
    #[test]
    fn mul_add_rounds_once() {
        for i in 1..10_000 {
            let (a, b) = core::hint::black_box(((i as f32).sqrt(), 1.0 / i as f32));
            assert_eq!(a.mul_add(b, -(a * b)) as f64, a as f64 * b as f64 - (a * b) as f64, "{i}");

            let [a, b] = [a as f64, b as f64].map(|x| (x.cbrt().to_bits() >> 1 | 1) as i128 % (1 << 53));
            let (x, y) = core::hint::black_box((a as f64, b as f64));
            assert_eq!(x.mul_add(y, -(x * y)) as i128, a * b - (x * y) as i128, "{i}");
        }
    }

    #[test]
    fn exp2_is_accurate() {
        for x in (-12_000..12_000).map(|i| i as f32 / 97.0) {
            assert!((fast_exp2(x) as f64 / (x as f64).exp2() - 1.0).abs() < 2e-7, "{x}");
        }
    }

    #[test]
    fn fixed_turns_wrap() {
        assert_eq!(fixed_turns(1234.25), 1 << 30);
        assert_eq!(fixed_turns(-0.25), 3 << 30);
    }
}
