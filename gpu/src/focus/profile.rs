//! Interpolates a range profile between its samples.
//!
//! The samples s are at least twice as dense as the band needs, and are the coefficients of a spline:
//!
//! ```text
//! profile(x) = sum over n of  s[n] B(x - n)
//! ```
//!
//! where x is in cells and B is the quintic B-spline, which is six unit boxes convolved. Each piece of that
//! spline is stored as the cubic that is nearest to it. The error is about 1e-3, as that of straight lines
//! between 16 times the samples would be, in a quarter of their memory.

use crate::math::multiply_add;
use bytemuck::{Pod, Zeroable};
use num_complex::Complex32;

/// The spline multiplies the spectrum by this power of a sinc, which range compression divides out.
pub const SPLINE_ORDER: i32 = 6;

/// The profile over one cell, in powers of the distance from the cell's middle.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(32))]
pub struct Cubic(pub [Complex32; 4]);

/// The weights of the samples 0.5, 1.5 and 2.5 cells beyond the middle, for each power of the distance t from
/// the middle. The integers are the coefficients of 3840 B(0.5 - t), 3840 B(1.5 - t) and 3840 B(2.5 - t),
/// where 3840 = 2^5 5!. The last, for example, is (1 + 2 t)^5.
const WEIGHTS: [[f32; 4]; 3] = [
    nearest_cubic([1682.0, 1540.0, -880.0, -1120.0, 160.0, 320.0]),
    nearest_cubic([237.0, 750.0, 840.0, 240.0, -240.0, -160.0]),
    nearest_cubic([1.0, 10.0, 40.0, 80.0, 80.0, 32.0]),
];

/// The least-squares cubic, from -0.5 to 0.5, of a quintic whose coefficients are in 3840ths.
///
/// Dropping the Legendre polynomials of degrees 4 and 5 on that interval replaces t^4 by 3 t^2 / 14 - 3 /
/// 560, and t^5 by 5 t^3 / 18 - 5 t / 336.
const fn nearest_cubic([a, b, c, d, e, f]: [f32; 6]) -> [f32; 4] {
    const UNIT: f32 = 1.0 / 3840.0;
    [
        UNIT * (a - e * 3.0 / 560.0),
        UNIT * (b - f * 5.0 / 336.0),
        UNIT * (c + e * 3.0 / 14.0),
        UNIT * (d + f * 5.0 / 18.0),
    ]
}

impl Cubic {
    /// The cubic between the middle two of six samples.
    #[inline(always)]
    pub fn fit(samples: &[Complex32; 6]) -> Self {
        let mut powers = [Complex32::ZERO; 4];
        for (i, weights) in WEIGHTS.iter().enumerate() {
            let (before, after) = (samples[2 - i], samples[3 + i]);
            for power in 0..4 {
                let pair = if power % 2 == 0 { after + before } else { after - before };
                powers[power] = multiply_add(pair, weights[power], powers[power]);
            }
        }
        Self(powers)
    }

    /// The profile at `t` cells from the middle.
    #[inline(always)]
    pub fn at(&self, t: f32) -> Complex32 {
        let [a, b, c, d] = self.0;
        multiply_add(multiply_add(multiply_add(d, t, c), t, b), t, a)
    }
}
