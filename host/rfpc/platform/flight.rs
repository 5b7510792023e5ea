//! Pulses along a path: where the platform is as each is sent, and where it points.

use super::orbit::Orbit;
use super::path::{Circle, Line, Path};
use super::pointing::{Aim, Pointing};
use super::schedule::Schedule;
use super::steering::Steering;
use crate::Result;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{MAX_PULSES, Pulse, Track};
use glam::DVec3;
use std::sync::Arc;

/// Where the platform flies.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum FlightPath {
    /// A straight line.
    Line(Line),
    /// A level circle.
    Circle(Circle),
    /// A path through state vectors, or a circular orbit.
    Orbit(Orbit),
}

impl From<Line> for FlightPath {
    fn from(line: Line) -> Self {
        Self::Line(line)
    }
}

impl From<Circle> for FlightPath {
    fn from(circle: Circle) -> Self {
        Self::Circle(circle)
    }
}

impl From<Orbit> for FlightPath {
    fn from(orbit: Orbit) -> Self {
        Self::Orbit(orbit)
    }
}

/// The pulses that are asked for along a path, not yet checked.
pub(crate) struct Flight {
    pub path: FlightPath,
    pub count: usize,
    pub prf_hz: f64,
}

impl Flight {
    /// Makes these the draft's pulses. An orbit with dates also gives the task its epoch.
    pub fn add_to(&self, draft: &mut Draft, pointing: Option<&Pointing>) -> Result<()> {
        let Self { count, prf_hz, .. } = *self;
        require!((1..=MAX_PULSES).contains(&count), "count ({count}) must be from 1 to {MAX_PULSES}");
        require!((1e-6..=1e9).contains(&prf_hz), "prf_hz ({prf_hz}) must be from 1e-6 to 1e9");
        require!(
            pointing.is_some() || draft.task.antenna.is_none(),
            r#"an antenna needs `pointing`, as {{"spotlight": {{"point": [0, 0, 0]}}}} or {{"stripmap": {{}}}}"#
        );
        draft.bursts = pointing.and_then(Pointing::bursts).or(draft.bursts);
        let schedule = Schedule::new(prf_hz, draft.bursts).map_err(|error| error.at("pointing"))?;
        let duration_s = schedule.time_s(count - 1);
        let aim = pointing.map_or(Ok(Aim::default()), Pointing::aim).map_err(|error| error.at("pointing"))?;
        require!(
            !aim.places_the_pulses || matches!(&self.path, FlightPath::Orbit(orbit) if !orbit.is_timed()),
            "a spotlight's `squint_deg` chooses the part of an orbit to fly; here the path itself sets the squint"
        );
        let path: Box<dyn Path> = match &self.path {
            FlightPath::Line(line) => Box::new(line.path(duration_s).map_err(|error| error.at("line"))?),
            FlightPath::Circle(circle) => Box::new(circle.path().map_err(|error| error.at("circle"))?),
            FlightPath::Orbit(orbit) => {
                let (path, start) = orbit.path(duration_s, aim, draft).map_err(|error| error.at("orbit"))?;
                require!(
                    start.is_none() || draft.task.epoch.is_none(),
                    "an orbit with dates needs no `epoch`"
                );
                draft.task.epoch = draft.task.epoch.or(start);
                path
            }
        };
        let middle = path.at(duration_s / 2.0);
        let steering = pointing.map(|pointing| pointing.steering(aim, &middle, &schedule));
        let steering = steering.transpose().map_err(|error| error.at("pointing"))?;
        draft.task.track = Arc::new(Platform { path, count, schedule, steering });
        Ok(())
    }
}

/// Works each pulse out when it is asked for, and so takes no memory however long the track is.
struct Platform {
    path: Box<dyn Path>,
    count: usize,
    schedule: Schedule,
    steering: Option<Steering>,
}

impl Track for Platform {
    fn len(&self) -> usize {
        self.count
    }

    fn pulse(&self, index: usize) -> Pulse {
        let time_s = self.schedule.time_s(index);
        let state = self.path.at(time_s);
        let axes = self.steering.map(|steering| steering.axes(&state, self.schedule.in_burst_s(index)));
        Pulse { position: state.position, time_s: Some(time_s), axes }
    }

    fn position_at(&self, time_s: f64) -> Option<DVec3> {
        Some(self.path.at(time_s).position)
    }
}
