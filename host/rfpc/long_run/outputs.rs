//! Makes a job's output files from its checkpoint.
//!
//! One output is the anchor. The checkpoint lies beside it, and it is the last to appear. Where the rows
//! are stored in the anchor's own format, a part's file of rows is given a header and renamed to the
//! anchor. The other outputs are derived: they are written afresh from those rows.

use super::part::{Part, offset, sync_folder};
use crate::error::require;
use crate::files::{self, Output};
use crate::rfpc::model::Task;
use crate::rfpc::output::{Cphd, EchoWriter, Format, Npy, check_room, format_of, has_rows};
use crate::{Error, Result};
use num_complex::Complex32;
use std::fs::{self, File};
use std::io::{self, BufWriter, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

/// What the name of a checkpoint's folder adds to that of its anchor.
const CHECKPOINT: &str = "checkpoint";

/// The output files of a job.
pub(crate) struct Outputs {
    task: Task,
    /// How a part stores its rows.
    pub(super) format: Box<dyn Format>,
    anchor: Destination,
    /// When the anchor's earlier file was written, if there was one at the start.
    anchor_was: Option<SystemTime>,
    /// The outputs that are written afresh from the rows. If the anchor is one of them, it is the last.
    derived: Vec<Destination>,
}

/// One output file.
#[derive(Clone)]
struct Destination {
    /// As the user wrote it.
    name: PathBuf,
    /// The absolute path, with symbolic links resolved, so that a link is kept and its file is replaced.
    path: PathBuf,
    /// The size that the file will have. A picture is small, and counts as 0.
    bytes: u64,
}

impl Outputs {
    /// Why this task cannot have a checkpoint for these outputs, if it cannot.
    pub fn obstacle(paths: &[PathBuf], task: &Task) -> Option<String> {
        let output = paths.iter().map(PathBuf::as_path).find(|path| files::is_written_in_place(path));
        let special = output.or(task.files.paths().find(|path| path.exists() && !path.is_file()))?;
        Some(format!("{} is not a regular file", special.display()))
    }

    /// Checks the names of one or more outputs, and writes nothing.
    pub fn new(paths: &[PathBuf], task: &Task) -> Result<Self> {
        let (mut derived, mut formats) = (Vec::new(), Vec::new());
        for name in paths {
            let format = format_of(name, task)?;
            task.check_not_input(name)?;
            let bytes = format.as_ref().map_or(0, |format| format.file_bytes(task));
            derived.push(Destination { name: name.clone(), path: resolved(name)?, bytes });
            formats.push(format);
        }
        let index = anchor_among(paths)?;
        let (anchor, is_npy) = (derived.remove(index), files::extension(&paths[index]) == "npy");
        let format = match formats.swap_remove(index) {
            Some(format) if is_npy || !derived.iter().any(|output| has_rows(&output.name)) => format,
            _ => {
                derived.push(anchor.clone());
                Box::new(Npy::new(task))
            }
        };
        let mut outputs =
            Self { task: task.clone(), format, anchor_was: written_at(&anchor.path), anchor, derived };
        // A checkpoint that cannot be read is left for its own error.
        let is_first = |part: &Part| part.identity.layout == Cphd::FIRST_LAYOUT;
        if outputs.format_name().starts_with(Cphd::FIRST_LAYOUT)
            && Part::all(&outputs.folder()).is_ok_and(|parts| parts.iter().any(is_first))
        {
            outputs.format = Box::new(Cphd::in_layout(task, Cphd::FIRST_LAYOUT)?);
        }
        Ok(outputs)
    }

    pub fn format_name(&self) -> &'static str {
        self.format.name()
    }

    /// Where the checkpoint is kept.
    pub fn folder(&self) -> PathBuf {
        self.anchor.path.with_added_extension(CHECKPOINT)
    }

    /// The checkpoints that earlier jobs left beside the other outputs, which this job does not use.
    pub(super) fn other_folders(&self) -> impl Iterator<Item = PathBuf> {
        let folders = self.derived.iter().map(|output| output.path.with_added_extension(CHECKPOINT));
        folders.filter(|folder| *folder != self.folder() && folder.is_dir())
    }

    /// [`Outputs::folder`], without checking the outputs.
    pub fn folder_for(paths: &[PathBuf]) -> Result<PathBuf> {
        Ok(resolved(&paths[anchor_among(paths)?])?.with_added_extension(CHECKPOINT))
    }

    pub(super) fn task(&self) -> &Task {
        &self.task
    }

    pub(super) fn name(&self) -> &Path {
        &self.anchor.name
    }

    pub(super) fn paths(&self) -> impl Iterator<Item = &Path> {
        self.derived.iter().chain([&self.anchor]).map(|output| output.path.as_path())
    }

    fn is_beside_anchor(&self, output: &Destination) -> bool {
        output.path.parent() == self.anchor.path.parent()
    }

    /// Checks that the disks have room to finish the job, before hours are spent on it. This shard's part
    /// already holds the rows of `held_pulses`, in a file that has `allocated_bytes`.
    pub(super) fn check_disks(&self, held_pulses: usize, allocated_bytes: u64) -> Result<()> {
        let held_bytes = allocated_bytes.max(held_pulses as u64 * self.format.row_bytes());
        let mut bytes = self.format.file_bytes(&self.task).saturating_sub(held_bytes);
        for output in &self.derived {
            if self.is_beside_anchor(output) {
                bytes += output.bytes;
            } else {
                drop(Output::create(&output.name)?);
                check_room(&output.name, output.bytes)?;
            }
        }
        check_room(self.name(), bytes)
    }

    /// Whether another process has made the outputs since this one started, or else after `time`.
    pub(super) fn have_appeared(&self, time: Option<SystemTime>) -> bool {
        let is_new = |now| Some(now) != self.anchor_was || time.is_some_and(|time| now >= time);
        written_at(&self.anchor.path).is_some_and(is_new)
    }

    /// Makes the outputs from a part whose file has every row.
    pub(super) fn publish(&self, part: &Part, rows: &File) -> Result<()> {
        // Outputs in the anchor's folder are first written inside the checkpoint, so that a process
        // that is killed leaves no stray file.
        let staged = self.derived.iter().enumerate().map(|(i, output)| match self.is_beside_anchor(output) {
            true => part.log.with_extension(format!("{i}.{}", files::extension(&output.name))),
            false => output.name.clone(),
        });
        let staged: Vec<_> = staged.collect();
        if !staged.is_empty() {
            let mut writer = EchoWriter::create(&staged, &self.task)?;
            if writer.needs_rows() {
                self.replay(rows, |samples| writer.write_finite(samples))?;
            }
            writer.finish()?;
        }
        let mut renames: Vec<_> = staged.into_iter().zip(&self.derived).collect();
        renames.retain(|(_, output)| self.is_beside_anchor(output));
        if self.derived.last().is_none_or(|last| last.name != self.anchor.name) {
            self.seal(rows).map_err(Error::write(self.name()))?;
            renames.push((part.rows(), &self.anchor));
        }
        for (from, output) in renames {
            files::replace(&from, &output.path).map_err(Error::write(&output.name))?;
        }
        self.anchor.path.parent().into_iter().for_each(sync_folder);
        Ok(())
    }

    /// Reads all the rows back in order, about 16 MiB at a time. They must be stored as .npy.
    fn replay(&self, mut rows: &File, mut sink: impl FnMut(&[Complex32]) -> Result<()>) -> Result<()> {
        let (row_count, row_len) = (self.task.row_count(), self.task.sample_count());
        let (at_once, failed) = ((1_usize << 21).div_ceil(row_len), Error::write(self.name()));
        rows.seek(SeekFrom::Start(offset(0, &*self.format))).map_err(&failed)?;
        let mut samples = Vec::new();
        for first in (0..row_count).step_by(at_once) {
            samples.resize(at_once.min(row_count - first) * row_len, Complex32::ZERO);
            rows.read_exact(bytemuck::cast_slice_mut(&mut samples)).map_err(&failed)?;
            sink(&samples)?;
        }
        Ok(())
    }

    /// Turns a file of rows into a finished output by writing its header. That comes last, so that no
    /// reader takes an unfinished file for an echo.
    fn seal(&self, mut rows: &File) -> io::Result<()> {
        rows.set_len(self.format.file_bytes(&self.task))?;
        rows.rewind()?;
        let mut buffered = BufWriter::new(rows);
        self.format.write_header(&mut buffered)?;
        buffered.flush()?;
        rows.sync_all()
    }
}

/// The index of the anchor, which is the first .npy, or else the first output that has rows. A .npy is preferred
/// because it keeps the rows as they were computed, which the other outputs need. CPHD and CRSD may change them.
fn anchor_among(paths: &[PathBuf]) -> Result<usize> {
    require!(!paths.is_empty(), "a job needs an output");
    let npy = paths.iter().position(|path| files::extension(path) == "npy");
    Ok(npy.or(paths.iter().position(|path| has_rows(path))).unwrap_or(0))
}

fn resolved(name: &Path) -> Result<PathBuf> {
    files::destination_of(name).map_err(Error::write(name))
}

/// When a file was last written. It opens the folder and the file, because that makes NFS ask its server
/// and not answer from its cache.
fn written_at(path: &Path) -> Option<SystemTime> {
    let _ = fs::read_dir(path.parent()?);
    File::open(path).and_then(|file| file.metadata()?.modified()).ok()
}
