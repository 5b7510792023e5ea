//! Streams an echo into its files, each on a thread of its own so that the disk works while
//! the next pulses are computed.

use super::cphd::Cphd;
use super::crsd::Crsd;
use super::description::{Description, is_description};
use super::format::Format;
use super::npy::Npy;
use super::picture::Picture;
use crate::bytes::in_binary_units;
use crate::error::require;
use crate::files::{self, Output};
use crate::rfpc::model::Task;
use crate::{Error, Result};
use num_complex::Complex32;
use std::io::{BufWriter, Write};
use std::path::Path;
use std::sync::mpsc::{SyncSender, sync_channel};
use std::thread::JoinHandle;

/// Rows go to a file's thread in pieces of about this size, which is chosen to make writes large.
const PIECE_BYTES: u64 = 4 << 20;
/// This many pieces may wait for the disk before computing pauses. It is a chosen limit of about 64 MiB for
/// each file.
const WAITING_PIECES: usize = 16;

/// Writes the rows of one echo to any mix of .npy, .cphd and .png files, with no checkpoint. Raw samples can also go
/// to .crsd, and be described by a .json, which alone needs no rows.
///
/// Dropped before [`EchoWriter::finish`], it leaves no file, and earlier files are untouched.
///
/// ```
/// # use radiant::rfpc::*;
/// # let folder = tempfile::tempdir().unwrap();
/// # let task = Task::load(&Starter::Points.write(folder.path())?[0])?;
/// # let path = folder.path().join("echo.cphd");
/// let mut writer = EchoWriter::create([path], &task)?;
/// let mut simulator = Simulator::new(&task, &radiant::Backend::auto(), &Options::default())?;
/// simulator.run(0..task.row_count(), |_, rows| writer.write(rows))?;
/// writer.finish()?;
/// # Ok::<(), radiant::Error>(())
/// ```
pub struct EchoWriter {
    streams: Vec<Stream>,
    pictures: Vec<(Picture, Output)>,
    /// The files that have no rows, and so are written at the start.
    descriptions: Vec<Output>,
    row_len: usize,
    pulses_left: usize,
}

impl EchoWriter {
    /// Each path's extension chooses its format. It fails at once if a file cannot be written, would
    /// not fit on its disk, or is one of the task's inputs.
    pub fn create(paths: impl IntoIterator<Item = impl AsRef<Path>>, task: &Task) -> Result<Self> {
        let (row_len, pulses_left) = (task.sample_count(), task.row_count());
        let mut writer = Self {
            streams: Vec::new(),
            pictures: Vec::new(),
            descriptions: Vec::new(),
            row_len,
            pulses_left,
        };
        for path in paths {
            let path = path.as_ref();
            let format = format_of(path, task)?;
            task.check_not_input(path)?;
            let output = Output::create(path)?;
            match format {
                Some(format) => {
                    check_room(path, format.file_bytes(task))?;
                    write_header(&output, &*format)?;
                    match format.row_bytes() {
                        0 => writer.descriptions.push(output),
                        _ => writer.streams.push(Stream::start(output, format)?),
                    }
                }
                None => writer.pictures.push((Picture::new(task), output)),
            }
        }
        Ok(writer)
    }

    /// Takes the next whole rows. They must come in the order of the pulses.
    pub fn write(&mut self, rows: &[Complex32]) -> Result<()> {
        if let Some(index) = rows.iter().position(|sample| !sample.is_finite()) {
            return Err(Error::Input(format!("sample {index} of these rows is not finite")));
        }
        self.write_finite(rows)
    }

    /// The same for rows from the engine, which has checked them.
    pub(crate) fn write_finite(&mut self, rows: &[Complex32]) -> Result<()> {
        let (samples, row_len, left) = (rows.len(), self.row_len, self.pulses_left);
        require!(
            samples.is_multiple_of(row_len) && samples / row_len <= left,
            "{samples} samples are not whole rows of {row_len} frequencies for at most the {left} pulses left"
        );
        self.pulses_left -= samples / row_len;
        for stream in &mut self.streams {
            stream.write(rows, self.row_len)?;
        }
        for (picture, _) in &mut self.pictures {
            picture.add(rows);
        }
        Ok(())
    }

    /// Whether any of the files is made from the rows.
    pub(crate) fn needs_rows(&self) -> bool {
        self.descriptions.is_empty() || !self.streams.is_empty() || !self.pictures.is_empty()
    }

    /// Gives the files their names. It is an error if a pulse has not been written.
    pub fn finish(self) -> Result<()> {
        require!(
            self.pulses_left == 0 || !self.needs_rows(),
            "the echo lacks its last {} pulses",
            self.pulses_left
        );
        let outputs: Vec<_> =
            self.streams.into_iter().map(|mut stream| stream.end()).collect::<Result<_>>()?;
        self.descriptions.into_iter().chain(outputs).try_for_each(Output::finish)?;
        self.pictures.into_iter().try_for_each(|(picture, output)| picture.write(output))
    }
}

/// The format that a file's extension asks for. A picture has none: [`EchoWriter`] draws it.
pub(crate) fn format_of(path: &Path, task: &Task) -> Result<Option<Box<dyn Format>>> {
    let extension = files::extension(path);
    let window = || {
        task.window.ok_or_else(|| {
            Error::Input(format!(
                "a .{extension} is for raw samples, and this task's `radar` has no `waveform`. Its phase history goes \
                 to .npy or .cphd"
            ))
        })
    };
    let format = || -> Result<Option<Box<dyn Format>>> {
        Ok(Some(match extension.as_str() {
            "png" => return Ok(None),
            "npy" => Box::new(Npy::new(task)),
            "cphd" => Box::new(Cphd::new(task)?),
            "crsd" => Box::new(Crsd::new(task, window()?)?),
            "json" => {
                let (window, is_filled) =
                    (window()?, path.metadata().is_ok_and(|file| file.is_file() && file.len() > 0));
                require!(
                    !is_filled || is_description(path) || task.check_not_input(path).is_err(),
                    "this file is there already and does not describe raw samples, so it may be a task: name another, or remove it"
                );
                Box::new(Description::new(task, window))
            }
            // Such as /dev/null or a pipe.
            "" if files::is_written_in_place(path) && !path.is_dir() => Box::new(Npy::new(task)),
            _ => {
                let rule = "an output must end in .npy, .cphd or .png, or for raw samples in .crsd or .json";
                return Err(Error::Input(rule.into()));
            }
        }))
    };
    format().map_err(|error| error.at(path.display()))
}

/// Whether an output is made from the echo's rows. A description is made from the task alone.
pub(crate) fn has_rows(path: &Path) -> bool {
    files::extension(path) != "json"
}

fn write_header(output: &Output, format: &dyn Format) -> Result<()> {
    let mut buffered = BufWriter::new(output.file());
    format.write_header(&mut buffered).and_then(|()| buffered.flush()).map_err(Error::write(output.path()))
}

/// Refuses a file that is larger than the free space of its disk, before hours are spent on it.
pub(crate) fn check_room(path: &Path, bytes: u64) -> Result<()> {
    if files::is_written_in_place(path) {
        return Ok(());
    }
    let path_on_disk = files::destination_of(path).map_err(Error::write(path))?;
    // Some network file systems report no size at all.
    let disk = path_on_disk.parent().and_then(|folder| fs4::statvfs(folder).ok());
    match disk.filter(|disk| disk.total_space() > 0).map(|disk| disk.free_space()) {
        Some(free) if free < bytes => Err(Error::write(path)(std::io::Error::new(
            std::io::ErrorKind::StorageFull,
            format!("it needs {}, and the disk has {} free", in_binary_units(bytes), in_binary_units(free)),
        ))),
        _ => Ok(()),
    }
}

/// The thread that writes a file. It gives the file back once all is written.
type FileThread = JoinHandle<Result<Output>>;

/// One file whose header is written, and whose rows are arriving.
struct Stream {
    format: Box<dyn Format>,
    next_pulse: usize,
    /// Bytes that are not yet a whole piece.
    piece: Vec<u8>,
    running: Option<(SyncSender<Vec<u8>>, FileThread)>,
}

impl Stream {
    fn start(mut output: Output, format: Box<dyn Format>) -> Result<Self> {
        let (sender, pieces) = sync_channel::<Vec<u8>>(WAITING_PIECES);
        let thread = std::thread::Builder::new()
            .spawn(move || pieces.iter().try_for_each(|piece| output.write(&piece)).map(|()| output))
            .map_err(Error::no_thread)?;
        Ok(Self { format, next_pulse: 0, piece: Vec::new(), running: Some((sender, thread)) })
    }

    fn write(&mut self, rows: &[Complex32], row_len: usize) -> Result<()> {
        for rows in rows.chunks(PIECE_BYTES.div_ceil(self.format.row_bytes()) as usize * row_len) {
            self.format.encode(self.next_pulse, rows, &mut self.piece);
            self.next_pulse += rows.len() / row_len;
            if self.piece.len() as u64 >= PIECE_BYTES && !self.send() {
                // The thread stops early only on an error.
                return self.end().map(drop);
            }
        }
        Ok(())
    }

    /// Hands the piece to the file's thread, and says whether that is still running.
    fn send(&mut self) -> bool {
        let piece = std::mem::take(&mut self.piece);
        self.running.as_ref().is_some_and(|(sender, _)| sender.send(piece).is_ok())
    }

    /// Waits until all is written.
    fn end(&mut self) -> Result<Output> {
        self.send();
        let thread = self.running.take().map(|(_sender, thread)| thread);
        thread
            .and_then(|thread| thread.join().ok())
            .unwrap_or_else(|| Err(Error::Failed("writing has stopped".into())))
    }
}

impl Drop for Stream {
    /// The thread owns the temporary file, which must be gone before the process ends.
    fn drop(&mut self) {
        let _ = self.end();
    }
}
