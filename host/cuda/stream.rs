//! Queues of work on a card, and the events that order one after another.

use super::Device;
use super::driver::{check, failed};
use crate::Result;
use cust::stream::StreamFlags;
use cust::sys;

/// A queue of copies and launches, which run in order.
pub(crate) struct Stream {
    raw: cust::stream::Stream,
    device: Device,
}

// SAFETY: the driver's streams may be used from any thread, and from several at once.
unsafe impl Send for Stream {}
// SAFETY: as above.
unsafe impl Sync for Stream {}

impl Stream {
    pub fn new(device: &Device) -> Result<Self> {
        device.bind()?;
        let raw = cust::stream::Stream::new(StreamFlags::DEFAULT, None).map_err(failed)?;
        Ok(Self { raw, device: device.clone() })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for everything queued, and reports a kernel that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.bound()?.synchronize().map_err(failed)
    }

    /// Moves `event` to the present end of the queue.
    pub fn record(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        check(unsafe { sys::cuEventRecord(event.raw, self.bound()?.as_inner()) })
    }

    /// Holds back what is queued next until `event` is reached.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        check(unsafe { sys::cuStreamWaitEvent(self.bound()?.as_inner(), event.raw, 0) })
    }

    /// The stream, with its card bound to this thread.
    pub(super) fn bound(&self) -> Result<&cust::stream::Stream> {
        self.device.bind()?;
        Ok(&self.raw)
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.synchronize();
    }
}

/// A place in a stream. One that was never recorded counts as reached.
///
/// `cust`'s own event is consumed by waiting for it, so this owns the raw handle.
pub(crate) struct Event {
    raw: sys::CUevent,
    device: Device,
}

// SAFETY: the driver's events may be used from any thread, and from several at once.
unsafe impl Send for Event {}
// SAFETY: as above.
unsafe impl Sync for Event {}

impl Event {
    pub fn new(device: &Device) -> Result<Self> {
        device.bind()?;
        let mut raw = std::ptr::null_mut();
        // SAFETY: the driver writes one handle.
        check(unsafe { sys::cuEventCreate(&mut raw, sys::CUevent_flags::CU_EVENT_DISABLE_TIMING as u32) })?;
        Ok(Self { raw, device: device.clone() })
    }

    /// Waits until its stream reaches it.
    pub fn synchronize(&self) -> Result<()> {
        self.device.bind()?;
        // SAFETY: the handle is alive.
        check(unsafe { sys::cuEventSynchronize(self.raw) })
    }
}

impl Drop for Event {
    fn drop(&mut self) {
        let _ = self.device.bind();
        // SAFETY: this is the handle's only owner, and the driver defers freeing a pending event.
        unsafe { sys::cuEventDestroy_v2(self.raw) };
    }
}
