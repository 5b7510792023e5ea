//! `radiant scene`: the scatterers that a task's terrain makes.

use super::console::{notice, print, progress};
use crate::Result;
use crate::error::require;
use crate::rfpc::{Task, scene};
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
    /// Print the summary as one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(args: Args) -> Result<()> {
    let task = Task::load(&args.task)?;
    let (cells, pulses) = (task.terrain_count(), task.pulse_count());
    require!(cells > 0, "{}: `targets` has no `terrain` to make scatterers from", args.task.display());
    let pulse = args.pulse.unwrap_or(pulses / 2);
    require!(pulse < pulses, "--pulse {pulse}: there are {pulses} pulses, numbered from 0");
    let mut warnings = task.warnings.clone();
    if let others @ 1.. = task.target_count() - cells {
        warnings.push(format!("the table leaves out the task's targets that are not terrain: {others}"));
    }

    let bar = progress(2 * cells, "scatterers");
    let lit = scene::write(&task, pulse, &args.output, |done| bar.inc(done))?;
    drop(bar);
    if lit == 0 {
        warnings.push(format!("pulse {pulse} sees no ground: is the antenna below it?"));
    }
    warnings.iter().for_each(|warning| notice!("warning: {warning}"));

    let output = args.output.to_string_lossy();
    if args.json {
        let notes = &task.notes;
        return print(json!({
            "outputs": [output], "pulse": pulse, "cells": cells, "scatterers": lit, "notes": notes, "warnings": warnings,
        }));
    }
    let [lit, cells] = [lit, cells].map(HumanCount);
    print(format_args!("scene      {lit} scatterers that pulse {pulse} sees, of {cells} cells"))?;
    task.notes.iter().try_for_each(|note| print(format_args!("note       {note}")))?;
    print(format_args!("wrote      {output}"))
}
