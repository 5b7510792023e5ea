//! Raw echoes of a synthetic-aperture radar, by range-frequency pulse coherence.

mod engine;
mod model;

pub use engine::{Method, Options, Simulator, Work, simulate};
pub use model::{Amplitude, Antenna, Beam, Pattern, Pulse, Radar, Reference, Target, Task, TaskBuilder};
