//! Tracks that are made by rule: a path, a pulse rate and a way of pointing the antenna.

mod orbit;
mod path;
mod pointing;

pub(crate) use orbit::{Orbit, Vector};
pub(crate) use path::{Circle, Line, Path, State};
pub(crate) use pointing::Pointing;

use super::model::{Pulse, Track};

/// Evenly timed pulses along a path, the first at time 0. It takes no memory however long it is.
pub(crate) struct Platform {
    pub path: Box<dyn Path>,
    pub count: usize,
    pub prf_hz: f64,
    pub pointing: Option<Pointing>,
}

impl Track for Platform {
    fn len(&self) -> usize {
        self.count
    }

    fn pulse(&self, index: usize) -> Pulse {
        let time_s = index as f64 / self.prf_hz;
        let state = self.path.at(time_s);
        let axes = self.pointing.map(|pointing| pointing.axes(&state));
        Pulse { position: state.position, time_s: Some(time_s), axes }
    }
}
