//! An echo as a NumPy array.

use super::format::Format;
use crate::files;
use crate::rfpc::model::Task;
use num_complex::Complex32;
use std::io::{self, Write};

/// Complex64, pulses by frequencies, in C order. A task with `channels` has an axis for those first.
pub(crate) struct Npy {
    header: Vec<u8>,
    row_len: usize,
}

impl Npy {
    pub fn new(task: &Task) -> Self {
        Self { header: files::npy::header::<Complex32>(&shape(task)), row_len: task.sample_count() }
    }
}

pub(super) fn shape(task: &Task) -> Vec<usize> {
    [task.channel_count(), task.pulse_count(), task.sample_count()][usize::from(!task.has_channels)..].into()
}

impl Format for Npy {
    fn name(&self) -> &'static str {
        "npy"
    }

    fn header_bytes(&self) -> u64 {
        self.header.len() as u64
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&self.header)
    }

    fn row_bytes(&self) -> u64 {
        (self.row_len * size_of::<Complex32>()) as u64
    }

    fn encode(&self, _first_pulse: usize, rows: &[Complex32], bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(bytemuck::cast_slice(rows));
    }
}
