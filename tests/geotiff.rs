//! Writes plain GeoTIFFs for tests and benchmarks. `peers/check_gdal.py` checks those that GDAL writes.

/// The metres in a degree of longitude and of latitude, at latitude 0 on WGS 84.
pub const DEGREE_M: [f64; 2] = [111_319.490_793, 110_574.275_822];

/// Longitude and latitude on WGS 84.
pub const GEOGRAPHIC: [[u16; 2]; 2] = [[1024, 2], [2048, 4326]];

#[derive(Clone)]
pub struct GeoTiff {
    pub columns: usize,
    /// The northern row first.
    pub values: Vec<f32>,
    /// The map coordinates of the north-west corner, and the size of a pixel.
    pub corner: [f64; 2],
    pub pixel: [f64; 2],
    pub keys: Vec<[u16; 2]>,
}

impl GeoTiff {
    /// A square about latitude and longitude 0, with a function of metres east and north.
    pub fn square(pixels: usize, pixel_m: f64, value: impl Fn(f64, f64) -> f64) -> Self {
        let half_m = pixels as f64 * pixel_m / 2.0;
        let metres = |i: usize| (i as f64 + 0.5) * pixel_m - half_m;
        Self {
            columns: pixels,
            values: (0..pixels * pixels)
                .map(|i| value(metres(i % pixels), -metres(i / pixels)) as f32)
                .collect(),
            corner: [-half_m / DEGREE_M[0], half_m / DEGREE_M[1]],
            pixel: DEGREE_M.map(|degree_m| pixel_m / degree_m),
            keys: GEOGRAPHIC.into(),
        }
    }

    /// The file. It declares -9999 as void.
    pub fn bytes(&self) -> Vec<u8> {
        let longs = |value: usize| (4, 1, (value as u32).to_le_bytes().to_vec());
        let shorts = |values: &[u16]| (3, values.len(), bytemuck::cast_slice(values).to_vec());
        let doubles = |values: &[f64]| (12, values.len(), bytemuck::cast_slice(values).to_vec());
        let keys = self.keys.iter().flat_map(|&[key, value]| [key, 0, 1, value]);
        let tags: [(u16, (u16, _, _)); 11] = [
            (256, longs(self.columns)),
            (257, longs(self.values.len() / self.columns)),
            (258, shorts(&[32])),
            (262, shorts(&[1])),
            (273, longs(8)),
            (279, longs(4 * self.values.len())),
            (339, shorts(&[3])),
            (33550, doubles(&[self.pixel[0], self.pixel[1], 0.0])),
            (33922, doubles(&[0.0, 0.0, 0.0, self.corner[0], self.corner[1], 0.0])),
            (34735, shorts(&[1, 1, 0, self.keys.len() as u16].into_iter().chain(keys).collect::<Vec<_>>())),
            (42113, (2, 6, b"-9999\0".to_vec())),
        ];
        let mut file = [b"II*\0\0\0\0\0", bytemuck::cast_slice(&self.values)].concat();
        let mut directory = (tags.len() as u16).to_le_bytes().to_vec();
        for (tag, (kind, count, mut data)) in tags {
            if data.len() > 4 {
                let place = file.len() as u32;
                file.append(&mut data);
                data.extend(place.to_le_bytes());
            }
            data.resize(4, 0);
            directory.extend(
                [&tag.to_le_bytes()[..], &kind.to_le_bytes(), &(count as u32).to_le_bytes(), &data].concat(),
            );
        }
        let place = file.len() as u32;
        file[4..8].copy_from_slice(&place.to_le_bytes());
        [file, directory, vec![0; 4]].concat()
    }
}
