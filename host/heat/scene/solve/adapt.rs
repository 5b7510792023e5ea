//! Refines a scene's mesh until its solutions are as accurate as the scene asks.

use super::estimate::{Errors, Estimate};
use super::field::Field;
use super::singularities::Singularities;
use super::system::{Conditions, System};
use crate::error::require;
use crate::heat::scene::mesh::{Division, Nested, most_nodes};
use crate::heat::scene::model::Scene;
use crate::heat::scene::probes::Probe;
use crate::heat::steady::{Convergence, Tolerance};
use crate::{Backend, Monitor, Result};
use std::sync::Arc;

/// A round aims this far below the accuracy, so that it is often the last.
const OVERSHOOT: f64 = 1.4;
/// The most by which one round lowers the energy of the misfits, in two and in three dimensions. The nodes then grow about eightfold.
const MOST_GAIN: [f64; 2] = [8.0, 5.0];
/// Refinement ends after this many rounds in which the error has not fallen to this share of the least before.
const PATIENCE: (usize, f64) = (5, 0.9);
/// Refinement stops at this many nodes, unless the scene asks for more than the usual accuracy.
const USUAL_NODES: usize = 1 << 23;

/// One problem that the mesh must suit.
pub struct Case {
    pub conditions: Conditions,
    /// For the response to a sudden change from the datum, one over the time that has passed. It is zero for a steady state.
    pub rate: f64,
}

/// The figures of one round of refinement, for the first case.
#[derive(Clone)]
pub struct Round {
    /// On the coarse and on the fine mesh.
    pub nodes: [usize; 2],
    /// On each, the sum of the magnitudes of the flows.
    pub total_flows: [f64; 2],
    pub errors: Errors,
}

pub struct Adapted {
    pub singularities: Singularities,
    pub probes: Vec<Probe>,
    /// For each case.
    pub fields: Vec<(Field, Errors)>,
    pub rounds: Vec<Round>,
    /// The iterations on the last fine mesh, and the largest error that they left.
    pub convergence: Convergence,
    /// On the coarse and the fine mesh.
    pub systems: [System; 2],
}

/// Ends short of the accuracy if the mesh reaches its limit, or if refining no longer helps.
pub fn adapt(
    (mut division, first): (Division, Nested),
    cases: &[Case],
    (backend, monitor): (&Backend, &Monitor),
    datum: f64,
    tolerance: Tolerance,
) -> Result<Adapted> {
    let layout = division.layout.clone();
    let (scene, mut meshes, mut rounds) = (&layout.scene, first, Vec::new());
    let solve = |meshes, rounds| solve_all(meshes, cases, (backend, monitor), datum, tolerance, rounds);
    let (mut least, mut idle) = (f64::INFINITY, 0);
    let adapted = loop {
        let (adapted, worst) = solve(meshes, rounds)?;
        let share = worst.errors.share();
        (least, idle) = if share < PATIENCE.1 * least { (share, 0) } else { (least, idle + 1) };
        let is_wanted = (share > scene.accuracy && idle < PATIENCE.0) || worst.misfits.total().parts > 2.0;
        let Some(finer) = is_wanted.then(|| refine(&division, &worst)).flatten() else { break adapted };
        (rounds, division) = (adapted.rounds, finer);
        drop((adapted.systems, adapted.fields));
        meshes = Nested::new(&division, 0);
    };
    if scene.halvings == 0 {
        return Ok(adapted);
    }
    let (nodes, most) = (
        division.node_count() as f64 * f64::from(scene.dimensions() as u32 * scene.halvings).exp2(),
        most_nodes(scene),
    );
    require!(
        nodes <= most as f64,
        "halving its elements would make about {nodes:.0} nodes, and the limit is {most}"
    );
    drop((adapted.systems, adapted.fields));
    Ok(solve(Nested::new(&division, scene.halvings), adapted.rounds)?.0)
}

/// A division with more nodes, if one is within the limit.
fn refine(
    division: &Division,
    Estimate { misfits, widespread, errors, worst }: &Estimate,
) -> Option<Division> {
    let (scene, energy) = (&division.layout.scene, misfits.total().energy);
    let gain = |share: f64| {
        let excess = share / scene.accuracy;
        if OVERSHOOT * excess > 1.0 {
            (OVERSHOOT * excess).min(MOST_GAIN[usize::from(scene.is_3d)])
        } else {
            0.0
        }
    };
    let (in_energy, in_degrees) = (gain(*widespread), gain(errors.share_of(errors.temperature)));
    let most = if scene.accuracy < Scene::ACCURACY / 2.0 { most_nodes(scene) } else { USUAL_NODES };
    let is_fit = |finer: &Division| (division.node_count() + 1..=most).contains(&finer.node_count());
    // Where the gains that it wants add no node, or too many, others may do.
    let mut all = [1.0, 1.5, 3.0, 0.7, 0.5]
        .into_iter()
        .map(|more| division.refined(misfits, energy / (more * in_energy), worst / (more * in_degrees)));
    all.find(is_fit)
}

/// Solves each case on both meshes. It gives the estimate of the worst too.
fn solve_all(
    meshes: Nested,
    cases: &[Case],
    (backend, monitor): (&Backend, &Monitor),
    datum: f64,
    tolerance: Tolerance,
    mut rounds: Vec<Round>,
) -> Result<(Adapted, Estimate)> {
    let (meshes, mut convergence) = (Arc::new(meshes), Convergence::default());
    let (singularities, probes) = (Singularities::new(&meshes.coarse), Probe::all(&meshes)?);
    let [coarse, fine] = [&meshes.coarse, &meshes.fine].map(|mesh| System::new(mesh, backend, datum));
    let (mut systems, mut fields, mut worst) = ([coarse?, fine?], Vec::new(), None::<Estimate>);
    for Case { conditions, rate } in cases {
        let solve = |system: &mut System| {
            monitor.check()?;
            if *rate == 0.0 {
                return system.settle(conditions, tolerance);
            }
            system.fill(datum, conditions)?;
            system.step(conditions, (*rate, 1.0), tolerance)
        };
        let [on_coarse, on_fine] = &mut systems;
        let (_, coarse) = solve(on_coarse)?;
        on_fine.start_from(on_coarse, &meshes)?;
        let (solved, fine) = solve(on_fine)?;
        let field = Field::new(&meshes, systems.each_ref(), conditions.clone(), datum, [coarse, fine])?;
        let estimate = field.estimate(&singularities, &probes, 0.0);
        convergence = Convergence {
            iterations: convergence.iterations + solved.iterations,
            error: convergence.error.max(solved.error),
        };
        fields.push((field, estimate.errors.clone()));
        worst = worst.filter(|worst| worst.errors.share() >= estimate.errors.share()).or(Some(estimate));
    }
    let (field, errors) = &fields[0];
    rounds.push(Round {
        nodes: [&meshes.coarse, &meshes.fine].map(|mesh| mesh.node_count()),
        total_flows: field.flows.each_ref().map(|flows| flows.total(meshes.fine.scene())),
        errors: errors.clone(),
    });
    Ok((
        Adapted { singularities, probes, fields, rounds, convergence, systems },
        worst.expect("there is a case"),
    ))
}
