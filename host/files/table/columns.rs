//! Matches a table's headings with the columns that its reader knows.

use crate::error::require;
use crate::{Error, Result};
use std::ops::Range;

/// Where a table has each of the known columns.
#[derive(Clone)]
pub struct Columns<const N: usize> {
    pub(super) names: [&'static str; N],
    pub(super) places: [Option<usize>; N],
    /// The headings of other columns, which are not read.
    pub unused: Vec<String>,
}

/// `RCS (m2)` and `rcs_m2` are one name.
fn plain(heading: &str) -> String {
    let lower = heading.to_lowercase().replace('²', "2").replace('°', "deg");
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|w| !w.is_empty()).collect();
    words.join("_")
}

/// Whether a heading is `name`. A coordinate or a velocity may carry its SI unit, as `x (m)`.
pub(super) fn means(heading: &str, name: &str) -> bool {
    let heading = plain(heading);
    let unit = heading.strip_prefix(name).filter(|_| name.len() <= 2);
    heading.replace('_', "") == name.replace('_', "") || matches!(unit, Some("_m" | "_m_s" | "_m_per_s"))
}

/// Whether a heading is probably `name` misspelt, or in another unit.
fn resembles(heading: &str, name: &str) -> bool {
    let heading = plain(heading);
    heading.split('_').next() == name.split('_').next()
        || (name.len() > 4 && strsim::damerau_levenshtein(&heading, name) <= 2)
}

impl<const N: usize> Columns<N> {
    pub(super) fn find(headings: &[String], names: [&'static str; N], required: usize) -> Result<Self> {
        let mut columns = Self { names, places: [None; N], unused: Vec::new() };
        for (place, heading) in headings.iter().enumerate() {
            match names.iter().position(|name| means(heading, name)) {
                Some(known) => {
                    let earlier = columns.places[known].replace(place);
                    require!(earlier.is_none(), "the column `{}` is there twice", names[known]);
                }
                None if plain(heading).is_empty() => {}
                None => columns.unused.push(heading.trim().into()),
            }
        }
        // Passing over a column that was meant to be read would silently put a default in its place.
        for heading in &columns.unused {
            if let Some(meant) = (0..N).find(|&i| !columns.has(i) && resembles(heading, names[i])) {
                return Err(Error::Input(format!(
                    "unknown column `{heading}`; did you mean `{}`?",
                    names[meant]
                )));
            }
        }
        columns.require(0..required)?;
        Ok(columns)
    }

    pub fn has(&self, column: usize) -> bool {
        self.places[column].is_some()
    }

    pub fn has_any(&self, mut columns: Range<usize>) -> bool {
        columns.any(|column| self.has(column))
    }

    /// Fails, naming those that are missing, unless the table has all these columns.
    pub fn require(&self, columns: Range<usize>) -> Result<()> {
        let missing: Vec<_> = columns.filter(|&i| !self.has(i)).map(|i| self.names[i]).collect();
        require!(missing.is_empty(), "missing columns: {}", missing.join(" "));
        Ok(())
    }

    /// Fails if a row leaves one of these cells empty in a column that the table has.
    #[inline]
    pub fn filled(&self, row: &super::Row<N>, columns: Range<usize>) -> Result<()> {
        for i in columns {
            require!(row[i].is_some() || !self.has(i), "`{}` is empty", self.names[i]);
        }
        Ok(())
    }
}
