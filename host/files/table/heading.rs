//! What a reader asks of a column, and whether a heading names that column.

use super::units::{Conversion, Quantity, words};

/// A column that a reader knows.
#[derive(Clone, Copy, Debug)]
pub struct Column {
    /// Its name in the manual and in messages, as `rcs_m2`.
    pub name: &'static str,
    pub quantity: Quantity,
    /// The names that a heading may have before its unit, in lower case and with no punctuation, as `rcs`. The
    /// first is the usual one.
    stems: &'static [&'static str],
    /// Whether a stem alone is too doubtful, as `phase` is, which may be in degrees or in radians.
    needs_unit: bool,
}

/// A heading that names a column.
#[derive(Clone, Copy)]
pub(super) struct Match {
    pub conversion: Conversion,
    /// 0 for the column's own name, and then the stems in their order. Of two headings, the lower is read.
    pub rank: usize,
}

impl Column {
    /// A time in seconds, which every kind of table that has one names alike.
    pub const TIME_S: Self = Self::with_unit("time_s", Quantity::Seconds, &["time", "t"]);

    /// A column whose heading need not give its unit.
    pub const fn new(name: &'static str, quantity: Quantity, stems: &'static [&'static str]) -> Self {
        Self { name, quantity, stems, needs_unit: false }
    }

    /// A column whose heading must give its unit.
    pub const fn with_unit(name: &'static str, quantity: Quantity, stems: &'static [&'static str]) -> Self {
        Self { name, quantity, stems, needs_unit: true }
    }

    /// A number that has no unit, and no other name.
    pub const fn plain(name: &'static str) -> Self {
        Self::new(name, Quantity::Plain, &[])
    }

    /// `heading` is as [`tidy`] leaves it.
    pub(super) fn matches(&self, heading: &str) -> Option<Match> {
        let si_unit = heading.strip_prefix(self.name).filter(|_| self.name.len() <= 2);
        if heading.replace('_', "") == self.name.replace('_', "")
            || matches!(si_unit, Some("_m" | "_m_s" | "_m_per_s"))
        {
            return Some(Match { conversion: Conversion::NONE, rank: 0 });
        }
        if self.quantity == Quantity::Gain && heading.replace('_', "") == "gaindb" {
            return Some(Match { conversion: Conversion::FromDecibels, rank: 0 });
        }
        let splits = heading.match_indices('_').map(|(at, _)| (&heading[..at], &heading[at + 1..]));
        splits.chain([(heading, "")]).find_map(|(stem, unit)| {
            let conversion = match unit {
                "" => (!self.needs_unit).then_some(Conversion::NONE),
                unit => self.quantity.conversion(unit),
            };
            let place = self.stems.iter().position(|known| *known == stem.replace('_', ""));
            Some(Match { conversion: conversion?, rank: 1 + place? })
        })
    }

    /// Whether a heading that matches nothing is probably this column misspelt, or in an unknown unit.
    pub(super) fn resembles(&self, heading: &str) -> bool {
        heading.split('_').next() == self.name.split('_').next()
            || (self.name.len() > 4 && strsim::damerau_levenshtein(heading, self.name) <= 2)
    }

    /// How to mend such a heading. A column with a unit gets all of its units and not one, because a new name
    /// must not change what the numbers mean.
    pub(super) fn advice(&self) -> String {
        let is_unit = |(_, unit): &(&str, &str)| self.quantity.conversion(unit).is_some();
        let stem = self.name.rsplit_once('_').filter(is_unit).map_or(self.name, |(stem, _)| stem);
        let names: Vec<_> = self.quantity.unit_names().map(|unit| format!("`{stem}_{unit}`")).collect();
        match names.is_empty() {
            true => format!("did you mean `{}`?", self.name),
            false => format!(
                "if it is the {}, name it for the unit that it is in: {}",
                stem.replace('_', " "),
                names.join(", ")
            ),
        }
    }
}

/// A heading as [`words`] spells it, with its unit last.
///
/// Field solvers write a function around the name. CST's `Abs(Gain)[dBi]` becomes `gain_dbi`, and HFSS's
/// `dB(GainTotal) [] - Freq='10GHz'` becomes `gaintotal_db`.
pub(super) fn tidy(heading: &str) -> String {
    let heading = heading.split_once("] - ").map_or(heading, |(name, _conditions)| name);
    match heading.split_once('(').map(|(function, rest)| (words(function), words(rest))) {
        Some((function, name)) if ["abs", "mag"].contains(&&*function) => name,
        Some((function, name)) if ["db", "db10"].contains(&&*function) => name + "_db",
        _ => words(heading),
    }
}
