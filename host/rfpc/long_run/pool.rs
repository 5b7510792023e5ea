//! Shares a job's pulses among its backends. Each has a simulator, which takes the next portion of the
//! pulses whenever it is free.
//!
//! A portion is normally one azimuth block, because the fast method shares most of its work within a block.
//! It is shorter where cards would otherwise stand idle.

use super::checkpoint::Assignment;
use crate::cuda::Resident;
use crate::error::require;
use crate::rfpc::array::ComplexArray;
use crate::rfpc::engine::{Layout, Method, Options, Portion, RawPlan, Simulator, Work};
use crate::rfpc::model::Task;
use crate::rfpc::verify::Verification;
use crate::{Backend, Monitor, Result};
use num_complex::Complex32;
use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

/// The simulators of a job, one for each backend.
pub(crate) struct Pool {
    simulators: Vec<Simulator>,
}

impl Pool {
    pub fn new(task: &Task, backends: &[Backend], options: &Options) -> Result<Self> {
        require!(!backends.is_empty(), "a job needs a backend");
        require!(
            backends.iter().all(|backend| backend.kind() == backends[0].kind()),
            "a job runs on the CPU or on cards, and not both: their echoes differ in the last bits"
        );
        let simulators = backends.iter().map(|backend| {
            let mut options = *options;
            // Simulators that share a card also share its free memory.
            if let Some(card) = backend.card() {
                let users = backends.iter().flat_map(Backend::card).filter(|c| c.ordinal() == card.ordinal());
                if let users @ 2.. = users.count() {
                    options.memory_bytes.get_or_insert((card.free_bytes()? / (users + 1)) as u64);
                }
            }
            Simulator::new(task, backend, &options)
        });
        Ok(Self { simulators: simulators.collect::<Result<_>>()? })
    }

    /// Every simulator has the same method.
    pub fn method(&self) -> Method {
        self.simulators[0].method()
    }

    /// They have the same [`Simulator::numbering`] too.
    pub fn numbering(&self) -> String {
        self.simulators[0].numbering()
    }

    pub fn layout(&self) -> Layout {
        self.simulators[0].layout()
    }

    pub fn raw_plan(&self) -> Option<RawPlan> {
        self.simulators[0].raw_plan()
    }

    /// The most memory that one of them takes.
    pub fn working_bytes(&self) -> u64 {
        self.simulators.iter().map(Simulator::working_bytes).max().unwrap_or(0)
    }

    /// The pulses in an azimuth block.
    pub fn block_len(&self) -> usize {
        self.simulators[0].block_len()
    }

    /// Roughly how long they would take for the whole task together.
    pub fn estimated_s(&self) -> Result<f64> {
        Ok(self.simulators[0].estimated_s()? / self.simulators.len() as f64)
    }

    /// Warns of what makes them slow. They differ only in their memory, so one has all the warnings.
    pub fn speed_warnings(&self) -> Vec<String> {
        self.simulators.iter().map(Simulator::speed_warnings).max_by_key(Vec::len).unwrap_or_default()
    }

    /// What each card has done.
    pub fn work(&self) -> Vec<Work> {
        self.simulators.iter().map(Simulator::work).collect()
    }

    /// Allocates the working memory, and has the simulators keep `samples` samples between them for
    /// [`Pool::verify`].
    pub fn reserve(&mut self, samples: usize) -> Result<()> {
        let cards = self.simulators.len();
        self.simulators.iter_mut().enumerate().try_for_each(|(card, simulator)| {
            simulator.keep_samples((samples + card) / cards);
            simulator.reserve()
        })
    }

    /// Checks the samples that were kept, and combines the simulators' errors.
    pub fn verify(&self, monitor: &Monitor) -> Result<Option<Verification>> {
        let progress = monitor.start_verifying(self.simulators.iter().map(Simulator::sample_count).sum());
        let each = self.simulators.iter().map(|simulator| simulator.verify_reporting(&progress));
        let each = each.collect::<Result<Vec<_>>>()?;
        Ok(each.into_iter().flatten().reduce(|a, b| {
            let samples = a.samples + b.samples;
            let squares: f64 = [a, b].map(|of| of.rms_error.powi(2) * of.samples as f64).iter().sum();
            let worst_error = a.worst_error.max(b.worst_error);
            Verification { samples, rms_error: (squares / samples as f64).sqrt(), worst_error }
        }))
    }

    /// Tells the monitor that so many pulses' worth is to be computed, and lets it follow and cancel that.
    fn report_to(&mut self, monitor: &Monitor, work: f64) {
        let progress = Arc::new(monitor.start_exact(work));
        for simulator in &mut self.simulators {
            let progress = progress.clone();
            simulator.on_progress(move |pulses| progress.add(pulses));
            simulator.cancel_with(monitor);
        }
    }

    /// Computes the pulses on the first backend alone.
    pub fn run_in_order(
        &mut self,
        pulses: Range<usize>,
        monitor: &Monitor,
        mut sink: impl FnMut(&[Complex32]) -> Result<()>,
    ) -> Result<()> {
        self.report_to(monitor, pulses.len() as f64);
        self.simulators[0].run(pulses, |_, rows| sink(rows))
    }

    /// Computes the whole echo on the first backend alone, into `on_card` or else into host memory.
    pub fn run_whole(&mut self, on_card: Option<Resident>, monitor: &Monitor) -> Result<ComplexArray> {
        let (first, rows) = (&self.simulators[0], self.simulators[0].task().row_count());
        let portions = with_twins(first.task(), first.blocks(0..rows));
        self.report_to(monitor, rows as f64);
        self.simulators[0].run_whole(portions, on_card)
    }

    /// Computes the pulses in any order. The first failure stops all.
    pub fn run(&mut self, assignment: Assignment, monitor: &Monitor) -> Result<()> {
        let (Assignment { pulses, work, store, sink }, monitor) = (assignment, monitor.inner());
        self.report_to(&monitor, work);
        let first = &self.simulators[0];
        let blocks = pulses.iter().flat_map(|rows| first.blocks(rows.clone()));
        let portions = portions(with_twins(first.task(), blocks), self.simulators.len());
        let (portions, failure) = (Mutex::new(portions.into_iter()), OnceLock::new());
        let next = || portions.lock().unwrap_or_else(PoisonError::into_inner).next();
        let work = |simulator: &mut Simulator| {
            if let Err(error) = simulator.run_portions(std::iter::from_fn(next), Some(store), sink) {
                let _ = failure.set(error);
                monitor.cancel();
            }
        };
        let (first, others) = self.simulators.split_first_mut().expect("a pool has a simulator");
        std::thread::scope(|scope| {
            for simulator in others {
                scope.spawn(|| work(simulator));
            }
            work(first);
        });
        failure.into_inner().map_or(Ok(()), Err)
    }
}

/// Makes portions of some blocks. One whose echo is that of an earlier one becomes its twin.
fn with_twins(task: &Task, blocks: impl Iterator<Item = Range<usize>>) -> Vec<Portion> {
    let (count, eldest) = (
        task.pulse_count(),
        Vec::from_iter((0..task.channel_count()).map(|channel| task.eldest_twin(channel))),
    );
    let (mut portions, mut known) = (Vec::<Portion>::new(), BTreeMap::new());
    for rows in blocks {
        let index = *known
            .entry((eldest[rows.start / count], rows.start % count, rows.len()))
            .or_insert(portions.len());
        match portions.get_mut(index) {
            Some(earlier) => earlier.twins.push(rows.start - earlier.rows.start),
            None => portions.push(Portion { rows, twins: Vec::new() }),
        }
    }
    portions
}

/// Cuts portions, but only to keep cards from standing idle.
fn portions(whole: Vec<Portion>, cards: usize) -> Vec<Portion> {
    let pieces = (cards / whole.len().max(1)).max(1);
    let cut = whole.iter().flat_map(|Portion { rows, twins }| {
        let edge = move |piece: usize| rows.start + piece * rows.len() / pieces;
        (0..pieces).map(move |piece| Portion { rows: edge(piece)..edge(piece + 1), twins: twins.clone() })
    });
    cut.filter(|portion| !portion.rows.is_empty()).collect()
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Error;
    use crate::rfpc::engine::{PartialSums, Store};
    use crate::rfpc::long_run::recorder::Sink;
    use crate::rfpc::{Pulse, Radar, Reference, Target, simulate};
    use std::time::Duration;

    struct NoStore;

    impl Store for NoStore {
        fn interval(&self) -> Duration {
            Duration::ZERO
        }

        fn save(&self, _: PartialSums) -> bool {
            false
        }

        fn load(
            &self,
            _: &Range<usize>,
            _: usize,
            _: &mut dyn FnMut(PartialSums) -> Result<()>,
        ) -> Result<()> {
            Ok(())
        }
    }

    fn run_some(pool: &mut Pool, sink: Sink) -> Result<()> {
        pool.run(
            Assignment { pulses: &[3..40, 57..101], work: 81.0, store: &NoStore, sink },
            &Monitor::default(),
        )
    }

    fn pool_of_three() -> (Task, Pool) {
        let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e6, freq_count: 8, power_w: 1.0 };
        let pulses: Vec<_> = (0..101).map(|p| Pulse::at([-600.0, f64::from(p), 800.0])).collect();
        let builder = Task::builder(radar, Reference::Range(1000.0)).pulses(pulses);
        let task = builder.targets([Target::point([1.0, 2.0, 3.0], 1.0)]).build().unwrap();
        let pool = Pool::new(&task, &vec![Backend::Cpu; 3], &Options::default()).unwrap();
        (task, pool)
    }

    #[test]
    fn portions_are_cut_only_for_idle_cards() {
        let cut = |blocks: &[Range<usize>], cards| {
            let whole = with_twins(&pool_of_three().0, blocks.iter().cloned());
            Vec::from_iter(portions(whole, cards).into_iter().map(|portion| portion.rows))
        };
        assert_eq!(cut(&[5..10, 10..20, 28..30], 3), [5..10, 10..20, 28..30]);
        assert_eq!(cut(&[0..10, 19..20], 6), [0..3, 3..6, 6..10, 19..20]);
    }

    #[test]
    fn each_pulse_that_is_asked_for_is_delivered_once() {
        let (task, mut pool) = pool_of_three();
        let delivered = Mutex::new(Vec::new());
        let sink = |first, rows: &[Complex32]| {
            delivered.lock().unwrap().extend((first..).zip(rows.chunks(8).map(<[_]>::to_vec)));
            Ok(())
        };
        run_some(&mut pool, &sink).unwrap();
        let mut delivered = delivered.into_inner().unwrap();
        delivered.sort_by_key(|row| row.0);
        let echo = simulate(&task, &Backend::Cpu, &Options::default()).unwrap();
        assert!(delivered.into_iter().eq((3..40).chain(57..101).map(|p| (p, echo[8 * p..][..8].to_vec()))));
    }

    #[test]
    fn the_first_failure_is_the_one_reported() {
        let fail =
            |first, _: &[Complex32]| if first == 3 { Err(Error::Failed("full".into())) } else { Ok(()) };
        assert_eq!(run_some(&mut pool_of_three().1, &fail).unwrap_err().to_string(), "full");
    }
}
