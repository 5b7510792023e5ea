//! Numbers as spreadsheets write them, with a decimal point or a decimal comma.

use crate::error::require;
use crate::{Error, Result};

/// Reads the numbers of one file, and keeps what tells `1,234` from `1.234`.
#[derive(Default)]
pub struct Numbers {
    /// The line and text of the first number with each mark.
    point: Option<(u64, String)>,
    comma: Option<(u64, String)>,
    /// Whether some comma cannot be a thousands separator.
    comma_is_decimal: bool,
}

impl Numbers {
    /// Semicolons between cells are the sign of a language that has decimal commas.
    pub fn new(separator: u8) -> Self {
        Self { comma_is_decimal: separator == b';', ..Self::default() }
    }

    pub fn parse(&mut self, text: &str, line: u64) -> Result<f64> {
        let tidy = || {
            let digits = text.replace([' ', '\u{a0}', '\u{202f}', '\'', '’'], "");
            digits.replace('−', "-").replace(',', ".").parse()
        };
        let Ok(number) = text.parse().or_else(|_| tidy()) else {
            let grouped = text.matches([',', '.']).count() > 1;
            let hint = if grouped { "; write it without thousands separators" } else { "" };
            return Err(Error::Input(format!("`{text:.40}` is not a number{hint}")));
        };
        if let Some((whole, fraction)) = text.split_once(',') {
            self.comma.get_or_insert_with(|| (line, text.into()));
            let whole = whole.trim_start_matches(['-', '+', '−']);
            self.comma_is_decimal |= fraction.len() != 3 || whole.len() > 3 || whole.starts_with('0');
        } else if self.point.is_none() && text.contains('.') {
            self.point = Some((line, text.into()));
        }
        Ok(number)
    }

    /// Fails if the file leaves open what its commas mean.
    pub fn finish(self) -> Result<()> {
        let Some((line, text)) = self.comma else { return Ok(()) };
        if let Some((other_line, other)) = self.point {
            return Err(Error::Input(format!(
                "line {line} has `{text}` and line {other_line} has `{other}`: \
                 use one decimal mark, and no thousands separators"
            )));
        }
        require!(
            self.comma_is_decimal,
            "line {line}: the comma in `{text}` could mark decimals or thousands; \
             use a decimal point, and no thousands separators"
        );
        Ok(())
    }
}
