//! `radiant rfpc`: from a task file to its echo.

use super::backend::start_threads;
use super::console::{self, notice};
use super::rfpc_place::PlaceArgs;
use super::watch::Watch;
use super::{interrupt, rfpc_dry_run, rfpc_summary};
use crate::rfpc::{Checkpointing, Job, Method, Options, Report, Task};
use crate::{Backend, Error, Result};
use std::path::PathBuf;
use std::thread::JoinHandle;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// The radar, its pulses and its targets
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// The echo as .npy or .cphd, or a range-compressed picture of it as .png; raw samples also as .crsd, and their
    /// description as .json; may be repeated
    #[arg(short, long, value_name = "FILE", default_value = "echo.npy")]
    output: Vec<PathBuf>,
    /// How the sum is formed
    #[arg(long, value_enum, default_value = "auto")]
    method: Method,
    /// The largest relative error of a pulse
    #[arg(long, default_value = "1e-5", allow_negative_numbers = true)]
    tolerance: f64,
    /// The most working memory to take on each card, as 512MiB or 2G; it never changes the result
    #[arg(long, value_name = "BYTES", value_parser = |text: &str| parse_size::parse_size(text))]
    memory: Option<u64>,
    /// Compute only what the checkpoint beside the output lacks; with none, start afresh
    #[arg(long)]
    resume: bool,
    /// Write the outputs directly: a run that is stopped then leaves nothing to resume
    #[arg(long, conflicts_with = "resume")]
    no_checkpoint: bool,
    /// For tests: the milliseconds of work between two saves of the unfinished pulses
    #[arg(long, hide = true)]
    save_interval_ms: Option<u32>,
    /// Compute N random samples again by the plain sum in f64, and report their error
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    verify: Option<u32>,
    /// Print the resolution, swath, ambiguities, sizes and memory, and compute nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    place: PlaceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    start_threads(args.place.threads)?;
    let needs_hashes = !args.no_checkpoint && (args.resume || !args.dry_run);
    let reader = start_reading(args.task, needs_hashes)?;
    let (backend_args, backends, shard) = args.place.open()?;
    let task = reader.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let mut first = backends[0].clone();
    let mut job = Job {
        task,
        outputs: args.output,
        backends,
        options: Options { method: args.method, tolerance: args.tolerance, memory_bytes: args.memory },
        checkpointing: match (args.resume, args.no_checkpoint) {
            (true, _) => Checkpointing::Resume,
            (_, true) => Checkpointing::Off,
            _ => Checkpointing::Fresh,
        },
        shard,
        verified_samples: args.verify.unwrap_or(0) as usize,
        save_interval: args
            .save_interval_ms
            .map_or(Job::SAVE_INTERVAL, |ms| Duration::from_millis(ms.into())),
    };
    if args.dry_run {
        return rfpc_dry_run::print_figures(&job, &job.dry_run()?, args.json);
    }
    job.outputs.iter().for_each(|output| console::keep_out_of(output));
    let report = backend_args.start(&mut first, |backend| {
        if let Backend::Cpu = backend {
            job.backends = vec![Backend::Cpu];
        }
        run_with_advice(&job)
    })?;
    if !job.computes() && !args.json {
        let written = job.outputs.iter().map(|output| ("wrote", output.display().to_string()));
        let described = ("described", format!("{}; no sample was computed", rfpc_summary::size(&job.task)));
        return rfpc_summary::print_lines(std::iter::once(described).chain(written).collect());
    }
    rfpc_summary::print_report(&job, &report, start.elapsed().as_secs_f64(), args.json)
}

/// Reads the task on another thread, because opening a card takes some tenths of a second.
fn start_reading(path: PathBuf, needs_hashes: bool) -> Result<JoinHandle<Result<Task>>> {
    let read = move || {
        let task = Task::load(path)?;
        if needs_hashes {
            task.files.hash_ahead();
        }
        Ok(task)
    };
    std::thread::Builder::new().spawn(read).map_err(Error::no_thread)
}

/// If the job stops once its checkpoint is open, the user is told how to go on.
fn run_with_advice(job: &Job) -> Result<Report> {
    let folder = job.checkpoint_folder();
    let watch = Watch::with_checkpoint("pulses", folder.clone());
    let report = job.run(&watch.monitor);
    // An interruption gives the advice itself.
    let has_failed =
        watch.has_started() && report.as_ref().is_err_and(|error| !matches!(error, Error::Cancelled));
    drop(watch);
    if let Some(advice) = folder.as_deref().filter(|_| has_failed).and_then(interrupt::advice) {
        notice!("{advice}");
    }
    report
}
