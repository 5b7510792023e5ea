//! Builds the stand-in for the driver in `libcuda.rs`, and makes a process load it.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::{LazyLock, Mutex};

/// The driver's file.
pub const NAME: &str = if cfg!(windows) { "nvcuda.dll" } else { "libcuda.so.1" };

/// The stand-in, if `packaging/cross` has built it for an emulated system.
fn ready_made() -> Option<OsString> {
    std::env::var_os("RADIANT_FAKE_DRIVER")
}

/// The folder that holds the library.
static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR")).join("fake-driver");
    std::fs::create_dir_all(&folder).unwrap();
    // Another run of the tests may be using the library, so it is replaced in one step.
    let scratch = tempfile::tempdir_in(&folder).unwrap();
    let built = scratch.path().join(NAME);
    match ready_made() {
        Some(library) => drop(std::fs::copy(library, &built).unwrap()),
        None => build(&built),
    }
    std::fs::rename(built, folder.join(NAME)).unwrap();
    folder
});

fn build(library: &Path) {
    let source = library.with_file_name("libcuda.rs");
    std::fs::write(&source, include_str!("libcuda.rs")).unwrap();
    let mut rustc = Command::new("rustc");
    rustc.args(["--edition=2024", "--crate-type=cdylib", "-Dwarnings", "-o"]).args([library, &source]);
    let output = rustc.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

pub fn can_be_built() -> bool {
    let has_rustc = || Command::new("rustc").arg("--version").output().is_ok_and(|o| o.status.success());
    cfg!(any(target_os = "linux", windows)) && (ready_made().is_some() || has_rustc())
}

/// A call of the driver that fails.
#[derive(Clone, Copy)]
pub struct Failure {
    pub call: &'static str,
    pub code: u32,
    /// How often the call succeeds first.
    pub after: usize,
}

/// Makes `command` find the stand-in in place of any real driver.
pub fn install(command: &mut Command, failure: Option<Failure>) -> &mut Command {
    if cfg!(windows) {
        *command = beside_the_library(command);
    }
    if let Some(Failure { call, code, after }) = failure {
        command.env("FAKE_CUDA_FAILURE", format!("{call} {code} {after}"));
    }
    command.env("LD_LIBRARY_PATH", &*FOLDER)
}

/// The same command with a copy of its program, because Windows looks for a library beside the program first.
fn beside_the_library(command: &Command) -> Command {
    static COPIED: Mutex<BTreeSet<PathBuf>> = Mutex::new(BTreeSet::new());
    let program = Path::new(command.get_program());
    let (copy, mut copied) = (FOLDER.join(program.file_name().unwrap()), COPIED.lock().unwrap());
    if copied.insert(copy.clone()) {
        std::fs::copy(program, &copy).unwrap();
    }
    let mut moved = Command::new(copy);
    moved.args(command.get_args()).current_dir(command.get_current_dir().unwrap_or(Path::new(".")));
    moved.envs(command.get_envs().filter_map(|(name, value)| Some((name, value?))));
    moved
}
