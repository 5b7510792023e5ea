//! An echo with all that it takes to focus it, whether its file says that itself or a task does.

use super::description;
use super::echo::{Echo, check_shape, of_array, open_npy};
use super::nga::{Conventions, CphdEcho, CrsdEcho, Tasks};
use crate::error::require;
use crate::rfpc::array::ComplexArray;
use crate::rfpc::earth::{Frame, Geodetic};
use crate::rfpc::model::{Extent, Task};
use crate::rfpc::read::TaskDocument;
use crate::rfpc::survey::Survey;
use crate::rfpc::terrain::{Geoid, add_ground};
use crate::{Error, Result, files};
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

/// How a [`Recording`] is read.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Reading {
    /// The sign of a CPHD's phase, -1 or 1, in place of its SGN.
    pub sign: Option<i32>,
    /// Whether a CPHD's samples still have the delay that it gives as TDTropoSRP. The standard has it out of them.
    pub remove_troposphere: bool,
    /// Where x, y and z are 0 for a file alone, in place of its image area's reference point. It is a latitude and a
    /// longitude in degrees, and a height above the WGS 84 ellipsoid.
    pub origin: Option<[f64; 3]>,
    /// The tiles of a digital elevation model, on which the pixels then lie. A task with targets takes none.
    pub dem: Vec<PathBuf>,
    /// The geoid's height above the ellipsoid, which is added to the DEM.
    pub geoid: Option<Geoid>,
    /// Where the DEM is needed. The default is the file's image area.
    pub extent: Option<Extent>,
}

/// Where a task's echo is.
#[non_exhaustive]
pub enum Recorded {
    /// In any file that [`Focuser::open`](super::Focuser::open) takes.
    File(PathBuf),
    /// In memory, with the shape that its .npy would have.
    Array(ComplexArray, Vec<usize>),
}

/// An echo, and the collection that it comes from. [`Focuser::of_recording`](super::Focuser::of_recording)
/// focuses it. A file is read a pulse at a time, so it may be larger than memory.
///
/// ```no_run
/// use radiant::rfpc::focus::{Focuser, Reading, Recording, Settings};
///
/// let recording = Recording::open("collect.cphd", &Reading::default())?;
/// let focuser = Focuser::of_recording(&recording, &radiant::Backend::auto(), &Settings::default())?;
/// let image = focuser.image(&focuser.grid(None, None, None)?, &radiant::Monitor::default())?;
/// # Ok::<(), radiant::Error>(())
/// ```
pub struct Recording {
    pub(super) tasks: Tasks,
    pub(super) echo: Arc<dyn Echo>,
    pub(super) path: Option<PathBuf>,
    /// The first task's, once it has been made.
    pub(super) survey: Arc<OnceLock<Survey>>,
}

impl Recording {
    /// A .cphd or .crsd file alone, whoever wrote it. x, y and z are east, north and up at its image area's reference point,
    /// or at [`Reading::origin`].
    pub fn open(path: impl AsRef<Path>, reading: &Reading) -> Result<Self> {
        let path = path.as_ref();
        let (conventions, origin) = (reading.conventions(path)?, reading.frame()?);
        let open = || -> Result<(Arc<dyn Echo>, _)> {
            match &*files::extension(path) {
                "cphd" => CphdEcho::alone(path, conventions, origin)
                    .map(|(echo, tasks)| (Arc::new(echo) as _, tasks)),
                "crsd" => CrsdEcho::alone(path, origin).map(|(echo, tasks)| (Arc::new(echo) as _, tasks)),
                _ => Err(Error::Input(
                    "only a .cphd or a .crsd is focused alone. Any other echo comes after its task".into(),
                )),
            }
        };
        let (echo, mut tasks) = open().map_err(|error| error.at(path.display()))?;
        reading.add_ground(&mut tasks)?;
        Ok(Self { tasks, echo, path: Some(path.into()), survey: Arc::default() })
    }

    /// The echo of a task file, in any file that [`Focuser::open`](super::Focuser::open) takes. The task needs no `targets`,
    /// so the echo may be measured data.
    pub fn with_task(task: impl AsRef<Path>, echo: impl AsRef<Path>, reading: &Reading) -> Result<Self> {
        let document = TaskDocument::File(task.as_ref().into());
        Self::with_document(&document, Recorded::File(echo.as_ref().into()), reading)
    }

    /// The same for a task and an echo that may be in memory.
    pub fn with_document(task: &TaskDocument, echo: Recorded, reading: &Reading) -> Result<Self> {
        Self::of(|| Task::read_with_any_targets(task), echo, reading)
    }

    /// The same for a task that has been read.
    pub fn of_task(task: &Task, echo: Recorded, reading: &Reading) -> Result<Self> {
        Self::of(|| Ok(task.clone()), echo, reading)
    }

    fn of(task: impl FnOnce() -> Result<Task>, echo: Recorded, reading: &Reading) -> Result<Self> {
        require!(reading.origin.is_none(), "an origin is for a file alone: a task has its own `origin`");
        let conventions = reading.conventions(if let Recorded::File(path) = &echo {
            path
        } else {
            Path::new("the echo")
        })?;
        let mut tasks = Tasks::one(task()?);
        reading.add_ground(&mut tasks)?;
        let task = tasks.get(0);
        let (echo, path) = match echo {
            Recorded::File(path) => {
                open_echo(task, &path, conventions).map(|(echo, path)| (echo, Some(path)))?
            }
            Recorded::Array(samples, shape) => {
                let shape = Vec::from_iter(shape.into_iter().map(|side| side as u64));
                check_shape(&shape, task, task.sample_count()).map_err(|error| error.at("the echo"))?;
                (of_array(task, samples)?, None)
            }
        };
        Ok(Self { tasks, echo, path, survey: Arc::default() })
    }

    /// An echo that has just been simulated, with the survey that was made for it.
    pub(crate) fn of_simulated(task: &Task, echo: ComplexArray, survey: Survey) -> Result<Self> {
        let (tasks, survey) = (Tasks::one(task.clone()), Arc::new(survey.into()));
        Ok(Self { tasks, echo: of_array(task, echo)?, path: None, survey })
    }

    /// The names of the channels, in the order of their images. A lone channel need not have one.
    pub fn channel_names(&self) -> impl Iterator<Item = &str> {
        self.task().channel_names()
    }

    /// How the files were understood.
    pub fn notes(&self) -> &[String] {
        self.task().notes()
    }

    /// The first channel's task, which may have no targets.
    pub fn task(&self) -> &Task {
        self.tasks.get(0)
    }
}

impl Reading {
    fn conventions(&self, echo: &Path) -> Result<Conventions> {
        require!(self.sign.is_none_or(|sign| sign == -1 || sign == 1), "the sign must be -1 or +1");
        let conventions = Conventions {
            is_positive: self.sign.map(|sign| sign > 0),
            has_troposphere: self.remove_troposphere,
        };
        require!(
            conventions == Conventions::default() || files::extension(echo) == "cphd",
            "{}: only a .cphd can be given a sign, or have the troposphere removed",
            echo.display()
        );
        Ok(conventions)
    }

    fn frame(&self) -> Result<Option<Frame>> {
        let origin = self.origin.map(|[lat_deg, lon_deg, height_m]| Geodetic { lat_deg, lon_deg, height_m });
        origin.iter().try_for_each(Geodetic::check).map_err(|error| error.at("the origin"))?;
        Ok(origin.map(Frame::new))
    }

    fn add_ground(&self, Tasks { distinct: tasks, .. }: &mut Tasks) -> Result<()> {
        if self.dem.is_empty() {
            require!(self.geoid.is_none(), "a geoid is added to a DEM's heights, and there is no DEM");
            return Ok(());
        }
        require!(
            !tasks[0].has_targets(),
            "a DEM is for a file alone or a task with no `targets`: give this task a `terrain`"
        );
        require!(tasks[0].frame.is_some(), "a DEM needs the task's `origin`");
        let area = self.extent.map(Extent::rectangle).or(tasks[0].area);
        let area =
            area.ok_or_else(|| Error::Input("the task has no `targets`, so a DEM needs an extent".into()))?;
        add_ground(tasks, &self.dem, self.geoid.clone(), area)
    }
}

/// A task's echo, and the file that has its samples. A .json stands for the .npy of the same name.
pub(super) fn open_echo(
    task: &Task,
    path: &Path,
    conventions: Conventions,
) -> Result<(Arc<dyn Echo>, PathBuf)> {
    let mut path = path.to_owned();
    if files::extension(&path) == "json" {
        description::check(&path, task)?;
        path.set_extension("npy");
    }
    let at = |error: Error| error.at(path.display());
    let echo: Arc<dyn Echo> = match &*files::extension(&path) {
        "cphd" => Arc::new(CphdEcho::of_task(&path, conventions, task).map_err(at)?),
        "crsd" => Arc::new(CrsdEcho::of_task(&path, task).map_err(at)?),
        _ => open_npy(&path, task)?,
    };
    Ok((echo, path))
}
