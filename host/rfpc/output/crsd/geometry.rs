//! The ReferenceGeometry element: how a channel's two antennas see the scene's reference point at the middle pulse.
//!
//! The pair is also given as one antenna, at the aperture's reference point (ARP). That lies along their bisector, at
//! the mean of their ranges.
//!
//! The nadir is the point under an antenna on the sphere about the Earth's centre that passes through the reference
//! point. The ground range is the arc between those two, and the squint is that arc's angle from broadside.

use super::parameters::Parameters;
use crate::Result;
use crate::error::require;
use crate::rfpc::output::nga::collection::{Collection, State};
use crate::rfpc::output::nga::element::{element, xy, xyz};
use crate::rfpc::output::nga::platform::{Bisector, Platform, bearing_deg};
use crate::rfpc::output::nga::scene::dwell_s;
use glam::DVec2;

/// What an element says of the scene's reference point.
pub fn reference_point(collection: &Collection) -> String {
    element!("ECF": xyz(collection.scene_ecef)) + &element!("IAC": xy(DVec2::ZERO))
}

pub fn describe(parameters: &Parameters, channel: usize) -> Result<String> {
    let (collection, pulse) = (&parameters.collection, parameters.collection.reference_pulse());
    let platforms = [collection.transmitter(pulse), parameters.receiver(channel, pulse)]
        .map(|state| Platform::new(collection, state));
    let (pair, [tx, rcv]) = (Bisector::of(&platforms), &platforms);
    require!(
        pair.direction.length() > 0.0,
        "CRSD cannot have the scene's reference point at an antenna, or on the line between the two, as it is at the \
         middle pulse. Choose another `reference_point`"
    );
    let (direction, range_m) = (pair.direction.normalize(), tx.range_m().midpoint(rcv.range_m()));
    let range_rate = tx.velocity.dot(tx.to_antenna).midpoint(rcv.velocity.dot(rcv.to_antenna));
    let turning = pair.rate.reject_from(direction) / pair.direction.length();
    let share = tx.range_m() / (2.0 * range_m);
    let aperture = State {
        time_s: tx.state.time_s + share * (rcv.state.time_s - tx.state.time_s),
        position: collection.scene_ecef + collection.scene.axes() * (range_m * direction),
        velocity: collection.scene.axes() * (range_rate * direction + range_m * turning),
    };
    let [centre_s, length_s] = dwell_s(collection, channel);
    let one_way = |name: &str, platform: &Platform| {
        let State { time_s, position, velocity } = platform.state;
        element!(name:
            element!("Time": time_s), element!("APCPos": xyz(position)), element!("APCVel": xyz(velocity)), angles(platform),
        )
    };
    Ok(element!("ReferenceGeometry":
        element!("RefPoint": reference_point(collection)),
        element!("SARImage":
            element!("CODTime": centre_s),
            element!("DwellTime": length_s),
            element!("ReferenceTime": aperture.time_s),
            element!("ARPPos": xyz(aperture.position)),
            element!("ARPVel": xyz(aperture.velocity)),
            element!("BistaticAngle": pair.angle_rad.to_degrees()),
            element!("BistaticAngleRate": pair.opening_rad_per_s.to_degrees()),
            angles(&Platform::new(collection, aperture)),
            pair.slant_plane(),
        ),
        one_way("TxParameters", tx),
        one_way("RcvParameters", rcv),
    ))
}

fn angles(platform: &Platform) -> String {
    let (scene, State { position, velocity, .. }) = (platform.scene_ecef, platform.state);
    let [up, scene_up] = [position, scene].map(|place| place / place.length());
    let forward = velocity.reject_from(up).normalize_or_zero();
    let from_nadir = scene - scene.length() * up;
    let squint_rad = forward.dot(from_nadir).atan2(up.cross(forward).dot(from_nadir).abs());
    // An arc cosine rounds a drone's ground range by some tens of micrometres. It is taken all the same, because
    // sarkit's checker takes one too, and wants its own result to a micrometre.
    let arc_rad = up.dot(scene_up).min(1.0).acos();
    [
        element!("SideOfTrack": platform.side()),
        element!("SlantRange": platform.range_m()),
        element!("GroundRange": scene.length() * arc_rad),
        element!("DopplerConeAngle": platform.cone_deg()),
        element!("SquintAngle": squint_rad.to_degrees()),
        element!("AzimuthAngle": bearing_deg(platform.to_antenna)),
        element!("GrazeAngle": 90.0 - platform.incidence_deg()),
        element!("IncidenceAngle": platform.incidence_deg()),
    ]
    .concat()
}
