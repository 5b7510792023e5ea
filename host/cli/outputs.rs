//! The outputs of a command, which no other run may write meanwhile.

use super::console;
use crate::files::Reservation;
use crate::{Output, Result};
use std::path::Path;
use std::sync::{LazyLock, Mutex, PoisonError};

/// It is held until the process ends.
static RESERVATION: LazyLock<Mutex<Reservation>> = LazyLock::new(Mutex::default);

/// [`Output::create`], unless another run is writing the same file.
pub fn create(path: impl AsRef<Path>) -> Result<Output> {
    let path = path.as_ref();
    console::keep_out_of(path);
    RESERVATION.lock().unwrap_or_else(PoisonError::into_inner).add(path, Reservation::WHOLE)?;
    Output::create(path)
}
