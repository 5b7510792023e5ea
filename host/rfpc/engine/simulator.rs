//! The way into the engine: computes a range of pulses, adds the noise, and hands the rows over.
//!
//! Pulses are planned in azimuth blocks, whose length is fixed for a task. Every choice is
//! made for a whole block, so a pulse has the same bits whichever other pulses are asked for.

use super::accumulator::{Accumulator, planning};
use super::card::masks;
use super::delivery::{Delivery, Portion};
use super::estimate;
use super::executor::Summed;
use super::laws::phase_centre;
use super::layout::Layout;
use super::options::{Method, Options, Work};
use super::paths::stance;
use super::plan::{Plan, Share};
use super::regions::meanwhile;
use super::sampling::{RawPlan, Sampling};
use super::saving::{Store, Summation};
use super::sidelobes::sidelobe_warning;
use super::tally::STEP_NUMBERING;
use crate::cuda::Resident;
use crate::error::require;
use crate::memory::zeros;
use crate::monitor::Progress;
use crate::rfpc::array::ComplexArray;
use crate::rfpc::model::{Rays, Task};
use crate::rfpc::raw::Synthesis;
use crate::rfpc::verify::{Samples, Verification};
use crate::{Backend, Error, Monitor, Result};
use gpu::rfpc::mesh::echo::PulseRadar;
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::mpsc::sync_channel;

/// The whole echo in memory, a row of frequencies or of raw samples for each pulse of each channel in turn.
pub fn simulate(task: &Task, backend: &Backend, options: &Options) -> Result<Vec<Complex32>> {
    let mut simulator = Simulator::new(task, backend, options)?;
    let (mut echo, samples) = (Vec::new(), task.row_count() * task.sample_count());
    let too_large =
        |_| Error::Input(format!("an echo of {samples} samples does not fit in memory; use a Simulator"));
    echo.try_reserve_exact(samples).map_err(too_large)?;
    simulator.run(0..task.row_count(), |_, rows| {
        echo.extend_from_slice(rows);
        Ok(())
    })?;
    Ok(echo)
}

/// Computes any range of a task's pulses. A pulse has the same bits however the range is split.
///
/// With several channels, the pulses of each are numbered on from those of the last: see [`Task::row_count`].
pub struct Simulator {
    task: Task,
    /// One for each order of each channel. All have the same method.
    plans: Vec<Plan>,
    sampling: Option<Sampling>,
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
        Self::planned(task, backend, options, false)
    }

    /// For tests: takes butterflies wherever they keep to the tolerance, however small the task is.
    #[doc(hidden)]
    pub fn favouring_butterflies(task: &Task, backend: &Backend, options: &Options) -> Result<Self> {
        Self::planned(task, backend, options, true)
    }

    fn planned(task: &Task, backend: &Backend, options: &Options, favours_butterfly: bool) -> Result<Self> {
        options.check()?;
        let synthesis = task.window.map(|window| Synthesis::new(task, &window)).transpose()?;
        let mask_bytes = backend.card().map_or(0, |_| masks::useful_bytes(task));
        let plan = |channel: usize, order: usize, block_len: Option<usize>, options: &Options| {
            let (own, orders, instants) = match &synthesis {
                Some(raw) => (raw.phase_history(channel, order), raw.orders().len(), raw.instant_count()),
                None => (task.channel(channel), 1, 1),
            };
            let layout = Layout { orders, instants, freq_count: own.radar.freq_count };
            let share = Share { whole: task, channel, task: own, order, layout, block_len, mask_bytes };
            Plan::new(share, backend, options, favours_butterfly)
        };
        let first = plan(0, 0, None, options)?;
        let options =
            &Options { method: if first.fast.is_some() { Method::Fast } else { Method::Direct }, ..*options };
        let others: Vec<_> = (1..task.channel_count())
            .into_par_iter()
            .map(|channel| plan(channel, 0, None, options))
            .collect();
        let mut plans = Vec::new();
        for (channel, own) in [Ok(first)].into_iter().chain(others).enumerate() {
            let own = own?;
            let (orders, block_len) = (own.layout.orders, Some(own.capacity.block_len));
            plans.push(own);
            for order in 1..orders {
                plans.push(plan(channel, order, block_len, options)?);
            }
        }
        Ok(Self {
            task: task.clone(),
            plans,
            sampling: synthesis.map(|synthesis| Sampling::new(task, synthesis)),
            accumulator: None,
            interpolated_pairs: 0,
            delivery: Delivery::new(options.tolerance),
            progress: Box::new(|_| ()),
            monitor: Monitor::default(),
        })
    }

    /// How raw samples are made, if the task has a waveform.
    pub fn raw_plan(&self) -> Option<RawPlan> {
        self.sampling.as_ref().map(|sampling| sampling.plan(self.layout()))
    }

    pub(crate) fn layout(&self) -> Layout {
        self.plans[0].layout
    }

    /// The method in use: never `Auto`.
    pub fn method(&self) -> Method {
        if self.plans[0].fast.is_some() { Method::Fast } else { Method::Direct }
    }

    /// What has been done so far.
    pub fn work(&self) -> Work {
        let Delivery { pulses, lit_pulses, faint_pulses, clipped_samples, .. } = self.delivery;
        Work {
            pulses,
            lit_pulses,
            faint_pulses,
            clipped_samples,
            interpolated_pairs: self.interpolated_pairs,
        }
    }

    /// The most memory that a run takes on its backend.
    pub(crate) fn working_bytes(&self) -> u64 {
        self.plans.iter().map(|plan| plan.budget.total_bytes as u64).max().unwrap_or(0)
    }

    /// Roughly how long the whole task would take.
    pub(crate) fn estimated_s(&self) -> Result<f64> {
        estimate::seconds(&self.task, &self.plans)
    }

    /// Warns of what makes the task much slower than it need be.
    pub(crate) fn speed_warnings(&self) -> Vec<String> {
        [estimate::memory_warning, sidelobe_warning]
            .iter()
            .filter_map(|warning| self.plans.iter().find_map(warning))
            .collect()
    }

    /// The pulses in an azimuth block. Splitting a block gives the same bits, but repeats the work
    /// that its pulses share.
    pub(crate) fn block_len(&self) -> usize {
        self.plans[0].block_pulses()
    }

    /// Cuts some rows at the ends of their channels' azimuth blocks.
    pub(crate) fn blocks(&self, rows: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        cut(&self.plans, rows, |_| usize::MAX)
    }

    pub(crate) fn task(&self) -> &Task {
        &self.task
    }

    /// Names the steps of the sum. Partial sums of one task and settings go together only if this agrees too.
    pub(crate) fn numbering(&self) -> String {
        let lens = Vec::from_iter(self.plans.iter().map(|plan| plan.capacity.block_len));
        format!("{STEP_NUMBERING} {lens:?}")
    }

    /// Takes the working memory ahead of the first run. A card that cannot do the job says so here.
    pub(crate) fn reserve(&mut self) -> Result<()> {
        let number = self.accumulator.as_ref().map_or(0, |accumulator| accumulator.number);
        reserved(&mut self.accumulator, &self.plans, number).map(drop)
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
        self.delivery.samples.verify(&self.task, &self.monitor, progress)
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
        let count = self.task.row_count();
        require!(pulses.end <= count, "pulses {pulses:?} were asked for, and the task has {count}");
        self.run_portions([Portion { rows: pulses, twins: Vec::new() }].into_iter(), None, sink)
    }

    /// The same for one portion after another. With a store, each starts from the partial sums in it, and keeps
    /// its own there.
    pub(crate) fn run_portions(
        &mut self,
        portions: impl Iterator<Item = Portion> + Send,
        store: Option<&dyn Store>,
        mut sink: impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let Self { task, plans, sampling, accumulator, interpolated_pairs, delivery, progress, monitor } =
            self;
        let (task, plans, monitor) = (&*task, &plans[..], &monitor.inner());
        let mut channels =
            Channels { task, plans, accumulator, store, monitor, progress, interpolated_pairs };
        let mut parts = portions.flat_map(|portion| parts_that_fit(plans, portion));
        let mut deliver = |(part, order): Part, mut summed: Box<dyn Summed>| {
            let mut hand_over = |rows: &mut dyn Summed| delivery.deliver(task, &part, rows, &mut sink);
            match sampling {
                Some(sampling) => sampling.take(&part.rows, order, plans[0].layout, &mut *summed, hand_over),
                None => hand_over(&mut *summed),
            }
        };
        if plans.iter().any(|plan| plan.budget.row_sets == 1) {
            return parts.try_for_each(|part| deliver(part.clone(), channels.sum(&part, || Ok(()))?));
        }
        // Another thread sums the next rows while this one delivers the last. The channel holds nothing, so
        // that thread starts a third set only when the first has been dropped.
        let (to_deliver, finished) = sync_channel(0);
        let sum_all = move || {
            let send = |message| to_deliver.send(message).map_err(|_| Error::Cancelled);
            // An empty message is taken only once the last rows have been dropped.
            parts.try_for_each(|part| send(Some((part.clone(), channels.sum(&part, || send(None))?))))
        };
        std::thread::scope(|scope| {
            let summing =
                std::thread::Builder::new().spawn_scoped(scope, sum_all).map_err(Error::no_thread)?;
            let delivered =
                finished.into_iter().flatten().try_for_each(|(part, summed)| deliver(part, summed));
            let delivered = delivered.inspect_err(|_| monitor.cancel());
            delivered.and(summing.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
        })
    }

    /// Computes portions that make up the whole echo. They go to `on_card`, which is new, or else to host memory.
    pub(crate) fn run_whole(
        &mut self,
        portions: Vec<Portion>,
        on_card: Option<Resident>,
    ) -> Result<ComplexArray> {
        let row_len = self.task.sample_count();
        let mut on_host = zeros(if on_card.is_some() { 0 } else { self.task.row_count() * row_len })?;
        self.delivery.destination = on_card;
        let outcome = self.run_portions(portions.into_iter(), None, |first, rows| {
            let places = on_host[first * row_len..].par_chunks_mut(row_len);
            places.zip(rows.par_chunks(row_len)).for_each(|(place, row)| place.copy_from_slice(row));
            Ok(())
        });
        let on_card = self.delivery.destination.take();
        outcome.map(|()| on_card.map_or_else(|| on_host.into(), ComplexArray::Card))
    }

    /// For benchmarks: computes every pulse, and leaves the rows where they were summed.
    #[doc(hidden)]
    pub fn run_in_place(&mut self) -> Result<()> {
        let Self { task, plans, accumulator, interpolated_pairs, progress, monitor, .. } = self;
        let mut channels =
            Channels { task, plans, accumulator, store: None, monitor, progress, interpolated_pairs };
        let all = Portion { rows: 0..task.row_count(), twins: Vec::new() };
        parts_that_fit(plans, all).try_for_each(|part| channels.sum(&part, || Ok(())).map(drop))
    }

    /// For benchmarks: the rays of one pulse over the task's first body, if it has one and that stands still.
    #[doc(hidden)]
    pub fn rays(&self, pulse: usize) -> Result<Option<Rays>> {
        let Plan { task, laws, band, .. } = &self.plans[0];
        let Some((traced, band)) = task.traced().next().zip(band.as_ref()) else { return Ok(None) };
        let (apc, body) = (&phase_centre(task, None, pulse), &traced.obstacle().body);
        let (rules, stance) = (traced.rules([0.0, f64::INFINITY]), stance(traced, apc)?);
        let radar = PulseRadar::new(
            laws.scene(&band.physics),
            &rules,
            (apc, &stance),
            &body.grounds,
            |_: &_, _, _| (),
        );
        Ok(Some(body.rays(radar)))
    }

    /// For benchmarks and tests: never interpolates between pulses.
    #[doc(hidden)]
    pub fn evaluate_every_pair(&mut self) {
        self.plans.iter_mut().flat_map(|plan| &mut plan.fast).for_each(|fast| fast.interpolates = false);
    }
}

/// Rows that are summed together, and the index of one of their orders.
type Part = (Portion, usize);

/// What it takes to sum rows of any channel.
struct Channels<'a> {
    task: &'a Task,
    plans: &'a [Plan],
    accumulator: &'a mut Option<Accumulator>,
    store: Option<&'a dyn Store>,
    monitor: &'a Monitor,
    progress: &'a mut (dyn FnMut(f64) + Send),
    interpolated_pairs: &'a mut u64,
}

impl Channels<'_> {
    /// Sums rows that lie in one azimuth block and fit in memory. If their plan needs other memory than the
    /// last, it first calls `wait` for all earlier rows to be dropped.
    fn sum(
        &mut self,
        (Portion { rows, twins }, order): &Part,
        wait: impl FnOnce() -> Result<()>,
    ) -> Result<Box<dyn Summed>> {
        let Self { task, plans, store, monitor, .. } = *self;
        let (channel, Layout { orders, instants, .. }) = (rows.start / task.pulse_count(), plans[0].layout);
        let number = channel * orders + order;
        let plan = &plans[number];
        if self.accumulator.as_ref().is_some_and(|last| !plan.fits_memory_of(&plans[last.number])) {
            *self.accumulator = None;
            wait()?;
        }
        let accumulator = reserved(self.accumulator, plans, number)?;
        let progress = &mut |pulses: f64| {
            (self.progress)(pulses * (1 + twins.len()) as f64 / (orders * instants) as f64)
        };
        let mut summation = Summation {
            plan,
            accumulator,
            store,
            monitor,
            progress,
            interpolated_pairs: self.interpolated_pairs,
        };
        // While a channel ends, the next that is no twin is planned.
        let is_last = rows.end % task.pulse_count() == 0 && order + 1 == orders;
        let next = task.distinct_channels().find(|&next| next > channel && is_last).map(|next| next * orders);
        let (summed, planned) =
            meanwhile(next.and_then(|next| planning(&plans[next])), || summation.sum(rows));
        summation.accumulator.ahead = next.zip(planned);
        summed
    }
}

/// Cuts some rows at the ends of azimuth blocks, and further into equal parts of at most any order's `most`.
fn cut(plans: &[Plan], rows: Range<usize>, most: fn(&Plan) -> usize) -> impl Iterator<Item = Range<usize>> {
    let (count, mut start) = (plans[0].pulse_count(), rows.start);
    std::iter::from_fn(move || {
        let orders = plans.chunks(plans[0].layout.orders).nth(start / count).filter(|_| start < rows.end)?;
        let end =
            orders[0].first_row + count.min((start % count + 1).next_multiple_of(orders[0].block_pulses()));
        let (first, left) = (start, end.min(rows.end) - start);
        start += left.div_ceil(left.div_ceil(orders.iter().map(most).min()?));
        Some(first..start)
    })
}

fn parts_that_fit(plans: &[Plan], Portion { rows, twins }: Portion) -> impl Iterator<Item = Part> {
    let parts =
        cut(plans, rows, |plan| plan.budget.rows).map(move |rows| Portion { rows, twins: twins.clone() });
    parts.flat_map(|part| (0..plans[0].layout.orders).map(move |order| (part.clone(), order)))
}

/// The accumulator for a plan. Any that is there already must have the memory that the plan needs.
fn reserved<'a>(
    accumulator: &'a mut Option<Accumulator>,
    plans: &[Plan],
    number: usize,
) -> Result<&'a mut Accumulator> {
    let own = match accumulator.take() {
        Some(last) if last.number == number => last,
        Some(last) => last.for_plan(&plans[number], number)?,
        None => Accumulator::new(&plans[number], number)?,
    };
    Ok(accumulator.insert(own))
}
