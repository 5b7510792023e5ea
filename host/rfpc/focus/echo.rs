//! An echo to be focused: in memory, or in a file that is read a pulse at a time.

use super::array::{ArrayFile, npy_layout};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{Reference, Task};
use crate::rfpc::raw::Compression;
use num_complex::Complex32;
use std::path::Path;

/// The rows of an echo, which any thread can read in any order.
pub(super) trait Echo: Send + Sync {
    /// Fills `samples` with all the frequencies of a row.
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()>;

    /// The range at which a target has no phase.
    fn reference(&self, task: &Task) -> Reference {
        task.reference
    }

    /// Warns if the echo seems to be another task's.
    fn warning(&self) -> Result<Option<String>> {
        Ok(None)
    }
}

impl Echo for &[Complex32] {
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()> {
        samples.copy_from_slice(&self[row * samples.len()..][..samples.len()]);
        Ok(())
    }
}

/// Raw samples, which are compressed as they are read.
struct Compressed<E> {
    samples: E,
    sample_count: usize,
    compression: Compression,
}

impl<E: Echo> Echo for Compressed<E> {
    fn read(&self, row: usize, history: &mut [Complex32]) -> Result<()> {
        let mut samples = vec![Complex32::ZERO; self.sample_count];
        self.samples.read(row, &mut samples)?;
        self.compression.compress(row, &samples, 0.0, history);
        Ok(())
    }
}

/// The phase history of rows that are as the task's simulation gives them.
pub(super) fn as_history<'a>(task: &Task, rows: impl Echo + 'a) -> Box<dyn Echo + 'a> {
    match Compression::of(task) {
        Some(compression) => {
            Box::new(Compressed { samples: rows, sample_count: task.sample_count(), compression })
        }
        None => Box::new(rows),
    }
}

/// The rows of one channel.
pub(super) struct ChannelEcho<'a> {
    pub echo: &'a dyn Echo,
    pub first_row: usize,
    /// The words that name the channel in a message.
    pub in_channel: String,
}

impl ChannelEcho<'_> {
    /// Fills `samples` with all the frequencies of a pulse, and checks them.
    pub fn read(&self, pulse: usize, samples: &mut [Complex32]) -> Result<()> {
        self.echo.read(self.first_row + pulse, samples)?;
        require!(
            samples.iter().fold(true, |finite, sample| finite & sample.is_finite()),
            "pulse {pulse} of the echo{} has a sample that is not a finite complex64",
            self.in_channel
        );
        Ok(())
    }
}

/// Opens a .npy file that has a task's channels, pulses and frequencies.
pub(super) fn open_npy(path: &Path, task: &Task) -> Result<ArrayFile> {
    ArrayFile::open(path, |head| {
        let layout = npy_layout(head, "an echo is a .npy or .cphd file, or for raw samples a .crsd", "echo")?;
        check_shape(&layout.shape, task, task.sample_count()).map(|()| layout)
    })
}

impl Echo for ArrayFile {
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()> {
        ArrayFile::read(self, row, samples)
    }
}

/// The shape of a task's echo in words.
pub(super) fn describe_shape(task: &Task) -> String {
    let of_one = match task.window {
        Some(_) => format!(
            "{} pulses of {} raw samples, which compress to {} frequencies",
            task.pulse_count(),
            task.sample_count(),
            task.radar.freq_count
        ),
        None => format!("{} pulses of {} frequencies", task.pulse_count(), task.sample_count()),
    };
    match task.channel_count() {
        _ if !task.has_channels => format!("{of_one}, and no `channels`"),
        1 => format!("1 channel of {of_one}"),
        channels => format!("{channels} channels of {of_one}"),
    }
}

/// A lone channel need not have an axis of its own.
pub(super) fn check_shape(found: &[u64], task: &Task, columns: usize) -> Result<()> {
    let shape = [task.channel_count(), task.pulse_count(), columns].map(|n| n as u64);
    require!(
        found == shape || (shape[0] == 1 && found == &shape[1..]),
        "its shape is {found:?}, and the task has {}",
        describe_shape(task)
    );
    Ok(())
}
