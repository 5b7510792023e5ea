//! Classes of surface in several polarisations, and how they meet a task's channels.

use crate::suite::Suite;
use crate::task_files::{assert_refused, builder, task_with};
use radiant::Backend;
use radiant::rfpc::{
    Amplitude, Backscatter, Channel, Options, Polarisation, Pulse, Radar, Reference, Target, Task, simulate,
};
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.plain(a_class_that_is_not_meant_for_a_channel_earns_a_warning);
    suite.both(x_band_presets_give_their_models_sigma0);
    suite.plain(the_sea_has_no_cross_polarisation);
    suite.plain(faults_in_a_polarimetric_class_are_refused);
}

const SIX: [f64; 6] = [-10.0, 0.0, 0.0, 0.0, 0.0, 0.0];

/// A task at L band with this class, and a channel in each polarisation.
fn task(class: &Value, polarisations: &[&str]) -> radiant::Result<Task> {
    let channels =
        Vec::from_iter(polarisations.iter().map(|name| json!({ "name": name, "polarisation": name })));
    let channels = (!channels.is_empty()).then_some(channels);
    Task::from_json(&task_with(json!({ "classes": { "1": class }, "channels": channels })), ".")
}

fn a_class_that_is_not_meant_for_a_channel_earns_a_warning() {
    let preset = |polarisation| json!({ "preset": "grass", "band": "L", "polarisation": polarisation });
    let cases: [(Value, &[&str], Option<&str>); 9] = [
        (preset("VV"), &["VV"], None),
        (preset("VH"), &["HV", "VH"], None),
        (
            preset("VV"),
            &["HH"],
            Some("classes.1: the preset is for VV, and gives that sigma0 to the channels in HH;"),
        ),
        (json!({ "preset": "grass", "band": "L" }), &["HH", "VH", "VV"], None),
        (json!(SIX), &["HH"], None),
        (json!(SIX), &["HV", "VH"], None),
        (json!(SIX), &["VV", "HH"], Some("classes.1: it gives the same sigma0 to the channels in HH and VV")),
        (json!([0, 0, 0, 0, 0, 0]), &["VV", "HH"], None),
        (json!({ "HH": SIX, "HV": SIX, "VV": SIX }), &["VV", "HH"], None),
    ];
    for (class, polarisations, expected) in cases {
        let warnings = task(&class, polarisations).unwrap().warnings().concat();
        assert!(
            expected.map_or(warnings.is_empty(), |words| warnings.contains(words)),
            "{class}: {warnings}"
        );
    }
}

fn x_band_presets_give_their_models_sigma0(backend: &Backend) {
    // The models' values at 9.5 GHz and 60 degrees of incidence.
    for (preset, polarisation, expected_db) in
        [("soil", "HV", -24.7), ("sea_state_3", "HH", -31.7), ("sea_state_3", "VV", -26.1)]
    {
        let power = |target: Target| {
            let radar = Radar { start_freq_hz: 9.5e9, step_freq_hz: 1e6, freq_count: 1, power_w: 1.0 };
            let task = Task::builder(radar, Reference::Range(0.0))
                .amplitude(Amplitude::Field)
                .pulses([Pulse::at([100.0 * 3_f64.sqrt(), 0.0, 100.0])])
                .preset(1, preset, "X", polarisation)
                .targets([target]);
            let task = task.build().unwrap();
            assert!(task.warnings().is_empty());
            simulate(&task, backend, &Options::default()).unwrap()[0].norm_sqr()
        };
        let sigma0 =
            power(Target::surface([0.0; 3], [0.0, 0.0, 1.0], 1, 1.0)) / power(Target::point([0.0; 3], 1.0));
        assert!((10.0 * sigma0.log10() - expected_db).abs() < 0.2, "{preset} {polarisation}: {sigma0}");
    }
}

fn the_sea_has_no_cross_polarisation() {
    let sea = json!({ "preset": "sea_state_3", "band": "X" });
    assert!(task(&sea, &["HH", "VV"]).unwrap().warnings().concat().contains("is for X band"));
    assert_refused(task(&sea, &["HH", "VH"]), &["classes.1", "has no HV"]);
    let crossed = json!({ "preset": "sea_state_3", "band": "X", "polarisation": "HV" });
    assert_refused(task(&crossed, &[]), &["sea_state_3", "`HV` must be one of HH, VV"]);
}

fn faults_in_a_polarimetric_class_are_refused() {
    let cases = [
        (json!({ "HH": SIX, "HV": SIX, "VV": SIX, "hh_vv_correlation": 1.2 }), "(1.2) must be from 0 to 1"),
        (json!({ "preset": "grass", "band": "L", "hh_vv_correlation": -0.1 }), "must be from 0 to 1"),
        (json!({ "preset": "grass", "band": "L", "hh_vv_phase_deg": 400 }), "from -360 to 360"),
        (json!({ "HH": SIX, "VV": SIX }), "all of `HH`, `HV` and `VV`"),
        (json!({ "preset": "grass" }), "with its `band`"),
        (json!({ "preset": "grass", "band": "L", "HV": SIX }), "give either"),
        (json!({ "HH": SIX, "HV": [1, 2], "VV": SIX }), "classes.1.HV"),
        (
            json!({ "preset": "grass", "band": "L", "polarisation": "VV", "hh_vv_correlation": 1 }),
            "leave out `polarisation`",
        ),
    ];
    for (class, words) in cases {
        assert_refused(task(&class, &["VV"]), &["classes.1", words]);
    }
    assert_refused(
        task(&json!({ "preset": "grass", "band": "L" }), &[]),
        &["classes.1", "every channel needs"],
    );

    let build = |backscatter| {
        let channel = Channel::new("one").with_polarisation(Polarisation::HV);
        let facet = Target::surface([0.0; 3], [0.0, 0.0, 1.0], 1, 1.0);
        builder().channel(channel).targets([facet]).polarimetric_class(1, backscatter).build()
    };
    build(Backscatter::preset("grass", "L").with_hh_vv(1.0, 180.0)).unwrap();
    assert_refused(build(Backscatter::new(SIX, SIX, SIX).with_hh_vv(f64::NAN, 0.0)), &["hh_vv_correlation"]);
    assert_refused(build(Backscatter::new(SIX, [f64::NAN; 6], SIX)), &["HV", "finite"]);
}
