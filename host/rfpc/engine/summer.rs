//! Adds all of a task's targets to a batch of rows: source by source, look by look, chunk by chunk.

use super::card::Card;
use super::chunk::Chunk;
use super::cpu::Cpu;
use super::fast::{Track, Wanted};
use super::laws;
use super::plan::Plan;
use super::processor::Processor;
use crate::rfpc::model::{Source, Task};
use crate::{Backend, Result};
use glam::DVec3;
use gpu::rfpc::pair::Eye;
use std::ops::Range;

/// The direct method reports progress after about this many terms.
const TERMS_PER_REPORT: usize = 1 << 40;

pub(super) struct Summer {
    pub processor: Box<dyn Processor>,
    /// The span that the processor is in, and its pulses.
    span: Range<usize>,
    eyes: Vec<Eye>,
    /// The looks of each source.
    looks: Vec<Looks>,
    /// What each slot holds: the chunk's number among all sources', its look, and its summary.
    slots: Vec<Option<(usize, usize, Chunk)>>,
}

/// The runs of pulses that each see a source the same way.
pub(super) struct Looks {
    /// The first pulse of each, and then the count of pulses.
    starts: Vec<usize>,
}

impl Looks {
    pub fn new(task: &Task, source: &dyn Source) -> Self {
        Self { starts: source.looks(&*task.track).into_iter().chain([task.pulse_count()]).collect() }
    }

    /// The look that a pulse belongs to.
    pub fn of(&self, pulse: usize) -> usize {
        self.starts.partition_point(|&start| start <= pulse) - 1
    }

    fn pulses(&self, look: usize) -> Range<usize> {
        self.starts[look]..self.starts[look + 1]
    }

    /// From where the source is seen during a look.
    pub fn antenna(&self, task: &Task, look: usize) -> DVec3 {
        let pulses = self.pulses(look);
        task.track.pulse(pulses.start + pulses.len() / 2).position
    }
}

impl Summer {
    pub fn new(plan: &Plan) -> Result<Self> {
        let window = plan.fast.as_ref().map(|fast| &fast.window);
        let processor: Box<dyn Processor> = match &plan.backend {
            Backend::Cpu => Box::new(Cpu::new(plan.laws.clone(), &plan.budget, window)),
            Backend::Gpu(device) => {
                Box::new(Card::new(device, &plan.laws, &plan.size, &plan.budget, window)?)
            }
        };
        let looks = plan.task.sources.iter().map(|source| Looks::new(&plan.task, &**source)).collect();
        Ok(Self { processor, span: 0..0, eyes: Vec::new(), looks, slots: vec![None; plan.budget.slots] })
    }

    /// Leaves the echo of `batch`, which lies in one span, in the processor's rows. Returns how many
    /// pairs were interpolated.
    pub fn sum(&mut self, plan: &Plan, batch: Range<usize>, progress: &mut dyn FnMut(f64)) -> Result<u64> {
        let (task, chunk_len, span_len) = (&plan.task, plan.size.chunk_len, plan.size.span_len);
        if !self.span.contains(&batch.start) {
            let start = batch.start / span_len * span_len;
            let span = start..task.pulse_count().min(start + span_len);
            let eyes: Vec<_> = span.clone().map(|pulse| laws::eye(task, pulse)).collect();
            self.processor.enter(&eyes)?;
            (self.span, self.eyes) = (span, eyes);
        }
        let (span, eyes) = (&self.span, &self.eyes);
        self.processor.begin(batch.start - span.start..batch.end - span.start)?;

        let (mut first_number, mut interpolated) = (0, 0);
        for (source, looks) in task.sources.iter().zip(&self.looks) {
            for look in looks.of(batch.start)..=looks.of(batch.end - 1) {
                // Every choice is made for this run of pulses, whichever of them are wanted.
                let run = looks.pulses(look).start.max(span.start)..looks.pulses(look).end.min(span.end);
                let eyes = &eyes[run.start - span.start..run.end - span.start];
                let (start, end) = (batch.start.max(run.start), batch.end.min(run.end));
                let wanted =
                    Wanted { pulses: start - run.start..end - run.start, first_row: start - batch.start };
                let mut track = Track::new(eyes);

                for (number, first) in (first_number..).zip((0..source.len()).step_by(chunk_len)) {
                    let len = chunk_len.min((source.len() - first) as usize);
                    // The first chunks stay in their slots, and the others pass through the last.
                    let slot = number.min(self.slots.len() - 1);
                    let chunk = match self.slots[slot].take() {
                        Some((held, seen, chunk)) if (held, seen) == (number, look) => chunk,
                        _ => self.processor.load(slot, len, &|offset, scatterers| {
                            Chunk::pack(
                                &plan.laws,
                                &**source,
                                first + offset as u64,
                                looks.antenna(task, look),
                                scatterers,
                            )
                        })?,
                    };
                    self.slots[slot] = Some((number, look, chunk));

                    let share = len as f64 / task.target_count() as f64;
                    let done = |pulses: usize, targets: usize| {
                        interpolated += (pulses * targets) as u64;
                        progress(pulses as f64 * share);
                    };
                    add_chunk(plan, &mut *self.processor, &mut track, slot, &chunk, &wanted, done)?;
                }
            }
            first_number += source.len().div_ceil(chunk_len as u64) as usize;
        }
        self.processor.finish()?;
        Ok(interpolated)
    }
}

/// `done` is as for `Fast::add`.
fn add_chunk(
    plan: &Plan,
    processor: &mut dyn Processor,
    track: &mut Track,
    slot: usize,
    chunk: &Chunk,
    wanted: &Wanted,
    mut done: impl FnMut(usize, usize),
) -> Result<()> {
    if chunk.live == 0 {
        done(wanted.pulses.len(), 0);
        return Ok(());
    }
    processor.select(slot, &plan.laws.physics_for(chunk, track.eyes));
    if let Some(fast) = &plan.fast {
        return fast.add(processor, track, chunk, wanted, done);
    }
    let (rows, row_terms) = (wanted.rows(), chunk.live * plan.task.freq_count());
    let at_once = match plan.backend {
        Backend::Cpu => (TERMS_PER_REPORT / 256 / row_terms).max(4) * rayon::current_num_threads(),
        Backend::Gpu(_) => (TERMS_PER_REPORT / row_terms).max(1024),
    };
    for start in rows.clone().step_by(at_once) {
        let rows = start..rows.end.min(start + at_once);
        processor.add_terms(rows.clone(), plan.sum_len)?;
        processor.finish()?;
        done(rows.len(), 0);
    }
    Ok(())
}
