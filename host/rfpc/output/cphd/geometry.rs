//! The angles under which one vector sees the scene's reference point, as sections 6.5.2 and 6.5.3 of the
//! standard define them.
//!
//! In east-north-up axes at that point, let u be the unit vector to the antenna and v the unit velocity.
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
//! The ground range is the arc from the point to the antenna's nadir, on the sphere about the Earth's
//! centre that passes through the point.
//!
//! A bistatic collection has the first three for each platform. For the pair, the mean b of the two unit vectors
//! takes the place of u, and its rate of change that of v.

use super::collection::{Collection, State, Vector};
use super::element::{element, xyz};
use crate::Result;
use crate::error::require;
use glam::DVec3;

/// A bisector with a shorter level part is vertical, but for the rounding of Earth-fixed positions.
const LEAST_LEAN: f64 = 1e-9;

/// One antenna, in east-north-up axes at the reference point.
struct Platform<'a> {
    state: &'a State,
    scene_ecef: DVec3,
    to_antenna: DVec3,
    velocity: DVec3,
}

/// The Monostatic element, for an antenna that is halfway between the two ends of a vector.
pub fn monostatic(collection: &Collection, Vector { transmitter, receiver }: &Vector) -> Result<String> {
    let state = State {
        time_s: transmitter.time_s,
        position: transmitter.position.midpoint(receiver.position),
        velocity: transmitter.velocity.midpoint(receiver.velocity),
    };
    require!(
        state.velocity != DVec3::ZERO,
        "CPHD needs a monostatic antenna to move, and at the middle pulse it stands still. A .npy can hold this echo"
    );
    let platform = Platform::new(collection, &state, "antenna")?;
    require!(
        (state.position - collection.scene_ecef).cross(state.velocity).length() > 0.0,
        "CPHD needs a monostatic antenna to move past the scene's reference point, and at the middle pulse it moves \
         along its line of sight"
    );
    let Platform { to_antenna, velocity, .. } = platform;
    let slant_normal =
        to_antenna.cross(velocity.normalize()).normalize() * if platform.looks_left() { 1.0 } else { -1.0 };
    Ok(element!("Monostatic":
        element!("ARPPos": xyz(state.position)),
        element!("ARPVel": xyz(state.velocity)),
        platform.describe(),
        slant_plane(to_antenna, Some(slant_normal)),
    ))
}

/// The Bistatic element.
pub fn bistatic(collection: &Collection, Vector { transmitter, receiver }: &Vector) -> Result<String> {
    let platforms = [
        Platform::new(collection, transmitter, "transmitter")?,
        Platform::new(collection, receiver, "receiver")?,
    ];
    let [tx, rcv] = platforms.each_ref().map(|platform| platform.to_antenna);
    let [tx_rate, rcv_rate] = platforms.each_ref().map(|platform| {
        platform.velocity.reject_from(platform.to_antenna)
            / platform.state.position.distance(platform.scene_ecef)
    });
    let (bisector, rate) = (tx.midpoint(rcv), tx_rate.midpoint(rcv_rate));
    let sine = tx.cross(rcv).length();
    let opening_rad_per_s = if sine > 0.0 { -(tx.dot(rcv_rate) + rcv.dot(tx_rate)) / sine } else { 0.0 };
    // The standard sets to 0 the angles that a bisector lacks if it is vertical, or keeps its bearing.
    let level = Some(bisector.truncate().length()).filter(|&level| level > LEAST_LEAN);
    let sideways = level.map_or(0.0, |level| DVec3::Z.cross(bisector).dot(rate) / level);
    let slant_normal = (sideways != 0.0).then(|| bisector.cross(rate).normalize() * sideways.signum());
    let [azimuth_deg, turning_rad_per_s, graze_rad] =
        level.map_or([0.0; 3], |level| [bearing_deg(bisector), -sideways / level, bisector.z.atan2(level)]);
    let platform = |name: &str, platform: &Platform| {
        let State { time_s, position, velocity } = *platform.state;
        element!(name: element!("Time": time_s), element!("Pos": xyz(position)), element!("Vel": xyz(velocity)), platform.describe())
    };
    Ok(element!("Bistatic":
        element!("AzimuthAngle": azimuth_deg),
        element!("AzimuthAngleRate": turning_rad_per_s.to_degrees()),
        element!("BistaticAngle": sine.atan2(tx.dot(rcv)).to_degrees()),
        element!("BistaticAngleRate": opening_rad_per_s.to_degrees()),
        element!("GrazeAngle": graze_rad.to_degrees()),
        slant_plane(bisector, slant_normal),
        platform("TxPlatform", &platforms[0]),
        platform("RcvPlatform", &platforms[1]),
    ))
}

impl<'a> Platform<'a> {
    /// Refuses an antenna whose angles lie outside the ranges that the standard's schema allows.
    fn new(collection: &Collection, state: &'a State, name: &str) -> Result<Self> {
        let (sight, scene_ecef) = (collection.scene.to_local(state.position), collection.scene_ecef);
        require!(
            sight.z > 0.0,
            "CPHD needs the {name} above the horizon of the scene's reference point, and at the middle pulse it is \
             {:.1} m below it. Choose a lower `reference_point`",
            sight.z.abs()
        );
        require!(
            sight.truncate().length() > 1e-6,
            "CPHD cannot have the {name} straight over the scene's reference point, as it is at the middle pulse. \
             Choose a `reference_point` to one side"
        );
        let to_local = collection.scene.axes().transpose();
        let to_antenna = (to_local * (state.position - scene_ecef)).normalize();
        Ok(Self { state, scene_ecef, to_antenna, velocity: to_local * state.velocity })
    }

    /// By the standard's rule, an antenna that stands still looks to the left, and at right angles.
    fn looks_left(&self) -> bool {
        let State { position, velocity, .. } = *self.state;
        velocity == DVec3::ZERO || position.cross(velocity).dot(self.scene_ecef - position) > 0.0
    }

    fn describe(&self) -> String {
        let (scene, position, to_antenna) = (self.scene_ecef, self.state.position, self.to_antenna);
        let cone_deg = self
            .velocity
            .try_normalize()
            .map_or(90.0, |forward| forward.angle_between(-to_antenna).to_degrees());
        let incidence_deg = to_antenna.angle_between(DVec3::Z).to_degrees();
        [
            element!("SideOfTrack": if self.looks_left() { "L" } else { "R" }),
            element!("SlantRange": position.distance(scene)),
            element!("GroundRange": scene.length() * scene.cross(position).length().atan2(scene.dot(position))),
            element!("DopplerConeAngle": cone_deg),
            element!("GrazeAngle": 90.0 - incidence_deg),
            element!("IncidenceAngle": incidence_deg),
            element!("AzimuthAngle": bearing_deg(to_antenna)),
        ]
        .concat()
    }
}

/// The twist, the slope and the layover of a slant plane, if there is one.
fn slant_plane(to_antenna: DVec3, normal: Option<DVec3>) -> String {
    let [twist_deg, slope_deg, layover_deg] = normal.map_or([0.0; 3], |normal| {
        let [across_deg, slope_deg] = [DVec3::Z.cross(to_antenna).normalize(), DVec3::Z]
            .map(|axis| normal.angle_between(axis).to_degrees());
        [across_deg - 90.0, slope_deg, bearing_deg(-normal)]
    });
    [
        element!("TwistAngle": twist_deg),
        element!("SlopeAngle": slope_deg),
        element!("LayoverAngle": layover_deg),
    ]
    .concat()
}

fn bearing_deg(direction: DVec3) -> f64 {
    (direction.x.atan2(direction.y).to_degrees() + 360.0) % 360.0
}
