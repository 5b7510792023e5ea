//! The checkpoint's format. It is a folder of parts, and each part is a pair of files that one shard alone
//! writes.
//!
//! `NAME.rows` has each row at its offset in the finished file, with holes where rows are missing.
//! `NAME.log` opens with a line of JSON, and gains a line for each record once its rows are on the disk.
//! `docs/long-runs.md` specifies both.

use super::identity::Identity;
use super::shard::Shard;
use crate::error::require;
use crate::rfpc::output::Format;
use crate::{Error, Result};
use serde::{Deserialize, Serialize};
use std::fs::{self, File};
use std::io::{self, Read, Seek, SeekFrom, Write};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// The version of the format. `tests/data/checkpoint-v1` must always open.
const VERSION: u64 = 1;

/// Starts the name of every file of a part.
const PREFIX: &str = "shard-";

/// Starts the name of every file of partial sums.
pub const SUMS_PREFIX: &str = "sums-";

/// A record is at most this large, unless one row is larger. The size was chosen, but is part of the
/// format, because a reader takes a larger record for a damaged one.
const RECORD_BYTES: u64 = 4 << 20;

/// Consecutive rows, and the CRC-32 of their bytes.
#[derive(Clone, Debug)]
pub struct Record {
    pub pulses: Range<usize>,
    pub checksum: u32,
}

/// The first line of a log.
#[derive(Serialize, Deserialize)]
struct Header {
    version: u64,
    shard: Shard,
    #[serde(flatten)]
    identity: Identity,
}

/// One shard's pair of files, and what its log says.
pub struct Part {
    pub log: PathBuf,
    pub shard: Shard,
    pub identity: Identity,
    pub records: Vec<Record>,
    /// When the log was last written, if it was read from the disk.
    pub logged_at: Option<SystemTime>,
}

impl Record {
    pub fn max_pulses(format: &dyn Format) -> usize {
        (RECORD_BYTES / format.row_bytes()).max(1) as usize
    }

    /// The record's line in the log: its first pulse, its count of pulses and its checksum.
    pub fn line(&self) -> String {
        format!("{} {} {:08x}\n", self.pulses.start, self.pulses.len(), self.checksum)
    }

    /// Reads a line of the log. One that a crash has cut short gives `None`.
    fn parse(line: &str) -> Option<Self> {
        let [first, count, checksum] = line.split(' ').collect::<Vec<_>>().try_into().ok()?;
        let [first, count] = [first.parse::<u32>().ok()?, count.parse().ok()?].map(|n| n as usize);
        let checksum = u32::from_str_radix(checksum, 16).ok().filter(|_| checksum.len() == 8)?;
        Some(Self { pulses: first..first + count, checksum })
    }

    /// Reads the record into `bytes`, and says whether it is as it was written.
    pub fn read(&self, mut rows: &File, format: &dyn Format, bytes: &mut Vec<u8>) -> bool {
        self.pulses.len() <= Self::max_pulses(format) && {
            bytes.resize(self.pulses.len() * format.row_bytes() as usize, 0);
            let read = rows
                .seek(SeekFrom::Start(offset(self.pulses.start, format)))
                .and_then(|_| rows.read_exact(bytes));
            read.is_ok() && crc32fast::hash(bytes) == self.checksum
        }
    }
}

/// Where a pulse's row starts in a `.rows` file.
pub fn offset(pulse: usize, format: &dyn Format) -> u64 {
    format.header_bytes() + pulse as u64 * format.row_bytes()
}

impl Part {
    /// Starts a part under a name that no other process has, even one that runs the same shard.
    pub fn create(folder: &Path, shard: Shard, identity: &Identity) -> io::Result<Self> {
        match Self::try_create(folder, shard, identity) {
            // A shard that has just completed the job may have removed the folder in between.
            Err(error) if is_gone(&error) => Self::try_create(folder, shard, identity),
            part => part,
        }
    }

    fn try_create(folder: &Path, shard: Shard, identity: &Identity) -> io::Result<Self> {
        match fs::create_dir(folder) {
            Err(error) if error.kind() != io::ErrorKind::AlreadyExists => return Err(error),
            _ => {}
        }
        let prefix = format!("{PREFIX}{}-of-{}-", shard.index(), shard.count());
        let mut name = tempfile::Builder::new();
        let (_, rows) =
            name.prefix(&prefix).suffix(".rows").make_in(folder, |path| File::create_new(path))?.keep()?;
        let part = Self {
            log: rows.with_extension("log"),
            shard,
            identity: identity.clone(),
            records: Vec::new(),
            logged_at: None,
        };
        let header =
            serde_json::to_string(&Header { version: VERSION, shard, identity: identity.clone() })? + "\n";
        let written = File::create_new(&part.log).and_then(|mut log| log.write_all(header.as_bytes()));
        written.inspect_err(|_| part.remove())?;
        Ok(part)
    }

    /// The parts in a folder, which need not exist. Other shards may add or remove some meanwhile.
    pub fn all(folder: &Path) -> Result<Vec<Self>> {
        let logs =
            files(folder).into_iter().filter(|path| path.extension().is_some_and(|kind| kind == "log"));
        logs.filter_map(|log| Self::read(log).transpose()).collect()
    }

    fn read(log: PathBuf) -> Result<Option<Self>> {
        let logged_at = log.metadata().and_then(|log| log.modified()).ok();
        let bytes = match fs::read(&log) {
            Err(error) if is_gone(&error) => return Ok(None),
            bytes => bytes.map_err(Error::read(&log))?,
        };
        let text = String::from_utf8_lossy(&bytes);
        // A log without a whole first line has only just been created.
        let Some((first, lines)) = text.split_once('\n') else { return Ok(None) };
        let damaged = |error| Error::Input(format!("is damaged: {}: {error}", log.display()));
        let header: serde_json::Value = serde_json::from_str(first).map_err(damaged)?;
        let version = &header["version"];
        require!(
            version == VERSION,
            "has format version {version}, and this program reads version {VERSION}"
        );
        let Header { shard, identity, .. } = serde_json::from_value(header).map_err(damaged)?;
        Ok(Some(Self {
            log,
            shard,
            identity,
            records: lines.lines().filter_map(Record::parse).collect(),
            logged_at,
        }))
    }

    pub fn rows(&self) -> PathBuf {
        self.log.with_extension("rows")
    }

    pub fn open_rows(&self) -> io::Result<File> {
        File::options().read(true).write(true).open(self.rows())
    }

    /// The space that the rows have on the disk, which includes any that was set aside for them.
    pub fn allocated_bytes(&self) -> u64 {
        File::open(self.rows()).and_then(|rows| fs4::FileExt::allocated_size(&rows)).unwrap_or(0)
    }

    pub fn remove(&self) {
        let _ = (fs::remove_file(&self.log), fs::remove_file(self.rows()));
    }
}

/// The path of the file by which a shard says that it is making the outputs, so that others that finish at
/// the same time do not copy the rows too. It is not a lock. A shard that starts removes it, and if two
/// shards then both make the outputs, they make the same bytes.
pub fn claim(folder: &Path) -> PathBuf {
    folder.join(format!("{PREFIX}claim"))
}

/// Removes a checkpoint, and nothing else that may have been put in its folder. Says whether there was one.
pub fn remove_all(folder: &Path) -> bool {
    let removed = files(folder).iter().filter(|path| fs::remove_file(path).is_ok()).count();
    let _ = fs::remove_dir(folder);
    removed > 0
}

/// Removes the half-made outputs that a killed process has left, which may be as large as whole ones.
pub fn remove_drafts(folder: &Path) {
    let is_sums =
        |path: &Path| path.file_name().unwrap_or_default().to_string_lossy().starts_with(SUMS_PREFIX);
    let is_of_part = |path: &Path| path.extension().is_some_and(|kind| kind == "log" || kind == "rows");
    let is_draft = |path: &PathBuf| !is_of_part(path) && !is_sums(path);
    files(folder).into_iter().filter(is_draft).for_each(|path| drop(fs::remove_file(path)));
}

/// The files of the parts and the partial sums, and of any outputs that were being made.
pub fn files(folder: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let is_ours =
        |name: &str| [PREFIX, SUMS_PREFIX, ".radiant-"].iter().any(|prefix| name.starts_with(prefix));
    let mut paths: Vec<_> = entries
        .filter(|entry| is_ours(&entry.file_name().to_string_lossy()))
        .map(|entry| entry.path())
        .collect();
    paths.sort();
    paths
}

fn is_gone(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::StaleNetworkFileHandle)
}

/// Makes the names in a folder survive a power cut, on file systems that need and allow it.
pub fn sync_folder(folder: &Path) {
    let _ = File::open(folder).and_then(|folder| folder.sync_all());
}
