//! The steady heat equation: conjugate gradients, preconditioned by multigrid.
//!
//! The solver is a sequence of [`Pass`]es over grids. Each is a struct of parameters and one
//! function of a position. On the GPU a thread calls that function, and on the CPU a loop does,
//! so there is one text of the maths for both.
//!
//! The plate is a regular grid, and has `plate`, `coarsen` and `cycle`. A scene is a [`network`].

pub mod coarsen;
pub mod cycle;
mod grid;
pub mod krylov;
pub mod network;
mod pass;
pub mod plate;

pub use grid::{Array, Grid, Level, Weights};
pub use pass::{Pass, Staged, Tally};

use crate::simt::launch_bounds;
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};

/// Threads in a block. They lie along a row.
pub const THREADS: u32 = 256;

/// A pass that has a kernel.
pub trait Compiled: Pass {
    /// The kernel's name in the PTX.
    const NAME: &'static str;
    /// The kernel.
    const KERNEL: unsafe extern "C" fn(Self, *mut Tally);
}

/// Blocks stride over the extent, so a grid of any size covers it. Tallies meet in a tree in
/// shared memory, and each block writes one: without atomics, a run repeats to the bit.
#[inline(always)]
unsafe fn run<P: Pass>(pass: P, tallies: *mut Tally) {
    let [columns, rows] = pass.extent();
    let lane = thread::thread_idx_x() as usize;
    let mut tally = Tally::NONE;
    let mut row = thread::block_idx_y() as isize;
    while row < rows {
        let mut column = (thread::block_idx_x() * THREADS) as isize + lane as isize;
        while column < columns {
            tally = tally.and(pass.at(column, row));
            column += (thread::grid_dim_x() * THREADS) as isize;
        }
        row += thread::grid_dim_y() as isize;
    }
    if P::TALLIES {
        let tree = dynamic_shared_mem::<Tally>();
        *tree.add(lane) = tally;
        for level in 1..=THREADS.ilog2() {
            let half = THREADS as usize >> level;
            thread::sync_threads();
            if lane < half {
                tally = tally.and(*tree.add(lane + half));
                *tree.add(lane) = tally;
            }
        }
        if lane == 0 {
            *tallies.add((thread::block_idx_y() * thread::grid_dim_x() + thread::block_idx_x()) as usize) =
                tally;
        }
    }
}

macro_rules! kernels {
    ($($name:ident: $pass:ty,)*) => {$(
        /// Runs its pass over the whole extent.
        ///
        /// # Safety
        /// As for [`Pass::at`], with blocks of [`THREADS`]. If the pass tallies, each block has one
        /// element of `tallies`, and `THREADS` of dynamic shared memory.
        #[kernel]
        pub unsafe fn $name(pass: $pass, tallies: *mut Tally) {
            launch_bounds::<THREADS, 1>();
            run(pass, tallies);
        }

        #[cfg(not(target_os = "cuda"))]
        impl Compiled for $pass {
            const NAME: &'static str = stringify!($name);
            const KERNEL: unsafe extern "C" fn(Self, *mut Tally) = $name;
        }
    )*};
}

kernels! {
    steady_plate: plate::AssemblePlate,
    steady_plate_export: plate::ExportPlate,
    steady_weigh_5: coarsen::Weigh<false>,
    steady_weigh_9: coarsen::Weigh<true>,
    steady_project_5: coarsen::Project<false>,
    steady_project_9: coarsen::Project<true>,
    steady_first_black: cycle::FirstBlack,
    steady_red: cycle::Red,
    steady_black: cycle::Black,
    steady_first_across: cycle::FirstAcross,
    steady_first_down: cycle::FirstDown,
    steady_first_corner: cycle::FirstCorner,
    steady_centre: cycle::Centre,
    steady_corner: cycle::Corner,
    steady_down: cycle::Down,
    steady_across: cycle::Across,
    steady_restrict_5: cycle::Restrict<false>,
    steady_restrict_9: cycle::Restrict<true>,
    steady_prolong: cycle::Prolong,
    steady_residual: krylov::Residual,
    steady_align: krylov::Align,
    steady_turn: krylov::Turn,
    steady_curvature: krylov::Curvature,
    steady_advance: krylov::Advance,
    network_connect: network::prisms::Connect,
    network_anchor: network::prisms::Anchor,
    network_fill: network::prisms::Fill,
    network_interpolate: network::prisms::Interpolate,
    network_load: network::prisms::Load,
    network_stored: network::prisms::Stored,
    network_scatter: network::prisms::Scatter,
    network_hold: network::prisms::Hold,
    network_gather: network::prisms::Gather,
    network_react: network::prisms::React,
    network_free: network::pairing::Free,
    network_propose: network::pairing::Propose,
    network_accept: network::pairing::Accept,
    network_count: network::pairing::Count,
    network_number: network::pairing::Number,
    network_merge: network::pairing::Merge,
    network_residual: network::cycle::Residual,
    network_curvature: network::cycle::Curvature,
    network_invert: network::cycle::Invert,
    network_first_sweep: network::cycle::FirstSweep,
    network_sweep: network::cycle::Sweep,
    network_defect: network::cycle::Defect,
    network_restrict: network::cycle::Restrict,
    network_prolong: network::cycle::Prolong,
}
