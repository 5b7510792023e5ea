//! Finds where a tile's profile lies in its parent's, at each node.
//!
//! A profile is measured from the range of its tile's centre. If that lies d beyond the parent's centre, the
//! profile moves by d in range and turns by the phase of d. A top tile's parent is the pulse's own profile,
//! which is measured from the reference range.
//!
//! The smallest tiles are only a few filters deep, so a shift would widen them most. Their targets are spread
//! with the fraction of d already added, and their profiles then move by whole cells.

use super::level::Level;
use super::taps::{ShiftFilter, SEGMENT, SHIFT_TAPS};
use super::tile::{margin, reach, Bounds, Tile};
use super::{Indices, Node, Sampling, Skeleton, NONE};
use crate::math::fixed_turns;
use crate::rfpc::pair::PhaseCentre;
use crate::rfpc::precise::{remainder, sqrt_and_rsqrt, ROUND};
use crate::simt::{launch_bounds, AlignedComplex};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::ops::Range;
use cuda_std::{kernel, thread};
use glam::DVec3;
use num_complex::Complex32;

/// Threads in a block of [`butterfly_links`].
pub const THREADS: u32 = 128;

/// A tile's place in its parent at one node.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(16))]
pub struct Link {
    /// The whole cells of d. At the top it is within half a period of 0.
    pub cell: i32,
    /// The rest of d at level 0. Above that it is half a cell less, which is the fraction of
    /// [`taps`](super::taps).
    pub fraction: f32,
    /// The phase of d, in 2^-32 turns.
    pub phase: u32,
    /// The tile's [`Bounds::depth`].
    pub depth: u32,
}

impl Link {
    /// The link at a pulse, from the centre of a tile of this level and that of its parent, if it has one.
    #[inline(always)]
    pub fn new(
        sampling: &Sampling,
        apc: &PhaseCentre,
        centres: (DVec3, Option<DVec3>),
        level: u32,
        depth: u32,
    ) -> Self {
        Self::with_ranges(sampling, apc.reference_m, centres, level, depth, |point| apc.range_m(point))
    }

    #[inline(always)]
    fn with_ranges(
        sampling: &Sampling,
        reference_m: f64,
        centres: (DVec3, Option<DVec3>),
        level: u32,
        depth: u32,
        range_m: impl Fn(DVec3) -> f64,
    ) -> Self {
        let beyond_m = range_m(centres.0)
            - match centres.1 {
                Some(parent) => range_m(parent),
                None => reference_m,
            };
        let (mut cells, period) = (beyond_m * sampling.cells_per_m, sampling.period as f64);
        if centres.1.is_none() {
            cells = remainder(cells / period) * period;
        }
        cells -= if level == 0 { 0.0 } else { 0.5 };
        Self {
            cell: (cells + ROUND).to_bits() as i32,
            fraction: remainder(cells) as f32,
            phase: fixed_turns(remainder(beyond_m * sampling.turns_per_m)),
            depth,
        }
    }

    /// The parent's cells that the shifted profile covers.
    #[inline(always)]
    pub fn cells(&self, level: u32) -> Range<i32> {
        let covered = (self.depth + margin(level + 1)) as i32;
        self.cell - covered..self.cell + covered + (level > 0) as i32
    }

    /// Whether the shifted profile touches the parent's segment from `start` on.
    #[inline(always)]
    pub fn touches(&self, level: u32, start: i32) -> bool {
        self.depth > 0 && self.cells(level).start < start + SEGMENT as i32 && start < self.cells(level).end
    }

    /// The first of the tile's cells that the parent's cell `start` is made from.
    #[inline(always)]
    pub fn first_source(&self, level: u32, start: i32) -> i32 {
        start - self.cell - if level == 0 { 0 } else { SHIFT_TAPS as i32 / 2 }
    }

    /// The parent's segment from `start` on, without its phase.
    ///
    /// # Safety
    /// `middle` is the profile's middle cell, and it has its reach on either side, `stride` apart.
    #[inline(always)]
    pub unsafe fn segment(
        &self,
        filter: &ShiftFilter,
        level: u32,
        middle: *const AlignedComplex,
        stride: u32,
        start: i32,
    ) -> [Complex32; SEGMENT] {
        let (first, reach) = (self.first_source(level, start), reach(self.depth, level));
        let cells = middle.wrapping_offset(first as isize * stride as isize);
        let cell = |i: usize| {
            if ((first + i as i32 + reach as i32) as u32) < 2 * reach {
                (*cells.wrapping_add(i * stride as usize)).0
            } else {
                Complex32::ZERO
            }
        };
        if level == 0 {
            from_fn(cell)
        } else {
            filter.segment::<SHIFT_TAPS>(self.fraction, cell)
        }
    }
}

/// The links of one level's tiles, which lie as `[tile][node]`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Links {
    /// The level.
    pub level: Level,
    /// Its own nodes, at which the profiles are shifted, and then the next level's, at which they are turned.
    pub nodes: Indices,
}

impl Links {
    /// How many links there are.
    #[inline(always)]
    pub fn count(&self) -> usize {
        self.level.tiles.count() as usize * self.nodes.count() as usize
    }

    /// The index of a link.
    #[inline(always)]
    pub fn index(&self, tile: u32, node: u32) -> usize {
        (tile - self.level.tiles.start) as usize * self.nodes.count() as usize
            + (node - self.nodes.start) as usize
    }
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident: |$apc:ident, $point:ident| $range_m:expr;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The grid has a thread for each link, of which there are fewer than 2^32. The arrays hold all that the
        /// level's tiles and the nodes refer to.
        #[kernel]
        pub unsafe fn $name(
            job: Links,
            sampling: Sampling,
            skeletons: *const Skeleton,
            nodes: *const Node,
            apcs: *const PhaseCentre,
            tiles: *const Tile,
            bounds: *const Bounds,
            links: *mut Link,
        ) {
            launch_bounds::<THREADS, 4>();
            let (level, index) = (&job.level, thread::block_idx_x() * THREADS + thread::thread_idx_x());
            if index as usize >= job.count() {
                return;
            }
            let (tile, number) =
                (level.tiles.start + index / job.nodes.count(), job.nodes.start + index % job.nodes.count());
            let (node, own) = (*nodes.add(number as usize), &*bounds.add(tile as usize));
            let (mut link, mut depth) = (Link::zeroed(), 0);
            if number < level.nodes.end {
                let outer = &(*skeletons.add((*skeletons.add(node.skeleton as usize)).parent as usize)).subaperture;
                depth = level.depth(own, outer, sampling.cells_per_m);
            }
            if own.is_used() {
                let parent = (*tiles.add(tile as usize)).parent;
                let parent = (parent != NONE).then(|| (*bounds.add(parent as usize)).centre(level.origin));
                let ($apc, centres) = (&*apcs.add(node.pulse as usize), (own.centre(level.origin), parent));
                link = Link::with_ranges(&sampling, $apc.reference_m, centres, level.index, depth, |$point| $range_m);
            }
            *links.add(index as usize) = link;
        }
    )*};
}

kernels! {
    /// Finds the links of one antenna that stands still during a pulse.
    butterfly_links: |apc, point| sqrt_and_rsqrt(point.distance_squared(apc.position)).0;
    /// The same for any geometry, with more registers.
    butterfly_links_followed: |apc, point| apc.range_m(point);
}
