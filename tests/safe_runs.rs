//! What a run does to the files and the processes around it.

use crate::command::Folder;
use crate::program;
use crate::suite::Suite;
use crate::task_files::task_with;
use serde_json::json;
use std::io::Write;
use std::process::{Child, Stdio};
use std::time::Duration;

pub fn register(suite: &mut Suite) {
    suite.plain(a_second_run_on_the_same_output_is_refused);
    suite.plain_if(cfg!(target_os = "linux"), a_killed_run_leaves_no_temporary_file);
    suite.plain(a_killed_run_leaves_the_earlier_output_and_no_hold_on_it);
    suite.plain(ctrl_c_leaves_only_the_earlier_output);
    suite.plain(an_output_can_be_thrown_away);
    suite.plain(an_echo_too_faint_for_complex64_earns_a_warning);
}

/// Frames from a pipe, so that the run lasts until the test closes it.
pub const WAITING: &str = "frames - out.bgra --size 64x64 --backend cpu";

/// Returns once the run has opened its output, which it does before it reads. The bytes are more than a pipe
/// holds.
pub fn started(command: &mut std::process::Command) -> Child {
    let mut child = command.stdin(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap();
    child.stdin.as_mut().unwrap().write_all(&vec![7; 2 << 20]).unwrap();
    child
}

fn a_second_run_on_the_same_output_is_refused() {
    let folder = Folder::new();
    folder.write("task.json", task_with(json!({})));
    #[cfg(unix)]
    std::os::unix::fs::symlink("out.npy", folder.path("link.npy")).unwrap();
    let mut first = started(&mut folder.command(&WAITING.replace("bgra", "npy")));
    for second in
        ["rfpc task.json", "rfpc task.json --no-checkpoint", "rfpc task.json --shard 1/2", "heat --iters 1"]
    {
        for name in ["out.npy", if cfg!(windows) { r".\OUT.npy" } else { "./link.npy" }] {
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

/// A folder in which a run was writing over an earlier output, and the status with which `stop` ended it.
fn stopped(stop: impl FnOnce(&mut Child)) -> (Folder, Option<i32>) {
    let folder = Folder::new();
    folder.write("out.bgra", "earlier");
    let mut child = started(&mut folder.command(WAITING));
    let _still_open = child.stdin.take();
    stop(&mut child);
    let status = child.wait().unwrap();
    assert_eq!(folder.read("out.bgra"), b"earlier");
    (folder, status.code())
}

/// Only Linux has files without a name.
fn a_killed_run_leaves_no_temporary_file() {
    let (folder, _) = stopped(|child| child.kill().unwrap());
    assert_eq!(folder.names(), ["out.bgra"]);
}

fn a_killed_run_leaves_the_earlier_output_and_no_hold_on_it() {
    let (folder, _) = stopped(|child| child.kill().unwrap());
    assert!(started(&mut folder.command(WAITING)).wait().unwrap().success());
}

fn ctrl_c_leaves_only_the_earlier_output() {
    let (folder, code) = stopped(|child| program::interrupt(child));
    assert_eq!((folder.names(), code), (vec!["out.bgra".into()], Some(130)));
}

fn an_output_can_be_thrown_away() {
    let (folder, nowhere) = (Folder::new(), if cfg!(windows) { "NUL" } else { "/dev/null" });
    folder.write("task.json", task_with(json!({})));
    folder.write("in", [7; 4]);
    for command in
        ["rfpc task.json --backend cpu -o", "track task.json -o", "frames --size 1x1 --backend cpu in"]
    {
        folder.run(&format!("{command} {nowhere}"));
        assert_eq!(folder.names(), ["in", "task.json"]);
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
