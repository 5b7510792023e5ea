//! A made-up island, so that terrain can be tried with nothing to download.
//!
//! Its coast, hills and mountains are sums of octaves of gradient noise. Every number that shapes it was
//! chosen by eye, and has no physical source.

use super::raster::Raster;
use glam::DVec2;
use gpu::random;

/// Its files cover 4.8 km by 3.2 km.
const RASTER: Raster = Raster { columns: 1200, rows: 800, pixel_m: 4.0 };

/// The values of the land cover.
#[derive(Clone, Copy)]
pub(super) enum Cover {
    Water,
    Soil,
    Grass,
    Crops,
    Shrubs,
}

/// The GeoTIFFs of its heights and of its land cover.
pub(super) fn heights_and_cover() -> [Vec<u8>; 2] {
    let pixel = |(height_m, cover)| (height_m as f32, cover as u8);
    let (heights, cover): (Vec<_>, Vec<_>) = RASTER.pixels(|place| pixel(ground(place))).into_iter().unzip();
    [RASTER.of_floats(&heights), RASTER.of_bytes(&cover)]
}

/// The GeoTIFFs of what happens to it between two passes. The first is its rise in metres: a Gaussian bowl, 15 cm
/// deep. The second is its coherence: none on water, and 0.4 in one rectangle of fields.
pub(super) fn bowl_and_coherence() -> [Vec<u8>; 2] {
    let rise_m =
        |place: DVec2| -0.15 * (-((place - DVec2::new(1300.0, 150.0)) / 380.0).length_squared()).exp();
    let coherence = |place: DVec2| match ground(place).1 {
        Cover::Water => 0.0,
        _ if (place - DVec2::new(1000.0, -600.0)).abs().cmplt(DVec2::new(200.0, 130.0)).all() => 0.4,
        _ => 1.0,
    };
    [RASTER.pixels(|place| rise_m(place) as f32), RASTER.pixels(coherence)].map(|all| RASTER.of_floats(&all))
}

/// Gradient noise, from about -1 to 1, with features about 1 apart.
fn noise(point: DVec2, seed: u64) -> f64 {
    let (cell, t) = (point.floor(), point - point.floor());
    let [a, b, c, d] = [DVec2::ZERO, DVec2::X, DVec2::Y, DVec2::ONE].map(|corner| {
        let gradient =
            random::uniform(random::bits(seed, (cell + corner).to_array().map(|i| i as i64 as u64)));
        4.0 * (DVec2::from_array(gradient) - 0.5).dot(t - corner)
    });
    let s = t * t * t * (t * (t * 6.0 - 15.0) + 10.0);
    (a + (b - a) * s.x) * (1.0 - s.y) + (c + (d - c) * s.x) * s.y
}

/// The noise of each octave, and its amplitude relative to the first. Each octave has twice the frequency
/// and half the amplitude of the one before, and is rotated so that their grids do not align.
fn octaves(point: DVec2, seed: u64, count: u64) -> impl Iterator<Item = (f64, f64)> {
    (0..count).scan((point, 1.0), move |(point, size), octave| {
        let term = (noise(*point, seed + octave), *size);
        (*point, *size) = (DVec2::new(1.6, 1.2).rotate(*point), *size / 2.0);
        Some(term)
    })
}

/// Rolling hills: the plain sum of the octaves.
fn rolling(point: DVec2, seed: u64, count: u64) -> f64 {
    octaves(point, seed, count).map(|(noise, size)| noise * size).sum()
}

/// Crests, from 0 to about 1, that are roughest near their tops.
fn ridges(point: DVec2, seed: u64) -> f64 {
    let add = |(sum, weight): (f64, f64), (noise, size): (f64, f64)| {
        let crest = (1.0 - noise.abs()).max(0.0).powi(2) * weight;
        (sum + 0.55 * crest * size, (1.6 * crest).min(1.0))
    };
    octaves(point, seed, 6).fold((0.0, 1.0), add).0
}

/// Rises smoothly from 0 where `value` is `from` to 1 where it is `to`.
fn ramp(from: f64, to: f64, value: f64) -> f64 {
    let t = ((value - from) / (to - from)).clamp(0.0, 1.0);
    t * t * (3.0 - 2.0 * t)
}

/// The height and the cover at metres east and north of the centre.
fn ground(place: DVec2) -> (f64, Cover) {
    let inland = 1.0 - ((place - DVec2::X * 100.0) / DVec2::new(2050.0, 1300.0)).length()
        + 0.17 * rolling(place / 800.0, 10, 6);
    let river_m =
        (place.x - 650.0 - 0.35 * place.y + 260.0 * rolling(DVec2::new(0.3, place.y / 450.0), 20, 2)).abs();
    let from_river_m = river_m - 8.0 - 45.0 * ramp(0.5, 0.0, inland);
    if inland <= 0.0 || from_river_m <= 0.0 {
        return (0.0, Cover::Water);
    }
    let highland =
        ramp(600.0, -700.0, place.x + 250.0 * rolling(place / 900.0, 30, 2)) * ramp(0.0, 0.45, inland);
    let hills_m = 20.0 + 12.0 * rolling(place / 450.0, 40, 3);
    let peaks_m = highland * (60.0 + 330.0 * ridges(place / 1100.0, 50));
    let height_m = (hills_m * ramp(0.0, 0.12, inland) + peaks_m) * ramp(0.0, 180.0, from_river_m);

    let patches = rolling(place / 220.0, 60, 4);
    let cover = if inland < 0.015 {
        Cover::Soil
    } else if from_river_m < 25.0 + 25.0 * patches {
        Cover::Shrubs
    } else if highland > 0.1 + 0.05 * patches {
        if height_m < 170.0 + 90.0 * patches { Cover::Shrubs } else { Cover::Grass }
    } else {
        field(place)
    };
    (height_m, cover)
}

/// The cover of farmland, whose fields lie in strips that each have their own length.
pub(super) fn field(place: DVec2) -> Cover {
    let turned = DVec2::from_angle(0.4).rotate(place) + 1e4;
    let strip = (turned.x / 110.0) as u64;
    let [length] = random::uniform(random::bits(70, [strip, 0]));
    let field = random::bits(71, [strip, (turned.y / (90.0 + 130.0 * length)) as u64]);
    [Cover::Soil, Cover::Soil, Cover::Grass, Cover::Crops, Cover::Shrubs][field as usize % 5]
}
