//! An orbit as a task gives it. For a file of state vectors, this chooses which part is flown, and puts it in the
//! task's frame. An orbit by its altitude is made in [`super::circular`].

use super::circular::{Circular, Direction, Pass};
use super::doubts::{DOUBTFUL_M, Doubts};
use super::ephemeris::{Ephemeris, StateVector};
use super::gaps;
use super::inertial::Inertial;
use super::path::Path;
use super::pointing::{Aim, Side};
use super::time::{Clock, Instant, Scale};
use super::vectors::{self, Centred, Vectors, Wanted};
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::Correction;
use crate::{Error, Result};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;
use std::path::{Display, Path as FilePath, PathBuf};

/// A round number below the Earth's polar radius of 6,357 km. A shorter Earth-fixed vector is a mistake,
/// such as one in kilometres or in the task's own frame.
const MIN_RADIUS_M: f64 = 6.3e6;

/// A path through a file's state vectors, or a circular orbit by its altitude. Unless it is given a start or a
/// middle, the middle pulse is where the beam crosses the spotlight's point or the origin, on the nearest pass.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(
    deny_unknown_fields,
    expecting = "an object with `file`, or with `altitude_m`, `inclination_deg` and `incidence_deg`"
)]
pub struct Orbit {
    /// A Sentinel-1 .EOF file or annotation, an OEM, an SP3 file or a TLE, which may be zipped. Or a table with
    /// x, y, z, `time` (UTC) or `time_s`, and optionally vx, vy, vz.
    file: Option<PathBuf>,
    /// The time of the first pulse.
    start: Option<Time>,
    /// The time halfway from the first pulse to the last.
    middle: Option<Time>,
    /// The axes of a table's x, y and z. The default is `ecef`. The other formats name their own.
    frame: Option<Axes>,
    /// The name or the number of one satellite, in a file that has several.
    satellite: Option<String>,
    /// In place of a file: the height above the ellipsoid at which a circular orbit passes the origin.
    altitude_m: Option<f64>,
    /// The angle of that orbit's plane to the equator. It is about 98 for a sun-synchronous one.
    inclination_deg: Option<f64>,
    /// The angle at the origin between the vertical and the satellite, at zero Doppler.
    incidence_deg: Option<f64>,
    /// The side of the track that the origin is on. The default is that of `pointing`, or else right.
    side: Option<Side>,
    /// The default is `ascending`.
    direction: Option<Direction>,
}

/// A time on the clock of an orbit's file.
#[derive(Clone, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(untagged, expecting = "a time in UTC, as \"2021-12-23T05:11:22.5\", or in seconds")]
#[non_exhaustive]
pub enum Time {
    /// For a file with dates, as 2021-12-23T05:11:22.5.
    Utc(String),
    /// For a table with `time_s`.
    Seconds(f64),
}

/// The axes of the vectors.
#[derive(Clone, Copy, Debug, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Axes {
    /// Earth-centred and Earth-fixed. The task needs an `origin`.
    Ecef,
    /// The task's own x, y and z.
    Local,
    /// Inertial: EME2000 or the GCRF.
    J2000,
    /// Inertial: the true equator and mean equinox, which SGP4 gives.
    Teme,
}

impl Orbit {
    const EMPTY: Self = Self {
        file: None,
        start: None,
        middle: None,
        frame: None,
        satellite: None,
        altitude_m: None,
        inclination_deg: None,
        incidence_deg: None,
        side: None,
        direction: None,
    };

    /// The orbit in a Sentinel-1 .EOF file or annotation, an OEM, an SP3 file, a TLE, or a table of Earth-fixed
    /// state vectors. The task needs an origin.
    pub fn new(file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..Self::EMPTY }
    }

    /// A circular orbit that ascends past the task's origin at this height above the ellipsoid, and sees it on this
    /// side and at this incidence at zero Doppler.
    pub fn circular(altitude_m: f64, inclination_deg: f64, side: Side, incidence_deg: f64) -> Self {
        let [altitude_m, inclination_deg, incidence_deg] =
            [altitude_m, inclination_deg, incidence_deg].map(Some);
        Self { altitude_m, inclination_deg, incidence_deg, side: Some(side), ..Self::EMPTY }
    }

    /// The same circular orbit, passing southwards.
    pub fn descending(self) -> Self {
        Self { direction: Some(Direction::Descending), ..self }
    }

    /// The same orbit with its first pulse at this time.
    pub fn starting_at(self, time: Time) -> Self {
        Self { start: Some(time), middle: None, ..self }
    }

    /// The same orbit with this time halfway from the first pulse to the last.
    pub fn centred_on(self, time: Time) -> Self {
        Self { start: None, middle: Some(time), ..self }
    }

    /// Takes the vectors to be in the task's own x, y and z.
    pub fn in_local_frame(self) -> Self {
        Self { frame: Some(Axes::Local), ..self }
    }

    /// Takes a table's vectors to be inertial, in EME2000 or the GCRF.
    pub fn in_j2000_frame(self) -> Self {
        Self { frame: Some(Axes::J2000), ..self }
    }

    /// Takes a table's vectors to be inertial, in the axes that SGP4 gives.
    pub fn in_teme_frame(self) -> Self {
        Self { frame: Some(Axes::Teme), ..self }
    }

    /// Chooses one satellite of a TLE, an OEM or an SP3 file, by its name or its number.
    pub fn of_satellite(self, name: impl Into<String>) -> Self {
        Self { satellite: Some(name.into()), ..self }
    }

    /// Whether the times of the pulses are given.
    pub(super) fn is_timed(&self) -> bool {
        self.given_time().is_some()
    }

    /// The path, with its time 0 at the first pulse, and the date of that pulse if the file has dates. The
    /// pulses last for `duration_s`.
    pub(super) fn path(
        &self,
        duration_s: f64,
        aim: Aim,
        draft: &mut Draft,
    ) -> Result<(Box<dyn Path>, Option<Timestamp>)> {
        let numbers = [self.altitude_m, self.inclination_deg, self.incidence_deg];
        match (&self.file, numbers, self.side, self.direction) {
            (Some(file), [None, None, None], None, None) => {
                let (path, start) = self.through_vectors(file, duration_s, aim, draft)?;
                Ok((Box::new(path), start))
            }
            (None, [Some(altitude_m), Some(inclination_deg), Some(incidence_deg)], side, direction) => {
                let (side, direction) = (side.or(aim.side).unwrap_or(Side::Right), direction.unwrap_or_default());
                let pass = Pass { altitude_m, inclination_deg, incidence_deg, side, direction };
                Ok((Box::new(self.by_altitude(pass, duration_s, aim, draft)?), None))
            }
            _ => Err(Error::Input(
                "give either `file`, or `altitude_m`, `inclination_deg` and `incidence_deg` and perhaps `side` and `direction`".into(),
            )),
        }
    }

    fn by_altitude(&self, pass: Pass, duration_s: f64, aim: Aim, draft: &Draft) -> Result<Circular> {
        require!(
            !self.is_timed() && self.frame.is_none() && self.satellite.is_none(),
            "`start`, `middle`, `frame` and `satellite` go with a `file`; to date the pulses, give them an `epoch`"
        );
        require!(
            aim.side.is_none_or(|side| side == pass.side),
            "the origin is on one `side`, and `pointing` looks to the other: give both the same"
        );
        let no_origin = || Error::Input("an orbit by its altitude needs the task's `origin`".into());
        pass.orbit(draft.task.frame.ok_or_else(no_origin)?)?.centred_on(aim, duration_s)
    }

    fn through_vectors(
        &self,
        file: &FilePath,
        duration_s: f64,
        aim: Aim,
        draft: &mut Draft,
    ) -> Result<(Ephemeris, Option<Timestamp>)> {
        require!(self.start.is_none() || self.middle.is_none(), "give `start` or `middle`, not both");
        let mut read = self.read(file, duration_s, draft)?;
        let (file, clock) = (file.display(), Clock(read.epoch));
        let frame = draft.task.frame.filter(|_| self.frame != Some(Axes::Local));
        let vectors = Self::in_local_axes(&mut read, frame).map_err(|error| error.at(&file))?;
        let mut orbit = Ephemeris::new(vectors, frame).map_err(|error| error.at(&file))?;

        let mut start_s = self.start_s(&file, &orbit, duration_s, aim, clock)?;
        let gaps = gaps::bridge(&mut orbit, [start_s, start_s + duration_s], DOUBTFUL_M);
        // A bridge over a gap moves the path, and so the pass.
        if !gaps.is_empty() {
            start_s = self.start_s(&file, &orbit, duration_s, aim, clock)?;
        }
        let flown_s = [start_s, start_s + duration_s];
        let [first_s, last_s] = orbit.interval_s();
        let flown = format!("the pulses run from {}", clock.show_span(flown_s));
        // Dates are rounded to a nanosecond, so the pulses may overrun the vectors by that much.
        require!(
            first_s <= flown_s[0] + 1e-9 && flown_s[1] <= last_s + 1e-9,
            "{flown}, but {file} covers {}",
            clock.show_span([first_s, last_s])
        );

        let task = &mut draft.task;
        task.notes.push(flown);
        let doubts = Doubts { orbit: &orbit, read: &read, frame, clock, flown_s }.warnings(&gaps);
        task.warnings.extend(doubts.iter().map(|doubt| format!("{file}: {doubt}")));
        if frame.is_some() && orbit.at(start_s + duration_s / 2.0).position.z < aim.point.z {
            task.warnings
                .push("the platform is below the scene's horizon, and the Earth hides nothing here".into());
        }
        let leaps = clock.instant(first_s).zip(clock.instant(last_s)).is_some_and(|(a, b)| a.leaps_until(b));
        if leaps || gaps.iter().any(|gap| gap.is_widened) {
            task.corrections.insert(Correction::StateVectors);
        }
        Ok((orbit.starting_at(start_s), clock.instant(start_s).map(|start| start.reading(Scale::Utc))))
    }

    /// The time that the task gives, with its key and the share of the pulses that come before it.
    fn given_time(&self) -> Option<(&Time, &str, f64)> {
        let start = self.start.as_ref().map(|time| (time, "start", 0.0));
        start.or(self.middle.as_ref().map(|time| (time, "middle", 0.5)))
    }

    /// The time of the first pulse.
    fn start_s(
        &self,
        file: &Display,
        orbit: &Ephemeris,
        duration_s: f64,
        aim: Aim,
        clock: Clock,
    ) -> Result<f64> {
        if let Some((time, key, share)) = self.given_time() {
            return Ok(clock.seconds(time).map_err(|error| error.at(key))? - share * duration_s);
        }
        let range_m = |&time_s: &f64| orbit.at(time_s).position.distance(aim.point);
        let passes = orbit.passes_s(aim.point, aim.squint_rad).filter(|&t| aim.allows(&orbit.at(t)));
        let Some(middle_s) = passes.min_by(|a, b| range_m(a).total_cmp(&range_m(b))) else {
            require!(
                orbit.passes_s(aim.point, aim.squint_rad).next().is_none(),
                "{file} passes {} only with it on the other `side`",
                aim.point
            );
            return Err(Error::Input(format!(
                "{file} covers {}, and in that time does not pass {} at this squint: check `origin`, or \
                 give `start` or `middle`",
                clock.show_span(orbit.interval_s()),
                aim.point
            )));
        };
        Ok(middle_s - duration_s / 2.0)
    }

    /// Reads the file, and settles which axes its vectors are in.
    fn read(&self, file: &FilePath, duration_s: f64, draft: &mut Draft) -> Result<Vectors> {
        require!(
            draft.task.frame.is_some() || self.frame == Some(Axes::Local),
            r#"Earth-fixed vectors need the task's `origin`; for vectors in x, y and z, add "frame": "local""#
        );
        let start = match self.given_time() {
            Some((Time::Utc(text), key, share)) => Some(
                Instant::parse(text, Scale::Utc)
                    .and_then(|instant| instant.after(-share * duration_s))
                    .map_err(|error| error.at(key))?,
            ),
            _ => None,
        };
        let wanted = Wanted { satellite: self.satellite.as_deref(), start, duration_s };
        let mut read = vectors::read(file, &wanted, draft)?;
        let given = self.frame.map(Axes::centred);
        // Vectors in the task's own axes turn with the Earth too, and an .EOF has no other name for them.
        let is_local = |vector: &StateVector| vector.position.length() < MIN_RADIUS_M;
        require!(
            read.axes.zip(given).is_none_or(|(stated, given)| {
                given.map_or_else(|| read.vectors.iter().any(is_local), |given| given == stated)
            }),
            "{}: the file says which frame it is in, and `frame` says another: leave `frame` out",
            file.display()
        );
        read.axes = read.axes.or(given.flatten());
        Ok(read)
    }

    /// Takes the vectors out of what was read, in the task's own axes. Without a `frame`, they already are.
    fn in_local_axes(read: &mut Vectors, frame: Option<Frame>) -> Result<Vec<StateVector>> {
        let mut vectors = std::mem::take(&mut read.vectors);
        let Some(frame) = frame else { return Ok(vectors) };
        for vector in &mut vectors {
            require!(
                vector.position.length() >= MIN_RADIUS_M,
                r#"{} is inside the Earth: give Earth-fixed metres, or add "frame": "local""#,
                vector.position
            );
            if let Some(Centred::Inertial(axes)) = read.axes {
                let no_dates =
                    || Error::Input("inertial vectors need dates: give a column `time` in UTC".into());
                *vector =
                    axes.to_earth_fixed(*vector, read.epoch.ok_or_else(no_dates)?.after(vector.time_s)?);
            }
            vector.position = frame.to_local(vector.position);
            vector.velocity = vector.velocity.map(|velocity| frame.axes().transpose() * velocity);
        }
        Ok(vectors)
    }
}

impl Axes {
    /// The axes, unless they are the task's own.
    fn centred(self) -> Option<Centred> {
        match self {
            Self::Ecef => Some(Centred::EarthFixed),
            Self::J2000 => Some(Centred::Inertial(Inertial::J2000)),
            Self::Teme => Some(Centred::Inertial(Inertial::Teme)),
            Self::Local => None,
        }
    }
}

impl Clock {
    fn seconds(self, time: &Time) -> Result<f64> {
        match (time, self.0) {
            (Time::Utc(text), Some(epoch)) => Ok(Instant::parse(text, Scale::Utc)?.seconds_since(epoch)),
            (&Time::Seconds(seconds), None) => Ok(seconds),
            (_, Some(epoch)) => Err(Error::Input(format!(
                "the file has dates, so this must be one, as \"{}\"",
                epoch.reading(Scale::Utc)
            ))),
            (_, None) => {
                Err(Error::Input("the file has `time_s`, so this must be a number of seconds".into()))
            }
        }
    }
}
