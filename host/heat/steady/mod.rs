//! The solver of steady states and of implicit steps, and its use on the plate.
//!
//! It is the same sequence of passes on both backends. `docs/steady.md` gives the method.

mod direct;
mod multigrid;
mod plate;
mod solver;
mod workspace;

pub use plate::SteadyPlate;
pub(crate) use plate::check;
pub(super) use solver::{Arrays, Convergence, Solver, Tolerance};
pub(super) use workspace::Workspace;

/// The most cells that the solver takes. It needs about 75 bytes for each.
pub(super) const MAX_CELLS: usize = 1 << 28;

/// The largest difference between two fields, or NaN if there is one.
pub(super) fn worst_difference(a: &[f32], b: &[f32]) -> f32 {
    a.iter().zip(b).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap_or(f32::NAN)
}
