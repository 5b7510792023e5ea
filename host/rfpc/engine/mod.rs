//! Computes the echo of a task.
//!
//! | Module | Its job |
//! |---|---|
//! | this one | Goes through spans of pulses, and hands finished rows over |
//! | `plan`, `costs`, `budget` | Choose the method, and share out the memory |
//! | `laws`, `chunk` | Put the physics and the targets into the kernels' form |
//! | `summer` | Adds every chunk of targets to some rows |
//! | `fast` | Decides how the fast method adds one chunk |
//! | `processor`, `card`, `cpu` | The steps that a backend carries out |
//! | `verify`, `check` | Compare with the f64 sum, and a card with the CPU |

mod budget;
mod card;
mod chebyshev;
mod check;
mod chunk;
mod costs;
mod cpu;
mod fast;
mod laws;
mod options;
mod plan;
mod processor;
mod summer;
mod verify;

pub(crate) use check::check;
pub use options::{Method, Options, Work};
pub use verify::Verification;

use super::model::Task;
use crate::error::require;
use crate::{Backend, Error, Result};
use num_complex::Complex32;
use plan::Plan;
use rayon::prelude::*;
use std::ops::Range;
use summer::Summer;
use verify::Samples;

/// The whole echo in memory, a row of frequencies for each pulse.
pub fn simulate(task: &Task, backend: &Backend, options: &Options) -> Result<Vec<Complex32>> {
    let mut simulator = Simulator::new(task, backend, options)?;
    let (mut echo, samples) = (Vec::new(), task.pulse_count() * task.freq_count());
    let too_large =
        |_| Error::Input(format!("an echo of {samples} samples does not fit in memory; use a Simulator"));
    echo.try_reserve_exact(samples).map_err(too_large)?;
    simulator.run(0..task.pulse_count(), |_, rows| {
        echo.extend_from_slice(rows);
        Ok(())
    })?;
    Ok(echo)
}

/// Computes any range of a task's pulses. A pulse has the same bits however the range is split.
pub struct Simulator {
    plan: Plan,
    /// Holds the working memory, from the first run on.
    summer: Option<Summer>,
    work: Work,
    samples: Samples,
    progress: Box<dyn FnMut(f64) + Send>,
}

impl Simulator {
    /// Plans the work. Memory is taken only when it starts.
    pub fn new(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        let plan = Plan::new(task, backend, options)?;
        Ok(Self {
            plan,
            summer: None,
            work: Work::default(),
            samples: Samples::new(0),
            progress: Box::new(|_| ()),
        })
    }

    /// The method in use: never `Auto`.
    pub fn method(&self) -> Method {
        if self.plan.fast.is_some() { Method::Fast } else { Method::Direct }
    }

    /// What has been done so far.
    pub fn work(&self) -> Work {
        self.work
    }

    /// The most memory that a run takes on its backend.
    pub(crate) fn working_bytes(&self) -> u64 {
        self.plan.budget.total_bytes as u64
    }

    /// Pulses share work within spans of this many, which start at its multiples and depend on
    /// the task alone. Splitting a span gives the same bits, but repeats what is shared.
    pub(crate) fn span_len(&self) -> usize {
        self.plan.size.span_len
    }

    /// Has `report` called as work is done, with the pulses' worth since its last call.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.progress = Box::new(report);
    }

    /// Keeps so many random samples of what is computed from now on, for [`Simulator::verify`].
    pub fn keep_samples(&mut self, count: usize) {
        self.samples = Samples::new(count);
    }

    /// Computes the kept samples again, each by the plain sum in f64, and compares. Noise is left
    /// out of both. `None` if there are no samples.
    pub fn verify(&self) -> Result<Option<Verification>> {
        self.samples.verify(&self.plan)
    }

    /// Computes `pulses`, and hands them to `sink` in order, some whole rows at a time, with the
    /// number of the first.
    pub fn run(
        &mut self,
        pulses: Range<usize>,
        mut sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let (freq_count, noise) = (self.plan.task.freq_count(), self.plan.task.noise);
        for batch in self.batches(pulses)? {
            self.sum(batch.clone())?;
            let summer = self.summer.as_mut().expect("a batch was summed");
            let mut first = batch.start;
            while first < batch.end {
                let rows = summer.processor.fetch(first - batch.start..batch.len())?;
                let energies: Vec<f64> = rows.par_chunks(freq_count).map(energy).collect();
                if let Some(row) = energies.iter().position(|energy| !energy.is_finite()) {
                    return Err(processor::not_finite().at(format_args!("pulse {}", first + row)));
                }
                self.samples.offer(first, rows, &energies);
                self.work.pulses += energies.len() as u64;
                self.work.lit_pulses += energies.iter().filter(|&&energy| energy > 0.0).count() as u64;
                noise.inspect(|noise| noise.add(first, freq_count, rows));
                sink(first, rows)?;
                first += energies.len();
            }
        }
        Ok(())
    }

    /// For benchmarks: computes every pulse, and leaves the rows where they were summed.
    #[doc(hidden)]
    pub fn run_in_place(&mut self) -> Result<()> {
        self.batches(0..self.plan.task.pulse_count())?.try_for_each(|batch| self.sum(batch))
    }

    /// For benchmarks and tests: never interpolates between pulses.
    #[doc(hidden)]
    pub fn evaluate_every_pair(&mut self) {
        self.plan.fast.iter_mut().for_each(|fast| fast.interpolates = false);
    }

    /// Cuts a range at the ends of spans, and where its rows would not fit in memory.
    fn batches(&self, pulses: Range<usize>) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
        let count = self.plan.task.pulse_count();
        require!(pulses.end <= count, "pulses {pulses:?} were asked for, and the task has {count}");
        let (span_len, rows, mut start) = (self.span_len(), self.plan.budget.rows, pulses.start);
        Ok(std::iter::from_fn(move || {
            let left = pulses
                .end
                .min((start + 1).next_multiple_of(span_len))
                .checked_sub(start)
                .filter(|&n| n > 0)?;
            let first = start;
            start += left.div_ceil(left.div_ceil(rows));
            Some(first..start)
        }))
    }

    fn sum(&mut self, batch: Range<usize>) -> Result<()> {
        let summer = match &mut self.summer {
            Some(summer) => summer,
            none => none.insert(Summer::new(&self.plan)?),
        };
        self.work.interpolated_pairs += summer.sum(&self.plan, batch, &mut *self.progress)?;
        Ok(())
    }
}

fn energy(row: &[Complex32]) -> f64 {
    // Eight sums side by side, which vectorise.
    let mut sums = [0.0; 8];
    for parts in bytemuck::cast_slice::<_, f32>(row).chunks(sums.len()) {
        sums.iter_mut().zip(parts).for_each(|(sum, &part)| *sum += part as f64 * part as f64);
    }
    sums.iter().sum()
}
