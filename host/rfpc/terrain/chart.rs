//! Map coordinates for terrain, and the nodes of the lattice on which functions of them are interpolated.
//!
//! The map coordinates of a place are the x and y that it would have if it lay at the origin's height. They
//! differ from the x and y of higher ground, because the local vertical leans away from the z axis by the
//! distance from the origin over the Earth's radius. At 6.4 km, that is 1 m for each kilometre of height.

use crate::rfpc::earth::{Frame, Geodetic};
use crate::rfpc::model::Rectangle;
use glam::{DVec2, DVec3, UVec2};
use gpu::rfpc::terrain::lattice::Lattice;

/// Terrain must lie within this distance of the origin, along x and along y. It is a chosen limit, which
/// keeps the vertical within 13 degrees of the z axis, so that map coordinates stay well defined.
pub(crate) const MAX_REACH_M: f64 = 1e6;

/// The least distance between nodes. A chord of length s leaves a sphere of radius R by s^2 / (8 R), which
/// is 1.3 mm for this step on the Earth.
const FINEST_STEP_M: f64 = 256.0;
/// The step doubles until the area is at most this many steps across. It is a chosen limit on the time and
/// memory that the nodes take.
const MAX_STEPS: f64 = 512.0;

/// The longitude and latitude at some map coordinates.
///
/// It moves a point along z until it is at the origin's height. Each round leaves 1 - cos(lean) of the
/// error, which is at most 0.025 within [`MAX_REACH_M`], so eight rounds are enough.
pub(crate) fn lon_lat(frame: &Frame, map: DVec2) -> DVec2 {
    let mut point = map.extend(0.0);
    for _ in 0..8 {
        let excess_m = frame.geodetic(point).height_m - frame.origin().height_m;
        if excess_m.abs() < 1e-5 {
            break;
        }
        point.z -= excess_m;
    }
    let place = frame.geodetic(point);
    DVec2::new(place.lon_deg, place.lat_deg)
}

/// The position of a place at some height above the ellipsoid.
pub(super) fn position(frame: &Frame, lon_lat: DVec2, height_m: f64) -> DVec3 {
    frame.local(Geodetic { lat_deg: lon_lat.y, lon_deg: lon_lat.x, height_m })
}

/// The lattice that covers an area.
pub(super) fn lattice(area: Rectangle) -> Lattice {
    let step_m = (area.size().max_element() / MAX_STEPS).log2().ceil().exp2().max(FINEST_STEP_M);
    let first = (area.low / step_m).floor();
    let size = ((area.high / step_m).ceil() - first).as_uvec2().max(UVec2::ONE) + 1;
    Lattice { first, steps_per_m: step_m.recip(), size }
}

/// The map coordinates of a lattice's nodes, in the order of their values.
pub(super) fn nodes(&Lattice { first, steps_per_m, size }: &Lattice) -> Vec<DVec2> {
    let node = |i| (first + UVec2::new(i % size.x, i / size.x).as_dvec2()) / steps_per_m;
    (0..size.element_product()).map(node).collect()
}

/// Points along a rectangle's sides. The sides curve in another projection, where the corners alone would
/// not bound them.
pub(super) fn outline(area: Rectangle) -> impl Iterator<Item = DVec2> {
    /// A chosen count, at which the curve between two points is negligible.
    const STEPS: u32 = 256;
    (0..=STEPS).flat_map(move |i| {
        let on = area.low.lerp(area.high, f64::from(i) / f64::from(STEPS));
        [on.with_x(area.low.x), on.with_x(area.high.x), on.with_y(area.low.y), on.with_y(area.high.y)]
    })
}
