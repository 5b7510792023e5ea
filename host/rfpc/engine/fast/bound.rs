//! Finds how many strips a chunk needs for their echoes to be interpolated within the tolerance.
//!
//! Let a function of the time t in -1 to 1 be analytic, and at most M in size, inside the ellipse with foci
//! at -1 and 1 whose half-axes add up to rho. Its interpolant at n Chebyshev nodes then has
//!
//! ```text
//! error <= 4 M rho^(1 - n) / (rho - 1)
//! ```
//!
//! (Trefethen, Approximation Theory and Approximation Practice, theorem 8.2). The function here is one
//! target's term, less the phase of its strip's centre, and over its amplitude. At a complex time on the
//! ellipse, where the track is the polynomial of [`TrackFit`],
//!
//! ```text
//! log M <= log(AMPLITUDE_GROWTH) + antenna + k sum over i of  |Im dR / dq_i| width_i / 2
//! ```
//!
//! where `antenna` is the logarithm of the gain's growth, k is the phase of a metre of range, R is the range,
//! q is the four coordinates of a [`PolarBox`], and width_i is a strip's extent in each. Strips divide the
//! first coordinate, the direction along the track, until M is small enough.
//!
//! The theorem is exact, but M is an estimate: it is sampled at a few times and corners, and the constants
//! that say so below are margins. `random_tasks_are_accurate` holds the whole to the tolerance.

use super::settings::Fast;
use super::subaperture::PolarBox;
use super::track_fit::TrackFit;
use crate::rfpc::engine::chunk::Chunk;
use glam::DVec3;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::interpolate::{NODES, PIECES, TERMS};
use num_complex::Complex64;
use std::array::from_fn;
use std::f64::consts::{LN_2, PI};

/// A larger ellipse converges faster, but the phase grows more on it. For tolerances from 1e-6 to 1e-3, this
/// one lets the theorem allow strips within 1% of the widest, if the phase is linear in time.
const RHO: f64 = 2.7;
/// The times that are sampled on the ellipse's upper half, which the lower half mirrors. They find the
/// largest imaginary part of a linear phase to 0.5%.
const POINTS: usize = 16;

/// A margin for the growth of a target's falloff and backscatter on the ellipse. The track stays within a
/// quarter of the range there, so R^-4 grows by at most (4 / 3)^4 = 3.2. The other factor of 2.5 is for the
/// class's polynomial, which varies by at most 1.5 at real angles and is not bounded at complex ones.
const AMPLITUDE_GROWTH: f64 = 8.0;

/// The most that the antenna may add to log M. This tuned limit keeps the pattern slow enough for the nodes
/// to show its nulls, which `executor::is_steady` looks for.
const MOST_ANTENNA_EXPONENT: f64 = 8.0;

/// The relative change of a target's amplitude that is assumed for each radian by which a pulse, as the
/// target sees it, is off the fitted track. The falloff accounts for at most 4. The rest allows a sigma0 that
/// changes by 3.5 dB a degree under the power law. It is a margin and not a bound, since a class can be
/// steeper.
const AMPLITUDE_PER_RAD: f64 = 50.0;

/// The slope of a phase at real times, over its largest imaginary part on the ellipse. For the Chebyshev
/// polynomial T_n that ratio is n^2 / sinh(n log RHO), which is 0.86 for a linear phase and greatest, 1.118,
/// for a quadratic one. It is not a bound for a sum of them: one of degree 7 can reach 1.44 at the ends of
/// the subaperture.
const SLOPE_PER_EXPONENT: f64 = 1.12;

/// The steepest slope of sin(u) / u at a real u is 0.4362. The function is of exponential type 1, so at a
/// complex u its slope is at most that times exp(|Im u|).
const STEEPEST_SINC: f64 = 0.44;

/// Whether a track that is at least so far from its polynomial might pass the first test of [`strips`]. If
/// not, it need not be fitted.
pub fn may_be_smooth(fast: &Fast, polar: &PolarBox, residual_m: f64) -> bool {
    residual_m * fast.laws.highest_rad_per_m() * polar.widths()[..3].iter().sum::<f64>()
        <= fast.tolerance / 10.0
}

/// The fewest strips that keep to the tolerance, or `None` if no number does. `beam_drift` is the length of
/// `Subaperture::beam_drift`.
///
/// A tenth of the tolerance goes to the misfit of the track, and a quarter each to the interpolation and to
/// the pieces' series. Those shares are choices, which leave the rest for the NUFFT and for rounding.
pub fn strips(fast: &Fast, fit: &TrackFit, chunk: &Chunk, polar: &PolarBox, beam_drift: f64) -> Option<u32> {
    let (laws, widths) = (&fast.laws, polar.widths());
    let rad_per_m = laws.highest_rad_per_m();
    let (beam, power) = (&laws.physics.beam, laws.power() as f64);

    // The nodes lie on the fitted track, and the pulses lie a residual away. The phase of a strip's centre is
    // restored from the true pulse, so a target's phase is wrong only by the residual times the angle between
    // the target and the centre.
    let turn_rad = fit.offset.residual / polar.nearest_m;
    let angular_width =
        widths[0] + widths[1] + widths[2] + widths[3] * fit.subaperture.radius_m / polar.nearest_m.powi(2);
    let beam_slope = power
        * match beam.kind {
            kind::NONE => 0.0,
            // This bounds the level's slope (Bernstein's inequality) relative to its peak. Relative to the
            // level in a sidelobe, the slope can be greater.
            kind::APERTURE => 2.0 * PI * (beam.shape[0] + beam.shape[1]),
            // The slope of the level's logarithm is this times LN_2 * STEEPEST_SINC, which is less.
            kind::SINC => beam.shape[0] * beam.shape[1],
            // A smooth target's tabulated gain changes by less than a tenth over the beam's drift.
            _ => 0.1 / beam_drift,
        };
    let axes_residual = fit.to_antenna.as_ref().map_or(0.0, |axes| axes.residual);
    let misfit = fit.offset.residual * rad_per_m * angular_width
        + AMPLITUDE_PER_RAD * turn_rad
        + beam_slope * (turn_rad + axes_residual);
    if misfit > fast.tolerance / 10.0 {
        return None;
    }

    let times: [Complex64; POINTS] = from_fn(|i| {
        let z = Complex64::from_polar(RHO, (i as f64 + 0.5) * PI / POINTS as f64);
        (z + z.inv()) / 2.0
    });
    let offsets = times.map(|time| fit.offset.at(time));
    // On the ellipse, the track must stay within a quarter of the nearest range.
    if !offsets
        .iter()
        .all(|offset| offset.iter().map(|x| x.norm_sqr()).sum::<f64>() < polar.nearest_m.powi(2) / 16.0)
    {
        return None;
    }
    let antenna = antenna_exponent(fast, fit, chunk, &times, beam_drift);
    let slopes = imaginary_slopes(fit, polar, &offsets);
    let exponents: [f64; 4] = from_fn(|i| rad_per_m * slopes[i] * widths[i] / 2.0);
    let unspent =
        allowed_exponent(fast.tolerance / 4.0) - antenna - exponents[1] - exponents[2] - exponents[3];
    (antenna <= MOST_ANTENNA_EXPONENT && unspent > 0.0)
        .then(|| (exponents[0] / unspent).ceil().max(1.0) as u32)
}

/// The largest imaginary part that a phase may have on the ellipse, if the interpolation at the nodes and the
/// series of a piece are each to stay within `error`.
fn allowed_exponent(error: f64) -> f64 {
    let by_nodes = (error * (RHO - 1.0) / (4.0 * AMPLITUDE_GROWTH)).ln() + (NODES - 1) as f64 * RHO.ln();
    // Over a piece, a phase with the slope s is about c x for x in -1 to 1, where c = s / PIECES. The first
    // Chebyshev coefficient of exp(j c x) that the piece lacks is twice the Bessel function J_TERMS(c), and
    // so is below 2 (c / 2)^TERMS / TERMS!.
    let factorial: f64 = (1..=TERMS).map(|n| n as f64).product();
    let by_pieces =
        2.0 * (error * factorial / 2.0).powf(1.0 / TERMS as f64) * PIECES as f64 / SLOPE_PER_EXPONENT;
    by_nodes.min(by_pieces)
}

/// The largest |Im dR / dq| for each coordinate q of the polar box, with the antenna at these complex
/// offsets. The derivatives change slowly over the box, so they are taken at its corners.
fn imaginary_slopes(fit: &TrackFit, polar: &PolarBox, offsets: &[[Complex64; 3]]) -> [f64; 4] {
    let mut largest = [0f64; 4];
    for offset in offsets {
        let d: [Complex64; 3] = from_fn(|i| dot(*offset, fit.subaperture.frame.col(i)));
        let d_squared: Complex64 = d.iter().map(|x| x * x).sum();
        for corner in 0..16 {
            let [x, y, z, r] = from_fn(|i| polar.bounds[i][corner >> i & 1]);
            let ahead = dot(d, DVec3::new(x, y, z));
            let per_range = rsqrt(r * r - 2.0 * r * ahead + d_squared);
            let slopes = [r * d[0], r * d[1], r * d[2], r - ahead];
            largest = from_fn(|i| largest[i].max((slopes[i] * per_range).im.abs()));
        }
    }
    largest
}

/// What the antenna's gain adds to log M. It is infinite where the gain cannot be bounded.
fn antenna_exponent(fast: &Fast, fit: &TrackFit, chunk: &Chunk, times: &[Complex64], beam_drift: f64) -> f64 {
    let Some(to_antenna) = &fit.to_antenna else { return 0.0 };
    let directions = |time: Complex64| {
        let (offset, m) = (fit.offset.at(time), to_antenna.at(time));
        chunk.corners().map(|corner| {
            let ray: [Complex64; 3] = from_fn(|i| (corner - fit.subaperture.origin)[i] - offset[i]);
            let seen: [Complex64; 3] = from_fn(|i| m[i] * ray[0] + m[3 + i] * ray[1] + m[6 + i] * ray[2]);
            let scale = rsqrt(seen.iter().map(|x| x * x).sum());
            seen.map(|x| x * scale)
        })
    };
    // How far, on the ellipse, a corner's unit direction in the antenna's axes is from its value at t = 0.
    let middle = directions(Complex64::ZERO);
    let mut drift = DVec3::ZERO;
    for &time in times {
        for (now, then) in directions(time).iter().zip(&middle) {
            let change = DVec3::from(from_fn(|i| (now[i] - then[i]).norm_sqr().sqrt()));
            // A direction that is not analytic gives NaN, which `max` would drop.
            drift = if change.is_finite() { drift.max(change) } else { DVec3::INFINITY };
        }
    }
    let (beam, power) = (&fast.laws.physics.beam, fast.laws.power() as f64);
    let [first, second] = beam.shape;
    match beam.kind {
        // The estimates below are for small changes of direction. A quarter is a chosen limit.
        _ if drift.max_element() > 0.25 => f64::INFINITY,
        // The level is the square of two sincs, and |sinc(x + jy)| <= exp(pi |y|).
        kind::APERTURE => power * 2.0 * PI * (first * drift.x + second * drift.y),
        kind::SINC => {
            // The level's logarithm follows sin(u) / u, where u is the weight times theta. Theta is taken to
            // move 1.2 times as far as the direction, which is a margin: real angles need 1.01.
            let u = first * 1.2 * drift.length();
            power * second * LN_2 * STEEPEST_SINC * u * u.exp()
        }
        // A smooth target stays in one cell of the table, at least ten drifts from the boresight, and its
        // gain changes by less than a tenth over one drift. So over four drifts the cell's formula is taken
        // to be analytic and at most to double. If a drift is a tenth of a cell or more, too few targets are
        // smooth for interpolation to pay. These numbers are margins.
        _ => {
            let cells = beam.tables.map(|table| table.cells_per_turn[0] as f64 * beam_drift / (2.0 * PI));
            if drift.length() <= 4.0 * beam_drift && cells[0].max(cells[1]) < 0.1 {
                power * LN_2
            } else {
                f64::INFINITY
            }
        }
    }
}

fn dot(a: [Complex64; 3], b: DVec3) -> Complex64 {
    a[0] * b.x + a[1] * b.y + a[2] * b.z
}

/// 1 / sqrt(z), for a `z` near the positive axis.
fn rsqrt(z: Complex64) -> Complex64 {
    let size = z.norm_sqr().sqrt();
    let real = ((size + z.re) / 2.0).sqrt();
    Complex64::new(real, -z.im / (2.0 * real)) / size
}
