//! `radiant.interfere`.

use crate::flags::parse;
use crate::image::{Formed, Image, Stored};
use crate::samples::Samples;
use crate::session::Session;
use crate::work::run;
use numpy::PyArray1;
use pyo3::prelude::*;
use radiant::face::interferogram::{Pair, write};
use radiant::rfpc::focus::{self, Slc};
use radiant::{Complex32, Output, Result};
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Deserialize)]
struct Flags {
    channels: Option<[usize; 2]>,
    looks: [usize; 2],
}

/// Pixels, and the result of `focus` that they are, if they are one.
type Given = (Stored, Option<Py<Image>>);

#[pyclass(frozen, module = "radiant._native")]
pub struct Interferogram {
    interferogram: Arc<focus::Interferogram>,
    #[pyo3(get)]
    summary: String,
}

#[pyfunction]
pub fn interfere(
    session: &Session,
    watcher: &Bound<PyAny>,
    a: Given,
    b: Option<Given>,
    flags: &str,
) -> PyResult<Interferogram> {
    let Flags { channels, looks } = parse(flags)?;
    run(session, watcher, "rows", move |context| {
        let on_host = |given| match given {
            Some(&(Stored::InMemory(Samples { ref array, .. }), _)) => array.on_host(),
            _ => Ok(Default::default()),
        };
        let (first, second) = (on_host(Some(&a))?, on_host(b.as_ref())?);
        let images = [open(&a, &first)?, b.as_ref().map_or_else(|| open(&a, &first), |b| open(b, &second))?];
        let pair = Pair::new(images, b.is_none(), channels)?;
        let interferogram = focus::interfere(&pair.images[0], &pair.images[1], looks, &context.monitor)?;
        let summary = pair.summary(&interferogram, looks, &[], &context.warnings()).to_string();
        Ok(Interferogram { interferogram: interferogram.into(), summary })
    })
}

fn open<'a>((given, image): &Given, pixels: &'a [Complex32]) -> Result<Slc<'a>> {
    match (given, image) {
        (Stored::File(path), _) => Slc::open(path),
        (Stored::InMemory(samples), None) => Slc::of_shape(pixels, &samples.shape),
        (Stored::InMemory(_), Some(image)) => {
            let Formed { recording, request, backend, grid } = &*image.get().formed;
            request.focuser(recording, backend)?.slc(grid, pixels)
        }
    }
}

#[pymethods]
impl Interferogram {
    fn pixels<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<Complex32>> {
        PyArray1::from_slice(py, self.interferogram.pixels())
    }

    fn save(&self, session: &Session, watcher: &Bound<PyAny>, path: PathBuf) -> PyResult<()> {
        let interferogram = self.interferogram.clone();
        run(session, watcher, "rows", move |_| write(&interferogram, Output::create(&path)?))
    }
}
