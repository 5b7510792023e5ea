//! Tables in NumPy's format: a structured array, or a plain N x 3 array of x, y and z. Any rows
//! can be read at any time from any thread, so a table need never be in memory.

use super::batch::{BATCH_ROWS, Batch};
use super::{Columns, Layouts, Quantity, Row};
use crate::error::require;
use crate::{Error, Result};
use npyz::{DType, Endianness, NpyHeader, Order, TypeChar};
use std::fs::File;
use std::io::{self, Read, Seek};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

const MAX_HEADER_BYTES: u64 = 64 << 10;

/// An open .npy table whose header agrees with its size.
#[derive(Clone)]
pub struct Npy<const N: usize> {
    path: PathBuf,
    file: Arc<File>,
    data_offset: u64,
    rows: u64,
    /// From one row to the next.
    stride: usize,
    /// Whether each column is stored whole, as in a transposed array.
    by_column: bool,
    pub(super) columns: Columns<N>,
    fields: [Option<Field>; N],
}

#[derive(Clone, Copy)]
struct Field {
    /// Of its first value from the start of the data.
    offset: u64,
    decode: Decode,
}

/// Decodes as many values as there is room for, one at each multiple of a stride.
pub type Decode = fn(&[u8], usize, &mut [f64]);

impl<const N: usize> Npy<N> {
    /// See [`Table::open`](super::Table::open).
    pub fn open(path: &Path, layouts: Layouts<N>) -> Result<Self> {
        let mut file = File::open(path).map_err(Error::read(path))?;
        let header = read_header(file.by_ref().take(MAX_HEADER_BYTES))
            .map_err(|error| Error::Input(format!("not a .npy file of numbers: {error}")))?;
        let data_offset = file.stream_position().map_err(Error::read(path))?;
        let data_bytes = file.metadata().map_err(Error::read(path))?.len().saturating_sub(data_offset);

        let (stored, shape, by_column) = match (header.dtype(), header.shape()) {
            (DType::Record(fields), shape) => (fields, shape, false),
            (dtype, [shape @ .., 3]) => {
                let fields =
                    plain_names(layouts).map(|name| npyz::Field { name: name.into(), dtype: dtype.clone() });
                (fields.into(), shape, header.order() == Order::Fortran)
            }
            (_, shape) => return Err(not_plain(shape)),
        };
        let headings: Vec<_> = stored.iter().map(|field| field.name.clone()).collect();
        let columns = Columns::find(&headings, layouts)?;

        let sizes: Vec<_> =
            stored.iter().map(|field| field.dtype.num_bytes().unwrap_or(usize::MAX)).collect();
        let row_bytes = sizes.iter().fold(0_usize, |sum, &size| sum.saturating_add(size));
        require!(row_bytes <= 1 << 16, "a row may have at most 65,536 bytes, and no Python objects");
        let rows = shape.iter().fold(1_u64, |product, &n| product.saturating_mul(n));
        require!(rows > 0, "the array is empty");
        require!(
            rows.checked_mul(row_bytes as u64) == Some(data_bytes),
            "the header promises {rows} rows of {row_bytes} bytes, and {data_bytes} bytes follow it"
        );

        let mut fields = [None; N];
        for (field, place) in fields.iter_mut().zip(columns.places) {
            let Some(place) = place else { continue };
            let npyz::Field { name, dtype } = &stored[place];
            let Some(decode) = decoder(dtype) else {
                let kind = dtype.descr();
                return Err(Error::Input(format!(
                    "`{name}` is {kind}, and must be float32, float64 or an integer"
                )));
            };
            let offset = sizes[..place].iter().sum::<usize>() as u64;
            *field = Some(Field { offset: if by_column { offset * rows } else { offset }, decode });
        }
        let stride = if by_column { sizes[0] } else { row_bytes };
        Ok(Self {
            path: path.into(),
            file: file.into(),
            data_offset,
            rows,
            stride,
            by_column,
            columns,
            fields,
        })
    }

    pub fn len(&self) -> u64 {
        self.rows
    }

    /// Shows these rows to `visit`, in order.
    pub fn read(&self, rows: Range<u64>, mut visit: impl FnMut(&Row<N>) -> Result<()>) -> Result<()> {
        let mut buffer = vec![0; BATCH_ROWS * self.stride];
        let mut batch = Batch::new(&self.columns);
        for first in rows.clone().step_by(BATCH_ROWS) {
            let count = (rows.end - first).min(BATCH_ROWS as u64) as usize;
            let (bytes, start) = (&mut buffer[..count * self.stride], first * self.stride as u64);
            if !self.by_column {
                self.read_at(start, bytes)?;
            }
            let decode = |column: usize, values: &mut [f64]| {
                let Field { offset, decode } = self.fields[column].expect("the table has the column");
                if self.by_column {
                    self.read_at(start + offset, bytes)?;
                }
                decode(&bytes[if self.by_column { 0 } else { offset as usize }..], self.stride, values);
                Ok(())
            };
            batch.visit(first, count, decode, &mut visit)?;
        }
        Ok(())
    }

    fn read_at(&self, offset: u64, bytes: &mut [u8]) -> Result<()> {
        crate::files::read_at(&self.file, self.data_offset + offset, bytes).map_err(Error::read(&self.path))
    }
}

/// Versions 1 and 2 of the format have their header in Latin-1, and version 3 in UTF-8. The library reads all
/// three as UTF-8, so it is given each as version 3.
fn read_header(mut file: impl Read) -> io::Result<NpyHeader> {
    let (mut start, mut length, mut text) = ([0; 8], [0; 4], Vec::new());
    file.read_exact(&mut start)?;
    let [magic @ .., version @ (1 | 2), _] = start else { return NpyHeader::from_reader(start.chain(file)) };
    file.read_exact(&mut length[..2 * usize::from(version)])?;
    file.take(u32::from_le_bytes(length).into()).read_to_end(&mut text)?;
    let text: String = text.into_iter().map(char::from).collect();
    NpyHeader::from_reader(
        &[&magic[..], &[3, 0], &(text.len() as u32).to_le_bytes(), text.as_bytes()].concat()[..],
    )
}

/// The error for a plain array of another shape than N x 3.
pub(super) fn not_plain(shape: &[u64]) -> Error {
    Error::Input(format!(
        "a plain array must be N x 3, and this one is {shape:?}; other columns need a structured array"
    ))
}

/// The columns of a plain array. They are the reader's own if it wants three lengths or three plain numbers and no
/// more, as dx, dy and dz.
pub(super) fn plain_names<const N: usize>(layouts: Layouts<N>) -> [&'static str; 3] {
    match layouts.choices[0][..] {
        [x, y, z]
            if matches!(x.quantity, Quantity::Metres | Quantity::Plain)
                && [y.quantity, z.quantity] == [x.quantity; 2] =>
        {
            [x.name, y.name, z.name]
        }
        _ => ["x", "y", "z"],
    }
}

pub fn decoder(dtype: &DType) -> Option<Decode> {
    let DType::Plain(kind) = dtype else { return None };
    macro_rules! of {
        ($number:ty) => {
            match kind.endianness() {
                Endianness::Big => {
                    |bytes, stride, out| gather(bytes, stride, out, |b| <$number>::from_be_bytes(b) as f64)
                }
                _ => |bytes, stride, out| gather(bytes, stride, out, |b| <$number>::from_le_bytes(b) as f64),
            }
        };
    }
    Some(match (kind.type_char(), kind.size_field()) {
        (TypeChar::Float, 8) => of!(f64),
        (TypeChar::Float, 4) => of!(f32),
        (TypeChar::Int, 8) => of!(i64),
        (TypeChar::Int, 4) => of!(i32),
        (TypeChar::Int, 2) => of!(i16),
        (TypeChar::Int, 1) => of!(i8),
        (TypeChar::Uint, 8) => of!(u64),
        (TypeChar::Uint, 4) => of!(u32),
        (TypeChar::Uint, 2) => of!(u16),
        (TypeChar::Uint, 1) => of!(u8),
        _ => return None,
    })
}

fn gather<const B: usize>(bytes: &[u8], stride: usize, values: &mut [f64], decode: impl Fn([u8; B]) -> f64) {
    for (value, row) in values.iter_mut().zip(bytes.chunks(stride)) {
        *value = row.first_chunk().map_or(f64::NAN, |&bytes| decode(bytes));
    }
}
