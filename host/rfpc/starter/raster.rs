//! Writes the starters' made-up ground as GeoTIFFs.

use crate::rfpc::earth::{Frame, Geodetic};
use bytemuck::Pod;
use glam::{DVec2, DVec3};
use rayon::prelude::*;

/// The centre of every raster and the origin of every task, which is in the open Atlantic.
pub(crate) const CENTRE: Geodetic = Geodetic { lat_deg: 36.0, lon_deg: -20.0, height_m: 0.0 };

/// Square pixels about the [`CENTRE`], north up.
#[derive(Clone, Copy)]
pub(super) struct Raster {
    pub columns: usize,
    pub rows: usize,
    pub pixel_m: f64,
}

impl Raster {
    /// The value of each pixel, from its metres east and north of the centre.
    pub fn pixels<T: Send>(self, value: impl Fn(DVec2) -> T + Sync) -> Vec<T> {
        let Self { columns, rows, pixel_m } = self;
        let pixel = |i: usize| {
            let (column, row) = ((i % columns) as f64 + 0.5, (i / columns) as f64 + 0.5);
            value(DVec2::new(column - columns as f64 / 2.0, rows as f64 / 2.0 - row) * pixel_m)
        };
        (0..columns * rows).into_par_iter().map(pixel).collect()
    }

    pub fn of_bytes(self, pixels: &[u8]) -> Vec<u8> {
        self.geotiff(pixels, 1)
    }

    pub fn of_floats(self, pixels: &[f32]) -> Vec<u8> {
        self.geotiff(pixels, 3)
    }

    /// A plain GeoTIFF in longitude and latitude. `format` is TIFF's: 1 for unsigned, 3 for float.
    fn geotiff<T: Pod>(self, pixels: &[T], format: u32) -> Vec<u8> {
        const SHORT: u16 = 3;
        const LONG: u16 = 4;
        const DOUBLE: u16 = 12;
        let next = Frame::new(CENTRE).geodetic(DVec3::new(self.pixel_m, self.pixel_m, 0.0));
        let scale = [next.lon_deg - CENTRE.lon_deg, next.lat_deg - CENTRE.lat_deg, 0.0];
        let tie =
            [self.columns as f64 / 2.0, self.rows as f64 / 2.0, 0.0, CENTRE.lon_deg, CENTRE.lat_deg, 0.0];
        let keys: [[u16; 4]; 4] = [[1, 1, 0, 3], [1024, 0, 1, 2], [1025, 0, 1, 1], [2048, 0, 1, 4326]];

        let mut file = b"II*\0\0\0\0\0".to_vec();
        let mut append = |bytes: &[u8]| {
            file.extend(bytes);
            (file.len() - bytes.len()) as u32
        };
        let entries: [(u16, u16, u32, u32); 11] = [
            (256, LONG, 1, self.columns as u32),
            (257, LONG, 1, self.rows as u32),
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
}
