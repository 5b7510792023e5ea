//! `radiant.rcs`.

use crate::flags::parse;
use crate::session::Session;
use crate::work::run;
use numpy::{PyArray1, PyReadonlyArray1};
use pyo3::prelude::*;
use radiant::face::rcs::{Surface, summary};
use radiant::rfpc::{self, Looks, Mesh};
use radiant::{Complex32, Output};
use std::path::PathBuf;
use std::sync::Arc;

#[derive(FromPyObject)]
pub enum Given<'py> {
    /// The vertices' coordinates and the triangles' numbers, three at a time.
    Arrays(PyReadonlyArray1<'py, f64>, PyReadonlyArray1<'py, u32>),
    File(PathBuf),
}

#[pyclass(frozen, module = "radiant._native")]
pub struct CrossSections {
    found: Arc<rfpc::CrossSections>,
    #[pyo3(get)]
    summary: String,
}

/// The numbers that `FIRST:LAST:STEP` stands for.
#[pyfunction]
pub fn steps(text: &str) -> PyResult<Vec<f64>> {
    Looks::steps(text).map_err(crate::errors::raised)
}

#[pyfunction]
pub fn rcs(
    session: &Session,
    watcher: &Bound<PyAny>,
    mesh: Given,
    looks: (Vec<f64>, Vec<f64>, Vec<f64>),
    flags: &str,
) -> PyResult<CrossSections> {
    let mesh = parse::<Surface>(flags)?.of(match mesh {
        Given::File(path) => Mesh::from_file(path),
        Given::Arrays(vertices, triangles) => Mesh::new(
            vertices.as_slice()?.as_chunks::<3>().0.iter().copied(),
            triangles.as_slice()?.as_chunks().0.iter().copied(),
        ),
    });
    let looks = Looks::new(looks.0, looks.1, looks.2);
    run(session, watcher, "looks", move |context| {
        context.session.start(&context.monitor, |backends| {
            let found = rfpc::rcs(&mesh, &looks, &backends[0], &context.monitor)?;
            let seconds = context.start.elapsed().as_secs_f64();
            let summary = summary(&found, &backends[0], seconds, &[], &context.warnings()).to_string();
            Ok(CrossSections { found: found.into(), summary })
        })
    })
}

#[pymethods]
impl CrossSections {
    fn matrices<'py>(&self, py: Python<'py>) -> Bound<'py, PyArray1<Complex32>> {
        PyArray1::from_slice(py, self.found.matrices.as_flattened())
    }

    fn save(&self, session: &Session, watcher: &Bound<PyAny>, path: PathBuf) -> PyResult<()> {
        let found = self.found.clone();
        run(session, watcher, "looks", move |_| found.write(Output::create(&path)?))
    }
}
