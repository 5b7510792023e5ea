//! Orbits by their altitude. What comes out is measured from the pulses' positions alone.

use crate::platforms::assert_near;
use crate::suite::Suite;
use crate::task_files::{assert_refused, builder, task_with};
use radiant::DVec3;
use radiant::rfpc::{Orbit, Pointing, Pulse, Side, Target, Task};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(an_orbit_passes_the_origin_as_it_was_asked_to);
    suite.plain(an_orbit_stays_a_circle_while_the_earth_turns);
    suite.plain(a_squinted_beam_crosses_its_aim_at_the_middle_pulse);
    suite.plain(an_inclination_that_cannot_see_the_origin_is_refused_with_those_that_can);
    suite.plain(faults_in_an_orbit_by_its_altitude_are_refused);
}

/// WGS 84's semi-axes, gravitational constant and rate of turn.
const AXES_M: DVec3 = DVec3::new(6_378_137.0, 6_378_137.0, 6_356_752.314_245);
const GM: f64 = 3.986_004_418e14;
const SPIN: DVec3 = DVec3::new(0.0, 0.0, 7.292_115e-5);

fn task(lat_deg: f64, pulses: Value) -> radiant::Result<Task> {
    let origin = json!({ "lat_deg": lat_deg, "lon_deg": 140, "height_m": 300 });
    Task::from_json(&task_with(json!({ "origin": origin, "pulses": pulses })), ".")
}

fn three(orbit: &Value) -> Value {
    json!({ "orbit": orbit, "count": 3, "prf_hz": 100 })
}

fn low_orbit() -> Value {
    json!({ "altitude_m": 693e3, "inclination_deg": 98.18, "incidence_deg": 39 })
}

fn with(mut object: Value, key: &str, value: impl Into<Value>) -> Value {
    object[key] = value.into();
    object
}

/// The point of the ellipsoid that has this normal.
fn foot(up: DVec3) -> DVec3 {
    AXES_M * (AXES_M * up).normalize()
}

/// The pulses' positions from the Earth's centre, in axes that have the origin at longitude 0.
fn centred(task: &Task, lat_deg: f64) -> Vec<DVec3> {
    let (sin, cos) = lat_deg.to_radians().sin_cos();
    let (north, up) = (DVec3::new(-sin, 0.0, cos), DVec3::new(cos, 0.0, sin));
    let place = |Pulse { position: p, .. }| foot(up) + DVec3::Y * p.x + north * p.y + up * (p.z + 300.0);
    task.pulses().map(place).collect()
}

fn an_orbit_passes_the_origin_as_it_was_asked_to() {
    let cases = [
        (41.9, 693e3, 98.18, 39.0),
        (-33.0, 233e3, 57.0, 55.0),
        (0.0, 550e3, 10.0, 20.0),
        (78.0, 514e3, 97.44, 25.0),
        (20.0, 2e7, 55.0, 30.0),
    ];
    for (lat_deg, altitude_m, inclination_deg, incidence_deg) in cases {
        for (side, direction) in
            [("right", "ascending"), ("right", "descending"), ("left", "ascending"), ("left", "descending")]
        {
            let orbit = json!({ "altitude_m": altitude_m, "inclination_deg": inclination_deg,
                                "incidence_deg": incidence_deg, "side": side, "direction": direction });
            let task = task(lat_deg, three(&orbit)).unwrap();
            let [first, middle, last] = task.pulses().map(|pulse| pulse.position).collect::<Vec<_>>()[..]
            else {
                panic!()
            };
            let (forward, sight) = ((last - first).normalize(), -middle.normalize());
            assert!(((-sight.z).acos().to_degrees() - incidence_deg).abs() < 1e-7, "{orbit}");
            assert!(forward.dot(sight).abs() < 1e-8, "{orbit}");
            assert_eq!(forward.cross(DVec3::Z).dot(sight) > 0.0, side == "right", "{orbit}");

            let [first, position, last] = centred(&task, lat_deg)[..] else { panic!() };
            let up =
                (0..200).fold(position.normalize(), |up, _| (position - foot(up) + up * 1e7).normalize());
            assert!((position.distance(foot(up)) - altitude_m).abs() < 1e-4, "{orbit}");
            let velocity = (last - first) / 0.02 + SPIN.cross(position);
            assert!((velocity.length() - (GM / position.length()).sqrt()).abs() < 1e-4, "{orbit}");
            let found_deg = position.cross(velocity).normalize().z.acos().to_degrees();
            assert!((found_deg - inclination_deg).abs() < 1e-6, "{orbit}");
            assert_eq!(velocity.z > 0.0, direction == "ascending", "{orbit}");
        }
    }
}

fn an_orbit_stays_a_circle_while_the_earth_turns() {
    let task = task(41.9, json!({ "orbit": low_orbit(), "count": 100, "prf_hz": 0.01 })).unwrap();
    let turned = centred(&task, 41.9)
        .into_iter()
        .zip(0..)
        .map(|(place, i)| place.rotate_z(SPIN.z * 100.0 * f64::from(i)));
    let inertial = Vec::from_iter(turned);
    let (radius_m, normal) = (inertial[0].length(), inertial[0].cross(inertial[1]).normalize());
    for (i, &position) in inertial.iter().enumerate() {
        let angle = (GM / radius_m.powi(3)).sqrt() * 100.0 * i as f64;
        assert_near(position, inertial[0] * angle.cos() + normal.cross(inertial[0]) * angle.sin(), 1e-3);
    }
}

fn a_squinted_beam_crosses_its_aim_at_the_middle_pulse() {
    let far = [3000.0, -20e3, 100.0];
    let cases = [
        (json!({ "stripmap": { "side": "left", "squint_deg": -5 } }), [0.0; 3], -5.0),
        (json!({ "spotlight": { "point": far, "squint_deg": 20 } }), far, 20.0),
        (json!({ "sliding": { "point": far, "speed_ratio": 0.4 } }), far, 0.0),
    ];
    for (pointing, point, squint_deg) in cases {
        let task = task(41.9, with(three(&low_orbit()), "pointing", pointing)).unwrap();
        let [first, middle, last] = task.pulses().collect::<Vec<_>>()[..] else { panic!() };
        let sight = (DVec3::from(point) - middle.position).normalize();
        assert_near(middle.axes.unwrap()[2], sight, 1e-9);
        let squint = (last.position - first.position).normalize().dot(sight).asin();
        assert!((squint.to_degrees() - squint_deg).abs() < 1e-6, "{squint}");
    }

    let orbit = Orbit::circular(693e3, 98.18, Side::Left, 39.0).descending();
    let built =
        builder().origin(41.9, 140.0, 300.0).path(orbit, 3, 100.0).pointing(Pointing::sliding(far, 0.4));
    let orbit = with(with(low_orbit(), "side", "left"), "direction", "descending");
    let read = task(
        41.9,
        with(three(&orbit), "pointing", json!({ "sliding": { "point": far, "speed_ratio": 0.4 } })),
    );
    assert!(built.targets([Target::point(far, 1.0)]).build().unwrap().pulses().eq(read.unwrap().pulses()));
}

fn an_inclination_that_cannot_see_the_origin_is_refused_with_those_that_can() {
    for lat_deg in [60.0, -88.0] {
        let inclined = |deg: f64| task(lat_deg, three(&with(low_orbit(), "inclination_deg", deg)));
        let message = inclined(45.0).err().unwrap().to_string();
        assert!(message.contains("orbit: inclination_deg (45) must be from"), "{message}");
        let [least, most] = message.split(' ').flat_map(str::parse).collect::<Vec<f64>>()[..] else {
            panic!()
        };
        assert!(inclined(least).is_ok() && inclined(most).is_ok(), "{message}");
        assert!(inclined(least - 0.011).is_err() && inclined(most + 0.011).is_err(), "{message}");
    }
}

fn faults_in_an_orbit_by_its_altitude_are_refused() {
    let cases = [
        ("altitude_m", json!(693), "in metres"),
        ("incidence_deg", json!(90), "from 1 to 89"),
        ("incidence_deg", Value::Null, "`incidence_deg`"),
        ("file", json!("orbit.EOF"), "give either `file`"),
        ("start", json!(0), "give them an `epoch`"),
        ("direction", json!("north"), "`ascending`"),
    ];
    for (key, value, words) in cases {
        assert_refused(task(41.9, three(&with(low_orbit(), key, value))), &["orbit", words]);
    }
    let pointed = |stripmap| {
        task(
            41.9,
            with(three(&with(low_orbit(), "side", "left")), "pointing", json!({ "stripmap": stripmap })),
        )
    };
    assert_refused(pointed(json!({ "look_deg": 30 })), &["give both the same"]);
    assert_refused(pointed(json!({ "squint_deg": 80 })), &["never sees", "squint"]);
    assert_refused(Task::from_json(&task_with(json!({ "pulses": three(&low_orbit()) })), "."), &["`origin`"]);
    let dated = task(41.9, with(three(&low_orbit()), "epoch", "2024-03-01T12:00:00")).unwrap();
    assert_eq!(dated.epoch().unwrap(), "2024-03-01T12:00:00Z");
}
