//! Page-locked host memory, which a card copies to and from at the speed of the bus.

use super::context::InContext;
use super::device::Device;
use super::pages::Pages;
use crate::Result;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::mem::ManuallyDrop;
use std::ops::{Deref, DerefMut};
use std::sync::atomic::Ordering;

/// A slice of `T` in page-locked host memory.
///
/// When it is dropped, its [`Device`] keeps the memory for the next one, up to 256 MiB in all.
pub struct Pinned<T> {
    pages: ManuallyDrop<InContext<Pages>>,
    bytes: usize,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Pod> Pinned<T> {
    /// At least one element, all zero. It is an [`Error::NoGpu`](crate::Error::NoGpu) if the driver
    /// cannot pin so much.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        Self::filled(device, len, false)
    }

    /// The same for a buffer that is always written before it is read. It may hold what an earlier one did,
    /// because clearing it would be a good part of a small job's time.
    pub(crate) fn for_staging(device: &Device, len: usize) -> Result<Self> {
        Self::filled(device, len, true)
    }

    fn filled(device: &Device, len: usize, keeps_old_bytes: bool) -> Result<Self> {
        let bytes = len.max(1).saturating_mul(size_of::<T>());
        let pages = device.take_pages(bytes.max(1))?;
        let written = pages.written.fetch_max(bytes, Ordering::Relaxed);
        let kept = if keeps_old_bytes { written.min(bytes) } else { 0 };
        // SAFETY: the block has at least so many bytes, and nothing else uses it.
        unsafe { pages.start().add(kept).write_bytes(0, bytes - kept) };
        Ok(Self { pages: ManuallyDrop::new(pages), bytes, device: device.clone(), element: PhantomData })
    }
}

impl<T: Pod> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        // SAFETY: so many bytes have been written, and this owns them.
        bytemuck::cast_slice(unsafe { std::slice::from_raw_parts(self.pages.start(), self.bytes) })
    }
}

impl<T: Pod> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as above.
        bytemuck::cast_slice_mut(unsafe { std::slice::from_raw_parts_mut(self.pages.start(), self.bytes) })
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        // SAFETY: nothing uses the field after this.
        self.device.return_pages(unsafe { ManuallyDrop::take(&mut self.pages) });
    }
}
