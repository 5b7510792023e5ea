//! What the user asks of a terrain. These types are also the task file's `terrain` entry, so their doc
//! comments are the descriptions in its JSON Schema.

use super::chart::MAX_REACH_M;
use super::dem::geoid;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{Extent, Fingerprint};
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{self, Deserializer};
use std::path::PathBuf;

/// Scatterers made from a digital elevation model.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Terrain {
    /// A GeoTIFF of heights or an SRTM .hgt tile, or a list of such that make one mosaic.
    pub(super) dem: Files,
    /// The metres in a unit of the DEM's heights, as 0.3048 for feet, if its files say nothing or the wrong thing.
    pub height_unit_m: Option<f64>,
    /// A GeoTIFF whose values are keys of `classes`.
    pub land_cover: Option<PathBuf>,
    /// The class of all the ground, or of that which `land_cover` leaves out.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    pub class: Option<u32>,
    /// The side of the squares of ground that each get one scatterer.
    pub spacing_m: f64,
    /// The seed of the scatterers' random places and phases, which make the speckle.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    pub seed: u64,
    /// The geoid's height above the ellipsoid, which is added to the DEM: metres, or a GeoTIFF or `.gtx` grid.
    pub geoid: Option<Geoid>,
    /// The ground that has scatterers. The default is the whole DEM.
    pub extent: Option<Extent>,
    /// A stored value that marks voids, if the DEM does not declare it.
    pub nodata: Option<f64>,
    /// Whether terrain hides other terrain.
    #[serde(default = "yes")]
    pub shadows: bool,
    /// Whether it hides the task's points and tables too. It needs `shadows`.
    #[serde(default)]
    pub shadows_on_targets: bool,
    /// Pulses whose look directions lie within this angle share their shadows.
    #[serde(default = "one")]
    pub look_step_deg: f64,
    /// Terrain this far outside `extent` casts shadows into it. The default is 10 km, or 2,048 of
    /// the DEM's pixels if that is less.
    pub shadow_margin_m: Option<f64>,
    /// How far the ground has moved. Its scatterers keep their speckle and their shadows.
    #[serde(default)]
    pub displacement: Displacement,
    /// The number of this pass. Passes with different numbers decorrelate by their `coherence`.
    #[serde(default, deserialize_with = "crate::files::json::whole")]
    pub pass: Option<i64>,
    /// From 0 to 1; 1 if not given, and where a file has no value. The ground of two passes has the geometric mean
    /// of their coherences.
    pub coherence: Option<GroundMap>,
}

/// Metres along the ground's own east, north and up. Each is 0 if not given, and where a file has no value.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `east_m`, `north_m` or `up_m`")]
#[non_exhaustive]
pub struct Displacement {
    /// To the east.
    pub east_m: Option<GroundMap>,
    /// To the north.
    pub north_m: Option<GroundMap>,
    /// Upwards. Subsidence is negative.
    pub up_m: Option<GroundMap>,
}

/// A quantity that may vary over the ground.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "expected a number, or the name of a GeoTIFF")]
#[non_exhaustive]
pub enum GroundMap {
    /// The same everywhere.
    Uniform(f64),
    /// A GeoTIFF on any grid, which is interpolated bilinearly.
    Grid(PathBuf),
}

/// One file or several.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "the name of a file, or a list of names")]
pub(super) enum Files {
    One(PathBuf),
    Several(Vec<PathBuf>),
}

impl Files {
    pub fn names(&self) -> &[PathBuf] {
        match self {
            Self::One(name) => std::slice::from_ref(name),
            Self::Several(names) => names,
        }
    }
}

fn yes() -> bool {
    true
}

fn one() -> f64 {
    1.0
}

/// The geoid's height above the ellipsoid.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(untagged)]
#[non_exhaustive]
pub enum Geoid {
    /// The same everywhere, in metres.
    Offset(f64),
    /// A GeoTIFF or a `.gtx` file.
    Grid(PathBuf),
}

impl<'de> Deserialize<'de> for Geoid {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        match serde_json::Value::deserialize(deserializer)? {
            serde_json::Value::String(path) => Ok(Self::Grid(path.into())),
            other => other.as_f64().map(Self::Offset).ok_or_else(|| {
                de::Error::custom("expected a number of metres, or the name of a GeoTIFF or a .gtx file")
            }),
        }
    }
}

impl Terrain {
    /// The whole of a GeoTIFF of heights, with shadows, and with one scatterer in each square of side
    /// `spacing_m`. Set the fields for anything else.
    pub fn new(dem: impl Into<PathBuf>, spacing_m: f64) -> Self {
        Self {
            dem: Files::One(dem.into()),
            height_unit_m: None,
            land_cover: None,
            class: None,
            spacing_m,
            seed: 0,
            geoid: None,
            extent: None,
            nodata: None,
            shadows: yes(),
            shadows_on_targets: false,
            look_step_deg: one(),
            shadow_margin_m: None,
            displacement: Displacement::default(),
            pass: None,
            coherence: None,
        }
    }

    /// The same for tiles that make one mosaic. Where they overlap, the earlier one counts.
    pub fn mosaic(tiles: impl IntoIterator<Item = impl Into<PathBuf>>, spacing_m: f64) -> Self {
        Self { dem: Files::Several(tiles.into_iter().map(Into::into).collect()), ..Self::new("", spacing_m) }
    }

    /// Adds the settings to a task's hash. The names of the files are left out, because the checkpoint
    /// hashes their contents.
    pub(super) fn fingerprint(&self, all: &mut Fingerprint) {
        let Self {
            dem,
            height_unit_m,
            land_cover,
            class,
            spacing_m,
            seed,
            geoid,
            extent,
            nodata,
            shadows,
            shadows_on_targets,
            look_step_deg,
            shadow_margin_m,
            displacement: Displacement { east_m, north_m, up_m },
            pass,
            coherence,
        } = self;
        let shadows = u64::from(*shadows) + u64::from(*shadows_on_targets);
        all.numbers(&[*spacing_m, *look_step_deg]).word(*seed).word(shadows);
        all.word(land_cover.is_some().into()).optional(*class, |all, class| all.word(class.into()));
        all.optional(*extent, |all, Extent { x_m, y_m }| all.numbers(&x_m).numbers(&y_m));
        for number in [*nodata, *shadow_margin_m] {
            all.optional(number, |all, number| all.numbers(&[number]));
        }
        all.optional(geoid.as_ref(), |all, geoid| match *geoid {
            Geoid::Offset(offset_m) => all.word(0).numbers(&[offset_m]),
            Geoid::Grid(_) => all.word(1),
        });
        // A terrain that uses neither keeps the hash that stored checkpoints have for it.
        if height_unit_m.is_some() || dem.names().len() > 1 {
            all.word(dem.names().len() as u64).optional(*height_unit_m, |all, unit_m| all.numbers(&[unit_m]));
        }
        // So does one that is no repeat pass. The first word is one that no count of files can be.
        let maps = [east_m, north_m, up_m, coherence].map(Option::as_ref);
        if pass.is_some() || maps.iter().any(Option::is_some) {
            all.word(u64::MAX).optional(*pass, |all, pass| all.word(pass as u64));
            for map in maps {
                all.optional(map, |all, map| match *map {
                    GroundMap::Uniform(value) => all.word(0).numbers(&[value]),
                    GroundMap::Grid(_) => all.word(1),
                });
            }
        }
    }

    /// The limits on the spacing and on the margin are chosen to be far outside any real use, and catch a
    /// number in the wrong unit.
    pub(super) fn check(&self) -> Result<()> {
        let Self { spacing_m, look_step_deg, .. } = *self;
        require!((1e-3..=1e4).contains(&spacing_m), "spacing_m ({spacing_m}) must be from 0.001 to 10000");
        require!(
            (0.0..=180.0).contains(&look_step_deg),
            "look_step_deg ({look_step_deg}) must be from 0 to 180"
        );
        require!(self.shadows || !self.shadows_on_targets, r#"shadows_on_targets needs "shadows": true"#);
        if let Some(unit_m) = self.height_unit_m {
            require!(
                (1e-6..=1e6).contains(&unit_m.abs()),
                "height_unit_m ({unit_m}) must be from 1e-6 to 1e6 in size"
            );
        }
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
        self.quantities().iter().try_for_each(|quantity| quantity.check())
    }
}
