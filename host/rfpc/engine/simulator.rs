//! The way into the engine: computes a range of pulses, adds the noise, and hands the rows over.
//!
//! Pulses are planned in azimuth blocks of 4,096, which start at multiples of that. Every choice is
//! made for a whole block, so a pulse has the same bits whichever other pulses are asked for.

use super::accumulator::Accumulator;
use super::executor::not_finite;
use super::options::{Method, Options, Work};
use super::plan::Plan;
use super::tally::{Halt, RowState, Tally};
use crate::error::require;
use crate::rfpc::model::Task;
use crate::rfpc::verify::{Samples, Verification};
use crate::{Backend, Error, Monitor, Result};
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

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
    accumulator: Option<Accumulator>,
    work: Work,
    samples: Samples,
    progress: Box<dyn FnMut(f64) + Send>,
    monitor: Monitor,
}

impl Simulator {
    /// Plans the work. Memory is taken only when it starts.
    pub fn new(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        Ok(Self {
            plan: Plan::new(task, backend, options)?,
            accumulator: None,
            work: Work::default(),
            samples: Samples::new(0),
            progress: Box::new(|_| ()),
            monitor: Monitor::default(),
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

    /// The pulses in an azimuth block. Splitting a block gives the same bits, but repeats the work
    /// that its pulses share.
    pub(crate) fn block_len(&self) -> usize {
        self.plan.capacity.block_len
    }

    /// Takes the working memory ahead of the first run. A card that cannot do the job says so here.
    pub(crate) fn reserve(&mut self) -> Result<()> {
        reserved(&mut self.accumulator, &self.plan).map(drop)
    }

    /// Has `report` called as work is done, with the pulses' worth since its last call.
    pub fn on_progress(&mut self, report: impl FnMut(f64) + Send + 'static) {
        self.progress = Box::new(report);
    }

    /// Makes [`Simulator::run`] and [`Simulator::verify`] end with [`Error::Cancelled`] soon after
    /// this monitor is cancelled.
    pub fn cancel_with(&mut self, monitor: &Monitor) {
        self.monitor = monitor.clone();
    }

    /// Keeps so many random samples of what is computed from now on, for [`Simulator::verify`].
    pub fn keep_samples(&mut self, count: usize) {
        self.samples = Samples::new(count);
    }

    /// Computes the kept samples again, each by the plain sum in f64, and compares. Noise is left
    /// out of both. `None` if there are no samples.
    pub fn verify(&self) -> Result<Option<Verification>> {
        self.samples.verify(&self.plan.task, &self.monitor)
    }

    /// Computes `pulses`, and hands them to `sink` in order, some whole rows at a time, with the
    /// number of the first.
    pub fn run(
        &mut self,
        pulses: Range<usize>,
        mut sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let (freq_count, noise) = (self.plan.task.freq_count(), self.plan.task.noise);
        for part in self.parts_that_fit(pulses)? {
            self.sum(part.clone())?;
            let mut summed = reserved(&mut self.accumulator, &self.plan)?.executor.take_rows()?;
            let mut first = part.start;
            while first < part.end {
                let rows = summed.fetch(first - part.start..part.len())?;
                let energies: Vec<f64> = rows.par_chunks(freq_count).map(energy).collect();
                if let Some(row) = energies.iter().position(|energy| !energy.is_finite()) {
                    return Err(not_finite().at(format_args!("pulse {}", first + row)));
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
        self.parts_that_fit(0..self.plan.task.pulse_count())?.try_for_each(|part| self.sum(part))
    }

    /// For benchmarks and tests: never interpolates between pulses.
    #[doc(hidden)]
    pub fn evaluate_every_pair(&mut self) {
        self.plan.fast.iter_mut().for_each(|fast| fast.interpolates = false);
    }

    /// Cuts a range at the ends of azimuth blocks, and further into equal parts whose rows fit in memory.
    fn parts_that_fit(&self, pulses: Range<usize>) -> Result<impl Iterator<Item = Range<usize>> + use<>> {
        let count = self.plan.task.pulse_count();
        require!(pulses.end <= count, "pulses {pulses:?} were asked for, and the task has {count}");
        let (block_len, rows, mut start) = (self.block_len(), self.plan.budget.rows, pulses.start);
        Ok(std::iter::from_fn(move || {
            let end = pulses.end.min((start + 1).next_multiple_of(block_len));
            let left = end.checked_sub(start).filter(|&n| n > 0)?;
            let first = start;
            start += left.div_ceil(left.div_ceil(rows));
            Some(first..start)
        }))
    }

    fn sum(&mut self, pulses: Range<usize>) -> Result<()> {
        let accumulator = reserved(&mut self.accumulator, &self.plan)?;
        accumulator.start(&self.plan, pulses.clone())?;
        let mut tally = Tally {
            states: &mut vec![RowState::default(); pulses.len()],
            interpolated_pairs: &mut self.work.interpolated_pairs,
            progress: &mut *self.progress,
            should_pause: &mut || false,
        };
        loop {
            match accumulator.sum(&self.plan, pulses.clone(), &self.monitor, &mut tally) {
                Ok(()) => return Ok(()),
                Err(Halt::Paused) => {}
                Err(Halt::Failed(error)) => return Err(error),
            }
        }
    }
}

fn reserved<'a>(accumulator: &'a mut Option<Accumulator>, plan: &Plan) -> Result<&'a mut Accumulator> {
    Ok(match accumulator {
        Some(accumulator) => accumulator,
        none => none.insert(Accumulator::new(plan)?),
    })
}

/// The sum of the squared magnitudes.
fn energy(row: &[Complex32]) -> f64 {
    // Eight sums side by side, which the compiler turns into vector instructions.
    let mut sums = [0.0; 8];
    for parts in bytemuck::cast_slice::<_, f32>(row).chunks(sums.len()) {
        sums.iter_mut().zip(parts).for_each(|(sum, &part)| *sum += part as f64 * part as f64);
    }
    sums.iter().sum()
}
