//! Tables in text. The header is the first line that names the required columns, and what
//! separates them there separates the cells below.

use super::heading::tidy;
use super::number::Numbers;
use super::records::Records;
use super::totals::{self, Totals};
use super::{Columns, Layouts, Quantity, Row, check_length};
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
    /// The lines above the header.
    pub title: String,
    header: ByteRecord,
    pub(super) columns: Columns<N>,
    required: usize,
    /// The lines that were left out as totals.
    pub(super) total_lines: Vec<u64>,
    /// A line that was read as a row, although it looks like a total.
    doubtful_line: Option<u64>,
}

/// One line of a [`Csv`].
pub struct Cells<'a, const N: usize> {
    /// Its numbers. A date is not among them.
    pub row: Row<N>,
    record: &'a ByteRecord,
    columns: &'a Columns<N>,
}

impl<const N: usize> Csv<N> {
    /// See [`Table::open`](super::Table::open).
    pub fn open(path: &Path, layouts: Layouts<N>) -> Result<Self> {
        let mut text = files::open_text(path)?;
        let mut head = Vec::new();
        text.by_ref().take(HEAD_BYTES).read_to_end(&mut head).map_err(Error::read(path))?;
        let Some((separator, above)) = find_header(&head, layouts) else {
            let wanted: Vec<_> =
                layouts.choices[0][..layouts.required].iter().map(|column| column.name).collect();
            return Err(Error::Input(format!(
                "no header line names the columns {}; put one above the numbers",
                wanted.join(" ")
            )));
        };
        let crlf = head.contains(&b'\r');
        // With a last line end, every line is counted alike.
        let text: Box<dyn Read> =
            Box::new(Cursor::new(head).chain(text).chain(&b"\r\n"[usize::from(!crlf)..]));
        let mut records = Records::new(text, separator, crlf);
        let (mut header, mut title) = (ByteRecord::new(), String::new());
        for _ in 0..=above {
            title.extend(header.iter().map(|cell| String::from_utf8_lossy(cell) + " "));
            let line = records.next(&mut header).map_err(Error::read(path))?;
            check_quotes(&records, &header, line.unwrap_or(0), layouts.required)?;
        }
        records.in_body = true;
        let headings: Vec<_> = header.iter().map(|cell| String::from_utf8_lossy(cell).into()).collect();
        let (columns, required) = (Columns::find(&headings, layouts)?, layouts.required);
        Ok(Self {
            path: path.into(),
            columns,
            records,
            title,
            header,
            required,
            total_lines: Vec::new(),
            doubtful_line: None,
        })
    }

    /// Makes something of each line but empty ones, comments, rules, repeats of the header and totals.
    pub fn collect<T>(
        &mut self,
        limit: usize,
        mut make: impl FnMut(&Cells<N>) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut numbers = Numbers::new(self.records.separator);
        let (mut record, mut items) = (ByteRecord::new(), Vec::new());
        // Of all the rows so far, and of those since the last subtotal.
        let mut totals = [Totals::NONE; 2];
        let (mut promised_rows, mut line_of_sums) = (None, None);
        while let Some(line) = self.records.next(&mut record).map_err(Error::read(&self.path))? {
            check_quotes(&self.records, &record, line, self.required)?;
            let Some(last) = record.iter().rposition(|cell| !cell.trim_ascii().is_empty()) else { continue };
            if is_comment(&record[0]) || record == self.header || (items.is_empty() && is_rule(&record)) {
                continue;
            }
            // CloudCompare puts the count of its points below the header.
            let count = || str::from_utf8(record[0].trim_ascii()).ok()?.parse::<usize>().ok();
            if let Some(count) =
                (record.len() == 1 && items.is_empty() && promised_rows.is_none()).then(count).flatten()
            {
                promised_rows = Some((line, count));
                continue;
            }
            let width = self.header.len();
            require!(last < width, "line {line} has {} cells, and the header {width}", last + 1);
            let at_line = |error: Error| error.at(format_args!("line {line}"));
            let mut cells = Cells::read(&record, &self.columns, &mut numbers, line).map_err(at_line)?;
            if record.iter().any(totals::is_label) {
                if totals.iter().any(|totals| totals.are_sums_or_means(&cells.row)) {
                    self.total_lines.push(line);
                    totals[1] = Totals::NONE;
                    continue;
                }
                self.doubtful_line.get_or_insert(line);
            }
            line_of_sums = totals[0].are_sums(&cells.row).then_some(line);
            totals.iter_mut().for_each(|totals| totals.add(&cells.row));
            check_length(items.len() as u64 + 1, limit)?;
            cells.convert();
            items.push(make(&cells).map_err(at_line)?);
        }
        self.doubtful_line = self.doubtful_line.or(line_of_sums);
        require!(!items.is_empty(), "there are no rows below the header");
        if let Some((line, count)) = promised_rows {
            require!(
                count == items.len(),
                "line {line} gives a count of {count} rows, and {} follow",
                items.len()
            );
        }
        numbers.finish()?;
        Ok(items)
    }

    /// What [`Self::collect`] found that the user should know.
    pub(super) fn warnings(&self) -> impl Iterator<Item = String> {
        let left_out = match self.total_lines[..] {
            [] => None,
            [line] => Some(format!("line {line} is a total of the rows above it, and is left out")),
            [first, .., last] => Some(format!(
                "{} lines, from {first} to {last}, are totals of the rows above them, and are left out",
                self.total_lines.len()
            )),
        };
        let doubt = |line| {
            format!(
                "line {line} looks like a total of other rows, but is read as a row; remove it if it is one"
            )
        };
        left_out.into_iter().chain(self.doubtful_line.map(doubt))
    }
}

impl<'a, const N: usize> Cells<'a, N> {
    /// Reads the numbers in the file's own units.
    fn read(
        record: &'a ByteRecord,
        columns: &'a Columns<N>,
        numbers: &mut Numbers,
        line: u64,
    ) -> Result<Self> {
        let mut cells = Self { row: [None; N], record, columns };
        for (i, column) in
            columns.known.iter().enumerate().filter(|(_, column)| column.quantity != Quantity::Date)
        {
            let number = cells.text(i).map(|text| numbers.parse(&text, line));
            cells.row[i] = number.transpose().map_err(|error| error.at(column.name))?;
        }
        Ok(cells)
    }

    fn convert(&mut self) {
        for (i, cell) in self.row.iter_mut().enumerate() {
            *cell = cell.map(|number| self.columns.conversion(i).apply(number));
        }
    }

    /// The text of a cell that is not empty.
    pub fn text(&self, column: usize) -> Option<Cow<'a, str>> {
        let cell = self.record.get(self.columns.places[column]?)?.trim_ascii();
        (!cell.is_empty()).then(|| String::from_utf8_lossy(cell))
    }
}

fn check_quotes(records: &Records<impl Read>, record: &ByteRecord, line: u64, required: usize) -> Result<()> {
    match records.stray_quote(record, line, required) {
        Some(line) => Err(Error::Input(format!(
            "line {line} opens a quote (\") that it does not close, which would hide the rows below it"
        ))),
        None => Ok(()),
    }
}

/// A spreadsheet's `#N/A` or `#DIV/0!` is a bad cell, and `#7` a label: neither hides its row.
fn is_comment(first_cell: &[u8]) -> bool {
    matches!(
        first_cell,
        [b'#' | b'%'] | [b'#', b' ' | b'#' | b'a'..=b'z', ..] | [b'%', b' ', ..] | [b'/', b'/', ..]
    )
}

/// Whether a line only underlines the header.
fn is_rule(record: &ByteRecord) -> bool {
    let marks = record.as_slice();
    marks.windows(2).any(|pair| pair == b"--" || pair == b"==")
        && marks.iter().all(|byte| b"-=+: \t".contains(byte))
}

/// The separator, and how many records precede the first of those with most of the required columns.
fn find_header<const N: usize>(head: &[u8], layouts: Layouts<N>) -> Option<(u8, usize)> {
    let mut best = (0, None);
    for separator in SEPARATORS {
        let (mut records, mut record) = (Records::new(head, separator, false), ByteRecord::new());
        for above in 0..200 {
            let Ok(Some(_)) = records.next(&mut record) else { break };
            let named = record.iter().filter(|cell| cell.iter().any(u8::is_ascii_alphabetic));
            let (_, count) =
                layouts.best(&named.map(|cell| tidy(&String::from_utf8_lossy(cell))).collect::<Vec<_>>());
            if count > best.0 {
                best = (count, Some((separator, above)));
            }
            if count == layouts.required {
                return best.1;
            }
        }
    }
    best.1
}
