//! CPHD output, read back by the standard's own signal model. `peers/check_cphd.py` holds it
//! against other people's readers.

use crate::command::Folder;
use crate::cphd_file::{Cphd, Vector, earth_fixed};
use crate::suite::Suite;
use crate::task_files::task_with;
use num_complex::Complex64;
use radiant::DVec3;
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.plain(a_point_has_the_phase_of_its_delay_after_the_reference_point);
    suite.plain(every_channel_follows_the_signal_model_under_both_timings);
    suite.plain(an_offset_receiver_has_the_velocity_of_its_own_positions);
    suite.plain(channels_keep_their_names_and_polarisations);
    suite.plain(a_bistatic_pair_has_the_angles_of_its_bisector);
    suite.plain(the_mode_is_judged_from_the_axes);
    suite.plain(a_task_that_cphd_cannot_hold_is_refused);
}

const LIGHT_M_PER_S: f64 = 299_792_458.0;

/// Holds a vector's samples against those of one point that comes so long after the reference point.
#[track_caller]
fn assert_has_delay(vector: &Vector, delay_s: f64) {
    let [early_s, late_s, step_hz] = ["TOA1", "TOA2", "SCSS"].map(|name| vector.number(name));
    assert!(early_s < delay_s && delay_s < late_s && (late_s - early_s) * step_hz * 1.2 <= 1.0);
    assert_eq!(["aFDOP", "aFRR1", "aFRR2", "TDTropoSRP"].map(|name| vector.number(name)), [0.0; 4]);
    for (freq_hz, sample) in vector.samples() {
        let error = (sample / sample.norm() - Complex64::cis(-2.0 * PI * freq_hz * delay_s)).norm();
        assert!(error < 1e-4, "{error}");
    }
}

fn a_point_has_the_phase_of_its_delay_after_the_reference_point() {
    let target = earth_fixed([11.0, -7.0, 3.0]);
    for range in [json!({ "reference_m": 963.1 }), json!({ "reference_point": [5, 2, 1] })] {
        let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
        let file = Cphd::of(json!({
            "radar": { "start_freq_hz": 1e9, "step_freq_hz": 1e5, "freq_count": 1000 },
            "range": range,
            "pulses": { "line": line, "count": 600, "prf_hz": 100 },
            "targets": [{ "points": [{ "x": 11, "y": -7, "z": 3 }] }],
        }));
        assert_eq!((file.xml().at("SGN").0, file.block("SIGNAL").len()), ("-1", 600 * 8000));
        for vector in file.vectors("1") {
            let [tx, rcv, srp, velocity] =
                ["TxPos", "RcvPos", "SRPPos", "TxVel"].map(|name| vector.xyz(name));
            assert!(tx == rcv && velocity.distance(DVec3::Z * 50.0) < 1e-6);
            assert_has_delay(&vector, 2.0 * (tx.distance(target) - tx.distance(srp)) / LIGHT_M_PER_S);
        }
    }
}

/// At an orbit's speed and with a squint, the receiver's range rate turns the phase by 0.04 rad.
fn every_channel_follows_the_signal_model_under_both_timings() {
    let (sender, other) =
        ([[-4e5, -2e5, 6e5], [0.0, 7500.0, 0.0]], [[-3e5, 1e5, 5e5], [900.0, -7400.0, 30.0]]);
    let still = [[-2e3, 500.0, 300.0], [0.0; 3]];
    let line = |[start, velocity]: [[f64; 3]; 2]| json!({ "start": start, "velocity_m_per_s": velocity });
    // A stripmap's X is along the track.
    let ahead = [[-4e5, -2e5 + 40.0, 6e5], sender[1]];
    let ranges = [json!({ "reference_m": 7e5 }), json!({ "reference_point": [5, 2, 1] })];
    for (timing, range) in
        ["stop-and-go", "continuous"].into_iter().flat_map(|t| ranges.iter().map(move |r| (t, r)))
    {
        let file = Cphd::of(json!({
            "timing": timing,
            "amplitude": "field",
            "range": range,
            "pulses": { "line": line(sender), "count": 20, "prf_hz": 100, "pointing": { "stripmap": {} } },
            "radar": { "start_freq_hz": 5e9, "step_freq_hz": 1e5, "freq_count": 16 },
            "channels": [
                { "name": "own" },
                { "name": "ahead", "receiver": { "offset_m": [40, 0, 0] } },
                { "name": "other", "receiver": { "pulses": { "line": line(other) } } },
                { "name": "still", "receiver": { "pulses": { "line": line(still) } } },
            ],
            "targets": [{ "points": [{ "x": 61, "y": -7, "z": 3 }] }],
        }));
        assert_eq!(["CollectType", "RefChId"].map(|name| file.xml().at(name).0), ["BISTATIC", "ahead"]);
        let (target, is_continuous) = (earth_fixed([61.0, -7.0, 3.0]), timing == "continuous");
        let at = |path: [[f64; 3]; 2], s: f64| earth_fixed(DVec3::from(path[0]) + DVec3::from(path[1]) * s);
        for (id, path) in [("own", sender), ("ahead", ahead), ("other", other), ("still", still)] {
            for (pulse, vector) in file.vectors(id).iter().enumerate() {
                let [tx, rcv, srp, velocity] =
                    ["TxPos", "RcvPos", "SRPPos", "RcvVel"].map(|name| vector.xyz(name));
                let [sent_s, received_s] = ["TxTime", "RcvTime"].map(|name| vector.number(name));
                let path_m = |point: DVec3| tx.distance(point) + rcv.distance(point);
                assert!(sent_s == pulse as f64 / 100.0 && tx.distance(at(sender, sent_s)) < 1e-6);
                assert!(((received_s - sent_s) * LIGHT_M_PER_S - path_m(srp)).abs() < 1e-6);
                assert!(
                    rcv.distance(at(path, if is_continuous { received_s } else { sent_s })) < 1e-6,
                    "{id}"
                );
                assert!(velocity.distance(at(path, 1.0) - at(path, 0.0)) < 1e-4, "{id}");
                let rate = if is_continuous { velocity.dot((rcv - target).normalize()) } else { 0.0 };
                let delay_s = (path_m(target) - path_m(srp)) / LIGHT_M_PER_S * (1.0 + rate / LIGHT_M_PER_S);
                assert_has_delay(vector, delay_s);
            }
        }
    }
}

/// A spotlight's axes turn, and swing the receiver round at 2 m/s.
fn an_offset_receiver_has_the_velocity_of_its_own_positions() {
    let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
    let file = Cphd::of(json!({
        "pulses": { "line": line, "count": 9, "prf_hz": 100, "pointing": { "spotlight": {} } },
        "channels": [{ "name": "a", "receiver": { "offset_m": [40, 0, 0] } }],
    }));
    for three in file.vectors("a").windows(3) {
        let slope = (three[2].xyz("RcvPos") - three[0].xyz("RcvPos")) * 50.0;
        assert!(slope.distance(three[1].xyz("RcvVel")) < 1e-3 && slope.distance(three[1].xyz("TxVel")) > 1.9);
    }
}

fn channels_keep_their_names_and_polarisations() {
    let line = json!({ "middle": [-600, 0, 800], "velocity_m_per_s": [0, 50, 0] });
    let file = Cphd::of(json!({
        "pulses": { "line": line, "count": 4, "prf_hz": 100 },
        "channels": [{ "name": "</a> & \"é\"", "polarisation": "HV" }, { "name": "2", "polarisation": "VH" }, { "name": "3" }],
    }));
    let first = "&lt;/a&gt; &amp; &quot;é&quot;";
    assert_eq!(["CollectType", "RefChId"].map(|name| file.xml().at(name).0), ["MONOSTATIC", first]);
    for (id, expected) in [(first, ["H", "V"]), ("2", ["V", "H"]), ("3", ["UNSPECIFIED"; 2])] {
        let channel = file.xml().with_id("Parameters", id);
        assert_eq!(["TxPol", "RcvPol"].map(|name| channel.at(name).0), expected);
        let dwell = file.xml().with_id("DwellTime", channel.at("DwellId").0);
        assert!((dwell.value(&[0.0; 2]) - 0.03).abs() < 1e-7 && file.vectors(id).len() == 4);
    }
}

/// Both antennas are 45 degrees up. One stands to the west, and the other is to the south and flies east.
fn a_bistatic_pair_has_the_angles_of_its_bisector() {
    let pulses = |start, velocity| json!({ "line": { "start": start, "velocity_m_per_s": velocity }, "count": 3, "prf_hz": 1 });
    let (still, moving) = (pulses([-500, 0, 500], [0, 0, 0]), pulses([-10, -1000, 1000], [10, 0, 0]));
    for (sender, receiver, standing) in [(&still, &moving, "TxPlatform"), (&moving, &still, "RcvPlatform")] {
        let file = Cphd::of(
            json!({ "pulses": sender, "channels": [{ "name": "a", "receiver": { "pulses": receiver } }] }),
        );
        let geometry = file.xml().at("Bistatic");
        // The direction to the moving one turns eastwards at 10 m/s over its range.
        let rate_deg = (10.0 / 1000.0 / 2f64.sqrt()).to_degrees();
        let expected = [
            ("BistaticAngle", 60.0),
            ("BistaticAngleRate", rate_deg * (2f64 / 3.0).sqrt()),
            ("AzimuthAngle", 225.0),
            ("AzimuthAngleRate", -rate_deg / 2f64.sqrt()),
            ("GrazeAngle", 2f64.sqrt().atan().to_degrees()),
        ];
        for (name, expected) in expected {
            assert!((geometry.number(name) - expected).abs() < 1e-6, "{name}: {}", geometry.0);
        }
        assert_eq!(geometry.at(standing).number("DopplerConeAngle"), 90.0);
    }
}

/// A table of 1,024 pulses at 50 m/s and 1 km, whose squint is a function of the pulse's number. A spotlight's falls
/// by 5e-5 rad with each. Bursts of 16 have a pause of so many intervals between them.
pub fn squinted(squint_rad: impl Fn(f64) -> f64, pause: f64) -> Value {
    let pulse = |i: i32| {
        let time_s = (f64::from(i) + f64::from(i / 16) * pause) / 1000.0;
        let (sin, cos) = squint_rad(f64::from(i - 512)).sin_cos();
        let (z, y) = (DVec3::new(0.6 * cos, sin, -0.8 * cos), DVec3::new(0.8, 0.0, 0.6));
        let (x, north) = (y.cross(z), 50.0 * time_s - 0.05 * (512.0 + 32.0 * pause));
        json!({
            "x": -600, "y": north, "z": 800, "time_s": time_s,
            "xx": x.x, "xy": x.y, "xz": x.z, "yx": y.x, "yy": y.y, "yz": y.z, "zx": z.x, "zy": z.y, "zz": z.z,
        })
    };
    json!({ "points": Vec::from_iter((0..1024).map(pulse)) })
}

fn the_mode_is_judged_from_the_axes() {
    let tops = |i: f64| 1e-4 * (i.rem_euclid(16.0) - 8.0);
    let cases = [
        (squinted(|i| -(5e-5 * i).atan(), 0.0), "SPOTLIGHT"),
        (squinted(|i| -4e-5 * i, 0.0), "DYNAMIC STRIPMAP"),
        (squinted(|_| 0.1, 0.0), "STRIPMAP"),
        (squinted(|i| -1e-5 * i, 0.0), "DYNAMIC STRIPMAP"),
        (squinted(tops, 0.0), "DYNAMIC STRIPMAP"),
        // An aircraft's yaw.
        (squinted(|i| 2e-3 * (i / 30.0).sin(), 0.0), "STRIPMAP"),
        (squinted(tops, 20.0), "DYNAMIC STRIPMAP"),
    ];
    let files = cases.map(|(pulses, mode)| {
        let file = Cphd::of(json!({ "pulses": pulses }));
        assert_eq!(file.xml().at("ModeType").0, mode);
        file
    });
    // The longer name must not move the rows of a checkpoint that has no such mode.
    for pair in files[..4].chunks(2) {
        assert_eq!(pair[0].block("XML").end, pair[1].block("XML").end);
    }
}

fn a_task_that_cphd_cannot_hold_is_refused() {
    let timed = |times: [f64; 2]| -> Value {
        json!({ "points": times.map(|time_s| json!({ "x": -600, "y": time_s, "z": 800, "time_s": time_s })) })
    };
    let origin = json!({ "lat_deg": 0, "lon_deg": 0 });
    let line = |middle, velocity| json!({ "line": { "middle": middle, "velocity_m_per_s": velocity }, "count": 3, "prf_hz": 1 });
    let flown = |middle, velocity| json!({ "origin": origin, "pulses": line(middle, velocity) });
    let mut sunk = flown([-600, 0, 800], [0, 9, 0]);
    sunk["channels"] =
        json!([{ "name": "a" }, { "name": "b", "receiver": { "pulses": line([900, 0, -20], [0, 0, 0]) } }]);
    let cases = [
        (json!({ "pulses": timed([0.0, 1.0]) }), "`origin`", None),
        (json!({ "origin": origin }), "`time_s`", None),
        (json!({ "origin": origin, "pulses": timed([1.0, 0.0]) }), "rising times", None),
        (
            flown([-600, 0, -5], [0, 9, 0]),
            "5.0 m below it. Choose a lower `reference_point`",
            Some([0, 0, -6]),
        ),
        (sunk, r#"channel "b": CPHD needs the receiver above the horizon"#, Some([0, 0, -21])),
        (flown([0, 0, 800], [0, 9, 0]), "straight over", Some([10, 0, 0])),
        (flown([-600, 0, 800], [0, 0, 0]), "it stands still", None),
        (flown([-600, 0, 800], [3, 0, -4]), "along its line of sight", None),
    ];
    for (mut changes, words, cure) in cases {
        let folder = Folder::new();
        folder.write("task.json", task_with(changes.clone()));
        folder.fails("rfpc task.json -o echo.cphd --backend cpu", 2, &["echo.cphd", words]);
        if let Some(point) = cure {
            changes["range"] = json!({ "reference_point": point });
            Cphd::of(changes);
        }
    }
}
