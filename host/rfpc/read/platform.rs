//! The paths and the `pointing` of a task file.

use super::needs_one_of;
use crate::Result;
use crate::error::require;
use crate::rfpc::platform::{Circle, Line, Pointing, State};
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;

/// A straight path at a steady speed, placed by `start` or `middle`.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `velocity_m_per_s`, and `start` or `middle`")]
pub struct LineEntry {
    /// The position at the first pulse.
    start: Option<[f64; 3]>,
    /// The position halfway from the first pulse to the last.
    middle: Option<[f64; 3]>,
    /// Along x, y and z.
    velocity_m_per_s: [f64; 3],
}

impl LineEntry {
    pub fn path(&self, duration_s: f64) -> Result<Line> {
        let velocity = DVec3::from(self.velocity_m_per_s);
        match (self.start, self.middle) {
            (Some(start), None) => Ok(Line { start: start.into(), velocity }),
            (None, Some(middle)) => {
                Ok(Line { start: DVec3::from(middle) - velocity * duration_s / 2.0, velocity })
            }
            _ => Err(needs_one_of("`start` and `middle`")),
        }
    }
}

/// A level circle at a steady speed.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `centre`, `radius_m` and `speed_m_per_s`")]
pub struct CircleEntry {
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

impl CircleEntry {
    pub fn path(&self) -> Result<Circle> {
        let Self { centre, radius_m, speed_m_per_s: speed, start_deg, clockwise } = *self;
        require!(radius_m > 0.0, "radius_m ({radius_m}) must be positive");
        require!(speed > 0.0, "speed_m_per_s ({speed}) must be positive; `clockwise` turns the other way");
        let rad_per_s = if clockwise { -speed } else { speed } / radius_m;
        Ok(Circle { centre: centre.into(), radius_m, start_rad: start_deg.to_radians(), rad_per_s })
    }
}

/// Where the antenna looks. Its X axis is as near to the velocity as it can be.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
pub enum PointingEntry {
    /// Fixed to the platform.
    Stripmap {
        /// Of the direction of flight. It goes with `look_deg`; if not given it is right.
        side: Option<Side>,
        /// From straight down, about the velocity. If not given, the beam sweeps over x = y = z = 0.
        look_deg: Option<f64>,
        /// From broadside; positive ahead.
        #[serde(default)]
        squint_deg: f64,
    },
    /// At one point.
    Spotlight {
        /// The origin if not given.
        #[serde(default)]
        point: [f64; 3],
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    Right,
}

impl PointingEntry {
    /// `middle` is the platform halfway along its track.
    pub fn resolve(&self, middle: &State) -> Result<Pointing> {
        let pointing = match *self {
            Self::Spotlight { point } => Pointing::Spotlight(point.into()),
            Self::Stripmap { side, look_deg, squint_deg } => {
                require!(squint_deg.abs() < 90.0, "squint_deg ({squint_deg}) must be between -90 and 90");
                Pointing::Stripmap {
                    roll_rad: roll_rad(side, look_deg, middle)?,
                    squint_rad: squint_deg.to_radians(),
                }
            }
        };
        require!(
            pointing.axes(middle).iter().all(|axis| axis.is_finite()),
            "the platform must move, and neither along the beam nor, for stripmap, straight up or down"
        );
        Ok(pointing)
    }
}

fn roll_rad(side: Option<Side>, look_deg: Option<f64>, middle: &State) -> Result<f64> {
    let sign = if side == Some(Side::Left) { -1.0 } else { 1.0 };
    if let Some(look_deg) = look_deg {
        require!(
            (0.0..=180.0).contains(&look_deg),
            "look_deg ({look_deg}) must be from 0 to 180; use `side`"
        );
        return Ok(sign * look_deg.to_radians());
    }
    let roll_rad = middle.roll_to_rad(DVec3::ZERO);
    let wrong_side = side.is_some() && roll_rad * sign < 0.0;
    require!(
        !wrong_side,
        "the origin is on the other `side` of the track; to look away from it, give `look_deg`"
    );
    Ok(roll_rad)
}
