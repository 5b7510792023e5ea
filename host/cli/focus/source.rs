//! What `radiant focus` reads.

use crate::error::require;
use crate::rfpc::focus::{Focuser, Reading, Recording, Settings};
use crate::rfpc::{Extent, Geoid};
use crate::{Backend, Result, files};
use std::convert::Infallible;
use std::path::{Path, PathBuf};

#[derive(clap::Args)]
pub struct Source {
    /// A task, or a .cphd or .crsd that is focused alone, whoever wrote it
    #[arg(value_name = "TASK.json|FILE.cphd")]
    first: PathBuf,
    /// The task's echo, as .npy or .cphd; raw samples also as .crsd, or as the .json beside their .npy [default: echo.npy]
    echo: Option<PathBuf>,
    /// Focus only this one of the channels [default: all]
    #[arg(long, value_name = "NAME")]
    pub channel: Option<String>,
    /// The sign of a .cphd's phase, if its SGN is wrong
    #[arg(long, value_name = "-1|+1", allow_negative_numbers = true)]
    sign: Option<i32>,
    /// Take the delay TDTropoSRP out of a .cphd whose samples still have it
    #[arg(long)]
    remove_troposphere: bool,
    /// Put the pixels on this GeoTIFF or .hgt of heights, if there are no targets; may be repeated for a mosaic
    #[arg(long, value_name = "FILE")]
    dem: Vec<PathBuf>,
    /// The geoid's height above the ellipsoid, which is added to the DEM: metres, or a GeoTIFF or .gtx grid
    #[arg(long, value_name = "M|FILE", value_parser = geoid, allow_negative_numbers = true)]
    geoid: Option<Geoid>,
}

fn geoid(text: &str) -> std::result::Result<Geoid, Infallible> {
    Ok(text.parse().map_or_else(|_| Geoid::Grid(text.into()), Geoid::Offset))
}

impl Source {
    /// `extent` is that of the image, if the user gave one.
    pub fn load(&self, extent: Option<Extent>) -> Result<Recording> {
        let Self { first, sign, remove_troposphere, .. } = self;
        let (dem, geoid) = (self.dem.clone(), self.geoid.clone());
        let reading = Reading { sign: *sign, remove_troposphere: *remove_troposphere, dem, geoid, extent };
        if ["cphd", "crsd", "npy"].contains(&&*files::extension(first)) {
            require!(self.echo.is_none(), "{}: a task comes first, and then its echo", first.display());
            return Recording::open(first, &reading);
        }
        Recording::with_task(first, self.echo.as_deref().unwrap_or(Path::new("echo.npy")), &reading)
    }

    pub fn open<'a>(
        &self,
        recording: &'a Recording,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Focuser<'a>> {
        let focuser = Focuser::of_recording(recording, backend, settings)?;
        match &self.channel {
            Some(name) => focuser.with_channel(name).map_err(|error| error.at("--channel")),
            None => Ok(focuser),
        }
    }
}
