//! The warnings about an amplitude law that was left at its default, and about terrain that is too coarse.

use crate::command::Folder;
use crate::passes::plain;
use crate::suite::Suite;
use crate::terrain::{OVERHEAD, task};
use radiant::DVec3;
use radiant::rfpc::{Amplitude, Noise, Pulse, Radar, Reference, Target, Task};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(terrain_or_noise_with_no_amplitude_law_earns_a_warning);
    suite.plain(the_spacing_that_a_warning_advises_is_fine_enough);
}

/// The warnings of a run, which the dry run must give too, and the dry run's design.
fn warnings(folder: &Folder, task: &Value) -> (Vec<String>, Value) {
    folder.write("task.json", task.to_string());
    let [real, dry] =
        ["", "--dry-run"].map(|flag| folder.json(&format!("rfpc task.json --backend cpu {flag}")));
    assert_eq!(real["warnings"], dry["warnings"]);
    (serde_json::from_value(real["warnings"].clone()).unwrap(), dry["design"].clone())
}

fn terrain_or_noise_with_no_amplitude_law_earns_a_warning() {
    let (folder, terrain) = (plain(), task([-300.0, 0.0, 400.0], json!({"spacing_m": 20})));
    let mut points = terrain.clone();
    points["targets"] = json!([{"points": [{"x": 0, "y": 0, "z": 0}]}]);
    let mut noisy = points.clone();
    noisy["noise"] = json!({"power_w": 1e-20});
    for (mut task, earns_it) in [(terrain, true), (noisy, true), (points, false)] {
        for law in ["field", "power"] {
            task["amplitude"] = law.into();
            assert_eq!(warnings(&folder, &task).0, [""; 0]);
        }
        task.as_object_mut().unwrap().remove("amplitude");
        assert_eq!(warnings(&folder, &task).0.concat().contains(r#"give "amplitude": "field""#), earns_it);
    }

    let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e6, freq_count: 8, power_w: 1.0 };
    let noisy = || {
        let builder = Task::builder(radar, Reference::Range(0.0)).noise(Noise::from_power(1e-20));
        builder.pulses([Pulse::at(OVERHEAD)]).targets([Target::point(DVec3::ZERO, 1.0)])
    };
    assert_eq!(noisy().build().unwrap().warnings().len(), 1);
    assert!(noisy().amplitude(Amplitude::Power).build().unwrap().warnings().is_empty());
}

fn the_spacing_that_a_warning_advises_is_fine_enough() {
    let folder = plain();
    // The resolutions are about 35 m by 19 m, and a fiftieth of that.
    for scale in [1.0, 0.02] {
        let half_m = 100.0 * scale;
        let extent = json!({"x_m": [-half_m, half_m], "y_m": [-half_m, half_m]});
        let mut task = task(OVERHEAD, json!({"spacing_m": 16.0 * scale, "extent": extent}));
        task["radar"]["step_freq_hz"] = (1e5 / scale).into();
        let line = json!({"middle": [-3000, 0, 4000], "velocity_m_per_s": [0, 0.2 / scale, 0]});
        task["pulses"] = json!({"line": line, "count": 32, "prf_hz": 1});
        let (said, design) = warnings(&folder, &task);
        assert!(said.len() == 1 && said[0].contains("scatterers in a resolution cell"), "{said:?}");

        let advised = said[0].split_once("`spacing_m` of ").unwrap().1.split(' ').next().unwrap();
        let spacing_m: f64 = advised.parse().unwrap();
        task["targets"][0]["terrain"]["spacing_m"] = spacing_m.into();
        assert_eq!(warnings(&folder, &task).0, [""; 0]);
        let cell_m2: f64 = ["ground_resolution_m", "azimuth_resolution_m"]
            .map(|key| design[key].as_f64().unwrap())
            .iter()
            .product();
        assert!(advised.len() <= 4 && (4.0..4.9).contains(&(cell_m2 / spacing_m.powi(2))), "{said:?}");
    }
}
