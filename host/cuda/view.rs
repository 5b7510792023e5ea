//! Borrowed parts of a card's memory. They are to a buffer what slices are to a `Vec`, and like
//! slices they panic on a range out of bounds.
//!
//! A borrow lasts only until the work is queued. That is enough, because a stream does its work in
//! order, and an owner waits for the streams before it frees anything.

use super::device::Device;
use super::stream::Stream;
use crate::Result;
use bytemuck::Pod;
use cust::sys;
use std::marker::PhantomData;
use std::ops::Range;

/// Elements on a card, to read.
pub(crate) struct View<'a, T> {
    address: sys::CUdeviceptr,
    len: usize,
    device: &'a Device,
    elements: PhantomData<&'a [T]>,
}

impl<T> Clone for View<'_, T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for View<'_, T> {}

impl<'a, T> View<'a, T> {
    /// # Safety
    /// The card has `len` aligned elements at `address`. They stay there during `'a`, and then until
    /// the work that was queued on them is done.
    pub(super) unsafe fn new(device: &'a Device, address: sys::CUdeviceptr, len: usize) -> Self {
        Self { address, len, device, elements: PhantomData }
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        assert!(range.start <= range.end && range.end <= self.len, "{range:?} is outside 0..{}", self.len);
        Self { address: self.address + (range.start * size_of::<T>()) as u64, len: range.len(), ..self }
    }

    /// The same bytes as elements of another type. Panics unless they are aligned for it and make
    /// whole elements.
    pub fn cast<U>(self) -> View<'a, U> {
        let (Self { address, device, .. }, bytes) = (self, self.bytes());
        assert!(address.is_multiple_of(align_of::<U>() as u64) && bytes.is_multiple_of(size_of::<U>()));
        View { address, len: bytes / size_of::<U>(), device, elements: PhantomData }
    }

    pub(super) fn bytes(self) -> usize {
        self.len * size_of::<T>()
    }

    /// The address, for work on a stream of `device`. The memory's owner would not wait for any other.
    pub(super) fn address_on(self, device: &Device) -> sys::CUdeviceptr {
        assert!(self.device.is(device), "the memory and the stream belong to different devices");
        self.address
    }
}

impl<T: Pod> View<'_, T> {
    /// Copies the elements to `values`, of the same length, after what is queued, and waits.
    pub fn download(self, stream: &Stream, values: &mut [T]) -> Result<()> {
        assert_eq!(values.len(), self.len);
        let (from, to) = (self.address_on(stream.device()), values.as_mut_ptr().cast());
        // SAFETY: both sides have so many bytes, and `values` stays borrowed until the copy is done.
        copy_and_wait(stream, self.bytes(), |bytes, raw| unsafe {
            sys::cuMemcpyDtoHAsync_v2(to, from, bytes, raw)
        })
    }

    pub fn to_vec(self, stream: &Stream) -> Result<Vec<T>> {
        let mut values = bytemuck::zeroed_vec(self.len);
        self.download(stream, &mut values)?;
        Ok(values)
    }
}

/// Elements on a card, to read and write. No other view of them exists meanwhile.
pub(crate) struct ViewMut<'a, T>(View<'a, T>, PhantomData<&'a mut [T]>);

impl<'a, T> ViewMut<'a, T> {
    /// # Safety
    /// As for [`View::new`], and no other view of the elements is used during `'a`.
    pub(super) unsafe fn new(view: View<'a, T>) -> Self {
        Self(view, PhantomData)
    }

    pub fn len(&self) -> usize {
        self.0.len
    }

    pub fn view(&self) -> View<'_, T> {
        self.0
    }

    /// Lends the elements for a shorter time.
    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        ViewMut(self.0, PhantomData)
    }

    pub fn slice(self, range: Range<usize>) -> Self {
        Self(self.0.slice(range), PhantomData)
    }

    /// The first `len` elements, and the rest.
    pub fn split_at(self, len: usize) -> (Self, Self) {
        (Self(self.0.slice(0..len), PhantomData), Self(self.0.slice(len..self.0.len), PhantomData))
    }

    /// Removes the first `len` elements from this view, and returns them.
    pub fn take_front(&mut self, len: usize) -> Self {
        let (front, rest) = Self(self.0, PhantomData).split_at(len);
        *self = rest;
        front
    }

    /// As [`View::cast`].
    pub fn cast<U>(self) -> ViewMut<'a, U> {
        ViewMut(self.0.cast(), PhantomData)
    }

    /// The bare address, for a struct that goes to a kernel as [`WithViews::unborrowed`](super::WithViews::unborrowed).
    /// The host must not dereference it.
    pub fn into_raw(self) -> *mut T {
        self.0.address as *mut T
    }

    /// Queues the copying of other elements on the card, which are as many, to these.
    pub fn copy(&mut self, stream: &Stream, from: View<T>) -> Result<()> {
        assert_eq!(from.len, self.len());
        let ([to, from], bytes) =
            ([self.0.address_on(stream.device()), from.address_on(stream.device())], self.0.bytes());
        // SAFETY: both views have so many bytes, and one that may be written overlaps no other.
        stream.call(|raw| unsafe { sys::cuMemcpyDtoDAsync_v2(to, from, bytes, raw) })
    }

    /// Queues the zeroing of the elements.
    pub fn zero(&mut self, stream: &Stream) -> Result<()> {
        let (address, bytes) = (self.0.address_on(stream.device()), self.0.bytes());
        if bytes == 0 {
            return Ok(());
        }
        // SAFETY: the view has so many bytes.
        stream.call(|raw| unsafe { sys::cuMemsetD8Async(address, 0, bytes, raw) })
    }
}

impl<T: Pod> ViewMut<'_, T> {
    /// Copies `values`, of the same length, to the elements, after what is queued, and waits.
    pub fn upload(&mut self, stream: &Stream, values: &[T]) -> Result<()> {
        assert_eq!(values.len(), self.len());
        let (from, to) = (values.as_ptr().cast(), self.0.address_on(stream.device()));
        // SAFETY: both sides have so many bytes, and `values` stays borrowed until the copy is done.
        copy_and_wait(stream, self.0.bytes(), |bytes, raw| unsafe {
            sys::cuMemcpyHtoDAsync_v2(to, from, bytes, raw)
        })
    }
}

fn copy_and_wait(
    stream: &Stream,
    bytes: usize,
    copy: impl FnOnce(usize, sys::CUstream) -> sys::CUresult,
) -> Result<()> {
    if bytes == 0 {
        return Ok(());
    }
    stream.call(|raw| copy(bytes, raw))?;
    stream.synchronize()
}
