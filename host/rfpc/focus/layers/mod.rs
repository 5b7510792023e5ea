//! Writes the truth about an image's ground, as GeoTIFFs on that image's own grid. `docs/layers.md` is the manual.
//!
//! `truth` asks the terrain about one pixel and `objects` the meshes, `looked` goes through the pixels of a look, and `tally` joins them.

mod looked;
mod objects;
mod tally;
mod truth;

use super::focuser::Focuser;
use super::geotiff::{GeoTiff, Header};
use super::grid::{Grid, Surface};
use super::looks::Looks;
use super::map::Map;
use crate::error::require;
use crate::rfpc::output::check_room;
use crate::{Monitor, Output, Result};
use looked::Looked;
use rayon::prelude::*;
use std::path::Path;
use tally::{GroundTally, SeenTally};

/// About so many of the image's pixels, in all its channels, are worked on at a time. It is chosen to keep every core busy.
const BATCH_PIXELS: usize = 1 << 19;

/// One kind of truth about the ground at each pixel.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Layer {
    /// In metres above the WGS 84 ellipsoid.
    Height,
    /// The angle in degrees between the ground's normal and the direction to the antenna.
    Incidence,
    /// 1 in shadow, 2 in layover, 3 in both, and otherwise 0.
    Mask,
    /// The key of the task's `classes`.
    Class,
    /// The linear backscatter that the ground was simulated with, which is 0 in shadow.
    Sigma0,
    /// The number of the mesh whose echo falls on the pixel, or 0. Each copy of each mesh has one, from 1 on.
    Object,
}

impl Layer {
    /// Its name in lower case.
    pub fn name(self) -> &'static str {
        match self {
            Self::Height => "height",
            Self::Incidence => "incidence",
            Self::Mask => "mask",
            Self::Class => "class",
            Self::Sigma0 => "sigma0",
            Self::Object => "object",
        }
    }

    fn quantity(self) -> &'static str {
        match self {
            Self::Height => "height above the WGS 84 ellipsoid, in metres",
            Self::Incidence => "local incidence, in degrees",
            Self::Mask => "1 is shadow, 2 is layover, 3 is both",
            Self::Class => "class",
            Self::Sigma0 => "simulated sigma0, linear",
            Self::Object => "the number of the object, or 0",
        }
    }
}

/// The file of one layer.
enum File {
    Floats(GeoTiff<f32>),
    Numbers(GeoTiff<i32>),
    Mask(GeoTiff<u8>),
}

impl Focuser<'_> {
    /// The layers that are known for this echo. Ground that was not simulated has no class and no sigma0, and a
    /// task with meshes has their objects, with or without terrain.
    pub fn layers(&self) -> &'static [Layer] {
        let all = &[Layer::Height, Layer::Incidence, Layer::Mask, Layer::Class, Layer::Sigma0, Layer::Object];
        match (self.task.has_targets(), self.task.traced().next(), self.task.has_terrain()) {
            (false, ..) => &all[..3],
            (true, None, _) => &all[..5],
            (true, Some(_), true) => all,
            (true, Some(_), false) => &all[5..],
        }
    }

    /// Writes layers as GeoTIFFs that match, pixel for pixel, the one that [`Self::write`] makes of the same grid with so
    /// many looks. The grid must lie on any terrain that there is. A layer that depends on the channel has a band for each.
    ///
    /// The echo is not read. The monitor's progress runs up to the count of pulses.
    pub fn write_layers(
        &self,
        grid: &Grid,
        outputs: Vec<(Layer, Output)>,
        looks: usize,
        monitor: &Monitor,
    ) -> Result<()> {
        outputs
            .iter()
            .try_for_each(|(layer, output)| self.check_layer(grid, *layer, output.path(), looks))?;
        let map = Map::of(grid, self.task)?;
        let looked = Looked::new(self, &map.sites, looks);
        let create = |(layer, output)| {
            let header = self.layer_header(&map, layer, looks);
            let file = match layer {
                Layer::Class | Layer::Object => File::Numbers(GeoTiff::create(output, &header)?),
                Layer::Mask => File::Mask(GeoTiff::create(output, &header)?),
                _ => File::Floats(GeoTiff::create(output, &header)?),
            };
            Ok((layer, file))
        };
        let mut files = outputs.into_iter().map(create).collect::<Result<Vec<_>>>()?;

        let ([columns, rows], channels) =
            (Looks::new([grid.columns(), grid.rows()], looks).size(), self.channels().len());
        let (batch, work) =
            (BATCH_PIXELS.div_ceil(grid.columns() * channels).div_ceil(looks), self.task.pulse_count());
        let (progress, mut grounds, mut seen) = (monitor.start(work as u64), Vec::new(), Vec::new());
        for top in (0..rows).step_by(batch) {
            let count = batch.min(rows - top);
            seen.clear();
            seen.resize(count * columns * channels, SeenTally::default());
            let pixels = seen.par_chunks_mut(channels).enumerate();
            let tally =
                |ground: &mut _, (i, seen)| looked.tally([i % columns, top + i / columns], ground, seen);
            pixels.map_init(GroundTally::default, tally).collect_into_vec(&mut grounds);
            let seen = |band: usize, i: usize| &seen[i * channels + band];
            files.iter_mut().try_for_each(|(layer, file)| match (layer, file) {
                (Layer::Height, File::Floats(file)) => file.add(count, |_, i| grounds[i].0),
                (Layer::Incidence, File::Floats(file)) => {
                    file.add(count, |band, i| seen(band, i).incidence_deg())
                }
                (_, File::Floats(file)) => file.add(count, |band, i| seen(band, i).sigma0()),
                (Layer::Object, File::Numbers(file)) => file.add(count, |band, i| seen(band, i).object()),
                (_, File::Numbers(file)) => file.add(count, |_, i| grounds[i].1),
                (_, File::Mask(file)) => file.add(count, |band, i| seen(band, i).mask()),
            })?;
            progress.add(work as f64 * count as f64 / rows as f64);
            monitor.check()?;
        }
        files.into_iter().try_for_each(|(_, file)| match file {
            File::Floats(file) => file.finish(),
            File::Numbers(file) => file.finish(),
            File::Mask(file) => file.finish(),
        })
    }

    /// Refuses a layer that [`Self::write_layers`] would refuse, before its file is opened.
    pub(crate) fn check_layer(&self, grid: &Grid, layer: Layer, path: &Path, looks: usize) -> Result<()> {
        require!(
            self.task.has_terrain() || self.task.traced().next().is_some(),
            "layers describe terrain and meshes, and there is none: give the task a `terrain` or a `mesh`, or an echo that has no task a DEM"
        );
        require!(
            grid.surface() == Surface::Terrain || !self.task.has_terrain(),
            "layers lie on the terrain, and would not line up with an image on a plane: give no height"
        );
        require!(
            self.layers().contains(&layer),
            "this ground was not simulated, so it has no {}",
            layer.name()
        );
        require!(looks > 0, "looks must be at least 1");
        let greatest = self.task.classes.keys().last().copied().unwrap_or_default();
        require!(
            layer != Layer::Class || i32::try_from(greatest).is_ok(),
            "classes.{greatest}: the layer of classes holds numbers up to {}",
            i32::MAX
        );
        self.made_from.check_not_input(path)?;
        let header = self.layer_header(&Map::of(grid, self.task)?, layer, looks);
        Header::check_size(header.size).map_err(|error| error.at(path.display()))?;
        check_room(path, if layer == Layer::Mask { header.bytes::<u8>() } else { header.bytes::<f32>() })
    }

    fn layer_header(&self, map: &Map, layer: Layer, looks: usize) -> Header {
        let name = |channel| self.task.channel_names().nth(channel).unwrap_or(layer.name()).into();
        Header {
            size: Looks::new([map.sites.grid.columns(), map.sites.grid.rows()], looks).size(),
            place: map.place.in_blocks([looks; 2]),
            bands: match layer {
                Layer::Height | Layer::Class => vec![layer.name().into()],
                _ => self.channels().map(name).collect(),
            },
            quantity: layer.quantity(),
        }
    }
}
