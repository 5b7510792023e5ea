//! Where a receiver is between its pulses, while an echo is on its way.
//!
//! All the echoes of one pulse arrive within a few milliseconds, over which any platform follows a parabola.
//! It is the one through three of the platform's positions, written with their divided differences.

use glam::DVec3;

/// The quickest that anything may move. It is over the speed of any spacecraft near the Earth, and so far below
/// that of light that relativity does not matter.
pub(crate) const MAX_SPEED_M_PER_S: f64 = 1e5;

/// A parabola in time.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Course {
    /// The time at which the other three hold.
    pub time_s: f64,
    pub position: DVec3,
    pub velocity: DVec3,
    pub acceleration: DVec3,
}

impl Course {
    /// The course through one, two or three positions at rising times, as it is at `time_s`.
    pub fn through(knots: &[(f64, DVec3)], time_s: f64) -> Self {
        let slope = |i: usize| knots.get(i + 1).map(|&(t, p)| (p - knots[i].1) / (t - knots[i].0));
        let ((start_s, position), first) = (knots[0], slope(0).unwrap_or_default());
        let bend = slope(1).map_or(DVec3::ZERO, |second| (second - first) / (knots[2].0 - start_s));
        let velocity = first - bend * (knots.get(1).map_or(start_s, |knot| knot.0) - start_s);
        Self { time_s: start_s, position, velocity, acceleration: 2.0 * bend }.at(time_s)
    }

    /// The sum of two courses that hold at the same time.
    pub fn plus(self, other: Self) -> Self {
        Self {
            time_s: self.time_s,
            position: self.position + other.position,
            velocity: self.velocity + other.velocity,
            acceleration: self.acceleration + other.acceleration,
        }
    }

    /// The same course as it is at another time.
    pub fn at(&self, time_s: f64) -> Self {
        let (after_s, acceleration) = (time_s - self.time_s, self.acceleration);
        let position = self.position + (self.velocity + 0.5 * after_s * acceleration) * after_s;
        Self { time_s, position, velocity: self.velocity + after_s * acceleration, acceleration }
    }
}
