//! From a task to its finished files: all that `radiant rfpc` does. [`Job::run`] shows the whole way.

mod in_memory;
mod judge;

use super::engine::{Method, Options, RawPlan, Work};
use super::long_run::{Checkpoint, Identity, Missing, Outputs, Pool, Saving, Shard};
use super::model::Task;
use super::output::{EchoWriter, format_of, has_rows};
use super::survey::{Design, Survey};
use super::verify::{Verification, check_verifiable};
use crate::error::require;
use crate::files::Reservation;
use crate::{Backend, Error, Monitor, Result};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Each sample costs a pass over all the targets, so more would take longer than any job.
const MAX_VERIFIED_SAMPLES: usize = 100_000;

/// A task, the files that its echo goes to, and how it is computed.
///
/// Outputs appear whole or not at all. Until they do, the work so far is kept in a checkpoint
/// beside them, from which a job that was cancelled or killed can be resumed. `docs/long-runs.md`
/// has the rules, and `examples/long_run.rs` cancels a job and resumes it.
#[derive(Clone)]
#[non_exhaustive]
pub struct Job {
    /// What is simulated.
    pub task: Task,
    /// The echo as .npy or .cphd, or a range-compressed picture of it as .png. Raw samples can also go to .crsd,
    /// and be described by a .json. A job with no other output than that computes nothing.
    pub outputs: Vec<PathBuf>,
    /// The CPU, or one card or several. Several cards share the pulses.
    pub backends: Vec<Backend>,
    /// The method, the tolerance, and the memory of each backend.
    pub options: Options,
    /// Whether a checkpoint is kept, and whether an earlier one is used.
    pub checkpointing: Checkpointing,
    /// The share of the pulses that this process computes.
    pub shard: Shard,
    /// So many random samples, at most 100,000, are computed again by the plain sum in f64.
    pub verified_samples: usize,
    /// For tests: how much work passes between two saves of the unfinished pulses.
    #[doc(hidden)]
    pub save_interval: Duration,
}

/// What a [`Job`] does about its checkpoint.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Checkpointing {
    /// Keep a checkpoint, and discard any earlier one with a warning.
    #[default]
    Fresh,
    /// Compute only what the checkpoint lacks. One that another task made is refused.
    Resume,
    /// Write the outputs directly. This rules out shards and several cards.
    Off,
}

/// What a [`Job`] has done.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Report {
    /// The method that was used: never `Auto`.
    pub method: Method,
    /// How raw samples were made, if the task has a waveform.
    pub raw: Option<RawPlan>,
    /// What each backend computed. Pulses that were already in the checkpoint do not count.
    pub work: Vec<Work>,
    /// What other shards have still to do before the outputs appear.
    pub missing: Missing,
    /// The error of the verified samples, if there were any.
    pub verification: Option<Verification>,
    /// The time from planning to the finished files, without verifying.
    pub compute_s: f64,
    /// Every warning that the monitor was given, the task's own among them.
    pub warnings: Vec<String>,
}

/// What a [`Job`] would give and take.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct DryRun {
    /// The resolution, the swath and the ambiguities.
    pub design: Design,
    /// The method that would be used: never `Auto`.
    pub method: Method,
    /// How raw samples would be made, if the task has a waveform.
    pub raw: Option<RawPlan>,
    /// The pulses in an azimuth block. Each shard or card should have at least so many.
    pub block_pulses: usize,
    /// The host memory that the targets take.
    pub target_bytes: u64,
    /// The most working memory that one backend would take.
    pub working_bytes: u64,
    /// Roughly how long this process would take, from fixed costs of an H100 and of one core. With
    /// [`Checkpointing::Resume`], it leaves out the work that the checkpoint holds.
    pub estimated_s: f64,
    /// The size of each output, or `None` for a picture.
    pub output_bytes: Vec<Option<u64>>,
    /// With [`Checkpointing::Resume`], what the checkpoint lacks, if there is one.
    pub missing: Option<Missing>,
    /// The task's own warnings, and those about its design, such as a PRF that is too low.
    pub warnings: Vec<String>,
}

impl Job {
    /// It is a choice: a run of a few seconds never saves unfinished pulses, and a stop loses little.
    pub(crate) const SAVE_INTERVAL: Duration = Duration::from_secs(10);

    /// The whole task on one backend, with the default options and a fresh checkpoint.
    pub fn new(
        task: &Task,
        backend: &Backend,
        outputs: impl IntoIterator<Item = impl Into<PathBuf>>,
    ) -> Self {
        Self {
            task: task.clone(),
            outputs: outputs.into_iter().map(Into::into).collect(),
            backends: vec![backend.clone()],
            options: Options::default(),
            checkpointing: Checkpointing::default(),
            shard: Shard::WHOLE,
            verified_samples: 0,
            save_interval: Self::SAVE_INTERVAL,
        }
    }

    /// Computes the echo and writes the outputs. The monitor's progress counts the pulses that this
    /// process has to compute, less the pulses' worth of any partial sums that it resumes.
    ///
    /// After a cancel or a failure, the checkpoint keeps the work that had reached it, or if only
    /// the verifying was stopped, the outputs are already there. [`Error::NoGpu`] means that
    /// a card cannot do this job, and that no file has been touched, so the CPU can be tried instead.
    pub fn run(&self, monitor: &Monitor) -> Result<Report> {
        let has_checkpoint = self.check()?;
        let _outputs_are_ours = self.reserve_outputs()?;
        let survey = Survey::of(&self.task)?;
        let start = Instant::now();
        let mut pool = Pool::new(&self.task, &self.backends, &self.options)?;
        if self.computes() {
            pool.reserve(self.verified_samples)?;
        }
        monitor.check()?;

        let warnings = Mutex::new(Vec::new());
        let warn = |warning: String| {
            monitor.warn(&warning);
            warnings.lock().unwrap_or_else(PoisonError::into_inner).push(warning);
        };
        survey.warnings(&self.task).into_iter().chain(pool.speed_warnings()).for_each(warn);
        let missing = match has_checkpoint {
            true => self.run_through_checkpoint(&mut pool, monitor, &warn),
            false => self.run_directly(&mut pool, monitor),
        };
        let missing = missing.map_err(Error::under_way)?;
        self.report(
            &pool,
            start,
            missing,
            warnings.into_inner().unwrap_or_else(PoisonError::into_inner),
            monitor,
        )
    }

    /// Verifies and judges the work that began at `start`. The monitor has had the `warnings` so far.
    fn report(
        &self,
        pool: &Pool,
        start: Instant,
        missing: Missing,
        mut warnings: Vec<String>,
        monitor: &Monitor,
    ) -> Result<Report> {
        let compute_s = start.elapsed().as_secs_f64();
        let (work, verification) = (pool.work(), pool.verify(monitor)?);
        warnings.extend(self.judge(&work, verification).into_iter().inspect(|warning| monitor.warn(warning)));
        Ok(Report {
            method: pool.method(),
            raw: pool.raw_plan(),
            work,
            missing,
            verification,
            compute_s,
            warnings,
        })
    }

    /// Plans the job. It computes nothing and writes nothing.
    pub fn dry_run(&self) -> Result<DryRun> {
        let (task, survey) = (&self.task, Survey::of(&self.task)?);
        let pool = Pool::new(task, &self.backends, &self.options)?;
        let design = Design::from_survey(task, &survey);
        let (mut missing, mut to_do) = (None, self.shard.share(task.row_count()).len() as f64);
        if !self.computes() {
            to_do = 0.0;
        } else if self.checkpointing == Checkpointing::Resume {
            let (outputs, identity) = self.destination(&pool)?;
            missing = Missing::in_checkpoint_of(&outputs, &identity)?;
            to_do =
                Checkpoint::work_left(&outputs, &identity, self.shard, self.saving(&identity, &pool, &drop))?;
        }
        let bytes = |path: &PathBuf| Ok(format_of(path, task)?.map(|format| format.file_bytes(task)));
        Ok(DryRun {
            estimated_s: pool.estimated_s()? * to_do / task.row_count() as f64,
            method: pool.method(),
            raw: pool.raw_plan(),
            block_pulses: pool.block_len(),
            target_bytes: task.sources.iter().map(|source| source.resident_bytes()).sum(),
            working_bytes: pool.working_bytes(),
            output_bytes: self.outputs.iter().map(bytes).collect::<Result<_>>()?,
            missing,
            warnings: [survey.warnings(task), design.warnings(), pool.speed_warnings()].concat(),
            design,
        })
    }

    /// The folder of the job's checkpoint, which exists only while the job is unfinished. `None` if
    /// the job keeps no checkpoint.
    pub fn checkpoint_folder(&self) -> Option<PathBuf> {
        (self.computes() && self.obstacle().is_none()).then(|| Outputs::folder_for(&self.outputs).ok())?
    }

    /// Whether any output needs the echo.
    pub(crate) fn computes(&self) -> bool {
        self.outputs.iter().any(|path| has_rows(path))
    }

    /// Why the job keeps no checkpoint, if it keeps none.
    fn obstacle(&self) -> Option<String> {
        let is_off = self.checkpointing == Checkpointing::Off;
        Outputs::obstacle(&self.outputs, &self.task).or(is_off.then(|| "--no-checkpoint is given".into()))
    }

    /// Checks that the choices go together, and says whether there is to be a checkpoint.
    fn check(&self) -> Result<bool> {
        require!(!self.outputs.is_empty(), "a job needs an output");
        self.check_verifying()?;
        if !self.computes() {
            return Ok(false);
        }
        let Some(obstacle) = self.obstacle() else { return Ok(true) };
        require!(
            self.checkpointing != Checkpointing::Resume
                && self.shard == Shard::WHOLE
                && self.backends.len() <= 1,
            "--resume, --shard and several cards need a checkpoint, but {obstacle}"
        );
        Ok(false)
    }

    fn check_verifying(&self) -> Result<()> {
        let samples = self.verified_samples;
        require!(
            samples <= MAX_VERIFIED_SAMPLES,
            "at most {MAX_VERIFIED_SAMPLES} samples can be verified, and {samples} were asked for"
        );
        if samples > 0 { check_verifiable(&self.task) } else { Ok(()) }
    }

    /// Refuses the job if another on this machine is computing any of its pulses for the same output.
    fn reserve_outputs(&self) -> Result<Reservation> {
        let (share, mut reservation) = (self.shard.share(self.task.row_count()), Reservation::default());
        let pulses = if self.shard == Shard::WHOLE {
            Reservation::WHOLE
        } else {
            share.start as u64..share.end as u64
        };
        self.outputs.iter().try_for_each(|path| reservation.add(path, pulses.clone()))?;
        Ok(reservation)
    }

    /// What a checkpoint of this job is to become, and what it must have been made from.
    fn destination(&self, pool: &Pool) -> Result<(Outputs, Identity)> {
        let outputs = Outputs::new(&self.outputs, &self.task)?;
        let (backend, tolerance) = (&self.backends[0], self.options.tolerance);
        let identity = Identity::new(&self.task, backend, pool.method(), tolerance, outputs.format_name())?;
        Ok((outputs, identity))
    }

    fn saving<'a>(&self, identity: &Identity, pool: &Pool, warn: &'a (dyn Fn(String) + Sync)) -> Saving<'a> {
        Saving {
            tag: identity.tag(&pool.numbering()),
            interval: self.save_interval,
            layout: pool.layout(),
            warn,
        }
    }

    fn run_through_checkpoint(
        &self,
        pool: &mut Pool,
        monitor: &Monitor,
        warn: &(dyn Fn(String) + Sync),
    ) -> Result<Missing> {
        let (outputs, identity) = self.destination(pool)?;
        let saving = self.saving(&identity, pool, warn);
        let resume = self.checkpointing == Checkpointing::Resume;
        let mut checkpoint = Checkpoint::open(outputs, identity, self.shard, resume)?;
        checkpoint.warnings.drain(..).for_each(warn);
        checkpoint.complete(saving, |assignment| pool.run(assignment, monitor))
    }

    fn run_directly(&self, pool: &mut Pool, monitor: &Monitor) -> Result<Missing> {
        let mut writer = EchoWriter::create(&self.outputs, &self.task)?;
        if writer.needs_rows() {
            pool.run_in_order(0..self.task.row_count(), monitor, |rows| writer.write_finite(rows))?;
        }
        writer.finish().map(|()| Missing::default())
    }
}
