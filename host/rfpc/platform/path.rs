//! Where a platform is at any time t, counted from the first pulse, on a line or a circle.
//!
//! ```text
//! line:    start + velocity t
//! circle:  centre + radius (cos a, sin a, 0),  with a = start angle +- speed t / radius
//! ```

use crate::Result;
use crate::error::require;
use crate::files::json::needs_one_of;
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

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

/// Where `holds` stops being true, between an end at which it is and one at which it is not. It takes 60 rounds of
/// bisection, which is more than the 53 bits of an f64.
pub(crate) fn bisect([mut inside, mut outside]: [f64; 2], holds: impl Fn(f64) -> bool) -> f64 {
    for _ in 0..60 {
        let middle = f64::midpoint(inside, outside);
        *if holds(middle) { &mut inside } else { &mut outside } = middle;
    }
    inside
}

/// A straight path at a steady speed, placed by its start or by its middle.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `velocity_m_per_s`, and `start` or `middle`")]
pub struct Line {
    /// The position at the first pulse.
    start: Option<[f64; 3]>,
    /// The position halfway from the first pulse to the last.
    middle: Option<[f64; 3]>,
    /// Along x, y and z.
    velocity_m_per_s: [f64; 3],
}

impl Line {
    /// The line that is at `start` at the first pulse.
    pub fn starting_at(start: impl Into<DVec3>, velocity_m_per_s: impl Into<DVec3>) -> Self {
        Self {
            start: Some(start.into().into()),
            middle: None,
            velocity_m_per_s: velocity_m_per_s.into().into(),
        }
    }

    /// The line that is at `middle` halfway from the first pulse to the last.
    pub fn centred_on(middle: impl Into<DVec3>, velocity_m_per_s: impl Into<DVec3>) -> Self {
        Self {
            start: None,
            middle: Some(middle.into().into()),
            velocity_m_per_s: velocity_m_per_s.into().into(),
        }
    }

    pub(super) fn path(&self, duration_s: f64) -> Result<impl Path + use<>> {
        let velocity = DVec3::from(self.velocity_m_per_s);
        let start = match (self.start, self.middle) {
            (Some(start), None) => start.into(),
            (None, Some(middle)) => DVec3::from(middle) - velocity * duration_s / 2.0,
            _ => return Err(needs_one_of("`start` and `middle`")),
        };
        Ok(move |time_s: f64| State { position: start + velocity * time_s, velocity, up: DVec3::Z })
    }
}

/// A level circle at a steady speed.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `centre`, `radius_m` and `speed_m_per_s`")]
pub struct Circle {
    /// At the height of the flight.
    centre: [f64; 3],
    /// From the centre to the antenna.
    radius_m: f64,
    /// Along the circle.
    speed_m_per_s: f64,
    /// Where the first pulse is, from x towards y.
    #[serde(default)]
    start_deg: f64,
    /// As seen from above.
    #[serde(default)]
    clockwise: bool,
}

impl Circle {
    /// A circle about a centre at the height of the flight. It starts on the side of positive x, and
    /// is flown anticlockwise as seen from above.
    pub fn new(centre: impl Into<DVec3>, radius_m: f64, speed_m_per_s: f64) -> Self {
        Self { centre: centre.into().into(), radius_m, speed_m_per_s, start_deg: 0.0, clockwise: false }
    }

    /// The same circle with its first pulse at this angle, from x towards y.
    pub fn with_start_deg(self, start_deg: f64) -> Self {
        Self { start_deg, ..self }
    }

    /// The same circle, flown clockwise as seen from above.
    pub fn clockwise(self) -> Self {
        Self { clockwise: true, ..self }
    }

    pub(super) fn path(&self) -> Result<impl Path + use<>> {
        let Self { centre, radius_m, speed_m_per_s: speed, start_deg, clockwise } = *self;
        require!(radius_m > 0.0, "radius_m ({radius_m}) must be positive");
        require!(speed > 0.0, "speed_m_per_s ({speed}) must be positive; `clockwise` turns the other way");
        let rad_per_s = if clockwise { -speed } else { speed } / radius_m;
        Ok(move |time_s: f64| {
            let (sin, cos) = (start_deg.to_radians() + rad_per_s * time_s).sin_cos();
            State {
                position: DVec3::from(centre) + DVec3::new(cos, sin, 0.0) * radius_m,
                velocity: DVec3::new(-sin, cos, 0.0) * (radius_m * rad_per_s),
                up: DVec3::Z,
            }
        })
    }
}

impl<F: Fn(f64) -> State + Send + Sync> Path for F {
    fn at(&self, time_s: f64) -> State {
        self(time_s)
    }
}
