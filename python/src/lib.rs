//! `radiant._native`, which lets the Python package in `python/radiant` call the library.
//!
//! The package has the signatures, the docstrings and all that is easier with NumPy at hand. This has no science and no
//! checks of a task: those are the library's.
//!
//! | Module | Its job |
//! |---|---|
//! | `session`, `work` | Keep a card and threads, and run work on them while Python waits |
//! | `errors`, `flags` | Turn errors into exceptions, and keyword arguments into settings |
//! | `document`, `samples`, `dlpack` | Take a task's arrays, and pass echoes and images in and out |
//! | `echo`, `image`, `interferogram`, `design`, `heat`, `frames` | One function of the package each |

mod design;
mod dlpack;
mod document;
mod echo;
mod errors;
mod flags;
mod frames;
mod heat;
mod image;
mod interferogram;
mod samples;
mod session;
mod work;

use pyo3::prelude::*;

#[pymodule]
mod _native {
    use crate::errors::raised;
    use crate::flags::{Choice, parse};
    use pyo3::prelude::*;
    use radiant::rfpc::{Starter, Task, TaskDocument};
    use std::ffi::OsString;
    use std::path::PathBuf;

    #[pymodule_export]
    use crate::{
        design::{Design, design},
        dlpack::{Borrowed, borrow},
        document::Document,
        echo::{Echo, simulate},
        frames::{Frames, frames},
        heat::{Heat, heat},
        image::{Image, focus},
        interferogram::{Interferogram, interfere},
        samples::Samples,
        session::{Session, card_of_launcher},
        work::wait_for_abandoned,
    };

    #[pymodule_export]
    const VERSION: &str = env!("CARGO_PKG_VERSION");
    #[pymodule_export]
    const TABLE_KEYS: &[&str] = TaskDocument::TABLE_KEYS;
    #[pymodule_export]
    const RASTER_KEYS: &[&str] = TaskDocument::RASTER_KEYS;

    #[pyfunction]
    fn command(py: Python, arguments: Vec<OsString>) -> u8 {
        py.detach(|| radiant::cli::run(arguments))
    }

    #[pyfunction]
    fn init(py: Python, kind: &str, folder: PathBuf) -> PyResult<Vec<PathBuf>> {
        let Choice::<Starter>(starter) = parse(kind)?;
        crate::work::claim_process()?;
        py.detach(|| starter.write(folder)).map_err(raised)
    }

    #[pyfunction]
    fn schema() -> String {
        Task::schema()
    }
}
