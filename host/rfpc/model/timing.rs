//! Where the two antennas of a channel are during a pulse, and how far its wave travels.
//!
//! A pulse leaves the transmitter T at the time t. For a point P that stands still, the two ranges are
//!
//! ```text
//! Rt = |P - T(t)|,    Rr = |P - B(t)|  under stop-and-go,  and  |P - B(t + (Rt + Rr) / c)|  otherwise
//! ```
//!
//! where B is the receiver. The range R of the echo is the half path, (Rt + Rr) / 2.

use super::course::Course;
use super::pulse::Pulse;
use super::radar::{LIGHT_M_PER_S, Reference};
use glam::DVec3;

/// Each round of the search for Rr divides its error by c over the receiver's speed, which is at least 3,000.
const ROUNDS: usize = 5;

/// Whether anything moves while a pulse is in flight.
#[derive(
    Clone, Copy, Debug, Default, PartialEq, Eq, serde::Deserialize, serde::Serialize, schemars::JsonSchema,
)]
#[serde(rename_all = "kebab-case")]
#[non_exhaustive]
pub enum Timing {
    /// The antennas and the targets stay where they are when the pulse leaves.
    #[default]
    StopAndGo,
    /// A target is where the pulse reaches it, and the receiver where the echo does.
    Continuous,
}

/// The two antennas of a channel at one pulse.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Antennas {
    /// Both are as the pulse leaves, and have its time.
    pub transmitter: Pulse,
    pub receiver: Pulse,
    /// The receiver's course while the scene's echo arrives, with times that count from when the pulse
    /// leaves. It is `None` under stop-and-go.
    pub course: Option<Course>,
}

/// The way of a wave to a point and back.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Trip {
    /// Rt and Rr.
    pub outward_m: f64,
    pub back_m: f64,
    /// Where the receiver is when the echo arrives.
    pub arrival: DVec3,
}

impl Trip {
    /// The half path.
    pub fn range_m(&self) -> f64 {
        (self.outward_m + self.back_m) / 2.0
    }

    /// From the pulse's leaving to the echo's arrival.
    pub fn delay_s(&self) -> f64 {
        (self.outward_m + self.back_m) / LIGHT_M_PER_S
    }
}

impl Antennas {
    /// The trip to a point that stands still.
    #[inline]
    pub fn trip(&self, point: DVec3) -> Trip {
        let outward_m = point.distance(self.transmitter.position);
        let to = |arrival: DVec3| Trip { outward_m, back_m: point.distance(arrival), arrival };
        let Some(course) = &self.course else { return to(self.receiver.position) };
        (0..ROUNDS).fold(to(course.position), |trip, _| to(course.at(trip.delay_s()).position))
    }
}

impl Reference {
    /// The range that has no phase for these antennas, which are found only if they are needed.
    pub(crate) fn range_m(self, antennas: impl FnOnce() -> Antennas) -> f64 {
        match self {
            Self::Range(range_m) => range_m,
            Self::Point(point) => antennas().trip(point).range_m(),
        }
    }
}
