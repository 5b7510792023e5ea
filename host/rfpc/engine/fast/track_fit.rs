//! Fits polynomials in time to a subaperture's track and to the antenna's axes. They give the antenna's place
//! at the nodes, which lie between pulses, and at the complex times of `bound.rs`.
//!
//! Each polynomial passes through the [`KNOTS`] pulses nearest to Chebyshev nodes, in Newton's form:
//!
//! ```text
//! p(t) = d_0 + (t - t_0) (d_1 + (t - t_1) (d_2 + ...))
//! ```
//!
//! where t_i are the times of those pulses and d_i the divided differences of their values.

use super::subaperture;
use crate::rfpc::engine::chebyshev;
use glam::{DMat3, DVec3};
use gpu::rfpc::interpolate::{NODES, PIECES};
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::subaperture::Subaperture;
use std::array::from_fn;
use std::ops::{Add, Mul, Sub};

/// The pulses that a polynomial passes through, which makes its degree 7. This is a choice: a higher degree
/// follows more tracks, but grows faster at complex times. Every fit's residual is measured.
const KNOTS: usize = 8;

/// The fewest pulses that are interpolated. With fewer, the nodes would save less than half the pairs.
pub const SHORTEST: usize = 2 * NODES;

/// No polynomial comes nearer than this to all of at least [`SHORTEST`] pulses. The eighth difference of nine
/// consecutive positions is 0 for any of degree 7, and the sizes of its weights add up to 256.
pub fn least_residual(apcs: &[PhaseCentre]) -> f64 {
    let (nine, weights) = (&apcs[apcs.len() / 2..], [1.0, -8.0, 28.0, -56.0, 70.0, -56.0, 28.0, -8.0, 1.0]);
    nine.iter()
        .zip(weights)
        .map(|(apc, weight)| (apc.position - nine[0].position) * weight)
        .sum::<DVec3>()
        .length()
        / 256.0
}

/// A polynomial with `N` components, in Newton's form.
pub struct Polynomial<const N: usize> {
    knots: [f64; KNOTS],
    differences: [[f64; N]; KNOTS],
    /// The greatest distance between the polynomial and its pulses.
    pub residual: f64,
}

impl<const N: usize> Polynomial<N> {
    /// The polynomial through `value` at the knots. `time` gives a pulse's time, in -1 to 1.
    fn new(
        apcs: &[PhaseCentre],
        time: impl Fn(usize) -> f64,
        value: impl Fn(&PhaseCentre) -> [f64; N],
    ) -> Self {
        let pulses: [usize; KNOTS] =
            from_fn(|i| ((chebyshev::node(i, KNOTS) + 1.0) / 2.0 * apcs.len() as f64) as usize);
        let (knots, mut differences) = (pulses.map(&time), pulses.map(|pulse| value(&apcs[pulse])));
        for order in 1..KNOTS {
            for i in (order..KNOTS).rev() {
                let (later, earlier) = (differences[i], differences[i - 1]);
                differences[i] = from_fn(|n| (later[n] - earlier[n]) / (knots[i] - knots[i - order]));
            }
        }
        let polynomial = Self { knots, differences, residual: 0.0 };
        let squares = apcs.iter().enumerate().map(|(pulse, apc)| {
            polynomial.at(time(pulse)).iter().zip(value(apc)).map(|(a, b)| (a - b) * (a - b)).sum()
        });
        Self { residual: squares.fold(0.0, f64::max).sqrt(), ..polynomial }
    }

    /// Its value at a real or a complex time.
    #[inline]
    pub fn at<T>(&self, time: T) -> [T; N]
    where
        T: Copy + From<f64> + Mul<Output = T> + Add<f64, Output = T> + Sub<f64, Output = T>,
    {
        let mut sum = self.differences[KNOTS - 1].map(T::from);
        for i in (0..KNOTS - 1).rev() {
            sum = from_fn(|n| sum[n] * (time - self.knots[i]) + self.differences[i][n]);
        }
        sum
    }
}

/// A subaperture as a function of a time from -1 to 1. Its pulses are evenly spaced in that time. They may
/// stop short of 1, because every piece has the same even number of pulses.
pub struct TrackFit {
    /// The antenna's position, from the subaperture's origin.
    pub offset: Polynomial<3>,
    /// The columns of `PhaseCentre::to_antenna`, if there is an antenna.
    pub to_antenna: Option<Polynomial<9>>,
    /// The pulses in a piece.
    pub piece_len: usize,
    /// The antenna at the Chebyshev nodes.
    pub nodes: [PhaseCentre; NODES],
    /// The subaperture, grown to hold the nodes as well as the pulses.
    pub subaperture: Subaperture,
}

impl TrackFit {
    /// The fit to at least [`SHORTEST`] pulses, which lie in `subaperture`.
    pub fn new(apcs: &[PhaseCentre], subaperture: &Subaperture, has_antenna: bool) -> Self {
        let piece_len = apcs.len().div_ceil(PIECES).next_multiple_of(2);
        let step = 2.0 / (PIECES * piece_len) as f64;
        let time = |pulse: usize| (pulse as f64 + 0.5) * step - 1.0;
        let offset = Polynomial::new(apcs, time, |apc| (apc.position - subaperture.origin).to_array());
        let to_antenna =
            has_antenna.then(|| Polynomial::new(apcs, time, |apc| apc.to_antenna.to_cols_array()));
        let nodes = from_fn(|i| {
            let time = chebyshev::node(i, NODES);
            PhaseCentre {
                position: subaperture.origin + DVec3::from(offset.at(time)),
                reference_m: 0.0,
                to_antenna: to_antenna
                    .as_ref()
                    .map_or(DMat3::IDENTITY, |m| DMat3::from_cols_array(&m.at(time))),
                reception: bytemuck::Zeroable::zeroed(),
            }
        });
        Self {
            offset,
            to_antenna,
            piece_len,
            nodes,
            subaperture: subaperture::including(*subaperture, nodes.iter().map(|node| node.position)),
        }
    }
}
