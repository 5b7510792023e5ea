//! The solver of steady states and of implicit steps, and its use on the plate.
//!
//! It is the same sequence of passes on both backends. `docs/steady.md` gives the method.
//!
//! | Module | Its job |
//! |---|---|
//! | `workspace` | Holds the arrays on a backend, and runs passes over them |
//! | `solver` | Conjugate gradients, and the estimate of their error |
//! | `plate`, `multigrid`, `direct` | The plate's equations, their coarser grids, and the solution of the coarsest |
//! | `aggregation`, `elimination` | The coarser networks of a scene's equations, and the solution of the coarsest |

mod aggregation;
mod direct;
mod elimination;
mod multigrid;
mod plate;
mod solver;
mod workspace;

pub(super) use aggregation::{Aggregation, Graph};
pub use plate::SteadyPlate;
pub(crate) use plate::check;
pub(super) use solver::{Convergence, Solver, Tolerance};
pub(super) use workspace::{Arena, Workspace};

/// The largest difference between two fields, or NaN if there is one.
pub(super) fn worst_difference(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(f32::NAN)
}
