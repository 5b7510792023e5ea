//! The Monostatic and Bistatic elements, with the angles of sections 6.5.2 and 6.5.3 of the standard.

use crate::Result;
use crate::error::require;
use crate::rfpc::output::nga::collection::{Collection, State, Vector};
use crate::rfpc::output::nga::element::{element, xyz};
use crate::rfpc::output::nga::platform::{Bisector, Platform, bearing_deg, slant_plane};
use glam::DVec3;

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
    let platform = checked(collection, &state, "antenna")?;
    require!(
        (state.position - collection.scene_ecef).cross(state.velocity).length() > 0.0,
        "CPHD needs a monostatic antenna to move past the scene's reference point, and at the middle pulse it moves \
         along its line of sight"
    );
    Ok(element!("Monostatic":
        element!("ARPPos": xyz(state.position)),
        element!("ARPVel": xyz(state.velocity)),
        describe(&platform),
        slant_plane(platform.to_antenna, Some(platform.slant_normal())),
    ))
}

/// The Bistatic element.
pub fn bistatic(collection: &Collection, Vector { transmitter, receiver }: &Vector) -> Result<String> {
    let platforms =
        [checked(collection, transmitter, "transmitter")?, checked(collection, receiver, "receiver")?];
    let pair @ Bisector { direction: bisector, level, sideways, .. } = Bisector::of(&platforms);
    let [azimuth_deg, turning_rad_per_s, graze_rad] =
        level.map_or([0.0; 3], |level| [bearing_deg(bisector), -sideways / level, bisector.z.atan2(level)]);
    let platform = |name: &str, platform: &Platform| {
        let State { time_s, position, velocity } = platform.state;
        element!(name: element!("Time": time_s), element!("Pos": xyz(position)), element!("Vel": xyz(velocity)), describe(platform))
    };
    Ok(element!("Bistatic":
        element!("AzimuthAngle": azimuth_deg),
        element!("AzimuthAngleRate": turning_rad_per_s.to_degrees()),
        element!("BistaticAngle": pair.angle_rad.to_degrees()),
        element!("BistaticAngleRate": pair.opening_rad_per_s.to_degrees()),
        element!("GrazeAngle": graze_rad.to_degrees()),
        pair.slant_plane(),
        platform("TxPlatform", &platforms[0]),
        platform("RcvPlatform", &platforms[1]),
    ))
}

/// Refuses an antenna whose angles lie outside the ranges that the standard's schema allows.
fn checked(collection: &Collection, state: &State, name: &str) -> Result<Platform> {
    let sight = collection.scene.to_local(state.position);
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
    Ok(Platform::new(collection, *state))
}

fn describe(platform: &Platform) -> String {
    [
        element!("SideOfTrack": platform.side()),
        element!("SlantRange": platform.range_m()),
        element!("GroundRange": platform.ground_range_m()),
        element!("DopplerConeAngle": platform.cone_deg()),
        element!("GrazeAngle": 90.0 - platform.incidence_deg()),
        element!("IncidenceAngle": platform.incidence_deg()),
        element!("AzimuthAngle": bearing_deg(platform.to_antenna)),
    ]
    .concat()
}
