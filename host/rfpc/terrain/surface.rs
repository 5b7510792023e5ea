//! Places a DEM and its land cover on the ellipsoid, by exact geodesy at the nodes of a lattice, and holds the
//! arrays from which `gpu::rfpc::terrain::surface` finds the ground.

use super::chart::{self, outline};
use super::dem::{Mosaic, geoid};
use super::raster::Raster;
use super::settings::Geoid;
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::Rectangle;
use crate::{Error, Result};
use glam::DVec2;
use gpu::rfpc::terrain::lattice::Lattice;
use gpu::rfpc::terrain::raster::Level;
use gpu::rfpc::terrain::surface::{Dimensions, Surface};
use rayon::prelude::*;

/// A height beyond this, up or down, is refused as a void that the file does not declare. It is chosen to
/// lie between the highest mountain, at 8,849 m, and the common marker -9999.
const MAX_HEIGHT_M: f64 = 9500.0;

/// A chosen limit. Nearer to a pole, longitude varies too unevenly to be interpolated on the lattice.
const MAX_LATITUDE_DEG: f64 = 89.0;

/// A lattice, and where on the Earth its nodes are.
pub(super) struct Places<'a> {
    pub frame: &'a Frame,
    pub lattice: Lattice,
    lon_lat: Vec<DVec2>,
}

impl<'a> Places<'a> {
    pub fn covering(frame: &'a Frame, area: Rectangle) -> Result<Self> {
        let lattice = chart::lattice(area);
        let lon_lat: Vec<_> =
            chart::nodes(&lattice).into_par_iter().map(|map| chart::lon_lat(frame, map)).collect();
        require!(
            lon_lat.iter().all(|place| place.y.abs() <= MAX_LATITUDE_DEG),
            "terrain must lie within {MAX_LATITUDE_DEG} degrees of the equator"
        );
        Ok(Self { frame, lattice, lon_lat })
    }

    /// Reads what some files have within `area`. Its errors name them.
    pub fn layer(&self, files: &Mosaic, area: Rectangle) -> Result<Layer> {
        let near_lon_deg = self.lon_lat[self.lon_lat.len() / 2].x;
        let pixels =
            self.lon_lat.par_iter().map(|&place| files.grid.pixel(place, near_lon_deg).map(Into::into));
        let mut pixels = pixels.collect::<Result<Vec<[f64; 2]>>>().map_err(|error| error.at(files.name()))?;
        let needed = Rectangle::around(outline(area).map(|map| self.lattice.square(&pixels, map).point(map)));
        let raster = files.read(needed)?;
        if raster.values.is_empty() {
            let centre = files.grid.centre;
            let map = chart::position(self.frame, centre, self.frame.origin().height_m);
            return Err(Error::Input(format!(
                "{}: it lies outside the terrain, whose extent is around x = {:.0}, y = {:.0} m: its centre is at latitude \
                 {:.5}, longitude {:.5}, which is x = {:.0}, y = {:.0} m from `origin`",
                files.name(),
                area.centre().x,
                area.centre().y,
                centre.y,
                centre.x,
                map.x,
                map.y
            )));
        }
        for pixel in &mut pixels {
            *pixel = (DVec2::from(*pixel) - raster.start.as_dvec2()).into();
        }
        Ok(Layer { raster, pixels })
    }

    /// The geoid's height at each node.
    pub fn geoid_m(&self, geoid: Option<&Geoid>) -> Result<Vec<f64>> {
        match geoid {
            None => Ok(vec![0.0; self.lon_lat.len()]),
            Some(&Geoid::Offset(offset_m)) => Ok(vec![offset_m; self.lon_lat.len()]),
            Some(Geoid::Grid(path)) => {
                let heights =
                    geoid::heights_m(path, &self.lon_lat).map_err(|error| error.at(path.display()))?;
                match heights.iter().position(|height| height.is_nan()).map(|node| self.lon_lat[node]) {
                    None => Ok(heights),
                    Some(DVec2 { x: lon, y: lat }) => Err(Error::Input(format!(
                        "{}: the grid has no geoid height, which is one within 200 m, at latitude {lat:.4}, longitude {lon:.4}",
                        path.display()
                    ))),
                }
            }
        }
    }
}

/// A file's values, and the pixel coordinates within them at each node.
#[derive(Default)]
pub(super) struct Layer {
    pub raster: Raster,
    pub pixels: Vec<[f64; 2]>,
}

/// Owns the arrays of a [`Surface`].
pub(super) struct PlacedDem {
    dimensions: Dimensions,
    verticals: Vec<[f64; 6]>,
    dem: Layer,
    summits: Vec<f32>,
    levels: Vec<Level>,
    land_cover: Layer,
    /// The lowest and the highest of the heights that were read.
    pub heights_m: [f64; 2],
}

impl PlacedDem {
    /// Both layers must have been read for these places. The land cover may be empty.
    pub fn new(places: Places, dem: Layer, land_cover: Layer, geoid_m: &[f64]) -> Result<Self> {
        let heights_m =
            dem.raster.extremes().ok_or_else(|| Error::Input("it is void all over the terrain".into()))?;
        for height in heights_m {
            require!(
                height.abs() <= MAX_HEIGHT_M,
                "it has a height of {height:?} m. If that marks voids, give the stored value as `nodata`"
            );
        }
        let Places { frame, lattice, lon_lat } = places;
        let vertical = |(&place, &geoid_m): (&DVec2, &f64)| {
            let [datum, above] = [geoid_m, geoid_m + 1e4].map(|height| chart::position(frame, place, height));
            let up = (above - datum).normalize();
            [datum.x, datum.y, datum.z, up.x, up.y, up.z]
        };
        let verticals = lon_lat.par_iter().zip(geoid_m).map(vertical).collect();
        let dimensions = Dimensions {
            lattice,
            dem: dem.raster.size.as_uvec2(),
            land_cover: land_cover.raster.size.as_uvec2(),
            highest_m: heights_m[1],
            diagonal_m: lattice.size.as_dvec2().length() / lattice.steps_per_m,
        };
        let (levels, summits) = dem.raster.summits(1.0);
        Ok(Self { dimensions, verticals, dem, summits, levels, land_cover, heights_m })
    }

    /// The summits of the ground upside down.
    pub fn depths(&self) -> Vec<f32> {
        self.dem.raster.summits(-1.0).1
    }

    #[inline(always)]
    pub fn surface(&self) -> Surface<'_> {
        Surface {
            dimensions: self.dimensions,
            verticals: &self.verticals,
            heights: &self.dem.raster.values,
            dem_pixels: &self.dem.pixels,
            summits: &self.summits,
            levels: &self.levels,
            classes: &self.land_cover.raster.values,
            class_pixels: &self.land_cover.pixels,
        }
    }
}
