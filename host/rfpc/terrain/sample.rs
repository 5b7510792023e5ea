//! A made-up island, so that terrain can be tried with nothing to download.
//!
//! Its coast, hills and mountains are sums of octaves of gradient noise. Every number that shapes it was
//! chosen by eye, and has no physical source.

use crate::rfpc::earth::{Frame, Geodetic};
use bytemuck::Pod;
use glam::{DVec2, DVec3};
use gpu::random;
use rayon::prelude::*;

/// The island's centre, which is in the open Atlantic.
pub(crate) const CENTRE: Geodetic = Geodetic { lat_deg: 36.0, lon_deg: -20.0, height_m: 0.0 };

/// The size of its rasters, and of their square pixels.
const COLUMNS: usize = 1200;
const ROWS: usize = 800;
const PIXEL_M: f64 = 4.0;

/// The values of the land cover.
#[derive(Clone, Copy)]
enum Cover {
    Water,
    Soil,
    Grass,
    Crops,
    Shrubs,
}

/// The GeoTIFFs of its heights and of its land cover: 4.8 km by 3.2 km.
pub(crate) fn island() -> [Vec<u8>; 2] {
    let pixel = |i: usize| {
        let (column, row) = ((i % COLUMNS) as f64 + 0.5, (i / COLUMNS) as f64 + 0.5);
        let (height_m, cover) =
            ground(DVec2::new(column - COLUMNS as f64 / 2.0, ROWS as f64 / 2.0 - row) * PIXEL_M);
        (height_m as f32, cover as u8)
    };
    let (heights, cover): (Vec<_>, Vec<_>) = (0..COLUMNS * ROWS).into_par_iter().map(pixel).unzip();
    [geotiff(&heights, 3), geotiff(&cover, 1)]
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
        // Fields, in strips that each have their own length.
        let turned = DVec2::from_angle(0.4).rotate(place) + 1e4;
        let strip = (turned.x / 110.0) as u64;
        let [length] = random::uniform(random::bits(70, [strip, 0]));
        let field = random::bits(71, [strip, (turned.y / (90.0 + 130.0 * length)) as u64]);
        [Cover::Soil, Cover::Soil, Cover::Grass, Cover::Crops, Cover::Shrubs][field as usize % 5]
    };
    (height_m, cover)
}

/// A plain GeoTIFF in longitude and latitude. `format` is TIFF's: 1 for unsigned, 3 for float.
fn geotiff<T: Pod>(pixels: &[T], format: u32) -> Vec<u8> {
    const SHORT: u16 = 3;
    const LONG: u16 = 4;
    const DOUBLE: u16 = 12;
    let next = Frame::new(CENTRE).geodetic(DVec3::new(PIXEL_M, PIXEL_M, 0.0));
    let scale = [next.lon_deg - CENTRE.lon_deg, next.lat_deg - CENTRE.lat_deg, 0.0];
    let tie = [COLUMNS as f64 / 2.0, ROWS as f64 / 2.0, 0.0, CENTRE.lon_deg, CENTRE.lat_deg, 0.0];
    let keys: [[u16; 4]; 4] = [[1, 1, 0, 3], [1024, 0, 1, 2], [1025, 0, 1, 1], [2048, 0, 1, 4326]];

    let mut file = b"II*\0\0\0\0\0".to_vec();
    let mut append = |bytes: &[u8]| {
        file.extend(bytes);
        (file.len() - bytes.len()) as u32
    };
    let entries: [(u16, u16, u32, u32); 11] = [
        (256, LONG, 1, COLUMNS as u32),
        (257, LONG, 1, ROWS as u32),
        (258, SHORT, 1, 8 * size_of::<T>() as u32),
        (259, SHORT, 1, 1), // no compression
        (262, SHORT, 1, 1), // grey
        (273, LONG, 1, append(bytemuck::cast_slice(pixels))),
        (279, LONG, 1, size_of_val(pixels) as u32),
        (339, SHORT, 1, format),
        (33550, DOUBLE, 3, append(bytemuck::bytes_of(&scale))),
        (33922, DOUBLE, 6, append(bytemuck::bytes_of(&tie))),
        (34735, SHORT, 16, append(bytemuck::bytes_of(&keys))),
    ];
    let directory = append(&(entries.len() as u16).to_le_bytes());
    for (tag, kind, count, value) in entries {
        append(bytemuck::bytes_of(&[tag, kind]));
        append(bytemuck::bytes_of(&[count, value]));
    }
    append(&[0; 4]);
    file[4..8].copy_from_slice(&directory.to_le_bytes());
    file
}
