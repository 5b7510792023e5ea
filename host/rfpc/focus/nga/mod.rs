//! Reads phase history in CPHD (NGA.STND.0068-1) and raw samples in CRSD (NGA.STND.0080), whoever wrote them.
//! `docs/reading.md` is the manual.
//!
//! | Module | Its job |
//! |---|---|
//! | `header`, `xml`, `table` | The text header and the blocks, the XML, and the binary parameters of each vector |
//! | `cphd`, `crsd`, `crsd_window` | What each standard says of the samples |
//! | `cphd_echo`, `crsd_echo` | Hand those samples and their geometry to image formation |
//! | `scene`, `sightings` | Where the image area is, and where the antennas are |
//! | `antenna`, `pointing` | What a file says of its beams, and what stands in when it says nothing |
//! | `tasks` | Describes a file alone as tasks with no targets |
//! | `agreement` | Holds a file against a task that is given with it |
//!
//! Nothing in a file is trusted. Each size is held against the file's length and a limit before memory is taken for it.

pub(super) mod agreement;
mod antenna;
mod cphd;
mod cphd_echo;
mod crsd;
mod crsd_echo;
mod crsd_window;
mod header;
mod pointing;
mod scene;
mod sightings;
mod table;
mod tasks;
mod xml;

pub(super) use cphd::Conventions;
pub(super) use cphd_echo::CphdEcho;
pub(super) use crsd_echo::CrsdEcho;
pub(super) use tasks::Tasks;
