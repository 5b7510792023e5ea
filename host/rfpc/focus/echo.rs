//! An echo to be focused: in memory, or in a file that is read a pulse at a time.

use super::array::{ArrayFile, Encoding, Layout, npy_layout};
use crate::error::require;
use crate::files;
use crate::rfpc::model::{Reference, Task};
use crate::{Error, Result};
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
}

impl Echo for &[Complex32] {
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()> {
        samples.copy_from_slice(&self[row * samples.len()..][..samples.len()]);
        Ok(())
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

/// A .npy or .cphd file that has a task's channels, pulses and frequencies.
pub(super) struct EchoFile(ArrayFile);

impl EchoFile {
    pub fn open(path: &Path, task: &Task) -> Result<Self> {
        let layout = |head: &[u8]| {
            let layout = match &*files::extension(path) {
                "cphd" => cphd_layout(head, task)?,
                _ => npy_layout(head, "an echo is a .npy or .cphd file", "echo")?,
            };
            check_shape(&layout.shape, task).map(|()| layout)
        };
        ArrayFile::open(path, layout).map(Self)
    }
}

impl Echo for EchoFile {
    fn read(&self, row: usize, samples: &mut [Complex32]) -> Result<()> {
        self.0.read(row, samples)
    }

    fn reference(&self, task: &Task) -> Reference {
        match self.0.layout.encoding {
            Encoding::Cphd => Reference::Point(task.reference.scene_point()),
            _ => task.reference,
        }
    }
}

/// The shape of a task's echo in words.
pub(super) fn describe_shape(task: &Task) -> String {
    let of_one = format!("{} pulses of {} frequencies", task.pulse_count(), task.freq_count());
    match task.channel_count() {
        _ if !task.has_channels => format!("{of_one}, and no `channels`"),
        1 => format!("1 channel of {of_one}"),
        channels => format!("{channels} channels of {of_one}"),
    }
}

/// A lone channel need not have an axis of its own.
fn check_shape(found: &[u64], task: &Task) -> Result<()> {
    let shape = [task.channel_count(), task.pulse_count(), task.freq_count()].map(|n| n as u64);
    require!(
        found == shape || (shape[0] == 1 && found == &shape[1..]),
        "its shape is {found:?}, and the task has {}",
        describe_shape(task)
    );
    Ok(())
}

/// Only the samples are taken from the file. The geometry is the task's.
fn cphd_layout(head: &[u8], task: &Task) -> Result<Layout> {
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
        Some((Layout { shape, encoding: Encoding::Cphd, offset }, names))
    };
    let (layout, names) =
        read().ok_or_else(|| Error::Input("this is not CPHD as `radiant rfpc` writes it".into()))?;
    let wanted: Vec<_> = task.channel_names().collect();
    require!(
        names.len() != wanted.len() || names == wanted,
        "its channels are {names:?}, and the task's are {wanted:?}"
    );
    Ok(layout)
}
