//! Estimates the errors of a field.
//!
//! A figure's error is taken as all that it moved from the coarse mesh to the fine one. For a smooth solution that is far more than
//! is left after extrapolation, and it still holds at the tip of a thin sheet, where the error only halves with the elements.
//! A figure can stay put by chance, so none is judged alone. A flow's share is at least that of the misfits in the energy of the
//! solution, which is the error of a flow between two temperatures. In two dimensions, all temperatures get the largest move of any node.
//!
//! In three, that would take ten times the nodes, for the sake of the last millimetres along each edge of a shape. So the aim holds for
//! the probes and the extremes of the surfaces, whose error is at least the same share of their range, and the field has its own estimate.

use super::field::Field;
use super::misfits::{self, Sums};
use super::singularities::{Near, Singularities};
use super::system::Conditions;
use crate::heat::scene::figures::{by_name, largest};
use crate::heat::scene::mesh::Misfits;
use crate::heat::scene::probes::Probe;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A flow is judged as if it were at least this share of the largest.
const LEAST_FLOW: f64 = 0.01;
/// Interpolation is taken to be out by this share of a misfit. Where the solution is smooth it is far less.
const INTERPOLATION: f64 = 0.25;

/// The estimated errors of one field.
#[derive(Clone, Default)]
pub struct Errors {
    /// Of each probe and each extreme of a surface, in degrees.
    pub temperature: f64,
    /// Of any temperature.
    pub field: f64,
    /// The range of the temperatures, with those of the air.
    pub span: f64,
    /// Of each flow, by its name. It is infinite if the flow has no limit.
    pub flows: BTreeMap<String, f64>,
    /// The largest of the others, as a share of its flow.
    pub flow_share: f64,
}

impl Errors {
    /// The error of temperature, as the share of a flow that would be as bad.
    pub fn share_of(&self, degrees: f64) -> f64 {
        2.0 * degrees / self.span
    }

    /// The worse of the two, to compare with a scene's accuracy.
    pub fn share(&self) -> f64 {
        self.flow_share.max(self.share_of(self.temperature))
    }

    /// Adds errors that have another cause.
    pub fn add(&mut self, field: &Field, degrees: f64, flows: &BTreeMap<String, f64>, typical_flow: f64) {
        (self.temperature, self.field) = (self.temperature + degrees, self.field + degrees);
        flows.iter().for_each(|(name, error)| *self.flows.entry(name.clone()).or_default() += error.abs());
        let bounded = by_name(field.meshes.fine.scene(), &field.flows())
            .into_iter()
            .filter(|(name, _)| self.flows[name].is_finite());
        let bounded = Vec::from_iter(bounded);
        let least = largest(
            [LEAST_FLOW * largest(bounded.iter().map(|(_, flow)| *flow), typical_flow)],
            field.flows[1].least,
        );
        self.flow_share =
            bounded.iter().map(|(name, flow)| self.flows[name] / flow.abs().max(least)).fold(0.0, f64::max);
    }
}

pub struct Estimate {
    pub errors: Errors,
    pub misfits: Misfits,
    /// The share of error that only finer elements everywhere would lower.
    pub widespread: f64,
    /// The largest misfit that the error of temperature counts.
    pub worst: f64,
}

impl Field {
    /// `least_span` is a range of temperatures that it has had before.
    pub fn estimate(&self, singularities: &Singularities, probes: &[Probe], least_span: f64) -> Estimate {
        let (scene, span) = (self.meshes.coarse.scene(), self.span().max(least_span));
        let (misfits, Sums { energy, anywhere, watched }) =
            misfits::find(self, singularities, probes, scene.accuracy / 2.0 * span);

        let Conditions { values, .. } = &self.conditions;
        let drop = |node: u32, region: u32| values[region as usize] - self.datum - self.fine[node as usize];
        let in_films: f64 = self
            .meshes
            .fine
            .contacts
            .iter()
            .map(|own| self.conditions.film(own) * drop(own.node, own.region).powi(2))
            .sum();
        let share = misfits.total().energy / (energy + in_films).max(f64::MIN_POSITIVE);
        let ([coarse, fine], unbounded) = (
            self.flows.each_ref().map(|own| by_name(scene, &own.of_regions)),
            singularities.unbounded(scene),
        );
        let error = |(name, flow): (String, f64)| {
            let error = if unbounded.contains(&*name) {
                f64::INFINITY
            } else {
                (flow - coarse[&name]).abs().max(share * flow.abs())
            };
            (name, error)
        };
        let in_general =
            if scene.is_3d { self.moved_extremes(singularities).max(share * span / 2.0) } else { 0.0 };
        let drift = in_general.max(if watched.moved > watched.misfit { watched.moved } else { 0.0 });
        let [temperature, field] =
            [watched, anywhere].map(|own| in_general.max(own.moved).max(INTERPOLATION * own.misfit));
        let mut errors = Errors {
            temperature,
            field,
            span,
            flows: fine.into_iter().map(error).collect(),
            flow_share: 0.0,
        };
        errors.add(self, 0.0, &BTreeMap::new(), 0.0);
        Estimate {
            widespread: errors.flow_share.max(errors.share_of(drift)),
            errors,
            misfits,
            worst: watched.misfit,
        }
    }

    /// The most by which the lowest or the highest temperature of a surface would change if each node moved again, either way.
    fn moved_extremes(&self, singularities: &Singularities) -> f64 {
        let (mesh, extremes) = (&self.meshes.coarse, self.extremes());
        let contacts =
            mesh.contacts.iter().filter(|own| self.conditions.resistances[own.region as usize] != Some(0.0));
        let beyond = |(node, region): (usize, usize)| {
            let ((plane, own), [(lowest, _), (highest, _)]) = (mesh.place(node), extremes[region]?);
            let degrees = self.at_node(self.meshes.fine.node(2 * plane, self.meshes.in_fine[own as usize]));
            (singularities.near(&[node]) == Near::Nothing)
                .then(|| self.moved[node].abs() - (degrees - lowest).min(highest - degrees))
        };
        contacts.filter_map(|own| beyond((own.node as usize, own.region as usize))).fold(0.0, f64::max)
    }

    /// The range of the temperatures of the surfaces, the air and the solid. It is never quite zero.
    pub fn span(&self) -> f64 {
        let (mesh, Conditions { values, resistances }) = (&self.meshes.coarse, &self.conditions);
        let widen = |[low, high]: [f64; 2], [from, to]: [f64; 2]| [low.min(from), high.max(to)];
        let of_layer = |layer: usize| {
            let solid =
                (0..mesh.plane.columns.len()).filter(|&triangle| mesh.material(triangle, layer).is_some());
            let nodes = solid.flat_map(|triangle| self.meshes.nodes(triangle).into_iter().take(3));
            nodes
                .map(|own| [self.fine[self.meshes.fine.node(2 * layer + 1, own)]; 2])
                .fold([f64::MAX, f64::MIN], widen)
        };
        let solid =
            (0..mesh.layers.len()).into_par_iter().map(of_layer).reduce(|| [f64::MAX, f64::MIN], widen);
        let air = mesh.boundaries().into_iter().filter(|&region| resistances[region].is_some());
        let [low, high] = air.map(|region| [values[region] - self.datum; 2]).fold(solid, widen);
        (high - low).max(1e-6 * high.abs()).max(1e-12 * self.datum.abs()).max(1e-30)
    }
}
