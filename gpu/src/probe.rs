//! A kernel that checks the toolchain and the driver, and is a small example to start from.

use crate::simt::{launch_bounds, shuffle_xor};
use cuda_std::{kernel, shared::dynamic_shared_mem, thread};

/// Threads in a block of [`probe`].
pub const THREADS: u32 = 256;

/// `data[i] = data[THREADS - 1 - (i ^ 1)]` within each block, with thread 0's value doubled
/// first: through dynamic shared memory, a barrier and a shuffle.
///
/// The same test stands on both sides of the barrier, which tempts an optimiser to copy the
/// barrier into each arm. A test checks that the PTX has just one.
///
/// # Safety
/// Each block has `THREADS` words of `data` and of dynamic shared memory, and one of `doubled`.
#[kernel]
pub unsafe fn probe(data: *mut u32, doubled: *mut u32) {
    launch_bounds::<THREADS, 1>();
    let t = thread::thread_idx_x();
    let word = data.add((thread::block_idx_x() * THREADS + t) as usize);
    let tile = dynamic_shared_mem::<u32>();
    *tile.add(t as usize) = *word;
    if t == 0 {
        tile.write_volatile(2 * *word);
    }
    thread::sync_threads();
    if t == 0 {
        *doubled.add(thread::block_idx_x() as usize) = *tile;
    }
    *word = shuffle_xor(*tile.add((THREADS - 1 - t) as usize), 1);
}
