//! The last steps of the NUFFT: transforms range profiles to the frequencies, and divides out the spreading
//! kernel's transform.
//!
//! ```text
//! spectrum[k] = weights[k] sum over cells n of  profile[n] exp(-2 pi j (k - middle) n / period)
//! ```
//!
//! Here `middle` is the middle frequency, and `weights` is the reciprocal of that transform.
//!
//! There is one size of FFT, 4096 = 16^3 points, which a block holds in its registers and transforms in three
//! steps of radix 16 (Cooley and Tukey's method). A period of 4096 S cells takes S blocks, by decimation in
//! frequency: block r multiplies the profile by exp(-2 pi j r n / period), folds it to 4096 cells, and so
//! finds the samples r, r + S, r + 2 S and so on. A shorter period is padded with zeros between its cells.
//! Only the cells that the scene covers are ever stored or read.

use super::moments::{Column, SIDE_TAPS};
use crate::math::{phasor, times};
use crate::simt::{launch_bounds, opaque, shuffle_xor, swizzled, AlignedComplex, WARP};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::f32::consts::FRAC_1_SQRT_2;
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use num_complex::Complex32;

/// Points in a block's transform.
pub const POINTS: u32 = 4096;
/// Threads in a block.
pub const THREADS: u32 = POINTS / RADIX as u32;
/// The dynamic shared memory of a block, in `Complex32`s.
pub const SHARED_LEN: usize = POINTS as usize;

const RADIX: usize = 16;

/// One launch of [`echo_transform`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Transform {
    /// 2^64 over the period, rounded down.
    per_cell: u64,
    /// A profile repeats after this many cells: a power of two, or a multiple of [`POINTS`] if every profile
    /// starts at cell 0.
    pub period: u32,
    /// The cells that are stored for each profile.
    pub cell_count: u32,
    /// Samples in a spectrum.
    pub freq_count: u32,
    /// 1 to add to the spectra, and 0 to replace them.
    pub adds: u32,
    /// Scales the result.
    pub factor: f32,
    padding: u32,
}

impl Transform {
    /// A launch with these of its fields.
    pub fn new(period: u32, cell_count: u32, freq_count: u32, adds: bool, factor: f32) -> Self {
        let per_cell = ((1u128 << 64) / period as u128) as u64;
        Self { per_cell, period, cell_count, freq_count, adds: adds as u32, factor, padding: 0 }
    }
}

/// exp(-2 pi j numerator / denominator), for a denominator that is a power of two above 1.
#[inline(always)]
fn twiddle(numerator: u32, denominator: u32) -> Complex32 {
    phasor((numerator << (32 - denominator.trailing_zeros())).wrapping_neg())
}

#[inline(always)]
fn dft4([a, b, c, d]: [Complex32; 4]) -> [Complex32; 4] {
    let turned = Complex32::new((b - d).im, -(b - d).re);
    [(a + c) + (b + d), (a - c) + turned, (a + c) - (b + d), (a - c) - turned]
}

/// The forward transform of 16 points.
#[inline(always)]
pub(crate) fn dft16(x: [Complex32; RADIX]) -> [Complex32; RADIX] {
    // These are the cosines of 0 to 13 sixteenths of a turn. Four places on is minus the sine.
    const C: f32 = 0.923_879_5;
    const H: f32 = FRAC_1_SQRT_2;
    const S: f32 = 0.382_683_43;
    const COS: [f32; 14] = [1.0, C, H, S, 0.0, -S, -H, -C, -1.0, -C, -H, -S, 0.0, S];
    let mut inner = [[Complex32::ZERO; 4]; 4];
    for n in 0..4 {
        for (k, &y) in dft4([x[n], x[n + 4], x[n + 8], x[n + 12]]).iter().enumerate() {
            inner[k][n] = if n * k == 0 { y } else { times(y, Complex32::new(COS[n * k], COS[n * k + 4])) };
        }
    }
    let mut out = x;
    for k in 0..4 {
        [out[k], out[k + 4], out[k + 8], out[k + 12]] = dft4(inner[k]);
    }
    out
}

/// `spectra[column][k] = weights[k] * sum over cells of profile * exp(-2 pi j (k - middle) cell / period)`.
/// The grid is (period / 4096 or 1, columns), and each block leaves its samples' energy in `energies`.
///
/// # Safety
/// Each column has `cell_count` cells and `freq_count` samples, and there are `freq_count` weights,
/// at most half the period. A block has an energy, and [`SHARED_LEN`] elements of dynamic shared memory.
#[kernel]
pub unsafe fn echo_transform(
    job: Transform,
    columns: *const Column,
    profiles: *const AlignedComplex,
    weights: *const f32,
    spectra: *mut AlignedComplex,
    energies: *mut f32,
) {
    launch_bounds::<THREADS, 2>();
    let (t, residue, column) =
        (thread::thread_idx_x(), thread::block_idx_x(), thread::block_idx_y() as usize);
    let profile = profiles.add(column * job.cell_count as usize);
    let first_cell = ((*columns.add(column)).first_cell as u32).wrapping_sub(SIDE_TAPS as u32);
    let folded = job.period.min(POINTS);
    let spacing = (POINTS / folded).trailing_zeros();

    let mut x = [Complex32::ZERO; RADIX];
    let mut fold = 0;
    while fold < job.cell_count {
        // Without `opaque`, the indices of all 16 cells would stay in registers for a second iteration, which
        // is rare.
        let t = opaque(t);
        for (a, x) in x.iter_mut().enumerate() {
            let point = t + a as u32 * THREADS;
            let cell = fold + ((point >> spacing).wrapping_sub(first_cell) & (folded - 1));
            let exists = cell < job.cell_count && point.trailing_zeros() >= spacing;
            let value = if exists { (*profile.add(cell as usize)).0 } else { Complex32::ZERO };
            let phase =
                (first_cell.wrapping_add(cell).wrapping_mul(residue) as u64).wrapping_mul(job.per_cell) >> 32;
            *x += times(value, phasor((phase as u32).wrapping_neg()));
        }
        fold += folded;
    }

    // The points t + 256 a become the samples b + 16 c + 256 d. Each of the three steps transforms one
    // base-16 digit, and between steps the threads exchange values through shared memory.
    let shared = dynamic_shared_mem::<AlignedComplex>();
    let at = |row: usize, column: usize| swizzled(shared, THREADS, row as u32, column as u32);
    for (b, &y) in dft16(x).iter().enumerate() {
        *at(b, t as usize) = AlignedComplex(times(y, twiddle(t * b as u32, POINTS)));
    }
    thread::sync_threads();
    let (row, digit) = (t as usize % RADIX, t as usize / RADIX % RADIX);
    for (c, &y) in dft16(from_fn(|i| (*at(row, digit + RADIX * i)).0)).iter().enumerate() {
        *at(row, digit + RADIX * c) = AlignedComplex(times(y, twiddle((digit * c) as u32, THREADS)));
    }
    thread::sync_threads();
    let x = dft16(from_fn(|i| (*at(row, RADIX * digit + i)).0));

    // The band is at most half the period, so only the lowest and the highest quarter can lie in it.
    let spectrum = spectra.add(column * job.freq_count as usize);
    let k = |i: usize| {
        let from_middle =
            (t as i32 + (i as i32 - 4) * THREADS as i32) * thread::grid_dim_x() as i32 + residue as i32;
        Some((from_middle + job.freq_count as i32 / 2) as usize).filter(|&k| k < job.freq_count as usize)
    };
    let (mut sums, mut energy) = ([Complex32::ZERO; RADIX / 2], 0.0);
    for (i, sum) in sums.iter_mut().enumerate() {
        let sample = x[(i + RADIX - 4) % RADIX] * k(i).map_or(0.0, |k| *weights.add(k));
        let earlier = k(i).filter(|_| job.adds == 1).map_or(Complex32::ZERO, |k| (*spectrum.add(k)).0);
        (*sum, energy) = (earlier + sample * job.factor, energy + sample.norm_sqr());
    }
    for (i, &sum) in sums.iter().enumerate() {
        if let Some(k) = k(i) {
            *spectrum.add(k) = AlignedComplex(sum);
        }
    }

    // A warp's first thread leaves the warp's energy in an element that it alone read in the last step.
    let of_warp = |warp: u32| at(0, (warp * WARP) as usize).cast::<f32>();
    for &step in &[16, 8, 4, 2, 1] {
        energy += shuffle_xor(energy, step);
    }
    if t % WARP == 0 {
        *of_warp(t / WARP) = energy;
    }
    thread::sync_threads();
    if t == 0 {
        let block = column * thread::grid_dim_x() as usize + residue as usize;
        *energies.add(block) = (0..THREADS / WARP).map(|warp| *of_warp(warp)).sum();
    }
}
