//! Generated tracks and their pointing.

use crate::command::Folder;
use crate::suite::Suite;
use crate::task_files::{assert_refused, load};
use radiant::DVec3;
use radiant::rfpc::Pulse;
use serde_json::{Value, json};
use std::ops::RangeInclusive;

pub fn register(suite: &mut Suite) {
    suite.plain(a_stripmap_beam_keeps_its_side_look_and_squint);
    suite.plain(a_spotlight_follows_its_point_around_a_circle);
    suite.plain(a_vector_that_is_left_out_is_recovered);
    suite.plain(an_orbit_file_is_flown_where_the_beam_crosses_the_origin);
    suite.plain(faults_in_an_orbit_are_refused);
    suite.plain(a_written_track_reads_back_to_the_same_pulses);
}

pub fn pulses(folder: &Folder, pulses: Value) -> Vec<Pulse> {
    load_on_earth(folder, pulses).unwrap().pulses().collect()
}

/// At latitude and longitude 0, east, north and up are Earth-fixed y, z and x.
pub fn load_on_earth(folder: &Folder, pulses: Value) -> radiant::Result<radiant::rfpc::Task> {
    load(folder, json!({ "pulses": pulses, "origin": { "lat_deg": 0, "lon_deg": 0 } }))
}

pub fn local(ecef: DVec3) -> DVec3 {
    DVec3::new(ecef.y, ecef.z, ecef.x - 6_378_137.0)
}

#[track_caller]
pub fn assert_near(found: DVec3, expected: impl Into<DVec3>, tolerance: f64) {
    let expected = expected.into();
    assert!(found.distance(expected) < tolerance, "{found} is not {expected}");
}

/// A satellite 700 km up that crosses the equator northwards, 400 km west of the origin, at time 100.
pub fn satellite(time_s: f64) -> [DVec3; 2] {
    let position = |time_s: f64| {
        let (along, turn) = (1.06e-3 * (time_s - 100.0), -0.063 - 7.292e-5 * (time_s - 100.0));
        let (sin_tilt, cos_tilt) = 98_f64.to_radians().sin_cos();
        7_078_137.0 * DVec3::new(along.cos(), along.sin() * cos_tilt, along.sin() * sin_tilt).rotate_z(turn)
    };
    [position(time_s), (position(time_s + 0.01) - position(time_s - 0.01)) / 0.02]
}

pub fn utc(time_s: u32) -> String {
    format!("2024-02-29T23:{:02}:{:02}.000000", time_s / 60, time_s % 60)
}

/// Vectors every ten seconds, as ESA writes them.
pub fn eof(times_s: RangeInclusive<u32>) -> String {
    let vectors = times_s.step_by(10).map(|time_s| {
        let numbers = satellite(time_s.into()).map(|vector| vector.to_array());
        let fields = ["X", "Y", "Z", "VX", "VY", "VZ"].into_iter().zip(numbers.as_flattened());
        let fields: String =
            fields.map(|(tag, number)| format!("<{tag} unit=\"m\">{number:+.6}</{tag}>\n")).collect();
        format!("<OSV><TAI>TAI={}</TAI><UTC>UTC={}</UTC>\n{fields}</OSV>", utc(time_s + 37), utc(time_s))
    });
    let vectors: String = vectors.collect();
    format!(
        "<?xml version=\"1.0\" ?><File><Ref_Frame>EARTH_FIXED</Ref_Frame><List_of_OSVs>{vectors}</List_of_OSVs></File>"
    )
}

fn a_stripmap_beam_keeps_its_side_look_and_squint() {
    let line = json!({ "middle": [-300, 0, 400], "velocity_m_per_s": [0, 50, 0] });
    let (sin, cos) = 10_f64.to_radians().sin_cos();
    let cases = [
        (json!({}), [0.6, 0.0, -0.8]),
        (json!({ "look_deg": 90 }), [1.0, 0.0, 0.0]),
        (
            json!({ "side": "left", "look_deg": 30, "squint_deg": 10 }),
            [-0.5 * cos, sin, -0.75_f64.sqrt() * cos],
        ),
    ];
    for (stripmap, boresight) in cases {
        let entry = json!({ "line": line, "count": 3, "prf_hz": 10, "pointing": { "stripmap": stripmap } });
        for (pulse, i) in pulses(&Folder::new(), entry).into_iter().zip([0.0, 1.0, 2.0]) {
            let [x, y, z] = pulse.axes.unwrap();
            assert_eq!(pulse.time_s, Some(i / 10.0));
            assert_near(pulse.position, [-300.0, 5.0 * i - 5.0, 400.0], 1e-12);
            assert_near(z, boresight, 1e-12);
            assert_near(x, DVec3::Y.reject_from(z).normalize(), 1e-12);
            assert_near(y, z.cross(x), 1e-12);
        }
    }
    let left =
        json!({ "line": line, "count": 3, "prf_hz": 10, "pointing": { "stripmap": { "side": "left" } } });
    assert_refused(load_on_earth(&Folder::new(), left), &["pointing", "other `side`"]);
}

fn a_spotlight_follows_its_point_around_a_circle() {
    let speed = 50.0 * std::f64::consts::PI;
    let circle = json!({ "centre": [1, 2, 30], "radius_m": 100, "speed_m_per_s": speed, "start_deg": 90, "clockwise": true });
    let entry = json!({ "circle": circle, "count": 3, "prf_hz": 1, "pointing": { "spotlight": { "point": [5, 6, 7] } } });
    let positions = [[1.0, 102.0, 30.0], [101.0, 2.0, 30.0], [1.0, -98.0, 30.0]];
    for (pulse, position) in pulses(&Folder::new(), entry).into_iter().zip(positions) {
        assert_near(pulse.position, position, 1e-9);
        assert_near(pulse.axes.unwrap()[2], (DVec3::new(5.0, 6.0, 7.0) - pulse.position).normalize(), 1e-12);
    }
}

fn a_vector_that_is_left_out_is_recovered() {
    // Many vectors a minute apart, and a few with velocities; all rounded to a millimetre.
    for (count, step_s, header) in [(12, 60.0, "time_s,x,y,z"), (4, 30.0, "time_s,x,y,z,vx,vy,vz")] {
        for left_out in 1..count - 1 {
            let rows = (0..count).rev().filter(|&i| i != left_out).map(|i| {
                let [position, velocity] = satellite(f64::from(i) * step_s);
                let velocity = if count == 4 {
                    format!(",{},{},{}", velocity.x, velocity.y, velocity.z)
                } else {
                    "".into()
                };
                format!(
                    "\n{},{:.3},{:.3},{:.3}{velocity}",
                    f64::from(i) * step_s,
                    position.x,
                    position.y,
                    position.z
                )
            });
            let folder = Folder::new();
            folder.write("orbit.csv", header.to_owned() + &rows.collect::<String>());
            let time_s = f64::from(left_out) * step_s;
            let entry = json!({ "orbit": { "file": "orbit.csv", "start": time_s }, "count": 1, "prf_hz": 1 });
            assert_near(pulses(&folder, entry)[0].position, local(satellite(time_s)[0]), 0.01);
        }
    }
}

fn an_orbit_file_is_flown_where_the_beam_crosses_the_origin() {
    let folder = Folder::new();
    folder.write("orbit.EOF", eof(0..=200));
    for start in ["2024-02-29T23:01:03.25", "2024/02/29 23:01:03.25 UTC", "2024-03-01T00:01:03.25+01:00"] {
        let entry = json!({ "orbit": { "file": "orbit.EOF", "start": start }, "count": 2, "prf_hz": 0.5 });
        assert_near(pulses(&folder, entry)[1].position, local(satellite(65.25)[0]), 1e-4);
    }
    for (mode, squint_deg) in [("stripmap", 0.0), ("stripmap", -5.0), ("spotlight", 20.0)] {
        let pointing = json!({ mode: { "side": "right", "squint_deg": squint_deg } });
        let entry =
            json!({ "orbit": { "file": "orbit.EOF" }, "count": 3, "prf_hz": 100, "pointing": pointing });
        let [first, middle, last] = pulses(&folder, entry)[..] else { panic!() };
        let sight = -middle.position.normalize();
        assert_near(middle.axes.unwrap()[2], sight, 1e-9);
        let squint = (last.position - first.position).normalize().dot(sight).asin();
        assert!((squint.to_degrees() - squint_deg).abs() < 1e-6, "{squint}");
    }
}

fn faults_in_an_orbit_are_refused() {
    let folder = Folder::new();
    folder.write("short.EOF", eof(0..=70));
    folder.write("cut.EOF", eof(0..=200).replace("</List_of_OSVs></File>", ""));
    folder.write("stars.EOF", eof(0..=200).replace("EARTH_FIXED", "BAR_MEAN_2000"));
    folder.write("km.csv", "time_s,x,y,z\n0,7078,0,0");
    folder.write("dates.csv", "time,x,y,z\n01/02/2024 10:00,7078000,0,0");
    let cases: [(Value, &[&str]); 7] = [
        (
            json!({ "file": "short.EOF", "start": utc(69) }),
            &["23:01:09.000000Z to", "23:01:11.0", "23:00:00.0", "23:01:10.0"],
        ),
        (json!({ "file": "short.EOF" }), &["covers 2024-02-29T23:00:00", "does not pass"]),
        (json!({ "file": "short.EOF", "start": 5 }), &["start", "has dates"]),
        (json!({ "file": "cut.EOF" }), &["cut.EOF", "cut short"]),
        (json!({ "file": "stars.EOF" }), &["BAR_MEAN_2000", "EARTH_FIXED"]),
        (json!({ "file": "km.csv" }), &["km.csv", "inside the Earth"]),
        (json!({ "file": "dates.csv" }), &["dates.csv: line 2", "01/02/2024"]),
    ];
    for (orbit, words) in cases {
        assert_refused(load_on_earth(&folder, json!({ "orbit": orbit, "count": 3, "prf_hz": 1 })), words);
    }
    folder.write("whole.EOF", eof(0..=200));
    let left = json!({ "stripmap": { "side": "left" } });
    let entry = json!({ "orbit": { "file": "whole.EOF" }, "count": 3, "prf_hz": 1, "pointing": left });
    assert_refused(load_on_earth(&folder, entry), &["other `side`"]);
    let entry = json!({ "orbit": { "file": "short.EOF" }, "count": 3, "prf_hz": 1 });
    assert_refused(load(&folder, json!({ "pulses": entry })), &["`origin`"]);

    folder.write("sparse.csv", "time_s,x,y,z\n0,0,0,900\n1,100,0,900\n2,200,50,900\n3,300,0,900");
    let entry =
        json!({ "orbit": { "file": "sparse.csv", "frame": "local", "start": 0 }, "count": 3, "prf_hz": 1 });
    assert!(load_on_earth(&folder, entry).unwrap().warnings().concat().contains("may be off by"));
}

fn a_written_track_reads_back_to_the_same_pulses() {
    let folder = Folder::new();
    folder.write("orbit.EOF", eof(0..=200));
    let entry =
        json!({ "orbit": { "file": "orbit.EOF" }, "count": 9, "prf_hz": 7, "pointing": { "stripmap": {} } });
    let generated = pulses(&folder, entry);
    assert!(folder.json("track task.json")["epoch"].as_str().unwrap().starts_with("2024-02-29T23:01"));
    assert_eq!(pulses(&folder, json!({ "file": "track.csv" })), generated);
    folder.fails("track task.json -o track.csv", 2, &["the task reads this file"]);
}
