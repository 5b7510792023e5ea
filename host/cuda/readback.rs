//! Reads a result back while the card goes on with what is queued behind it.

use super::driver::check;
use super::{Buffer, Device, Event, Pinned, Stream};
use crate::Result;
use bytemuck::Pod;
use cust::sys;
use std::ops::Range;

pub(crate) struct Readback {
    bytes: Pinned<u8>,
    len: usize,
    copied: Event,
}

impl Readback {
    pub fn new(device: &Device) -> Result<Self> {
        Ok(Self { bytes: Pinned::new(device, 1 << 16)?, len: 0, copied: Event::new(device)? })
    }

    /// Queues a copy of a buffer's `range`, in place of any earlier one.
    pub fn start<T: Pod>(&mut self, stream: &Stream, buffer: &Buffer<T>, range: Range<usize>) -> Result<()> {
        self.wait()?;
        let (address, len) = buffer.span(range).unwrap_or_default();
        if len > self.bytes.len() {
            self.bytes = Pinned::new(stream.device(), len)?;
        }
        self.len = len;
        let (to, raw) = (self.bytes.as_mut_ptr().cast(), stream.bound()?.as_inner());
        // SAFETY: both ranges are in bounds, and both owners wait for the card before they free
        // anything. The bytes are read only after `copied`.
        check(unsafe { sys::cuMemcpyDtoHAsync_v2(to, address, len, raw) })?;
        stream.record(&self.copied)
    }

    /// Waits for the copy. Its bytes are aligned to a page.
    pub fn wait(&mut self) -> Result<&[u8]> {
        self.copied.synchronize()?;
        Ok(&self.bytes[..self.len])
    }
}
