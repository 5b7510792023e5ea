//! Tracks with errors, and `radiant track --true` and `--channel`.

use crate::command::Folder;
use crate::platforms::assert_near;
use crate::suite::Suite;
use crate::task_files::{assert_refused, builder, load};
use radiant::rfpc::{Channel, Line, Options, Target, TrackErrors, simulate};
use radiant::{Backend, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(the_true_track_is_the_reported_one_plus_a_table);
    suite.both(the_echo_comes_from_the_true_track_and_its_reference_from_the_reported_one);
    suite.plain(errors_go_on_while_a_pulse_is_in_flight);
    suite.plain(a_sway_has_its_rms_and_its_correlation_time);
    suite.plain(a_sway_is_smooth_and_depends_on_its_seed_and_the_time_alone);
    suite.plain(a_receiver_has_its_own_errors_or_the_transmitters);
    suite.plain(faults_in_track_errors_are_refused);
}

/// A line through the origin's side, with these errors.
fn line(count: usize, prf_hz: f64, errors: Value) -> Value {
    let line = json!({ "start": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
    json!({ "line": line, "count": count, "prf_hz": prf_hz, "errors": errors })
}

/// The positions that `radiant track` writes with these flags.
fn written(folder: &Folder, flags: &str) -> Vec<DVec3> {
    folder.run(&format!("track task.json -o written.csv {flags}"));
    let text = String::from_utf8(folder.read("written.csv")).unwrap();
    let numbers = |row: &str| Vec::from_iter(row.split(',').map(|cell| cell.parse().unwrap()));
    text.lines().skip(1).map(|row| DVec3::from_slice(&numbers(row))).collect()
}

/// The true positions less the reported ones.
fn errors(folder: &Folder, flags: &str) -> Vec<DVec3> {
    let actual = written(folder, &format!("--true {flags}"));
    actual.into_iter().zip(written(folder, flags)).map(|(actual, reported)| actual - reported).collect()
}

fn errors_of(pulses: Value) -> Vec<DVec3> {
    let folder = Folder::new();
    load(&folder, json!({ "pulses": pulses })).unwrap();
    errors(&folder, "")
}

fn the_true_track_is_the_reported_one_plus_a_table() {
    let folder = Folder::new();
    folder.write("errors.csv", "dz (mm);dx (cm);dy\n500;25;-1\n0;-50;2\n");
    let table = json!({ "points": [{ "x": -600, "y": 0, "z": 800 }, { "x": -600, "y": 5, "z": 800 }],
                        "errors": { "file": "errors.csv" } });
    let header = b"\x93NUMPY\x01\x00\x3c\x00{'descr': '<f8', 'fortran_order': False, 'shape': (2, 3), }\n";
    folder.write(
        "errors.npy",
        [header, [0.25, -1.0, 0.5, -0.5, 2.0, 0.0].map(f64::to_le_bytes).as_flattened()].concat(),
    );
    for pulses in [line(2, 10.0, json!({ "file": "errors.npy" })), table] {
        let task = load(&folder, json!({ "pulses": pulses })).unwrap();
        let reported = [[-600.0, 0.0, 800.0], [-600.0, 5.0, 800.0]].map(DVec3::from);
        assert!(task.pulses().map(|pulse| pulse.position).eq(reported));
        assert_eq!(written(&folder, ""), reported);
        assert_eq!(
            written(&folder, "--true"),
            [[-599.75, -1.0, 800.5], [-600.5, 7.0, 800.0]].map(DVec3::from)
        );
    }
    folder.fails("track task.json -o errors.csv", 2, &["the task reads this file"]);
    load(&folder, json!({})).unwrap();
    folder.fails("track task.json --true", 0, &["warning", "no `errors`"]);
}

fn the_echo_comes_from_the_true_track_and_its_reference_from_the_reported_one(backend: &Backend) {
    let (folder, sway) = (Folder::new(), json!({ "rms_m": 0.2, "correlation_time_s": 0.5 }));
    let task = json!({ "pulses": line(200, 100.0, sway), "range": { "reference_point": [0, 0, 0] } });
    let echo = simulate(&load(&folder, task).unwrap(), backend, &Options::default()).unwrap();
    let (reported, actual) = (written(&folder, ""), written(&folder, "--true"));
    assert_eq!(echo.len(), 200 * 16);
    for (i, sample) in echo.iter().enumerate() {
        let (offset_m, freq_hz) =
            (actual[i / 16].length() - reported[i / 16].length(), 1e9 + 1e6 * (i % 16) as f64);
        let phase = -4.0 * std::f64::consts::PI * freq_hz * offset_m / 299_792_458.0;
        assert!((sample * radiant::Complex32::cis(-phase as f32)).arg().abs() < 2e-5, "sample {i}");
    }
}

fn errors_go_on_while_a_pulse_is_in_flight() {
    let folder = Folder::new();
    let echo = |pulses: &Value| {
        let changes = json!({"pulses": pulses, "timing": "continuous", "range": {"reference_m": 9e5}});
        let task = crate::channels::flight(changes);
        folder.write("task.json", task.to_string());
        simulate(&load(&folder, task).unwrap(), &Backend::Cpu, &Options::default()).unwrap()
    };
    // An echo takes 6 ms, in which each of these moves the antenna by a good part of a radian.
    let rows = (0..60).map(|pulse| format!("0,0,{}\n", 5e-4 * f64::from(pulse)));
    folder.write("drift.csv", format!("dx,dy,dz\n{}", String::from_iter(rows)));
    for errors in [json!({"rms_m": 0.2, "correlation_time_s": 0.5, "seed": 1}), json!({"file": "drift.csv"})]
    {
        let line = json!({"middle": [-5.4e5, 0, 7.2e5], "velocity_m_per_s": [0, 7e3, 0]});
        let astray = echo(&json!({"line": line, "count": 60, "prf_hz": 1000, "errors": errors}));
        folder.run("track task.json --true -o true.csv");
        let (on_table, peak) =
            (echo(&json!({"file": "true.csv"})), astray.iter().map(|z| z.norm()).fold(0.0, f32::max));
        assert!(
            peak > 0.0
                && astray.iter().zip(on_table).take(50 * 16).all(|(a, b)| (a - b).norm() < 1e-4 * peak)
        );
    }
}

fn a_sway_has_its_rms_and_its_correlation_time() {
    // 10,000 correlation times make an r.m.s. good to 0.8%, and a correlation to 0.016 or better.
    let rms_m = DVec3::new(0.02, 0.5, 0.1);
    let sway = errors_of(line(30_000, 10.0, json!({ "rms_m": rms_m.to_array(), "correlation_time_s": 0.3 })));
    let sway = Vec::from_iter(sway.into_iter().map(|error| error / rms_m));
    let mean = |of: &dyn Fn(usize) -> DVec3| (0..29_990).map(of).sum::<DVec3>() / 29_990.0;
    let variance = mean(&|i| sway[i] * sway[i]);
    assert!(variance.map(f64::sqrt).abs_diff_eq(DVec3::ONE, 0.025), "{variance}");
    for lag in 1..10 {
        let correlation = mean(&|i| sway[i] * sway[i + lag]) / variance;
        let expected = (-(lag as f64 / 3.0).powi(2)).exp();
        assert!(correlation.abs_diff_eq(DVec3::splat(expected), 0.035), "{lag}: {correlation}");
    }
    assert!(mean(&|i| sway[i]).abs_diff_eq(DVec3::ZERO, 0.04));
    assert!(mean(&|i| sway[i] * DVec3::new(sway[i].y, sway[i].z, sway[i].x)).abs_diff_eq(DVec3::ZERO, 0.04));
}

fn a_sway_is_smooth_and_depends_on_its_seed_and_the_time_alone() {
    let sway = |seed: u64| json!({ "rms_m": 1, "correlation_time_s": 1, "seed": seed });
    let fine = errors_of(line(4000, 1000.0, sway(1)));
    // The third derivative has an r.m.s. of sqrt(120), so a step of 1e-7 would show.
    assert!(fine.windows(4).all(|d| (d[3] - 3.0 * d[2] + 3.0 * d[1] - d[0]).length() < 6e-8));
    for (i, &coarse) in errors_of(line(4, 1.0, sway(1))).iter().enumerate() {
        assert_near(coarse, fine[1000 * i], 1e-12);
    }
    assert!(errors_of(line(1, 1.0, sway(2)))[0].distance(fine[0]) > 0.1);

    let unseeded = |z: f64| {
        let errors = json!({ "rms_m": 1, "correlation_time_s": 1 });
        errors_of(json!({ "points": [{ "x": 0, "y": 0, "z": z, "time_s": -3 }], "errors": errors }))[0]
    };
    assert!(unseeded(800.0).distance(unseeded(801.0)) > 0.1);

    let (folder, errors) = (Folder::new(), TrackErrors::sway([1.0; 3], 1.0).with_seed(1));
    let built = builder().path(Line::starting_at([-600.0, 0.0, 800.0], [0.0, 50.0, 0.0]), 4, 1.0);
    let built = built.track_errors(errors).targets([Target::point([0.0; 3], 1.0)]).build().unwrap();
    built.write_track_of(None, true, radiant::Output::create(folder.path("built.csv")).unwrap()).unwrap();
    load(&folder, json!({ "pulses": line(4, 1.0, sway(1)) })).unwrap();
    folder.run("track task.json --true");
    assert_eq!(folder.read("built.csv"), folder.read("track.csv"));
}

fn a_receiver_has_its_own_errors_or_the_transmitters() {
    let sway = |seed: u64| json!({ "rms_m": 1, "correlation_time_s": 1, "seed": seed });
    let mut pulses = line(2, 1.0, sway(1));
    pulses["pointing"] = json!({ "stripmap": {} });
    let untimed = json!([{ "x": 7, "y": 8, "z": 9 }, { "x": 7, "y": 8, "z": 9 }]);
    let channels = json!([
        { "name": "fore", "receiver": { "offset_m": [1.5, 0, 0] } },
        { "name": "mast", "receiver": { "pulses": { "points": untimed, "errors": sway(2) } } },
        { "name": "steady", "receiver": { "pulses": { "points": untimed } } },
    ]);
    let folder = Folder::new();
    load(&folder, json!({ "pulses": pulses, "channels": channels })).unwrap();
    assert_near(written(&folder, "--channel FORE")[1], [-600.0, 51.5, 800.0], 1e-12);
    assert_eq!(written(&folder, "--channel mast"), [DVec3::new(7.0, 8.0, 9.0); 2]);
    assert_near(errors(&folder, "--channel fore")[1], errors(&folder, "")[1], 1e-12);
    assert_near(errors(&folder, "--channel mast")[1], errors_of(line(2, 1.0, sway(2)))[1], 1e-12);
    assert_eq!(errors(&folder, "--channel steady"), [DVec3::ZERO; 2]);
    folder.fails("track task.json --channel aft", 2, &["\"aft\"", "\"fore\", \"mast\""]);
}

fn faults_in_track_errors_are_refused() {
    let folder = Folder::new();
    folder.write("long.csv", "dx,dy,dz\n0,0,0\n0,0,0\n0,0,0");
    folder.write("hole.csv", "dx,dy,dz\n0,0,0\n0,,0");
    folder.write("flat.csv", "dx,dy\n0,0\n0,0");
    folder.write("far.csv", "dx,dy,dz\n0,0,0\n0,1e300,0");
    let cases: [(Value, &[&str]); 9] = [
        (json!({ "file": "long.csv" }), &["long.csv", "3 rows", "2 pulses"]),
        (json!({ "file": "hole.csv" }), &["hole.csv: line 3", "`dy` is empty"]),
        (json!({ "file": "flat.csv" }), &["flat.csv", "dz"]),
        (json!({ "file": "far.csv" }), &["far.csv: line 3", "within 1e6 m"]),
        (json!({ "file": "long.csv", "seed": 1 }), &["give either"]),
        (json!({ "rms_m": 1 }), &["`correlation_time_s`"]),
        (json!({ "rms_m": [1, -1, 1], "correlation_time_s": 1 }), &["rms_m", "from 0"]),
        (json!({ "rms_m": [1, 1], "correlation_time_s": 1 }), &["rms_m", "three for x, y and z"]),
        (json!({ "rms_m": 1, "correlation_time_s": 0 }), &["correlation_time_s (0)"]),
    ];
    for (errors, words) in cases {
        assert_refused(
            load(&folder, json!({ "pulses": line(2, 1.0, errors) })),
            &[words, &["errors"]].concat(),
        );
    }
    let sway = TrackErrors::sway([1.0; 3], 1.0);
    assert_refused(builder().track_errors(sway.clone()).build(), &["`time_s`", "pulse 0"]);
    assert_refused(builder().track_errors(TrackErrors::new([DVec3::ZERO])).build(), &["1 rows", "2 pulses"]);
    assert_refused(builder().track_errors(TrackErrors::new([DVec3::NAN; 2])).build(), &["pulse 0", "finite"]);
    assert_refused(builder().channel(Channel::new("a").with_track_errors(sway)).build(), &["own pulses"]);
}
