//! How strongly a class of surface reflects, by the cosine of the local incidence.
//!
//! The formula needs f64: its terms can cancel. So each class also carries short polynomials in the
//! cosine, each with the interval over which the host has checked it against the formula.

use super::precise::{atan2_turns, exp2, sin_pi};
use crate::math::{fast_sqrt, horner};
use bytemuck::{Pod, Zeroable};
use core::f64::consts::{FRAC_1_PI, LOG2_E, TAU};

/// The class of point targets. Its one polynomial is the constant 1.
pub const POINT: u32 = 0;

/// Polynomials in a class, evenly spaced in sqrt(1 - cosine), and so nearly evenly in angle.
pub const SEGMENTS: usize = 256;

/// Coefficients in each.
pub const TERMS: usize = 5;

/// The amplitude of a unit area near one incidence.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Segment {
    /// The cosine about which it is expanded.
    pub cosine: f32,
    /// How far from that it holds. Negative where it never does.
    pub reach: f32,
    /// In powers of `self.cosine - cosine`.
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

impl Class {
    /// The polynomial nearest to a cosine.
    #[inline(always)]
    pub fn segment(&self, cosine: f32) -> Segment {
        let index = fast_sqrt((1.0 - cosine).abs()) * SEGMENTS as f32;
        self.segments[(index as usize).min(SEGMENTS - 1)]
    }

    /// The amplitude of a unit area, by the formula.
    #[inline(always)]
    pub fn at_incidence(&self, theta_rad: f64) -> f64 {
        let [p1, p2, p3, p4, p5, p6] = self.formula;
        exp2(p1 + p2 * exp2(-LOG2_E * p3 * theta_rad) + p4 * sin_pi((p5 * theta_rad + p6) * FRAC_1_PI + 0.5))
    }

    /// The amplitude of a unit area, by a polynomial where one holds.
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
