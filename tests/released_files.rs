//! Today's command against what release 0.1.0 took and gave: its flags, the keys of its summaries,
//! and its tasks, scenes and checkpoints. `data/release-0.1.0/record.py` made the records.

use crate::command::Folder;
use crate::suite::Suite;
use radiant::Backend;
use radiant::rfpc::{Method, Options, Simulator, Task};
use serde_json::Value;
use std::fs;
use std::path::{Path, PathBuf};

pub fn register(suite: &mut Suite) {
    suite.plain(every_flag_is_still_taken);
    suite.plain(tasks_give_the_same_echoes);
    suite.plain(starter_tasks_give_the_same_pulses);
    suite.plain(checkpoints_resume_to_the_same_echoes);
    suite.plain(scenes_give_the_same_figures);
    suite.plain(the_other_summaries_keep_their_keys);
}

/// The relative difference that is allowed. The last bits of a result depend on the machine's libm
/// and vector instructions: one unit in the last place of a satellite's position is 2e-7 radians
/// of phase. This is a fifth of the error that an echo may have by default.
const TOLERANCE: f64 = 2e-6;

fn stored(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/release-0.1.0").join(name)
}

/// A scratch folder with the files of one group.
pub fn copy_of(group: &str) -> Folder {
    let folder = Folder::new();
    copy_folder(&stored(group), &folder.path(""));
    folder
}

pub fn copy_folder(from: &Path, to: &Path) {
    fs::create_dir_all(to).unwrap();
    for entry in fs::read_dir(from).unwrap().map(Result::unwrap) {
        let (from, to) = (entry.path(), to.join(entry.file_name()));
        if from.is_dir() { copy_folder(&from, &to) } else { fs::write(to, fs::read(from).unwrap()).unwrap() }
    }
}

/// A line is a command with one flag or value. `--help` after it ends the run once that is parsed.
fn every_flag_is_still_taken() {
    let folder = Folder::new();
    let lines = fs::read_to_string(stored("flags.txt")).unwrap();
    assert!(lines.lines().count() > 100);
    for line in lines.lines() {
        folder.run(&format!("{line} --help"));
    }
    for wrong in ["heat --colour-map inferno", "heat --colours sepia", "heat --steady 5", "init moon", "warm"]
    {
        folder.fails(&format!("{wrong} --help"), 2, &[]);
    }
}

/// Repeats the recorded runs of one group on the CPU, in order and in a copy of its files.
fn replay(group: &str, folder: &Folder) {
    copy_folder(&stored(group), &folder.path(""));
    let runs: Vec<Value> = serde_json::from_slice(&folder.read("released/runs.json")).unwrap();
    assert!(!runs.is_empty());
    for run in runs {
        let arguments = run["arguments"].as_str().unwrap();
        let output =
            folder.command(arguments).arg("--json").env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
        assert!(output.status.success(), "{arguments}: {}", String::from_utf8_lossy(&output.stderr));
        let summary: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_keeps_keys(&run["summary"], &summary, arguments);
        let names = |key: &str| run[key].as_array().unwrap().iter().map(|name| name.as_str().unwrap());
        for key in names("figures") {
            let [released, today] = [&run["summary"][key], &summary[key]];
            match (group, key) {
                ("scenes", "probes" | "heat_flow_w_per_m" | "bridge" | "energy") => {
                    assert_corrected(released, today, &summary, arguments)
                }
                _ => assert_same_figures(released, today, &format!("{arguments}: {key}")),
            }
        }
        for name in names("files") {
            let [released, today] =
                [&format!("released/{name}"), name].map(|name| samples(&folder.read(name)));
            assert_eq!(released.0, today.0, "{arguments}: the layout of {name}");
            if arguments.starts_with("focus") {
                folder.run(&format!("{arguments} --tolerance 1e-4 --backend cpu"));
                assert_as_accurate(&released.1, &today.1, &samples(&folder.read(name)).1);
            } else {
                assert_same_samples(&released.1, &today.1, &format!("{arguments}: {name}"));
            }
        }
    }
}

/// Every released key is there, with a value of the same kind. More keys may have joined them.
fn assert_keeps_keys(released: &Value, today: &Value, place: &str) {
    assert!(
        std::mem::discriminant(released) == std::mem::discriminant(today),
        "{place} was {released}, and is {today}"
    );
    let members: Vec<(String, _, _)> = match released {
        Value::Object(map) => map.iter().map(|(key, was)| (key.clone(), was, today.get(key))).collect(),
        // What earned a warning may since have been mended.
        Value::Array(list) if !place.ends_with("warnings") => {
            list.iter().enumerate().map(|(i, was)| (i.to_string(), was, today.get(i))).collect()
        }
        _ => Vec::new(),
    };
    for (key, was, is) in members {
        let place = format!("{place}: {key}");
        assert_keeps_keys(was, is.unwrap_or_else(|| panic!("{place} is gone")), &place);
    }
}

/// A number may move by the tolerance, as a share of itself or of one unit, whichever is larger.
fn assert_same_figures(released: &Value, today: &Value, place: &str) {
    match released {
        Value::Object(map) => map.iter().for_each(|(key, was)| assert_same_figures(was, &today[key], place)),
        Value::Array(list) => {
            list.iter().enumerate().for_each(|(i, was)| assert_same_figures(was, &today[i], place))
        }
        Value::Number(was) if was.is_f64() => {
            let (was, is) = (was.as_f64().unwrap(), today.as_f64().unwrap());
            assert!((is - was).abs() <= TOLERANCE * was.abs().max(1.0), "{place}: {was} became {is}");
        }
        // A path has the system's separators.
        Value::String(was) if was.starts_with("./") => {
            assert_eq!(today.as_str().map(Path::new), Some(Path::new(was)), "{place}")
        }
        _ => assert_eq!(released, today, "{place}"),
    }
}

/// The release's figures for a scene had the error of its regular grid. That is up to 1% of the largest figure of a kind, or 6% where
/// the cells were as large as a cable. The tests of scenes hold today's to their true values.
fn assert_corrected(released: &Value, today: &Value, summary: &Value, place: &str) {
    let numbers = || released.as_object().unwrap().iter().filter_map(|(key, was)| Some((key, was.as_f64()?)));
    let share = if place.contains("--cell") { 0.06 } else { 0.01 };
    let largest = numbers().map(|(_, was)| was.abs()).fold(0.0, f64::max);
    for (key, was) in numbers() {
        // A flow that has no limit was whatever the grid made of it.
        let is_bounded = summary["estimated_error"]["heat_flow"].get(key) != Some(&Value::Null);
        let (is, scale) =
            (today[key].as_f64().unwrap(), if today.get("f_rsi").is_some() { was.abs() } else { largest });
        assert!(!is_bounded || (is - was).abs() <= share * scale, "{place}: {key}: {was} became {is}");
    }
    for (key, was) in released.as_object().unwrap().iter().filter(|(_, was)| was.is_object()) {
        assert_corrected(was, &today[key], summary, place);
    }
}

/// The words that give the layout of a .npy or a CPHD file's samples, and those samples as f32.
fn samples(file: &[u8]) -> (String, Vec<f32>) {
    if file.starts_with(b"CPHD") {
        let header = String::from_utf8_lossy(&file[..file.iter().position(|&byte| byte == b'\x0c').unwrap()]);
        let field = |key| header.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        let start: usize = field("SIGNAL_BLOCK_BYTE_OFFSET := ").parse().unwrap();
        let values = file[start..].as_chunks().0.iter().map(|&bytes| f32::from_be_bytes(bytes));
        return (field("SIGNAL_BLOCK_SIZE := ").into(), values.collect());
    }
    let start = 10 + usize::from(u16::from_le_bytes([file[8], file[9]]));
    (String::from_utf8_lossy(&file[10..start]).into(), little_endian(&file[start..]))
}

fn little_endian(bytes: &[u8]) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|&bytes| f32::from_le_bytes(bytes)).collect()
}

/// The r.m.s. difference over the r.m.s. value. It is NaN for all zeros.
fn distance(from: &[f32], to: &[f32]) -> f64 {
    assert_eq!(from.len(), to.len());
    let power: f64 = from.iter().map(|&was| f64::from(was).powi(2)).sum();
    let error: f64 = from.iter().zip(to).map(|(&was, &is)| f64::from(is - was).powi(2)).sum();
    (error / power).sqrt()
}

fn assert_same_samples(released: &[f32], today: &[f32], place: &str) {
    let difference = distance(released, today);
    assert!(difference <= TOLERANCE, "{place} differs by {difference:e}");
}

/// An image's rounding in f32 is above the tolerance, and changes even with its extent. So the released image must be
/// of today's sum, to the accuracy that the release stated, and today's image no further from that sum.
fn assert_as_accurate(released: &[f32], today: &[f32], finer: &[f32]) {
    let [was, is] = [released, today].map(|image| distance(finer, image));
    assert!(was <= 1.5e-3 && is <= was + TOLERANCE, "an error of {was:e} became {is:e}");
}

/// Between them these tasks use every key of the released schema.
fn tasks_give_the_same_echoes() {
    replay("tasks", &Folder::new());
}

/// The island's GeoTIFFs are too large to store, so today's `init` writes them. Their bytes depend
/// on libm and are not compared, but another island would give another echo.
fn starter_tasks_give_the_same_pulses() {
    let folder = Folder::new();
    folder.run("init airborne");
    replay("starters", &folder);
    for name in ["points", "airborne", "orbit"] {
        let task = Task::load(folder.path(&format!("{name}.json"))).unwrap();
        let mut options = Options::default();
        options.method = Method::Direct;
        let (middle, mut row) = (task.pulse_count() / 2, Vec::new());
        let keep = |_, rows: &[_]| {
            row.extend_from_slice(bytemuck::cast_slice(rows));
            Ok(())
        };
        Simulator::new(&task, &Backend::Cpu, &options).unwrap().run(middle..middle + 1, keep).unwrap();
        assert_same_samples(&little_endian(&folder.read(&format!("released/{name}.pulse"))), &row, name);
    }
}

/// Each holds half of its pulses. The summary's figures show that only the others are computed.
fn checkpoints_resume_to_the_same_echoes() {
    replay("checkpoints", &Folder::new());
}

fn scenes_give_the_same_figures() {
    replay("scenes", &Folder::new());
}

fn the_other_summaries_keep_their_keys() {
    replay("summaries", &Folder::new());
}
