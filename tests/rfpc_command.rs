//! `radiant rfpc`: its files, its summary and its failures.

use crate::command::{Folder, flag};
use crate::image::Image;
use crate::suite::Suite;
use crate::task_files::task_with;
use num_complex::Complex64;
use radiant::rfpc::{Options, Task, simulate};
use radiant::{Backend, Complex32};
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.both(writes_the_library_s_echo_for_numpy);
    suite.both(verify_finds_the_error_of_the_file);
    suite.plain(draws_a_point_at_its_range);
    suite.plain(warns_of_a_dark_scene_and_of_a_wide_swath);
    suite.plain(a_failed_run_says_why_and_leaves_the_earlier_file);
}

fn folder_with(changes: Value) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task_with(changes));
    folder
}

fn line(count: u64) -> Value {
    json!({ "line": { "middle": [-600, 0, 800], "velocity_m_per_s": [0, 1, 0] }, "count": count, "prf_hz": 1000 })
}

fn writes_the_library_s_echo_for_numpy(backend: &Backend) {
    // Large enough to reach the disk in more than one piece.
    let radar = json!({ "start_freq_hz": 1e9, "step_freq_hz": 1e5, "freq_count": 1001 });
    let folder = folder_with(json!({ "radar": radar, "pulses": line(601), "amplitude": "field" }));
    let summary = folder.json(&format!("rfpc task.json {}", flag(backend)));
    assert_eq!((&summary["pulses_computed"], &summary["amplitude"]), (&json!(601), &json!("field")));
    assert_eq!((&summary["warnings"], &summary["outputs"]), (&json!([]), &json!(["echo.npy"])));

    let bytes = folder.read("echo.npy");
    let file = npyz::NpyFile::new(bytes.as_slice()).unwrap();
    assert_eq!((file.shape(), file.order()), (&[601, 1001][..], npyz::Order::C));
    let expected = simulate(&Task::load(folder.path("task.json")).unwrap(), backend, &Options::default());
    assert!(file.into_vec::<Complex32>().unwrap() == expected.unwrap());
}

fn verify_finds_the_error_of_the_file(backend: &Backend) {
    let folder = folder_with(json!({ "pulses": line(50), "range": { "reference_m": 990 } }));
    let found =
        &folder.json(&format!("rfpc task.json --method fast --verify 4000 {}", flag(backend)))["verify"];
    let echo =
        npyz::NpyFile::new(folder.read("echo.npy").as_slice()).unwrap().into_vec::<Complex32>().unwrap();
    let squares = echo.iter().enumerate().map(|(i, sample)| {
        let range = 1000_f64.hypot(((i / 16) as f64 - 24.5) / 1000.0);
        let phase = -4.0 * PI * (1e9 + 1e6 * (i % 16) as f64) * (range - 990.0) / 299_792_458.0;
        let amplitude = 5.0 / (4.0 * PI * range * range).powi(2);
        (Complex64::new(sample.re.into(), sample.im.into()) / amplitude - Complex64::cis(phase)).norm_sqr()
    });
    let error = (squares.sum::<f64>() / echo.len() as f64).sqrt();
    let ratio = found["rms_error"].as_f64().unwrap() / error;
    assert!(found["samples"] == 4000 && (0.9..1.1).contains(&ratio), "{found} for {error}");
}

fn draws_a_point_at_its_range() {
    // The point is a quarter of the period of 149.9 m beyond the reference, or before the gate's middle.
    let radar = json!({ "start_freq_hz": 1e9, "step_freq_hz": 1e6, "freq_count": 700, "power_w": 1e-12 });
    let gated = json!({ "reference_m": 0, "near_m": 987.474, "far_m": 1087.474 });
    for (range, column) in [(json!({ "reference_m": 962.526 }), 768), (gated, 256)] {
        let folder = folder_with(json!({ "radar": radar, "range": range, "pulses": line(3) }));
        folder.run("rfpc task.json -o echo.png --backend cpu");
        let image = Image::from_png(&folder.read("echo.png"));
        for line in image.pixels.chunks(image.width) {
            let green = line.iter().map(|pixel| &pixel[1]).enumerate();
            let (brightest, level) = green.max_by_key(|&(_, level)| level).unwrap();
            assert!(brightest.abs_diff(column) <= 1 && *level > 240, "{level} at {brightest}");
        }
    }
}

fn warns_of_a_dark_scene_and_of_a_wide_swath() {
    let dark = json!({ "range": { "reference_m": 1000, "far_m": 10 } });
    let wide =
        json!({ "targets": [{ "points": [{ "x": 0, "y": 0, "z": 0 }, { "x": 300, "y": 0, "z": 0 }] }] });
    for (changes, words) in
        [(dark, &["main beam", "nothing was lit"][..]), (wide, &["wider than the range period"])]
    {
        let output = folder_with(changes).run("rfpc task.json --backend cpu");
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(
            words.iter().all(|word| said.contains(word)) && said.matches("warning").count() == words.len(),
            "{said}"
        );
    }
}

fn a_failed_run_says_why_and_leaves_the_earlier_file() {
    let folder = folder_with(json!({}));
    folder.write("echo.npy", "earlier");
    folder.fails("rfpc absent.json", 2, &["cannot read absent.json"]);
    folder.fails("rfpc task.json --tolerance 0", 2, &["tolerance"]);
    folder.fails("rfpc task.json -o echo.mat", 2, &["echo.mat", ".npy"]);
    folder.fails("rfpc task.json -o absent/echo.npy", 1, &["cannot write absent/echo.npy"]);
    #[cfg(target_os = "linux")]
    folder.fails("rfpc task.json -o echo.npy -o /dev/full", 1, &["/dev/full", "No space left"]);

    let output =
        folder.command("rfpc task.json --backend gpu").env("CUDA_VISIBLE_DEVICES", "").output().unwrap();
    assert!(
        output.status.code() == Some(1) && String::from_utf8_lossy(&output.stderr).contains("no usable GPU")
    );

    let radar = json!({ "start_freq_hz": 1e9, "step_freq_hz": 1e3, "freq_count": 1 << 20 });
    folder.write("task.json", task_with(json!({ "radar": radar, "pulses": line(1 << 24) })));
    folder.fails("rfpc task.json", 1, &["echo.npy", "needs 128.00 TiB"]);

    assert_eq!(folder.read("echo.npy"), b"earlier");
    assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 2);
}
