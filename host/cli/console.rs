//! What a command says: results on standard output, notices and progress on standard error.
//!
//! `println!` panics when its reader has gone, so nothing in the command line uses it.

use crate::files::{Identity, pipe, same_file};
use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;
use std::sync::atomic::{AtomicBool, Ordering};

/// Whether one of the command's outputs is standard output itself.
static STDOUT_HAS_DATA: AtomicBool = AtomicBool::new(false);

/// Writes a formatted line to standard error.
macro_rules! notice {
    ($($message:tt)+) => {{
        use std::io::Write;
        let _ = std::io::stderr().write_all((format!($($message)+) + "\n").as_bytes());
    }};
}
pub(crate) use notice;

/// [`notice!`] as a function.
#[cfg(feature = "window")]
pub fn say(line: &str) {
    notice!("{line}");
}

/// Sends results to standard error from now on, if this output is standard output under some name.
pub fn keep_out_of(output: &Path) {
    let stdout = pipe::unbuffered(io::stdout()).ok().and_then(|file| Identity::of(&file));
    if same_file(stdout, Identity::at(output)) {
        STDOUT_HAS_DATA.store(true, Ordering::Relaxed);
    }
}

/// Writes a result and a line end to standard output. A reader that has gone is no failure.
pub fn print(result: impl Display) -> Result<()> {
    if STDOUT_HAS_DATA.load(Ordering::Relaxed) {
        notice!("{result}");
        return Ok(());
    }
    match writeln!(io::stdout(), "{result}") {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
        written => written.map_err(Error::write(Path::new("standard output"))),
    }
}

/// A bar with the time left. It shows only on a terminal, and clears itself when dropped.
pub fn progress(total: u64, unit: &'static str) -> ProgressBar {
    let style = ProgressStyle::with_template("{wide_bar} {human_pos}/{human_len} {msg}, {eta} left");
    ProgressBar::new(total)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_message(unit)
        .with_finish(ProgressFinish::AndClear)
}
