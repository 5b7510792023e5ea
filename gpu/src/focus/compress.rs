//! Range compression: an inverse FFT of each pulse's weighted frequencies, padded to M cells.
//!
//! ```text
//! profile[n] = weight * sum over k of  weights[k] echo[k] exp(+j 2 pi (k - k0) n / M),   k0 = floor(F / 2)
//! ```
//!
//! M may be far more than a block can hold, so this is Stockham's FFT, with one launch for each digit. Each goes
//! from one array to another, and leaves transforms that are `radix` times as long as it found. The first has the radix
//! that M leaves over, and the others 16. The transform is a forward one, of the frequencies in reverse.

use super::Pulse;
use crate::math::{fast_phasor, times};
use crate::rfpc::fft::dft16;
use crate::simt::{launch_bounds, load_complex, AlignedComplex};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};
use num_complex::Complex32;

/// Threads in a block.
pub const THREADS: u32 = 128;

/// The bits of the largest radix.
const BITS: u32 = 4;

/// One launch of [`focus_compress`]. Its lengths are powers of two, and are given by their logarithms.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Digit {
    /// M.
    cell_bits: u32,
    /// The length of the transforms so far. It is 1 for the first launch, which reads the echo.
    done_bits: u32,
    radix_bits: u32,
    freq_count: u32,
    pulses: u32,
}

impl Digit {
    /// The launches that compress some pulses to `cells`, which is a power of two above 1.
    pub fn all(cells: u32, freq_count: u32, pulses: u32) -> impl ExactSizeIterator<Item = Self> {
        let cell_bits = cells.ilog2();
        (0..cell_bits.div_ceil(BITS)).rev().map(move |later| {
            let after_bits = cell_bits - later * BITS;
            let radix_bits = after_bits.min(BITS);
            Self { cell_bits, done_bits: after_bits - radix_bits, radix_bits, freq_count, pulses }
        })
    }

    /// The threads that it needs.
    pub fn threads(&self) -> usize {
        (self.pulses as usize) << (self.cell_bits - self.radix_bits)
    }
}

/// Transforms one digit of each pulse. A thread does one butterfly.
///
/// # Safety
/// For each of the launch's pulses, `pulses` has an element and `output` has M. `input` has M too, or F for the first
/// digit, and does not overlap `output`. There are F weights, which is at most M.
#[kernel]
pub unsafe fn focus_compress(
    digit: Digit,
    pulses: *const Pulse,
    weights: *const f32,
    input: *const AlignedComplex,
    output: *mut AlignedComplex,
) {
    launch_bounds::<THREADS, 4>();
    let Digit { cell_bits, done_bits, radix_bits, freq_count, .. } = digit;
    let (index, stride_bits) =
        (thread::block_idx_x() * THREADS + thread::thread_idx_x(), cell_bits - radix_bits);
    let (pulse, butterfly) = ((index >> stride_bits) as usize, index & ((1 << stride_bits) - 1));
    if pulse >= digit.pulses as usize {
        return;
    }
    let (within, mut x) = (butterfly & ((1 << done_bits) - 1), [Complex32::ZERO; 1 << BITS]);
    if done_bits == 0 {
        // A smaller radix spreads its points out among zeros, and keeps the first of the 16 results.
        let (echo, weight) = (input.add(pulse * freq_count as usize), (*pulses.add(pulse)).weight as f32);
        for (i, x) in x.iter_mut().enumerate() {
            let point = butterfly + ((i as u32 >> (BITS - radix_bits)) << stride_bits);
            let k = (freq_count / 2).wrapping_sub(point) & ((1 << cell_bits) - 1);
            if k < freq_count && (i << radix_bits) % (1 << BITS) == 0 {
                *x = load_complex(echo.add(k as usize)) * (*weights.add(k as usize) * weight);
            }
        }
    } else {
        let (first, step) =
            (input.add((pulse << cell_bits) + butterfly as usize), within << (32 - BITS - done_bits));
        for (i, x) in x.iter_mut().enumerate() {
            *x = times(
                load_complex(first.add(i << stride_bits)),
                fast_phasor(step.wrapping_mul(i as u32).wrapping_neg()),
            );
        }
    }
    let first = output.add((pulse << cell_bits) + (((butterfly - within) << radix_bits) + within) as usize);
    for (i, &y) in dft16(x).iter().enumerate() {
        if i >> radix_bits == 0 {
            *first.add(i << done_bits) = AlignedComplex(y);
        }
    }
}
