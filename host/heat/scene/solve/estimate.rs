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
use crate::heat::scene::mesh::{Contact, Misfits};
use crate::heat::scene::probes::Probe;
use rayon::prelude::*;
use std::collections::BTreeMap;

/// A flow is judged as if it were at least this share of the largest.
const LEAST_FLOW: f64 = 0.01;
/// The share of error that is left on any mesh, because conductances are kept in f32.
const ROUNDING: f64 = 2e-7;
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
        let (allowed, doubts) =
            (scene.accuracy / 2.0 * span, if scene.is_3d { self.doubts(singularities) } else { Vec::new() });
        let doubted = doubts.iter().filter(|&&(_, degrees)| degrees > allowed / 2.0).map(|&(node, _)| node);
        let (misfits, Sums { energy, anywhere, watched }) =
            misfits::find(self, singularities, (probes, doubted), allowed);
        let share =
            ROUNDING + misfits.total().energy / (energy + self.energy_of_films()).max(f64::MIN_POSITIVE);

        let in_general = if scene.is_3d { share } else { ROUNDING } * span / 2.0;
        let least = largest(doubts.iter().map(|&(_, degrees)| degrees), in_general);
        let [temperature, field] =
            [watched, anywhere].map(|own| least.max(own.moved).max(INTERPOLATION * own.misfit));
        let drift =
            in_general.max(if watched.moved > INTERPOLATION * watched.misfit { watched.moved } else { 0.0 });
        let mut errors = Errors {
            temperature,
            field,
            span,
            flows: self.flow_errors(singularities, share),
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

    /// What the surface resistances add to the energy of the solution.
    fn energy_of_films(&self) -> f64 {
        let drop = |own: &Contact| {
            self.conditions.values[own.region as usize] - self.datum - self.fine[own.node as usize]
        };
        self.meshes.fine.contacts.iter().map(|own| self.conditions.film(own) * drop(own).powi(2)).sum()
    }

    /// `share` is that of the misfits in the energy. The mesh was fitted to the largest flow, so a smaller one that the solution decides is
    /// judged by the geometric mean of the two.
    fn flow_errors(&self, singularities: &Singularities, share: f64) -> BTreeMap<String, f64> {
        let scene = self.meshes.fine.scene();
        let ([coarse, fine], unbounded) = (
            self.flows.each_ref().map(|own| by_name(scene, &own.of_regions)),
            singularities.unbounded(scene),
        );
        let with_temperature = by_name(
            scene,
            &Vec::from_iter(self.conditions.resistances.iter().map(|own| f64::from(own.is_some()))),
        );
        let most = largest(fine.values().copied(), 0.0);
        let error = |name: &String, flow: f64| match unbounded.contains(&**name) {
            true => f64::INFINITY,
            false => (flow - coarse[name])
                .abs()
                .max(with_temperature[name].min(1.0) * share * (flow.abs() * most).sqrt()),
        };
        fine.iter().map(|(name, &flow)| (name.clone(), error(name, flow))).collect()
    }

    /// The nodes of surfaces that could give another lowest or highest temperature, each with by how much and with one of its coarse
    /// nodes. A node could move again, or be out by its misfit.
    fn doubts(&self, singularities: &Singularities) -> Vec<(usize, f64)> {
        let (meshes, extremes) = (&self.meshes, self.extremes());
        let doubt = |contact: &Contact| {
            let (node, region) = (contact.node as usize, contact.region as usize);
            let [(lowest, _), (highest, _)] =
                extremes[region].filter(|_| self.conditions.resistances[region] != Some(0.0))?;
            let (parents, degrees) = (meshes.parents_of(node), self.at_node(node));
            let straight: f64 = parents.iter().map(|&parent| self.fine[meshes.fine_node(parent)] / 4.0).sum();
            let error = (self.fine[node] - straight).abs() + self.mean_move(node).abs();
            let beyond = error - (degrees - lowest).min(highest - degrees);
            (beyond > 0.0 && singularities.near(&parents) == Near::Nothing).then_some((parents[0], beyond))
        };
        meshes.fine.contacts.par_iter().filter_map(doubt).collect()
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
