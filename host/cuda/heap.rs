//! Takes blocks of a card's memory from the driver and gives them back, or keeps them for the next job.

use super::context::{Context, InContext};
use super::driver::{check, failed};
use super::queues::Queue;
use crate::Result;
use cust::sys;
use std::collections::VecDeque;
use std::sync::atomic::AtomicUsize;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

/// The most that is kept, in bytes and as a share of the card. They are choices: room for a batch of a thousand small
/// scenes, and little beside a network that trains on the same card.
const MOST_KEPT_BYTES: usize = 1 << 30;
const KEPT_SHARE: usize = 16;

/// A larger block is not kept. Its job takes far longer than the driver does over it.
const LARGEST_KEPT_BYTES: usize = 1 << 28;

#[derive(Clone, Copy)]
pub(super) struct Block {
    pub address: sys::CUdeviceptr,
    pub bytes: usize,
}

pub(super) struct Heap {
    context: Arc<Context>,
    /// The queue on which memory is freed, if the card can free memory in a queue.
    freeing: Option<InContext<Queue>>,
    pub total_bytes: usize,
    /// What the results of finished jobs take.
    pub result_bytes: AtomicUsize,
    kept: Mutex<Kept>,
}

/// Blocks that nothing uses, from the oldest to the newest.
#[derive(Default)]
struct Kept {
    blocks: VecDeque<Block>,
    bytes: usize,
    most_bytes: usize,
}

impl Heap {
    pub fn new(context: &Arc<Context>, has_pools: bool, total_bytes: usize) -> Result<Self> {
        let freeing = has_pools.then(|| Queue::new(context)).transpose()?;
        Ok(Self {
            context: context.clone(),
            freeing,
            total_bytes,
            result_bytes: 0.into(),
            kept: Mutex::default(),
        })
    }

    fn kept(&self) -> MutexGuard<'_, Kept> {
        self.kept.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn start_keeping(&self) {
        self.kept().most_bytes = MOST_KEPT_BYTES.min(self.total_bytes / KEPT_SHARE);
    }

    pub fn free_bytes(&self) -> Result<usize> {
        let (free, _) = self.context.enter(|| cust::memory::mem_get_info().map_err(failed))?;
        Ok(free + self.kept().bytes)
    }

    /// The same for a job that can use at most so many bytes. Asking the driver would be a good part of a small job's time, so
    /// where buffers are kept, such a job is taken to have all the card.
    pub fn room_for(&self, wanted_bytes: usize) -> Result<usize> {
        let kept_bytes = self.kept().most_bytes;
        if wanted_bytes <= kept_bytes / 16 { Ok(self.total_bytes) } else { self.free_bytes() }
    }

    /// A block of at least so many bytes, which are not 0.
    pub fn take(&self, mut bytes: usize) -> Result<Block> {
        let mut kept = self.kept();
        if bytes <= LARGEST_KEPT_BYTES.min(kept.most_bytes) {
            // With eight sizes to an octave, jobs that differ a little use the same blocks.
            bytes = bytes.next_multiple_of((bytes.next_power_of_two() / 16).max(256));
            let found = kept.blocks.iter().rposition(|block| block.bytes == bytes);
            if let Some(block) = found.and_then(|i| kept.blocks.remove(i)) {
                kept.bytes -= bytes;
                return Ok(block);
            }
        }
        drop(kept);
        let mut address = 0;
        // SAFETY: the driver writes one address.
        self.with_room(|| unsafe { sys::cuMemAlloc_v2(&mut address, bytes) })?;
        Ok(Block { address, bytes })
    }

    /// Makes a call that allocates. If that fails, it gives back all that is kept, and tries again.
    pub fn with_room(&self, mut allocate: impl FnMut() -> sys::CUresult) -> Result<()> {
        let mut attempt = || self.context.enter(|| check(allocate()));
        attempt().or_else(|error| if self.trim(0) { attempt() } else { Err(error) })
    }

    /// # Safety
    /// The driver allocated the block on this card, and nothing uses it any more.
    pub unsafe fn give(&self, block: Block) {
        let mut kept = self.kept();
        let most_bytes = kept.most_bytes;
        if block.bytes > LARGEST_KEPT_BYTES.min(most_bytes) {
            drop(kept);
            return self.free(block);
        }
        kept.blocks.push_back(block);
        kept.bytes += block.bytes;
        drop(kept);
        self.trim(most_bytes);
    }

    /// Frees the oldest blocks until at most so many bytes are kept, and says whether there were any.
    fn trim(&self, most_bytes: usize) -> bool {
        let oldest = || {
            let mut kept = self.kept();
            let block = (kept.bytes > most_bytes).then(|| kept.blocks.pop_front())??;
            kept.bytes -= block.bytes;
            Some(block)
        };
        std::iter::from_fn(oldest).map(|block| self.free(block)).count() > 0
    }

    /// `cuMemFree` would wait for all the work in the context. `cuMemFreeAsync` takes memory from
    /// `cuMemAlloc` too, and the card has it back once the queue has been waited for.
    fn free(&self, Block { address, .. }: Block) {
        // SAFETY: only blocks that were given up come here.
        let _ = self.context.enter(|| unsafe {
            match &self.freeing {
                Some(queue) if check(sys::cuMemFreeAsync(address, queue.raw())).is_ok() => {
                    queue.synchronize()
                }
                _ => check(sys::cuMemFree_v2(address)),
            }
        });
    }
}

impl Drop for Heap {
    fn drop(&mut self) {
        self.trim(0);
    }
}
