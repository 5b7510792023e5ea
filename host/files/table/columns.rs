//! Matches a table's headings with the columns that its reader knows.

use super::heading::{Column, Match, tidy};
use super::units::Conversion;
use super::{Layouts, Row};
use crate::error::require;
use crate::{Error, Result};
use std::ops::Range;

/// Where a table has each of the known columns.
#[derive(Clone)]
pub struct Columns<const N: usize> {
    /// Which of the reader's layouts the table has.
    pub layout: usize,
    pub(super) known: [Column; N],
    pub(super) places: [Option<usize>; N],
    conversions: [Conversion; N],
    /// Whether each was found by its own name.
    has_own_name: [bool; N],
    headings: Vec<String>,
}

impl<const N: usize> Columns<N> {
    /// Takes the first of the layouts that has most of its required columns among the headings.
    pub(super) fn find(headings: &[String], layouts: Layouts<N>) -> Result<Self> {
        let tidied: Vec<_> = headings.iter().map(|heading| tidy(heading)).collect();
        let (layout, _) = layouts.best(&tidied);
        let mut columns = Self {
            layout,
            known: layouts.choices[layout],
            places: [None; N],
            conversions: [Conversion::NONE; N],
            has_own_name: [false; N],
            headings: headings.iter().map(|heading| heading.trim().into()).collect(),
        };
        columns.assign(&tidied)?;
        // Passing over a column that was meant to be read would silently put a default in its place.
        for place in columns.unused() {
            let is_meant = |&i: &usize| !columns.has(i) && columns.known[i].resembles(&tidied[place]);
            if let Some(meant) = (0..N).find(is_meant) {
                let (heading, advice) = (&columns.headings[place], columns.known[meant].advice());
                return Err(Error::Input(format!("unknown column `{heading}`; {advice}")));
            }
        }
        columns.require(0..layouts.required)?;
        Ok(columns)
    }

    /// Gives each column the heading that names it best.
    fn assign(&mut self, headings: &[String]) -> Result<()> {
        let mut matches = Vec::new();
        for (place, heading) in headings.iter().enumerate() {
            matches.extend((0..N).filter_map(|i| Some((self.known[i].matches(heading)?, place, i))));
        }
        matches.sort_by_key(|(found, ..)| found.rank);
        for (Match { conversion, rank }, place, i) in matches {
            require!(rank > 0 || !self.has(i), "the column `{}` is there twice", self.known[i].name);
            if !self.has(i) && !self.places.contains(&Some(place)) {
                (self.places[i], self.conversions[i], self.has_own_name[i]) =
                    (Some(place), conversion, rank == 0);
            }
        }
        Ok(())
    }

    /// The places of the named columns that are not read.
    fn unused(&self) -> impl Iterator<Item = usize> {
        let is_named = |place: usize| self.headings[place].contains(char::is_alphanumeric);
        (0..self.headings.len()).filter(move |&place| is_named(place) && !self.places.contains(&Some(place)))
    }

    pub fn unused_headings(&self) -> Vec<&str> {
        self.unused().map(|place| self.headings[place].as_str()).collect()
    }

    /// Leaves these columns unread.
    pub fn leave_out(&mut self, columns: Range<usize>) {
        self.places[columns].fill(None);
    }

    pub fn has(&self, column: usize) -> bool {
        self.places[column].is_some()
    }

    pub fn has_any(&self, mut columns: Range<usize>) -> bool {
        columns.any(|column| self.has(column))
    }

    pub fn has_own_name(&self, column: usize) -> bool {
        self.has(column) && self.has_own_name[column]
    }

    /// How a column's numbers get the unit that its reader wants.
    pub(super) fn conversion(&self, column: usize) -> Conversion {
        self.conversions[column]
    }

    /// Fails, naming those that are missing, unless the table has all these columns.
    pub fn require(&self, columns: Range<usize>) -> Result<()> {
        let missing: Vec<_> = columns.filter(|&i| !self.has(i)).map(|i| self.known[i].name).collect();
        require!(missing.is_empty(), "missing columns: {}", missing.join(" "));
        Ok(())
    }

    /// Fails if a row leaves one of these cells empty in a column that the table has.
    #[inline]
    pub fn filled(&self, row: &Row<N>, columns: Range<usize>) -> Result<()> {
        for i in columns {
            require!(row[i].is_some() || !self.has(i), "`{}` is empty", self.known[i].name);
        }
        Ok(())
    }
}
