//! Where the antenna looks.

use super::State;
use glam::DVec3;

#[derive(Clone, Copy, Debug)]
pub(crate) enum Pointing {
    /// Fixed to the platform.
    Stripmap {
        /// About the velocity, from straight down towards the right.
        roll_rad: f64,
        /// From the plane of zero Doppler towards the velocity.
        squint_rad: f64,
    },
    /// At one point.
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
    pub fn roll_to_rad(&self, point: DVec3) -> f64 {
        let [_, right, down] = self.body_axes();
        let sight = point - self.position;
        sight.dot(right).atan2(sight.dot(down))
    }
}

impl Pointing {
    /// Right-handed axes: Z is the boresight, and X as near to the velocity as it can be.
    pub fn axes(self, state: &State) -> [DVec3; 3] {
        let z = match self {
            Self::Stripmap { roll_rad, squint_rad } => {
                let [forward, right, down] = state.body_axes();
                (down * roll_rad.cos() + right * roll_rad.sin()) * squint_rad.cos()
                    + forward * squint_rad.sin()
            }
            Self::Spotlight(point) => (point - state.position).normalize(),
        };
        let y = z.cross(state.velocity).normalize();
        [y.cross(z), y, z]
    }
}
