//! What is to be simulated. A [`Task`] that exists is valid, so nothing that takes one checks it again.

mod antenna;
mod area;
mod aspect;
mod correction;
mod fingerprint;
mod noise;
mod pattern;
mod position;
mod pulse;
mod radar;
mod source;
mod target;
mod task;
mod tiled;

pub use antenna::{Antenna, Beam};
pub use area::Extent;
pub(crate) use area::Rectangle;
pub(crate) use aspect::Aspects;
pub(crate) use correction::Correction;
pub(crate) use fingerprint::Fingerprint;
pub use noise::Noise;
pub use pattern::Pattern;
pub(crate) use position::is_position;
pub use pulse::Pulse;
pub(crate) use pulse::{MAX_PULSES, Track};
pub(crate) use radar::LIGHT_M_PER_S;
pub use radar::{Amplitude, Radar, Reference};
pub(crate) use source::{Ground, PIECE_LEN, Source};
pub use target::Target;
pub(crate) use target::{Classes, SHORTEST_NORMAL};
pub(crate) use task::Provenance;
pub use task::Task;
pub(crate) use tiled::{BoundedTile, Tiled, morton};
