//! What a user can say of some targets together: how they move and how they scatter. `docs/motion.md` and
//! `docs/polarisation.md` are the manual.
//!
//! [`Motion`], [`Nadir`] and [`Scattering`] are also entries of the task file, so their doc comments are the descriptions in
//! its JSON Schema.

mod group;
mod motion;
mod nadir;
mod scattering;

pub use group::Group;
pub(crate) use group::{Traits, check_velocity};
pub use motion::Motion;
pub use nadir::Nadir;
pub use scattering::Scattering;
