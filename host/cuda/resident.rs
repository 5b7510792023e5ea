//! Memory on a card that lasts from one job to the next, and that Radiant can share with other users of CUDA.

use super::allocation::Allocation;
use super::device::Device;
use super::relay::Relay;
use super::stream::Stream;
use super::view::{View, ViewMut};
use crate::{Result, memory};
use bytemuck::Pod;
use cust::sys;
use rayon::prelude::*;
use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

/// Bytes on a card, which are a job's result or another library's loan. Clones share them.
///
/// Radiant has no work queued on them between its calls, so any stream may use them at once.
#[derive(Clone)]
pub struct Resident {
    memory: Arc<Memory>,
    address: sys::CUdeviceptr,
    bytes: usize,
}

struct Memory {
    device: Device,
    /// Whether another library has the address, and so may have work queued on the bytes.
    is_shared: AtomicBool,
    /// What this adds to the heap's `result_bytes`.
    counted_bytes: usize,
    _owner: Box<dyn Send + Sync>,
}

/// A stream for another library to make wait until an array of its own is ready, as DLPack's `stream` is.
pub struct Handover(Stream);

impl Handover {
    /// A stream with nothing in it.
    pub fn new(device: &Device) -> Result<Self> {
        Stream::new(&device.lane()).map(Self)
    }

    /// Its `CUstream`.
    pub fn stream(&self) -> Result<usize> {
        self.0.enter(|raw| Ok(raw as usize))
    }

    /// Waits for the stream, and borrows the array.
    ///
    /// # Safety
    /// The card has so many bytes at `address` in its primary context until `owner` is dropped. They are not written while
    /// a job reads them.
    pub unsafe fn borrow(
        self,
        address: u64,
        bytes: usize,
        owner: impl Send + Sync + 'static,
    ) -> Result<Resident> {
        // The lender has queued its wait since `stream` was called.
        self.stream().and_then(|_| self.0.synchronize())?;
        Ok(Resident::of(self.0.device(), address, bytes, 0, Box::new(owner)))
    }
}

impl Resident {
    /// Up to this size, one thread copies straight between the card and ordinary memory, and a result is put on the card without
    /// asking how full that is. It is a choice.
    #[doc(hidden)]
    pub const SMALL_BYTES: usize = 4 << 20;

    fn of(
        device: &Device,
        address: u64,
        bytes: usize,
        counted_bytes: usize,
        owner: Box<dyn Send + Sync>,
    ) -> Self {
        device.heap().result_bytes.fetch_add(counted_bytes, Ordering::Relaxed);
        let memory = Memory { device: device.clone(), is_shared: false.into(), counted_bytes, _owner: owner };
        Self { memory: Arc::new(memory), address, bytes }
    }

    /// Room for a result, holding whatever was there, if the card can spare it. Results get at most half of a card, and
    /// each at most half of what is free, so that jobs have room to work.
    pub(crate) fn for_result(device: &Device, bytes: usize) -> Result<Option<Self>> {
        let heap = device.heap();
        let fits = bytes.saturating_add(heap.result_bytes.load(Ordering::Relaxed)) <= heap.total_bytes / 2
            && (bytes <= Self::SMALL_BYTES || bytes <= heap.free_bytes()? / 2);
        let device = device.lane();
        let memory = fits.then(|| Allocation::new(&device, bytes).ok()).flatten();
        Ok(memory.map(|memory| Self::of(&device, memory.address(), bytes, bytes, Box::new(memory))))
    }

    /// A copy of some arrays of one card, one after another, if the card can spare the memory.
    pub fn joined(parts: &[Self]) -> Result<Option<Self>> {
        let Some(first) = parts.first() else { return Ok(None) };
        let Some(all) = Self::for_result(first.device(), parts.iter().map(Self::bytes).sum())? else {
            return Ok(None);
        };
        let stream = Stream::new(all.device())?;
        // SAFETY: nothing else has the new memory yet.
        let mut rest = unsafe { all.view_mut::<u8>(all.device()) };
        for part in parts {
            rest.take_front(part.bytes).copy(&stream, part.view(all.device())?)?;
        }
        stream.synchronize().map(|()| Some(all))
    }

    /// The card that has them.
    pub fn device(&self) -> &Device {
        &self.memory.device
    }

    /// How many there are.
    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Some of the same bytes. Panics on a range out of bounds.
    #[must_use]
    pub fn slice(&self, range: Range<usize>) -> Self {
        assert!(
            range.start <= range.end && range.end <= self.bytes,
            "{range:?} is outside 0..{}",
            self.bytes
        );
        Self { memory: self.memory.clone(), address: self.address + range.start as u64, bytes: range.len() }
    }

    /// Their address, for another library, which must keep a clone while it queues work on them. Radiant cannot know which
    /// streams that work is in. So from now on it waits for the whole context before it reads or frees them.
    pub fn share(&self) -> u64 {
        self.memory.is_shared.store(true, Ordering::Relaxed);
        self.address
    }

    /// A copy in host memory. Panics unless the bytes are whole, aligned elements.
    pub fn to_vec<T: Pod + Send + Sync>(&self) -> Result<Vec<T>> {
        let mut values = memory::zeros(self.bytes / size_of::<T>())?;
        self.download(&mut values).map(|()| values)
    }

    /// The same into a slice of their size.
    pub(crate) fn download<T: Pod + Send + Sync>(&self, values: &mut [T]) -> Result<()> {
        let stream = Stream::new(&self.device().lane())?;
        let all = self.view::<T>(stream.device())?;
        if self.bytes <= Self::SMALL_BYTES {
            return all.download(&stream, values);
        }
        let len = Relay::HALF_BYTES / size_of::<T>();
        let pieces =
            (0..all.len()).step_by(len).map(|start| vec![all.slice(start..all.len().min(start + len))]);
        memory::provide(values);
        Relay::new(&stream, self.bytes)?.receive(&stream, &Vec::from_iter(pieces), |piece, found| {
            let parts = values[piece * len..][..found.len()].par_chunks_mut(len / 16);
            parts.zip(found.par_chunks(len / 16)).for_each(|(part, found)| part.copy_from_slice(found));
            Ok(())
        })
    }

    /// The bytes, for the streams of any lane of their card. The caller waits for its work before it drops `self`.
    pub(crate) fn view<'a, T>(&'a self, device: &'a Device) -> Result<View<'a, T>> {
        self.memory.wait_for_others()?;
        // SAFETY: the memory lasts as long as `self`.
        Ok(unsafe { self.view_unordered(device) }.cast())
    }

    /// The same for writing.
    ///
    /// # Safety
    /// It is a new result, and no other view of these bytes is in use.
    pub(crate) unsafe fn view_mut<'a, T>(&'a self, device: &'a Device) -> ViewMut<'a, T> {
        // SAFETY: the caller vouches for it.
        unsafe { ViewMut::new(self.view_unordered(device)) }.cast()
    }

    unsafe fn view_unordered<'a>(&'a self, device: &'a Device) -> View<'a, u8> {
        assert_eq!(device.ordinal(), self.device().ordinal(), "the memory is on another card");
        // SAFETY: the lanes of a card share its context, which has so many bytes here.
        unsafe { View::new(device, self.address, self.bytes) }
    }
}

impl Memory {
    fn wait_for_others(&self) -> Result<()> {
        match self.is_shared.load(Ordering::Relaxed) {
            // SAFETY: the call has no arguments.
            true => self.device.call(|| unsafe { sys::cuCtxSynchronize() }),
            false => Ok(()),
        }
    }
}

impl Drop for Memory {
    fn drop(&mut self) {
        let _ = self.wait_for_others();
        self.device.heap().result_bytes.fetch_sub(self.counted_bytes, Ordering::Relaxed);
    }
}
