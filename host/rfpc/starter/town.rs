//! A made-up town on rolling ground. Its sizes were chosen by eye.

use super::raster::Raster;
use super::solids::{Solids, rectangle};
use glam::DVec3;

/// The DEM covers 1,200 m a side, which is room for a larger town than the starter's.
const RASTER: Raster = Raster { columns: 240, rows: 240, pixel_m: 5.0 };

/// Walls go so far into the ground, so that they meet it on a slope.
const FOOTING_M: f64 = 2.0;

/// The GeoTIFF of its heights.
pub(super) fn heights() -> Vec<u8> {
    RASTER.of_floats(&RASTER.pixels(|place| (4.0 * (place.x / 130.0).sin() * (place.y / 170.0).cos()) as f32))
}

/// A house of 8 by 12 m, whose eaves are 6 m high and whose ridge is 9 m high.
pub(super) fn house() -> String {
    let ([x, y], mut house) = ([[-4.0, 4.0], [-6.0, 6.0]], Solids::new("A house"));
    let (eaves @ [a, b, c, d], [back, front]) = (rectangle(x, y, 6.0), y.map(|y| DVec3::new(0.0, y, 9.0)));
    house.of("wall").sides(&rectangle(x, y, -FOOTING_M), &eaves).face(&[a, b, back]).face(&[c, d, front]);
    house.face(&rectangle(x, y, -FOOTING_M));
    house.of("roof").face(&[b, c, front, back]).face(&[d, a, back, front]);
    house.0
}

/// A tower of 12 by 18 m, which is 24 m high.
pub(super) fn tower() -> String {
    let mut tower = Solids::new("A tower");
    tower.block([[-6.0, 6.0], [-9.0, 9.0], [-FOOTING_M, 24.0]], 0.0);
    tower.0
}

/// The table of the houses: two streets that run along the track, and one whose houses are turned every way.
pub(super) fn houses() -> String {
    let street =
        |x: i32, turn_deg: i32| (0..5).map(move |i| format!("{x},{},{}\n", 22 * i - 44, turn_deg * (i + 1)));
    ["x,y,heading_deg\n".into()]
        .into_iter()
        .chain(street(-70, 0))
        .chain(street(-38, 0))
        .chain(street(66, 15))
        .collect()
}
