//! What `radiant focus` writes.

use crate::cli::values::numbers;
use crate::error::require;
use crate::rfpc::focus::{Calibration, Focuser, Grid, Measure, Rendering, Written};
use crate::{Monitor, Output, Result, files};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Products {
    /// The image as a GeoTIFF (.tif) or a complex array (.npy), or its power in dB as .png; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "image.png")]
    pub output: Vec<PathBuf>,
    /// Make each pixel's power the ground's backscatter, which a .tif then holds, and give the cross-sections of
    /// the points that are measured
    #[arg(long, value_enum, value_name = "QUANTITY")]
    pub calibrate: Option<Calibration>,
    /// Average the power of N x N pixels in the .png and in a calibrated .tif, which smooths speckle
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..))]
    looks: u16,
    /// The levels of the .png's black and white [default: from the image]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = numbers::<2>, allow_hyphen_values = true)]
    db: Option<[f64; 2]>,
}

impl Products {
    pub fn check(&self) -> Result<()> {
        require!(self.db.is_none_or(|[black, white]| black < white), "--db: black must be below white");
        Ok(())
    }

    fn rendering(&self) -> Rendering {
        Rendering { calibration: self.calibrate, looks: self.looks.into(), black_and_white_db: self.db }
    }

    pub fn create(&self, focuser: &Focuser, grid: &Grid, monitor: &Monitor) -> Result<Vec<Output>> {
        self.output.iter().try_for_each(|path| focuser.check_output(grid, path, &self.rendering()))?;
        let has_looks = |path: &PathBuf| match &*files::extension(path) {
            "tif" | "tiff" => self.calibrate.is_some(),
            other => other == "png",
        };
        if self.looks > 1 && !self.output.iter().any(has_looks) {
            monitor.warn("--looks changes no output: it averages power, which is in a .png, and in a .tif with --calibrate");
        }
        self.output.iter().map(crate::cli::outputs::create).collect()
    }

    /// After [`Error::NoGpu`](crate::Error::NoGpu), the outputs are still there.
    pub fn write(
        &self,
        focuser: &Focuser,
        grid: &Grid,
        outputs: &mut Vec<Output>,
        monitor: &Monitor,
    ) -> Result<Written> {
        focuser.write_from(grid, outputs, &self.rendering(), monitor)
    }

    /// The cross-section of a point in the channel with this number, if the image is calibrated.
    pub fn rcs_dbsm(&self, focuser: &Focuser, channel: usize, peak: &Measure) -> Result<Option<f64>> {
        let found = self.calibrate.map(|_| focuser.cross_section_m2(channel, peak)).transpose()?;
        Ok(found.flatten().map(|m2| 10.0 * m2.log10()))
    }
}
