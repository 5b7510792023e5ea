//! Follows a wave from the transmitter to a target and on to the receiver, when those are two antennas or when
//! anything moves meanwhile.
//!
//! The range of an echo is half its path Rt + Rr. With T the transmitter, x the target and B the receiver,
//!
//! ```text
//! Rt = |x(Rt) - T|,    Rr = |x(Rt) - B(Rt + Rr)|
//! ```
//!
//! where x and B are written as functions of the path that the wave has gone. Each is an equation r = f(r),
//! whose slope k is a range rate over c, and so is below 1e-3. From the first guess r0, one step of Newton's
//! method gives r0 + (f(r0) - r0) / (1 - k). What that leaves is about k^4 times the scene's depth squared over
//! the range.

use super::precise::sqrt_and_rsqrt;
use bytemuck::{Pod, Zeroable};
use glam::{DMat3, DVec3};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The values of [`Reception::kind`].
pub mod kind {
    /// The transmitter receives, and nothing moves while the pulse is in flight.
    pub const MONOSTATIC: u64 = 0;
    /// Another antenna receives, and nothing moves while the pulse is in flight.
    pub const STILL: u64 = 1;
    /// The receiver and the targets move on.
    pub const IN_FLIGHT: u64 = 2;
}

/// Where an antenna is as a pulse leaves, and how it is turned.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pose {
    /// In metres.
    pub position: DVec3,
    /// Takes a direction into the antenna's axes.
    pub to_antenna: DMat3,
}

/// How a rigid body moves as a pulse reaches it. Positions are in the body's own frame at that time.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Twist {
    /// The point that it spins about.
    pub pivot: DVec3,
    /// That point's velocity, in metres a second.
    pub velocity: DVec3,
    /// Its rotation vector, in radians a second.
    pub spin: DVec3,
}

/// How the echo of one pulse comes back. Zeros are a monostatic pulse at the time 0.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Reception {
    /// One of [`kind`].
    pub kind: u64,
    /// The receiver as the pulse leaves, unless it is monostatic. Gains and incidences are taken from there.
    pub receiver: Pose,
    /// In flight, B is the polynomial with these coefficients in the path less `path_m`.
    pub arrival: [DVec3; 3],
    /// A path that is typical of the targets.
    pub path_m: f64,
    /// The time at which the wave has gone `outward_m`, or under stop-and-go that of the pulse.
    pub time_s: f64,
    /// An Rt that is typical of the targets.
    pub outward_m: f64,
    /// The targets' rigid motion at that time.
    pub twist: Twist,
}

/// A wave's way to a point and back.
#[derive(Clone, Copy)]
pub struct Trip {
    /// Rt.
    pub outward_m: f64,
    /// Rr.
    pub back_m: f64,
}

impl Trip {
    /// The half path.
    #[inline(always)]
    pub fn range_m(self) -> f64 {
        0.5 * (self.outward_m + self.back_m)
    }
}

const S_PER_M: f64 = 1.0 / 299_792_458.0;

/// A ray's length and its reciprocal. Both are finite, even from an antenna to itself.
#[inline(always)]
pub(super) fn length(ray: DVec3) -> (f64, f64) {
    sqrt_and_rsqrt(ray.length_squared().max(1e-30))
}

/// x / (1 - k), for a k below 1e-3.
#[inline(always)]
fn over_one_less(x: f64, k: f64) -> f64 {
    x * k.mul_add(k.mul_add(k + 1.0, 1.0), 1.0)
}

impl Reception {
    /// B, and its derivative in the path, when the wave has gone `path_m`.
    #[inline(always)]
    pub fn arrival(&self, path_m: f64) -> (DVec3, DVec3) {
        let ([position, slope, bend], beyond_m) = (self.arrival, path_m - self.path_m);
        (position + (slope + bend * beyond_m) * beyond_m, slope + bend * (2.0 * beyond_m))
    }

    /// The trip from a transmitter to a point that is there when the wave is.
    #[inline(always)]
    pub fn trip(&self, transmitter: DVec3, point: DVec3) -> Trip {
        let outward_m = length(point - transmitter).0;
        let back_m = match self.kind {
            kind::MONOSTATIC => outward_m,
            kind::STILL => length(point - self.receiver.position).0,
            _ => {
                let guess_m = length(point - self.arrival[0]).0;
                let (arrival, slope) = self.arrival(outward_m + guess_m);
                let (back_m, per_m) = length(point - arrival);
                guess_m + over_one_less(back_m - guess_m, (arrival - point).dot(slope) * per_m)
            }
        };
        Trip { outward_m, back_m }
    }

    /// Where a target is when the wave from a transmitter reaches it, if it is at `position` at the time 0 and
    /// has a velocity of its own.
    #[inline(always)]
    pub fn meeting(&self, transmitter: DVec3, position: DVec3, velocity: DVec3) -> DVec3 {
        let position = position + velocity * self.time_s;
        if self.kind != kind::IN_FLIGHT {
            return position;
        }
        let Twist { pivot, velocity: of_pivot, spin } = self.twist;
        let of_spin = spin.cross(position - pivot);
        // The acceleration is the centripetal one and Coriolis's.
        let (acceleration, velocity) = (spin.cross(of_spin + 2.0 * velocity), velocity + of_pivot + of_spin);
        let at = |outward_m: f64| {
            let after_s = (outward_m - self.outward_m) * S_PER_M;
            position + (velocity + acceleration * (0.5 * after_s)) * after_s
        };
        let guess_m = length(position - transmitter).0;
        let ray = at(guess_m) - transmitter;
        let (outward_m, per_m) = length(ray);
        at(guess_m + over_one_less(outward_m - guess_m, ray.dot(velocity) * (per_m * S_PER_M)))
    }
}
