//! The edges, the background and the shapes of a scene file, and the checks that make them regions.

use super::forms::{CylinderEntry, ExtrusionEntry, FormEntry};
use crate::error::require;
use crate::files::json::needs_one_of;
use crate::heat::scene::geometry::Form;
use crate::heat::scene::model::{BACKGROUND, EDGES_2D, EDGES_3D, Fill, Material, Region, Source};
use crate::heat::scene::numbers::positive;
use crate::heat::scene::signal::{Signal, SignalEntry};
use crate::{Error, Result, files};
use glam::DVec2;
use serde::Deserialize;
use std::path::{Path, PathBuf};

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with an outline, such as `rect` or `box`")]
pub struct ShapeEntry {
    name: Option<String>,
    rect: Option<[f64; 4]>,
    circle: Option<[f64; 3]>,
    polygon: Option<Vec<DVec2>>,
    r#box: Option<[f64; 6]>,
    cylinder: Option<CylinderEntry>,
    extrusion: Option<ExtrusionEntry>,
    material: Option<String>,
    source_w_per_m3: Option<SignalEntry>,
    power_w_per_m: Option<SignalEntry>,
    power_w: Option<SignalEntry>,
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
pub struct EdgesEntry {
    left: Option<BoundaryEntry>,
    right: Option<BoundaryEntry>,
    front: Option<BoundaryEntry>,
    back: Option<BoundaryEntry>,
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

/// What the entries of regions refer to.
pub struct Reader<'a> {
    pub folder: &'a Path,
    pub is_3d: bool,
    pub materials: Vec<Material>,
    pub tables: Vec<PathBuf>,
}

impl ShapeEntry {
    /// How many its polygon has.
    pub fn corner_count(&self) -> usize {
        self.polygon.iter().chain(self.extrusion.iter().map(|own| &own.polygon)).map(Vec::len).sum()
    }
}

impl Reader<'_> {
    fn edge_names(&self) -> &'static [&'static str] {
        if self.is_3d { &EDGES_3D } else { &EDGES_2D }
    }

    pub fn regions(
        &mut self,
        EdgesEntry { left, right, front, back, bottom, top }: EdgesEntry,
        background: Option<String>,
        shapes: Vec<ShapeEntry>,
    ) -> Result<Vec<Region>> {
        require!(
            self.is_3d || (front.is_none() && back.is_none()),
            "edges: only a scene of three dimensions has a `front` and a `back`, and `size_m` has two numbers"
        );
        let entries = if self.is_3d {
            vec![left, right, front, back, bottom, top]
        } else {
            vec![left, right, bottom, top]
        };
        let mut regions = Vec::new();
        for (&name, entry) in self.edge_names().iter().zip(entries) {
            let place = format!("edges.{name}");
            let fill = entry.map_or(Ok(Fill::Insulated), |entry| self.boundary(entry));
            let fill = fill.map_err(|error| error.at(&place))?;
            regions.push(Region { place, flow: Some(name.into()), form: None, fill });
        }
        regions.resize(
            BACKGROUND,
            Region { place: "the depth".into(), flow: None, form: None, fill: Fill::Insulated },
        );
        let material = background.map(|name| self.material(&name)).transpose();
        let material = material.map_err(|error| error.at("background"))?;
        let fill = material.map_or(Fill::Insulated, |material| Fill::Solid(material, None));
        regions.push(Region { place: "background".into(), flow: None, form: None, fill });
        for (index, entry) in shapes.into_iter().enumerate() {
            let (name, number) = (entry.name.clone(), format!("shapes[{index}]"));
            let place = name.as_ref().map_or(number.clone(), |name| format!("{number} (`{name}`)"));
            let (form, fill) = self.shape(entry).map_err(|error| error.at(&place))?;
            let flow = name.or(fill.signal().map(|_| number));
            regions.push(Region { place, flow, form: Some(form), fill });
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

    fn shape(&mut self, entry: ShapeEntry) -> Result<(Form, Fill)> {
        require!(
            !entry.name.is_some_and(|name| self.edge_names().contains(&&*name)),
            "that is the name of an edge"
        );
        let ShapeEntry { rect, circle, polygon, r#box, cylinder, extrusion, .. } = entry;
        let form = FormEntry { rect, circle, polygon, r#box, cylinder, extrusion }.form(self.is_3d)?;
        let mut powers = [("power_w_per_m", entry.power_w_per_m), ("power_w", entry.power_w)];
        powers.rotate_left(self.is_3d.into());
        let [(key, power), (other, wrong)] = powers;
        require!(
            wrong.is_none(),
            "a source has `{key}` and not `{other}` in {} dimensions",
            2 + u8::from(self.is_3d)
        );
        let source = match (entry.source_w_per_m3, power) {
            (None, None) => None,
            (Some(density), None) => Some(Source::Density(self.signal("source_w_per_m3", density)?)),
            (None, Some(power)) => Some(Source::Power(self.signal(key, power)?)),
            _ => return Err(Error::Input(format!("give only one of `source_w_per_m3` and `{key}`"))),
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
        Ok((form, fill))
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
