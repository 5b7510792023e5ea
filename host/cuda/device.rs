//! A card: its context, its limits and the kernels loaded on it.

use super::context::{Context, InContext};
use super::driver::{self, check, failed};
use super::heap::Heap;
use super::module::Modules;
use super::pages::{Pages, SparePages};
use super::queues::{Idle, Loan, OpenQueue, Queue, Queues, RawEvent};
use crate::{Error, Result};
use cust::device::DeviceAttribute;
use cust::sys;
use cust::sys::CUdevice_attribute::{
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
};
use std::fmt;
use std::sync::Arc;

/// The compute capability that the PTX is written for.
const OLDEST_CARD: (u32, u32) = (7, 5);

/// An open CUDA card. Clones share it.
///
/// It holds the kernels that have been loaded and some spare pinned memory. Dropping the last clone
/// frees those, for which the driver waits until all work in the card's primary context is done.
#[derive(Clone)]
pub struct Device {
    card: Arc<Card>,
    /// The streams of this lane. Memory belongs to one lane, and waits only for these.
    queues: Arc<Queues>,
}

struct Card {
    ordinal: u32,
    name: String,
    limits: Limits,
    context: Arc<Context>,
    modules: InContext<Modules>,
    idle_queues: Arc<Idle<Queue>>,
    idle_events: Arc<Idle<RawEvent>>,
    heap: Heap,
    spare_pages: SparePages,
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
            check(unsafe { sys::cuDeviceGetAttribute(&mut value, attribute, card.as_raw()) })
                .map(|()| value as u32)
        };
        let limits = Limits {
            compute_capability: (major, minor),
            multiprocessors: get(DeviceAttribute::MultiprocessorCount)?,
            shared_bytes_per_block: get_raw(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN)?,
            cooperative: get_raw(CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH)? != 0,
        };
        // A driver that is too old to know the attribute has no pools either.
        let has_pools = get_raw(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED).is_ok_and(|value| value != 0);
        let context = Arc::new(Context::retain(card.as_raw())?);
        let card = Card {
            ordinal,
            name,
            limits,
            modules: InContext::new(&context, || Ok(Modules::default()))?,
            idle_queues: Idle::new(),
            idle_events: Idle::new(),
            heap: Heap::new(&context, has_pools, card.total_memory().map_err(failed)?)?,
            spare_pages: SparePages::default(),
            context,
        };
        Ok(Self { card: Arc::new(card), queues: Arc::default() })
    }

    /// Keeps the memory that a job gives up for the next, which saves a small job most of its time. It keeps at most 1 GiB or
    /// a sixteenth of the card, until the last clone is dropped.
    pub fn keep_buffers(&self) {
        self.card.heap.start_keeping();
    }

    /// The same card and kernels, for jobs that run beside those of `self`. Jobs that share a lane wait for each other
    /// whenever one frees memory.
    #[must_use]
    pub fn lane(&self) -> Self {
        Self { card: self.card.clone(), queues: Arc::default() }
    }

    /// The card's name, as "NVIDIA H100 80GB HBM3".
    pub fn name(&self) -> &str {
        &self.card.name
    }

    /// Its number among the cards that the driver sees.
    pub fn ordinal(&self) -> u32 {
        self.card.ordinal
    }

    pub(crate) fn limits(&self) -> Limits {
        self.card.limits
    }

    /// The card's memory that nobody holds now, or that is only kept.
    pub(crate) fn free_bytes(&self) -> Result<usize> {
        self.card.heap.free_bytes()
    }

    /// The same for a job that can use at most so many bytes. It may be more than is free if that is very little.
    pub(crate) fn room_for(&self, wanted_bytes: usize) -> Result<usize> {
        self.card.heap.room_for(wanted_bytes)
    }

    /// Loads a `#[kernel]` function ahead of its first launch. A job calls this as it is set up, so
    /// that it fails with [`Error::NoGpu`] if the driver cannot compile PTX. A kernel that was not
    /// loaded is loaded by its first launch, where any failure is an [`Error::Gpu`].
    pub(crate) fn load<K>(&self, _kernel: K) -> Result<()> {
        self.load_named(std::any::type_name::<K>())
    }

    /// The same for a kernel that is known by its name or its path.
    pub(crate) fn load_named(&self, path: &'static str) -> Result<()> {
        self.enter(|| self.modules().load(path))
    }

    /// Whether this is a clone of `other`, in the same lane.
    pub(super) fn is(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.queues, &other.queues)
    }

    /// Does `work` with the card's context current.
    pub(super) fn enter<T>(&self, work: impl FnOnce() -> Result<T>) -> Result<T> {
        self.card.context.enter(work)
    }

    /// The same for a single call into the driver.
    pub(super) fn call(&self, call: impl FnOnce() -> sys::CUresult) -> Result<()> {
        self.enter(|| check(call()))
    }

    pub(super) fn modules(&self) -> &Modules {
        &self.card.modules
    }

    pub(super) fn heap(&self) -> &Heap {
        &self.card.heap
    }

    /// A queue with nothing in it, which [`Self::settle`] waits for.
    pub(super) fn open_queue(&self) -> Result<Arc<OpenQueue>> {
        Ok(self.queues.open(self.card.idle_queues.lend(|| Queue::new(&self.card.context))?))
    }

    /// An event, which may have been recorded before.
    pub(super) fn lend_event(&self) -> Result<Loan<RawEvent>> {
        self.card.idle_events.lend(|| RawEvent::new(&self.card.context))
    }

    /// Waits for this lane's streams, before something is freed. A stream that has
    /// failed does no more work, and the next call reports the failure, since `drop` cannot.
    pub(super) fn settle(&self) {
        let _ = self.enter(|| self.queues.synchronize());
    }

    /// At least `bytes` of pinned memory, holding whatever was there.
    pub(super) fn take_pages(&self, bytes: usize) -> Result<InContext<Pages>> {
        self.card.spare_pages.take(&self.card.context, bytes)
    }

    /// Waits for this lane's streams, and keeps pinned memory for reuse.
    pub(super) fn return_pages(&self, pages: InContext<Pages>) {
        self.settle();
        self.card.spare_pages.keep(pages);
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
