//! Finds which of a task's meshes has its echo at a pixel.
//!
//! All that has one range and one Doppler shift falls on one pixel, and near the scene that is a straight line. Let g
//! be the gradient of the range at the pixel's position p, g' its rate of change, and v(x) the velocity of a body's
//! point x. The line is where
//!
//! ```text
//! g . (x - p) = 0    and    g' . (x - p) + g . v(x) = 0
//! ```

use crate::rfpc::model::{Obstacle, Viewpoint};
use glam::DVec3;

/// A pixel, from the middle of its aperture.
pub struct Sight {
    pub position: DVec3,
    pub viewpoint: Viewpoint,
    /// g, how much it changes over some pulses, and the seconds that those take.
    pub gradient: DVec3,
    pub change: DVec3,
    pub seconds: f64,
}

impl Sight {
    /// The number of the highest object that has a lit face on the pixel's line.
    pub fn object(&self, obstacles: &[&Obstacle], is_hidden: impl Fn(DVec3) -> bool) -> Option<u32> {
        let lit = obstacles
            .iter()
            .filter_map(|obstacle| self.faces(obstacle).into_iter().find(|&(at, _)| !is_hidden(at)));
        lit.max_by(|a, b| a.0.z.total_cmp(&b.0.z)).map(|(_, object)| object)
    }

    /// Where the line meets a body, from the top down, and the objects that it meets.
    fn faces(&self, obstacle: &Obstacle) -> Vec<(DVec3, u32)> {
        let (&Self { position, gradient, change, seconds, .. }, time_s) = (self, self.viewpoint.time_s);
        let (spin, velocity) = obstacle.motion.as_ref().map_or((DVec3::ZERO, DVec3::ZERO), |motion| {
            let [velocity, spin] = motion.rates(time_s);
            (spin, velocity + spin.cross(position - motion.at(time_s).to_world(motion.pivot)))
        });
        let across = (change + gradient.cross(spin) * seconds).reject_from(gradient);
        let Some(along) = gradient.cross(across).try_normalize() else { return Vec::new() };
        let point = position - across * (gradient.dot(velocity) * seconds / across.length_squared());
        obstacle.crossings(point, if along.z > 0.0 { -along } else { along }, time_s)
    }
}
