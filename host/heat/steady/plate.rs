//! The plate's steady state: where Jacobi sweeps would end.

use super::multigrid::{Arrays, Multigrid};
use super::{Solver, Tolerance, Workspace};
use crate::cuda::Device;
use crate::error::require;
use crate::heat::Plate;
use crate::{Backend, Error, Result};
use gpu::heat::steady::Grid;
use gpu::heat::steady::plate::{AssemblePlate, ExportPlate, PlateSystem};

/// The most cells. The solver needs about 75 bytes for each.
const MAX_CELLS: usize = 1 << 28;
/// The default tolerance, over the span of the held temperatures.
const TOLERANCE: f64 = 1e-5;

/// A plate in which every free cell is the mean of its four neighbours.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SteadyPlate {
    /// Row by row, from the top.
    pub temperatures: Vec<f32>,
    /// Iterations of the solver.
    pub iterations: usize,
    /// An estimate of the largest error in any cell, in degrees. It is within the tolerance.
    pub error: f64,
}

impl Plate {
    /// Solves for the steady state, to within `tolerance` degrees in every cell. The default is
    /// 1e-5 of the span of the three temperatures.
    pub fn steady(&self, backend: &Backend, tolerance: Option<f64>) -> Result<SteadyPlate> {
        let (width, height) = (self.width(), self.height());
        require!(
            width * height <= MAX_CELLS,
            "a plate of {width}x{height} cells: a steady state may have at most {MAX_CELLS}"
        );
        let [lowest, highest] = self.temperatures().range().map(f64::from);
        let rounding = lowest.abs().max(highest.abs()) * f64::from(f32::EPSILON) / 2.0;
        let tolerance = tolerance.unwrap_or((TOLERANCE * (highest - lowest)).max(2.0 * rounding));
        require!(
            tolerance >= 2.0 * rounding,
            "the tolerance is {tolerance:e} degrees, and f32 temperatures of this size need at least {:.1e}",
            2.1 * rounding
        );
        let (datum, unit) = (lowest.midpoint(highest), if highest > lowest { highest - lowest } else { 1.0 });

        let (mut workspace, (arrays, rows, output)) = Workspace::new(backend, |arena| {
            (Arrays::new(arena, Grid::new(width, height)), arena.list(height), arena.list(width * height))
        })?;
        workspace.upload(rows, &self.rows())?;
        let plate = PlateSystem { system: arrays.system, rules: self.rules(), rows, datum, unit };
        let allowed = Tolerance::Absolute((tolerance - rounding) / unit);
        // SAFETY: all the arrays were laid out above, for this plate.
        let convergence = unsafe {
            workspace.run(AssemblePlate(plate))?;
            let convergence = Solver::new(Multigrid::new(&mut workspace, arrays)?, unit).solve(
                &mut workspace,
                allowed,
                |_| Ok(true),
            )?;
            workspace.run(ExportPlate(plate, output))?;
            convergence
        };
        Ok(SteadyPlate {
            temperatures: workspace.download(output, width * height)?,
            iterations: convergence.iterations,
            error: convergence.error * unit + rounding,
        })
    }
}

/// For `doctor`: a ragged plate of three levels, against the CPU.
pub(crate) fn check(device: &Device) -> Result<String> {
    let plate = Plate::new(163, 149)?.with_chamfer(30);
    let on_gpu = plate.steady(&Backend::Gpu(device.clone()), None)?;
    let on_cpu = plate.steady(&Backend::Cpu, None)?;
    let worst = super::worst_difference(&on_gpu.temperatures, &on_cpu.temperatures);
    if worst <= 1e-4 && on_gpu.iterations == on_cpu.iterations {
        Ok(format!("within {worst:.1e} degrees of the CPU"))
    } else {
        let (gpu, cpu) = (on_gpu.iterations, on_cpu.iterations);
        Err(Error::Failed(format!("{worst:e} degrees from the CPU, after {gpu} iterations to its {cpu}")))
    }
}
