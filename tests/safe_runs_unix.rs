//! What a run does with Unix's signals, links, permissions and names for open files.

use crate::command::Folder;
use crate::program::send;
use crate::safe_runs::{WAITING, started};
use crate::suite::Suite;
use crate::task_files::task_with;
use serde_json::json;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;

pub fn register(suite: &mut Suite) {
    suite.plain(a_signal_that_was_ignored_at_the_start_stays_ignored);
    suite.plain(an_output_goes_through_a_link_and_keeps_its_permissions);
    suite.plain(standard_output_gets_nothing_but_the_data);
}

fn a_signal_that_was_ignored_at_the_start_stays_ignored() {
    let folder = Folder::new();
    for signal in [libc::SIGHUP, libc::SIGINT] {
        let mut command = folder.command(WAITING);
        // SAFETY: `signal` may be called between fork and exec, and ignoring one runs no code.
        unsafe {
            command.pre_exec(move || {
                libc::signal(signal, libc::SIG_IGN);
                Ok(())
            })
        };
        let mut child = started(&mut command);
        send(signal, &child);
        child.stdin.as_mut().unwrap().write_all(&vec![7; 2 << 20]).unwrap();
        assert!(child.wait().unwrap().success());
        assert_eq!(folder.read("out.bgra").len(), 4 << 20);

        let mut child = started(&mut folder.command(WAITING));
        let _still_open = child.stdin.take();
        send(signal, &child);
        assert_eq!(child.wait().unwrap().code(), Some(130));
    }
}

fn an_output_goes_through_a_link_and_keeps_its_permissions() {
    let folder = Folder::new();
    folder.write("task.json", task_with(json!({})));
    fs::create_dir(folder.path("far")).unwrap();
    symlink("far/next.npy", folder.path("out.npy")).unwrap();
    symlink("real.npy", folder.path("far/next.npy")).unwrap();
    let real = folder.path("far/real.npy");
    for command in ["rfpc task.json", "rfpc task.json --no-checkpoint", "heat --iters 1"] {
        let run = || folder.run(&format!("{command} -o out.npy --backend cpu"));
        run();
        fs::write(&real, "earlier").unwrap();
        fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
        run();
        assert!(folder.path("out.npy").is_symlink() && folder.path("far/next.npy").is_symlink());
        assert!(fs::read(&real).unwrap().starts_with(b"\x93NUMPY"));
        assert_eq!(real.metadata().unwrap().permissions().mode() & 0o777, 0o640, "{command}");
        fs::remove_file(&real).unwrap();
        assert_eq!(fs::read_dir(folder.path("far")).unwrap().count(), 1);
    }
    symlink("loop.npy", folder.path("loop.npy")).unwrap();
    folder.fails("heat --iters 1 -o loop.npy --backend cpu", 1, &["loop.npy", "symbolic links"]);
}

fn standard_output_gets_nothing_but_the_data() {
    let folder = Folder::new();
    folder.write("task.json", task_with(json!({})));
    for (command, name) in [("rfpc task.json --backend cpu", "plain.npy"), ("track task.json", "plain.csv")] {
        folder.run(&format!("{command} -o {name}"));
        let data = folder.read(name);
        for flags in ["-o /dev/stdout", "-o /dev/fd/1 --json"] {
            let piped = folder.run(&format!("{command} {flags}"));
            assert!(piped.stdout == data && String::from_utf8_lossy(&piped.stderr).contains("/dev/"));

            folder.write("log", "earlier");
            let log = File::options().append(true).open(folder.path("log")).unwrap();
            assert!(
                folder.command(&format!("{command} {flags}")).stdout(log).output().unwrap().status.success()
            );
            assert_eq!(folder.read("log"), [b"earlier", &data[..]].concat());
        }
    }
}
