//! Shifts and turns the top tiles' profiles, and adds them to the profiles of the pulses.
//!
//! A pulse's profile is one range period long, and wraps around. A thread owns one segment of it, and adds the
//! tiles in their order, so the sum does not depend on how many tiles a launch has.

use super::link::{Link, Links};
use super::taps::{ShiftFilter, SEGMENT};
use super::{Indices, Node, Sampling};
use crate::math::{phasor, times};
use crate::rfpc::pair::PhaseCentre;
use crate::simt::{launch_bounds, load_wide, AlignedComplex, WARP};
use bytemuck::{Pod, Zeroable};
use core::hint::assert_unchecked;
use cuda_std::{kernel, thread};
use num_complex::Complex32;

/// Threads in a block. A lane has a pulse, and the warps have neighbouring segments.
pub const THREADS: u32 = 128;

/// One launch of [`butterfly_deposit`]. Its grid is (segments over 4, pulses over 32).
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Deposit {
    /// The top level.
    pub top: Links,
    /// How ranges become cells.
    pub sampling: Sampling,
    /// The filter that shifts a profile.
    pub filter: ShiftFilter,
    /// Those of the level's nodes whose pulses are wanted.
    pub nodes: Indices,
    /// The pulse of the first profile.
    pub first_pulse: u32,
    /// The segments that the tiles can touch, at most a period of them. They are centred on the level's
    /// origin.
    pub segments: u32,
}

/// A segment of a pulse's profile.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
pub struct Segment(pub [Complex32; SEGMENT]);

/// Adds the tiles to the profiles.
///
/// # Safety
/// `links` and `from` are the top level's, which is not level 0. `profiles` has a period of cells for each
/// wanted node's pulse, and `apcs` has that pulse.
#[kernel]
pub unsafe fn butterfly_deposit(
    job: Deposit,
    nodes: *const Node,
    apcs: *const PhaseCentre,
    links: *const Link,
    from: *const AlignedComplex,
    profiles: *mut Segment,
) {
    launch_bounds::<THREADS, 4>();
    let (level, period) = (&job.top.level, job.sampling.period as i32);
    let number = job.nodes.start + thread::block_idx_y() * WARP + thread::thread_idx_x() % WARP;
    let segment = thread::block_idx_x() * (THREADS / WARP) + thread::thread_idx_x() / WARP;
    if number >= job.nodes.end || segment >= job.segments {
        return;
    }
    assert_unchecked(level.index > 0);
    let node = *nodes.add(number as usize);
    let row =
        profiles.add((node.pulse - job.first_pulse) as usize * (job.sampling.period as usize / SEGMENT));
    let origin =
        Link::new(&job.sampling, &*apcs.add(node.pulse as usize), (level.origin, None), level.index, 0);
    let first =
        (origin.cell & -(SEGMENT as i32)) + (segment as i32 - job.segments as i32 / 2) * SEGMENT as i32;
    let (first, mut sums, mut is_loaded) =
        (first.rem_euclid(period), Segment([Complex32::ZERO; SEGMENT]), false);
    let (own, mut tile) = (first as usize / SEGMENT, level.tiles.start);
    while tile < level.tiles.end {
        let link = load_wide(links.add(job.top.index(tile, number)));
        if link.depth > 0 {
            // A tile that is deeper than the period touches the segment more than once.
            let earliest = link.cells(level.index).start - (SEGMENT as i32 - 1);
            let mut start = earliest + (first - earliest).rem_euclid(period);
            while start < link.cells(level.index).end {
                if !is_loaded {
                    (sums, is_loaded) = (*row.add(own), true);
                }
                let cells = link.segment(
                    &job.filter,
                    level.index,
                    from.add(level.middle(tile, number)),
                    level.nodes.count(),
                    start,
                );
                let by = phasor(link.phase) * node.unit;
                for m in 0..SEGMENT {
                    sums.0[m] += times(cells[m], by);
                }
                start += period;
            }
        }
        tile += 1;
    }
    if is_loaded {
        *row.add(own) = sums;
    }
}
