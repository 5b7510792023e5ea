//! Finds which of a task's meshes has its echo at a pixel.
//!
//! All that has one range and one Doppler shift falls on one pixel, and near the scene that is a straight line. Let g
//! be the gradient of the range at the pixel's position p, g' its rate of change, and v(x) the velocity of a body's
//! point x. The line is where
//!
//! ```text
//! g . (x - p) = 0    and    g' . (x - p) + g . v(x) = 0
//! ```
//!
//! The pulses cannot tell g . v from that less a whole number of blind speeds, so the least of those is taken.

use crate::rfpc::model::{Traced, Viewpoint};
use glam::DVec3;

/// A pixel, from the middle of its aperture.
pub struct Sight {
    pub position: DVec3,
    pub viewpoint: Viewpoint,
    /// g, how much it changes over some pulses, and the seconds that those take.
    pub gradient: DVec3,
    pub change: DVec3,
    pub seconds: f64,
    /// The g . v that turns an echo's phase by a whole cycle from pulse to pulse.
    pub blind_m_per_s: f64,
}

impl Sight {
    /// The number of the highest object that has a lit face on the pixel's line.
    pub fn object(&self, bodies: &[&dyn Traced], is_hidden: impl Fn(DVec3) -> bool) -> Option<u32> {
        let lit =
            bodies.iter().filter_map(|&body| self.faces(body).into_iter().find(|&(at, _)| !is_hidden(at)));
        lit.max_by(|a, b| a.0.z.total_cmp(&b.0.z)).map(|(_, object)| object)
    }

    /// Where the line meets a body, from the top down, and the objects that it meets.
    fn faces(&self, body: &dyn Traced) -> Vec<(DVec3, u32)> {
        let (obstacle, ground) = (body.obstacle(), body.passing_ground(self.viewpoint.time_s));
        let (&Self { position, gradient, change, seconds, .. }, time_s) = (self, self.viewpoint.time_s);
        let (spin, rate_m_per_s) = obstacle.motion.as_ref().map_or((DVec3::ZERO, 0.0), |motion| {
            let ([velocity, spin], placement) = (motion.rates(time_s), motion.at(time_s));
            let rate =
                |point: DVec3| gradient.dot(velocity + spin.cross(point - placement.to_world(motion.pivot)));
            let cycles = (rate(placement.to_world(motion.middle)) / self.blind_m_per_s).round();
            (spin, rate(position) - if cycles == 0.0 { 0.0 } else { cycles * self.blind_m_per_s })
        });
        let across = (change + gradient.cross(spin) * seconds).reject_from(gradient);
        let Some(along) = gradient.cross(across).try_normalize() else { return Vec::new() };
        let point = position - across * (rate_m_per_s * seconds / across.length_squared());
        let mut found = obstacle.crossings(point, if along.z > 0.0 { -along } else { along }, time_s);
        found.retain(|&(at, _)| !ground.exists() || ground.height_m(at) >= 0.0);
        found
    }
}
