//! What `radiant focus` reads.

use crate::rfpc::Task;
use crate::rfpc::focus::{Focuser, Settings};
use crate::{Backend, Result};
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Source {
    /// The task that was simulated
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// Its echo, as .npy or .cphd; raw samples also as .crsd, or as the .json beside their .npy
    #[arg(default_value = "echo.npy")]
    echo: PathBuf,
    /// Focus only this one of the task's channels [default: all]
    #[arg(long, value_name = "NAME")]
    pub channel: Option<String>,
}

impl Source {
    pub fn load(&self) -> Result<Task> {
        Task::load(&self.task)
    }

    pub fn open<'a>(&self, task: &'a Task, backend: &Backend, settings: &Settings) -> Result<Focuser<'a>> {
        let focuser = Focuser::open(task, &self.echo, backend, settings)?;
        match &self.channel {
            Some(name) => focuser.with_channel(name).map_err(|error| error.at("--channel")),
            None => Ok(focuser),
        }
    }
}
