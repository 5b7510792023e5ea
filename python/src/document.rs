//! A task as Python gives it: a path, or JSON with the NumPy arrays that stand for its tables and rasters.

use crate::errors::raised;
use numpy::npyffi::_PyArray_GET_ITEM_DATA;
use numpy::{PyArrayDescrMethods, PyUntypedArray, PyUntypedArrayMethods};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use radiant::rfpc::TaskDocument;
use radiant::{Array, Numbers};
use std::path::PathBuf;
use std::sync::Arc;

/// Some elements in the memory of an array, which this keeps alive.
pub struct Lent<T> {
    start: *const T,
    len: usize,
    _array: Py<PyAny>,
}

// SAFETY: the elements are only read, and the array's reference may be dropped on any thread.
unsafe impl<T: Sync> Send for Lent<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Lent<T> {}

impl<T> Lent<T> {
    /// # Safety
    /// The array has `len` aligned elements at `start`, of which any bits are a value.
    pub unsafe fn new(array: &Bound<PyAny>, start: *const T, len: usize) -> Self {
        let start = if len == 0 { std::ptr::dangling() } else { start };
        Self { start, len, _array: array.clone().unbind() }
    }
}

impl<T> AsRef<[T]> for Lent<T> {
    fn as_ref(&self) -> &[T] {
        // SAFETY: NumPy neither moves nor frees memory to which there is another reference. As with NumPy's own functions,
        // another thread must not write to an array while a call reads it.
        unsafe { std::slice::from_raw_parts(self.start, self.len) }
    }
}

type Column<'py> = Bound<'py, PyUntypedArray>;

#[derive(FromPyObject)]
enum Given<'py> {
    /// All the values, and how many make a row.
    Rows(Column<'py>, usize),
    Columns(Vec<(String, Column<'py>)>),
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Document(pub TaskDocument);

#[pymethods]
impl Document {
    #[new]
    fn new(json: String, arrays: Vec<(String, Given)>) -> PyResult<Self> {
        let array = |given: Given| match given {
            Given::Rows(values, width) => Ok(Array::Rows(numbers(&values)?, width)),
            Given::Columns(columns) => {
                let columns = columns.into_iter().map(|(name, values)| Ok((name, numbers(&values)?)));
                columns.collect::<PyResult<_>>().map(Array::Columns)
            }
        };
        let arrays = arrays.into_iter().map(|(name, given)| Ok((name.into(), array(given)?)));
        Ok(Self(TaskDocument::Json(json, arrays.collect::<PyResult<_>>()?)))
    }

    #[staticmethod]
    fn of_file(path: PathBuf) -> Self {
        Self(TaskDocument::File(path))
    }
}

fn numbers(array: &Column) -> PyResult<Numbers> {
    let (dtype, (&[len], &[stride @ (0..)])) = (array.dtype(), (array.shape(), array.strides())) else {
        return Err(PyValueError::new_err(
            "a column must have one dimension, and a stride that is not negative",
        ));
    };
    let stride = if len > 1 { stride as usize } else { dtype.itemsize() };
    let bytes = len.checked_sub(1).map_or(0, |steps| steps * stride + dtype.itemsize());
    // SAFETY: the bytes from the first element to the end of the last lie in the array's memory.
    let lent =
        unsafe { Lent::new(array, (*_PyArray_GET_ITEM_DATA(array.as_array_ptr())).data.cast::<u8>(), bytes) };
    Numbers::new(Arc::new(lent), &dtype.getattr("str")?.extract::<String>()?, stride, len).map_err(raised)
}
