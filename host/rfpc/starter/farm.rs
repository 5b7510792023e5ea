//! A made-up level farm, with a road from west to east through its middle. Its sizes were chosen by eye.

use super::island::field;
use super::raster::Raster;

/// Its files cover 480 m by 320 m.
const RASTER: Raster = Raster { columns: 480, rows: 320, pixel_m: 1.0 };
const ROAD_WIDTH_M: f64 = 20.0;
/// The road's value in the land cover. The fields have the island's values.
const ROAD: u8 = 0;

/// The GeoTIFFs of its heights and of its land cover. Its fields are half as large as the island's.
pub(super) fn heights_and_cover() -> [Vec<u8>; 2] {
    let cover = RASTER
        .pixels(|place| if place.y.abs() < ROAD_WIDTH_M / 2.0 { ROAD } else { field(2.0 * place) as u8 });
    [RASTER.of_floats(&RASTER.pixels(|_| 0.0)), RASTER.of_bytes(&cover)]
}
