//! Standard input and output as plain files, for bulk data.

use std::fs::{File, Metadata};
use std::io;

/// A standard stream without its buffer, which would search the output for line ends.
#[cfg(unix)]
pub fn unbuffered(stream: impl std::os::fd::AsFd) -> io::Result<File> {
    Ok(stream.as_fd().try_clone_to_owned()?.into())
}

#[cfg(windows)]
pub fn unbuffered(stream: impl std::os::windows::io::AsHandle) -> io::Result<File> {
    Ok(stream.as_handle().try_clone_to_owned()?.into())
}

/// Lets a pipe hold 1 MiB, not 64 KiB, so that its two ends wait less for each other. Any other
/// file refuses, and is none the worse.
pub fn enlarge(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the command takes one integer.
    unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_SETPIPE_SZ, 1 << 20);
    }
}

/// Whether two files are one regular file or one pipe, under whatever names.
pub fn same_file(a: &Metadata, b: &Metadata) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::{FileTypeExt, MetadataExt};
        (a.is_file() || a.file_type().is_fifo()) && (a.dev(), a.ino()) == (b.dev(), b.ino())
    }
    #[cfg(not(unix))]
    false
}
