//! The figures of a thermal-bridge report, for a scene between spaces of different temperatures.

use super::figures::{Bridge, Bridge3d, Coupling, Figures, Moisture};
use super::flank::{Flank, Transmittance};
use super::mesh::Mesh;
use super::model::{BridgeRequest, Fill, Scene};
use super::solve::{Conditions, Errors, Field};
use crate::Result;
use crate::error::require;
use std::collections::{BTreeMap, BTreeSet};

/// The most spaces in a scene that asks for a report, and in one that does not. Each is one more problem to solve.
const MOST_SPACES: [usize; 2] = [8, 3];
/// The ground under a large building is smaller than this.
const LARGEST_M: f64 = 150.0;
/// A flank is doubtful if it is this many times the scene's longest side, or its square.
const LARGEST_FLANK: f64 = 10.0;

/// What a report needs that is known before solving.
pub struct Junction {
    request: BridgeRequest,
    /// The coldest is the first, and is the outside. The last is the inside.
    spaces: Vec<Space>,
    u_values: BTreeMap<String, f64>,
    /// What the flanks conduct together, if there are any.
    flanking: Option<f64>,
}

/// The boundaries that have one temperature.
struct Space {
    temperature: f64,
    regions: Vec<usize>,
    /// Of their flows.
    names: BTreeSet<String>,
}

impl Space {
    fn name(&self) -> String {
        Vec::from_iter(self.names.iter().map(String::as_str)).join(" + ")
    }
}

impl Junction {
    /// A scene that asks for a report must suit one. Any other gets one if it suits, and all its boundaries are air.
    pub fn new(mesh: &Mesh, conditions: &Conditions) -> Result<Option<Self>> {
        let scene = mesh.scene();
        let spaces = spaces(mesh, conditions, MOST_SPACES[usize::from(scene.bridge.is_none())]);
        let is_held = mesh.boundaries().into_iter().any(|region| conditions.resistances[region] == Some(0.0));
        if scene.bridge.is_none() && (is_held || spaces.is_err()) {
            return Ok(None);
        }
        let (request, spaces) =
            (scene.bridge.clone().unwrap_or_default(), spaces.map_err(|error| error.at("bridge"))?);
        let side_of = |region: usize| {
            [0, spaces.len() - 1]
                .iter()
                .position(|&space| spaces[space].regions.contains(&region))
                .map(|side| side == 1)
        };
        let [outside, inside] = [0, spaces.len() - 1].map(|space| spaces[space].name());
        let (mut u_values, mut flanking) = (BTreeMap::new(), None);
        for (name, flank) in &request.flanks {
            let transmittance = match flank.transmittance {
                Transmittance::UValue(own) | Transmittance::Psi(own) => own,
                Transmittance::Section(section) => section.u_value(scene, side_of).map_err(|error| {
                    error.at(format!("bridge.flanks.{name}, with `{inside}` inside and `{outside}` outside"))
                })?,
            };
            *flanking.get_or_insert(0.0) += transmittance * flank.extent;
            u_values.extend(
                (!matches!(flank.transmittance, Transmittance::Psi(_)))
                    .then(|| (name.clone(), transmittance)),
            );
        }
        Ok(Some(Self { request, spaces, u_values, flanking }))
    }

    /// Of sizes that were probably given in millimetres.
    pub fn warnings(&self, scene: &Scene) -> Vec<String> {
        let longest_m = scene.longest_m();
        let is_large = |flank: &Flank| {
            let is_area = scene.is_3d && !matches!(flank.transmittance, Transmittance::Psi(_));
            flank.extent > LARGEST_FLANK * longest_m * if is_area { longest_m } else { 1.0 }
        };
        let flanks = self.request.flanks.iter().filter(|(_, flank)| is_large(flank));
        let of_flanks = flanks.map(|(name, _)| {
            format!("bridge.flanks.{name}: it is far larger than the scene; its unit is metres")
        });
        let of_size = (longest_m > LARGEST_M)
            .then(|| format!("size_m: {longest_m} m is very large for a thermal bridge; its unit is metres"));
        of_size.into_iter().chain(of_flanks).collect()
    }

    fn ends(&self) -> [&Space; 2] {
        [&self.spaces[0], &self.spaces[self.spaces.len() - 1]]
    }

    /// The problems to solve after the scene's own. The first has the inner surfaces' other resistance, if there is one. With more
    /// than two spaces, each but the outside then has one in which it alone is warm.
    pub fn cases(&self, own: &Conditions) -> Vec<Conditions> {
        let inner = || self.spaces[1..].iter().flat_map(|space| &space.regions);
        let for_surfaces = self.request.f_rsi_resistance.map(|resistance| {
            let mut conditions = own.clone();
            let is_air = |region: &&usize| {
                own.resistances[**region] != Some(0.0) || self.ends()[1].regions.contains(region)
            };
            inner().filter(is_air).for_each(|&region| conditions.resistances[region] = Some(resistance));
            conditions
        });
        let [cold, warm] = self.ends().map(|space| space.temperature);
        let alone = |space: &Space| {
            let mut conditions = own.clone();
            inner().for_each(|region| {
                conditions.values[*region] = if space.regions.contains(region) { warm } else { cold }
            });
            conditions
        };
        for_surfaces
            .into_iter()
            .chain(self.spaces[1..].iter().filter(|_| self.spaces.len() > 2).map(alone))
            .collect()
    }

    /// Which of the solved problems gives the temperatures of the surfaces.
    pub fn surface_case(&self) -> usize {
        self.request.f_rsi_resistance.is_some().into()
    }

    /// Adds its figures. `solved` has the scene's own problem, and then its [cases](Self::cases).
    pub fn report(&self, solved: &[(Field, Errors)], figures: &mut Figures) {
        let ([outside, inside], count) = (self.ends(), self.spaces.len());
        let difference = inside.temperature - outside.temperature;
        let alone = if count > 2 { &solved[solved.len() + 1 - count..] } else { &solved[..1] };
        // Of each pair, the warmer one is raised, and the other takes the heat.
        let coefficient = |one: usize, other: usize| {
            let flows = alone[one.max(other) - 1].0.flows();
            -self.spaces[one.min(other)].regions.iter().map(|&region| flows[region]).sum::<f64>() / difference
        };
        let row = |one: usize| {
            (0..count)
                .filter(|&other| other != one)
                .map(|other| (self.spaces[other].name(), coefficient(one, other)))
                .collect()
        };
        figures.coupling = Some(Coupling {
            temperatures: self.spaces.iter().map(|space| (space.name(), space.temperature)).collect(),
            coefficients: (0..count).map(|one| (self.spaces[one].name(), row(one))).collect(),
        });
        let errors = alone.iter().flat_map(|(_, errors)| {
            self.spaces.iter().map(|space| space.names.iter().map(|name| errors.flows[name]).sum::<f64>())
        });
        figures.estimated_error.coupling = Some(errors.fold(0.0, f64::max) / difference);

        let field = &solved[self.surface_case()].0;
        let extremes = field.extremes();
        let coldest = inside
            .regions
            .iter()
            .filter_map(|&region| Some(extremes[region]?[0]))
            .min_by(|a, b| a.0.total_cmp(&b.0));
        let (lowest_surface, node) = coldest.unwrap_or_default();
        figures.moisture = Moisture::new(inside.temperature, self.request.humidity, lowest_surface);
        let (through, f_rsi) =
            (coefficient(0, count - 1), (lowest_surface - outside.temperature) / difference);
        let (excess, u_w_per_m2_k) =
            (self.flanking.map(|flanking| through - flanking), self.u_values.clone());
        match field.meshes.fine.position(node)[..] {
            [x, y, z] => {
                figures.bridge_3d = Some(Bridge3d {
                    l3d_w_per_k: through,
                    u_w_per_m2_k,
                    chi_w_per_k: excess,
                    lowest_surface,
                    lowest_surface_at_m: [x, y, z],
                    f_rsi,
                })
            }
            ref at => {
                figures.bridge = Some(Bridge {
                    l2d_w_per_m_k: through,
                    u_w_per_m2_k,
                    psi_w_per_m_k: excess,
                    lowest_surface,
                    lowest_surface_at_m: [at[0], at[1]],
                    f_rsi,
                })
            }
        }
    }
}

fn spaces(mesh: &Mesh, conditions: &Conditions, most: usize) -> Result<Vec<Space>> {
    let (regions, values) = (&mesh.scene().regions, &conditions.values);
    for (region, &value) in regions.iter().zip(values) {
        let is_passive = matches!(region.fill, Fill::Ambient(..)) || value == 0.0;
        require!(is_passive, "its figures mean nothing with a source or a flux, and {} is one", region.place);
    }
    let mut boundaries = Vec::from_iter(
        mesh.boundaries().into_iter().filter(|&region| conditions.resistances[region].is_some()),
    );
    boundaries.sort_by(|&a, &b| values[a].total_cmp(&values[b]));
    let space = |own: &[usize]| Space {
        temperature: values[own[0]],
        regions: own.into(),
        names: own.iter().filter_map(|&region| regions[region].flow.clone()).collect(),
    };
    let spaces = Vec::from_iter(boundaries.chunk_by(|&a, &b| values[a] == values[b]).map(space));
    let temperatures = Vec::from_iter(spaces.iter().map(|space| space.temperature));
    require!(
        (2..=most).contains(&spaces.len()),
        "the boundaries must have at least two temperatures and at most {most}, not {temperatures:?}"
    );
    let names = BTreeSet::from_iter(spaces.iter().map(Space::name));
    require!(names.len() == spaces.len(), "boundaries of different temperatures need different names");
    Ok(spaces)
}
