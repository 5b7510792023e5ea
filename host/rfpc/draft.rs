//! A task while it is put together. The task file's reader and the builder both go through this, so
//! they apply the same checks and give the same messages.

use super::earth::{Frame, Geodetic};
use super::model::{
    Amplitude, Antenna, Correction, Noise, Radar, ReceiveChannel, Reference, Target, Task, Timing,
};
use super::platform::Bursts;
use super::presets::{ClassEntry, Scope};
use crate::Result;
use crate::error::require;
use crate::files::table::{Layouts, Table};
use glam::DVec3;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub(crate) struct Draft {
    /// Not valid until [`Draft::finish`].
    pub task: Task,
    /// The names of files are relative to this.
    pub folder: PathBuf,
    /// Whether the user chose the amplitude law.
    has_amplitude: bool,
    /// The transmitter's bursts, which a receiver on a path keeps to as well.
    pub bursts: Option<Bursts>,
    /// The targets that are held in memory. They become one source, after all the others.
    targets: Vec<Target>,
    /// The polarisations that each class is meant for.
    scopes: BTreeMap<u32, Scope>,
}

impl Draft {
    pub fn new(radar: Radar, reference: Reference) -> Self {
        Self {
            task: Task::empty(radar, reference),
            folder: PathBuf::new(),
            has_amplitude: false,
            bursts: None,
            targets: Vec::new(),
            scopes: BTreeMap::new(),
        }
    }

    pub fn choose_amplitude(&mut self, amplitude: Amplitude) {
        (self.task.amplitude, self.has_amplitude) = (amplitude, true);
    }

    /// Sets what the pulses and the targets depend on, and checks all the settings. This comes first,
    /// so that a slip in a setting is reported before any large table is read.
    pub fn settle(
        &mut self,
        origin: Option<Geodetic>,
        classes: &BTreeMap<u32, ClassEntry>,
        noise: Option<Noise>,
    ) -> Result<()> {
        let task = &mut self.task;
        origin.iter().try_for_each(Geodetic::check).map_err(|error| error.at("origin"))?;
        task.frame = origin.map(Frame::new);
        for (&class, entry) in classes {
            let scope =
                entry.add_to(class, task).map_err(|error| error.at(format_args!("classes.{class}")))?;
            self.scopes.insert(class, scope);
        }
        task.check_settings()?;
        task.warnings
            .extend(task.antenna.iter().flat_map(Antenna::warnings).map(|text| format!("antenna: {text}")));
        let noise = noise.map(|noise| noise.resolve(task.freq_count()));
        task.noise = noise.transpose().map_err(|error| error.at("noise"))?;
        task.notes.extend(task.noise.map(|n| format!("thermal noise of {:.3e} W in each sample", n.power_w)));
        Ok(())
    }

    /// Finds a file that the task names, and records that the task depends on it.
    pub fn path(&mut self, name: &Path) -> PathBuf {
        let path = self.folder.join(name);
        self.task.files.add(&path);
        path
    }

    /// Opens a table as [`Table::open`] does, and has `read` read it.
    pub fn table<const N: usize, T>(
        &mut self,
        name: &Path,
        layouts: Layouts<N>,
        read: impl FnOnce(&mut Table<N>) -> Result<T>,
    ) -> Result<T> {
        let path = self.path(name);
        let mut table = Table::open(&path, layouts).map_err(|error| error.at(path.display()))?;
        let read = read(&mut table).map_err(|error| error.at(path.display()))?;
        self.task.warnings.extend(table.warnings(&path));
        self.task.corrections.extend(table.is_read_loosely().then_some(Correction::Table));
        Ok(read)
    }

    pub fn add_channel(&mut self, channel: ReceiveChannel) {
        let task = &mut self.task;
        if !std::mem::replace(&mut task.has_channels, true) {
            task.channels.clear();
        }
        let warnings = channel.antenna.iter().flat_map(Antenna::warnings);
        task.warnings.extend(warnings.map(|text| format!("channel {:?}: antenna: {text}", channel.name)));
        task.channels.push(channel);
    }

    pub fn add_targets(&mut self, mut targets: Vec<Target>) {
        // The first list is often the only one, and may be too large to copy.
        match self.targets.is_empty() {
            true => self.targets = targets,
            false => self.targets.append(&mut targets),
        }
    }

    /// Checks the pulses and the targets in memory. Every other source has checked its own.
    pub fn finish(self) -> Result<Task> {
        let Self { mut task, has_amplitude, targets, scopes, .. } = self;
        task.check_pulses()?;
        task.check_channels()?;
        scopes.into_iter().try_for_each(|(class, scope)| scope.check(class, &mut task))?;
        for (i, target) in targets.iter().enumerate() {
            target.check(&task.classes).map_err(|error| error.at(format_args!("target {i}")))?;
        }
        if !targets.is_empty() {
            task.sources.push(Arc::new(targets));
        }
        require!(task.target_count() > 0, "there are no targets");
        if !has_amplitude && (task.has_terrain() || task.noise.is_some()) {
            task.warnings.push(
                "`amplitude` is left at \"power\", which doubles every contrast in dB and is not to scale with thermal \
                 noise: give \"amplitude\": \"field\" for the radar equation, or \"power\" to keep it"
                    .into(),
            );
        }
        if task.timing == Timing::Continuous {
            let samples = task.sources.iter().map(|source| source.sample()).collect::<Result<Vec<_>>>()?;
            let [low, high] =
                [DVec3::min, DVec3::max].map(|end| samples.iter().flatten().copied().reduce(end));
            task.middle = low.zip(high).map_or(DVec3::ZERO, |(low, high)| low.midpoint(high));
        }
        Ok(task)
    }
}
