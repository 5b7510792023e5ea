//! The antenna's axes at each pulse.
//!
//! With the platform's unit vectors forward, right and down, a beam that goes with the platform has the boresight
//!
//! ```text
//! Z = (down cos(roll) + right sin(roll)) cos(squint) + forward sin(squint)
//! ```
//!
//! where roll is the angle about the velocity from straight down, and squint the angle ahead of
//! broadside. A spotlight's Z points at its target. In both, Y is along cross(Z, velocity), and
//! X = cross(Y, Z). A spotlight that stands still has cross(up, Z) in place of the velocity, so its X is level.

use super::path::State;
use glam::DVec3;

/// A pointing whose angles are all worked out.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Steering {
    /// The beam goes with the platform.
    Stripmap {
        /// About the velocity, from straight down towards the right.
        roll_rad: f64,
        /// From the plane of zero Doppler towards the velocity.
        squint_rad: f64,
        /// How fast the squint grows during a burst. It has the value above at the burst's middle.
        sweep_rad_per_s: f64,
    },
    /// The beam follows one point.
    Spotlight(DVec3),
}

impl State {
    /// Unit vectors forward, right and down, at right angles.
    fn body_axes(&self) -> [DVec3; 3] {
        let forward = self.velocity.normalize();
        let right = forward.cross(self.up).normalize();
        [forward, right, forward.cross(right)]
    }

    /// The roll of a beam that sweeps over `point`; negative to the left.
    pub(super) fn roll_to_rad(&self, point: DVec3) -> f64 {
        let [_, right, down] = self.body_axes();
        let sight = point - self.position;
        sight.dot(right).atan2(sight.dot(down))
    }
}

impl Steering {
    /// Right-handed axes: Z is the boresight, and X as near to the velocity as it can be. `in_burst_s` counts
    /// from the middle of the pulse's burst.
    pub fn axes(self, state: &State, in_burst_s: f64) -> [DVec3; 3] {
        let z = match self {
            Self::Stripmap { roll_rad, squint_rad, sweep_rad_per_s } => {
                let squint_rad = squint_rad + sweep_rad_per_s * in_burst_s;
                let [forward, right, down] = state.body_axes();
                (down * roll_rad.cos() + right * roll_rad.sin()) * squint_rad.cos()
                    + forward * squint_rad.sin()
            }
            Self::Spotlight(point) => (point - state.position).normalize(),
        };
        let ahead = match state.velocity {
            DVec3::ZERO => state.up.cross(z).try_normalize().unwrap_or(DVec3::X),
            velocity => velocity,
        };
        let y = z.cross(ahead).normalize();
        [y.cross(z), y, z]
    }
}
