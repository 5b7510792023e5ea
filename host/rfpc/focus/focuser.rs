//! Takes an echo through range compression and backprojection, on either backend.

use super::aperture::{Aperture, Settings};
use super::bursts::Bursts;
use super::compress::Compressor;
use super::cphd::CphdFile;
use super::crsd::CrsdFile;
use super::description;
use super::echo::{ChannelEcho, Echo, as_history, describe_shape, open_npy};
use super::grid::{Grid, MAX_PIXELS};
use super::image::{Image, MadeFrom};
use super::on_cpu::OnCpu;
use super::on_gpu::{Backprojected, OnGpu, room_for_tiles};
use super::projector::{Place, Projector, Take, batch_len};
use super::tiling::Tiling;
use super::window::Window;
use crate::error::require;
use crate::rfpc::model::Task;
use crate::rfpc::survey::Survey;
use crate::{Backend, Monitor, Result};
use gpu::focus::{Rules, Tile};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

/// The image of a task's echo, row by row from the north. With several channels, the image of each follows
/// that of the one before.
pub fn focus(
    task: &Task,
    echo: &[Complex32],
    grid: &Grid,
    backend: &Backend,
    settings: &Settings,
) -> Result<Vec<Complex32>> {
    Ok(Focuser::new(task, echo, backend, settings)?.image(grid, &Monitor::default())?.pixels)
}

/// A chosen limit on the tiles that are in memory at once. At 20 bytes for each of a tile's 1,024 pixels,
/// they take 640 MiB with their sums.
const MAX_TILES: usize = 1 << 15;

/// Focuses the channels of one echo, on any pixels.
pub struct Focuser<'a> {
    pub(super) task: &'a Task,
    echo: Box<dyn Echo + 'a>,
    made_from: MadeFrom,
    backend: Backend,
    /// One for each of the task's channels.
    pub(super) apertures: Vec<Aperture<'a>>,
    /// The one channel that is focused, unless all are.
    chosen: Option<usize>,
    compressor: Compressor,
    /// Made when it is first needed, because it reads some of the targets.
    survey: OnceLock<Survey>,
}

impl<'a> Focuser<'a> {
    /// A focuser for an echo in memory, which has a row of frequencies or of raw samples for each of the task's pulses,
    /// in each channel in turn.
    pub fn new(
        task: &'a Task,
        echo: &'a [Complex32],
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        require!(
            echo.len() == task.row_count() * task.sample_count(),
            "the echo has {} samples, and the task has {}",
            echo.len(),
            describe_shape(task)
        );
        Self::of(task, as_history(task, echo), None, backend, settings)
    }

    /// A focuser for the task's echo in a .npy, .cphd or .crsd file. A .json stands for the raw samples in the .npy
    /// of the same name. The file is read a pulse at a time, and so may be larger than memory.
    pub fn open(
        task: &'a Task,
        echo: impl AsRef<Path>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let mut path = echo.as_ref().to_owned();
        if crate::files::extension(&path) == "json" {
            description::check(&path, task)?;
            path.set_extension("npy");
        }
        let echo: Box<dyn Echo> = match &*crate::files::extension(&path) {
            "cphd" => Box::new(CphdFile::open(&path, task)?),
            "crsd" => Box::new(CrsdFile::open(&path, task)?),
            _ => as_history(task, open_npy(&path, task)?),
        };
        Self::of(task, echo, Some(&path), backend, settings)
    }

    fn of(
        task: &'a Task,
        echo: Box<dyn Echo + 'a>,
        path: Option<&Path>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let survey = OnceLock::new();
        let aperture = |channel| Aperture::new(task, channel, settings, || surveyed(&survey, task));
        Ok(Self {
            task,
            echo,
            made_from: MadeFrom { task: task.clone(), echo: path.map(Into::into) },
            backend: backend.clone(),
            apertures: (0..task.channel_count()).map(aperture).collect::<Result<_>>()?,
            chosen: None,
            compressor: Compressor::new(task.radar.freq_count, settings.window),
            survey,
        })
    }

    /// The same focuser for only the channel of this name, in capitals or not.
    pub fn with_channel(self, name: &str) -> Result<Self> {
        Ok(Self { chosen: Some(self.task.channel_index(name)?), ..self })
    }

    /// The numbers of the task's channels that are focused.
    pub fn channels(&self) -> Range<usize> {
        self.chosen.map_or(0..self.task.channel_count(), |chosen| chosen..chosen + 1)
    }

    /// The width of the first focused channel's processed beam, or `None` if every pixel takes all the pulses.
    pub fn beam_deg(&self) -> Option<f64> {
        self.beams_deg().next().flatten()
    }

    /// The same for each channel that is focused.
    pub fn beams_deg(&self) -> impl Iterator<Item = Option<f64>> {
        self.apertures[self.channels()].iter().map(Aperture::beam_deg)
    }

    /// The task's own warnings, and more if the image will have aliases in range or its file seems to be another task's.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let samples = self.made_from.echo.as_deref().filter(|path| crate::files::extension(path) == "npy");
        let beside = samples.and_then(|samples| description::warning_beside(samples, self.task));
        Ok(self.survey()?.warnings(self.task).into_iter().chain(self.echo.warning()?).chain(beside).collect())
    }

    /// Refuses, before the work, an output that the image would refuse after it.
    #[cfg(feature = "cli")]
    pub(crate) fn check_not_input(&self, path: &Path) -> Result<()> {
        self.made_from.check_not_input(path)
    }

    pub(super) fn survey(&self) -> Result<&Survey> {
        surveyed(&self.survey, self.task)
    }

    /// Forms the image of each channel. The monitor's progress counts the pulses of all of them.
    pub fn image(&self, grid: &Grid, monitor: &Monitor) -> Result<Image> {
        let (channels, len) = (self.channels().len(), grid.columns() * grid.rows());
        require!(
            channels * len <= MAX_PIXELS,
            "{channels} channels of {} x {} pixels are more than the {MAX_PIXELS} that an image may have; give a \
             larger spacing or a smaller extent, or focus one channel at a time",
            grid.columns(),
            grid.rows()
        );
        let (tiling, apertures) = (Tiling::new(grid, self.task)?, &self.apertures[self.channels()]);
        let room = match self.backend.card() {
            Some(device) => room_for_tiles(device, &self.rules(&apertures[0]))?.min(MAX_TILES),
            None => MAX_TILES,
        };
        let progress = monitor.start((channels * self.task.pulse_count()) as u64);
        let mut pixels = bytemuck::zeroed_vec(channels * len);
        for (aperture, image) in apertures.iter().zip(pixels.chunks_mut(len)) {
            let bursts = &aperture.bursts;
            for (burst, tiles) in tiles_of_bursts(&tiling, bursts).iter().enumerate() {
                if tiles.is_empty() {
                    progress.add(bursts.pulses(burst).len() as f64);
                }
                for part in tiles.chunks(room) {
                    let place = |i: usize, tile: &mut Tile| {
                        tiling.place(part[i], tile);
                        bursts.keep(burst, tile);
                    };
                    let done = |pulses: usize| {
                        progress.add((pulses * part.len()) as f64 / tiles.len() as f64);
                        monitor.check()
                    };
                    self.project((aperture, burst), part.len(), &place, &done, &mut |i, mut sums| {
                        for row in part[i..][..sums.len()].chunk_by(|a, b| a + 1 == *b) {
                            tiling.paste(row[0], sums.split_off(..row.len()).unwrap_or_default(), image);
                        }
                    })?;
                }
            }
            if image.iter().all(|&pixel| pixel == Complex32::ZERO) {
                monitor.warn(&format!(
                    "the image{} is all zero: the echo is, or no pixel is in the gate and the beam",
                    self.in_channel(aperture)
                ));
            }
        }
        let is_stack = self.task.has_channels && self.chosen.is_none();
        Ok(Image {
            grid: *grid,
            pixels,
            channels: self.channels(),
            is_stack,
            made_from: self.made_from.clone(),
        })
    }

    /// The words that name a channel in a message. There are none for a task without `channels`.
    pub(super) fn in_channel(&self, aperture: &Aperture) -> String {
        let name = self.task.channel_names().nth(aperture.channel);
        name.map(|name| format!(" in channel {name:?}")).unwrap_or_default()
    }

    fn rules(&self, aperture: &Aperture) -> Rules {
        let (Self { task, compressor, .. }, across_beam) = (self, aperture.window_across_beam());
        Rules {
            turns_per_m: task.radar.turns_per_m(compressor.carrier() as f64),
            cells_per_m: compressor.cells() as f64 / task.radar.period_m(),
            gate_m: [*task.gate_m.start(), *task.gate_m.end()],
            window: across_beam.polynomial().map(|c| c as f32),
            cells: compressor.cells() as u32,
            tapered: (across_beam != Window::None).into(),
        }
    }

    /// Backprojects one burst of a channel onto `count` tiles, which `place` fills in, and hands their sums to
    /// `take`. `done` is called after each batch of pulses, and an error from it stops the work.
    pub(super) fn project(
        &self,
        burst @ (aperture, _): Burst,
        count: usize,
        place: Place,
        done: Done,
        take: Take,
    ) -> Result<()> {
        let reference = self.echo.reference(self.task);
        let work = (burst, count, place, done, take);
        match aperture.coupling() {
            _ if count == 0 => Ok(()),
            Some(coupling) => self.project_from(|pulse| aperture.coupled(pulse, coupling), work),
            None if aperture.is_monostatic() => {
                self.project_from(|pulse| aperture.monostatic(pulse, reference), work)
            }
            None => self.project_from(|pulse| aperture.bistatic(pulse, reference), work),
        }
    }

    /// The same with the kernel for a kind of geometry.
    fn project_from<G: Backprojected>(
        &self,
        geometry: impl Fn(usize) -> G,
        (burst, count, place, done, take): (Burst, usize, Place, Done, Take),
    ) -> Result<()> {
        let rules = self.rules(burst.0);
        match &self.backend {
            Backend::Cpu => self.feed(OnCpu::new(count, place, rules), geometry, burst, done, take),
            Backend::Gpu(device) => {
                self.feed(OnGpu::new(device, count, place, rules)?, geometry, burst, done, take)
            }
        }
    }

    /// Compresses the pulses a batch at a time, and adds each batch to the projector.
    fn feed<G>(
        &self,
        mut projector: impl Projector<G>,
        geometry: impl Fn(usize) -> G,
        (aperture, burst): Burst,
        done: Done,
        take: Take,
    ) -> Result<()> {
        let (all, most) = (aperture.bursts.pulses(burst), batch_len(&self.rules(aperture)));
        let echo = ChannelEcho {
            echo: &*self.echo,
            first_row: aperture.channel * self.task.pulse_count(),
            in_channel: self.in_channel(aperture),
        };
        for pulses in all.clone().step_by(most).map(|first| first..all.end.min(first + most)) {
            let samples = &mut projector.samples()[..pulses.len() * self.compressor.cells()];
            self.compressor.compress(
                &echo,
                pulses.start,
                |pulse| aperture.weight_along_track(pulse),
                samples,
            )?;
            let geometries: Vec<_> = pulses.map(&geometry).collect();
            projector.add(&geometries)?;
            done(geometries.len())?;
        }
        projector.finish(take)
    }
}

/// Is told how many more pulses have been added.
type Done<'a> = &'a dyn Fn(usize) -> Result<()>;

/// A channel, and the number of one of its bursts.
pub(super) type Burst<'a> = (&'a Aperture<'a>, usize);

/// For each burst, the numbers of the tiles that have pixels of it.
fn tiles_of_bursts(tiling: &Tiling, bursts: &Bursts) -> Vec<Vec<usize>> {
    if bursts.len() == 1 {
        return vec![(0..tiling.len()).collect()];
    }
    let of_tiles =
        (0..tiling.len()).into_par_iter().map_init(bytemuck::zeroed_box::<Tile>, |tile, number| {
            tiling.place(number, tile);
            bursts.of_tile(tile)
        });
    let mut tiles = vec![Vec::new(); bursts.len()];
    for (number, of_tile) in of_tiles.collect::<Vec<_>>().into_iter().enumerate() {
        tiles[of_tile].iter_mut().for_each(|tiles| tiles.push(number));
    }
    tiles
}

fn surveyed<'a>(survey: &'a OnceLock<Survey>, task: &Task) -> Result<&'a Survey> {
    match survey.get() {
        Some(survey) => Ok(survey),
        None => Survey::of(task).map(|made| survey.get_or_init(|| made)),
    }
}
