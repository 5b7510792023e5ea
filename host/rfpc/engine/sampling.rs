//! Turns the rows that a backend has summed into the raw samples of a task with a waveform.
//!
//! The samples of the last order of range ambiguity are made a few rows at a time, as they are handed over. Those of
//! any earlier orders wait for them in host memory.

use super::executor::Summed;
use super::layout::Layout;
use crate::Result;
use crate::rfpc::model::Task;
use crate::rfpc::raw::{Sender, Synthesis};
use num_complex::Complex32;
use std::ops::Range;

/// An earlier order is added to so many rows at once. It is a chosen limit on the weights that they need together.
const WAITING_BATCH: usize = 256;

/// How the raw samples of a task with a waveform are made. Their time grows with all three.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct RawPlan {
    /// The orders of range ambiguity that may have echoes, ascending. The window of pulse p has the echoes of the pulse
    /// p - order.
    pub orders: Vec<isize>,
    /// The instants within each pulse at which the sum is formed.
    pub instants: usize,
    /// The frequencies at which it is formed.
    pub frequencies: usize,
}

pub(super) struct Sampling {
    synthesis: Synthesis,
    sample_count: usize,
    /// The rows that are being made: with several orders all those of a portion, and otherwise the latest few.
    samples: Vec<Complex32>,
}

impl Sampling {
    pub fn new(task: &Task, synthesis: Synthesis) -> Self {
        Self { synthesis, sample_count: task.sample_count(), samples: Vec::new() }
    }

    pub fn plan(&self, Layout { instants, freq_count, .. }: Layout) -> RawPlan {
        let mut orders = Vec::from_iter(self.synthesis.orders());
        orders.sort();
        RawPlan { orders, instants, frequencies: freq_count }
    }

    /// Takes the sums of one order for some rows of the echo. If it is their last, it has them handed over.
    pub fn take(
        &mut self,
        rows: &Range<usize>,
        order: usize,
        layout: Layout,
        summed: &mut dyn Summed,
        hand_over: impl FnOnce(&mut dyn Summed) -> Result<()>,
    ) -> Result<()> {
        let senders = self.synthesis.senders(order, rows);
        let (mut sampled, mut done) = (Sampled { sampling: self, summed, layout, order, senders }, 0);
        if order + 1 == layout.orders {
            return hand_over(&mut sampled);
        }
        while done < rows.len() {
            done += sampled.fetch(done..rows.len().min(done + WAITING_BATCH))?.len()
                / sampled.sampling.sample_count;
        }
        Ok(())
    }
}

/// Rows of samples, to which one order is added as they are fetched.
struct Sampled<'a> {
    sampling: &'a mut Sampling,
    summed: &'a mut dyn Summed,
    layout: Layout,
    order: usize,
    /// One for each row.
    senders: Vec<Sender>,
}

impl Summed for Sampled<'_> {
    fn fetch(&mut self, rows: Range<usize>) -> Result<&mut [Complex32]> {
        let Layout { orders, instants, freq_count } = self.layout;
        let history = self.summed.fetch(rows.start * instants..rows.end * instants)?;
        let count = history.len() / (instants * freq_count);
        let Sampling { synthesis, sample_count, samples } = &mut *self.sampling;
        let (first, held) = if orders == 1 { (0, count) } else { (rows.start, self.senders.len()) };
        samples.resize(samples.len().max(held * *sample_count), Complex32::ZERO);
        let samples = &mut samples[first * *sample_count..][..count * *sample_count];
        synthesis.add(self.order, &self.senders[rows.start..][..count], history, samples);
        Ok(samples)
    }
}
