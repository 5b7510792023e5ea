//! Runs work on a session's threads. The calling thread waits without the GIL, and wakes now and then to pass on warnings,
//! show progress and let Python handle Ctrl-C.

use crate::errors::raised_at;
use crate::process::{Running, TICK, abandon, claim_process, locked, wait_for_abandoned};
use crate::session::Session;
use pyo3::prelude::*;
use radiant::face::pace::Pace;
use radiant::{Error, Monitor, Result};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{Receiver, channel};
use std::sync::{Arc, Mutex, OnceLock};
use std::time::{Duration, Instant};

/// With a card, the calling thread stays awake for so long at first. A small scene is done by then, and waking a thread would
/// be a good part of its time.
const WAKEFUL: Duration = Duration::from_millis(3);

/// How long Ctrl-C waits for the work to stop. Work that takes longer, as reading a large DEM may, is left to end by itself.
const GRACE: Duration = Duration::from_millis(500);

/// What the work has said, for the waiting thread.
#[derive(Default)]
struct News {
    /// Those that have not been passed on.
    warnings: Mutex<Vec<String>>,
    pace: Mutex<Option<(Instant, Pace)>>,
    is_line_due: Mutex<bool>,
}

impl News {
    fn note(&self, done: u64, total: u64, unit: &'static str) {
        let mut known = locked(&self.pace);
        // Each stage of the work starts from nothing.
        if done == 0 && known.as_ref().is_some_and(|(_, pace)| pace.share() > 0.0) {
            *known = None;
        }
        let (start, pace) = known.get_or_insert_with(|| (Instant::now(), Pace::new(total, unit)));
        *locked(&self.is_line_due) |= pace.note(start.elapsed(), done as f64);
    }

    fn pass_warnings(&self, watcher: &Bound<PyAny>) -> PyResult<()> {
        let warnings = std::mem::take(&mut *locked(&self.warnings));
        warnings.into_iter().try_for_each(|warning| watcher.call_method1("warn", (warning,)).map(drop))
    }

    fn pass_progress(&self, watcher: &Bound<PyAny>) -> PyResult<()> {
        let known =
            locked(&self.pace).as_ref().map(|(start, pace)| (pace.share(), pace.describe(start.elapsed())));
        let is_line_due = std::mem::take(&mut *locked(&self.is_line_due));
        known.map_or(Ok(()), |(share, text)| {
            watcher.call_method1("show", (share, text, is_line_due)).map(drop)
        })
    }
}

/// What one piece of work is given.
pub struct Context<'a> {
    pub session: &'a Session,
    pub monitor: Monitor,
    pub start: Instant,
    warnings: Arc<Mutex<Vec<String>>>,
}

impl Context<'_> {
    /// All that its monitor has been given.
    pub fn warnings(&self) -> Vec<String> {
        locked(&self.warnings).clone()
    }
}

/// Does some work, whose progress counts `unit`. `watcher` is the package's `Watcher`.
pub fn run<T: Send + 'static>(
    session: &Session,
    watcher: &Bound<PyAny>,
    unit: &'static str,
    work: impl Fn(&Context) -> Result<T> + Send + Sync + 'static,
) -> PyResult<T> {
    Ok(run_each(session, watcher, unit, vec![()], move |(), context| work(context))?.remove(0))
}

/// The same for each of a batch. Several go side by side, one to a thread, and the progress then counts them.
pub fn run_each<I: Send + Sync + 'static, T: Send + 'static>(
    session: &Session,
    watcher: &Bound<PyAny>,
    unit: &'static str,
    items: Vec<I>,
    work: impl Fn(&I, &Context) -> Result<T> + Send + Sync + 'static,
) -> PyResult<Vec<T>> {
    claim_process()?;
    wait_for_abandoned(watcher.py())?;
    let (py, news, switch) = (watcher.py(), Arc::new(News::default()), Monitor::default());
    let batch = Batch { session: session.clone(), news: news.clone(), switch: switch.clone(), unit };
    let (to_caller, mut outcome) = channel();
    let (running, sign) = Running::start();
    session.pool.spawn(move || {
        let done = catch_unwind(AssertUnwindSafe(move || batch.run(items, work)));
        let fault =
            |_| Err((None, Error::Failed("Radiant has a fault, whose place is on standard error".into())));
        let _ = to_caller.send(done.unwrap_or_else(fault));
        drop(running);
    });
    let awake_until = Instant::now() + session.card().map_or(Duration::ZERO, |_| WAKEFUL);
    let mut wait = |time| {
        let outcome: &mut Receiver<_> = &mut outcome;
        py.detach(move || {
            let mut polls =
                std::iter::repeat_with(|| outcome.try_recv().inspect_err(|_| std::thread::yield_now()));
            let soon = polls
                .find(|found| found.is_ok() || Instant::now() >= awake_until)
                .and_then(|found| found.ok());
            soon.or_else(|| outcome.recv_timeout(time).ok())
        })
    };
    loop {
        if let Some(done) = wait(TICK) {
            news.pass_warnings(watcher)?;
            return done.map_err(|(number, error)| raised_at(&place(number), error));
        }
        let tick = py.check_signals().and_then(|()| news.pass_warnings(watcher));
        if let Err(exception) = tick.and_then(|()| news.pass_progress(watcher)) {
            switch.cancel();
            wait(GRACE);
            abandon(sign);
            return Err(exception);
        }
    }
}

/// The words that name one of a batch in a message.
fn place(number: Option<usize>) -> String {
    number.map_or(String::new(), |number| format!("batch[{number}]: "))
}

struct Batch {
    session: Session,
    news: Arc<News>,
    /// Cancels all of it.
    switch: Monitor,
    unit: &'static str,
}

/// An error, and the number of the item that had it, if there are several.
type Failure = (Option<usize>, Error);

impl Batch {
    fn run<I: Sync, T: Send>(
        self,
        items: Vec<I>,
        work: impl Fn(&I, &Context) -> Result<T> + Sync,
    ) -> std::result::Result<Vec<T>, Failure> {
        if let [only] = &items[..] {
            return work(only, &self.context(None)).map(|done| vec![done]).map_err(|error| (None, error));
        }
        let (next, finished, failure) = (AtomicUsize::new(0), AtomicUsize::new(0), OnceLock::new());
        let take_one = || {
            let number = next.fetch_add(1, Ordering::Relaxed);
            let item = items.get(number).filter(|_| failure.get().is_none())?;
            let done = work(item, &self.context(Some(number))).map_err(|error| {
                let _ = failure.set((Some(number), error));
                self.switch.cancel();
            });
            self.news.note(finished.fetch_add(1, Ordering::Relaxed) as u64 + 1, items.len() as u64, "scenes");
            Some((number, done.ok()?))
        };
        let of_threads = rayon::broadcast(|_| Vec::from_iter(std::iter::from_fn(take_one)));
        let mut all = Vec::from_iter(of_threads.into_iter().flatten());
        all.sort_by_key(|&(number, _)| number);
        failure.into_inner().map_or_else(|| Ok(all.into_iter().map(|(_, done)| done).collect()), Err)
    }

    fn context(&self, number: Option<usize>) -> Context<'_> {
        let warnings = Arc::<Mutex<Vec<String>>>::default();
        let (own, news) = (warnings.clone(), self.news.clone());
        let mut monitor = self.switch.clone().on_warning(move |warning| {
            locked(&own).push(warning.into());
            locked(&news.warnings).push(warning.into());
        });
        if number.is_none() {
            let (news, unit) = (self.news.clone(), self.unit);
            monitor = monitor.on_progress(move |done, total| news.note(done, total, unit));
        }
        Context { session: &self.session, monitor, start: Instant::now(), warnings }
    }
}
