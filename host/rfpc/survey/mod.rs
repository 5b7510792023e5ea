//! What a task's geometry implies, estimated from a sample of its pulses and targets.

mod design;
mod geometry;
mod interval;
mod slips;
mod spacing;

pub use design::Design;
pub(crate) use design::SINC_WIDTH;
pub(crate) use geometry::{APERTURE_LEVEL, Survey};
pub(crate) use interval::Interval;
