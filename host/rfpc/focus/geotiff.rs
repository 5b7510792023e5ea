//! Writes a tiled GeoTIFF as its rows arrive.
//!
//! The tiles are not compressed, since speckle does not shrink. So all their places are known at the start, the
//! directory comes first, and the file is written straight through. The formats are TIFF 6.0, BigTIFF, and the OGC's
//! GeoTIFF 1.1, with GDAL's two tags for names and for nodata. The `tiff-writer` crate has no complex samples.

use super::map::Georeference;
use crate::error::require;
use crate::files::{Output, extension};
use crate::rfpc::output::check_room;
use crate::rfpc::terrain::tags::{GDAL_METADATA, GDAL_NODATA};
use crate::{Error, Result};
use bytemuck::Pod;
use num_complex::Complex32;
use quick_xml::escape::escape;
use rayon::prelude::*;
use std::path::Path;
use tiff_reader::constants::*;
use tiff_reader::{ByteOrder, Tag, TagValue};

/// A chosen limit on the columns and on the rows, which bounds the row of tiles that is held.
pub(super) const MAX_SIDE: usize = 1 << 20;

/// A tile has this side, as GDAL's have. It has fewer rows, but no fewer than TIFF's 16, if the image has, or if a
/// row of tiles would otherwise have more than so many samples.
const TILE_SIDE: usize = 256;
const HELD_SAMPLES: usize = 1 << 25;

/// Whether a name is that of a GeoTIFF.
pub(crate) fn is_tif(path: &Path) -> bool {
    ["tif", "tiff"].contains(&&*extension(path))
}

/// What a band can hold.
pub(super) trait Sample: Pod + Send + Sync {
    /// TIFF's SampleFormat.
    const FORMAT: u16;
    /// The value of a pixel that has none, and the same in words.
    const NODATA: Self;
    const NODATA_TEXT: &str;
}

impl Sample for f32 {
    const FORMAT: u16 = 3;
    const NODATA: Self = f32::NAN;
    const NODATA_TEXT: &str = "nan";
}

impl Sample for Complex32 {
    const FORMAT: u16 = 6;
    const NODATA: Self = Complex32::new(f32::NAN, f32::NAN);
    const NODATA_TEXT: &str = "nan";
}

/// For classes.
impl Sample for i32 {
    const FORMAT: u16 = 2;
    const NODATA: Self = -1;
    const NODATA_TEXT: &str = "-1";
}

/// All of a file but its pixels.
pub(super) struct Header {
    /// Its columns and rows.
    pub size: [usize; 2],
    pub place: Georeference,
    /// The name of each band.
    pub bands: Vec<String>,
    /// What the values are, in a few words.
    pub quantity: &'static str,
}

/// A file that is being written.
pub(super) struct GeoTiff<T> {
    output: Output,
    columns: usize,
    rows_left: usize,
    tile_rows: usize,
    /// One row of tiles of each band, as they lie in the file, and how many of their rows are filled.
    tiles: Vec<T>,
    filled: usize,
}

impl Header {
    /// Refuses a size that no file may have.
    pub fn check_size([columns, rows]: [usize; 2]) -> Result<()> {
        require!(
            columns.max(rows) <= MAX_SIDE,
            "it would be {columns} x {rows} pixels, and a GeoTIFF may have at most {MAX_SIDE} along a side; give a \
             larger spacing or a smaller extent"
        );
        Ok(())
    }

    fn tile_rows(&self) -> usize {
        let most = (HELD_SAMPLES / (self.size[0] * self.bands.len())).min(self.size[1].next_power_of_two());
        1 << most.clamp(16, TILE_SIDE).ilog2()
    }

    /// The tiles along each side of a band.
    fn tiles(&self) -> [usize; 2] {
        [self.size[0].div_ceil(TILE_SIDE), self.size[1].div_ceil(self.tile_rows())]
    }

    /// The bytes of all the tiles.
    pub fn bytes<T: Sample>(&self) -> u64 {
        let [across, down] = self.tiles();
        (across * down * self.bands.len()) as u64 * (TILE_SIDE * self.tile_rows() * size_of::<T>()) as u64
    }

    /// All that precedes the tiles, as a BigTIFF if offsets of 32 bits cannot reach the end.
    fn encode<T: Sample>(&self) -> Vec<u8> {
        let start = |is_big| directory(self.tags::<T>(0, is_big), is_big).len() as u64;
        let is_big = start(false) + self.bytes::<T>() > u32::MAX.into();
        directory(self.tags::<T>(start(is_big), is_big), is_big)
    }

    /// The tags of a file whose tiles begin at `start`.
    fn tags<T: Sample>(&self, start: u64, is_big: bool) -> Vec<Tag> {
        let ([across, down], bands) = (self.tiles(), self.bands.len());
        let (count, tile_bytes) = (across * down * bands, TILE_SIDE * self.tile_rows() * size_of::<T>());
        // Tiles are listed band by band, and stored row by row.
        let offsets = (0..count).map(|i| {
            let (band, row, column) = (i / across / down, i / across % down, i % across);
            start + ((row * bands + band) * across + column) as u64 * tile_bytes as u64
        });
        let offsets = match is_big {
            true => TagValue::Long8(offsets.collect()),
            false => TagValue::Long(offsets.map(|offset| offset as u32).collect()),
        };
        let (long, short) =
            (|value| TagValue::Long(vec![value as u32]), |value| TagValue::Short(vec![value]));
        let tags = [
            (TAG_IMAGE_WIDTH, long(self.size[0])),
            (TAG_IMAGE_LENGTH, long(self.size[1])),
            (TAG_BITS_PER_SAMPLE, TagValue::Short(vec![8 * size_of::<T>() as u16; bands])),
            // None; grey; and each band in tiles of its own.
            (TAG_COMPRESSION, short(1)),
            (TAG_PHOTOMETRIC_INTERPRETATION, short(1)),
            (TAG_PLANAR_CONFIGURATION, short(2)),
            (TAG_SAMPLES_PER_PIXEL, short(bands as u16)),
            (TAG_TILE_WIDTH, long(TILE_SIDE)),
            (TAG_TILE_LENGTH, long(self.tile_rows())),
            (TAG_TILE_OFFSETS, offsets),
            (TAG_TILE_BYTE_COUNTS, TagValue::Long(vec![tile_bytes as u32; count])),
            (TAG_EXTRA_SAMPLES, TagValue::Short(vec![0; bands - 1])),
            (TAG_SAMPLE_FORMAT, TagValue::Short(vec![T::FORMAT; bands])),
            (GDAL_METADATA, TagValue::Ascii(self.metadata())),
            (GDAL_NODATA, TagValue::Ascii(T::NODATA_TEXT.into())),
        ];
        let tags = tags.into_iter().chain(self.place.tags()).filter(|(_, value)| value.count() > 0);
        tags.map(|(code, value)| Tag::new(code, value)).collect()
    }

    fn metadata(&self) -> String {
        // GDAL unescapes an item's text once more after it has parsed the XML.
        let item = |name: &str, more: &str, text: &str| {
            let text = text.replace(char::is_control, " ");
            format!("<Item name=\"{name}\"{more}>{}</Item>", escape(escape(text)))
        };
        let bands = (self.bands.iter().enumerate())
            .map(|(i, name)| item("DESCRIPTION", &format!(" sample=\"{i}\" role=\"description\""), name));
        let items = [("QUANTITY", self.quantity.into())].into_iter().chain(self.place.items());
        let items = items.map(|(name, text)| item(name, "", &text));
        format!("<GDALMetadata>{}</GDALMetadata>", String::from_iter(items.chain(bands)))
    }
}

/// The start of a little-endian file: its header, its one directory, and the values that do not fit in that.
fn directory(mut tags: Vec<Tag>, is_big: bool) -> Vec<u8> {
    tags.sort_by_key(|tag| tag.code);
    let (header, word, count_bytes): (&[u8], _, _) = match is_big {
        true => (b"II\x2b\0\x08\0\0\0\x10\0\0\0\0\0\0\0", 8, 8),
        false => (b"II\x2a\0\x08\0\0\0", 4, 2),
    };
    let number = |value: usize, bytes: usize| (value as u64).to_le_bytes()[..bytes].to_vec();
    let mut entries = [header, &number(tags.len(), count_bytes)].concat();
    let (end, mut values) = (entries.len() + tags.len() * (4 + 2 * word) + word, Vec::new());
    for Tag { code, tag_type, count, value } in tags {
        let mut bytes = value.encode(ByteOrder::LittleEndian);
        if bytes.len() > word {
            let offset = number(end + values.len(), word);
            values.append(&mut std::mem::replace(&mut bytes, offset));
            values.resize(values.len().next_multiple_of(2), 0);
        }
        bytes.resize(word, 0);
        entries.extend([code, tag_type.to_code()].map(u16::to_le_bytes).as_flattened());
        entries.extend(number(count as usize, word).into_iter().chain(bytes));
    }
    [entries, number(0, word), values].concat()
}

impl<T: Sample> GeoTiff<T> {
    /// Writes the header, unless the file would not fit on its disk.
    pub fn create(mut output: Output, header: &Header) -> Result<Self> {
        Header::check_size(header.size).map_err(|error| error.at(output.path().display()))?;
        check_room(output.path(), header.bytes::<T>())?;
        output.write(&header.encode::<T>())?;
        let ([columns, rows_left], tile_rows) = (header.size, header.tile_rows());
        let tiles = bytemuck::zeroed_vec(header.bands.len() * header.tiles()[0] * TILE_SIDE * tile_rows);
        Ok(Self { output, columns, rows_left, tile_rows, tiles, filled: 0 })
    }

    /// Takes so many more rows. `sample` is given a band, and a pixel's index within these rows.
    pub fn add(&mut self, rows: usize, sample: impl Fn(usize, usize) -> T + Sync) -> Result<()> {
        let (columns, across, mut top) = (self.columns, self.columns.div_ceil(TILE_SIDE), 0);
        while top < rows {
            let (filled, count) = (self.filled, (rows - top).min(self.tile_rows - self.filled));
            self.tiles.par_chunks_mut(TILE_SIDE * self.tile_rows).enumerate().for_each(|(i, tile)| {
                let (band, left) = (i / across, i % across * TILE_SIDE);
                for (row, samples) in (top..top + count).zip(tile.chunks_mut(TILE_SIDE).skip(filled)) {
                    for (slot, column) in samples.iter_mut().zip(left..columns) {
                        *slot = sample(band, row * columns + column);
                    }
                }
            });
            (top, self.filled, self.rows_left) = (top + count, filled + count, self.rows_left - count);
            if self.filled == self.tile_rows || self.rows_left == 0 {
                self.output.write(bytemuck::cast_slice(&self.tiles))?;
                self.filled = 0;
            }
        }
        Ok(())
    }

    /// Gives the file its name, once it has all its rows.
    pub fn finish(self) -> Result<()> {
        match self.rows_left {
            0 => self.output.finish(),
            left => Err(Error::Failed(format!("{} lacks {left} rows", self.output.path().display()))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::DVec2;
    use tiff_reader::TiffFile;

    fn header(size: [usize; 2], bands: usize) -> Header {
        let [lon_lat, corner, pixel_m] = [DVec2::ZERO, DVec2::ZERO, DVec2::ONE];
        let place = Georeference { lon_lat, corner, pixel_m, surface: "terrain".into(), mean_height_m: None };
        Header { size, place, bands: vec!["a".into(); bands], quantity: "height" }
    }

    #[test]
    fn another_reader_finds_every_pixel_however_the_rows_arrive() {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut fastrand::Rng::with_seed(1));
        for (size @ [columns, rows], bands) in [([1, 1], 1), ([256, 256], 2), ([257, 530], 3)] {
            let path = folder.path().join("a.tif");
            let mut file = GeoTiff::create(Output::create(&path).unwrap(), &header(size, bands)).unwrap();
            let mut top = 0;
            while top < rows {
                let count = rng.usize(1..=(rows - top).min(300));
                file.add(count, |band, i| ((top * columns + i) * bands + band) as i32).unwrap();
                top += count;
            }
            file.finish().unwrap();
            let found = TiffFile::open(&path).unwrap().read_image::<i32>(0).unwrap();
            assert!(found.into_iter().eq(0..(columns * rows * bands) as i32));
        }
    }

    #[test]
    fn a_file_past_4_gib_is_a_bigtiff_whose_tiles_follow_each_other() {
        for (rows, is_big) in [(32_512, false), (32_768, true)] {
            let header = header([16_384, rows], 2);
            let start = header.encode::<f32>();
            let (first, file) = (start.len() as u64, TiffFile::from_bytes(start).unwrap());
            let mut offsets = file.ifd(0).unwrap().tile_offsets().unwrap();
            offsets.sort();
            let expected = (first..first + header.bytes::<f32>()).step_by(4 * TILE_SIDE * TILE_SIDE);
            assert!(file.is_bigtiff() == is_big && offsets.into_iter().eq(expected));
        }
    }
}
