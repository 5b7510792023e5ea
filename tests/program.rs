//! Starts and interrupts the programs that were built with these tests, on any system.

use std::ffi::OsStr;
use std::process::{Child, Command};

/// The words that go before a program, if the system cannot start it by itself. `packaging/cross` names qemu.
pub fn runner() -> Vec<String> {
    let runner = std::env::var("RADIANT_TEST_RUNNER").unwrap_or_default();
    runner.split_whitespace().map(String::from).collect()
}

/// The `radiant` binary.
pub fn radiant() -> Command {
    command(env!("CARGO_BIN_EXE_radiant").as_ref())
}

/// This test program.
pub fn tests() -> Command {
    command(std::env::current_exe().unwrap().as_ref())
}

/// A program that [`interrupt`] can reach.
pub fn command(program: &OsStr) -> Command {
    let runner = runner();
    let mut words = runner.iter().map(OsStr::new).chain([program]);
    let mut command = Command::new(words.next().unwrap());
    system::prepare(command.args(words));
    command
}

pub use system::interrupt;
#[cfg(unix)]
pub use system::send;

#[cfg(unix)]
mod system {
    use super::*;
    use std::os::unix::process::CommandExt;

    /// The tests may run under `nohup` or in a script's background, and a child would ignore what they do.
    pub fn prepare(command: &mut Command) {
        let heed_signals = || {
            for signal in [libc::SIGHUP, libc::SIGINT] {
                // SAFETY: the default action runs no code.
                unsafe { libc::signal(signal, libc::SIG_DFL) };
            }
            Ok(())
        };
        // SAFETY: `signal` may be called between fork and exec.
        unsafe { command.pre_exec(heed_signals) };
    }

    /// Sends a signal to a child, which must still be there.
    #[track_caller]
    pub fn send(signal: i32, child: &Child) {
        // SAFETY: `kill` touches no memory.
        assert_eq!(unsafe { libc::kill(child.id() as i32, signal) }, 0);
    }

    /// Presses Ctrl-C.
    #[track_caller]
    pub fn interrupt(child: &Child) {
        send(libc::SIGINT, child);
    }
}

#[cfg(windows)]
mod system {
    use super::*;
    use std::os::windows::process::CommandExt;
    use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, GenerateConsoleCtrlEvent};
    use windows_sys::Win32::System::Threading::CREATE_NEW_PROCESS_GROUP;

    /// A key reaches a whole group of processes, so each child has its own.
    pub fn prepare(command: &mut Command) {
        command.creation_flags(CREATE_NEW_PROCESS_GROUP);
    }

    /// Presses Ctrl-Break, which has the same handler as Ctrl-C, and unlike that can be sent to one group.
    #[track_caller]
    pub fn interrupt(child: &Child) {
        // SAFETY: the call touches no memory.
        let is_sent = unsafe { GenerateConsoleCtrlEvent(CTRL_BREAK_EVENT, child.id()) } != 0;
        assert!(is_sent, "{}", std::io::Error::last_os_error());
    }
}
