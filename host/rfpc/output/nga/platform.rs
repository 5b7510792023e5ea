//! The angles under which the antennas see the scene's reference point.
//!
//! In east-north-up axes at that point, let u be the unit vector to an antenna and v its unit velocity.
//! The slant plane holds both, and its upward normal is n. Then
//!
//! ```text
//! Doppler cone   the angle between v and -u
//! incidence      the angle between u and up; the graze angle is 90 degrees less that
//! azimuth        the bearing of u, clockwise from north
//! twist          the angle between n and cross(up, u), less 90 degrees
//! slope          the angle between n and up
//! layover        the bearing of -n
//! ```
//!
//! For a pair of antennas, the mean b of the two unit vectors takes the place of u, and its rate of change that of v.

use super::collection::{Collection, State};
use super::element::element;
use crate::rfpc::earth::Frame;
use glam::DVec3;

/// A bisector with a shorter level part is vertical, but for the rounding of Earth-fixed positions.
const LEAST_LEAN: f64 = 1e-9;

/// One antenna.
pub struct Platform {
    pub state: State,
    pub scene_ecef: DVec3,
    /// These two are in east-north-up axes at the reference point.
    pub to_antenna: DVec3,
    pub velocity: DVec3,
}

impl Platform {
    pub fn new(collection: &Collection, state: State) -> Self {
        Self::over(&collection.scene, collection.scene_ecef, state)
    }

    /// The same for any reference point, which has the axes `scene`.
    pub fn over(scene: &Frame, scene_ecef: DVec3, state: State) -> Self {
        let to_local = scene.axes().transpose();
        let to_antenna = (to_local * (state.position - scene_ecef)).normalize();
        Self { state, scene_ecef, to_antenna, velocity: to_local * state.velocity }
    }

    /// By the standards' rule, an antenna that stands still looks to the left, and at right angles.
    pub fn looks_left(&self) -> bool {
        let State { position, velocity, .. } = self.state;
        velocity == DVec3::ZERO || position.cross(velocity).dot(self.scene_ecef - position) > 0.0
    }

    pub fn side(&self) -> &'static str {
        if self.looks_left() { "L" } else { "R" }
    }

    pub fn range_m(&self) -> f64 {
        self.state.position.distance(self.scene_ecef)
    }

    /// The arc from the reference point to the antenna's nadir, on the sphere about the Earth's centre that passes
    /// through that point.
    pub fn ground_range_m(&self) -> f64 {
        let (scene, position) = (self.scene_ecef, self.state.position);
        scene.length() * scene.cross(position).length().atan2(scene.dot(position))
    }

    /// The header's n, for an antenna that moves past the reference point.
    pub fn slant_normal(&self) -> DVec3 {
        self.to_antenna.cross(self.velocity.normalize()).normalize()
            * if self.looks_left() { 1.0 } else { -1.0 }
    }

    pub fn cone_deg(&self) -> f64 {
        self.velocity
            .try_normalize()
            .map_or(90.0, |forward| forward.angle_between(-self.to_antenna).to_degrees())
    }

    pub fn incidence_deg(&self) -> f64 {
        self.to_antenna.angle_between(DVec3::Z).to_degrees()
    }
}

/// The header's b, for a transmitter and a receiver.
#[derive(Clone, Copy)]
pub struct Bisector {
    pub direction: DVec3,
    pub rate: DVec3,
    /// The length of its level part, unless it is vertical.
    pub level: Option<f64>,
    /// The part of its rate that turns it anticlockwise about the vertical.
    pub sideways: f64,
    /// The angle between the two antennas, and how fast it grows.
    pub angle_rad: f64,
    pub opening_rad_per_s: f64,
}

impl Bisector {
    pub fn of(platforms: &[Platform; 2]) -> Self {
        let [tx, rcv] = platforms.each_ref().map(|platform| platform.to_antenna);
        let [tx_rate, rcv_rate] = platforms
            .each_ref()
            .map(|platform| platform.velocity.reject_from(platform.to_antenna) / platform.range_m());
        let (direction, rate, sine) = (tx.midpoint(rcv), tx_rate.midpoint(rcv_rate), tx.cross(rcv).length());
        // The standards set to 0 the angles that a bisector lacks if it is vertical, or keeps its bearing.
        let level = Some(direction.truncate().length()).filter(|&level| level > LEAST_LEAN);
        Self {
            direction,
            rate,
            level,
            sideways: level.map_or(0.0, |level| DVec3::Z.cross(direction).dot(rate) / level),
            angle_rad: sine.atan2(tx.dot(rcv)),
            opening_rad_per_s: if sine > 0.0 { -(tx.dot(rcv_rate) + rcv.dot(tx_rate)) / sine } else { 0.0 },
        }
    }

    pub fn slant_plane(&self) -> String {
        let Self { direction, rate, sideways, .. } = *self;
        slant_plane(
            direction,
            (sideways != 0.0).then(|| direction.cross(rate).normalize() * sideways.signum()),
        )
    }
}

/// The twist, the slope and the layover of a slant plane.
pub fn slant_angles_deg(to_antenna: DVec3, normal: DVec3) -> [f64; 3] {
    let [across_deg, slope_deg] = [DVec3::Z.cross(to_antenna).normalize(), DVec3::Z]
        .map(|axis| normal.angle_between(axis).to_degrees());
    [across_deg - 90.0, slope_deg, bearing_deg(-normal)]
}

/// The elements for those, if there is a slant plane.
pub fn slant_plane(to_antenna: DVec3, normal: Option<DVec3>) -> String {
    let [twist_deg, slope_deg, layover_deg] =
        normal.map_or([0.0; 3], |normal| slant_angles_deg(to_antenna, normal));
    [
        element!("TwistAngle": twist_deg),
        element!("SlopeAngle": slope_deg),
        element!("LayoverAngle": layover_deg),
    ]
    .concat()
}

pub fn bearing_deg(direction: DVec3) -> f64 {
    (direction.x.atan2(direction.y).to_degrees() + 360.0) % 360.0
}
