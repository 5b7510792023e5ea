//! Joins an echo to the geometry of its collection.

use super::aperture::Aperture;
use super::channel::Channel;
use super::description;
use super::echo::{Echo, in_memory};
use super::made_from::MadeFrom;
use super::recording::{Recording, open_echo};
use super::settings::Settings;
use crate::rfpc::model::Task;
use crate::rfpc::survey::{Survey, wrong_unit};
use crate::{Backend, Result};
use num_complex::Complex32;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

/// Focuses the channels of one echo, on any pixels.
pub struct Focuser<'a> {
    /// That of the first channel that is focused. A file's channels may differ in their pulses, and so in their tasks.
    pub(super) task: &'a Task,
    pub(super) echo: Arc<dyn Echo + 'a>,
    pub(super) made_from: MadeFrom,
    pub(super) backend: Backend,
    pub(super) settings: Settings,
    /// One for each of the task's channels.
    pub(super) apertures: Vec<Aperture<'a>>,
    /// The one channel that is focused, unless all are.
    pub(super) chosen: Option<usize>,
    /// Made when it is first needed, because it reads some of the targets.
    survey: Arc<OnceLock<Survey>>,
}

impl<'a> Focuser<'a> {
    /// A focuser for an echo in memory, which has a row of frequencies or of raw samples for each of the task's pulses,
    /// in each channel in turn.
    pub fn new(
        task: &'a Task,
        echo: &'a [Complex32],
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        Self::of(|_| task, in_memory(task, echo)?, None, Arc::default(), backend, settings)
    }

    /// A focuser for the task's echo in a .npy, .cphd or .crsd file. A .json stands for the raw samples in the .npy
    /// of the same name. The file is read a pulse at a time, and so may be larger than memory.
    pub fn open(
        task: &'a Task,
        echo: impl AsRef<Path>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let (echo, path) = open_echo(task, echo.as_ref(), Default::default())?;
        Self::of(|_| task, echo, Some(&path), Arc::default(), backend, settings)
    }

    /// A focuser for a file that needs no task, or whose task needs no targets.
    pub fn of_recording(recording: &'a Recording, backend: &Backend, settings: &Settings) -> Result<Self> {
        let Recording { tasks, echo, path, survey } = recording;
        Self::of(
            |channel| tasks.get(channel),
            echo.clone(),
            path.as_deref(),
            survey.clone(),
            backend,
            settings,
        )
    }

    fn of(
        task_of: impl Fn(usize) -> &'a Task,
        echo: Arc<dyn Echo + 'a>,
        path: Option<&Path>,
        survey: Arc<OnceLock<Survey>>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        settings.check()?;
        let task = task_of(0);
        let aperture =
            |channel| Aperture::new(task_of(channel), channel, settings, || surveyed(&survey, task));
        Ok(Self {
            task,
            echo,
            made_from: MadeFrom { task: task.clone(), echo: path.map(Into::into) },
            backend: backend.clone(),
            settings: *settings,
            apertures: (0..task.channel_count()).map(aperture).collect::<Result<_>>()?,
            chosen: None,
            survey,
        })
    }

    /// The same focuser for only the channel of this name, in capitals or not.
    pub fn with_channel(self, name: &str) -> Result<Self> {
        let chosen = self.task.channel_index(name)?;
        let task = self.apertures[chosen].task;
        let made_from = MadeFrom { task: task.clone(), ..self.made_from };
        Ok(Self { task, made_from, chosen: Some(chosen), ..self })
    }

    /// The numbers of the task's channels that are focused.
    pub fn channels(&self) -> Range<usize> {
        self.chosen.map_or(0..self.task.channel_count(), |chosen| chosen..chosen + 1)
    }

    /// The width of the first focused channel's processed beam, or `None` if every pixel takes all the pulses.
    pub fn beam_deg(&self) -> Option<f64> {
        self.beams_deg().next().flatten()
    }

    /// The same for each channel that is focused.
    pub fn beams_deg(&self) -> impl Iterator<Item = Option<f64>> {
        self.apertures[self.channels()].iter().map(Aperture::beam_deg)
    }

    /// How many pulses each channel that is focused has. A file alone has none for a vector with no signal.
    pub fn pulse_counts(&self) -> impl Iterator<Item = usize> {
        self.apertures[self.channels()].iter().map(|aperture| aperture.task.pulse_count())
    }

    /// The task's own warnings, and more if the image will have aliases in range or its file seems to be another task's.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let (task, path) = (self.task, self.made_from.echo.as_deref());
        let own = match task.has_targets() {
            true => self.survey()?.warnings(task),
            false => task.warnings.iter().cloned().chain(wrong_unit(task)).collect(),
        };
        let of_file = path
            .iter()
            .flat_map(|path| self.echo.warnings().iter().map(|text| format!("{}: {text}", path.display())));
        let samples = path.filter(|path| crate::files::extension(path) == "npy");
        let beside = samples.and_then(|samples| description::warning_beside(samples, task));
        Ok(own.into_iter().chain(of_file).chain(beside).collect())
    }

    /// The channel with this number.
    pub(super) fn channel(&self, number: usize) -> Channel<'_> {
        Channel::new(&self.apertures[number], &*self.echo, self.in_channel(&self.apertures[number]))
    }

    pub(super) fn survey(&self) -> Result<&Survey> {
        surveyed(&self.survey, self.task)
    }

    /// The words that name a channel in a message. There are none for a task without `channels`.
    pub(super) fn in_channel(&self, aperture: &Aperture) -> String {
        let name = self.task.channel_names().nth(aperture.channel);
        name.map(|name| format!(" in channel {name:?}")).unwrap_or_default()
    }
}

fn surveyed<'a>(survey: &'a OnceLock<Survey>, task: &Task) -> Result<&'a Survey> {
    match survey.get() {
        Some(survey) => Ok(survey),
        None => Survey::of(task).map(|made| survey.get_or_init(|| made)),
    }
}
