//! Reads the echo in a CPHD file that `rfpc` wrote.
//!
//! Its phase is zero at the scene's reference point, as the file's own antennas see that. The geometry of an image
//! is the task's, so where the task has another range Rsrp to that point, a row is multiplied by
//!
//! ```text
//! exp(-j 4 pi f_k (the file's Rsrp - the task's) / c)
//! ```
//!
//! A task with the true track then focuses a file that has the reported one. Compressed raw samples follow the precise
//! model, in which that difference of range is scaled by 1 + aFDOP, and one of range rate has a phase too.

use super::array::{ArrayFile, Table};
use super::echo::{Echo, check_shape};
use super::header::{self, check_number};
use crate::error::require;
use crate::rfpc::model::{Reference, Task, Timing};
use crate::rfpc::output::motion_terms;
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use crate::{Error, Result};
use glam::DVec3;
use num_complex::Complex32;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::path::Path;

/// Ranges that differ by less than this differ only by the rounding of Earth-fixed coordinates.
const SAME_RANGE_M: f64 = 1e-7;

/// Where TxPos, RcvPos and SRPPos start among the f64 of a vector's parameters, where some others are, and where the
/// last of those ends.
const POSITIONS: [usize; 3] = [1, 8, 14];
const AFDOP: usize = 17;
const AFRR2: usize = 19;
const SC0: usize = 25;
const SCSS: usize = 26;
const WORDS: usize = 27;

pub(super) struct CphdFile<'a> {
    task: &'a Task,
    samples: ArrayFile,
    vectors: Table,
}

impl<'a> CphdFile<'a> {
    pub fn open(path: &Path, task: &'a Task) -> Result<Self> {
        let mut vectors = Table::default();
        let samples = ArrayFile::open(path, |head| {
            let head = String::from_utf8_lossy(head);
            let found = header::signal(&head, "<Identifier>").zip(header::table(&head, "PVP"));
            let ((layout, names), table) =
                found.ok_or_else(|| Error::Input("this is not CPHD as `radiant rfpc` writes it".into()))?;
            vectors = table;
            header::check_names(&names, task)?;
            check_shape(&layout.shape, task, task.radar.freq_count).map(|()| layout)
        })?;
        let file = Self { task, samples, vectors };
        if task.window.is_some() {
            let words = file.words(0)?;
            let fields = [
                ("SC0", words[SC0], "first frequency", task.radar.start_freq_hz),
                ("SCSS", words[SCSS], "step of frequency", task.radar.step_freq_hz),
                ("aFRR2", words[AFRR2], "aFRR2, from its waveform and timing,", motion_terms(task, 0, 0)[2]),
            ];
            for (field, found, key, wanted) in fields {
                check_number(field, found, key, wanted).map_err(|error| error.at(path.display()))?;
            }
        }
        Ok(file)
    }

    fn words(&self, row: usize) -> Result<[f64; WORDS]> {
        Ok(self.samples.read_words(self.vectors, row)?.map(f64::from_be_bytes))
    }

    /// The file's Rsrp less the task's.
    fn excess_m(&self, row: usize, words: &[f64; WORDS]) -> Result<f64> {
        let [sender, receiver, point] = POSITIONS.map(|start| DVec3::from_slice(&words[start..]));
        let (task, count) = (self.task, self.task.pulse_count());
        let trip = task.reported(row / count, row % count).trip(task.reference.scene_point());
        let excess_m = sender.distance(point).midpoint(receiver.distance(point)) - trip.range_m();
        require!(
            excess_m.is_finite(),
            "{}: the positions of row {row} are not finite",
            self.samples.path.display()
        );
        Ok(excess_m)
    }
}

impl Echo for CphdFile<'_> {
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()> {
        let (task, words) = (self.task, self.words(row)?);
        let excess_m = self.excess_m(row, &words)?;
        self.samples.read(row, samples)?;
        if excess_m.abs() <= SAME_RANGE_M {
            return Ok(());
        }
        let [doppler, ..] = motion_terms(task, row / task.pulse_count(), row % task.pulse_count());
        let turns = task.radar.phasors(excess_m * (1.0 + doppler));
        samples.iter_mut().zip(turns).for_each(|(sample, turn)| *sample *= turn);
        if let Some(waveform) = task.waveform().filter(|_| task.timing == Timing::Continuous) {
            for (k, sample) in samples.iter_mut().enumerate() {
                let freq_hz = task.radar.freq_hz(k as f64);
                let sent_s = (freq_hz - waveform.centre_freq_hz) / waveform.chirp_rate_hz_per_s();
                *sample *= Complex32::cis((TAU * freq_hz * sent_s * (words[AFDOP] - doppler)) as f32);
            }
        }
        Ok(())
    }

    fn reference(&self, task: &Task) -> Reference {
        Reference::Point(task.reference.scene_point())
    }

    fn warning(&self) -> Result<Option<String>> {
        let excesses_m = sampled_pulses(self.task.row_count(), SAMPLED_PULSES)
            .map(|row| self.excess_m(row, &self.words(row)?));
        let most_m = excesses_m.collect::<Result<Vec<_>>>()?.into_iter().map(f64::abs).fold(0.0, f64::max);
        Ok((most_m > header::same_track_m(self.task)).then(|| {
            format!(
                "{} has another track or reference point than the task: their ranges to that point differ by \
                 {most_m:.3} m. The image is formed with the task's",
                self.samples.path.display()
            )
        }))
    }
}
