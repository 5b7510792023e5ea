//! The kernels that make the scatterers of some tiles, find which of them each antenna lights, and hide the
//! others.
//!
//! Arrays have [`SLOTS`] elements for each tile, and a mask has [`MASK_WORDS`] words for each tile.

use super::changes::{CardChanges, Changes};
use super::facet::{Sampling, Site, Terrain};
use super::ray::cast;
use super::shadow::{clears, faces, Extremes, Fan, Viewpoint};
use super::surface::{CardSurface, Surface};
use super::tile::{Tile, MASK_WORDS, SLOTS};
use crate::rfpc::pair::Scatterer;
use crate::simt::{ballot, launch_bounds, load_wide, opaque, shuffle_xor, WARP};
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use cuda_std::{kernel, shared_array, thread};
use glam::DVec3;

/// Threads in a block of each kernel.
pub const THREADS: u32 = 256;
/// The blocks of [`terrain_light`] that a multiprocessor holds.
pub const LIGHT_BLOCKS: u32 = 2;

/// The slots of a tile that one thread of [`terrain_light`] takes. It has a bit for each in a `u64`.
const ROUNDS: u32 = SLOTS as u32 / THREADS;
const WARPS: usize = (THREADS / WARP) as usize;

/// Makes the scatterer in each slot, and its site. A slot that has none gets zeros.
///
/// # Safety
/// There is a thread for each slot of the `tiles`, with a scatterer and a site. `surface` is as its `get`
/// asks, and there are `class_count` peaks.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn terrain_make(
    surface: CardSurface,
    sampling: Sampling,
    squared: u32,
    class_peaks: *const f32,
    class_count: u32,
    tiles: *const Tile,
    scatterers: *mut Scatterer,
    sites: *mut Site,
) {
    launch_bounds::<THREADS, 2>();
    let terrain = Terrain { surface: surface.get(), sampling };
    let class_peaks = from_raw_parts(class_peaks, class_count as usize);
    make(&terrain, None, squared, class_peaks, tiles, scatterers, sites);
}

/// [`terrain_make`] for a terrain that has changes.
///
/// # Safety
/// As for that kernel, and `changes` is as its `get` asks.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn terrain_make_changed(
    surface: CardSurface,
    sampling: Sampling,
    changes: CardChanges,
    class_peaks: *const f32,
    class_count: u32,
    tiles: *const Tile,
    scatterers: *mut Scatterer,
    sites: *mut Site,
) {
    launch_bounds::<THREADS, 2>();
    let (terrain, changes) = (Terrain { surface: surface.get(), sampling }, changes.get());
    let class_peaks = from_raw_parts(class_peaks, class_count as usize);
    make(&terrain, Some(&changes), changes.rules.squared, class_peaks, tiles, scatterers, sites);
}

/// Makes the scatterer and the site of this thread's slot.
#[inline(always)]
unsafe fn make(
    terrain: &Terrain,
    changes: Option<&Changes>,
    squared: u32,
    class_peaks: &[f32],
    tiles: *const Tile,
    scatterers: *mut Scatterer,
    sites: *mut Site,
) {
    let index = thread::block_idx_x() as usize * THREADS as usize + thread::thread_idx_x() as usize;
    let (mut scatterer, mut site) = (Scatterer::zeroed(), Site::zeroed());
    if let Some((cell, _)) = (*tiles.add(index / SLOTS)).cell((index % SLOTS) as u32) {
        if let Some(mut facet) = terrain.facet(cell) {
            if let Some(changes) = changes {
                facet = changes.apply(&terrain.surface, cell, facet);
            }
            scatterer = facet.scatterer(squared, class_peaks);
            site = facet.site;
        }
    }
    *scatterers.add(index) = scatterer;
    *sites.add(index) = site;
}

/// The work of one launch of [`terrain_light`]. View `tile * antenna_count + antenna` is that tile as that
/// antenna sees it, so that the blocks which run together read the same scatterers.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Views {
    /// The view of the first block. Each further block takes the next.
    pub first: u32,
    /// How many tiles there are in all.
    pub tile_count: u32,
    /// How many antennas there are in all.
    pub antenna_count: u32,
    /// The horizons that a block has room for, which [`horizons_len`] gives.
    pub horizons_len: u32,
    /// 1 if the masks are there already, and are to keep only what these antennas light too.
    pub narrows: u32,
}

/// The horizons that a block of [`terrain_light`] holds: a ray for each thread.
#[inline(always)]
pub fn horizons_len(sampling: &Sampling) -> usize {
    THREADS as usize * Fan::most_samples(sampling)
}

/// Writes `lit[antenna]`, the mask of the scatterers that face an antenna and lie above its horizon, for one
/// tile in each block. The counts of its outer loops are opaque, as unrolling them would take too many
/// registers.
///
/// # Safety
/// `surface` is as its `get` asks. Each slot of the `tiles` has a scatterer, and a site that [`terrain_make`]
/// wrote. Each antenna is finite and has a mask, and each block has a view and its horizons.
#[kernel]
#[allow(clippy::too_many_arguments)]
pub unsafe fn terrain_light(
    surface: CardSurface,
    sampling: Sampling,
    views: Views,
    tiles: *const Tile,
    scatterers: *const Scatterer,
    sites: *const Site,
    antennas: *const DVec3,
    horizons: *mut f64,
    lit: *mut u32,
) {
    launch_bounds::<THREADS, LIGHT_BLOCKS>();
    let terrain = Terrain { surface: surface.get(), sampling };
    let (t, view) = (thread::thread_idx_x(), views.first + thread::block_idx_x());
    let (number, aspect) = ((view / views.antenna_count) as usize, (view % views.antenna_count) as usize);
    let (scatterers, sites) = (scatterers.add(number * SLOTS), sites.add(number * SLOTS));
    let horizons = horizons.add(thread::block_idx_x() as usize * views.horizons_len as usize);
    let viewpoint = Viewpoint::new(&terrain, &*tiles.add(number), *antennas.add(aspect));
    let viewpoint = share(shared_array![Viewpoint; 1], viewpoint);

    let mut seen = 0;
    for fan in 0..opaque(2) {
        let (tile, antenna) = (*tiles.add(number), *antennas.add(aspect));
        if tile.fan(fan).is_empty() {
            break;
        }
        let (mut facing, mut extremes) = (0u64, Extremes::NONE);
        for round in 0..ROUNDS {
            let slot = round * THREADS + t;
            if tile.cell(slot).is_some_and(|(_, number)| tile.fan(fan).contains(&number)) {
                let Scatterer { normal, .. } = load_wide(scatterers.add(slot as usize));
                let site = *sites.add(slot as usize);
                let sight = viewpoint.sight(site);
                if faces(normal, site.offset_m, antenna) {
                    facing |= 1 << round;
                    extremes = extremes.and(Extremes::of(sight));
                }
            }
        }
        let extremes = of_block(extremes);
        if !extremes.are_none() {
            let fan = viewpoint.fan(&terrain.surface, extremes);
            assert!(fan.samples <= views.horizons_len / THREADS);
            let fan = share(shared_array![Fan; 1], fan);
            seen |= above_horizon(&terrain.surface, viewpoint, fan, sites, facing, horizons);
        }
    }

    let mask = lit.add((aspect * views.tile_count as usize + number) * MASK_WORDS);
    for round in 0..opaque(ROUNDS) {
        let word = ballot(seen >> round & 1 == 1);
        if t % WARP == 0 {
            let stored = mask.add(((round * THREADS + t) / WARP) as usize);
            *stored = if views.narrows == 1 { word & *stored } else { word };
        }
    }
}

/// Puts a value that all the block's threads have into shared memory, which frees their registers. Every
/// thread calls it, once it has done with the value that was there.
#[inline(always)]
unsafe fn share<'a, T>(shared: *mut T, value: T) -> &'a T {
    thread::sync_threads();
    if thread::thread_idx_x() == 0 {
        shared.write(value);
    }
    thread::sync_threads();
    &*shared
}

/// The extremes of all the block's threads together. Every thread calls it.
#[inline(always)]
unsafe fn of_block(extremes: Extremes) -> Extremes {
    let (t, of_warps) = (opaque(thread::thread_idx_x()), shared_array![Extremes; WARPS]);
    let extremes = of_warp(extremes);
    if t % WARP == 0 {
        *of_warps.add((t / WARP) as usize) = extremes;
    }
    thread::sync_threads();
    let of_one = *of_warps.add(t as usize % WARPS);
    thread::sync_threads();
    of_warp(of_one)
}

/// The extremes of all the warp's lanes together. Every lane calls it.
#[inline(always)]
unsafe fn of_warp(mut extremes: Extremes) -> Extremes {
    for step in 0..WARP.ilog2() {
        let mut other = extremes;
        for i in 0..5 {
            let bits = extremes.0[i].to_bits();
            let (high, low) =
                (shuffle_xor((bits >> 32) as u32, 1 << step), shuffle_xor(bits as u32, 1 << step));
            other.0[i] = f64::from_bits(u64::from(high) << 32 | u64::from(low));
        }
        extremes = extremes.and(other);
    }
    extremes
}

/// Those of a thread's `facing` scatterers that no terrain hides. Every thread calls it, with the same fan.
///
/// The rays are cast in bands, one for each thread, into `horizons[sample][thread]`. One band is usually
/// enough.
#[inline(always)]
unsafe fn above_horizon(
    surface: &Surface,
    viewpoint: &Viewpoint,
    fan: &Fan,
    sites: *const Site,
    mut facing: u64,
    horizons: *mut f64,
) -> u64 {
    let (t, mut first_ray) = (thread::thread_idx_x(), 0);
    let horizon = |sample: u32, thread: u32| horizons.add((sample * THREADS + thread) as usize);
    while first_ray < fan.gaps {
        if first_ray + t <= fan.gaps {
            cast::<1>(surface, viewpoint, fan, first_ray + t, |sample, elevation| {
                *horizon(sample, t) = elevation
            });
        }
        thread::sync_threads();
        for round in 0..ROUNDS {
            if facing >> round & 1 == 1 {
                let sight = viewpoint.sight(*sites.add((round * THREADS + t) as usize));
                let bracket = fan.bracket(sight);
                let ray = bracket.ray.wrapping_sub(first_ray);
                if ray < THREADS - 1 {
                    let beside = [*horizon(bracket.sample, ray), *horizon(bracket.sample, ray + 1)];
                    facing ^= u64::from(!clears(sight.elevation, bracket.fraction, beside)) << round;
                }
            }
        }
        thread::sync_threads();
        // A band's last ray is the first of the next.
        first_ray += THREADS - 1;
    }
    facing
}

/// Gives each scatterer its own weight if the mask has its bit, and otherwise the weight 0.
///
/// # Safety
/// There is a thread for each scatterer, and a bit for each in `lit`.
#[kernel]
pub unsafe fn terrain_shade(lit: *const u32, scatterers: *mut Scatterer) {
    launch_bounds::<THREADS, 4>();
    let index = thread::block_idx_x() as usize * THREADS as usize + thread::thread_idx_x() as usize;
    let scatterer = scatterers.add(index);
    (*scatterer).weight =
        if *lit.add(index / 32) >> (index % 32) & 1 == 1 { (*scatterer).lit_weight } else { 0.0 };
}
