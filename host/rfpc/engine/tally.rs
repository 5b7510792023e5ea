//! Keeps count of what each row of the echo holds, so that a sum can pause and go on later, even in another
//! process.
//!
//! An azimuth block's sum is a series of numbered steps, and every row takes them in that order. The numbers
//! follow from the task alone, and what a step adds to a row does not depend on the other rows. So a row and
//! its count of steps are all that must be kept, and the echo has the same bits wherever the sum paused.

use crate::{Error, Monitor, Result};
use bytemuck::{Pod, Zeroable};
use std::ops::Range;

/// Names the way in which steps are numbered, and what each adds. Raise it with any change to either, so that
/// rows which were saved before the change are not used.
pub(super) const STEP_NUMBERING: u32 = 4;

/// How far the sum of one row has come. A row of zeros has the default.
#[derive(Clone, Copy, Debug, Default, PartialEq, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct RowState {
    /// The row holds the steps whose numbers are below this.
    pub steps: u64,
    /// A figure that a method may add up over the steps, beside the samples.
    pub exposure: f64,
    /// The share of the row's work that those steps were, from 0 to 1. It serves only to report progress.
    pub share: f64,
}

impl RowState {
    /// Whether the shares add up to the whole, but for their rounding. Only the steps decide what is added.
    pub(super) fn seems_finished(&self) -> bool {
        self.share > 1.0 - 1e-9
    }
}

/// Why a sum ended before its last step.
pub(super) enum Halt {
    /// It was asked to pause. Every row holds exactly what its state says.
    Paused,
    /// The rows may hold part of a step, and are of no more use.
    Failed(Error),
}

/// The result of work that may pause.
pub(super) type Pausable<T> = std::result::Result<T, Halt>;

impl From<Error> for Halt {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

/// The states of the rows that are being summed, and who follows them.
pub(super) struct Tally<'a> {
    /// One for each of the executor's rows.
    pub states: &'a mut [RowState],
    /// Counts the pulse-target pairs that are interpolated.
    pub interpolated_pairs: &'a mut u64,
    /// Is told the pulses' worth of each piece of work.
    pub progress: &'a mut dyn FnMut(f64),
    /// Is cancelled when the sum should stop as soon as it can. Only work that can be abandoned, with every
    /// row left as it was, may heed it.
    pub monitor: &'a Monitor,
    /// Is asked after each piece of work whether to pause. No piece may take more than a few seconds.
    pub should_pause: &'a mut dyn FnMut() -> bool,
}

impl Tally<'_> {
    /// Whether any of these rows lacks a step.
    pub fn lacks(&self, step: u64, rows: Range<usize>) -> bool {
        self.states[rows].iter().any(|state| state.steps <= step)
    }

    /// Those of these rows that lack a step, as ranges of consecutive rows.
    pub fn lacking(&self, step: u64, rows: Range<usize>) -> Vec<Range<usize>> {
        let (lacks, mut end) = (|state: &RowState| state.steps <= step, rows.start);
        let alike = self.states[rows].chunk_by(|a, b| lacks(a) == lacks(b));
        let ranges = alike.filter_map(|states| {
            end += states.len();
            lacks(&states[0]).then(|| end - states.len()..end)
        });
        ranges.collect()
    }

    /// Notes that these rows now hold all steps up to and including `step`, which was this `share` of the
    /// work of each. This is where a sum pauses, so it always gets somewhere first.
    pub fn record(&mut self, step: u64, rows: Range<usize>, share: f64) -> Pausable<()> {
        (self.progress)(rows.len() as f64 * share);
        self.record_reported(step, rows, share)
    }

    /// The same for a step that has reported its own progress as it went.
    pub fn record_reported(&mut self, step: u64, rows: Range<usize>, share: f64) -> Pausable<()> {
        for state in &mut self.states[rows] {
            state.steps = step + 1;
            state.share += share;
        }
        if (self.should_pause)() { Err(Halt::Paused) } else { Ok(()) }
    }

    /// Has `add` add a step to those of these rows that lack it, at most `group_len` at a time, and records
    /// each group.
    pub fn add_in_groups(
        &mut self,
        step: u64,
        rows: Range<usize>,
        share: f64,
        group_len: usize,
        mut add: impl FnMut(Range<usize>) -> Result<()>,
    ) -> Pausable<()> {
        for rows in self.lacking(step, rows) {
            for start in rows.clone().step_by(group_len) {
                let group = start..rows.end.min(start.saturating_add(group_len));
                add(group.clone())?;
                self.record(step, group, share)?;
            }
        }
        Ok(())
    }

    /// Records a step that adds nothing to these rows.
    pub fn skip(&mut self, step: u64, rows: Range<usize>, share: f64) -> Pausable<()> {
        self.add_in_groups(step, rows, share, usize::MAX, |_| Ok(()))
    }
}
