//! Reads a geoid from a GeoTIFF, as PROJ's grids are, or from NOAA's `.gtx` format.
//!
//! A `.gtx` file is big-endian: the latitude and longitude of the south-west node and their steps as
//! f64, the counts of rows and columns as i32, and then f32 metres, the southern row first.
//!
//! The height between nodes is interpolated bilinearly. Only the rows that are needed are read.

use super::grid::Window;
use super::tile::{Reading, Tile};
use super::{advice, geotiff};
use crate::error::require;
use crate::{Error, Result, files};
use glam::{DVec2, USizeVec2};
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

/// Four f64 and two i32.
const HEADER_BYTES: usize = 40;
/// The format's value for a node that has no height, as PROJ reads it too.
const VOID: f32 = -88.8888;
/// A chosen limit on the memory for the rows that are read: 1 GiB.
const MAX_NODES: usize = 1 << 28;

/// The geoid lies within about 100 m of the ellipsoid. A value beyond twice that is a void or a mistake.
pub(crate) const MAX_HEIGHT_M: f64 = 200.0;

/// The geoid's height above the ellipsoid at each longitude and latitude. It is NaN off the grid, and next
/// to a void.
pub(crate) fn heights_m(path: &Path, places: &[DVec2]) -> Result<Vec<f64>> {
    if geotiff::is_tiff(path)? { from_geotiff(path, places) } else { from_gtx(path, places) }
}

fn from_geotiff(path: &Path, places: &[DVec2]) -> Result<Vec<f64>> {
    let Tile { grid, pixels, .. } = geotiff::open(path, &Reading::default())?;
    let lon_deg = |column: usize| grid.lon_lat(DVec2::new(column as f64, 0.0)).map(|place| place.x);
    let wraps = grid.crs.is_geographic() && wraps(grid.size.x, lon_deg(1)? - lon_deg(0)?);
    let node = |&place: &DVec2| {
        let node = grid.pixel(place, place.x)?;
        Ok(if wraps { node.with_x(node.x.rem_euclid(grid.size.x as f64)) } else { node })
    };
    interpolate(grid.size, wraps, &places.iter().map(node).collect::<Result<Vec<_>>>()?, |rows| {
        pixels.read(Window { start: USizeVec2::new(0, rows.start), size: grid.size.with_y(rows.len()) })
    })
}

fn from_gtx(path: &Path, places: &[DVec2]) -> Result<Vec<f64>> {
    let mut file = File::open(path).map_err(Error::read(path))?;
    let length = file.metadata().map_err(Error::read(path))?.len();
    let mut header = [0; HEADER_BYTES];
    if length >= HEADER_BYTES as u64 {
        file.read_exact(&mut header).map_err(Error::read(path))?;
    }
    let [lat, lon, lat_step, lon_step] = [0, 1, 2, 3].map(|i| f64::from_be_bytes(header.as_chunks().0[i]));
    let [rows, columns] = [8, 9].map(|i| u32::from_be_bytes(header.as_chunks().0[i]) as usize);
    let bytes = (rows * columns).checked_mul(4).map(|bytes| bytes as u64);
    if !(bytes == length.checked_sub(HEADER_BYTES as u64) && lat_step > 0.0 && lon_step > 0.0) {
        require!(files::extension(path) != "gtx", "this is not a whole .gtx grid");
        return Err(advice::other_format(path));
    }
    let node =
        |place: &DVec2| DVec2::new((place.x - lon).rem_euclid(360.0) / lon_step, (place.y - lat) / lat_step);
    let nodes: Vec<_> = places.iter().map(node).collect();
    interpolate(USizeVec2::new(columns, rows), wraps(columns, lon_step), &nodes, |rows| {
        let mut bytes = vec![[0; 4]; rows.len() * columns];
        file.seek(SeekFrom::Start((HEADER_BYTES + rows.start * columns * 4) as u64))
            .map_err(Error::read(path))?;
        file.read_exact(bytes.as_flattened_mut()).map_err(Error::read(path))?;
        let heights = bytes.into_iter().map(f32::from_be_bytes);
        Ok(heights.map(|height| if height == VOID { f32::NAN } else { height }).collect())
    })
}

/// Whether the first column follows the last, round the world.
fn wraps(columns: usize, step_deg: f64) -> bool {
    (columns as f64 * step_deg - 360.0).abs() < step_deg / 2.0
}

/// The heights at some columns and rows of a grid, of which `read` gives whole rows.
fn interpolate(
    size: USizeVec2,
    wraps: bool,
    nodes: &[DVec2],
    read: impl FnOnce(Range<usize>) -> Result<Vec<f32>>,
) -> Result<Vec<f64>> {
    require!(size.min_element() >= 2, "a geoid needs two rows and two columns");
    let last = DVec2::new((size.x - usize::from(!wraps)) as f64, (size.y - 1) as f64);
    let cell = |node: DVec2| node.floor().min(last - 1.0);
    let wanted = nodes.iter().map(|&node| cell(node).y as usize);
    let rows = wanted.clone().min().unwrap_or(0)..wanted.max().unwrap_or(0) + 2;
    require!(
        rows.len() * size.x <= MAX_NODES,
        "the grid is too fine: at most {MAX_NODES} of its nodes are read"
    );
    let heights = read(rows.clone())?;

    let get = |column: usize, row: usize| {
        let height = f64::from(heights[(row - rows.start) * size.x + column % size.x]);
        if height.abs() > MAX_HEIGHT_M { f64::NAN } else { height }
    };
    let between = |node: DVec2| {
        let (t, [column, row]) = (node - cell(node), cell(node).as_usizevec2().to_array());
        let [below, above] =
            [row, row + 1].map(|row| get(column, row) * (1.0 - t.x) + get(column + 1, row) * t.x);
        below * (1.0 - t.y) + above * t.y
    };
    let is_inside = |node: DVec2| node.cmpge(DVec2::ZERO).all() && node.cmple(last).all();
    Ok(nodes.iter().map(|&node| if is_inside(node) { between(node) } else { f64::NAN }).collect())
}
