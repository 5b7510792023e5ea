//! Makes a circular orbit from its altitude and inclination, and from how it sees the origin as it passes.
//!
//! Take inertial axes that are the Earth-fixed ones at the pass. A satellite with the position P and the
//! velocity V in them is then, t later, at
//!
//! ```text
//! Rz(-w t) (P cos(n t) + V sin(n t) / n),    with n = sqrt(GM / |P|^3)
//! ```
//!
//! where Rz turns about the pole and w is the Earth's rate of turn. The Earth pulls as a point mass.
//!
//! The altitude and the incidence put P on a ring about the origin. At each bearing on that ring, the velocity
//! over the ground, V - w x P, is at right angles to P and, for zero Doppler, to the line of sight. The side gives
//! its sign and |V| = n |P| its length. So each bearing has one inclination, which is least and greatest due north
//! and due south. The one that is wanted is found on each half of the ring: one pass ascends, and one descends.

use super::inertial::{GM, SPIN};
use super::path::{Path, State, bisect};
use super::pointing::{Aim, Side};
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::{Error, Result};
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::{FRAC_PI_2, PI};
use std::ops::RangeInclusive;

/// From the edge of space to just below the geosynchronous orbit, where a satellite stops outrunning the ground.
const ALTITUDES_M: RangeInclusive<f64> = 1e5..=3.5e7;
/// The beam's crossing is looked for in so many steps of each quarter of a revolution about the pass.
const STEPS: i32 = 256;

/// Which way a satellite passes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(super) enum Direction {
    /// Northwards.
    #[default]
    Ascending,
    /// Southwards.
    Descending,
}

/// How a satellite is to pass the origin at zero Doppler, not yet checked.
#[derive(Clone, Copy)]
pub(super) struct Pass {
    pub altitude_m: f64,
    pub inclination_deg: f64,
    pub incidence_deg: f64,
    pub side: Side,
    pub direction: Direction,
}

/// A circular orbit, by its inertial position and velocity at the pass.
#[derive(Clone, Copy)]
pub(super) struct Circular {
    frame: Frame,
    position: DVec3,
    velocity: DVec3,
    /// The time from the pass to the path's time 0.
    start_s: f64,
}

impl Pass {
    /// The orbit, with its time 0 at the pass.
    pub fn orbit(self, frame: Frame) -> Result<Circular> {
        let Self { altitude_m, inclination_deg, incidence_deg, .. } = self;
        require!(
            ALTITUDES_M.contains(&altitude_m),
            "altitude_m ({altitude_m}) must be from 1e5 to 3.5e7, in metres"
        );
        require!(
            (1.0..=89.0).contains(&incidence_deg),
            "incidence_deg ({incidence_deg}) must be from 1 to 89"
        );
        let inclination = |bearing_rad: f64| self.at_bearing(bearing_rad, frame).inclination_deg();
        let [north, south] = [0.0, PI].map(inclination);
        let (least, most) = (north.min(south), north.max(south));
        require!(
            (least..=most).contains(&inclination_deg),
            "inclination_deg ({inclination_deg}) must be from {:.2} to {:.2} to pass the origin at this altitude, \
             incidence and side",
            (least * 100.0).ceil() / 100.0,
            (most * 100.0).floor() / 100.0
        );
        let is_northern = |bearing_rad| (inclination(bearing_rad) < inclination_deg) == (north < south);
        let [east, west] = [PI, -PI].map(|end| self.at_bearing(bisect([0.0, end], is_northern), frame));
        Ok(if (east.velocity.z > west.velocity.z) == (self.direction == Direction::Ascending) {
            east
        } else {
            west
        })
    }

    /// The orbit that passes at this bearing from the origin, whatever its inclination.
    fn at_bearing(self, bearing_rad: f64, frame: Frame) -> Circular {
        let (sin, cos) = self.incidence_deg.to_radians().sin_cos();
        let toward = DVec3::new(sin * bearing_rad.sin(), sin * bearing_rad.cos(), cos);
        let is_below = |range_m: f64| frame.geodetic(toward * range_m).height_m < self.altitude_m;
        let position = frame.to_ecef(toward * bisect([0.0, 2.0 * ALTITUDES_M.end()], is_below));
        let forward = (frame.axes() * toward).cross(position).normalize() * self.side.sign();
        let ground = SPIN.cross(position);
        let along = ground.dot(forward);
        let speed = (along * along - ground.length_squared() + GM / position.length()).sqrt() - along;
        Circular { frame, position, velocity: ground + forward * speed, start_s: 0.0 }
    }
}

impl Circular {
    /// The same orbit, where the beam crosses its aim halfway through pulses that last for `duration_s`.
    pub fn centred_on(self, aim: Aim, duration_s: f64) -> Result<Self> {
        let is_ahead = |time_s: f64| {
            let State { position, velocity, .. } = self.at(time_s);
            velocity.normalize().dot((aim.point - position).normalize()) > aim.squint_rad.sin()
        };
        let step_s = FRAC_PI_2 / self.rad_per_s() / f64::from(STEPS);
        let steps = (-STEPS..STEPS).map(|step| [step, step + 1].map(|end| f64::from(end) * step_s));
        let mut crossings_s = (steps.filter(|&[before, after]| is_ahead(before) && !is_ahead(after)))
            .map(|step| bisect(step, is_ahead));
        let middle_s =
            crossings_s.find(|&time_s| self.at(time_s).position.z > aim.point.z).ok_or_else(|| {
                Error::Input(format!("from above the horizon, it never sees {} at this squint", aim.point))
            })?;
        Ok(Self { start_s: middle_s - duration_s / 2.0, ..self })
    }

    fn rad_per_s(&self) -> f64 {
        self.velocity.length() / self.position.length()
    }

    fn inclination_deg(&self) -> f64 {
        let normal = self.position.cross(self.velocity);
        normal.truncate().length().atan2(normal.z).to_degrees()
    }
}

impl Path for Circular {
    fn at(&self, time_s: f64) -> State {
        let (time_s, rate) = (self.start_s + time_s, self.rad_per_s());
        let (sin, cos) = (rate * time_s).sin_cos();
        let position = self.position * cos + self.velocity * (sin / rate);
        let velocity = self.velocity * cos - self.position * (sin * rate) - SPIN.cross(position);
        let [position, velocity] = [position, velocity].map(|inertial| inertial.rotate_z(-SPIN.z * time_s));
        let position = self.frame.to_local(position);
        State { position, velocity: self.frame.axes().transpose() * velocity, up: self.frame.up_at(position) }
    }
}
