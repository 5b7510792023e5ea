//! Takes finished rows from a backend, checks them, adds the noise, digitises them if they are raw, and hands them over.

use super::executor::{Summed, not_finite};
use crate::Result;
use crate::cuda::{Resident, Stream, ViewMut};
use crate::rfpc::energies::row_energies;
use crate::rfpc::model::Task;
use crate::rfpc::raw::digitise;
use crate::rfpc::verify::Samples;
use num_complex::Complex32;
use rayon::prelude::*;
use std::ops::Range;

/// The most samples that are handed over at once. Their 16 MiB hold two of the longest rows, and are chosen
/// to keep all threads busy while whoever takes them needs little memory for a copy.
const BATCH_LEN: usize = 2 << 20;

/// Consecutive rows of the echo that are asked for together.
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Portion {
    pub rows: Range<usize>,
    /// The rows this far on are wanted too, and are the same but for their noise, as those of VH are HV's.
    pub twins: Vec<usize>,
}

/// What is known of the rows that have been handed over.
pub(super) struct Delivery {
    pub samples: Samples,
    /// A new array on the card that takes the rows, in place of the sink.
    pub destination: Option<Resident>,
    pub pulses: u64,
    /// The pulses whose echo is not all zero.
    pub lit_pulses: u64,
    /// The lit pulses whose r.m.s. sample is below `least_rms`.
    pub faint_pulses: u64,
    pub clipped_samples: u64,
    /// A card may round any number below the least normal f32 to zero, which in a fainter pulse is an error
    /// beyond the tolerance.
    least_rms: f64,
}

impl Delivery {
    pub fn new(tolerance: f64) -> Self {
        let least_rms = f64::from(f32::MIN_POSITIVE) / tolerance;
        Self {
            samples: Samples::new(0),
            destination: None,
            pulses: 0,
            lit_pulses: 0,
            faint_pulses: 0,
            clipped_samples: 0,
            least_rms,
        }
    }

    /// Hands the rows of a portion to `sink` in order, some at a time, with the number of the first. Each batch
    /// is followed by its twins.
    pub fn deliver(
        &mut self,
        task: &Task,
        Portion { rows: all, twins }: &Portion,
        summed: &mut dyn Summed,
        sink: &mut impl FnMut(usize, &[Complex32]) -> Result<()>,
    ) -> Result<()> {
        let (row_len, mut done, mut copy) = (task.sample_count(), 0, Vec::new());
        let stream = self.destination.as_ref().map(|to| Stream::new(to.device())).transpose()?;
        let is_final = task.noise.is_none() && task.window.is_none() && !self.samples.are_wanted();
        if let Some((rows, stream)) = summed.on_card().filter(|_| is_final && stream.is_some()) {
            let rows = rows.slice(0..all.len() * row_len);
            let energies = row_energies(stream, row_len, rows.cast())?;
            check_finite(task, all.start, &energies)?;
            for shift in [0].iter().chain(twins) {
                self.count(row_len, &energies);
                self.place(stream, (all.start + shift) * row_len, rows.len()).copy(stream, rows)?;
            }
            return stream.synchronize();
        }
        while done < all.len() {
            let (first, rows) =
                (all.start + done, summed.fetch(done..all.len().min(done + BATCH_LEN / row_len))?);
            let energies: Vec<f64> = rows.par_chunks(row_len).map(energy).collect();
            check_finite(task, first, &energies)?;
            let mut shifts = [0].iter().chain(twins).peekable();
            while let Some(shift) = shifts.next() {
                self.samples.offer(task, first + shift, rows, &energies);
                self.count(row_len, &energies);
                // Each twin has noise of its own.
                let rows = if (task.noise.is_some() || task.window.is_some()) && shifts.peek().is_some() {
                    rows.clone_into(&mut copy);
                    &mut copy
                } else {
                    &mut *rows
                };
                task.noise.inspect(|noise| noise.add(first + shift, row_len, rows));
                self.clipped_samples += digitise(task, first + shift, rows);
                match &stream {
                    Some(stream) => {
                        self.place(stream, (first + shift) * row_len, rows.len()).upload(stream, rows)?
                    }
                    None => sink(first + shift, rows)?,
                }
            }
            done += energies.len();
        }
        Ok(())
    }

    /// So many samples of the destination, from `start` on.
    fn place<'a>(&'a mut self, stream: &'a Stream, start: usize, len: usize) -> ViewMut<'a, Complex32> {
        let all = self.destination.as_ref().expect("there is a destination");
        // SAFETY: nothing else uses the destination until the last row has been delivered.
        unsafe { all.view_mut(stream.device()) }.slice(start..start + len)
    }

    fn count(&mut self, row_len: usize, energies: &[f64]) {
        self.pulses += energies.len() as u64;
        for energy in energies.iter().filter(|&&energy| energy > 0.0) {
            self.lit_pulses += 1;
            self.faint_pulses += u64::from((energy / row_len as f64).sqrt() < self.least_rms);
        }
    }
}

/// Refuses rows, from number `first` on, by their energies.
fn check_finite(task: &Task, first: usize, energies: &[f64]) -> Result<()> {
    match energies.iter().position(|energy| !energy.is_finite()) {
        Some(row) => Err(not_finite().at(format_args!("pulse {}", (first + row) % task.pulse_count()))),
        None => Ok(()),
    }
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
