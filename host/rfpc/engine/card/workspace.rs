//! One allocation on the card, from which each step takes the arrays that it needs.

use crate::Result;
use crate::cuda::{Buffer, Device, Stream, ViewMut};
use bytemuck::Pod;

/// Arrays start at multiples of this, as the driver's own allocations do.
const ALIGN_BYTES: usize = 256;

pub struct Workspace(Buffer<u8>);

impl Workspace {
    /// What aligning a step's arrays can waste. No step takes as many as 12.
    pub const SLACK_BYTES: usize = 12 * ALIGN_BYTES;

    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        Buffer::new(device, bytes).map(Self)
    }

    /// How many bytes the arrays of one arena may have together.
    pub fn usable_bytes(&self) -> usize {
        self.0.len() - Self::SLACK_BYTES
    }

    /// The whole workspace, which stays borrowed for as long as any array in it is used.
    pub fn arena(&mut self) -> Arena<'_> {
        Arena(self.0.view_mut())
    }
}

/// The part of a workspace that has not been handed out.
pub struct Arena<'a>(ViewMut<'a, u8>);

impl<'a> Arena<'a> {
    /// Lends what is left, which is free again once that loan ends.
    pub fn rest(&mut self) -> Arena<'_> {
        Arena(self.0.view_mut())
    }

    /// An array that holds whatever was there. Panics if there is no room.
    pub fn take<T>(&mut self, len: usize) -> ViewMut<'a, T> {
        let bytes = len * size_of::<T>();
        let padded = bytes.next_multiple_of(ALIGN_BYTES);
        assert!(padded <= self.0.len(), "the workspace is too small");
        self.0.take_front(padded).slice(0..bytes).cast()
    }

    /// An array that holds these values.
    pub fn copy<T: Pod>(&mut self, stream: &Stream, values: &[T]) -> Result<ViewMut<'a, T>> {
        let mut array = self.take(values.len());
        array.upload(stream, values).map(|()| array)
    }
}
