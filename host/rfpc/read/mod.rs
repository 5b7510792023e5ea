//! Reads a task file, and the tables that it names, into a [`Task`].
//!
//! The doc comments of the types that mirror the file are also the descriptions in its JSON Schema.

mod antenna;
mod file;
mod orbit;
mod platform;
mod pulses;
mod targets;
mod vectors;

use super::earth::frame::Frame;
use super::model::{Classes, Radar, Task};
use super::noise::Noise;
use crate::files::table::Table;
use crate::{Error, Result, files};
use file::TaskFile;
use std::path::{Path, PathBuf};

impl Task {
    /// Reads and checks a task file. Paths in it are relative to it.
    ///
    /// A large .npy table of targets stays on the disk, and must not change while the task is in use.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        let file: TaskFile = files::json::read(path)?;
        assemble(file, path).map_err(|error| error.at(path.display()))
    }
}

/// The JSON Schema of a task file.
pub(crate) fn schema() -> String {
    let settings = schemars::generate::SchemaSettings::draft07();
    format!("{:#}", settings.into_generator().into_root_schema_for::<TaskFile>().as_value())
}

/// What the parts of a task file share while they are read.
pub(crate) struct Loader {
    folder: PathBuf,
    files: Vec<PathBuf>,
    pub frame: Option<Frame>,
    pub classes: Classes,
    /// See the fields of [`Task`] with these names.
    pub notes: Vec<String>,
    pub warnings: Vec<String>,
}

impl Loader {
    /// Finds a file that the task names, and records that the task depends on it.
    pub fn path(&mut self, name: &Path) -> PathBuf {
        let path = self.folder.join(name);
        self.files.push(path.clone());
        path
    }

    /// Opens a table as [`Table::open`] does, and has `read` read it.
    fn table<const N: usize, T>(
        &mut self,
        name: &Path,
        (names, required): ([&'static str; N], usize),
        read: impl FnOnce(Table<N>) -> Result<T>,
    ) -> Result<T> {
        let path = self.path(name);
        let table = Table::open(&path, names, required).map_err(|error| error.at(path.display()))?;
        if let unused @ [_, ..] = table.columns().unused.as_slice() {
            self.warnings.push(format!(
                "{}: these columns are not used: {}",
                path.display(),
                unused.join(", ")
            ));
        }
        read(table).map_err(|error| error.at(path.display()))
    }
}

fn assemble(file: TaskFile, path: &Path) -> Result<Task> {
    file.origin.iter().try_for_each(|origin| origin.check()).map_err(|error| error.at("origin"))?;
    let mut loader = Loader {
        folder: path.parent().unwrap_or(path).into(),
        files: vec![path.into()],
        frame: file.origin.map(Frame::new),
        classes: Classes::new(),
        notes: Vec::new(),
        warnings: Vec::new(),
    };

    let reference = file.range.reference().map_err(|error| error.at("range"))?;
    let radar = Radar::from(file.radar);
    let mut builder = Task::builder(radar, reference).gate_m(file.range.gate_m()).amplitude(file.amplitude);
    if let Some(antenna) = &file.antenna {
        builder = builder.antenna(antenna.read(&mut loader).map_err(|error| error.at("antenna"))?);
    }
    for (&class, entry) in &file.classes {
        let (coefficients, warning) =
            entry.resolve(radar.start_freq_hz).map_err(|e| e.at(format_args!("classes.{class}")))?;
        loader.warnings.extend(warning.map(|warning| format!("classes.{class}: {warning}")));
        loader.classes.insert(class, coefficients);
        builder = builder.class(class, coefficients);
    }
    // A slip in the file itself is reported before any large table is read.
    builder.check_settings()?;
    let noise =
        file.noise.map(|entry| Noise::new(entry, radar.freq_count)).transpose().map_err(|e| e.at("noise"))?;
    loader
        .notes
        .extend(noise.map(|noise| format!("thermal noise of {:.3e} W in each sample", noise.power_w)));

    let (track, epoch) = file.pulses.read(&mut loader, file.antenna.is_some()).map_err(|e| e.at("pulses"))?;
    builder = builder.track(track);
    for (i, entry) in file.targets.into_iter().enumerate() {
        builder =
            entry.add_to(builder, &mut loader).map_err(|error| error.at(format_args!("targets[{i}]")))?;
    }
    let Loader { files, frame, notes, warnings, .. } = loader;
    Ok(Task { noise, frame, epoch, files, notes, warnings, ..builder.build()? })
}

/// The error for an object that has none, or several, of some keys that exclude each other.
fn needs_one_of(keys: &str) -> Error {
    Error::Input(format!("give exactly one of {keys}"))
}
