//! Conjugate gradients, and the estimate of the error that stops them.
//!
//! With `M` the multigrid cycle, the error is `(M A)^-1 z`, where `z = M r` is at hand. The
//! iteration's own coefficients give the least eigenvalue of `M A` that it has met, so the estimate
//! is `max |z|` over that, times a margin. Unlike a residual, it is in degrees.

use super::workspace::Workspace;
use crate::{Error, Result};
use gpu::heat::steady::Tally;
use gpu::heat::steady::krylov::{Advance, Align, Turn, Vectors};

/// The eigenvalue bounds the error's energy, and this allows for its peak.
const MARGIN: f64 = 2.0;
/// The least eigenvalue is taken as no more than this, since the first iterations overstate it.
const FIRST_EIGENVALUE: f64 = 0.5;
const MAX_ITERATIONS: usize = 20_000;
/// The correction must halve in this many iterations, or in as many as it took to get there.
const PATIENCE: usize = 300;
/// No reduction goes below this share of the solution, or below this in its units.
const FLOOR: [f64; 2] = [1e-12, 1e-20];

/// The largest error that may remain in any cell.
#[derive(Clone, Copy, Debug)]
pub enum Tolerance {
    /// In the units of the solution.
    Absolute(f64),
    /// As a share of the solution's largest magnitude.
    Relative(f64),
    /// As a share of the first guess's error, so that many small steps add up to little.
    Reduction(f64),
}

/// How a solve ended.
#[derive(Clone, Copy, Debug, Default)]
pub struct Convergence {
    pub iterations: usize,
    /// The estimate of the largest error, in the units of the solution.
    pub error: f64,
}

/// The equations `A x = load`, with a symmetric and positive approximation `M` of their inverse.
///
/// Each method is safe to call only with the workspace that holds them.
pub trait Equations: Send {
    fn vectors(&self) -> Vectors;

    /// Sets `r = load - A x` and `z = M r`, and tallies the peak of `|x|`.
    unsafe fn correct(&self, workspace: &mut Workspace) -> Result<Tally>;

    /// Tallies `p . A p`.
    unsafe fn curvature(&self, workspace: &mut Workspace) -> Result<Tally>;
}

/// Solves one operator's equations, for any number of loads.
pub struct Solver<E> {
    equations: E,
    least_eigenvalue: f64,
    /// Degrees in a unit of the solution, for messages.
    unit: f64,
}

impl<E: Equations> Solver<E> {
    pub fn new(equations: E, unit: f64) -> Self {
        Self { equations, least_eigenvalue: FIRST_EIGENVALUE, unit }
    }

    /// Improves the solution until its error is within the tolerance and `accept` has no objection.
    /// On success, `accept` has seen the final solution.
    ///
    /// # Safety
    /// The workspace is the one that holds the equations.
    pub unsafe fn solve(
        &mut self,
        workspace: &mut Workspace,
        tolerance: Tolerance,
        accept: impl FnMut(&mut Workspace) -> Result<bool> + Send,
    ) -> Result<Convergence> {
        // SAFETY: the caller vouches for the workspace.
        workspace.drive(|workspace| unsafe { self.iterate(workspace, tolerance, accept) })
    }

    unsafe fn iterate(
        &mut self,
        workspace: &mut Workspace,
        tolerance: Tolerance,
        mut accept: impl FnMut(&mut Workspace) -> Result<bool>,
    ) -> Result<Convergence> {
        let vectors = self.equations.vectors();
        let mut lanczos = Lanczos::default();
        let (mut last_alignment, mut iterations) = (f64::INFINITY, 0);
        let (mut best, mut best_at, mut least_error) = (f64::INFINITY, 0, f64::INFINITY);
        let mut first_error = None;
        loop {
            // SAFETY: the vectors are all on their grid, in this workspace.
            let (solution, aligned) =
                unsafe { (self.equations.correct(workspace)?, workspace.run(Align { vectors })?) };
            let error = MARGIN * aligned.peak / self.least_eigenvalue;
            let allowed = match tolerance {
                Tolerance::Absolute(allowed) => allowed,
                Tolerance::Relative(share) => share * solution.peak,
                Tolerance::Reduction(share) => {
                    (share * *first_error.get_or_insert(error)).max(FLOOR[0] * solution.peak).max(FLOOR[1])
                }
            };
            // With no residual at all, there is nothing that an objection could improve.
            if aligned.sum.is_finite() && error <= allowed && (accept(workspace)? || aligned.sum == 0.0) {
                return Ok(Convergence { iterations, error });
            }

            least_error = least_error.min(error);
            if aligned.peak < best / 2.0 {
                (best, best_at) = (aligned.peak, iterations);
            }
            let sound = aligned.sum > 0.0 && aligned.sum.is_finite();
            if !sound || iterations == MAX_ITERATIONS || iterations - best_at == PATIENCE.max(best_at) {
                let [error, allowed] = [least_error, allowed].map(|x| x * self.unit);
                let state = match error <= allowed {
                    _ if iterations == 0 => "the temperatures are beyond its range".into(),
                    true => "the heat flows do not balance".into(),
                    false => {
                        format!("the error came down to about {error:.1e} degrees, not to {allowed:.1e}")
                    }
                };
                return Err(Error::Failed(format!(
                    "the solver did not converge in {iterations} iterations: {state}"
                )));
            }

            let beta = aligned.sum / last_alignment;
            // SAFETY: as above.
            let alpha = unsafe {
                workspace.run(Turn { vectors, beta: beta as f32 })?;
                let alpha = aligned.sum / self.equations.curvature(workspace)?.sum;
                workspace.run(Advance { vectors, alpha })?;
                alpha
            };
            lanczos.steps.push((alpha, beta));
            self.least_eigenvalue = lanczos.least_eigenvalue(self.least_eigenvalue);
            (last_alignment, iterations) = (aligned.sum, iterations + 1);
        }
    }
}

/// The tridiagonal matrix that conjugate gradients build of `M A`.
#[derive(Default)]
struct Lanczos {
    /// Each iteration's `alpha` and `beta`. The first `beta` is zero.
    steps: Vec<(f64, f64)>,
}

impl Lanczos {
    /// `bound`, lowered in steps of a fifth until no eigenvalue is below it.
    fn least_eigenvalue(&self, mut bound: f64) -> f64 {
        while bound > f64::EPSILON && !self.exceeds(bound) {
            bound *= 0.8;
        }
        bound
    }

    /// Whether every eigenvalue is above `shift`: whether the shifted matrix has positive pivots.
    fn exceeds(&self, shift: f64) -> bool {
        let (mut pivot, mut last_alpha) = (1.0, 1.0);
        self.steps.iter().all(|&(alpha, beta)| {
            pivot = 1.0 / alpha + beta / last_alpha - shift - beta / (last_alpha * last_alpha * pivot);
            last_alpha = alpha;
            pivot > 0.0
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_least_eigenvalue_is_found() {
        // The matrix [[2, 1], [1, 2]], with eigenvalues 1 and 3.
        let lanczos = Lanczos { steps: vec![(0.5, 0.0), (1.0 / 1.5, 0.25)] };
        assert!(lanczos.exceeds(0.999) && !lanczos.exceeds(1.001));
        assert!((0.8..1.0).contains(&lanczos.least_eigenvalue(10.0)));
    }
}
