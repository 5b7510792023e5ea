//! The energies by which the accuracy of a pulse is judged.
//!
//! An interpolation's error is in proportion to what it interpolates, but a pulse is judged against its own
//! norm. So the merges add up each skeleton's energy, with every part of the scene taken at its strongest
//! node. That is the exposure of its pulses, and the host compares it with the energy of each finished row.

use crate::simt::{launch_bounds, shuffle_xor, AlignedComplex, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A sum of energies that does not depend on their order, whatever their sizes.
///
/// Each energy is rounded to 16 bits, and added as an integer to the word that the top four bits of its
/// exponent choose. A word has room for 2^32 of them.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(C)]
pub struct Energy(pub [i64; 16]);

impl Energy {
    /// The word and the integer for an energy, which is not negative.
    #[inline(always)]
    pub fn part(energy: f32) -> (usize, i64) {
        let (exponent, mantissa) = (energy.to_bits() >> 23 & 255, (energy.to_bits() >> 8 & 0x7FFF) | 0x8000);
        (exponent as usize / 16, if exponent == 0 { 0 } else { (mantissa as i64) << (exponent % 16) })
    }

    /// The sum.
    #[cfg(not(target_os = "cuda"))]
    pub fn total(&self) -> f64 {
        (0..).zip(self.0).map(|(word, sum)| sum as f64 * 2f64.powi(16 * word - 127 - 15)).sum()
    }
}

/// The sum of the squares of each row. The grid has a block of one warp for each.
///
/// # Safety
/// `rows` has `freq_count` samples for each block, and `energies` an element.
#[kernel]
pub unsafe fn butterfly_row_energies(freq_count: u32, rows: *const AlignedComplex, energies: *mut f64) {
    launch_bounds::<WARP, 16>();
    let (row, mut k, mut sum) = (thread::block_idx_x() as usize, thread::thread_idx_x(), 0f64);
    while k < freq_count {
        // The square of a sample may be too small for f32.
        let sample = (*rows.add(row * freq_count as usize + k as usize)).0;
        let (re, im) = (sample.re as f64, sample.im as f64);
        (k, sum) = (k + WARP, re.mul_add(re, im.mul_add(im, sum)));
    }
    for &step in &[16, 8, 4, 2, 1] {
        let [low, high]: [u32; 2] = bytemuck::cast(sum);
        sum += bytemuck::cast::<_, f64>([shuffle_xor(low, step), shuffle_xor(high, step)]);
    }
    if thread::thread_idx_x() == 0 {
        *energies.add(row) = sum;
    }
}
