//! A radar's figures, as the flags of `design` ask.

use crate::error::require;
use crate::rfpc::{Mission, Performance, TaskDocument};
use crate::{Output, Result, files};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};

pub fn mission(
    task: &TaskDocument,
    repeat: Option<&TaskDocument>,
    channel: Option<&str>,
    class: Option<u32>,
) -> Result<Mission> {
    let mut mission = Mission::read(task)?;
    if let Some(name) = channel {
        mission = mission.with_channel(name).map_err(|error| error.at("--channel"))?;
    }
    if let Some(class) = class {
        mission = mission.with_class(class).map_err(|error| error.at("--class"))?;
    }
    let Some(repeat) = repeat else { return Ok(mission) };
    let pass = Mission::read(repeat)?;
    // A pass that lacks the channel is paired by its first.
    let named = channel.and_then(|name| pass.clone().with_channel(name).ok());
    let place = if let TaskDocument::File(path) = repeat { path } else { Path::new("repeat") };
    mission.with_repeat_pass(&named.unwrap_or(pass)).map_err(|error| error.at(place.display()))
}

pub fn check_output(path: &Path, mission: &Mission) -> Result<()> {
    let is_picture = ["png", "svg"].contains(&&*files::extension(path));
    require!(
        is_picture,
        "{}: the picture must end in .png or .svg; `--json` prints the figures",
        path.display()
    );
    mission.check_not_input(path)
}

/// Writes the picture that the output's name asks for.
pub fn write(performance: &Performance, output: Output) -> Result<()> {
    match &*files::extension(output.path()) {
        "svg" => performance.write_svg(output),
        _ => performance.write_png(output),
    }
}

pub fn summary(performance: &Performance, outputs: &[PathBuf]) -> Value {
    let mut summary = json!(performance);
    summary["outputs"] = outputs.iter().map(|path| path.to_string_lossy()).collect();
    summary
}
