//! Joins an echo to the geometry of its collection.

use super::aperture::Aperture;
use super::cphd::CphdFile;
use super::crsd::CrsdFile;
use super::description;
use super::echo::{Echo, as_history, describe_shape, open_npy};
use super::grid::Grid;
use super::image::MadeFrom;
use super::settings::Settings;
use crate::error::require;
use crate::rfpc::model::Task;
use crate::rfpc::survey::Survey;
use crate::{Backend, Monitor, Result};
use num_complex::Complex32;
use std::ops::Range;
use std::path::Path;
use std::sync::OnceLock;

/// The image of a task's echo, row by row from the north. With several channels, the image of each follows
/// that of the one before.
pub fn focus(
    task: &Task,
    echo: &[Complex32],
    grid: &Grid,
    backend: &Backend,
    settings: &Settings,
) -> Result<Vec<Complex32>> {
    Ok(Focuser::new(task, echo, backend, settings)?.image(grid, &Monitor::default())?.pixels)
}

/// Focuses the channels of one echo, on any pixels.
pub struct Focuser<'a> {
    pub(super) task: &'a Task,
    pub(super) echo: Box<dyn Echo + 'a>,
    pub(super) made_from: MadeFrom,
    pub(super) backend: Backend,
    pub(super) settings: Settings,
    /// One for each of the task's channels.
    pub(super) apertures: Vec<Aperture<'a>>,
    /// The one channel that is focused, unless all are.
    pub(super) chosen: Option<usize>,
    /// Made when it is first needed, because it reads some of the targets.
    survey: OnceLock<Survey>,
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
        require!(
            echo.len() == task.row_count() * task.sample_count(),
            "the echo has {} samples, and the task has {}",
            echo.len(),
            describe_shape(task)
        );
        Self::of(task, as_history(task, echo), None, backend, settings)
    }

    /// A focuser for the task's echo in a .npy, .cphd or .crsd file. A .json stands for the raw samples in the .npy
    /// of the same name. The file is read a pulse at a time, and so may be larger than memory.
    pub fn open(
        task: &'a Task,
        echo: impl AsRef<Path>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let mut path = echo.as_ref().to_owned();
        if crate::files::extension(&path) == "json" {
            description::check(&path, task)?;
            path.set_extension("npy");
        }
        let echo: Box<dyn Echo> = match &*crate::files::extension(&path) {
            "cphd" => Box::new(CphdFile::open(&path, task)?),
            "crsd" => Box::new(CrsdFile::open(&path, task)?),
            _ => as_history(task, open_npy(&path, task)?),
        };
        Self::of(task, echo, Some(&path), backend, settings)
    }

    fn of(
        task: &'a Task,
        echo: Box<dyn Echo + 'a>,
        path: Option<&Path>,
        backend: &Backend,
        settings: &Settings,
    ) -> Result<Self> {
        let survey = OnceLock::new();
        let aperture = |channel| Aperture::new(task, channel, settings, || surveyed(&survey, task));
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
        Ok(Self { chosen: Some(self.task.channel_index(name)?), ..self })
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

    /// The task's own warnings, and more if the image will have aliases in range or its file seems to be another task's.
    pub fn warnings(&self) -> Result<Vec<String>> {
        let samples = self.made_from.echo.as_deref().filter(|path| crate::files::extension(path) == "npy");
        let beside = samples.and_then(|samples| description::warning_beside(samples, self.task));
        Ok(self.survey()?.warnings(self.task).into_iter().chain(self.echo.warning()?).chain(beside).collect())
    }

    /// Refuses, before the work, an output that the image would refuse after it.
    #[cfg(feature = "cli")]
    pub(crate) fn check_not_input(&self, path: &Path) -> Result<()> {
        self.made_from.check_not_input(path)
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
