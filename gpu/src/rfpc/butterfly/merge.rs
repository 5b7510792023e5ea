//! Makes the profiles of one level from those of the level below.
//!
//! ```text
//! parent[q, m] = sum over children c of  exp(j phase(c, q))  sum over nodes i of  W[q, i] shifted(c)[i, m]
//! ```
//!
//! Here m is a cell, i a node of a skeleton, q a node of one of its parts, and W the real weights that
//! interpolate between them. Each child's profile is shifted to the parent's range before it is interpolated,
//! which is cheaper, but turned to the parent's phase only afterwards, because that phase changes too fast.
//!
//! A warp owns a segment of cells at up to 256 of the q. For each child, a lane first shifts the profile of
//! one i into shared memory, and then all lanes multiply by W. The sums are kept in the phase of the latest
//! child, and turned from one child's to the next, so that they need no second set of registers.

use super::energy::Energy;
use super::level::Level;
use super::link::{Link, Links};
use super::sight::Frame;
use super::taps::{ShiftFilter, SEGMENT};
use super::tile::{margin, reach, Bounds, Tile};
use super::Skeleton;
use crate::math::{multiply_add, phasor, times};
use crate::simt::{
    atomic_add_i64, ballot, launch_bounds, load_wide, shuffle_xor, sync_warp, AlignedComplex, WARP,
};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use cuda_std::{kernel, shared_array, thread};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// Threads in a block. Its warps take neighbouring segments, and so find each other's cells in the cache.
pub const THREADS: u32 = 128;

/// The most outputs that a lane sums in [`butterfly_merge`], and in [`butterfly_merge_wide`]. Each takes 16
/// registers, so the first fits three blocks on a multiprocessor, and the second two.
pub const NARROW_ROWS: u32 = 4;
const WIDE_ROWS: u32 = 8;

/// A skeleton's nodes are taken this many at a time, and have zero weights up to a multiple of it.
const UNROLL: u32 = 2;

/// The weights of one node for four outputs of one lane.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Weights(pub [f32; 4]);

impl Skeleton {
    /// The warps that share a segment's outputs, and the outputs of each lane.
    #[inline(always)]
    pub fn passes_and_rows(&self) -> (u32, u32) {
        let passes = self.outputs.count().div_ceil(WIDE_ROWS * WARP).max(1);
        (passes, self.outputs.count().div_ceil(passes * WARP))
    }

    /// The [`Weights`] of one node in one pass.
    #[inline(always)]
    pub fn weight_stride(&self) -> u32 {
        self.passes_and_rows().1.div_ceil(4) * WARP
    }

    /// How many [`Weights`] it has.
    #[inline(always)]
    pub fn weight_count(&self) -> usize {
        (self.passes_and_rows().0 * self.nodes.count().next_multiple_of(UNROLL) * self.weight_stride())
            as usize
    }
}

/// Where the weight of a skeleton's node for one of its outputs lies, and its element there. Both are counted
/// from the skeleton's first. The layout is `[pass][node][row / 4][lane][row % 4]`.
#[inline(always)]
pub fn weight_index(skeleton: &Skeleton, output: u32, node: u32) -> (usize, usize) {
    let (rows, nodes) = (skeleton.passes_and_rows().1, skeleton.nodes.count().next_multiple_of(UNROLL));
    let (pass, row) = (output / WARP / rows, output / WARP % rows);
    let within = (pass * nodes + node) * skeleton.weight_stride() + row / 4 * WARP + output % WARP;
    ((skeleton.weights + within) as usize, row as usize % 4)
}

/// One launch of a merge. Its grid is (parents, the children's skeletons times `passes`, any number).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Merge {
    /// The level that is read.
    pub children: Links,
    /// The level that is written.
    pub parents: Level,
    /// As [`Sampling::cells_per_m`](super::Sampling::cells_per_m).
    pub cells_per_m: f64,
    /// The filter that shifts a profile.
    pub filter: ShiftFilter,
    /// The most passes of any skeleton.
    pub passes: u32,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

/// A shifted segment in shared memory. The spare cells keep the lanes' stores from meeting in a bank.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Shifted([Complex32; SEGMENT + 2]);

/// The arrays that a merge reads.
struct Arrays {
    skeletons: *const Skeleton,
    weights: *const Weights,
    tiles: *const Tile,
    bounds: *const Bounds,
    links: *const Link,
    from: *const AlignedComplex,
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $rows:ident, $blocks:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The arrays hold all that the levels' tiles and skeletons refer to. The parents are those of the
        /// children's tiles, and none has more than 32. `links` are the children's, and `from` and `to` have
        /// the lengths of their levels.
        #[kernel]
        pub unsafe fn $name(
            job: Merge,
            skeletons: *const Skeleton,
            weights: *const Weights,
            tiles: *const Tile,
            bounds: *const Bounds,
            links: *const Link,
            from: *const AlignedComplex,
            to: *mut AlignedComplex,
            energies: *mut Energy,
        ) {
            launch_bounds::<THREADS, $blocks>();
            let arrays = Arrays { skeletons, weights, tiles, bounds, links, from };
            let shifted = shared_array![Shifted; THREADS as usize];
            merge::<{ $rows as usize }>(&job, arrays, shifted, to, energies)
        }
    )*};
}

kernels! {
    /// Merges a level into the next, if no skeleton has more than [`NARROW_ROWS`].
    butterfly_merge = NARROW_ROWS, 3;
    /// Merges any level into the next.
    butterfly_merge_wide = WIDE_ROWS, 2;
}

/// Each skeleton's energy also gets that of every segment at its strongest node.
#[inline(always)]
unsafe fn merge<const ROWS: usize>(
    job: &Merge,
    arrays: Arrays,
    shifted: *mut Shifted,
    to: *mut AlignedComplex,
    energies: *mut Energy,
) {
    let Arrays { skeletons, weights, tiles, bounds, links, from } = arrays;
    let (warp, lane) = (thread::thread_idx_x() / WARP, thread::thread_idx_x() % WARP);
    let shifted = shifted.add((warp * WARP) as usize);
    let (children, parents) = (&job.children.level, &job.parents);
    let parent = parents.tiles.start + thread::block_idx_x();
    let (at, pass) =
        (children.skeletons.start + thread::block_idx_y() / job.passes, thread::block_idx_y() % job.passes);
    let skeleton = &*skeletons.add(at as usize);
    let (passes, rows) = skeleton.passes_and_rows();
    let own = &*bounds.add(parent as usize);
    let depth = if pass < passes { parents.depth(own, &skeleton.subaperture, job.cells_per_m) } else { 0 };
    let reach = reach(depth, parents.index) as i32;
    let mut start = ((thread::block_idx_z() * (THREADS / WARP) + warp) * SEGMENT as u32) as i32 - reach;
    if start >= reach {
        return;
    }

    // Each of the first lanes finds the cells that one child may cover at any node.
    let family = (*tiles.add(parent as usize)).children;
    let child = &*bounds.add((family.start + lane).min(family.end - 1) as usize);
    let (centres, cells_per_m) =
        ([own.centre(parents.origin), child.centre(parents.origin)], job.cells_per_m as f32);
    let middle =
        skeleton.subaperture.mean(|of| Frame::new(centres[0], None, of.origin).beyond_m(centres[1]) as f32)
            * cells_per_m;
    let outer = &(*skeletons.add(skeleton.parent as usize)).subaperture;
    let covered =
        children.depth(child, outer, job.cells_per_m) + margin(parents.index) + SEGMENT as u32 / 2 + 2;
    let half = own.walk_m(parents.origin, &skeleton.subaperture).mul_add(cells_per_m, covered as f32);
    let half = if lane < family.count() && child.is_used() { half } else { -1.0 };

    let (nodes, first_output) = (skeleton.nodes, skeleton.outputs.start + pass * rows * WARP + lane);
    let output = |row: usize| (first_output + row as u32 * WARP).min(skeleton.outputs.end - 1);
    let weights = weights.add(weight_index(skeleton, first_output - skeleton.outputs.start, 0).0);
    let stride = skeleton.weight_stride();
    while start < reach {
        let (mut sums, mut phases) = ([[Complex32::ZERO; SEGMENT]; ROWS], [0; ROWS]);
        let (mut near, mut energy) =
            (ballot(((start + SEGMENT as i32 / 2) as f32 - middle).abs() <= half), 0f32);
        while near != 0 {
            let (child, mut first_node, mut strongest) =
                (family.start + near.trailing_zeros(), nodes.start, -1f32);
            let own_phases = from_fn(|row| (*links.add(job.children.index(child, output(row)))).phase);
            near &= near - 1;
            while first_node < nodes.end {
                let node = (first_node + lane).min(nodes.end - 1);
                let link = load_wide(links.add(job.children.index(child, node)));
                let link = Link { depth: if first_node + lane < nodes.end { link.depth } else { 0 }, ..link };
                if ballot(link.touches(children.index, start)) != 0 {
                    let cells = from.add(children.middle(child, node));
                    let segment =
                        link.segment(&job.filter, children.index, cells, children.nodes.count(), start);
                    (&mut (*shifted.add(lane as usize)).0)[..SEGMENT].copy_from_slice(&segment);
                    if strongest < 0.0 {
                        turn(&mut sums, &mut phases, own_phases);
                    }
                    let square = |sum: f32, z: &Complex32| z.re.mul_add(z.re, z.im.mul_add(z.im, sum));
                    strongest = strongest.max(segment.iter().fold(0.0, square));
                    sync_warp();
                    let weights = (weights.add(((first_node - nodes.start) * stride) as usize), stride);
                    let count = (nodes.end - first_node).min(WARP);
                    match ROWS as u32 - rows {
                        0 => multiply::<ROWS, 0>(&mut sums, weights, shifted, count),
                        1 => multiply::<ROWS, 1>(&mut sums, weights, shifted, count),
                        _ if ROWS == 4 || rows == 6 => {
                            multiply::<ROWS, 2>(&mut sums, weights, shifted, count)
                        }
                        3 => multiply::<ROWS, 3>(&mut sums, weights, shifted, count),
                        _ => multiply::<ROWS, 4>(&mut sums, weights, shifted, count),
                    }
                    sync_warp();
                }
                first_node += WARP;
            }
            energy += strongest.max(0.0);
        }

        turn(&mut sums, &mut phases, [0; ROWS]);
        for (row, sums) in sums.iter().enumerate() {
            if (row as u32) < rows && first_output + row as u32 * WARP < skeleton.outputs.end {
                let stride = parents.nodes.count() as isize;
                let cells = to.add(parents.middle(parent, output(row))).offset(start as isize * stride);
                for (m, &sum) in sums.iter().enumerate() {
                    *cells.offset(m as isize * stride) = AlignedComplex(sum);
                }
            }
        }
        for &step in &[16, 8, 4, 2, 1] {
            energy = energy.max(shuffle_xor(energy, step));
        }
        if pass == 0 && lane == 0 && energy > 0.0 {
            let (word, part) = Energy::part(energy);
            atomic_add_i64(energies.add(at as usize).cast::<i64>().add(word), part);
        }
        start += (thread::grid_dim_z() * (THREADS / WARP) * SEGMENT as u32) as i32;
    }
}

/// Turns sums that lack `phases` into sums that lack the `next` ones.
#[inline(always)]
fn turn<const ROWS: usize>(
    sums: &mut [[Complex32; SEGMENT]; ROWS],
    phases: &mut [u32; ROWS],
    next: [u32; ROWS],
) {
    for row in 0..ROWS {
        let by = phasor(phases[row].wrapping_sub(next[row]));
        for sum in &mut sums[row] {
            *sum = times(*sum, by);
        }
    }
    *phases = next;
}

/// Adds `count` shifted segments, times their weights, to all but the last `UNUSED` rows.
#[inline(always)]
unsafe fn multiply<const ROWS: usize, const UNUSED: usize>(
    sums: &mut [[Complex32; SEGMENT]; ROWS],
    (weights, stride): (*const Weights, u32),
    shifted: *const Shifted,
    count: u32,
) {
    let mut first = 0;
    while first < count {
        for step in 0..UNROLL {
            let (weights, cells) =
                (weights.add(((first + step) * stride) as usize), *shifted.add((first + step) as usize));
            for row in 0..ROWS - UNUSED {
                let weight = load_wide(weights.add(row / 4 * WARP as usize)).0[row % 4];
                for m in 0..SEGMENT {
                    sums[row][m] = multiply_add(cells.0[m], weight, sums[row][m]);
                }
            }
        }
        first += UNROLL;
    }
}
