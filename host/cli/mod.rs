//! The command line: flags, progress and summaries. No science lives here.

mod backend;
mod console;
mod design;
mod doctor;
mod focus;
mod frames;
mod heat;
mod heat_args;
mod heat_scene;
mod heat_summary;
mod init;
mod interfere;
mod interrupt;
mod manual;
mod outputs;
mod pattern;
mod picture;
mod rcs;
mod rfpc;
mod rfpc_dry_run;
mod rfpc_place;
mod rfpc_summary;
mod scene;
mod track;
mod viewer;
mod watch;

use crate::{Error, Result};
use clap::{CommandFactory, Parser, Subcommand};
use console::notice;
use std::ffi::OsString;
use std::process::ExitCode;

/// GPU physics with every kernel in Rust: radar echoes, heat conduction and raw video.
#[derive(Parser)]
#[command(name = "radiant", version)]
struct Cli {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    /// Conduct heat through a plate with a pipe, or through a scene of two or three dimensions
    Heat(Box<heat_args::Args>),
    /// Paint a test pattern, which checks a window and CUDA-OpenGL interop
    Pattern(pattern::Args),
    /// Write a working radar task to start from
    Init(init::Args),
    /// Report a radar's resolution, sensitivity, ambiguities and timing across its swath
    Design(design::Args),
    /// Simulate the raw echo of a synthetic-aperture radar, by range-frequency pulse coherence
    #[command(visible_alias = "simulate")]
    Rfpc(rfpc::Args),
    /// Form the image of an echo, or of any CPHD or CRSD file, by backprojection, and measure point targets
    Focus(Box<focus::Args>),
    /// Make the interferogram and the coherence of two complex images on one grid
    Interfere(interfere::Args),
    /// Compute the radar cross-section of a mesh, against frequency and angle
    Rcs(rcs::Args),
    /// Crop, flip, rotate, resize and blur video, as Y4M or raw frames, from a file or a pipe
    Frames(frames::Args),
    /// Write the scatterers that a task's terrain makes, as a table of targets
    Scene(scene::Args),
    /// Write the positions, times and axes of a task's pulses as a table
    Track(track::Args),
    /// Print the JSON Schema of task files, for an editor
    Schema,
    /// List the driver and the cards, and check each kernel against the CPU
    Doctor(doctor::Args),
    /// Print a script that completes these commands in a shell
    Completions(manual::CompletionsArgs),
    /// Write the man pages into a folder
    Man(manual::ManArgs),
}

impl Command {
    fn run(self) -> Result<()> {
        match self {
            Self::Heat(args) => heat::run(*args),
            Self::Pattern(args) => pattern::run(args),
            Self::Init(args) => init::run(args),
            Self::Design(args) => design::run(args),
            Self::Rfpc(args) => rfpc::run(args),
            Self::Focus(args) => focus::run(*args),
            Self::Interfere(args) => interfere::run(args),
            Self::Rcs(args) => rcs::run(args),
            Self::Frames(args) => frames::run(args),
            Self::Scene(args) => scene::run(args),
            Self::Track(args) => track::run(args),
            Self::Schema => console::print(crate::rfpc::Task::schema()),
            Self::Doctor(args) => doctor::run(args),
            Self::Completions(args) => manual::completions(Cli::command(), args),
            Self::Man(args) => manual::man(Cli::command(), args),
        }
    }
}

/// [`run`], with the arguments of the process.
pub fn main() -> ExitCode {
    run(std::env::args_os()).into()
}

/// The `radiant` command, whose first argument is its own name. It returns the exit status: 2 for bad input, and 1 for any
/// other failure. An interruption ends the process with 130.
pub fn run(arguments: impl IntoIterator<Item = OsString>) -> u8 {
    let command = Cli::parse_from(arguments).command;
    interrupt::set_handler();
    match command.run() {
        Ok(()) => 0,
        Err(Error::Cancelled) => interrupt::exit(),
        Err(error) => {
            notice!("error: {error}");
            if matches!(error, Error::Input(_) | Error::Read { .. }) { 2 } else { 1 }
        }
    }
}
