//! What a task's geometry implies, estimated from a sample of its pulses and targets.

mod aperture;
mod design;
mod doppler;
mod geometry;
mod interval;
mod level_ground;
mod pulse_timing;
mod ranges;
mod sampling;
mod slips;
mod spacing;
mod steering;
mod warnings;

pub use design::Design;
pub(crate) use design::{SINC_WIDTH, finest_resolution_m, finite};
pub(crate) use doppler::Cadence;
pub(crate) use geometry::Survey;
pub(crate) use interval::{Interval, hull};
pub(crate) use level_ground::{LevelGround, Spot};
pub(crate) use pulse_timing::{PulseTiming, doppler_warning, pulse_length_s};
pub(crate) use sampling::{SAMPLED_PULSES, box_around, sampled_pulses};
pub(crate) use slips::wrong_unit;
