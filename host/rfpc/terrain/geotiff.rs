//! Reads a rectangle of a GeoTIFF's pixels as numbers, and says where on the Earth they are.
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
//! pixel-is-point.

use super::crs::{Crs, GeoKeys, VerticalDatum};
use super::raster::Raster;
use crate::error::require;
use crate::files::table::units;
use crate::{Error, Result};
use bytemuck::pod_read_unaligned;
use glam::{DAffine2, DVec2, USizeVec2};
use rayon::prelude::*;
use std::fs::File;
use std::ops::Range;
use std::path::Path;
use tiff_reader::{ByteOrder, Ifd, RasterLayout, TiffError, TiffFile};

/// A chosen limit on the pixels that are read from one file. They take 4 GiB as f32.
const MAX_READ_PIXELS: usize = 1 << 30;
/// About this many pixels are decoded at a time, which bounds the memory for their stored bytes.
const PIECE_PIXELS: usize = 1 << 22;

// The numbers of the tags that are read: two of TIFF's, five of GeoTIFF's and two of GDAL's.
const SUBFILE_TYPE: u16 = 254;
const EXTRA_SAMPLES: u16 = 338;
const PIXEL_SCALE: u16 = 33550;
const TIE_POINTS: u16 = 33922;
const TRANSFORMATION: u16 = 34264;
const GEO_KEYS: u16 = 34735;
const GEO_TEXTS: u16 = 34737;
const GDAL_METADATA: u16 = 42112;
const GDAL_NODATA: u16 = 42113;

/// What a file's values are.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Content {
    Heights,
    Classes,
}

/// An open file. Pixel coordinates are (column, row), whole at the centres of pixels.
pub(super) struct GeoTiff {
    file: TiffFile,
    layout: RasterLayout,
    crs: Crs,
    to_map: DAffine2,
    to_pixel: DAffine2,
    /// A value is `stored * scale + offset`.
    scale: f64,
    offset: f64,
    nodata: Vec<f64>,
    pub vertical_datum: VerticalDatum,
}

impl GeoTiff {
    /// Opens a file and reads its tags. Pixels that store `nodata` are voids, as are those that store the
    /// value which the file itself declares.
    pub fn open(path: &Path, content: Content, nodata: Option<f64>) -> Result<Self> {
        File::open(path).map_err(Error::read(path))?;
        let file = TiffFile::open(path).map_err(damaged)?;
        let image = file.ifd(0).map_err(damaged)?;
        let layout = image.raster_layout().map_err(damaged)?;
        // For a shell, in which only a single quote is special between single quotes.
        let quoted = format!("'{}'", Path::new(".").join(path).to_string_lossy().replace('\'', r"'\''"));
        let bands = layout.samples_per_pixel;
        require!(
            bands == 1 || (bands == 2 && integer(image, EXTRA_SAMPLES).is_some_and(|kind| kind != 0)),
            "there are {bands} bands, and there must be one. To take the first: gdal_translate -b 1 {quoted} out.tif"
        );
        decoder(&layout)?;

        let keys = geo_keys(image);
        let to_map = transform(image, keys.pixel_is_point())?;
        require!(
            !keys.codes.is_empty(),
            "there is no coordinate system. To assign one: gdal_translate -a_srs EPSG:CODE {quoted} out.tif"
        );
        let resampling = if content == Content::Heights { "bilinear" } else { "near" };
        let crs = keys.crs().map_err(|name| {
            Error::Input(format!(
                "the coordinate system is {name}, and must be longitude and latitude or UTM, on WGS 84, NAD83 or \
                 ETRS89. To convert it: gdalwarp -t_srs EPSG:4326 -r {resampling} -dstalpha {quoted} out.tif"
            ))
        })?;

        let (scale, offset) = match content {
            Content::Heights => height_scale(image, &keys),
            Content::Classes => (1.0, 0.0),
        };
        let declared = text(image, GDAL_NODATA).trim().parse().ok();
        // A single-precision void may be written with too few digits to be the same as a double.
        let single = layout.sample_format == 3 && layout.bytes_per_sample == 4;
        let rounded = |value: f64| if single { f64::from(value as f32) } else { value };
        let nodata = declared.into_iter().chain(nodata).map(rounded).collect();
        let vertical_datum = keys.vertical_datum();
        Ok(Self {
            file,
            layout,
            crs,
            to_map,
            to_pixel: to_map.inverse(),
            scale,
            offset,
            nodata,
            vertical_datum,
        })
    }

    /// Columns and rows.
    pub fn size(&self) -> USizeVec2 {
        USizeVec2::new(self.layout.width, self.layout.height)
    }

    pub fn lon_lat(&self, pixel: DVec2) -> Result<DVec2> {
        self.crs.unproject(self.to_map.transform_point2(pixel))
    }

    pub fn centre_lon_lat(&self) -> Result<DVec2> {
        self.lon_lat((self.size().as_dvec2() - 1.0) / 2.0)
    }

    /// The pixel coordinates of a place. Longitude is ambiguous by 360 degrees, so it takes the value
    /// nearest to `near_lon_deg`, after moving that to the file's own range of longitudes. Neighbouring
    /// places then have neighbouring pixels, even across the antimeridian.
    pub fn pixel(&self, lon_lat: DVec2, near_lon_deg: f64) -> Result<DVec2> {
        let nearest = |lon: f64, to: f64| lon + 360.0 * ((to - lon) / 360.0).round();
        let lon = nearest(lon_lat.x, nearest(near_lon_deg, self.centre_lon_lat()?.x));
        Ok(self.to_pixel.transform_point2(self.crs.project(lon_lat.with_x(lon))?))
    }

    /// The pixels that are needed to interpolate from `low` to `high`. Voids are NaN.
    pub fn read(&self, low: DVec2, high: DVec2) -> Result<Raster> {
        let clip = |pixel: DVec2| pixel.as_usizevec2().min(self.size());
        let start = clip(low - 1.0);
        let size = clip(high + 3.0).saturating_sub(start);
        require!(
            size.x.saturating_mul(size.y) <= MAX_READ_PIXELS,
            "the terrain covers {} x {} pixels, and at most {MAX_READ_PIXELS} are read; give a smaller `extent`",
            size.x,
            size.y
        );
        let mut raster = Raster { start, size, values: vec![0.0; size.x * size.y] };
        if raster.values.is_empty() {
            return Ok(raster);
        }
        let image = self.file.ifd(0).map_err(damaged)?;
        // A file that is stored in strips is treated as having tiles of its full width.
        let tile = USizeVec2::new(
            image.tile_width().map_or(self.layout.width, |width| width as usize),
            image.tile_height().unwrap_or(image.rows_per_strip()) as usize,
        );
        let tile = tile.max(USizeVec2::ONE);
        let rows = (PIECE_PIXELS / size.x).max(1).next_multiple_of(tile.y).min(size.y);
        for (i, values) in raster.values.chunks_mut(rows * size.x).enumerate() {
            self.read_rows(start + USizeVec2::new(0, i * rows), size.x, values)?;
        }
        if !self.nodata.is_empty() {
            self.void_absent_tiles(image, tile, &mut raster);
        }
        Ok(raster)
    }

    fn read_rows(&self, start: USizeVec2, width: usize, values: &mut [f32]) -> Result<()> {
        let rows = values.len() / width;
        let band = |image, band| {
            self.file.read_band_window_bytes(image, band, start.y, start.x, rows, width).map_err(damaged)
        };
        let (decode, bytes) = (decoder(&self.layout)?, self.layout.bytes_per_sample);
        let decode_row = |values: &mut [f32], stored: &[u8]| {
            for (value, stored) in values.iter_mut().zip(stored.chunks_exact(bytes)) {
                let stored = decode(stored);
                let void = !stored.is_finite() || self.nodata.contains(&stored);
                *value = if void { f32::NAN } else { (stored * self.scale + self.offset) as f32 };
            }
        };
        match self.plain_rows(start.y..start.y + rows) {
            Some(offsets) => values.par_chunks_mut(width).zip(offsets).try_for_each(|(values, offset)| {
                let stored = self
                    .file
                    .source()
                    .read_exact_at(offset.saturating_add((start.x * bytes) as u64), width * bytes);
                stored.map(|stored| decode_row(values, &stored)).map_err(damaged)
            })?,
            None => (values.par_chunks_mut(width).zip(band(0, 0)?.par_chunks(width * bytes)))
                .for_each(|(values, stored)| decode_row(values, stored)),
        }

        // Voids may also be the zeros of an alpha band or of a mask at full resolution.
        let alpha = (self.layout.samples_per_pixel == 2).then_some((0, 1));
        let mask = self.file.ifds().iter().position(|image| integer(image, SUBFILE_TYPE) == Some(4));
        for (image, index) in alpha.into_iter().chain(mask.map(|image| (image, 0))) {
            let opacity = band(image, index)?;
            for (value, opacity) in
                values.iter_mut().zip(opacity.chunks_exact(opacity.len() / (rows * width)))
            {
                if opacity.iter().all(|&byte| byte == 0) {
                    *value = f32::NAN;
                }
            }
        }
        Ok(())
    }

    /// Where some rows start in the file, if they are stored just as they are in memory. All threads can then
    /// read them at once, whereas the library reads each strip on one thread, and such a file often has only
    /// one.
    fn plain_rows(&self, rows: Range<usize>) -> Option<Vec<u64>> {
        let (image, layout) = (self.file.ifd(0).ok()?, &self.layout);
        let native =
            if cfg!(target_endian = "little") { ByteOrder::LittleEndian } else { ByteOrder::BigEndian };
        let is_plain = !image.is_tiled()
            && [image.compression(), image.predictor(), image.fill_order(), image.samples_per_pixel()]
                == [1; 4]
            && usize::from(layout.bits_per_sample) == 8 * layout.bytes_per_sample
            && self.file.byte_order() == native;
        let (offsets, lengths) = (image.strip_offsets().filter(|_| is_plain)?, image.strip_byte_counts()?);
        let (per_strip, row_bytes) =
            (image.rows_per_strip().max(1) as usize, (layout.width * layout.bytes_per_sample) as u64);
        let offset = |row: usize| {
            let (strip, within) = (row / per_strip, row_bytes.checked_mul((row % per_strip) as u64)?);
            let is_stored = lengths.get(strip)?.saturating_sub(within) >= row_bytes;
            offsets.get(strip).filter(|_| is_stored)?.checked_add(within)
        };
        rows.map(offset).collect()
    }

    /// A sparse file leaves out the tiles that are all void, and they decode as zeros. This makes them NaN.
    fn void_absent_tiles(&self, image: &Ifd, tile: USizeVec2, raster: &mut Raster) {
        let lengths = image.tile_byte_counts().or_else(|| image.strip_byte_counts()).unwrap_or_default();
        if !lengths.contains(&0) {
            return;
        }
        let (start, across) = (raster.start, self.layout.width.div_ceil(tile.x));
        for (row, values) in (start.y..).zip(raster.values.chunks_mut(raster.size.x)) {
            for (column, value) in (start.x..).zip(values) {
                if lengths.get(row / tile.y * across + column / tile.x) == Some(&0) {
                    *value = f32::NAN;
                }
            }
        }
    }
}

fn damaged(error: TiffError) -> Error {
    Error::Input(format!("cannot be read as a GeoTIFF: {error}"))
}

/// The function that reads one stored pixel. TIFF's sample format is 1 for unsigned integers, 2 for signed
/// integers and 3 for floats.
fn decoder(layout: &RasterLayout) -> Result<fn(&[u8]) -> f64> {
    Ok(match (layout.sample_format, layout.bytes_per_sample) {
        (1, 1) => |bytes| bytes[0].into(),
        (1, 2) => |bytes| pod_read_unaligned::<u16>(bytes).into(),
        (1, 4) => |bytes| pod_read_unaligned::<u32>(bytes).into(),
        (1, 8) => |bytes| pod_read_unaligned::<u64>(bytes) as f64,
        (2, 1) => |bytes| (bytes[0] as i8).into(),
        (2, 2) => |bytes| pod_read_unaligned::<i16>(bytes).into(),
        (2, 4) => |bytes| pod_read_unaligned::<i32>(bytes).into(),
        (2, 8) => |bytes| pod_read_unaligned::<i64>(bytes) as f64,
        (3, 4) => |bytes| pod_read_unaligned::<f32>(bytes).into(),
        (3, 8) => pod_read_unaligned::<f64>,
        _ => {
            return Err(Error::Input(
                "the pixels must be integers, or floats of 32 or 64 bits; `gdal_translate -ot Float32` converts them"
                    .into(),
            ));
        }
    })
}

fn integer(image: &Ifd, tag: u16) -> Option<u32> {
    image.tag(tag)?.value.as_u32()
}

fn numbers(image: &Ifd, tag: u16) -> Vec<f64> {
    image.tag(tag).and_then(|tag| tag.value.as_f64_vec()).unwrap_or_default()
}

fn text(image: &Ifd, tag: u16) -> &str {
    image.tag(tag).and_then(|tag| tag.value.as_str()).unwrap_or_default()
}

/// Reads the GeoKey directory. After its header, each entry has a key, the tag that holds its value (or 0
/// if the entry itself does), a length, and the value or its offset.
fn geo_keys(image: &Ifd) -> GeoKeys {
    let directory = image.tag(GEO_KEYS).and_then(|tag| tag.value.as_u16_slice()).unwrap_or_default();
    let mut keys = GeoKeys::default();
    for &[key, place, length, value] in directory.as_chunks().0.iter().skip(1) {
        if place == 0 {
            keys.codes.insert(key, value);
        } else if place == GEO_TEXTS {
            let rest = text(image, GEO_TEXTS).chars().skip(value.into());
            keys.texts.insert(key, rest.take(length.into()).take_while(|&c| c != '|').collect());
        }
    }
    keys
}

/// The transform from pixel coordinates, which are whole at the centres of pixels, to the file's reference
/// system.
fn transform(image: &Ifd, pixel_is_point: bool) -> Result<DAffine2> {
    let [scale, ties, matrix] = [PIXEL_SCALE, TIE_POINTS, TRANSFORMATION].map(|tag| numbers(image, tag));
    let columns = match (&scale[..], &ties[..], &matrix[..]) {
        (&[dx, dy, ..], &[column, row, _, x, y, ..], _) => [dx, 0.0, 0.0, -dy, x - column * dx, y + row * dy],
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

/// The scale and offset that turn stored heights into metres.
fn height_scale(image: &Ifd, keys: &GeoKeys) -> (f64, f64) {
    // GDAL writes `<Item name="SCALE" sample="0" role="scale">0.1</Item>`.
    let item = |role: &str| {
        let (_, rest) = text(image, GDAL_METADATA).split_once(&format!("sample=\"0\" role=\"{role}\">"))?;
        rest.split('<').next()
    };
    // For a file with a vertical datum, GDAL puts them in the third axis of the transform instead.
    let (scale, offset) = match (&numbers(image, PIXEL_SCALE)[..], &numbers(image, TIE_POINTS)[..]) {
        (&[_, _, dz], &[_, _, stored, _, _, z])
            if dz != 0.0 && keys.vertical_datum() != VerticalDatum::Unstated =>
        {
            (dz, z - stored * dz)
        }
        _ => (1.0, 0.0),
    };
    let number = |role, default| item(role).and_then(|text| text.trim().parse().ok()).unwrap_or(default);
    let unit_m = keys.vertical_unit_m().or_else(|| units::length_m(item("unittype")?)).unwrap_or(1.0);
    (number("scale", scale) * unit_m, number("offset", offset) * unit_m)
}
