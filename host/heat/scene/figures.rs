//! What a solution says: flows, probes and the balance of energy.

use super::mesh::{Cell, Face, Mesh};
use super::model::{Fill, Source};
use super::signal::Signal;
use serde::Serialize;
use std::collections::BTreeMap;

/// A junction's figures, as ISO 10211 defines them. The inside is the warmer side.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bridge {
    /// L2D: the flow from the inside to the outside, for each degree between them.
    pub l2d_w_per_m_k: f64,
    /// The U-value of each flanking element.
    pub u_w_per_m2_k: BTreeMap<String, f64>,
    /// L2D less each flank's U-value times its length, if there are flanks.
    pub psi_w_per_m_k: Option<f64>,
    /// The lowest temperature of the inner surface.
    pub lowest_surface: f64,
    /// Where that is.
    pub lowest_surface_at_m: [f64; 2],
    /// fRsi: how far that is from the outside's temperature towards the inside's.
    pub f_rsi: f64,
}

/// The results at one moment. Heat is per metre of depth, and positive into the solid.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Each probe's temperature.
    pub probes: BTreeMap<String, f64>,
    /// The flow from each edge, each named shape, and each other shape that gives or takes heat.
    pub heat_flow_w_per_m: BTreeMap<String, f64>,
    /// In a steady state, the sum of the flows over the largest. In a transient run, the heat that
    /// entered and was not stored, over the largest of those amounts.
    pub imbalance: f64,
    /// Of a steady state between two temperatures.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bridge: Option<Bridge>,
    /// Of a transient run.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<Energy>,
}

impl Figures {
    /// The share by which the sum of the flows' magnitudes differs from that on a `coarser` grid.
    /// ISO 10211 judges by this whether a grid is fine enough: see [`Scene::refined`](super::Scene::refined).
    pub fn flow_change(&self, coarser: &Self) -> f64 {
        let [fine, coarse] =
            [self, coarser].map(|f| f.heat_flow_w_per_m.values().map(|w| w.abs()).sum::<f64>());
        (fine - coarse).abs() / fine.max(f64::MIN_POSITIVE)
    }
}

/// Heat since the start of a transient run.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Energy {
    /// What has entered from each edge and shape.
    pub entered_j_per_m: BTreeMap<String, f64>,
    /// What the solid has gained.
    pub stored_j_per_m: f64,
}

/// The part of a solution that the figures need, which is all that leaves the card in a step.
pub struct State<'a> {
    pub mesh: &'a Mesh,
    /// For each region: its temperature, its flux, the power of one of its cells, or else zero.
    pub values: &'a [f64],
    /// Indices on the grid, in order: the cells with faces, and those around probes.
    pub watched: &'a [u32],
    /// Their temperatures above the datum.
    pub excess: &'a [f64],
    pub datum: f64,
}

/// [`State::values`] at a time.
pub fn values(mesh: &Mesh, time_s: f64) -> Vec<f64> {
    values_by(mesh, |signal| signal.at(time_s))
}

/// [`State::values`], with each signal as `read` takes it.
pub fn values_by(mesh: &Mesh, read: impl Fn(&Signal) -> f64) -> Vec<f64> {
    let [width, height] = mesh.scene.cell_m();
    let value = |(fill, &cells): (&Fill, &usize)| match fill {
        Fill::Solid(_, Some(Source::Density(density))) => read(density) * width * height,
        Fill::Solid(_, Some(Source::Power(power))) => read(power) / cells.max(1) as f64,
        fill => fill.signal().map_or(0.0, &read),
    };
    mesh.scene.regions.iter().map(|region| &region.fill).zip(&mesh.counts).map(value).collect()
}

impl Face {
    /// The heat that enters if the cell is `excess` above the datum.
    pub fn inflow(&self, values: &[f64], datum: f64, excess: f64) -> f64 {
        match self.conductance {
            0.0 => values[self.region] * self.length_m,
            conductance => conductance * (values[self.region] - datum - excess),
        }
    }
}

impl State<'_> {
    fn excess(&self, cell: Cell) -> f64 {
        let index = self.mesh.index(cell) as u32;
        self.excess[self.watched.partition_point(|&watched| watched < index)]
    }

    /// Of a watched cell.
    pub fn temperature(&self, cell: Cell) -> f64 {
        self.datum + self.excess(cell)
    }

    pub fn inflow(&self, face: &Face) -> f64 {
        face.inflow(self.values, self.datum, self.excess(face.cell))
    }

    pub fn surface_temperature(&self, face: &Face) -> f64 {
        self.temperature(face.cell) + self.inflow(face) * face.resistance
    }

    /// The heat that enters from each region.
    pub fn flows(&self) -> Vec<f64> {
        let Mesh { scene, counts, faces, .. } = self.mesh;
        let source =
            |region| scene.material(region).map_or(0.0, |_| self.values[region] * counts[region] as f64);
        let mut flows: Vec<f64> = (0..counts.len()).map(source).collect();
        faces.iter().for_each(|face| flows[face.region] += self.inflow(face));
        flows
    }

    /// The flow below which the rounding of temperatures is all that flows.
    pub fn least_flow(&self) -> f64 {
        let gross = |face: &Face| face.conductance * self.excess(face.cell).abs();
        1e-8 * self.mesh.faces.iter().map(gross).sum::<f64>()
    }
}

/// Sums an amount for each region under the names of their flows.
pub fn by_name(mesh: &Mesh, amounts: &[f64]) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    for (region, amount) in mesh.scene.regions.iter().zip(amounts) {
        if let Some(name) = &region.flow {
            *sums.entry(name.clone()).or_insert(0.0) += amount;
        }
    }
    sums
}

/// The largest magnitude, and at least `least`.
pub fn largest(amounts: impl IntoIterator<Item = f64>, least: f64) -> f64 {
    amounts.into_iter().map(f64::abs).fold(least.max(f64::MIN_POSITIVE), f64::max)
}

/// The magnitude of the sum over [`largest`].
pub fn imbalance(amounts: &[f64], least: f64) -> f64 {
    amounts.iter().sum::<f64>().abs() / largest(amounts.iter().copied(), least)
}
