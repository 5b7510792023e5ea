//! `radiant pattern`.

use super::backend::BackendArgs;
use super::console::print;
use super::viewer;
use crate::error::require;
use crate::face::values;
use crate::pattern::Pattern;
use crate::{Result, files};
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
    let [width, height] = args.size;
    let pattern = Pattern::new(width, height).map_err(|error| error.at("--size"))?;
    let path = args.output.or((!args.window).then(|| "pattern.png".into()));
    if let Some(path) = &path {
        require!(files::extension(path) == "png", "-o {}: the name must end in .png", path.display());
    }
    let output = path.as_deref().map(super::outputs::create).transpose()?;

    let viewer = viewer::open_if(args.window, args.size)?;
    let mut backend = args.backend.open_for(viewer.as_ref())?;
    let picture = args.backend.start(&mut backend, |backend| pattern.picture(backend))?;
    #[cfg(feature = "window")]
    if let Some(viewer) = viewer {
        pattern.show(viewer, &backend, super::console::say)?;
    }
    if let Some(output) = output {
        picture.write_png(output)?;
    }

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
