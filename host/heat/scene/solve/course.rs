//! A scene's course through time.
//!
//! Three runs go side by side: on the coarse mesh, on the fine one, and on the coarse one in steps of half the length. The first two
//! give the field and the error of the mesh, and the third that of the steps.

use super::adapt::Case;
use super::estimate::Errors;
use super::field::{Field, extrapolated};
use super::singularities::Singularities;
use super::system::{Conditions, Flows, System};
use crate::heat::scene::figures::{Energy3d, by_name, largest};
use crate::heat::scene::mesh::Nested;
use crate::heat::scene::model::{Scene, Transient};
use crate::heat::scene::probes::Probe;
use crate::heat::scene::signal::Signal;
use crate::heat::steady::{Convergence, Tolerance};
use crate::{Backend, Result};
use std::f64::consts::FRAC_1_SQRT_2;
use std::sync::Arc;

/// The error of one stage of a step, over the change that it makes.
const STEP_TOLERANCE: f64 = 1e-6;
/// Alexander's two-stage SDIRK method is of second order and L-stable with this diagonal.
const GAMMA: f64 = 1.0 - FRAC_1_SQRT_2;
/// The mesh suits what a sudden change has done after this share of the run, or after this many steps if that is later.
const EARLIEST: (f64, f64) = (0.02, 2.0);
/// It suits a varying value after this many of the steps that follow that well. For a sine it is a radian.
const STEPS_OF_A_CHANGE: f64 = 16.0;

pub struct Course {
    plan: Transient,
    meshes: Arc<Nested>,
    datum: f64,
    runs: [Run; 3],
    /// How many have been taken.
    pub steps: u64,
    /// Of the fine mesh's solves since the start.
    pub convergence: Convergence,
    /// How far the coarse nodes and the flows would move with steps of half the length.
    by_steps: (f64, Vec<f64>),
    /// The widest range of temperatures and the largest flow so far. Errors are judged against them.
    greatest: [f64; 2],
}

struct Run {
    system: System,
    /// The steps that it takes for each of the scene's.
    substeps: u64,
    flows: Flows,
    /// The heat from each region since the start.
    entered: Vec<f64>,
    /// The heat in the solid at the start, and now.
    stored: [f64; 2],
}

impl Course {
    /// The problems that a mesh must suit for a run: its start, and the response to its largest changes, early and late.
    pub fn cases(scene: &Scene, plan: Transient, datum: f64) -> Vec<Case> {
        let (mut changes, start) = (Conditions::at(scene, 0.0), Conditions::at(scene, 0.0));
        let mut early_s = EARLIEST.0 * plan.duration_s;
        for (index, region) in scene.regions.iter().enumerate() {
            let Some(signal) = region.fill.signal() else { continue };
            let has_temperature = start.resistances[index].is_some();
            let from = plan
                .initial
                .map_or(start.values[index], |degrees| if has_temperature { degrees } else { 0.0 });
            let [low, high] = signal.range(plan.duration_s).map(|value| value - from);
            changes.values[index] =
                if high >= -low { high } else { low } + if has_temperature { datum } else { 0.0 };
            early_s = early_s.min(STEPS_OF_A_CHANGE * signal.step_s());
        }
        let times_s = [early_s.max(EARLIEST.1 * plan.duration_s / plan.steps as f64), plan.duration_s / 2.0];
        let changes = times_s.map(|time_s| Case { conditions: changes.clone(), rate: time_s.recip() });
        plan.initial
            .is_none()
            .then_some(Case { conditions: start, rate: 0.0 })
            .into_iter()
            .chain(changes)
            .collect()
    }

    /// `systems` are on the coarse and the fine mesh. It must be [restarted](Self::restart) before its first step.
    pub fn new(
        plan: Transient,
        meshes: &Arc<Nested>,
        [coarse, fine]: [System; 2],
        backend: &Backend,
        datum: f64,
    ) -> Result<Self> {
        let runs = [(coarse, 1), (fine, 1), (System::new(&meshes.coarse, backend, datum)?, 2)].map(
            |(system, substeps)| Run {
                system,
                substeps,
                flows: Flows::default(),
                entered: Vec::new(),
                stored: [0.0; 2],
            },
        );
        let (convergence, by_steps) = Default::default();
        Ok(Self {
            plan,
            meshes: meshes.clone(),
            datum,
            runs,
            steps: 0,
            convergence,
            by_steps,
            greatest: [0.0; 2],
        })
    }

    /// Goes back to the start, which may be a steady state with this tolerance.
    pub fn restart(&mut self, tolerance: Tolerance) -> Result<Field> {
        let conditions = Conditions::at(self.meshes.fine.scene(), 0.0);
        for run in &mut self.runs {
            run.flows = run.system.fill(self.plan.initial.unwrap_or(self.datum), &conditions)?;
            if self.plan.initial.is_none() {
                run.flows = run.system.settle(&conditions, tolerance)?.1;
            }
            (run.entered, run.stored) = (vec![0.0; conditions.values.len()], [run.system.stored()?; 2]);
        }
        (self.steps, self.greatest) = (0, [0.0; 2]);
        self.field(conditions)
    }

    pub fn time_s(&self) -> f64 {
        self.plan.duration_s * self.steps as f64 / self.plan.steps as f64
    }

    pub fn steps_left(&self) -> u64 {
        self.plan.steps - self.steps
    }

    pub fn step(&mut self) -> Result<Field> {
        let (scene, Transient { duration_s, steps, .. }) = (self.meshes.fine.scene(), self.plan);
        for (index, run) in self.runs.iter_mut().enumerate() {
            let count = (steps * run.substeps) as f64;
            for step in self.steps * run.substeps..(self.steps + 1) * run.substeps {
                let Convergence { iterations, error } = run.step(
                    scene,
                    [step, step + 1].map(|end| duration_s * end as f64 / count),
                    duration_s / count,
                )?;
                self.convergence.iterations += if index == 1 { iterations } else { 0 };
                self.convergence.error = self.convergence.error.max(error);
            }
        }
        self.steps += 1;
        self.field(Conditions::at(scene, self.time_s()))
    }

    fn field(&mut self, conditions: Conditions) -> Result<Field> {
        let [coarse, fine, quick] = &self.runs;
        let field = Field::new(
            &self.meshes,
            [&coarse.system, &fine.system],
            conditions,
            self.datum,
            [coarse, fine].map(|run| run.flows.clone()),
        )?;
        let moved =
            largest(coarse.system.excess()?.into_iter().zip(quick.system.excess()?).map(|(a, b)| a - b), 0.0);
        self.by_steps = (
            moved,
            coarse.flows.of_regions.iter().zip(&quick.flows.of_regions).map(|(a, b)| a - b).collect(),
        );
        self.greatest = [self.greatest[0].max(field.span()), largest(field.flows(), self.greatest[1])];
        Ok(field)
    }

    /// Of the latest field: those that the mesh causes, and all.
    pub fn errors(&self, field: &Field, singularities: &Singularities, probes: &[Probe]) -> [Errors; 2] {
        let (mut of_mesh, flow) =
            (field.estimate(singularities, probes, self.greatest[0]).errors, self.greatest[1]);
        of_mesh.add(field, 0.0, &Default::default(), flow);
        // After a sudden change the error may only halve with the steps, and is then twice what they move.
        let (mut all, (degrees, flows)) = (of_mesh.clone(), &self.by_steps);
        all.add(
            field,
            2.0 * degrees,
            &by_name(self.meshes.fine.scene(), &Vec::from_iter(flows.iter().map(|own| 2.0 * own))),
            flow,
        );
        [of_mesh, all]
    }

    /// In two dimensions it is that of a metre.
    pub fn energy(&self) -> Energy3d {
        let [coarse, fine, _] = &self.runs;
        let entered = Vec::from_iter(
            coarse.entered.iter().zip(&fine.entered).map(|(&coarse, &fine)| extrapolated(coarse, fine)),
        );
        let [coarse, fine] = [coarse, fine].map(|run| run.stored[1] - run.stored[0]);
        Energy3d {
            entered_j: by_name(self.meshes.fine.scene(), &entered),
            stored_j: extrapolated(coarse, fine),
        }
    }
}

impl Run {
    fn step(&mut self, scene: &Scene, [start_s, end_s]: [f64; 2], step_s: f64) -> Result<Convergence> {
        let (first, last) = (
            Conditions::by(scene, |signal| first_stage(signal, start_s, end_s)),
            Conditions::at(scene, end_s),
        );
        let mut both = Convergence::default();
        // Each stage is an implicit Euler step of the same length, so both have one operator.
        for (conditions, blend, weight) in [(first, 1.0, 1.0 - GAMMA), (last, (1.0 - GAMMA) / GAMMA, GAMMA)] {
            let (own, flows) = self.system.step(
                &conditions,
                ((GAMMA * step_s).recip(), blend),
                Tolerance::Reduction(STEP_TOLERANCE),
            )?;
            both = Convergence {
                iterations: both.iterations + own.iterations,
                error: both.error.max(own.error),
            };
            self.entered
                .iter_mut()
                .zip(&flows.of_regions)
                .for_each(|(entered, flow)| *entered += weight * step_s * flow);
            self.flows = flows;
        }
        self.stored[1] = self.system.stored()?;
        Ok(both)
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
