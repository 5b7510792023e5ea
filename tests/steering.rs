//! Sliding spotlights, TOPS, and the beam of a platform that stands still.

use crate::command::Folder;
use crate::platforms::{assert_near, load_on_earth, pulses};
use crate::suite::Suite;
use crate::task_files::{assert_refused, builder, load, relative_error};
use radiant::rfpc::{Antenna, Beam, Line, Method, Options, Pointing, Pulse, Target, simulate};
use radiant::{Backend, DVec3};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_sliding_beam_moves_at_its_share_of_the_platforms_speed);
    suite.plain(tops_sweeps_its_beam_forwards_in_each_burst);
    suite.plain(a_receiver_on_a_path_keeps_to_the_transmitters_bursts);
    suite.both(the_fast_sum_crosses_the_gaps_between_bursts);
    suite.plain(a_spotlight_that_stands_still_has_a_level_x_axis);
    suite.plain(faults_in_a_pointing_are_refused);
}

const SPEED: f64 = 100.0;
const RANGE_M: f64 = 5000.0;

/// Northwards at 100 Hz, and at `RANGE_M` from the origin halfway.
fn flight(count: usize, pointing: Value) -> Value {
    let line = json!({ "middle": [-3000, 0, 4000], "velocity_m_per_s": [0, SPEED, 0] });
    json!({ "line": line, "count": count, "prf_hz": 100, "pointing": pointing })
}

fn tops(steering_deg_per_s: f64, burst_pulses: usize, cycle_s: f64) -> Value {
    json!({ "tops": { "steering_deg_per_s": steering_deg_per_s, "burst_pulses": burst_pulses, "cycle_s": cycle_s } })
}

/// Where the boresight meets z = 0.
fn footprint(pulse: &Pulse) -> DVec3 {
    let boresight = pulse.axes.unwrap()[2];
    pulse.position - boresight * (pulse.position.z / boresight.z)
}

/// The rate of the Doppler centroid between two pulses, times the wavelength.
fn centroid_rate(pair: &[Pulse]) -> f64 {
    2.0 * SPEED * (pair[1].axes.unwrap()[2].y - pair[0].axes.unwrap()[2].y) / 0.01
}

fn a_sliding_beam_moves_at_its_share_of_the_platforms_speed() {
    for ratio in [0.0, 0.25, 0.9] {
        let pulses = pulses(&Folder::new(), flight(201, json!({ "sliding": { "speed_ratio": ratio } })));
        for pulse in &pulses {
            assert_near(footprint(pulse), [0.0, ratio * SPEED * (pulse.time_s.unwrap() - 1.0), 0.0], 1e-9);
        }
        let expected = -2.0 * SPEED * SPEED * (1.0 - ratio) / RANGE_M;
        assert!((centroid_rate(&pulses[100..]) / expected - 1.0).abs() < 1e-6);
    }
}

fn tops_sweeps_its_beam_forwards_in_each_burst() {
    let rad_per_s = 3_f64.to_radians();
    let pulses = pulses(&Folder::new(), flight(63, tops(3.0, 21, 0.7)));
    for (burst, number) in pulses.chunks(21).zip([0.0, 1.0, 2.0]) {
        for (pulse, i) in burst.iter().zip(0..) {
            let time_s = 0.7 * number + f64::from(i) / 100.0;
            assert!((pulse.time_s.unwrap() - time_s).abs() < 1e-15);
            assert_near(pulse.position, [-3000.0, SPEED * (time_s - 0.8), 4000.0], 1e-9);
        }
        assert_near(footprint(&burst[10]), [0.0, SPEED * 0.7 * (number - 1.0), 0.0], 1e-9);
        let speed = (footprint(&burst[20]) - footprint(&burst[0])) / 0.2;
        assert_near(speed, [0.0, SPEED + rad_per_s * RANGE_M, 0.0], 0.01);
        for pair in burst.windows(2) {
            assert!((centroid_rate(pair) / (2.0 * SPEED * rad_per_s) - 1.0).abs() < 2e-5);
        }
    }
    let built = builder().path(Line::centred_on([-3000.0, 0.0, 4000.0], [0.0, SPEED, 0.0]), 63, 100.0);
    let built = built.pointing(Pointing::tops(None, 3.0, 21, 0.7)).targets([Target::point([0.0; 3], 1.0)]);
    assert!(built.build().unwrap().pulses().eq(pulses));
}

fn a_receiver_on_a_path_keeps_to_the_transmitters_bursts() {
    let folder = Folder::new();
    let with_receiver = |sender: Value, pointing: Value| {
        let line = json!({ "start": [0, 0, 900], "velocity_m_per_s": [4, 0, 0] });
        let channel =
            json!({ "name": "far", "receiver": { "pulses": { "line": line, "pointing": pointing } } });
        load(&folder, json!({ "pulses": flight(3, sender), "channels": [channel] }))
    };
    with_receiver(tops(3.0, 2, 0.5), Value::Null).unwrap();
    folder.run("track task.json --channel far");
    assert_eq!(folder.read("track.csv"), b"x,y,z,time_s\n0,0,900,0\n0.04,0,900,0.01\n2,0,900,0.5\n");
    with_receiver(tops(3.0, 2, 0.5), tops(1.0, 2, 0.5)).unwrap();
    assert_refused(with_receiver(tops(3.0, 2, 0.5), tops(3.0, 2, 0.6)), &["pulse 2", "same times"]);
    assert_refused(with_receiver(Value::Null, tops(3.0, 2, 0.5)), &["pulse 2", "same times"]);
}

fn the_fast_sum_crosses_the_gaps_between_bursts(backend: &Backend) {
    let targets =
        (0..400).map(|i| Target::point([f64::from(i % 20) * 3.1, f64::from(i / 20 - 10) * 7.3, 0.0], 1.0));
    let task = builder()
        .path(Line::centred_on([-3000.0, 0.0, 4000.0], [0.0, SPEED, 0.0]), 700, 2000.0)
        .pointing(Pointing::tops(None, 20.0, 150, 0.3))
        .antenna(Antenna::new(Beam::Aperture { length_m: 4.0, height_m: 1.0 }))
        .targets(Vec::from_iter(targets))
        .build()
        .unwrap();
    let [fast, direct] = [Method::Fast, Method::Direct].map(|method| {
        let mut options = Options::default();
        options.method = method;
        simulate(&task, backend, &options).unwrap()
    });
    assert!(fast.chunks(16).zip(direct.chunks(16)).all(|(fast, direct)| relative_error(fast, direct) < 1e-5));
}

fn a_spotlight_that_stands_still_has_a_level_x_axis() {
    let still = |start: [f64; 3], pointing: Value| {
        let line = json!({ "start": start, "velocity_m_per_s": [0, 0, 0] });
        load_on_earth(&Folder::new(), json!({ "line": line, "count": 2, "prf_hz": 1, "pointing": pointing }))
    };
    for (start, level) in
        [([-30.0, 0.0, 40.0], DVec3::Y), ([0.0, -9.0, -1.0], -DVec3::X), ([0.0, 0.0, 5.0], DVec3::X)]
    {
        for pulse in still(start, json!({ "spotlight": {} })).unwrap().pulses() {
            let [x, y, z] = pulse.axes.unwrap();
            assert_near(z, -DVec3::from(start).normalize(), 1e-12);
            assert_near(x, level, 1e-12);
            assert_near(y, z.cross(x), 1e-12);
        }
    }
    for pointing in [json!({ "stripmap": {} }), json!({ "spotlight": { "side": "left" } }), tops(1.0, 1, 1.0)]
    {
        assert_refused(still([-30.0, 0.0, 40.0], pointing), &["`spotlight` pointing with no `side`"]);
    }
    assert_refused(still([0.0; 3], json!({ "spotlight": {} })), &["away from the beam's aim"]);
}

fn faults_in_a_pointing_are_refused() {
    let cases = [
        (json!({ "sliding": { "speed_ratio": 1 } }), "speed_ratio (1) must be from 0 to below 1"),
        (json!({ "sliding": { "speed_ratio": -0.5 } }), "speed_ratio (-0.5)"),
        (json!({ "sliding": { "speed_ratio": 0.5, "side": "left" } }), "other `side`"),
        (json!({ "sliding": { "speed_ratio": 0.5, "squint_deg": 5 } }), "the path itself sets the squint"),
        (tops(3.0, 0, 1.0), "burst_pulses must be at least 1"),
        (tops(3.0, 50, 0.4), "prf_hz = 0.5"),
        (tops(200.0, 101, 2.0), "100.0 degrees from broadside"),
    ];
    for (pointing, words) in cases {
        assert_refused(load_on_earth(&Folder::new(), flight(9, pointing)), &[words]);
    }
    load_on_earth(&Folder::new(), flight(9, tops(3.0, 50, 0.5))).unwrap();
}
