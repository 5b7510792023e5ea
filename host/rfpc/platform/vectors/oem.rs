//! Reads a CCSDS Orbit Ephemeris Message (CCSDS 502.0-B).
//!
//! It is a series of segments. Each has lines of `KEYWORD = value` that name its object, frame and time system,
//! and then a line for each vector: a date, the position in km and the velocity in km/s.

use super::satellites::Satellites;
use super::series::{Centred, Vectors, Wanted, number, numbered_lines};
use crate::error::require;
use crate::rfpc::platform::time::{Instant, Scale};
use crate::{Error, Result};

pub(super) fn read(text: &str, wanted: &Wanted) -> Result<Vectors> {
    let (mut message, mut in_covariance) = (Message::new(wanted), false);
    for (at_line, line) in numbered_lines(text) {
        let words: Vec<_> = line.split_whitespace().collect();
        let mut read_line = || match (&words[..], line.split_once('=')) {
            ([] | ["COMMENT", ..] | ["META_START" | "META_STOP"], _) => Ok(()),
            ([mark @ ("COVARIANCE_START" | "COVARIANCE_STOP")], _) => {
                in_covariance = mark.ends_with("START");
                Ok(())
            }
            _ if in_covariance => Ok(()),
            (_, Some((keyword, value))) => message.keyword(keyword.trim(), value.trim()),
            ([date, numbers @ ..], None) => {
                // Three more are the acceleration.
                require!([6, 9].contains(&numbers.len()), "a vector is a date and six numbers");
                let mut cells = [None; 6];
                for (cell, text) in cells.iter_mut().zip(numbers) {
                    *cell = Some(number(text)?);
                }
                message.vector(date, cells)
            }
        };
        read_line().map_err(at_line)?;
    }
    message.finish()
}

/// A message as far as it has been read, from text or from XML.
pub(super) struct Message<'a> {
    read: Vectors,
    satellites: Satellites<'a>,
    name: String,
    id: String,
    axes: Option<Centred>,
    scale: Option<Scale>,
    /// Whether the segment is of the wanted satellite, once its vectors have begun.
    is_wanted: Option<bool>,
    /// The time of the last vector of the segments before this one.
    covered_s: f64,
}

impl<'a> Message<'a> {
    pub fn new(wanted: &Wanted<'a>) -> Self {
        Self {
            read: Vectors::default(),
            satellites: Satellites::new(wanted),
            name: String::new(),
            id: String::new(),
            axes: None,
            scale: None,
            is_wanted: None,
            covered_s: f64::NEG_INFINITY,
        }
    }

    pub fn keyword(&mut self, keyword: &str, value: &str) -> Result<()> {
        match keyword {
            "OBJECT_NAME" => self.name = value.into(),
            "OBJECT_ID" => self.id = value.into(),
            "CENTER_NAME" => {
                require!(
                    value.eq_ignore_ascii_case("EARTH"),
                    "the centre is `{value:.40}`, and must be EARTH"
                );
            }
            "REF_FRAME" => self.axes = Some(Centred::named(value)?),
            "TIME_SYSTEM" => self.scale = Some(Scale::named(value)?),
            _ => return Ok(()),
        }
        self.is_wanted = None;
        self.covered_s = self.read.vectors.last().map_or(self.covered_s, |last| last.time_s);
        Ok(())
    }

    /// Adds a vector in km and km/s. Where two segments meet or overlap, the earlier one counts.
    pub fn vector(&mut self, date: &str, cells: [Option<f64>; 6]) -> Result<()> {
        if !*self.is_wanted.get_or_insert_with(|| self.satellites.wants(&[&self.name, &self.id])) {
            return Ok(());
        }
        let (Some(axes), Some(scale)) = (self.axes, self.scale) else {
            return Err(Error::Input("REF_FRAME and TIME_SYSTEM must come before the vectors".into()));
        };
        require!(*self.read.axes.get_or_insert(axes) == axes, "its segments must all be in one frame");
        let instant = Instant::parse(date, scale)?;
        if !(0.0..=self.covered_s).contains(&self.read.seconds(instant)) {
            self.read.push(Some(instant), &cells.map(|cell| cell.map(|km| km * 1e3)))?;
        }
        Ok(())
    }

    pub fn finish(self) -> Result<Vectors> {
        self.satellites.finish().map(|()| self.read)
    }
}
