//! An open file of any format, and what the task says of it.

use super::crs::VerticalDatum;
use super::grid::{Grid, Window};
use crate::Result;
use crate::rfpc::earth::Geodetic;
use crate::rfpc::model::Extent;
use crate::rfpc::terrain::raster::Raster;
use std::path::PathBuf;

/// What a file's values are.
#[derive(Clone, Copy, Default, PartialEq)]
pub(crate) enum Content {
    #[default]
    Heights,
    Classes,
    /// Distances that are not measured from a vertical datum.
    Lengths,
    /// Numbers with no unit.
    Ratios,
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
    /// Where it lies, if it is an array.
    pub extent: Option<Extent>,
}

/// An open file.
pub(crate) struct Tile {
    pub path: PathBuf,
    pub(super) grid: Grid,
    pub(super) datum: VerticalDatum,
    /// How it was understood, where that may not be as it was meant.
    pub warnings: Vec<String>,
    /// See [`Correction`](crate::rfpc::model::Correction).
    pub is_corrected: bool,
    pub(super) pixels: Box<dyn Pixels>,
}

pub(super) trait Pixels: Sync {
    /// The values in a window that is not empty, row by row. Voids are NaN.
    fn read(&self, window: Window) -> Result<Vec<f32>>;
}

impl Tile {
    pub(super) fn read(&self, window: Window) -> Result<Raster> {
        let values = if window.size.min_element() > 0 { self.pixels.read(window)? } else { Vec::new() };
        Ok(Raster { start: window.start, size: window.size, values })
    }
}
