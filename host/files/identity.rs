//! Tells whether two names, or two open files, are one file.

use std::fs::File;
use std::path::Path;

/// The number of a regular file or a pipe, with that of its file system. Other things, such as a terminal, have
/// none, and on Windows neither has a pipe.
#[derive(Clone, Copy, PartialEq)]
pub struct Identity([u64; 2]);

/// Whether two files are one regular file or one pipe, under whatever names.
pub fn same_file(a: Option<Identity>, b: Option<Identity>) -> bool {
    a.is_some() && a == b
}

#[cfg(unix)]
impl Identity {
    pub fn of(file: &File) -> Option<Self> {
        Self::in_metadata(file.metadata().ok()?)
    }

    pub fn at(path: &Path) -> Option<Self> {
        Self::in_metadata(path.metadata().ok()?)
    }

    fn in_metadata(file: std::fs::Metadata) -> Option<Self> {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        (file.is_file() || file.file_type().is_fifo()).then(|| Self([file.dev(), file.ino()]))
    }
}

#[cfg(windows)]
impl Identity {
    pub fn of(file: &File) -> Option<Self> {
        super::pipe::length(file)?;
        let file = winapi_util::file::information(file).ok()?;
        // Some network drives number every file 0.
        (file.file_index() != 0).then(|| Self([file.volume_serial_number(), file.file_index()]))
    }

    pub fn at(path: &Path) -> Option<Self> {
        // Only an open file has its number, and to open a pipe is to connect to it.
        if super::is_written_in_place(path) { None } else { Self::of(&File::open(path).ok()?) }
    }
}
