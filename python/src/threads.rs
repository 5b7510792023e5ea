//! A session's threads.
//!
//! A small scene takes a card less time than a thread takes to fall asleep and be woken a few times. So with a card, some of
//! the threads stay awake for a moment after each call starts, as OpenMP's do.

use rayon::{ThreadPool, ThreadPoolBuildError, ThreadPoolBuilder, Yield};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// How long they stay awake. It is chosen to cover a small scene, and the wait for the next.
pub const WAKEFUL: Duration = Duration::from_millis(3);

/// The most that do, and never over half of them, since two threads often share a core.
const MOST_AWAKE: usize = 8;

pub struct Threads {
    pub pool: ThreadPool,
    /// The calls whose work has not ended.
    calls: AtomicUsize,
    /// Until when the threads stay awake, if any is.
    awake_until: Mutex<Option<Instant>>,
}

impl Threads {
    /// So many, or with 0 one for each core.
    pub fn new(count: usize) -> Result<Arc<Self>, ThreadPoolBuildError> {
        // glibc hands freed memory back to the system, and so has its pages cleared again for each scene, until it has seen a
        // larger block freed. Any NumPy array of this size has the same effect.
        drop(std::hint::black_box(Vec::<u8>::with_capacity(24 << 20)));
        let pool = ThreadPoolBuilder::new().num_threads(count).build()?;
        Ok(Arc::new(Self { pool, calls: 0.into(), awake_until: None.into() }))
    }

    /// Starts the work of one call, and then gives `finish` its outcome.
    pub fn spawn<T>(
        self: &Arc<Self>,
        stay_awake: bool,
        work: impl FnOnce() -> T + Send + 'static,
        finish: impl FnOnce(T) + Send + 'static,
    ) {
        // A thread that has other work would put that off for as long as it stays awake.
        if self.calls.fetch_add(1, Ordering::SeqCst) == 0 && stay_awake {
            self.wake();
        }
        let threads = self.clone();
        self.pool.spawn(move || {
            let outcome = work();
            threads.calls.fetch_sub(1, Ordering::SeqCst);
            finish(outcome);
        });
    }

    fn wake(self: &Arc<Self>) {
        if self
            .awake_until
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .replace(Instant::now() + WAKEFUL)
            .is_some()
        {
            return;
        }
        let threads = self.clone();
        self.pool.spawn_broadcast(move |thread| {
            let is_chosen = thread.index() < MOST_AWAKE.min(thread.num_threads() / 2);
            while let Some(until) = threads.deadline().filter(|_| is_chosen) {
                while Instant::now() < until {
                    if rayon::yield_now() == Some(Yield::Idle) {
                        std::thread::yield_now();
                    }
                }
            }
        });
    }

    /// The time until which to stay awake, unless it has passed.
    fn deadline(&self) -> Option<Instant> {
        let mut until = self.awake_until.lock().unwrap_or_else(PoisonError::into_inner);
        until.take_if(|until| *until <= Instant::now());
        *until
    }
}
