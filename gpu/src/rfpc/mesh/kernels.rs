//! The kernels that trace a body, for a task's echo or for its cross-section, and that cast its shadows on terrain.
//!
//! Many threads add to one sum. It is held in 64-bit integers, so that it does not depend on their order.

use super::body::CardBody;
use super::echo::{Profiles, PulseRadar, Rules, Stance};
use super::patch::Cursor;
use super::path::Path;
use super::radar::Plane;
use super::rcs::{FarRadar, Look, Received};
use super::{diffraction, optics};
use crate::math::{round_to_i64, times};
use crate::rfpc::array::CardArray;
use crate::rfpc::pair::{CardScene, PhaseCentre, Scatterer};
use crate::simt::{
    atomic_add_i64, atomic_or_u32, ballot, launch_bounds, opaque, shuffle_xor, sync_warp, WARP,
};
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use cuda_std::{kernel, shared_array, thread};
use glam::{DAffine3, DVec3};
use num_complex::Complex32;

/// Threads in a block of each kernel.
pub const THREADS: u32 = 128;
/// The sites that a thread takes for a cross-section, before it adds to the sums. It is tuned.
pub const THREAD_SITES: u32 = 16;

/// The sites of one launch.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sites {
    /// The number of the first.
    pub start: u32,
    /// That after the last.
    pub end: u32,
}

/// One launch of a kernel that adds to range profiles, and the memory that it works on.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Tracing {
    /// What decides the paths.
    pub rules: Rules,
    /// Where they go.
    pub profiles: Profiles,
    /// `pulse_count` pulses.
    pub apcs: *const PhaseCentre,
    /// The body at each of them.
    pub stances: *const Stance,
    /// As for [`PulseRadar::new`].
    pub grounds: CardArray<Plane>,
    /// A bit for each site from `first_masked` on, which is set if terrain hides it. Sites beyond them are lit.
    pub hidden: CardArray<u32>,
    /// Each node's frequency less the middle sample's, over the speed of light.
    pub nodes: CardArray<f32>,
    /// `grid[cell][re, im][node][pulse]`, which starts at zero.
    pub grid: *mut i64,
    /// Becomes 1 if a path is not finite.
    pub fault: *mut u32,
    /// What multiplies an amplitude before it is rounded.
    pub scale: f32,
    /// How many pulses there are.
    pub pulse_count: u32,
    /// See `hidden`.
    pub first_masked: u32,
}

macro_rules! echo_kernels {
    ($($(#[$doc:meta])* $name:ident: $tracer:path, of $cuts:ident, $blocks:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// Neighbouring threads take the same site at neighbouring pulses, so their rays stay together, and their
        /// sums lie side by side.
        ///
        /// # Safety
        /// `body` is as its `get` asks, and has the `sites`. The pointers of `scene` and `job` lead to what their fields
        /// say. There is a thread for each pulse and each site.
        #[kernel]
        pub unsafe fn $name(scene: CardScene, body: CardBody, job: Tracing, sites: Sites) {
            launch_bounds::<THREADS, $blocks>();
            let (body, number) = (body.get(), thread::block_idx_x() * THREADS + thread::thread_idx_x());
            let (pulse, site) = (number % job.pulse_count, sites.start + number / job.pulse_count);
            if site >= sites.end || job.is_hidden(site) {
                return;
            }
            let (apc, stance) = (&*job.apcs.add(pulse as usize), &*job.stances.add(pulse as usize));
            let take = |path: &Path, range_m: f64, amplitude| job.deposit(pulse, path, range_m - apc.reference_m, amplitude);
            let grounds = from_raw_parts(job.grounds.start, job.grounds.len);
            let mut radar = PulseRadar::new(scene.get(), &job.rules, (apc, stance), grounds, take);
            $tracer(&body, Cursor::new(body.$cuts, site).find(site), &mut radar);
        }
    )*};
}

echo_kernels! {
    /// Adds the paths that start at some patches to the range profiles of some pulses.
    mesh_echo_patches: optics::trace, of panels, 3;
    /// The same for broad patches.
    mesh_echo_broad_patches: optics::trace_broad, of broad_panels, 2;
    /// Adds the paths that some segments diffract to the range profiles of some pulses.
    mesh_echo_segments: diffraction::trace, of rims, 2;
}

impl Tracing {
    #[inline(always)]
    unsafe fn is_hidden(&self, site: u32) -> bool {
        let bit = (site - self.first_masked) as usize;
        bit / 32 < self.hidden.len && *self.hidden.start.add(bit / 32) >> (bit % 32) & 1 == 1
    }

    #[inline(always)]
    unsafe fn deposit(&self, pulse: u32, path: &Path, beyond_m: f64, amplitude: Complex32) {
        let ((cell, tuned), amplitude) = (self.profiles.place(path, beyond_m), amplitude * self.scale);
        let (pulses, nodes) = (self.pulse_count as usize, self.nodes.len);
        let (mut word, mut node) = (self.grid.add(2 * cell as usize * nodes * pulses + pulse as usize), 0);
        while node < nodes {
            let value = times(amplitude, tuned.at(*self.nodes.start.add(node)));
            if !(value.re + value.im).is_finite() {
                atomic_or_u32(self.fault, 1);
            }
            atomic_add_i64(word, round_to_i64(value.re));
            atomic_add_i64(word.add(nodes * pulses), round_to_i64(value.im));
            (word, node) = (word.wrapping_add(pulses), node + 1);
        }
    }
}

/// What is added up for one look.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Sums {
    /// `matrix[sent][received][re, im]`, scaled.
    pub matrix: [[[i64; 2]; 2]; 2],
    /// How many rays have been traced.
    pub rays: i64,
    /// How many warps had a sum that was not finite.
    pub faults: i64,
}

macro_rules! rcs_kernels {
    ($($(#[$doc:meta])* $name:ident: $tracer:path, of $cuts:ident, $blocks:literal;)*) => {$(
        $(#[$doc])*
        ///
        /// Neighbouring threads take neighbouring sites, so their rays stay together. A block's warps take turns, so that
        /// all have about as much to do.
        ///
        /// # Safety
        /// `body` is as its `get` asks, and has the `sites`. Each row of the grid has a look and its sums, and a thread
        /// for each [`THREAD_SITES`] sites.
        #[kernel]
        pub unsafe fn $name(body: CardBody, sites: Sites, waves_per_m: f64, scale: f32, looks: *const Look, sums: *mut Sums) {
            launch_bounds::<THREADS, $blocks>();
            let body = body.get();
            let mut site = sites.start + thread::block_idx_x() * THREADS * THREAD_SITES + thread::thread_idx_x();
            let sum = shared_array![Received; THREADS as usize].add(thread::thread_idx_x() as usize);
            sum.write(Received::default());
            let mut cursor = Cursor::new(body.$cuts, site.min(sites.end - 1));
            loop {
                if site < sites.end {
                    // The look is read again for each site, so that it takes no registers in between.
                    let look = &*looks.add(opaque(thread::block_idx_y()) as usize);
                    $tracer(&body, cursor.find(site), &mut FarRadar { look, waves_per_m, sum: &mut *sum });
                }
                sync_warp();
                site += THREADS;
                if (site - sites.start) % (THREADS * THREAD_SITES) < THREADS {
                    break;
                }
            }
            add_warp(&*sum, scale, sums.add(thread::block_idx_y() as usize));
        }
    )*};
}

rcs_kernels! {
    /// Adds the paths that start at some patches to the scattering matrices of some looks.
    mesh_rcs_patches: optics::trace, of panels, 4;
    /// The same for broad patches.
    mesh_rcs_broad_patches: optics::trace_broad, of broad_panels, 2;
    /// Adds the paths that some segments diffract to the scattering matrices of some looks.
    mesh_rcs_segments: diffraction::trace, of rims, 2;
}

/// Adds what all the warp's radars have received. Every lane calls it.
#[inline(always)]
unsafe fn add_warp(own: &Received, scale: f32, sums: *mut Sums) {
    if ballot(own.rays > 0) == 0 {
        return;
    }
    let is_first = thread::thread_idx_x().is_multiple_of(WARP);
    let (mut rays, mut all) = (own.rays, 0.0);
    for part in 0..8 {
        let element = own.matrix[part / 4][part / 2 % 2];
        let mut value = if part % 2 == 0 { element.re } else { element.im };
        for bit in 0..WARP.ilog2() {
            value += shuffle_xor(value, 1 << bit);
        }
        if is_first {
            atomic_add_i64(sums.cast::<i64>().add(part), round_to_i64(value * scale));
        }
        all += value;
    }
    for bit in 0..WARP.ilog2() {
        rays += shuffle_xor(rays, 1 << bit);
    }
    if is_first {
        atomic_add_i64(&raw mut (*sums).rays, rays as i64);
        if !all.is_finite() {
            atomic_add_i64(&raw mut (*sums).faults, 1);
        }
    }
}

/// An antenna, and where a body is meanwhile.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Shading {
    /// Takes the task's coordinates to the body's.
    pub to_body: DAffine3,
    /// In the body's coordinates.
    pub antenna: DVec3,
}

/// Clears the bit of each scatterer that a body hides, in the mask of each row of the grid.
///
/// # Safety
/// `body` is as its `get` asks. Each row of the grid has a shading, a thread for each scatterer and a mask with a bit
/// for each.
#[kernel]
pub unsafe fn mesh_shade(
    body: CardBody,
    shadings: *const Shading,
    scatterers: *const Scatterer,
    lit: *mut u32,
) {
    launch_bounds::<THREADS, 4>();
    let (slot, row) =
        (thread::block_idx_x() * THREADS + thread::thread_idx_x(), thread::block_idx_y() as usize);
    let words = (thread::grid_dim_x() * (THREADS / WARP)) as usize;
    let (word, Shading { to_body, antenna }) =
        (lit.add(row * words + (slot / WARP) as usize), *shadings.add(row));
    let is_lit = *word >> (slot % WARP) & 1 == 1
        && !body.get().hides(to_body.transform_point3((*scatterers.add(slot as usize)).position), antenna);
    let bits = ballot(is_lit);
    if slot % WARP == 0 {
        *word = bits;
    }
}
