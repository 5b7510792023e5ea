//! Where an output of some name lands.

use std::io;
use std::path::{Component, Path, PathBuf, Prefix};

/// Linux follows as many symbolic links before it gives up.
const MAX_LINKS: usize = 40;

/// A path, and then each that it leads to through a symbolic link. The last need not exist.
fn links_from(path: &Path) -> impl Iterator<Item = PathBuf> {
    let next = |link: &PathBuf| Some(link.parent()?.join(link.read_link().ok()?));
    std::iter::successors(std::path::absolute(path).ok(), next).take(MAX_LINKS + 1)
}

/// The absolute path of the file that an output replaces or creates, with symbolic links resolved.
pub fn destination_of(path: &Path) -> io::Result<PathBuf> {
    // On Windows the standard library's answer starts with `\\?\`, which a user's shell does not take.
    match dunce::canonicalize(path) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => links_from(path).last().ok_or(error),
        found => found,
    }
}

/// Whether a path is written to as it stands, and never replaced. That holds for a device or a pipe, and for
/// a name such as `/dev/stdout`, which means a file that is already open.
pub fn is_written_in_place(path: &Path) -> bool {
    let is_descriptor = |link: PathBuf| {
        let folder = link.parent().and_then(|folder| folder.canonicalize().ok());
        folder.is_some_and(|folder| folder.starts_with("/proc") && folder.ends_with("fd"))
    };
    is_windows_device(path)
        || path.metadata().is_ok_and(|existing| !existing.is_file() || links_from(path).any(is_descriptor))
}

/// Whether a path is one of Windows' devices, such as `NUL`. Only the name tells, because they have no metadata.
fn is_windows_device(path: &Path) -> bool {
    let is_device = |part: Component| match part {
        // `\\.\C:\` starts an ordinary path.
        Component::Prefix(start) => {
            matches!(start.kind(), Prefix::DeviceNS(name) if !name.as_encoded_bytes().ends_with(b":"))
        }
        _ => false,
    };
    std::path::absolute(path).is_ok_and(|path| path.components().any(is_device))
}

/// Gives a finished file the name `destination`, and the owners and permissions of any file that had it.
pub fn replace(finished: &Path, destination: &Path) -> io::Result<()> {
    if let Ok(earlier) = destination.metadata() {
        // Only root may give a file away, and some file systems have no permissions. Neither is a failure.
        #[cfg(unix)]
        {
            use std::os::unix::fs::{MetadataExt, chown};
            let _ = chown(finished, None, Some(earlier.gid()));
            let _ = chown(finished, Some(earlier.uid()), None);
        }
        let _ = std::fs::set_permissions(finished, earlier.permissions());
    }
    std::fs::rename(finished, destination)
}
