//! The ways of pointing the antenna, as a task gives them. `docs/platforms.md` is the manual.
//!
//! A sliding spotlight follows a point beyond the scene. If the scene is at the range R and that point at
//! R / (1 - a), the beam moves over the scene at a times the platform's speed.
//!
//! TOPS (terrain observation by progressive scans) turns the beam forwards at the rate k during each burst. At the
//! speed V, the beam then moves over the scene at V + k R, and the Doppler centroid rises at 2 V k / lambda.

use super::path::State;
use super::schedule::{Bursts, Schedule};
use super::steering::Steering;
use crate::Result;
use crate::error::require;
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::FRAC_PI_2;

/// Where the antenna looks. Its X axis is as near to the velocity as it can be.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(transparent)]
pub struct Pointing(Mode);

#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, rename_all = "lowercase")]
#[schemars(inline)]
enum Mode {
    /// The beam is fixed to the platform.
    Stripmap {
        /// The side of the track that the beam is on. With `look_deg`, the default is right.
        side: Option<Side>,
        /// The beam's angle from straight down, about the velocity. If it is not given, the beam sweeps
        /// over x = y = z = 0.
        look_deg: Option<f64>,
        /// The beam's angle from broadside, positive ahead.
        #[serde(default)]
        squint_deg: f64,
    },
    /// The beam follows one point.
    Spotlight {
        /// The point that the beam follows. The default is the origin.
        #[serde(default)]
        point: [f64; 3],
        /// The side of the track on which the point must be. It also chooses among an orbit's passes.
        side: Option<Side>,
        /// The beam's angle from broadside at the middle pulse, positive ahead. It chooses the part of an
        /// orbit to fly.
        #[serde(default)]
        squint_deg: f64,
    },
    /// A sliding spotlight: the beam moves over the scene more slowly than the platform.
    Sliding {
        /// The beam's speed over the scene, as a share of the platform's: from 0, a spotlight, to below 1.
        speed_ratio: f64,
        /// The point that the beam crosses at the middle pulse. The default is the origin.
        #[serde(default)]
        point: [f64; 3],
        /// The side of the track on which the point must be. It also chooses among an orbit's passes.
        side: Option<Side>,
        /// The beam's angle from broadside at the middle pulse, positive ahead. It chooses the part of an
        /// orbit to fly.
        #[serde(default)]
        squint_deg: f64,
    },
    /// The pulses come in bursts, and during each the beam turns from behind to ahead.
    Tops {
        /// How fast the beam turns forwards.
        steering_deg_per_s: f64,
        /// The pulses in each burst.
        #[schemars(range(min = 1))]
        #[serde(deserialize_with = "crate::files::json::whole")]
        burst_pulses: usize,
        /// The time from the start of one burst to the start of the next.
        cycle_s: f64,
        /// The side of the track that the beam is on. With `look_deg`, the default is right.
        side: Option<Side>,
        /// The beam's angle from straight down, about the velocity. If it is not given, the beam sweeps
        /// over x = y = z = 0.
        look_deg: Option<f64>,
        /// The beam's angle from broadside at the middle of a burst, positive ahead.
        #[serde(default)]
        squint_deg: f64,
    },
}

/// A side of the track, facing the direction of flight.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "a doc comment would turn the schema's plain list of names into a `oneOf`")]
pub enum Side {
    Left,
    Right,
}

/// The point that the beam is to cross at the middle pulse, with the squint and the side at which it does.
#[derive(Clone, Copy, Default)]
pub(super) struct Aim {
    pub point: DVec3,
    pub squint_rad: f64,
    /// Whether the squint can be had only by choosing when the pulses are sent, as for a squinted
    /// spotlight.
    pub places_the_pulses: bool,
    pub side: Option<Side>,
}

impl Aim {
    /// Whether the point is on the side that was asked for.
    pub fn allows(&self, state: &State) -> bool {
        self.side.is_none_or(|side| side.sign() * state.roll_to_rad(self.point) >= 0.0)
    }
}

impl Side {
    /// 1 for right, and -1 for left.
    pub(super) fn sign(self) -> f64 {
        if self == Self::Left { -1.0 } else { 1.0 }
    }
}

impl Pointing {
    /// A beam that is fixed to the platform. `look_deg` is its angle from straight down, about the
    /// velocity, and to the right unless a side is given. With `None`, the beam sweeps over x = y = z = 0.
    pub fn stripmap(look_deg: Option<f64>) -> Self {
        Self(Mode::Stripmap { side: None, look_deg, squint_deg: 0.0 })
    }

    /// A beam that follows one point.
    pub fn spotlight(point: impl Into<DVec3>) -> Self {
        Self(Mode::Spotlight { point: point.into().into(), side: None, squint_deg: 0.0 })
    }

    /// A sliding spotlight, which crosses a point at the middle pulse. The beam moves over the scene at
    /// `speed_ratio` times the platform's speed, which is from 0 to below 1.
    pub fn sliding(point: impl Into<DVec3>, speed_ratio: f64) -> Self {
        Self(Mode::Sliding { speed_ratio, point: point.into().into(), side: None, squint_deg: 0.0 })
    }

    /// TOPS: a burst of pulses starts every `cycle_s`, and during it the beam turns forwards through its squint.
    /// `look_deg` is as for [`Pointing::stripmap`].
    pub fn tops(look_deg: Option<f64>, steering_deg_per_s: f64, burst_pulses: usize, cycle_s: f64) -> Self {
        Self(Mode::Tops { steering_deg_per_s, burst_pulses, cycle_s, side: None, look_deg, squint_deg: 0.0 })
    }

    /// The same, looking to this side. Where the beam aims at a point, the side is checked, and
    /// chooses among an orbit's passes.
    pub fn with_side(mut self, wanted: Side) -> Self {
        let (Mode::Stripmap { side, .. }
        | Mode::Spotlight { side, .. }
        | Mode::Sliding { side, .. }
        | Mode::Tops { side, .. }) = &mut self.0;
        *side = Some(wanted);
        self
    }

    /// The same, turned so far ahead of broadside. For a spotlight, this is the squint at the middle
    /// pulse, and it chooses the part of an orbit to fly.
    pub fn with_squint_deg(mut self, wanted: f64) -> Self {
        let (Mode::Stripmap { squint_deg, .. }
        | Mode::Spotlight { squint_deg, .. }
        | Mode::Sliding { squint_deg, .. }
        | Mode::Tops { squint_deg, .. }) = &mut self.0;
        *squint_deg = wanted;
        self
    }

    pub(super) fn bursts(&self) -> Option<Bursts> {
        let Mode::Tops { burst_pulses, cycle_s, .. } = self.0 else { return None };
        Some(Bursts { pulses: burst_pulses, cycle_s })
    }

    pub(super) fn aim(&self) -> Result<Aim> {
        let (point, side, squint_deg, places_the_pulses) = match self.0 {
            Mode::Stripmap { side, look_deg, squint_deg } | Mode::Tops { side, look_deg, squint_deg, .. } => {
                (DVec3::ZERO, side.or(look_deg.map(|_| Side::Right)), squint_deg, false)
            }
            Mode::Spotlight { point, side, squint_deg } | Mode::Sliding { point, side, squint_deg, .. } => {
                (point.into(), side, squint_deg, squint_deg != 0.0)
            }
        };
        require!(squint_deg.abs() < 90.0, "squint_deg ({squint_deg}) must be between -90 and 90");
        Ok(Aim { point, squint_rad: squint_deg.to_radians(), places_the_pulses, side })
    }

    /// Works out the pointing's angles, and checks them. `middle` is the platform halfway along its track.
    pub(super) fn steering(&self, aim: Aim, middle: &State, schedule: &Schedule) -> Result<Steering> {
        let sweep_rad_per_s = match self.0 {
            Mode::Tops { steering_deg_per_s, .. } => steering_deg_per_s.to_radians(),
            _ => 0.0,
        };
        let widest_rad = aim.squint_rad.abs() + (sweep_rad_per_s * schedule.in_burst_s(0)).abs();
        require!(
            widest_rad < FRAC_PI_2,
            "steering_deg_per_s turns the beam {:.1} degrees from broadside in a burst, and it must stay within 90",
            widest_rad.to_degrees()
        );
        require!(
            middle.velocity != DVec3::ZERO || matches!(self.0, Mode::Spotlight { side: None, .. }),
            "the platform must move, or else have `spotlight` pointing with no `side`"
        );
        let stripmap =
            |roll_rad| Steering::Stripmap { roll_rad, squint_rad: aim.squint_rad, sweep_rad_per_s };
        let (steering, is_aimed) = match self.0 {
            Mode::Stripmap { side, look_deg: Some(look_deg), .. }
            | Mode::Tops { side, look_deg: Some(look_deg), .. } => {
                require!(
                    (0.0..=180.0).contains(&look_deg),
                    "look_deg ({look_deg}) must be from 0 to 180; use `side`"
                );
                (stripmap(side.map_or(1.0, Side::sign) * look_deg.to_radians()), false)
            }
            Mode::Stripmap { .. } | Mode::Tops { .. } => (stripmap(middle.roll_to_rad(aim.point)), true),
            Mode::Spotlight { .. } => (Steering::Spotlight(aim.point), true),
            Mode::Sliding { speed_ratio, .. } => {
                require!(
                    (0.0..1.0).contains(&speed_ratio),
                    "speed_ratio ({speed_ratio}) must be from 0 to below 1"
                );
                let beyond = (aim.point - middle.position) * (speed_ratio / (1.0 - speed_ratio));
                (Steering::Spotlight(aim.point + beyond), true)
            }
        };
        require!(
            steering.axes(middle, 0.0).iter().all(|axis| axis.is_finite()),
            "the platform must be away from the beam's aim, and move neither along the beam nor, for stripmap and \
             TOPS, straight up or down"
        );
        require!(
            !is_aimed || aim.allows(middle),
            "the beam's aim, {}, is on the other `side` of the track",
            aim.point
        );
        Ok(steering)
    }
}
