//! The ground of a design, which has no relief: the plane through the reference point, or in a task with an `origin`
//! the ellipsoid at that point's height.

use crate::rfpc::earth::{EQUATOR_RADIUS_M, Frame};
use crate::rfpc::model::{Antennas, Task};
use glam::DVec3;

/// The rounds of the search for a specular point. For one antenna, each gains two digits.
const ROUNDS: usize = 24;

/// A point of the ground.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spot {
    pub position: DVec3,
    /// The unit normal.
    pub up: DVec3,
}

impl Spot {
    /// The heights of the transmitter and the receiver above its horizon.
    pub fn heights_m(&self, antennas: &Antennas) -> [f64; 2] {
        [antennas.transmitter, antennas.receiver].map(|antenna| self.up.dot(antenna.position - self.position))
    }
}

#[derive(Clone, Copy)]
pub(crate) struct LevelGround {
    frame: Option<Frame>,
    height_m: f64,
}

impl LevelGround {
    pub fn of(task: &Task) -> Self {
        let point = task.reference.scene_point();
        Self {
            frame: task.frame,
            height_m: task.frame.map_or(point.z, |frame| frame.geodetic(point).height_m),
        }
    }

    /// The ground under or over a point.
    pub fn at(&self, point: DVec3) -> Spot {
        let flat = (point.with_z(self.height_m), DVec3::Z);
        let (position, up) = self.frame.map_or(flat, |frame| frame.onto_ellipsoid(point, self.height_m));
        Spot { position, up }
    }

    /// Where a ray with this unit direction comes down to the ground, by Newton's method.
    pub fn hit(&self, from: DVec3, direction: DVec3) -> Option<Spot> {
        let step = |point: DVec3, _| {
            let Spot { position, up } = self.at(point);
            let descent = -up.dot(direction);
            (descent > 0.0).then(|| point + direction * (up.dot(point - position) / descent))
        };
        let point = (0..ROUNDS).try_fold(from, step).filter(|&point| direction.dot(point - from) > 0.0)?;
        Some(self.at(point))
    }

    /// The ground with the least half path, which mirrors one antenna into the other. For one antenna it is the nadir.
    /// It is `None` unless an antenna is above the ground.
    pub fn nadir(&self, antennas: &Antennas) -> Option<Spot> {
        let [sender, receiver] = [antennas.transmitter.position, antennas.receiver.position];
        let height_m = |antenna: DVec3| self.at(antenna).up.dot(antenna - self.at(antenna).position);
        let lower = if height_m(sender) < height_m(receiver) { sender } else { receiver };
        (0..ROUNDS).try_fold(self.at(lower), |spot, _| {
            let [first_m, second_m] = spot.heights_m(antennas).map(|m| m.max(0.0));
            // On a plane, it divides the way between the antennas' feet as their heights do. A convex mirror brings
            // it nearer.
            let share = Some(first_m / (first_m + second_m)).filter(|share| share.is_finite())?;
            let on_plane = (sender.lerp(receiver, share) - spot.position).reject_from_normalized(spot.up);
            let bend = self.frame.map_or(0.0, |_| 2.0 * share * second_m / EQUATOR_RADIUS_M);
            Some(self.at(spot.position + on_plane / (1.0 + bend)))
        })
    }
}
