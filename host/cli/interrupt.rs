//! What Ctrl-C does, and the signals with which a batch system ends a job.
//!
//! A command ends at once, and leaves no unfinished output. A job with a checkpoint is first given a moment
//! to save its work.

use super::console::notice;
use crate::{Monitor, files};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread::sleep;
use std::time::Duration;

/// How long a job has to save its work. It is chosen to be well within the 30 s that Slurm allows by default.
const GRACE: Duration = Duration::from_secs(10);

/// After this long, the user is told what the wait is for. It is a choice.
const SILENCE: Duration = Duration::from_millis(500);

static PLAN: Mutex<Plan> = Mutex::new(Plan { checkpoint: None, job: None, is_saving: false });

struct Plan {
    /// The folder in which the job keeps its work.
    checkpoint: Option<PathBuf>,
    /// Cancels a job that has work to save.
    job: Option<Monitor>,
    is_saving: bool,
}

fn plan() -> MutexGuard<'static, Plan> {
    PLAN.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn set_handler() {
    // Without the handler Ctrl-C still ends the run, and only loses what the job had not saved.
    keeping_ignored_signals(|| {
        let _ = ctrlc::set_handler(|| {
            if !let_the_job_save() {
                exit();
            }
        });
    });
}

/// Has `install` set handlers, but leaves each signal ignored that was so at the start. That is how `nohup`
/// keeps a run alive when its terminal closes, and how a script keeps Ctrl-C from its background jobs.
#[cfg(unix)]
fn keeping_ignored_signals(install: impl FnOnce()) {
    let is_ignored = |&signal: &i32| {
        // SAFETY: zeros are a valid `sigaction`, and with no new action the call only fills it in.
        unsafe {
            let mut action: libc::sigaction = std::mem::zeroed();
            libc::sigaction(signal, std::ptr::null(), &mut action) == 0
                && action.sa_sigaction == libc::SIG_IGN
        }
    };
    let ignored: Vec<_> =
        [libc::SIGHUP, libc::SIGINT, libc::SIGTERM].into_iter().filter(is_ignored).collect();
    install();
    for signal in ignored {
        // SAFETY: ignoring a signal runs no code.
        unsafe { libc::signal(signal, libc::SIG_IGN) };
    }
}

#[cfg(not(unix))]
fn keeping_ignored_signals(install: impl FnOnce()) {
    install();
}

/// How to go on from a checkpoint, if it exists. It does not once the outputs are there.
pub fn advice(checkpoint: &Path) -> Option<String> {
    let advice =
        || format!("the work so far is kept in {}: --resume goes on from there", checkpoint.display());
    checkpoint.exists().then(advice)
}

/// Has an interruption give the [`advice`] on this checkpoint. With a `job`, it cancels that, and the command
/// must then call [`exit`].
pub fn prepare(checkpoint: &Path, job: Option<&Monitor>) {
    let mut plan = plan();
    plan.checkpoint.get_or_insert_with(|| checkpoint.into());
    plan.job = job.cloned();
}

/// Cancels the job and sets it a deadline, unless there is none or this is the second interruption.
fn let_the_job_save() -> bool {
    let mut plan = plan();
    let Some(job) = plan.job.as_ref().filter(|_| !plan.is_saving) else { return false };
    job.cancel();
    plan.is_saving = true;
    let deadline = || {
        sleep(SILENCE);
        notice!("saving the unfinished pulses; Ctrl-C again ends the run at once");
        sleep(GRACE - SILENCE);
        exit()
    };
    std::thread::Builder::new().spawn(deadline).is_ok()
}

/// Ends the process, as one that was interrupted.
pub fn exit() -> ! {
    let _no_more_outputs = files::discard_unfinished();
    match plan().checkpoint.as_deref().and_then(advice) {
        Some(advice) => notice!("interrupted; {advice}"),
        None => notice!("interrupted"),
    }
    std::process::exit(130)
}
