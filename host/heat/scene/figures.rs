//! What a solution says: flows, probes and the balance of energy.

use super::model::Scene;
use serde::Serialize;
use std::collections::BTreeMap;

/// A junction's figures, as ISO 10211 defines them. The inside is the warmest side, and the outside the coldest.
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

/// The same in three dimensions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Bridge3d {
    /// L3D: the flow from the inside to the outside, for each degree between them.
    pub l3d_w_per_k: f64,
    /// The U-value of each flanking element that has an area.
    pub u_w_per_m2_k: BTreeMap<String, f64>,
    /// L3D less each flank's U-value times its area, or its psi times its length, if there are flanks.
    pub chi_w_per_k: Option<f64>,
    /// The lowest temperature of the inner surface.
    pub lowest_surface: f64,
    /// Where that is.
    pub lowest_surface_at_m: [f64; 3],
    /// fRsi: how far that is from the outside's temperature towards the inside's.
    pub f_rsi: f64,
}

/// How the spaces around a junction exchange heat. A space is all the boundaries that have one temperature, and has their names.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Coupling {
    /// Of each space.
    pub temperatures: BTreeMap<String, f64>,
    /// For each two spaces, the flow from one to the other for each degree between them: in W/(m K), or W/K in three dimensions.
    pub coefficients: BTreeMap<String, BTreeMap<String, f64>>,
}

/// Where the inside's air would wet a junction, as ISO 13788 judges it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Moisture {
    /// The relative humidity of that air, from 0 to 1.
    pub humidity: f64,
    /// The temperature below which it condenses.
    pub dew_point: f64,
    /// The temperature below which its humidity is over 80%, and mould may grow.
    pub mould_point: f64,
    /// Its humidity at the coldest inner surface. Over 1, it condenses there.
    pub surface_humidity: f64,
}

/// The temperatures of the solid where it touches a boundary.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Surface {
    /// The lowest.
    pub lowest: f64,
    /// Where that is.
    pub lowest_at_m: Vec<f64>,
    /// The highest.
    pub highest: f64,
}

/// How far the figures may be from those of the scene as it is drawn.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct EstimatedError {
    /// Of each temperature among the figures, in degrees.
    pub temperature: f64,
    /// Of a temperature anywhere. In three dimensions it is larger, because of the edges of the shapes.
    pub field: f64,
    /// Of each flow, in its own unit. It is infinite if the flow has no limit.
    pub heat_flow: BTreeMap<String, f64>,
    /// The largest of the others, as a share of its flow or of 1% of the largest flow.
    pub heat_flow_share: f64,
    /// Of each coupling coefficient, and so of psi or chi.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coupling: Option<f64>,
}

/// The results at one moment. Heat is positive into the solid, and in two dimensions is per metre of depth.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Figures {
    /// Each probe's temperature.
    pub probes: BTreeMap<String, f64>,
    /// The flow from each edge, each named shape, and each other shape that gives or takes heat. It is empty in three dimensions.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub heat_flow_w_per_m: BTreeMap<String, f64>,
    /// The same in three dimensions. It is empty in two.
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub heat_flow_w: BTreeMap<String, f64>,
    /// For each boundary that touches the solid and is not insulated, by the name of its flow.
    pub surfaces: BTreeMap<String, Surface>,
    /// Of all these figures.
    pub estimated_error: EstimatedError,
    /// In a steady state, the sum of the flows over the largest. In a transient run, the heat that
    /// entered and was not stored, over the largest of those amounts.
    pub imbalance: f64,
    /// Of a steady state between spaces of different temperatures, in two dimensions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub bridge: Option<Bridge>,
    /// The same in three.
    #[serde(rename = "bridge", skip_serializing_if = "Option::is_none")]
    pub bridge_3d: Option<Bridge3d>,
    /// With a bridge.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub coupling: Option<Coupling>,
    /// With a bridge whose inside could be a room.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moisture: Option<Moisture>,
    /// Of a transient run in two dimensions.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub energy: Option<Energy>,
    /// The same in three.
    #[serde(rename = "energy", skip_serializing_if = "Option::is_none")]
    pub energy_3d: Option<Energy3d>,
}

impl Figures {
    /// The flows, in either unit.
    pub(crate) fn flows(&self) -> impl Iterator<Item = (&String, &f64)> {
        self.heat_flow_w_per_m.iter().chain(&self.heat_flow_w)
    }

    /// The share by which the sum of the flows' magnitudes differs from that on a `coarser` grid.
    /// ISO 10211 judges by this whether a grid is fine enough: see [`Scene::refined`](super::Scene::refined).
    pub fn flow_change(&self, coarser: &Self) -> f64 {
        let [fine, coarse] = [self, coarser].map(|f| f.flows().map(|(_, w)| w.abs()).sum::<f64>());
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

/// The same in three dimensions.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Energy3d {
    /// What has entered from each edge and shape.
    pub entered_j: BTreeMap<String, f64>,
    /// What the solid has gained.
    pub stored_j: f64,
}

/// Sums an amount for each region under the names of their flows.
pub fn by_name(scene: &Scene, amounts: &[f64]) -> BTreeMap<String, f64> {
    let mut sums = BTreeMap::new();
    for (region, amount) in scene.regions.iter().zip(amounts) {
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
