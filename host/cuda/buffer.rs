//! Linear memory on a card.

use super::allocation::Allocation;
use super::device::Device;
use super::stream::Stream;
use super::view::{View, ViewMut};
use crate::Result;
use bytemuck::Pod;
use std::marker::PhantomData;
use std::ops::Range;

/// An array of `T` in a card's memory, aligned to 256 bytes. It is reached through views.
pub(crate) struct Buffer<T> {
    memory: Allocation,
    len: usize,
    element: PhantomData<T>,
}

impl<T: Pod> Buffer<T> {
    /// Room for `len` elements, holding whatever was there.
    pub fn new(device: &Device, len: usize) -> Result<Self> {
        let memory = Allocation::new(device, len.saturating_mul(size_of::<T>()))?;
        Ok(Self { memory, len, element: PhantomData })
    }

    pub fn from_slice(stream: &Stream, values: &[T]) -> Result<Self> {
        let mut buffer = Self::new(stream.device(), values.len())?;
        buffer.view_mut().upload(stream, values)?;
        Ok(buffer)
    }

    /// The first `len` elements. If there are fewer, the buffer is replaced by a larger one, which holds whatever was
    /// there.
    pub fn at_least(&mut self, len: usize) -> Result<ViewMut<'_, T>> {
        if self.len < len {
            // The old memory is freed first. A little more is taken than is needed, so that growing is rare.
            *self = Self::new(self.memory.device(), 0)?;
            *self = Self::new(self.memory.device(), len + len / 16)?;
        }
        Ok(self.slice_mut(0..len))
    }

    pub fn len(&self) -> usize {
        self.len
    }

    pub fn view(&self) -> View<'_, T> {
        // SAFETY: the allocation has so many elements, and waits for the streams before it is freed.
        unsafe { View::new(self.memory.device(), self.memory.address(), self.len) }
    }

    pub fn view_mut(&mut self) -> ViewMut<'_, T> {
        // SAFETY: the buffer is borrowed exclusively.
        unsafe { ViewMut::new(self.view()) }
    }

    pub fn slice(&self, range: Range<usize>) -> View<'_, T> {
        self.view().slice(range)
    }

    pub fn slice_mut(&mut self, range: Range<usize>) -> ViewMut<'_, T> {
        self.view_mut().slice(range)
    }
}
