//! Launches the kernels that sum sorted targets into range profiles, and scales their integers.
//!
//! A column's scale must leave room for every run of targets to add its largest tap to one word, and
//! make the rounding of all of them small beside that tap. The first scale is a guess. The kernel
//! reports the largest tap, and if the guess was bad the work is done again.

use super::Inputs;
use super::workspace::{Array, Workspace};
use crate::Result;
use crate::cuda::{Shape, launch};
use crate::rfpc::engine::fast::Layout;
use crate::rfpc::engine::processor::not_finite;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::moments::Column;
use gpu::rfpc::pair::Eye;
use gpu::rfpc::sort::Entry;
use gpu::rfpc::spread::{self, Extent, Spread, THREADS, TILE_LEN, WARPS};
use gpu::simt::{WARP, Whole};

/// A pair in f64 on an H100, in nanoseconds. Any pair may turn out to need that.
const CAREFUL_PAIR_NS: f64 = 0.03;

/// The workspace that a column takes.
pub fn column_bytes(cell_count: usize) -> usize {
    cell_count * (2 * size_of::<i64>() + size_of::<Whole>())
        + size_of::<Column>()
        + size_of::<f32>()
        + size_of::<f64>()
}

/// What is to be spread.
pub struct Job<'a> {
    pub layout: &'a Layout,
    /// The first `taken` of these, on the card.
    pub entries: *const Entry,
    pub taken: usize,
    /// An eye on the card for each of a strip's columns.
    pub eyes: *const Eye,
    pub columns: Vec<Column>,
}

/// Finished profiles in the workspace.
pub struct Profiles {
    pub columns: Array<Column>,
    pub cells: Array<Whole>,
    pub energies: Vec<f64>,
}

/// # Safety
/// The job's pointers lead to what its fields say.
pub unsafe fn profiles(inputs: &Inputs, workspace: &mut Workspace, mut job: Job) -> Result<Profiles> {
    let (stream, spreading) = (&inputs.stream, job.layout.spreading);
    let (column_count, cell_count) = (job.columns.len(), spreading.cell_count as usize);
    let columns = workspace.cut::<Column>(column_count);
    let cells = workspace.cut::<Whole>(column_count * cell_count);
    let grid = workspace.cut::<i64>(2 * column_count * cell_count);
    let (peaks, energies) = (workspace.cut::<f32>(column_count), workspace.cut::<f64>(column_count));

    let eye_count = column_count / spreading.bins.strip_count as usize;
    let whole = Spread {
        targets: inputs.targets().0,
        entries: job.entries,
        eyes: job.eyes,
        columns: workspace.address(columns),
        grid: workspace.address(grid),
        peaks: workspace.address(peaks).cast(),
        start: 0,
        end: job.taken as u32,
        eye_count: eye_count as u32,
        column_count: column_count as u32,
    };
    let extent = Extent { column_count: whole.column_count, cell_count: spreading.cell_count };
    let tiles =
        Shape::grid(cell_count.div_ceil(WARP as usize), column_count.div_ceil(WARP as usize), THREADS);

    let runs = job.layout.most_runs.min(job.taken as f64);
    let largest = (1u64 << 62) as f64 / runs;
    let smallest = 30.0 * runs.sqrt() / job.layout.tolerance;
    // Amplitudes are at most about 1, and most sums are incoherent.
    let guess = largest / (8.0 * (job.taken as f64 / runs).sqrt());
    job.columns.iter_mut().for_each(|column| column.scale = guess as f32);
    loop {
        workspace.send(stream, columns, &job.columns)?;
        workspace.zero(stream, grid, peaks)?;
        // SAFETY: the caller vouches for the entries and the eyes, and the rest was cut to size above.
        unsafe {
            launch_tiles(inputs, job.layout, whole)?;
            let (cells, energies) = (workspace.address(cells), workspace.address(energies));
            launch!(
                stream,
                tiles,
                spread::echo_profiles(extent, whole.columns, whole.grid.cast_const(), cells)
            )?;
            let warps = Shape::covering(column_count * WARP as usize, THREADS);
            launch!(stream, warps, spread::echo_energies(extent, cells.cast_const(), energies))?;
        }
        let (peaks, energies) = workspace.read(stream, peaks, energies)?;
        if !peaks.iter().all(|peak| peak.is_finite()) {
            return Err(not_finite());
        }
        let mut is_done = true;
        for (column, peak) in job.columns.iter_mut().zip(peaks) {
            let best = (0.5 * largest / peak as f64).min(1e37) as f32;
            let suits = peak == 0.0 || (smallest..largest).contains(&(peak as f64 * column.scale as f64));
            if !suits && column.scale != best {
                (column.scale, is_done) = (best, false);
            }
        }
        if is_done {
            return Ok(Profiles { columns, cells, energies });
        }
    }
}

/// # Safety
/// As for the kernels.
unsafe fn launch_tiles(inputs: &Inputs, layout: &Layout, whole: Spread) -> Result<()> {
    let (stream, scene, spreading) = (&inputs.stream, inputs.scene(), layout.spreading);
    let beam = inputs.physics.beam.kind;
    let groups = (whole.eye_count as usize).div_ceil(spread::warp_pulses(beam));
    let tile_ns = CAREFUL_PAIR_NS * (TILE_LEN * groups * spread::warp_pulses(beam)) as f64;
    let launch_len = (10.0 * inputs.launch_allowance() / tile_ns).ceil() as usize * TILE_LEN;
    for start in (0..whole.end as usize).step_by(launch_len) {
        let len = launch_len.min(whole.end as usize - start);
        let job = Spread { start: start as u32, end: (start + len) as u32, ..whole };
        let shape = Shape::grid((len.div_ceil(TILE_LEN) * groups).div_ceil(WARPS), 1, THREADS);
        // SAFETY: there is a warp for each tile and group of eyes, and the caller answers for the rest.
        unsafe {
            match beam {
                kind::NONE => launch!(stream, shape, spread::echo_spread(scene, spreading, job)),
                kind::APERTURE => launch!(stream, shape, spread::echo_spread_aperture(scene, spreading, job)),
                kind::SINC => launch!(stream, shape, spread::echo_spread_sinc(scene, spreading, job)),
                _ => launch!(stream, shape, spread::echo_spread_tables(scene, spreading, job)),
            }?;
        }
    }
    Ok(())
}
