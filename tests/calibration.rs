//! `focus --calibrate`: images give back the backscatter and the cross-sections that were put in.

use crate::command::Folder;
use crate::edited_file::EditedFile;
use crate::geotiff::GeoTiff;
use crate::maps::{Map, npy, number};
use crate::reference::focus::LIGHT_M_PER_S;
use crate::suite::Suite;
use radiant::DVec3;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(flat_and_sloping_ground_give_back_their_sigma0);
    suite.plain(beta0_and_gamma0_follow_from_the_slope);
    suite.plain(a_reflector_has_its_cross_section_in_its_peak_and_in_its_energy);
    suite.plain(the_gain_of_a_pixel_does_not_depend_on_its_neighbours);
    suite.plain(a_cphd_is_calibrated_alone_and_with_vectors_that_have_no_signal);
    suite.plain(all_outputs_have_the_same_calibrated_power);
    suite.plain(what_cannot_be_calibrated_is_refused_or_left_out);
}

const ANTENNA: DVec3 = DVec3::new(-1600.0, 0.0, 1200.0);
const WINDOWS: [&str; 4] = ["none", "taylor", "hamming", "hann"];

/// A flight along y, with cells of about 1 m, whose antenna's two-way gain falls by 6 dB at 90 m from the origin in x.
fn task(mode: &str, targets: Value) -> Value {
    let (count, length_m) = if mode == "stripmap" { (600, 2.0) } else { (220, 0.25) };
    let speed = if mode == "stripmap" { 340.0 } else { 31.0 };
    json!({
        "origin": {"lat_deg": 0, "lon_deg": 0},
        "radar": {"start_freq_hz": 9.5e9, "step_freq_hz": 6e5, "freq_count": 280, "power_w": 70},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "antenna": {"aperture": {"length_m": length_m, "height_m": 0.5}, "cutoff_db": -30},
        "pulses": {
            "line": {"middle": ANTENNA, "velocity_m_per_s": [0, speed, 0]},
            "count": count, "prf_hz": count, "pointing": {mode: {}},
        },
        "targets": [targets],
        "classes": {"1": [-12, 0, 0, 0, 0, 0]},
    })
}

fn simulated(task: &Value, height_m: impl Fn(f64, f64) -> f64) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    folder.write("dem.tif", GeoTiff::square(80, 5.0, height_m).bytes());
    folder.run("rfpc task.json --tolerance 1e-3");
    folder
}

fn reflector(x: f64, y: f64) -> Value {
    json!({"points": [{"x": x, "y": y, "z": 0, "rcs_m2": 100}]})
}

fn decibels(power: f64) -> f64 {
    10.0 * power.log10()
}

/// Each third of the swath has at least 4,000 independent looks, so its mean scatters by 0.07 dB at most. The stripmap's
/// track ends at the image's edges, where a pixel has only half its pulses.
fn flat_and_sloping_ground_give_back_their_sigma0() {
    for (mode, half_m, slope) in [
        ("spotlight", 95, [0.0, 0.0]),
        ("spotlight", 95, [-0.35, -0.1]),
        ("stripmap", 170, [0.0, 0.0]),
        ("stripmap", 170, [0.1, 0.2]),
    ] {
        let extent = json!({"x_m": [-110, 110], "y_m": [-half_m - 10, half_m + 10]});
        let terrain =
            json!({"terrain": {"dem": "dem.tif", "spacing_m": 0.6, "extent": extent, "shadows": false}});
        let folder = simulated(&task(mode, terrain), |x, y| slope[0] * x + slope[1] * y);
        for window in WINDOWS {
            let flags = format!("--window {window} --spacing 1 --extent=-90,89,-{half_m},{half_m}");
            folder.run(&format!("focus task.json -o a.tif --calibrate sigma0 {flags}"));
            let powers = Map::read(&folder, "a.tif").bands.remove(0);
            let assert_sigma0 = |powers: Vec<&f32>, tolerance_db: f64| {
                let off_db = decibels(
                    powers.iter().map(|&&power| f64::from(power)).sum::<f64>() / powers.len() as f64,
                ) + 12.0;
                assert!(off_db.abs() < tolerance_db, "{off_db} dB in {mode}, on {slope:?}, under {window}");
            };
            for third in 0..3 {
                assert_sigma0(powers.chunks(180).flat_map(|row| &row[60 * third..][..60]).collect(), 0.2);
            }
            // These have a quarter of the looks, and a stripmap's would be 1.5 dB too dark if their pulses were not counted.
            assert_sigma0(
                powers.iter().take(8 * 180).chain(powers.iter().rev().take(8 * 180)).collect(),
                0.45,
            );
        }
    }
}

fn beta0_and_gamma0_follow_from_the_slope() {
    let terrain = json!({"terrain": {"dem": "dem.tif", "spacing_m": 10, "shadows": false}});
    // The last slope is laid over, and the one before it faces away.
    for [east, north] in [[0.0, 0.0], [0.2, -0.4], [-0.9, 0.0], [1.6, 0.1]] {
        let mut task = task("spotlight", terrain.clone());
        task["targets"].as_array_mut().unwrap().push(reflector(0.0, 0.0));
        let folder = simulated(&task, |x, y| east * x + north * y);
        let [beta0, sigma0, gamma0] = ["beta0", "sigma0", "gamma0"].map(|quantity| {
            folder.run(&format!(
                "focus task.json -o a.tif --calibrate {quantity} --extent 0,0,0,0 --spacing 1"
            ));
            f64::from(Map::read(&folder, "a.tif").bands[0][0])
        });
        let (normal, towards) = (DVec3::new(-east, -north, 1.0).normalize(), ANTENNA.normalize());
        let (projection, cos_incidence) = (normal.dot(towards.cross(DVec3::Y)).abs(), normal.dot(towards));
        assert!((sigma0 / beta0 / projection - 1.0).abs() < 1e-3, "{sigma0} {beta0} {projection}");
        match cos_incidence > 0.0 {
            true => assert!((sigma0 / gamma0 / cos_incidence - 1.0).abs() < 1e-3, "{sigma0} {gamma0}"),
            false => assert!(gamma0.is_nan()),
        }
    }
}

/// Collections that each have a reflector of 100 m^2 at some x and y, with flags for `focus`.
fn collections() -> Vec<(&'static str, Value, [f64; 2], &'static str)> {
    let with = |name, mode, place @ [x, y]: [f64; 2], flags, change: &dyn Fn(&mut Value)| {
        let mut task = task(mode, reflector(x, y));
        change(&mut task);
        (name, task, place, flags)
    };
    let raw = |task: &mut Value, waveform: &str, length_s: f64, rate_hz: f64| {
        task["radar"] = json!({
            "waveform": waveform, "centre_freq_hz": 9.6e9, "bandwidth_hz": 1.5e8, "pulse_length_s": length_s,
            "sample_rate_hz": rate_hz,
        });
        task["range"] = json!({"near_m": 1900, "far_m": 2100});
    };
    vec![
        with("spotlight", "spotlight", [80.0, -60.0], "", &|_| {}),
        with("stripmap", "stripmap", [-85.0, 20.0], "", &|_| {}),
        with("a beam with sidelobes", "stripmap", [30.0, 20.0], "--beam 3", &|_| {}),
        with("a narrow beam", "stripmap", [0.0, 0.0], "--beam 0.6", &|_| {}),
        with("a wide band", "spotlight", [0.0, 0.0], "", &|task| {
            task["radar"]["start_freq_hz"] = 1.5e8.into();
            task["pulses"]["line"]["velocity_m_per_s"][1] = 1200.into();
        }),
        with("a squint", "spotlight", [10.0, 0.0], "", &|task| {
            task["pulses"]["line"]["middle"][1] = 900.into()
        }),
        with("TOPS", "stripmap", [-40.0, 9.0], "", &|task| {
            let tops = json!({"steering_deg_per_s": 4, "burst_pulses": 200, "cycle_s": 0.4});
            task["pulses"]["pointing"] = json!({"tops": tops});
        }),
        with("two antennas", "spotlight", [20.0, 10.0], "", &|task| {
            let line = json!({"middle": [-900, -700, 1000], "velocity_m_per_s": [-10, 25, 0]});
            let antenna = json!({"aperture": {"length_m": 0.2, "height_m": 0.3}});
            let pulses = json!({"line": line, "pointing": {"spotlight": {}}});
            task["channels"] = json!([{"name": "far", "receiver": {"pulses": pulses, "antenna": antenna}}]);
        }),
        with("a chirp", "spotlight", [40.0, 0.0], "", &|task| raw(task, "down-chirp", 4e-6, 1.8e8)),
        // The echo starts to arrive 11.3 us after the pulse's centre, so a fifth of it is lost while the radar sends.
        with("an eclipse", "spotlight", [0.0, 0.0], "", &|task| {
            raw(task, "up-chirp", 2.0 * ANTENNA.length() / LIGHT_M_PER_S / 0.8, 1.6e8);
        }),
        // A third of the sweep arrives after its end.
        with("FMCW", "spotlight", [0.0, 0.0], "", &|task| raw(task, "fmcw", 4e-5, 3e7)),
    ]
}

/// By Parseval's theorem, the sum of sigma0 over the ground is the cross-section. That has no speckle.
fn a_reflector_has_its_cross_section_in_its_peak_and_in_its_energy() {
    for (name, task, [x, y], flags) in collections() {
        let folder = simulated(&task, |_, _| 0.0);
        for window in if ["spotlight", "stripmap"].contains(&name) { &WINDOWS[..] } else { &WINDOWS[3..] } {
            let summary = folder.json(&format!(
                "focus task.json -o a.tif --calibrate sigma0 --measure --window {window} {flags} --spacing 0.5 \
                 --extent={},{},{},{}",
                x - 15.0,
                x + 15.0,
                y - 15.0,
                y + 15.0
            ));
            let energy =
                Map::read(&folder, "a.tif").bands[0].iter().map(|&power| f64::from(power) * 0.25).sum();
            let (peak_db, energy_db) = (number(&summary["points"][0]["rcs_dbsm"]), decibels(energy));
            assert!((peak_db - 20.0).abs() < 0.03, "{peak_db} dBsm with {name}, under {window}");
            // Without a window, much of the energy lies in far sidelobes.
            assert!(
                *window == "none" || (energy_db - 20.0).abs() < 0.08,
                "{energy_db} dB with {name}, under {window}"
            );
        }
    }
}

/// A lone pixel's gain is summed, and those of an image are interpolated. This one has hills, the antenna's cutoff, the
/// gate's edge and both ends of the track.
fn the_gain_of_a_pixel_does_not_depend_on_its_neighbours() {
    use radiant::rfpc::focus::{Calibration, Focuser, Grid, Rendering, Settings, Surface, Window};
    let mut task = task("stripmap", json!({"terrain": {"dem": "dem.tif", "spacing_m": 20}}));
    (task["range"]["far_m"], task["noise"]) = (2100.into(), json!({"power_w": 1e-12}));
    task["radar"]["freq_count"] = 8.into();
    let folder = simulated(&task, |x, y| 20.0 * (x / 40.0).sin() * (y / 55.0).cos());
    let (task, mut settings) =
        (radiant::rfpc::Task::load(folder.path("task.json")).unwrap(), Settings::default());
    settings.window = Window::Taylor;
    let focuser = Focuser::open(&task, folder.path("echo.npy"), &radiant::Backend::Cpu, &settings).unwrap();
    let gains = |x_m, y_m| {
        let (grid, mut rendering) =
            (Grid::new(x_m, y_m, 1.0, Surface::Terrain).unwrap(), Rendering::default());
        rendering.calibration = Some(Calibration::Gamma0);
        let output = radiant::Output::create(folder.path("a.npy")).unwrap();
        focuser.write(&grid, vec![output], &rendering, &Default::default()).unwrap();
        let plain = focuser.image(&grid, &Default::default()).unwrap();
        Vec::from_iter(
            npy(&folder, "a.npy").iter().zip(plain.pixels()).map(|(a, b)| f64::from(a.norm() / b.norm())),
        )
    };
    let (all, rng, mut lit) = (gains([-190.0, 190.0], [-190.0, 190.0]), &mut fastrand::Rng::with_seed(1), 0);
    for _ in 0..100 {
        let [column, row] = [(); 2].map(|()| rng.usize(..381));
        let (alone, among) =
            (gains([column as f64 - 190.0; 2], [190.0 - row as f64; 2])[0], all[row * 381 + column]);
        let is_lit = [alone, among].map(|gain| gain > 0.0);
        assert!(is_lit == [false; 2] || 2.0 * decibels(among / alone).abs() < 0.04, "{among} for {alone}");
        lit += usize::from(is_lit[0]);
    }
    assert!((50..95).contains(&lit), "{lit}");
}

fn a_cphd_is_calibrated_alone_and_with_vectors_that_have_no_signal() {
    let folder = simulated(&task("spotlight", reflector(0.0, 0.0)), |_, _| 0.0);
    folder.run("rfpc task.json -o echo.cphd");
    let file = EditedFile::new(&folder.read("echo.cphd")).with_field("SIGNAL", "I8", 1_i64.to_be_bytes());
    folder.write(
        "gap.cphd",
        file.edit("PVP", "SIGNAL", |row, flag| if (50..80).contains(&row) { 0.0 } else { flag }).bytes(),
    );
    for inputs in ["echo.cphd", "gap.cphd", "task.json gap.cphd"] {
        let summary = folder.json(&format!(
            "focus {inputs} -o a.tif --calibrate sigma0 --measure-at 0,0,0 --window hann --spacing 0.5 --extent=-8,8,-60,60"
        ));
        let energy = Map::read(&folder, "a.tif").bands[0].iter().map(|&power| f64::from(power) * 0.25).sum();
        let found_db = [number(&summary["points"][0]["rcs_dbsm"]), decibels(energy)];
        assert!(found_db.iter().all(|db| (db - 20.0).abs() < 0.1), "{found_db:?} dB from {inputs}");
    }
}

fn all_outputs_have_the_same_calibrated_power() {
    let folder = simulated(&task("spotlight", reflector(0.0, 0.0)), |_, _| 0.0);
    let flags = "--extent=-5,5,-4,3 --spacing 0.5 --looks 4";
    folder.run(&format!("focus task.json -o plain.npy -o plain.png {flags}"));
    let text = folder.run(&format!(
        "focus task.json -o a.npy -o a.tif -o a.png --calibrate beta0 --db=-40,20 --measure {flags}"
    ));
    let text = String::from_utf8(text.stdout).unwrap();
    assert!(
        text.contains("calibrated to beta0") && text.contains("RCS dBsm") && text.contains(" 20.00\n"),
        "{text}"
    );

    let (pixels, map) = (npy(&folder, "a.npy"), Map::read(&folder, "a.tif"));
    assert!(
        pixels.iter().zip(npy(&folder, "plain.npy")).all(|(own, plain)| (own / plain).arg().abs() < 1e-5)
    );
    assert!(map.size == [6, 4] && map.pixel_m == [2.0; 2] && map.corner == [-5.25, 3.25]);
    let (mut reader, mut shades) =
        (png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap(), [0; 24]);
    reader.next_frame(&mut shades).unwrap();
    for (i, (&found, shade)) in map.bands[0].iter().zip(shades).enumerate() {
        let looks = Vec::from_iter(
            (0..21 * 15).filter(|j| j / 21 / 4 * 6 + j % 21 / 4 == i).map(|j| pixels[j].norm_sqr()),
        );
        assert!((found * looks.len() as f32 / looks.iter().sum::<f32>() - 1.0).abs() < 1e-5);
        assert!((f64::from(shade) - (decibels(found.into()) + 40.0).max(0.0) * 255.0 / 60.0).abs() <= 0.51);
    }
}

fn what_cannot_be_calibrated_is_refused_or_left_out() {
    let mut task = task("spotlight", reflector(0.0, 0.0));
    let folder = simulated(&task, |_, _| 0.0);
    // The antenna's first null lies 220 m beyond the origin.
    let summary = folder.json("focus task.json -o a.tif --calibrate sigma0 --extent 0,220,0,0 --spacing 220");
    let powers = Map::read(&folder, "a.tif").bands.remove(0);
    assert!(
        powers[0] > 0.0
            && powers[1].is_nan()
            && summary["warnings"].to_string().contains("1 pixels have no sigma0")
    );

    task["amplitude"] = "power".into();
    folder.write("task.json", task.to_string());
    for flags in ["", "--measure"] {
        folder.fails(
            &format!("focus task.json --calibrate sigma0 {flags}"),
            2,
            &["\"amplitude\": \"field\""],
        );
    }
    (task["amplitude"], task["antenna"]) = ("field".into(), Value::Null);
    for (laps, is_refused) in [(1.0, false), (1.2, true)] {
        let on_circle = |i: usize| {
            let (sin, cos) = (std::f64::consts::TAU * laps * i as f64 / 220.0).sin_cos();
            json!({"x": 1600.0 * cos, "y": 1600.0 * sin, "z": 1200})
        };
        task["pulses"] = json!({"points": Vec::from_iter((0..220).map(on_circle))});
        folder.write("task.json", task.to_string());
        let arguments = "focus task.json -o b.tif --calibrate sigma0 --extent 0,9,0,9 --spacing 1";
        if is_refused { folder.fails(arguments, 2, &["one lap"]) } else { drop(folder.run(arguments)) }
    }
    assert!(!folder.path("image.png").exists());
}
