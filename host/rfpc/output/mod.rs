//! Writes an echo to files as it is computed.

mod cphd;
mod picture;
mod pulses;
mod writer;

pub(crate) use pulses::write_pulses;
pub(crate) use writer::{Writer, check_room};

use super::model::Task;
use crate::error::require;
use crate::{Error, Result, files};
use num_complex::Complex32;
use std::io::{self, Write};
use std::path::Path;

/// A file format: a header that depends on the task alone, then a row of fixed size for each
/// pulse. Pulse `p` lies at `header_bytes + p * row_bytes`, so a file can be assembled from blocks.
pub(crate) trait Layout: Send + Sync {
    fn header_bytes(&self) -> u64;

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()>;

    fn row_bytes(&self) -> u64;

    fn file_bytes(&self, task: &Task) -> u64 {
        self.header_bytes() + task.pulse_count() as u64 * self.row_bytes()
    }

    /// Appends the bytes of whole rows, from that of `first_pulse` on.
    fn encode(&self, first_pulse: usize, rows: &[Complex32], bytes: &mut Vec<u8>);
}

/// The layout that a file's extension asks for. A picture has none: [`Writer`] draws it.
pub(crate) fn layout(path: &Path, task: &Task) -> Result<Option<Box<dyn Layout>>> {
    match files::extension(path).as_str() {
        "png" => Ok(None),
        "npy" => Ok(Some(Box::new(Npy::new(task)))),
        "cphd" => Ok(Some(Box::new(cphd::Cphd::new(task).map_err(|error| error.at(path.display()))?))),
        // Such as /dev/null or a pipe.
        "" if path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) => {
            Ok(Some(Box::new(Npy::new(task))))
        }
        _ => Err(Error::Input(format!("{}: an output must end in .npy, .cphd or .png", path.display()))),
    }
}

/// Refuses an output that would replace one of the task's own files.
pub(crate) fn check_not_input(path: &Path, task: &Task) -> Result<()> {
    let is_input = files::is_among(path, &task.files);
    require!(!is_input, "{}: the task reads this file, so it cannot be the output", path.display());
    Ok(())
}

/// Complex64, pulses by frequencies, in C order.
pub(crate) struct Npy {
    header: Vec<u8>,
    freq_count: usize,
}

impl Npy {
    pub fn new(task: &Task) -> Self {
        let freq_count = task.freq_count();
        Self { header: files::npy::header::<Complex32>(&[task.pulse_count(), freq_count]), freq_count }
    }
}

impl Layout for Npy {
    fn header_bytes(&self) -> u64 {
        self.header.len() as u64
    }

    fn write_header(&self, file: &mut dyn Write) -> io::Result<()> {
        file.write_all(&self.header)
    }

    fn row_bytes(&self) -> u64 {
        (self.freq_count * size_of::<Complex32>()) as u64
    }

    fn encode(&self, _first_pulse: usize, rows: &[Complex32], bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(bytemuck::cast_slice(rows));
    }
}
