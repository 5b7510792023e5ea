//! Scenes of two dimensions against published cases and closed forms.

use crate::suite::Suite;
use radiant::Backend;
use radiant::heat::{Conduction, Figures, Scene};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(iso_10211_case_1);
    suite.both(iso_10211_case_2);
    suite.both(nafems_t3);
    suite.both(scaling_every_coefficient_changes_no_temperature);
    suite.both(a_layered_wall_is_exact_and_has_no_psi);
    suite.both(a_flux_and_a_source_give_the_parabola);
    suite.both(curved_and_slanting_surfaces_have_their_true_size);
    suite.both(steps_are_of_second_order_and_stable_at_any_length);
    suite.both(a_sealed_body_stores_what_it_is_given);
    suite.both(a_step_takes_in_all_of_a_change_however_short);
    suite.plain(times_outside_the_run_earn_a_warning);
    suite.both(where_nothing_flows_nothing_fails);
    suite.plain(a_sharp_wedge_is_solved_to_its_tip);
}

pub fn example(name: &str) -> Value {
    let path = format!("{}/examples/heat/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

pub fn scene(file: &Value) -> Scene {
    Scene::parse(&file.to_string()).unwrap()
}

pub fn steady(file: &Value, backend: &Backend) -> Figures {
    let figures = Conduction::steady(&scene(file), backend, None).unwrap().figures();
    let flows = || figures.heat_flow_w_per_m.values().chain(figures.heat_flow_w.values());
    assert!(flows().sum::<f64>().abs() <= 1e-5 * flows().fold(0.0, |a, b| b.abs().max(a)), "{figures:?}");
    figures
}

pub fn transient(file: &Value, backend: &Backend) -> Figures {
    let mut conduction = Conduction::transient(&scene(file), backend).unwrap();
    while conduction.step().unwrap() {}
    let figures = conduction.figures();
    assert!(figures.imbalance <= 1e-5, "{figures:?}");
    figures
}

#[track_caller]
pub fn near(found: f64, expected: f64, tolerance: f64) {
    assert!((found - expected).abs() <= tolerance, "{found} is not within {tolerance} of {expected}");
}

fn iso_10211_case_1(backend: &Backend) {
    const PUBLISHED: [[f64; 4]; 7] = [
        [9.7, 13.4, 14.7, 15.1],
        [5.3, 8.6, 10.3, 10.8],
        [3.2, 5.6, 7.0, 7.5],
        [2.0, 3.6, 4.7, 5.0],
        [1.3, 2.3, 3.0, 3.2],
        [0.7, 1.4, 1.8, 1.9],
        [0.3, 0.6, 0.8, 0.9],
    ];
    let probes = steady(&example("iso-10211-1"), backend).probes;
    assert_eq!(probes.len(), 28);
    probes
        .values()
        .zip(PUBLISHED.as_flattened())
        .for_each(|(&found, &published)| near(found, published, 0.1));
}

fn iso_10211_case_2(backend: &Backend) {
    let figures = steady(&example("iso-10211-2"), backend);
    for (name, published) in "ABCDEFGHI".chars().zip([7.1, 0.8, 7.9, 6.3, 0.8, 16.4, 16.3, 16.8, 18.3]) {
        near(figures.probes[&name.to_string()], published, 0.1);
    }
    near(figures.heat_flow_w_per_m["bottom"], 9.5, 0.1);

    let bridge = figures.bridge.unwrap();
    let u_value = 1.0 / (0.11 + 0.0015 / 230.0 + 0.04 / 0.029 + 0.006 / 1.15 + 0.06);
    near(bridge.u_w_per_m2_k["roof"], u_value, 1e-9);
    near(bridge.l2d_w_per_m_k, 9.5 / 20.0, 0.005);
    near(bridge.psi_w_per_m_k.unwrap(), 9.5 / 20.0 - 0.5 * u_value, 0.005);
    near(bridge.lowest_surface, 16.8, 0.1);
    near(bridge.f_rsi, 16.8 / 20.0, 0.005);
    assert!(bridge.lowest_surface_at_m[0] < 0.002 && bridge.lowest_surface_at_m[1] == 0.0);
}

fn nafems_t3(backend: &Backend) {
    near(transient(&example("nafems-t3"), backend).probes["B"], 36.6, 0.05);
}

fn scaling_every_coefficient_changes_no_temperature(backend: &Backend) {
    let mut file = example("iso-10211-2");
    let before = steady(&file, backend);
    let scale = |value: &mut Value, factor: f64| *value = json!(value.as_f64().unwrap() * factor);
    file["materials"].as_object_mut().unwrap().values_mut().for_each(|m| scale(&mut m["conductivity"], 1e-8));
    file["edges"].as_object_mut().unwrap().values_mut().for_each(|edge| scale(&mut edge["resistance"], 1e8));
    let after = steady(&file, backend);
    before.probes.iter().for_each(|(name, &degrees)| near(after.probes[name], degrees, 1e-6));
    near(1e8 * after.heat_flow_w_per_m["top"], before.heat_flow_w_per_m["top"], 1e-6);
}

/// The wall is drawn between two shapes of air.
fn a_layered_wall_is_exact_and_has_no_psi(backend: &Backend) {
    let file = json!({
        "size_m": [0.5, 0.1234], "cell_m": 0.01,
        "materials": { "brick": { "conductivity": 0.8 }, "wool": { "conductivity": 0.04 } }, "background": "brick",
        "shapes": [
            { "name": "in", "rect": [0, 0, 0.1, 1], "ambient": 20, "resistance": 0.13 },
            { "name": "out", "rect": [0.4, 0, 0.5, 1], "ambient": -10, "h": 25 },
            { "rect": [0.3, 0, 0.4, 1], "material": "wool" },
        ],
        "probes": { "surface": [0.1, 0], "brick": [0.2137, 0.05], "joint": [0.3, 0.1234], "air": [0.05, 0.1] },
        "bridge": { "flanks": { "a": { "y": 0.1, "length_m": 0.1 }, "b": { "y": 0, "length_m": 0.0234 } } },
    });
    let (figures, u_value) = (steady(&file, backend), 1.0 / (0.13 + 0.25 + 2.5 + 0.04));
    for (probe, resistance) in
        [("air", 0.0), ("surface", 0.13), ("brick", 0.13 + 0.1137 / 0.8), ("joint", 0.38)]
    {
        near(figures.probes[probe], 20.0 - 30.0 * u_value * resistance, 2e-5);
    }
    near(figures.heat_flow_w_per_m["out"], -30.0 * u_value * 0.1234, 1e-5);
    let bridge = figures.bridge.unwrap();
    near(bridge.u_w_per_m2_k["a"], u_value, 1e-9);
    near(bridge.psi_w_per_m_k.unwrap(), 0.0, 1e-7);
    near(bridge.f_rsi, 1.0 - 0.13 * u_value, 1e-6);
}

fn a_flux_and_a_source_give_the_parabola(backend: &Backend) {
    let file = json!({
        "size_m": [0.3, 1], "cell_m": 0.005, "materials": { "m": { "conductivity": 2 } },
        "shapes": [{ "name": "slab", "rect": [0, 0, 0.3, 1], "material": "m", "source_w_per_m3": 400 }],
        "edges": { "bottom": { "flux_w_per_m2": 50 }, "top": { "temperature": 5 } },
        "probes": { "base": [0.1, 0], "middle": [0.3, 0.5], "top": [0, 1] },
    });
    let figures =
        Conduction::steady(&scene(&file).with_accuracy(1e-4).unwrap(), backend, None).unwrap().figures();
    for (probe, y) in [("base", 0.0), ("middle", 0.5), ("top", 1.0)] {
        near(figures.probes[probe], 5.0 + 25.0 * (1.0 - y) + 100.0 * (1.0 - y * y), 1e-3);
    }
    for (name, flow) in [("slab", 120.0), ("bottom", 15.0), ("top", -135.0), ("left", 0.0)] {
        near(figures.heat_flow_w_per_m[name], flow, 1e-3);
    }
}

/// A staircase would be 27% too long on the circle, and 41% on the diamond.
fn curved_and_slanting_surfaces_have_their_true_size(backend: &Backend) {
    let with = |outer: Value, inner: Value| {
        let air = json!({ "name": "air", "rect": [0, 0, 1, 1], "ambient": 0, "h": 4 });
        let materials = json!({ "m": { "conductivity": 0.5 } });
        let probes = json!({ "surface": [0.5 + 0.24, 0.5 + 0.32] });
        json!({ "size_m": [1, 1], "cell_m": 0.01, "materials": materials, "shapes": [air, outer, inner], "probes": probes })
    };
    let tube = json!({ "circle": [0.5, 0.5, 0.4], "material": "m" });
    let figures =
        steady(&with(tube.clone(), json!({ "circle": [0.5, 0.5, 0.1], "temperature": 60 })), backend);
    let (wall, film) = (4f64.ln() / (TAU * 0.5), 1.0 / (4.0 * TAU * 0.4));
    near(figures.heat_flow_w_per_m["shapes[2]"] * (wall + film) / 60.0, 1.0, 1e-3);
    near(figures.probes["surface"], 60.0 * film / (wall + film), 0.05);

    let diamond = [[0.5, 0.3], [0.7, 0.5], [0.5, 0.7], [0.3, 0.5]];
    let figures = steady(&with(tube, json!({ "polygon": diamond, "flux_w_per_m2": 10 })), backend);
    near(figures.heat_flow_w_per_m["air"], -10.0 * 0.8 * 2f64.sqrt(), 1e-3);
}

fn steps_are_of_second_order_and_stable_at_any_length(backend: &Backend) {
    let mut file = example("nafems-t3");
    (file["size_m"][1], file["probes"]["B"][1]) = (json!(0.0005), json!(0));
    let [coarse, middle, fine] = [2.0, 1.0, 0.5].map(|step_s| {
        file["transient"]["step_s"] = json!(step_s);
        transient(&file, backend).probes["B"]
    });
    near((coarse - middle) / (middle - fine), 4.0, 0.3);

    // Each step is ten million times an explicit one, and the end is the steady state.
    file["edges"]["right"]["temperature"] = json!({ "points": [[0, 0], [1, 100]] });
    file["transient"] = json!({ "duration_s": 2e6, "step_s": 1e5 });
    near(transient(&file, backend).probes["B"], 80.0, 1e-4);
}

fn a_sealed_body_stores_what_it_is_given(backend: &Backend) {
    let file = json!({
        "size_m": [0.083, 0.077], "cell_m": 0.001, "background": "m",
        "materials": { "m": { "conductivity": 400, "density": 1000, "heat_capacity": 500 } },
        "shapes": [{ "name": "wire", "circle": [0.02, 0.02, 0.004], "material": "m",
                     "power_w_per_m": { "points": [[0, 0], [100, 300], [200, 0]] } }],
        "probes": { "far": [0.08, 0.07] }, "transient": { "duration_s": 300, "step_s": 20, "initial": 15 },
    });
    let figures = transient(&file, backend);
    near(figures.energy.unwrap().entered_j_per_m["wire"], 30_000.0, 1e-6);
    near(figures.probes["far"], 15.0 + 30_000.0 / (5e5 * 0.083 * 0.077), 1e-4);

    // A slab that cools from 1 into held faces follows its first mode, and then goes on to nothing.
    let mut file = json!({
        "size_m": [1, 0.01], "cell_m": 0.01, "background": "m", "probes": { "middle": [0.5, 0] },
        "materials": { "m": { "conductivity": 1, "density": 1, "heat_capacity": 1 } },
        "edges": { "left": { "temperature": 0 }, "right": { "temperature": 0 } },
        "transient": { "duration_s": 0.2, "step_s": 0.004, "initial": 1 },
    });
    near(transient(&file, backend).probes["middle"], 4.0 / PI * (-0.2 * PI * PI).exp(), 1e-4);
    file["transient"] = json!({ "duration_s": 30, "step_s": 0.3, "initial": 1 });
    near(transient(&file, backend).probes["middle"], 0.0, 1e-9);
}

fn where_nothing_flows_nothing_fails(backend: &Backend) {
    let mut file = json!({
        "size_m": [1, 0.9], "cell_m": 0.01, "background": "m", "materials": { "m": { "conductivity": 1 } },
        "shapes": [{ "rect": [0.5, 0, 0.6, 1], "insulated": true }], "probes": { "a": [0.4, 0.4], "b": [0.6, 0.4] },
        "edges": { "left": { "temperature": 7 }, "right": { "ambient": 7, "h": 3 } },
    });
    for right in [7.0, 30.0] {
        file["edges"]["right"]["ambient"] = json!(right);
        let mut conduction = Conduction::steady(&scene(&file), backend, None).unwrap();
        let figures = conduction.figures();
        near(figures.probes["a"], 7.0, 1e-6);
        near(figures.probes["b"], right, 1e-6);
        near(figures.heat_flow_w_per_m["left"], 0.0, 1e-6);
        assert_eq!(conduction.temperatures().unwrap().iter().filter(|t| t.is_nan()).count(), 10 * 90);
    }
}

/// Heat that arises in a wedge leaves through its base, and the tip is `q L² / 4 k` above that.
fn a_sharp_wedge_is_solved_to_its_tip() {
    let (base, tip) = ([[0.12, 0.08], [0.08, 0.12]], [0.903, 0.907]);
    let file = json!({
        "size_m": [1, 1], "cell_m": 0.004, "materials": { "m": { "conductivity": 1 } },
        "shapes": [{ "polygon": [base[0], tip, base[1]], "material": "m", "source_w_per_m3": 40 },
                   { "polygon": [[0, 0], [0.21, 0], [0, 0.21]], "temperature": 0 }],
        "probes": { "middle": [0.5, 0.502] },
    });
    let conduction = Conduction::steady(&scene(&file), &Backend::Cpu, None).unwrap();
    assert!(conduction.warnings().is_empty(), "{:?}", conduction.warnings());
    let [to_base, to_middle] = [0.8, 0.404].map(|metres: f64| 2.0 * metres * metres);
    near(conduction.figures().probes["middle"] / (10.0 * (to_base - to_middle)), 1.0, 0.01);
}

/// A square metre of one material, with this on its left edge.
fn block(left: Value, run: Value) -> Value {
    json!({
        "size_m": [1, 1], "cell_m": 0.25, "background": "a", "edges": { "left": left }, "transient": run,
        "materials": { "a": { "conductivity": 1, "density": 1000, "heat_capacity": 1000 } },
    })
}

fn warnings(file: &Value) -> String {
    Conduction::transient(&scene(file), &Backend::Cpu).unwrap().warnings().concat()
}

fn a_step_takes_in_all_of_a_change_however_short(backend: &Backend) {
    let stored = |file: &Value| transient(file, backend).energy.unwrap().stored_j_per_m;
    let run = |step_s: f64| json!({ "duration_s": 4320, "step_s": step_s, "initial": 0 });
    // Between the stages of a step, on its first stage, and across its end.
    for start_s in [1000.0, 950.0, 1270.0] {
        let points = [[0.0, 0.0], [1.0, 1e3], [60.0, 1e3], [61.0, 0.0]].map(|[t, flux]| [start_s + t, flux]);
        let pulse = |step_s| block(json!({ "flux_w_per_m2": { "points": points } }), run(step_s));
        near(stored(&pulse(432.0)), 60_000.0, 0.5);
        assert!(warnings(&pulse(432.0)).contains("shorter `step_s`") && warnings(&pulse(20.0)).is_empty());

        // Air that is as briefly hot gives about the same heat in long steps as in short ones.
        let air = json!({ "ambient": { "points": points }, "resistance": 0.5 });
        let [long, short] = [432.0, 20.0].map(|step_s| stored(&block(air.clone(), run(step_s))));
        near(long / short, 1.0, 0.01);
    }
    for delay_s in [0.0, 100.0] {
        let sine =
            json!({ "flux_w_per_m2": { "mean": 1, "amplitude": 100, "period_s": 432, "delay_s": delay_s } });
        near(stored(&block(sine.clone(), run(432.0))), 4320.0, 0.5);
        assert!(warnings(&block(sine, run(432.0))).contains("edges.left"));
    }
}

fn times_outside_the_run_earn_a_warning() {
    let folder = crate::command::Folder::new();
    let of = |signal: Value| {
        warnings(&block(json!({ "temperature": signal }), json!({ "duration_s": 86_400, "initial": 0 })))
    };
    let of_table = |first_s: u64, last_s: u64| {
        folder.write("air.csv", format!("time_s,value\n{first_s},0\n{last_s},24\n"));
        of(json!({ "table": folder.path("air.csv") }))
    };
    let unix = of_table(1_700_000_000, 1_700_086_400);
    assert!(unix.contains("from 1700000000 to 1700086400 s") && unix.contains("from 0 to 86400 s"), "{unix}");
    assert!(of_table(0, 2400).contains("from 0 to 2400 s") && of_table(3600, 82_800).is_empty());
    assert!(of(json!({ "points": [[-9, 0], [0, 5]] })).contains("from -9 to 0 s"));
    assert!(of(json!({ "points": [[0, 20], [3600, 5]] })).is_empty());
}
