//! Tables in text. The header is the first line that names the required columns, and what
//! separates them there separates the cells below.

use super::columns::means;
use super::number::Numbers;
use super::{Columns, Row, check_length};
use crate::error::require;
use crate::{Error, Result, files};
use csv::ByteRecord;
use std::borrow::Cow;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

const SEPARATORS: [u8; 5] = *b",;\t| ";

/// The header lies within this much of the start.
const HEAD_BYTES: u64 = 64 << 10;

/// A text table, read up to its header.
pub struct Csv<const N: usize> {
    path: PathBuf,
    records: Records<Box<dyn Read>>,
    header: ByteRecord,
    columns: Columns<N>,
}

/// One line of a [`Csv`].
pub struct Cells<'a, const N: usize> {
    record: &'a ByteRecord,
    columns: &'a Columns<N>,
    numbers: &'a mut Numbers,
    line: u64,
}

impl<const N: usize> Csv<N> {
    /// See [`Table::open`](super::Table::open).
    pub fn open(path: &Path, names: [&'static str; N], required: usize) -> Result<Self> {
        let mut text = files::open_text(path)?;
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::read(path))?;
        let wanted = &names[..required];
        let Some((separator, above)) = find_header(&head, wanted) else {
            return Err(Error::Input(format!("no header line names the columns {}", wanted.join(" "))));
        };
        let crlf = head.contains(&b'\r');
        // With a last line end, every line is counted alike.
        let text: Box<dyn Read> =
            Box::new(Cursor::new(head).chain(text).chain(&b"\r\n"[usize::from(!crlf)..]));
        let mut records = Records::new(text, separator, crlf);
        let mut header = ByteRecord::new();
        for _ in 0..=above {
            records.next(&mut header).map_err(Error::read(path))?;
        }
        records.in_body = true;
        let headings: Vec<_> = header.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect();
        Ok(Self { path: path.into(), columns: Columns::find(&headings, names, required)?, records, header })
    }

    pub fn columns(&self) -> &Columns<N> {
        &self.columns
    }

    /// Makes something of each line but empty ones, comments and repeats of the header.
    pub fn collect<T>(
        mut self,
        limit: usize,
        mut make: impl FnMut(&mut Cells<N>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut numbers = Numbers::new(self.records.separator);
        let (mut record, mut items) = (ByteRecord::new(), Vec::new());
        while let Some(line) = self.records.next(&mut record).map_err(Error::read(&self.path))? {
            let Some(last) = record.iter().rposition(|cell| !cell.trim_ascii().is_empty()) else { continue };
            if is_comment(&record[0]) || record == self.header {
                continue;
            }
            let width = self.header.len();
            require!(last < width, "line {line} has {} cells, and the header {width}", last + 1);
            check_length(items.len() as u64 + 1, limit)?;
            let mut cells = Cells { record: &record, columns: &self.columns, numbers: &mut numbers, line };
            items.push(make(&mut cells).map_err(|error| error.at(format_args!("line {line}")))?);
        }
        require!(!items.is_empty(), "there are no rows below the header");
        numbers.finish()?;
        Ok(items)
    }
}

impl<'a, const N: usize> Cells<'a, N> {
    /// The text of a cell that is not empty.
    pub fn text(&self, column: usize) -> Option<Cow<'a, str>> {
        let cell = self.record.get(self.columns.places[column]?)?.trim_ascii();
        (!cell.is_empty()).then(|| String::from_utf8_lossy(cell))
    }

    /// The cells of the first `count` columns, as numbers.
    pub fn numbers(&mut self, count: usize) -> Result<Row<N>> {
        let mut row = [None; N];
        for (column, cell) in row.iter_mut().enumerate().take(count) {
            let number = self.text(column).map(|text| self.numbers.parse(&text, self.line));
            *cell = number.transpose().map_err(|error| error.at(self.columns.names[column]))?;
        }
        Ok(row)
    }
}

/// A spreadsheet's `#N/A` or `#DIV/0!` is a bad cell, and `#7` a label: neither hides its row.
fn is_comment(first_cell: &[u8]) -> bool {
    matches!(first_cell, [b'#'] | [b'#', b' ' | b'#' | b'a'..=b'z', ..])
}

/// The separator, and how many records precede the first of those with most of the `wanted` names.
fn find_header(head: &[u8], wanted: &[&str]) -> Option<(u8, usize)> {
    let mut best = (0, None);
    for separator in SEPARATORS {
        let (mut records, mut record) = (Records::new(head, separator, false), ByteRecord::new());
        for above in 0..200 {
            let Ok(Some(_)) = records.next(&mut record) else { break };
            let named = |name: &&&str| record.iter().any(|cell| means(&String::from_utf8_lossy(cell), name));
            let count = wanted.iter().filter(named).count();
            if count > best.0 {
                best = (count, Some((separator, above)));
            }
            if count == wanted.len() {
                return best.1;
            }
        }
    }
    best.1
}

struct Records<R> {
    reader: csv::Reader<R>,
    separator: u8,
    /// Whether the header is behind us.
    in_body: bool,
    /// 1 if the reader has counted a record's own line when it hands it over, as it has unless
    /// lines end in CR LF.
    ended_lines: u64,
}

impl<R: Read> Records<R> {
    fn new(text: R, separator: u8, crlf: bool) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text), separator, in_body: false, ended_lines: u64::from(!crlf) }
    }

    /// Reads a record, and returns its line number.
    fn next(&mut self, record: &mut ByteRecord) -> std::io::Result<Option<u64>> {
        if !self.reader.read_byte_record(record)? {
            return Ok(None);
        }
        if self.separator == b' ' {
            // Runs of spaces align the columns, and NumPy puts `# ` before its header.
            let cells = record.iter().filter(|cell| !cell.is_empty());
            *record = cells.skip_while(|cell| !self.in_body && cell == b"#").collect();
        }
        Ok(Some(self.reader.position().line() - self.ended_lines))
    }
}
