//! The library's one error type.

use std::fmt::Display;
use std::io;
use std::path::{Path, PathBuf};

/// The result of anything in this library that can fail.
pub type Result<T> = std::result::Result<T, Error>;

/// Why a job could not be done.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The input is wrong. The message says where, and what would be right.
    #[error("{0}")]
    Input(String),
    /// An input file could not be read.
    #[error("cannot read {}: {source}", path.display())]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// An output could not be written.
    #[error("cannot write {}: {source}", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// There is no driver, or no card that can run the kernels.
    #[error("no usable GPU: {0}")]
    NoGpu(String),
    /// The driver refused a call, or a kernel failed.
    #[error("the GPU failed: {0}")]
    Gpu(String),
    /// The input was valid, but the job could not be finished.
    #[error("{0}")]
    Failed(String),
    /// [`Monitor::cancel`](crate::Monitor::cancel) stopped the job.
    #[error("the job was cancelled")]
    Cancelled,
}

impl Error {
    /// For `map_err`, on the start of a thread.
    pub(crate) fn no_thread(error: std::io::Error) -> Self {
        Self::Failed(format!("cannot start a thread: {error}"))
    }

    /// For `map_err`, on reading `path`.
    pub(crate) fn read(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Read { path: path.into(), source }
    }

    /// For `map_err`, on writing `path`.
    pub(crate) fn write(path: &Path) -> impl Fn(io::Error) -> Self {
        move |source| Self::Write { path: path.into(), source }
    }

    /// Says in which file, field or row a wrong input lies.
    pub(crate) fn at(self, place: impl Display) -> Self {
        match self {
            Self::Input(message) => Self::Input(format!("{place}: {message}")),
            other => other,
        }
    }

    /// For `map_err`, once a job is under way and it is too late to say that the card cannot do it.
    pub(crate) fn under_way(self) -> Self {
        match self {
            Self::NoGpu(why) => Self::Gpu(why),
            other => other,
        }
    }
}

/// Returns [`Error::Input`] with a formatted message unless the condition holds.
///
/// State what must be true, so that NaN fails: `require!(step > 0.0, "...")`.
macro_rules! require {
    ($condition:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            return Err($crate::Error::Input(format!($($message)+)));
        }
    };
}
pub(crate) use require;
