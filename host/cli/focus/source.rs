//! What `radiant focus` reads.

use crate::error::require;
use crate::face::values::numbers;
use crate::rfpc::focus::{Reading, Recording};
use crate::rfpc::{Extent, Geoid};
use crate::{Result, files};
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
    /// Where x, y and z are 0 for a file alone, in degrees and metres above the ellipsoid [default: its IARP]
    #[arg(long, value_name = "LAT,LON,HEIGHT", value_parser = numbers::<3>, allow_hyphen_values = true)]
    origin: Option<[f64; 3]>,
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
        let Self { ref first, sign, remove_troposphere, origin, .. } = *self;
        let (dem, geoid) = (self.dem.clone(), self.geoid.clone());
        let reading = Reading { sign, remove_troposphere, origin, dem, geoid, extent };
        let extension = files::extension(first);
        if ["cphd", "crsd", "npy"].contains(&&*extension) {
            require!(
                self.echo.is_none(),
                "{}: a task comes first, and then its echo. An output's name comes after -o",
                first.display()
            );
            return Recording::open(first, &reading);
        }
        let recording =
            Recording::with_task(first, self.echo.as_deref().unwrap_or(Path::new("echo.npy")), &reading);
        recording.map_err(|error| match extension == "json" {
            true => error,
            false => error.at("a name that does not end in .cphd or .crsd is taken for a task's"),
        })
    }
}
