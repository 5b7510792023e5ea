//! The cards and the threads that a `Simulator` keeps.

use crate::errors::raised;
use crate::flags::parse;
use crate::process::claim_process;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use pyo3::prelude::*;
use radiant::cuda::Device;
use radiant::rfpc::Shard;
use radiant::{Backend, Error, Monitor, Result};
use rayon::{ThreadPool, ThreadPoolBuilder};
use serde::Deserialize;
use std::num::NonZeroU16;
use std::sync::Arc;

/// As for the command's `--threads`.
const MOST_THREADS: u16 = 1024;

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "lowercase")]
enum Wanted {
    Auto,
    Gpu,
    Cpu,
}

#[derive(Deserialize)]
struct Flags {
    backend: Wanted,
    /// The cards. If there are none, it is all of them.
    device: Vec<u32>,
    threads: Option<NonZeroU16>,
}

#[pyclass(frozen, module = "radiant._native")]
#[derive(Clone)]
pub struct Session {
    /// There are none on the CPU.
    cards: Vec<Device>,
    may_fall_back: bool,
    pub pool: Arc<ThreadPool>,
    /// Why `auto` is on the CPU, if it is.
    #[pyo3(get)]
    notice: Option<String>,
}

#[pymethods]
impl Session {
    #[new]
    fn new(py: Python, flags: &str) -> PyResult<Self> {
        let Flags { backend, device, threads } = parse(flags)?;
        if threads.is_some_and(|threads| threads.get() > MOST_THREADS) {
            return Err(PyValueError::new_err(format!("threads: there may be at most {MOST_THREADS}")));
        }
        claim_process()?;
        // glibc hands freed memory back to the system, and so has its pages cleared again for each scene, until it has seen a
        // larger block freed. Any NumPy array of this size has the same effect.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(24 << 20)));
        let pool =
            ThreadPoolBuilder::new().num_threads(threads.map_or(0, |threads| threads.get().into())).build();
        let pool = pool.map_err(|error| PyRuntimeError::new_err(format!("cannot start threads: {error}")))?;
        let (cards, notice) = match (backend != Wanted::Cpu).then(|| py.detach(|| open(device))).transpose() {
            Err(error @ Error::NoGpu(_)) if backend == Wanted::Auto => (Vec::new(), Some(on_the_cpu(&error))),
            cards => (cards.map_err(raised)?.unwrap_or_default(), None),
        };
        Ok(Self { cards, may_fall_back: backend == Wanted::Auto, pool: pool.into(), notice })
    }

    /// The number of the first card.
    #[getter]
    pub fn card(&self) -> Option<u32> {
        self.cards.first().map(Device::ordinal)
    }

    #[getter]
    fn name(&self, py: Python) -> PyResult<String> {
        claim_process()?;
        Ok(py.detach(|| self.pool.install(|| self.backends()[0].name())))
    }
}

impl Session {
    /// One for each card, or else the CPU alone. Each is a lane of its own, so jobs that run side by side do not wait for each
    /// other.
    pub fn backends(&self) -> Vec<Backend> {
        let cards = self.cards.iter().map(|card| Backend::Gpu(card.lane()));
        cards.chain(self.cards.is_empty().then_some(Backend::Cpu)).collect()
    }

    /// A card by its number, which need not be one of the session's.
    pub fn device(&self, ordinal: u32) -> Result<Device> {
        self.cards
            .iter()
            .find(|card| card.ordinal() == ordinal)
            .cloned()
            .map_or_else(|| Device::open(ordinal), Ok)
    }

    /// Runs a job. If a card opened but cannot do this one, `auto` says why and runs it again on the CPU.
    pub fn start<T>(&self, monitor: &Monitor, mut job: impl FnMut(&[Backend]) -> Result<T>) -> Result<T> {
        match job(&self.backends()) {
            Err(error @ Error::NoGpu(_)) if self.may_fall_back && !self.cards.is_empty() => {
                monitor.warn(&on_the_cpu(&error));
                job(&[Backend::Cpu])
            }
            outcome => outcome,
        }
    }
}

fn open(mut ordinals: Vec<u32>) -> Result<Vec<Device>> {
    let count = Device::count()?;
    if let Some(ordinal) = ordinals.iter().find(|&&ordinal| ordinal >= count && count > 0) {
        return Err(Error::Input(format!(
            "device {ordinal}: the driver sees {count} cards, numbered from 0"
        )));
    }
    if ordinals.is_empty() {
        ordinals.extend(0..count.max(1));
    }
    ordinals.into_iter().map(|ordinal| Device::open(ordinal).inspect(Device::keep_buffers)).collect()
}

fn on_the_cpu(why: &Error) -> String {
    format!("using the CPU: {why}")
}

/// The card for this process of a job that `srun` or `mpirun` started.
#[pyfunction]
pub fn card_of_launcher() -> PyResult<u32> {
    claim_process()?;
    let (_, local_rank) = Shard::from_launcher().map_err(raised)?;
    Ok(local_rank % Device::count().unwrap_or(1).max(1))
}
