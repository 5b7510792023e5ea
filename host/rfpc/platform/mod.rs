//! Tracks that are made by rule: a path, a pulse rate and a way of pointing the antenna. Any track may also
//! have errors.
//! `docs/platforms.md` is the manual.
//!
//! The public types here are also the task file's entries, so their doc comments are the
//! descriptions in its JSON Schema.

mod circular;
mod doubts;
mod ephemeris;
mod errors;
mod flight;
mod gaps;
mod inertial;
mod orbit;
mod path;
mod pointing;
mod schedule;
mod steering;
mod sway;
mod time;
mod vectors;

pub use errors::TrackErrors;
pub(crate) use flight::Flight;
pub use flight::FlightPath;
pub use orbit::{Orbit, Time};
pub(crate) use path::bisect;
pub use path::{Circle, Line};
pub use pointing::{Pointing, Side};
pub(crate) use schedule::Bursts;
pub(crate) use time::parse_utc;
