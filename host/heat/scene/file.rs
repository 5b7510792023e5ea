//! A scene file, and the checks that make it a [`Scene`].

use super::flank::{Flank, FlankEntry};
use super::model::{EDGES, Fill, MAX_STEPS, Material, Region, Scene, Source, Transient, cells};
use super::numbers::{bounded, positive};
use super::outline::{Outline, Point, show};
use super::signal::{Signal, SignalEntry};
use crate::error::require;
use crate::files;
use crate::files::json::{Named, needs_one_of};
use crate::{Error, Result};
use serde::Deserialize;
use std::path::{Path, PathBuf};

const MAX_SHAPES: usize = 2000;
/// In all polygons together.
const MAX_CORNERS: usize = 10_000;
const MAX_PROBES: usize = 10_000;
/// Of the greatest conductivity to the least. Past it, f32 conductances hide the weaker.
const MAX_CONTRAST: f64 = 1e9;
/// The fewest steps that a run takes by default.
const STEPS: f64 = 200.0;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `size_m`, `cell_m` and `materials`")]
struct SceneFile {
    #[serde(rename = "description")]
    _description: Option<String>,
    size_m: Point,
    cell_m: f64,
    materials: Named<MaterialEntry>,
    background: Option<String>,
    #[serde(default)]
    shapes: Vec<ShapeEntry>,
    #[serde(default)]
    edges: EdgesEntry,
    #[serde(default)]
    probes: Named<Point>,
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
#[serde(deny_unknown_fields, expecting = "an object with `rect`, `circle` or `polygon`")]
struct ShapeEntry {
    name: Option<String>,
    rect: Option<[f64; 4]>,
    circle: Option<[f64; 3]>,
    polygon: Option<Vec<Point>>,
    material: Option<String>,
    source_w_per_m3: Option<SignalEntry>,
    power_w_per_m: Option<SignalEntry>,
    // The rest is a `BoundaryEntry`, written out because `flatten` would lose the place of an error.
    temperature: Option<SignalEntry>,
    ambient: Option<SignalEntry>,
    resistance: Option<f64>,
    h: Option<f64>,
    flux_w_per_m2: Option<SignalEntry>,
    #[serde(default)]
    insulated: bool,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `left`, `right`, `bottom` or `top`")]
struct EdgesEntry {
    left: Option<BoundaryEntry>,
    right: Option<BoundaryEntry>,
    bottom: Option<BoundaryEntry>,
    top: Option<BoundaryEntry>,
}

#[derive(Deserialize)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `temperature`, `ambient`, `flux_w_per_m2` or `insulated`"
)]
struct BoundaryEntry {
    temperature: Option<SignalEntry>,
    ambient: Option<SignalEntry>,
    resistance: Option<f64>,
    h: Option<f64>,
    flux_w_per_m2: Option<SignalEntry>,
    #[serde(default)]
    insulated: bool,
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
        let size_m = [positive("size_m", self.size_m[0])?, positive("size_m", self.size_m[1])?];
        let cells = cells(size_m, self.cell_m).map_err(|error| error.at("cell_m"))?;
        let corners: usize =
            self.shapes.iter().filter_map(|shape| shape.polygon.as_ref()).map(Vec::len).sum();
        require!(self.shapes.len() <= MAX_SHAPES, "shapes: there may be at most {MAX_SHAPES}");
        require!(
            corners <= MAX_CORNERS,
            "shapes: the polygons may have at most {MAX_CORNERS} corners in all"
        );
        require!(self.probes.0.len() <= MAX_PROBES, "probes: there may be at most {MAX_PROBES}");
        for (name, &point) in &self.probes.0 {
            let inside = |axis: usize| (-1e-9..=1.0 + 1e-9).contains(&(point[axis] / size_m[axis]));
            let (point, corner) = (show(point), show(size_m));
            require!(
                inside(0) && inside(1),
                "probes.{name}: {point} is outside the scene, (0, 0) to {corner}"
            );
        }

        let materials = self.materials.0.into_iter().map(|(name, entry)| {
            entry.material(name.clone()).map_err(|error| error.at(format!("materials.{name}")))
        });
        let mut reader = Reader { folder, materials: materials.collect::<Result<_>>()?, tables: Vec::new() };
        let regions = reader.regions(self.edges, self.background, self.shapes)?;
        let transient = self.transient.map(|entry| entry.transient(&regions)).transpose();
        let flank = |(name, entry): (String, FlankEntry)| {
            let flank =
                Flank::new(entry, size_m).map_err(|error| error.at(format!("bridge.flanks.{name}")))?;
            Ok((name, flank))
        };
        let scene = Scene {
            size_m,
            cells,
            materials: reader.materials,
            regions,
            probes: self.probes.0,
            transient: transient.map_err(|error| error.at("transient"))?,
            flanks: self.bridge.map(|bridge| bridge.flanks.0.into_iter().map(flank).collect()).transpose()?,
            tables: reader.tables,
        };
        check_materials(&scene)?;
        Ok(scene)
    }
}

fn check_materials(scene: &Scene) -> Result<()> {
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
    Ok(())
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

/// What the entries of regions refer to.
struct Reader<'a> {
    folder: &'a Path,
    materials: Vec<Material>,
    tables: Vec<PathBuf>,
}

impl Reader<'_> {
    fn regions(
        &mut self,
        EdgesEntry { left, right, bottom, top }: EdgesEntry,
        background: Option<String>,
        shapes: Vec<ShapeEntry>,
    ) -> Result<Vec<Region>> {
        let mut regions = Vec::new();
        for (name, entry) in EDGES.into_iter().zip([left, right, bottom, top]) {
            let place = format!("edges.{name}");
            let fill = entry.map_or(Ok(Fill::Insulated), |entry| self.boundary(entry));
            let fill = fill.map_err(|error| error.at(&place))?;
            regions.push(Region { place, flow: Some(name.into()), outline: None, fill });
        }
        regions.push(Region { place: "a gap".into(), flow: None, outline: None, fill: Fill::Insulated });
        let material = background.map(|name| self.material(&name)).transpose();
        let material = material.map_err(|error| error.at("background"))?;
        let fill = material.map_or(Fill::Insulated, |material| Fill::Solid(material, None));
        regions.push(Region { place: "background".into(), flow: None, outline: None, fill });
        for (index, entry) in shapes.into_iter().enumerate() {
            let (name, number) = (entry.name.clone(), format!("shapes[{index}]"));
            let place = name.as_ref().map_or(number.clone(), |name| format!("{number} (`{name}`)"));
            let (outline, fill) = self.shape(entry).map_err(|error| error.at(&place))?;
            let flow = name.or(fill.signal().map(|_| number));
            regions.push(Region { place, flow, outline: Some(outline), fill });
        }
        Ok(regions)
    }

    fn material(&self, name: &str) -> Result<usize> {
        let known = || self.materials.iter().map(|material| material.name.as_str());
        known().position(|known| known == name).ok_or_else(|| {
            let hint = files::nearest(name, known()).map(|nearest| format!("; did you mean `{nearest}`?"));
            Error::Input(format!("unknown material `{name}`{}", hint.unwrap_or_default()))
        })
    }

    fn signal(&mut self, key: &str, entry: SignalEntry) -> Result<Signal> {
        entry.signal(self.folder, &mut self.tables).map_err(|error| error.at(key))
    }

    fn shape(&mut self, entry: ShapeEntry) -> Result<(Outline, Fill)> {
        require!(!entry.name.is_some_and(|name| EDGES.contains(&&*name)), "that is the name of an edge");
        let outline = outline(entry.rect, entry.circle, entry.polygon)?;
        let source = match (entry.source_w_per_m3, entry.power_w_per_m) {
            (None, None) => None,
            (Some(density), None) => Some(Source::Density(self.signal("source_w_per_m3", density)?)),
            (None, Some(power)) => Some(Source::Power(self.signal("power_w_per_m", power)?)),
            _ => return Err(Error::Input("give only one of `source_w_per_m3` and `power_w_per_m`".into())),
        };
        let ShapeEntry { temperature, ambient, resistance, h, flux_w_per_m2, insulated, .. } = entry;
        let given = temperature.is_some() || ambient.is_some() || flux_w_per_m2.is_some() || insulated;
        require!(
            given != entry.material.is_some(),
            "give exactly one of `material`, `temperature`, `ambient`, `flux_w_per_m2` and `insulated`"
        );
        let fill = match entry.material {
            Some(name) => {
                require!(resistance.or(h).is_none(), "`resistance` and `h` go with `ambient`");
                Fill::Solid(self.material(&name)?, source)
            }
            None => {
                require!(source.is_none(), "only a shape with a `material` can be a source");
                self.boundary(BoundaryEntry {
                    temperature,
                    ambient,
                    resistance,
                    h,
                    flux_w_per_m2,
                    insulated,
                })?
            }
        };
        Ok((outline, fill))
    }

    fn boundary(&mut self, entry: BoundaryEntry) -> Result<Fill> {
        let BoundaryEntry { temperature, ambient, resistance, h, flux_w_per_m2, insulated } = entry;
        require!(ambient.is_some() || resistance.or(h).is_none(), "`resistance` and `h` go with `ambient`");
        Ok(match (temperature, ambient, flux_w_per_m2, insulated) {
            (Some(held), None, None, false) => Fill::Ambient(self.signal("temperature", held)?, 0.0),
            (None, Some(air), None, false) => {
                let resistance = match (resistance, h) {
                    (Some(0.0), None) => 0.0,
                    (Some(resistance), None) => positive("resistance", resistance)?,
                    (None, Some(h)) => positive("h", h)?.recip(),
                    _ => {
                        return Err(Error::Input(
                            "`ambient` needs exactly one of `resistance` and `h`".into(),
                        ));
                    }
                };
                Fill::Ambient(self.signal("ambient", air)?, resistance)
            }
            (None, None, Some(flux), false) => Fill::Flux(self.signal("flux_w_per_m2", flux)?),
            (None, None, None, true) => Fill::Insulated,
            _ => return Err(needs_one_of("`temperature`, `ambient`, `flux_w_per_m2` and `insulated`")),
        })
    }
}

fn outline(rect: Option<[f64; 4]>, circle: Option<[f64; 3]>, polygon: Option<Vec<Point>>) -> Result<Outline> {
    let outline = match (rect, circle, polygon) {
        (Some(rect @ [x0, y0, x1, y1]), None, None) => {
            require!(x0 < x1 && y0 < y1, "`rect` is x0, y0, x1, y1, with x0 < x1 and y0 < y1, not {rect:?}");
            Outline::rectangle(rect)
        }
        (None, Some([x, y, radius]), None) => {
            require!(radius > 0.0, "`circle` is x, y and a positive radius, not {radius}");
            Outline::Circle { centre: [x, y], radius }
        }
        (None, None, Some(corners)) => {
            require!(corners.len() >= 3, "a `polygon` needs at least 3 corners");
            Outline::Polygon(corners)
        }
        _ => return Err(needs_one_of("`rect`, `circle` and `polygon`")),
    };
    [0, 1].into_iter().flat_map(|axis| outline.span(axis)).try_for_each(|end| bounded(end).map(drop))?;
    Ok(outline)
}
