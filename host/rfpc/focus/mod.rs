//! Forms the image of an echo by backprojection. `docs/focus.md` defines the sum.
//!
//! ```
//! use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
//! use radiant::rfpc::{Options, Pulse, Radar, Reference, Target, Task, simulate};
//!
//! let radar = Radar { start_freq_hz: 9.6e9, step_freq_hz: 2e6, freq_count: 64, power_w: 1.0 };
//! let pulses: Vec<_> = (-32..32).map(|i| Pulse::at([-3000.0, i as f64, 3000.0])).collect();
//! let task = Task::builder(radar, Reference::Point([0.0; 3].into()))
//!     .pulses(pulses)
//!     .targets([Target::point([4.0, 3.0, 0.0], 1.0)])
//!     .build()?;
//! let backend = radiant::Backend::auto();
//! let echo = simulate(&task, &backend, &Options::default())?;
//!
//! let grid = Grid::new([-10.0, 10.0], [-10.0, 10.0], 0.5, Surface::Plane(0.0))?;
//! let image = focus(&task, &echo, &grid, &backend, &Settings::default())?;
//! let brightest = (0..image.len()).max_by(|&a, &b| image[a].norm().total_cmp(&image[b].norm())).unwrap();
//! assert_eq!(grid.place(brightest % grid.columns(), brightest / grid.columns()), [4.0, 3.0]);
//! # Ok::<(), radiant::Error>(())
//! ```

mod aperture;
mod check;
mod compress;
mod echo;
mod grid;
mod measure;
mod on_cpu;
mod on_gpu;
mod picture;
mod tiling;
mod window;

pub(crate) use check::check;
pub(crate) use echo::EchoFile;
pub use grid::{Grid, Surface};
pub(crate) use measure::{Cut, Measure, point_targets};
pub(crate) use picture::Picture;
pub use window::Window;

use super::model::{LIGHT_M_PER_S, Task};
use crate::error::require;
use crate::{Backend, Result};
use aperture::Aperture;
use compress::Compressor;
use echo::Echo;
use gpu::focus::{Rules, Station, Sums, Tile};
use num_complex::Complex32;
use tiling::Tiling;

/// How the pulses and the frequencies are weighted.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Settings {
    /// Over the band, and over each pixel's aperture.
    pub window: Window,
    /// A pixel takes the pulses that have it within a beam this wide along the track, and with 180
    /// all of them. The default is the 3 dB beam of an antenna that sweeps over the scene, or else 180.
    pub beam_deg: Option<f64>,
}

/// The image of a task's echo, row by row from the north.
pub fn focus(
    task: &Task,
    echo: &[Complex32],
    grid: &Grid,
    backend: &Backend,
    settings: &Settings,
) -> Result<Vec<Complex32>> {
    let (pulses, freqs) = (task.pulse_count(), task.freq_count());
    require!(
        echo.len() == pulses * freqs,
        "the echo has {} samples, and the task has {pulses} pulses of {freqs} frequencies",
        echo.len()
    );
    Focuser::new(task, &echo, backend, settings)?.image(grid, &|_| ())
}

/// The most tiles in hand at once: 1.3 GiB with their sums.
const MAX_TILES: usize = 1 << 16;

/// Focuses one echo, on any pixels.
pub(crate) struct Focuser<'a> {
    task: &'a Task,
    echo: &'a dyn Echo,
    backend: &'a Backend,
    aperture: Aperture<'a>,
    compressor: Compressor,
    rules: Rules,
}

/// Consecutive pulses, compressed in range.
#[derive(Default)]
struct Batch {
    stations: Vec<Station>,
    /// A profile for each station.
    samples: Vec<Complex32>,
}

/// A backend's sums for some tiles.
trait Projector {
    fn add(&mut self, batch: &Batch) -> Result<()>;

    fn finish(self) -> Result<Vec<Sums>>;
}

impl<'a> Focuser<'a> {
    pub fn new(
        task: &'a Task,
        echo: &'a dyn Echo,
        backend: &'a Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let aperture = Aperture::new(task, settings)?;
        let compressor = Compressor::new(task.freq_count(), settings.window);
        let across_beam = aperture.window_across_beam();
        let rules = Rules {
            turns_per_m: 2.0 * task.radar.freq_hz(compressor.carrier() as f64) / LIGHT_M_PER_S,
            bins_per_m: compressor.bins() as f64 / task.radar.period_m(),
            gate_m: [*task.gate_m.start(), *task.gate_m.end()],
            window: across_beam.polynomial().map(|c| c as f32),
            bins: compressor.bins() as u32,
            tapered: (across_beam != Window::None).into(),
        };
        Ok(Self { task, echo, backend, aperture, compressor, rules })
    }

    /// The width of the beam that each pixel's pulses are taken from, unless it takes all.
    pub fn beam_deg(&self) -> Option<f64> {
        self.aperture.beam_deg()
    }

    /// `progress` is told each fraction of the work as it is done.
    pub fn image(&self, grid: &Grid, progress: &dyn Fn(f64)) -> Result<Vec<Complex32>> {
        let tiling = Tiling::new(grid, self.task)?;
        let room = match self.backend.card() {
            Some(device) => on_gpu::room_for_tiles(device, &self.rules)?.min(MAX_TILES),
            None => MAX_TILES,
        };
        let mut image = bytemuck::zeroed_vec(grid.columns() * grid.rows());
        for first in (0..tiling.len()).step_by(room) {
            let tiles = tiling.tiles(first..tiling.len().min(first + room));
            let share = tiles.len() as f64 / tiling.len() as f64;
            let sums = self.project(&tiles, &|fraction| progress(fraction * share))?;
            tiling.paste(first, &tiles, &sums, &mut image);
        }
        Ok(image)
    }

    fn project(&self, tiles: &[Tile], progress: &dyn Fn(f64)) -> Result<Vec<Sums>> {
        match self.backend {
            _ if tiles.is_empty() => Ok(Vec::new()),
            Backend::Cpu => self.feed(on_cpu::OnCpu::new(tiles, self.rules), progress),
            Backend::Gpu(device) => self.feed(on_gpu::OnGpu::new(device, tiles, self.rules)?, progress),
        }
    }

    fn feed(&self, mut projector: impl Projector, progress: &dyn Fn(f64)) -> Result<Vec<Sums>> {
        let (count, most) = (self.task.pulse_count(), batch_len(&self.rules));
        let (mut batch, reference) = (Batch::default(), self.echo.reference(self.task));
        for pulses in (0..count).step_by(most).map(|first| first..count.min(first + most)) {
            batch.stations.clear();
            batch.stations.extend(pulses.clone().map(|pulse| self.aperture.station(pulse, reference)));
            batch.samples.resize(pulses.len() * self.compressor.bins(), Complex32::ZERO);
            let weight = |pulse| self.aperture.weight_along_track(pulse);
            self.compressor.compress(self.echo, pulses.start, weight, &mut batch.samples)?;
            projector.add(&batch)?;
            progress(pulses.len() as f64 / count as f64);
        }
        projector.finish()
    }
}

/// The pulses in a batch. It depends on the task alone, and so does the order of each pixel's sum.
fn batch_len(rules: &Rules) -> usize {
    const MAX_BINS: u32 = 1 << 22;
    (MAX_BINS / rules.bins).min(gpu::focus::kernels::THREADS) as usize
}
