//! Help with the design: `rfpc --dry-run` and `init`.

use crate::command::{Folder, flag};
use crate::suite::Suite;
use crate::task_files::task_with;
use radiant::Backend;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_dry_run_gives_the_textbook_figures_of_a_stripmap);
    suite.plain(a_dry_run_warns_of_what_will_alias);
    suite.plain(a_dry_run_tells_seconds_from_hours);
    suite.plain(a_dry_run_counts_no_time_for_what_the_gate_hides);
    suite.both(the_memory_that_a_warning_advises_repeats_nothing);
    suite.plain(the_cpu_s_default_memory_repeats_nothing);
    suite.plain(the_tasks_that_we_ship_earn_no_warning);
    suite.plain(init_overwrites_nothing);
}

/// A wavelength of 3 cm and a 2 m antenna, at 100 m/s and 5 km from a strip 100 m wide.
fn dry_run(prf_hz: f64, step_freq_hz: f64) -> Value {
    let start_freq_hz = 299_792_458.0 / 0.03 - 49.5 * step_freq_hz;
    let points: Vec<_> =
        (-50..=50).map(|y| json!({ "x": if y % 2 == 0 { 50 } else { -50 }, "y": y, "z": 0 })).collect();
    let line = json!({ "middle": [-3000, 0, 4000], "velocity_m_per_s": [0, 100, 0] });
    let changes = json!({
        "radar": { "start_freq_hz": start_freq_hz, "step_freq_hz": step_freq_hz, "freq_count": 100 },
        "antenna": { "aperture": { "length_m": 2, "height_m": 0.2 } },
        "pulses": { "line": line, "count": 1000, "prf_hz": prf_hz, "pointing": { "stripmap": {} } },
        "targets": [{ "points": points }],
    });
    let folder = Folder::new();
    folder.write("task.json", task_with(changes));
    let report = folder.json("rfpc task.json --dry-run");
    assert!(!folder.path("echo.npy").exists());
    report
}

fn a_dry_run_gives_the_textbook_figures_of_a_stripmap() {
    let report = dry_run(400.0, 1e6);
    let expected = [
        ("slant_resolution_m", 0.886 * 1.499),
        ("ground_resolution_m", 0.886 * 1.499 / 0.6),
        ("azimuth_resolution_m", 1.0), // Half the antenna's length.
        ("incidence_deg", 36.87),
        ("swath_m", 60.0),
        ("range_period_m", 149.9),
        ("azimuth_period_m", 0.03 * 5000.0 * 400.0 / (2.0 * 100.0)),
        ("prf_hz", 400.0),
        ("doppler_over_prf", 0.886 * 2.0 * 100.0 / 2.0 / 400.0),
    ];
    for (key, expected) in expected {
        let found = report["design"][key].as_f64().unwrap();
        assert!((found / expected - 1.0).abs() < 0.015, "{key}: {found} is not {expected}");
    }
    assert_eq!((&report["warnings"], &report["files"][0]["bytes"]), (&json!([]), &json!(128 + 800_000)));
}

/// The benchmark `jobs` holds the estimate against real times.
fn a_dry_run_tells_seconds_from_hours() {
    let folder = Folder::new();
    folder.run("init airborne");
    let estimated_s = |threads: &str, flags: &str| {
        let mut command = folder.command(&format!("rfpc task.json --backend cpu --dry-run --json{flags}"));
        let output = command.env("RAYON_NUM_THREADS", threads).output().unwrap();
        serde_json::from_slice::<Value>(&output.stdout).unwrap()["estimated_s"].as_f64().unwrap()
    };
    let brief = estimated_s("1", "");
    assert!((0.1..20.0).contains(&brief) && estimated_s("1", " --method direct") > 10.0 * brief, "{brief}");
    assert!((estimated_s("2", " --shard 0/2") / brief - 0.25).abs() < 0.01);
    let text = String::from_utf8(folder.run("rfpc task.json --backend cpu --dry-run").stdout).unwrap();
    assert!(text.lines().any(|line| line.starts_with("time") && line.contains("roughly")), "{text}");

    // That is 38 billion scatterers.
    let task = String::from_utf8(folder.read("task.json")).unwrap();
    folder.write("task.json", task.replace(r#""spacing_m": 3.5"#, r#""spacing_m": 0.02"#));
    let long = estimated_s("1", "");
    assert!(long > 3600.0, "{long}");
}

/// The island of `init airborne` with 60 million scatterers, after a change to its task.
fn large_island(change: impl FnOnce(&mut Value)) -> Folder {
    let folder = Folder::new();
    folder.run("init airborne");
    let mut task: Value = serde_json::from_slice(&folder.read("task.json")).unwrap();
    task["targets"][0]["terrain"]["spacing_m"] = json!(0.5);
    change(&mut task);
    folder.write("task.json", task.to_string());
    folder
}

/// The island is 4.8 km deep.
fn a_dry_run_counts_no_time_for_what_the_gate_hides() {
    let [whole, tenth] = [4000.0, 200.0].map(|half_m| {
        let gate = json!({ "reference_m": 29_730, "near_m": 29_730.0 - half_m, "far_m": 29_730.0 + half_m });
        let folder = large_island(|task| task["range"] = gate);
        folder.json("rfpc task.json --backend cpu --dry-run")["estimated_s"].as_f64().unwrap()
    });
    assert!((0.04..0.25).contains(&(tenth / whole)), "{tenth} of {whole}");
}

fn the_memory_that_a_warning_advises_repeats_nothing(backend: &Backend) {
    let (folder, command) =
        (large_island(|_| ()), format!("rfpc task.json {} --threads 1 --dry-run", flag(backend)));
    let refusal = folder.command(&format!("{command} --memory 1")).output().unwrap().stderr;
    let least =
        String::from_utf8(refusal).unwrap().split(' ').find_map(|word| word.parse::<u64>().ok()).unwrap();
    let cramped = folder.json(&format!("{command} --memory {least}"));
    let warning = cramped["warnings"][0].as_str().unwrap();
    assert!(warning.contains("540 times"), "{warning}");

    let advised = warning.split(' ').find(|word| word.ends_with("MiB")).unwrap();
    let [enough, plenty] = [advised, "1TiB"].map(|size| folder.json(&format!("{command} --memory {size}")));
    assert_eq!((&enough["warnings"], &enough["estimated_s"]), (&json!([]), &plenty["estimated_s"]));
    assert!(cramped["estimated_s"].as_f64().unwrap() > 10.0 * enough["estimated_s"].as_f64().unwrap());
}

/// The first echo is one block, and the others are cut into blocks that fit. The last has the longest range
/// profiles for its frequencies.
fn the_cpu_s_default_memory_repeats_nothing() {
    for (pulses, freq_count) in [(8192, 4096), (16_384, 8192), (30_000, 2049)] {
        let folder = large_island(|task| {
            task["targets"][0]["terrain"]["spacing_m"] = json!(4);
            (task["pulses"]["count"], task["radar"]["freq_count"]) = (json!(pulses), json!(freq_count));
        });
        let [default, plenty] = ["", " --memory 1TiB"]
            .map(|flags| folder.json(&format!("rfpc task.json --backend cpu --dry-run{flags}")));
        assert!(default["block_pulses"].as_u64().unwrap() > 4096, "{default}");
        assert_eq!(default["estimated_s"], plenty["estimated_s"], "{pulses} x {freq_count}");
    }
}

fn a_dry_run_warns_of_what_will_alias() {
    for (prf_hz, step_freq_hz, words) in [(80.0, 1e6, "azimuth will alias"), (400.0, 2.6e6, "step_freq_hz")] {
        let warnings = dry_run(prf_hz, step_freq_hz)["warnings"].clone();
        assert!(warnings[0].as_str().unwrap().contains(words) && warnings[1].is_null(), "{warnings}");
    }
}

fn the_tasks_that_we_ship_earn_no_warning() {
    let folder = Folder::new();
    for kind in ["points", "airborne", "orbit"] {
        folder.run(&format!("init {kind} {kind}"));
        let report = folder.json(&format!("rfpc {kind}/task.json -o echo.cphd --dry-run"));
        assert_eq!(report["warnings"], json!([]), "{kind}");
    }
    folder.write("airborne/island.json", include_str!("../examples/island.json"));
    assert_eq!(folder.json("rfpc airborne/island.json --dry-run")["warnings"], json!([]));
    folder.write("task.json", include_str!("../task.json"));
    assert_eq!(folder.json("rfpc task.json --dry-run")["warnings"], json!([]));
}

fn init_overwrites_nothing() {
    let folder = Folder::new();
    folder.write("task.json", "mine");
    folder.fails("init", 2, &["task.json is there already"]);
    assert_eq!(folder.read("task.json"), b"mine");
    assert!(!folder.path("task.schema.json").exists());
}
