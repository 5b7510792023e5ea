//! Runs a test again in a process of its own, for what would disturb the other tests or be disturbed by them.

use crate::program;
use std::process::Command;

const MARK: &str = "RADIANT_TEST_IS_ALONE";

/// Whether this process was started by [`run`].
pub fn is_alone() -> bool {
    std::env::var_os(MARK).is_some()
}

/// Runs the test with this full name in a new process, which `prepare` may change. The test must pass.
#[track_caller]
pub fn run(name: &str, prepare: impl FnOnce(&mut Command) -> &mut Command) {
    let mut command = program::tests();
    let output = prepare(command.args([name, "--exact"]).env(MARK, "1")).output().unwrap();
    let said = String::from_utf8_lossy(&output.stdout) + String::from_utf8_lossy(&output.stderr);
    assert!(output.status.success() && said.contains(" 1 passed"), "{said}");
}
