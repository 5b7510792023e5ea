//! `focus` on a CPHD or CRSD file alone, and on a task that has no targets. `peers/check_reading.py` has sarkit's files.

use crate::closed_forms::assert_near;
use crate::command::Folder;
use crate::edited_file::{EditedFile, cf8};
use crate::geotiff::GeoTiff;
use crate::interfere::read_npy;
use crate::reference::echo::LIGHT;
use crate::suite::Suite;
use crate::task_files::relative_error;
use radiant::rfpc::focus::{Focuser, Grid, Reading, Recording, Settings, Surface};
use radiant::{Backend, Complex32, Monitor};
use serde_json::{Value, json};
use std::f64::consts::TAU;

pub fn register(suite: &mut Suite) {
    suite.both(our_files_alone_give_the_image_that_they_give_with_their_task);
    suite.plain(only_a_file_that_states_its_gains_is_calibrated);
    suite.plain(a_header_is_obeyed_or_its_task_is_refused);
    suite.plain(other_encodings_and_conventions_give_the_same_image);
    suite.plain(a_stripmap_gets_a_beam_from_whatever_its_file_has);
    suite.plain(another_mixer_gives_the_same_image);
    suite.plain(a_dem_puts_a_file_s_pixels_on_the_ground);
    suite.plain(measured_data_needs_no_targets_and_its_ghosts_earn_a_warning);
    suite.plain(an_image_beside_the_scene_is_warned_of_just_where_it_has_a_ghost);
    suite.plain(files_with_different_reference_points_share_an_origin);
    suite.plain(a_picture_of_a_file_is_scaled_for_what_it_shows);
    suite.plain(likely_slips_earn_a_warning);
    suite.plain(with_no_aperture_the_default_grid_keeps_near_the_targets);
}

const GRID: &str = "--extent -30,30,-30,30 --spacing 1 --height 0 --backend cpu -o image.npy";

/// A spotlight with one target at (20, 7), after some changes to its keys.
pub fn task(changes: Value) -> Value {
    let mut task = json!({
        "origin": {"lat_deg": 45, "lon_deg": 9},
        "radar": {"start_freq_hz": 5.4e9, "step_freq_hz": 2e6, "freq_count": 64},
        "range": {"reference_point": [0, 0, 0]},
        "amplitude": "field",
        "pulses": {"line": {"middle": [-8000, 0, 8000], "velocity_m_per_s": [0, 100, 0]}, "count": 64, "prf_hz": 50},
        "targets": [{"points": [{"x": 20, "y": 7, "z": 0}]}],
    });
    task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    task
}

/// Pulses from 1 km away, with this pointing.
fn low_pass(pointing: Value) -> Value {
    json!({"line": {"middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0]}, "count": 128, "prf_hz": 70, "pointing": pointing})
}

fn stripmap() -> Value {
    json!({"pulses": low_pass(json!({"stripmap": {}})), "antenna": {"aperture": {"length_m": 1.7, "height_m": 0.2}}})
}

pub fn chirps() -> Value {
    json!({
        "radar": {"waveform": "up-chirp", "centre_freq_hz": 1.3e9, "bandwidth_hz": 4e7, "pulse_length_s": 2e-6, "sample_rate_hz": 5e7},
        "range": {"near_m": 950, "far_m": 1050},
        "pulses": {"line": {"middle": [-600, -200, 780], "velocity_m_per_s": [0, 50, 0]}, "count": 32, "prf_hz": 70},
    })
}

/// A folder with task.json and its echo in these files.
pub fn simulated(changes: Value, names: &[&str]) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task(changes).to_string());
    folder.run(&format!("rfpc task.json --backend cpu -o {}", names.join(" -o ")));
    folder
}

/// The pixels of [`GRID`], and the summary.
fn image(folder: &Folder, arguments: &str) -> (Vec<Complex32>, Value) {
    let summary = folder.json(&format!("focus {arguments} {GRID}"));
    (read_npy(folder, "image.npy").1, summary)
}

/// The x and y of the brightest of those pixels.
fn peak(pixels: &[Complex32]) -> [i32; 2] {
    let at = (0..pixels.len()).max_by(|&a, &b| pixels[a].norm().total_cmp(&pixels[b].norm())).unwrap() as i32;
    [at % 61 - 30, 30 - at / 61]
}

fn our_files_alone_give_the_image_that_they_give_with_their_task(backend: &Backend) {
    let with = |mut base: Value, key: &str, value: Value| {
        base[key] = value;
        base
    };
    let other = json!({"line": {"middle": [-300, -500, 800], "velocity_m_per_s": [-30, 30, 0]}, "pointing": {"spotlight": {}}});
    let channels = json!([
        {"name": "own", "polarisation": "HH"},
        {"name": " <fore> & é", "receiver": {"offset_m": [2, 0, 0]}},
        {"name": "far", "receiver": {"pulses": other, "antenna": {"sinc": {"max_gain_db": 10, "weight": 3}}}},
    ]);
    let orbit = json!({"line": {"middle": [-4e5, -9e4, 6e5], "velocity_m_per_s": [0, 7500, 0]}, "count": 32, "prf_hz": 100});
    let tops = low_pass(json!({"tops": {"steering_deg_per_s": 3, "burst_pulses": 32, "cycle_s": 0.6}}));
    let sweeps = json!({"waveform": "fmcw", "centre_freq_hz": 1.3e9, "bandwidth_hz": 4e7, "pulse_length_s": 0.01, "sample_rate_hz": 8e3});
    let cases = [
        json!({"range": {"reference_m": 11_300, "far_m": 11_330}}),
        json!({"pulses": orbit, "timing": "continuous"}),
        stripmap(),
        with(stripmap(), "pulses", tops),
        with(stripmap(), "channels", channels.clone()),
        with(with(stripmap(), "channels", channels.clone()), "timing", json!("continuous")),
        with(with(chirps(), "pulses", orbit), "range", json!({"near_m": 726_600, "far_m": 726_800})),
        with(chirps(), "timing", json!("stop-and-go")),
        with(with(chirps(), "radar", sweeps), "channels", json!([channels[0], channels[2]])),
    ];
    let (grid, reading) =
        (Grid::new([-11.0, 20.0], [-24.0, 7.0], 1.0, Surface::Plane(0.0)).unwrap(), Reading::default());
    let mut settings = Settings::default();
    // The window leaves no weight to a pulse that rounding takes across the beam's edge.
    settings.window = radiant::rfpc::focus::Window::Hann;
    for (case, mut changes) in cases.into_iter().enumerate() {
        let names = if changes["radar"].is_null() { &["echo.cphd"][..] } else { &["echo.cphd", "echo.crsd"] };
        if changes["antenna"].is_null() && !changes["channels"].is_null() {
            changes["pulses"]["pointing"] = json!({"spotlight": {}});
        }
        let folder = simulated(changes, &[names, &["echo.npy"]].concat());
        let image = |recording: radiant::Result<Recording>| {
            let recording = recording.unwrap();
            let focuser = Focuser::of_recording(&recording, backend, &settings).unwrap();
            let pixels = focuser.image(&grid, &Monitor::default()).unwrap().pixels().to_vec();
            (
                pixels,
                Vec::from_iter(recording.channel_names().map(String::from)),
                focuser.beams_deg().collect::<Vec<_>>(),
            )
        };
        let of_task =
            |name: &str| image(Recording::with_task(folder.path("task.json"), folder.path(name), &reading));
        for name in names {
            // A CRSD's samples were interpolated onto its clock.
            let (wanted, found) = (
                of_task(if name.ends_with("crsd") { name } else { "echo.npy" }),
                image(Recording::open(folder.path(name), &reading)),
            );
            let error = relative_error(&found.0, &wanted.0);
            assert!(error < 2e-3, "case {case}, {name}: {error}");
            assert_eq!((found.1, found.2), (wanted.1, wanted.2), "case {case}, {name}");
        }
    }
}

fn only_a_file_that_states_its_gains_is_calibrated() {
    let mut changes = stripmap();
    changes["radar"] = json!({"start_freq_hz": 5.4e9, "step_freq_hz": 2e6, "freq_count": 64, "power_w": 30});
    let folder = simulated(changes, &["echo.cphd"]);
    let flags = "--extent 15,25,2,12 --spacing 1 --height 0 --calibrate beta0 --measure-at 20,7,0 --backend cpu -o a.tif";
    let summary = folder.json(&format!("focus echo.cphd {flags}"));
    assert_near("dBsm", summary["points"][0]["rcs_dbsm"].as_f64().unwrap(), 0.0, 0.05);
    let file = EditedFile::new(&folder.read("echo.cphd"));
    for (file, words) in [
        (file.clone().replace("antenna of Tx", "other"), "gains"),
        (file.clone().replace(">field<", ">power<"), "simulate it again"),
        (file.foreign(), "scale of the samples"),
    ] {
        folder.write("other.cphd", file.bytes());
        folder.fails(&format!("focus other.cphd {flags}"), 2, &["calibration needs", "task", words]);
    }
    for (name, is_assumed) in [("echo.cphd", false), ("other.cphd", true)] {
        let summary = folder.json(&format!("focus task.json {name} {flags}"));
        assert_near("dBsm", summary["points"][0]["rcs_dbsm"].as_f64().unwrap(), 0.0, 0.05);
        assert_eq!(summary["warnings"].to_string().contains("does not state the scale"), is_assumed);
    }
}

fn a_header_is_obeyed_or_its_task_is_refused() {
    let folder = simulated(json!({}), &["minus.cphd"]);
    let conjugated = EditedFile::new(&folder.read("minus.cphd")).samples(|_, _, sample| cf8(sample.conj()));
    folder.write("wrong.cphd", conjugated.bytes());
    folder.write("plus.cphd", conjugated.set("SGN", "+1").bytes());
    for arguments in
        ["task.json minus.cphd", "task.json plus.cphd", "minus.cphd", "plus.cphd", "wrong.cphd --sign +1"]
    {
        let (pixels, summary) = image(&folder, arguments);
        assert_eq!((peak(&pixels), &summary["warnings"]), ([20, 7], &json!([])), "{arguments}");
    }
    assert_eq!(peak(&image(&folder, "plus.cphd --sign -1").0), [-20, -7]);

    let summary = folder.json("focus minus.cphd --channel 1 --backend cpu --spacing 2");
    let holds = |key: &str, m: f64| {
        (m - 40.0..m).contains(&summary[key][0].as_f64().unwrap())
            && (m..m + 40.0).contains(&summary[key][1].as_f64().unwrap())
    };
    assert!(holds("x_m", 20.0) && holds("y_m", 7.0) && summary["height_m"] == 0.0, "{summary}");
    assert!(summary["notes"].to_string().contains("latitude 45.0000000, longitude 9.0000000"), "{summary}");

    for (pointer, value, words) in [
        ("/radar/start_freq_hz", json!(9.6e9), &["SC0", "5400000000", "9600000000"][..]),
        ("/radar/step_freq_hz", json!(1e6), &["SCSS", "2000000", "1000000"]),
        ("/radar/freq_count", json!(32), &["[1, 64, 64]", "32 frequencies"]),
        (
            "/pulses/line/middle/0",
            json!(8000),
            &["TxPos", "[-8000.0, -63.0, 8000.0]", "[8000.0, -63.0, 8000.0]"],
        ),
        ("/origin/lon_deg", json!(10), &["TxPos"]),
        ("/amplitude", json!("power"), &["amplitude", "field", "power"]),
    ] {
        let mut other = task(json!({}));
        *other.pointer_mut(pointer).unwrap() = value;
        folder.write("other.json", other.to_string());
        folder.fails(&format!("focus other.json minus.cphd {GRID}"), 2, &[&["minus.cphd"], words].concat());
    }
    folder.write("other.json", task(json!({"timing": "continuous"})).to_string());
    for (arguments, words) in [
        ("other.json minus.cphd", &["timing", "stop-and-go", "continuous"][..]),
        ("minus.cphd task.json", &["a task comes first", "-o"]),
        ("minus.cphd --origin 9,45,0", &["within 1000 km", "latitude 45.00000"]),
        ("minus.cphd --origin 91,9,0", &["origin", "-90 to 90"]),
        ("task.json minus.cphd --origin 45,9,0", &["file alone"]),
        ("image.png", &["does not end in .cphd"]),
        ("image.npy", &["image.npy", "after its task"]),
        ("minus.cphd --sign 2", &["-1 or +1"]),
        ("task.json image.npy --sign 1", &["only a .cphd"]),
        ("minus.cphd --channel HH", &["--channel", r#"["1"]"#]),
        ("minus.cphd --geoid 3", &["no DEM"]),
        ("task.json minus.cphd --dem dem.tif", &["`terrain`"]),
    ] {
        folder.fails(&format!("focus {arguments}"), 2, words);
    }
}

fn other_encodings_and_conventions_give_the_same_image() {
    let folder = simulated(json!({}), &["echo.cphd"]);
    let (file, wanted) =
        (EditedFile::new(&folder.read("echo.cphd")).foreign(), image(&folder, "echo.cphd").0);
    let amplitude = wanted[23 * 61 + 50].norm() / 64.0;
    let focused = |file: EditedFile, arguments: &str| {
        folder.write("other.cphd", file.bytes());
        image(&folder, arguments)
    };
    for (format, most, tolerance) in [("CI2", 100.0, 2e-3), ("CI4", 3e4, 1e-5)] {
        let step = |row: usize| amplitude / most * (1.0 + (row % 3) as f32);
        let integers = file.clone().samples(|row, _, sample| {
            let [re, im] =
                [sample.re, sample.im].map(|part| ((part / step(row)).round() as i16).to_be_bytes());
            if format == "CI2" { vec![re[1], im[1]] } else { [re, im].concat() }
        });
        let scaled =
            integers.with_field("AmpSF", "F8", [0; 8]).edit("PVP", "AmpSF", |row, _| step(row).into());
        let error =
            relative_error(&focused(scaled.set("SignalArrayFormat", format), "other.cphd").0, &wanted);
        assert!(error < 5.0 * tolerance, "{format}: {error}");
    }

    // Every fourth vector is junk, and so are the samples outside FX1 to FX2. The peak is that of the other vectors.
    let is_silent = |row: usize| row.is_multiple_of(4);
    let junk = (file.clone().with_field("SIGNAL", "I8", 1_i64.to_be_bytes()))
        .edit("PVP", "SIGNAL", |row, flag| if is_silent(row) { 0.0 } else { flag })
        .edit("PVP", "TxPos", |row, m| if is_silent(row) { 1e300 } else { m })
        .edit("PVP", "SC0", |row, hz| if is_silent(row) { f64::NAN } else { hz })
        .edit("PVP", "FX1", |row, hz| hz + 2e6 * (2 + row % 5) as f64)
        .samples(|row, k, sample| {
            cf8(if is_silent(row) || k < 2 + row % 5 { sample * f32::NAN } else { sample })
        });
    for (arguments, pulses) in [("other.cphd", 48), ("task.json other.cphd", 64)] {
        let (pixels, summary) = focused(junk.clone(), arguments);
        assert_near("peak", (pixels[23 * 61 + 50] / amplitude - 48.0).norm().into(), 0.0, 0.1);
        assert_eq!(summary["pulses"], pulses);
        assert_eq!(summary["warnings"].to_string().contains("have no signal"), pulses == 64);
    }

    // The standard has the troposphere's delay out of the samples, and some files leave it in.
    let (delay_s, turns) = (2e-8, |k: usize| (5.4e9 + 2e6 * k as f64) * 2e-8);
    let stated = file.edit("PVP", "TDTropoSRP", |_, _| delay_s);
    let (pixels, summary) = focused(stated.clone(), "other.cphd");
    assert!(
        pixels == wanted && summary["notes"].to_string().contains(&format!("{:.2} m", delay_s * LIGHT / 2.0))
    );
    let delayed =
        stated.samples(|_, k, sample| cf8(sample * Complex32::cis((-TAU * turns(k).fract()) as f32)));
    assert!(relative_error(&focused(delayed, "other.cphd --remove-troposphere").0, &wanted) < 3e-3);
}

fn a_stripmap_gets_a_beam_from_whatever_its_file_has() {
    let mut changes = stripmap();
    changes["targets"] =
        json!([{"points": [{"x": 20, "y": 7, "z": 0}, {"x": -20, "y": -7, "z": 0, "rcs_m2": 0.1}]}]);
    let folder = simulated(changes, &["echo.cphd"]);
    let (file, (wanted, summary)) = (EditedFile::new(&folder.read("echo.cphd")), image(&folder, "echo.cphd"));
    let own_deg = summary["beam_deg"].as_f64().unwrap();
    // A place is abeam at 127 / 140 s and a 50th of a second for each metre of y, and the beam takes 0.58 s to pass it.
    let cod =
        r#"<Coef exponent1="0" exponent2="0">0.90714</Coef><Coef exponent1="0" exponent2="1">0.02</Coef>"#;
    let dwell =
        format!(r#"<Coef exponent1="0" exponent2="0">{}</Coef>"#, own_deg.to_radians() * 1000.0 / 50.0);
    let of_prf_deg = 2.0 * (0.8 * LIGHT / 5.463e9 / (4.0 * 50.0 / 70.0)).asin().to_degrees();
    for (file, beam_deg, words) in [
        (file.clone().replace(r#"name="Radiant""#, ""), own_deg, "latitude"),
        (file.clone().foreign().set("CODTimePoly", cod).set("DwellTimePoly", &dwell), own_deg, "dwell times"),
        (file.foreign(), of_prf_deg, "does not say where its beam points"),
    ] {
        folder.write("other.cphd", file.bytes());
        let (pixels, summary) = image(&folder, "other.cphd");
        assert_near(words, summary["beam_deg"].as_f64().unwrap() / beam_deg, 1.0, 3e-3);
        assert_near(words, (pixels[23 * 61 + 50] / wanted[23 * 61 + 50] - 1.0).norm().into(), 0.0, 0.06);
        assert!(
            summary.to_string().contains(words) && !summary.to_string().contains("PRF allows"),
            "{summary}"
        );
    }
    let summary = image(&folder, "other.cphd --beam 180").1;
    assert!(summary["beam_deg"].is_null() && summary["warnings"].to_string().contains("PRF allows"));
}

fn another_mixer_gives_the_same_image() {
    let folder = simulated(chirps(), &["echo.crsd"]);
    let wanted = image(&folder, "echo.crsd").0;
    let offset_hz = |row: usize| 1e6 * (row % 3) as f64;
    let file = (EditedFile::new(&folder.read("echo.crsd")).foreign())
        .edit("PVP", "DFIC0", |row, hz| hz + offset_hz(row))
        .edit("PVP", "AmpSF", |_, _| 0.25)
        .samples(|row, s, sample| {
            cf8(4.0 * sample * Complex32::cis((-TAU * offset_hz(row) * s as f64 / 5e7) as f32))
        });
    folder.write("other.crsd", file.bytes());
    for arguments in ["other.crsd", "task.json other.crsd"] {
        let (pixels, summary) = image(&folder, arguments);
        assert!(relative_error(&pixels, &wanted) < 2e-3 && summary["warnings"] == json!([]), "{summary}");
    }
}

fn a_dem_puts_a_file_s_pixels_on_the_ground() {
    let targets = json!([{"points": [{"x": 20, "y": 7, "z": 12}]}]);
    let folder =
        simulated(json!({"origin": {"lat_deg": 0, "lon_deg": 0}, "targets": targets}), &["echo.cphd"]);
    folder.write("dem.tif", GeoTiff::square(40, 10.0, |x, _| 13.0 + 0.2 * x).bytes());
    folder
        .write("bare.json", task(json!({"origin": {"lat_deg": 0, "lon_deg": 0}, "targets": []})).to_string());
    assert_eq!(peak(&image(&folder, "echo.cphd").0), [8, 7]);
    for arguments in ["echo.cphd", "bare.json echo.cphd"] {
        let flags = "--dem dem.tif --geoid -5 --extent -30,30,-30,30 --spacing 1 --backend cpu -o image.npy";
        let summary = folder.json(&format!("focus {arguments} {flags}"));
        assert_eq!((peak(&read_npy(&folder, "image.npy").1), &summary["warnings"]), ([20, 7], &json!([])));
    }
    let summary = folder.json("focus echo.cphd --dem dem.tif --spacing 2 --backend cpu -o image.npy");
    assert!(summary["height_m"].is_null() && !read_npy(&folder, "image.npy").1.contains(&Complex32::ZERO));

    // The DEM ends at x = 200 m.
    for (extent, words) in
        [("150,198,0,40", None), ("160,240,0,40", Some("about 50% of the image has no height"))]
    {
        let warnings =
            folder.json(&format!("focus echo.cphd --dem dem.tif --extent {extent} --spacing 2"))["warnings"]
                .to_string();
        assert!(
            warnings.contains(words.unwrap_or("")) && warnings.contains("no height") == words.is_some(),
            "{warnings}"
        );
    }
    folder.fails(
        "focus echo.cphd --dem dem.tif --extent 90000,90010,0,10",
        2,
        &["dem.tif", "around x = 90005"],
    );

    let grid = "--dem dem.tif --extent 0,32,0,32 --spacing 1 --backend cpu";
    folder.run(&format!("focus echo.cphd {grid} -o a.tif"));
    for (geoid_m, is_other) in [(0.0, false), (0.1, true)] {
        folder.run(&format!("focus echo.cphd {grid} --geoid {geoid_m} -o b.tif"));
        let warnings = folder.json("interfere a.tif b.tif")["warnings"].to_string();
        assert_eq!(warnings.contains("mean heights of 16.20 and 16.30 m"), is_other, "{warnings}");
        assert_eq!(warnings == "[]", !is_other);
    }
}

fn measured_data_needs_no_targets_and_its_ghosts_earn_a_warning() {
    let folder = simulated(json!({}), &["data.npy"]);
    let mut bare = task(json!({}));
    bare.as_object_mut().unwrap().retain(|key, _| key != "targets" && key != "origin");
    folder.write("bare.json", bare.to_string());
    let (pixels, summary) = image(&folder, "bare.json data.npy");
    assert!(pixels == image(&folder, "task.json data.npy").0 && summary["warnings"] == json!([]));
    folder.run("focus bare.json data.npy --extent 0,1,0,1 --height 0 --backend cpu");
    folder.fails("focus bare.json data.npy --extent 0,1,0,1", 2, &["no `targets`", "height"]);
    folder.fails("rfpc bare.json", 2, &["no targets"]);

    // The target repeats every 106 m of x and every 155 m of y. The warning comes just when a second peak does.
    for (extent, words) in [
        ("17,115,7,7", None),
        ("17,130,7,7", Some("wider than the range period (74.9 m)")),
        ("18,20,4,150", None),
        ("18,20,4,170", Some("wider than the PRF allows")),
    ] {
        let flags = format!("--extent {extent} --spacing 1 --height 0 --backend cpu -o image.npy");
        let warnings = folder.json(&format!("focus bare.json data.npy {flags}"))["warnings"].to_string();
        let (shape, found) = read_npy(&folder, "image.npy");
        let strongest = |across: &[Complex32]| across.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max);
        let line = Vec::from_iter(found.chunks(shape[0].min(shape[1]) as usize).map(strongest));
        let half = pixels[23 * 61 + 50].norm() / 2.0;
        let peaks = line.array_windows().filter(|&&[a, b, c]| b > half && b >= a && b > c).count();
        assert_eq!(peaks, 1 + usize::from(words.is_some()), "{extent}");
        assert!(words.map_or(warnings == "[]", |words| warnings.contains(words)), "{extent}: {warnings}");
    }
}

/// The target repeats every 106 m of x and of z, and every 155 m of y.
fn an_image_beside_the_scene_is_warned_of_just_where_it_has_a_ghost() {
    let folder = simulated(json!({}), &["echo.cphd"]);
    let brightest = |pixels: Vec<Complex32>| pixels.iter().map(|pixel| pixel.norm()).fold(0.0, f32::max);
    let half = brightest(image(&folder, "echo.cphd").0) / 2.0;
    for (extent, height_m, has_ghost) in [
        ("110,140,-5,20", 0, true),
        ("-100,-70,-5,20", 0, true),
        ("5,35,150,175", 0, true),
        ("110,140,-160,-135", 0, true),
        ("5,35,-5,20", 106, true),
        ("70,76,-5,20", 0, false),
        ("5,35,70,100", 0, false),
        ("110,140,70,100", 0, false),
    ] {
        for source in ["echo.cphd", "task.json echo.cphd"] {
            let flags =
                format!("--extent {extent} --spacing 1 --height {height_m} --backend cpu -o image.npy");
            let warnings = folder.json(&format!("focus {source} {flags}"))["warnings"].to_string();
            assert_eq!(brightest(read_npy(&folder, "image.npy").1) > half, has_ghost, "{flags}");
            assert_eq!(warnings.contains("beyond the scene"), has_ghost, "{source} {flags}: {warnings}");
        }
    }

    // A scene that lies several periods above the reference point is no ghost.
    let folder = simulated(json!({"targets": [{"points": [{"x": 20, "y": 7, "z": 300}]}]}), &["echo.cphd"]);
    let summary = folder.json("focus echo.cphd --extent 5,35,-5,20 --spacing 1 --height 300 --backend cpu");
    assert_eq!(summary["warnings"], json!([]));
}

fn files_with_different_reference_points_share_an_origin() {
    let grid = "--extent 0,30,0,30 --spacing 1 --height 0 --backend cpu";
    for (changes, name) in [(json!({}), "echo.cphd"), (chirps(), "echo.crsd")] {
        let folder = simulated(changes, &[name]);
        let file = EditedFile::new(&folder.read(name));
        let y_m = crate::cphd_file::Xml(&file.xml).number("IARP/ECF/Y");
        folder.write(&format!("moved-{name}"), file.set("IARP/ECF/Y", &(y_m + 15.0).to_string()).bytes());
        folder.run(&format!("focus task.json {name} {grid} -o a.tif"));
        folder.run(&format!("focus moved-{name} {grid} -o b.tif"));
        folder.fails("interfere a.tif b.tif", 2, &["different origins", "`--origin`"]);
        folder.run(&format!("focus moved-{name} {grid} --origin 45,9,0 -o b.tif"));
        let summary = folder.json("interfere a.tif b.tif");
        assert_near("coherence", summary["mean_coherence"].as_f64().unwrap(), 1.0, 1e-3);
        assert_near("phase", summary["mean_phase_rad"].as_f64().unwrap(), 0.0, 1e-3);

        // The image area stays where it is on the Earth. A thousandth of a degree to the north is 111.1 m.
        let south_m = |flags: &str| {
            folder.json(&format!("focus {name} --spacing 2 --backend cpu {flags}"))["y_m"][0]
                .as_f64()
                .unwrap()
        };
        assert_near("y", south_m("") - south_m("--origin 45.001,9,0"), 111.1, 2.0);
    }
}

fn a_picture_of_a_file_is_scaled_for_what_it_shows() {
    let rng = &mut fastrand::Rng::with_seed(1);
    let mut point = |rcs_m2: f64| json!({"x": 60.0 * rng.f64() - 30.0, "y": 60.0 * rng.f64() - 30.0, "z": 0, "rcs_m2": rcs_m2});
    let speckle = Vec::from_iter((0..3000).map(|_| 1.0).chain([1e3]).map(&mut point));
    for (points, is_terrain) in [(speckle, true), (vec![point(1.0)], false)] {
        let folder = simulated(json!({"targets": [{"points": points}]}), &["echo.cphd"]);
        for window in ["none", "taylor", "hann"] {
            let summary = folder
                .json(&format!("focus echo.cphd --extent -30,30,-30,30 --window {window} --backend cpu"));
            let depth_db = summary["png_db"][1].as_f64().unwrap() - summary["png_db"][0].as_f64().unwrap();
            assert_eq!(depth_db < 30.0, is_terrain, "{window}: {depth_db}");
        }
    }
}

fn likely_slips_earn_a_warning() {
    let folder = simulated(json!({}), &["echo.cphd"]);
    for (flags, words) in [
        ("--extent -10,-10,10,10", "only a few pixels"),
        ("--db -25,0", "all black"),
        ("--measure", "--measure-at"),
        ("--measure-at 27,7,0", "sidelobe"),
    ] {
        let warnings = folder.json(&format!("focus echo.cphd {flags} --backend cpu"))["warnings"].to_string();
        assert!(warnings.contains(words), "{flags}: {warnings}");
    }
    assert_eq!(
        folder.json("focus echo.cphd --db -300,0 --measure-at 20,7,0 --backend cpu")["warnings"],
        json!([])
    );
}

fn with_no_aperture_the_default_grid_keeps_near_the_targets() {
    for (middle, freq_count, most_m) in [
        ([-4000, 0, 3000], 64, 20.0),
        ([-4000, 0, 3000], 2, 40.0),
        ([0, 0, 3000], 64, 40.0),
        ([-4000, 0, 3000], 1, 0.0),
    ] {
        let radar = json!({"start_freq_hz": 5.4e9, "step_freq_hz": 2e6, "freq_count": freq_count});
        let pulses =
            json!({"line": {"middle": middle, "velocity_m_per_s": [0, 0, 0]}, "count": 2, "prf_hz": 50});
        let folder = simulated(json!({"radar": radar, "pulses": pulses}), &["echo.npy"]);
        if freq_count == 1 {
            return folder.fails("focus task.json", 2, &["resolve nothing", "an extent and a spacing"]);
        }
        let east_m = folder.json("focus task.json --spacing 1 --backend cpu")["x_m"][1].as_f64().unwrap();
        assert!((25.0..=20.0 + most_m).contains(&east_m), "{middle:?}, {freq_count}: {east_m}");
    }
}
