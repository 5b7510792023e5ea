//! Output files that appear whole or not at all.

use super::destination::{destination_of, is_written_in_place, replace};
use crate::error::require;
use crate::{Error, Result};
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// The temporary files of outputs that are being written.
static UNFINISHED: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn unfinished() -> MutexGuard<'static, Vec<PathBuf>> {
    UNFINISHED.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Removes every unfinished output, for a process that is about to exit without unwinding.
/// No output can start or finish while the result is held.
#[cfg(feature = "cli")]
pub fn discard_unfinished() -> impl Sized {
    let mut paths = unfinished();
    for path in paths.drain(..) {
        let _ = fs::remove_file(path);
    }
    paths
}

/// A file that takes its name when it is complete. Dropped before that, it leaves nothing, and an earlier
/// file of that name is untouched. It is written through a symbolic link, and keeps the permissions of the
/// file that it replaces.
///
/// Until then it has no name, so even a process that is killed leaves nothing. On a file system that cannot
/// do that, such as NFS, it is a hidden `.radiant-*.tmp` file, which such a process leaves behind.
///
/// Create it before the work, so that a path that cannot be written fails at once.
pub struct Output {
    file: File,
    path: PathBuf,
    /// The name that it takes. A device or a pipe is written in place, and takes none.
    destination: Option<PathBuf>,
    /// The name that it has meanwhile, if it has one.
    temporary: Option<PathBuf>,
}

impl Output {
    /// Opens a new file in the folder of `path`. A device or a pipe is opened itself.
    pub fn create(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::open(path, nameless::create).map_err(Error::write(path))
    }

    fn open(path: &Path, create_nameless: fn(&Path) -> Option<File>) -> io::Result<Self> {
        if is_written_in_place(path) {
            // What a shell has already sent to the same file stays there.
            let file = File::options().write(true).append(path.is_file()).open(path)?;
            return Ok(Self { file, path: path.into(), destination: None, temporary: None });
        }
        let destination = destination_of(path)?;
        let folder = destination.parent().ok_or(io::ErrorKind::InvalidInput)?;
        folder.metadata()?;
        let create = |name: &Path| File::options().read(true).write(true).create_new(true).open(name);
        let (file, temporary) = match create_nameless(folder) {
            Some(file) => (file, None),
            None => make_temporary(&destination, create).map(|(file, name)| (file, Some(name)))?,
        };
        Ok(Self { file, path: path.into(), destination: Some(destination), temporary })
    }

    /// The name that the user gave.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Refuses a name whose extension is that of another format. A pipe or a device may have none.
    pub(crate) fn check_extension(&self, wanted: &str) -> Result<()> {
        let is_right = self.path.extension().is_none_or(|found| found.eq_ignore_ascii_case(wanted));
        require!(is_right, "{}: the name must end in .{wanted}", self.path.display());
        Ok(())
    }

    pub(crate) fn file(&self) -> &File {
        &self.file
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<()> {
        self.file.write_all(bytes).map_err(Error::write(&self.path))
    }

    /// Puts the file on the disk, and gives it its name.
    pub(crate) fn finish(mut self) -> Result<()> {
        self.publish().map_err(Error::write(&self.path))
    }

    fn publish(&mut self) -> io::Result<()> {
        let Some(destination) = &self.destination else { return Ok(()) };
        self.file.sync_all()?;
        // Only a rename can replace a file in one step, and that needs a name to start from.
        let temporary = match &mut self.temporary {
            Some(name) => name,
            none => none.insert(make_temporary(destination, |name| nameless::link(&self.file, name))?.1),
        };
        let mut unfinished = unfinished();
        replace(temporary, destination)?;
        unfinished.retain(|path| path != temporary);
        Ok(())
    }
}

impl Drop for Output {
    fn drop(&mut self) {
        let Some(temporary) = &self.temporary else { return };
        for path in unfinished().extract_if(.., |path| path == temporary) {
            let _ = fs::remove_file(path);
        }
    }
}

/// Has `make` make a file under a new hidden name beside `destination`, and notes it as unfinished.
fn make_temporary<T>(
    destination: &Path,
    make: impl FnMut(&Path) -> io::Result<T>,
) -> io::Result<(T, PathBuf)> {
    let (folder, mut unfinished) = (destination.parent().unwrap_or(destination), unfinished());
    let (made, name) =
        tempfile::Builder::new().prefix(".radiant-").suffix(".tmp").make_in(folder, make)?.keep()?;
    unfinished.push(name.clone());
    Ok((made, name))
}

/// Files that belong to a folder and have no name yet, as Linux's `O_TMPFILE` makes them.
#[cfg(target_os = "linux")]
mod nameless {
    use super::*;
    use rustix::fs::{AtFlags, CWD, OFlags, linkat};
    use std::os::fd::AsRawFd;

    pub fn create(folder: &Path) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::RDWR | OFlags::CLOEXEC;
        let file = File::from(rustix::fs::open(folder, flags, 0o666.into()).ok()?);
        handle(&file).exists().then_some(file)
    }

    pub fn link(file: &File, name: &Path) -> io::Result<()> {
        Ok(linkat(CWD, handle(file), CWD, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn handle(file: &File) -> PathBuf {
        format!("/proc/self/fd/{}", file.as_raw_fd()).into()
    }
}

#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::*;

    pub fn create(_: &Path) -> Option<File> {
        None
    }

    pub fn link(_: &File, _: &Path) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_replaced_only_when_finished() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("out");
        // The second is a file system that has no nameless files.
        let ways = [nameless::create, |_: &Path| None];
        for (way, (finish, expected)) in
            ways.into_iter().flat_map(|way| [(way, (false, "earlier")), (way, (true, "later"))])
        {
            fs::write(&path, "earlier").unwrap();
            let mut output = Output::open(&path, way).unwrap();
            output.write(b"later").unwrap();
            if finish {
                output.finish().unwrap()
            } else {
                drop(output)
            }
            assert_eq!(fs::read_to_string(&path).unwrap(), expected);
            assert_eq!(fs::read_dir(folder.path()).unwrap().count(), 1);
        }
    }
}
