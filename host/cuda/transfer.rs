//! Small copies to and from a card that the host does not wait for.
//!
//! A queued copy may touch host memory at any time until its stream has passed it. CUDA promises no
//! more for pageable memory ("API synchronization behavior", in the driver's manual). So these copies
//! go through pinned memory of their own, which the host touches only where no copy is under way.

use super::pinned::Pinned;
use super::stream::{Event, Stream};
use super::view::{View, ViewMut};
use crate::{Error, Result};
use bytemuck::Pod;
use cust::sys;
use std::marker::PhantomData;

/// The first size of a [`Readback`]. It holds four words for each pulse of an azimuth block.
pub(super) const READBACK_BYTES: usize = 1 << 16;

/// The first size of an [`Outbox`]. It holds four words for each pulse of 16 azimuth blocks.
const OUTBOX_BYTES: usize = 1 << 20;

/// Pinned bytes that one stream copies to or from.
struct Staging {
    stream: Stream,
    bytes: Pinned<u8>,
    /// Where the bytes start. Going through `bytes` would borrow those that a copy is using.
    start: *mut u8,
    capacity: usize,
    /// Reached once every copy that was queued is done.
    copied: Event,
}

// SAFETY: `start` points into `bytes`, which may move between threads.
unsafe impl Send for Staging {}

impl Staging {
    fn new(stream: &Stream, capacity: usize) -> Result<Self> {
        let (mut bytes, copied) =
            (Pinned::for_staging(stream.device(), capacity)?, Event::new(stream.device())?);
        Ok(Self { stream: stream.clone(), start: bytes.as_mut_ptr(), bytes, capacity, copied })
    }

    /// Waits until no copy uses the bytes, and makes sure that there are at least `needed`.
    fn clear(&mut self, needed: usize) -> Result<()> {
        self.copied.synchronize()?;
        if needed > self.capacity {
            let capacity = needed.next_power_of_two();
            self.bytes = Pinned::new(self.stream.device(), capacity).map_err(Error::under_way)?;
            (self.start, self.capacity) = (self.bytes.as_mut_ptr(), capacity);
        }
        Ok(())
    }

    /// Queues a copy, and moves `copied` behind it.
    fn queue(&mut self, copy: impl FnOnce(sys::CUstream) -> sys::CUresult) -> Result<()> {
        self.stream.call(copy)?;
        self.stream.record(&self.copied)
    }
}

/// Sends values to the card through a ring of pinned memory. It waits only when the ring wraps, and
/// then only for its own latest copy.
pub(crate) struct Outbox {
    staging: Staging,
    /// The bytes that copies may still be reading.
    used: usize,
}

impl Outbox {
    pub fn new(stream: &Stream) -> Result<Self> {
        Ok(Self { staging: Staging::new(stream, OUTBOX_BYTES)?, used: 0 })
    }

    /// Queues a copy of `values` to a view of the same length.
    pub fn send<T: Pod>(&mut self, values: &[T], to: ViewMut<T>) -> Result<()> {
        assert_eq!(values.len(), to.len());
        let (to, bytes) = (to.view().address_on(self.staging.stream.device()), size_of_val(values));
        if bytes > self.staging.capacity - self.used {
            // With room for two, a copy seldom has to wait for the one just before it.
            self.staging.clear(2 * bytes)?;
            self.used = 0;
        }
        let from = self.staging.start.wrapping_add(self.used);
        self.used += bytes;
        // SAFETY: the ring has so many bytes at `from`, which no queued copy reads.
        unsafe { from.copy_from_nonoverlapping(values.as_ptr().cast(), bytes) };
        // SAFETY: both sides have so many bytes, and the ring leaves its own alone until it is cleared.
        self.staging.queue(|raw| unsafe { sys::cuMemcpyHtoDAsync_v2(to, from.cast(), bytes, raw) })
    }
}

/// Reads a result back while the card goes on with what is queued behind it.
pub(crate) struct Readback(Staging);

impl Readback {
    pub fn new(stream: &Stream) -> Result<Self> {
        Staging::new(stream, READBACK_BYTES).map(Self)
    }

    /// Queues a copy of a view.
    pub fn start<T: Pod>(&mut self, from: View<T>) -> Result<Arriving<'_, T>> {
        let (from, bytes) = (from.address_on(self.0.stream.device()), from.bytes());
        self.0.clear(bytes)?;
        let to = self.0.start.cast();
        // SAFETY: both sides have so many bytes, and the host reads its own only after `copied`.
        self.0.queue(|raw| unsafe { sys::cuMemcpyDtoHAsync_v2(to, from, bytes, raw) })?;
        Ok(Arriving { staging: &self.0, bytes, element: PhantomData })
    }
}

/// Elements on their way from the card.
pub(crate) struct Arriving<'a, T> {
    staging: &'a Staging,
    bytes: usize,
    element: PhantomData<T>,
}

impl<'a, T: Pod> Arriving<'a, T> {
    pub fn wait(self) -> Result<&'a [T]> {
        self.staging.copied.synchronize()?;
        Ok(bytemuck::cast_slice(&self.staging.bytes[..self.bytes]))
    }
}
