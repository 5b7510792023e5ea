//! The temperatures and the flows that follow from the solutions on two nested meshes.
//!
//! The error of linear elements falls with the square of their size. So a third of what a figure moves from the coarse mesh
//! to the fine one is still to come, and is added (Richardson's extrapolation, completed between the coarse nodes as by Roache and
//! Knupp, 1993).

use super::system::{Conditions, Flows, System};
use crate::Result;
use crate::heat::scene::mesh::{Nested, Spot};
use crate::heat::scene::probes::Probe;
use rayon::prelude::*;
use std::sync::Arc;

/// A figure's best value, from those on the coarse and the fine mesh.
pub fn extrapolated(coarse: f64, fine: f64) -> f64 {
    fine + (fine - coarse) / 3.0
}

pub struct Field {
    pub meshes: Arc<Nested>,
    pub conditions: Conditions,
    pub datum: f64,
    /// The fine solution, above the datum.
    pub fine: Vec<f64>,
    /// At each coarse node, the fine solution less the coarse one.
    pub moved: Vec<f64>,
    /// On the coarse and on the fine mesh.
    pub flows: [Flows; 2],
}

impl Field {
    /// Reads the solutions of the coarse and the fine system.
    pub fn new(
        meshes: &Arc<Nested>,
        systems: [&System; 2],
        conditions: Conditions,
        datum: f64,
        flows: [Flows; 2],
    ) -> Result<Self> {
        let (mut moved, fine) = (systems[0].excess()?, systems[1].excess()?);
        moved.par_chunks_mut(meshes.in_fine.len()).with_min_len(4).enumerate().for_each(|(plane, coarse)| {
            coarse
                .iter_mut()
                .zip(&meshes.in_fine)
                .for_each(|(own, &twin)| *own = fine[meshes.fine.node(2 * plane, twin)] - *own);
        });
        Ok(Self { meshes: meshes.clone(), conditions, datum, fine, moved, flows })
    }

    /// How far the coarse nodes around a fine one moved.
    pub fn mean_move(&self, node: usize) -> f64 {
        self.meshes.parents_of(node).iter().map(|&parent| self.moved[parent] / 4.0).sum()
    }

    /// The temperature of a fine node.
    pub fn at_node(&self, node: usize) -> f64 {
        self.datum + extrapolated(self.fine[node] - self.mean_move(node), self.fine[node])
    }

    /// The same for each.
    pub fn at_nodes(&self) -> Vec<f64> {
        (0..self.fine.len()).into_par_iter().with_min_len(4096).map(|node| self.at_node(node)).collect()
    }

    /// The temperature at a spot of the solid.
    pub fn at(&self, spot: Spot) -> f64 {
        self.meshes.interpolate(spot, |node| self.at_node(node))
    }

    pub fn at_probe(&self, probe: &Probe) -> f64 {
        match *probe {
            Probe::Solid(spot) => self.at(spot),
            Probe::Ambient(region) => self.conditions.values[region],
        }
    }

    /// The heat that enters from each region.
    pub fn flows(&self) -> Vec<f64> {
        let [coarse, fine] = self.flows.each_ref().map(|flows| &flows.of_regions);
        coarse.iter().zip(fine).map(|(&coarse, &fine)| extrapolated(coarse, fine)).collect()
    }

    /// For each region that touches the solid, the coldest and the warmest fine node there, with their temperatures.
    pub fn extremes(&self) -> Vec<Option<[(f64, usize); 2]>> {
        let mut all = vec![None; self.conditions.values.len()];
        for contact in &self.meshes.fine.contacts {
            let (node, region) = (contact.node as usize, contact.region as usize);
            let is_held = self.conditions.resistances[region] == Some(0.0);
            let own = (if is_held { self.conditions.values[region] } else { self.at_node(node) }, node);
            let [coldest, warmest]: &mut [(f64, usize); 2] = all[region].get_or_insert([own; 2]);
            (*coldest, *warmest) = (
                if own.0 < coldest.0 { own } else { *coldest },
                if own.0 > warmest.0 { own } else { *warmest },
            );
        }
        all
    }
}
