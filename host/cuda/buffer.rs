//! Linear memory on a card.

use super::driver::{check, failed};
use super::{Device, Stream};
use crate::Result;
use bytemuck::Pod;
use cust::memory::DeviceBuffer;
use cust::sys;
use std::marker::PhantomData;
use std::ops::Range;

/// An array of `T` in a card's memory, aligned to 256 bytes.
///
/// Like a slice, it panics on a range out of bounds.
pub(crate) struct Buffer<T> {
    bytes: DeviceBuffer<u8>,
    device: Device,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Room for `len` elements, holding whatever was there.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        device.bind()?;
        // SAFETY: any bits are a valid `T`.
        let bytes = unsafe { DeviceBuffer::uninitialized(len.saturating_mul(size_of::<T>())) };
        Ok(Self { bytes: bytes.map_err(failed)?, device: device.clone(), element: PhantomData })
    }

    pub fn from_slice(stream: &Stream, values: &[T]) -> Result<Self> {
        let mut buffer = Self::new(stream.device(), values.len())?;
        buffer.upload(stream, 0, values)?;
        Ok(buffer)
    }

    pub fn len(&self) -> usize {
        self.bytes.len() / size_of::<T>()
    }

    /// The address on the card, for a kernel that reads. The host must not dereference it.
    pub fn as_ptr(&self) -> *const T {
        self.bytes.as_device_ptr().as_raw() as *const T
    }

    /// The address on the card, for a kernel that writes. The host must not dereference it.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.as_ptr().cast_mut()
    }

    pub fn as_slice(&mut self) -> DeviceSlice<'_, T> {
        DeviceSlice { address: self.as_mut_ptr(), len: self.len(), memory: PhantomData }
    }

    /// Queues the zeroing of `range`.
    pub fn zero(&mut self, stream: &Stream, range: Range<usize>) -> Result<()> {
        let Some((address, bytes)) = self.span(range) else { return Ok(()) };
        // SAFETY: the span is inside the buffer, which waits for the card before it is freed.
        check(unsafe { sys::cuMemsetD8Async(address, 0, bytes, stream.bound()?.as_inner()) })
    }

    /// Copies `values` to the elements from `start` on, after what is queued, and waits.
    pub fn upload(&mut self, stream: &Stream, start: usize, values: &[T]) -> Result<()> {
        let Some((address, bytes)) = self.span(start..start + values.len()) else { return Ok(()) };
        let raw = stream.bound()?.as_inner();
        // SAFETY: the span is inside the buffer, and `values` outlives the wait below.
        check(unsafe { sys::cuMemcpyHtoDAsync_v2(address, values.as_ptr().cast(), bytes, raw) })?;
        stream.synchronize()
    }

    /// Queues a copy of `values` to the elements from `start` on, and does not wait.
    pub fn send(&mut self, stream: &Stream, start: usize, values: Vec<T>) -> Result<()> {
        let Some((address, bytes)) = self.span(start..start + values.len()) else { return Ok(()) };
        let raw = stream.bound()?.as_inner();
        // SAFETY: the span is inside the buffer. A `Vec` is pageable memory, which the driver has
        // finished reading when the call returns.
        check(unsafe { sys::cuMemcpyHtoDAsync_v2(address, values.as_ptr().cast(), bytes, raw) })
    }

    /// Fills `values` from the elements from `start` on, after what is queued, and waits.
    pub fn download(&self, stream: &Stream, start: usize, values: &mut [T]) -> Result<()> {
        let Some((address, bytes)) = self.span(start..start + values.len()) else { return Ok(()) };
        let raw = stream.bound()?.as_inner();
        // SAFETY: the span is inside the buffer, and `values` outlives the wait below.
        check(unsafe { sys::cuMemcpyDtoHAsync_v2(values.as_mut_ptr().cast(), address, bytes, raw) })?;
        stream.synchronize()
    }

    pub fn to_vec(&self, stream: &Stream) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.len());
        self.download(stream, 0, &mut values)?;
        Ok(values)
    }

    /// The address and the size in bytes of a range, unless it is empty.
    pub(super) fn span(&self, range: Range<usize>) -> Option<(u64, usize)> {
        assert!(range.end <= self.len(), "{range:?} is outside a buffer of {}", self.len());
        let address = self.as_ptr().wrapping_add(range.start) as u64;
        (!range.is_empty()).then(|| (address, range.len() * size_of::<T>()))
    }
}

impl<T> Drop for Buffer<T> {
    fn drop(&mut self) {
        self.device.settle();
    }
}

/// Memory on a card, lent by its owner for a kernel to write.
pub(crate) struct DeviceSlice<'a, T> {
    pub(super) address: *mut T,
    pub(super) len: usize,
    pub(super) memory: PhantomData<&'a mut [T]>,
}

impl<T> DeviceSlice<'_, T> {
    pub fn len(&self) -> usize {
        self.len
    }

    /// The address on the card. The host must not dereference it.
    pub fn as_mut_ptr(&mut self) -> *mut T {
        self.address
    }
}
