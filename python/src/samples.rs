//! The complex array of an echo or an image, on the host or on a card, on its way to or from Python.

use crate::capsule::export;
use crate::document::Lent;
use crate::errors::raised;
use crate::process::claim_process;
use crate::session::Session;
use numpy::ndarray::ArrayViewD;
use numpy::{PyArray1, PyArrayDyn, PyArrayMethods, PyReadonlyArrayDyn, PyUntypedArrayMethods};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use radiant::Complex32;
use radiant::cuda::Resident;
use radiant::rfpc::ComplexArray;
use std::sync::Arc;

#[pyclass(frozen, from_py_object, module = "radiant._native")]
#[derive(Clone)]
pub struct Samples {
    pub array: ComplexArray,
    #[pyo3(get)]
    pub shape: Vec<usize>,
}

#[pymethods]
impl Samples {
    /// Borrows an array that is aligned and in C's order.
    #[new]
    fn new(array: PyReadonlyArrayDyn<Complex32>) -> PyResult<Self> {
        let values = array.as_slice()?;
        // SAFETY: that slice is the array's own memory.
        let lent = unsafe { Lent::new(&array, values.as_ptr(), values.len()) };
        Ok(Self { array: ComplexArray::Host(Arc::new(lent)), shape: array.shape().into() })
    }

    /// Arrays of one shape on one card, copied into one there. It is `None` for any others, or if the card has no room.
    #[staticmethod]
    fn stack(py: Python, all: Vec<Self>) -> PyResult<Option<Self>> {
        let Some(first) = all.first() else { return Ok(None) };
        let is_alike = |other: &Self| other.shape == first.shape && other.card() == first.card();
        let parts: Option<Vec<_>> =
            all.iter().map(|own| own.resident().filter(|_| is_alike(own)).cloned()).collect();
        let Some(parts) = parts else { return Ok(None) };
        claim_process()?;
        let joined = py.detach(|| Resident::joined(&parts)).map_err(raised)?;
        let shape = [all.len()].into_iter().chain(first.shape.iter().copied()).collect();
        Ok(joined.map(|all| Self { array: ComplexArray::Card(all), shape }))
    }

    /// The number of the card that has them.
    #[getter]
    fn card(&self) -> Option<u32> {
        self.resident().map(|resident| resident.device().ordinal())
    }

    /// An array that shares their host memory, or is a copy of the card's.
    fn numpy<'py>(this: &Bound<'py, Self>, session: &Session) -> PyResult<Bound<'py, PyArrayDyn<Complex32>>> {
        let (py, Self { array, shape }) = (this.py(), this.get());
        if let ComplexArray::Host(values) = array {
            let view = ArrayViewD::from_shape(&shape[..], (**values).as_ref())
                .expect("the shape is that of the values");
            // SAFETY: the values stay where they are for as long as `this` lives.
            return Ok(unsafe { PyArrayDyn::borrow_from_array(&view, this.clone().into_any()) });
        }
        claim_process()?;
        let copy = || array.on_host().map(|values| values.into_owned());
        let is_small = shape.iter().product::<usize>() * size_of::<Complex32>() <= Resident::SMALL_BYTES;
        let values = py.detach(|| if is_small { copy() } else { session.pool.install(copy) });
        PyArray1::from_vec(py, values.map_err(raised)?).reshape(&shape[..])
    }

    /// A capsule of the card's memory, or of a copy there.
    fn dlpack(&self, py: Python, max_version: Option<(u32, u32)>, copy: bool) -> PyResult<Py<PyAny>> {
        claim_process()?;
        let mut shared = self.resident().cloned();
        if copy {
            shared = py.detach(|| Resident::joined(shared.as_slice())).map_err(raised)?;
        }
        let no_room = || PyBufferError::new_err("the card has no room for a copy");
        export(py, &shared.ok_or_else(no_room)?, &self.shape, max_version)
    }
}

impl Samples {
    fn resident(&self) -> Option<&Resident> {
        if let ComplexArray::Card(resident) = &self.array { Some(resident) } else { None }
    }
}
