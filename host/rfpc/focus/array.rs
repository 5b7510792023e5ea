//! An array of complex numbers in a file, which is read a row at a time.

use crate::error::require;
use crate::{Error, Result};
use npyz::{DType, NpyHeader, Order};
use num_complex::Complex32;
use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, PoisonError};

/// This much of a file is read to find its shape. It is a chosen bound, well above the header of a .npy file,
/// and above all up to the list of channels in a CPHD or CRSD file that Radiant writes.
const MAX_HEADER_BYTES: u64 = 256 << 10;

/// How a file stores a number. CPHD and CRSD have two big-endian f32.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Complex64,
    Complex128,
    Cf8,
}

impl Encoding {
    fn bytes(self) -> usize {
        if self == Self::Complex128 { 16 } else { 8 }
    }
}

/// What a file's header says of its array, which is in C order.
pub(super) struct Layout {
    pub shape: Vec<u64>,
    pub encoding: Encoding,
    /// Where the first number lies in the file.
    pub offset: u64,
}

/// The parameters that a file has for each of its rows.
#[derive(Clone, Copy, Default)]
pub(super) struct Table {
    /// Where the first row's lie, and the bytes from there to the next one's.
    pub offset: u64,
    pub row_bytes: u64,
}

/// An open file that is as long as its header says.
pub(super) struct ArrayFile {
    pub path: PathBuf,
    pub layout: Layout,
    file: Mutex<File>,
}

impl ArrayFile {
    /// `layout` is given the start of the file.
    pub fn open(path: &Path, layout: impl FnOnce(&[u8]) -> Result<Layout>) -> Result<Self> {
        let file = File::open(path).map_err(Error::read(path))?;
        let length = file.metadata().map_err(Error::read(path))?.len();
        let mut head = Vec::new();
        (&file).take(MAX_HEADER_BYTES).read_to_end(&mut head).map_err(Error::read(path))?;

        let layout = layout(&head).map_err(|error| error.at(path.display()))?;
        let bytes =
            layout.shape.iter().fold(layout.encoding.bytes() as u64, |bytes, &n| bytes.saturating_mul(n));
        let expected = layout.offset.saturating_add(bytes);
        require!(length >= expected, "{}: it is cut short, at {length} of {expected} bytes", path.display());
        Ok(Self { path: path.into(), layout, file: Mutex::new(file) })
    }

    /// Fills `numbers` with one whole row. Rows are counted through all the axes but the last.
    pub fn read(&self, row: usize, numbers: &mut [Complex32]) -> Result<()> {
        let Layout { encoding, offset, .. } = self.layout;
        let mut bytes = vec![0; numbers.len() * encoding.bytes()];
        self.read_at(offset + row as u64 * bytes.len() as u64, &mut bytes)?;
        let parts = bytemuck::cast_slice_mut(numbers);
        match encoding {
            Encoding::Complex64 => decode(&bytes, parts, f32::from_le_bytes),
            Encoding::Complex128 => decode(&bytes, parts, |bytes| f64::from_le_bytes(bytes) as f32),
            Encoding::Cf8 => decode(&bytes, parts, f32::from_be_bytes),
        }
        Ok(())
    }

    /// So many big-endian words of 8 bytes, from a table of a CPHD or CRSD file.
    pub fn read_words<const N: usize>(
        &self,
        Table { offset, row_bytes }: Table,
        row: usize,
    ) -> Result<[[u8; 8]; N]> {
        let mut words = [[0; 8]; N];
        self.read_at(offset.saturating_add(row_bytes.saturating_mul(row as u64)), words.as_flattened_mut())?;
        Ok(words)
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        let mut file = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        file.seek(SeekFrom::Start(offset))
            .and_then(|_| file.read_exact(bytes))
            .map_err(Error::read(&self.path))
    }
}

fn decode<const B: usize>(bytes: &[u8], parts: &mut [f32], part: impl Fn([u8; B]) -> f32) {
    parts.iter_mut().zip(bytes.as_chunks().0).for_each(|(slot, &bytes)| *slot = part(bytes));
}

/// Reads the header of a .npy file. For its messages, `rule` says what the file should be, and `name` what the
/// array is.
pub(super) fn npy_layout(head: &[u8], rule: &str, name: &str) -> Result<Layout> {
    let mut rest = head;
    let header = NpyHeader::from_reader(&mut rest)
        .map_err(|error| Error::Input(format!("{rule}, and this is not: {error}")))?;
    let kind = match header.dtype() {
        DType::Plain(kind) => kind.to_string(),
        other => other.descr(),
    };
    let layout = |encoding| Layout {
        shape: header.shape().into(),
        encoding,
        offset: (head.len() - rest.len()) as u64,
    };
    let advice = format!("save `numpy.ascontiguousarray({name}, numpy.complex64)`");
    Err(Error::Input(match (kind.as_str(), header.order()) {
        ("<c8", Order::C) => return Ok(layout(Encoding::Complex64)),
        ("<c16", Order::C) => return Ok(layout(Encoding::Complex128)),
        ("<c8" | "<c16", _) => format!("it is in Fortran order; {advice}"),
        _ if kind.get(1..2) == Some("c") => format!("its type is {kind}; {advice}"),
        _ => format!("its type is {kind}, which has no phase: an {name} is complex64 or complex128"),
    }))
}
