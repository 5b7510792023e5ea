//! Decides at which level each target joins the butterfly.
//!
//! Only an amplitude that is smooth over a subaperture can be interpolated from its nodes. A target that
//! enters a shadow, turns away or crosses the gate is therefore passed on to the subaperture's parts, and only
//! the part that holds the step passes it on again. So a step costs a few subapertures at each level, and not
//! every pulse. The top level interpolates nothing, and takes whatever reaches it.

use super::tile::{Bounds, Tile};
use super::{Indices, Skeleton, NONE};
use crate::rfpc::pair::{geometry, CardScene, Scatterer, Scene};
use crate::rfpc::variation::Variation;
use crate::simt::{atomic_add_i64, atomic_or_u32, ballot, launch_bounds, load_wide, WARP};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, thread};

/// Threads in a block of [`butterfly_sift`]. Each warp takes a tile of level 0.
pub const THREADS: u32 = 128;

/// A bundle is this many consecutive targets, whose marks a warp reads with one load.
pub const BUNDLE: u32 = WARP * 32;

/// What a subaperture does with a target.
#[derive(Clone, Copy, PartialEq)]
pub enum Verdict {
    /// Nothing, because it adds nothing at any of the pulses.
    Drop,
    /// It is spread at the nodes.
    Take,
    /// It is not smooth. The subaperture's parts decide, and the top level spreads it with f64 at every pulse.
    PassOn,
}

/// The layout of the masks that say which of a chunk's targets are lit in each aspect.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Light {
    /// The aspect of the first mask, as [`Skeleton::aspects`] counts them.
    pub first_aspect: u32,
    /// The words of each mask, which has a bit for each target.
    pub words: u32,
}

impl Light {
    /// Whether a target is lit in an aspect. `word` reads the masks.
    #[inline(always)]
    pub fn has(self, word: impl FnOnce(usize) -> u32, aspect: u32, target: u32) -> bool {
        word(((aspect - self.first_aspect) * self.words + target / 32) as usize) >> (target % 32) & 1 == 1
    }
}

impl Skeleton {
    /// The verdict on a target, which `is_lit` in some of the aspects. `first_level` is the lowest level that
    /// may take it, and `geometry` is that of the scene, which a caller may know as it is compiled.
    #[inline(always)]
    pub fn verdict(
        &self,
        scene: &Scene,
        geometry: u32,
        target: &Scatterer,
        first_level: u32,
        is_lit: impl Fn(u32) -> bool,
    ) -> Verdict {
        let (mut aspect, mut lit) = (self.aspects.start, 0);
        while aspect < self.aspects.end {
            (aspect, lit) = (aspect + 1, lit + is_lit(aspect) as u32);
        }
        let is_ever_hidden = lit < self.aspects.count();
        if target.weight == 0.0 || (is_ever_hidden && lit == 0) {
            return Verdict::Drop;
        }
        if is_ever_hidden || self.level < first_level {
            return Verdict::PassOn;
        }
        match self.subaperture.variation(scene, target, geometry) {
            Variation::Zero => Verdict::Drop,
            Variation::Smooth => Verdict::Take,
            _ => Verdict::PassOn,
        }
    }
}

/// The lowest level that may take the targets of a tile of level 0: that above all its oversize tiles.
#[inline(always)]
pub fn first_level(mut tile: u32, parent: impl Fn(u32) -> u32, is_oversize: impl Fn(u32) -> bool) -> u32 {
    let (mut level, mut first) = (0, 0);
    while tile != NONE {
        level += 1;
        if is_oversize(tile) {
            first = level;
        }
        tile = parent(tile);
    }
    first
}

/// The layout of the marks that say which targets each skeleton takes.
///
/// A skeleton has a row with a bit for each target, and then a bit for each bundle in which any is set. After
/// all those rows, each skeleton of the top level has a second, for the targets that it takes exactly.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Marks {
    /// The bundles that are covered. The first is a multiple of 32.
    pub bundles: Indices,
    /// The skeletons of the top level.
    pub top_count: u32,
}

impl Marks {
    /// The marks of some consecutive targets.
    pub fn covering(targets: Indices, top_count: u32) -> Self {
        Self {
            bundles: Indices { start: targets.start / BUNDLE / 32 * 32, end: targets.end.div_ceil(BUNDLE) },
            top_count,
        }
    }

    /// The words of one row.
    #[inline(always)]
    pub fn words(&self) -> usize {
        (self.bundles.count() * WARP + self.bundles.count().div_ceil(32)) as usize
    }

    /// The word that has a target's bit.
    #[inline(always)]
    pub fn of_target(&self, row: u32, target: u32) -> usize {
        row as usize * self.words() + (target / 32 - self.bundles.start * WARP) as usize
    }

    /// The word that has a bundle's bit.
    #[inline(always)]
    pub fn of_bundle(&self, row: u32, bundle: u32) -> usize {
        row as usize * self.words()
            + (self.bundles.count() * WARP + (bundle - self.bundles.start) / 32) as usize
    }
}

/// One launch of [`butterfly_sift`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sift {
    /// The tiles of level 0 whose targets are sifted.
    pub leaves: Indices,
    /// The pulses whose interpolated pairs are counted.
    pub counted: Indices,
    /// The layout of the marks.
    pub marks: Marks,
    /// The layout of the masks.
    pub light: Light,
}

/// The arrays that a sifting reads.
struct Arrays {
    skeletons: *const Skeleton,
    tiles: *const Tile,
    bounds: *const Bounds,
    targets: *const Scatterer,
    lit: *const u32,
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $geometry:path, $blocks:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The scene has that geometry, and the grid a warp for each leaf. The leaves' targets lie within
        /// `targets`, the marks and `lit`, which has every aspect of the skeletons. Every tile has its bounds.
        /// `marks` starts as zeros.
        #[kernel]
        pub unsafe fn $name(
            job: Sift,
            scene: CardScene,
            skeletons: *const Skeleton,
            tiles: *const Tile,
            bounds: *const Bounds,
            targets: *const Scatterer,
            lit: *const u32,
            marks: *mut u32,
            interpolated: *mut i64,
        ) {
            launch_bounds::<THREADS, $blocks>();
            sift(&job, &scene.get(), $geometry, Arrays { skeletons, tiles, bounds, targets, lit }, marks, interpolated)
        }
    )*};
}

kernels! {
    /// Sifts the targets of one antenna that stands still during a pulse.
    butterfly_sift = geometry::MONOSTATIC, 4;
    /// Sifts the targets of one antenna in flight.
    butterfly_sift_in_flight = geometry::IN_FLIGHT, 4;
    /// Sifts the targets of two antennas.
    butterfly_sift_bistatic = geometry::BISTATIC, 3;
}

/// Walks the tree of skeletons for every target, and marks it in those that take it. It adds the pairs that
/// will be interpolated to `interpolated`.
#[inline(always)]
unsafe fn sift(
    job: &Sift,
    scene: &Scene,
    geometry: u32,
    arrays: Arrays,
    marks: *mut u32,
    interpolated: *mut i64,
) {
    let Arrays { skeletons, tiles, bounds, targets, lit } = arrays;
    let lane = thread::thread_idx_x() % WARP;
    let leaf = job.leaves.start + thread::block_idx_x() * (THREADS / WARP) + thread::thread_idx_x() / WARP;
    if leaf >= job.leaves.end {
        return;
    }
    let parent = |tile: u32| (*tiles.add(tile as usize)).parent;
    let first_level = first_level(leaf, parent, |tile| (*bounds.add(tile as usize)).is_oversize == 1);
    let own = (*tiles.add(leaf as usize)).targets;
    let (mut first, mut pairs) = (own.start / WARP * WARP, 0);
    while first < own.end {
        let index = (first + lane).clamp(own.start, own.end - 1);
        let target = load_wide(targets.add(index as usize));
        // The warp walks together, and each lane waits until the walk reaches the skeleton that it needs next.
        let (mut at, mut awaited) = (0, if index == first + lane { 0 } else { NONE });
        while at != NONE {
            let (skeleton, mut verdict) = (&*skeletons.add(at as usize), Verdict::Drop);
            let is_top = skeleton.children.count() == 0;
            if awaited == at {
                let is_lit = |aspect| job.light.has(|word| *lit.add(word), aspect, index);
                verdict = skeleton.verdict(scene, geometry, &target, first_level, is_lit);
                awaited = if verdict == Verdict::PassOn && !is_top {
                    skeleton.children.start
                } else {
                    skeleton.next
                };
            }
            let mark = |row: u32, lanes: u32| {
                if lanes != 0 && lane == 0 {
                    atomic_or_u32(marks.add(job.marks.of_target(row, first)), lanes);
                    atomic_or_u32(
                        marks.add(job.marks.of_bundle(row, first / BUNDLE)),
                        1 << (first / BUNDLE % 32),
                    );
                }
            };
            let (taken, passed_on) = (ballot(verdict == Verdict::Take), ballot(verdict == Verdict::PassOn));
            mark(at, taken);
            if is_top {
                mark(at + job.marks.top_count, passed_on);
            }
            pairs += taken.count_ones() as i64 * skeleton.interpolated_among(job.counted) as i64;
            at = if passed_on == 0 || is_top { skeleton.next } else { skeleton.children.start };
        }
        first += WARP;
    }
    if pairs != 0 && lane == 0 {
        atomic_add_i64(interpolated, pairs);
    }
}

impl Skeleton {
    /// At how many of these pulses a target that it takes is interpolated.
    #[inline(always)]
    pub fn interpolated_among(&self, pulses: Indices) -> u32 {
        let shared = self.pulses.end.min(pulses.end).saturating_sub(self.pulses.start.max(pulses.start));
        if self.children.count() == 0 {
            0
        } else {
            shared
        }
    }
}
