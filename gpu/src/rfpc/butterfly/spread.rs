//! Spreads the targets that a skeleton has taken over their tile's profiles at its nodes.
//!
//! A warp owns a window of cells at up to 32 nodes, and each lane keeps its node's column in shared memory.
//! The warp finds the marked targets that touch its window, stages them a lane each, and then all lanes add
//! one target at a time. No two threads share a cell, so there is no atomic operation and no sort, and the
//! order of every sum is fixed.

use super::aperture::NARROW;
use super::bistatic::{Bistatic, InFlight, StagedTwice, StopAndGo};
use super::level::Level;
use super::sift::{Light, Marks, BUNDLE};
use super::sight::{Frame, ANY};
use super::taps::{SpreadFilter, SPREAD_TAPS};
use super::term::{Exact, Sight, Smooth, Staged, Term};
use super::tile::{reach, Bounds, Tile};
use super::{Indices, Node, Sampling, Skeleton};
use crate::math::multiply_add;
use crate::rfpc::antenna::kind;
use crate::rfpc::pair::{geometry, CardScene, PhaseCentre, Scatterer, Scene};
use crate::simt::{
    ballot, launch_bounds, load_wide, prefetch, shuffle, shuffle_up, sync_warp, AlignedComplex, WARP,
};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use num_complex::Complex32;

/// A block has one warp, so that none waits for another. The launch bounds speak of this many threads,
/// because that is how to ask for three warps on each of a multiprocessor's four schedulers.
const BOUNDED_THREADS: u32 = 128;

/// The most cells in a window. With it, three warps fit a multiprocessor of Turing.
pub const fn widest_window(geometry: u32) -> u32 {
    if geometry == geometry::BISTATIC {
        48
    } else {
        56
    }
}

/// The dynamic shared memory of a block, in bytes: the staged targets, and then the window with a filter's
/// width to spare at either end.
pub const fn shared_bytes(window: u32, geometry: u32) -> usize {
    let staged = if geometry == geometry::BISTATIC { size_of::<StagedTwice>() } else { size_of::<Staged>() };
    WARP as usize * (staged + (window as usize + 2 * SPREAD_TAPS) * size_of::<AlignedComplex>())
}

/// One launch of a spreading kernel. Its grid is (tiles, skeletons times `groups`, any number), of one warp.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Spread {
    /// The level. At level 0 its profiles are written, and at the others they are added to.
    pub level: Level,
    /// How ranges become cells.
    pub sampling: Sampling,
    /// The spreading kernel.
    pub filter: SpreadFilter,
    /// The layout of the marks.
    pub marks: Marks,
    /// The warps that share a skeleton's nodes.
    pub groups: u32,
    /// The cells in a window.
    pub window: u32,
    /// The layout of the masks.
    pub light: Light,
    /// Fills the size to a multiple of 8.
    pub padding: u32,
}

/// The arrays that a spreading kernel reads.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Arrays {
    /// The butterfly's skeletons.
    pub skeletons: *const Skeleton,
    /// Its nodes.
    pub nodes: *const Node,
    /// The pulses of the azimuth block.
    pub apcs: *const PhaseCentre,
    /// The aspect of each, as [`Skeleton::aspects`] counts them.
    pub aspects: *const u32,
    /// The chunk's tiles.
    pub tiles: *const Tile,
    /// Their boxes. The first tiles are the bundles.
    pub bounds: *const Bounds,
    /// The chunk's targets.
    pub targets: *const Scatterer,
    /// The masks of the targets that are lit.
    pub lit: *const u32,
    /// What `butterfly_sift` has marked.
    pub marks: *const u32,
}

/// How a lane finds terms.
trait Lane {
    /// A target in shared memory.
    type Target: Copy;
    const IS_MONOSTATIC: bool;

    fn stage(scene: &Scene, frames: &[Frame; 2], target: &Scatterer, index: u32) -> Self::Target;

    unsafe fn term(&self, scene: &Scene, sampling: &Sampling, target: &Self::Target) -> Term;
}

impl<S: Sight> Lane for S {
    type Target = S::Target;
    const IS_MONOSTATIC: bool = <S as Sight>::IS_MONOSTATIC;

    #[inline(always)]
    fn stage(scene: &Scene, frames: &[Frame; 2], target: &Scatterer, index: u32) -> S::Target {
        <S as Sight>::stage(scene, frames, target, index)
    }

    #[inline(always)]
    unsafe fn term(&self, scene: &Scene, _: &Sampling, target: &S::Target) -> Term {
        Sight::term(self, scene, target)
    }
}

/// A node of the top level, with its pulse's aspect if there are shadows.
struct Top<'a, const PLAIN: bool> {
    exact: Exact<'a, PLAIN>,
    aspect: Option<u32>,
    light: Light,
    lit: *const u32,
}

impl<const PLAIN: bool> Lane for Top<'_, PLAIN> {
    /// It comes with its index.
    type Target = (Scatterer, u32);
    const IS_MONOSTATIC: bool = PLAIN;

    #[inline(always)]
    fn stage(_: &Scene, _: &[Frame; 2], target: &Scatterer, index: u32) -> (Scatterer, u32) {
        (*target, index)
    }

    #[inline(always)]
    unsafe fn term(&self, scene: &Scene, sampling: &Sampling, (target, index): &(Scatterer, u32)) -> Term {
        let is_lit =
            self.aspect.is_none_or(|aspect| self.light.has(|word| *self.lit.add(word), aspect, *index));
        let term = self.exact.term(scene, sampling, target);
        Term { value: if is_lit { term.value } else { Complex32::ZERO }, ..term }
    }
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $sight:ident<$beam:path>, $at_once:literal, $blocks:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The geometry and the antennas are of that kind. Otherwise as for [`butterfly_spread_exactly`].
        #[kernel]
        pub unsafe fn $name(job: Spread, scene: CardScene, arrays: Arrays, profiles: *mut AlignedComplex) {
            launch_bounds::<BOUNDED_THREADS, $blocks>();
            let scene = scene.get();
            spread::<_, $at_once>(&job, &scene, &arrays, profiles, 0, |frames, _, node, apc| {
                <$sight<{ $beam }> as Sight>::new(&scene, &job.sampling, frames, node, apc)
            })
        }
    )*};
}

// After the way of finding terms come the targets that a lane takes at once, and the warps on each scheduler.
// Together they are the most that the registers allow.
kernels! {
    /// Spreads smooth targets, with no antenna.
    butterfly_spread = Smooth<kind::NONE>, 2, 3;
    /// Spreads smooth targets, with an aperture.
    butterfly_spread_aperture = Smooth<kind::APERTURE>, 2, 3;
    /// Spreads smooth targets, with an aperture and narrow tiles.
    butterfly_spread_narrow = Smooth<NARROW>, 2, 3;
    /// Spreads smooth targets, with a sinc.
    butterfly_spread_sinc = Smooth<kind::SINC>, 2, 3;
    /// Spreads smooth targets, with one table.
    butterfly_spread_table = Smooth<kind::TABLE>, 1, 3;
    /// Spreads smooth targets, with two tables.
    butterfly_spread_tables = Smooth<kind::TWO_TABLES>, 1, 3;
    /// Spreads smooth targets in flight, with no antenna.
    butterfly_spread_in_flight = InFlight<kind::NONE>, 2, 3;
    /// Spreads smooth targets in flight, with an aperture and narrow tiles.
    butterfly_spread_in_flight_narrow = InFlight<NARROW>, 2, 2;
    /// Spreads smooth targets in flight, with any antenna.
    butterfly_spread_in_flight_any = InFlight<ANY>, 1, 3;
    /// Spreads smooth targets for two antennas that have no beams.
    butterfly_spread_bistatic = Bistatic<kind::NONE>, 2, 3;
    /// Spreads smooth targets, with two apertures and narrow tiles.
    butterfly_spread_bistatic_narrow = Bistatic<NARROW>, 2, 2;
    /// The same under stop-and-go timing.
    butterfly_spread_bistatic_narrow_stopped = StopAndGo<NARROW>, 2, 2;
    /// Spreads smooth targets, with any two antennas.
    butterfly_spread_bistatic_any = Bistatic<ANY>, 1, 2;
}

macro_rules! exact_kernels {
    ($($(#[$doc:meta])* $name:ident = $plain:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// The arrays hold all that the level's tiles and skeletons refer to, and the marks cover the tiles'
        /// targets. `profiles` has the level's length. A block has [`shared_bytes`] of dynamic shared memory for
        /// the window.
        #[kernel]
        pub unsafe fn $name(job: Spread, scene: CardScene, arrays: Arrays, profiles: *mut AlignedComplex) {
            launch_bounds::<WARP, 3>();
            spread::<_, 1>(&job, &scene.get(), &arrays, profiles, job.marks.top_count, |frames, skeleton, node, apc| {
                let aspect = (skeleton.aspects.count() > 0).then(|| *arrays.aspects.add(node.pulse as usize));
                let exact = Exact::<$plain>::new(frames[0].centre, node, apc);
                Top { exact, aspect, light: job.light, lit: arrays.lit }
            })
        }
    )*};
}

exact_kernels! {
    /// Spreads the targets that the top level takes exactly, if the physics is plain.
    butterfly_spread_exactly = true;
    /// The same with any geometry.
    butterfly_spread_followed = false;
}

/// Each lane works on `AT_ONCE` targets side by side, because few warps fit beside their windows. A
/// skeleton's marks are in the row `row_offset` beyond its own.
#[inline(always)]
unsafe fn spread<'a, S: Lane, const AT_ONCE: usize>(
    job: &Spread,
    scene: &Scene,
    arrays: &Arrays,
    profiles: *mut AlignedComplex,
    row_offset: u32,
    sight: impl Fn(&[Frame; 2], &Skeleton, &Node, &'a PhaseCentre) -> S,
) {
    let (level, lane) = (&job.level, thread::thread_idx_x());
    let (tile, at) = (
        level.tiles.start + thread::block_idx_x(),
        level.skeletons.start + thread::block_idx_y() / job.groups,
    );
    let (skeleton, bounds) = (&*arrays.skeletons.add(at as usize), &*arrays.bounds.add(tile as usize));
    let node = skeleton.nodes.start + thread::block_idx_y() % job.groups * WARP + lane;
    let outer = &(*arrays.skeletons.add(skeleton.parent as usize)).subaperture;
    let reach = reach(level.depth(bounds, outer, job.sampling.cells_per_m), level.index);
    let mut first_cell = (thread::block_idx_z() * job.window) as i32 - reach as i32;
    if node - lane >= skeleton.nodes.end || first_cell >= reach as i32 {
        return;
    }

    let Tile { targets, parent, .. } = *arrays.tiles.add(tile as usize);
    let parent = (level.index == 0).then(|| (*arrays.bounds.add(parent as usize)).centre(level.origin));
    let frames = skeleton.frames(bounds.centre(level.origin), parent);
    let own = &*arrays.nodes.add(node.min(skeleton.nodes.end - 1) as usize);
    let sight = sight(&frames, skeleton, own, &*arrays.apcs.add(own.pulse as usize));
    let staged = dynamic_shared_mem::<Staged>().cast::<S::Target>();
    let mut window = Window {
        column: staged
            .add(WARP as usize)
            .cast::<AlignedComplex>()
            .add(SPREAD_TAPS * WARP as usize + lane as usize),
        profile: profiles.wrapping_add(level.middle(tile, node)),
        stride: level.nodes.count() as isize,
        has_node: node < skeleton.nodes.end,
        first_cell,
        len: 0,
        added: 0,
        is_written: false,
    };
    // A target is at most this far from where the subaperture's origin sees it, or its taps are.
    let cells_per_m = job.sampling.cells_per_m as f32;
    let slack =
        bounds.walk_m(level.origin, &skeleton.subaperture) * cells_per_m + (SPREAD_TAPS / 2 + 1) as f32;

    while first_cell < reach as i32 {
        window.open(first_cell, (reach as i32 - first_cell).min(job.window as i32), level.index > 0);
        let (middle, half) = (first_cell as f32 + 0.5 * window.len as f32, 0.5 * window.len as f32 + slack);
        let is_near = |point, depth_m: f32| {
            let mut beyond_m = frames[0].beyond_m(point) as f32;
            if !S::IS_MONOSTATIC {
                beyond_m = 0.5 * (beyond_m + frames[1].beyond_m(point) as f32);
            }
            (beyond_m * cells_per_m - middle).abs() <= half + depth_m * cells_per_m
        };
        let may_touch = |bundle: u32| {
            let bounds = &*arrays.bounds.add(bundle as usize);
            is_near(bounds.centre(level.origin), bounds.depth_m(level.origin, &skeleton.subaperture))
        };
        each_marked(job.marks, arrays.marks, at + row_offset, targets, may_touch, |index, is_marked| {
            let target = load_wide(arrays.targets.add(index as usize));
            // The next targets are usually the ones that follow.
            prefetch(arrays.targets.add((index + WARP).min(targets.end - 1) as usize));
            let touches = is_marked && is_near(target.position, 0.0);
            let touching = ballot(touches);
            if touches {
                let place = (touching & ((1 << lane) - 1)).count_ones();
                *staged.add(place as usize) = S::stage(scene, &frames, &target, index);
            }
            sync_warp();
            let (mut done, count) = (0, touching.count_ones());
            while done < count {
                let mut terms = [Term { first_cell: 0, fraction: 0.0, value: Complex32::ZERO }; AT_ONCE];
                for (i, term) in terms.iter_mut().enumerate() {
                    let place = (done + i as u32).min(count - 1);
                    *term = sight.term(scene, &job.sampling, &*staged.add(place as usize));
                    if place < done + i as u32 {
                        term.value = Complex32::ZERO;
                    }
                }
                for term in &terms {
                    window.add(&job.filter, term);
                }
                done += AT_ONCE as u32;
            }
            sync_warp();
            window.added += count;
            if window.added + WARP > job.sampling.sum_len {
                window.flush();
            }
        });
        window.flush();
        first_cell += (thread::grid_dim_z() * job.window) as i32;
    }
}

/// One lane's column of a window.
struct Window {
    /// The first cell in shared memory. The next is a warp further on.
    column: *mut AlignedComplex,
    /// The profile's middle cell, and the step from one cell to the next.
    profile: *mut AlignedComplex,
    stride: isize,
    /// Whether this lane has a node. The others repeat the last one, and write nothing.
    has_node: bool,
    first_cell: i32,
    len: i32,
    /// The targets that the column holds.
    added: u32,
    /// Whether the profile has something to add them to.
    is_written: bool,
}

impl Window {
    #[inline(always)]
    unsafe fn open(&mut self, first_cell: i32, len: i32, is_written: bool) {
        (self.first_cell, self.len, self.is_written) = (first_cell, len, is_written);
        let mut cell = 0;
        while cell < len {
            *self.column.add(cell as usize * WARP as usize) = AlignedComplex(Complex32::ZERO);
            cell += 1;
        }
    }

    /// Taps that miss the window land in the spare cells at its ends, which nothing reads.
    #[inline(always)]
    unsafe fn add(&self, filter: &SpreadFilter, term: &Term) {
        let first = (term.first_cell - self.first_cell).max(-(SPREAD_TAPS as i32)).min(self.len);
        let cells = self.column.offset((first * WARP as i32) as isize);
        for (j, &tap) in filter.taps::<SPREAD_TAPS>(term.fraction).iter().enumerate() {
            let cell = cells.add(j * WARP as usize);
            *cell = AlignedComplex(multiply_add(term.value, tap, (*cell).0));
        }
    }

    /// Moves the column to the profile. The window's length is a multiple of 8.
    #[inline(always)]
    unsafe fn flush(&mut self) {
        let mut first = if self.has_node && (self.added > 0 || !self.is_written) { 0 } else { self.len };
        while first < self.len {
            let to =
                |i: usize| self.profile.offset((self.first_cell + first + i as i32) as isize * self.stride);
            let mut sums = [Complex32::ZERO; 8];
            if self.is_written {
                sums.iter_mut().enumerate().for_each(|(i, sum)| *sum = (*to(i)).0);
            }
            for (i, &sum) in sums.iter().enumerate() {
                let cell = self.column.add((first as usize + i) * WARP as usize);
                *to(i) = AlignedComplex(sum + (*cell).0);
                *cell = AlignedComplex(Complex32::ZERO);
            }
            first += 8;
        }
        (self.added, self.is_written) = (0, true);
    }
}

/// Hands the warp those of `targets` that a row has marked, in order, up to one for each lane at a time.
/// `take` gets a valid index in every lane, and whether it is a marked one. Bundles that fail `may_touch` are
/// skipped.
#[inline(always)]
unsafe fn each_marked(
    layout: Marks,
    marks: *const u32,
    row: u32,
    targets: Indices,
    may_touch: impl Fn(u32) -> bool,
    mut take: impl FnMut(u32, bool),
) {
    let lane = thread::thread_idx_x();
    let bundles = targets.start / BUNDLE..targets.end.div_ceil(BUNDLE);
    let mut first_bundle = bundles.start / 32 * 32;
    while first_bundle < bundles.end {
        let (own, flags) = (first_bundle + lane, *marks.add(layout.of_bundle(row, first_bundle)));
        let is_wanted = flags >> lane & 1 == 1 && bundles.contains(&own);
        let mut wanted = ballot(is_wanted && (targets.count() <= BUNDLE || may_touch(own)));
        while wanted != 0 {
            let start = (first_bundle + wanted.trailing_zeros()) * BUNDLE;
            wanted &= wanted - 1;
            // Each lane takes a word, without the bits of other tiles, and counts the bits up to its end.
            let first = start + 32 * lane;
            let below = |index: u32| ((1u64 << index.saturating_sub(first).min(32)) - 1) as u32;
            let word = *marks.add(layout.of_target(row, first)) & below(targets.end) & !below(targets.start);
            let mut through = word.count_ones();
            for &step in &[1, 2, 4, 8, 16] {
                let earlier = shuffle_up(through, step);
                through += if lane >= step { earlier } else { 0 };
            }
            let (mut done, count) = (0, shuffle(through, WARP - 1));
            while done < count {
                // Two binary searches find the word of this lane's bit, and then the bit.
                let (rank, mut owner) = ((done + lane).min(count - 1), 0);
                for &step in &[16, 8, 4, 2, 1] {
                    owner += if shuffle(through, owner + step - 1) <= rank { step } else { 0 };
                }
                let (bits, from_top) = (shuffle(word, owner), shuffle(through, owner) - rank);
                let mut bit = 0;
                for &step in &[16, 8, 4, 2, 1] {
                    bit += if (bits >> (bit + step)).count_ones() >= from_top { step } else { 0 };
                }
                take(start + 32 * owner + bit, done + lane < count);
                done += WARP;
            }
        }
        first_bundle += 32;
    }
}
