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
//! | `plan`, `polynomial` | Choose the grid from those, and fit its description |
//! | `xml`, `nitf` | Write that description, and the headers |

mod cover;
mod flight;
mod nitf;
mod plan;
mod plane;
mod polynomial;
mod spectrum;
mod xml;

use super::focuser::Focuser;
use super::grid::Grid;
use super::pixels::{Layout, Pixels};
use crate::error::require;
use crate::rfpc::output::check_room;
use crate::rfpc::output::nga::blocks::put_samples;
use crate::rfpc::output::nga::collection::Collection;
use crate::{Error, Monitor, Output, Result};
use cover::Cover;
use flight::OTHER_FORMATS;
use nitf::Nitf;
use num_complex::Complex32;
use plan::Plan;
use std::f64::consts::TAU;
use xml::Description;

/// An image in the format SICD, whose grid is chosen and whose pixels are yet to be focused.
pub struct Sicd<'a> {
    focuser: &'a Focuser<'a>,
    plan: Plan,
    nitf: Nitf,
}

impl Focuser<'_> {
    /// Plans a SICD that covers a grid's ground. Its own pixels lie in the slant plane, at the spacing that its spectrum
    /// needs. It holds one channel, so one must be chosen if there are several.
    ///
    /// A collection that the standard cannot describe is refused here, before any work.
    pub fn sicd(&self, grid: &Grid) -> Result<Sicd<'_>> {
        require!(
            self.channels().len() == 1,
            "a SICD holds one channel, so choose one, as with --channel: {}",
            Vec::from_iter(self.task.channel_names()).join(", ")
        );
        let collection = Collection::new(self.task, "SICD").map_err(|error| match error {
            Error::Input(why) => Error::Input(format!("{why}. A .npy can hold this image")),
            other => other,
        })?;
        let number = self.channels().start;
        let channel = self.channel(number);
        let plan = Plan::new(&collection, &channel, number, &Cover::of(self, grid)?)?;
        let description = Description { collection: &collection, channel: &channel, number, plan: &plan };
        let ([rows, columns], start) =
            (plan.directions.each_ref().map(|direction| direction.count), description.start());
        require!(
            start.strftime("%Y").to_string().parse::<u16>().is_ok(),
            "NITF has no dates as early as {start}. {OTHER_FORMATS}"
        );
        let nitf = Nitf { rows, columns, start, corners: description.corners(), xml: description.xml() };
        Ok(Sicd { focuser: self, plan, nitf })
    }
}

impl Sicd<'_> {
    /// Pixels along slant range.
    pub fn rows(&self) -> usize {
        self.nitf.rows
    }

    /// Pixels across it.
    pub fn columns(&self) -> usize {
        self.nitf.columns
    }

    /// The distances between rows, and between columns.
    pub fn spacing_m(&self) -> [f64; 2] {
        self.plan.directions.each_ref().map(|direction| direction.spacing_m)
    }

    /// Focuses the pixels and writes them as they come, so the image may be larger than memory. The monitor is warned if
    /// some ground will be out of focus, or if the spectrum is described poorly.
    pub fn write(&self, mut output: Output, monitor: &Monitor) -> Result<()> {
        let Self { focuser, plan, nitf } = self;
        focuser.made_from.check_not_input(output.path())?;
        check_room(output.path(), nitf.file_bytes() as u64)?;
        plan.warnings.iter().for_each(|warning| monitor.warn(warning));
        let layout =
            Layout::Surface(Box::new(|column, row| Some(plan.plane.ground(plan.place([row, column])))));
        let (segments, mut bytes, down) = (nitf.segments(), vec![0; nitf.row_bytes()], &plan.directions[0]);
        let pixels = Pixels { columns: nitf.columns, rows: nitf.rows, layout };
        focuser.form(&pixels, focuser.channels(), monitor, &mut |strip| {
            for (row, pixels) in strip.rows.clone().zip(strip.channels[0].chunks(nitf.columns)) {
                // Nothing is written before the first pixels, so a pipe is still empty if the backend cannot start.
                if row == 0 {
                    output.write(nitf.header().as_bytes())?;
                }
                if let Some(segment) = segments.iter().position(|rows| rows.start == row) {
                    output.write(nitf.subheader(segment).as_bytes())?;
                }
                let turn = Complex32::cis((-TAU * (down.carrier * down.coordinate_m(row)).fract()) as f32);
                put_samples(pixels.iter().map(|pixel| pixel * turn), &mut bytes);
                output.write(&bytes)?;
            }
            Ok(())
        })?;
        output.write(nitf.extension().as_bytes())?;
        output.finish()
    }
}
