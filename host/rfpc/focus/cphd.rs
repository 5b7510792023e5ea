//! Reads the echo in a CPHD file that `rfpc` wrote.
//!
//! Its phase is zero at the scene's reference point, as the file's own antennas see that. The geometry of an image
//! is the task's, so where the task has another range Rsrp to that point, a row is multiplied by
//!
//! ```text
//! exp(-j 4 pi f_k (the file's Rsrp - the task's) / c)
//! ```
//!
//! A task with the true track then focuses a file that has the reported one.

use super::array::{ArrayFile, Encoding, Layout};
use super::echo::{Echo, check_shape};
use crate::error::require;
use crate::rfpc::model::{Reference, Task};
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use crate::{Error, Result};
use glam::DVec3;
use num_complex::Complex32;
use rayon::prelude::*;
use std::path::Path;

/// Ranges that differ by less than this differ only by the rounding of Earth-fixed coordinates.
const SAME_RANGE_M: f64 = 1e-7;

/// Where TxPos, RcvPos and SRPPos start among the f64 of a vector's parameters, and where the last ends.
const POSITIONS: [usize; 3] = [1, 8, 14];
const WORDS: usize = 17;

pub(super) struct CphdFile<'a> {
    task: &'a Task,
    samples: ArrayFile,
    /// Where the first vector's parameters lie, and the bytes from there to the next one's.
    parameters: [u64; 2],
}

impl<'a> CphdFile<'a> {
    pub fn open(path: &Path, task: &'a Task) -> Result<Self> {
        let mut parameters = [0; 2];
        let samples = ArrayFile::open(path, |head| {
            let layout;
            (layout, parameters) = read_header(head, task)?;
            check_shape(&layout.shape, task, task.radar.freq_count).map(|()| layout)
        })?;
        Ok(Self { task, samples, parameters })
    }

    /// The file's Rsrp less the task's.
    fn excess_m(&self, row: usize) -> Result<f64> {
        let (mut words, [first, step]) = ([[0; 8]; WORDS], self.parameters);
        self.samples
            .read_at(first.saturating_add(step.saturating_mul(row as u64)), words.as_flattened_mut())?;
        let words = words.map(f64::from_be_bytes);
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
        let excess_m = self.excess_m(row)?;
        self.samples.read(row, samples)?;
        if excess_m.abs() > SAME_RANGE_M {
            samples
                .iter_mut()
                .zip(self.task.radar.phasors(excess_m))
                .for_each(|(sample, turn)| *sample *= turn);
        }
        Ok(())
    }

    fn reference(&self, task: &Task) -> Reference {
        Reference::Point(task.reference.scene_point())
    }

    /// A sixteenth of a wavelength is the usual limit of a range's error, at 45 degrees of phase.
    fn warning(&self) -> Result<Option<String>> {
        let excesses_m = sampled_pulses(self.task.row_count(), SAMPLED_PULSES).map(|row| self.excess_m(row));
        let most_m = excesses_m.collect::<Result<Vec<_>>>()?.into_iter().map(f64::abs).fold(0.0, f64::max);
        Ok((most_m > self.task.radar.wavelength_m() / 16.0).then(|| {
            format!(
                "{} has another track or reference point than the task: their ranges to that point differ by \
                 {most_m:.3} m. The image is formed with the task's",
                self.samples.path.display()
            )
        }))
    }
}

/// The layout of the samples, and [`CphdFile::parameters`].
fn read_header(head: &[u8], task: &Task) -> Result<(Layout, [u64; 2])> {
    fn value<'a>(text: &'a str, after: &str) -> Option<&'a str> {
        text.split_once(after)?.1.split(['<', '\n']).next()
    }
    let number = |text: &str, after: &str| value(text, after)?.parse::<u64>().ok();
    let head = String::from_utf8_lossy(head);
    let read = || {
        let data = head.split_once("<Data>")?.1.split_once("</Data>")?.0;
        let channels: Vec<_> = data.split("<Channel>").skip(1).collect();
        let size = |channel: &str| Some([number(channel, "<NumVectors>")?, number(channel, "<NumSamples>")?]);
        let [pulses, freqs] = size(channels.first()?).filter(|_| data.contains(">CF8<"))?;
        let bytes = pulses.checked_mul(freqs)?.checked_mul(size_of::<Complex32>() as u64)?;
        let name = |(channel, i): (&&str, u64)| {
            let is_next = number(channel, "<SignalArrayByteOffset>")? == bytes.checked_mul(i)?;
            let name = quick_xml::escape::unescape(value(channel, "<Identifier>")?).ok()?;
            (is_next && size(channel)? == [pulses, freqs]).then(|| name.into_owned())
        };
        let names: Vec<_> = channels.iter().zip(0..).map(name).collect::<Option<_>>()?;
        let shape = vec![names.len() as u64, pulses, freqs];
        let offset = number(&head, "SIGNAL_BLOCK_BYTE_OFFSET := ")?;
        let parameters = [number(&head, "PVP_BLOCK_BYTE_OFFSET := ")?, number(data, "<NumBytesPVP>")?];
        Some((Layout { shape, encoding: Encoding::Cphd, offset }, parameters, names))
    };
    let (layout, parameters, names) =
        read().ok_or_else(|| Error::Input("this is not CPHD as `radiant rfpc` writes it".into()))?;
    let wanted: Vec<_> = task.channel_names().collect();
    require!(
        names.len() != wanted.len() || names == wanted,
        "its channels are {names:?}, and the task's are {wanted:?}"
    );
    Ok((layout, parameters))
}
