//! A card: its context, its limits and the kernels loaded on it.

use super::driver::{self, check, failed};
use super::module::Modules;
use crate::{Error, Result};
use cust::context::{Context, CurrentContext};
use cust::device::DeviceAttribute;
use cust::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
};
use std::fmt;
use std::sync::Arc;

/// The compute capability that the PTX is written for.
const OLDEST_CARD: (u32, u32) = (7, 5);

/// An open CUDA card. Clones share it.
#[derive(Clone)]
pub struct Device(Arc<Card>);

struct Card {
    ordinal: u32,
    name: String,
    limits: Limits,
    // Before `context`, so that modules are unloaded while it lives.
    modules: Modules,
    context: Context,
}

/// What a card can do.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Limits {
    pub compute_capability: (u32, u32),
    pub multiprocessors: u32,
    /// The most dynamic shared memory that a block can ask for.
    pub shared_bytes_per_block: u32,
    /// Whether it takes [`Shape::cooperative`](super::Shape::cooperative) launches.
    pub cooperative: bool,
}

impl Device {
    /// How many cards the driver sees.
    pub fn count() -> Result<u32> {
        driver::start()?;
        cust::device::Device::num_devices().map_err(failed)
    }

    /// Opens a card, counting from 0.
    pub fn open(ordinal: u32) -> Result<Self> {
        let count = Self::count()?;
        if ordinal >= count {
            return Err(Error::NoGpu(format!(
                "there is no card {ordinal}: the driver sees {count}, numbered from 0"
            )));
        }
        let card = cust::device::Device::get_device(ordinal).map_err(failed)?;
        let name = card.name().map_err(failed)?;
        let get = |attribute| card.get_attribute(attribute).map(|v| v as u32).map_err(failed);
        let (major, minor) =
            (get(DeviceAttribute::ComputeCapabilityMajor)?, get(DeviceAttribute::ComputeCapabilityMinor)?);
        if (major, minor) < OLDEST_CARD {
            let (oldest_major, oldest_minor) = OLDEST_CARD;
            return Err(Error::NoGpu(format!(
                "{name} has compute capability {major}.{minor}, and the kernels need {oldest_major}.{oldest_minor}"
            )));
        }
        let get_raw = |attribute| {
            let mut value = 0;
            // SAFETY: the driver writes one integer.
            check(unsafe { cust::sys::cuDeviceGetAttribute(&mut value, attribute, card.as_raw()) })
                .map(|()| value as u32)
        };
        let limits = Limits {
            compute_capability: (major, minor),
            multiprocessors: get(DeviceAttribute::MultiprocessorCount)?,
            shared_bytes_per_block: get_raw(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            cooperative: get_raw(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        };
        let context = Context::new(card).map_err(failed)?;
        Ok(Self(Arc::new(Card { ordinal, name, limits, modules: Modules::default(), context })))
    }

    /// The card's name, as "NVIDIA H100 80GB HBM3".
    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub(crate) fn ordinal(&self) -> u32 {
        self.0.ordinal
    }

    pub(crate) fn limits(&self) -> Limits {
        self.0.limits
    }

    /// The card's memory that nobody holds now.
    pub(crate) fn free_bytes(&self) -> Result<usize> {
        self.bind()?;
        Ok(cust::memory::mem_get_info().map_err(failed)?.0)
    }

    /// Makes this card the one that the thread's next driver calls mean.
    pub(super) fn bind(&self) -> Result<()> {
        CurrentContext::set_current(&self.0.context).map_err(failed)
    }

    /// Binds the card and waits for all its work, before something is freed. A failure is left
    /// for the next call to report, since `drop` cannot.
    pub(super) fn settle(&self) {
        let _ = self.bind().and_then(|()| CurrentContext::synchronize().map_err(failed));
    }

    pub(super) fn modules(&self) -> &Modules {
        &self.0.modules
    }
}

impl Drop for Card {
    fn drop(&mut self) {
        // Modules are unloaded from the current context.
        let _ = CurrentContext::set_current(&self.context);
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "Device({}: {})", self.ordinal(), self.name())
    }
}

/// The newest CUDA version that the driver supports, as (major, minor).
pub(crate) fn driver_version() -> Result<(i32, i32)> {
    driver::start()?;
    let version = cust::CudaApiVersion::get().map_err(failed)?;
    Ok((version.major(), version.minor()))
}
