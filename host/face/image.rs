//! From an echo to its image, as the flags of `focus` ask.

use super::products::{Create, Outputs, Products};
use crate::rfpc::focus::{Focuser, Grid, Measure, Recording, Settings, Surface, Written};
use crate::rfpc::{ComplexArray, Extent};
use crate::{Backend, DVec3, Monitor, Result};
use serde_json::{Value, json};
use std::time::Instant;

/// `--measure` takes so many of the strongest point targets.
const MEASURED: usize = 32;

/// An image with sides no longer than this probably has its extent in degrees, or in another order.
const FEW_PIXELS: usize = 2;

/// With no output, the image is held in memory.
#[derive(Clone)]
pub struct Request {
    pub channel: Option<String>,
    pub extent: Option<Extent>,
    pub spacing_m: Option<f64>,
    pub height_m: Option<f64>,
    pub settings: Settings,
    pub measures_strongest: bool,
    pub measured: Vec<DVec3>,
    pub products: Products,
}

/// What a second try, on the CPU, takes over from the first. A pipe can be opened only once.
pub struct Attempts {
    create: Create,
    outputs: Option<Outputs>,
    has_warned: bool,
}

pub struct Outcome<'a> {
    recording: &'a Recording,
    pub focuser: Focuser<'a>,
    pub grid: Grid,
    pub pixels: Option<ComplexArray>,
    pub(crate) measures: Vec<Point<'a>>,
    pub(crate) written: Written,
}

/// A target as it was measured in one channel.
#[derive(serde::Serialize)]
pub(crate) struct Point<'a> {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub channel: Option<&'a str>,
    pub target: DVec3,
    pub peak: Measure,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub rcs_dbsm: Option<f64>,
}

impl Attempts {
    pub fn new(create: Create) -> Self {
        Self { create, outputs: None, has_warned: false }
    }
}

impl Request {
    pub fn focuser<'a>(&self, recording: &'a Recording, backend: &Backend) -> Result<Focuser<'a>> {
        let focuser = Focuser::of_recording(recording, backend, &self.settings)?;
        match &self.channel {
            Some(name) => focuser.with_channel(name).map_err(|error| error.at("--channel")),
            None => Ok(focuser),
        }
    }

    /// After [`Error::NoGpu`](crate::Error::NoGpu), it can be run again with the same `attempts`.
    pub fn run<'a>(
        &self,
        recording: &'a Recording,
        backend: &Backend,
        attempts: &mut Attempts,
        monitor: &Monitor,
    ) -> Result<Outcome<'a>> {
        let (focuser, products) = (self.focuser(recording, backend)?, &self.products);
        let grid = focuser.grid(self.extent, self.spacing_m, self.height_m)?;
        let writer = products.plan(&focuser, &grid)?;
        let outputs = match &mut attempts.outputs {
            Some(outputs) => outputs,
            none => none.insert(products.create(&focuser, &grid, attempts.create, monitor)?),
        };
        let has_warned = std::mem::replace(&mut attempts.has_warned, true);
        let warn = || if has_warned { Ok(()) } else { self.warn(&focuser, &grid, monitor) };
        let (mut held, mut warned) = (None, Ok(()));
        if products.output.is_empty() {
            // A small image takes no longer than its warnings do, so the two are made side by side.
            let start = Instant::now();
            let (pixels, formation) = rayon::in_place_scope(|scope| {
                scope.spawn(|_| warned = warn());
                focuser.array(&grid, products.calibrate, monitor)
            })?;
            held = Some((
                pixels,
                Written { formation, compute_s: start.elapsed().as_secs_f64(), ..Written::default() },
            ));
        } else {
            warned = warn();
        }
        // The files come last, so that a run that fails leaves none.
        let measures = warned.and_then(|()| self.measure(recording, &focuser, &grid, monitor))?;
        let written = products.write(&focuser, &grid, writer, None, outputs, monitor)?;
        let (pixels, written) = held.map_or((None, written), |(pixels, written)| (Some(pixels), written));
        Ok(Outcome { recording, focuser, grid, pixels, measures, written })
    }

    fn warn(&self, focuser: &Focuser, grid: &Grid, monitor: &Monitor) -> Result<()> {
        [focuser.warnings()?, focuser.ambiguities(grid)?]
            .concat()
            .iter()
            .for_each(|warning| monitor.warn(warning));
        if self.extent.is_some() && grid.columns().max(grid.rows()) <= FEW_PIXELS {
            monitor.warn("the image has only a few pixels: --extent is X0,X1,Y0,Y1, in metres");
        }
        Ok(())
    }

    /// The points that are asked for, in each channel.
    fn measure<'a>(
        &self,
        recording: &'a Recording,
        focuser: &Focuser,
        grid: &Grid,
        monitor: &Monitor,
    ) -> Result<Vec<Point<'a>>> {
        let mut positions = self.measured.clone();
        if self.measures_strongest {
            positions.extend(focuser.point_targets(grid, MEASURED)?);
            if positions.is_empty() {
                monitor.warn("no point target is known to lie in the image, so none is measured; --measure-at takes any position");
            }
        }
        if positions.is_empty() {
            return Ok(Vec::new());
        }
        let asked =
            focuser.channels().flat_map(|channel| positions.iter().map(move |&target| (channel, target)));
        let found =
            asked.zip(focuser.measure(&positions, monitor)?).filter_map(|(asked, peak)| Some((asked, peak?)));
        let point = |((number, target), peak)| {
            let rcs_dbsm = self.products.rcs_dbsm(focuser, number, &peak)?;
            Ok(Point { channel: recording.channel_names().nth(number), target, peak, rcs_dbsm })
        };
        found.map(point).collect()
    }

    pub fn summary(&self, outcome: &Outcome, backend: &Backend, total_s: f64, warnings: &[String]) -> Value {
        let Outcome { recording, focuser, grid, measures, written, .. } = outcome;
        let Written { black_and_white_db, compute_s, formation, sicd, .. } = written;
        let names = focuser.channels().filter_map(|channel| recording.channel_names().nth(channel));
        let channels = names
            .zip(focuser.beams_deg())
            .map(|(name, beam_deg)| json!({"name": name, "beam_deg": beam_deg}));
        json!({
            "outputs": self.products.names(focuser),
            "columns": grid.columns(),
            "rows": grid.rows(),
            "x_m": grid.extent().x_m,
            "y_m": grid.extent().y_m,
            "spacing_m": grid.spacing_m(),
            "height_m": if let Surface::Plane(z) = grid.surface() { Some(z) } else { None },
            "pulses": focuser.pulse_counts().next(),
            "window": self.settings.window,
            "beam_deg": focuser.beam_deg(),
            "method": formation.method,
            "tolerance": self.settings.tolerance,
            "verify": formation.verification,
            "calibration": self.products.calibrate,
            "sicd": sicd,
            "png_db": black_and_white_db,
            "channels": Vec::from_iter(channels),
            "points": measures,
            "backend": backend.kind(),
            "device": backend.name(),
            "compute_s": compute_s,
            "total_s": total_s,
            "notes": recording.notes(),
            "warnings": warnings,
        })
    }
}
