//! Two-dimensional memory on a card: arrays and pitched buffers.

use super::copy2d::{Memory, Source, Target, Window};
use super::driver::check;
use super::{Device, Pitch, Size};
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
        check_not_empty(size)?;
        device.bind()?;
        let descriptor = sys::CUDA_ARRAY_DESCRIPTOR {
            Width: size.width as usize,
            Height: size.height as usize,
            Format: sys::CUarray_format::CU_AD_FORMAT_UNSIGNED_INT8,
            NumChannels: 4,
        };
        let mut raw = std::ptr::null_mut();
        // SAFETY: the driver reads the descriptor and writes one handle.
        check(unsafe { sys::cuArrayCreate_v2(&mut raw, &descriptor) })?;
        Ok(Self { raw, size, device: device.clone() })
    }

    /// Its size.
    pub fn size(&self) -> Size {
        self.size
    }

    /// All of it, to copy from.
    pub fn source(&self) -> Source<'_, Pixel> {
        Source::new(Window::whole(Memory::Array(self.raw), self.size))
    }

    /// All of it, to copy to.
    pub fn target(&mut self) -> Target<'_, Pixel> {
        Target::new(Window::whole(Memory::Array(self.raw), self.size))
    }
}

impl Drop for Array {
    fn drop(&mut self) {
        self.device.settle();
        // SAFETY: this is the handle's only owner, and the card is idle.
        unsafe { sys::cuArrayDestroy(self.raw) };
    }
}

/// An image of `P` in a card's linear memory, with rows padded as the card likes them.
pub struct Pitched<P = Pixel> {
    address: sys::CUdeviceptr,
    size: Size,
    pitch: Pitch,
    device: Device,
    pixel: PhantomData<P>,
}

impl<P: Pod> Pitched<P> {
    /// A buffer that holds whatever was in its memory.
    pub fn new(device: &Device, size: Size) -> Result<Self> {
        check_not_empty(size)?;
        device.bind()?;
        let row_bytes = (size.width as usize).saturating_mul(size_of::<P>());
        let (mut address, mut pitch) = (0, 0);
        // SAFETY: the driver writes one address and one size.
        check(unsafe {
            sys::cuMemAllocPitch_v2(&mut address, &mut pitch, row_bytes, size.height as usize, 16)
        })?;
        Ok(Self { address, size, pitch: Pitch(pitch), device: device.clone(), pixel: PhantomData })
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
        Source::new(Window::whole(Memory::Device(self.address, self.pitch), self.size))
    }

    /// All of it, to copy to.
    pub fn target(&mut self) -> Target<'_, P> {
        Target::new(Window::whole(Memory::Device(self.address, self.pitch), self.size))
    }

    /// The address on the card, for a kernel that reads. Every row is aligned to 16 bytes.
    pub(crate) fn as_ptr(&self) -> *const P {
        self.address as *const P
    }

    /// The address on the card, for a kernel that writes.
    pub(crate) fn as_mut_ptr(&mut self) -> *mut P {
        self.address as *mut P
    }
}

impl<P> Drop for Pitched<P> {
    fn drop(&mut self) {
        self.device.settle();
        // SAFETY: this is the allocation's only owner, and the card is idle.
        unsafe { sys::cuMemFree_v2(self.address) };
    }
}
