//! Reads the raw samples in a CRSD file that `rfpc` wrote, and compresses them.
//!
//! The geometry of an image is the task's. Of the file's parameters, only the time from each pulse to its first sample
//! is used, because that is rounded to the ADC's clock. The others must agree with the task.

use super::array::{ArrayFile, Table};
use super::echo::{Echo, check_shape};
use super::header::{self, SAME_TIME_S, check_number, contradiction};
use crate::rfpc::model::{ReceiveWindow, Task};
use crate::rfpc::raw::Compression;
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use crate::{Error, Result};
use glam::DVec3;
use num_complex::Complex32;
use rayon::prelude::*;
use serde_json::json;
use std::path::Path;

/// Where some fields start among the words of a pulse's parameters, whose first is TxTime, and where the last ends.
const TX_POS: usize = 2;
const TXMT: usize = 10;
const FX_FREQ0: usize = 13;
const FX_RATE: usize = 14;
const PULSE_WORDS: usize = 15;
/// The same for a vector's, whose first is RcvStart.
const FIC_RATE: usize = 14;
const VECTOR_WORDS: usize = 15;

/// A window starts within half a sample of the task's. The rest is for rounding.
const MOST_LATE_SAMPLES: f64 = 0.501;
/// TXmt is cut by up to this share, so that sweeps which fill their intervals do not overlap by rounding.
const SAME_LENGTH: f64 = 1e-4;

pub(super) struct CrsdFile<'a> {
    task: &'a Task,
    window: ReceiveWindow,
    compression: Compression,
    samples: ArrayFile,
    /// Every sequence of pulses has the same times and waveform, so only the first is read.
    pulses: Table,
    vectors: Table,
}

impl<'a> CrsdFile<'a> {
    pub fn open(path: &Path, task: &'a Task) -> Result<Self> {
        let at = |error: Error| error.at(path.display());
        let (window, compression) =
            task.window.zip(Compression::of(task)).ok_or_else(|| at(header::no_waveform()))?;
        let (mut pulses, mut vectors) = Default::default();
        let samples = ArrayFile::open(path, |head| {
            let head = String::from_utf8_lossy(head);
            let read = || {
                let tables = (header::table(&head, "PPP")?, header::table(&head, "PVP")?);
                let (rate_hz, timing) =
                    (header::value(&head, "<Fs>")?, header::value(&head, r#"name="timing">"#)?);
                Some((header::signal(&head, "<ChId>")?, tables, rate_hz.parse().ok()?, timing))
            };
            let ((layout, names), tables, rate_hz, timing) = read().ok_or_else(|| {
                Error::Input("this is not CRSD as `radiant rfpc` writes it, and no other can be read".into())
            })?;
            (pulses, vectors) = tables;
            check_number("Fs", rate_hz, "sample_rate_hz", window.waveform.sample_rate_hz)?;
            if json!(timing) != json!(task.timing) {
                return Err(contradiction("timing", json!(timing), "timing", json!(task.timing)));
            }
            header::check_names(&names, task)?;
            Ok(layout)
        })?;
        let file = Self { task, window, compression, samples, pulses, vectors };
        file.check_waveform().map_err(at)?;
        file.late_s(0)?;
        check_shape(&file.samples.layout.shape, task, task.sample_count()).map_err(at)?;
        file.check_duration().map_err(at)?;
        Ok(file)
    }

    fn pulse(&self, pulse: usize) -> Result<[[u8; 8]; PULSE_WORDS]> {
        self.samples.read_words(self.pulses, pulse)
    }

    fn vector(&self, row: usize) -> Result<[[u8; 8]; VECTOR_WORDS]> {
        self.samples.read_words(self.vectors, row)
    }

    fn check_waveform(&self) -> Result<()> {
        let (waveform, pulse) = (self.window.waveform, self.pulse(0)?.map(f64::from_be_bytes));
        let chirp_rate = waveform.chirp_rate_hz_per_s();
        check_number("FxFreq0", pulse[FX_FREQ0], "centre_freq_hz", waveform.centre_freq_hz)?;
        if !(1.0 - SAME_LENGTH..=1.0).contains(&(pulse[TXMT] / waveform.pulse_length_s)) {
            check_number("TXmt", pulse[TXMT], "pulse_length_s", waveform.pulse_length_s)?;
        }
        check_number(
            "FxRate",
            pulse[FX_RATE],
            "chirp rate, from its waveform and bandwidth_hz,",
            chirp_rate,
        )?;
        let (found, wanted) = (
            f64::from_be_bytes(self.vector(0)?[FIC_RATE]),
            if waveform.is_fmcw() { chirp_rate } else { 0.0 },
        );
        check_number("FICRate", found, "rate of dechirping, from its waveform,", wanted)
    }

    fn check_duration(&self) -> Result<()> {
        let (track, last) = (&self.task.track, self.task.pulse_count() - 1);
        let (found, wanted) =
            (between_s(&self.pulse(0)?, &self.pulse(last)?), track.sent_s(last) - track.sent_s(0));
        match (found - wanted).abs() <= SAME_TIME_S {
            true => Ok(()),
            false => Err(contradiction(
                "last TxTime less its first",
                found,
                "time from the first pulse to the last",
                wanted,
            )),
        }
    }

    /// How long after the task's window a row's starts.
    fn late_s(&self, row: usize) -> Result<f64> {
        let start_s = between_s(&self.pulse(row % self.task.pulse_count())?, &self.vector(row)?);
        let late_s = start_s - self.window.start_s;
        if late_s.abs() * self.window.waveform.sample_rate_hz <= MOST_LATE_SAMPLES {
            return Ok(late_s);
        }
        let field = format!("RcvStart less TxTime in row {row}");
        Err(contradiction(&field, start_s, "window_start_s", self.window.start_s)
            .at(self.samples.path.display()))
    }
}

/// The time from one set of parameters to another. Each starts with its whole seconds and their fraction.
fn between_s(from: &[[u8; 8]], to: &[[u8; 8]]) -> f64 {
    let [from, to] =
        [from, to].map(|words| (i64::from_be_bytes(words[0]) as f64, f64::from_be_bytes(words[1])));
    (to.0 - from.0) + (to.1 - from.1)
}

impl Echo for CrsdFile<'_> {
    fn read(&self, row: usize, history: &mut [Complex32]) -> Result<()> {
        let mut samples = vec![Complex32::ZERO; self.window.sample_count];
        self.samples.read(row, &mut samples)?;
        self.compression.compress(row, &samples, self.late_s(row)?, history);
        Ok(())
    }

    fn warning(&self) -> Result<Option<String>> {
        let Some(frame) = self.task.frame else { return Ok(None) };
        let apart_m = |pulse: usize| {
            let position = DVec3::from_slice(&self.pulse(pulse)?.map(f64::from_be_bytes)[TX_POS..]);
            Ok(position.distance(frame.to_ecef(self.task.track.pulse(pulse).position)))
        };
        let each_m: Vec<_> =
            sampled_pulses(self.task.pulse_count(), SAMPLED_PULSES).map(apart_m).collect::<Result<_>>()?;
        let most_m = each_m.into_iter().fold(0.0, f64::max);
        Ok((most_m > header::same_track_m(self.task)).then(|| {
            format!(
                "{} has another track or origin than the task: their transmitters are up to {most_m:.3} m apart. The \
                 image is formed with the task's",
                self.samples.path.display()
            )
        }))
    }
}
