//! Takes finished rows from a backend, checks them, adds the noise, digitises them if they are raw, and hands them over.

use super::executor::{Summed, not_finite};
use crate::Result;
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
        while done < all.len() {
            let (first, rows) =
                (all.start + done, summed.fetch(done..all.len().min(done + BATCH_LEN / row_len))?);
            let energies: Vec<f64> = rows.par_chunks(row_len).map(energy).collect();
            if let Some(row) = energies.iter().position(|energy| !energy.is_finite()) {
                return Err(not_finite().at(format_args!("pulse {}", (first + row) % task.pulse_count())));
            }
            let mut shifts = [0].iter().chain(twins).peekable();
            while let Some(shift) = shifts.next() {
                self.samples.offer(task, first + shift, rows, &energies);
                self.count(rows, &energies);
                // Each twin has noise of its own.
                let rows = if (task.noise.is_some() || task.window.is_some()) && shifts.peek().is_some() {
                    rows.clone_into(&mut copy);
                    &mut copy
                } else {
                    &mut *rows
                };
                task.noise.inspect(|noise| noise.add(first + shift, row_len, rows));
                self.clipped_samples += digitise(task, first + shift, rows);
                sink(first + shift, rows)?;
            }
            done += energies.len();
        }
        Ok(())
    }

    fn count(&mut self, rows: &[Complex32], energies: &[f64]) {
        self.pulses += energies.len() as u64;
        for energy in energies.iter().filter(|&&energy| energy > 0.0) {
            self.lit_pulses += 1;
            self.faint_pulses +=
                u64::from((energy / (rows.len() / energies.len()) as f64).sqrt() < self.least_rms);
        }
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
