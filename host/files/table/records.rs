//! Splits the lines of a text table into cells.

use csv::ByteRecord;
use std::io::Read;

pub(super) struct Records<R> {
    reader: csv::Reader<R>,
    pub separator: u8,
    /// Whether the header is behind us.
    pub in_body: bool,
    /// 1 if the reader has counted a record's own line when it hands it over, as it has unless
    /// lines end in CR LF.
    ended_lines: u64,
}

impl<R: Read> Records<R> {
    pub fn new(text: R, separator: u8, crlf: bool) -> Self {
        let mut builder = csv::ReaderBuilder::new();
        builder.delimiter(separator).has_headers(false).flexible(true);
        Self { reader: builder.from_reader(text), separator, in_body: false, ended_lines: u64::from(!crlf) }
    }

    /// Reads a record, and returns the number of its last line.
    pub fn next(&mut self, record: &mut ByteRecord) -> std::io::Result<Option<u64>> {
        if !self.reader.read_byte_record(record)? {
            return Ok(None);
        }
        if self.separator == b' ' {
            // Runs of spaces align the columns.
            let words = record.iter().filter(|word| !word.is_empty());
            *record = match self.in_body {
                false => headings(words),
                true if record.as_slice().contains(&b':') => with_dates_joined(words),
                true => words.collect(),
            };
        }
        Ok(Some(self.reader.position().line() - self.ended_lines))
    }

    /// If a stray quote has made one cell of several rows, the number of the line that it is on. A remark may
    /// well run over several lines, but none of those has as many `numbers` as a row needs.
    pub fn stray_quote(&self, record: &ByteRecord, last_line: u64, numbers: usize) -> Option<u64> {
        let is_line_end = |byte: &u8| matches!(byte, b'\n' | b'\r');
        if !record.as_slice().iter().any(is_line_end) {
            return None;
        }
        let is_number = |cell: &&[u8]| {
            let cell = cell.trim_ascii();
            cell.iter().any(u8::is_ascii_digit)
                && cell.iter().all(|byte| b"0123456789+-.,eE\"".contains(byte))
        };
        let is_row =
            |line: &[u8]| line.split(|&byte| byte == self.separator).filter(is_number).count() >= numbers;
        let has_rows = |cell: &[u8]| cell.iter().any(is_line_end) && cell.split(is_line_end).any(is_row);
        let later = record.iter().skip(record.iter().position(has_rows)?);
        let line_ends = later.flatten().filter(|&&byte| byte == b'\n').count() as u64;
        // A quote that is never closed takes in the file's last line end too.
        let is_unclosed = record.as_slice().ends_with(b"\n");
        Some((last_line + if is_unclosed { self.ended_lines } else { 0 }).saturating_sub(line_ends))
    }
}

/// The headings of a line that has only spaces between them. A unit in brackets belongs to the heading before
/// it, and may have spaces of its own. NumPy, MATLAB and others put a comment's mark before their header.
fn headings<'a>(words: impl Iterator<Item = &'a [u8]>) -> ByteRecord {
    let count = |text: &[u8], marks: &[u8; 2]| text.iter().filter(|byte| marks.contains(byte)).count();
    let mut cells: Vec<Vec<u8>> = Vec::new();
    for word in words.skip_while(|word| word.iter().all(|byte| b"#%/!".contains(byte))) {
        match cells.last_mut() {
            Some(last) if b"([".contains(&word[0]) || count(last, b"([") > count(last, b")]") => {
                last.extend([b" ", word].concat());
            }
            _ => cells.push(word.into()),
        }
    }
    cells.into()
}

/// The cells of such a line. A date and its time are one, as `2024/03/01 12:00:00` or `1 Mar 2024 12:00:00`.
fn with_dates_joined<'a>(words: impl Iterator<Item = &'a [u8]>) -> ByteRecord {
    let mut cells: Vec<Vec<u8>> = Vec::new();
    for word in words {
        let is_time = word.iter().take(3).any(|&byte| byte == b':');
        let date_words = match &cells[..] {
            _ if !is_time => 0,
            [.., date]
                if date.iter().filter(|byte| b"/-".contains(byte)).count() == 2 && !date.contains(&b'.') =>
            {
                1
            }
            [.., _, month, year] if month.len() == 3 && month[0].is_ascii_alphabetic() && year.len() == 4 => {
                3
            }
            _ => 0,
        };
        let mut parts = cells.split_off(cells.len() - date_words);
        parts.push(word.into());
        cells.push(parts.join(&b' '));
    }
    cells.into()
}
