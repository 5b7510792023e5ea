//! Reads the `.hgt` tiles of SRTM and NASADEM, which may be zipped.
//!
//! A tile covers one degree, and its name gives its south-west corner, as `N45E009`. It has no header. Its
//! heights are big-endian 16-bit metres above EGM96, the northern row first, and its outer pixels are centred
//! on its edges.

use super::crs::{Crs, VerticalDatum};
use super::grid::{Grid, Window};
use super::tile::{Pixels, Reading, Tile};
use crate::error::require;
use crate::files::{self, archive};
use crate::{Error, Result};
use glam::{DAffine2, DVec2, USizeVec2};
use std::path::{Path, PathBuf};

/// The columns and rows of tiles with 3 and 1 arcseconds between their pixels, and of the narrow ones of high
/// latitudes.
const SIZES: [[usize; 2]; 3] = [[1201, 1201], [3601, 3601], [1801, 3601]];
const MAX_BYTES: u64 = 2 * 3601 * 3601;
const VOID: f64 = -32768.0;

struct Hgt {
    path: PathBuf,
    columns: usize,
    nodata: Option<f64>,
    unit_m: f64,
}

/// Whether a name has `hgt` as one of its parts, as `N45E009.hgt.zip` and `NASADEM_HGT_n45e009.zip` do.
pub(super) fn is_named(path: &Path) -> bool {
    let extension = files::extension(path);
    extension == "hgt" || (archive::EXTENSIONS.contains(&&*extension) && name(path).contains("hgt"))
}

pub(super) fn open(path: &Path, reading: &Reading) -> Result<Tile> {
    let length = archive::len(path, MAX_BYTES, is_tile)? as usize;
    let size = SIZES.into_iter().map(USizeVec2::from).find(|size| 2 * size.element_product() == length);
    let size =
        size.ok_or_else(|| Error::Input(format!("it has {length} bytes, and so is no whole .hgt tile")))?;
    let corner = name(path).as_bytes().windows(7).find_map(corner);
    let corner =
        corner.ok_or_else(|| Error::Input("only its name says where a tile is, as N45E009.hgt".into()))?;
    let step = DVec2::new(1.0, -1.0) / (size - 1).as_dvec2();
    let to_map = DAffine2::from_scale_angle_translation(step, 0.0, corner + DVec2::Y);
    let unit_m = reading.unit_m.unwrap_or(1.0);
    Ok(Tile {
        path: path.into(),
        grid: Grid::new(Crs::default(), to_map, size)?,
        datum: VerticalDatum::Geoid("EGM96".into()),
        warnings: Vec::new(),
        is_corrected: false,
        pixels: Box::new(Hgt { path: path.into(), columns: size.x, nodata: reading.nodata, unit_m }),
    })
}

impl Pixels for Hgt {
    fn read(&self, Window { start, size }: Window) -> Result<Vec<f32>> {
        // A tile is read whole each time, so that a mosaic of many holds only one in memory.
        let bytes = archive::read(&self.path, MAX_BYTES, is_tile)?;
        let rows = bytes.as_chunks().0.chunks_exact(self.columns).skip(start.y).take(size.y);
        require!(rows.len() == size.y, "it has changed since it was opened");
        let stored =
            rows.flat_map(|row| &row[start.x..][..size.x]).map(|&pair| f64::from(i16::from_be_bytes(pair)));
        let is_void = |stored| stored == VOID || Some(stored) == self.nodata;
        Ok(stored
            .map(|stored| if is_void(stored) { f32::NAN } else { (stored * self.unit_m) as f32 })
            .collect())
    }
}

/// Whether an entry of a zip file is the tile.
fn is_tile(name: &str) -> bool {
    files::extension(name.as_ref()) == "hgt"
}

fn name(path: &Path) -> String {
    path.file_name().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// The longitude and latitude in seven letters such as `n45e009`.
fn corner(letters: &[u8]) -> Option<DVec2> {
    let degrees = |part: &[u8], [plus, minus]: [u8; 2], most: u8| {
        let number = str::from_utf8(&part[1..]).ok()?.parse::<u8>().ok().filter(|&number| number <= most)?;
        [plus, minus].contains(&part[0]).then(|| f64::from(number) * if part[0] == plus { 1.0 } else { -1.0 })
    };
    Some(DVec2::new(degrees(&letters[3..], *b"ew", 180)?, degrees(&letters[..3], *b"ns", 90)?))
}
