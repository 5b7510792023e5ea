//! A job whose echo stays in memory.

use super::{Checkpointing, Job, Report};
use crate::cuda::Resident;
use crate::error::require;
use crate::rfpc::array::ComplexArray;
use crate::rfpc::focus::Recording;
use crate::rfpc::long_run::{Missing, Pool, Shard};
use crate::rfpc::survey::Survey;
use crate::{Complex32, Error, Monitor, Result};
use std::time::Instant;

impl Job {
    /// Computes the echo of a job that has no outputs, and returns it with a recording of it for
    /// [`focus`](crate::rfpc::focus::Focuser::of_recording). It stays on the card that made it, if that can spare the memory.
    pub fn run_in_memory(&self, monitor: &Monitor) -> Result<(ComplexArray, Recording, Report)> {
        require!(self.outputs.is_empty(), "a job in memory has no outputs");
        require!(
            self.checkpointing != Checkpointing::Resume
                && self.shard == Shard::WHOLE
                && self.backends.len() <= 1,
            "--resume, --shard and several cards need a checkpoint, and so an output"
        );
        self.check_verifying()?;
        let (task, start) = (&self.task, Instant::now());
        let mut surveyed = None;
        // A small task's survey takes as long as its echo, so the two are made side by side.
        let (pool, echo) = rayon::in_place_scope(|scope| {
            scope.spawn(|_| {
                let with_warnings = |survey: Survey| {
                    let warnings = survey.warnings(task);
                    warnings.iter().for_each(|warning| monitor.warn(warning));
                    (survey, warnings)
                };
                surveyed = Some(Survey::of(task).map(with_warnings));
            });
            self.compute(monitor)
        })?;
        let (survey, warnings) = surveyed.expect("a scope waits for its work")?;
        let warnings = [warnings, pool.speed_warnings()].concat();
        let report = self.report(&pool, start, Missing::default(), warnings, monitor)?;
        Ok((echo.clone(), Recording::of_simulated(task, echo, survey)?, report))
    }

    fn compute(&self, monitor: &Monitor) -> Result<(Pool, ComplexArray)> {
        let bytes = self.task.row_count().saturating_mul(self.task.sample_count() * size_of::<Complex32>());
        // The plan must leave room for the echo.
        let card = self.backends.first().and_then(|backend| backend.card());
        let on_card = card.map(|card| Resident::for_result(card, bytes)).transpose()?.flatten();
        let mut pool = Pool::new(&self.task, &self.backends, &self.options)?;
        pool.reserve(self.verified_samples)?;
        pool.speed_warnings().iter().for_each(|warning| monitor.warn(warning));
        let echo = pool.run_whole(on_card, monitor).map_err(Error::under_way)?;
        Ok((pool, echo))
    }
}
