//! `radiant scene`: the scatterers that a task's terrain makes.

use super::console::print;
use super::watch::Watch;
use crate::Result;
use crate::error::require;
use crate::rfpc::Task;
use indicatif::HumanCount;
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// A task with terrain
    #[arg(value_name = "TASK.json")]
    task: PathBuf,
    /// The table of targets, as .npy or .csv
    #[arg(short, long, value_name = "FILE", default_value = "targets.npy")]
    output: PathBuf,
    /// The pulse that casts the shadows, counting from 0 [default: the middle one]
    #[arg(long, value_name = "N")]
    pulse: Option<usize>,
    /// The channel whose polarisation and receiver see them [default: the first]
    #[arg(long, value_name = "NAME")]
    channel: Option<String>,
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let task = Task::load(&args.task)?;
    let (cells, pulse) = (task.scatterer_count(), args.pulse.unwrap_or(task.pulse_count() / 2));
    require!(cells > 0, "{}: `targets` has no `terrain` to make scatterers from", args.task.display());
    let watch = Watch::new("scatterers");
    watch.warn(task.warnings());
    let table = super::outputs::create(&args.output)?;
    let lit = match &args.channel {
        Some(name) => task.write_scatterers_of(name, table, pulse, &watch.monitor),
        None => task.write_scatterers(table, pulse, &watch.monitor),
    }?;
    let warnings = watch.finish();

    let output = args.output.to_string_lossy();
    if args.json {
        let notes = task.notes();
        return print(json!({
            "outputs": [output], "pulse": pulse, "cells": cells, "scatterers": lit, "notes": notes, "warnings": warnings,
        }));
    }
    let [lit, cells] = [lit, cells].map(HumanCount);
    print(format_args!("scene      {lit} scatterers that pulse {pulse} sees, of {cells} cells"))?;
    task.notes().iter().try_for_each(|note| print(format_args!("note       {note}")))?;
    print(format_args!("wrote      {output}"))
}
