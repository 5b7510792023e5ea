//! The flags that choose where a job runs.

use super::console::notice;
use super::viewer::Viewer;
use crate::cuda::Device;
use crate::error::require;
use crate::{Backend, Error, Result};

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Choice {
    /// The GPU if there is one that can do the job, and otherwise the CPU
    Auto,
    /// The GPU, or an error
    Gpu,
    /// The CPU
    Cpu,
}

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Where to run")]
pub struct BackendArgs {
    /// Where to compute
    #[arg(long, value_enum, default_value = "auto")]
    pub backend: Choice,
    /// The card, counting from 0
    #[arg(long, value_name = "N")]
    pub device: Option<u32>,
    /// CPU threads [default: one a core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    pub threads: Option<u16>,
}

impl BackendArgs {
    /// [`Self::open`], by default on the card that draws the window.
    pub fn open_for(&self, viewer: Option<&Viewer>) -> Result<Backend> {
        let mut args = self.clone();
        if args.backend != Choice::Cpu && args.device.is_none() {
            args.device = viewer.and_then(Viewer::card);
        }
        args.open()
    }

    /// Starts the threads and opens the card. Call it once.
    pub fn open(&self) -> Result<Backend> {
        start_threads(self.threads)?;
        self.open_card()
    }

    /// The card, or the CPU if the flags choose or allow that.
    pub fn open_card(&self) -> Result<Backend> {
        if self.backend == Choice::Cpu {
            return Ok(Backend::Cpu);
        }
        self.device.map_or(Ok(()), check_card)?;
        match Device::open(self.device.unwrap_or(0)) {
            Ok(device) => Ok(Backend::Gpu(device)),
            Err(error) if self.backend == Choice::Auto => Ok(use_the_cpu(&error)),
            Err(error) => Err(error),
        }
    }

    /// Runs the set-up of a job. If the card opened but cannot do this job, `--backend auto` says why,
    /// makes `backend` the CPU and runs `job` again.
    pub fn start<T>(&self, backend: &mut Backend, mut job: impl FnMut(&Backend) -> Result<T>) -> Result<T> {
        match job(backend) {
            Err(error @ Error::NoGpu(_)) if self.backend == Choice::Auto && backend.card().is_some() => {
                *backend = use_the_cpu(&error);
                job(backend)
            }
            outcome => outcome,
        }
    }
}

/// Starts so many threads, or one for each core. Call it once, before anything uses them.
pub fn start_threads(count: Option<u16>) -> Result<()> {
    rayon::ThreadPoolBuilder::new()
        .num_threads(count.map_or(0, usize::from))
        .build_global()
        .map_err(|error| Error::Failed(format!("cannot start threads: {error}")))
}

fn use_the_cpu(why: &Error) -> Backend {
    notice!("using the CPU: {why}");
    Backend::Cpu
}

/// Refuses a card that the driver does not see, if there is a driver.
pub fn check_card(ordinal: u32) -> Result<()> {
    if let Ok(count) = Device::count() {
        require!(ordinal < count, "--device {ordinal}: the driver sees {count} cards, numbered from 0");
    }
    Ok(())
}
