//! Page-locked host memory, which a card copies to and from at the speed of the bus.

use super::Device;
use super::driver::failed;
use crate::Result;
use bytemuck::Pod;
use cust::memory::LockedBuffer;
use std::marker::PhantomData;
use std::ops::{Deref, DerefMut};

/// A slice of `T` in page-locked host memory.
pub struct Pinned<T> {
    bytes: LockedBuffer<u8>,
    device: Device,
    element: PhantomData<T>,
}

// SAFETY: it owns plain memory, as a `Vec` does.
unsafe impl<T: Send> Send for Pinned<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Pinned<T> {}

impl<T: Pod> Pinned<T> {
    /// At least one element, all zero.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        device.bind()?;
        let bytes = LockedBuffer::new(&0, len.max(1).saturating_mul(size_of::<T>())).map_err(failed)?;
        Ok(Self { bytes, device: device.clone(), element: PhantomData })
    }
}

impl<T: Pod> Deref for Pinned<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        bytemuck::cast_slice(&self.bytes)
    }
}

impl<T: Pod> DerefMut for Pinned<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        bytemuck::cast_slice_mut(&mut self.bytes)
    }
}

impl<T> Drop for Pinned<T> {
    fn drop(&mut self) {
        self.device.settle();
    }
}
