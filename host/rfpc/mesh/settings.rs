//! What the user asks of a mesh. These types are also the task file's `mesh` entry, so their doc comments are the
//! descriptions in its JSON Schema.

use super::material::Material;
use crate::Result;
use crate::error::require;
use crate::files::json::whole;
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;
use serde::de::{Deserializer, SeqAccess, Visitor, value::SeqAccessDeserializer};
use std::collections::BTreeMap;
use std::marker::PhantomData;
use std::path::PathBuf;

/// A ray in a duct was seen to need more than 10 bounces.
const BOUNCES: u32 = 40;
/// Chosen limits, beyond any use.
const MAX_BOUNCES: u32 = 200;
const MAX_RAYS_PER_WAVELENGTH: f64 = 1000.0;

/// A surface of triangles, over which rays are traced.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `file`, or with `vertices` and `triangles`")]
#[non_exhaustive]
pub struct Mesh {
    /// An OBJ, STL, PLY or glTF file.
    pub(super) file: Option<PathBuf>,
    /// In place of a file: rows of x, y and z.
    pub(super) vertices: Option<Rows<[f64; 3]>>,
    /// With `vertices`: rows of three of their numbers, which count from 0.
    pub(super) triangles: Option<Rows<[f64; 3]>>,
    /// The metres in a unit of the mesh, as 0.0254 for inches.
    #[serde(default = "one")]
    pub scale: f64,
    /// Where the mesh's origin is put. The default is the task's.
    pub position: Option<[f64; 3]>,
    /// How far it is turned about its z axis, clockwise from above. Its y axis then has this bearing from north.
    #[serde(default)]
    pub heading_deg: f64,
    /// In place of `position`: where each of several copies is put.
    pub(super) places: Option<Rows<Place>>,
    /// Whether x and y are map coordinates of the task's terrain, and z is the height above it.
    #[serde(default)]
    pub on_terrain: bool,
    /// What it is made of. The default is metal.
    #[serde(default)]
    pub material: Material,
    /// The same for the faces that have each of the file's material names.
    #[serde(default)]
    pub materials: BTreeMap<String, Material>,
    /// What it bounces off. On terrain the default is smooth soil. Without terrain, this puts level ground at z = 0.
    pub ground: Option<Material>,
    /// At least so many rays start along a wavelength of each face. By default that follows from the mesh's detail.
    pub rays_per_wavelength: Option<f64>,
    /// The most faces that a ray meets.
    #[serde(default = "bounces", deserialize_with = "whole")]
    pub bounces: u32,
    /// Whether sharp edges diffract.
    #[serde(default = "yes")]
    pub edges: bool,
}

/// Where one copy of a mesh is put.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `x` and `y`")]
#[non_exhaustive]
pub struct Place {
    /// Where the mesh's origin is put.
    pub x: f64,
    /// Likewise.
    pub y: f64,
    /// Likewise. The default is 0.
    #[serde(default)]
    pub z: f64,
    /// It is added to the mesh's own.
    #[serde(default)]
    pub heading_deg: f64,
    /// It multiplies the mesh's own.
    #[serde(default = "one")]
    pub scale: f64,
}

/// A list, or the name of a table.
#[derive(Clone, Debug, PartialEq, JsonSchema)]
#[schemars(untagged, inline)]
pub(super) enum Rows<T> {
    Table(PathBuf),
    List(Vec<T>),
}

/// Serde's own untagged enums would hide what is wrong with a row.
impl<'de, T: Deserialize<'de>> Deserialize<'de> for Rows<T> {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> std::result::Result<Self, D::Error> {
        struct Either<T>(PhantomData<T>);
        impl<'de, T: Deserialize<'de>> Visitor<'de> for Either<T> {
            type Value = Rows<T>;

            fn expecting(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str("a list, or the name of a table")
            }

            fn visit_str<E>(self, name: &str) -> std::result::Result<Rows<T>, E> {
                Ok(Rows::Table(name.into()))
            }

            fn visit_seq<A: SeqAccess<'de>>(self, rows: A) -> std::result::Result<Rows<T>, A::Error> {
                Vec::deserialize(SeqAccessDeserializer::new(rows)).map(Rows::List)
            }
        }
        deserializer.deserialize_any(Either(PhantomData))
    }
}

fn one() -> f64 {
    1.0
}

fn bounces() -> u32 {
    BOUNCES
}

fn yes() -> bool {
    true
}

impl Place {
    /// A copy that is neither turned nor scaled any further.
    pub fn at(position: impl Into<DVec3>) -> Self {
        let DVec3 { x, y, z } = position.into();
        Self { x, y, z, heading_deg: 0.0, scale: 1.0 }
    }
}

impl Mesh {
    /// An OBJ, STL, PLY or glTF file as it stands, in metres and of metal. Set the fields for anything else.
    pub fn from_file(file: impl Into<PathBuf>) -> Self {
        Self {
            file: Some(file.into()),
            vertices: None,
            triangles: None,
            scale: 1.0,
            position: None,
            heading_deg: 0.0,
            places: None,
            on_terrain: false,
            material: Material::METAL,
            materials: BTreeMap::new(),
            ground: None,
            rays_per_wavelength: None,
            bounces: BOUNCES,
            edges: true,
        }
    }

    /// The same from its vertices, and from the numbers of each triangle's three, which count from 0.
    pub fn new(
        vertices: impl IntoIterator<Item = impl Into<DVec3>>,
        triangles: impl IntoIterator<Item = [u32; 3]>,
    ) -> Self {
        let vertices = Some(Rows::List(vertices.into_iter().map(|vertex| vertex.into().into()).collect()));
        let triangles =
            Some(Rows::List(triangles.into_iter().map(|numbers| numbers.map(f64::from)).collect()));
        Self { file: None, vertices, triangles, ..Self::from_file("") }
    }

    /// The same, with a copy at each of these places.
    #[must_use]
    pub fn at_places(self, places: impl Into<Vec<Place>>) -> Self {
        Self { places: Some(Rows::List(places.into())), ..self }
    }

    pub(super) fn check(&self) -> Result<()> {
        let Self { scale, heading_deg, bounces, .. } = self;
        require!(scale.is_finite() && *scale > 0.0, "scale ({scale}) must be positive");
        require!(heading_deg.is_finite(), "heading_deg must be finite");
        require!(
            self.position.is_none() || self.places.is_none(),
            "give `position` or `places`, and not both"
        );
        require!((1..=MAX_BOUNCES).contains(bounces), "bounces ({bounces}) must be from 1 to {MAX_BOUNCES}");
        if let Some(rays) = self.rays_per_wavelength {
            require!(
                rays > 0.0 && rays <= MAX_RAYS_PER_WAVELENGTH,
                "rays_per_wavelength ({rays}) must be above 0, and at most {MAX_RAYS_PER_WAVELENGTH}"
            );
        }
        Ok(())
    }
}
