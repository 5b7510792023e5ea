//! Sums some rows, and saves them every so often while they are unfinished, so that a stop loses little.
//!
//! Each row is saved with its own state (see `tally`). So rows that were saved at different times go
//! together, a save need write only the rows that have changed, and a save that is cut short does no harm.

use super::accumulator::Accumulator;
use super::executor::Summed;
use super::layout::Layout;
use super::plan::Plan;
use super::tally::{Halt, RowState, Tally};
use crate::{Monitor, Result};
use num_complex::Complex32;
use std::cell::Cell;
use std::ops::Range;
use std::time::{Duration, Instant};

/// Rows are saved in batches of at most this size, or of one pulse. It is a choice: enough to make a wait for
/// the disk worthwhile, and little to hold in memory.
const BATCH_BYTES: usize = 16 << 20;

/// Where saving is slow, the work between saves grows to this many times a save's length, but only up to
/// [`LONGEST_STRETCH`] times the store's interval. With the usual 10 s, a stop then still loses under 30 s.
const WORK_PER_SAVE: u32 = 10;
const LONGEST_STRETCH: f64 = 2.5;

/// The speed that is assumed of the disk, to judge whether a cancelled sum is worth saving. It is that of a
/// hard disk.
const DISK_BYTES_PER_S: f64 = 150e6;

/// A save that takes no longer than this is always worth making, since nobody notices the wait.
const UNNOTICED_S: f64 = 0.1;

/// The unfinished sums of one order for some consecutive pulses, with a row and a state for each instant. They have no
/// noise yet. A store numbers the pulses of all the channels in one series, as the echo does its rows.
pub(crate) struct PartialSums<'a> {
    pub first_pulse: usize,
    pub order: usize,
    pub states: &'a [RowState],
    pub samples: &'a [Complex32],
}

/// A place that keeps partial sums.
pub(crate) trait Store: Sync {
    /// How much work should pass between two saves.
    fn interval(&self) -> Duration;

    /// Keeps these sums in place of earlier ones of the same pulses, and says whether it could. The sum goes
    /// on either way.
    fn save(&self, sums: PartialSums) -> bool;

    /// Calls `restore` with all that it has of one order of these pulses. That may include others, and a pulse may come
    /// more than once.
    fn load(
        &self,
        pulses: &Range<usize>,
        order: usize,
        restore: &mut dyn FnMut(PartialSums) -> Result<()>,
    ) -> Result<()>;
}

/// What it takes to sum rows.
pub(super) struct Summation<'a> {
    pub plan: &'a Plan,
    pub accumulator: &'a mut Accumulator,
    pub store: Option<&'a dyn Store>,
    pub monitor: &'a Monitor,
    pub progress: &'a mut dyn FnMut(f64),
    pub interpolated_pairs: &'a mut u64,
}

impl Summation<'_> {
    /// The plan's finished rows for some of the echo's, which lie in one azimuth block and fit in memory.
    pub fn sum(&mut self, rows: &Range<usize>) -> Result<Box<dyn Summed>> {
        let (store, monitor, plan) = (self.store, self.monitor, self.plan);
        monitor.check()?;
        let pulses = (rows.start - plan.first_row) * plan.layout.instants
            ..(rows.end - plan.first_row) * plan.layout.instants;
        self.accumulator.start(plan, pulses.clone())?;
        let mut states = self.restore(rows)?;
        let mut saved = states.clone();
        let clock = Cell::new((Instant::now(), store.map_or(Duration::MAX, Store::interval)));
        let mut should_pause = || {
            let (since, interval) = clock.get();
            store.is_some() && (since.elapsed() >= interval || monitor.check().is_err())
        };
        // Rows that are to be saved must not be stopped within a step, so a cancel only makes them pause.
        let within_steps = if store.is_some() { &Monitor::default() } else { monitor };
        loop {
            let mut tally = Tally {
                states: &mut states,
                interpolated_pairs: self.interpolated_pairs,
                progress: self.progress,
                monitor,
                should_pause: &mut should_pause,
            };
            match self.accumulator.sum(self.plan, pulses.clone(), within_steps, &mut tally) {
                Ok(()) => {
                    // An order that is finished still waits for the later ones. Those that are too quick to save
                    // come to half an interval at most.
                    let (worked, orders) = (clock.get().0.elapsed(), plan.layout.orders);
                    if let Some(store) = store.filter(|_| plan.order + 1 < orders)
                        && (monitor.check().is_err() || worked * 2 * orders as u32 >= store.interval())
                        && self.is_worth_saving(&states, &saved, worked)
                    {
                        self.save(store, rows.start, &states, &mut saved)?;
                    }
                    return self.accumulator.executor.take_rows();
                }
                Err(Halt::Failed(error)) => return Err(error),
                Err(Halt::Paused) => {}
            }
            // A pause after the last step is no reason to save.
            let Some(store) = store.filter(|_| !states.iter().all(RowState::seems_finished)) else {
                continue;
            };
            let (worked, pause) = (clock.get().0.elapsed(), Instant::now());
            if monitor.check().is_ok() || self.is_worth_saving(&states, &saved, worked) {
                self.save(store, rows.start, &states, &mut saved)?;
            }
            monitor.check()?;
            let (shortest, longest) = (store.interval(), store.interval().mul_f64(LONGEST_STRETCH));
            clock.set((Instant::now(), (WORK_PER_SAVE * pause.elapsed()).clamp(shortest, longest)));
        }
    }

    /// Gives each row that has been started the furthest that the store has of it, and returns their states.
    fn restore(&mut self, pulses: &Range<usize>) -> Result<Vec<RowState>> {
        let Layout { instants, freq_count, .. } = self.plan.layout;
        let mut states = vec![RowState::default(); pulses.len() * instants];
        let Some(store) = self.store else { return Ok(states) };
        store.load(pulses, self.plan.order, &mut |sums| {
            let rows = sums.states.iter().zip(sums.samples.chunks(freq_count));
            for (number, (state, samples)) in (sums.first_pulse * instants..).zip(rows) {
                let row = number.wrapping_sub(pulses.start * instants);
                if states.get(row).is_some_and(|known| state.steps > known.steps) {
                    self.accumulator.executor.restore(row, samples)?;
                    states[row] = *state;
                }
            }
            Ok(())
        })?;
        Ok(states)
    }

    /// Whether saving the rows that have changed would take less time than the work that it keeps.
    fn is_worth_saving(&self, states: &[RowState], saved: &[RowState], worked: Duration) -> bool {
        let changed = states.iter().zip(saved).filter(|(now, then)| now.steps != then.steps).count();
        (changed * self.row_bytes()) as f64 / DISK_BYTES_PER_S <= worked.as_secs_f64().max(UNNOTICED_S)
    }

    /// Saves each batch of rows whose `states` differ from the `saved` ones, and brings those up to date.
    fn save(
        &mut self,
        store: &dyn Store,
        first_pulse: usize,
        states: &[RowState],
        saved: &mut [RowState],
    ) -> Result<()> {
        let (Layout { instants, freq_count, .. }, order) = (self.plan.layout, self.plan.order);
        let batch_len = (BATCH_BYTES / self.row_bytes() / instants).max(1) * instants;
        let (rows, mut first) = (self.accumulator.executor.rows()?, 0);
        while first < states.len() {
            let mut batch = first..states.len().min(first + batch_len);
            if batch.clone().any(|row| states[row].steps != saved[row].steps) {
                let samples = rows.fetch(batch.clone())?;
                batch.end = first + samples.len() / (instants * freq_count) * instants;
                let (states, samples) = (&states[batch.clone()], &samples[..batch.len() * freq_count]);
                if !store.save(PartialSums {
                    first_pulse: first_pulse + first / instants,
                    order,
                    states,
                    samples,
                }) {
                    break;
                }
                saved[batch.clone()].copy_from_slice(states);
            }
            first = batch.end;
        }
        Ok(())
    }

    fn row_bytes(&self) -> usize {
        self.plan.layout.freq_count * size_of::<Complex32>()
    }
}
