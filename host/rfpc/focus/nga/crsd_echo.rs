//! A CRSD file as an echo to be focused, alone or with a task. Its samples are compressed as they are read.
//!
//! With a task, the geometry is the task's, and the file must have its waveform and its window. The time from each pulse to
//! its first sample is always the file's, because that is rounded to the ADC's clock.

use super::agreement::{self, SAME_TIME_S, check_number, check_word, contradiction};
use super::crsd::{Crsd, Vector, Vectors};
use super::crsd_window::SAME_LENGTH;
use super::tasks::Tasks;
use crate::Result;
use crate::rfpc::earth::Frame;
use crate::rfpc::focus::echo::{Echo, Identity, check_shape};
use crate::rfpc::model::{ReceiveWindow, Task, phase_ramp};
use crate::rfpc::raw::Compression;
use num_complex::Complex32;
use std::f64::consts::TAU;
use std::path::Path;

/// A window starts within half a sample of the task's. The rest is for rounding.
const MOST_LATE_SAMPLES: f64 = 0.501;

pub struct CrsdEcho {
    file: Crsd,
    /// For each channel: how its task compresses it, that task's window, and the channel's first row in that task.
    tasks: Vec<(Compression, ReceiveWindow, usize)>,
    /// With a task, every vector is a pulse. Without one, only those that have a signal are.
    has_task: bool,
}

impl CrsdEcho {
    pub fn alone(path: &Path, origin: Option<Frame>) -> Result<(Self, Tasks)> {
        let file = Crsd::open(path, origin)?;
        let tasks = file.tasks()?;
        Ok((Self::new(file, false, |channel| tasks.get(channel))?, tasks))
    }

    pub fn of_task(path: &Path, task: &Task) -> Result<Self> {
        let window = task.window.ok_or_else(agreement::no_waveform)?;
        let mut file = Crsd::open(path, None)?;
        let info = file.info()?;
        info.word("timing")?.into_iter().try_for_each(|timing| check_word("timing", timing, task.timing))?;
        agreement::check_names(file.channels.iter().map(|channel| &*channel.array.name), task)?;
        for (index, channel @ Vectors { array, .. }) in file.channels.iter().enumerate() {
            check_window(channel, &window)?;
            check_shape(
                &[file.channels.len(), array.rows, array.columns].map(|n| n as u64),
                task,
                task.sample_count(),
            )?;
            check_duration(channel, task)?;
            agreement::check_polarisation(file.polarisation(array)?, task, index)?;
        }
        agreement::check_settings(info, task)?;
        let sightings = file.channels.iter().map(|channel| &channel.sightings);
        let warning = agreement::check_tracks(&file.scene.frame, sightings, task, false)?;
        let lacks = file.channels.iter().any(|channel| channel.vectors.len() < task.pulse_count());
        file.warnings.extend(warning.into_iter().chain(lacks.then(|| agreement::LACKING.into())));
        Self::new(file, true, |_| task)
    }

    fn new<'a>(file: Crsd, has_task: bool, task_of: impl Fn(usize) -> &'a Task) -> Result<Self> {
        let prepared = |channel: usize| {
            let task = task_of(channel);
            Some((Compression::of(task)?, task.window?, channel * task.pulse_count()))
        };
        let tasks = (0..file.channels.len())
            .map(prepared)
            .collect::<Option<_>>()
            .ok_or_else(agreement::no_waveform)?;
        Ok(Self { file, tasks, has_task })
    }
}

fn check_window(channel: &Vectors, &ReceiveWindow { waveform, start_s, .. }: &ReceiveWindow) -> Result<()> {
    let ([centre_hz, rate, length_s, _, _, mixer_rate], chirp_rate) =
        (channel.shape, waveform.chirp_rate_hz_per_s());
    check_number("Fs", channel.sample_rate_hz, "sample_rate_hz", waveform.sample_rate_hz)?;
    check_number("FxFreq0", centre_hz, "centre_freq_hz", waveform.centre_freq_hz)?;
    if !(1.0 - SAME_LENGTH..=1.0).contains(&(length_s / waveform.pulse_length_s)) {
        check_number("TXmt", length_s, "pulse_length_s", waveform.pulse_length_s)?;
    }
    check_number("FxRate", rate, "chirp rate, from its waveform and bandwidth_hz,", chirp_rate)?;
    let dechirping = if waveform.is_fmcw() { chirp_rate } else { 0.0 };
    check_number("FICRate", mixer_rate, "rate of dechirping, from its waveform,", dechirping)?;
    let mut sightings = channel.sightings.0.iter();
    match sightings.find(|of| (of.after_s - start_s).abs() * waveform.sample_rate_hz > MOST_LATE_SAMPLES) {
        Some(late) => {
            let field = format!("RcvStart less TxTime in row {}", late.row);
            Err(contradiction(&field, late.after_s, "window_start_s", start_s))
        }
        None => Ok(()),
    }
}

fn check_duration(channel: &Vectors, task: &Task) -> Result<()> {
    let [first, last] = [0, channel.vectors.len() - 1].map(|i| &channel.sightings.0[i]);
    let found = last.ends[0].time_s - first.ends[0].time_s;
    match task.track.sent_s(last.row) - task.track.sent_s(first.row) {
        wanted if (found - wanted).abs() <= SAME_TIME_S => Ok(()),
        wanted => Err(contradiction(
            "last TxTime less its first",
            found,
            "time from the first pulse to the last",
            wanted,
        )),
    }
}

impl Echo for CrsdEcho {
    fn has_signal(&self, channel: usize, pulse: usize) -> bool {
        !self.has_task || self.file.channels[channel].sightings.of_row(pulse).is_some()
    }

    fn read(&self, channel: usize, pulse: usize, history: &mut [Complex32]) -> Result<()> {
        let (Vectors { array, sightings, vectors, .. }, (compression, window, first_row)) =
            (&self.file.channels[channel], &self.tasks[channel]);
        let Some(index) = (if self.has_task { sightings.of_row(pulse) } else { Some(pulse) }) else {
            history.fill(Complex32::ZERO);
            return Ok(());
        };
        let (sighting, Vector { scale, turns, offset_hz }) = (&sightings.0[index], &vectors[index]);
        let mut samples = vec![Complex32::ZERO; array.columns];
        array.read(&self.file.file.bytes, [sighting.row, 0], [*scale; 2], &mut samples)?;
        let ramp = phase_ramp(TAU * turns, TAU * offset_hz / window.waveform.sample_rate_hz);
        samples.iter_mut().zip(ramp).for_each(|(sample, turn)| *sample *= turn);
        compression.compress(first_row + pulse, &samples, sighting.after_s - window.start_s, history);
        Ok(())
    }

    fn warnings(&self) -> &[String] {
        &self.file.warnings
    }

    fn identity(&self) -> Identity<'_> {
        self.file
            .info()
            .map(|info| {
                info.identity(
                    &self.file.file.xml,
                    ["TransmitInfo/SensorName", "TransmitInfo/EventName", "ProductInfo/Classification"],
                )
            })
            .unwrap_or_default()
    }
}
