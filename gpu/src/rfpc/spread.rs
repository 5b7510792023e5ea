//! Spreads sorted targets over range profiles on the card, with the arithmetic of [`super::moments`].
//!
//! A warp takes a tile of consecutive targets, and its threads take one or two pulses each. The warp stages a
//! bin's targets in shared memory, and every thread reads each of them by broadcast, so no pair needs an
//! atomic operation. A finished bin goes into `grid[cell][re, im][column]`, where a column is one range
//! profile. It is added atomically as 64-bit integers, whose sum does not depend on the order.

use super::antenna::kind;
use super::bins::Centre;
use super::gains::{Gains, Offset, Poses};
use super::moments::{Bin, Column, Mode, Pulses, Spreading, Staged};
use super::pair::{CardScene, PhaseCentre, Scatterer};
use super::sort::Entry;
use crate::math::round_to_i64;
use crate::simt::{
    atomic_add_i64, atomic_max_u32, ballot, launch_bounds, load_wide, opaque, prefetch, shuffle_xor,
    sync_warp, AlignedComplex, WARP,
};
use bytemuck::{Pod, Zeroable};
use core::array::from_fn;
use core::hint::assert_unchecked;
use cuda_std::{kernel, shared_array, thread};
use num_complex::Complex32;

/// Threads in a block of each kernel.
pub const THREADS: u32 = 128;
/// Warps in a block.
pub const WARPS: usize = (THREADS / WARP) as usize;

/// The targets in one iteration of the inner loop. It is tuned for speed.
const UNROLL: u32 = 2;

/// The pulses that a warp takes. With an antenna, more warps are quicker than a second pulse in each thread.
pub const fn warp_pulses(beam: u32) -> usize {
    WARP as usize * if beam == kind::NONE { 2 } else { 1 }
}

/// One launch of a spreading kernel, and the memory that it works on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Spread {
    /// The targets of the chunk.
    pub targets: *const Scatterer,
    /// The targets' keys and indices, sorted by key.
    pub entries: *const Entry,
    /// `apc_count` pulses.
    pub apcs: *const PhaseCentre,
    /// `columns[strip][phase centre]`.
    pub columns: *const Column,
    /// `2 * cell_count` words for each column, which start at zero.
    pub grid: *mut i64,
    /// For each column, the bits of the largest f32 added to it, before scaling. They start at zero.
    pub peaks: *mut u32,
    /// Targets in a warp's tile.
    pub tile_len: u32,
    /// The first entry of this launch, a multiple of `tile_len`.
    pub start: u32,
    /// The end of its entries.
    pub end: u32,
    /// How many phase centres there are.
    pub apc_count: u32,
    /// The number of columns.
    pub column_count: u32,
}

impl Spread {
    #[inline(always)]
    unsafe fn entry(&self, place: u32) -> Entry {
        *self.entries.add(place as usize)
    }

    #[inline(always)]
    unsafe fn target(&self, entry: Entry) -> Scatterer {
        load_wide(self.targets.add(entry.index as usize))
    }

    /// Adds one pulse's part of a finished bin to a column of the grid, and records its largest tap.
    #[inline(always)]
    unsafe fn deposit<const N: usize>(&self, spreading: &Spreading, bin: &Bin<N>, l: usize, column: u32) {
        let (stride, scale) = (self.column_count as usize, (*self.columns.add(column as usize)).scale);
        let mut word = self.grid.add(2 * bin.first_cell(l) as usize * stride + column as usize);
        let mut peak = if bin.is_finite(l) { 0.0 } else { f32::INFINITY };
        for [re, im] in &bin.taps(spreading) {
            for part in &[re[l], im[l]] {
                peak = peak.max(part.abs());
                atomic_add_i64(word, round_to_i64(part * scale));
                word = word.wrapping_add(stride);
            }
        }
        atomic_max_u32(self.peaks.add(column as usize), peak.to_bits());
    }
}

/// A warp's shared memory.
#[repr(C)]
pub struct Stage {
    /// The next targets of a sum. Only an antenna needs their offsets.
    targets: [(Staged, Offset); WARP as usize],
    /// The sum's first target. This and `sum` are the same in every thread, so keeping them here spares
    /// registers for an antenna.
    first: Staged,
    sum: Sum,
}

/// A partial sum of a bin.
#[derive(Clone, Copy)]
#[repr(C)]
struct Sum {
    centre: Centre,
    key: u32,
    /// The place of its first target in the sorted order.
    start: u32,
}

/// The largest `value` in the warp.
#[inline(always)]
unsafe fn largest(value: f32) -> f32 {
    (0..WARP.ilog2()).fold(value, |most, bit| most.max(shuffle_xor(most, 1 << bit)))
}

#[inline(always)]
unsafe fn spread<const BEAM: u32, const N: usize>(scene: &CardScene, spreading: &Spreading, job: &Spread) {
    let (scene, bins) = (scene.get(), &spreading.bins);
    // This lets the compiler drop the code for the other kinds of antenna.
    assert_unchecked(scene.physics.beam.kind == BEAM);
    let (warp, lane) = (thread::thread_idx_x() / WARP, thread::thread_idx_x() % WARP);
    let stage = shared_array![Stage; WARPS].add(warp as usize);
    let staged = (&raw mut (*stage).targets).cast::<(Staged, Offset)>();

    // Neighbouring warps take the same tile for different pulses, so they find it in the cache.
    let groups = job.apc_count.div_ceil(N as u32 * WARP);
    let number = thread::block_idx_x() * WARPS as u32 + warp;
    let wanted = |l: usize| (number % groups * N as u32 + l as u32) * WARP + lane;
    // Each use loads the pulse again, so that it takes no registers in between. An antenna leaves none even
    // for the pulse's number, which is then found again too.
    let apc = |l: usize| match BEAM {
        kind::NONE => opaque(wanted(l).min(job.apc_count - 1)),
        _ => opaque(wanted(l)).min(job.apc_count - 1),
    };
    let load = |l: usize| &*job.apcs.add(apc(l) as usize);
    let mut pulses = Pulses::<N>::new(bins, load);
    let mut gains = Gains::<BEAM, N>::new(bins, &Poses::new(load));

    let mut place = job.start + number / groups * job.tile_len;
    let tile_end = job.end.min(place + job.tile_len);
    let prefetch_from = |place: u32| {
        if place + lane < tile_end {
            prefetch(job.targets.add(job.entry(place + lane).index as usize));
        }
    };
    prefetch_from(place);
    while place < tile_end {
        let first = job.entry(place);
        let centre = bins.centre(first.key, || job.target(first).position);
        let own = Sum { centre, key: first.key, start: place };
        if BEAM != kind::NONE {
            sync_warp();
            if lane == 0 {
                (*stage).sum = own;
            }
            sync_warp();
        }
        let sum = move || if BEAM == kind::NONE { own } else { (*stage).sum };
        let limit = || tile_end.min(sum().start + spreading.sum_len);
        let column = |l: usize| bins.strip(sum().key) * job.apc_count + apc(l);
        let columns = from_fn(|l| *job.columns.add(column(l) as usize));
        let mut bin = Bin::new(&scene, spreading, &pulses, &columns, first.key, &centre);
        if BEAM != kind::NONE {
            gains.start(&scene, &Poses::new(load), job.target(first).position);
        }

        let any_f32 = ballot((0..N).any(|l| bin.mode(&gains, l) == Mode::F32)) != 0;
        let meets_gate = ballot(bin.meets_gate()) != 0;
        let mut found = WARP;
        while found == WARP && place < limit() {
            let entry = job.entry((place + lane).min(limit() - 1));
            let belongs = place + lane < limit() && entry.key == sum().key;
            found = ballot(belongs).count_ones();
            if any_f32 {
                if belongs {
                    let target = Staged::new(&scene, bins, &sum().centre, &job.target(entry), place + lane);
                    (*staged.add(lane as usize)).0 = target;
                    if BEAM != kind::NONE && place + lane == sum().start {
                        (*stage).first = target;
                    }
                }
                prefetch_from(place + found);
                sync_warp();
                let mut guarded = meets_gate;
                if BEAM != kind::NONE {
                    let (own, first) = (staged.add(lane as usize), &(*stage).first);
                    let offset = if belongs { (*own).0.offset_from(bins, first) } else { Offset::zeroed() };
                    (*own).1 = offset;
                    guarded |= ballot(gains.guard(largest(offset.size_m))) != 0;
                    sync_warp();
                }
                // The first loop takes several targets at a time, with no guard. The second takes the rest,
                // and all those that may meet an end of the gate, or an edge or a null of the beam.
                let (mut next, mut left) = (staged, found);
                while left >= UNROLL && !guarded {
                    for i in 0..UNROLL as usize {
                        let (target, offset) = next.add(i).read();
                        bin.add::<BEAM, false>(&scene, spreading, &pulses, &mut gains, &target, &offset);
                    }
                    (next, left) = (next.add(UNROLL as usize), left - UNROLL);
                }
                while left > 0 {
                    let (target, offset) = next.read();
                    bin.add::<BEAM, true>(&scene, spreading, &pulses, &mut gains, &target, &offset);
                    (next, left) = (next.add(1), left - 1);
                }
                sync_warp();
            }
            place += found;
        }

        let mut in_f64 = 0u32;
        for l in 0..N {
            let mode = bin.mode(&gains, l);
            gains.finish(l, mode == Mode::F32);
            match mode {
                _ if opaque(wanted(l)) >= job.apc_count => {}
                Mode::F32 => job.deposit(spreading, &bin, l, column(l)),
                Mode::F64 => in_f64 |= 1 << l,
                Mode::Gated => {}
            }
        }
        if ballot(in_f64 != 0) == 0 {
            continue;
        }
        // The few pulses that need f64 add the same targets again, one pulse at a time.
        let Sum { centre, key, start } = sum();
        while in_f64 != 0 {
            let l = in_f64.trailing_zeros() as usize;
            in_f64 &= in_f64 - 1;
            let (apc, columns) = (load(l), [*job.columns.add(column(l) as usize)]);
            let mut bin = Bin::new(&scene, spreading, &Pulses::new(bins, |_| apc), &columns, key, &centre);
            for place in start..place {
                bin.add_in_f64(&scene, spreading, apc, &centre, &job.target(job.entry(place)), place);
            }
            job.deposit(spreading, &bin, 0, column(l));
        }
        // Loading the pulses again here lets the f64 loop above use their registers.
        pulses = Pulses::new(bins, load);
        gains.turn(bins, &Poses::new(load));
    }
}

macro_rules! kernels {
    ($($name:ident: $beam:path, $blocks:literal;)*) => {$(
        #[doc = concat!("Spreads with an antenna of the kind [`", stringify!($beam), "`].")]
        ///
        /// # Safety
        /// The pointers of `scene` and `job` lead to what their fields say, and the antenna is of that
        /// kind. There is a warp for each tile and each [`warp_pulses`] phase centres.
        #[kernel]
        pub unsafe fn $name(scene: CardScene, spreading: Spreading, job: Spread) {
            launch_bounds::<THREADS, $blocks>();
            spread::<{ $beam }, { warp_pulses($beam) / WARP as usize }>(&scene, &spreading, &job);
        }
    )*};
}

kernels! {
    echo_spread: kind::NONE, 3;
    echo_spread_aperture: kind::APERTURE, 4;
    echo_spread_sinc: kind::SINC, 4;
    echo_spread_table: kind::TABLE, 4;
    echo_spread_two_tables: kind::TWO_TABLES, 3;
}

/// Spreads one pair at a time, for any physics. Each thread takes one pulse.
///
/// # Safety
/// The pointers of `scene` and `job` lead to what their fields say, and there is one strip. There is a warp
/// for each tile and each 32 phase centres.
#[kernel]
pub unsafe fn echo_spread_pairs(scene: CardScene, spreading: Spreading, job: Spread) {
    launch_bounds::<THREADS, 3>();
    let (scene, groups) = (scene.get(), job.apc_count.div_ceil(WARP));
    let number = thread::block_idx_x() * WARPS as u32 + thread::thread_idx_x() / WARP;
    let pulse = number % groups * WARP + thread::thread_idx_x() % WARP;
    let mut place = job.start + number / groups * job.tile_len;
    let end = if pulse < job.apc_count { job.end.min(place + job.tile_len) } else { 0 };
    while place < end {
        // Loading the pulse again for each target keeps it out of the registers.
        let (apc, entry) = (&*job.apcs.add(opaque(pulse) as usize), job.entry(place));
        let pair = scene.follow_nth(apc, entry.index as usize, |index| load_wide(job.targets.add(index)));
        if pair.1 != 0.0 {
            let (column, phase) = (&*job.columns.add(pulse as usize), job.target(entry).phase);
            job.deposit(
                &spreading,
                &Bin::of_pair(scene.physics, &spreading, column, (phase, place), pair),
                0,
                pulse,
            );
        }
        place += 1;
    }
}

/// The size of the grid and of the profiles.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Extent {
    /// The number of profiles.
    pub column_count: u32,
    /// The cells in each profile.
    pub cell_count: u32,
}

/// Converts the grid of integers to `profiles[column][cell]`, and undoes each column's scale. A block
/// transposes a tile of 32 x 32 through shared memory. The launch's grid is (cells / 32, columns / 32).
///
/// # Safety
/// The arrays have the sizes of `extent`.
#[kernel]
pub unsafe fn echo_profiles(
    extent: Extent,
    columns: *const Column,
    grid: *const i64,
    profiles: *mut AlignedComplex,
) {
    // Turing's shared memory holds seven tiles.
    launch_bounds::<THREADS, 7>();
    const SIDE: usize = WARP as usize;
    let (column_count, cell_count) = (extent.column_count as usize, extent.cell_count as usize);
    let (warp, lane) = (thread::thread_idx_x() as usize / SIDE, thread::thread_idx_x() as usize % SIDE);
    let (first_cell, first_column) =
        (thread::block_idx_x() as usize * SIDE, thread::block_idx_y() as usize * SIDE);
    let tile = shared_array![AlignedComplex; SIDE * (SIDE + 1)];

    let column = (first_column + lane).min(column_count - 1);
    let unscale = 1.0 / (*columns.add(column)).scale;
    for row in (0..SIDE / WARPS).map(|i| i * WARPS + warp) {
        let word = grid.add(2 * (first_cell + row).min(cell_count - 1) * column_count + column);
        *tile.add(lane * (SIDE + 1) + row) =
            AlignedComplex(Complex32::new(*word as f32, *word.add(column_count) as f32) * unscale);
    }
    thread::sync_threads();
    for row in (0..SIDE / WARPS).map(|i| i * WARPS + warp) {
        if first_column + row < column_count && first_cell + lane < cell_count {
            *profiles.add((first_column + row) * cell_count + first_cell + lane) =
                *tile.add(row * (SIDE + 1) + lane);
        }
    }
}
