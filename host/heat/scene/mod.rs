//! Scenes of several materials in two or three dimensions, with held, convective and heated surfaces.
//!
//! `docs/heat-scenes.md` gives the format, and `docs/heat-method.md` the method.
//!
//! | Module | Its job |
//! |---|---|
//! | `file`, `model`, `geometry`, `signal`, `numbers` | Read a file, and hold it as a [`Scene`] |
//! | `mesh` | Cuts it into elements that follow its shapes |
//! | `solve` | Solves it on a backend, and refines the mesh until the solution is accurate |
//! | `conduction`, `history` | Do that for a steady state or a transient run, as a [`Conduction`] |
//! | `figures`, `probes`, `bridge`, `flank`, `u_value`, `moisture` | What a solution says |
//! | `show` | Arrays, pictures, the window, VTK files and the report |
//! | `check` | Compares a card with the CPU, for `radiant doctor` |

mod bridge;
mod check;
mod conduction;
mod figures;
mod file;
mod flank;
mod geometry;
mod history;
mod mesh;
mod model;
mod moisture;
mod numbers;
mod probes;
mod show;
mod signal;
mod solve;
mod u_value;

pub(crate) use check::check;
pub use conduction::Conduction;
pub use figures::{Bridge, Bridge3d, Coupling, Energy, Energy3d, EstimatedError, Figures, Moisture, Surface};
pub use model::Scene;
#[cfg(feature = "cli")]
pub(crate) use show::table;
