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

/// Waits for `radiant`, whose standard error must be a pipe, and gives its exit code if it ended by itself.
pub fn code_unless_killed(child: Child) -> Option<i32> {
    let output = child.wait_with_output().unwrap();
    // Windows gives a killed process the code 1. So does a failure, but that says why.
    let is_silent = !String::from_utf8_lossy(&output.stderr).contains("error: ");
    output.status.code().filter(|&code| !(cfg!(windows) && code == 1 && is_silent))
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
    use std::os::windows::io::{AsRawHandle, FromRawHandle, OwnedHandle};
    use std::ptr::{null, null_mut};
    use windows_sys::Win32::System::Console::SetConsoleCtrlHandler;
    use windows_sys::Win32::System::Threading::CreateRemoteThread;

    /// The tests may have been started with Ctrl-C ignored, and a child would inherit that.
    pub fn prepare(_: &mut Command) {
        // SAFETY: with no handler, the call only clears a flag.
        unsafe { SetConsoleCtrlHandler(None, 0) };
    }

    /// Presses Ctrl-C. A console can only send that to all its processes, these tests among them. So this does
    /// for one what the console does for each: it starts a thread there, in the system's `CtrlRoutine`.
    #[track_caller]
    pub fn interrupt(child: &Child) {
        // SAFETY: the routine is a thread's, and takes 0 for Ctrl-C. It has one address in every process.
        unsafe {
            let system = libloading::Library::new("kernelbase.dll").unwrap();
            let routine = Some(*system.get(b"CtrlRoutine").unwrap());
            let thread = CreateRemoteThread(child.as_raw_handle(), null(), 0, routine, null(), 0, null_mut());
            assert!(!thread.is_null(), "{}", std::io::Error::last_os_error());
            drop(OwnedHandle::from_raw_handle(thread));
        }
    }
}
