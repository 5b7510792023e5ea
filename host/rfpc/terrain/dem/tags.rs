//! The tags that GeoTIFF and GDAL add to a TIFF.
//!
//! The OGC GeoTIFF standard places a file by an affine transform from its pixels to the coordinates of its
//! reference system. The transform is given as a matrix, or as a scale (dx, dy) and a tie point, which puts
//! the pixel (i0, j0) at (x0, y0):
//!
//! ```text
//! x = x0 + (i - i0) dx        y = y0 - (j - j0) dy
//! ```
//!
//! Here i is the column and j the row. They are whole at the corners of pixels, unless the file is marked
//! pixel-is-point. A writer that gives a negative dy has nearly always put the minus sign in twice, so GDAL takes
//! its size, and so does Radiant.

use super::crs::GeoKeys;
use crate::Result;
use crate::error::require;
use glam::{DAffine2, DVec2};
use tiff_reader::Ifd;

pub(crate) const PIXEL_SCALE: u16 = 33550;
pub(crate) const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
pub(crate) const GEO_KEYS: u16 = 34735;
pub(crate) const GEO_NUMBERS: u16 = 34736;
pub(crate) const GEO_TEXTS: u16 = 34737;
pub(crate) const GDAL_METADATA: u16 = 42112;
pub(crate) const GDAL_NODATA: u16 = 42113;

#[derive(Clone, Copy)]
pub(crate) struct Tags<'a>(pub &'a Ifd);

impl<'a> Tags<'a> {
    /// Reads the GeoKey directory. After its header, each entry has a key, the tag that holds its value (or 0
    /// if the entry itself does), a length, and the value or its offset.
    pub fn geo_keys(self) -> GeoKeys {
        let directory = self.0.tag(GEO_KEYS).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
        let (mut keys, numbers) = (GeoKeys::default(), self.numbers(GEO_NUMBERS));
        for &[key, place, length, value] in directory.as_chunks().0.iter().skip(1) {
            if place == 0 {
                keys.codes.insert(key, value);
            } else if place == GEO_NUMBERS {
                // No key has more than the seven numbers of a datum shift.
                keys.numbers.insert(
                    key,
                    numbers.iter().copied().skip(value.into()).take(length.min(7).into()).collect(),
                );
            } else if place == GEO_TEXTS {
                let rest = self.text(GEO_TEXTS).chars().skip(value.into());
                keys.texts.insert(key, rest.take(length.into()).take_while(|&c| c != '|').collect());
            }
        }
        keys
    }

    /// The transform from pixel coordinates, which are whole at the centres of pixels, to the file's reference
    /// system.
    pub fn transform(self, pixel_is_point: bool) -> Result<DAffine2> {
        let [scale, ties, matrix] = [PIXEL_SCALE, TIE_POINTS, TRANSFORMATION].map(|tag| self.numbers(tag));
        let columns = match (&scale[..], &ties[..], &matrix[..]) {
            (&[dx, dy, ..], &[column, row, _, x, y, ..], _) => {
                [dx, 0.0, 0.0, -dy.abs(), x - column * dx, y + row * dy.abs()]
            }
            (_, _, &[a, b, _, x, c, d, _, y, ..]) => [a, c, b, d, x, y],
            _ => [0.0; 6],
        };
        let centre = DVec2::splat(if pixel_is_point { 0.0 } else { 0.5 });
        let to_map = DAffine2::from_cols_array(&columns) * DAffine2::from_translation(centre);
        require!(
            to_map.is_finite() && to_map.inverse().is_finite(),
            "the file does not say where its pixels are. `gdalwarp` makes a GeoTIFF from control points or a world file"
        );
        Ok(to_map)
    }

    pub fn has_negative_dy(self) -> bool {
        self.numbers(PIXEL_SCALE).get(1).is_some_and(|&dy| dy < 0.0)
    }

    /// The scale and the offset that the transform has for the values.
    pub fn third_axis(self) -> Option<(f64, f64)> {
        match (&self.numbers(PIXEL_SCALE)[..], &self.numbers(TIE_POINTS)[..]) {
            (&[_, _, dz], &[_, _, stored, _, _, z]) if dz != 0.0 => Some((dz, z - stored * dz)),
            _ => None,
        }
    }

    /// What GDAL says of the first band. It writes `<Item name="SCALE" sample="0" role="scale">0.1</Item>`.
    pub fn band_item(self, role: &str) -> Option<&'a str> {
        let (_, rest) = self.text(GDAL_METADATA).split_once(&format!("sample=\"0\" role=\"{role}\">"))?;
        rest.split('<').next()
    }

    /// What GDAL's metadata says of the whole file under a name.
    pub fn item(self, name: &str) -> Option<&'a str> {
        let (_, rest) = self.text(GDAL_METADATA).split_once(&format!("<Item name=\"{name}\">"))?;
        rest.split('<').next()
    }

    pub fn nodata(self) -> Option<f64> {
        self.text(GDAL_NODATA).trim().parse().ok()
    }

    fn numbers(self, tag: u16) -> Vec<f64> {
        self.0.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
    }

    fn text(self, tag: u16) -> &'a str {
        self.0.tag(tag).and_then(|tag| tag.value.as_str()).unwrap_or_default()
    }
}
