//! Reads a terrain's files, checks them against its settings, and adds its scatterers to a task.

use super::chart::{self, MAX_REACH_M, outline};
use super::dem::{Content, Grid, Reading};
use super::files::open;
use super::repeat::RepeatPass;
use super::scatterers::Scatterers;
use super::settings::{Geoid, Terrain};
use super::surface::{Layer, PlacedDem, Places};
use super::tiles::Tiles;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{Classes, Rectangle, Source};
use crate::{Error, Result};
use glam::{DVec2, Vec3Swizzles};
use rayon::prelude::*;
use std::collections::BTreeSet;
use std::sync::Arc;

/// By default, terrain this far outside the extent casts shadows into it. It is a chosen distance: the
/// shadow of a peak 1,760 m high at a grazing angle of 10 degrees.
const MARGIN_M: f64 = 10_000.0;
/// The default margin is also at most this many of the DEM's pixels, which is a chosen limit on how much
/// more of a fine DEM is read.
const MARGIN_PIXELS: f64 = 2048.0;

impl Terrain {
    /// Reads the terrain's files, and adds its scatterers to the task as one source.
    pub(crate) fn add_to(&self, draft: &mut Draft) -> Result<()> {
        let scatterers = Scatterers::open(self, draft, None)?;
        draft.task.sources.push(Arc::new(scatterers));
        Ok(())
    }
}

impl Scatterers {
    /// `image` is the area of an image, if the ground only carries its pixels.
    pub(super) fn open(settings: &Terrain, draft: &mut Draft, image: Option<Rectangle>) -> Result<Self> {
        settings.check()?;
        let class = class(settings, &draft.task.classes)?;
        let origin = draft.task.frame.map(|frame| frame.origin());
        let reading = Reading {
            nodata: settings.nodata,
            unit_m: settings.height_unit_m,
            origin,
            extent: settings.extent,
            ..Reading::default()
        };
        let dem = open(settings.dem.names(), &reading, draft)?;
        let in_dem = |error: Error| error.at(dem.name());
        let centre = dem.grid.centre;
        let hint = format!(r#""origin": {{"lat_deg": {:.5}, "lon_deg": {:.5}}}"#, centre.y, centre.x);
        let frame = draft
            .task
            .frame
            .ok_or_else(|| Error::Input(format!("terrain needs an origin; the DEM's centre is {hint}")))?;

        let extent = match settings.extent {
            Some(extent) => extent.rectangle(),
            None => footprint(&dem.grid, &frame).map_err(in_dem)?.ok_or_else(|| {
                Error::Input(format!(
                    "the DEM reaches more than {} km from the origin. Give an `extent`, or move the origin; the \
                     DEM's centre is {hint}",
                    MAX_REACH_M / 1e3
                ))
            })?,
        };
        // Too many cells are refused before any pixel is read.
        Tiles::cells_of(extent, settings.spacing_m)?;
        let pixel_m = pixel_m(&dem.grid, &frame, extent.centre()).map_err(in_dem)?;
        let margin_m = match settings.shadows && settings.extent.is_some() {
            true => settings.shadow_margin_m.unwrap_or(MARGIN_M.min(MARGIN_PIXELS * pixel_m)),
            false => 0.0,
        };
        let places = Places::covering(&frame, extent.grown(margin_m))?;
        let heights = places.layer(&dem, extent.grown(margin_m))?;

        let geoid = match &settings.geoid {
            Some(Geoid::Grid(name)) => Some(Geoid::Grid(draft.path(name))),
            other => other.clone(),
        };
        let geoid_m = places.geoid_m(geoid.as_ref())?;
        let land_cover = settings.land_cover.as_ref().map(|name| {
            let reading =
                Reading { content: Content::Classes, origin, extent: settings.extent, ..Reading::default() };
            let file = open(std::slice::from_ref(name), &reading, draft)?;
            ranked(places.layer(&file, extent)?, &draft.task.classes).map_err(|error| error.at(file.name()))
        });
        let land_cover = land_cover.transpose()?.unwrap_or_default();
        let pass = RepeatPass::read(settings, &places, extent, draft)?;

        let placed = PlacedDem::new(places, heights, land_cover, &geoid_m).map_err(in_dem)?;
        let classes = draft.task.classes.keys().copied().collect();
        let scatterers = Self::new(settings, placed, pass, pixel_m, extent, classes, class)?;
        require!(
            scatterers.len() > 0,
            "{}: it has no heights within `extent`; its centre is {hint}",
            dem.name()
        );
        scatterers.report(&dem.datum, &geoid_m, image, &mut draft.task);
        Ok(scatterers)
    }
}

/// The class of ground that has no land cover.
fn class(settings: &Terrain, classes: &Classes) -> Result<Option<u32>> {
    let known = classes.keys();
    match (settings.class, &settings.land_cover) {
        (Some(class), _) => {
            require!(classes.contains_key(&class), "class {class} is unknown; `classes` has {known:?}");
            Ok(Some(class))
        }
        (None, Some(_)) => Ok(None),
        (None, None) => {
            require!(
                known.len() == 1,
                "give `land_cover` or `class`, unless `classes` has just one; it has {known:?}"
            );
            Ok(known.copied().next())
        }
    }
}

/// The rectangle of map coordinates that holds a whole file, or `None` if that reaches beyond
/// [`MAX_REACH_M`].
fn footprint(file: &Grid, frame: &Frame) -> Result<Option<Rectangle>> {
    let position = |pixel| Ok(chart::position(frame, file.lon_lat(pixel)?, frame.origin().height_m));
    let edge = outline(file.edges()).map(position).collect::<Result<Vec<_>>>()?;
    let near = edge.iter().all(|position| position.abs().max_element() <= MAX_REACH_M);
    Ok(near.then(|| Rectangle::around(edge.iter().map(|position| position.xy()))))
}

/// The shorter side of a file's pixels at some map coordinates. It is found from how many pixels a step of
/// 10 m crosses, to the east and to the north.
fn pixel_m(file: &Grid, frame: &Frame, map: DVec2) -> Result<f64> {
    let near_lon_deg = chart::lon_lat(frame, map).x;
    let pixel = |step| file.pixel(chart::lon_lat(frame, map + step * 10.0), near_lon_deg);
    let [east, north] = [pixel(DVec2::X)? - pixel(DVec2::ZERO)?, pixel(DVec2::Y)? - pixel(DVec2::ZERO)?];
    Ok(10.0 / east.x.hypot(north.x).max(east.y.hypot(north.y)))
}

/// The land cover, with each of its values replaced by the rank of that class. The error lists at most 32 that are
/// not classes.
fn ranked(mut layer: Layer, classes: &Classes) -> Result<Layer> {
    let is_known = |value: f32| {
        value.is_nan() || (value as u32 as f32 == value && classes.contains_key(&(value as u32)))
    };
    let unknown: BTreeSet<String> = (layer.raster.values.par_chunks(1 << 16))
        .flat_map_iter(|values| {
            let unknown =
                values.chunk_by(|a, b| a == b).map(|same| same[0]).filter(|&value| !is_known(value));
            unknown.map(|value| value.to_string()).collect::<BTreeSet<_>>().into_iter().take(32)
        })
        .collect();
    require!(
        unknown.is_empty(),
        "`classes` has {:?}, and lacks these values of the land cover: {}. Six zeros make a class with no echo",
        classes.keys(),
        unknown.into_iter().take(32).collect::<Vec<_>>().join(", ")
    );
    let numbers: Vec<_> = classes.keys().copied().collect();
    layer.raster.values.par_iter_mut().filter(|value| !value.is_nan()).for_each(|value| {
        *value = numbers.partition_point(|&number| number < *value as u32) as f32;
    });
    Ok(layer)
}
