//! The dry run's figures and warnings for channels and for bursts, and the picture of several channels.

use crate::command::Folder;
use crate::cphd::squinted;
use crate::image::Image;
use crate::suite::Suite;
use crate::task_files::task_with;
use crate::{passes, terrain};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_bistatic_pair_has_the_resolutions_of_its_bisector);
    suite.plain(the_aperture_of_two_beams_is_that_of_their_product);
    suite.plain(a_receiver_s_own_beam_gives_no_false_doppler);
    suite.plain(a_warning_names_the_channels_for_which_it_holds);
    suite.plain(terrain_may_be_too_coarse_for_one_channel_alone);
    suite.plain(a_receiver_in_another_frame_earns_a_warning);
    suite.plain(bursts_have_their_own_prf_and_aperture);
    suite.plain(a_beam_that_passes_quickly_is_not_missed);
    suite.plain(the_picture_has_a_band_for_each_channel);
}

fn folder_with(changes: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task_with(changes.clone()));
    folder
}

fn dry_run(changes: &Value) -> Value {
    folder_with(changes).json("rfpc task.json --backend cpu --dry-run")
}

/// A wavelength of 3 cm, and 100 frequencies.
fn radar(step_hz: f64) -> Value {
    json!({ "start_freq_hz": 299_792_458.0 / 0.03 - 49.5 * step_hz, "step_freq_hz": step_hz, "freq_count": 100 })
}

/// 1,000 pulses along y.
fn line(middle: [i32; 3], speed: i32, prf_hz: f64) -> Value {
    json!({ "line": { "middle": middle, "velocity_m_per_s": [0, speed, 0] }, "count": 1000, "prf_hz": prf_hz })
}

fn pointed(mut pulses: Value, mode: &str) -> Value {
    pulses["pointing"] = json!({ mode: {} });
    pulses
}

fn aperture(length_m: f64) -> Value {
    json!({ "aperture": { "length_m": length_m, "height_m": 0.2 } })
}

/// A strip 100 m wide, and so many metres long on each side of the origin.
fn strip(half_m: i32) -> Value {
    json!([{ "points": Vec::from_iter((-half_m..=half_m).map(|y| json!({ "x": y.rem_euclid(2) * 100 - 50, "y": y, "z": 0 }))) }])
}

#[track_caller]
fn assert_figures(report: &Value, expected: &[(&str, f64)]) {
    for (key, expected) in expected {
        let found = report["design"][key].as_f64().unwrap();
        assert!((found / expected - 1.0).abs() < 0.015, "{key}: {found} is not {expected}");
    }
}

/// One antenna flies 100 m at 5 km, and the other stands still at 1 km. Whichever of them sends, the gate holds
/// their half path and neither's own range.
fn a_bistatic_pair_has_the_resolutions_of_its_bisector() {
    let (moving, still) = (line([-3000, 0, 4000], 100, 1000.0), line([-1000, 0, 0], 0, 1000.0));
    for (sender, receiver) in [(&moving, &still), (&still, &moving)] {
        let changes = json!({
            "radar": radar(1e6),
            "range": { "reference_point": [0, 0, 0], "near_m": 2900, "far_m": 3100 },
            "pulses": sender,
            "channels": [{ "name": "a", "receiver": { "pulses": receiver } }],
            "targets": strip(20),
        });
        let report = dry_run(&changes);
        let expected = [
            ("bistatic_angle_deg", 53.13),
            ("incidence_deg", 63.43),
            ("slant_resolution_m", 0.886 * 1.499 / 0.8f64.sqrt()),
            ("ground_resolution_m", 0.886 * 2.998 / (0.6 + 1.0)),
            // Half as fine as with both ends moving.
            ("azimuth_resolution_m", 0.886 * 0.03 * 5000.0 / 100.0),
            ("azimuth_period_m", 0.03 * 5000.0 / 0.1),
            ("swath_m", 80.0),
            // Its edges are those of the near corners, from the far ends of the track.
            ("doppler_over_prf", 2.0 * (70.0 / 4971.0 - 50.0 / 5000.0) * 0.1 / 0.03),
        ];
        assert_figures(&report, &expected);
        assert_eq!(report["channels"], json!(["a"]));
        assert_eq!((&report["design"]["channel"], &report["warnings"]), (&json!("a"), &json!([])));
    }
    let mut changes = json!({ "pulses": still, "channels": [{ "name": "a", "receiver": { "pulses": line([0, 900, 50], 0, 1000.0) } }, { "name": "b" }] });
    changes["radar"] = radar(1e6);
    let text = String::from_utf8(folder_with(&changes).run("rfpc task.json --backend cpu --dry-run").stdout)
        .unwrap();
    assert!(
        text.contains(r#"those of "a", the first of 2"#) && text.contains("bistatic angle 90.0"),
        "{text}"
    );
    assert!(!text.contains("azimuth"), "{text}");
}

/// A sinc falls to a half at 0.6034, and its square at 0.4429, which is also where a cutoff of -3 dB ends one beam.
fn the_aperture_of_two_beams_is_that_of_their_product() {
    for (receiver_m, cutoff_db, edge) in [(2.0, -99, 0.4429), (0.01, -99, 0.6034), (0.01, -3, 0.4429)] {
        let mut antenna = aperture(receiver_m);
        antenna["cutoff_db"] = json!(cutoff_db);
        let report = dry_run(&json!({
            "radar": radar(1e6),
            "antenna": aperture(2.0),
            "pulses": pointed(line([-3000, 0, 4000], 100, 400.0), "stripmap"),
            "channels": [{ "name": "a", "receiver": { "offset_m": [1, 0, 0], "antenna": antenna } }],
            "targets": strip(50),
        }));
        assert_figures(
            &report,
            &[("azimuth_resolution_m", 0.4429 / edge), ("doppler_over_prf", 2.0 * edge * 100.0 / 400.0)],
        );
        assert_eq!(report["warnings"], json!([]));
    }
}

/// A wide beam sweeps past a scene that a narrow one follows. About the wide one's centre, the band would be over
/// twice the PRF, but the narrow one keeps it to half.
fn a_receiver_s_own_beam_gives_no_false_doppler() {
    let [wide, narrow] = [("stripmap", 0.05), ("spotlight", 2.0)]
        .map(|(mode, length_m)| (pointed(line([-3000, 0, 4000], 100, 240.0), mode), aperture(length_m)));
    for (sender, receiver) in [(&wide, &narrow), (&narrow, &wide)] {
        let report = dry_run(&json!({
            "radar": radar(1e6),
            "antenna": sender.1,
            "pulses": sender.0,
            "channels": [{ "name": "a", "receiver": { "pulses": receiver.0, "antenna": receiver.1 } }],
            "targets": strip(200),
        }));
        assert_figures(&report, &[("doppler_over_prf", 2.0 * 0.6034 * 100.0 / 240.0)]);
        assert_eq!(report["warnings"], json!([]));
    }
}

fn a_warning_names_the_channels_for_which_it_holds() {
    let receiver = |name, middle, speed, prf_hz| json!({ "name": name, "receiver": { "pulses": line(middle, speed, prf_hz) } });
    let task = |step_hz, prf_hz| {
        json!({
            "radar": radar(step_hz),
            "range": { "reference_point": [0, 0, 0], "far_m": 6000 },
            "pulses": line([-3000, 0, 4000], 10, prf_hz),
            "channels": [
                { "name": "own" },
                receiver("low", [-4000, 0, 3000], 0, prf_hz),
                receiver("far", [-6000, 0, 8000], 0, prf_hz),
                receiver("level", [-5000, 0, 0], 0, prf_hz),
                receiver("quick", [0, 0, 1000], 500, prf_hz),
            ],
            "targets": strip(50),
        })
    };
    // The first has a swath of 60 m, the second 70 m and the fourth 80 m.
    let warnings = dry_run(&task(2.3e6, 1500.0))["warnings"].clone();
    let warnings: Vec<_> = warnings.as_array().unwrap().iter().map(|text| text.as_str().unwrap()).collect();
    let starts = [
        r#"channel "far": no sampled target"#,
        r#"channels "low", "level": the swath (80."#,
        r#"channel "quick": the Doppler band is 1.1"#,
    ];
    assert!(
        warnings.len() == 3 && warnings.iter().zip(starts).all(|(text, start)| text.starts_with(start)),
        "{warnings:?}"
    );
    let advice = |text: &str| text.split(' ').rev().find_map(|word| word.parse::<f64>().ok()).unwrap();
    let cured = dry_run(&task(advice(warnings[1]) * 0.999, advice(warnings[2]) * 1.01));
    assert_eq!(cured["warnings"], json!([warnings[0]]));
}

/// The antenna's own resolutions are 35 m by 19 m. A receiver that stands still doubles the second.
fn terrain_may_be_too_coarse_for_one_channel_alone() {
    let mut task = terrain::task(
        terrain::OVERHEAD,
        json!({ "spacing_m": 16, "extent": { "x_m": [-99, 99], "y_m": [-99, 99] } }),
    );
    let line = |speed: f64| json!({ "line": { "middle": [-3000, 0, 4000], "velocity_m_per_s": [0, speed, 0] }, "count": 32, "prf_hz": 1 });
    (task["radar"]["step_freq_hz"], task["pulses"], task["amplitude"]) =
        (json!(1e5), line(0.2), json!("field"));
    task["channels"] = json!([{ "name": "still", "receiver": { "pulses": line(0.0) } }, { "name": "own" }]);
    let folder = passes::plain();
    folder.write("task.json", task.to_string());
    let warnings = folder.json("rfpc task.json --backend cpu --dry-run")["warnings"].clone();
    let is_named = warnings[0].as_str().unwrap().starts_with(r#"channel "own": a terrain's spacing"#);
    assert!(is_named && warnings[1].is_null(), "{warnings}");
}

fn a_receiver_in_another_frame_earns_a_warning() {
    let warnings = |middle, speed| {
        let channels =
            json!([{ "name": "a" }, { "name": "b", "receiver": { "pulses": line(middle, speed, 1000.0) } }]);
        let range = json!({ "reference_point": [0, 0, 0] });
        dry_run(
            &json!({ "pulses": line([-3000, 0, 4000], 100, 1000.0), "range": range, "channels": channels }),
        )["warnings"]
            .clone()
    };
    for (middle, words) in
        [([4_500_000, 0, 4_500_000], "Earth-fixed"), ([-3000, 0, -4000], "north, east and down")]
    {
        let found = warnings(middle, 100);
        let text = found[0].as_str().unwrap();
        assert!(
            text.starts_with(r#"channel "b": receiver: "#) && text.contains(words) && found[1].is_null(),
            "{found}"
        );
    }
    // One that stands in a valley is no slip.
    assert_eq!(warnings([-3000, 0, -40], 0), json!([]));
}

/// Each burst of 16 pulses sweeps its whole beam over the scene's centre, in 0.886 * 0.03 / 0.5 / 0.0106 = 5 pulses.
fn bursts_have_their_own_prf_and_aperture() {
    let pulses = squinted(|i| 0.0106 * (i.rem_euclid(16.0) - 8.0), 20.0);
    let mut changes = json!({ "radar": radar(1e6), "range": { "reference_point": [0, 0, 0] }, "pulses": pulses, "targets": strip(50) });
    // The band's edges are those of the near corners, from the far ends of the track.
    let (period, doppler) = (
        ("azimuth_period_m", 0.03 * 1000.0 / 0.1),
        ("doppler_over_prf", 2.0 * (107.6 / 976.8 - 57.6 / 1001.7) * 0.1 / 0.03),
    );
    let report = dry_run(&changes);
    assert_figures(&report, &[("prf_hz", 1000.0), period, doppler]);
    assert_eq!(report["warnings"], json!([]));

    changes["antenna"] = aperture(0.5);
    let report = dry_run(&changes);
    let pulses = 0.886 * 0.03 * 1000.0 / 0.1 / report["design"]["azimuth_resolution_m"].as_f64().unwrap();
    assert!((4.9..6.1).contains(&pulses), "{report}");
    assert_figures(&report, &[("prf_hz", 1000.0), period]);
}

/// The point is lit only in the middle of some bursts, and every sixteenth pulse is near the end of one.
fn a_beam_that_passes_quickly_is_not_missed() {
    let pulses = squinted(|i| 0.02 * (i.rem_euclid(16.0) - 8.0), 0.0);
    let report = dry_run(&json!({ "radar": radar(1e6), "antenna": aperture(1.0), "pulses": pulses }));
    assert_figures(&report, &[("doppler_over_prf", 0.886 * 2.0 * 50.0 / 1000.0)]);
    assert_eq!(report["warnings"], json!([]));
}

/// The half paths are 1,000 m and 3,000 m, so the second channel is 14 dB weaker.
fn the_picture_has_a_band_for_each_channel() {
    let far = json!({ "points": [{ "x": -3000, "y": 0, "z": 4000 }, { "x": -3000, "y": 1, "z": 4000 }] });
    let folder = folder_with(&json!({
        "amplitude": "field",
        "radar": { "start_freq_hz": 1e9, "step_freq_hz": 299_792_458.0 / 16_000.0, "freq_count": 500 },
        "channels": [{ "name": "a" }, { "name": "b", "receiver": { "pulses": far } }, { "name": "c" }],
    }));
    folder.run("rfpc task.json -o echo.png --backend cpu");
    let image = Image::from_png(&folder.read("echo.png"));
    assert_eq!(image.height, 768);
    for (y, line) in image.pixels.chunks(image.width).enumerate() {
        let (column, &[_, green, ..]) = line.iter().enumerate().max_by_key(|(_, pixel)| pixel[1]).unwrap();
        match y {
            256 | 512 => assert!(line.iter().all(|&pixel| pixel == [128, 128, 128, 255])),
            // The colour map's green is 128 at 72% of its length.
            257..512 => assert!(column.abs_diff(768) <= 1 && green.abs_diff(128) < 6, "{green} at {column}"),
            _ => assert!(column.abs_diff(512) <= 1 && green > 240, "{green} at {column}"),
        }
    }
}
