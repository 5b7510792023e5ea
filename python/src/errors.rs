//! The exception for each of the library's errors.

use pyo3::PyErr;
use pyo3::exceptions::{PyRuntimeError, PyValueError};
use radiant::Error;
use std::io;

pub fn raised(error: Error) -> PyErr {
    raised_at("", error)
}

/// The same, with some words before the message.
pub fn raised_at(place: &str, error: Error) -> PyErr {
    let message = format!("{place}{error}");
    match error {
        Error::Input(_) => PyValueError::new_err(message),
        // PyO3 chooses the subclass of `OSError` by the kind.
        Error::Read { source, .. } | Error::Write { source, .. } => {
            io::Error::new(source.kind(), message).into()
        }
        _ => PyRuntimeError::new_err(message),
    }
}
