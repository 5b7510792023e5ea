//! Finds how strongly a class of surface reflects, from the cosine of the local incidence theta.
//!
//! By the model of Ulaby and Dobson (see `docs/terrain.md`), the amplitude of a unit area is
//!
//! ```text
//! 2^(p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6))
//! ```
//!
//! where the host has scaled p1, p2 and p4 from decibels. The terms can cancel, so the formula needs f64.
//! Each class therefore also has polynomials in cos(theta) that work in f32, each with the interval over
//! which the host has checked it against the formula.

use super::precise::{atan2_turns, exp2, sin_pi};
use crate::math::{fast_sqrt, horner};
use bytemuck::{Pod, Zeroable};
use core::f64::consts::{FRAC_1_PI, LOG2_E, TAU};

/// The class of point targets. Its one polynomial is the constant 1.
pub const POINT: u32 = 0;

/// The polynomials in a class. Their centres are evenly spaced in the fourth root of 1 - cosine. That puts
/// them under a degree apart, and closest near normal incidence, where each holds least far. The number
/// affects how often the formula is needed, and not the accuracy.
pub const SEGMENTS: usize = 256;

/// The coefficients of each polynomial. Five fill a [`Segment`] to two 16-byte loads, with a word to spare.
pub const TERMS: usize = 5;

/// A polynomial for the amplitude of a unit area near one incidence.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Segment {
    /// The cosine about which it is expanded.
    pub cosine: f32,
    /// It holds for cosines within this distance of that one. This is negative if it holds for none.
    pub reach: f32,
    /// The coefficients of the powers of `self.cosine - cosine`, lowest first.
    pub polynomial: [f32; TERMS],
    /// Fills the size to a multiple of 16.
    pub padding: u32,
}

/// One class of surface.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Class {
    /// p1 to p6, with p1, p2 and p4 scaled so that the formula gives log2 of the amplitude.
    pub formula: [f64; 6],
    /// From normal incidence to grazing.
    pub segments: [Segment; SEGMENTS],
}

/// The model's formula, in the logarithmic unit that p1, p2 and p4 have. `decay(a, x)` must be exp(-a x).
/// The caller supplies the two functions, because the host has the standard library's and a card does not.
#[inline(always)]
pub fn log_sigma0(
    [p1, p2, p3, p4, p5, p6]: [f64; 6],
    theta_rad: f64,
    decay: impl Fn(f64, f64) -> f64,
    cos: impl Fn(f64) -> f64,
) -> f64 {
    p1 + p2 * decay(p3, theta_rad) + p4 * cos(p5 * theta_rad + p6)
}

impl Class {
    /// The polynomial nearest to a cosine.
    #[inline(always)]
    pub fn segment(&self, cosine: f32) -> Segment {
        let index = fast_sqrt(fast_sqrt((1.0 - cosine).abs())) * SEGMENTS as f32;
        self.segments[(index as usize).min(SEGMENTS - 1)]
    }

    /// The amplitude of a unit area, by the formula.
    #[inline(always)]
    pub fn at_incidence(&self, theta_rad: f64) -> f64 {
        let decay = |rate: f64, theta: f64| exp2(-LOG2_E * rate * theta);
        exp2(log_sigma0(self.formula, theta_rad, decay, |angle| sin_pi(angle * FRAC_1_PI + 0.5)))
    }

    /// The amplitude of a unit area, by a polynomial where one holds and otherwise by the formula.
    #[inline(always)]
    pub fn amplitude(&self, cosine: f64, sine: impl FnOnce() -> f64) -> f32 {
        let segment = self.segment(cosine as f32);
        let offset = (segment.cosine as f64 - cosine) as f32;
        if offset.abs() <= segment.reach {
            horner(offset, segment.polynomial)
        } else {
            self.at_incidence(TAU * atan2_turns(sine(), cosine)) as f32
        }
    }
}
