//! `radiant init`: a working task to start from.

use super::console::print;
use crate::error::require;
use crate::files::Output;
use crate::rfpc::starter::Starter;
use crate::{Error, Result};
use std::fs;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// What the radar sees, and from where
    #[arg(value_enum, default_value = "points")]
    kind: Starter,
    /// Where to write task.json and its files. Nothing there is overwritten
    #[arg(default_value = ".")]
    folder: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub fn run(Args { kind, folder, json }: Args) -> Result<()> {
    let files: Vec<_> = kind.files().into_iter().map(|(name, bytes)| (folder.join(name), bytes)).collect();
    for (path, bytes) in &files {
        let is_free = path.symlink_metadata().is_err()
            || (path.is_file() && fs::read(path).is_ok_and(|old| old == *bytes));
        require!(
            is_free,
            "{} is there already: name another folder, as `radiant init points new`",
            path.display()
        );
    }
    fs::create_dir_all(&folder).map_err(Error::write(&folder))?;
    for (path, bytes) in &files {
        let mut output = Output::create(path)?;
        output.write(bytes)?;
        output.finish()?;
    }

    let names: Vec<_> = files.iter().map(|(path, _)| path.to_string_lossy()).collect();
    if json {
        return print(serde_json::json!({ "outputs": names }));
    }
    names.iter().try_for_each(|name| print(format_args!("wrote      {name}")))?;
    print(
        "next, in that folder:\n  \
         radiant rfpc task.json --dry-run\n  \
         radiant rfpc task.json -o echo.npy -o echo.png\n  \
         radiant focus task.json echo.npy -o image.png",
    )
}
