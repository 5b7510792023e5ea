//! A scene's solutions, as the flags of `heat` ask, and the summaries of a scene and of the plate.

use crate::error::require;
use crate::heat::{ColourMap, Conduction, Figures, Isotherms, Relaxation, Scene, SteadyPlate, Style};
use crate::{Backend, Error, Monitor, Output, Result, files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// The plate's sweeps, unless a flag says otherwise.
pub const SWEEPS: u64 = 50;

/// What the flags ask of a scene.
pub struct Wishes<'a> {
    pub cell_m: Option<f64>,
    pub accuracy: Option<f64>,
    pub slices: &'a [(usize, f64)],
    pub refines: bool,
    pub is_steady: bool,
}

/// A slice's axis and its place, from `y=0.1`.
pub fn slice(text: &str) -> std::result::Result<(usize, f64), String> {
    let parsed = text.split_once('=').and_then(|(name, metres)| {
        Some((
            ["x", "y", "z"].iter().position(|axis| axis.eq_ignore_ascii_case(name.trim()))?,
            metres.trim().parse().ok()?,
        ))
    });
    parsed.ok_or_else(|| "expected an axis and metres, as y=0.1".into())
}

pub fn slices(texts: &[String]) -> Result<Vec<(usize, f64)>> {
    texts
        .iter()
        .map(|text| slice(text).map_err(|cause| Error::Input(format!("slice: {cause}, and not {text:?}"))))
        .collect()
}

/// A scene, and how it is to be solved.
pub struct Study {
    pub scene: Scene,
    /// With `--refine`, the scene as it was given.
    coarse: Option<Scene>,
    pub is_transient: bool,
}

impl Study {
    pub fn new(
        mut scene: Scene,
        Wishes { cell_m, accuracy, slices, refines, is_steady }: Wishes,
    ) -> Result<Self> {
        scene = scene.with_slices(slices).map_err(|error| error.at("--slice"))?;
        if let Some(share) = accuracy {
            scene = scene.with_accuracy(share).map_err(|error| error.at("--accuracy"))?;
        }
        if let Some(cell_m) = cell_m {
            scene = scene.with_cell(cell_m).map_err(|error| error.at("--cell"))?;
        }
        let refined = refines.then(|| scene.refined().map_err(|error| error.at("--refine"))).transpose()?;
        let coarse = refined.map(|refined| std::mem::replace(&mut scene, refined));
        Ok(Self { is_transient: !is_steady && scene.steps().is_some(), scene, coarse })
    }

    /// Refuses a grid of temperatures that is too large to make.
    pub fn check_grid(&self) -> Result<()> {
        self.scene.check_grid()
    }

    /// The figures of the coarser scene, which the monitor follows, and the scene itself before any step in time.
    pub fn start(
        &self,
        backend: &Backend,
        tolerance: Option<f64>,
        monitor: &Monitor,
    ) -> Result<(Option<Figures>, Conduction)> {
        let start = |scene| match self.is_transient {
            true => Conduction::watched_transient(scene, backend, monitor),
            false => Conduction::watched_steady(scene, backend, tolerance, monitor),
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
            moved
                .as_object_mut()
                .into_iter()
                .for_each(|moved| moved.retain(|key, _| !["imbalance", "estimated_error"].contains(&&**key)));
            report["refinement"] =
                json!({ "change": moved, "total_flow_change": figures.flow_change(before) });
        }
        if let Some(time_s) = conduction.time_s() {
            (report["time_s"], report["steps"]) = (json!(time_s), json!(scene.steps()));
        }
        let (cells, cell_m) = scene.grid();
        let run = [
            ("cells", json!(cells)),
            ("cell_m", json!(cell_m)),
            (
                "solver",
                json!({ "nodes": conduction.nodes(), "iterations": conduction.iterations(), "error": conduction.error() }),
            ),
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
    require!(
        matches!(&*kind, "png" | "npy" | "csv" | "vtk" | "html"),
        "-o {name}: the name must end in .png, .npy, .csv, .vtk or .html"
    );
    if kind == "npy" {
        scene.check_grid().map_err(|error| error.at(format!("-o {name}")))?;
    }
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

/// Writes what the output's name asks for, unless that is a history.
pub fn write_scene(conduction: &mut Conduction, output: Output, style: &Style) -> Result<()> {
    match &*files::extension(output.path()) {
        "npy" => conduction.write_npy(output),
        "vtk" => conduction.write_vtk(output),
        "html" => conduction.write_report(output, style),
        _ => conduction.picture(style)?.write_png(output),
    }
}

/// Writes a history that was recorded earlier.
pub fn write_history(table: &[u8], mut output: Output) -> Result<()> {
    output.write(table).and_then(|()| output.finish())
}
