//! Writes an echo to files as it is computed, and a task's pulses and scatterers as tables.

mod cphd;
mod crsd;
mod description;
mod format;
mod nga;
mod npy;
mod picture;
mod scatterers;
mod track;
mod velocity;
mod writer;

pub(crate) use cphd::motion_terms;
pub(crate) use description::{is_description, settings};
pub(crate) use format::Format;
pub(crate) use npy::Npy;
pub use writer::EchoWriter;
pub(crate) use writer::{check_room, format_of, has_rows};
