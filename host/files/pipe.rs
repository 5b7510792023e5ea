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
#[cfg_attr(not(target_os = "linux"), allow(unused_variables))]
pub fn enlarge(file: &File) {
    #[cfg(target_os = "linux")]
    // SAFETY: the descriptor is open, and the command takes one integer.
    unsafe {
        libc::fcntl(std::os::fd::AsRawFd::as_raw_fd(file), libc::F_SETPIPE_SZ, 1 << 20);
    }
}

/// The length of a regular file. A pipe or a device has none.
pub fn length(file: &File) -> Option<u64> {
    // On Windows, a pipe's metadata is that of a regular file.
    #[cfg(windows)]
    winapi_util::file::typ(file).ok().filter(|kind| kind.is_disk())?;
    file.metadata().ok().filter(Metadata::is_file).map(|file| file.len())
}
