//! Checks random samples of an echo against the plain sum in f64, for `--verify`.
//!
//! The formulas of the manual are written out in `formula` and `raw` a second time, on purpose. This module reads
//! the task's numbers and shares no arithmetic with the engine, so a fault there cannot cancel itself
//! here. Keep it that way: it must import no arithmetic of the echo from `engine`, from the other `raw` or from the `gpu` crate.
//! It only takes from there the rays that are traced over a mesh.

mod formula;
mod paths;
mod raw;

use super::model::{PIECE_LEN, Task};
use crate::error::require;
use crate::monitor::Progress;
use crate::{Monitor, Result};
use formula::{Formula, Sum, Targets};
use glam::DVec3;
use gpu::random;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;

/// How far some samples of an echo are from the sum in f64. Each error is taken over the r.m.s.
/// sample of its pulse, or over the root of the sum of its squared amplitudes if that is larger. A raw
/// sample's is taken over the r.m.s. sample of all the pulses, if that is larger still.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize)]
#[non_exhaustive]
pub struct Verification {
    /// How many were compared.
    pub samples: usize,
    /// The root of their mean square. It estimates a pulse's error, which the tolerance bounds.
    pub rms_error: f64,
    /// The largest. One sample may exceed the tolerance: most of the error lies at the band's edges.
    pub worst_error: f64,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    row: usize,
    column: usize,
    value: Complex64,
    /// The mean square of its row.
    power: f64,
}

/// Samples that are each drawn evenly from all the rows offered so far (reservoir sampling).
pub(super) struct Samples {
    kept: Vec<Sample>,
    rows_seen: usize,
    /// The sum of their mean squares.
    power_seen: f64,
}

impl Samples {
    pub fn new(count: usize) -> Self {
        Self { kept: vec![Sample::default(); count], rows_seen: 0, power_seen: 0.0 }
    }

    pub fn are_wanted(&self) -> bool {
        !self.kept.is_empty()
    }

    /// `energies` has the sum of the squares of each row.
    pub fn offer(&mut self, task: &Task, first_row: usize, rows: &[Complex32], energies: &[f64]) {
        let (row_len, columns) = (task.sample_count(), raw::columns(task));
        if columns.is_empty() {
            return;
        }
        self.rows_seen += energies.len();
        self.power_seen += energies.iter().sum::<f64>() / row_len as f64;
        for (i, sample) in self.kept.iter_mut().enumerate() {
            let [row, column] = random::uniform(random::bits(0, [i as u64, first_row as u64]));
            let (row, column) = (
                (row * self.rows_seen as f64) as usize,
                columns.start + (column * columns.len() as f64) as usize,
            );
            if let Some(energy) = energies.get(row) {
                let value = raw::observed(task, &rows[row * row_len..], column);
                *sample = Sample { row: first_row + row, column, value, power: energy / row_len as f64 };
            }
        }
    }

    /// How many have been drawn.
    pub fn count(&self) -> usize {
        if self.rows_seen == 0 { 0 } else { self.kept.len() }
    }

    /// `progress` counts samples.
    pub fn verify(
        &self,
        task: &Task,
        monitor: &Monitor,
        progress: &Progress,
    ) -> Result<Option<Verification>> {
        if self.count() == 0 {
            return Ok(None);
        }
        check_verifiable(task)?;
        let (mut samples, mut expected) = (self.kept.clone(), Vec::new());
        let channel = |sample: &Sample| sample.row / task.pulse_count();
        samples.sort_by_key(|sample| sample.row);
        for samples in samples.chunk_by(|a, b| channel(a) == channel(b)) {
            expected.extend(sums(&task.channel(channel(&samples[0])), samples, monitor, progress)?);
        }
        let floor = task.window.map_or(0.0, |_| self.power_seen / self.rows_seen as f64);
        let errors = samples.iter().zip(expected).map(|(sample, sum)| {
            let distance = (sample.value - sum.value).norm();
            if distance == 0.0 { 0.0 } else { distance / sample.power.max(sum.squares).max(floor).sqrt() }
        });
        let (squares, worst_error) =
            errors.fold((0.0, 0f64), |(sum, worst), error| (sum + error * error, worst.max(error)));
        let rms_error = (squares / samples.len() as f64).sqrt();
        Ok(Some(Verification { samples: samples.len(), rms_error, worst_error }))
    }
}

/// Refuses a task for which there is no plain sum.
pub(super) fn check_verifiable(task: &Task) -> Result<()> {
    require!(
        task.window.is_none() || task.traced().next().is_none(),
        "raw samples of a mesh cannot be verified, since a path has a spectrum and no formula in time; its phase history can"
    );
    Ok(())
}

/// The sums of some samples of one channel, which are in the order of their pulses. `task` has that channel alone.
fn sums(task: &Task, samples: &[Sample], monitor: &Monitor, progress: &Progress) -> Result<Vec<Sum>> {
    let (formula, mut sums) = (Formula::new(task), vec![Sum::default(); samples.len()]);
    let len: u64 = task.sources.iter().map(|source| source.len().max(source.count())).sum();
    let pulse = |sample: &Sample| sample.row % task.pulse_count();
    for source in &task.sources {
        let (aspects, mut done) = (task.aspects(0, &**source), 0);
        for samples in samples.chunk_by(|a, b| aspects.of(pulse(a)) == aspects.of(pulse(b))) {
            let viewpoint = task.viewpoint_of(&aspects, aspects.of(pulse(&samples[0])));
            if let Some(traced) = source.traced() {
                for sample in samples {
                    let own =
                        paths::sum(&formula, traced, &viewpoint, [pulse(sample), sample.column], monitor)?;
                    (sums[done], done) = (sums[done].and(own), done + 1);
                    progress.add(source.count() as f64 / len as f64);
                }
                continue;
            }
            let of_pieces = (0..source.piece_count()).into_par_iter().map(|piece| {
                let targets = source.piece(piece, Some(&viewpoint))?;
                let mut velocities =
                    vec![DVec3::ZERO; if source.has_velocities() { targets.len() } else { 0 }];
                source.fill_velocities(piece * PIECE_LEN as u64, &mut velocities)?;
                let moving = Targets { targets: &targets, velocities: &velocities, motion: source.motion() };
                let sum = |sample: &Sample| {
                    monitor.check().map(|()| match &task.window {
                        Some(window) => raw::sum(&formula, window, pulse(sample), sample.column, &moving),
                        None => formula.sum(pulse(sample), sample.column, &moving),
                    })
                };
                let sums = samples.par_iter().map(sum).collect();
                progress.add((samples.len() * targets.len()) as f64 / len as f64);
                sums
            });
            let add = |a: Vec<Sum>, b: Vec<Sum>| Ok(a.into_iter().zip(b).map(|(a, b)| a.and(b)).collect());
            for sum in of_pieces.try_reduce(|| vec![Sum::default(); samples.len()], add)? {
                sums[done] = sums[done].and(sum);
                done += 1;
            }
        }
    }
    Ok(sums)
}
