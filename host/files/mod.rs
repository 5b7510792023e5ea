//! File plumbing that every job shares.

pub mod archive;
mod array;
mod destination;
mod hash;
#[cfg(feature = "cli")]
mod identity;
mod inputs;
pub mod json;
pub mod npy;
mod output;
#[cfg(feature = "cli")]
pub mod pipe;
pub mod png;
mod positioned;
mod reservation;
pub mod shell;
pub mod table;

pub use array::{Array, Numbers};
pub use destination::{destination_of, is_written_in_place, replace};
pub use hash::hash_bytes;
#[cfg(feature = "cli")]
pub use identity::{Identity, same_file};
pub use inputs::Inputs;
pub use output::Output;
#[cfg(feature = "cli")]
pub use output::discard_unfinished;
pub use positioned::read_at;
pub use reservation::Reservation;
pub use shell::quoted;

use crate::{Error, Result};
use std::fs::File;
use std::io::Read;
use std::path::Path;

/// Opens a text file: UTF-8, or what its byte-order mark says.
pub fn open_text(path: &Path) -> Result<impl Read + use<>> {
    File::open(path).map(decoded).map_err(Error::read(path))
}

/// The same for text that is not a file of its own.
pub fn decoded<R: Read>(text: R) -> impl Read + use<R> {
    encoding_rs_io::DecodeReaderBytesBuilder::new().strip_bom(true).build(text)
}

/// The extension of a path, in lower case.
pub fn extension(path: &Path) -> String {
    path.extension().unwrap_or_default().to_string_lossy().to_lowercase()
}

/// Whether a path leads to one of these files.
pub fn is_among(path: &Path, files: impl IntoIterator<Item = impl AsRef<Path>>) -> bool {
    let Ok(existing) = path.canonicalize() else { return false };
    files.into_iter().any(|file| file.as_ref().canonicalize().is_ok_and(|file| file == existing))
}

/// The known name that a misspelt one most likely means.
pub fn nearest<'a>(name: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let name = name.to_lowercase();
    let scored = known.into_iter().map(|known| (strsim::jaro_winkler(&name, &known.to_lowercase()), known));
    scored.max_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, known)| known)
}
