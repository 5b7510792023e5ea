//! Long runs: however a job is split, killed or resumed, it gives the bytes of a plain run.
//! `.ci/steps/45-mpi` and `46-slurm` try the real launchers.

use crate::command::{Folder, flag};
use crate::program;
use crate::suite::Suite;
use crate::task_files::task_with;
use radiant::Backend;
use radiant::cuda::Device;
use serde_json::{Value, json};
use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

pub fn register(suite: &mut Suite) {
    suite.both(shards_in_any_order_make_every_output);
    suite.both(a_run_resumes_what_other_shards_left);
    suite.gpu(one_card_named_twice_shares_the_work);
    suite.plain(shards_that_finish_together_all_succeed);
    suite.plain(a_shard_without_resume_starts_only_its_own_share_afresh);
    suite.plain_if(has_attributes(), a_shard_resumed_after_the_end_has_nothing_to_do);
    suite.plain(another_task_s_checkpoint_is_refused);
    suite.plain(rows_of_a_file_that_was_misread_are_refused);
    suite.plain(damaged_records_are_computed_again);
    suite.plain(a_stored_checkpoint_of_version_1_opens);
    suite.plain(wrong_flags_are_refused);
    suite.plain_if(cfg!(unix), a_full_disk_loses_nothing);
    suite.plain(ctrl_c_loses_nothing);
    suite.plain(fifty_kills_lose_nothing);
}

const CPU: &str = "--backend cpu";

/// A noisy spotlight with a constant reference range, so that rows depend on their number in every format.
fn folder_with(pulses: usize, frequencies: usize, targets: usize) -> Folder {
    let folder = Folder::new();
    let mut random = fastrand::Rng::with_seed(7);
    let rows = (0..targets).map(|_| format!("{},{},0\n", random.f64() * 40.0, random.f64() * 40.0));
    folder.write("targets.csv", format!("x,y,z\n{}", rows.collect::<String>()));
    let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 10, 0] });
    let task = json!({
        "origin": { "lat_deg": 45, "lon_deg": 7 },
        "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e6, "freq_count": frequencies },
        "pulses": { "line": line, "count": pulses, "prf_hz": 1000 },
        "targets": [{ "file": "targets.csv" }],
        "noise": { "power_w": 1e-32 },
    });
    folder.write("task.json", task_with(task));
    folder
}

fn small() -> Folder {
    folder_with(100, 33, 5)
}

/// Takes some tenths of a second by [`SLOWLY`], in many portions.
fn slow() -> Folder {
    folder_with(40_000, 32, 100)
}

const SLOWLY: &str = "--backend cpu --method direct --threads 1";

/// The bytes of an output that never saw a checkpoint.
fn plain(folder: &Folder, extension: &str, flags: &str) -> Vec<u8> {
    let name = format!("plain.{extension}");
    folder.run(&format!("rfpc task.json -o {name} --no-checkpoint {flags}"));
    let bytes = folder.read(&name);
    fs::remove_file(folder.path(&name)).unwrap();
    bytes
}

/// Checks the outputs, that nothing else is left, and removes them.
#[track_caller]
fn take_outputs(folder: &Folder, expected: &[(&str, &[u8])]) {
    for (name, bytes) in expected {
        assert!(folder.read(name) == *bytes, "{name} differs");
        fs::remove_file(folder.path(name)).unwrap();
    }
    assert_eq!(folder.names(), ["targets.csv", "task.json"]);
}

fn parts(folder: &Folder, extension: &str) -> Vec<PathBuf> {
    let paths =
        fs::read_dir(folder.path("echo.npy.checkpoint")).into_iter().flatten().map(|e| e.unwrap().path());
    paths
        .filter(|path| path.extension().unwrap_or_default() == extension)
        .collect::<BTreeSet<_>>()
        .into_iter()
        .collect()
}

/// The pulses that the logs promise, read as the manual describes them.
fn logged(folder: &Folder) -> BTreeSet<usize> {
    let mut pulses = BTreeSet::new();
    for log in parts(folder, "log") {
        for line in fs::read_to_string(log).unwrap().lines().skip(1) {
            if let [first, count, checksum] = line.split(' ').collect::<Vec<_>>()[..]
                && checksum.len() == 8
            {
                pulses.extend((first.parse::<usize>().unwrap()..).take(count.parse().unwrap()));
            }
        }
    }
    pulses
}

fn start(folder: &Folder, arguments: &str) -> Child {
    folder.command(arguments).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap()
}

fn summary(child: Child) -> Value {
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}

fn shards_in_any_order_make_every_output(backend: &Backend) {
    let (folder, flag) = (folder_with(1000, 601, 50), flag(backend));
    folder.run(&format!("rfpc task.json -o e.npy -o e.cphd -o e.png --no-checkpoint {flag}"));
    let [npy, cphd, png] = ["e.npy", "e.cphd", "e.png"].map(|name| (name, folder.read(name)));
    take_outputs(&folder, &[&npy, &cphd, &png].map(|(name, bytes)| (*name, &bytes[..])));
    // One for each way of keeping the rows.
    for outputs in [vec![&cphd, &npy], vec![&cphd], vec![&png, &cphd]] {
        let names: String = outputs.iter().map(|(name, _)| format!("-o {name} ")).collect();
        for (shard, computed, missing) in [(2, 334, json!([0, 1])), (0, 333, json!([1])), (1, 333, json!([]))]
        {
            assert!(outputs.iter().all(|(name, _)| !folder.path(name).exists()));
            let summary = folder.json(&format!("rfpc task.json {names} --shard {shard}/3 {flag}"));
            assert_eq!(
                (&summary["pulses_computed"], &summary["shards_missing"]),
                (&json!(computed), &missing)
            );
        }
        take_outputs(&folder, &outputs.iter().map(|(name, bytes)| (*name, &bytes[..])).collect::<Vec<_>>());
    }
}

fn a_run_resumes_what_other_shards_left(backend: &Backend) {
    let (folder, flag) = (small(), flag(backend));
    let expected = plain(&folder, "npy", flag);
    folder.write("echo.npy", "earlier");
    folder.run(&format!("rfpc task.json --shard 0/4 {flag}"));
    let said = folder.run(&format!("rfpc task.json --shard 2/4 {flag}")).stderr;
    assert!(String::from_utf8_lossy(&said).contains("50 pulses are missing, from shard 1/4, shard 3/4"));
    let report = folder.json(&format!("rfpc task.json --resume --dry-run {flag}"));
    assert_eq!(report["checkpoint"], json!({ "pulses_missing": 50, "shards_missing": [1, 3] }));

    let computed =
        |flags| folder.json(&format!("rfpc task.json --resume {flags} {flag}"))["pulses_computed"].clone();
    assert_eq!(computed("--shard 0/3"), 8);
    assert_eq!(folder.read("echo.npy"), b"earlier");
    assert_eq!(computed("--threads 1 --memory 1GiB"), 42);
    assert!(folder.read("echo.npy") == expected);
    assert_eq!(computed(""), 100);
    take_outputs(&folder, &[("echo.npy", &expected)]);
}

fn one_card_named_twice_shares_the_work(_: &Device) {
    let folder = folder_with(30_001, 128, 20_000);
    let expected = plain(&folder, "npy", "--backend gpu");
    let summary = folder.json("rfpc task.json --backend gpu --device 0,0");
    let pulses: [u64; 2] = serde_json::from_value(summary["pulses_by_device"].clone()).unwrap();
    assert!(pulses[0] > 0 && pulses[1] > 0 && pulses[0] + pulses[1] == 30_001, "{pulses:?}");
    take_outputs(&folder, &[("echo.npy", &expected)]);
    folder.fails("rfpc task.json --device 0,99", 2, &["--device 99"]);
}

fn shards_that_finish_together_all_succeed() {
    // With 3 pulses, some shards have none.
    for (pulses, rounds) in [(100, 20), (3, 3)] {
        let folder = folder_with(pulses, 33, 5);
        let expected = plain(&folder, "npy", CPU);
        for _ in 0..rounds {
            let shards = [0, 1, 2, 3, 4]
                .map(|i| start(&folder, &format!("rfpc task.json --shard {i}/5 --json {CPU}")));
            let summaries = shards.map(summary);
            assert_eq!(
                summaries.iter().map(|s| s["pulses_computed"].as_u64().unwrap()).sum::<u64>(),
                pulses as u64
            );
            assert!(summaries.iter().any(|summary| summary["complete"] == true));
            take_outputs(&folder, &[("echo.npy", &expected)]);
        }
    }
}

fn a_shard_without_resume_starts_only_its_own_share_afresh() {
    let folder = small();
    for (flags, computed, missing) in
        [("0/4", 25, 75), ("1/4", 25, 50), ("0/4 --resume", 0, 50), ("0/4", 25, 50), ("0/1", 100, 0)]
    {
        let summary = folder.json(&format!("rfpc task.json {CPU} --shard {flags}"));
        assert_eq!(
            (&summary["pulses_computed"], &summary["pulses_missing"]),
            (&json!(computed), &json!(missing))
        );
    }
}

fn has_attributes() -> bool {
    #[cfg(target_os = "linux")]
    return rustix::fs::setxattr(Folder::new().path(""), "user.test", b"", rustix::fs::XattrFlags::empty())
        .is_ok();
    #[cfg(not(target_os = "linux"))]
    false
}

fn a_shard_resumed_after_the_end_has_nothing_to_do() {
    let folder = small();
    let computed = |shard| {
        folder.json(&format!("rfpc task.json --resume {CPU} --shard {shard}/2"))["pulses_computed"].clone()
    };
    assert_eq!([0, 1, 0].map(computed), [50, 50, 0]);
    assert!(!folder.path("echo.npy.checkpoint").exists());
    folder.write("echo.npy", "changed");
    assert_eq!(computed(0), 50);
}

fn another_task_s_checkpoint_is_refused() {
    let folder = small();
    let run = format!("rfpc task.json {CPU} --method fast");
    folder.run(&format!("{run} --shard 0/2"));
    folder.fails(&format!("{run} --resume --tolerance 1e-3"), 2, &["--tolerance 1e-5", "--tolerance 1e-3"]);
    for name in ["targets.csv", "task.json"] {
        let text = String::from_utf8(folder.read(name)).unwrap();
        folder.write(name, text.replacen('3', "4", 1));
        for flags in ["--resume", "--shard 1/2"] {
            folder.fails(&format!("{run} {flags}"), 2, &["another task", name, "echo.npy.checkpoint"]);
        }
        folder.write(name, text);
    }
    let log = &parts(&folder, "log")[0];
    let text = fs::read_to_string(log).unwrap();
    for (from, to, words) in [
        (r#""backend":"cpu""#, r#""backend":"gpu""#, "made with --backend gpu"),
        (r#""method":""#, r#""method":"x"#, "made with --method x"),
        (r#""version":1"#, r#""version":2"#, "format version 2"),
        (r#"{"version""#, "version", "damaged"),
    ] {
        fs::write(log, text.replace(from, to)).unwrap();
        folder.fails(&format!("{run} --resume"), 2, &[words, "To start afresh"]);
    }
    assert_eq!(logged(&folder).len(), 50);

    folder.write("echo.npy.checkpoint/notes.txt", "mine");
    assert_eq!(folder.json(&run)["pulses_computed"], 100);
    assert_eq!(folder.read("echo.npy.checkpoint/notes.txt"), b"mine");
}

/// Release 0.1.0 wrote the same log, but for its `corrections`.
fn rows_of_a_file_that_was_misread_are_refused() {
    let pattern = |phis: &[u32]| {
        "theta_deg,phi_deg,gain_db".to_owned()
            + &phis.iter().map(|phi| format!("\n0,{phi},3\n90,{phi},0")).collect::<String>()
    };
    let log = |times_s: &mut dyn Iterator<Item = u32>| {
        "time_s,x,y,z".to_owned()
            + &times_s.map(|t| format!("\n{t},-600,{t},{}", 800 + t * t % 7)).collect::<String>()
    };
    let pulses = json!({
        "orbit": { "file": "log.csv", "frame": "local", "start": 98 },
        "count": 8, "prf_hz": 1, "pointing": { "spotlight": {} },
    });
    let task = task_with(
        json!({ "pulses": pulses, "antenna": { "tx": "tx.csv" }, "targets": [{ "file": "t.csv" }] }),
    );
    for (name, text, correction) in [
        ("t.csv", "x,y,z,rcs_m2\n1,2,3,4".to_owned(), None),
        ("t.csv", "x,y,z,sigma_m2\n1,2,3,4".to_owned(), Some("table")),
        ("t.csv", "name,x,y,z\na,1,2,3\nb,4,5,6\nTotal,5,7,9".to_owned(), Some("table")),
        ("tx.csv", pattern(&[0, 120, 240]), Some("antenna pattern")),
        ("log.csv", log(&mut (0..100).chain(110..200)), Some("state vectors")),
    ] {
        let folder = Folder::new();
        folder.write("task.json", &task);
        folder.write("t.csv", "x,y,z\n1,2,3");
        folder.write("tx.csv", pattern(&[0, 180, 360]));
        folder.write("log.csv", log(&mut (0..200)));
        folder.write(name, text);
        folder.run(&format!("rfpc task.json {CPU} --shard 0/2"));
        let path = &parts(&folder, "log")[0];
        let today = fs::read_to_string(path).unwrap();
        assert_eq!(today.contains("corrections"), correction.is_some());
        let resume = format!("rfpc task.json {CPU} --resume");
        if let Some(correction) = correction {
            fs::write(path, today.replace(&format!(r#""corrections":["{correction}"],"#), "")).unwrap();
            folder.fails(&resume, 2, &[&format!("read this task's {correction} differently")]);
            fs::write(path, today).unwrap();
        }
        assert_eq!(folder.json(&resume)["pulses_computed"], 4);
    }
}

fn damaged_records_are_computed_again() {
    let folder = small();
    let expected = plain(&folder, "npy", CPU);
    let damages: [fn(&mut Vec<u8>); 3] =
        [|bytes| *bytes.last_mut().unwrap() ^= 1, |bytes| bytes.truncate(bytes.len() - 3), Vec::clear];
    for (extension, damage) in
        ["rows", "log"].into_iter().flat_map(|kind| damages.map(|damage| (kind, damage)))
    {
        let run = |shard| folder.json(&format!("rfpc task.json --resume {CPU} --shard {shard}/2"));
        run(0);
        folder.write("echo.npy.checkpoint/shard-claim", "");
        let path = &parts(&folder, extension)[0];
        let mut bytes = fs::read(path).unwrap();
        damage(&mut bytes);
        fs::write(path, bytes).unwrap();
        assert_eq!(run(1)["shards_missing"], json!([0]));
        assert_ne!(run(0)["pulses_computed"], 0);
        take_outputs(&folder, &[("echo.npy", &expected)]);
    }
}

/// It has rows 0 to 2 from shard 0/2, whose log is cut short at row 3, and rows 6 and 7 from shard 3/4.
fn a_stored_checkpoint_of_version_1_opens() {
    let (folder, stored) =
        (Folder::new(), Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/checkpoint-v1"));
    for name in ["", "echo.npy.checkpoint"] {
        fs::create_dir_all(folder.path(name)).unwrap();
        for file in
            fs::read_dir(stored.join(name)).unwrap().map(Result::unwrap).filter(|file| file.path().is_file())
        {
            fs::copy(file.path(), folder.path(name).join(file.file_name())).unwrap();
        }
    }
    let flags = "--backend cpu --method direct";
    let [first, last] = [0, 1].map(|i| fs::read(&parts(&folder, "rows")[i]).unwrap());
    let row = |pulse: usize| 128 + pulse * 4 * 8;
    let mut expected = plain(&folder, "npy", flags);
    expected[row(0)..row(3)].copy_from_slice(&first[row(0)..row(3)]);
    expected[row(6)..].copy_from_slice(&last[row(6)..]);
    assert_eq!(folder.json(&format!("rfpc task.json --resume {flags}"))["pulses_computed"], 3);
    take_outputs(&folder, &[("echo.npy", &expected)]);
}

fn wrong_flags_are_refused() {
    let folder = small();
    for (flags, words) in [
        ("--shard 3/3", "count from 0 to 2"),
        ("--shard 0/0", "from 1 to 65536"),
        ("--shard 1", "as 0/4"),
        ("--device 0,x", "as 0,1"),
        ("--resume --no-checkpoint", "cannot be used with"),
        #[cfg(unix)]
        ("--resume -o /dev/null", "/dev/null is not a regular file"),
        #[cfg(windows)]
        ("--resume -o NUL", "NUL is not a regular file"),
    ] {
        folder.fails(&format!("rfpc task.json {CPU} {flags}"), 2, &[words]);
    }
    let output = folder.command("rfpc task.json --shard auto").env_clear().output().unwrap();
    assert!(
        output.status.code() == Some(2) && String::from_utf8_lossy(&output.stderr).contains("neither srun")
    );
    take_outputs(&folder, &[]);
}

/// Resumes a stopped run of `pulses`, which must have got somewhere.
fn finish(folder: &Folder, pulses: usize, flags: &str) {
    let kept = logged(folder).len();
    assert!(0 < kept && kept < pulses && !folder.path("echo.npy").exists(), "{kept} pulses were kept");
    assert_eq!(folder.json(&format!("rfpc task.json --resume {flags}"))["pulses_computed"], pulses - kept);
    take_outputs(folder, &[("echo.npy", &plain(folder, "npy", flags))]);
}

/// A limit on the size of files stands for the disk: 6 or 12 MB, as the shell counts, of 16.
fn a_full_disk_loses_nothing() {
    let folder = folder_with(2000, 1000, 2);
    let script = format!("trap '' XFSZ; ulimit -f 12000; exec \"$@\" rfpc task.json {CPU}");
    let mut shell = Command::new("sh");
    let output = shell
        .args(["-c", &script, "sh"])
        .args(program::runner())
        .arg(env!("CARGO_BIN_EXE_radiant"))
        .current_dir(folder.path(""))
        .output()
        .unwrap();
    let said = String::from_utf8_lossy(&output.stderr);
    assert!(
        output.status.code() == Some(1) && said.contains("cannot write") && said.contains("--resume"),
        "{said}"
    );
    finish(&folder, 2000, CPU);
}

fn ctrl_c_loses_nothing() {
    let folder = slow();
    let mut child = start(&folder, &format!("rfpc task.json {SLOWLY}"));
    while logged(&folder).is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(Duration::from_millis(1));
    }
    program::interrupt(&child);
    let output = child.wait_with_output().unwrap();
    assert!(
        output.status.code() == Some(130) && String::from_utf8_lossy(&output.stderr).contains("--resume")
    );
    finish(&folder, 40_000, SLOWLY);
}

/// Each job is resumed in one, two or three shards, and killed again, until its outputs appear.
fn fifty_kills_lose_nothing() {
    let folder = slow();
    let timer = Instant::now();
    let npy = plain(&folder, "npy", SLOWLY);
    let (whole_run, cphd) = (timer.elapsed(), plain(&folder, "cphd", SLOWLY));
    let mut random = fastrand::Rng::with_seed(50);
    let (mut kills, mut kills_that_kept_work) = (0, 0);
    while kills < 50 {
        // The patience grows, so that a job ends however busy the machine becomes.
        let (mut kept, mut patience) = (BTreeSet::new(), whole_run / 2);
        while !folder.path("echo.npy").exists() {
            let count = random.usize(1..=3);
            let run = |i| {
                format!(
                    "rfpc task.json -o echo.npy -o echo.cphd --resume --json --shard {i}/{count} {SLOWLY}"
                )
            };
            let mut shards: Vec<_> = (0..count).map(|i| start(&folder, &run(i))).collect();
            std::thread::sleep(patience.mul_f64(random.f64()));
            patience = patience.mul_f64(1.1);
            shards.iter_mut().for_each(|shard| shard.kill().unwrap());
            let codes: Vec<_> = shards.into_iter().map(program::code_unless_killed).collect();
            assert!(codes.iter().flatten().all(|&code| code == 0), "{codes:?}");
            kills += usize::from(codes.contains(&None));
            assert!(!folder.path("echo.cphd").exists() || folder.read("echo.cphd") == cphd);
            if !folder.path("echo.npy").exists() {
                let now = logged(&folder);
                assert!(now.is_superset(&kept), "a logged record was lost");
                kills_that_kept_work += usize::from(now.len() > kept.len());
                kept = now;
            }
        }
        // A kill just after the end leaves the checkpoint beside the whole outputs.
        let _ = fs::remove_dir_all(folder.path("echo.npy.checkpoint"));
        take_outputs(&folder, &[("echo.npy", &npy), ("echo.cphd", &cphd)]);
    }
    assert!(kills_that_kept_work > 0);
}
