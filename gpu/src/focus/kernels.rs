//! The kernels that add a group of pulses to an image: one fits cubics to their range profiles, and another
//! backprojects those, for one antenna, for two, or for a chirp on the move. The parent module has the formula.

use super::{
    add_product, Anchored, BistaticGeometry, CoupledGeometry, Cubic, Geometry, PulseGeometry, Reach, Rules,
    Sums, Tile, TILE,
};
use crate::simt::{any_in_block, launch_bounds};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use glam::Vec3;
use num_complex::Complex32;

/// Threads in a block of either kernel, and the most pulses in a launch.
pub const THREADS: u32 = 256;

/// The pixels of one thread.
const PIXELS: usize = TILE / THREADS as usize;

/// `profiles[pulse][cell]` is the cubic through `samples[pulse]` in that cell. A thread fits one.
///
/// # Safety
/// The grid's y is the pulses, and its x covers `cells`, a power of two. `samples` and `profiles`
/// each have `cells` elements for each pulse.
#[kernel]
pub unsafe fn focus_fit(samples: *const Complex32, profiles: *mut Cubic, cells: u32) {
    let cell = thread::block_idx_x() * THREADS + thread::thread_idx_x();
    let row = thread::block_idx_y() as usize * cells as usize;
    if cell < cells {
        let samples = core::slice::from_raw_parts(samples.add(row), cells as usize);
        *profiles.add(row + cell as usize) = Cubic::fit(samples, cell as usize);
    }
}

/// `sums[tile][pixel] += weight * profile(R) * exp(j 4 pi f R / c)` over a group of pulses, where R
/// is the pixel's range less the pulse's reference.
///
/// A block takes one tile. Each thread first puts one pulse's anchor in shared memory. Then it goes
/// through all the pulses for `PIXELS` pixels, whose offsets and sums stay in registers. The 32
/// pixels that a warp takes at a time should be neighbours, so that they read few cache lines.
///
/// # Safety
/// - `tiles` and `sums` have an element for each block, and a block has `THREADS` threads and as
///   many `Anchor`s of dynamic shared memory.
/// - `pulses` is at most `THREADS`. For each, `geometries` has one element and `profiles` has `rules.cells`.
#[kernel]
pub unsafe fn focus_backproject(
    tiles: *const Tile,
    sums: *mut Sums,
    geometries: *const PulseGeometry,
    profiles: *const Cubic,
    pulses: u32,
    rules: Rules,
) {
    launch_bounds::<THREADS, 3>();
    backproject(tiles, sums, geometries, profiles, pulses, rules);
}

/// [`focus_backproject`] for a transmitter and a receiver in two places.
///
/// # Safety
/// The same, with `BistaticAnchor`s of dynamic shared memory.
#[kernel]
pub unsafe fn focus_backproject_bistatic(
    tiles: *const Tile,
    sums: *mut Sums,
    geometries: *const BistaticGeometry,
    profiles: *const Cubic,
    pulses: u32,
    rules: Rules,
) {
    launch_bounds::<THREADS, 2>();
    backproject(tiles, sums, geometries, profiles, pulses, rules);
}

/// [`focus_backproject_bistatic`] for an echo in which range and Doppler are coupled.
///
/// # Safety
/// The same, with `CoupledAnchor`s of dynamic shared memory.
#[kernel]
pub unsafe fn focus_backproject_coupled(
    tiles: *const Tile,
    sums: *mut Sums,
    geometries: *const CoupledGeometry,
    profiles: *const Cubic,
    pulses: u32,
    rules: Rules,
) {
    // Turing has the shared memory for only one such block.
    launch_bounds::<THREADS, 1>();
    backproject(tiles, sums, geometries, profiles, pulses, rules);
}

#[inline(always)]
unsafe fn backproject<G: Geometry>(
    tiles: *const Tile,
    sums: *mut Sums,
    geometries: *const G,
    profiles: *const Cubic,
    pulses: u32,
    rules: Rules,
) {
    let (t, block) = (thread::thread_idx_x() as usize % THREADS as usize, thread::block_idx_x() as usize);
    let (tile, anchors) = (&*tiles.add(block), dynamic_shared_mem::<G::Anchor>());
    let (mut reached, mut weighted) = (false, false);
    if t < pulses as usize {
        let anchor = (*geometries.add(t)).anchor(&rules, tile.centre, tile.radius_m);
        (reached, weighted) = (anchor.reach() != Reach::Nothing, anchor.reach() != Reach::Everything);
        *anchors.add(t) = anchor;
    }
    if !any_in_block(reached) {
        return;
    }

    let pixel = |i: usize| t + i * THREADS as usize;
    let offsets = core::array::from_fn(|i| tile.offset(pixel(i)));
    let own = match any_in_block(weighted) {
        true => sum::<true, _>(&rules, anchors, profiles, pulses, &offsets),
        false => sum::<false, _>(&rules, anchors, profiles, pulses, &offsets),
    };
    for (i, own) in own.iter().enumerate() {
        if !offsets[i].x.is_nan() {
            *sums.add(block).cast::<Complex32>().add(pixel(i)) += own;
        }
    }
}

/// The sums of one thread's pixels over the launch's pulses. Without `WEIGHTED` the loop has no branch.
#[inline(always)]
unsafe fn sum<const WEIGHTED: bool, A: Anchored>(
    rules: &Rules,
    anchors: *const A,
    profiles: *const Cubic,
    pulses: u32,
    offsets: &[Vec3; PIXELS],
) -> [Complex32; PIXELS] {
    let mut sums = [Complex32::ZERO; PIXELS];
    for pulse in 0..pulses {
        let (anchor, first_cell) = (&*anchors.add(pulse as usize), pulse * rules.cells);
        if WEIGHTED && anchor.reach() == Reach::Nothing {
            continue;
        }
        for i in 0..PIXELS {
            let place = anchor.place::<WEIGHTED>(rules, offsets[i]);
            let value = (*profiles.add((first_cell | place.cell) as usize)).at(place.within_cell);
            sums[i] = add_product(sums[i], value, place.factor);
        }
    }
    sums
}
