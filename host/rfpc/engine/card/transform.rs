//! Launches the transform that turns range profiles into spectra.

use crate::Result;
use crate::cuda::{Shape, Stream, View, ViewMut, launch};
use gpu::rfpc::fft::{self, Transform};
use gpu::rfpc::moments::Column;
use gpu::simt::AlignedComplex;

/// How many blocks transform one profile. Each leaves an energy.
pub fn blocks(period: u32) -> usize {
    period.div_ceil(fft::POINTS) as usize
}

/// Queues a transform for each row of `spectra`. Panics if an array is too short for that.
pub fn queue(
    stream: &Stream,
    job: Transform,
    (columns, cells): (View<Column>, View<AlignedComplex>),
    weights: View<f32>,
    spectra: ViewMut<AlignedComplex>,
    energies: ViewMut<f32>,
) -> Result<()> {
    let (count, blocks) = (spectra.len() / job.freq_count as usize, blocks(job.period));
    assert!(weights.len() == job.freq_count as usize && 2 * job.freq_count <= job.period);
    assert!(columns.len() >= count && energies.len() >= count * blocks);
    assert!(cells.len() >= count * job.cell_count as usize);
    let shape = Shape::grid(blocks, count, fft::THREADS).with_shared::<AlignedComplex>(fft::SHARED_LEN);
    // SAFETY: the arrays have their sizes, as asserted.
    unsafe { launch!(stream, shape, fft::echo_transform(job, columns, cells, weights, spectra, energies)) }
}
