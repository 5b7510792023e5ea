//! The elements that say where the scene is, and when it is seen.

use super::collection::Collection;
use super::element::{constant, element, xy, xyz};
use crate::rfpc::earth::Geodetic;
use glam::DVec2;

/// The corners of the image, clockwise from the south-west.
pub fn corners(&Collection { pixel_m, pixels: [first, last], .. }: &Collection) -> [DVec2; 4] {
    let (low, high) = ((first.as_dvec2() - 0.5) * pixel_m, (last.as_dvec2() + 0.5) * pixel_m);
    [low, low.with_y(high.y), high, high.with_y(low.y)]
}

/// The two corners with which an ImageArea starts.
pub fn bounds(collection: &Collection) -> String {
    let [low, _, high, _] = corners(collection);
    element!("X1Y1": xy(low)) + &element!("X2Y2": xy(high))
}

/// The SceneCoordinates element, with this ImageArea.
pub fn coordinates(collection: &Collection, image_area: String) -> String {
    let Collection { scene, scene_ecef, pixel_m, pixels: [first, last], .. } = *collection;
    let corners = corners(collection).into_iter().zip(1..)
        .map(|(corner, i)| element!("IACP" [format!(r#"index="{i}""#)]: lat_lon(scene.geodetic(corner.extend(0.0)))));
    let count = last - first + 1;
    element!("SceneCoordinates":
        element!("EarthModel": "WGS_84"),
        element!("IARP":
            element!("ECF": xyz(scene_ecef)),
            element!("LLH": lat_lon(scene.origin()), element!("HAE": scene.origin().height_m)),
        ),
        element!("ReferenceSurface":
            element!("Planar": element!("uIAX": xyz(scene.axes().x_axis)), element!("uIAY": xyz(scene.axes().y_axis))),
        ),
        image_area,
        element!("ImageAreaCornerPoints": corners.collect::<String>()),
        element!("ImageGrid":
            element!("IARPLocation": element!("Line": -first.x), element!("Sample": -first.y)),
            element!("IAXExtent":
                element!("LineSpacing": pixel_m), element!("FirstLine": 0), element!("NumLines": count.x),
            ),
            element!("IAYExtent":
                element!("SampleSpacing": pixel_m), element!("FirstSample": 0), element!("NumSamples": count.y),
            ),
        ),
    )
}

/// The centre and the length of the time for which a channel sees a point. It is given as the whole collection
/// everywhere.
pub fn dwell_s(collection: &Collection, channel: usize) -> [f64; 2] {
    let [first_s, last_s] = [0, collection.task.pulse_count() - 1]
        .map(|pulse| collection.vector(channel, pulse).reference_s(collection.scene_ecef));
    [first_s.midpoint(last_s), last_s - first_s]
}

/// The polynomials of those times, each with its channel's name.
pub fn dwell(collection: &Collection) -> String {
    let times = [(0, "CODTime"), (1, "DwellTime")].map(|(i, name)| {
        let count = format!("Num{name}s");
        let time = |channel, id: String| {
            element!(name: element!("Identifier": id), constant(&format!("{name}Poly"), dwell_s(collection, channel)[i]))
        };
        element!(count: collection.task.channel_count()) + &collection.each_channel(time)
    });
    times.concat()
}

/// The element which says that there is no troposphere. Without it, a processor may assume a standard one.
pub fn vacuum() -> String {
    element!("TropoParameters": element!("N0": 0), element!("RefHeight": "ZERO"))
}

pub fn lat_lon(place: Geodetic) -> String {
    element!("Lat": place.lat_deg) + &element!("Lon": place.lon_deg)
}
