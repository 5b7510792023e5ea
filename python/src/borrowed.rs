//! Takes other libraries' arrays on a card, by DLPack.

use crate::capsule::{COMPLEX64, refused};
use crate::errors::raised;
use crate::process::claim_process;
use crate::samples::Samples;
use crate::session::Session;
use dlpark::ffi::DLDataTypeCode;
use dlpark::python::from_dlpack;
use numpy::PyArray1;
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use radiant::Complex32;
use radiant::cuda::{Handover, Resident};
use radiant::rfpc::ComplexArray;

/// Another library's array on a card. Its lengths are in bytes, as NumPy's are.
#[pyclass(frozen, module = "radiant._native")]
pub struct Borrowed {
    /// From the lowest element to the highest.
    span: Resident,
    is_complex_in_order: bool,
    #[pyo3(get)]
    dtype: String,
    #[pyo3(get)]
    shape: Vec<usize>,
    #[pyo3(get)]
    strides: Vec<i64>,
    /// That of the first element in the span.
    #[pyo3(get)]
    offset: i64,
}

/// Borrows an array of a card. `lend` gives its capsule, and makes the stream that it is called with wait until it is ready.
#[pyfunction]
pub fn borrow(session: &Session, card: u32, lend: &Bound<PyAny>) -> PyResult<Borrowed> {
    claim_process()?;
    let py = lend.py();
    let handover = py.detach(|| Handover::new(&session.device(card)?)).map_err(raised)?;
    let lent = from_dlpack(lend.call1((handover.stream().map_err(raised)?,))?.as_borrowed(), None, None)?;
    let tensor = lent.validate().map_err(refused)?;
    let (kind, size) = (tensor.dtype(), tensor.dtype().element_size() as i64);
    let letter = match kind.code {
        DLDataTypeCode::INT => 'i',
        DLDataTypeCode::UINT => 'u',
        DLDataTypeCode::FLOAT => 'f',
        DLDataTypeCode::COMPLEX => 'c',
        DLDataTypeCode::BOOL => 'b',
        _ => {
            return Err(PyValueError::new_err(
                "NumPy has no type for this array's elements: convert it to float32",
            ));
        }
    };
    // CuPy divides a negative stride as if it had no sign, and wrapping undoes that.
    let strides = Vec::from_iter(
        tensor.strides_or_compact().map_err(refused)?.iter().map(|stride| stride.wrapping_mul(size)),
    );
    let reaches = || tensor.shape().iter().zip(&strides).map(|(side, stride)| (side - 1).max(0) * stride);
    let offset: i64 = reaches().map(|reach| -reach.min(0)).sum();
    let bytes =
        if tensor.num_elements() == 0 { 0 } else { (reaches().map(i64::abs).sum::<i64>() + size) as usize };
    let address = tensor.data_ptr() as u64 + tensor.byte_offset() - offset as u64;
    let is_complex_in_order = kind.matches(COMPLEX64)
        && tensor.is_compact().map_err(refused)?
        && address.is_multiple_of(size_of::<Complex32>() as u64);
    let (shape, owner) = (tensor.shape().iter().map(|&side| side as usize).collect(), lent.into_deleter());
    // SAFETY: by DLPack's rules the elements are there until the deleter is called.
    let span = py.detach(|| unsafe { handover.borrow(address, bytes, owner) }).map_err(raised)?;
    Ok(Borrowed { span, is_complex_in_order, dtype: format!("{letter}{size}"), shape, strides, offset })
}

#[pymethods]
impl Borrowed {
    /// The same memory as an echo, if it is complex64 in C's order.
    fn samples(&self) -> Option<Samples> {
        let samples = || Samples { array: ComplexArray::Card(self.span.clone()), shape: self.shape.clone() };
        self.is_complex_in_order.then(samples)
    }

    /// A copy of its span.
    fn bytes<'py>(&self, py: Python<'py>, session: &Session) -> PyResult<Bound<'py, PyArray1<u8>>> {
        Ok(PyArray1::from_vec(py, py.detach(|| session.pool.install(|| self.span.to_vec())).map_err(raised)?))
    }
}
