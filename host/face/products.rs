//! What `radiant focus` writes.

use crate::error::require;
use crate::face::values::numbers;
use crate::rfpc::focus::{
    Calibration, Focuser, Grid, Layer, Measure, Rendering, Writer, Written, is_nitf, is_tif,
};
use crate::{Complex32, Error, Monitor, Output, Result, files};
use std::path::{Path, PathBuf};

#[derive(Clone, clap::Args)]
pub struct Products {
    /// The image as a GeoTIFF (.tif), a SICD (.nitf) or a complex array (.npy), or its power in dB as .png; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "image.png")]
    pub output: Vec<PathBuf>,
    /// Make each pixel's power the ground's backscatter, which a .tif then holds, and give the cross-sections of
    /// the points that are measured
    #[arg(long, value_enum, value_name = "QUANTITY")]
    pub calibrate: Option<Calibration>,
    /// Average the power of N x N pixels in the .png and in a calibrated .tif, which smooths speckle
    #[arg(long, value_name = "N", default_value = "1", value_parser = clap::value_parser!(u16).range(1..))]
    pub looks: u16,
    /// The levels of the .png's black and white [default: from the image]
    #[arg(long, value_name = "BLACK,WHITE", value_parser = numbers::<2>, allow_hyphen_values = true)]
    pub db: Option<[f64; 2]>,
    /// Write the truth about the terrain on the image's grid: PREFIX-height.tif, -incidence, -mask (shadow and
    /// layover), -class and -sigma0
    #[arg(long, value_name = "PREFIX")]
    pub layers: Option<PathBuf>,
}

/// Opens an output.
pub type Create = fn(&Path) -> Result<Output>;

/// The files that are open.
pub(super) struct Outputs {
    images: Vec<Output>,
    layers: Vec<(Layer, Output)>,
}

impl Products {
    pub fn check(&self) -> Result<()> {
        require!(self.db.is_none_or(|[black, white]| black < white), "--db: black must be below white");
        Ok(())
    }

    pub fn rendering(&self) -> Rendering {
        Rendering { calibration: self.calibrate, looks: self.looks.into(), black_and_white_db: self.db }
    }

    /// The name of each layer's file. A prefix that is a folder's name and a slash needs no hyphen.
    fn layer_paths(&self, focuser: &Focuser) -> Vec<(Layer, PathBuf)> {
        let path = |prefix: &PathBuf, layer: Layer| {
            let mut name = prefix.clone().into_os_string();
            let hyphen = if name.to_string_lossy().ends_with(std::path::is_separator) { "" } else { "-" };
            name.push(format!("{hyphen}{}.tif", layer.name()));
            (layer, name.into())
        };
        self.layers
            .iter()
            .flat_map(|prefix| focuser.layers().iter().map(move |&layer| path(prefix, layer)))
            .collect()
    }

    fn has_looks(&self, path: &Path) -> bool {
        if is_tif(path) { self.calibrate.is_some() } else { files::extension(path) == "png" }
    }

    /// The output whose pixels the layers have: a .tif, or else a .npy, or else a .png.
    fn layered(&self) -> Option<&PathBuf> {
        let images = self.output.iter().filter(|path| !is_nitf(path));
        images.min_by_key(|path| (!is_tif(path), self.has_looks(path)))
    }

    fn layer_looks(&self) -> usize {
        if self.layered().is_none_or(|path| self.has_looks(path)) { self.looks.into() } else { 1 }
    }

    /// The names of all the files.
    pub fn names(&self, focuser: &Focuser) -> Vec<String> {
        let layers = self.layer_paths(focuser).into_iter().map(|(_, path)| path);
        self.output.iter().cloned().chain(layers).map(|path| path.to_string_lossy().into()).collect()
    }

    pub(super) fn plan<'a>(&self, focuser: &'a Focuser, grid: &'a Grid) -> Result<Writer<'a>> {
        focuser.writer(grid, self.output.iter().map(PathBuf::as_path), &self.rendering())
    }

    pub(super) fn create(
        &self,
        focuser: &Focuser,
        grid: &Grid,
        create: Create,
        monitor: &Monitor,
    ) -> Result<Outputs> {
        let layers = self.layer_paths(focuser);
        for (layer, path) in &layers {
            focuser
                .check_layer(grid, *layer, path, self.layer_looks())
                .map_err(|error| error.at("--layers"))?;
            let own = files::destination_of(path).map_err(Error::write(path))?;
            require!(
                !self.output.iter().any(|image| files::destination_of(image).is_ok_and(|image| image == own)),
                "{} is a layer, so it cannot be the image too",
                path.display()
            );
        }
        if !layers.is_empty() && !self.output.is_empty() && self.layered().is_none() {
            monitor.warn("the layers lie on the map, and a SICD on a grid of its own: add a .tif for an image that they match");
        } else if self.looks > 1
            && !self.output.is_empty()
            && !self.output.iter().any(|path| self.has_looks(path))
        {
            monitor.warn("--looks changes no output: it averages power, which is in a .png, and in a .tif with --calibrate");
        }
        let layers = layers.into_iter().map(|(layer, path)| Ok((layer, create(&path)?)));
        Ok(Outputs {
            images: self.output.iter().map(|path| create(path)).collect::<Result<_>>()?,
            layers: layers.collect::<Result<_>>()?,
        })
    }

    /// After [`Error::NoGpu`](crate::Error::NoGpu), the outputs are still there.
    pub(super) fn write(
        &self,
        focuser: &Focuser,
        grid: &Grid,
        writer: Writer,
        held: Option<&[Complex32]>,
        outputs: &mut Outputs,
        monitor: &Monitor,
    ) -> Result<Written> {
        let written = writer.write(held, &mut outputs.images, monitor)?;
        if self.layers.is_some() {
            focuser.write_layers(grid, std::mem::take(&mut outputs.layers), self.layer_looks(), monitor)?;
        }
        Ok(written)
    }

    /// Writes the files of an image, whose pixels may be `held` already.
    pub fn save(
        &self,
        focuser: &Focuser,
        grid: &Grid,
        held: Option<&[Complex32]>,
        monitor: &Monitor,
    ) -> Result<Written> {
        self.check()?;
        let writer = self.plan(focuser, grid)?;
        let mut outputs = self.create(focuser, grid, |path| Output::create(path), monitor)?;
        self.write(focuser, grid, writer, held, &mut outputs, monitor)
    }

    /// The cross-section of a point in the channel with this number, if the image is calibrated.
    pub fn rcs_dbsm(&self, focuser: &Focuser, channel: usize, peak: &Measure) -> Result<Option<f64>> {
        let found = self.calibrate.map(|_| focuser.cross_section_m2(channel, peak)).transpose()?;
        Ok(found.flatten().map(|m2| 10.0 * m2.log10()))
    }
}
