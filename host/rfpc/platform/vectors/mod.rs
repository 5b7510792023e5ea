//! Reads a file of state vectors, whatever its format. `docs/platforms.md` describes the formats.

mod oem;
mod satellites;
mod sp3;
mod table;
mod tle;
mod xml;

use super::ephemeris::StateVector;
use super::inertial::Inertial;
use super::time::Instant;
use crate::error::require;
use crate::files::archive;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::is_position;
use crate::{Error, Result, files};
use glam::DVec3;
use std::io::Read;
use std::path::Path;

/// A chosen limit on memory. It allows a vector every second for 48 days.
const MAX_VECTORS: usize = 1 << 22;

/// A chosen limit on any file but a table, far above the 4.4 MB of a Sentinel-1 precise orbit of 26 hours.
const MAX_BYTES: u64 = 256 << 20;

/// State vectors in their file's own axes.
#[derive(Default)]
pub(super) struct Vectors {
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
pub(super) enum Centred {
    EarthFixed,
    Inertial(Inertial),
}

/// What is wanted of a file that has more than one orbit, or one for any time.
pub(super) struct Wanted<'a> {
    pub satellite: Option<&'a str>,
    /// The date of the first pulse, if the task gives it.
    pub start: Option<Instant>,
    pub duration_s: f64,
}

#[derive(Clone, Copy)]
enum Format {
    Xml,
    Oem,
    Sp3,
    Tle,
}

impl Format {
    /// Names say little here, since a TLE is usually a .txt file. A table has none of these marks.
    fn of(text: &str) -> Option<Self> {
        match text.trim_start().as_bytes() {
            [b'<', ..] => Some(Self::Xml),
            [b'#', b'a'..=b'd', b'P' | b'V', b'1' | b'2', ..] => Some(Self::Sp3),
            _ if text.lines().take(64).any(|line| line.trim_start().starts_with("CCSDS_OEM_VERS")) => {
                Some(Self::Oem)
            }
            _ => text.lines().take(64).any(tle::is_first_line).then_some(Self::Tle),
        }
    }
}

impl Vectors {
    pub fn read(name: &Path, wanted: &Wanted, draft: &mut Draft) -> Result<Self> {
        let path = draft.folder.join(name);
        let read = || {
            let extension = files::extension(name);
            let is_xml = ["eof", "xml"].contains(&&*extension);
            if !is_xml && !archive::EXTENSIONS.contains(&&*extension) && Format::of(&head(&path)?).is_none() {
                return Ok(None);
            }
            let text = text(files::decoded(&archive::read(&path, MAX_BYTES, is_orbit)?[..]), &path)?;
            let read = match Format::of(&text).or(is_xml.then_some(Format::Xml)) {
                Some(Format::Xml) => xml::read(&text, wanted),
                Some(Format::Oem) => oem::read(&text, wanted),
                Some(Format::Sp3) => sp3::read(&text, wanted),
                Some(Format::Tle) => tle::read(&text, wanted),
                None => {
                    Err(Error::Input("it holds no .EOF, OEM, SP3 or TLE. If it is a table, unpack it".into()))
                }
            };
            read.map(Some)
        };
        // The file's state is noted before it is read, but a table notes its own.
        let mut inputs = draft.task.files.clone();
        inputs.add(&path);
        match read().map_err(|error: Error| error.at(path.display()))? {
            Some(vectors) => {
                draft.task.files = inputs;
                Ok(vectors)
            }
            None => {
                satellites::refuse_a_choice(wanted).map_err(|error| error.at(path.display()))?;
                table::read(name, draft)
            }
        }
    }

    /// The seconds from the epoch to an instant. The first that is read becomes the epoch.
    fn seconds(&mut self, instant: Instant) -> f64 {
        instant.seconds_since(*self.epoch.get_or_insert(instant))
    }

    /// Adds a vector, and returns its time.
    fn push(&mut self, instant: Option<Instant>, cells: &[Option<f64>]) -> Result<f64> {
        require!(self.vectors.len() < MAX_VECTORS, "there may be at most {MAX_VECTORS} state vectors");
        let vector = vector(instant.map(|instant| self.seconds(instant)), cells)?;
        self.vectors.push(vector);
        Ok(vector.time_s)
    }
}

impl Centred {
    /// The axes that ESA's files or CCSDS messages call by this name.
    fn named(name: &str) -> Result<Self> {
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

/// The start of a file. A pipe can be read only once, and so is not looked into.
fn head(path: &Path) -> Result<String> {
    if path.is_file() { text(files::open_text(path)?.take(4096), path) } else { Ok(String::new()) }
}

fn text(mut decoded: impl Read, path: &Path) -> Result<String> {
    let mut bytes = Vec::new();
    decoded.read_to_end(&mut bytes).map_err(Error::read(path))?;
    Ok(String::from_utf8_lossy(&bytes).into())
}

/// Whether an entry of a zip file is an orbit. Each annotation of a Sentinel-1 product has the orbit of the whole
/// product, and its first is numbered 001.
fn is_orbit(name: &str) -> bool {
    ["eof", "oem", "sp3", "tle"].contains(&&*files::extension(name.as_ref()))
        || (name.contains(".SAFE/annotation/s1") && name.ends_with("-001.xml"))
}

/// Checks one vector, whose `cells` are x, y, z, vx, vy and vz. The limit on the time, 1e11 s, is over
/// 3,000 years: it lets Unix time pass in seconds, and refuses today's in milliseconds.
fn vector(time_s: Option<f64>, cells: &[Option<f64>]) -> Result<StateVector> {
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

fn number(text: &str) -> Result<f64> {
    text.trim().parse().map_err(|_| Error::Input(format!("`{:.40}` is not a number", text.trim())))
}

/// Each line of a text, after a function that puts the line's number on an error.
fn numbered_lines(text: &str) -> impl Iterator<Item = (impl Fn(Error) -> Error, &str)> {
    (1..)
        .zip(text.lines())
        .map(|(number, line)| (move |error: Error| error.at(format!("line {number}")), line))
}
