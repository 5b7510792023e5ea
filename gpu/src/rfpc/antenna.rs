//! Finds the antenna's level in a direction (x, y, z), which is given in the antenna's axes at any length.
//!
//! The level is the square root of the two-way gain over its peak. For the patterns of `docs/task.md` it is
//!
//! ```text
//! aperture:  (sinc(L x) sinc(H y))^2   for a unit direction with z > 0
//! sinc:      2^(m (sin(w theta) / (w theta) - 1))
//! tables:    sqrt(tx(theta, phi) rx(theta, phi))
//! ```
//!
//! where sinc(v) = sin(pi v) / (pi v), L and H are the aperture's sides in wavelengths, w is the weight, m is
//! log2 of the one-way peak gain, and tx and rx are one-way gains over their peaks. Theta is the angle from
//! the boresight, and phi the angle around it.
//!
//! [`Beam::level`] works in f64, and [`Beam::variation`] bounds the level over a patch of directions.
//!
//! Most cards are slow at f64, so a group of targets can share that work. [`Beam::bearing`] prepares the ray
//! r to one of them, and [`Beam::level_near`] finds the level along r + d in f32 alone. Near a null of an
//! aperture, the level is only as accurate as the distance from the null. So the bearing holds that distance,
//! from f64, and a target adds the change of L x, in a form where nothing large cancels:
//!
//! ```text
//! change of L x = (L d.x - (L x of r) longer) / |r + d|,    longer = d.(2 r + d) / (|r + d| + |r|)
//! ```
//!
//! Likewise theta is that of r, plus a small angle whose arctangent needs only three terms.
//!
//! What error remains is in proportion to d. Within [`Beam::clear_radius`] it is harmless, and most groups fit
//! there. For the others, [`Beam::guarded_level_near`] gives each level with its likely error, and gives NaN
//! at an edge of the pattern, where only f64 can tell the side.

use super::precise;
use super::table::{Patterns, Table, EDGE_DOUBT_TURNS, MOST_GAIN_CHANGE};
use super::variation::{Levels, Variation};
use crate::math::{angle_turns, dot, fast_exp2, fast_recip, fast_rsqrt, fast_sqrt, horner, split};
use bytemuck::{Pod, Zeroable};
use core::f32::consts::{FRAC_1_PI, PI, TAU};
use glam::{DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The values of [`Beam::kind`]. Inner loops are compiled once for each.
pub mod kind {
    /// The same gain everywhere.
    pub const NONE: u32 = 0;
    /// A uniformly lit rectangle.
    pub const APERTURE: u32 = 1;
    /// A gain in dB that follows a sinc.
    pub const SINC: u32 = 2;
    /// One tabulated pattern, for sending and receiving.
    pub const TABLE: u32 = 3;
    /// A tabulated pattern for each.
    pub const TWO_TABLES: u32 = 4;
}

/// The error that f32 gives a target's offset, over the sizes of the terms that were added to make it. It
/// covers the later roundings in [`Beam::level_near`] too. A test in the host's `gain/prepared.rs` holds it.
pub const OFFSET_ERROR: f32 = 3.2e-7;

/// The steepest slope of sinc(x) is 1.3703.
pub const STEEPEST_SINC: f32 = 1.371;

/// The slope of ln(sinc(x)^2) is at most this over the distance from x to the nearest null. It comes closest
/// at x = 0.75.
pub const STEEPNESS_BY_A_NULL: f32 = 2.24;

/// The widest angle from a bearing for the arctangent's three terms. The next, t^7 / 7, is then 4e-8 of t.
const WIDEST_CLEAR_RAD: f32 = 0.08;

/// An antenna.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Beam {
    /// For an aperture, its length and height in wavelengths. For a sinc, its weight and log2 of its one-way
    /// peak gain.
    pub shape: [f64; 2],
    /// A level below this counts as zero.
    pub cutoff: f64,
    /// The sending and the receiving pattern.
    pub tables: [Table; 2],
    /// One of [`kind`].
    pub kind: u32,
    /// [`Beam::shape`] in f32.
    pub shape_f32: [f32; 2],
    /// A level in f32 that is below the first is cut off. From there to the second, only f64 can tell.
    pub cutoff_f32: [f32; 2],
    /// The tables have no gain farther than this from the boresight.
    pub widest_rad: f32,
    /// The tables have no edge, and stay above the cutoff, where the sine of theta is below this.
    pub clear_sine: f32,
    /// The slope of ln(level) in a radian is at most the first plus the second over sin(theta). The second is
    /// for a table whose gain depends on phi even at the boresight. An aperture has no such bound, and the
    /// first is then typical of its sidelobes.
    pub steepness: [f32; 2],
    /// The relative error that an offset in f32 may give a level.
    pub most_doubt: f32,
    /// 1 if an aperture's [field](Beam::field) changes sign at each null.
    pub is_signed: u32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

/// A ray in the antenna's axes, prepared for finding levels near it in f32.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Bearing {
    ray: Vec3,
    length: f32,
    /// For an aperture, the integers nearest to the arguments of its two sincs. All but 0 are nulls.
    whole: [f32; 2],
    /// The arguments less those integers.
    rest: [f32; 2],
    /// For the other kinds, theta and its tangent.
    theta_turns: f32,
    tangent: f32,
}

/// A guarded level in f32.
#[derive(Clone, Copy)]
pub struct Level {
    /// It is NaN where only [`Beam::level`] can tell.
    pub value: f32,
    /// The relative error that the offset may have given it.
    pub doubt: f32,
}

impl Beam {
    /// The level, in f64.
    #[inline(always)]
    pub fn level(&self, patterns: Patterns, direction: DVec3) -> f64 {
        let DVec3 { x, y, z } = direction;
        let level = if self.kind == kind::APERTURE {
            let scale = 1.0 / direction.length_squared().sqrt();
            let field = precise::sinc(self.shape[0] * x * scale) * precise::sinc(self.shape[1] * y * scale);
            if z > 0.0 {
                field * field
            } else {
                0.0
            }
        } else {
            let theta = precise::atan2_turns((x * x + y * y).sqrt(), z);
            if self.kind == kind::SINC {
                let sinc = precise::sinc(2.0 * self.shape[0] * theta);
                precise::exp2(self.shape[1] * (sinc - 1.0))
            } else {
                // Adding zero turns -0 into 0, so that the boresight has one phi.
                let angles = [360.0 * theta, 360.0 * precise::atan2_turns(y + 0.0, x + 0.0)];
                (self.tables[0].gain(patterns, angles) * self.tables[1].gain(patterns, angles)).sqrt()
            }
        };
        if level < self.cutoff {
            0.0
        } else {
            level
        }
    }

    /// The root of the level, in f64, which is what one antenna of two contributes.
    #[inline(always)]
    pub fn field(&self, patterns: Patterns, direction: DVec3) -> f64 {
        let root = self.level(patterns, direction).sqrt();
        if self.is_signed == 0 {
            return root;
        }
        let scale = 1.0 / direction.length_squared().sqrt();
        let nulls = |i: usize| (self.shape[i] * direction[i] * scale).abs() as u32;
        if (nulls(0) + nulls(1)) % 2 == 1 {
            -root
        } else {
            root
        }
    }

    /// An aperture's field, from the product of its two sincs.
    #[inline(always)]
    pub fn with_its_sign(&self, sincs: f32) -> f32 {
        f32::from_bits(sincs.to_bits() & (self.is_signed << 31 | 0x7FFF_FFFF))
    }

    /// The product of an aperture's two sincs along a bearing's ray plus `offset`.
    #[inline(always)]
    pub fn aperture_field_near(&self, bearing: &Bearing, offset: Vec3) -> f32 {
        let sinc = |(x, rest): (f32, f32)| signed_sinc(split(x - rest).0, rest);
        let [along, across] = self.sinc_arguments(bearing, offset).0;
        sinc(along) * sinc(across)
    }

    /// Prepares a ray for [`Beam::level_near`]. Here and below, `KIND` is `self.kind`.
    #[inline(always)]
    pub fn bearing<const KIND: u32>(&self, ray: DVec3) -> Bearing {
        let mut bearing = Bearing { ray: ray.as_vec3(), ..Bearing::zeroed() };
        bearing.length = fast_sqrt(dot(bearing.ray, bearing.ray));
        if KIND == kind::APERTURE {
            let scale = precise::rsqrt(ray.length_squared());
            for i in 0..2 {
                let argument = self.shape[i] * ray[i] * scale;
                let rest = precise::remainder(argument);
                (bearing.whole[i], bearing.rest[i]) = ((argument - rest) as f32, rest as f32);
            }
        } else {
            let Vec3 { x, y, z } = bearing.ray;
            let tangent = across(x, y) * fast_recip(z);
            (bearing.theta_turns, bearing.tangent) =
                (angle_turns(1.0, tangent, fast_sqrt(tangent.mul_add(tangent, 1.0))), tangent);
        }
        bearing
    }

    /// [`Beam::level_near`] holds for offsets that are shorter than this, which may be 0. Their levels meet no
    /// edge of the pattern, stay above the cutoff, and have errors within [`Beam::most_doubt`].
    #[inline(always)]
    pub fn clear_radius<const KIND: u32>(&self, patterns: Patterns, bearing: &Bearing) -> f32 {
        let (Vec3 { x, y, z }, per_length) = (bearing.ray, fast_recip(bearing.length));
        let (sine, cosine) = (across(x, y) * per_length, z * per_length);
        // This is how far ln(level) may change. The level's error is that change times `OFFSET_ERROR`.
        let mut change = self.most_doubt * (1.0 / OFFSET_ERROR);
        let has_formula = KIND == kind::APERTURE || KIND == kind::SINC;
        if has_formula && self.cutoff_f32[1] > 0.0 {
            let level = self.level_near::<KIND>(patterns, bearing, Vec3::ZERO);
            change = change.min(self.cutoff_f32[1].mul_add(-fast_recip(level), 1.0)).max(0.0);
        }
        // If a slope is at most k over the distance to some point, then the share q of the way there changes
        // ln(level) by at most k q / (1 - q). This is the q for which that is `change`.
        let share = |k: f32| change * fast_recip(change + k);
        let angle = if KIND == kind::APERTURE {
            let Bearing { whole, rest, .. } = bearing;
            let per_rad = |i: usize| self.shape_f32[i] * fast_recip(to_null(whole[i] + rest[i], rest[i]));
            share(STEEPNESS_BY_A_NULL) * fast_recip(per_rad(0) + per_rad(1))
        } else {
            let [anywhere, by_boresight] = self.steepness;
            let by_slope = if by_boresight > 0.0 {
                sine * share(anywhere.mul_add(sine, by_boresight))
            } else {
                change * fast_recip(anywhere.max(f32::MIN_POSITIVE))
            };
            by_slope.min(WIDEST_CLEAR_RAD)
        };
        let angle = if has_formula { angle } else { angle.min(self.clear_sine - sine) }.min(cosine).max(0.0);
        // So short an offset turns the ray by less than that angle. The thousandth is a margin for rounding.
        0.999 * bearing.length * angle * fast_recip(1.0 + angle)
    }

    /// The level along a bearing's ray plus `offset`, with no arithmetic in f64. The offset must be within
    /// the [clear radius](Beam::clear_radius). The level is NaN in a cell of a table that is too steep for
    /// f32, and on a table's boresight, where only [`Beam::level`] can tell.
    #[inline(always)]
    pub fn level_near<const KIND: u32>(&self, patterns: Patterns, bearing: &Bearing, offset: Vec3) -> f32 {
        if KIND == kind::APERTURE {
            return aperture_level(self.sinc_arguments(bearing, offset).0);
        }
        let Vec3 { x, y, z } = bearing.ray + offset;
        let across = across(x, y);
        // The tangent of the difference of two angles, and then Taylor's series for the arctangent.
        let t = bearing.tangent.mul_add(-z, across) * fast_recip(bearing.tangent.mul_add(across, z));
        let theta =
            horner(t * t, [1.0 / TAU, -1.0 / (3.0 * TAU), 1.0 / (5.0 * TAU)]).mul_add(t, bearing.theta_turns);
        let gain = |i: usize| self.tables[i].place(patterns, [theta, angle_turns(x, y, across)]).gain();
        match KIND {
            kind::SINC => self.sinc_level(theta),
            kind::TABLE => gain(0),
            _ => fast_sqrt(gain(0) * gain(1)),
        }
    }

    /// The same for any offset, with the cutoff and the edges of the pattern. `sizes` has, for each component
    /// of `offset`, the sum of the sizes of the terms that made it: |M| |e| if it is the product M e in f32.
    #[inline(always)]
    pub fn guarded_level_near<const KIND: u32>(
        &self,
        patterns: Patterns,
        bearing: &Bearing,
        offset: Vec3,
        sizes: Vec3,
    ) -> Level {
        let (ray, errors) = (bearing.ray + offset, OFFSET_ERROR * sizes);
        let (value, doubt) = if KIND == kind::APERTURE {
            let (arguments, per_length) = self.sinc_arguments(bearing, offset);
            let of_side = |i: usize| {
                let by_length = (bearing.whole[i] + bearing.rest[i]).abs() * errors.element_sum();
                self.shape_f32[i].mul_add(errors[i], by_length) * relative_slope(arguments[i])
            };
            let unless_ahead = if ray.z < -errors.z { 0.0 } else { f32::NAN };
            let value = if ray.z > errors.z { aperture_level(arguments) } else { unless_ahead };
            // The two errors are independent, and the level is the square of the sincs.
            let (of_x, of_y) = (of_side(0) * per_length, of_side(1) * per_length);
            (value, 2.0 * fast_sqrt(of_x.mul_add(of_x, of_y * of_y)))
        } else {
            let (angles, radii) = angles_turns(ray);
            let errors_turns = [0, 1].map(|i| errors.element_sum() * (1.0 / TAU) * fast_recip(radii[i]));
            let gain = |i: usize| self.tables[i].guarded_gain(patterns, angles, errors_turns);
            match KIND {
                kind::SINC => (self.sinc_level(angles[0]), TAU * self.steepness[0] * errors_turns[0]),
                kind::TABLE => gain(0),
                _ => {
                    let ((tx, tx_doubt), (rx, rx_doubt)) = (gain(0), gain(1));
                    (fast_sqrt(tx * rx), 0.5 * (tx_doubt + rx_doubt))
                }
            }
        };
        let [below, above] = self.cutoff_f32;
        let unless_in_doubt = if value.mul_add(-doubt, value) < above { f32::NAN } else { value };
        Level { value: if value.mul_add(doubt, value) < below { 0.0 } else { unless_in_doubt }, doubt }
    }

    /// The arguments of an aperture's two sincs along a bearing's ray plus `offset`, each with what is left of
    /// it after the nearest integer. The reciprocal of that ray's length comes with them.
    #[inline(always)]
    fn sinc_arguments(&self, bearing: &Bearing, offset: Vec3) -> ([(f32, f32); 2], f32) {
        let ray = bearing.ray + offset;
        let (square, per_length) = (dot(ray, ray), fast_rsqrt(dot(ray, ray)));
        let longer = dot(offset, bearing.ray + ray) * fast_recip(square.mul_add(per_length, bearing.length));
        let of_side = |i: usize| {
            let (whole, rest) = (bearing.whole[i], bearing.rest[i]);
            let change = self.shape_f32[i].mul_add(offset[i], -(whole + rest) * longer);
            let beyond = change.mul_add(per_length, rest);
            (whole + beyond, split(beyond).1)
        };
        ([of_side(0), of_side(1)], per_length)
    }

    #[inline(always)]
    fn sinc_level(&self, theta_turns: f32) -> f32 {
        fast_exp2(self.shape_f32[1] * (sinc(2.0 * self.shape_f32[0] * theta_turns) - 1.0))
    }

    /// How the level varies over the unit directions whose components are within `beam_drift` of `direction`.
    #[inline(always)]
    pub fn variation(&self, patterns: Patterns, direction: Vec3, beam_drift: Vec3) -> Variation {
        self.levels(patterns, direction, beam_drift).variation(self.cutoff_f32)
    }

    /// The same bounds for one antenna of two, which may have no beam. Where its [field](Beam::field) has no
    /// sign, that has a kink at each null, unless it `is_squared`.
    #[inline(always)]
    pub fn levels_of_two(
        &self,
        patterns: Patterns,
        direction: Vec3,
        beam_drift: Vec3,
        is_squared: bool,
    ) -> Levels {
        if self.kind == kind::NONE {
            return Levels { lowest: 1.0, highest: 1.0 };
        }
        let levels = self.levels(patterns, direction, beam_drift);
        // `beam_drift` has a margin for rounding.
        let meets_null = |i: usize| {
            let argument = self.shape_f32[i] * direction[i];
            to_null(argument, split(argument).1) <= self.shape_f32[i] * beam_drift[i]
        };
        let has_kinks = self.kind == kind::APERTURE && self.is_signed == 0 && !is_squared;
        if has_kinks && (meets_null(0) || meets_null(1)) {
            Levels { lowest: Levels::ABRUPT.lowest, ..levels }
        } else {
            levels
        }
    }

    #[inline(always)]
    fn levels(&self, patterns: Patterns, direction: Vec3, beam_drift: Vec3) -> Levels {
        let Vec3 { x, y, z } = direction;
        let [first, second] = self.shape_f32;
        // sinc(x) is at most 1 / (pi |x|) in size.
        let envelope = |x: f32, dx: f32| fast_recip((PI * (x.abs() - dx)).max(1.0));

        let (lowest, highest) = if self.kind == kind::APERTURE {
            if z + beam_drift.z < 0.0 {
                return Levels::ZERO;
            }
            let (dx, dy) = (first * beam_drift.x, second * beam_drift.y);
            let (field, slack) = ((sinc(first * x) * sinc(second * y)).abs(), STEEPEST_SINC * (dx + dy));
            let low = (field - slack).max(0.0);
            let high = (field + slack).min(envelope(first * x, dx) * envelope(second * y, dy));
            (low * low, high * high)
        } else {
            let ([theta_turns, phi_turns], _) = angles_turns(direction);
            let theta = TAU * theta_turns;
            // An arc is at most pi / 2 times its chord.
            let dtheta = 0.5 * PI * fast_sqrt(beam_drift.length_squared());
            if self.kind == kind::SINC {
                let (u, du) = (first * FRAC_1_PI * theta, first * FRAC_1_PI * dtheta);
                let slack = STEEPEST_SINC * du;
                let (low, high) = (sinc(u) - slack, (sinc(u) + slack).min(envelope(u, du)));
                (fast_exp2(second * (low.max(-1.0) - 1.0)), fast_exp2(second * (high - 1.0)))
            } else if theta - dtheta > self.widest_rad {
                return Levels::ZERO;
            } else {
                // Bilinear interpolation has a kink at every line of the grid, and theta and phi have one at
                // the boresight. A change of direction moves phi by 1 / sin(theta) times as much.
                let sine = fast_sqrt((x * x + y * y) / direction.length_squared());
                let slack = [dtheta / TAU + EDGE_DOUBT_TURNS, dtheta / (TAU * sine) + EDGE_DOUBT_TURNS];
                let gain = |i: usize| self.tables[i].smooth_gain(patterns, [theta_turns, phi_turns], slack);
                let level = fast_sqrt(gain(0) * gain(1));
                // A smooth target stays ten drifts from the boresight, a margin that `fast/bound.rs` on the
                // host relies on.
                if level.is_nan() || dtheta > 0.1 * sine {
                    return Levels::ABRUPT;
                }
                ((1.0 - MOST_GAIN_CHANGE) * level, (1.0 + MOST_GAIN_CHANGE) * level)
            }
        };
        Levels { lowest: if z > beam_drift.z { lowest } else { Levels::ABRUPT.lowest }, highest }
    }
}

/// A ray's length across the boresight.
#[inline(always)]
fn across(x: f32, y: f32) -> f32 {
    fast_sqrt(x.mul_add(x, y * y))
}

/// Theta and phi of a ray in turns, and the radii of their arcs.
#[inline(always)]
fn angles_turns(Vec3 { x, y, z }: Vec3) -> ([f32; 2], [f32; 2]) {
    let (length, across) = (fast_sqrt(z.mul_add(z, x.mul_add(x, y * y))), across(x, y));
    ([angle_turns(z, across, length), angle_turns(x, y, across)], [length, across])
}

#[inline(always)]
fn aperture_level([(x, x_rest), (y, y_rest)]: [(f32, f32); 2]) -> f32 {
    let field = unsigned_sinc(x, x_rest) * unsigned_sinc(y, y_rest);
    field * field
}

/// sinc(x) but for the sign of a sidelobe, where `rest` is x less the nearest integer.
#[inline(always)]
fn unsigned_sinc(x: f32, rest: f32) -> f32 {
    // The Taylor series at `rest`, with the coefficients (-pi^2)^n / (2 n + 1)!. The last is lowered by 2% to
    // stand in for the terms that are left out.
    let near = horner(
        rest * rest,
        [1.0, -1.644_934, 0.811_742_4, -0.190_751_82, 0.026_147_848, -0.002_346_081, 0.000_145_2],
    );
    near * if x.abs() < 0.5 { 1.0 } else { rest * fast_recip(x) }
}

#[inline(always)]
fn sinc(x: f32) -> f32 {
    let (whole, rest) = split(x);
    signed_sinc(whole, rest)
}

/// The sinc of an integer plus a rest of at most a half.
#[inline(always)]
pub(super) fn signed_sinc(whole: i32, rest: f32) -> f32 {
    f32::from_bits(unsigned_sinc(whole as f32 + rest, rest).to_bits() ^ ((whole as u32) << 31))
}

/// A close bound on the slope of ln(sinc(x)), which is pi cot(pi x) - 1 / x.
#[inline(always)]
fn relative_slope((x, rest): (f32, f32)) -> f32 {
    // The series of the cotangent starts with these two terms, and all the others lower it further.
    let of_cotangent = rest.abs().mul_add(-PI * PI / 3.0, fast_recip(rest.abs()));
    if x.abs() < 0.5 {
        4.0 * x.abs()
    } else {
        of_cotangent + fast_recip(x).abs()
    }
}

/// The distance from x to the nearest null of the sinc, where `rest` is x less the nearest integer.
#[inline(always)]
fn to_null(x: f32, rest: f32) -> f32 {
    rest.abs().max(1.0 - x.abs())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_f32_sinc_and_angle_are_accurate() {
        for x in (-3000..3000).map(|i| i as f32 / 997.0) {
            assert!((sinc(x) as f64 - precise::sinc(x as f64)).abs() < 1.5e-7, "{x}");
            let (sin, cos) = x.sin_cos();
            let exact = (sin as f64).atan2(cos as f64) / core::f64::consts::TAU;
            let error = precise::remainder(angle_turns(cos, sin, sin.hypot(cos)) as f64 - exact);
            assert!(error.abs() <= 2.5e-7 * exact.abs(), "{x}");
        }
    }
}
