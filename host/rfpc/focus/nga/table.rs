//! The binary parameters of each vector (PVP) or pulse (PPP), which are big-endian words of 8 bytes. The XML says where
//! each field lies.

use super::header::NgaFile;
use super::xml::Element;
use crate::error::require;
use crate::{Error, Result};
use glam::{DVec2, DVec3};
use std::marker::PhantomData;

/// A chosen limit. The standards' own fields take under 500 bytes.
const MAX_ROW_BYTES: usize = 1 << 16;
/// So much of a table is read at a time.
const PIECE_BYTES: usize = 256 << 10;

type Word = [u8; 8];

/// What a field can hold.
pub trait Value {
    const FORMAT: &str;
    const WORDS: usize;
    fn read(words: &[Word]) -> Self;
}

impl Value for f64 {
    const FORMAT: &str = "F8";
    const WORDS: usize = 1;
    fn read(words: &[Word]) -> Self {
        Self::from_be_bytes(words[0])
    }
}

impl Value for i64 {
    const FORMAT: &str = "I8";
    const WORDS: usize = 1;
    fn read(words: &[Word]) -> Self {
        Self::from_be_bytes(words[0])
    }
}

impl Value for DVec2 {
    const FORMAT: &str = "DCX=F8;DCY=F8;";
    const WORDS: usize = 2;
    fn read(words: &[Word]) -> Self {
        Self::new(f64::read(words), f64::read(&words[1..]))
    }
}

impl Value for DVec3 {
    const FORMAT: &str = "X=F8;Y=F8;Z=F8;";
    const WORDS: usize = 3;
    fn read(words: &[Word]) -> Self {
        DVec2::read(words).extend(f64::read(&words[2..]))
    }
}

/// A time or a phase as a whole number and a fraction.
#[derive(Clone, Copy)]
pub struct Split {
    pub whole: f64,
    pub fraction: f64,
}

impl Value for Split {
    const FORMAT: &str = "Int=I8;Frac=F8;";
    const WORDS: usize = 2;
    fn read(words: &[Word]) -> Self {
        Self { whole: i64::read(words) as f64, fraction: f64::read(&words[1..]) }
    }
}

impl Split {
    pub fn sum(self) -> f64 {
        self.whole + self.fraction
    }

    pub fn less(self, other: Self) -> f64 {
        (self.whole - other.whole) + (self.fraction - other.fraction)
    }
}

/// Where a value lies in a row.
#[derive(Clone, Copy)]
pub struct Field<T>(usize, PhantomData<T>);

#[derive(Clone, Copy)]
pub struct Row<'a>(&'a [Word]);

impl Row<'_> {
    pub fn get<T: Value>(self, field: Field<T>) -> T {
        T::read(&self.0[field.0..])
    }
}

/// The layout of one block of parameters, whose fields lie within a row and do not overlap.
pub struct Table<'a> {
    file: &'a NgaFile,
    /// PVP or PPP, which names both the block and this element.
    layout: &'a Element,
    row_bytes: usize,
}

impl<'a> Table<'a> {
    /// `data` is the element that gives the size of a row.
    pub fn new(file: &'a NgaFile, block: &str, data: &Element) -> Result<Self> {
        let (layout, size) = (file.xml.get(block)?, format!("NumBytes{block}"));
        let row_bytes = data.count(&size, 8, MAX_ROW_BYTES)?;
        let fields = layout.children.iter().flat_map(|child| child.children.iter().chain([child]));
        let span = |field: &'a Element| {
            let [start, words] = ["Offset", "Size"].map(|key| field.count(key, 0, MAX_ROW_BYTES));
            Ok((start?, words?, &field.name))
        };
        let mut spans: Vec<_> =
            fields.filter(|field| field.find("Offset").is_some()).map(span).collect::<Result<_>>()?;
        spans.sort();
        for [(start, words, name), (next, _, other)] in spans.array_windows() {
            require!(
                start + words <= *next,
                "by their Offset and Size, its {block}s {name:.60} and {other:.60} overlap"
            );
        }
        let least = spans.last().map_or(0, |(start, words, _)| (start + words) * size_of::<Word>());
        if row_bytes < least || !row_bytes.is_multiple_of(size_of::<Word>()) {
            return Err(data
                .wrong(&size, format_args!("must be a multiple of 8 that holds its fields' {least} bytes")));
        }
        Ok(Self { file, layout, row_bytes })
    }

    pub fn field<T: Value>(&self, path: &str) -> Result<Field<T>> {
        let field = self.layout.get(path)?;
        if field.text("Format")? != T::FORMAT {
            return Err(field.wrong("Format", format_args!("must be {}", T::FORMAT)));
        }
        field.count("Size", T::WORDS, T::WORDS)?;
        Ok(Field(field.count("Offset", 0, self.row_bytes / size_of::<Word>() - T::WORDS)?, PhantomData))
    }

    pub fn fields<T: Value + Copy, const N: usize>(&self, paths: [&str; N]) -> Result<[Field<T>; N]> {
        let mut fields = [Field(0, PhantomData); N];
        for (field, path) in fields.iter_mut().zip(paths) {
            *field = self.field(path)?;
        }
        Ok(fields)
    }

    pub fn optional<T: Value>(&self, path: &str) -> Result<Option<Field<T>>> {
        self.layout.find(path).map(|_| self.field(path)).transpose()
    }

    /// Hands `visit` each of so many rows in turn, which start at `offset` in the block.
    pub fn read(
        &self,
        offset: u64,
        count: usize,
        mut visit: impl FnMut(usize, Row) -> Result<()>,
    ) -> Result<()> {
        let (block, row_bytes) = (&self.layout.name, self.row_bytes);
        let what = format!("{count} rows of NumBytes{block} ({row_bytes})");
        let start = self.file.place(block, &what, offset, count as u64 * row_bytes as u64)?;
        let (at_once, mut bytes) = (PIECE_BYTES / row_bytes, Vec::new());
        for first in (0..count).step_by(at_once) {
            bytes.resize(at_once.min(count - first) * row_bytes, 0);
            self.file.bytes.read_at(start + first as u64 * row_bytes as u64, &mut bytes)?;
            for (row, index) in bytes.chunks(row_bytes).zip(first..) {
                let at = |error: Error| error.at(format_args!("row {index} of its {block}s"));
                visit(index, Row(row.as_chunks().0)).map_err(at)?;
            }
        }
        Ok(())
    }
}
