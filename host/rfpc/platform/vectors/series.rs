//! The state vectors that every format's reader gives, and the parts that those readers share.

use crate::error::require;
use crate::rfpc::model::is_position;
use crate::rfpc::platform::ephemeris::StateVector;
use crate::rfpc::platform::inertial::Inertial;
use crate::rfpc::platform::time::Instant;
use crate::{Error, Result};
use glam::DVec3;

/// A chosen limit on memory. It allows a vector every second for 48 days.
pub(super) const MAX_VECTORS: usize = 1 << 22;

/// State vectors in their file's own axes.
#[derive(Default)]
pub(in crate::rfpc::platform) struct Vectors {
    pub vectors: Vec<StateVector>,
    /// The instant from which their times count, if the file has dates.
    pub epoch: Option<Instant>,
    /// The axes, if the file names them.
    pub axes: Option<Centred>,
    /// The times of the vectors that the file itself marks as doubtful, each with its mark.
    pub flags: Vec<(f64, String)>,
    /// What the user should know of the whole file.
    pub warnings: Vec<String>,
}

/// Axes at the Earth's centre.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(in crate::rfpc::platform) enum Centred {
    EarthFixed,
    Inertial(Inertial),
}

/// What is wanted of a file that has more than one orbit, or one for any time.
pub(in crate::rfpc::platform) struct Wanted<'a> {
    pub satellite: Option<&'a str>,
    /// The date of the first pulse, if the task gives it.
    pub start: Option<Instant>,
    pub duration_s: f64,
}

impl Vectors {
    /// The seconds from the epoch to an instant. The first that is read becomes the epoch.
    pub(super) fn seconds(&mut self, instant: Instant) -> f64 {
        instant.seconds_since(*self.epoch.get_or_insert(instant))
    }

    /// Adds a vector, and returns its time.
    pub(super) fn push(&mut self, instant: Option<Instant>, cells: &[Option<f64>]) -> Result<f64> {
        require!(self.vectors.len() < MAX_VECTORS, "there may be at most {MAX_VECTORS} state vectors");
        let vector = vector(instant.map(|instant| self.seconds(instant)), cells)?;
        self.vectors.push(vector);
        Ok(vector.time_s)
    }
}

impl Centred {
    /// The axes that ESA's files or CCSDS messages call by this name.
    pub(super) fn named(name: &str) -> Result<Self> {
        match name.to_uppercase().replace(' ', "_").as_str() {
            "EARTH_FIXED" | "ECEF" | "ECF" | "WGS84" => Ok(Self::EarthFixed),
            name if name.starts_with("ITRF") => Ok(Self::EarthFixed),
            "EME2000" | "J2000" | "GCRF" | "ICRF" | "GEO_MEAN_2000" => Ok(Self::Inertial(Inertial::J2000)),
            "TEME" => Ok(Self::Inertial(Inertial::Teme)),
            "TOD" | "TRUE_DATE" => Ok(Self::Inertial(Inertial::TrueOfDate)),
            _ => Err(Error::Input(format!(
                "the frame is `{name:.40}`, and must be EARTH_FIXED, an ITRF, EME2000, GCRF, TEME or TOD"
            ))),
        }
    }
}

/// Checks one vector, whose `cells` are x, y, z, vx, vy and vz. The limit on the time, 1e11 s, is over
/// 3,000 years: it lets Unix time pass in seconds, and refuses today's in milliseconds.
pub(super) fn vector(time_s: Option<f64>, cells: &[Option<f64>]) -> Result<StateVector> {
    let triple = |i: usize| Some(DVec3::new(cells[i]?, cells[i + 1]?, cells[i + 2]?));
    let (Some(time_s), Some(position), velocity) = (time_s, triple(0), triple(3)) else {
        return Err(Error::Input("a state vector needs a time, x, y and z".into()));
    };
    require!(
        time_s.abs() < 1e11 && is_position(position) && velocity.is_none_or(is_position),
        "the time, position and velocity must be finite, and in seconds and metres"
    );
    Ok(StateVector { time_s, position, velocity })
}

pub(super) fn number(text: &str) -> Result<f64> {
    text.trim().parse().map_err(|_| Error::Input(format!("`{:.40}` is not a number", text.trim())))
}

/// Each line of a text, after a function that puts the line's number on an error.
pub(super) fn numbered_lines(text: &str) -> impl Iterator<Item = (impl Fn(Error) -> Error, &str)> {
    (1..)
        .zip(text.lines())
        .map(|(number, line)| (move |error: Error| error.at(format!("line {number}")), line))
}
