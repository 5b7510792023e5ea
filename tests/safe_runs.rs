//! What a run does to the files and the processes around it.

use crate::command::{Folder, send};
use crate::suite::Suite;
use crate::task_files::task_with;
use serde_json::json;
use std::fs::{self, File, Permissions};
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::os::unix::process::CommandExt;
use std::process::{Child, Stdio};
use std::time::Duration;

pub fn register(suite: &mut Suite) {
    suite.plain(a_signal_that_was_ignored_at_the_start_stays_ignored);
    suite.plain(a_second_run_on_the_same_output_is_refused);
    suite.plain(an_output_goes_through_a_link_and_keeps_its_permissions);
    suite.plain(a_killed_run_leaves_no_temporary_file);
    suite.plain(standard_output_gets_nothing_but_the_data);
    suite.plain(an_echo_too_faint_for_complex64_earns_a_warning);
}

/// Frames from a pipe, so that the run lasts until the test closes it.
const WAITING: &str = "frames - out.bgra --size 64x64 --backend cpu";

/// Returns once the run has opened its output, which it does before it reads. The bytes are more than a pipe
/// holds.
fn started(command: &mut std::process::Command) -> Child {
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&vec![7; 2 << 20]).unwrap();
    child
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

fn a_second_run_on_the_same_output_is_refused() {
    let folder = Folder::new();
    folder.write("task.json", task_with(json!({})));
    symlink("out.npy", folder.path("link.npy")).unwrap();
    let mut first = started(&mut folder.command(&WAITING.replace("bgra", "npy")));
    for second in
        ["rfpc task.json", "rfpc task.json --no-checkpoint", "rfpc task.json --shard 1/2", "heat --iters 1"]
    {
        for name in ["out.npy", "./link.npy"] {
            folder.fails(&format!("{second} -o {name} --backend cpu"), 2, &[name, "another run is writing"]);
        }
    }
    folder.run("rfpc task.json -o other.npy -o other.npy --no-checkpoint --backend cpu");
    assert!(first.wait().unwrap().success());
    assert_eq!(folder.read("out.npy").len(), 2 << 20);

    // An echo that takes many minutes. Each later run has pulses in common with the first.
    let line = json!({ "start": [0, 0, 900], "velocity_m_per_s": [1, 0, 0] });
    let targets = json!([{ "points": vec![json!({ "x": 0, "y": 0, "z": 0 }); 20_000] }]);
    let pulses = json!({ "line": line, "count": 2_000_000, "prf_hz": 1e3 });
    folder.write("task.json", task_with(json!({ "pulses": pulses, "targets": targets })));
    let run =
        |shard: &str| format!("rfpc task.json --backend cpu --method direct --threads 1 --shard {shard}");
    let mut first = folder.command(&run("1/2")).stderr(Stdio::null()).spawn().unwrap();
    while !folder.path("echo.npy.checkpoint").exists() && first.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    let outputs = ["0/1", "1/2", "2/3"].map(|shard| folder.command(&run(shard)).output().unwrap());
    first.kill().and_then(|()| first.wait()).unwrap();
    for output in outputs {
        assert!(String::from_utf8_lossy(&output.stderr).contains("echo.npy: another run is writing"));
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

fn a_killed_run_leaves_no_temporary_file() {
    let folder = Folder::new();
    folder.write("out.bgra", "earlier");
    let mut child = started(&mut folder.command(WAITING));
    send(libc::SIGKILL, &child);
    child.wait().unwrap();
    assert_eq!((folder.names(), folder.read("out.bgra")), (vec!["out.bgra".into()], b"earlier".into()));
    // Its hold on the output has gone with it.
    assert!(started(&mut folder.command(WAITING)).wait().unwrap().success());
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

fn an_echo_too_faint_for_complex64_earns_a_warning() {
    let folder = Folder::new();
    let warnings = |amplitude: &str, range_m: f64, rcs_m2: f64| {
        let task = json!({
            "amplitude": amplitude,
            "range": { "reference_point": [0, 0, 0] },
            "pulses": { "points": [{ "x": 0, "y": 0, "z": range_m }] },
            "targets": [{ "points": [{ "x": 3, "y": 0, "z": 7, "rcs_m2": rcs_m2 }] }],
        });
        folder.write("task.json", task_with(task));
        folder.json("rfpc task.json --backend cpu --verify 50")["warnings"].to_string()
    };
    assert!(warnings("power", 3.84e8, 1e-6).contains("1 of 1 pulses are too faint"));
    assert!(warnings("power", 3.84e8, 1e-12).contains("below 1e-38"));
    // The advice mends both, and a low orbit needs none.
    for (amplitude, range_m, rcs_m2) in
        [("field", 3.84e8, 1e-6), ("field", 3.84e8, 1e-12), ("power", 7e5, 1e-4)]
    {
        assert_eq!(warnings(amplitude, range_m, rcs_m2), "[]");
    }
}
