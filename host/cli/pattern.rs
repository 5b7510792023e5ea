//! `radiant pattern`.

use super::backend::BackendArgs;
use super::console::{print, say};
use super::values;
use crate::Result;
use crate::error::require;
use crate::files::{self, Output};
use crate::pattern::{Pattern, Size};
use crate::view::{Live, Window};
use serde_json::json;
use std::path::PathBuf;

#[derive(clap::Args)]
pub struct Args {
    /// Pixels across and down
    #[arg(long, value_name = "WxH", default_value = "512x512", value_parser = values::size)]
    size: [usize; 2],
    /// Show it live in a window
    #[arg(long)]
    window: bool,
    /// The picture [default: pattern.png, and none with --window]
    #[arg(short, long, value_name = "FILE.png")]
    output: Option<PathBuf>,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    backend: BackendArgs,
}

pub fn run(args: Args) -> Result<()> {
    let size = Size::new(args.size).map_err(|error| error.at("--size"))?;
    let path = args.output.or((!args.window).then(|| "pattern.png".into()));
    if let Some(path) = &path {
        require!(files::extension(path) == "png", "-o {}: the name must end in .png", path.display());
    }
    let output = path.as_deref().map(Output::create).transpose()?;

    let window = args.window.then(|| Window::open(args.size)).transpose()?;
    let backend = args.backend.open_for(window.as_ref())?;
    let mut pattern = Pattern::new(size, &backend);
    if let Some(window) = window {
        window.run(&mut pattern, say)?;
    }
    if let Some(output) = output {
        pattern.save(output)?;
    }

    let [width, height] = args.size;
    let paths: Vec<_> = path.iter().map(|path| path.to_string_lossy()).collect();
    if args.json {
        let (kind, name) = (backend.kind(), backend.name());
        return print(
            json!({ "width": width, "height": height, "backend": kind, "device": name, "outputs": paths }),
        );
    }
    print(format_args!("{width}x{height} pixels ({})", backend.name()))?;
    paths.iter().try_for_each(|path| print(format_args!("wrote {path}")))
}
