//! Writes an echo to files as it is computed, and a task's pulses and scatterers as tables.

mod cphd;
mod crsd;
mod description;
mod format;
pub(super) mod nga;
mod npy;
mod picture;
mod scatterers;
mod stated;
mod track;
mod velocity;
mod writer;

pub(crate) use cphd::{Cphd, motion_terms};
pub(crate) use description::{is_description, settings};
pub(crate) use format::Format;
pub(crate) use npy::Npy;
pub(crate) use stated::{ANTENNA_OF, AS_TRANSMITTER, ISOTROPIC, SIMULATOR};
pub use writer::EchoWriter;
pub(crate) use writer::{check_room, format_of, has_rows};
