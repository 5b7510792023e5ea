//! The owner of one block of a card's linear memory.

use super::device::Device;
use super::geometry::Pitch;
use super::heap::Block;
use crate::Result;
use cust::sys;

/// Bytes on a card, aligned to 256, that hold whatever was there. Dropping them waits for the
/// streams of their lane, and then gives them back to the card.
pub(super) struct Allocation {
    /// There is none if there are no bytes, which the driver refuses to allocate.
    block: Option<Block>,
    device: Device,
}

impl Allocation {
    pub fn new(device: &Device, bytes: usize) -> Result<Self> {
        let block = (bytes > 0).then(|| device.heap().take(bytes)).transpose()?;
        Ok(Self { block, device: device.clone() })
    }

    /// Rows that are padded as the card likes them, to a multiple of 16 bytes at least.
    pub fn pitched(device: &Device, row_bytes: usize, rows: usize) -> Result<(Self, Pitch)> {
        let (mut address, mut pitch) = (0, 0);
        // SAFETY: the driver writes one address and one size.
        let allocate = || unsafe { sys::cuMemAllocPitch_v2(&mut address, &mut pitch, row_bytes, rows, 16) };
        device.heap().with_room(allocate)?;
        Ok((
            Self { block: Some(Block { address, bytes: pitch * rows }), device: device.clone() },
            Pitch(pitch),
        ))
    }

    pub fn address(&self) -> sys::CUdeviceptr {
        self.block.map_or(0, |block| block.address)
    }

    pub fn device(&self) -> &Device {
        &self.device
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        if let Some(block) = self.block {
            self.device.settle();
            // SAFETY: this is the memory's only owner, and no stream is still using it.
            unsafe { self.device.heap().give(block) };
        }
    }
}
