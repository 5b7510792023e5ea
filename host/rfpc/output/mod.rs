//! Writes an echo to files as it is computed.

mod picture;
mod writer;

pub(crate) use writer::Writer;

use super::model::Task;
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

    /// Appends the bytes of whole rows.
    fn encode(&self, rows: &[Complex32], bytes: &mut Vec<u8>);
}

/// The layout that a file's extension asks for. A picture has none: [`Writer`] draws it.
pub(crate) fn layout(path: &Path, task: &Task) -> Result<Option<Box<dyn Layout>>> {
    match files::extension(path).as_str() {
        "png" => Ok(None),
        "npy" => Ok(Some(Box::new(Npy::new(task)))),
        // Such as /dev/null or a pipe.
        "" if path.metadata().is_ok_and(|file| !file.is_file() && !file.is_dir()) => {
            Ok(Some(Box::new(Npy::new(task))))
        }
        _ => Err(Error::Input(format!("{}: an output must end in .npy, .cphd or .png", path.display()))),
    }
}

/// Complex64, pulses by frequencies, in C order.
struct Npy {
    header: Vec<u8>,
    freq_count: usize,
}

impl Npy {
    fn new(task: &Task) -> Self {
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

    fn encode(&self, rows: &[Complex32], bytes: &mut Vec<u8>) {
        bytes.extend_from_slice(bytemuck::cast_slice(rows));
    }
}
