//! The streams and the events that the library has on one card, so that it can wait for its own work and no other.

use super::context::{Context, InContext};
use super::driver::check;
use crate::Result;
use cust::sys;
use std::mem::ManuallyDrop;
use std::ops::Deref;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, Weak};

/// A stream of the driver. It neither waits for the legacy default stream nor holds that up.
///
/// `cust` drops the flag that asks for this, so this owns the raw handle.
pub(super) struct Queue(sys::CUstream);

// SAFETY: the driver's streams may be used from any thread, and from several at once.
unsafe impl Send for Queue {}
// SAFETY: as above.
unsafe impl Sync for Queue {}

impl Queue {
    pub fn new(context: &Arc<Context>) -> Result<InContext<Self>> {
        InContext::new(context, || {
            let (mut raw, flags) = (std::ptr::null_mut(), sys::CUstream_flags::CU_STREAM_NON_BLOCKING as u32);
            // SAFETY: the driver writes one handle.
            check(unsafe { sys::cuStreamCreate(&mut raw, flags) }).map(|()| Self(raw))
        })
    }

    pub fn raw(&self) -> sys::CUstream {
        self.0
    }

    /// Waits for everything queued. The context must be current.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        check(unsafe { sys::cuStreamSynchronize(self.raw()) })
    }
}

impl Drop for Queue {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner.
        unsafe { sys::cuStreamDestroy_v2(self.0) };
    }
}

/// An event of the driver. `cust`'s own is consumed by waiting for it, so this owns the raw handle.
pub(super) struct RawEvent(pub sys::CUevent);

// SAFETY: the driver's events may be used from any thread, and from several at once.
unsafe impl Send for RawEvent {}
// SAFETY: as above.
unsafe impl Sync for RawEvent {}

impl RawEvent {
    pub fn new(context: &Arc<Context>) -> Result<InContext<Self>> {
        InContext::new(context, || {
            let (mut raw, flags) = (std::ptr::null_mut(), sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32);
            // SAFETY: the driver writes one handle.
            check(unsafe { sys::cuEventCreate(&mut raw, flags) }).map(|()| Self(raw))
        })
    }
}

impl Drop for RawEvent {
    fn drop(&mut self) {
        // SAFETY: this is the handle's only owner, and the driver defers freeing a pending event.
        unsafe { sys::cuEventDestroy_v2(self.0) };
    }
}

/// Handles that nobody has, which are quicker to take again than to make.
pub(super) struct Idle<T>(Mutex<Vec<InContext<T>>>);

/// A handle that becomes idle when it is dropped.
pub(super) struct Loan<T> {
    handle: ManuallyDrop<InContext<T>>,
    idle: Arc<Idle<T>>,
}

impl<T> Idle<T> {
    pub fn new() -> Arc<Self> {
        Arc::new(Self(Mutex::default()))
    }

    /// An idle handle, or else a new one.
    pub fn lend(self: &Arc<Self>, make: impl FnOnce() -> Result<InContext<T>>) -> Result<Loan<T>> {
        let found = self.0.lock().unwrap_or_else(PoisonError::into_inner).pop();
        Ok(Loan { handle: ManuallyDrop::new(found.map_or_else(make, Ok)?), idle: self.clone() })
    }
}

impl<T> Deref for Loan<T> {
    type Target = T;

    fn deref(&self) -> &T {
        &self.handle
    }
}

impl<T> Drop for Loan<T> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        let handle = unsafe { ManuallyDrop::take(&mut self.handle) };
        self.idle.0.lock().unwrap_or_else(PoisonError::into_inner).push(handle);
    }
}

/// A queue that is in use. Its owner must wait for it before dropping it, and it is then idle.
pub(super) struct OpenQueue {
    queue: Loan<Queue>,
    /// How many calls have queued work, and how many of those are known to be done.
    queued: AtomicU64,
    done: AtomicU64,
}

impl OpenQueue {
    /// Has `work` queue something through the handle.
    pub fn add<T>(&self, work: impl FnOnce(sys::CUstream) -> T) -> T {
        let outcome = work(self.queue.raw());
        self.queued.fetch_add(1, Ordering::SeqCst);
        outcome
    }

    /// Waits for everything queued. The context must be current.
    pub fn synchronize(&self) -> Result<()> {
        let queued = self.queued.load(Ordering::SeqCst);
        if self.done.load(Ordering::SeqCst) < queued {
            self.queue.synchronize()?;
            self.done.fetch_max(queued, Ordering::SeqCst);
        }
        Ok(())
    }
}

/// Every queue of a lane that may have work in it.
#[derive(Default)]
pub(super) struct Queues(Mutex<Vec<Weak<OpenQueue>>>);

impl Queues {
    pub fn open(&self, queue: Loan<Queue>) -> Arc<OpenQueue> {
        let queue = Arc::new(OpenQueue { queue, queued: 0.into(), done: 0.into() });
        let mut queues = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        queues.retain(|queue| queue.strong_count() > 0);
        queues.push(Arc::downgrade(&queue));
        queue
    }

    /// Waits for each queue, even if another has failed. The context must be current.
    pub fn synchronize(&self) -> Result<()> {
        // A copy, so that no other thread is kept from the list during the wait.
        let queues = self.0.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let mut outcome = Ok(());
        for queue in queues.iter().filter_map(Weak::upgrade) {
            outcome = outcome.and(queue.synchronize());
        }
        outcome
    }
}
