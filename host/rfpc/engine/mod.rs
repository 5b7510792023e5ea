//! Computes the echo of a task.

mod options;

pub use options::{Method, Options, Work};

use super::model::{LIGHT_M_PER_S, Target, Task};
use crate::{Backend, Result};
use num_complex::{Complex32, Complex64};
use std::f64::consts::PI;
use std::ops::Range;

/// The whole echo in memory, a row of frequencies for each pulse.
pub fn simulate(task: &Task, backend: &Backend, options: &Options) -> Result<Vec<Complex32>> {
    let mut echo = Vec::new();
    Simulator::new(task, backend, options)?.run(0..task.pulse_count(), |_, rows| {
        echo.extend_from_slice(rows);
        Ok(())
    })?;
    Ok(echo)
}

/// Computes any range of a task's pulses. A pulse has the same bits however the range is split.
pub struct Simulator {
    task: Task,
    work: Work,
    progress: Box<dyn FnMut(f64) + Send>,
}

impl Simulator {
    /// Plans the work.
    pub fn new(task: &Task, _backend: &Backend, options: &Options) -> Result<Self> {
        options.check()?;
        Ok(Self { task: task.clone(), work: Work::default(), progress: Box::new(|_| ()) })
    }

    /// The method in use: never `Auto`.
    pub fn method(&self) -> Method {
        Method::Direct
    }

    /// What has been done so far.
    pub fn work(&self) -> Work {
        self.work
    }

    /// Pulses share work within spans of this many, which start at its multiples and depend on
    /// the task alone. Splitting a span gives the same bits, but repeats what is shared.
    pub(crate) fn span_len(&self) -> usize {
        self.task.pulse_count().min(4096)
    }

    /// Has `report` called as work is done, with the pulses' worth since its last call.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.progress = Box::new(report);
    }

    /// Computes `pulses`, and hands them to `sink` in order, some whole rows at a time, with the
    /// number of the first.
    pub fn run(
        &mut self,
        pulses: Range<usize>,
        mut sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        // Points only, no antenna, until the kernels land.
        let task = &self.task;
        for p in pulses {
            let antenna = task.track.pulse(p).position;
            let mut row = vec![Complex64::ZERO; task.freq_count()];
            for source in &task.sources {
                let mut targets = vec![Target::default(); source.len() as usize];
                for (i, piece) in targets.chunks_mut(16384).enumerate() {
                    source.fill(i as u64 * 16384, antenna, piece)?;
                }
                for t in targets.iter().filter(|t| task.gate_m.contains(&t.position.distance(antenna))) {
                    let range = t.position.distance(antenna);
                    let power = task.radar.power_w * t.size_m2 / ((4.0 * PI).powi(2) * range.powi(4));
                    let a = match task.amplitude {
                        super::Amplitude::Power => power,
                        super::Amplitude::Field => (power / (4.0 * PI)).sqrt() * task.radar.wavelength_m(),
                    };
                    let k = -4.0 * PI * (range - task.reference.range_m(antenna)) / LIGHT_M_PER_S;
                    let mut z = Complex64::from_polar(a, t.phase_rad + k * task.radar.freq_hz(0.0));
                    let step = Complex64::cis(k * task.radar.step_freq_hz);
                    for sample in &mut row {
                        *sample += z;
                        z *= step;
                    }
                }
            }
            let mut row: Vec<_> = row.iter().map(|z| Complex32::new(z.re as f32, z.im as f32)).collect();
            self.work.pulses += 1;
            self.work.lit_pulses += u64::from(row.iter().any(|z| *z != Complex32::ZERO));
            task.noise.inspect(|noise| noise.add(p, task.freq_count(), &mut row));
            (self.progress)(1.0);
            sink(p, &row)?;
        }
        Ok(())
    }
}
