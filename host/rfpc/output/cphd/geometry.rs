//! The angles under which one pulse sees the scene's reference point, as section 6.5.2 of the
//! standard defines them.

use super::collection::{Collection, Vector};
use glam::DVec3;

pub struct Geometry {
    pub looks_left: bool,
    /// Ranges in metres and angles in degrees, by their names and in their order in the XML.
    pub figures: [(&'static str, f64); 9],
}

impl Geometry {
    pub fn of(collection: &Collection, &Vector { position, velocity, .. }: &Vector) -> Self {
        let scene = collection.scene_ecef;
        let looks_left = position.cross(velocity).dot(scene - position) > 0.0;

        // From here on, axes are east, north and up at the reference point.
        let to_local = collection.scene.axes().transpose();
        let (to_antenna, forward) =
            ((to_local * (position - scene)).normalize(), (to_local * velocity).normalize());
        let slant_normal = to_antenna.cross(forward).normalize() * if looks_left { 1.0 } else { -1.0 };
        let across = DVec3::Z.cross(to_antenna).normalize();
        let bearing_deg = |direction: DVec3| (direction.x.atan2(direction.y).to_degrees() + 360.0) % 360.0;
        let incidence_deg = to_antenna.angle_between(DVec3::Z).to_degrees();
        let figures = [
            ("SlantRange", position.distance(scene)),
            ("GroundRange", scene.length() * scene.cross(position).length().atan2(scene.dot(position))),
            ("DopplerConeAngle", forward.angle_between(-to_antenna).to_degrees()),
            ("GrazeAngle", 90.0 - incidence_deg),
            ("IncidenceAngle", incidence_deg),
            ("AzimuthAngle", bearing_deg(to_antenna)),
            ("TwistAngle", slant_normal.angle_between(across).to_degrees() - 90.0),
            ("SlopeAngle", slant_normal.angle_between(DVec3::Z).to_degrees()),
            ("LayoverAngle", bearing_deg(-slant_normal)),
        ];
        Self { looks_left, figures }
    }
}
