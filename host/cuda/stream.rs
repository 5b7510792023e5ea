//! Queues of work on a card, and the events that order one after another.

use super::device::Device;
use super::driver::check;
use super::queues::{Loan, OpenQueue, RawEvent};
use crate::Result;
use cust::sys;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// A queue of copies and launches, which run in order. Clones share it, and dropping one waits for it.
#[derive(Clone)]
pub(crate) struct Stream {
    queue: Arc<OpenQueue>,
    device: Device,
}

impl Stream {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { queue: device.open_queue()?, device: device.clone() })
    }

    pub fn device(&self) -> &Device {
        &self.device
    }

    /// Waits for everything queued, and reports a kernel that failed.
    pub fn synchronize(&self) -> Result<()> {
        self.device.enter(|| self.queue.synchronize())
    }

    /// Moves `event` to the present end of the queue.
    ///
    /// If the driver refuses, this waits for the queue before it returns the error. So in either case,
    /// all that was queued before this call is done once the event is reached.
    pub fn record(&self, event: &Event) -> Result<()> {
        event.is_recorded.store(true, Ordering::SeqCst);
        // SAFETY: both handles are alive.
        self.call(|raw| unsafe { sys::cuEventRecord(event.raw.0, raw) })
            .inspect_err(|_| drop(self.synchronize()))
    }

    /// Holds back what is queued next until `event` is reached.
    pub fn wait_for(&self, event: &Event) -> Result<()> {
        // SAFETY: both handles are alive.
        event
            .recorded()
            .map_or(Ok(()), |event| self.call(|raw| unsafe { sys::cuStreamWaitEvent(raw, event, 0) }))
    }

    /// Does `work` with the stream's handle, while its context is current.
    pub(super) fn enter<T>(&self, work: impl FnOnce(sys::CUstream) -> Result<T>) -> Result<T> {
        self.device.enter(|| self.queue.add(work))
    }

    /// The same for a single call into the driver.
    pub(super) fn call(&self, call: impl FnOnce(sys::CUstream) -> sys::CUresult) -> Result<()> {
        self.enter(|raw| check(call(raw)))
    }
}

impl Drop for Stream {
    fn drop(&mut self) {
        let _ = self.synchronize();
    }
}

/// A place in a stream. One that was never recorded counts as reached.
pub(crate) struct Event {
    raw: Loan<RawEvent>,
    is_recorded: AtomicBool,
    device: Device,
}

impl Event {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { raw: device.lend_event()?, is_recorded: false.into(), device: device.clone() })
    }

    /// Waits until its stream reaches it.
    pub fn synchronize(&self) -> Result<()> {
        // SAFETY: the handle is alive.
        self.recorded().map_or(Ok(()), |raw| self.device.call(|| unsafe { sys::cuEventSynchronize(raw) }))
    }

    fn recorded(&self) -> Option<sys::CUevent> {
        self.is_recorded.load(Ordering::SeqCst).then_some(self.raw.0)
    }
}
