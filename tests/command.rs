//! Runs the `radiant` binary as a user would, in a folder of its own.

use crate::program;
use radiant::Backend;
use std::path::PathBuf;
use std::process::{Command, Output};

/// A scratch folder, removed when dropped.
pub struct Folder(tempfile::TempDir);

impl Folder {
    pub fn new() -> Self {
        Self(tempfile::tempdir().unwrap())
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        std::fs::write(self.path(name), contents).unwrap();
    }

    pub fn read(&self, name: &str) -> Vec<u8> {
        std::fs::read(self.path(name)).unwrap()
    }

    /// The names of all that it holds, in order.
    pub fn names(&self) -> Vec<String> {
        let entries = std::fs::read_dir(self.0.path()).unwrap();
        let mut names: Vec<_> =
            entries.map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    }

    /// `radiant` with these arguments, which are split at spaces, ready to run here.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = program::radiant();
        command.args(arguments.split_whitespace()).current_dir(self.0.path());
        command
    }

    /// Runs `radiant`, which must succeed.
    #[track_caller]
    pub fn run(&self, arguments: &str) -> Output {
        let output = self.command(arguments).output().unwrap();
        assert!(output.status.success(), "radiant {arguments}: {}", String::from_utf8_lossy(&output.stderr));
        output
    }

    /// Runs `radiant` with `--json`, and returns the one object that it prints.
    #[track_caller]
    pub fn json(&self, arguments: &str) -> serde_json::Value {
        serde_json::from_slice(&self.run(&format!("{arguments} --json")).stdout).unwrap()
    }

    /// Runs `radiant`, which must exit with `code` and say all of `words`.
    #[track_caller]
    pub fn fails(&self, arguments: &str, code: i32, words: &[&str]) {
        let output = self.command(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&output.stderr);
        assert_eq!(output.status.code(), Some(code), "radiant {arguments}: {said}");
        for word in words {
            assert!(said.contains(word), "radiant {arguments}: no `{word}` in: {said}");
        }
    }
}

/// Advice as Unix's shells are given it, turned into that for this system. No name in it may have a quote.
pub fn for_this_shell(advice: &str) -> String {
    if cfg!(windows) { advice.replace("'./", r"'.\").replace('\'', "\"") } else { advice.into() }
}

/// The flag that picks a backend.
pub fn flag(backend: &Backend) -> &'static str {
    match backend {
        Backend::Cpu => "--backend cpu",
        Backend::Gpu(_) => "--backend gpu",
    }
}
