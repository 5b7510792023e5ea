//! Shows on standard error what a job tells its [`Monitor`]: its progress, and its warnings.
//!
//! A terminal gets a bar. Anything else, such as the log of a batch job, gets a line now and then.

use super::console::notice;
use super::interrupt;
use crate::Monitor;
use crate::face::pace::Pace;
use indicatif::{ProgressBar, ProgressState, ProgressStyle};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

/// The bar counts in this many parts, whatever the job's unit. It is more than any terminal is wide.
const BAR_LEN: u64 = 10_000;

/// The bar appears when the work starts, and is cleared when this is dropped.
pub struct Watch {
    pub monitor: Monitor,
    shown: Arc<Shown>,
}

#[derive(Default)]
struct Shown {
    work: OnceLock<Meter>,
    verifying: OnceLock<Meter>,
    warnings: Mutex<Vec<String>>,
}

/// The progress of work that has started.
struct Meter {
    start: Instant,
    pace: Arc<Mutex<Pace>>,
    bar: ProgressBar,
}

impl Watch {
    /// `unit` is what the job's progress counts.
    pub fn new(unit: &'static str) -> Self {
        Self::with_checkpoint(unit, None)
    }

    /// The same for a job that keeps a checkpoint in this folder, if there is one. An interruption then lets
    /// the job save its work.
    pub fn with_checkpoint(unit: &'static str, folder: Option<PathBuf>) -> Self {
        let (shown, switch) = (Arc::new(Shown::default()), Monitor::default());
        let ([for_progress, for_verifying, for_warnings], monitor) =
            ([(); 3].map(|()| shown.clone()), switch.clone());
        let on_progress = move |done: f64, total: u64| {
            if let Some(folder) = &folder {
                interrupt::prepare(folder, (done < total as f64).then_some(&switch));
            }
            for_progress.work.get_or_init(|| Meter::new(total, unit)).show(done);
        };
        let on_verifying = move |done: f64, total: u64| {
            let take_over = || {
                for_verifying.clear();
                Meter::new(total, "samples to verify")
            };
            if total > 0 {
                for_verifying.verifying.get_or_init(take_over).show(done);
            }
        };
        let on_warning = move |warning: &str| {
            let say = || notice!("warning: {warning}");
            for_warnings.meter().map_or_else(say, |meter| meter.bar.suspend(say));
            locked(&for_warnings.warnings).push(warning.into());
        };
        let monitor =
            monitor.on_exact_progress(on_progress).on_verifying(on_verifying).on_warning(on_warning);
        Self { monitor, shown }
    }

    pub fn has_started(&self) -> bool {
        self.shown.work.get().is_some()
    }

    /// Shows warnings that do not come from the job itself.
    pub fn warn(&self, warnings: &[String]) {
        warnings.iter().for_each(|warning| self.monitor.warn(warning));
    }

    /// Clears the bar, and returns every warning that was shown.
    pub fn finish(self) -> Vec<String> {
        std::mem::take(&mut locked(&self.shown.warnings))
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        self.shown.clear();
    }
}

impl Shown {
    /// The latest to have started.
    fn meter(&self) -> Option<&Meter> {
        self.verifying.get().or(self.work.get())
    }

    fn clear(&self) {
        self.meter().inspect(|meter| meter.bar.finish_and_clear());
    }
}

impl Meter {
    fn new(total: u64, unit: &'static str) -> Self {
        let (start, pace) = (Instant::now(), Arc::new(Mutex::new(Pace::new(total, unit))));
        let for_bar = pace.clone();
        let describe = move |_: &ProgressState, text: &mut dyn std::fmt::Write| {
            let _ = text.write_str(&locked(&for_bar).describe(start.elapsed()));
        };
        let style = ProgressStyle::with_template("{wide_bar} {pace}");
        let style = style.unwrap_or_else(|_| ProgressStyle::default_bar()).with_key("pace", describe);
        let bar = ProgressBar::new(BAR_LEN).with_style(style);
        // The next report may be long in coming.
        bar.enable_steady_tick(Duration::from_millis(250));
        Self { start, pace, bar }
    }

    fn show(&self, done: f64) {
        let (time, mut pace) = (self.start.elapsed(), locked(&self.pace));
        let (line, share) = (pace.note(time, done).then(|| pace.describe(time)), pace.share());
        // Drawing the bar takes the same lock.
        drop(pace);
        self.bar.set_position((share * BAR_LEN as f64) as u64);
        if let Some(line) = line.filter(|_| self.bar.is_hidden()) {
            notice!("progress: {line}");
        }
    }
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
