//! Times a workload in another process: the whole command, or the Python package.

use crate::Work;
use crate::harness::{measure, python_peer};
use radiant::rfpc::{Options, simulate};
use radiant::{Backend, Complex32};
use serde_json::json;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};
use tempfile::TempDir;

/// From .npy tables in the page cache to the echo on disk.
pub fn command(work: &Work) {
    let folder = write_task(work);
    let mut command = Command::new(env!("CARGO_BIN_EXE_radiant"));
    command.args(["rfpc", "task.json", "-o", "echo.npy"]).current_dir(folder.path());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let seconds = measure(|| assert!(command.status().unwrap().success()));
    work.print("radiant, whole process", seconds, error_of_echo(work, folder.path()));
}

/// From NumPy's arrays to a NumPy array, beside the library from a task that is built to a `Vec`.
pub fn python(work: &Work, backend: &Backend) {
    let mut echo = Vec::new();
    let seconds = measure(|| echo = simulate(&work.task, backend, &Options::default()).unwrap());
    work.print("radiant, from a Task to a Vec", seconds, work.judge(work.errors(0, &echo).collect()));
    let folder = write_task(work);
    for line in python_peer("echo_numpy", &[folder.path().to_str().unwrap()]) {
        let way = format!("Python, from NumPy to NumPy, on the {}", line["backend"].as_str().unwrap());
        work.print(&way, line["seconds"].as_f64().unwrap(), error_of_echo(work, folder.path()));
    }
}

fn error_of_echo(work: &Work, folder: &Path) -> f64 {
    let echo = npyz::NpyFile::new(BufReader::new(File::open(folder.join("echo.npy")).unwrap())).unwrap();
    work.judge(work.errors(0, &echo.into_vec::<Complex32>().unwrap()).collect())
}

/// A folder with task.json and its tables.
fn write_task(work: &Work) -> TempDir {
    let (case, folder) = (&work.case, tempfile::tempdir_in(env!("CARGO_TARGET_TMPDIR")).unwrap());
    let path = |name: &str| folder.path().join(name);
    write_table(&path("pulses.npy"), ["x", "y", "z"], case.pulses.iter().map(|pulse| pulse.0));
    let rows = case.targets.iter().map(|target| {
        let ([x, y, z], ([nx, ny, nz], class)) = (target.position, target.surface.unwrap());
        [x, y, z, nx, ny, nz, class as f64]
    });
    write_table(&path("targets.npy"), ["x", "y", "z", "nx", "ny", "nz", "class"], rows);
    let classes: serde_json::Map<_, _> =
        case.classes.iter().enumerate().map(|(i, p)| (i.to_string(), json!(p))).collect();
    let task = json!({
        "radar": { "start_freq_hz": case.start_hz, "step_freq_hz": case.step_hz, "freq_count": case.freq_count, "power_w": case.power_w },
        "range": { "reference_m": case.reference.unwrap() },
        "pulses": { "file": "pulses.npy" },
        "targets": [{ "file": "targets.npy" }],
        "classes": classes,
    });
    fs::write(path("task.json"), task.to_string()).unwrap();
    folder
}

/// A structured array of f64 fields, after a header of 256 bytes.
fn write_table<const N: usize>(path: &Path, names: [&str; N], rows: impl ExactSizeIterator<Item = [f64; N]>) {
    let fields = names.map(|name| format!("('{name}', '<f8')")).join(", ");
    let header = format!("{{'descr': [{fields}], 'fortran_order': False, 'shape': ({},)}}", rows.len());
    let mut file = BufWriter::new(File::create(path).unwrap());
    file.write_all(&[b"\x93NUMPY\x01\x00\xf6\x00", format!("{header:245}\n").as_bytes()].concat()).unwrap();
    rows.for_each(|row| file.write_all(bytemuck::bytes_of(&row)).unwrap());
    file.flush().unwrap();
}
