//! What a command says: results on standard output, notices and progress on standard error.
//!
//! `println!` panics when its reader has gone, so nothing in the command line uses it.

use crate::{Error, Result};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};
use std::fmt::Display;
use std::io::{self, Write};
use std::path::Path;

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

/// Writes a result and a line end to standard output. A reader that has gone is no failure.
pub fn print(result: impl Display) -> Result<()> {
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
