//! `radiant.focus`.

use crate::document::Document;
use crate::echo::Echo;
use crate::flags::{Choice, parse};
use crate::samples::Samples;
use crate::session::Session;
use crate::work::{Context, run, run_each};
use pyo3::prelude::*;
use radiant::face::image::{Attempts, Request};
use radiant::face::products::Products;
use radiant::rfpc::focus::{Calibration, Grid, Reading, Recorded, Recording, Settings, Window};
use radiant::rfpc::{Extent, Geoid, Method, Task};
use radiant::{Backend, DVec3, Error, Output, Result};
use serde::Deserialize;
use std::num::NonZeroU16;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Deserialize)]
struct Flags {
    channel: Option<String>,
    extent: Option<[f64; 4]>,
    spacing: Option<f64>,
    height: Option<f64>,
    window: Choice<Window>,
    beam: Option<f64>,
    method: Choice<Method>,
    tolerance: f64,
    verify: Option<u32>,
    measure: bool,
    measure_at: Vec<DVec3>,
    calibrate: Option<Choice<Calibration>>,
    sign: Option<i32>,
    remove_troposphere: bool,
    origin: Option<[f64; 3]>,
    dem: Vec<PathBuf>,
    geoid: Option<Geoid>,
}

/// The flags that say what is written.
#[derive(Deserialize)]
struct Files {
    output: Vec<PathBuf>,
    looks: NonZeroU16,
    db: Option<[f64; 2]>,
    layers: Option<PathBuf>,
}

impl Files {
    fn products(self, calibrate: Option<Calibration>) -> Products {
        Products { output: self.output, calibrate, looks: self.looks.get(), db: self.db, layers: self.layers }
    }
}

/// Where an echo or an image is.
#[derive(FromPyObject)]
pub enum Stored {
    InMemory(Samples),
    File(PathBuf),
}

/// What says how an echo was collected.
#[derive(FromPyObject)]
pub enum Collection {
    /// A result of `simulate`, whose echo is being focused.
    Own(Py<Echo>),
    Task(Py<Document>),
    /// A task that takes the place of such a result's own, as one with a corrected track may.
    Instead(Py<Echo>, Py<Document>),
}

/// An image's way of being formed, which its files and its interferograms need again.
pub struct Formed {
    pub recording: Arc<Recording>,
    pub request: Request,
    pub backend: Backend,
    pub grid: Grid,
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Image {
    pub formed: Arc<Formed>,
    #[pyo3(get)]
    samples: Option<Samples>,
    #[pyo3(get)]
    shape: Vec<usize>,
    #[pyo3(get)]
    summary: String,
}

#[pyfunction]
pub fn focus(
    session: &Session,
    watcher: &Bound<PyAny>,
    echoes: Vec<(Stored, Option<Collection>)>,
    flags: &str,
) -> PyResult<Vec<Image>> {
    let (request, reading) = parse::<Flags>(flags)?.with(parse(flags)?);
    run_each(session, watcher, "pulses", echoes, move |(echo, collection), context| {
        request.products.check()?;
        form(open(echo, collection.as_ref(), &reading)?, &request, context)
    })
}

impl Flags {
    fn with(self, files: Files) -> (Request, Reading) {
        let (mut settings, mut reading) = (Settings::default(), Reading::default());
        (settings.window, settings.beam_deg) = (self.window.0, self.beam);
        (settings.method, settings.tolerance) = (self.method.0, self.tolerance);
        settings.verified_pixels = self.verify.unwrap_or(0) as usize;
        let extent = self.extent.map(|[x0, x1, y0, y1]| Extent::new([x0, x1], [y0, y1]));
        (reading.sign, reading.remove_troposphere, reading.origin) =
            (self.sign, self.remove_troposphere, self.origin);
        (reading.extent, reading.geoid) = (extent.filter(|_| !self.dem.is_empty()), self.geoid);
        reading.dem = self.dem;
        let request = Request {
            channel: self.channel,
            extent,
            spacing_m: self.spacing,
            height_m: self.height,
            settings,
            measures_strongest: self.measure,
            measured: self.measure_at,
            products: files.products(self.calibrate.map(|choice| choice.0)),
        };
        (request, reading)
    }
}

fn open(echo: &Stored, collection: Option<&Collection>, reading: &Reading) -> Result<Arc<Recording>> {
    let recorded = match echo {
        Stored::InMemory(Samples { array, shape }) => Recorded::Array(array.clone(), shape.clone()),
        Stored::File(path) => Recorded::File(path.clone()),
    };
    let recording = match (collection, echo) {
        (Some(Collection::Own(own)), _) => match &own.get().recording {
            Some(recording) if *reading == Reading::default() => return Ok(recording.clone()),
            _ => Recording::of_task(&own.get().task, recorded, reading),
        },
        (Some(Collection::Task(task)), _) => Recording::with_document(&task.get().0, recorded, reading),
        (Some(Collection::Instead(own, task)), _) => {
            let recording = Recording::with_document(&task.get().0, recorded, reading)?;
            check_band(&own.get().task, recording.task()).map(|()| recording)
        }
        (None, Stored::File(path)) => Recording::open(path, reading),
        (None, _) => {
            Err(Error::Input("an array does not say how it was collected: give its task too".into()))
        }
    };
    recording.map(Arc::new)
}

fn check_band(own: &Task, given: &Task) -> Result<()> {
    let [own, given] = [own, given].map(|task| [task.radar().start_freq_hz, task.radar().step_freq_hz]);
    let refusal = || {
        format!(
            "the echo's frequencies start at {} Hz in steps of {}, and the task's at {} in steps of {}. Leave the task out, \
             or give numpy.asarray(echo) if you mean it",
            own[0], own[1], given[0], given[1]
        )
    };
    if own == given { Ok(()) } else { Err(Error::Input(refusal())) }
}

fn form(recording: Arc<Recording>, request: &Request, context: &Context) -> Result<Image> {
    let mut attempts = Attempts::new(|path| Output::create(path));
    context.session.start(&context.monitor, |backends| {
        let backend = backends[0].clone();
        let outcome = request.run(&recording, &backend, &mut attempts, &context.monitor)?;
        let summary =
            request.summary(&outcome, &backend, context.start.elapsed().as_secs_f64(), &context.warnings());
        let (grid, shape) = (outcome.grid, outcome.focuser.shape(&outcome.grid));
        Ok(Image {
            samples: outcome.pixels.map(|array| Samples { array, shape: shape.clone() }),
            formed: Formed { recording: recording.clone(), request: request.clone(), backend, grid }.into(),
            shape,
            summary: summary.to_string(),
        })
    })
}

#[pymethods]
impl Image {
    fn save(&self, session: &Session, watcher: &Bound<PyAny>, files: &str) -> PyResult<()> {
        let (formed, samples) = (self.formed.clone(), self.samples.clone());
        let products = parse::<Files>(files)?.products(formed.request.products.calibrate);
        run(session, watcher, "pulses", move |context| {
            let Formed { recording, request, backend, grid } = &*formed;
            let pixels = samples.as_ref().map(|samples| samples.array.on_host()).transpose()?;
            products
                .save(&request.focuser(recording, backend)?, grid, pixels.as_deref(), &context.monitor)
                .map(drop)
        })
    }
}
