//! Keeps two runs on one machine from writing the same output.
//!
//! A lock file would outlive a run that is killed. So a run locks a range of offsets in the output's folder
//! instead, which it finds by hashing the output's name, and which the system frees however the run ends. A
//! folder can take only shared locks, so the run then asks whether anyone else has locked that range too. Where
//! the system cannot lock a folder, nothing is refused.
//!
//! Windows locks no folders, so there the ranges of all outputs lie in one empty file among the user's
//! temporary ones.

use super::destination::{destination_of, is_written_in_place};
use crate::Result;
use crate::error::require;
use sha2::{Digest, Sha256};
use std::ffi::OsString;
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// An output has so many parts, such as its pulses, that can be reserved apart.
const PARTS: u64 = 1 << 29;

/// The right to write some outputs, until it is dropped.
#[derive(Default)]
pub struct Reservation {
    /// What is locked for each output, and the offsets there.
    held: Vec<(File, Range<u64>)>,
    /// The outputs themselves, so that one which is named twice is reserved once.
    names: Vec<PathBuf>,
}

impl Reservation {
    /// All the parts of an output.
    pub const WHOLE: Range<u64> = 0..PARTS;

    /// Adds some parts of an output. It fails if another reservation has any of them.
    pub fn add(&mut self, name: &Path, parts: Range<u64>) -> Result<()> {
        // A folder that cannot be opened is for the writer to report.
        let Some((locked, first, path)) = place_of(name) else { return Ok(()) };
        if parts.is_empty() || self.names.contains(&path) {
            return Ok(());
        }
        let offsets = first + parts.start..first + parts.end;
        let is_taken = system::lock(&locked, offsets.clone());
        self.held.push((locked, offsets));
        self.names.push(path);
        require!(
            !is_taken,
            "{}: another run is writing this output. Wait for it or stop it, or name another output",
            name.display()
        );
        Ok(())
    }
}

impl Drop for Reservation {
    /// Closing is not enough: a child that has just been forked shares the folders, and Windows may take its time.
    fn drop(&mut self) {
        self.held.iter().for_each(|(locked, offsets)| system::unlock(locked, offsets.clone()));
    }
}

/// What is locked for an output, the first offset of its name there, and its own path. A device has none.
fn place_of(name: &Path) -> Option<(File, u64, PathBuf)> {
    if is_written_in_place(name) {
        return None;
    }
    let path = destination_of(name).ok()?;
    let path = path.parent()?.canonicalize().ok()?.join(path.file_name()?);
    let (locked, name) = system::open(&path)?;
    let number = u32::from_le_bytes(*Sha256::digest(name.as_encoded_bytes()).first_chunk()?);
    Some((locked, u64::from(number) * PARTS, path.with_file_name(name)))
}

#[cfg(target_os = "linux")]
mod system {
    use super::*;
    use std::os::fd::AsRawFd;

    /// Opens what is locked for an output, and gives the output's name there.
    pub fn open(output: &Path) -> Option<(File, OsString)> {
        Some((File::open(output.parent()?).ok()?, output.file_name()?.into()))
    }

    /// Takes a shared lock, and says whether another open file has one in the same range.
    pub fn lock(folder: &File, offsets: Range<u64>) -> bool {
        call(folder, libc::F_OFD_SETLK, libc::F_RDLCK, offsets.clone());
        call(folder, libc::F_OFD_GETLK, libc::F_WRLCK, offsets) == Some(libc::F_RDLCK)
    }

    pub fn unlock(folder: &File, offsets: Range<u64>) {
        call(folder, libc::F_OFD_SETLK, libc::F_UNLCK, offsets);
    }

    /// Returns the kind of lock that the system answers with.
    fn call(folder: &File, command: i32, kind: i32, offsets: Range<u64>) -> Option<i32> {
        let mut lock = libc::flock {
            l_type: kind as _,
            l_whence: libc::SEEK_SET as _,
            l_start: offsets.start as _,
            l_len: (offsets.end - offsets.start) as _,
            l_pid: 0,
        };
        // SAFETY: the descriptor is open, and these commands read and write one `flock`.
        (unsafe { libc::fcntl(folder.as_raw_fd(), command, &mut lock) } == 0).then_some(lock.l_type.into())
    }
}

#[cfg(windows)]
mod system {
    use super::*;
    use std::os::windows::io::AsRawHandle;
    use windows_sys::Win32::Foundation::ERROR_LOCK_VIOLATION;
    use windows_sys::Win32::Storage::FileSystem::{LockFile, UnlockFile};

    /// An output's name there is its whole path, in one case, because Windows takes no notice of case.
    pub fn open(output: &Path) -> Option<(File, OsString)> {
        let path = std::env::temp_dir().join("radiant-outputs.lock");
        let file = File::options().read(true).append(true).create(true).open(path).ok()?;
        Some((file, output.to_string_lossy().to_lowercase().into()))
    }

    /// Takes a lock, unless another open file has one in the same range, and says whether one has.
    pub fn lock(file: &File, offsets: Range<u64>) -> bool {
        let [start, length] = halves(offsets);
        // SAFETY: the handle is open, and the call touches no memory.
        let has_failed =
            unsafe { LockFile(file.as_raw_handle(), start[0], start[1], length[0], length[1]) } == 0;
        has_failed && std::io::Error::last_os_error().raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32)
    }

    pub fn unlock(file: &File, offsets: Range<u64>) {
        let [start, length] = halves(offsets);
        // SAFETY: as above.
        unsafe { UnlockFile(file.as_raw_handle(), start[0], start[1], length[0], length[1]) };
    }

    /// The start and the length of a range, each as its low and its high half.
    fn halves(offsets: Range<u64>) -> [[u32; 2]; 2] {
        [offsets.start, offsets.end - offsets.start].map(|number| [number as u32, (number >> 32) as u32])
    }
}

#[cfg(not(any(target_os = "linux", windows)))]
mod system {
    use super::*;

    pub fn open(_: &Path) -> Option<(File, OsString)> {
        None
    }

    pub fn lock(_: &File, _: Range<u64>) -> bool {
        false
    }

    pub fn unlock(_: &File, _: Range<u64>) {}
}
