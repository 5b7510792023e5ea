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
        /// Of the direction of flight. With `look_deg` it is right if not given.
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
        /// Of the direction of flight. It is checked, and chooses among an orbit's passes.
        side: Option<Side>,
        /// From broadside at the middle pulse, positive ahead. It chooses the part of an orbit to fly.
        #[serde(default)]
        squint_deg: f64,
    },
}

#[derive(Clone, Copy, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum Side {
    Left,
    Right,
}

/// What the beam is to cross halfway along the track.
#[derive(Clone, Copy, Default)]
pub struct Aim {
    pub point: DVec3,
    pub squint_rad: f64,
    /// Whether only the choice of the pulses' times can give that squint.
    pub places_the_pulses: bool,
    side: Option<Side>,
}

impl Aim {
    /// Whether the point is on the side that was asked for.
    pub fn allows(&self, state: &State) -> bool {
        self.side.is_none_or(|side| side.sign() * state.roll_to_rad(self.point) >= 0.0)
    }
}

impl Side {
    fn sign(self) -> f64 {
        if self == Self::Left { -1.0 } else { 1.0 }
    }
}

impl PointingEntry {
    pub fn aim(&self) -> Result<Aim> {
        let (point, side, squint_deg, places_the_pulses) = match *self {
            Self::Stripmap { side, look_deg, squint_deg } => {
                (DVec3::ZERO, side.or(look_deg.map(|_| Side::Right)), squint_deg, false)
            }
            Self::Spotlight { point, side, squint_deg } => {
                (point.into(), side, squint_deg, squint_deg != 0.0)
            }
        };
        require!(squint_deg.abs() < 90.0, "squint_deg ({squint_deg}) must be between -90 and 90");
        Ok(Aim { point, squint_rad: squint_deg.to_radians(), places_the_pulses, side })
    }

    /// `middle` is the platform halfway along its track.
    pub fn resolve(&self, aim: Aim, middle: &State) -> Result<Pointing> {
        let stripmap = |roll_rad| Pointing::Stripmap { roll_rad, squint_rad: aim.squint_rad };
        let (pointing, is_aimed) = match *self {
            Self::Stripmap { side, look_deg: Some(look_deg), .. } => {
                require!(
                    (0.0..=180.0).contains(&look_deg),
                    "look_deg ({look_deg}) must be from 0 to 180; use `side`"
                );
                (stripmap(side.map_or(1.0, Side::sign) * look_deg.to_radians()), false)
            }
            Self::Stripmap { .. } => (stripmap(middle.roll_to_rad(aim.point)), true),
            Self::Spotlight { .. } => (Pointing::Spotlight(aim.point), true),
        };
        require!(
            pointing.axes(middle).iter().all(|axis| axis.is_finite()),
            "the platform must move, and neither along the beam nor, for stripmap, straight up or down"
        );
        require!(
            !is_aimed || aim.allows(middle),
            "the beam's aim, {}, is on the other `side` of the track",
            aim.point
        );
        Ok(pointing)
    }
}
