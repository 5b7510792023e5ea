//! A task while it is put together. The task file's reader and the builder both go through this, so
//! they apply the same checks and give the same messages.

use super::earth::{Frame, Geodetic};
use super::model::{
    Amplitude, Antenna, Correction, HeldRows, Noise, Pulse, Radar, ReceiveChannel, ReceiveWindow, Reference,
    ScatteringMatrix, Task, Timing, Waveform,
};
use super::platform::Bursts;
use super::presets::{ClassEntry, Scope};
use super::raw;
use super::survey::box_around;
use crate::error::require;
use crate::files::Array;
use crate::files::table::{Held, Layouts, Table};
use crate::{Error, Result};
use glam::DVec3;
use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

pub(crate) struct Draft {
    /// Not valid until [`Draft::finish`].
    pub task: Task,
    /// The names of files are relative to this.
    pub folder: PathBuf,
    /// What stands in for the files of these names.
    pub arrays: BTreeMap<PathBuf, Array>,
    /// Whether the user chose the amplitude law.
    has_amplitude: bool,
    /// It becomes the task's receive window in [`Draft::settle`].
    waveform: Option<Waveform>,
    /// The targets that are held in memory. Those that are alike become one source, after all the others.
    gathered: Vec<(ScatteringMatrix, HeldRows)>,
    times_s: Option<[f64; 2]>,
    /// The transmitter's bursts, which a receiver on a path keeps to as well.
    pub bursts: Option<Bursts>,
    /// The polarisations that each class is meant for.
    scopes: BTreeMap<u32, Scope>,
}

impl Draft {
    pub fn new(radar: Radar, reference: Reference) -> Self {
        Self {
            task: Task::empty(radar, reference),
            folder: PathBuf::new(),
            arrays: BTreeMap::new(),
            has_amplitude: false,
            waveform: None,
            gathered: Vec::new(),
            times_s: None,
            bursts: None,
            scopes: BTreeMap::new(),
        }
    }

    /// A task whose echo is raw samples. Its band follows from its window.
    pub fn raw(waveform: Waveform, reference_point: DVec3) -> Self {
        let band = Radar::centred(waveform.centre_freq_hz, 0.0, 1, waveform.power_w);
        let mut draft =
            Self { waveform: Some(waveform), ..Self::new(band, Reference::Point(reference_point)) };
        draft.task.timing = Timing::Continuous;
        draft.choose_amplitude(Amplitude::Field);
        draft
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
        if let Some(waveform) = self.waveform {
            let window = ReceiveWindow::new(waveform, &task.gate_m)?;
            task.warnings.extend(window.warning());
            (task.window, task.radar, task.gate_m) =
                (Some(window), window.band(), window.swath_m[0]..=window.swath_m[1]);
        }
        task.check_settings()?;
        task.warnings
            .extend(task.antenna.iter().flat_map(Antenna::warnings).map(|text| format!("antenna: {text}")));
        let noise = noise.map(|noise| noise.resolve(task.sample_count(), self.waveform));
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

    /// The same for an array, if one has this name.
    pub fn array(&mut self, name: &Path) -> Option<Array> {
        self.arrays.get(name).inspect(|array| self.task.files.add_array(name, array)).cloned()
    }

    /// Opens a table as [`Table::open`] does, and has `read` read it.
    pub fn table<const N: usize, T>(
        &mut self,
        name: &Path,
        layouts: Layouts<N>,
        read: impl FnOnce(&mut Table<N>) -> Result<T>,
    ) -> Result<T> {
        let array = self.array(name);
        let path = if array.is_some() { name.into() } else { self.path(name) };
        // An array's name is its place in the task, and the callers add all but the end of that.
        let place = array.as_ref().and(path.extension()).unwrap_or(path.as_os_str()).display();
        let table = match &array {
            Some(array) => Held::new(array, layouts).map(|held| Table::Held(held.into())),
            None => Table::open(&path, layouts),
        };
        let mut table = table.map_err(|error| error.at(&place))?;
        let read = read(&mut table).map_err(|error| error.at(&place))?;
        self.task.warnings.extend(table.warnings(&path));
        self.task.corrections.extend(table.is_read_loosely().then_some(Correction::Table));
        Ok(read)
    }

    pub fn add_channel(&mut self, mut channel: ReceiveChannel) {
        let task = &mut self.task;
        if !std::mem::replace(&mut task.has_channels, true) {
            task.channels.clear();
        }
        channel.track = channel.track.map(|own| task.shared_track(own));
        let warnings = channel.antenna.iter().flat_map(Antenna::warnings);
        task.warnings.extend(warnings.map(|text| format!("channel {:?}: antenna: {text}", channel.name)));
        task.channels.push(channel);
    }

    /// Adds rows to those in memory that scatter alike, and that likewise have velocities or none.
    pub fn gather(&mut self, matrix: ScatteringMatrix, mut rows: HeldRows) {
        let is_alike = |(other, known): &&mut (ScatteringMatrix, HeldRows)| {
            *other == matrix && known.velocities.is_empty() == rows.velocities.is_empty()
        };
        // The first list is often the only one, and may be too large to copy.
        let Some((_, known)) = self.gathered.iter_mut().find(is_alike) else {
            return self.gathered.push((matrix, rows));
        };
        known.targets.append(&mut rows.targets);
        known.velocities.append(&mut rows.velocities);
    }

    /// The times of the earliest pulse and the latest, for targets that move.
    pub fn times_s(&mut self) -> Result<[f64; 2]> {
        if let Some(known) = self.times_s {
            return Ok(known);
        }
        let widen = |[low, high]: [f64; 2], pulse: Pulse| {
            pulse.time_s.map(|time_s| [low.min(time_s), high.max(time_s)])
        };
        self.times_s = self.task.pulses().try_fold([f64::INFINITY, f64::NEG_INFINITY], widen);
        self.times_s.ok_or_else(|| Error::Input("targets that move need a `time_s` for every pulse".into()))
    }

    /// Checks the pulses and the channels, which the targets depend on.
    pub fn check_pulses(&self) -> Result<()> {
        self.task.check_pulses().and_then(|()| self.task.check_channels())
    }

    /// The rows that were gathered, which must become sources before [`Draft::finish`].
    pub fn take_gathered(&mut self) -> Vec<(ScatteringMatrix, HeldRows)> {
        std::mem::take(&mut self.gathered)
    }

    /// The radar and its pulses alone, whose scene is the reference point. An ADC may lack its full scale.
    pub fn finish_without_targets(self) -> Result<Task> {
        let Self { mut task, scopes, .. } = self;
        scopes.into_iter().try_for_each(|(class, scope)| scope.check(class, &mut task))?;
        Ok(Task { middle: task.reference.scene_point(), ..task })
    }

    /// Joins the parts, which have all been checked.
    pub fn finish(self) -> Result<Task> {
        let Self { mut task, has_amplitude, scopes, .. } = self;
        scopes.into_iter().try_for_each(|(class, scope)| scope.check(class, &mut task))?;
        let shading = task
            .sources
            .iter()
            .filter(|source| source.ground().is_some_and(|ground| ground.shades_targets()));
        let shading = Vec::from_iter(shading.cloned());
        for source in task.sources.iter_mut().filter(|_| !shading.is_empty()) {
            *source = source.shaded_by(&shading).unwrap_or_else(|| source.clone());
        }
        task.noise = task.noise.map(|noise| noise.of_collection(|| task.collection_seed()));
        require!(task.target_count() > 0, "there are no targets: give some in `targets`");
        if !has_amplitude && (task.has_terrain() || task.noise.is_some()) {
            task.warnings.push(
                "`amplitude` is left at \"power\", which doubles every contrast in dB and is not to scale with thermal \
                 noise: give \"amplitude\": \"field\" for the radar equation, or \"power\" to keep it"
                    .into(),
            );
        }
        if task.timing == Timing::Continuous {
            let samples = task.sources.iter().map(|source| source.sample()).collect::<Result<Vec<_>>>()?;
            let [low, high] = box_around(&samples.concat());
            task.middle = low.midpoint(high);
        }
        raw::settle_full_scale(&mut task)?;
        Ok(task)
    }
}
