//! The kernels that add range profiles to the pixels, for one antenna, for two, or for a chirp on the move.
//!
//! A block takes one tile, and each thread keeps the offsets and the sums of 4 pixels in its registers. The block
//! goes through the tile's profiles in rounds. Each round finds their anchors in f64, one to a thread. Then, a few
//! profiles at a time, it fits cubics to the cells that the tile can reach, and each pixel looks itself up in those.
//!
//! The anchors take nearly all the registers. Each use of `opaque` has something read or computed again, where it would
//! otherwise be kept in them.

use super::{Anchor, Cubic, Pulse, Relief, Rules, Run, Subimage, Tile, BISTATIC, COUPLED, MONOSTATIC, TILE};
use crate::math::{add_product, dot, times};
use crate::simt::{launch_bounds, load_complex, opaque, AlignedComplex};
use bytemuck::{Pod, Zeroable};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};
use glam::Vec3;
use num_complex::Complex32;

/// Threads in a block.
pub const THREADS: u32 = 256;

/// The pixels of one thread.
const PIXELS: usize = TILE / THREADS as usize;
/// The profiles of a round.
const ANCHORS: u32 = 64;
/// The cubics that a block holds, which is a power of two. Each pixel of a tile that spans more cells fits its own.
const CUBICS: u32 = 512;

/// Half of a cubic. Neighbouring cells' halves lie side by side, so that 8 lanes can read 8 cells at once.
#[derive(Clone, Copy)]
#[repr(C, align(16))]
struct Half([Complex32; 2]);

/// The dynamic shared memory of a block.
#[repr(C)]
pub struct Shared {
    halves: [[Half; CUBICS as usize]; 2],
    anchors: [Anchor; ANCHORS as usize],
}

/// One launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Pass {
    /// The channel's.
    pub rules: Rules,
    /// Each tile takes its profiles from the first of these up to the second, as far as it has any.
    pub profiles: [u32; 2],
    /// The sums in a row of the image.
    pub columns: u64,
}

macro_rules! kernels {
    ($($(#[$doc:meta])* $name:ident = $kind:ident;)*) => {$(
        $(#[$doc])*
        ///
        /// # Safety
        /// - A block has `THREADS` threads, a [`Shared`] of dynamic shared memory, and a tile. No two tiles have a pixel
        ///   in common, and `sums` has all their pixels.
        /// - `reliefs` and `runs` have what the tiles name, `subimages` and `nodes` what the runs name, and `pulses`
        ///   what the nodes name.
        /// - `samples` has the profile of each node of each run.
        #[kernel]
        #[allow(clippy::too_many_arguments)]
        pub unsafe fn $name(
            pass: Pass,
            tiles: *const Tile,
            reliefs: *const Relief,
            runs: *const Run,
            subimages: *const Subimage,
            nodes: *const u32,
            pulses: *const Pulse,
            samples: *const AlignedComplex,
            sums: *mut AlignedComplex,
        ) {
            launch_bounds::<THREADS, 2>();
            let tile = &*tiles.add(thread::block_idx_x() as usize);
            let relief = (tile.relief != Tile::FLAT).then(|| &*reliefs.add(tile.relief as usize));
            let anchor = |mut profile: u32| {
                let mut run = runs.add(tile.first_run as usize);
                while profile >= (*run).len {
                    (profile, run) = (profile - (*run).len, run.add(1));
                }
                let (subimage, node) = (&*subimages.add((*run).subimage as usize), (*run).first_node + profile);
                let pulse = || &*pulses.add(opaque(*nodes.add(node as usize)) as usize);
                let profile = (subimage, node, subimage.origin($kind, pulse()));
                Anchor::new::<$kind>(&pass.rules, tile, profile, pulse(), (*run).weighted != 0)
            };
            backproject::<$kind>(&pass, (tile, relief), anchor, samples, sums);
        }
    )*};
}

kernels! {
    /// `sums[pixel] += weight * profile(R) * exp(j 4 pi f R / c)` over some of each tile's profiles, where R is the
    /// pixel's range less the profile's origin.
    focus_backproject = MONOSTATIC;
    /// [`focus_backproject`] for a transmitter and a receiver in two places.
    focus_backproject_bistatic = BISTATIC;
    /// [`focus_backproject_bistatic`] for an echo in which range and Doppler are coupled.
    focus_backproject_coupled = COUPLED;
}

/// The column and the row of a thread's pixel. Each 8 lanes take 4 x 2 pixels, which lie in few cells whichever way the
/// radar looks.
#[inline(always)]
fn pixel(t: usize, i: usize) -> (usize, usize) {
    (t % 4 + t / 8 % 2 * 4 + t / 32 % 4 * 8, t / 4 % 2 + t / 16 % 2 * 2 + t / 128 * 4 + i * 8)
}

/// A thread's pixels.
struct Pixels {
    offsets: [Vec3; PIXELS],
    squares_m2: [f32; PIXELS],
    sums: [Complex32; PIXELS],
}

impl Pixels {
    /// Adds one profile, of which `cubic` gives any cell.
    #[inline(always)]
    fn add<const KIND: u32, const WEIGHTED: bool>(
        &mut self,
        rules: &Rules,
        anchor: &Anchor,
        cubic: impl Fn(u32) -> Cubic,
    ) {
        for i in 0..PIXELS {
            let place = anchor.place::<KIND, WEIGHTED>(rules, self.offsets[i], self.squares_m2[i]);
            self.sums[i] = add_product(self.sums[i], cubic(place.cell).at(place.within_cell), place.factor);
        }
    }
}

#[inline(always)]
unsafe fn backproject<const KIND: u32>(
    Pass { rules, profiles, columns }: &Pass,
    (tile, relief): (&Tile, Option<&Relief>),
    anchor: impl Fn(u32) -> Anchor,
    samples: *const AlignedComplex,
    sums: *mut AlignedComplex,
) {
    let (t, end) = (thread::thread_idx_x() % THREADS, tile.profiles.min(profiles[1]));
    if profiles[0] >= end {
        return;
    }
    let mut own =
        Pixels { offsets: [Vec3::ZERO; PIXELS], squares_m2: [0.0; PIXELS], sums: [Complex32::ZERO; PIXELS] };
    for i in 0..PIXELS {
        let (column, row) = pixel(t as usize, i);
        own.offsets[i] = tile.offset(relief, column, row).as_vec3();
        own.squares_m2[i] = dot(own.offsets[i], own.offsets[i]);
    }

    let shared = dynamic_shared_mem::<Shared>();
    let anchors = (&raw mut (*shared).anchors).cast::<Anchor>();
    let half = |which: usize, cubic: u32| &raw mut (*shared).halves[which][(cubic % CUBICS) as usize];
    let fit =
        |anchor: &Anchor, cell: u32| Cubic::fit(&anchor.row.cells(cell, |i| load_complex(samples.add(i))));

    let mut first = profiles[0];
    while first < end {
        let count = ANCHORS.min(end - first);
        if t < count {
            *anchors.add(t as usize) = anchor(first + t);
        }
        thread::sync_threads();
        let width = 2 * opaque(tile.reach) + 1;
        // Multiplying by this and shifting divides a number below `CUBICS` by the width.
        let (at_once, per_width) = (CUBICS / width, (1 << 20) / width + 1);
        let mut done = 0;
        while done < count {
            let (anchors, len) = (anchors.add(done as usize), at_once.clamp(1, count - done));
            if at_once == 0 {
                own.add::<KIND, true>(rules, &*anchors, |cell| fit(&*anchors, cell));
            } else {
                let mut cubic = t;
                while cubic < len * width {
                    let profile = (cubic * per_width) >> 20;
                    let Cubic([a, b, c, d]) = fit(&*anchors.add(profile as usize), cubic - profile * width);
                    (*half(0, cubic), *half(1, cubic)) = (Half([a, b]), Half([c, d]));
                    cubic += THREADS;
                }
                thread::sync_threads();
                for profile in 0..len {
                    let anchor = &*anchors.add(profile as usize);
                    let cubic = |cell: u32| {
                        let cubic = cell.wrapping_add(profile * width);
                        let (Half([a, b]), Half([c, d])) = (*half(0, cubic), *half(1, cubic));
                        Cubic([a, b, c, d])
                    };
                    match anchor.weighted {
                        true => own.add::<KIND, true>(rules, anchor, cubic),
                        false => own.add::<KIND, false>(rules, anchor, cubic),
                    }
                }
            }
            thread::sync_threads();
            done += len;
        }
        first += count;
    }

    let t = opaque(t);
    for i in 0..PIXELS {
        let (column, row) = pixel(t as usize, i);
        if tile.has(column, row) {
            let sum = sums.add(tile.first_sum as usize + row * *columns as usize + column);
            *sum =
                AlignedComplex((*sum).0 + times(own.sums[i], tile.phasor(tile.offset(relief, column, row))));
        }
    }
}
