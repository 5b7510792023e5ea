//! `radiant._native`, which lets the Python package in `python/radiant` call the library.
//!
//! The package has the signatures, the docstrings and all that is easier with NumPy at hand. This has no science and no
//! checks of a task: those are the library's.
//!
//! | Module | Its job |
//! |---|---|
//! | `process`, `session`, `work` | Keep a card and threads, and run work on them while Python waits |
//! | `errors`, `flags` | Turn errors into exceptions, and keyword arguments into settings |
//! | `document`, `samples` | Take a task's arrays, and pass echoes and images in and out |
//! | `borrowed`, `capsule` | Take and give arrays on a card, by DLPack |
//! | `echo`, `image`, `interferogram`, `design`, `rcs`, `heat`, `frames` | One function of the package each |

mod borrowed;
mod capsule;
mod design;
mod document;
mod echo;
mod errors;
mod flags;
mod frames;
mod heat;
mod image;
mod interferogram;
mod process;
mod rcs;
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
        borrowed::{Borrowed, borrow},
        design::{Design, design},
        document::Document,
        echo::{Echo, simulate},
        frames::{Frames, frames},
        heat::{Heat, heat},
        image::{Image, focus},
        interferogram::{Interferogram, interfere},
        process::wait_for_all,
        rcs::{CrossSections, rcs, steps},
        samples::Samples,
        session::{Session, card_of_launcher},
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
        crate::process::claim_process()?;
        py.detach(|| starter.write(folder)).map_err(raised)
    }

    #[pyfunction]
    fn schema() -> String {
        Task::schema()
    }
}
