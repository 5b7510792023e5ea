//! Joins tiles into one grid of pixels, so that the ground runs on across their seams.
//!
//! The grid is that of the finest tile, extended over all of them. A tile whose pixels fall on it is copied, and
//! any other is interpolated. Where tiles overlap, the first in the list that has a value gives it.

use super::crs::VerticalDatum;
use super::grid::{Grid, Window};
use super::tile::{Reading, Tile};
use super::{advice, array, geotiff, hgt};
use crate::error::require;
use crate::files::Array;
use crate::rfpc::model::Rectangle;
use crate::rfpc::terrain::chart::outline;
use crate::rfpc::terrain::raster::Raster;
use crate::{Error, Result};
use glam::{DAffine2, DVec2, USizeVec2};
use rayon::prelude::*;
use std::path::{Path, PathBuf};

/// A tile is on the grid if its pixels lie within this share of a pixel of the grid's.
const SLACK: f64 = 1e-3;

/// One file or several.
pub(crate) struct Mosaic {
    pub tiles: Vec<Tile>,
    pub grid: Grid,
    pub datum: VerticalDatum,
}

impl Mosaic {
    /// Opens some files, or the arrays that stand in for them. Its errors, like those of [`Mosaic::read`], name the tile.
    pub fn open(files: &[(PathBuf, Option<Array>)], reading: &Reading) -> Result<Self> {
        let open = |(path, held): &(PathBuf, Option<Array>)| {
            let tile = held
                .as_ref()
                .map_or_else(|| open_tile(path, reading), |held| array::open(path, held, reading));
            tile.map_err(|error| error.at(path.display()))
        };
        let tiles = files.iter().map(open).collect::<Result<Vec<_>>>()?;
        let mut stated = tiles.iter().filter(|tile| tile.datum != VerticalDatum::Unstated);
        let first = stated.next();
        if let Some((first, other)) =
            first.zip(stated.find(|tile| Some(&tile.datum) != first.map(|tile| &tile.datum)))
        {
            let [first, other] = [first, other].map(|tile| tile.path.display());
            return Err(Error::Input(format!(
                "{first} and {other} measure their heights from different surfaces"
            )));
        }
        let datum = first.map_or(VerticalDatum::Unstated, |tile| tile.datum.clone());
        let grid = match &tiles[..] {
            [] => return Err(Error::Input("`dem` must name at least one file".into())),
            [only] => only.grid.clone(),
            _ => joint_grid(&tiles)?,
        };
        Ok(Self { tiles, grid, datum })
    }

    /// The name of the first tile, and how many follow it.
    pub fn name(&self) -> String {
        list_name(&self.tiles.iter().map(|tile| tile.path.clone()).collect::<Vec<_>>())
    }

    /// The pixels that are needed to interpolate within a rectangle of pixel coordinates. Voids are NaN.
    pub fn read(&self, needed: Rectangle) -> Result<Raster> {
        let window = self.grid.window(needed).map_err(|error| error.at(self.name()))?;
        if let [only] = &self.tiles[..] {
            return only.read(window).map_err(|error| error.at(only.path.display()));
        }
        let Window { start, size } = window;
        let mut raster = Raster { start, size, values: vec![f32::NAN; size.element_product()] };
        for tile in &self.tiles {
            self.fill(&mut raster, tile).map_err(|error| error.at(tile.path.display()))?;
        }
        Ok(raster)
    }

    /// Gives the voids of a raster the values that one tile has for them.
    fn fill(&self, raster: &mut Raster, tile: &Tile) -> Result<()> {
        let Rectangle { low, high } = image(&tile.grid, tile.grid.edges(), &self.grid)?;
        let first = low.ceil().as_usizevec2().max(raster.start);
        let end = (high + 1.0).as_usizevec2().min(raster.start + raster.size);
        if first.cmpge(end).any() {
            return Ok(());
        }
        let shared = Rectangle { low: first.as_dvec2(), high: (end - 1).as_dvec2() };
        let part = tile.read(tile.grid.window(image(&self.grid, shared, &tile.grid)?)?)?;
        let view = gpu::rfpc::terrain::raster::Raster { size: part.size.as_uvec2(), values: &part.values };
        let offset = whole_offset(&self.grid, &tile.grid)?;
        let value = |pixel: DVec2| match offset {
            Some(offset) => Ok(view.nearest(pixel + offset - part.start.as_dvec2())),
            None => Ok(view.bilinear(moved(&self.grid, pixel, &tile.grid)? - part.start.as_dvec2()).0 as f32),
        };
        let (start, rows) = (raster.start, raster.values.par_chunks_mut(raster.size.x).enumerate());
        rows.skip(first.y - start.y).take(end.y - first.y).try_for_each(|(row, values)| {
            for column in first.x..end.x {
                if values[column - start.x].is_nan() {
                    values[column - start.x] = value(USizeVec2::new(column, start.y + row).as_dvec2())?;
                }
            }
            Ok(())
        })
    }
}

/// The name of the first of some files, and how many follow it.
pub(crate) fn list_name(paths: &[PathBuf]) -> String {
    let first = paths.first().map(|path| path.display().to_string()).unwrap_or_default();
    if paths.len() > 1 { format!("{first} and {} more", paths.len() - 1) } else { first }
}

fn open_tile(path: &Path, reading: &Reading) -> Result<Tile> {
    match geotiff::is_tiff(path)? {
        true => geotiff::open(path, reading),
        false if hgt::is_named(path) => hgt::open(path, reading),
        false => Err(advice::other_format(path)),
    }
}

/// The grid of the finest tile, extended over all. Of tiles that are nearly as fine, it is the first's.
fn joint_grid(tiles: &[Tile]) -> Result<Grid> {
    let mut finest = &tiles[0].grid;
    for Tile { grid, path, .. } in tiles {
        let middle = grid.edges().centre();
        let step = |step| Ok(moved(grid, middle + step, finest)? - moved(grid, middle, finest)?);
        let area: Result<f64> = step(DVec2::X).and_then(|along| Ok(along.perp_dot(step(DVec2::Y)?).abs()));
        if area.map_err(|error| error.at(path.display()))? < 0.9 {
            finest = grid;
        }
    }
    let cover = |tile: &Tile| {
        image(&tile.grid, tile.grid.edges(), finest).map_err(|error| error.at(tile.path.display()))
    };
    let covers = tiles.iter().map(cover).collect::<Result<Vec<_>>>()?;
    let all = Rectangle::around(covers.iter().flat_map(|cover| cover.corners()));
    let (first, size) = (all.low.ceil(), all.high.floor() - all.low.ceil() + 1.0);
    require!(size.max_element() <= f64::from(u32::MAX), "the tiles of `dem` lie too far apart");
    Grid::new(finest.crs.clone(), finest.to_map * DAffine2::from_translation(first), size.as_usizevec2())
}

/// The pixel coordinates in one grid of those in another.
fn moved(from: &Grid, pixel: DVec2, to: &Grid) -> Result<DVec2> {
    to.pixel(from.lon_lat(pixel)?, from.centre.x)
}

/// The rectangle in one grid that holds a rectangle in another.
fn image(from: &Grid, area: Rectangle, to: &Grid) -> Result<Rectangle> {
    Ok(Rectangle::around(outline(area).map(|pixel| moved(from, pixel, to)).collect::<Result<Vec<_>>>()?))
}

/// What to add to the mosaic's pixel coordinates to get a tile's, if that is whole and the same all over it.
fn whole_offset(mosaic: &Grid, tile: &Grid) -> Result<Option<DVec2>> {
    let offsets = tile.edges().corners().map(|pixel| Ok(pixel - moved(tile, pixel, mosaic)?));
    let offsets = offsets.into_iter().collect::<Result<Vec<_>>>()?;
    let whole = offsets[0].round();
    Ok(offsets.iter().all(|offset| offset.abs_diff_eq(whole, SLACK)).then_some(whole))
}
