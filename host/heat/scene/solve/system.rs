//! A mesh's equations in a backend's memory: the only part of a scene that runs passes.
//!
//! Coefficients are divided by a typical conductance, so their own size never matters to f32.

use super::tables::Tables;
use crate::heat::scene::figures::{by_name, largest};
use crate::heat::scene::mesh::{Contact, Mesh, Nested};
use crate::heat::scene::model::{Fill, Scene, Source};
use crate::heat::scene::signal::Signal;
use crate::heat::steady::{Aggregation, Convergence, Graph, Solver, Tolerance, Workspace};
use crate::{Backend, Result};
use gpu::heat::steady::krylov::Vectors;
use gpu::heat::steady::network::cycle::Invert;
use gpu::heat::steady::network::prisms::{
    self, Anchor, Connect, Gather, Hold, Interpolate, Load, Medium, Prisms, React, Scatter, Selection, Stored,
};
use gpu::heat::steady::{Array, Grid};
use std::sync::Arc;

/// How well a steady state's flows balance, and how little they still move, over the largest.
const FLOW_TOLERANCE: f64 = 2e-6;
/// In two dimensions, elimination alone is quicker than multigrid up to about this many nodes.
const MOST_DIRECT_IN_2D: usize = 50_000;

/// What the regions of a scene do at one moment.
#[derive(Clone)]
pub struct Conditions {
    /// For each region: its temperature, its flux, its source, or else zero.
    pub values: Vec<f64>,
    /// For each region that has a temperature, the surface resistance.
    pub resistances: Vec<Option<f64>>,
}

impl Conditions {
    pub fn at(scene: &Scene, time_s: f64) -> Self {
        Self::by(scene, |signal| signal.at(time_s))
    }

    /// With each signal as `read` takes it.
    pub fn by(scene: &Scene, read: impl Fn(&Signal) -> f64) -> Self {
        let fills = || scene.regions.iter().map(|region| &region.fill);
        Self {
            values: fills().map(|fill| fill.signal().map_or(0.0, &read)).collect(),
            resistances: fills().map(Fill::resistance).collect(),
        }
    }

    fn is_held(&self, contact: &Contact) -> bool {
        self.resistances[contact.region as usize] == Some(0.0)
    }

    /// The conductance from a node to the air, or zero.
    pub fn film(&self, contact: &Contact) -> f64 {
        self.resistances[contact.region as usize]
            .filter(|&own| own > 0.0)
            .map_or(0.0, |resistance| contact.area_m2 / resistance)
    }

    /// The heat that air or a flux gives to a node that is `excess` above the datum.
    fn inflow(&self, contact: &Contact, datum: f64, excess: f64) -> f64 {
        let (value, resistance) =
            (self.values[contact.region as usize], self.resistances[contact.region as usize]);
        if resistance.is_none() {
            value * contact.area_m2
        } else {
            self.film(contact) * (value - datum - excess)
        }
    }
}

/// The heat that enters from each region.
#[derive(Clone, Default)]
pub struct Flows {
    pub of_regions: Vec<f64>,
    /// The flow below which the rounding of temperatures is all that flows.
    pub least: f64,
}

impl Flows {
    /// The sum of the magnitudes of the named flows.
    pub fn total(&self, scene: &Scene) -> f64 {
        by_name(scene, &self.of_regions).values().map(|flow| flow.abs()).sum()
    }
}

pub struct System {
    workspace: Workspace,
    model: Model,
    /// With the rate and the resistances that it is for.
    solver: Option<(Solver<Aggregation>, f64, Vec<Option<f64>>)>,
}

/// A mesh, its arrays in the workspace, and the conditions that were last set.
struct Model {
    mesh: Arc<Mesh>,
    prisms: Prisms,
    graph: Graph,
    vectors: Vectors,
    load: Array<f64>,
    /// Where an implicit step starts.
    start: Array<f64>,
    /// The nodes that have contacts.
    surface: Selection,
    /// Room for those of them that are held.
    held: Selection,
    /// The unit of conductance.
    scale: f64,
    /// The temperature at which the solution is zero.
    datum: f64,
    conditions: Conditions,
}

impl System {
    /// Starts at `datum` degrees.
    pub fn new(mesh: &Arc<Mesh>, backend: &Backend, datum: f64) -> Result<Self> {
        let (scene, tables, len) = (mesh.scene(), Tables::new(mesh), mesh.node_count());
        let surface = Vec::from_iter(mesh.contacts.chunk_by(|a, b| a.node == b.node).map(|own| own[0].node));
        let greatest = mesh.materials().map(|material| material.conductivity).fold(0.0, f64::max);
        let (mut workspace, model) = Workspace::new(backend, |arena| {
            let grid = Grid::of_list(len);
            let [residual, correction, direction] = [(); 3].map(|()| arena.list(grid.elements()));
            let [surface, held] = [(); 2].map(|()| Selection {
                nodes: arena.list(surface.len()),
                values: arena.list(surface.len()),
                len: surface.len() as isize,
            });
            Model {
                mesh: mesh.clone(),
                prisms: tables.lay_out(arena),
                graph: Graph::new(arena, len, tables.link_count()),
                vectors: Vectors {
                    grid,
                    residual,
                    correction,
                    direction,
                    solution: arena.list(grid.elements()),
                },
                load: arena.list(len),
                start: arena.list(if scene.transient.is_some() { len } else { 0 }),
                surface,
                held,
                scale: greatest * if scene.is_3d { scene.longest_m() } else { 1.0 },
                datum,
                conditions: Conditions::at(scene, 0.0),
            }
        })?;
        tables.upload(&mut workspace, model.prisms)?;
        workspace.upload(model.surface.nodes, &surface)?;
        workspace.upload(model.prisms.media, &model.media())?;
        // SAFETY: the arrays were laid out above for this mesh, and its tables are in them.
        unsafe { workspace.run(Connect { prisms: model.prisms, network: model.graph.network })? };
        Ok(Self { workspace, model, solver: None })
    }

    /// Puts all the solid at one temperature. No heat has yet flowed from what is held.
    pub fn fill(&mut self, degrees: f64, conditions: &Conditions) -> Result<Flows> {
        let Self { workspace, model, .. } = self;
        model.conditions = conditions.clone();
        let (x, len, value) = (model.vectors.solution, model.graph.network.len, degrees - model.datum);
        // SAFETY: the array is this workspace's, and has that length.
        unsafe { workspace.run(prisms::Fill { x, len, value })? };
        let count = model.surface.len as usize;
        Ok(model.sum_flows(&vec![value; count], &vec![0.0; count]))
    }

    /// Starts the fine mesh's solution from the coarse one's.
    pub fn start_from(&mut self, other: &Self, meshes: &Nested) -> Result<()> {
        let (Self { workspace, model, .. }, excess) = (self, other.excess()?);
        let (coarse, parents) =
            workspace.extend(|arena| (arena.list(excess.len()), arena.list(meshes.parents.len())))?;
        workspace.upload(coarse, &excess)?;
        workspace.upload(parents, &meshes.parents)?;
        let (prisms, x, coarse_len) = (model.prisms, model.vectors.solution, meshes.in_fine.len() as isize);
        // SAFETY: the arrays are this workspace's, and the parents are nodes of the coarse mesh.
        unsafe { workspace.run(Interpolate { prisms, x, coarse, parents, coarse_len })? };
        workspace.free(coarse)
    }

    /// Solves for the steady state. Small errors of temperature can be large ones of flow where a metal is held, and may
    /// cancel in the balance. So the flows must also have stopped moving.
    pub fn settle(&mut self, conditions: &Conditions, tolerance: Tolerance) -> Result<(Convergence, Flows)> {
        let mut earlier: Option<Vec<f64>> = None;
        self.solve(conditions, (0.0, 0.0), tolerance, |scene, Flows { of_regions, least }| {
            let flows: Vec<f64> = by_name(scene, of_regions).into_values().collect();
            let allowed = FLOW_TOLERANCE * largest(flows.iter().copied(), *least);
            let still = |earlier: Vec<f64>| earlier.iter().zip(&flows).all(|(a, b)| (a - b).abs() <= allowed);
            earlier.replace(flows.clone()).is_some_and(still) && flows.iter().sum::<f64>().abs() <= allowed
        })
    }

    /// Takes an implicit Euler step of length `1 / rate`. It starts where the last one did, moved by `blend` times the way to
    /// where that ended.
    pub fn step(
        &mut self,
        conditions: &Conditions,
        (rate, blend): (f64, f64),
        tolerance: Tolerance,
    ) -> Result<(Convergence, Flows)> {
        self.solve(conditions, (rate, blend), tolerance, |_, _| true)
    }

    fn solve(
        &mut self,
        conditions: &Conditions,
        (rate, blend): (f64, f64),
        tolerance: Tolerance,
        mut accept: impl FnMut(&Scene, &Flows) -> bool + Send,
    ) -> Result<(Convergence, Flows)> {
        let Self { workspace, model, solver } = self;
        model.conditions = conditions.clone();
        let (&Model { prisms, load, start, datum, .. }, x) = (&*model, model.vectors.solution);
        workspace.upload(prisms.media, &model.media())?;
        // SAFETY: the arrays are this workspace's. A scene that takes steps has room for their start.
        unsafe { workspace.run(Load { prisms, x, start, load, rate, blend })? };
        model.add(workspace, load, |contact| conditions.inflow(contact, datum, 0.0))?;
        let kept = solver
            .take()
            .filter(|(_, own_rate, resistances)| (*own_rate, resistances) == (rate, &conditions.resistances));
        let own = match kept {
            Some((own, ..)) => model.hold(workspace).map(|()| own)?,
            None => model.solver(workspace, rate)?,
        };
        let (own, mut flows) =
            (&mut solver.insert((own, rate, conditions.resistances.clone())).0, Flows::default());
        let accept = |workspace: &mut Workspace| {
            flows = model.flows(workspace)?;
            Ok(accept(model.mesh.scene(), &flows))
        };
        // SAFETY: the solver was made in this workspace.
        Ok((unsafe { own.solve(workspace, tolerance, accept)? }, flows))
    }

    /// The heat in the solid, above what it has at the datum.
    pub fn stored(&mut self) -> Result<f64> {
        let Model { prisms, vectors, scale, .. } = self.model;
        // SAFETY: as in `fill`.
        Ok(unsafe { self.workspace.run(Stored { prisms, x: vectors.solution })? }.sum * scale)
    }

    /// Each node's temperature above the datum.
    pub fn excess(&self) -> Result<Vec<f64>> {
        self.workspace.download(self.model.vectors.solution, self.model.mesh.node_count())
    }
}

impl Model {
    /// The heat that arises in a cubic metre of a region.
    fn source(&self, region: usize) -> f64 {
        let (value, volume) = (self.conditions.values[region], self.mesh.volumes[region]);
        match self.mesh.scene().regions[region].fill {
            Fill::Solid(_, Some(Source::Density(_))) => value,
            Fill::Solid(_, Some(Source::Power(_))) if volume > 0.0 => value / volume,
            _ => 0.0,
        }
    }

    fn media(&self) -> Vec<Medium> {
        let medium = |region: usize| {
            self.mesh.scene().material(region).map_or(Medium::default(), |material| Medium {
                conductivity: material.conductivity / self.scale,
                capacity: material.capacity.unwrap_or(0.0) / self.scale,
                source: self.source(region) / self.scale,
            })
        };
        (0..self.mesh.volumes.len()).map(medium).collect()
    }

    /// The contacts of each node of the surface.
    fn contacts(&self) -> impl Iterator<Item = &[Contact]> {
        self.mesh.contacts.chunk_by(|a, b| a.node == b.node)
    }

    /// Adds a term for each contact to its node of an array.
    fn add(&self, workspace: &mut Workspace, to: Array<f64>, term: impl Fn(&Contact) -> f64) -> Result<()> {
        let terms =
            Vec::from_iter(self.contacts().map(|own| own.iter().map(&term).sum::<f64>() / self.scale));
        workspace.upload(self.surface.values, &terms)?;
        // SAFETY: the arrays are this workspace's, and the nodes are the mesh's and all different.
        unsafe { workspace.run(Scatter { selection: self.surface, to }).map(drop) }
    }

    /// The mean over a node's held contacts, by their areas.
    fn held_mean(&self, contacts: &[Contact], value: impl Fn(usize) -> f64) -> Option<f64> {
        let held = || contacts.iter().filter(|contact| self.conditions.is_held(contact));
        let area_m2 = held().map(|contact| contact.area_m2).reduce(|a, b| a + b)?;
        Some(held().map(|contact| contact.area_m2 / area_m2 * value(contact.region as usize)).sum())
    }

    fn hold(&self, workspace: &mut Workspace) -> Result<()> {
        let excess = |own: &[Contact]| {
            Some((own[0].node, self.held_mean(own, |region| self.conditions.values[region] - self.datum)?))
        };
        let (nodes, values): (Vec<u32>, Vec<f64>) = self.contacts().filter_map(excess).unzip();
        workspace.upload(self.held.nodes, &nodes)?;
        workspace.upload(self.held.values, &values)?;
        let selection = Selection { len: nodes.len() as isize, ..self.held };
        // SAFETY: as in `add`.
        unsafe {
            workspace.run(Hold { selection, network: self.graph.network, x: self.vectors.solution }).map(drop)
        }
    }

    /// Completes the network for a rate and the present resistances. It replaces any earlier solver in the workspace.
    fn solver(&self, workspace: &mut Workspace, rate: f64) -> Result<Solver<Aggregation>> {
        let (network, most_direct) =
            (self.graph.network, if self.mesh.scene().is_3d { 0 } else { MOST_DIRECT_IN_2D });
        workspace.shrink()?;
        // SAFETY: the arrays were laid out for the mesh, and the network has its links.
        unsafe {
            workspace.run(Anchor { prisms: self.prisms, anchor: network.anchor, rate })?;
            self.add(workspace, network.anchor, |contact| self.conditions.film(contact))?;
            workspace.run(Invert { network })?;
            self.hold(workspace)?;
            Ok(Solver::new(
                Aggregation::new(workspace, self.graph, (self.vectors, self.load), most_direct)?,
                1.0,
            ))
        }
    }

    fn flows(&self, workspace: &mut Workspace) -> Result<Flows> {
        let (&Self { surface: selection, load, .. }, x, count) =
            (self, self.vectors.solution, self.surface.len as usize);
        // SAFETY: as in `add`.
        unsafe { workspace.run(Gather { selection, x })? };
        let excess = workspace.download(selection.values, count)?;
        // SAFETY: as in `add`.
        unsafe { workspace.run(React { selection, network: self.graph.network, x, load })? };
        Ok(self.sum_flows(&excess, &workspace.download(selection.values, count)?))
    }

    /// From the temperature of each node of the surface, and the heat that it takes to hold it.
    fn sum_flows(&self, excess: &[f64], reactions: &[f64]) -> Flows {
        let mut of_regions = Vec::from_iter(
            self.mesh.volumes.iter().enumerate().map(|(region, volume)| self.source(region) * volume),
        );
        let mut gross = 0.0;
        for ((contacts, &excess), reaction) in self.contacts().zip(excess).zip(reactions) {
            for contact in contacts {
                let region = contact.region as usize;
                let held = self.held_mean(contacts, |other| f64::from(other == region));
                of_regions[region] += self.conditions.inflow(contact, self.datum, excess)
                    + held.unwrap_or(0.0) * reaction * self.scale;
                gross +=
                    excess.abs() * held.map_or(self.conditions.film(contact).min(self.scale), |_| self.scale);
            }
        }
        Flows { of_regions, least: 1e-8 * gross }
    }
}
