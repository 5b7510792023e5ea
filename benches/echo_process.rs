//! Times the whole command on a workload, from .npy tables in the page cache to the echo on disk.

use crate::Work;
use crate::harness::measure;
use radiant::Complex32;
use serde_json::json;
use std::fs::{self, File};
use std::io::{BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

pub fn run(work: &Work) {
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

    let mut command = Command::new(env!("CARGO_BIN_EXE_radiant"));
    command.args(["rfpc", "task.json", "-o", "echo.npy"]).current_dir(folder.path());
    command.stdout(Stdio::null()).stderr(Stdio::null());
    let seconds = measure(|| assert!(command.status().unwrap().success()));
    let echo = npyz::NpyFile::new(BufReader::new(File::open(path("echo.npy")).unwrap())).unwrap();
    let error = work.judge(work.errors(0, &echo.into_vec::<Complex32>().unwrap()).collect());
    work.print("radiant, whole process", seconds, error);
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
