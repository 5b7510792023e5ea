//! Opens a GeoTIFF, and reads a rectangle of its pixels as numbers.

use super::advice::{self, from_and_to};
use super::crs::Crs;
use super::grid::{Grid, Window};
use super::heights::{Heights, band_unit};
use super::tags::Tags;
use super::tile::{Content, Pixels, Reading, Tile};
use crate::error::require;
use crate::{Error, Result};
use bytemuck::pod_read_unaligned;
use glam::USizeVec2;
use rayon::prelude::*;
use std::fs::File;
use std::io::Read;
use std::ops::Range;
use std::path::Path;
use tiff_reader::{ByteOrder, Ifd, RasterLayout, TiffError, TiffFile};

/// About this many pixels are decoded at a time, which bounds the memory for their stored bytes.
const PIECE_PIXELS: usize = 1 << 22;

// The numbers of two of TIFF's own tags.
const SUBFILE_TYPE: u16 = 254;
const EXTRA_SAMPLES: u16 = 338;

struct GeoTiff {
    file: TiffFile,
    layout: RasterLayout,
    /// A value is `stored * scale + offset`.
    scale: f64,
    offset: f64,
    nodata: Vec<f64>,
}

/// Whether a file starts as a TIFF or a BigTIFF does, in either byte order.
pub(super) fn is_tiff(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    File::open(path).and_then(|file| file.take(4).read_to_end(&mut start)).map_err(Error::read(path))?;
    Ok(matches!(start[..], [b'I', b'I', 42 | 43, 0] | [b'M', b'M', 0, 42 | 43]))
}

pub(super) fn open(path: &Path, reading: &Reading) -> Result<Tile> {
    let file = TiffFile::open(path).map_err(damaged)?;
    let image = file.ifd(0).map_err(damaged)?;
    let (layout, tags, names) = (image.raster_layout().map_err(damaged)?, Tags(image), from_and_to(path));
    let bands = layout.samples_per_pixel;
    require!(
        bands == 1 || (bands == 2 && integer(image, EXTRA_SAMPLES).is_some_and(|kind| kind != 0)),
        "there are {bands} bands, and there must be one. To take the first: gdal_translate -b 1 {names}"
    );
    decoder(&layout)?;

    let keys = tags.geo_keys();
    // GDAL puts a system there if GeoKeys cannot describe it.
    let has_side_file = keys.codes.is_empty() && path.with_added_extension("aux.xml").exists();
    let to_map = tags.transform(keys.pixel_is_point())?;
    require!(
        !keys.codes.is_empty() || has_side_file,
        "there is no coordinate system. To assign one: gdal_translate -a_srs EPSG:CODE {names}"
    );
    let Heights { scale, offset, unit_m, datum, warning, is_corrected } = match reading.content {
        Content::Heights => Heights::of(tags, &keys, reading.unit_m)?,
        Content::Classes => Heights::STORED,
        Content::Lengths => Heights::of_lengths(tags),
        Content::Ratios => Heights::STORED.scaled_by_band(tags),
    };
    let crs = if has_side_file { Err("kept in an .aux.xml file".into()) } else { Crs::of(&keys) };
    let crs =
        crs.map_err(|name| advice::other_system(&name, path, reading, &datum, unit_m, band_unit(tags)))?;
    let grid = Grid::new(crs, to_map, USizeVec2::new(layout.width, layout.height))?;
    let is_flipped = tags.has_negative_dy();
    let flip =
        is_flipped.then(|| "its ScaleY is negative, and it is taken as north up, as GDAL takes it".into());
    let warnings = [grid.crs.warning(grid.centre.x), warning, flip].into_iter().flatten().collect();

    // A single-precision void may be written with too few digits to be the same as a double.
    let single = layout.sample_format == 3 && layout.bytes_per_sample == 4;
    let rounded = |value: f64| if single { f64::from(value as f32) } else { value };
    let nodata = tags.nodata().into_iter().chain(reading.nodata).map(rounded).collect();
    Ok(Tile {
        path: path.into(),
        grid,
        datum,
        warnings,
        is_corrected: is_corrected || is_flipped,
        pixels: Box::new(GeoTiff { file, layout, scale: scale * unit_m, offset: offset * unit_m, nodata }),
    })
}

impl Pixels for GeoTiff {
    fn read(&self, window: Window) -> Result<Vec<f32>> {
        let Window { start, size } = window;
        let mut values = vec![0.0; size.element_product()];
        let image = self.file.ifd(0).map_err(damaged)?;
        // A file that is stored in strips is treated as having tiles of its full width.
        let tile = USizeVec2::new(
            image.tile_width().map_or(self.layout.width, |width| width as usize),
            image.tile_height().unwrap_or(image.rows_per_strip()) as usize,
        );
        let tile = tile.max(USizeVec2::ONE);
        let rows = (PIECE_PIXELS / size.x).max(1).next_multiple_of(tile.y).min(size.y);
        for (i, values) in values.chunks_mut(rows * size.x).enumerate() {
            self.read_rows(start + USizeVec2::new(0, i * rows), size.x, values)?;
        }
        if !self.nodata.is_empty() {
            self.void_absent_tiles(image, tile, window, &mut values);
        }
        Ok(values)
    }
}

impl GeoTiff {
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
    fn void_absent_tiles(&self, image: &Ifd, tile: USizeVec2, window: Window, values: &mut [f32]) {
        let lengths = image.tile_byte_counts().or_else(|| image.strip_byte_counts()).unwrap_or_default();
        if !lengths.contains(&0) {
            return;
        }
        let (start, across) = (window.start, self.layout.width.div_ceil(tile.x));
        for (row, values) in (start.y..).zip(values.chunks_mut(window.size.x)) {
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
