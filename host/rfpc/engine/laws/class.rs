//! Fits polynomials to the backscatter of a class of surface, and finds the interval in which each holds.
//!
//! A class gives sigma0 at the local incidence theta by the model of Ulaby and Dobson (Handbook of Radar
//! Scattering Statistics for Terrain, 1989):
//!
//! ```text
//! sigma0_dB = p1 + p2 exp(-p3 theta) + p4 cos(p5 theta + p6)
//! ```
//!
//! The amplitude of a unit area is 10^(power sigma0_dB / 20), where `power` is 1 for the field law and 2 for
//! the power law. It is interpolated by quartics in cos(theta), which the kernels get from a dot product.

use crate::Result;
use crate::error::require;
use crate::rfpc::engine::chebyshev;
use crate::rfpc::model;
use bytemuck::Zeroable;
use gpu::rfpc::backscatter::{Class, SEGMENTS, Segment, TERMS};
use std::collections::VecDeque;
use std::f64::consts::LOG2_10;
use std::sync::{Mutex, PoisonError};

/// A sigma0 above this is a mistake, and could overflow f32.
const MAX_DB: f64 = 100.0;

/// The largest ratio between the values of one polynomial. This chosen limit keeps a target's amplitude even
/// enough to interpolate between pulses: see `AMPLITUDE_GROWTH` in `fast/bound.rs`.
const MAX_VARIATION: f64 = 1.5;

/// A polynomial's relative error may be the tolerance over this. It is a chosen share. The test below holds
/// the result, with its rounding in f32, to 8e-7 at the default tolerance.
const TOLERANCE_DIVISOR: f64 = 20.0;

/// So many fits are kept, because the scenes of a training set share their classes, and a fit takes a tenth as long as such a scene.
const KEPT_FITS: usize = 32;

/// The class of point targets.
pub fn point() -> Class {
    let mut segment = Segment { reach: f32::INFINITY, ..Segment::zeroed() };
    segment.polynomial[0] = 1.0;
    Class { formula: [0.0; 6], segments: [segment; SEGMENTS] }
}

/// The class with these six coefficients, and the largest amplitude at the centre of any of its segments.
pub fn fit(p: [f64; 6], power: i32, tolerance: f64) -> Result<(Class, f32)> {
    type Fitted = (([u64; 6], i32, f64), (Class, f32));
    static LATEST: Mutex<VecDeque<Fitted>> = Mutex::new(VecDeque::new());
    let (key, latest) =
        ((p.map(f64::to_bits), power, tolerance), || LATEST.lock().unwrap_or_else(PoisonError::into_inner));
    if let Some(&(_, fitted)) = latest().iter().find(|known| known.0 == key) {
        return Ok(fitted);
    }
    let (fitted, mut latest) = (fit_afresh(p, power, tolerance)?, latest());
    latest.truncate(KEPT_FITS - 1);
    latest.push_front((key, fitted));
    Ok(fitted)
}

fn fit_afresh(p: [f64; 6], power: i32, tolerance: f64) -> Result<(Class, f32)> {
    let log2_per_db = power as f64 * LOG2_10 / 20.0;
    let sigma0_db = |cosine: f64| model::sigma0_db(p, cosine.acos());
    let mut class = Class::zeroed();
    class.formula = [p[0] * log2_per_db, p[1] * log2_per_db, p[2], p[3] * log2_per_db, p[4], p[5]];
    let mut peak = 0f64;
    for (i, segment) in class.segments.iter_mut().enumerate() {
        let cosine = (1.0 - ((i as f64 + 0.5) / SEGMENTS as f64).powi(4)) as f32;
        let db = sigma0_db(cosine as f64);
        let degrees = cosine.acos().to_degrees();
        require!(db <= MAX_DB, "sigma0 is {db:.0} dB at {degrees:.0} degrees, and must stay below {MAX_DB}");
        peak = peak.max((db * log2_per_db).exp2());
        *segment =
            widest_segment(cosine, tolerance / TOLERANCE_DIVISOR, |c| (sigma0_db(c) * log2_per_db).exp2());
    }
    Ok((class, if p == [0.0; 6] { 0.0 } else { peak as f32 }))
}

/// The polynomial about a cosine, on an interval that shrinks until the relative error is within `error`. If
/// the interval falls to 3e-6 first, the segment is marked as never holding, and the formula is used.
fn widest_segment(cosine: f32, error: f64, amplitude: impl Fn(f64) -> f64) -> Segment {
    // Theta has a branch point at a cosine of 1. The first interval goes 0.3 of the way there, which is a
    // tuned start: the check below decides.
    let mut reach = 0.3 * (1.0 - cosine as f64);
    while reach > 3e-6 {
        let at = |x: f64| amplitude(cosine as f64 - x * reach);
        let powers = chebyshev::powers::<TERMS>(at);
        let (mut least, mut most, mut excess) = (f64::INFINITY, 0f64, 0f64);
        // The error of a smooth function's quartic peaks at the extrema of T_5, which are 1, 0.809 and 0.309
        // on either side. Two uneven points are added, to catch a ripple that is in step with those.
        for x in [-1.0, -0.809, -0.53, -0.309, 0.13, 0.309, 0.809, 1.0] {
            let (exact, fitted) = (at(x), powers.iter().rfold(0.0, |sum, c| sum * x + c));
            (least, most) = (least.min(exact), most.max(exact));
            excess = excess.max((fitted / exact - 1.0).abs() / error);
        }
        let polynomial = std::array::from_fn(|n| (powers[n] / reach.powi(n as i32)) as f32);
        // 1e-25 leaves the amplitude's other factors 13 decades before f32 underflows.
        let fits_f32 = least > 1e-25 && polynomial.iter().all(|c| c.is_finite());
        if excess <= 1.0 && most <= MAX_VARIATION * least && fits_f32 {
            return Segment { cosine, reach: reach as f32, polynomial, padding: 0 };
        }
        // The error falls with the fifth power of the reach. The step aims a tenth short, and its limits keep
        // the search moving where that law does not hold yet.
        reach *= (0.9 * excess.powf(-0.2)).clamp(0.2, 0.7);
    }
    Segment { cosine, reach: -1.0, ..Segment::zeroed() }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn amplitudes_follow_the_formula_where_its_terms_cancel() {
        for p in [[-20.0, 15.0, 2.5, 1.0, 5.0, -2.0], [2442.0, 10.0, 6.0, -2460.0, 0.05, -0.02]] {
            let (class, _) = fit(p, 2, 1e-5).unwrap();
            for theta in (0..15_000).map(|i| i as f64 * 1e-4) {
                let db = p[0] + p[1] * (-p[2] * theta).exp() + p[3] * (p[4] * theta + p[5]).cos();
                let found = class.amplitude(theta.cos(), || theta.sin()) as f64;
                assert!((found / 10f64.powf(db / 10.0) - 1.0).abs() < 8e-7, "{p:?} at {theta}");
            }
        }
    }
}
