//! An array of complex numbers in a file, which is read a row at a time.

use crate::error::require;
use crate::{Error, Result, files};
use multiversion::multiversion;
use npyz::{DType, NpyHeader, Order};
use num_complex::Complex32;
use std::fs::File;
use std::path::{Path, PathBuf};

/// This much of a file is read to find its header. It is a chosen bound, well above that of any .npy, CPHD or CRSD file.
const MAX_HEADER_BYTES: u64 = 64 << 10;

/// Numbers that change their size as they are decoded pass through a buffer this large, which stays in the cache.
const STAGE_BYTES: usize = 32 << 10;

/// How a file stores a number. The last three are the big-endian pairs of f32, i16 and i8 of CPHD and CRSD.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Encoding {
    Complex64,
    Complex128,
    Cf8,
    Ci4,
    Ci2,
}

impl Encoding {
    pub fn bytes(self) -> usize {
        match self {
            Self::Complex128 => 16,
            Self::Complex64 | Self::Cf8 => 8,
            Self::Ci4 => 4,
            Self::Ci2 => 2,
        }
    }
}

/// An open file, of which many threads can read any parts at once.
pub(super) struct BinaryFile {
    pub path: PathBuf,
    pub len: u64,
    file: File,
}

impl BinaryFile {
    pub fn open(path: &Path) -> Result<Self> {
        let file = File::open(path).map_err(Error::read(path))?;
        Ok(Self { path: path.into(), len: file.metadata().map_err(Error::read(path))?.len(), file })
    }

    /// The start of the file, which holds its header.
    pub fn head(&self) -> Result<Vec<u8>> {
        let mut head = vec![0; self.len.min(MAX_HEADER_BYTES) as usize];
        self.read_at(0, &mut head).map(|()| head)
    }

    pub fn check_reaches(&self, end: u64) -> Result<()> {
        require!(self.len >= end, "it is cut short, at {} of {end} bytes", self.len);
        Ok(())
    }

    pub fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        files::read_at(&self.file, offset, bytes).map_err(Error::read(&self.path))
    }

    /// Fills `numbers` from `offset` on. Their real and their imaginary parts are multiplied by the two `factors`.
    pub fn read_numbers(
        &self,
        offset: u64,
        encoding: Encoding,
        factors: [f32; 2],
        numbers: &mut [Complex32],
    ) -> Result<()> {
        if encoding.bytes() == size_of::<Complex32>() {
            self.read_at(offset, bytemuck::cast_slice_mut(numbers))?;
            decode_in_place(encoding, factors, bytemuck::cast_slice_mut(numbers));
            return Ok(());
        }
        let mut stage = [0; STAGE_BYTES];
        let offsets = (offset..).step_by(STAGE_BYTES);
        for (numbers, offset) in numbers.chunks_mut(STAGE_BYTES / encoding.bytes()).zip(offsets) {
            let bytes = &mut stage[..numbers.len() * encoding.bytes()];
            self.read_at(offset, bytes)?;
            decode(encoding, factors, bytes, bytemuck::cast_slice_mut(numbers));
        }
        Ok(())
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn decode_in_place(encoding: Encoding, factors: [f32; 2], numbers: &mut [[u32; 2]]) {
    let scaled = |bits: [u32; 2]| [0, 1].map(|i| (f32::from_bits(bits[i]) * factors[i]).to_bits());
    match encoding {
        Encoding::Cf8 => numbers.iter_mut().for_each(|bits| *bits = scaled(bits.map(u32::from_be))),
        _ => numbers.iter_mut().for_each(|bits| *bits = scaled(bits.map(u32::from_le))),
    }
}

#[multiversion(targets("x86_64+avx2"))]
fn decode(encoding: Encoding, factors: [f32; 2], bytes: &[u8], numbers: &mut [[f32; 2]]) {
    match encoding {
        Encoding::Ci2 => convert(bytes, factors, numbers, |bytes| i8::from_be_bytes(bytes).into()),
        Encoding::Ci4 => convert(bytes, factors, numbers, |bytes| i16::from_be_bytes(bytes).into()),
        _ => convert(bytes, factors, numbers, |bytes| f64::from_le_bytes(bytes) as f32),
    }
}

#[inline(always)]
fn convert<const B: usize>(
    bytes: &[u8],
    factors: [f32; 2],
    numbers: &mut [[f32; 2]],
    part: impl Fn([u8; B]) -> f32,
) {
    for (number, &[real, imaginary]) in numbers.iter_mut().zip(bytes.as_chunks().0.as_chunks().0) {
        *number = [part(real) * factors[0], part(imaginary) * factors[1]];
    }
}

/// What a file's header says of its array, which is in C order.
pub(super) struct Layout {
    pub shape: Vec<u64>,
    pub encoding: Encoding,
    /// Where the first number lies in the file.
    pub offset: u64,
}

/// A file of one array, which is as long as its header says.
pub(super) struct ArrayFile {
    pub layout: Layout,
    pub file: BinaryFile,
}

impl ArrayFile {
    /// `layout` is given the start of the file.
    pub fn open(path: &Path, layout: impl FnOnce(&[u8]) -> Result<Layout>) -> Result<Self> {
        let (file, at) = (BinaryFile::open(path)?, |error: Error| error.at(path.display()));
        let layout = layout(&file.head()?).map_err(at)?;
        let bytes =
            layout.shape.iter().fold(layout.encoding.bytes() as u64, |bytes, &n| bytes.saturating_mul(n));
        file.check_reaches(layout.offset.saturating_add(bytes)).map_err(at)?;
        Ok(Self { layout, file })
    }

    /// Fills `numbers` with one whole row. Rows are counted through all the axes but the last.
    pub fn read(&self, row: usize, numbers: &mut [Complex32]) -> Result<()> {
        let Layout { encoding, offset, .. } = self.layout;
        let row_bytes = (numbers.len() * encoding.bytes()) as u64;
        self.file.read_numbers(offset + row as u64 * row_bytes, encoding, [1.0; 2], numbers)
    }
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
