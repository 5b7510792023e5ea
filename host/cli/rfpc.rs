//! `radiant rfpc`: from a task file to its echo.

use super::console::{notice, progress, say_when_interrupted};
use super::rfpc_place::PlaceArgs;
use super::rfpc_summary::Summary;
use crate::error::require;
use crate::rfpc::long_run::{Checkpoint, Crew, Identity, Missing, Outputs, Shard};
use crate::rfpc::output::Writer;
use crate::rfpc::survey::Survey;
use crate::rfpc::{Method, Options, Task};
use crate::{Backend, Result};
use indicatif::ProgressBar;
use std::ops::Range;
use std::path::PathBuf;
use std::time::{Duration, Instant};

#[derive(clap::Args)]
pub struct Args {
    /// The radar, its pulses and its targets
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// The echo as .npy or .cphd, or a range-compressed picture of it as .png; may be repeated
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

/// A task that is read and planned.
pub struct Run {
    pub task: Task,
    pub options: Options,
    pub backends: Vec<Backend>,
    pub crew: Crew,
    pub shard: Shard,
    pub outputs: Vec<PathBuf>,
    /// Those that have been shown.
    pub warnings: Vec<String>,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let options = Options { method: args.method, tolerance: args.tolerance, memory_bytes: args.memory };
    let (backends, shard) = args.place.open()?;
    let task = Task::load(&args.task)?;
    let survey = Survey::of(&task)?;
    let computing = Instant::now();
    let crew = Crew::new(&task, &backends, &options)?;
    let mut run = Run { task, options, backends, crew, shard, outputs: args.output, warnings: Vec::new() };
    run.warn(run.task.warnings.clone().into_iter().chain(survey.range_warning()));
    if args.dry_run {
        return super::rfpc_dry_run::run(run, &survey, args.resume, args.json);
    }

    run.crew.keep_samples(args.verify.unwrap_or(0) as usize);
    let obstacle = Outputs::obstacle(&run.outputs, &run.task);
    let missing = match obstacle.or(args.no_checkpoint.then(|| "--no-checkpoint is given".into())) {
        None => run.through_checkpoint(args.resume)?,
        Some(obstacle) => {
            require!(
                !args.resume && shard == Shard::WHOLE && run.backends.len() == 1,
                "--resume, --shard and several cards need a checkpoint, but {obstacle}"
            );
            run.directly()?
        }
    };
    let compute_s = computing.elapsed().as_secs_f64();
    let verification = run.crew.verify()?;
    if args.verify.is_some() && verification.is_none() {
        run.warn(["nothing was verified: no pulse was computed here".into()]);
    }
    Summary { run, missing, verification, compute_s, total_s: start.elapsed().as_secs_f64() }.print(args.json)
}

impl Run {
    pub fn warn(&mut self, warnings: impl IntoIterator<Item = String>) {
        self.warnings.extend(warnings.into_iter().inspect(|warning| notice!("warning: {warning}")));
    }

    /// What a checkpoint of this run is for, and what it must be from.
    pub fn destination(&mut self) -> Result<(Outputs, Identity)> {
        let outputs = Outputs::new(&self.outputs, &self.task)?;
        let (method, tolerance) = (self.crew.first().method(), self.options.tolerance);
        let identity =
            Identity::new(&self.task, &self.backends[0], method, tolerance, outputs.layout_name())?;
        Ok((outputs, identity))
    }

    /// The name of each card, or of the CPU.
    pub fn devices(&self) -> String {
        self.backends.iter().map(Backend::name).collect::<Vec<_>>().join(" + ")
    }

    fn through_checkpoint(&mut self, resume: bool) -> Result<Missing> {
        let (outputs, identity) = self.destination()?;
        let mut checkpoint = Checkpoint::open(outputs, identity, self.shard, resume)?;
        self.warn(std::mem::take(&mut checkpoint.warnings));
        let (folder, to_do) = (checkpoint.folder(), checkpoint.to_do().to_vec());
        let advice =
            format!("what was finished is kept in {}: --resume goes on from there", folder.display());
        say_when_interrupted(advice.clone());
        let _bar = self.show_progress(to_do.iter().map(Range::len).sum());
        checkpoint.complete(|sink| self.crew.run(&to_do, sink)).inspect_err(|_| {
            if folder.exists() {
                notice!("{advice}");
            }
        })
    }

    fn directly(&mut self) -> Result<Missing> {
        let mut writer = Writer::create(&self.outputs, &self.task)?;
        let _bar = self.show_progress(self.task.pulse_count());
        self.crew.first().run(0..self.task.pulse_count(), |_, rows| writer.write(rows))?;
        writer.finish().map(|()| Missing::default())
    }

    /// The bar shows until it is dropped.
    fn show_progress(&mut self, pulses: usize) -> ProgressBar {
        let bar = progress(pulses as u64, "pulses");
        // The first report may be long in coming.
        bar.enable_steady_tick(Duration::from_millis(250));
        let shown = bar.downgrade();
        self.crew.on_progress(move |done| drop(shown.upgrade().inspect(|bar| bar.set_position(done as u64))));
        bar
    }
}
