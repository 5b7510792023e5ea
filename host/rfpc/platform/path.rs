//! Where a platform is at any time.

use glam::DVec3;

/// A platform at one instant, in the task's frame.
#[derive(Clone, Copy, Debug)]
pub(crate) struct State {
    pub position: DVec3,
    pub velocity: DVec3,
    /// Away from the ground, of any length.
    pub up: DVec3,
}

pub(crate) trait Path: Send + Sync {
    /// The first pulse is at time 0.
    fn at(&self, time_s: f64) -> State;
}

pub(crate) struct Line {
    pub start: DVec3,
    pub velocity: DVec3,
}

impl Path for Line {
    fn at(&self, time_s: f64) -> State {
        State { position: self.start + self.velocity * time_s, velocity: self.velocity, up: DVec3::Z }
    }
}

/// A level circle. Angles count from x towards y.
pub(crate) struct Circle {
    pub centre: DVec3,
    pub radius_m: f64,
    pub start_rad: f64,
    pub rad_per_s: f64,
}

impl Path for Circle {
    fn at(&self, time_s: f64) -> State {
        let (sin, cos) = (self.start_rad + self.rad_per_s * time_s).sin_cos();
        State {
            position: self.centre + DVec3::new(cos, sin, 0.0) * self.radius_m,
            velocity: DVec3::new(-sin, cos, 0.0) * (self.radius_m * self.rad_per_s),
            up: DVec3::Z,
        }
    }
}
