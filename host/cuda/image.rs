//! Two-dimensional memory on a card: arrays and pitched buffers.

use super::allocation::Allocation;
use super::copy2d::{Memory, Side, Source, Target};
use super::device::Device;
use super::geometry::{Pitch, Size};
use super::view::{View, ViewMut};
use crate::Result;
use crate::error::require;
use bytemuck::Pod;
use cust::sys;
use std::marker::PhantomData;

/// A pixel of four 8-bit channels.
pub type Pixel = [u8; 4];

fn check_not_empty(size: Size) -> Result<()> {
    require!(size.width > 0 && size.height > 0, "an image of {size} has no pixels");
    Ok(())
}

/// A CUDA array of [`Pixel`]s: an image in the card's own layout, which only copies can reach.
///
/// When one is dropped, the driver waits for all the work in the card's primary context.
pub struct Array {
    raw: sys::CUarray,
    size: Size,
    device: Device,
}

// SAFETY: an array belongs to its context, not to the thread that made it.
unsafe impl Send for Array {}
// SAFETY: a shared reference only lets it be copied from.
unsafe impl Sync for Array {}

impl Array {
    /// An array that holds whatever was in its memory.
    pub fn new(device: &Device, size: Size) -> Result<Self> {
        Self::with_channels(device, size, 4)
    }

    fn with_channels(device: &Device, size: Size, channels: u32) -> Result<Self> {
        check_not_empty(size)?;
        let descriptor = sys::CUDA_ARRAY_DESCRIPTOR {
            Width: size.width as usize,
            Height: size.height as usize,
            Format: sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: channels,
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the driver reads the descriptor and writes one handle.
        device.call(|| unsafe { sys::cuArrayCreate_v2(&mut raw, &descriptor) })?;
        Ok(Self { raw, size, device: device.clone() })
    }

    /// Its size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// All of it, to copy from.
    pub fn source(&self) -> Source<'_, Pixel> {
        Source::new(self.whole())
    }

    /// All of it, to copy to.
    pub fn target(&mut self) -> Target<'_, Pixel> {
        Target::new(self.whole())
    }

    fn whole(&self) -> Side {
        Side::whole(Memory::Array(self.raw), self.size)
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.device.settle();
        // SAFETY: this is the handle's only owner, and no stream is still using it.
        let _ = self.device.call(|| unsafe { sys::cuArrayDestroy(self.raw) });
    }
}

/// A CUDA array of single bytes, which can hold a plane of video with any number of channels.
pub(crate) struct ByteArray(Array);

impl ByteArray {
    pub fn new(device: &Device, size: Size) -> Result<Self> {
        Array::with_channels(device, size, 1).map(Self)
    }

    pub fn source(&self) -> Source<'_, u8> {
        Source::new(self.0.whole())
    }

    pub fn target(&mut self) -> Target<'_, u8> {
        Target::new(self.0.whole())
    }
}

/// An image of `P` in a card's linear memory, with rows padded as the card likes them.
pub struct Pitched<P = Pixel> {
    memory: Allocation,
    size: Size,
    pitch: Pitch,
    pixel: PhantomData<P>,
}

impl<P: Pod> Pitched<P> {
    /// A buffer that holds whatever was in its memory.
    pub fn new(device: &Device, size: Size) -> Result<Self> {
        check_not_empty(size)?;
        let row_bytes = (size.width as usize).saturating_mul(size_of::<P>());
        let (memory, pitch) = Allocation::pitched(device, row_bytes, size.height as usize)?;
        Ok(Self { memory, size, pitch, pixel: PhantomData })
    }

    /// Its size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// The pitch that the driver chose.
    pub fn pitch(&self) -> Pitch {
        self.pitch
    }

    /// All of it, to copy from.
    pub fn source(&self) -> Source<'_, P> {
        Source::new(Side::whole(Memory::Device(self.memory.address(), self.pitch), self.size))
    }

    /// All of it, to copy to.
    pub fn target(&mut self) -> Target<'_, P> {
        Target::new(Side::whole(Memory::Device(self.memory.address(), self.pitch), self.size))
    }

    /// The bytes of all rows, with their padding. Every row is aligned to 16 bytes.
    pub(crate) fn view(&self) -> View<'_, u8> {
        let bytes = self.pitch.0 * self.size.height as usize;
        // SAFETY: the allocation has so many bytes, and waits for the streams before it is freed.
        unsafe { View::new(self.memory.device(), self.memory.address(), bytes) }
    }

    pub(crate) fn view_mut(&mut self) -> ViewMut<'_, u8> {
        // SAFETY: the image is borrowed exclusively.
        unsafe { ViewMut::new(self.view()) }
    }
}
