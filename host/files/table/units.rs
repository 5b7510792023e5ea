//! The units that a table's headings may name, and how each becomes the unit that a reader wants.

use std::f64::consts::PI;

/// The international foot and the US survey foot, which are both exact by definition.
pub const FOOT_M: f64 = 0.3048;
pub const SURVEY_FOOT_M: f64 = 1200.0 / 3937.0;

/// What a column holds, in the unit that its reader wants.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Quantity {
    Metres,
    MetresPerSecond,
    SquareMetres,
    Seconds,
    Degrees,
    Radians,
    /// A ratio of powers.
    Gain,
    /// A number with no unit.
    Plain,
    /// Text, which the reader takes as it stands.
    Date,
}

/// How a number in a file becomes the one that is wanted.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Conversion {
    Times(f64),
    FromDecibels,
}

impl Conversion {
    pub const NONE: Self = Self::Times(1.0);

    #[inline]
    pub fn apply(self, number: f64) -> f64 {
        match self {
            Self::Times(factor) => number * factor,
            Self::FromDecibels => 10_f64.powf(number / 10.0),
        }
    }
}

/// The spellings of a unit, in lower case with `_` for any punctuation, and its size.
type Unit = (&'static [&'static str], Conversion);

use Conversion::{FromDecibels, Times};

const LENGTHS: &[Unit] = &[
    (&["m", "meter", "meters", "metre", "metres"], Times(1.0)),
    (&["km", "kilometer", "kilometers", "kilometre", "kilometres"], Times(1e3)),
    (&["cm", "centimeter", "centimeters", "centimetre", "centimetres"], Times(1e-2)),
    (&["mm", "millimeter", "millimeters", "millimetre", "millimetres"], Times(1e-3)),
    (&["dm", "decimeter", "decimeters", "decimetre", "decimetres"], Times(0.1)),
    (&["ft", "foot", "feet", "international_foot", "international_feet"], Times(FOOT_M)),
    (&["ftus", "us_ft", "ft_us", "foot_us", "us_survey_foot", "us_survey_feet"], Times(SURVEY_FOOT_M)),
];

const SPEEDS: &[Unit] = &[
    (&["m_s", "m_per_s", "m_sec", "mps"], Times(1.0)),
    (&["km_s", "km_per_s", "km_sec"], Times(1e3)),
    (&["km_h", "km_per_h"], Times(1.0 / 3.6)),
    (&["ft_s", "ft_per_s", "ft_sec"], Times(FOOT_M)),
];

const AREAS: &[Unit] = &[
    (&["m2", "m_2", "sqm"], Times(1.0)),
    (&["dbsm", "dbm2", "db_m2", "dbm_2", "db_m_2"], FromDecibels),
    (&["cm2", "cm_2"], Times(1e-4)),
    (&["ft2", "ft_2"], Times(FOOT_M * FOOT_M)),
];

/// `m_s` is not among them, so that a speed is never taken for milliseconds.
const TIMES: &[Unit] = &[
    (&["s", "sec", "second", "seconds"], Times(1.0)),
    (&["ms", "msec"], Times(1e-3)),
    (&["min", "minute", "minutes"], Times(60.0)),
    (&["h", "hr", "hour", "hours"], Times(3600.0)),
    (&["d", "day", "days"], Times(86_400.0)),
];

const DEGREE: &[&str] = &["deg", "degree", "degrees"];
const RADIAN: &[&str] = &["rad", "radian", "radians"];
const IN_DEGREES: &[Unit] = &[(DEGREE, Times(1.0)), (RADIAN, Times(180.0 / PI))];
const IN_RADIANS: &[Unit] = &[(RADIAN, Times(1.0)), (DEGREE, Times(PI / 180.0))];

const GAINS: &[Unit] = &[(&["linear"], Times(1.0)), (&["db", "dbi"], FromDecibels)];

impl Quantity {
    fn units(self) -> &'static [Unit] {
        match self {
            Self::Metres => LENGTHS,
            Self::MetresPerSecond => SPEEDS,
            Self::SquareMetres => AREAS,
            Self::Seconds => TIMES,
            Self::Degrees => IN_DEGREES,
            Self::Radians => IN_RADIANS,
            Self::Gain => GAINS,
            Self::Plain | Self::Date => &[],
        }
    }

    /// The conversion from a unit, as [`words`] spells it, if this quantity can have that unit.
    pub fn conversion(self, unit: &str) -> Option<Conversion> {
        self.units().iter().find(|(names, _)| names.contains(&unit)).map(|&(_, conversion)| conversion)
    }

    /// The usual spelling of each of its units.
    pub fn unit_names(self) -> impl Iterator<Item = &'static str> {
        self.units().iter().map(|(names, _)| names[0])
    }
}

/// A name in lower case, with `_` between its words. `RCS (m²)` and `rcs_m2` are one name.
pub fn words(name: &str) -> String {
    let lower = name.to_lowercase().replace('²', "2").replace('°', " deg");
    let words: Vec<_> = lower.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()).collect();
    words.join("_")
}

/// The metres in a unit of length, however it is spelt.
pub fn length_m(unit: &str) -> Option<f64> {
    Quantity::Metres.conversion(&words(unit)).map(|conversion| conversion.apply(1.0))
}
