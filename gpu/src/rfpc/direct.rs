//! The direct method: [`echo_terms`] finds each pair's range and amplitude, and [`echo_sum`] adds the terms
//! of the sum in `docs/task.md` at every frequency.
//!
//! A target's phase is linear in frequency. Let z be its term at the middle of a subband of 32 frequencies,
//! and d its phase step from one frequency to the next. By Euler's formula, its terms at m + 1/2 steps above
//! and below the middle are
//!
//! ```text
//! z cos((m + 1/2) d)  +-  j z sin((m + 1/2) d)
//! ```
//!
//! The same cosines and sines serve every subband. The two products are summed over the targets separately
//! and combined at the end, so a term costs two fused multiply-adds. A thread sums two subbands.

use super::pair::{CardScene, PhaseCentre, Physics, Scatterer};
use super::precise::remainder;
use crate::math::{fast_phasor, fixed_turns, multiply_add};
use crate::simt::{launch_bounds, load_wide, opaque, shuffle_xor, swizzled, sync_warp, AlignedComplex, WARP};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use num_complex::{Complex32, Complex64};

/// Frequencies in a subband. The sums of two subbands take 128 of a thread's registers.
pub const SUBBAND: usize = 32;
/// Threads in a block of either kernel.
pub const THREADS: u32 = 128;
/// Frequencies in a block of [`echo_sum`]. Each of its warps covers them all, for different targets.
pub const BLOCK_FREQS: usize = SUBBAND * WARP as usize;
/// The most targets in a launch. A block adds at most 16 rounds of them in f32, and from one launch to the
/// next the sums are carried in f64.
pub const SLICE: usize = 4096;
/// The dynamic shared memory of [`echo_sum`], in `Complex32`s.
pub const SHARED_LEN: usize = WARPS * WARP_SHARED_LEN;

const HALF_WARP: u32 = WARP / 2;
/// The targets that a thread takes in one iteration of its inner loop. It is tuned for speed.
const UNROLL: usize = 8;
const WARPS: usize = (THREADS / WARP) as usize;
/// A warp's sums, with a row for each subband. Before they are stored, its tile lies in the same memory.
const WARP_SHARED_LEN: usize = SUBBAND * WARP as usize;
const _: () = assert!(WARP as usize * size_of::<Tiled>() <= WARP_SHARED_LEN * size_of::<AlignedComplex>());

/// One target at one pulse.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Term {
    /// The amplitude, in units of `Physics::unit_amplitude`.
    pub amplitude: f32,
    /// The phase at the first frequency, in 2^-32 turns.
    pub phase: u32,
    /// The phase of half a frequency step, in 2^-64 turns.
    pub half_step: u64,
}

impl Term {
    /// The term of a target with this phase of its own, and with this range and amplitude at a pulse.
    #[inline(always)]
    pub fn new(physics: &Physics, apc: &PhaseCentre, phase: u32, (range, amplitude): (f64, f32)) -> Self {
        let range = range - apc.reference_m;
        let half_step = remainder(0.5 * physics.step_turns_per_m * range);
        let half_step = ((half_step * (1u64 << 63) as f64) as i64 as u64) << 1;
        let middle = fixed_turns(remainder(physics.turns_per_m * range)).wrapping_add(phase);
        let to_middle = half_step.wrapping_mul((physics.freq_count & !1) as u64);
        Self { amplitude, phase: middle.wrapping_sub((to_middle >> 32) as u32), half_step }
    }

    /// The phase gained over so many half steps.
    #[inline(always)]
    pub fn advance(&self, half_steps: usize) -> u32 {
        (self.half_step.wrapping_mul(half_steps as u64) >> 32) as u32
    }

    /// The phase at the middle of the subband that starts at a frequency.
    #[inline(always)]
    pub fn phase_of_subband(&self, first_freq: usize) -> u32 {
        self.phase.wrapping_add(self.advance(2 * first_freq + SUBBAND - 1))
    }
}

/// The two samples at one distance below and above the middle of a subband, from the sum over the cosines
/// (`even`) and the sum over the sines (`odd`).
#[inline(always)]
pub fn unfold(even: Complex32, odd: Complex32) -> [Complex32; 2] {
    let turned = Complex32::new(-odd.im, odd.re);
    [even - turned, even + turned]
}

macro_rules! term_kernels {
    ($($(#[$doc:meta])* $name:ident, $blocks:literal: |$scene:ident, $apc:ident, $index:ident, $load:ident| $pair:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// There are `count` targets, and for each pulse a phase centre and `count` terms.
        #[kernel]
        pub unsafe fn $name(
            scene: CardScene,
            apcs: *const PhaseCentre,
            targets: *const Scatterer,
            count: u32,
            terms: *mut Term,
        ) {
            launch_bounds::<THREADS, $blocks>();
            let $index = (thread::block_idx_x() * THREADS + thread::thread_idx_x()) as usize;
            if $index < count as usize {
                let ($scene, pulse) = (scene.get(), thread::block_idx_y() as usize);
                let ($apc, $load) = (&*apcs.add(pulse), |index: usize| load_wide(targets.add(index)));
                *terms.add(pulse * count as usize + $index) = Term::new($scene.physics, $apc, $load($index).phase, $pair);
            }
        }
    )*};
}

term_kernels! {
    /// `terms[pulse][target]`, a thread for each, if the physics is plain. The grid is (targets / THREADS, pulses).
    echo_terms, 4: |scene, apc, index, load| scene.range_and_amplitude(apc, &load(index));
    /// The same for any physics. A target that has a velocity must have it among the `count`.
    echo_terms_followed, 3: |scene, apc, index, load| scene.follow_nth(apc, index, load);
}

/// One launch of [`echo_sum`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sum {
    /// Terms for each pulse, at most [`SLICE`].
    pub count: u32,
    /// The terms that a thread adds in one f32 sum, a multiple of 32.
    pub sum_len: u32,
    /// Samples in a pulse.
    pub freq_count: u32,
    /// 1 if earlier launches left sums in `carry`.
    pub continues: u32,
    /// 1 to add the sums to `echo`, and 0 to leave them in `carry`.
    pub finishes: u32,
    /// Scales what is added to `echo`.
    pub unit_amplitude: f32,
}

/// A target in a warp's tile of shared memory. Its size is an odd number of 16-byte words, which keeps the
/// lanes' stores free of bank conflicts.
#[repr(C, align(16))]
struct Tiled {
    amplitude: f32,
    phase: u32,
    subband_step: u32,
    padding: u32,
    /// exp(j (m + 1/2) d) for each m.
    phasors: [Complex32; SUBBAND / 2],
}

/// `echo[pulse][k] += sum of terms[pulse][..] at k`. The grid is (frequencies / BLOCK_FREQS, pulses).
///
/// Each warp tabulates 32 targets at a time in shared memory, and each half of it sums half of them.
/// Then the block adds those sums, in order, so no f32 sum grows long and the bits never vary.
///
/// # Safety
/// Each pulse has `count` terms, and `freq_count` elements of `carry` and `echo`. A block has
/// [`SHARED_LEN`] elements of dynamic shared memory.
#[kernel]
pub unsafe fn echo_sum(sum: Sum, terms: *const Term, carry: *mut Complex64, echo: *mut AlignedComplex) {
    launch_bounds::<THREADS, 2>();
    const OWNED: usize = BLOCK_FREQS / THREADS as usize;
    let t = thread::thread_idx_x();
    let (warp, lane) = (t / WARP, t % WARP);
    let (first_freq, pulse) = (thread::block_idx_x() as usize * BLOCK_FREQS, thread::block_idx_y() as usize);
    let terms = terms.add(pulse * sum.count as usize);
    let shared = dynamic_shared_mem::<AlignedComplex>();
    let sums = shared.add(warp as usize * WARP_SHARED_LEN);
    let tile = sums.cast::<Tiled>();

    let mut totals = [Complex32::ZERO; OWNED];
    let mut round = 0;
    while round < sum.count {
        // The sums over the cosines and over the sines, for this lane's subband and for that of the lane half
        // a warp away.
        let mut subbands = [[[Complex32::ZERO; SUBBAND / 2]; 2]; 2];
        let end = sum.count.min(round + 2 * WARPS as u32 * sum.sum_len);
        let mut first = round + warp * WARP;
        while first < end {
            let term = if first + lane < end { *terms.add((first + lane) as usize) } else { Term::zeroed() };
            // Every other term gets half a turn more and the opposite sign, so that the bias of `fast_phasor`
            // cancels.
            let tiled = &mut *tile.add(lane as usize);
            tiled.amplitude = if lane % 2 == 0 { term.amplitude } else { -term.amplitude };
            tiled.phase = term.phase_of_subband(first_freq).wrapping_add(lane << 31);
            tiled.subband_step = term.advance(2 * SUBBAND);
            tiled.padding = 0;
            for j in 0..SUBBAND / 2 {
                tiled.phasors[j] = fast_phasor(term.advance(1).wrapping_mul(2 * j as u32 + 1));
            }
            sync_warp();
            for group in 0..(end - first).min(WARP).div_ceil(2 * UNROLL as u32) as usize {
                for i in 0..UNROLL {
                    let tiled = &*tile.add((2 * group + (lane / HALF_WARP) as usize) * UNROLL + i);
                    let at_subband = |subband: u32| {
                        fast_phasor(tiled.subband_step.wrapping_mul(subband).wrapping_add(tiled.phase))
                    };
                    let z =
                        [at_subband(lane) * tiled.amplitude, at_subband(lane ^ HALF_WARP) * tiled.amplitude];
                    for j in 0..SUBBAND / 2 {
                        for (part, &factor) in [tiled.phasors[j].re, tiled.phasors[j].im].iter().enumerate() {
                            subbands[0][part][j] = multiply_add(z[0], factor, subbands[0][part][j]);
                            subbands[1][part][j] = multiply_add(z[1], factor, subbands[1][part][j]);
                        }
                    }
                }
            }
            sync_warp();
            first += THREADS;
        }

        // Without `opaque`, the addresses would be found before the loop and take a register each.
        let own_subband = opaque(lane);
        let own = |freq: usize| swizzled(sums, SUBBAND as u32, own_subband, freq as u32);
        for j in 0..SUBBAND / 2 {
            let whole = |part: usize| {
                let Complex32 { re, im } = subbands[1][part][j];
                subbands[0][part][j] + Complex32::new(shuffle_xor(re, HALF_WARP), shuffle_xor(im, HALF_WARP))
            };
            [(*own(SUBBAND / 2 - 1 - j)).0, (*own(SUBBAND / 2 + j)).0] = unfold(whole(0), whole(1));
        }
        thread::sync_threads();
        for (i, total) in totals.iter_mut().enumerate() {
            // This is the block's frequency `t + i * THREADS`, since a subband is as long as a warp.
            let place = swizzled(shared, SUBBAND as u32, warp % WARPS as u32 + (i * WARPS) as u32, lane);
            let of_warp = |warp: usize| (*place.add(warp * WARP_SHARED_LEN)).0;
            *total += (of_warp(0) + of_warp(1)) + (of_warp(2) + of_warp(3));
        }
        thread::sync_threads();
        round = end;
    }

    // All the loads come before any store, so that their latencies overlap.
    let at = |i: usize| {
        let k = first_freq + t as usize + i * THREADS as usize;
        (k < sum.freq_count as usize).then_some(pulse * sum.freq_count as usize + k)
    };
    let earlier: [_; OWNED] = from_fn(|i| {
        let carried = at(i).filter(|_| sum.continues == 1).map_or(Complex64::ZERO, |at| *carry.add(at));
        (carried, at(i).filter(|_| sum.finishes == 1).map_or(Complex32::ZERO, |at| (*echo.add(at)).0))
    });
    for (i, &(carried, sample)) in earlier.iter().enumerate() {
        let total = carried + Complex64::new(totals[i].re as f64, totals[i].im as f64);
        match at(i) {
            Some(at) if sum.finishes == 1 => {
                *echo.add(at) = AlignedComplex(
                    sample + Complex32::new(total.re as f32, total.im as f32) * sum.unit_amplitude,
                );
            }
            Some(at) => *carry.add(at) = total,
            None => {}
        }
    }
}
