//! A scene file, and the checks that make it a [`Scene`].

mod forms;
mod regions;

use super::flank::{Flank, FlankEntry};
use super::geometry::{Outline, show};
use super::model::{BridgeRequest, Fill, MAX_STEPS, Material, Region, Scene, Transient};
use super::numbers::{bounded, positive};
use super::signal::Signal;
use crate::error::require;
use crate::files::json::Named;
use crate::{Error, Result};
use glam::DVec3;
use regions::{EdgesEntry, Reader, ShapeEntry};
use serde::Deserialize;
use std::path::Path;

const MAX_SHAPES: usize = 2000;
/// In all polygons together.
const MAX_CORNERS: usize = 10_000;
const MAX_PROBES: usize = 10_000;
/// Of the greatest conductivity to the least. Past it, f32 conductances hide the weaker.
const MAX_CONTRAST: f64 = 1e9;
/// Without `cell_m`, the grid of temperatures has so many cells along its longest side, in two and in three dimensions.
const CELLS: [f64; 2] = [400.0, 100.0];
/// A shape must be this many times thicker than the distance at which points count as one.
const THINNEST: f64 = 4.0;
/// A slanting or curved outline may reach this many times the scene's size away. Beyond that it loses its digits.
const FARTHEST: f64 = 1e6;
/// A surface is taken as held if its resistance is under these shares of that across the scene, in the poorest and in the best conductor.
/// The drop across it would be lost in rounding, and its flow with that.
const NEGLIGIBLE: [f64; 2] = [1e-9, 1e-6];
/// The fewest steps that a run takes by default.
const STEPS: f64 = 200.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `size_m` and `materials`")]
struct SceneFile {
    description: Option<String>,
    size_m: Vec<f64>,
    cell_m: Option<f64>,
    materials: Named<MaterialEntry>,
    background: Option<String>,
    #[serde(default)]
    shapes: Vec<ShapeEntry>,
    #[serde(default)]
    edges: EdgesEntry,
    #[serde(default)]
    probes: Named<Vec<f64>>,
    transient: Option<TransientEntry>,
    bridge: Option<BridgeEntry>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `conductivity`")]
struct MaterialEntry {
    conductivity: f64,
    density: Option<f64>,
    heat_capacity: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `duration_s`")]
struct TransientEntry {
    duration_s: f64,
    step_s: Option<f64>,
    initial: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `flanks`")]
struct BridgeEntry {
    #[serde(default)]
    flanks: Named<FlankEntry>,
    f_rsi_resistance: Option<f64>,
    humidity: Option<f64>,
}

impl Scene {
    /// Reads a scene file. The tables that it names are relative to it.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let folder = path.parent().unwrap_or(Path::new(""));
        crate::files::json::read::<SceneFile>(path)?.scene(folder).map_err(|error| error.at(path.display()))
    }

    /// Reads the text of a scene file.
    pub fn parse(json: &str) -> Result<Self> {
        crate::files::json::parse::<SceneFile>(json)?.scene(Path::new(""))
    }

    /// The same for text that a program wrote, so that messages give no line.
    #[doc(hidden)]
    pub fn parse_unseen(json: &str) -> Result<Self> {
        crate::files::json::parse_unseen::<SceneFile>(json)?.scene(Path::new(""))
    }
}

impl SceneFile {
    /// Tables are relative to `folder`.
    fn scene(self, folder: &Path) -> Result<Scene> {
        let (dimensions, mut size_m) = (self.size_m.len(), DVec3::ONE);
        require!(
            (2..=3).contains(&dimensions),
            "size_m: expected 2 numbers, or 3 for a scene of three dimensions, and not {dimensions}"
        );
        for (axis, &side) in self.size_m.iter().enumerate() {
            size_m[axis] = positive("size_m", side)?;
        }
        let (is_3d, corners) =
            (dimensions == 3, self.shapes.iter().map(ShapeEntry::corner_count).sum::<usize>());
        require!(self.shapes.len() <= MAX_SHAPES, "shapes: there may be at most {MAX_SHAPES}");
        require!(
            corners <= MAX_CORNERS,
            "shapes: the polygons may have at most {MAX_CORNERS} corners in all"
        );
        require!(self.probes.0.len() <= MAX_PROBES, "probes: there may be at most {MAX_PROBES}");
        let probe = |(name, given): (String, Vec<f64>)| {
            require!(
                given.len() == dimensions,
                "probes.{name}: expected {dimensions} numbers, as `size_m` has, and not {}",
                given.len()
            );
            let mut point = DVec3::splat(0.5);
            point.as_mut()[..dimensions].copy_from_slice(&given);
            require!(
                (point / size_m - 0.5).abs().max_element() <= 0.5 + 1e-9,
                "probes.{name}: {} is outside the scene, {} to {}",
                show(&given),
                show(&[0.0; 3][..dimensions]),
                show(&self.size_m)
            );
            Ok((name, point))
        };
        let probes = self.probes.0.into_iter().map(probe).collect::<Result<_>>()?;

        let materials = self.materials.0.into_iter().map(|(name, entry)| {
            entry.material(name.clone()).map_err(|error| error.at(format!("materials.{name}")))
        });
        let mut reader =
            Reader { folder, is_3d, materials: materials.collect::<Result<_>>()?, tables: Vec::new() };
        let regions = reader.regions(self.edges, self.background, self.shapes)?;
        let transient = self.transient.map(|entry| entry.transient(&regions)).transpose();
        let mut scene = Scene {
            size_m,
            is_3d,
            cells: [1; 3],
            accuracy: Scene::ACCURACY,
            halvings: 0,
            slices: Vec::new(),
            description: self.description,
            materials: reader.materials,
            regions,
            probes,
            transient: transient.map_err(|error| error.at("transient"))?,
            bridge: self.bridge.map(|entry| entry.request(&self.size_m)).transpose()?,
            warnings: Vec::new(),
            tables: reader.tables,
        };
        let [least, greatest] = check_materials(&scene)?;
        scene.warnings = check_forms(&scene)?;
        let negligible = scene.longest_m() * (NEGLIGIBLE[0] / least).min(NEGLIGIBLE[1] / greatest);
        for Region { form, fill, .. } in &mut scene.regions {
            form.iter_mut().for_each(|form| form.trim(size_m));
            if let Fill::Ambient(_, resistance) = fill
                && *resistance < negligible
            {
                *resistance = 0.0;
            }
        }
        scene
            .with_cell(self.cell_m.unwrap_or(scene.longest_m() / CELLS[usize::from(is_3d)]))
            .map_err(|error| error.at("cell_m"))
    }
}

impl BridgeEntry {
    fn request(self, size_m: &[f64]) -> Result<BridgeRequest> {
        let flank = |(name, entry): (String, FlankEntry)| {
            let flank =
                Flank::new(entry, size_m).map_err(|error| error.at(format!("bridge.flanks.{name}")))?;
            Ok((name, flank))
        };
        let Self { flanks, f_rsi_resistance, humidity } = self;
        f_rsi_resistance
            .map(|own| positive("f_rsi_resistance", own))
            .transpose()
            .map_err(|error| error.at("bridge"))?;
        if let Some(share) = humidity {
            require!(
                share > 0.0 && share <= 1.0,
                "bridge: `humidity` is a share above 0 and up to 1, as 0.5, and not {share}"
            );
        }
        Ok(BridgeRequest {
            flanks: flanks.0.into_iter().map(flank).collect::<Result<_>>()?,
            f_rsi_resistance,
            humidity,
        })
    }
}

/// Refuses what a mesh of this scene cannot follow, and warns of polygons that cross themselves.
fn check_forms(scene: &Scene) -> Result<Vec<String>> {
    let (least, mut warnings) = (THINNEST * scene.touch_m(), Vec::new());
    let thinnest =
        |sides: DVec3| sides.to_array()[..scene.dimensions()].iter().copied().fold(f64::MAX, f64::min);
    require!(
        thinnest(scene.size_m) >= 4.0 * least,
        "size_m: its shortest side must be at least {:.1e} m",
        4.0 * least
    );
    for (place, form) in
        scene.regions.iter().filter_map(|region| Some((&region.place, region.form.as_ref()?)))
    {
        let [low, high] = form.bounds();
        let across = thinnest(high - low);
        require!(
            across >= least,
            "{place}: it is {across:.1e} m across, and a scene of this size keeps nothing under {least:.1e} m"
        );
        require!(
            form.outline.is_square()
                || low.abs().max(high.abs()).max_element() <= FARTHEST * scene.longest_m(),
            "{place}: it reaches more than {FARTHEST:e} times the scene's size away"
        );
        warnings.extend(Outline::self_crossing(&form.outline).map(|point| {
            format!(
                "{place}: its polygon crosses itself at {}, and what it encloses twice is left out; list its corners in order around it",
                show(&point.to_array())
            )
        }));
    }
    Ok(warnings)
}

/// Returns the least and the greatest conductivity.
fn check_materials(scene: &Scene) -> Result<[f64; 2]> {
    let mut used: Vec<_> = (0..scene.regions.len()).filter_map(|region| scene.material(region)).collect();
    used.sort_by(|a, b| a.conductivity.total_cmp(&b.conductivity));
    let (Some(least), Some(greatest)) = (used.first(), used.last()) else {
        return Err(Error::Input(
            "nothing is solid: give a `background`, or a shape with a `material`".into(),
        ));
    };
    require!(
        greatest.conductivity <= MAX_CONTRAST * least.conductivity,
        "materials: the conductivities of `{}` and `{}` may be at most {MAX_CONTRAST:e} times apart; \
         a perfect insulator is a shape with `\"insulated\": true`",
        greatest.name,
        least.name
    );
    Ok([least.conductivity, greatest.conductivity])
}

impl MaterialEntry {
    fn material(self, name: String) -> Result<Material> {
        let density = self.density.map(|density| positive("density", density)).transpose()?;
        let specific = self.heat_capacity.map(|specific| positive("heat_capacity", specific)).transpose()?;
        let capacity = density.zip(specific).map(|(density, specific)| density * specific);
        Ok(Material { name, conductivity: positive("conductivity", self.conductivity)?, capacity })
    }
}

impl TransientEntry {
    fn transient(self, regions: &[Region]) -> Result<Transient> {
        let duration_s = positive("duration_s", self.duration_s)?;
        let signals = regions.iter().filter_map(|region| region.fill.signal());
        let step_s = self.step_s.unwrap_or(signals.map(Signal::step_s).fold(duration_s / STEPS, f64::min));
        let steps = (duration_s / positive("step_s", step_s)? - 1e-6).ceil().max(1.0);
        require!(
            steps <= MAX_STEPS as f64,
            "that makes {steps:e} steps, of at most {MAX_STEPS}: raise `step_s`"
        );
        Ok(Transient { duration_s, steps: steps as u64, initial: self.initial.map(bounded).transpose()? })
    }
}
