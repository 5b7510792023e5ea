//! `radiant track`: a task's pulses as a table, for a processor that reads the .npy echo.

use super::console::notice;
use crate::Result;
use crate::rfpc::Task;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// The task whose pulses are wanted
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// The table, which a task can name as its `pulses`
    #[arg(short, long, value_name = "FILE.csv", default_value = "track.csv")]
    output: PathBuf,
    /// Write where the antenna truly is, with the `errors` of its pulses
    #[arg(long = "true")]
    is_true: bool,
    /// Write the track of this channel's receiver, in place of the transmitter's
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(Args { task, output, is_true, channel, json }: Args) -> Result<()> {
    let task = Task::load(task)?;
    task.warnings().iter().for_each(|warning| notice!("warning: {warning}"));
    if !task.has_track_errors(channel.as_deref())? && is_true {
        notice!("warning: these pulses have no `errors`, so the true track is the reported one");
    }
    task.write_track_of(channel.as_deref(), is_true, super::outputs::create(&output)?)?;
    let (pulses, output, epoch) = (task.pulse_count(), output.to_string_lossy(), task.epoch());
    super::console::print(match (json, &epoch) {
        (true, _) => serde_json::json!({ "output": output, "pulses": pulses, "epoch": epoch }).to_string(),
        (_, Some(epoch)) => format!("wrote {pulses} pulses to {output}; time_s counts from {epoch}"),
        (_, None) => format!("wrote {pulses} pulses to {output}"),
    })
}
