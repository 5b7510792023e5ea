//! The energies of rows on a card, by which they are judged without being copied to the host.

use crate::Result;
use crate::cuda::{Buffer, Shape, Stream, View, ViewMut, launch};
use gpu::rfpc::butterfly::energy;
use gpu::simt::{AlignedComplex, WARP};

/// The sum of the squares of each row, after what is queued. It is not finite if a sample is not.
pub(crate) fn row_energies(stream: &Stream, row_len: usize, rows: View<AlignedComplex>) -> Result<Vec<f64>> {
    row_energies_in(stream, row_len, rows, Buffer::new(stream.device(), rows.len() / row_len)?.view_mut())
}

/// The same, with room for them on the card.
pub(crate) fn row_energies_in(
    stream: &Stream,
    row_len: usize,
    rows: View<AlignedComplex>,
    mut energies: ViewMut<f64>,
) -> Result<Vec<f64>> {
    assert_eq!(rows.len(), energies.len() * row_len);
    let shape = Shape::grid(energies.len(), 1, WARP);
    // SAFETY: each block has a row and an energy.
    unsafe {
        launch!(stream, shape, energy::butterfly_row_energies(row_len as u32, rows, energies.view_mut()))?
    };
    energies.view().to_vec(stream)
}
