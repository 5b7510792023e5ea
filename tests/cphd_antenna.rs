//! CPHD's Antenna block must give back the gains that are in the samples.

use crate::command::Folder;
use crate::cphd::squinted;
use crate::cphd_file::{Cphd, Vector, Xml, earth_fixed};
use crate::suite::Suite;
use crate::task_files::task_with;
use radiant::DVec3;
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.plain(the_block_gives_the_gain_of_an_aperture_and_a_sinc);
    suite.plain(the_block_gives_the_gain_of_tables_that_squint);
    suite.plain(vectors_have_their_own_axes_where_the_beam_jumps);
    suite.plain(a_pattern_states_where_it_holds);
    suite.plain(only_a_task_with_an_antenna_has_the_block);
}

const TARGET: [f64; 3] = [30.0, 4.0, 0.0];

/// One target of 1 m^2, lit by 1 W at a wavelength of 3 cm.
fn task(mut changes: Value) -> Value {
    changes["origin"] = json!({ "lat_deg": 0, "lon_deg": 0 });
    changes["radar"] =
        json!({ "start_freq_hz": 299_792_458.0 / 0.03 - 5e3, "step_freq_hz": 1e4, "freq_count": 2 });
    changes["amplitude"] = json!("field");
    changes["targets"] =
        json!([{ "points": [{ "x": TARGET[0], "y": TARGET[1], "z": TARGET[2], "rcs_m2": 1 }] }]);
    changes
}

fn stripmap(middle: [f64; 3], speed: f64, prf_hz: f64) -> Value {
    let line = json!({ "middle": middle, "velocity_m_per_s": [0, speed, 0] });
    json!({ "line": line, "count": 41, "prf_hz": prf_hz, "pointing": { "stripmap": {} } })
}

/// The one-way gain towards the target of a vector's `Tx` or `Rcv`, as a reader of the file finds it.
fn gain_db(xml: Xml, channel: &str, vector: &Vector, side: &str) -> f64 {
    let id = |kind: &str| xml.with_id("Parameters", channel).at(&format!("{side}{kind}Id")).0;
    let frame = xml.with_id("AntCoordFrame", xml.with_id("AntPhaseCenter", id("APC")).at("ACFId").0);
    let (pattern, time_s) = (xml.with_id("AntPattern", id("APAT")), vector.number(&format!("{side}Time")));
    let sight = (earth_fixed(TARGET) - vector.xyz(&format!("{side}Pos"))).normalize();
    let cosines = [("X", 0), ("Y", 1)].map(|(name, i)| match frame.all("UseACFPVP").is_empty() {
        true => {
            let axis =
                ["X", "Y", "Z"].map(|part| frame.at(&format!("{name}AxisPoly/{part}")).value(&[time_s]));
            sight.dot(DVec3::from(axis)) - pattern.at(&format!("DC{name}Poly")).value(&[time_s])
        }
        false => {
            sight.dot(vector.xyz(&format!("{side}AC{name}"))) - vector.words::<2>(&format!("{side}EB"))[i]
        }
    });
    pattern.number("GainZero")
        + ["Array/GainPoly", "Element/GainPoly"].map(|at| pattern.at(at).value(&cosines)).iter().sum::<f64>()
}

/// Holds the two gains against the radar equation at every pulse, and returns how far their sum varies.
#[track_caller]
fn assert_has_gains(file: &Cphd, channel: &str, within_db: f64) -> f64 {
    let gains_db = file.vectors(channel).into_iter().map(|vector| {
        let ranges_m2: f64 =
            ["TxPos", "RcvPos"].map(|name| vector.xyz(name).distance(earth_fixed(TARGET))).iter().product();
        let power = vector.samples().next().unwrap().1.norm_sqr();
        let found_db = 10.0 * (power * (4.0 * PI).powi(3) * (ranges_m2 / 0.03).powi(2)).log10();
        let stated_db =
            gain_db(file.xml(), channel, &vector, "Tx") + gain_db(file.xml(), channel, &vector, "Rcv");
        assert!((found_db - stated_db).abs() < within_db, "{channel}: {stated_db} dB for {found_db}");
        found_db
    });
    let [low, high] = gains_db.fold([f64::MAX, f64::MIN], |[low, high], db| [low.min(db), high.max(db)]);
    high - low
}

/// From orbit, the receiver moves by 35 m while a pulse is in flight, which would be worth 0.4 dB at the edge.
fn the_block_gives_the_gain_of_an_aperture_and_a_sinc() {
    let mut spotlight = stripmap([-3e5, 9e4, 5e5], -7400.0, 100.0);
    spotlight["pointing"] = json!({ "spotlight": { "point": [900, 1500, 0] } });
    for timing in ["stop-and-go", "continuous"] {
        let sinc = json!({ "sinc": { "max_gain_db": 30, "weight": 200 } });
        let file = Cphd::of(task(json!({
            "timing": timing,
            "antenna": { "aperture": { "length_m": 10, "height_m": 2 } },
            "pulses": stripmap([-4e5, 0.0, 6e5], 7500.0, 100.0),
            "channels": [
                { "name": "own" },
                { "name": "aside", "receiver": { "offset_m": [50, 200, 0] } },
                { "name": "other", "receiver": { "pulses": spotlight, "antenna": sinc } },
            ],
        })));
        assert!(file.xml().all("UseACFPVP").is_empty());
        for channel in ["own", "aside", "other"] {
            assert!(assert_has_gains(&file, channel, 0.04) > 8.0);
        }
        let centre = file.xml().with_id("AntPhaseCenter", "Rcv2").at("APCXYZ");
        assert!(
            DVec3::from(["X", "Y", "Z"].map(|name| centre.number(name)))
                .distance(DVec3::new(50.0, 200.0, 0.0))
                < 1e-9
        );
    }
}

fn the_block_gives_the_gain_of_tables_that_squint() {
    let folder = Folder::new();
    for (name, peak_deg, peak) in [("tx.csv", [1.0, 0.0], 300.0), ("rx.csv", [0.0, -2.0], 100.0)] {
        let rows = (0..41 * 181).map(|i| {
            let (theta, phi) = (f64::from(i / 181) / 4.0, f64::from(i % 181) * 2.0);
            let [x, y] =
                [theta * phi.to_radians().cos() - peak_deg[0], theta * phi.to_radians().sin() - peak_deg[1]];
            format!("{theta},{phi},{}\n", peak * (-(x * x + 0.3 * x * y + 0.5 * y * y) / 12.0).exp())
        });
        folder.write(name, format!("theta_deg,phi_deg,gain\n{}", rows.collect::<String>()));
    }
    let changes = json!({
        "antenna": { "tx": "tx.csv", "rx": "rx.csv" },
        "pulses": stripmap([-600.0, 0.0, 800.0], 50.0, 20.0),
        "channels": [{ "name": "own" }, { "name": "aside", "receiver": { "offset_m": [2, 0, 0] } }],
    });
    folder.write("task.json", task_with(task(changes)));
    let file = Cphd::in_folder(&folder);
    assert!(assert_has_gains(&file, "own", 0.03) > 5.0 && assert_has_gains(&file, "aside", 0.03) > 5.0);
    let pattern = file.xml().with_id("AntPattern", "Tx");
    assert!((pattern.at("DCXPoly").value(&[0.0]) - 1f64.to_radians().sin()).abs() < 1e-9);
    assert!((pattern.number("GainZero") - 10.0 * 300f64.log10()).abs() < 1e-6);
}

/// The table's axes are left-handed, and the transmitter has the same gain everywhere.
fn vectors_have_their_own_axes_where_the_beam_jumps() {
    let mut pulses = squinted(|i| 2e-3 * (i.rem_euclid(16.0) - 8.0), 5.0);
    for pulse in pulses["points"].as_array_mut().unwrap() {
        ["yx", "yz"].into_iter().for_each(|name| pulse[name] = json!(-pulse[name].as_f64().unwrap()));
    }
    let antenna = json!({ "aperture": { "length_m": 0.3, "height_m": 0.2 } });
    let file = Cphd::of(task(
        json!({ "pulses": pulses, "channels": [{ "name": "a", "receiver": { "antenna": antenna } }] }),
    ));
    assert_eq!(file.xml().all("UseACFPVP").len(), 2);
    assert!(assert_has_gains(&file, "a", 0.02) > 3.0);
}

/// A uniformly lit aperture of 100 wavelengths is 10 dB down at a sine of 0.00738.
fn a_pattern_states_where_it_holds() {
    let antenna = json!({ "aperture": { "length_m": 3, "height_m": 0.3 }, "cutoff_db": -6 });
    let pulses = stripmap([-600.0, 0.0, 800.0], 50.0, 100.0);
    let file = Cphd::of(task(json!({ "antenna": antenna, "pulses": pulses, "channels": [{ "name": "a" }] })));
    let limits = file.xml().at("ProductInfo/Parameter").0;
    let numbers: Vec<f64> = limits.split(' ').filter_map(|word| word.parse().ok()).collect();
    assert!(numbers.len() == 7 && numbers[0] <= 0.01, "{limits}");
    for (found, expected) in numbers[1..].iter().zip([-10.0, -0.00738, 0.00738, -0.0738, 0.0738, -6.0]) {
        assert!((found / expected - 1.0).abs() < 0.012, "{limits}");
    }
}

fn only_a_task_with_an_antenna_has_the_block() {
    let antenna = json!({ "aperture": { "length_m": 1, "height_m": 0.3 } });
    let cases = [
        (json!({ "antenna": antenna }), true),
        (json!({ "antenna": antenna, "timing": "continuous" }), true),
        (json!({ "antenna": antenna, "channels": [{ "name": "a" }] }), true),
        (json!({ "channels": [{ "name": "a" }] }), false),
    ];
    for (mut changes, has_block) in cases {
        changes["pulses"] = stripmap([-600.0, 0.0, 800.0], 50.0, 100.0);
        assert_eq!(Cphd::of(task(changes)).xml().0.contains("<Antenna>"), has_block);
    }
}
