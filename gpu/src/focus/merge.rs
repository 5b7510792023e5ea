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
use crate::rfpc::butterfly::taps::{Filter, SEGMENT};
use crate::simt::{launch_bounds, load_complex, load_wide, sync_warp, AlignedComplex, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Threads in a block.
pub const THREADS: u32 = 128;

/// The cells of each profile that a block makes.
pub const CELLS: u32 = 64;

/// The most profiles that one merge makes.
pub const OUTPUTS: usize = 32;

/// The width of the filter that shifts a profile. With two cells for each frequency, its error is near 1e-4.
pub const TAPS: usize = 10;

/// That filter.
pub type ShiftFilter = Filter<{ TAPS / 2 }>;

/// The segments of a profile in a block, and the inputs of a round. Each thread shifts one segment of one input.
const SEGMENTS: u32 = CELLS / SEGMENT as u32;
const ROUND: u32 = THREADS / SEGMENTS;

/// A thread adds to so many cells of so many outputs.
const PATCH: usize = 4;

/// The cells of an input that a block reads, and the room for them. Each segment is followed by a gap, and with this
/// length 16 lanes that read a cell of their own segments then meet in no bank.
const READ: u32 = CELLS + TAPS as u32 - 1;
const ROW_LEN: usize = 88;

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
    /// Cell n of the moved profile is made from the cells of this row from n on, with the filter's taps for this fraction.
    pub row: Row,
    /// From -0.5 to 0.5.
    pub fraction: f32,
    /// The factor on every cell.
    pub turn: Complex32,
}

impl Shift {
    /// The shift of a node's profile from one subimage to another.
    #[inline(always)]
    pub fn new(kind: u32, [from, to]: [&Subimage; 2], node: u32, pulse: &Pulse) -> Self {
        let delay = to.origin(kind, pulse) - from.origin(kind, pulse);
        let cell = delay.cells.floor();
        Self {
            row: from.row(node, cell as i64 + 1 - TAPS as i64 / 2),
            fraction: (delay.cells - cell - 0.5) as f32,
            turn: phasor(fixed_turns(delay.turns - delay.turns.floor())),
        }
    }
}

/// Two cells that move in one access.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Pair([Complex32; 2]);

/// The dynamic shared memory of a block.
#[repr(C)]
pub struct Shared {
    shifts: [Shift; THREADS as usize],
    /// Each input of a round: first as it was read, and then shifted. Pair j of segment s is then pair `8 j + s`.
    rows: [[AlignedComplex; ROW_LEN]; ROUND as usize],
}

/// Carries out merges. The grid's x is the merges, and its y covers the cells of the widest profile.
///
/// In each round, each warp reads four inputs and shifts them. Then each thread adds all of them to its patch of the
/// outputs, as in a product of matrices.
///
/// # Safety
/// - `subimages`, `nodes` and `weights` have what the merges name, and `pulses` what the nodes name.
/// - `samples` has each profile that is read or made. No profile is made twice, or both made and read.
/// - A block has `THREADS` threads, and a [`Shared`] of dynamic shared memory.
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
    launch_bounds::<THREADS, 4>();
    let Merge { from, to, inputs, outputs, first_weights } = *merges.add(thread::block_idx_x() as usize);
    let (from, to) = (&*subimages.add(from as usize), &*subimages.add(to as usize));
    let (t, first_cell) = (thread::thread_idx_x() % THREADS, thread::block_idx_y() * CELLS);
    if first_cell >= to.width {
        return;
    }
    let shared = dynamic_shared_mem::<Shared>();
    let shift = |input: u32| &raw mut (*shared).shifts[(input % THREADS) as usize];
    let row = |input: u32| (&raw mut (*shared).rows[(input % ROUND) as usize]).cast::<AlignedComplex>();
    let (segment, first_output) = (t % SEGMENTS, t / 16 * PATCH as u32);
    let first_pair = t / SEGMENTS % 2 * 2;
    let (mut sums, mut done, last) = ([[Complex32::ZERO; PATCH]; PATCH], 0, inputs[1] - 1);

    while done <= last {
        if done % THREADS == 0 {
            // Beyond the last input there are copies of it, which count for nothing.
            let node = inputs[0] + last.min(done + t);
            let own = Shift::new(kind, [from, to], node, &*pulses.add(*nodes.add(node as usize) as usize));
            *shift(t) = Shift { turn: if done + t <= last { own.turn } else { Complex32::ZERO }, ..own };
            thread::sync_threads();
        }

        let (mut read, first_input) = ([[Complex32::ZERO; 3]; 4], done + t / WARP * 4);
        let cell = |i: usize| (t % WARP + i as u32 * WARP).min(READ - 1);
        for (input, read) in read.iter_mut().enumerate() {
            let source = (*shift(first_input + input as u32)).row;
            for i in 0..3 {
                read[i] = load_complex(samples.add(source.index(first_cell + cell(i)) as usize));
            }
        }
        for (input, read) in read.iter().enumerate() {
            for i in 0..3 {
                if t % WARP + i as u32 * WARP < READ {
                    *row(first_input + input as u32).add(gapped(cell(i))) = AlignedComplex(read[i]);
                }
            }
        }
        sync_warp();
        let (Shift { fraction, turn, .. }, own) = (*shift(done + t / SEGMENTS), row(t / SEGMENTS));
        let start = own.add(gapped(segment * SEGMENT as u32));
        // A segment is spread from its cells, and this one is gathered from them, which mirrors the filter.
        let cells = filter.segment::<TAPS>(-fraction, |i| (*start.add(gapped(i as u32))).0);
        sync_warp();
        for pair in 0..SEGMENT / 2 {
            let place = own.cast::<Pair>().add(pair * SEGMENTS as usize + segment as usize);
            *place = Pair([times(cells[2 * pair], turn), times(cells[2 * pair + 1], turn)]);
        }
        thread::sync_threads();

        if first_output < outputs[1] {
            for input in 0..ROUND {
                let all = weights.add((first_weights + last.min(done + input)) as usize).cast::<f32>();
                let weights = load_wide(all.add(first_output as usize).cast::<[f32; PATCH]>());
                let pairs = row(input).cast::<Pair>().add((first_pair * SEGMENTS + segment) as usize);
                let (Pair([a, b]), Pair([c, d])) = (*pairs, *pairs.add(SEGMENTS as usize));
                for (sums, &weight) in sums.iter_mut().zip(&weights) {
                    for (sum, &cell) in sums.iter_mut().zip(&[a, b, c, d]) {
                        *sum = multiply_add(cell, weight, *sum);
                    }
                }
            }
        }
        thread::sync_threads();
        done += ROUND;
    }

    let first_cell = first_cell + segment * SEGMENT as u32 + 2 * first_pair;
    for (output, sums) in sums.iter().enumerate() {
        for (cell, &sum) in sums.iter().enumerate() {
            let (output, cell) = (first_output + output as u32, first_cell + cell as u32);
            if output < outputs[1] && cell < to.width {
                *samples.add((to.start_of(outputs[0] + output) + cell) as usize) = AlignedComplex(sum);
            }
        }
    }
}

/// Where a cell that was read lies in its row.
#[inline(always)]
fn gapped(cell: u32) -> usize {
    (cell + cell / SEGMENT as u32) as usize
}
