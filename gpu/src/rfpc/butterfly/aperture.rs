//! An aperture's level over a tile that is a small part of one lobe, in a third of the general way's
//! instructions.
//!
//! The level is (sinc(a) sinc(b))^2, where a = L m.x / |m| for the ray m in the antenna's axes, and b
//! likewise. Let the target lie at the offset y from the tile's centre, d beyond it and at the range R. Then
//!
//! ```text
//! a - a0 = (g.y - a0 d) / R
//! ```
//!
//! where a0 is the centre's. With axes at right angles this is exact, and g is L times the first axis. For
//! other axes g takes up the first order of the difference. Each sinc is a quartic in that change.

use crate::math::{dot, horner, split};
use crate::rfpc::antenna::{signed_sinc, Beam};
use crate::rfpc::precise::{remainder, rsqrt, ROUND};
use core::array::from_fn;
use glam::{DMat3, DVec3, Vec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Stands for this way among the values of [`Beam::kind`].
pub const NARROW: u32 = u32::MAX;

/// The most that an argument may change over a tile. The quartic through the Chebyshev nodes is then within
/// (pi x)^5 / 1920 = 1.2e-7 of a sinc's envelope.
pub const MOST_CHANGE: f32 = 0.06;

/// The most that the axes' dot products may differ from 0. What the formula leaves out is in proportion to it.
pub const MOST_SKEW: f64 = 1e-3;

/// The two positive nodes of T_5, which are cos(pi / 10) and cos(3 pi / 10), times [`MOST_CHANGE`].
const NODES: [f32; 2] = [0.951_056_5 * MOST_CHANGE, 0.587_785_25 * MOST_CHANGE];

/// One of the aperture's two sides, as it sees one tile.
#[derive(Clone, Copy)]
struct Side {
    gradient: Vec3,
    argument: f32,
    quartic: [f32; 5],
}

/// An aperture as it sees one tile.
#[derive(Clone, Copy)]
pub struct Narrow([Side; 2]);

impl Narrow {
    /// `ray` runs from the antenna to the tile's centre, and has the length `range_m`.
    #[inline(always)]
    pub fn new(beam: &Beam, to_antenna: &DMat3, ray: DVec3, range_m: f64) -> Self {
        let seen = *to_antenna * ray;
        let per_length = rsqrt(seen.length_squared());
        // The gradient of ln(|m| / R), which is zero for axes at right angles.
        let skew =
            (to_antenna.transpose() * seen * (per_length * per_length * range_m) - ray / range_m).as_vec3();
        Self(from_fn(|i| {
            let argument = beam.shape[i] * seen[i] * per_length;
            let (whole, rest) = ((argument + ROUND).to_bits() as i32, remainder(argument) as f32);
            let sinc = |change: f32| {
                let (more, beyond) = split(rest + change);
                signed_sinc(whole + more, beyond)
            };
            // The even and the odd part, less the middle, are each a line in the square of the change.
            let (middle, squares) = (sinc(0.0), [NODES[0] * NODES[0], NODES[1] * NODES[1]]);
            let parts: [[f32; 2]; 2] = from_fn(|n| {
                let (above, below) = (sinc(NODES[n]), sinc(-NODES[n]));
                [
                    (above - below) * (0.5 / NODES[n]),
                    ((above - middle) + (below - middle)) * (0.5 / squares[n]),
                ]
            });
            let slopes: [f32; 2] =
                from_fn(|part| (parts[0][part] - parts[1][part]) * (1.0 / (squares[0] - squares[1])));
            let values: [f32; 2] = from_fn(|part| slopes[part].mul_add(-squares[1], parts[1][part]));
            Side {
                gradient: (to_antenna.row(i) * (beam.shape[i] * per_length * range_m)).as_vec3()
                    - skew * argument as f32,
                argument: argument as f32,
                quartic: [middle, values[0], values[1], slopes[0], slopes[1]],
            }
        }))
    }

    /// The product of the two sincs for a target at this offset, which lies `beyond_m` beyond the centre. `per_m` is 1 / R.
    #[inline(always)]
    pub fn field(&self, offset: Vec3, beyond_m: f32, per_m: f32) -> f32 {
        let sinc = |side: &Side| {
            horner(side.argument.mul_add(-beyond_m, dot(side.gradient, offset)) * per_m, side.quartic)
        };
        sinc(&self.0[0]) * sinc(&self.0[1])
    }
}
