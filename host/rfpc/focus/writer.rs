//! Writes an image to its files while it is formed, so that it need never be in memory whole.

use super::calibration::Calibration;
use super::focuser::Focuser;
use super::formation::Formation;
use super::geotiff::{GeoTiff, Header, Sample, is_tif};
use super::grid::Grid;
use super::looks::Looks;
use super::map::Map;
use super::panels::{self, Panels, power};
use super::pixels::{Strip, Take};
use super::sicd::{Sicd, SicdGrid, is_nitf};
use super::stack::Stack;
use crate::files::{Output, extension};
use crate::rfpc::output::check_room;
use crate::{Error, Monitor, Result};
use num_complex::Complex32;
use std::path::Path;

/// What the files of an image show.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Rendering {
    /// Scales the pixels so that their power is this quantity. It needs the amplitude law
    /// [`Field`](crate::rfpc::Amplitude::Field).
    pub calibration: Option<Calibration>,
    /// A pixel of a .png, or of a calibrated .tif, averages the power of so many by so many of the image's. The
    /// default is 1.
    pub looks: usize,
    /// The levels at the two ends of a .png's scale. By default they are chosen to suit the image.
    pub black_and_white_db: Option<[f64; 2]>,
}

impl Default for Rendering {
    fn default() -> Self {
        Self { calibration: None, looks: 1, black_and_white_db: None }
    }
}

/// What [`Focuser::write`] did.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Written {
    /// The levels of a .png's black and white, unless there is none, or they were not given and it is all zero.
    pub black_and_white_db: Option<[f64; 2]>,
    /// What each panel of a .png shows, from left to right.
    pub captions: Vec<String>,
    /// The time that forming the image took, without calibrating and writing it.
    pub compute_s: f64,
    /// How it was formed.
    pub formation: Formation,
    /// The pixels of a .nitf, which are not the grid's.
    pub sicd: Option<SicdGrid>,
}

/// The files of an image, checked and planned.
pub(crate) struct Writer<'a> {
    focuser: &'a Focuser<'a>,
    grid: &'a Grid,
    rendering: Rendering,
    sicd: Option<Sicd<'a>>,
    map: Option<Map<'a>>,
}

enum Format {
    Npy,
    Png,
    Tif,
}

impl Format {
    fn of(path: &Path) -> Result<Self> {
        match &*extension(path) {
            "npy" => Ok(Self::Npy),
            "png" => Ok(Self::Png),
            _ if is_tif(path) => Ok(Self::Tif),
            _ => Err(Error::Input("an image must end in .tif, .nitf, .npy or .png".into())),
        }
    }
}

/// A file that takes strips.
enum Sink<'a> {
    Array(Stack),
    Picture(Panels<'a>, Output),
    Complex(GeoTiff<Complex32>),
    /// With the looks of each channel, and their latest rows.
    Power(GeoTiff<f32>, Vec<(Looks, Vec<f32>)>),
}

impl Focuser<'_> {
    /// Forms the image of each channel and writes it, in the formats that the outputs' names ask for. Only a .png is
    /// held in memory, after its looks. The monitor's progress counts the pulses of all the channels.
    ///
    /// | Name | Holds |
    /// |---|---|
    /// | .npy | The complex pixels, as [`Image::write_npy`](super::Image::write_npy) |
    /// | .png | Their power in dB, as [`Image::write_png`](super::Image::write_png) |
    /// | .tif | A GeoTIFF of the complex pixels, or if they are calibrated of their power. The task needs an origin. |
    /// | .nitf | A SICD of one channel, on a grid of its own that covers this one's ground. The task needs an origin and times. |
    pub fn write(
        &self,
        grid: &Grid,
        mut outputs: Vec<Output>,
        rendering: &Rendering,
        monitor: &Monitor,
    ) -> Result<Written> {
        self.writer(grid, outputs.iter().map(Output::path), rendering)?.write(None, &mut outputs, monitor)
    }

    /// Plans the files of these names, or refuses them before any is opened.
    pub(crate) fn writer<'a, 'p>(
        &'a self,
        grid: &'a Grid,
        paths: impl IntoIterator<Item = &'p Path>,
        rendering: &Rendering,
    ) -> Result<Writer<'a>> {
        let (mut sicd, mut has_map) = (None, false);
        for path in paths {
            has_map |= is_tif(path);
            match is_nitf(path) {
                true => sicd = Some(Sicd::new(self, grid, rendering.calibration, path)?),
                false => self.check_output(grid, path, rendering)?,
            }
        }
        let map = has_map.then(|| Map::of(grid, self.task)).transpose()?;
        Ok(Writer { focuser: self, grid, rendering: *rendering, sicd, map })
    }

    fn check_output(&self, grid: &Grid, path: &Path, rendering: &Rendering) -> Result<()> {
        self.made_from.check_not_input(path)?;
        panels::check_style(rendering.looks, rendering.black_and_white_db)?;
        let (size, channels) = ([grid.columns(), grid.rows()], self.channels().len());
        let bytes = || match Format::of(path)? {
            Format::Npy => {
                Ok(channels as u64 * size[0] as u64 * size[1] as u64 * size_of::<Complex32>() as u64)
            }
            Format::Png => panels::check_size(size, channels, rendering.looks).map(|()| 0),
            Format::Tif => {
                let header = self.header(&Map::of(grid, self.task)?, rendering);
                Header::check_size(header.size)?;
                Ok(rendering.calibration.map_or(header.bytes::<Complex32>(), |_| header.bytes::<f32>()))
            }
        };
        check_room(path, bytes().map_err(|error: Error| error.at(path.display()))?)
    }

    fn header(&self, map: &Map, rendering: &Rendering) -> Header {
        let (grid, quantity) =
            (&map.sites.grid, rendering.calibration.map_or("complex image", Calibration::name));
        let looks = rendering.calibration.map_or(1, |_| rendering.looks);
        let name = |channel| self.task.channel_names().nth(channel).unwrap_or(quantity).into();
        Header {
            size: Looks::new([grid.columns(), grid.rows()], looks).size(),
            place: map.place.in_blocks([looks; 2]),
            bands: self.channels().map(name).collect(),
            quantity,
        }
    }

    fn sink(
        &self,
        output: Output,
        grid: &Grid,
        map: Option<&Map>,
        rendering: &Rendering,
    ) -> Result<Sink<'_>> {
        let size = [grid.columns(), grid.rows()];
        Ok(match (Format::of(output.path())?, map.map(|map| self.header(map, rendering))) {
            (Format::Tif, Some(header)) if rendering.calibration.is_some() => {
                let looks = self.channels().map(|_| (Looks::new(size, rendering.looks), Vec::new()));
                Sink::Power(GeoTiff::create(output, &header)?, looks.collect())
            }
            (Format::Tif, Some(header)) => Sink::Complex(GeoTiff::create(output, &header)?),
            (Format::Png, _) => {
                Sink::Picture(Panels::new(self.task, self.channels(), size, rendering.looks), output)
            }
            _ => Sink::Array(Stack::create(output, &self.shape(grid))?),
        })
    }
}

impl Writer<'_> {
    /// Forms the pixels, except for the grid's own if those are `held` already. It takes the outputs that were planned only when it has
    /// pixels for them. So after [`Error::NoGpu`] they can serve again.
    pub fn write(
        self,
        held: Option<&[Complex32]>,
        outputs: &mut Vec<Output>,
        monitor: &Monitor,
    ) -> Result<Written> {
        let Self { focuser, grid, ref rendering, sicd, map } = self;
        if let Some(pixels) =
            held.filter(|_| sicd.is_some() || map.as_ref().is_some_and(|map| map.sites.is_moved()))
        {
            focuser.check_unchanged(grid, rendering.calibration, pixels, monitor)?;
        }
        let is_map = |output: &Output| is_tif(output.path());
        // A map whose pixels are not the grid's is formed on its own.
        let (own, moved) =
            (grid.sites(focuser.task)?, map.as_ref().map(|map| &map.sites).filter(|sites| sites.is_moved()));
        let passes = [Some(&own), moved].into_iter().flatten();

        let (mut sinks, mut written) = (Vec::new(), Written::default());
        for sites in passes {
            let is_due = |output: &Output| {
                !is_nitf(output.path()) && sites.is_moved() == (is_map(output) && moved.is_some())
            };
            if outputs.iter().any(is_due) {
                let (first, receivers) = (sinks.len(), focuser.receivers());
                let take: Take = &mut |strip| {
                    for output in outputs.extract_if(.., |output| is_due(output)) {
                        sinks.push(focuser.sink(output, grid, map.as_ref(), rendering)?);
                    }
                    sinks[first..].iter_mut().try_for_each(|sink| sink.add(strip, &receivers))
                };
                let formed = match held.filter(|_| !sites.is_moved()) {
                    Some(pixels) => {
                        let channels = Vec::from_iter(pixels.chunks(grid.columns() * grid.rows()));
                        take(&Strip { rows: 0..grid.rows(), channels: &channels })
                            .map(|()| Default::default())
                    }
                    None => {
                        focuser.form_calibrated(&sites.pixels(), sites, rendering.calibration, monitor, take)
                    }
                };
                let formed = formed.map_err(|error| if sinks.is_empty() { error } else { error.under_way() });
                let (formation, time) = formed?;
                (written.formation, written.compute_s) =
                    (written.formation.and(formation), written.compute_s + time.as_secs_f64());
            }
        }
        if let Some(sicd) = sicd {
            let formed = sicd.write(outputs, monitor);
            let formed = formed.map_err(|error| if sinks.is_empty() { error } else { error.under_way() });
            let (formation, time) = formed?;
            (written.formation, written.sicd) = (written.formation.and(formation), Some(sicd.grid()));
            written.compute_s += time.as_secs_f64();
        }
        for sink in sinks {
            match sink {
                Sink::Array(file) => file.finish()?,
                Sink::Complex(file) => file.finish()?,
                Sink::Power(file, _) => file.finish()?,
                Sink::Picture(panels, output) => {
                    if let Some([black_db, _]) = rendering.black_and_white_db
                        && let Some(peak_db) =
                            panels.peak_db().filter(|&peak_db| f64::from(peak_db) <= black_db)
                    {
                        monitor.warn(&format!(
                            "the picture is all black: its brightest pixel is at {peak_db:.1} dB"
                        ));
                    }
                    written.captions = panels.captions();
                    written.black_and_white_db = panels.write(output, rendering.black_and_white_db)?;
                }
            }
        }
        Ok(written)
    }
}

impl Sink<'_> {
    /// `receivers` has the strip's channels that share each receiver.
    fn add(&mut self, strip: &Strip, receivers: &[Vec<usize>]) -> Result<()> {
        // One polarisation may have no echo. A pixel has no ground or no pulse only if none has.
        let pixel = |channel: usize, i: usize| {
            let pixel = strip.channels[channel][i];
            let siblings = || receivers.iter().filter(|own| own.contains(&channel)).flatten();
            (pixel != Complex32::ZERO || siblings().any(|&other| strip.channels[other][i] != Complex32::ZERO))
                .then_some(pixel)
        };
        match self {
            Self::Array(file) => file.add(strip),
            Self::Picture(panels, _) => {
                panels.add(strip);
                Ok(())
            }
            Self::Complex(file) => {
                file.add(strip.rows.len(), |band, i| pixel(band, i).unwrap_or(Sample::NODATA))
            }
            Self::Power(file, channels) => {
                for (channel, (looks, means)) in channels.iter_mut().enumerate() {
                    means.clear();
                    looks.add(
                        strip.rows.clone(),
                        |i| pixel(channel, i).map(power),
                        |mean| mean as f32,
                        means,
                    );
                }
                let (looks, means) = &channels[0];
                file.add(means.len() / looks.size()[0], |band, i| channels[band].1[i])
            }
        }
    }
}
