//! Bounds the track of a subaperture, and the distances and directions of a chunk of targets from it.
//!
//! A target at the distance r in the direction u from the subaperture's origin has, from a pulse at the
//! offset D, the range
//!
//! ```text
//! R = sqrt(r^2 - 2 r D.u + D^2),   so that   dR / du_i = -r D_i / R   and   dR / dr = (r - D.u) / R
//! ```
//!
//! [`PolarBox`] bounds r, u and these derivatives. The bounds on directions use two facts about the unit
//! vector x / |x|: its first derivative is at most 1 / |x|, and its second at most 1.16 / |x|^2.

use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::engine::laws::Laws;
use bytemuck::Zeroable;
use glam::{DMat3, DVec3};
use gpu::rfpc::antenna;
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::subaperture::{Subaperture, Subapertures};
use gpu::rfpc::trip::{Pose, kind};

/// Targets share bins only if the subaperture's radius is at most this share of their distance.
/// [`RANGE_SHRINKAGE`] holds up to 0.208.
const WIDEST_ANGLE: f64 = 0.2;

/// With a = |D| / r, the range R is at least r (1 - 2.2 a) anywhere in a polar box.
///
/// The box treats the components of u as independent, so |u| can reach sqrt(3), which is below 1.8. Then (R /
/// r)^2 >= 1 - 3.6 a + a^2, and that is at least (1 - 2.2 a)^2 for a <= 0.208. So |dR / du_i| is at most
/// |D_i| / (1 - 2.2 a). Over the same angles, dR / dr stays below 1 / (1 - 2.2 a).
const RANGE_SHRINKAGE: f64 = 2.2;

/// The box around one antenna at these pulses, with its first axis along the track and its second towards the track's bend.
/// Its `beam_drift` is zero, because that depends on the chunk: see [`beam_drift`].
pub fn around(apcs: &[PhaseCentre], antenna: usize) -> Subaperture {
    let positions = || apcs.iter().map(|apc| apc.pose(antenna).position);
    let first = apcs[0].pose(antenna).position;
    let offsets = || positions().map(|position| position - first);
    let along = longest(offsets()).normalize_or(DVec3::X);
    // On a straight track, what remains across it is rounding, which can point anywhere. So the second axis
    // is built from two vectors that are known to be at right angles to the first.
    let (left, up) = along.any_orthonormal_pair();
    let aside = offsets().map(|offset| DVec3::new(offset.dot(left), offset.dot(up), 0.0));
    let aside = longest(aside).normalize_or(DVec3::X);
    let aside = left * aside.x + up * aside.y;
    let frame = DMat3::from_cols(along, aside, along.cross(aside));

    let in_frame = offsets().map(|offset| frame.transpose() * offset);
    let (low, high) = in_frame.fold((DVec3::ZERO, DVec3::ZERO), |(low, high), p| (low.min(p), high.max(p)));
    let origin = first + frame * low.midpoint(high);
    including(
        Subaperture {
            origin,
            frame,
            to_antenna: apcs[apcs.len() / 2].pose(antenna).to_antenna,
            ..Subaperture::zeroed()
        },
        positions(),
    )
}

/// The boxes around both antennas at these pulses, as they see a chunk.
pub fn of_antennas(laws: &Laws, apcs: &[PhaseCentre], chunk: &Chunk) -> Subapertures {
    let of_antenna = |antenna: usize| {
        let bounds = around(apcs, antenna);
        let has_beam = laws.beams().nth(antenna).is_some_and(|beam| beam.kind != antenna::kind::NONE);
        let drift = has_beam.then(|| beam_drift(&bounds, chunk, apcs.iter().map(|apc| apc.pose(antenna))));
        Subaperture { beam_drift: drift.unwrap_or_default().as_vec3(), ..bounds }
    };
    let sending = of_antenna(0);
    if laws.is_monostatic() {
        return Subapertures { of_antennas: [sending; 2], is_two: 0, lag: 0.0 };
    }
    let arrivals = Vec::from_iter(apcs.iter().flat_map(|apc| arrivals(apc, chunk)));
    let lag = arrivals.iter().map(|(_, slope)| slope.length()).fold(0.0, f64::max) as f32;
    let receiving = including(of_antenna(1), arrivals.into_iter().map(|(position, _)| position));
    Subapertures { of_antennas: [sending, receiving], is_two: 1, lag }
}

/// In flight, where the receiver is when a chunk's first echo arrives, its centre's and its last, each with the
/// receiver's velocity over c.
pub fn arrivals(apc: &PhaseCentre, chunk: &Chunk) -> impl Iterator<Item = (DVec3, DVec3)> {
    let path_m = (apc.reception.kind == kind::IN_FLIGHT).then(|| 2.0 * apc.range_m(chunk.centre()));
    // Each leg differs from the centre's by at most the radius, and the hundredth allows for the flight.
    let paths = path_m
        .into_iter()
        .flat_map(|path_m| [-2.01, 0.0, 2.01].map(|radii| path_m + radii * chunk.radius_m()));
    paths.map(|path_m| apc.reception.arrival(path_m))
}

/// The first of the longest vectors. The card waits for this, so the running length is not found again.
fn longest(vectors: impl Iterator<Item = DVec3>) -> DVec3 {
    let with_squares = vectors.map(|vector| (vector, vector.length_squared()));
    with_squares.fold((DVec3::ZERO, 0.0), |a, b| if b.1 > a.1 { b } else { a }).0
}

/// The subaperture, grown to hold these positions.
pub fn including(mut subaperture: Subaperture, positions: impl Iterator<Item = DVec3>) -> Subaperture {
    let mut radius_m2 = subaperture.radius_m.powi(2);
    for position in positions {
        let offset = subaperture.frame.transpose() * (position - subaperture.origin);
        subaperture.extent_m = subaperture.extent_m.max(offset.abs());
        radius_m2 = radius_m2.max(offset.length_squared());
    }
    Subaperture { radius_m: radius_m2.sqrt(), ..subaperture }
}

/// Bounds how far each component of a target's unit direction, in the antenna's axes, moves from its value at
/// the subaperture's middle. The chunk's centre is followed through the pulses, and a term is added for how
/// much any other target can differ from it.
pub fn beam_drift(subaperture: &Subaperture, chunk: &Chunk, poses: impl Iterator<Item = Pose>) -> DVec3 {
    let nearest_m = chunk.nearest_m2(subaperture.origin).sqrt() - subaperture.radius_m;
    if nearest_m <= subaperture.radius_m {
        // The track is too near for a bound. No component of a unit vector can change by this much.
        return DVec3::splat(4.0);
    }
    let seen = |to_antenna: DMat3, from: DVec3| to_antenna * (chunk.centre() - from).normalize();
    let middle = seen(subaperture.to_antenna, subaperture.origin);
    let square = |m: DMat3| m.to_cols_array().iter().map(|element| element * element).sum::<f64>();
    let (mut of_centre, mut turn, mut skew) = (DVec3::ZERO, 0f64, 0f64);
    for pose in poses {
        of_centre = of_centre.max((seen(pose.to_antenna, pose.position) - middle).abs());
        turn = turn.max(square(pose.to_antenna - subaperture.to_antenna));
        skew = skew.max(square(pose.to_antenna.transpose() * pose.to_antenna - DMat3::IDENTITY));
    }
    // The movement's gradient in the target's position is at most turn / R from the turning of the axes, and
    // 2 radius / R^2 from the travel of the antenna.
    let of_others = chunk.radius_m() / nearest_m * (turn.sqrt() + 2.0 * subaperture.radius_m / nearest_m);
    // Axes that are not at right angles change a direction's length by up to the skew, both at the pulse and
    // at the middle. The 1e-6 is a margin for the kernels' f32.
    (of_centre + of_others) * (1.0 + skew.sqrt()) + 2.0 * skew.sqrt() + 1e-6
}

/// The bounds of a chunk's distances and directions from a subaperture's origin.
#[derive(Clone, Copy)]
pub struct PolarBox {
    /// The three components of the direction in the subaperture's frame, and then the distance.
    pub bounds: [[f64; 2]; 4],
    /// Bounds on the derivative of the range by each of the four, at any pulse.
    pub range_slopes: [f64; 4],
    /// No pulse is nearer than this to any target.
    pub nearest_m: f64,
}

impl PolarBox {
    /// `None` if the track is too long, or too near the chunk, for targets to share bins.
    pub fn new(subaperture: &Subaperture, chunk: &Chunk) -> Option<Self> {
        let near = chunk.nearest_m2(subaperture.origin).sqrt();
        let rays = chunk.corners().map(|corner| corner - subaperture.origin);
        let far = rays.iter().map(|ray| ray.length()).fold(0.0, f64::max);
        let angle = subaperture.radius_m / near;
        if near == 0.0 || angle > WIDEST_ANGLE {
            return None;
        }

        let (ray, half) = (chunk.centre() - subaperture.origin, (chunk.high - chunk.low) / 2.0);
        let direction = |axis: usize| {
            // A component of the direction is axis.x / |x|. It is bounded twice, and the tighter bound
            // counts: by the extremes of the numerator and the denominator, and by its slope at the chunk's
            // centre plus a second-order remainder.
            let (axis, towards) = (subaperture.frame.col(axis), ray.normalize());
            let (low, high) = (axis.dot(ray) - axis.abs().dot(half), axis.dot(ray) + axis.abs().dot(half));
            let middle = axis.dot(towards);
            let change =
                (axis - middle * towards).abs().dot(half) / ray.length() + (half / near).length_squared();
            let low = (low / near).min(low / far).max(middle - change).max(-1.0);
            let high = (high / near).max(high / far).min(middle + change).min(1.0);
            // Here and in the distance, 1e-12 is a margin for rounding in f64.
            [low - 1e-12, high + 1e-12]
        };
        let bounds = [direction(0), direction(1), direction(2), [near * (1.0 - 1e-12), far * (1.0 + 1e-12)]];
        let growth = 1.0 / (1.0 - RANGE_SHRINKAGE * angle);
        let range_slopes = subaperture.extent_m.extend(1.0).to_array().map(|length| length * growth);
        Some(Self { bounds, range_slopes, nearest_m: near - subaperture.radius_m })
    }

    /// The width of the bounds of each coordinate.
    pub fn widths(&self) -> [f64; 4] {
        self.bounds.map(|[low, high]| high - low)
    }
}
