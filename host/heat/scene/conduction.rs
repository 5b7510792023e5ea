//! A scene's temperatures: its steady state, or its course through time.

use super::bridge::Junction;
use super::figures::{self, Energy, Figures, State, by_name, imbalance, largest};
use super::mesh::Mesh;
use super::model::{Fill, Scene, Transient};
use super::pieces;
use super::probe::Probe;
use super::signal::Signal;
use super::system::System;
use crate::error::require;
use crate::files::{Output, npy};
use crate::heat::steady::Tolerance;
use crate::{Backend, Error, Result};
use std::f64::consts::FRAC_1_SQRT_2;

/// The default error of a steady state, over its greatest distance from the datum.
const STEADY_TOLERANCE: f64 = 1e-6;
/// How well a steady state's flows balance, and how little they still move, over the largest.
const FLOW_TOLERANCE: f64 = 2e-6;
/// The error of one stage of a step, over the change that it makes.
const STEP_TOLERANCE: f64 = 1e-6;
/// Alexander's two-stage SDIRK method is of second order and L-stable with this diagonal.
const GAMMA: f64 = 1.0 - FRAC_1_SQRT_2;

/// A scene's temperatures on a backend.
pub struct Conduction {
    system: System,
    probes: Vec<Probe>,
    junction: Option<Junction>,
    run: Option<Run>,
    iterations: usize,
    error: f64,
}

/// How far a transient run has come.
struct Run {
    plan: Transient,
    steps: u64,
    /// The heat from each region since the start.
    entered: Vec<f64>,
    /// The heat in the solid at the start, and now.
    stored: [f64; 2],
}

impl Run {
    fn time_s(&self, steps: f64) -> f64 {
        self.plan.duration_s * steps / self.plan.steps as f64
    }
}

impl Conduction {
    /// Solves for the steady state, with every value that varies as it is at time 0.
    ///
    /// No cell is out by more than `tolerance` degrees, by default a millionth of the range of
    /// temperatures, and the flows balance to 1e-5 of the largest.
    pub fn steady(scene: &Scene, backend: &Backend, tolerance: Option<f64>) -> Result<Self> {
        require!(tolerance.is_none_or(|degrees| degrees > 0.0), "the tolerance must be positive");
        let mut mesh = Mesh::new(&Scene { transient: None, ..scene.clone() })?;
        pieces::require_anchors(&mut mesh)?;
        for region in &scene.regions {
            if region.fill.signal().is_some_and(|signal| signal.step_s().is_finite()) {
                mesh.warnings.push(format!("{}: the steady state takes its value at time 0", region.place));
            }
        }
        let junction = Junction::new(&mesh, &figures::values(&mesh, 0.0))?;
        let mut conduction = Self::new(mesh, backend, None, junction)?;
        conduction.settle(tolerance)?;
        Ok(conduction)
    }

    /// The start of the scene's transient run, which [`Self::step`] takes on.
    pub fn transient(scene: &Scene, backend: &Backend) -> Result<Self> {
        let plan = scene.transient.ok_or_else(|| Error::Input("the scene has no `transient`".into()))?;
        let mut mesh = Mesh::new(scene)?;
        for material in mesh.materials() {
            let name = &material.name;
            require!(
                material.capacity.is_some(),
                "materials.{name}: a transient run needs `density` and `heat_capacity`"
            );
        }
        for region in &scene.regions {
            let Some(signal) = region.fill.signal() else { continue };
            mesh.warnings.extend(
                signal
                    .warnings(plan.duration_s, plan.steps)
                    .map(|warning| format!("{}: {warning}", region.place)),
            );
        }
        if plan.initial.is_none() {
            pieces::require_anchors(&mut mesh).map_err(|error| error.at("transient: without `initial`"))?;
        }
        let mut conduction = Self::new(mesh, backend, plan.initial, None)?;
        conduction.restart()?;
        Ok(conduction)
    }

    fn new(mesh: Mesh, backend: &Backend, initial: Option<f64>, junction: Option<Junction>) -> Result<Self> {
        let probes = (mesh.scene.probes.iter())
            .map(|(name, &point)| {
                Probe::new(&mesh, point).map_err(|error| error.at(format!("probes.{name}")))
            })
            .collect::<Result<Vec<_>>>()?;
        let values = figures::values(&mesh, 0.0);
        let watched = probes.iter().flat_map(|probe| probe.cells(&mesh));
        let watched = watched.chain(junction.iter().flat_map(|junction| junction.cells(&mesh, &values)));
        let watched = watched.map(|cell| mesh.index(cell) as u32).collect();
        let given = mesh.faces.iter().filter(|face| face.conductance > 0.0).map(|face| values[face.region]);
        let [low, high] = (given.chain(initial)).fold([f64::MAX, f64::MIN], |[a, b], t| [a.min(t), b.max(t)]);
        let mut system = System::new(mesh, backend, watched, low.midpoint(high))?;
        system.set_values(values)?;
        Ok(Self { system, probes, junction, run: None, iterations: 0, error: 0.0 })
    }

    /// Small errors of temperature can be large ones of flow where a metal is held, and may cancel
    /// in the balance. So the flows must also have stopped moving.
    fn settle(&mut self, tolerance: Option<f64>) -> Result<()> {
        let tolerance = tolerance.map_or(Tolerance::Relative(STEADY_TOLERANCE), Tolerance::Absolute);
        let mut earlier: Option<Vec<f64>> = None;
        let convergence = self.system.solve((0.0, 0.0), tolerance, |state| {
            let flows: Vec<f64> = by_name(state.mesh, &state.flows()).into_values().collect();
            let allowed = FLOW_TOLERANCE * largest(flows.iter().copied(), state.least_flow());
            let still = |earlier: Vec<f64>| earlier.iter().zip(&flows).all(|(a, b)| (a - b).abs() <= allowed);
            earlier.replace(flows.clone()).is_some_and(still) && flows.iter().sum::<f64>().abs() <= allowed
        })?;
        (self.iterations, self.error) = (convergence.iterations, convergence.error);
        Ok(())
    }

    /// Goes back to the start of a transient run.
    pub(super) fn restart(&mut self) -> Result<()> {
        let Some(plan) = self.scene().transient else { return Ok(()) };
        self.system.set_values(figures::values(&self.system.mesh, 0.0))?;
        match plan.initial {
            Some(degrees) => self.system.fill(degrees)?,
            None => self.settle(None)?,
        }
        let (entered, stored) = (vec![0.0; self.scene().regions.len()], [self.system.stored()?; 2]);
        self.run = Some(Run { plan, steps: 0, entered, stored });
        Ok(())
    }

    /// Takes the next step of a transient run. Returns false if there was none left.
    pub fn step(&mut self) -> Result<bool> {
        let Some(run) = self.run.as_mut().filter(|run| run.steps < run.plan.steps) else { return Ok(false) };
        let step_s = run.time_s(1.0);
        let [start_s, end_s] = [0.0, 1.0].map(|end| run.time_s(run.steps as f64 + end));
        let first = figures::values_by(&self.system.mesh, |signal| first_stage(signal, start_s, end_s));
        let last = figures::values(&self.system.mesh, end_s);
        // Each stage is an implicit Euler step of the same length, so both have one operator.
        for (values, blend, weight) in [(first, 1.0, 1.0 - GAMMA), (last, (1.0 - GAMMA) / GAMMA, GAMMA)] {
            self.system.set_values(values)?;
            let stage = ((GAMMA * step_s).recip(), blend);
            let convergence = self.system.solve(stage, Tolerance::Reduction(STEP_TOLERANCE), |_| true)?;
            self.iterations += convergence.iterations;
            self.error = self.error.max(convergence.error);
            let flows = self.system.state().flows();
            run.entered.iter_mut().zip(flows).for_each(|(entered, flow)| *entered += weight * step_s * flow);
        }
        run.steps += 1;
        run.stored[1] = self.system.stored()?;
        Ok(true)
    }

    pub(super) fn steps_left(&self) -> u64 {
        self.run.as_ref().map_or(0, |run| run.plan.steps - run.steps)
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        &self.system.mesh.scene
    }

    /// How far a transient run has come.
    pub fn time_s(&self) -> Option<f64> {
        self.run.as_ref().map(|run| run.time_s(run.steps as f64))
    }

    /// What in the scene is probably not as it was meant.
    pub fn warnings(&self) -> &[String] {
        &self.system.mesh.warnings
    }

    /// The solver's iterations so far.
    pub fn iterations(&self) -> usize {
        self.iterations
    }

    /// An estimate of the largest error that a solve has left in any cell, in degrees. What the size
    /// of the cells and the steps costs is not in it: [`Scene::refined`] shows that.
    pub fn error(&self) -> f64 {
        self.error
    }

    /// The probes, the flows and what follows from them.
    pub fn figures(&self) -> Figures {
        let state = self.system.state();
        let flows = by_name(state.mesh, &state.flows());
        let energy = self.run.as_ref().map(|run| Energy {
            entered_j_per_m: by_name(state.mesh, &run.entered),
            stored_j_per_m: run.stored[1] - run.stored[0],
        });
        let amounts: Vec<f64> = match &energy {
            Some(energy) => {
                energy.entered_j_per_m.values().copied().chain([-energy.stored_j_per_m]).collect()
            }
            None => flows.values().copied().collect(),
        };
        let readings = self.probes.iter().map(|probe| probe.read(&state));
        Figures {
            probes: self.scene().probes.keys().cloned().zip(readings).collect(),
            heat_flow_w_per_m: flows,
            imbalance: imbalance(&amounts, state.least_flow() * self.time_s().unwrap_or(1.0)),
            bridge: self.junction.as_ref().map(|junction| junction.report(&state)),
            energy,
        }
    }

    /// Every cell's temperature, row by row from the top. A held shape and air have their own, and
    /// whatever else is not solid is NaN.
    pub fn temperatures(&mut self) -> Result<Vec<f32>> {
        self.system.temperatures(|state, region| ambient(state, region, f64::INFINITY))
    }

    /// Writes [`Self::temperatures`] as a NumPy array of f32, with the shape (rows, columns).
    pub fn write_npy(&mut self, output: Output) -> Result<()> {
        let [columns, rows] = self.scene().cells();
        npy::write(output, &[rows, columns], &self.temperatures()?)
    }

    /// The temperatures with air as NaN too, and for each cell a number that changes at every outline.
    pub(super) fn drawing(&mut self) -> Result<(Vec<f32>, Vec<u32>)> {
        let temperatures = self.system.temperatures(|state, region| ambient(state, region, 0.0))?;
        let mesh = &self.system.mesh;
        let regions = (0..mesh.grid.height).rev().flat_map(|row| mesh.row(row));
        Ok((temperatures, regions.map(|&region| mesh.scene.kind(region.into()) as u32).collect()))
    }
}

/// The value of a signal in the first stage of a step. The second stage has its value at the end, and this makes
/// their weighted sum its mean over the step, so that the step takes in all of a change, however short. If the
/// signal is linear over the step, that is its value at the first stage's own time, which serves for a slow sine too.
fn first_stage(signal: &Signal, start_s: f64, end_s: f64) -> f64 {
    let step_s = end_s - start_s;
    if signal.is_slow_sine(step_s) {
        return signal.at(start_s + GAMMA * step_s);
    }
    let last = signal.at(end_s);
    last + (signal.mean([start_s, end_s]) - last) / (1.0 - GAMMA)
}

/// A region's temperature, if it has one behind no more than this resistance, or else NaN.
fn ambient(state: &State, region: usize, most_resistance: f64) -> f64 {
    match state.mesh.scene.regions[region].fill {
        Fill::Ambient(_, resistance) if resistance <= most_resistance => state.values[region],
        _ => f64::NAN,
    }
}
