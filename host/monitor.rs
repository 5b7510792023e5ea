//! Follows a long job from outside, and stops it.

use crate::{Error, Result};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

type ProgressHandler = dyn Fn(f64, u64) + Send + Sync;
type WarningHandler = dyn Fn(&str) + Send + Sync;

/// Work counts as finished within this share of the whole, which is a margin for the rounding of its sum.
const ROUNDING: f64 = 1e-9;

/// Receives a job's progress and warnings, and can cancel it.
///
/// Clones share one switch, so give a clone to the thread that is to call [`Monitor::cancel`]. The
/// default monitor ignores every report. Handlers may be called from any of the job's threads.
#[derive(Clone, Default)]
pub struct Monitor {
    cancelled: Arc<AtomicBool>,
    /// The monitor whose cancelling cancels this one too.
    outer: Option<Arc<Monitor>>,
    on_progress: Option<Arc<ProgressHandler>>,
    on_verifying: Option<Arc<ProgressHandler>>,
    on_warning: Option<Arc<WarningHandler>>,
}

impl Monitor {
    /// Has `report` called with the work that is done and the whole of the work. The first call
    /// comes when the work starts, and the count never falls. Each job says in which unit it counts.
    #[must_use]
    pub fn on_progress(self, report: impl Fn(u64, u64) + Send + Sync + 'static) -> Self {
        self.on_exact_progress(move |done, total| report(done.round() as u64, total))
    }

    /// The same without rounding, for a job that takes long over one unit.
    pub(crate) fn on_exact_progress(self, report: impl Fn(f64, u64) + Send + Sync + 'static) -> Self {
        Self { on_progress: Some(Arc::new(report)), ..self }
    }

    /// The same for the samples that are verified after a job.
    #[cfg(feature = "cli")]
    pub(crate) fn on_verifying(self, report: impl Fn(f64, u64) + Send + Sync + 'static) -> Self {
        Self { on_verifying: Some(Arc::new(report)), ..self }
    }

    /// Has `report` called with each warning as it arises, which may be hours before the job ends.
    #[must_use]
    pub fn on_warning(self, report: impl Fn(&str) + Send + Sync + 'static) -> Self {
        Self { on_warning: Some(Arc::new(report)), ..self }
    }

    /// Makes every job that has this monitor stop soon, with [`Error::Cancelled`]. It cannot be undone.
    pub fn cancel(&self) {
        self.cancelled.store(true, Ordering::Relaxed);
    }

    /// A monitor that is cancelled with this one, and that can also be cancelled alone. With it, a thread
    /// that fails stops the others.
    pub(crate) fn inner(&self) -> Self {
        Self { cancelled: Arc::default(), outer: Some(Arc::new(self.clone())), ..self.clone() }
    }

    /// Fails if the job is cancelled. Long loops call it between their steps.
    #[doc(hidden)]
    pub fn check(&self) -> Result<()> {
        if self.cancelled.load(Ordering::Relaxed) {
            return Err(Error::Cancelled);
        }
        self.outer.as_deref().map_or(Ok(()), Self::check)
    }

    pub(crate) fn progress(&self, done: u64, total: u64) {
        self.on_progress.iter().for_each(|report| report(done as f64, total));
    }

    /// Reports that work of this size starts.
    #[doc(hidden)]
    pub fn start(&self, total: u64) -> Progress {
        self.start_exact(total as f64)
    }

    /// The same for a size that need not be whole. It is reported as the next that is.
    pub(crate) fn start_exact(&self, work: f64) -> Progress {
        let total = work.ceil() as u64;
        self.progress(0, total);
        Progress { monitor: self.clone(), done: Mutex::new(0.0), work, total }
    }

    /// Reports that the verifying of so many samples starts.
    pub(crate) fn start_verifying(&self, samples: usize) -> Progress {
        Self { on_progress: self.on_verifying.clone(), ..self.clone() }.start(samples as u64)
    }

    #[doc(hidden)]
    pub fn warn(&self, warning: &str) {
        self.on_warning.iter().for_each(|report| report(warning));
    }
}

/// Adds up the work of any number of threads, and reports the sum.
pub struct Progress {
    monitor: Monitor,
    done: Mutex<f64>,
    work: f64,
    total: u64,
}

impl Progress {
    /// How much of the work is done, from 0 to about 1.
    pub fn share(&self) -> f64 {
        *self.done.lock().unwrap_or_else(PoisonError::into_inner) / self.work
    }

    pub fn add(&self, work: f64) {
        // The lock is held during the report, so that reports arrive in order.
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += work;
        let share = if *done < self.work * (1.0 - ROUNDING) { *done / self.work } else { 1.0 };
        self.monitor.on_progress.iter().for_each(|report| report(share * self.total as f64, self.total));
    }
}
