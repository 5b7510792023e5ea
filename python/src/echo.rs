//! `radiant.simulate`.

use crate::document::Document;
use crate::flags::{Choice, parse};
use crate::samples::Samples;
use crate::session::Session;
use crate::work::{Context, run, run_each};
use numpy::{PyArray1, PyArray2, PyArrayMethods};
use pyo3::prelude::*;
use radiant::face::echo::{dry_run_summary, summary};
use radiant::rfpc::focus::Recording;
use radiant::rfpc::{Checkpointing, EchoWriter, Job, Method, Options, Shard, Task, TaskDocument};
use radiant::{Backend, Error, Result};
use serde::Deserialize;
use std::path::PathBuf;
use std::sync::Arc;

#[derive(Deserialize)]
struct Flags {
    output: Vec<PathBuf>,
    method: Choice<Method>,
    tolerance: f64,
    memory: Option<String>,
    resume: bool,
    no_checkpoint: bool,
    verify: Option<u32>,
    dry_run: bool,
    shard: Option<String>,
}

#[pyclass(frozen, module = "radiant._native")]
pub struct Echo {
    pub task: Task,
    /// These two are there if the echo is in memory.
    pub recording: Option<Arc<Recording>>,
    #[pyo3(get)]
    pub samples: Option<Samples>,
    #[pyo3(get)]
    summary: String,
}

#[pyfunction]
pub fn simulate(
    session: &Session,
    watcher: &Bound<PyAny>,
    tasks: Vec<PyRef<Document>>,
    flags: &str,
) -> PyResult<Vec<Echo>> {
    let (flags, tasks): (Flags, _) = (parse(flags)?, tasks.iter().map(|task| task.0.clone()).collect());
    run_each(session, watcher, "pulses", tasks, move |task, context| flags.simulate(task, context))
}

impl Flags {
    fn simulate(&self, task: &TaskDocument, context: &Context) -> Result<Echo> {
        let (mut job, Context { monitor, start, .. }) = (self.job(task)?, context);
        let (task, mut held) = (job.task.clone(), None);
        let summary = context.session.start(monitor, |backends| {
            job.backends = backends.into();
            if self.dry_run {
                let dry_run = job.dry_run()?;
                dry_run.warnings.iter().for_each(|warning| monitor.warn(warning));
                return Ok(dry_run_summary(&job, &dry_run));
            }
            let report = if job.outputs.is_empty() {
                let (array, recording, report) = job.run_in_memory(monitor)?;
                held = Some((Arc::new(recording), Samples { array, shape: shape(&task) }));
                report
            } else {
                job.run(monitor)?
            };
            Ok(summary(&job, &report, start.elapsed().as_secs_f64()))
        })?;
        let (recording, samples) = held.unzip();
        Ok(Echo { task, recording, samples, summary: summary.to_string() })
    }

    fn job(&self, task: &TaskDocument) -> Result<Job> {
        let mut options = Options::default();
        (options.method, options.tolerance) = (self.method.0, self.tolerance);
        let memory_bytes = self.memory.as_ref().map(parse_size::parse_size).transpose();
        options.memory_bytes = memory_bytes
            .map_err(|_| Error::Input(r#"memory: give a count of bytes, or text such as "2GiB""#.into()))?;
        let shard = match self.shard.as_deref() {
            None => Shard::WHOLE,
            Some("auto") => Shard::from_launcher()?.0,
            Some(text) => text.parse()?,
        };
        let checkpointing = match (self.resume, self.no_checkpoint) {
            (true, true) => {
                return Err(Error::Input("resume needs a checkpoint, and no_checkpoint is given".into()));
            }
            (true, _) => Checkpointing::Resume,
            (_, true) => Checkpointing::Off,
            _ => Checkpointing::Fresh,
        };
        let mut job = Job::new(&Task::read(task)?, &Backend::Cpu, &self.output);
        (job.options, job.shard, job.checkpointing) = (options, shard, checkpointing);
        job.verified_samples = self.verify.unwrap_or(0) as usize;
        Ok(job)
    }
}

/// That of the echo's .npy.
fn shape(task: &Task) -> Vec<usize> {
    let channels = task.channel_names().next().map(|_| task.channel_count());
    channels.into_iter().chain([task.pulse_count(), task.sample_count()]).collect()
}

#[pymethods]
impl Echo {
    #[getter(shape)]
    fn array_shape(&self) -> Vec<usize> {
        shape(&self.task)
    }

    /// The x, y, z and time of each pulse. A time that is not known is NaN.
    fn track<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyArray2<f64>>> {
        let rows = self
            .task
            .pulses()
            .flat_map(|pulse| pulse.position.extend(pulse.time_s.unwrap_or(f64::NAN)).to_array());
        PyArray1::from_vec(py, rows.collect()).reshape([self.task.pulse_count(), 4])
    }

    /// The name of what the columns stand for, that of the first, and the step to the next.
    fn columns(&self) -> (&'static str, f64, f64) {
        let radar = self.task.radar();
        match self.task.waveform().zip(self.task.window_start_s()) {
            Some((waveform, start_s)) => ("fast_time_s", start_s, waveform.sample_rate_hz.recip()),
            None => ("freq_hz", radar.start_freq_hz, radar.step_freq_hz),
        }
    }

    fn save(
        &self,
        session: &Session,
        watcher: &Bound<PyAny>,
        samples: Samples,
        paths: Vec<PathBuf>,
    ) -> PyResult<()> {
        /// Ctrl-C is heeded after each so many samples, or each row.
        const PIECE_LEN: usize = 1 << 21;
        let task = self.task.clone();
        run(session, watcher, "pulses", move |Context { monitor, .. }| {
            let (mut writer, row_len) = (EchoWriter::create(&paths, &task)?, task.sample_count());
            let (samples, progress) = (samples.array.on_host()?, monitor.start(task.row_count() as u64));
            for rows in samples.chunks(PIECE_LEN.next_multiple_of(row_len)) {
                monitor.check().and_then(|()| writer.write(rows))?;
                progress.add((rows.len() / row_len) as f64);
            }
            writer.finish()
        })
    }
}
