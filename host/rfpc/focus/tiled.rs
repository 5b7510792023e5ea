//! A complex GeoTIFF that `focus` wrote, which is read a row at a time.
//!
//! The `tiff-reader` crate parses its directory, and has no complex samples. A copy that GDAL has cut or put into
//! strips is read too.

use super::geotiff::{MAX_SIDE, Sample};
use super::map::Georeference;
use crate::error::require;
use crate::files::quoted;
use crate::rfpc::terrain::tags::Tags;
use crate::{Error, Result};
use num_complex::Complex32;
use std::fmt::Display;
use std::path::{Path, PathBuf};
use tiff_reader::{ByteOrder, TiffFile};

const PIXEL_BYTES: usize = size_of::<Complex32>();

/// An open file that has all its tiles. A strip counts as a tile as wide as the image.
pub(super) struct TiledFile {
    pub path: PathBuf,
    pub place: Georeference,
    /// Its bands, rows and columns.
    pub shape: [usize; 3],
    /// A tile's bands, rows and columns.
    tile: [usize; 3],
    offsets: Vec<u64>,
    file: TiffFile,
}

impl TiledFile {
    pub fn open(path: &Path) -> Result<Self> {
        std::fs::File::open(path).map_err(Error::read(path))?;
        Self::parse(path).map_err(|error| error.at(path.display()))
    }

    fn parse(path: &Path) -> Result<Self> {
        let file = TiffFile::open(path).map_err(damaged)?;
        let image = file.ifd(0).map_err(damaged)?;
        let (formats, bits) =
            (image.sample_format().map_err(damaged)?, image.bits_per_sample().map_err(damaged)?);
        require!(
            formats.iter().all(|&format| format == Complex32::FORMAT) && bits.iter().all(|&bits| bits == 64),
            "its pixels are not complex64, so they have no phase to compare: focus it without calibration"
        );
        require!(
            image.compression() == 1 && file.byte_order() == ByteOrder::LittleEndian,
            "it is compressed or big-endian. To convert it: gdal_translate -co ENDIANNESS=LITTLE {} plain.tif",
            quoted(path)
        );
        let place = Georeference::read(Tags(image)).ok_or_else(|| {
            Error::Input("it is not on a map that `focus` made, or has lost its metadata".into())
        })?;

        let shape =
            [image.samples_per_pixel().into(), image.height(), image.width()].map(|n: u32| n as usize);
        let tile = [
            if image.planar_configuration() == 2 { 1 } else { shape[0] },
            image.tile_height().unwrap_or(image.rows_per_strip().min(image.height())) as usize,
            image.tile_width().unwrap_or(image.width()) as usize,
        ];
        require!(
            shape.iter().chain(&tile).all(|side| (1..=MAX_SIDE).contains(side)),
            "its shape is {shape:?} and that of its tiles {tile:?}, and each side must be from 1 to {MAX_SIDE}"
        );
        let offsets = image.tile_offsets().or_else(|| image.strip_offsets()).unwrap_or_default();
        let [bands, down, across] = [0, 1, 2].map(|axis| shape[axis].div_ceil(tile[axis]));
        let is_there = |(i, &offset): (usize, &u64)| {
            let rows = tile[1].min(shape[1] - i / across % down * tile[1]);
            let bytes = (tile[0] * PIXEL_BYTES) as u64 * rows as u64 * tile[2] as u64;
            offset > 0 && offset.saturating_add(bytes) <= file.source().len()
        };
        require!(
            offsets.len() == bands * down * across && offsets.iter().enumerate().all(is_there),
            "it is cut short, or lacks some of its tiles"
        );
        Ok(Self { path: path.into(), place, shape, tile, offsets, file })
    }

    /// Fills `pixels` with one whole row of a band. Nodata becomes 0.
    pub fn read(&self, band: usize, row: usize, pixels: &mut [Complex32]) -> Result<()> {
        let [bands, rows, columns] = self.tile;
        let (down, across) = (self.shape[1].div_ceil(rows), self.shape[2].div_ceil(columns));
        let offsets = &self.offsets[(band / bands * down + row / rows) * across..];
        for (pixels, offset) in pixels.chunks_mut(columns).zip(offsets) {
            let (stride, before) = (bands * PIXEL_BYTES, (row % rows) as u64 * columns as u64);
            let bytes =
                self.file.source().read_exact_at(offset + before * stride as u64, pixels.len() * stride);
            let bytes = bytes.map_err(|error| damaged(error).at(self.path.display()))?;
            for (pixel, bytes) in pixels.iter_mut().zip(bytes.chunks(stride)) {
                let stored: Complex32 =
                    bytemuck::pod_read_unaligned(&bytes[band % bands * PIXEL_BYTES..][..PIXEL_BYTES]);
                *pixel = if stored.re.is_nan() { Complex32::ZERO } else { stored };
            }
        }
        Ok(())
    }
}

fn damaged(error: impl Display) -> Error {
    Error::Input(format!("cannot be read as a GeoTIFF: {error}"))
}
