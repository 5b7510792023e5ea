//! `radiant.heat`.

use crate::flags::{Choice, parse};
use crate::session::Session;
use crate::work::{Context, run};
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods};
use pyo3::prelude::*;
use radiant::face::heat::{
    SWEEPS, SceneSummary, Study, Wishes, check_name, plate_summary, restyled, slices, write_history,
    write_scene,
};
use radiant::heat::{ColourMap, Conduction, Isotherms, Pipe, Plate, Relaxation, Scene, Style};
use radiant::{Backend, Error, Output, Result};
use serde::Deserialize;
use serde_json::Value;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

/// The default of the command's `--size`.
const PLATE_SIDE: usize = 640;

#[derive(Deserialize)]
struct Flags {
    /// A scene's file, or its contents.
    scene: Option<Value>,
    steady: bool,
    tolerance: Option<f64>,
    iters: Option<u64>,
    size: Option<[usize; 2]>,
    pipe: Option<[f64; 3]>,
    chamfer: Option<i32>,
    t_source: Option<f32>,
    t_air: Option<f32>,
    t_ground: Option<f32>,
    cell: Option<f64>,
    accuracy: Option<f64>,
    slice: Vec<String>,
    refine: bool,
    /// Where a transient run's history goes.
    history: PathBuf,
}

#[derive(Deserialize)]
struct PictureFlags {
    colours: Option<Choice<ColourMap>>,
    range: Option<[f32; 2]>,
    /// Degrees, or else whether there are any.
    isotherms: Option<Value>,
    scale: Option<bool>,
    slice: Vec<String>,
}

enum Solved {
    Plate(Box<Relaxation>),
    Scene(Box<Conduction>),
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Heat {
    solved: Arc<Mutex<Solved>>,
    #[pyo3(get)]
    temperatures: Py<PyArrayDyn<f32>>,
    #[pyo3(get)]
    summary: String,
}

#[pyfunction]
pub fn heat(session: &Session, watcher: &Bound<PyAny>, flags: &str) -> PyResult<Heat> {
    let flags: Flags = parse(flags)?;
    let unit = if flags.scene.is_some() { "steps" } else { "sweeps" };
    let (solved, summary, temperatures, shape) = run(session, watcher, unit, move |context| {
        let (mut solved, summary) =
            context.session.start(&context.monitor, |backends| match &flags.scene {
                None => flags.plate(&backends[0], context),
                Some(Value::String(path)) => flags.scene(Scene::load(path)?, &backends[0], context),
                Some(scene) => flags.scene(Scene::parse_unseen(&scene.to_string())?, &backends[0], context),
            })?;
        let (temperatures, shape) = match &mut solved {
            Solved::Plate(plate) => {
                (plate.temperatures()?.into_owned(), vec![plate.plate().height(), plate.plate().width()])
            }
            Solved::Scene(scene) => (scene.temperatures()?, scene.scene().shape()),
        };
        Ok((solved, summary, temperatures, shape))
    })?;
    let temperatures = PyArray1::from_vec(watcher.py(), temperatures).reshape(shape)?.unbind();
    Ok(Heat { solved: Arc::new(solved.into()), temperatures, summary: summary.to_string() })
}

impl Flags {
    fn plate(&self, backend: &Backend, context: &Context) -> Result<(Solved, Value)> {
        let [columns, rows] = self.size.unwrap_or([PLATE_SIDE; 2]);
        let plate = Plate::new(columns, rows)?;
        let plate =
            plate.with_pipe(self.pipe.map_or(plate.pipe(), |[x, y, radius]| Pipe { x, y, radius }))?;
        let mut held = plate.temperatures();
        held.source = self.t_source.unwrap_or(held.source);
        held.air = self.t_air.unwrap_or(held.air);
        held.ground = self.t_ground.unwrap_or(held.ground);
        let plate = plate.with_chamfer(self.chamfer.unwrap_or(plate.chamfer())).with_temperatures(held)?;
        let steady = self.steady.then(|| plate.steady(backend, self.tolerance)).transpose()?;
        let mut relaxation = Relaxation::new(&plate, backend)?;
        match &steady {
            Some(steady) => relaxation.set_temperatures(&steady.temperatures)?,
            None => relaxation.run(self.iters.unwrap_or(SWEEPS), &context.monitor)?,
        }
        let summary =
            plate_summary(&relaxation, steady.as_ref(), context.start.elapsed().as_secs_f64(), &[])?;
        Ok((Solved::Plate(relaxation.into()), summary))
    }

    fn scene(&self, scene: Scene, backend: &Backend, context: &Context) -> Result<(Solved, Value)> {
        let (cell_m, accuracy, slices) = (self.cell, self.accuracy, &slices(&self.slice)?);
        let study = Study::new(
            scene,
            Wishes { cell_m, accuracy, slices, refines: self.refine, is_steady: self.steady },
        )?;
        study.check_grid()?;
        let (before, mut conduction) = study.start(backend, self.tolerance, &context.monitor)?;
        let warn =
            |warnings: &[String]| warnings.iter().inspect(|warning| context.monitor.warn(warning)).count();
        let said = warn(conduction.warnings());
        conduction
            .run(study.is_transient.then(|| Output::create(&self.history)).transpose()?, &context.monitor)?;
        warn(&conduction.warnings()[said..]);
        let elapsed = context.start.elapsed();
        let summary = SceneSummary { conduction: &conduction, before, backend, elapsed, paths: &[] }.json();
        Ok((Solved::Scene(conduction.into()), summary))
    }
}

impl PictureFlags {
    fn style(&self, style: Style) -> Result<Style> {
        let isotherms = self.isotherms.as_ref().map(|given| match (given.as_bool(), given.as_f64()) {
            (Some(true), _) => Ok(Isotherms::Round),
            (Some(false), _) | (_, Some(0.0)) => Ok(Isotherms::None),
            (_, Some(degrees)) => Ok(Isotherms::Every(degrees as f32)),
            _ => Err(Error::Input(
                "isotherms: expected a number of degrees, or True for round temperatures".into(),
            )),
        });
        restyled(style, self.colours.map(|choice| choice.0), self.range, isotherms.transpose()?, self.scale)
    }
}

#[pymethods]
impl Heat {
    /// `history` is the table of a transient run.
    fn save(
        &self,
        session: &Session,
        watcher: &Bound<PyAny>,
        path: PathBuf,
        flags: &str,
        history: Option<Vec<u8>>,
    ) -> PyResult<()> {
        let (solved, flags): (_, PictureFlags) = (self.solved.clone(), parse(flags)?);
        let is = |wanted| path.extension().is_some_and(|extension| extension.eq_ignore_ascii_case(wanted));
        let (is_array, is_table) = (is("npy"), is("csv"));
        run(session, watcher, "steps", move |_| {
            let mut solved = solved.lock().unwrap_or_else(PoisonError::into_inner);
            let scene =
                if let Solved::Scene(conduction) = &*solved { Some(conduction.scene()) } else { None };
            check_name(&path, scene, history.is_some())?;
            let output = Output::create(&path)?;
            match &mut *solved {
                _ if is_table => write_history(history.as_deref().unwrap_or_default(), output),
                Solved::Plate(plate) if is_array => plate.write_npy(output),
                Solved::Plate(plate) => plate.picture(&flags.style(Style::PLATE)?)?.write_png(output),
                Solved::Scene(scene) => {
                    scene.set_slices(&slices(&flags.slice)?)?;
                    write_scene(scene, output, &flags.style(Style::SCENE)?)
                }
            }
        })
    }
}
