//! A scene's solutions, as the flags of `heat` ask, and the summaries of a scene and of the plate.

use crate::error::require;
use crate::heat::{ColourMap, Conduction, Figures, Isotherms, Relaxation, Scene, SteadyPlate, Style};
use crate::{Backend, Monitor, Output, Result, files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The plate's sweeps, unless a flag says otherwise.
pub const SWEEPS: u64 = 50;

/// A scene, and how it is to be solved.
pub struct Study {
    pub scene: Scene,
    /// With `--refine`, the scene as it was given.
    coarse: Option<Scene>,
    pub is_transient: bool,
}

impl Study {
    pub fn new(mut scene: Scene, cell_m: Option<f64>, refines: bool, is_steady: bool) -> Result<Self> {
        if let Some(cell_m) = cell_m {
            scene = scene.with_cell(cell_m).map_err(|error| error.at("--cell"))?;
        }
        let refined = refines.then(|| scene.refined().map_err(|error| error.at("--refine"))).transpose()?;
        let coarse = refined.map(|refined| std::mem::replace(&mut scene, refined));
        Ok(Self { is_transient: !is_steady && scene.steps().is_some(), scene, coarse })
    }

    /// The figures of the coarser scene, which the monitor follows, and the scene itself before any step in time.
    pub fn start(
        &self,
        backend: &Backend,
        tolerance: Option<f64>,
        monitor: &Monitor,
    ) -> Result<(Option<Figures>, Conduction)> {
        let start = |scene| match self.is_transient {
            true => Conduction::transient(scene, backend),
            false => Conduction::steady(scene, backend, tolerance),
        };
        let finish =
            |mut conduction: Conduction| conduction.run(None, monitor).map(|()| conduction.figures());
        let before = self.coarse.as_ref().map(|coarse| start(coarse).and_then(finish)).transpose()?;
        Ok((before, start(&self.scene)?))
    }
}

pub struct SceneSummary<'a> {
    pub conduction: &'a Conduction,
    /// With `--refine`, the figures of the coarser grid.
    pub before: Option<Figures>,
    pub backend: &'a Backend,
    pub elapsed: Duration,
    pub paths: &'a [PathBuf],
}

impl SceneSummary<'_> {
    pub fn json(&self) -> Value {
        let (conduction, scene, figures) =
            (self.conduction, self.conduction.scene(), self.conduction.figures());
        let mut report = json!(figures);
        if let Some(before) = &self.before {
            let mut moved = difference(&report, &json!(before));
            moved.as_object_mut().map(|moved| moved.shift_remove("imbalance"));
            report["refinement"] =
                json!({ "change": moved, "total_flow_change": figures.flow_change(before) });
        }
        if let Some(time_s) = conduction.time_s() {
            (report["time_s"], report["steps"]) = (json!(time_s), json!(scene.steps()));
        }
        let run = [
            ("cells", json!(scene.cells())),
            ("cell_m", json!(scene.cell_m())),
            ("solver", json!({ "iterations": conduction.iterations(), "error": conduction.error() })),
            ("warnings", json!(conduction.warnings())),
            ("backend", json!(self.backend.kind())),
            ("device", json!(self.backend.name())),
            ("seconds", json!(self.elapsed.as_secs_f64())),
            ("outputs", self.paths.iter().map(|path| path.to_string_lossy()).collect()),
        ];
        run.into_iter().for_each(|(key, value)| report[key] = value);
        report
    }
}

/// `now - before`, for each number in a tree.
fn difference(now: &Value, before: &Value) -> Value {
    match now {
        Value::Object(now) => now.iter().map(|(key, now)| (key, difference(now, &before[key]))).collect(),
        Value::Array(now) => now.iter().enumerate().map(|(i, now)| difference(now, &before[i])).collect(),
        _ => json!(now.as_f64().zip(before.as_f64()).map(|(now, before)| now - before)),
    }
}

pub fn plate_summary(
    relaxation: &Relaxation,
    steady: Option<&SteadyPlate>,
    seconds: f64,
    paths: &[PathBuf],
) -> Result<Value> {
    let (plate, sweeps, backend) = (relaxation.plate(), relaxation.sweeps(), relaxation.backend());
    let (temperature, paths) =
        (relaxation.statistics()?, Vec::from_iter(paths.iter().map(|path| path.to_string_lossy())));
    Ok(json!({
        "width": plate.width(),
        "height": plate.height(),
        "sweeps": sweeps,
        "solver": steady.map(|steady| json!({ "iterations": steady.iterations, "error": steady.error })),
        "temperature": temperature,
        "backend": backend.kind(),
        "device": backend.name(),
        "seconds": seconds,
        "outputs": paths,
    }))
}

/// What the flags of a picture change in a style.
pub fn restyled(
    mut style: Style,
    colours: Option<ColourMap>,
    range: Option<[f32; 2]>,
    isotherms: Option<Isotherms>,
    scale: Option<bool>,
) -> Result<Style> {
    if let Some(map) = colours {
        style = style.with_colours(map);
    }
    if let Some([low, high]) = range {
        style = style.with_range(low, high)?;
    }
    if let Some(isotherms) = isotherms {
        style = style.with_isotherms(isotherms)?;
    }
    Ok(scale.map_or(style, |scale| style.with_scale(scale)))
}

/// Refuses a name that cannot be an output of a scene, or without one of the plate.
pub fn check_name(path: &Path, scene: Option<&Scene>, has_history: bool) -> Result<()> {
    let (kind, name) = (files::extension(path), path.display());
    let Some(scene) = scene else {
        require!(matches!(&*kind, "png" | "npy"), "-o {name}: the name must end in .png or .npy");
        return Ok(());
    };
    require!(matches!(&*kind, "png" | "npy" | "csv"), "-o {name}: the name must end in .png, .npy or .csv");
    require!(
        kind != "csv" || has_history,
        "-o {name}: a .csv file is the history of a transient run without --window"
    );
    require!(
        !files::is_among(path, scene.tables()),
        "{name}: the scene reads this file, so it cannot be the output"
    );
    Ok(())
}

/// Writes a history that was recorded earlier.
pub fn write_history(table: &[u8], mut output: Output) -> Result<()> {
    output.write(table).and_then(|()| output.finish())
}
