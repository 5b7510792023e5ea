//! Gives arrays on a card to other libraries, by DLPack. NumPy does the same for arrays on the host.

use dlpark::ffi::{DLDataType, DLDataTypeCode, DLDevice};
use dlpark::metadata::Dynamic;
use dlpark::python::ExportRequest;
use dlpark::{DlpackFlags, Managed, ManagedTensorBase};
use pyo3::exceptions::PyBufferError;
use pyo3::prelude::*;
use radiant::cuda::Resident;
use std::fmt::Display;

pub const COMPLEX64: DLDataType = DLDataType::scalar(DLDataTypeCode::COMPLEX, 64);

pub fn refused(error: impl Display) -> PyErr {
    PyBufferError::new_err(error.to_string())
}

/// The capsule of a complex array. Radiant has finished with it, so the consumer's stream need wait for nothing.
pub fn export(
    py: Python,
    array: &Resident,
    shape: &[usize],
    max_version: Option<(u32, u32)>,
) -> PyResult<Py<PyAny>> {
    fn tensor<M: ManagedTensorBase>(
        array: &Resident,
        shape: &[usize],
        device: DLDevice,
    ) -> PyResult<Managed<M>> {
        let mut tensor =
            Dynamic::compact(shape).initialize_as::<M>(Box::new(array.clone())).map_err(refused)?;
        tensor.set_data(array.share() as *mut _).set_dtype(COMPLEX64).set_device(device);
        // SAFETY: the tensor owns a clone of the array, whose elements have this shape and this type.
        Ok(unsafe { tensor.finish() })
    }
    let device = DLDevice::cuda(array.device().ordinal() as i32);
    let (legacy, versioned) = (|| tensor(array, shape, device), || tensor(array, shape, device));
    ExportRequest::parse(None, max_version, None, None)?.export_zero_copy(
        py,
        device,
        DlpackFlags::empty(),
        legacy,
        versioned,
    )
}
