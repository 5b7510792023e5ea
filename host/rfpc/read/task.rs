//! From the text of a task file to a [`Task`].

use super::document::{Parsed, TaskDocument};
use super::file::TaskFile;
use super::hints::with_hint;
use super::targets::TargetsEntry;
use crate::Result;
use crate::error::require;
use crate::files;
use crate::rfpc::draft::Draft;
use crate::rfpc::mesh::Meshes;
use crate::rfpc::model::Task;
use crate::rfpc::targets::Traits;
use std::path::Path;

impl Task {
    /// Reads and checks a task file. Paths in it are relative to it.
    ///
    /// A large .npy table of targets stays on the disk, and must not change while the task is in use.
    pub fn load(path: impl AsRef<Path>) -> Result<Self> {
        Self::read(&TaskDocument::File(path.as_ref().into()))
    }

    /// The same for a task that may be in memory, with arrays for its tables and rasters.
    pub fn read(document: &TaskDocument) -> Result<Self> {
        document.read(assemble)
    }

    /// Reads and checks all of a task but its targets, whose files are not opened. The task has no sources, and
    /// so must not be simulated.
    pub(crate) fn read_without_targets(document: &TaskDocument) -> Result<Self> {
        document.read(|parsed| start(parsed)?.0.finish_without_targets())
    }

    /// Reads and checks a task that need not have targets. If it has none, the task must not be simulated.
    pub(crate) fn read_with_any_targets(document: &TaskDocument) -> Result<Self> {
        document.read(|parsed| match parsed.file.targets.is_empty() {
            true => start(parsed)?.0.finish_without_targets(),
            false => assemble(parsed),
        })
    }

    /// Checks a task that is given as the text of a task file. Paths in it are relative to `folder`.
    ///
    /// ```
    /// let task = radiant::rfpc::Task::from_json(
    ///     r#"{
    ///         "radar": { "start_freq_hz": 9.6e9, "step_freq_hz": 2e6, "freq_count": 64 },
    ///         "range": { "reference_point": [0, 0, 0] },
    ///         "pulses": { "circle": { "centre": [0, 0, 3000], "radius_m": 4000, "speed_m_per_s": 80 },
    ///                     "count": 500, "prf_hz": 250 },
    ///         "targets": [{ "points": [{ "x": 4, "y": 3, "z": 0 }] }]
    ///     }"#,
    ///     ".",
    /// )?;
    /// assert_eq!(task.pulse_count(), 500);
    /// # Ok::<(), radiant::Error>(())
    /// ```
    pub fn from_json(text: &str, folder: impl AsRef<Path>) -> Result<Self> {
        require!(
            text.contains('{'),
            "this is not the text of a task, which is a JSON object; `Task::load` takes the name of a file"
        );
        let file = files::json::parse(text).map_err(with_hint)?;
        assemble(Parsed::of_text(text, file, folder.as_ref()))
    }

    /// The JSON Schema of a task file, for an editor or a validator.
    pub fn schema() -> String {
        let settings = schemars::generate::SchemaSettings::draft07();
        format!("{:#}", settings.into_generator().into_root_schema_for::<TaskFile>().as_value())
    }
}

/// Builds a task from its parsed file. A checkpoint lists the task's files in the order in which they are
/// read here, so that order must not change.
fn assemble(parsed: Parsed) -> Result<Task> {
    let (mut draft, targets) = start(parsed)?;
    let mut meshes = Meshes::default();
    for (i, entry) in targets.into_iter().enumerate() {
        let place = format!("targets[{i}]");
        entry.add_to(&mut draft, &mut meshes, &place).map_err(|error| error.at(place))?;
    }
    meshes.finish(&mut draft)?;
    Traits::add_gathered(&mut draft)?;
    draft.finish()
}

/// All that comes before the targets, and their entries.
fn start(Parsed { file, folder, arrays, provenance, files }: Parsed) -> Result<(Draft, Vec<TargetsEntry>)> {
    Task::check_channel_count(file.channels.as_ref().map_or(1, Vec::len))?;
    let mut draft = file.radar.into_draft(file.range)?;
    (draft.folder, draft.arrays) = (folder, arrays);
    draft.task = Task { timing: file.timing.unwrap_or(draft.task.timing), provenance, files, ..draft.task };
    file.amplitude.into_iter().for_each(|amplitude| draft.choose_amplitude(amplitude));
    if let Some(antenna) = &file.antenna {
        draft.task.antenna = Some(antenna.read(&mut draft).map_err(|error| error.at("antenna"))?);
    }
    draft.settle(file.origin, &file.classes, file.noise)?;
    let prf_hz = file.pulses.prf_hz;
    file.pulses.add_to(&mut draft).map_err(|error| error.at("pulses"))?;
    for (i, entry) in file.channels.into_iter().flatten().enumerate() {
        entry.add_to(&mut draft, prf_hz).map_err(|error| error.at(format_args!("channels[{i}]")))?;
    }
    draft.check_pulses()?;
    Ok((draft, file.targets))
}
