//! The .json and the .crsd of raw samples: what they say, the ways to make them, and focusing from them.
//! `peers/check_raw_files.py` and `peers/check_isce3.py` hold them against other people's programs.

use crate::command::Folder;
use crate::cphd_file::{Cphd, earth_fixed};
use crate::raw_scenes::*;
use crate::reference::echo::LIGHT;
use crate::reference::raw::Scene;
use crate::suite::Suite;
use crate::task_files::task_with;
use radiant::rfpc::focus::{Focuser, Grid, Settings, Surface};
use radiant::rfpc::{EchoWriter, Options, Task, simulate};
use radiant::{Backend, Complex32, DVec3, Monitor};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(the_description_has_the_waveform_and_both_ends_of_each_channel);
    suite.plain(a_description_alone_computes_nothing);
    suite.plain(every_way_of_running_gives_the_same_files);
    suite.plain(a_task_that_these_files_cannot_hold_is_refused);
    suite.both(crsd_has_the_samples_of_its_own_times);
    suite.both(every_file_focuses_to_the_same_image);
    suite.plain(a_file_that_contradicts_its_task_is_refused);
}

const RUN: &str = "rfpc task.json --backend cpu";

/// An aircraft with two channels, whose sample rate is not a multiple of its PRF. Each JSON pointer gets its value.
fn airborne(changes: &[(&str, Value)]) -> String {
    let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
    let mut task = json!({
        "origin": { "lat_deg": 0, "lon_deg": 0 },
        "radar": {
            "waveform": "up-chirp", "centre_freq_hz": 1.3e9, "bandwidth_hz": 4e7, "pulse_length_s": 4e-6,
            "sample_rate_hz": 5e7,
        },
        "range": { "near_m": 900, "far_m": 1100, "reference_point": [0, 0, 0] },
        "timing": "continuous",
        "pulses": { "line": line, "count": 40, "prf_hz": 70, "pointing": { "stripmap": {} } },
        "channels": [{ "name": "own" }, { "name": "\"<fore>\"", "receiver": { "offset_m": [2, 0, 0] }, "polarisation": "HH" }],
        "targets": [{ "points": [{ "x": 10, "y": -6, "z": 0 }, { "x": -14, "y": 8, "z": 0, "phase_rad": 2 }] }],
    });
    changes.iter().for_each(|(pointer, value)| *task.pointer_mut(pointer).unwrap() = value.clone());
    task.to_string()
}

fn sweeps() -> Vec<(&'static str, Value)> {
    vec![
        ("/radar/waveform", json!("fmcw")),
        ("/radar/pulse_length_s", json!(0.01)),
        ("/radar/sample_rate_hz", json!(4e4)),
    ]
}

fn folder_with(task: impl AsRef<[u8]>) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task);
    folder
}

fn the_description_has_the_waveform_and_both_ends_of_each_channel() {
    let mut task: Value =
        serde_json::from_str(&airborne(&[("/radar/waveform", json!("down-chirp"))])).unwrap();
    task["radar"]["adc"] = json!({ "bits": 8, "full_scale": 1e-7 });
    task["noise"] = json!({ "temperature_k": 300 });
    task["pulses"]["epoch"] = json!("2025-03-01T10:00:00Z");
    task["pulses"]["errors"] = json!({ "file": "errors.csv" });
    let folder = folder_with(task.to_string());
    folder.write("errors.csv", "dx,dy,dz\n".to_owned() + &"0.5,0,0\n".repeat(40));
    folder.run(&format!("{RUN} -o raw.json -o raw.npy"));
    let about: Value = serde_json::from_slice(&folder.read("raw.json")).unwrap();
    for key in ["waveform", "centre_freq_hz", "bandwidth_hz", "pulse_length_s", "sample_rate_hz", "adc"] {
        assert_eq!(about[key], task["radar"][key], "{key}");
    }
    let numbers = [
        ("window_start_s", 1800.0 / LIGHT - 2e-6),
        ("chirp_rate_hz_per_s", -1e13),
        ("noise_power_w", 1.380_649e-23 * 300.0 * 5e7),
        ("prf_hz", 70.0),
        ("phase_sign", -1.0),
    ];
    for (key, wanted) in numbers {
        assert!((about[key].as_f64().unwrap() / wanted - 1.0).abs() < 1e-12, "{key}");
    }
    let shape = json!(npyz::NpyFile::new(&folder.read("raw.npy")[..]).unwrap().shape());
    assert_eq!(
        [&about["shape"], &about["epoch"], &about["timing"]],
        [&shape, &task["pulses"]["epoch"], &task["timing"]]
    );
    let (vector, fore) =
        (|value: &Value| serde_json::from_value::<DVec3>(value.clone()).unwrap(), &about["channels"][1]);
    assert_eq!([&fore["name"], &fore["polarisation"]], [&task["channels"][1]["name"], &json!("HH")]);
    let (origin, axes) = (vector(&about["origin"]["ecef_m"]), &about["origin"]["axes_ecef"]);
    assert!(
        (origin + vector(&axes[0]) + 2.0 * vector(&axes[2])).distance(earth_fixed([1.0, 0.0, 2.0])) < 1e-6
    );
    for (end, ahead_m) in
        [(&about["transmitter"], 0.0), (&about["channels"][0]["receiver"], 0.0), (&fore["receiver"], 2.0)]
    {
        assert_eq!(end["position_m"].as_array().unwrap().len(), 40);
        for pulse in 0..40 {
            assert_eq!(about["time_s"][pulse], pulse as f64 / 70.0);
            let reported = DVec3::new(-600.0, ahead_m + 50.0 * (pulse as f64 - 19.5) / 70.0, 800.0);
            assert!(vector(&end["position_m"][pulse]).distance(reported) < 1e-9);
            assert!(vector(&end["velocity_m_per_s"][pulse]).distance(DVec3::Y * 50.0) < 1e-6);
            assert!(vector(&end["boresight"][pulse]).distance(DVec3::new(0.6, 0.0, -0.8)) < 1e-9);
        }
    }
}

fn a_description_alone_computes_nothing() {
    // One pulse has no neighbours to give it a velocity, and no PRF.
    let folder = folder_with(airborne(&[("/pulses/count", json!(1)), ("/origin", Value::Null)]));
    for flags in ["", "--resume", "--shard 0/2", "--no-checkpoint"] {
        let report = folder.json(&format!("{RUN} -o raw.json {flags}"));
        assert_eq!([&report["pulses_computed"], &report["complete"]], [&json!(0), &json!(true)]);
        assert_eq!(folder.names(), ["raw.json", "task.json"]);
    }
    let planned = folder.json(&format!("{RUN} -o raw.json --dry-run --resume"));
    assert_eq!(planned["files"][0]["bytes"], folder.read("raw.json").len());
    let about: Value = serde_json::from_slice(&folder.read("raw.json")).unwrap();
    assert!(about["prf_hz"].is_null() && about["origin"].is_null());
    assert!((about["transmitter"]["velocity_m_per_s"][0][1].as_f64().unwrap() - 50.0).abs() < 1e-6);
    let said = String::from_utf8(folder.run(&format!("{RUN} -o raw.json")).stdout).unwrap();
    assert!(said.contains("no sample was computed") && !said.contains("resumed"), "{said}");
}

fn every_way_of_running_gives_the_same_files() {
    let folder = folder_with(airborne(&[]));
    let task = Task::load(folder.path("task.json")).unwrap();
    let mut writer =
        EchoWriter::create(["a.json", "a.crsd", "a.cphd", "a.npy"].map(|name| folder.path(name)), &task)
            .unwrap();
    writer.write(&simulate(&task, &Backend::Cpu, &Options::default()).unwrap()).unwrap();
    writer.finish().unwrap();
    EchoWriter::create([folder.path("alone.json")], &task).unwrap().finish().unwrap();
    assert!(folder.read("alone.json") == folder.read("a.json"));
    let (names, ways) = (folder.names(), [&[""][..], &["--no-checkpoint"], &["--shard 1/2", "--shard 0/2"]]);
    for kinds in
        [&["crsd"][..], &["json", "crsd"], &["json", "npy"], &["cphd", "json"], &["crsd", "json", "cphd"]]
    {
        let outputs = String::from_iter(kinds.iter().map(|kind| format!(" -o b.{kind}")));
        let planned = folder.json(&format!("{RUN}{outputs} --dry-run"));
        for runs in ways {
            for flags in runs {
                assert!(!folder.path("b.json").exists(), "an output came before the last shard");
                folder.run(&format!("{RUN}{outputs} {flags}"));
            }
            for (i, kind) in kinds.iter().enumerate() {
                let bytes = folder.read(&format!("b.{kind}"));
                assert!(bytes == folder.read(&format!("a.{kind}")), "{kind} of {outputs} {runs:?}");
                assert_eq!(planned["files"][i]["bytes"], bytes.len());
                std::fs::remove_file(folder.path(&format!("b.{kind}"))).unwrap();
            }
            assert_eq!(folder.names(), names);
        }
    }
    // Rows that are stored for one format are not taken for another's.
    folder.run(&format!("{RUN} -o b.crsd --shard 0/2"));
    folder.fails(&format!("{RUN} -o b.crsd -o b.png --resume"), 2, &["rows as .crsd", "rows as .npy"]);
}

fn a_task_that_these_files_cannot_hold_is_refused() {
    let folder = folder_with(task_with(json!({})));
    for name in ["raw.json", "raw.crsd"] {
        folder.fails(&format!("{RUN} -o {name}"), 2, &[name, "no `waveform`", ".npy or .cphd"]);
    }
    folder.fails(&format!("{RUN} -o raw.txt"), 2, &[".crsd", ".json"]);
    folder.write("task.json", airborne(&[]));
    for outputs in ["-o task.json", "-o ./task.json -o raw.npy", "-o task.json --no-checkpoint"] {
        folder.fails(&format!("{RUN} {outputs}"), 2, &["the task reads this file"]);
        assert_eq!(folder.read("task.json"), airborne(&[]).as_bytes());
    }
    folder.write("task.json", airborne(&[("/origin", Value::Null)]));
    folder.fails(&format!("{RUN} -o raw.crsd"), 2, &["raw.crsd", "CRSD needs the task's `origin`"]);
    // A window has 268 samples.
    folder.write("task.json", airborne(&[("/pulses/prf_hz", json!(2e5))]));
    folder.fails(&format!("{RUN} -o raw.crsd"), 2, &["overlap", "268 samples", "at most 186567.164 pulses"]);
    assert_eq!(folder.names(), ["task.json"]);
    folder.run(&format!("{RUN} -o raw.npy"));
    folder.write("task.json", airborne(&[("/pulses/prf_hz", json!(186_567.164))]));
    folder.run(&format!("{RUN} -o raw.crsd"));
}

/// A scene's samples, and its CRSD file.
fn crsd_of(scene: &Scene, backend: &Backend) -> (Vec<Complex32>, Cphd) {
    let (task, folder) =
        (builder(scene, waveform(scene)).origin(0.0, 0.0, 0.0).build().unwrap(), Folder::new());
    let samples = simulate(&task, backend, &Options::default()).unwrap();
    let mut writer = EchoWriter::create([folder.path("raw.crsd")], &task).unwrap();
    writer.write(&samples).and_then(|()| writer.finish()).unwrap();
    (samples, Cphd::of_crsd(folder.read("raw.crsd")))
}

fn crsd_has_the_samples_of_its_own_times(backend: &Backend) {
    let at = |scene: Scene, prf_hz: f64| Scene {
        times: Vec::from_iter((0..16).map(|i| f64::from(i) / prf_hz)),
        ..scene
    };
    for scene in [at(satellite(1), 1600.0), at(drone(1), 500.0)] {
        let (samples, file) = crsd_of(&scene, backend);
        assert!(file.vectors("1").iter().flat_map(|vector| vector.values()).eq(samples));
    }
    // The beats of the drone's swath reach past half its sample rate. At 1,659 Hz, a pulse is sent within each window.
    let deaf = Scene { swath: [899e3, 905e3], points: three_points(100.0), ..at(satellite(1), 1659.0) };
    for (scene, has_gaps) in [(at(satellite(1), 1751.0), false), (at(drone(1), 487.0), false), (deaf, true)] {
        let (samples, file) = crsd_of(&scene, backend);
        let (count, mut gaps) = (samples.len() / 16, 0);
        for (pulse, vector) in file.vectors("1").iter().enumerate() {
            let (start_s, found) = (vector.split("RcvStart"), Vec::from_iter(vector.values()));
            let (ticks, late_s) = (
                (start_s - scene.window_start()) * scene.rate,
                start_s - scene.times[pulse] - scene.window_start(),
            );
            assert!((ticks - ticks.round()).abs() < 1e-6 && (late_s * scene.rate).abs() <= 0.5);
            assert!(vector.xyz("RcvPos").distance(earth_fixed(scene.transmitter.at(start_s))) < 1e-4);
            let error = match scene.is_fmcw() {
                // A sweep that is longer at both ends starts earlier, and has the same frequency at each time.
                true => {
                    let length = scene.length - 2.0 * late_s;
                    let moved = Scene { length, bandwidth: scene.chirp_rate() * length, ..scene.clone() };
                    let middle = count / 10..count - count / 10;
                    scene.energies(&found[middle.clone()], &moved.row(pulse, count)[middle], |_| 1.0)
                }
                false => {
                    let moved =
                        Scene { swath: scene.swath.map(|m| m + late_s * LIGHT / 2.0), ..scene.clone() };
                    let blanks = Vec::from_iter((0..count).filter(|&sample| moved.is_blank(pulse, sample)));
                    assert!(blanks.iter().all(|&sample| found[sample] == Complex32::ZERO));
                    assert!(
                        found.iter().filter(|&&sample| sample == Complex32::ZERO).count() <= blanks.len() + 1
                    );
                    gaps += blanks.len();
                    scene.energies(&found, &moved.row(pulse, count), |_| 1.0)
                }
            };
            let error = (error[0] / error[1]).sqrt();
            assert!(error < 1e-2, "{}, pulse {pulse}: {error}", scene.waveform);
        }
        assert_eq!(gaps > 0, has_gaps);
    }
}

fn every_file_focuses_to_the_same_image(backend: &Backend) {
    let grid = Grid::new([-20.0, 20.0], [-12.0, 12.0], 2.0, Surface::Plane(0.0)).unwrap();
    for changes in [vec![], vec![("/radar/waveform", json!("down-chirp"))], sweeps()] {
        let folder = folder_with(airborne(&changes));
        folder.run(&format!("{RUN} -o raw.npy -o raw.json -o raw.crsd -o raw.cphd"));
        // A CPHD keeps its own reference point, whatever the task's is, and raw samples are compressed to the task's.
        let mut at_origin = None;
        for point in [[0.0; 3], [-30.0, 250.0, 0.0]] {
            let changes = [&changes[..], &[("/range/reference_point", json!(point))]].concat();
            folder.write("task.json", airborne(&changes));
            let task = Task::load(folder.path("task.json")).unwrap();
            let image = |name: &str| {
                let focuser = Focuser::open(&task, folder.path(name), backend, &Settings::default()).unwrap();
                focuser.image(&grid, &Monitor::default()).unwrap().pixels().to_vec()
            };
            let (wanted, peak) =
                (image("raw.npy"), |values: Vec<f32>| values.into_iter().max_by(f32::total_cmp).unwrap());
            assert!(image("raw.json") == wanted);
            for (name, wanted) in
                [("raw.crsd", &wanted), ("raw.cphd", at_origin.get_or_insert(wanted.clone()))]
            {
                let error = peak(image(name).iter().zip(wanted).map(|(a, b)| (a - b).norm()).collect());
                let error = error / peak(wanted.iter().map(|pixel| pixel.norm()).collect());
                assert!(error < 1e-2, "{name} with {changes:?}: {error}");
            }
        }
    }
}

fn a_file_that_contradicts_its_task_is_refused() {
    let folder = folder_with(airborne(&[]));
    folder.run(&format!("{RUN} -o raw.npy -o raw.json -o raw.crsd -o raw.cphd"));
    let focus = |name: &str| format!("focus other.json {name} --backend cpu --extent=-4,4,-4,4 -o image.npy");
    let cases: [(_, _, [&[&str]; 2]); 9] = [
        (
            "/radar/waveform",
            json!("down-chirp"),
            [&["waveform", "up-chirp", "down-chirp"], &["FxRate", "is 1000", "is -1000"]],
        ),
        ("/radar/centre_freq_hz", json!(1.4e9), [&["centre_freq_hz", "1300000000", "1400000000"]; 2]),
        (
            "/radar/bandwidth_hz",
            json!(3e7),
            [&["bandwidth_hz", "40000000", "30000000"], &["FxRate", "7500000000000"]],
        ),
        ("/radar/pulse_length_s", json!(5e-6), [&["pulse_length_s", "4e-6", "5e-6"]; 2]),
        ("/radar/sample_rate_hz", json!(6e7), [&["sample_rate_hz", "50000000", "60000000"]; 2]),
        ("/range", json!({ "near_m": 910, "far_m": 1110 }), [&["window_start_s", "004153", "070866"]; 2]),
        ("/timing", json!("stop-and-go"), [&["timing", "continuous", "stop-and-go"]; 2]),
        ("/pulses/prf_hz", json!(78), [&["0.557", "is 0.5."]; 2]),
        ("/channels/0/name", json!("aft"), [&["own", "aft"]; 2]),
    ];
    for (pointer, value, words) in cases {
        folder.write("other.json", airborne(&[(pointer, value)]));
        for (name, words) in ["raw.json", "raw.crsd"].into_iter().zip(words) {
            folder.fails(&focus(name), 2, &[&[name], words].concat());
        }
    }
    folder.write("other.json", airborne(&[("/radar/waveform", json!("down-chirp"))]));
    folder.fails(&focus("raw.cphd"), 2, &["raw.cphd", "aFRR2"]);
    folder.write("other.json", task_with(json!({})));
    ["raw.json", "raw.crsd"]
        .into_iter()
        .for_each(|name| folder.fails(&focus(name), 2, &[name, "no `waveform`"]));

    // Another track is allowed, since it may be the true one.
    folder.write("other.json", airborne(&[("/pulses/line/middle/2", json!(801))]));
    let said = String::from_utf8(folder.run(&focus("raw.crsd")).stderr).unwrap();
    assert!(said.contains("up to 1.000 m apart"), "{said}");
    folder.fails("focus task.json raw.json -o raw.npy", 2, &["is the echo"]);
    folder.fails(&focus("task.json"), 2, &["not the .json", "`waveform`"]);
    let whole = folder.read("raw.crsd");
    for (bytes, words) in [
        (&whole[..whole.len() - 1], "cut short"),
        (&whole[..600], "cut short"),
        (&folder.read("raw.cphd"), "not CRSD"),
    ] {
        folder.write("bad.crsd", bytes);
        folder.fails(&focus("bad.crsd"), 2, &["bad.crsd", words]);
    }
}
