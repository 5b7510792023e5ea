//! Writes an image as Sensor Independent Complex Data (SICD), version 1.3.0 (NGA.STND.0024), in a NITF file.
//!
//! The standard has its own grid, so the image is focused afresh. It also wants the spectrum near zero, so the pixel at x
//! metres down the rows from the scene's centre is
//!
//! ```text
//! image * exp(-j 2 pi KCtr x)
//! ```
//!
//! where KCtr is the middle of the spectrum there. `docs/sicd.md` is the manual.
//!
//! | Module | Its job |
//! |---|---|
//! | `cover` | Finds the ground that the image must hold |
//! | `flight`, `plane`, `spectrum` | Give the antenna's path, the pixels' places, and their spectrum |
//! | `plan`, `samples`, `polynomial` | Choose the grid from those, and fit its description |
//! | `radiometry` | Fits the factors of a calibrated image |
//! | `xml`, `nitf` | Write that description, and the headers |

mod cover;
mod flight;
mod nitf;
mod plan;
mod plane;
mod polynomial;
mod radiometry;
mod samples;
mod spectrum;
mod xml;

use super::calibration::{Calibration, Calibrator};
use super::focuser::Focuser;
use super::formation::Formation;
use super::grid::{Grid, Sites, Surface};
use super::illumination::Illumination;
use super::pixels::{Layout, Pixels};
use crate::error::require;
use crate::files::extension;
use crate::rfpc::model::Amplitude;
use crate::rfpc::output::check_room;
use crate::rfpc::output::nga::blocks::put_samples;
use crate::rfpc::output::nga::collection::Collection;
use crate::{Error, Monitor, Output, Result};
use cover::Cover;
use flight::OTHER_FORMATS;
use glam::DVec2;
use nitf::Nitf;
use num_complex::Complex32;
use plan::Plan;
use radiometry::Radiometry;
use std::f64::consts::TAU;
use std::path::Path;
use std::time::Duration;
use xml::Description;

/// The levels of security that NITF has, beside unclassified.
const CLASSIFIED: [&str; 4] = ["TOP SECRET", "SECRET", "CONFIDENTIAL", "RESTRICTED"];

/// The pixels of a SICD, which lie in the slant plane.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct SicdGrid {
    /// Pixels along slant range.
    pub rows: usize,
    /// Pixels across it.
    pub columns: usize,
    /// The distances between rows, and between columns.
    pub spacing_m: [f64; 2],
}

/// Whether a name is that of a SICD.
pub(crate) fn is_nitf(path: &Path) -> bool {
    ["nitf", "ntf"].contains(&&*extension(path))
}

/// A SICD whose grid is chosen, and whose pixels are yet to be focused.
pub(super) struct Sicd<'a> {
    focuser: &'a Focuser<'a>,
    plan: Plan,
    nitf: Nitf,
    calibration: Option<Calibration>,
}

impl<'a> Sicd<'a> {
    /// Plans a file that covers a grid's ground, or refuses it.
    pub fn new(
        focuser: &'a Focuser,
        grid: &Grid,
        calibration: Option<Calibration>,
        path: &Path,
    ) -> Result<Self> {
        focuser.made_from.check_not_input(path)?;
        let sicd = Self::plan(focuser, grid, calibration).map_err(|error| error.at(path.display()))?;
        check_room(path, sicd.nitf.file_bytes() as u64).map(|()| sicd)
    }

    fn plan(focuser: &'a Focuser, grid: &Grid, calibration: Option<Calibration>) -> Result<Self> {
        require!(
            focuser.channels().len() == 1,
            "a SICD holds one channel, so choose one, as with --channel: {}",
            Vec::from_iter(focuser.task.channel_names()).join(", ")
        );
        let number = focuser.channels().start;
        let collection =
            Collection::new(focuser.apertures[number].task, "SICD").map_err(|error| match error {
                Error::Input(why) => Error::Input(format!("{why}. A .npy can hold this image")),
                other => other,
            })?;
        let channel = focuser.channel(number);
        let (task, identity) = (&collection.task, focuser.echo.identity());
        let marking = identity.classification.unwrap_or_default().to_uppercase();
        require!(
            !CLASSIFIED.iter().any(|word| marking.starts_with(word)),
            "the echo is marked {marking:?}, and Radiant can mark a NITF file only as unclassified"
        );
        // What was measured obeys the radar equation.
        let law =
            if task.has_targets() { task.amplitude } else { identity.amplitude.unwrap_or(Amplitude::Field) };
        let mut plan = Plan::new(&collection, &channel, (number, law), &Cover::of(focuser, grid)?)?;
        let radiometry = calibration.map(|quantity| {
            Calibrator::new(focuser, quantity, &sites(focuser, &plan)?)?;
            Radiometry::new(&Illumination::new(focuser, number, plan.plane.scp)?, &plan, quantity)
        });
        let radiometry = radiometry.transpose()?;
        plan.warnings.extend(radiometry.as_ref().and_then(|radiometry| radiometry.warning.clone()));

        let description = Description {
            collection: &collection,
            channel: &channel,
            number,
            identity,
            plan: &plan,
            radiometry: radiometry.as_ref(),
        };
        let ([rows, columns], start) =
            (plan.directions.each_ref().map(|direction| direction.count), description.start());
        require!(
            start.strftime("%Y").to_string().parse::<u16>().is_ok(),
            "NITF has no dates as early as {start}. {OTHER_FORMATS}"
        );
        let nitf = Nitf { rows, columns, start, corners: description.corners(), xml: description.xml() };
        Ok(Self { focuser, plan, nitf, calibration })
    }

    pub fn grid(&self) -> SicdGrid {
        let spacing_m = self.plan.directions.each_ref().map(|direction| direction.spacing_m);
        SicdGrid { rows: self.nitf.rows, columns: self.nitf.columns, spacing_m }
    }

    /// Focuses the pixels, writes them to each output as they come, and returns how they were formed and in what time. The
    /// outputs are untouched until there are pixels.
    pub fn write(&self, outputs: &mut Vec<Output>, monitor: &Monitor) -> Result<(Formation, Duration)> {
        let Self { focuser, plan, nitf, calibration } = self;
        let sites = sites(focuser, plan)?;
        let layout = Layout::of_each(|column, row| plan.plane.ground(plan.place([row, column])));
        let pixels = Pixels { columns: nitf.columns, rows: nitf.rows, layout };

        let mut put = |bytes: &[u8]| outputs.iter_mut().try_for_each(|output| output.write(bytes));
        let (segments, mut bytes, down) = (nitf.segments(), vec![0; nitf.row_bytes()], &plan.directions[0]);
        let mut has_begun = false;
        let formed = focuser.form_calibrated(&pixels, &sites, *calibration, monitor, &mut |strip| {
            has_begun = true;
            if strip.rows.start == 0 {
                plan.warnings.iter().for_each(|warning| monitor.warn(warning));
                put(nitf.header().as_bytes())?;
            }
            for (row, pixels) in strip.rows.clone().zip(strip.channels[0].chunks(nitf.columns)) {
                if let Some(segment) = segments.iter().position(|rows| rows.start == row) {
                    put(nitf.subheader(segment).as_bytes())?;
                }
                let turn = Complex32::cis((-TAU * (down.carrier * down.coordinate_m(row)).fract()) as f32);
                put_samples(pixels.iter().map(|pixel| pixel * turn), &mut bytes);
                put(&bytes)?;
            }
            Ok(())
        });
        let formed = formed.map_err(|error| if has_begun { error.under_way() } else { error })?;
        put(nitf.extension().as_bytes())?;
        outputs.drain(..).try_for_each(Output::finish).map(|()| formed)
    }
}

/// The pixels as they are calibrated, which is on level ground.
fn sites<'a>(focuser: &'a Focuser, plan: &Plan) -> Result<Sites<'a>> {
    let [rows, columns] = plan.directions.each_ref().map(|direction| [0.0, (direction.count - 1) as f64]);
    let (plane, first) = (plan.plane.clone(), plan.place([0, 0]));
    let steps_m = DVec2::from(plan.directions.each_ref().map(|direction| direction.spacing_m));
    let sites = Grid::new(columns, rows, 1.0, Surface::Plane(plane.scp.z))?.sites(focuser.task)?;
    Ok(sites.moved(move |column, row| {
        plane.ground(first + steps_m * DVec2::new(row as f64, column as f64)).truncate()
    }))
}
