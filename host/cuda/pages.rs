//! Blocks of pinned host memory, and the spare ones that are kept for reuse.
//!
//! The driver frees pinned memory only after all the work in the context is done, other people's
//! included. So a block that is no longer needed is kept for the next job.

use super::context::{Context, InContext};
use super::driver::{check, latest_failure};
use crate::{Error, Result};
use cust::sys;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, PoisonError};

/// The most spare memory that a card keeps pinned. It is a choice: room for the buffers of an echo
/// (49 MiB) and an image (32 MiB) several times over, and little beside a machine's memory.
const MOST_SPARE_BYTES: usize = 256 << 20;

/// Whole pages of pinned memory.
pub(super) struct Pages {
    start: *mut u8,
    bytes: usize,
    /// How many of its first bytes have been written. The others must not be read.
    pub written: AtomicUsize,
}

// SAFETY: it owns plain memory, as a `Vec` does.
unsafe impl Send for Pages {}
// SAFETY: as above.
unsafe impl Sync for Pages {}

impl Pages {
    /// The context must be current.
    fn new(bytes: usize) -> Result<Self> {
        let mut start = std::ptr::null_mut();
        // SAFETY: the driver writes one address.
        check(unsafe { sys::cuMemAllocHost_v2(&mut start, bytes) }).map_err(|_| {
            Error::NoGpu(format!("the driver cannot pin {bytes} bytes of host memory: {}", latest_failure()))
        })?;
        Ok(Self { start: start.cast(), bytes, written: AtomicUsize::new(0) })
    }

    pub fn start(&self) -> *mut u8 {
        self.start
    }
}

impl Drop for Pages {
    fn drop(&mut self) {
        // SAFETY: this is the memory's only owner, and the driver waits for any copy that uses it.
        unsafe { sys::cuMemFreeHost(self.start.cast()) };
    }
}

/// The blocks that nothing uses, from the oldest to the newest.
#[derive(Default)]
pub(super) struct SparePages(Mutex<VecDeque<InContext<Pages>>>);

impl SparePages {
    /// A block of at least `bytes`, holding whatever was there. It is a spare one if that wastes no
    /// more than half of it.
    pub fn take(&self, context: &Arc<Context>, bytes: usize) -> Result<InContext<Pages>> {
        let mut spare = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let suitable =
            (0..spare.len()).filter(|&i| (bytes..=bytes.saturating_mul(2)).contains(&spare[i].bytes));
        let found = suitable.min_by_key(|&i| spare[i].bytes).and_then(|i| spare.remove(i));
        drop(spare);
        found.map_or_else(|| InContext::new(context, || Pages::new(bytes)), Ok)
    }

    /// Keeps a block that no copy is using, and frees the oldest ones if there are then too many.
    pub fn keep(&self, pages: InContext<Pages>) {
        if pages.bytes > MOST_SPARE_BYTES {
            return;
        }
        // These are freed after the lock is released, because freeing may wait.
        let mut surplus = Vec::new();
        let mut spare = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        spare.push_back(pages);
        while spare.iter().map(|pages| pages.bytes).sum::<usize>() > MOST_SPARE_BYTES {
            surplus.extend(spare.pop_front());
        }
    }
}
