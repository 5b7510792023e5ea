//! An echo to be focused: in memory, or in a file that is read a pulse at a time.

use super::aperture::{Aperture, Kind};
use super::array::{ArrayFile, npy_layout};
use crate::Result;
use crate::cuda::Resident;
use crate::error::require;
use crate::rfpc::array::ComplexArray;
use crate::rfpc::model::{Amplitude, Task};
use crate::rfpc::raw::Compression;
use crate::rfpc::survey::Interval;
use gpu::focus::CoupledGeometry;
use num_complex::Complex32;
use std::path::Path;
use std::sync::Arc;

/// The pulses of an echo, which any thread can read in any order. Their frequencies and their geometry are those of the
/// channel's task, unless the echo has its own.
pub(super) trait Echo: Send + Sync {
    /// Fills `samples` with all the frequencies of a pulse.
    fn read(&self, channel: usize, pulse: usize, samples: &mut [Complex32]) -> Result<()>;

    /// All a channel's pulses, if they are on a card just as [`Echo::read`] gives them.
    fn on_card(&self, _channel: usize) -> Option<Resident> {
        None
    }

    /// Whether a pulse was recorded. One that was not reads as zeros.
    fn has_signal(&self, _channel: usize, _pulse: usize) -> bool {
        true
    }

    fn freq_count(&self, aperture: &Aperture) -> usize {
        aperture.task.radar.freq_count
    }

    /// A pulse's first frequency, and the step to the next.
    fn band_hz(&self, aperture: &Aperture, _pulse: usize) -> [f64; 2] {
        [aperture.task.radar.start_freq_hz, aperture.task.radar.step_freq_hz]
    }

    fn kind(&self, aperture: &Aperture) -> Kind {
        aperture.kind()
    }

    fn geometry(&self, aperture: &Aperture, pulse: usize) -> CoupledGeometry {
        aperture.geometry(pulse)
    }

    /// The half paths that its file says it holds, less a pulse's reference range.
    fn swath_m(&self) -> Option<Interval> {
        None
    }

    /// What is probably wrong with its file.
    fn warnings(&self) -> &[String] {
        &[]
    }

    fn identity(&self) -> Identity<'_> {
        Identity::default()
    }
}

/// What a file says of where its echo comes from, for a product that passes that on.
#[derive(Clone, Copy, Default)]
pub(super) struct Identity<'a> {
    pub collector: Option<&'a str>,
    pub collection: Option<&'a str>,
    pub classification: Option<&'a str>,
    pub mode: Option<&'a str>,
    /// The law that it was simulated under.
    pub amplitude: Option<Amplitude>,
}

impl Identity<'_> {
    /// Whether it is that of a CPHD or a CRSD with no law, as another program's is.
    pub fn hides_scale(&self) -> bool {
        self.mode.is_some() && self.amplitude.is_none()
    }
}

/// Rows that are as a task's simulation gives them. Raw samples are compressed as they are read.
struct Rows<F> {
    /// Fills a slice with the row that has a number.
    read: F,
    pulse_count: usize,
    sample_count: usize,
    compression: Option<Compression>,
    /// The same rows, if they are on a card.
    resident: Option<Resident>,
}

impl<F: Fn(usize, &mut [Complex32]) -> Result<()> + Send + Sync> Echo for Rows<F> {
    fn read(&self, channel: usize, pulse: usize, history: &mut [Complex32]) -> Result<()> {
        let row = channel * self.pulse_count + pulse;
        let Some(compression) = &self.compression else { return (self.read)(row, history) };
        let mut samples = vec![Complex32::ZERO; self.sample_count];
        (self.read)(row, &mut samples)?;
        compression.compress(row, &samples, 0.0, history);
        Ok(())
    }

    fn on_card(&self, channel: usize) -> Option<Resident> {
        let bytes = self.pulse_count * self.sample_count * size_of::<Complex32>();
        let all = self.resident.as_ref().filter(|_| self.compression.is_none())?;
        Some(all.slice(channel * bytes..(channel + 1) * bytes))
    }
}

fn of_rows<'a>(
    task: &Task,
    resident: Option<Resident>,
    read: impl Fn(usize, &mut [Complex32]) -> Result<()> + Send + Sync + 'a,
) -> Arc<dyn Echo + 'a> {
    let (pulse_count, sample_count) = (task.pulse_count(), task.sample_count());
    Arc::new(Rows { read, pulse_count, sample_count, compression: Compression::of(task), resident })
}

/// A task's echo in memory.
pub(super) fn in_memory<'a>(task: &Task, echo: &'a [Complex32]) -> Result<Arc<dyn Echo + 'a>> {
    check_len(echo.len(), task)?;
    Ok(of_rows(task, None, move |row, samples| {
        samples.copy_from_slice(&echo[row * samples.len()..][..samples.len()]);
        Ok(())
    }))
}

/// The same for one that it keeps, which may be on a card.
pub(super) fn of_array(task: &Task, echo: ComplexArray) -> Result<Arc<dyn Echo>> {
    check_len(echo.len(), task)?;
    let resident = if let ComplexArray::Card(resident) = &echo { Some(resident.clone()) } else { None };
    Ok(of_rows(task, resident, move |row, samples| echo.read(row * samples.len(), samples)))
}

fn check_len(len: usize, task: &Task) -> Result<()> {
    require!(
        len == task.row_count() * task.sample_count(),
        "the echo has {len} samples, and the task has {}",
        describe_shape(task)
    );
    Ok(())
}

/// Opens a .npy file that has a task's channels, pulses and frequencies.
pub(super) fn open_npy(path: &Path, task: &Task) -> Result<Arc<dyn Echo>> {
    let file = ArrayFile::open(path, |head| {
        let layout = npy_layout(head, "an echo is a .npy or .cphd file, or for raw samples a .crsd", "echo")?;
        check_shape(&layout.shape, task, task.sample_count()).map(|()| layout)
    })?;
    Ok(of_rows(task, None, move |row, samples| file.read(row, samples)))
}

/// The shape of a task's echo in words.
fn describe_shape(task: &Task) -> String {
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
