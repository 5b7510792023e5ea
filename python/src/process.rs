//! What the whole process shares: whether it is the one that has our threads, and the work that outlives its call.

use pyo3::exceptions::PyRuntimeError;
use pyo3::prelude::*;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::{Duration, Instant};

/// The time between two wakings of a thread that waits.
pub const TICK: Duration = Duration::from_millis(50);

/// How long work that has been told to stop is waited for, which is as long as the command gives a job to save its checkpoint.
const LAST_GRACE: Duration = Duration::from_secs(10);

/// The calls whose work has not ended.
static RUNNING: AtomicUsize = AtomicUsize::new(0);

/// The work that Ctrl-C has left running, and since when.
static ABANDONED: Mutex<Vec<(Weak<Running>, Instant)>> = Mutex::new(Vec::new());

/// The process that has our threads and our context on the card. A fork has copies of neither.
static OWNER: OnceLock<u32> = OnceLock::new();

pub fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Comes before anything that needs those. In a fork of a process that has used them, that would wait for ever.
pub fn claim_process() -> PyResult<()> {
    match *OWNER.get_or_init(std::process::id) == std::process::id() {
        true => Ok(()),
        false => Err(PyRuntimeError::new_err(
            "this process was forked from one that had already used Radiant, whose threads and card a fork does not get. Start \
             workers with multiprocessing.get_context(\"spawn\"), or for a DataLoader with multiprocessing_context=\"spawn\"",
        )),
    }
}

/// A call's work holds this until it ends.
pub struct Running(());

impl Running {
    /// With it comes a sign of whether it still lives.
    pub fn start() -> (Arc<Self>, Weak<Self>) {
        RUNNING.fetch_add(1, Ordering::SeqCst);
        let running = Arc::new(Self(()));
        (running.clone(), Arc::downgrade(&running))
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        RUNNING.fetch_sub(1, Ordering::SeqCst);
    }
}

pub fn abandon(work: Weak<Running>) {
    locked(&ABANDONED).push((work, Instant::now()));
}

/// Comes before new work, which may want the outputs or the checkpoint that abandoned work still holds.
pub fn wait_for_abandoned(py: Python) -> PyResult<()> {
    let is_any_left = || {
        let mut all = locked(&ABANDONED);
        all.retain(|(work, since)| work.strong_count() > 0 && since.elapsed() < LAST_GRACE);
        !all.is_empty()
    };
    while is_any_left() {
        py.detach(|| std::thread::sleep(TICK));
        py.check_signals()?;
    }
    Ok(())
}

/// For `atexit`: the driver must not be unloaded under work that is still running.
#[pyfunction]
pub fn wait_for_all(py: Python) {
    let (start, is_owner) = (Instant::now(), OWNER.get() == Some(&std::process::id()));
    while is_owner && RUNNING.load(Ordering::SeqCst) > 0 && start.elapsed() < LAST_GRACE {
        py.detach(|| std::thread::sleep(TICK));
    }
}
