//! One level of factorised backprojection: fewer profiles, for a smaller part of the image.
//!
//! Once the delay of a subimage's centre is taken out, the delay of any of its pixels changes slowly from pulse to
//! pulse. The term K(p) by which the pixel takes pulse p of a subaperture can then be interpolated from a few of them,
//! the nodes q, with real weights L:
//!
//! ```text
//! sum over p of  profile(p) K(p)  =  sum over q of  (sum over p of  L(p, q) profile(p)) K(q)
//! ```
//!
//! The inner sum is the node's profile. Its terms are the larger subimage's profiles, each shifted and turned to the
//! new centre. `docs/focus-method.md` has the whole method.

use super::{Pulse, Row, Subimage};
use crate::math::{fixed_turns, multiply_add, phasor, times};
use crate::rfpc::butterfly::taps::Filter;
use crate::simt::{launch_bounds, load_complex, load_wide, prefetch, AlignedComplex};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Threads in a block, each of which makes one cell of every profile. A block has as many [`Shift`]s of dynamic shared
/// memory.
pub const THREADS: u32 = 64;

/// The most profiles that one merge makes.
pub const OUTPUTS: usize = 32;

/// The width of the filter that shifts a profile. With two cells for each frequency, its error is near 1e-4.
pub const TAPS: usize = 10;

/// That filter.
pub type ShiftFilter = Filter<{ TAPS / 2 }>;

/// Outputs are skipped in groups of this many.
const GROUP: usize = 8;

/// An input is asked for so many turns before it is needed, which hides the latency of the memory.
const AHEAD: u32 = 3;

/// What one input adds to each output.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Weights(pub [f32; OUTPUTS]);

/// Makes some profiles of a subimage from those of a larger one.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Merge {
    /// The larger subimage's number.
    pub from: u32,
    /// The smaller one's.
    pub to: u32,
    /// The first node that is read, and how many are.
    pub inputs: [u32; 2],
    /// The first node that is made, and how many are.
    pub outputs: [u32; 2],
    /// Where the first input's weights lie. Those of the others follow.
    pub first_weights: u32,
}

/// Moves one profile to another origin.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Shift {
    /// Cell n of the moved profile is made from the cells of this row from n on, with these taps.
    pub row: Row,
    /// The filter's.
    pub taps: [f32; TAPS],
    /// The factor on every cell.
    pub turn: Complex32,
}

impl Shift {
    /// The shift of a node's profile from one subimage to another.
    #[inline(always)]
    pub fn new(
        kind: u32,
        filter: &ShiftFilter,
        [from, to]: [&Subimage; 2],
        node: u32,
        pulse: &Pulse,
    ) -> Self {
        let delay = to.origin(kind, pulse) - from.origin(kind, pulse);
        let cell = delay.cells.floor();
        Self {
            row: from.row(node, cell as i64 + 1 - TAPS as i64 / 2),
            taps: filter.taps((delay.cells - cell - 0.5) as f32),
            turn: phasor(fixed_turns(delay.turns - delay.turns.floor())),
        }
    }
}

/// Carries out merges. The grid's x is the merges, and its y covers the cells of the widest profile.
///
/// # Safety
/// - `subimages`, `nodes` and `weights` have what the merges name, and `pulses` what the nodes name.
/// - `samples` has each profile that is read or made. No profile is made twice, or both made and read.
/// - A block has `THREADS` threads, and as many [`Shift`]s of dynamic shared memory.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn focus_merge(
    kind: u32,
    filter: ShiftFilter,
    merges: *const Merge,
    subimages: *const Subimage,
    nodes: *const u32,
    pulses: *const Pulse,
    weights: *const Weights,
    samples: *mut AlignedComplex,
) {
    launch_bounds::<THREADS, 6>();
    let Merge { from, to, inputs, outputs, first_weights } = *merges.add(thread::block_idx_x() as usize);
    let (from, to) = (&*subimages.add(from as usize), &*subimages.add(to as usize));
    let (t, first_cell) = (thread::thread_idx_x(), thread::block_idx_y() * THREADS);
    if first_cell >= to.width {
        return;
    }
    let (cell, shifts) = ((first_cell + t).min(to.width - 1), dynamic_shared_mem::<Shift>());
    let (mut sums, mut done) = ([Complex32::ZERO; OUTPUTS], 0);
    while done < inputs[1] {
        let count = THREADS.min(inputs[1] - done);
        if t < count {
            let node = inputs[0] + done + t;
            let pulse = &*pulses.add(*nodes.add(node as usize) as usize);
            *shifts.add(t as usize) = Shift::new(kind, &filter, [from, to], node, pulse);
        }
        thread::sync_threads();
        for input in 0..count {
            let shift = &*shifts.add(input as usize);
            prefetch(samples.add(
                (*shifts.add((input + AHEAD).min(count - 1) as usize)).row.index(cell + TAPS as u32 / 2)
                    as usize,
            ));
            let (cells, mut value) =
                (shift.row.cells::<TAPS>(cell, |i| load_complex(samples.add(i))), Complex32::ZERO);
            for tap in 0..TAPS {
                value = multiply_add(cells[tap], shift.taps[tap], value);
            }
            let value = times(value, shift.turn);
            let weights = weights.add((first_weights + done + input) as usize).cast::<[f32; GROUP]>();
            for group in 0..OUTPUTS / GROUP {
                if group == 0 || group * GROUP < outputs[1] as usize {
                    let (weights, sums) = (load_wide(weights.add(group)), &mut sums[group * GROUP..]);
                    for i in 0..GROUP {
                        sums[i] = multiply_add(value, weights[i], sums[i]);
                    }
                }
            }
        }
        thread::sync_threads();
        done += count;
    }
    let first = samples.add((to.start_of(outputs[0]) + cell) as usize);
    for output in 0..OUTPUTS {
        if output < outputs[1] as usize && cell == first_cell + t {
            *first.add(output * to.width as usize) = AlignedComplex(sums[output]);
        }
    }
}
