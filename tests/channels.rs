//! Tasks with several channels: their rows, their noise, their polarisations, long runs, and what is refused.

use crate::command::{Folder, flag};
use crate::echo_scenes::{options, rows};
use crate::geotiff::GeoTiff;
use crate::suite::Suite;
use crate::task_files::{assert_refused, echo, load, relative_error};
use radiant::rfpc::{self, Method, Simulator, Task};
use radiant::{Backend, Complex32};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.both(each_channel_is_its_own_task);
    suite.both(polarisations_have_the_shadows_that_each_has_alone);
    suite.both(twins_and_shards_give_the_same_bytes);
    suite.plain(points_scatter_by_their_matrix);
    suite.plain(noise_differs_between_channels_and_tracks);
    suite.plain(slow_sidelobes_earn_advice_that_is_true);
    suite.plain(channels_that_repeat_a_receiver_share_it);
    suite.plain(bad_channels_are_refused);
}

const LEN: usize = 40 * 16;

/// An aircraft's 40 pulses of 16 frequencies, with some keys changed.
pub fn flight(changes: Value) -> Value {
    let mut task = json!({
        "radar": {"start_freq_hz": 9.6e9, "step_freq_hz": 2e6, "freq_count": 16},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"line": {"middle": [-4000, 0, 3000], "velocity_m_per_s": [0, 100, 0]}, "count": 40, "prf_hz": 200, "pointing": {"stripmap": {}}},
        "targets": [{"points": [{"x": 4, "y": 3, "z": 0}, {"x": -9, "y": 1, "z": 2, "rcs_m2": 4}]}],
        "classes": {},
    });
    task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    task
}

fn echo_of(changes: Value) -> Vec<Complex32> {
    echo(load(&Folder::new(), flight(changes)))
}

fn quad() -> Value {
    ["HH", "HV", "VH", "VV"].map(|name| json!({"name": name, "polarisation": name})).into()
}

fn each_channel_is_its_own_task(backend: &Backend) {
    let still = json!({"line": {"start": [900, 0, 800], "velocity_m_per_s": [0, 0, 0]}});
    let channels = [
        json!({"name": "own"}),
        json!({"name": "fore", "receiver": {"offset_m": [1.5, 0, 0], "antenna": {"aperture": {"length_m": 1, "height_m": 1}}}}),
        json!({"name": "far", "receiver": {"pulses": still}}),
    ];
    let task = |channels: &[Value]| load(&Folder::new(), flight(json!({"channels": channels}))).unwrap();
    for method in [Method::Direct, Method::Fast] {
        let (all, options) = (task(&channels), options(method, 1e-5));
        assert_eq!((all.row_count(), Vec::from_iter(all.channel_names())), (120, vec!["own", "fore", "far"]));
        let mut simulator = Simulator::new(&all, backend, &options).unwrap();
        simulator.keep_samples(60);
        let echo = rows(&mut simulator, &[0, 7, 55, 120]);
        assert!(simulator.verify().unwrap().unwrap().worst_error < 1e-5);
        for (found, channel) in echo.chunks(LEN).zip(channels.chunks(1)) {
            assert_eq!(found, rfpc::simulate(&task(channel), backend, &options).unwrap());
        }
        let without = load(&Folder::new(), flight(json!({}))).unwrap();
        assert_eq!(echo[..LEN], rfpc::simulate(&without, backend, &options).unwrap());
        // An earlier channel can be asked for again.
        assert_eq!(rows(&mut simulator, &[38, 42]), echo[38 * 16..42 * 16]);
    }
}

fn polarisations_have_the_shadows_that_each_has_alone(backend: &Backend) {
    let folder = Folder::new();
    folder
        .write("hills.tif", GeoTiff::square(40, 2.0, |x, y| 9.0 * (x / 4.0).sin() * (y / 7.0).cos()).bytes());
    let far = json!({"pulses": {"line": {"start": [0, -900, 500], "velocity_m_per_s": [0, 0, 0]}}});
    let channel = |name: &str, polarisation: &str, receiver: &Value| json!({"name": name, "polarisation": polarisation, "receiver": receiver});
    let own = json!({});
    let channels = [
        channel("a", "HH", &own),
        channel("b", "HH", &far),
        channel("c", "VV", &own),
        channel("d", "HV", &far),
    ];
    let echo = |channels: &[Value], shadows: bool| {
        let mut task = flight(json!({
            "origin": {"lat_deg": 0, "lon_deg": 0},
            "channels": channels,
            "classes": {"1": {"preset": "soil", "band": "X"}},
            "targets": [{"terrain": {"dem": "hills.tif", "spacing_m": 0.5, "shadows": shadows, "look_step_deg": 0.3}}],
        }));
        (task["pulses"]["count"], task["pulses"]["prf_hz"]) = (200.into(), 250.into());
        let (task, options) = (load(&folder, task).unwrap(), options(Method::Fast, 1e-5));
        rows(&mut Simulator::favouring_butterflies(&task, backend, &options).unwrap(), &[0, task.row_count()])
    };
    let alone = Vec::from_iter(channels.chunks(1).flat_map(|channel| echo(channel, true)));
    assert!(echo(&channels, true) == alone && echo(&channels[..1], false) != alone[..200 * 16]);
}

fn twins_and_shards_give_the_same_bytes(backend: &Backend) {
    let (folder, backend) = (Folder::new(), flag(backend));
    let targets =
        json!([{"points": [{"x": 4, "y": 3, "z": 0}], "scattering": {"dihedral": {"roll_deg": 20}}}]);
    let task = flight(json!({"channels": quad(), "targets": targets, "noise": {"power_w": 1e-26}}));
    folder.write("task.json", task.to_string());
    let summary = folder.json(&format!("rfpc task.json -o whole.npy --verify 50 {backend}"));
    assert_eq!(
        (&summary["channels"], &summary["pulses_computed"]),
        (&json!(["HH", "HV", "VH", "VV"]), &json!(160))
    );
    assert!(summary["verify"]["worst_error"].as_f64().unwrap() < 1e-5);
    folder.json(&format!("rfpc task.json -o plain.npy --no-checkpoint {backend}"));
    for shard in [2, 0, 1] {
        folder.json(&format!("rfpc task.json -o shared.npy --shard {shard}/3 {backend}"));
    }
    let whole = folder.read("whole.npy");
    assert!(String::from_utf8_lossy(&whole[..128]).contains("(4, 40, 16"));
    assert!(whole == folder.read("plain.npy") && whole == folder.read("shared.npy"));
    let channel = |index: usize| &whole[whole.len() - (4 - index) * LEN * 8..][..LEN * 8];
    assert!(channel(1) != channel(2));
}

fn points_scatter_by_their_matrix() {
    let (sin, cos) = 30f32.to_radians().sin_cos();
    let real = |elements: [f32; 4]| elements.map(Complex32::from);
    let cases = [
        (json!("trihedral"), real([1.0, 0.0, 0.0, 1.0])),
        (json!({"dihedral": {}}), real([1.0, 0.0, 0.0, -1.0])),
        (json!({"dihedral": {"roll_deg": 15}}), real([cos, sin, sin, -cos])),
        (json!({"dihedral": {"roll_deg": 45}}), real([0.0, 1.0, 1.0, 0.0])),
        (json!({"dipole": {"roll_deg": 30}}), real([cos * cos, cos * sin, cos * sin, sin * sin])),
        (json!({"matrix": {"HV": 2, "VV": -1}}), real([0.0, 2.0, 2.0, -1.0])),
        (
            json!({"matrix": {"HH": 1, "HV": [0, 0.5], "VH": 3}}),
            [Complex32::ONE, Complex32::I / 2.0, 3.0.into(), Complex32::ZERO],
        ),
    ];
    for amplitude in ["field", "power"] {
        let plain = echo_of(json!({"amplitude": amplitude}));
        for (scattering, elements) in &cases {
            let mut task = flight(json!({"channels": quad(), "amplitude": amplitude}));
            task["targets"][0]["scattering"] = scattering.clone();
            // The command takes VH from HV where they are equal, and must not where they differ.
            let folder = Folder::new();
            folder.write("task.json", task.to_string());
            assert_eq!(folder.json("rfpc task.json --backend cpu")["warnings"], json!([]));
            let bytes = folder.read("echo.npy");
            let found: Vec<Complex32> = bytemuck::pod_collect_to_vec(&bytes[bytes.len() - 4 * LEN * 8..]);
            let expected =
                Vec::from_iter(elements.iter().flat_map(|element| plain.iter().map(move |z| z * element)));
            assert!(relative_error(&found, &expected) < 1e-6, "{scattering}");
        }
    }
}

fn noise_differs_between_channels_and_tracks() {
    let noise = |changes: Value, seed: Option<u64>| {
        let mut task = flight(changes);
        task["noise"] = json!({"power_w": 1, "seed": seed});
        echo_of(task)
    };
    let likeness = |a: &[Complex32], b: &[Complex32]| {
        a.iter().zip(b).map(|(a, b)| a * b.conj()).sum::<Complex32>().norm() / LEN as f32
    };
    let mut moved = flight(json!({}));
    moved["pulses"]["line"]["middle"][2] = 3000.001.into();
    assert!(likeness(&noise(json!({}), None), &noise(json!({}), None)) > 0.85);
    assert!(likeness(&noise(json!({}), None), &noise(moved.clone(), None)) < 0.15);
    assert!(likeness(&noise(json!({}), Some(0)), &noise(moved, Some(0))) > 0.85);
    let both = noise(json!({"channels": [{"name": "a"}, {"name": "b"}]}), Some(5));
    assert!(likeness(&both[..LEN], &both[LEN..]) < 0.15 && likeness(&both[LEN..], &both[LEN..]) > 0.85);
}

fn slow_sidelobes_earn_advice_that_is_true() {
    let folder = Folder::new();
    folder.write("flat.tif", GeoTiff::square(60, 10.0, |_, _| 0.0).bytes());
    let dry_run = |signed: bool, pointing: &str| {
        let mut task = flight(json!({
            "origin": {"lat_deg": 0, "lon_deg": 0},
            "antenna": {"aperture": {"length_m": 2, "height_m": 0.2}, "signed_sidelobes": signed},
            "channels": [{"name": "a", "receiver": {"offset_m": [0.5, 0, 0]}}],
            "classes": {"1": [-10, 0, 0, 0, 0, 0]},
            "targets": [{"terrain": {"dem": "flat.tif", "spacing_m": 0.1, "extent": {"x_m": [-50, 50], "y_m": [-50, 50]}}}],
        }));
        (task["pulses"]["count"], task["pulses"]["prf_hz"]) = (2000.into(), 500.into());
        task["pulses"]["pointing"] = json!({pointing: {}});
        folder.write("task.json", task.to_string());
        let summary = folder.json("rfpc task.json --dry-run --backend cpu --threads 1");
        (
            summary["warnings"].to_string().contains("signed_sidelobes"),
            summary["estimated_s"].as_f64().unwrap(),
        )
    };
    let ((warns, slow_s), (still_warns, quick_s)) = (dry_run(false, "stripmap"), dry_run(true, "stripmap"));
    assert!(warns && !still_warns && slow_s > 3.0 * quick_s, "{slow_s} s, {quick_s} s");
    assert!(!dry_run(false, "spotlight").0);
}

fn channels_that_repeat_a_receiver_share_it() {
    let panels = |heights_m: [i32; 3]| {
        let channel = |(name, z)| {
            let pulses = json!({"line": {"start": [-900, 0, z], "velocity_m_per_s": [0, 0, 0]}});
            json!({"name": name, "polarisation": name, "receiver": {"pulses": pulses}})
        };
        let (folder, channels) =
            (Folder::new(), Vec::from_iter(["HH", "HV", "VV"].into_iter().zip(heights_m).map(channel)));
        folder.write("task.json", flight(json!({"channels": channels})).to_string());
        folder.run("rfpc task.json");
        String::from_utf8(folder.run("focus task.json -o image.png").stdout).unwrap()
    };
    assert!(panels([800; 3]).contains("red HH - VV") && !panels([800, 800, 801]).contains("red HH - VV"));
}

fn bad_channels_are_refused() {
    let refused = |changes: Value, words: &[&str]| {
        assert_refused(Task::from_json(&flight(changes).to_string(), "."), words)
    };
    let receiver =
        |receiver: Value| json!({"channels": [{"name": "a"}, {"name": "b", "receiver": receiver}]});
    let line = json!({"start": [900, 0, 800], "velocity_m_per_s": [0, 0, 0]});
    refused(receiver(json!({"pulses": {"line": line, "count": 39}})), &["channels[1]", "39 pulses", "40"]);
    refused(
        receiver(json!({"pulses": {"points": [{"x": 1, "y": 2, "z": 3}]}})),
        &["channels[1]", "1 pulses", "`line`"],
    );
    refused(
        receiver(json!({"pulses": {"line": line, "prf_hz": 100}})),
        &["channels[1]", "pulse 1", "same times"],
    );
    refused(
        receiver(json!({"pulses": {"line": line}, "offset_m": [1, 0, 0]})),
        &["channels[1]", "offset_m", "`pointing`"],
    );
    refused(
        receiver(json!({"antenna": {"aperture": {"length_m": -1, "height_m": 1}}})),
        &["channels[1]", "length_m"],
    );
    refused(
        receiver(json!({"antenna": {"sinc": {"max_gain_db": 9, "weight": 1}, "signed_sidelobes": true}})),
        &["`aperture`"],
    );
    refused(receiver(json!({"offset": [1, 0, 0]})), &["offset_m"]);
    refused(
        json!({"channels": [{"name": "fore"}, {"name": "Fore"}]}),
        &["channels[1]", "Fore", "channels[0]"],
    );
    refused(json!({"channels": [{"name": " "}]}), &["printable"]);
    refused(json!({"channels": [{"name": "a", "polarisation": "RH"}]}), &["RH", "HH, HV, VH, VV"]);
    refused(json!({"channels": []}), &["from 1 to 64"]);
    let many = |count: usize| json!({"channels": Vec::from_iter((0..count).map(|i| json!({"name": i.to_string()})))});
    refused(many(65), &["65", "from 1 to 64"]);
    assert_eq!(echo_of(many(64)).len(), 64 * LEN);

    let points = json!([{"x": 0, "y": 0, "z": 0}]);
    refused(
        json!({"targets": [{"points": points, "scattering": {"dipole": {}}}]}),
        &["targets[0]", "polarisation"],
    );
    refused(
        json!({"channels": quad(), "targets": [{"points": points, "scattering": {"matrix": {"HH": 1e7}}}]}),
        &["1e6"],
    );
    let fast =
        json!({"line": {"start": [0, 0, 9e3], "velocity_m_per_s": [0, 2e8, 0]}, "count": 4, "prf_hz": 1e6});
    refused(json!({"timing": "continuous", "pulses": fast}), &["2.000e8 m/s", "speed of light"]);
    refused(json!({"timing": "continuous", "pulses": {"points": [{"x": 0, "y": 0, "z": 9}]}}), &["time_s"]);
}
