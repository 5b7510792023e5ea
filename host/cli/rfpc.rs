//! `radiant rfpc`: from a task file to its echo.

use super::backend::BackendArgs;
use super::console::{notice, progress};
use super::rfpc_summary::Summary;
use crate::Result;
use crate::rfpc::output::Writer;
use crate::rfpc::survey::Survey;
use crate::rfpc::{Method, Options, Simulator, Task};
use std::path::PathBuf;
use std::time::Instant;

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
    /// The most working memory to take, as 512MiB or 2G; it never changes the result
    #[arg(long, value_name = "BYTES", value_parser = |text: &str| parse_size::parse_size(text))]
    memory: Option<u64>,
    /// Print the resolution, swath, ambiguities, sizes and memory, and compute nothing
    #[arg(long)]
    dry_run: bool,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: BackendArgs,
}

pub fn run(args: Args) -> Result<()> {
    let start = Instant::now();
    let options = Options { method: args.method, tolerance: args.tolerance, memory_bytes: args.memory };
    let backend = args.backend.open()?;
    let task = Task::load(&args.task)?;
    if args.dry_run {
        return super::rfpc_dry_run::run(&task, &backend, &options, &args.output, args.json);
    }
    let mut warnings = task.warnings.clone();
    warnings.extend(Survey::of(&task)?.range_warning());
    warnings.iter().for_each(|warning| notice!("warning: {warning}"));

    let mut writer = Writer::create(&args.output, &task)?;
    let computing = Instant::now();
    let mut simulator = Simulator::new(&task, &backend, &options)?;
    let bar = progress(task.pulse_count() as u64, "pulses");
    let (shown, mut done) = (bar.downgrade(), 0.0);
    simulator.on_progress(move |pulses| {
        done += pulses;
        shown.upgrade().inspect(|bar| bar.set_position(done as u64));
    });
    simulator.run(0..task.pulse_count(), |_, rows| writer.write(rows))?;
    let compute_s = computing.elapsed().as_secs_f64();
    writer.finish()?;
    drop(bar);

    let summary = Summary {
        task: &task,
        backend: &backend,
        method: simulator.method(),
        tolerance: options.tolerance,
        work: simulator.work(),
        compute_s,
        total_s: start.elapsed().as_secs_f64(),
        outputs: &args.output,
        warnings,
    };
    summary.print(args.json)
}
