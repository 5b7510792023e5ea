//! Jacobi sweeps on the plate, with the same bits on every backend.

mod memory;
mod on_cpu;
mod on_gpu;

use super::picture::{Palette, Style};
use super::{Plate, plate};
use crate::cuda::Device;
#[cfg(feature = "window")]
use crate::cuda::{Stream, ViewMut};
use crate::error::require;
use crate::files::{Output, npy};
use crate::{Backend, Error, Monitor, Picture, Result};
use std::borrow::Cow;
use std::time::{Duration, Instant};

/// A plate's temperatures as sweeps change them.
///
/// In a sweep each held cell takes its own temperature, and each other becomes
/// `0.25 * (((left + right) + up) + down)` of the sweep before, in f32.
pub struct Relaxation {
    plate: Plate,
    cells: Cells,
    sweeps: u64,
    backend: Backend,
}

/// The temperatures of all of a plate's cells, the held ones included, in three numbers.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Statistics {
    /// The lowest.
    pub min: f32,
    /// The mean, summed in f64.
    pub mean: f64,
    /// The highest.
    pub max: f32,
}

enum Cells {
    Cpu(on_cpu::Cells),
    Gpu(Box<on_gpu::Cells>),
}

impl Relaxation {
    /// Starts with every cell at the air's temperature, the held ones too.
    pub fn new(plate: &Plate, backend: &Backend) -> Result<Self> {
        let cells = match backend {
            Backend::Cpu => Cells::Cpu(on_cpu::Cells::new(plate)?),
            Backend::Gpu(device) => Cells::Gpu(Box::new(on_gpu::Cells::new(plate, device)?)),
        };
        Ok(Self { plate: plate.clone(), cells, sweeps: 0, backend: backend.clone() })
    }

    /// The plate.
    pub fn plate(&self) -> &Plate {
        &self.plate
    }

    /// Where the sweeps run.
    pub fn backend(&self) -> &Backend {
        &self.backend
    }

    /// The sweeps since the temperatures were last reset or set.
    pub fn sweeps(&self) -> u64 {
        self.sweeps
    }

    /// Does `count` more sweeps, and waits for them.
    pub fn sweep(&mut self, count: u64) -> Result<()> {
        match &mut self.cells {
            Cells::Cpu(cells) => cells.sweep(count)?,
            Cells::Gpu(cells) => cells.sweep(count)?,
        }
        self.sweeps += count;
        Ok(())
    }

    /// Does `count` more sweeps with the same result as [`Self::sweep`], but in batches. Between two
    /// batches `monitor` is told of progress in sweeps, and can cancel the rest.
    pub fn run(&mut self, count: u64, monitor: &Monitor) -> Result<()> {
        let (mut done, mut batch) = (0, 80);
        monitor.progress(0, count);
        while done < count {
            monitor.check()?;
            let (start, sweeps) = (Instant::now(), u64::min(batch, count - done));
            self.sweep(sweeps)?;
            done += sweeps;
            monitor.progress(done, count);
            // Batches grow until they are long enough to hide the wait after each.
            if start.elapsed() < Duration::from_millis(50) {
                batch *= 4;
            }
        }
        Ok(())
    }

    /// Puts every cell back at the air's temperature.
    pub fn reset(&mut self) -> Result<()> {
        self.sweeps = 0;
        match &mut self.cells {
            Cells::Cpu(cells) => cells.reset(),
            Cells::Gpu(cells) => cells.reset()?,
        }
        Ok(())
    }

    /// Changes the rules for the sweeps to come, and keeps the temperatures and the size.
    pub fn set_plate(&mut self, plate: &Plate) -> Result<()> {
        let [old, new] = [&self.plate, plate].map(|plate| format!("{}x{}", plate.width(), plate.height()));
        require!(old == new, "the new plate has {new} cells, and must have {old} like the old one");
        match &mut self.cells {
            Cells::Cpu(cells) => cells.set_plate(plate),
            Cells::Gpu(cells) => cells.set_plate(plate)?,
        }
        self.plate = plate.clone();
        Ok(())
    }

    /// Every cell's temperature, row by row from the top.
    pub fn temperatures(&self) -> Result<Cow<'_, [f32]>> {
        Ok(match &self.cells {
            Cells::Cpu(cells) => cells.temperatures().into(),
            Cells::Gpu(cells) => cells.temperatures()?.into(),
        })
    }

    /// One cell's temperature, which is all that leaves the card.
    #[cfg(feature = "window")]
    pub(super) fn temperature(&self, column: usize, row: usize) -> Result<f32> {
        match &self.cells {
            Cells::Cpu(cells) => Ok(cells.temperatures()[row * self.plate.width() + column]),
            Cells::Gpu(cells) => cells.temperature(column, row),
        }
    }

    /// Gives every cell a temperature, row by row from the top.
    pub fn set_temperatures(&mut self, temperatures: &[f32]) -> Result<()> {
        let (given, wanted) = (temperatures.len(), self.plate.width() * self.plate.height());
        require!(given == wanted, "there are {given} temperatures for {wanted} cells");
        temperatures.iter().try_for_each(|&degrees| plate::checked("a cell", degrees).map(drop))?;
        self.sweeps = 0;
        match &mut self.cells {
            Cells::Cpu(cells) => cells.set_temperatures(temperatures),
            Cells::Gpu(cells) => cells.set_temperatures(temperatures)?,
        }
        Ok(())
    }

    /// The lowest, the mean and the highest temperature.
    pub fn statistics(&self) -> Result<Statistics> {
        let cells = self.temperatures()?;
        let (min, max, sum) = cells.iter().fold((f32::MAX, f32::MIN, 0.0), |(min, max, sum), &cell| {
            (min.min(cell), max.max(cell), sum + f64::from(cell))
        });
        Ok(Statistics { min, mean: sum / cells.len() as f64, max })
    }

    /// Writes the temperatures as a NumPy array of f32, with the shape (height, width).
    pub fn write_npy(&self, output: Output) -> Result<()> {
        npy::write(output, &[self.plate.height(), self.plate.width()], &self.temperatures()?)
    }

    /// A picture with a pixel for each cell, and below them the scale if the style has one.
    pub fn picture(&mut self, style: &Style) -> Result<Picture> {
        let palette = self.palette(style);
        Ok(self.paint(&palette)?.with_scale(&palette))
    }

    /// The style, fitted to the held temperatures.
    pub(super) fn palette(&self, style: &Style) -> Palette {
        Palette::new(style, self.plate.temperatures().range())
    }

    /// A pixel for each cell.
    pub(super) fn paint(&mut self, palette: &Palette) -> Result<Picture> {
        let pixels = match &mut self.cells {
            Cells::Cpu(cells) => cells.paint(palette)?,
            Cells::Gpu(cells) => cells.paint(palette)?,
        };
        Ok(Picture::new(self.plate.width(), pixels))
    }

    /// The same pixels, written by a kernel on `stream` into the memory of this relaxation's card.
    #[cfg(feature = "window")]
    pub(super) fn paint_on_card(
        &mut self,
        palette: &Palette,
        stream: &Stream,
        pixels: ViewMut<u32>,
    ) -> Result<()> {
        match &mut self.cells {
            Cells::Cpu(_) => Err(Error::Failed("the plate is not on a card".into())),
            Cells::Gpu(cells) => cells.paint_into(palette, stream, pixels),
        }
    }
}

/// For `doctor`: both sweep kernels and the colouring, against the CPU.
pub(crate) fn check(device: &Device) -> Result<String> {
    const SWEEPS: u64 = 37;
    // Rows of 204 cells end in a whole quad of padding.
    let plate = Plate::new(204, 217)?.with_chamfer(40);
    let palette = Palette::new(&Style::PLATE, plate.temperatures().range());
    let mut expected = on_cpu::Cells::new(&plate)?;
    expected.sweep(SWEEPS)?;
    for mut cells in [on_gpu::Cells::new(&plate, device)?, on_gpu::Cells::tiled(&plate, device)?] {
        // Painting must leave nothing behind that a sweep reads.
        cells.paint(&palette)?;
        cells.sweep(1)?;
        cells.sweep(SWEEPS - 1)?;
        if cells.temperatures()? != expected.temperatures()
            || cells.paint(&palette)? != expected.paint(&palette)?
        {
            return Err(Error::Failed("the sweeps differ from the CPU's".into()));
        }
    }
    Ok("exact".into())
}
