//! Keeps two runs on one machine from writing the same output.
//!
//! A lock file would outlive a run that is killed. So a run locks a range of offsets in the output's folder
//! instead, which it finds by hashing the output's name, and which the system frees however the run ends. A
//! folder can take only shared locks, so the run then asks whether anyone else has locked that range too. Where
//! the system cannot lock a folder, nothing is refused.

use super::destination::{destination_of, is_written_in_place};
use crate::Result;
use crate::error::require;
use sha2::{Digest, Sha256};
use std::fs::File;
use std::ops::Range;
use std::path::{Path, PathBuf};

/// An output has so many parts, such as its pulses, that can be reserved apart.
const PARTS: u64 = 1 << 29;

/// The right to write some outputs, until it is dropped.
#[derive(Default)]
pub struct Reservation {
    /// Each output's folder, and the first offset of its name there.
    held: Vec<(File, u64)>,
    /// The outputs themselves, so that one which is named twice is reserved once.
    names: Vec<PathBuf>,
}

impl Reservation {
    /// All the parts of an output.
    pub const WHOLE: Range<u64> = 0..PARTS;

    /// Adds some parts of an output. It fails if another reservation has any of them.
    pub fn add(&mut self, name: &Path, parts: Range<u64>) -> Result<()> {
        // A folder that cannot be opened is for the writer to report.
        let Some((folder, first, path)) = place_of(name) else { return Ok(()) };
        if parts.is_empty() || is_written_in_place(name) || self.names.contains(&path) {
            return Ok(());
        }
        let is_taken = system::lock(&folder, first + parts.start..first + parts.end);
        self.held.push((folder, first));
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
    /// Closing the folders is not enough, because a child that has just been forked shares them.
    fn drop(&mut self) {
        self.held.iter().for_each(|(folder, first)| system::unlock(folder, *first..first + PARTS));
    }
}

/// An output's folder, the first offset of its name there, and its own path.
fn place_of(name: &Path) -> Option<(File, u64, PathBuf)> {
    let path = destination_of(name).ok()?;
    let (folder, file) = (path.parent()?.canonicalize().ok()?, path.file_name()?);
    let hash = Sha256::digest(file.as_encoded_bytes());
    let number = u32::from_le_bytes(*hash.first_chunk()?);
    Some((File::open(&folder).ok()?, u64::from(number) * PARTS, folder.join(file)))
}

#[cfg(target_os = "linux")]
mod system {
    use std::fs::File;
    use std::ops::Range;
    use std::os::fd::AsRawFd;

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

#[cfg(not(target_os = "linux"))]
mod system {
    pub fn lock(_: &std::fs::File, _: std::ops::Range<u64>) -> bool {
        false
    }

    pub fn unlock(_: &std::fs::File, _: std::ops::Range<u64>) {}
}
