//! `radiant design` as a user runs it.

use crate::command::Folder;
use crate::performance::{as_history, changed, drone, satellite};
use crate::performance_timing::numbers_after;
use crate::suite::Suite;
use quick_xml::events::Event;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_design_needs_no_targets_and_reads_none);
    suite.plain(the_rates_are_those_of_the_samples);
    suite.plain(a_missing_figure_is_null_and_its_key_is_named);
    suite.plain(the_swath_and_the_track_earn_advice_that_works);
    suite.plain(odd_geometries_have_a_report_and_a_picture);
    suite.plain(the_picture_is_labelled_and_a_name_stays_text);
    suite.plain(the_raw_starters_have_every_figure_and_no_warning);
    suite.plain(bad_arguments_are_refused);
    suite.plain(the_manual_has_the_command_s_figures);
}

fn folder_with(task: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("task.json", task.to_string());
    folder
}

fn design(task: &Value) -> Value {
    folder_with(task).json("design task.json")
}

fn a_design_needs_no_targets_and_reads_none() {
    let plain = design(&satellite(json!({})));
    assert_eq!(plain["warnings"], json!([]));
    let absent = json!([{ "file": "absent.npy" }, { "terrain": { "dem": "absent.tif", "spacing_m": 1 } }]);
    for (targets, words) in [(json!(null), "no targets"), (json!([]), "no targets"), (absent, "absent.npy")] {
        let folder = folder_with(&satellite(json!({ "targets": targets })));
        assert_eq!(folder.json("design task.json"), plain);
        folder.fails("rfpc task.json --backend cpu", 2, &[words]);
    }
}

fn the_rates_are_those_of_the_samples() {
    let channels = json!([{ "name": "HH", "polarisation": "HH" }, { "name": "HV", "polarisation": "HV" }]);
    let targets = json!([{ "points": [{ "x": 0, "y": 0, "z": 0 }] }]);
    let task =
        satellite(json!({ "radar": { "adc": { "bits": 4 } }, "channels": channels, "targets": targets }));
    let folder = folder_with(&task);
    let (report, dry_run) = (folder.json("design task.json"), folder.json("rfpc task.json --dry-run"));
    let samples = 2.0 * dry_run["samples"].as_f64().unwrap() * 1420.0;
    for (key, expected) in [
        ("duty_cycle", 0.0142),
        ("mean_power_w", 56.8),
        ("samples_per_s", samples),
        ("data_rate_bit_per_s", 8.0 * samples),
    ] {
        assert!((report[key].as_f64().unwrap() / expected - 1.0).abs() < 1e-9, "{key}: {}", report[key]);
    }
    assert_eq!((&report["pairs"], &report["timing"]["pulses_in_flight"]), (&json!([]), &json!(7)));
}

fn a_missing_figure_is_null_and_its_key_is_named() {
    let (raw, history) = (satellite(json!({ "radar": { "adc": { "bits": 8 } } })), satellite(as_history()));
    let row = |i: i32| json!({ "x": -4.8e5, "y": 5 * i, "z": 6.4e5, "xx": 0, "xy": 1, "xz": 0, "yx": 0.8, "yy": 0, "yz": 0.6, "zx": 0.6, "zy": 0, "zz": -0.8 });
    let untimed = json!({ "line": null, "count": null, "prf_hz": null, "pointing": null, "points": Vec::from_iter((-400..400).map(row)) });
    for (task, change, figure, key) in [
        (&raw, json!({ "noise": null }), "/swath/0/nesz_db", "`noise`"),
        (&raw, json!({ "antenna": null }), "/swath/0/aasr_db", "`antenna`"),
        (&raw, json!({ "radar": { "adc": null } }), "/data_rate_bit_per_s", "`radar.adc`"),
        (&history, json!({ "noise": null }), "/timing", "`noise.pulse_length_s`"),
        (&history, json!({ "noise": null }), "/duty_cycle", "`noise.pulse_length_s`"),
        (&history, json!({ "pulses": untimed }), "/swath/0/rasr_db", "`time_s`"),
        (&history, json!({ "radar": { "freq_count": 1 } }), "/swath/0/slant_resolution_m", "`freq_count`"),
    ] {
        let [whole, lacking] = [task.clone(), changed(task.clone(), change)].map(|task| design(&task));
        assert!(
            !whole.pointer(figure).unwrap().is_null() && !whole["notes"].to_string().contains(key),
            "{figure}"
        );
        assert!(
            lacking.pointer(figure).unwrap().is_null() && lacking["notes"].to_string().contains(key),
            "{figure}"
        );
    }
    for (offset_m, figure, words) in [
        ([5, 0, 0], "height_of_ambiguity_m", "no height of"),
        ([0, 5, 0], "blind_speed_m_per_s", "no blind speed"),
    ] {
        let report = design(&satellite(
            json!({ "channels": [{ "name": "a" }, { "name": "b", "receiver": { "offset_m": offset_m } }] }),
        ));
        assert_eq!(report["pairs"][0]["swath"][16].get(figure), Some(&Value::Null));
        assert!(report["notes"].to_string().contains(words), "{}", report["notes"]);
    }
    // With no gate, the swath is the beam, which is 0.886 lambda / height wide.
    let report = design(&changed(history, json!({ "range": { "near_m": null, "far_m": null } })));
    let [near, far] = [0, 32].map(|i| report["swath"][i]["incidence_deg"].as_f64().unwrap());
    assert!(((far - near).to_radians() / (0.886 * 0.0555 / 0.5) - 1.0).abs() < 0.005, "{near} {far}");
}

fn the_swath_and_the_track_earn_advice_that_works() {
    let warning =
        |changes: Value| design(&satellite(changes))["warnings"][0].as_str().unwrap_or_default().to_string();
    let pulses = numbers_after(&warning(json!({ "pulses": { "count": 100 } })), "takes about")[0];
    assert!((600.0..650.0).contains(&pulses) && warning(json!({ "pulses": { "count": pulses } })).is_empty());

    let between = |near_m: f64, far_m: f64| warning(json!({ "range": { "near_m": near_m, "far_m": far_m } }));
    let ends = numbers_after(&between(799_999.6, 800_000.4), "moves from");
    assert_eq!(between(ends[0], ends[1]), "");
    assert_eq!(numbers_after(&between(500e3, 501e3), "aims at a range of"), [800e3]);
    assert_eq!(numbers_after(&between(810e3, 811e3), "centre is at a range of"), [800e3]);

    let channels = json!([{ "name": "a" }, { "name": "b", "receiver": { "offset_m": [0, 2500, 0] } }]);
    assert!(warning(json!({ "channels": channels })).contains("over the critical"));

    // This receiver is a minute behind, and the pulses last half a second.
    let channels = json!([{ "name": "a" }, { "name": "b", "receiver": { "offset_m": [-4.5e5, 0, 0] } }]);
    let report = design(&satellite(json!({ "channels": channels })));
    assert!(
        report["pairs"][0]["swath"] == json!([]) && report["notes"].to_string().contains("has no baseline")
    );
}

fn odd_geometries_have_a_report_and_a_picture() {
    let line = |middle: [f64; 3], velocity: [f64; 3]| json!({ "pulses": { "line": { "middle": middle, "velocity_m_per_s": velocity }, "pointing": { "stripmap": null, "spotlight": {} } } });
    let look = |deg: f64| json!({ "pulses": { "pointing": { "stripmap": { "look_deg": deg } } } });
    for changes in [
        json!({ "pulses": { "count": 1 } }),
        json!({ "pulses": { "count": 2 } }),
        json!({ "range": { "near_m": 100, "far_m": 100 } }),
        json!({ "range": null, "antenna": null }),
        json!({ "antenna": { "cutoff_db": -3 }, "noise": { "temperature_k": 0 } }),
        line([-80.0, 0.0, 60.0], [0.0; 3]),
        line([-100.0, 0.0, 0.0], [0.0, 20.0, 0.0]),
        line([-80.0, 0.0, -60.0], [0.0, 20.0, 0.0]),
        line([-80.0, 0.0, 60.0], [20.0, 0.0, 0.0]),
        line([-80.0, 0.0, 60.0], [0.0, 0.0, 20.0]),
        look(0.0),
        look(120.0),
    ] {
        let chirp = json!({ "radar": { "waveform": "up-chirp", "pulse_length_s": 1e-7, "sample_rate_hz": 3.6e8 }, "range": { "near_m": 80, "far_m": 130 } });
        for task in [drone(changes.clone()), changed(drone(changes.clone()), chirp)] {
            let folder = folder_with(&task);
            let text = String::from_utf8(folder.run("design task.json -o a.svg").stdout).unwrap();
            let all = text + &String::from_utf8(folder.read("a.svg")).unwrap();
            assert!(!all.contains("NaN") && !all.contains("inf"), "{changes}: {all}");
        }
    }
}

fn the_picture_is_labelled_and_a_name_stays_text() {
    let name = "<b>&\"é</text>";
    let channels = json!([{ "name": "first" }, { "name": name, "receiver": { "offset_m": [3, 40, 0] } }]);
    let folder = folder_with(&satellite(json!({ "channels": channels })));
    assert_eq!(folder.json("design task.json -o a.svg -o a.png")["outputs"], json!(["a.svg", "a.png"]));
    let svg = String::from_utf8(folder.read("a.svg")).unwrap();
    let (mut reader, mut texts) = (quick_xml::Reader::from_str(&svg), Vec::new());
    loop {
        match reader.read_event().unwrap() {
            Event::Start(tag) if tag.name().as_ref() == b"text" => {
                let text = reader.read_text(tag.name()).unwrap();
                assert!(!text.contains('<'), "{text}");
                texts.push(quick_xml::escape::unescape(&text).unwrap().into_owned());
            }
            Event::Eof => break,
            _ => {}
        }
    }
    let labels =
        ["NESZ (dB)", "PRF (Hz)", "incidence (deg)", "nadir echo", "this swath", "Blind speed", "1400"];
    for label in labels.into_iter().chain([&*format!("channel {name:?}")]) {
        assert!(texts.iter().any(|text| text == label), "no {label} in {texts:?}");
    }

    // The PNG has the SVG's size, and the colour of its first curve where that starts.
    let mut png = png::Decoder::new(std::io::Cursor::new(folder.read("a.png"))).read_info().unwrap();
    let mut pixels = vec![0; png.output_buffer_size().unwrap()];
    let png::OutputInfo { width, height, .. } = png.next_frame(&mut pixels).unwrap();
    assert!(svg.contains(&format!("viewBox=\"0 0 {width} {height}\"")));
    let curve = svg.lines().filter(|line| line.contains("#0072b2")).nth(1).unwrap();
    let place = numbers_after(curve, "points=\"");
    let pixel = 4 * (place[5] as usize * width as usize + place[4] as usize);
    assert_eq!(pixels[pixel..pixel + 3], [0x00, 0x72, 0xb2]);
}

fn the_raw_starters_have_every_figure_and_no_warning() {
    for starter in ["l-band", "fmcw"] {
        let folder = Folder::new();
        folder.run(&format!("init {starter}"));
        let report = folder.json("design task.json");
        assert_eq!(report["warnings"], json!([]), "{starter}");
        assert!(
            report["swath"].as_array().unwrap().len() == 33 && !report["swath"].to_string().contains("null")
        );
    }
}

fn bad_arguments_are_refused() {
    let folder = folder_with(&satellite(json!({ "classes": { "1": [0, 0, 0, 0, 0, 0] } })));
    folder.write("x-band.json", satellite(json!({ "radar": { "centre_freq_hz": 9.6e9 } })).to_string());
    folder
        .write("elsewhere.json", satellite(json!({ "origin": { "lat_deg": 1, "lon_deg": 2 } })).to_string());
    folder.write("slip.json", satellite(json!({ "radar": { "sample_rate_hz": 1e6 } })).to_string());
    folder.write("task.svg", folder.read("task.json"));
    let before = folder.names();
    for (arguments, words) in [
        ("task.json -o a.pdf", &["a.pdf", ".png or .svg"][..]),
        ("task.svg -o task.svg", &["cannot be the output"]),
        ("task.json -o a.png --beam 0", &["the beam (0)"]),
        ("task.json --channel aft", &["--channel", "no `channels`"]),
        ("task.json --class 2", &["--class", "[1]"]),
        ("task.json --class 1", &["--class", "no echo"]),
        ("task.json x-band.json", &["x-band.json", "centre frequency"]),
        ("task.json elsewhere.json", &["elsewhere.json", "`origin`"]),
        ("slip.json", &["slip.json", "sample_rate_hz"]),
        ("absent.json", &["absent.json"]),
    ] {
        folder.fails(&format!("design {arguments}"), 2, words);
    }
    assert_eq!(folder.names(), before);
}

fn the_manual_has_the_command_s_figures() {
    let (folder, manual) = (Folder::new(), include_str!("../docs/design.md"));
    folder.write("task.json", include_str!("../examples/sentinel-1.json"));
    let output = folder.run("design task.json");
    assert_eq!(String::from_utf8_lossy(&output.stderr), "");
    assert!(manual.contains(&*String::from_utf8_lossy(&output.stdout)));

    let lower = changed(
        serde_json::from_slice(&folder.read("task.json")).unwrap(),
        json!({ "antenna": { "aperture": { "height_m": 0.55 } } }),
    );
    folder.write("lower.json", lower.to_string());
    let reports = ["task.json", "task.json --window taylor", "task.json --beam 0.293", "lower.json"]
        .map(|arguments| folder.json(&format!("design {arguments}")));
    let span = |report: usize, key: &str, places: usize| {
        let values =
            reports[report]["swath"].as_array().unwrap().iter().map(|point| point[key].as_f64().unwrap());
        let ends =
            [f64::min, f64::max].map(|end| format!("{:.places$}", values.clone().reduce(end).unwrap()));
        if ends[0] == ends[1] { ends[0].clone() } else { ends.join(" to ") }
    };
    let number = |key: &str| reports[0][key].as_f64().unwrap();
    for (label, figure) in [
        ("Incidence", span(0, "incidence_deg", 1)),
        ("Swath", format!("{:.1}", number("swath_width_m") / 1e3)),
        ("Rank", reports[0]["timing"]["pulses_in_flight"].to_string()),
        ("Duty cycle", format!("{:.1}", 100.0 * number("duty_cycle"))),
        ("Azimuth beam", format!("{:.2}", number("beam_deg"))),
        ("Slant resolution", span(0, "slant_resolution_m", 2)),
        ("Slant resolution", span(1, "slant_resolution_m", 2)),
        ("Azimuth resolution", span(0, "azimuth_resolution_m", 1)),
        ("Azimuth resolution", span(2, "azimuth_resolution_m", 1)),
        ("NESZ", span(0, "nesz_db", 1)),
        ("NESZ", span(3, "nesz_db", 1)),
        ("RASR", span(0, "rasr_db", 1)),
        ("AASR", span(0, "aasr_db", 1)),
    ] {
        let comparison = manual.split_once("## Sentinel-1").unwrap().1;
        let row = comparison.lines().find(|line| line.starts_with(&format!("| {label}"))).unwrap();
        assert!(row.split('|').nth(2).unwrap().contains(&figure), "{figure} is not in {row}");
    }
}
