//! Reads the files of a terrain, and says where on the Earth their values are.
//!
//! | Module | Its job |
//! |---|---|
//! | `geotiff`, `hgt` | Each opens one format as a [`Tile`] |
//! | `tags`, `heights`, `crs` | Find a GeoTIFF's place, its unit of height and its coordinate system |
//! | `grid` | Converts between pixels and places |
//! | `mosaic` | Joins tiles |
//! | `geoid` | Interpolates a geoid |
//! | `advice` | Says how to convert what is not read |

mod advice;
mod crs;
pub(super) mod geoid;
mod geotiff;
mod grid;
mod heights;
mod hgt;
mod mosaic;
mod tags;

pub(super) use crs::VerticalDatum;
pub(super) use grid::Grid;
pub(super) use mosaic::Mosaic;

use super::raster::Raster;
use crate::rfpc::earth::Geodetic;
use crate::{Error, Result};
use grid::Window;
use std::io::Read;
use std::path::{Path, PathBuf};

/// What a file's values are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Content {
    #[default]
    Heights,
    Classes,
}

/// What the task says of a file.
#[derive(Default)]
pub(crate) struct Reading {
    pub content: Content,
    /// A stored value that marks voids, besides the one that the file declares.
    pub nodata: Option<f64>,
    /// The metres in a unit of height, whatever the file says.
    pub unit_m: Option<f64>,
    pub origin: Option<Geodetic>,
}

/// An open file.
pub(crate) struct Tile {
    pub path: PathBuf,
    grid: Grid,
    datum: VerticalDatum,
    /// How it was understood, where that may not be as it was meant.
    pub warnings: Vec<String>,
    /// See [`Correction`](crate::rfpc::model::Correction).
    pub is_corrected: bool,
    pixels: Box<dyn Pixels>,
}

trait Pixels: Sync {
    /// The values in a window that is not empty, row by row. Voids are NaN.
    fn read(&self, window: Window) -> Result<Vec<f32>>;
}

impl Tile {
    fn open(path: &Path, reading: &Reading) -> Result<Self> {
        match is_tiff(path)? {
            true => geotiff::open(path, reading),
            false if hgt::is_named(path) => hgt::open(path, reading),
            false => Err(advice::other_format(path)),
        }
    }

    fn read(&self, window: Window) -> Result<Raster> {
        let values = if window.size.min_element() > 0 { self.pixels.read(window)? } else { Vec::new() };
        Ok(Raster { start: window.start, size: window.size, values })
    }
}

/// The name of the first of some files, and how many follow it.
pub(super) fn list_name(paths: &[PathBuf]) -> String {
    let first = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
    if paths.len() > 1 { format!("{first} and {} more", paths.len() - 1) } else { first }
}

/// Whether a file starts as a TIFF or a BigTIFF does, in either byte order.
fn is_tiff(path: &Path) -> Result<bool> {
    let mut start = Vec::new();
    std::fs::File::open(path)
        .and_then(|file| file.take(4).read_to_end(&mut start))
        .map_err(Error::read(path))?;
    Ok(matches!(start[..], [b'I', b'I', 42 | 43, 0] | [b'M', b'M', 0, 42 | 43]))
}
