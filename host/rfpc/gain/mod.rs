//! The gain of a task's antennas, for the engine and for every estimate of what they see.

mod beams;
mod prepared;

pub(crate) use beams::{APERTURE_LEVEL, Beams, Lobe, SWATH_LEVEL, View};
pub(crate) use prepared::Gain;
