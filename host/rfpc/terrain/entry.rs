//! The `terrain` entry of a task's `targets`.

use super::chart::{MAX_REACH_M, Rectangle};
use super::geoid;
use crate::Result;
use crate::error::require;
use glam::DVec2;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, Deserializer};
use std::path::PathBuf;

/// Scatterers made from a digital elevation model.
#[derive(Clone, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[schemars(rename = "Terrain")]
pub(crate) struct Entry {
    /// A GeoTIFF of heights.
    pub dem: PathBuf,
    /// A GeoTIFF whose values are keys of `classes`.
    pub land_cover: Option<PathBuf>,
    /// The class of all the ground, or of that which `land_cover` leaves out.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    pub class: Option<u32>,
    /// There is one scatterer in each square of this side.
    pub spacing_m: f64,
    /// Chooses the speckle.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    pub seed: u64,
    /// The geoid's height above the ellipsoid, which is added to the DEM: metres, or a `.gtx` grid.
    pub geoid: Option<Geoid>,
    /// The ground that has scatterers. The default is the whole DEM.
    pub extent: Option<Extent>,
    /// A stored value that marks voids, if the DEM does not declare it.
    pub nodata: Option<f64>,
    /// Whether terrain hides other terrain.
    #[serde(default = "yes")]
    pub shadows: bool,
    /// Pulses whose look directions lie within this angle share their shadows.
    #[serde(default = "one")]
    pub look_step_deg: f64,
    /// Terrain this far outside `extent` casts shadows into it. The default is 10 km, or 2,048 of
    /// the DEM's pixels if that is less.
    pub shadow_margin_m: Option<f64>,
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

/// A rectangle, in metres east and north of `origin`.
#[derive(Clone, Copy, Debug, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(crate) struct Extent {
    /// The western and the eastern edge.
    pub x_m: [f64; 2],
    /// The southern and the northern edge.
    pub y_m: [f64; 2],
}

impl Extent {
    pub(super) fn rectangle(self) -> Rectangle {
        let [low, high] = [0, 1].map(|i| DVec2::new(self.x_m[i], self.y_m[i]));
        Rectangle { low, high }
    }
}

/// The geoid's height above the ellipsoid.
#[derive(Clone, Debug, JsonSchema)]
#[schemars(untagged)]
pub(crate) enum Geoid {
    /// The same everywhere, in metres.
    Offset(f64),
    /// A `.gtx` file.
    Grid(PathBuf),
}

impl<'de> Deserialize<'de> for Geoid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(path) => Ok(Self::Grid(path.into())),
            other => other
                .as_f64()
                .map(Self::Offset)
                .ok_or_else(|| de::Error::custom("expected a number of metres, or the name of a .gtx file")),
        }
    }
}

impl Entry {
    pub(super) fn check(&self) -> Result<()> {
        let Self { spacing_m, look_step_deg, .. } = *self;
        require!((1e-3..=1e4).contains(&spacing_m), "spacing_m ({spacing_m}) must be from 0.001 to 10000");
        require!(
            (0.0..=180.0).contains(&look_step_deg),
            "look_step_deg ({look_step_deg}) must be from 0 to 180"
        );
        if let Some(margin) = self.shadow_margin_m {
            require!((0.0..=1e5).contains(&margin), "shadow_margin_m ({margin}) must be from 0 to 100000");
        }
        if let Some(Geoid::Offset(offset)) = self.geoid {
            let most = geoid::MAX_HEIGHT_M;
            require!(offset.abs() <= most, "geoid ({offset}) must be from -{most} to {most} metres");
        }
        for (name, [low, high]) in
            self.extent.iter().flat_map(|extent| [("x_m", extent.x_m), ("y_m", extent.y_m)])
        {
            require!(
                -MAX_REACH_M <= low && low < high && high <= MAX_REACH_M,
                "extent.{name} ([{low}, {high}]) must be ascending, and within {MAX_REACH_M} m of the origin"
            );
        }
        Ok(())
    }
}
