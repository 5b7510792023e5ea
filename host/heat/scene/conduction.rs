//! A scene's temperatures: its steady state, or its course through time.

use super::bridge::Junction;
use super::figures::{Energy, EstimatedError, Figures, Surface, by_name, imbalance};
use super::mesh::{Division, Mesh, Nested, flaws};
use super::model::Scene;
use super::probes::Probe;
use super::solve::{Adapted, Case, Conditions, Course, Errors, Field, Round, Singularities, adapt};
use crate::error::require;
use crate::heat::steady::{Convergence, Tolerance};
use crate::{Backend, Error, Monitor, Result};
use std::collections::BTreeMap;

/// The default error of a steady state's equations, over its greatest distance from the datum.
const STEADY_TOLERANCE: Tolerance = Tolerance::Relative(1e-6);
/// The mesh of a transient run aims at this share of the accuracy. The problems that it is fitted to are not quite the run's, and the
/// steps need a share too.
const FOR_A_RUN: f64 = 0.6;

/// A scene's temperatures on a backend.
pub struct Conduction {
    pub(super) scene: Scene,
    /// The scene's own field and its errors, and then those of its junction's cases. A transient run finds its errors on demand.
    pub(super) solved: Vec<(Field, Errors)>,
    pub(super) junction: Option<Junction>,
    /// How its mesh was refined.
    pub(super) rounds: Vec<Round>,
    course: Option<Course>,
    singularities: Singularities,
    probes: Vec<Probe>,
    convergence: Convergence,
    warnings: Vec<String>,
}

impl Conduction {
    /// Solves for the steady state, with every value that varies as it is at time 0. It refines its mesh until the figures have the
    /// scene's [accuracy](Scene::with_accuracy), or else [warns](Self::warnings).
    ///
    /// On that mesh no node is out by more than `tolerance` degrees, by default a millionth of the range of temperatures, and the flows
    /// balance to 1e-5 of the largest.
    pub fn steady(scene: &Scene, backend: &Backend, tolerance: Option<f64>) -> Result<Self> {
        Self::watched_steady(scene, backend, tolerance, &Monitor::default())
    }

    /// The start of the scene's transient run, which [`Self::step`] takes on.
    pub fn transient(scene: &Scene, backend: &Backend) -> Result<Self> {
        Self::watched_transient(scene, backend, &Monitor::default())
    }

    pub(crate) fn watched_steady(
        scene: &Scene,
        backend: &Backend,
        tolerance: Option<f64>,
        monitor: &Monitor,
    ) -> Result<Self> {
        require!(tolerance.is_none_or(|degrees| degrees > 0.0), "the tolerance must be positive");
        let (first, mut warnings) = first_meshes(&Scene { transient: None, ..scene.clone() })?;
        let (mesh, conditions) = (first.1.coarse.clone(), Conditions::at(scene, 0.0));
        flaws::require_anchors(&mesh)?;
        for region in scene
            .regions
            .iter()
            .filter(|region| region.fill.signal().is_some_and(|signal| signal.step_s().is_finite()))
        {
            warnings.push(format!("{}: the steady state takes its value at time 0", region.place));
        }
        let junction = Junction::new(&mesh, &conditions)?;
        warnings.extend(junction.iter().flat_map(|junction| junction.warnings(scene)));
        let more = junction.iter().flat_map(|junction| junction.cases(&conditions));
        let cases = Vec::from_iter(
            [conditions.clone()].into_iter().chain(more).map(|conditions| Case { conditions, rate: 0.0 }),
        );
        let tolerance = tolerance.map_or(STEADY_TOLERANCE, Tolerance::Absolute);
        let Adapted { singularities, probes, fields, rounds, convergence, .. } =
            adapt(first, &cases, (backend, monitor), datum(&mesh), tolerance)?;
        let mut own =
            Self { junction, convergence, ..Self::new(fields, (singularities, probes), rounds, warnings) };
        let worst =
            own.solved.iter().map(|(_, errors)| errors).max_by(|a, b| a.share().total_cmp(&b.share()));
        own.warnings.extend(worst.and_then(|errors| own.shortfall(errors, "the mesh can do no better")));
        Ok(own)
    }

    pub(crate) fn watched_transient(scene: &Scene, backend: &Backend, monitor: &Monitor) -> Result<Self> {
        let plan = scene.transient.ok_or_else(|| Error::Input("the scene has no `transient`".into()))?;
        let (first, mut warnings) =
            first_meshes(&Scene { accuracy: FOR_A_RUN * scene.accuracy, ..scene.clone() })?;
        let mesh = first.1.coarse.clone();
        for material in mesh.materials() {
            require!(
                material.capacity.is_some(),
                "materials.{}: a transient run needs `density` and `heat_capacity`",
                material.name
            );
        }
        for (place, signal) in
            scene.regions.iter().filter_map(|region| Some((&region.place, region.fill.signal()?)))
        {
            warnings.extend(
                signal.warnings(plan.duration_s, plan.steps).map(|warning| format!("{place}: {warning}")),
            );
        }
        if plan.initial.is_none() {
            flaws::require_anchors(&mesh).map_err(|error| error.at("transient: without `initial`"))?;
        }
        let datum = datum(&mesh);
        let Adapted { singularities, probes, fields, rounds, systems, .. } =
            adapt(first, &Course::cases(scene, plan, datum), (backend, monitor), datum, STEADY_TOLERANCE)?;
        let mut course = Course::new(plan, &fields[0].0.meshes, systems, backend, datum)?;
        let solved = vec![(course.restart(STEADY_TOLERANCE)?, Errors::default())];
        Ok(Self {
            scene: scene.clone(),
            course: Some(course),
            ..Self::new(solved, (singularities, probes), rounds, warnings)
        })
    }

    fn new(
        solved: Vec<(Field, Errors)>,
        (singularities, probes): (Singularities, Vec<Probe>),
        rounds: Vec<Round>,
        mut warnings: Vec<String>,
    ) -> Self {
        let meshes = &solved[0].0.meshes;
        warnings.extend(singularities.warnings(&meshes.coarse));
        let (scene, convergence) = (meshes.coarse.scene().clone(), Convergence::default());
        Self {
            scene,
            solved,
            junction: None,
            rounds,
            course: None,
            singularities,
            probes,
            convergence,
            warnings,
        }
    }

    /// A warning if errors are larger than the scene allows.
    fn shortfall(&self, errors: &Errors, cause: &str) -> Option<String> {
        let accuracy = self.scene.accuracy;
        (errors.share() > accuracy).then(|| {
            format!(
                "accuracy: flows may be out by {:.2}% and temperatures by {:.1e} degrees, where the aim is {}% and {:.1e}; {cause}",
                100.0 * errors.flow_share,
                errors.temperature,
                (100.0 * accuracy) as f32,
                accuracy / 2.0 * errors.span
            )
        })
    }

    /// Goes back to the start of a transient run.
    #[cfg(feature = "window")]
    pub(super) fn restart(&mut self) -> Result<()> {
        if let Some(course) = &mut self.course {
            self.solved[0].0 = course.restart(STEADY_TOLERANCE)?;
        }
        Ok(())
    }

    /// Takes the next step of a transient run. Returns false if there was none left. The last step may add a [warning](Self::warnings).
    pub fn step(&mut self) -> Result<bool> {
        let Some(course) = self.course.as_mut().filter(|course| course.steps_left() > 0) else {
            return Ok(false);
        };
        (self.solved[0].0, self.convergence) = (course.step()?, course.convergence);
        if course.steps_left() == 0 {
            let [of_mesh, all] = course.errors(&self.solved[0].0, &self.singularities, &self.probes);
            let cause = if 2.0 * of_mesh.share() < all.share() {
                "most of that is from the steps, so shorten `step_s`"
            } else {
                "most of that is from the mesh"
            };
            self.warnings
                .extend(self.shortfall(&all, cause).filter(|warning| !self.warnings.contains(warning)));
        }
        Ok(true)
    }

    pub(super) fn steps_left(&self) -> u64 {
        self.course.as_ref().map_or(0, Course::steps_left)
    }

    pub(super) fn field(&self) -> &Field {
        &self.solved[0].0
    }

    /// The scene.
    pub fn scene(&self) -> &Scene {
        &self.scene
    }

    /// Changes the [slices](Scene::with_slices) that its pictures show.
    pub fn set_slices(&mut self, slices: &[(usize, f64)]) -> Result<()> {
        self.scene.with_slices(slices).map(|scene| self.scene = scene)
    }

    /// How far a transient run has come.
    pub fn time_s(&self) -> Option<f64> {
        self.course.as_ref().map(Course::time_s)
    }

    /// What in the scene is probably not as it was meant, and whether the figures lack their accuracy.
    pub fn warnings(&self) -> &[String] {
        &self.warnings
    }

    /// The nodes of its finest mesh.
    pub fn nodes(&self) -> usize {
        self.field().fine.len()
    }

    /// The solver's iterations on that mesh so far.
    pub fn iterations(&self) -> usize {
        self.convergence.iterations
    }

    /// An estimate of the largest error that a solve has left at any node, in degrees. What the size of the elements and the steps
    /// costs is not in it: [`Figures::estimated_error`] has all.
    pub fn error(&self) -> f64 {
        self.convergence.error
    }

    pub(super) fn probes(&self) -> impl Iterator<Item = f64> {
        self.probes.iter().map(|probe| self.field().at_probe(probe))
    }

    pub(super) fn flows(&self) -> BTreeMap<String, f64> {
        by_name(&self.scene, &self.field().flows())
    }

    /// The probes, the flows and what follows from them.
    pub fn figures(&self) -> Figures {
        let (flows, energy, is_3d) =
            (self.flows(), self.course.as_ref().map(Course::energy), self.scene.is_3d);
        let amounts: Vec<f64> = match &energy {
            Some(energy) => energy.entered_j.values().copied().chain([-energy.stored_j]).collect(),
            None => flows.values().copied().collect(),
        };
        let (heat_flow_w_per_m, heat_flow_w) =
            if is_3d { (BTreeMap::new(), flows) } else { (flows, BTreeMap::new()) };
        let mut figures = Figures {
            probes: self.scene.probes.keys().cloned().zip(self.probes()).collect(),
            heat_flow_w_per_m,
            heat_flow_w,
            surfaces: self.surfaces(),
            estimated_error: self.estimated_error(),
            imbalance: imbalance(&amounts, self.field().flows[1].least * self.time_s().unwrap_or(1.0)),
            energy: energy
                .clone()
                .filter(|_| !is_3d)
                .map(|own| Energy { entered_j_per_m: own.entered_j, stored_j_per_m: own.stored_j }),
            energy_3d: energy.filter(|_| is_3d),
            bridge: None,
            bridge_3d: None,
            coupling: None,
            moisture: None,
        };
        self.junction.iter().for_each(|junction| junction.report(&self.solved, &mut figures));
        figures
    }

    fn estimated_error(&self) -> EstimatedError {
        let now =
            self.course.as_ref().map(|course| course.errors(self.field(), &self.singularities, &self.probes));
        let Errors { temperature, field, flows, flow_share, .. } =
            now.map_or_else(|| self.solved[0].1.clone(), |[_, all]| all);
        let temperature =
            self.solved.iter().map(|(_, errors)| errors.temperature).fold(temperature, f64::max)
                + self.error();
        EstimatedError {
            temperature,
            field: temperature.max(field + self.error()),
            heat_flow: flows,
            heat_flow_share: flow_share,
            coupling: None,
        }
    }

    fn surfaces(&self) -> BTreeMap<String, Surface> {
        let mut all = BTreeMap::new();
        for (region, extremes) in self.scene.regions.iter().zip(self.field().extremes()) {
            let Some((name, [(lowest, node), (highest, _)])) = region.flow.clone().zip(extremes) else {
                continue;
            };
            let own = Surface { lowest, lowest_at_m: self.field().meshes.fine.position(node), highest };
            let known = all.entry(name).or_insert(own.clone());
            *known = Surface {
                highest: highest.max(known.highest),
                ..if lowest < known.lowest { own } else { known.clone() }
            };
        }
        all
    }
}

/// The scene's first division with its meshes, and what is doubtful in it.
fn first_meshes(scene: &Scene) -> Result<((Division, Nested), Vec<String>)> {
    let division = Division::new(scene)?;
    let meshes = Nested::new(&division, 0);
    require!(
        meshes.coarse.materials().next().is_some(),
        "nothing is solid: the shapes leave none of any material"
    );
    let warnings = scene.warnings.iter().cloned().chain(flaws::warnings(&meshes.coarse)).collect();
    Ok(((division, meshes), warnings))
}

/// The middle of the temperatures that a scene starts with.
fn datum(mesh: &Mesh) -> f64 {
    let (scene, Conditions { values, resistances }) = (mesh.scene(), Conditions::at(mesh.scene(), 0.0));
    let given = mesh
        .boundaries()
        .into_iter()
        .filter(|&region| resistances[region].is_some())
        .map(|region| values[region]);
    let all = given.chain(scene.transient.and_then(|plan| plan.initial));
    let [low, high] =
        all.fold([f64::MAX, f64::MIN], |[low, high], degrees| [low.min(degrees), high.max(degrees)]);
    low.midpoint(high)
}
