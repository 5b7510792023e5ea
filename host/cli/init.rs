//! `radiant init`: a working task to start from.

use super::console::print;
use crate::Result;
use crate::rfpc::Starter;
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
    let paths = kind.write(folder)?;
    let names: Vec<_> = paths.iter().map(|path| path.to_string_lossy()).collect();
    let commands = Vec::from_iter(commands(kind).iter().map(|command| format!("radiant {command}")));
    if json {
        return print(serde_json::json!({ "outputs": names, "commands": commands }));
    }
    names.iter().try_for_each(|name| print(format_args!("wrote      {name}")))?;
    print(format_args!("next, in that folder:\n  {}", commands.join("\n  ")))
}

/// The commands that turn a starter into its pictures, which `docs/starters.md` shows.
fn commands(kind: Starter) -> &'static [&'static str] {
    match kind {
        Starter::Points | Starter::Airborne | Starter::Orbit => &[
            "rfpc task.json --dry-run",
            "rfpc task.json -o echo.npy -o echo.png",
            "focus task.json echo.npy -o image.png",
        ],
        Starter::Interferometry => &[
            "rfpc task.json",
            "focus task.json -o image.npy --height 0 --spacing 8 --window taylor",
            "interfere image.npy -o fringes.png --looks 3",
        ],
        Starter::Subsidence => &[
            "rfpc task.json -o first.npy",
            "rfpc later.json -o later.npy",
            "focus task.json first.npy -o a.npy --spacing 5",
            "focus later.json later.npy -o b.npy --spacing 5",
            "interfere a.npy b.npy -o fringes.png --looks 4",
        ],
        Starter::MovingTargets => &[
            "rfpc task.json",
            "focus task.json -o image.npy -o image.png --spacing 1 --window hann --db -150,-115",
            "interfere image.npy -o speeds.png --looks 2",
        ],
        Starter::Isar => &["rfpc task.json", "focus circling.json -o image.png --window taylor"],
        Starter::Polarimetry => &["rfpc task.json", "focus task.json -o pauli.png --spacing 1 --window hann"],
        Starter::MotionErrors => &[
            "rfpc task.json",
            "focus task.json -o blurred.png --spacing 1 --window hann --db -155,-120",
            "track task.json --true -o true-track.csv",
            "focus true-track.json -o sharp.png --spacing 1 --window hann --db -155,-120",
        ],
        Starter::LBand => &[
            "design task.json -o design.png",
            "rfpc task.json -o raw.npy -o raw.json -o echo.png",
            "focus task.json raw.npy -o image.png --window taylor --spacing 8",
        ],
        Starter::Fmcw => &[
            "rfpc task.json -o raw.npy -o raw.json -o echo.png",
            "focus task.json raw.npy -o image.png --window hann --spacing 0.3",
        ],
        Starter::Town => {
            &["rfpc task.json", "focus task.json -o image.png --spacing 0.25 --window taylor --layers truth"]
        }
        Starter::Ship => {
            &["rfpc task.json", "focus circling.json -o image.png --spacing 0.15 --window taylor --height 0"]
        }
        Starter::Bistatic => &["rfpc task.json", "focus task.json -o image.png --spacing 6 --looks 2"],
    }
}
