//! The way into the engine: computes a range of pulses, adds the noise, and hands the rows over.
//!
//! Pulses are planned in azimuth blocks, whose length is fixed for a task. Every choice is
//! made for a whole block, so a pulse has the same bits whichever other pulses are asked for.

use super::accumulator::Accumulator;
use super::delivery::Delivery;
use super::estimate;
use super::options::{Method, Options, Work};
use super::plan::Plan;
use super::saving::{Store, Summation};
use super::tally::STEP_NUMBERING;
use crate::error::require;
use crate::monitor::Progress;
use crate::rfpc::model::Task;
use crate::rfpc::verify::{Samples, Verification};
use crate::{Backend, Error, Monitor, Result};
use num_complex::Complex32;
use std::ops::Range;
use std::sync::mpsc::sync_channel;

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
    interpolated_pairs: u64,
    delivery: Delivery,
    progress: Box<dyn FnMut(f64) + Send>,
    monitor: Monitor,
}

impl Simulator {
    /// Plans the work. Memory is taken only when it starts.
    pub fn new(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        Plan::new(task, backend, options, false).map(|plan| Self::planned(plan, options))
    }

    /// For tests: takes butterflies wherever they keep to the tolerance, however small the task is.
    #[doc(hidden)]
    pub fn favouring_butterflies(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        Plan::new(task, backend, options, true).map(|plan| Self::planned(plan, options))
    }

    fn planned(plan: Plan, options: &Options) -> Self {
        Self {
            plan,
            accumulator: None,
            interpolated_pairs: 0,
            delivery: Delivery::new(options.tolerance),
            progress: Box::new(|_| ()),
            monitor: Monitor::default(),
        }
    }

    /// The method in use: never `Auto`.
    pub fn method(&self) -> Method {
        if self.plan.fast.is_some() { Method::Fast } else { Method::Direct }
    }

    /// What has been done so far.
    pub fn work(&self) -> Work {
        let Delivery { pulses, lit_pulses, faint_pulses, .. } = self.delivery;
        Work { pulses, lit_pulses, faint_pulses, interpolated_pairs: self.interpolated_pairs }
    }

    /// The most memory that a run takes on its backend.
    pub(crate) fn working_bytes(&self) -> u64 {
        self.plan.budget.total_bytes as u64
    }

    /// Roughly how long the whole task would take.
    pub(crate) fn estimated_s(&self) -> Result<f64> {
        estimate::seconds(&self.plan)
    }

    /// Warns if the task would be much quicker with more memory.
    pub(crate) fn memory_warning(&self) -> Option<String> {
        estimate::memory_warning(&self.plan)
    }

    /// The pulses in an azimuth block. Splitting a block gives the same bits, but repeats the work
    /// that its pulses share.
    pub(crate) fn block_len(&self) -> usize {
        self.plan.capacity.block_len
    }

    /// Names the steps of the sum. Partial sums of one task and settings go together only if this agrees too.
    pub(crate) fn numbering(&self) -> String {
        format!("{STEP_NUMBERING} {}", self.block_len())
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
        self.delivery.samples = Samples::new(count);
    }

    /// Computes the kept samples again, each by the plain sum in f64, and compares. Noise is left
    /// out of both. `None` if there are no samples.
    pub fn verify(&self) -> Result<Option<Verification>> {
        self.verify_reporting(&self.monitor.start_verifying(self.sample_count()))
    }

    /// The same, adding the samples to `progress` as they are done.
    pub(crate) fn verify_reporting(&self, progress: &Progress) -> Result<Option<Verification>> {
        self.delivery.samples.verify(&self.plan.task, &self.monitor, progress)
    }

    /// The samples that there are to verify.
    pub(crate) fn sample_count(&self) -> usize {
        self.delivery.samples.count()
    }

    /// Computes `pulses`, and hands them to `sink` in order, some whole rows at a time, with the
    /// number of the first.
    pub fn run(
        &mut self,
        pulses: Range<usize>,
        sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let count = self.plan.task.pulse_count();
        require!(pulses.end <= count, "pulses {pulses:?} were asked for, and the task has {count}");
        self.run_portions([pulses].into_iter(), None, sink)
    }

    /// The same for one range of pulses after another. With a store, each starts from the partial sums in it,
    /// and keeps its own there.
    pub(crate) fn run_portions(
        &mut self,
        portions: impl Iterator<Item = Range<usize>> + Send,
        store: Option<&dyn Store>,
        mut sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let Self { plan, accumulator, interpolated_pairs, delivery, progress, monitor } = self;
        let (plan, monitor, accumulator) = (&*plan, &monitor.inner(), reserved(accumulator, plan)?);
        let mut summation = Summation { plan, accumulator, store, monitor, progress, interpolated_pairs };
        let mut parts = portions.flat_map(|pulses| parts_that_fit(plan, pulses));
        let mut deliver = |(pulses, summed)| delivery.deliver(&plan.task, pulses, summed, &mut sink);
        if plan.budget.row_sets == 1 {
            return parts.try_for_each(|part| deliver((part.clone(), summation.sum(part)?)));
        }

        // Another thread sums the next rows while this one delivers the last. The channel holds nothing, so
        // that thread starts a third set only when the first has been dropped.
        let (to_deliver, finished) = sync_channel(0);
        let sum_all = move || {
            parts.try_for_each(|part| {
                to_deliver.send((part.clone(), summation.sum(part)?)).map_err(|_| Error::Cancelled)
            })
        };
        std::thread::scope(|scope| {
            let summing =
                std::thread::Builder::new().spawn_scoped(scope, sum_all).map_err(Error::no_thread)?;
            let delivered = finished.into_iter().try_for_each(deliver).inspect_err(|_| monitor.cancel());
            delivered.and(summing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// For benchmarks: computes every pulse, and leaves the rows where they were summed.
    #[doc(hidden)]
    pub fn run_in_place(&mut self) -> Result<()> {
        let Self { plan, accumulator, interpolated_pairs, progress, monitor, .. } = self;
        let accumulator = reserved(accumulator, plan)?;
        let mut summation =
            Summation { plan, accumulator, store: None, monitor, progress, interpolated_pairs };
        parts_that_fit(plan, 0..plan.task.pulse_count()).try_for_each(|part| summation.sum(part).map(drop))
    }

    /// For benchmarks and tests: never interpolates between pulses.
    #[doc(hidden)]
    pub fn evaluate_every_pair(&mut self) {
        self.plan.fast.iter_mut().for_each(|fast| fast.interpolates = false);
    }
}

/// Cuts a range at the ends of azimuth blocks, and further into equal parts whose rows fit in memory.
fn parts_that_fit(plan: &Plan, pulses: Range<usize>) -> impl Iterator<Item = Range<usize>> + use<> {
    let (block_len, rows, mut start) = (plan.capacity.block_len, plan.budget.rows, pulses.start);
    std::iter::from_fn(move || {
        let end = pulses.end.min((start + 1).next_multiple_of(block_len));
        let left = end.checked_sub(start).filter(|&n| n > 0)?;
        let first = start;
        start += left.div_ceil(left.div_ceil(rows));
        Some(first..start)
    })
}

fn reserved<'a>(accumulator: &'a mut Option<Accumulator>, plan: &Plan) -> Result<&'a mut Accumulator> {
    Ok(match accumulator {
        Some(accumulator) => accumulator,
        none => none.insert(Accumulator::new(plan)?),
    })
}
