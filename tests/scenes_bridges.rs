//! The figures of a thermal bridge: flanks, several spaces, the surfaces' own resistance and moisture.

use crate::scenes::{example, near, steady};
use crate::scenes_accuracy::detail;
use crate::suite::Suite;
use radiant::Backend;
use serde_json::json;

pub fn register(suite: &mut Suite) {
    suite.both(a_sloping_slab_is_measured_square_to_its_faces);
    suite.both(three_spaces_have_coefficients_that_give_any_flows);
    suite.both(f_rsi_has_its_own_resistance_in_the_same_run);
    suite.plain(far_corners_and_huge_films_change_nothing);
    suite.plain(held_ground_keeps_its_hold_for_f_rsi);
    suite.plain(moisture_follows_the_tables);
}

fn a_sloping_slab_is_measured_square_to_its_faces(backend: &Backend) {
    let mut file = detail("sloping-slab");
    let u_value = 1.0 / (0.14 + 0.2 / 1.25f64.sqrt() / 0.035);
    for line in [
        json!({ "x": 0.5, "length_m": 1 }),
        json!({ "x": 1, "length_m": 1 }),
        json!({ "y": 0.45, "length_m": 1 }),
    ] {
        file["bridge"]["flanks"]["roof"] = line;
        near(steady(&file, backend).bridge.unwrap().u_w_per_m2_k["roof"], u_value, 1e-9);
    }
    // Cut off square to its slope, it has no bridge.
    let ends = [[[0.0, 0.0], [0.2, 0.0], [0.0, 0.4]], [[1.0, 1.0], [0.8, 1.0], [1.0, 0.6]]];
    file["shapes"]
        .as_array_mut()
        .unwrap()
        .extend(ends.map(|corners| json!({ "polygon": corners, "insulated": true })));
    file["bridge"]["flanks"]["roof"]["length_m"] = json!(2.2 / 5f64.sqrt());
    near(steady(&file, backend).bridge.unwrap().psi_w_per_m_k.unwrap(), 0.0, 1e-6);
}

/// The coefficients are from `benches/peers/heat_fem.py`.
fn three_spaces_have_coefficients_that_give_any_flows(backend: &Backend) {
    let mut file = detail("cellar");
    file["bridge"]["flanks"] = json!({ "wall": { "y": 1, "length_m": 0.5 } });
    let figures = steady(&file, backend);
    let (coupling, bridge, error) =
        (figures.coupling.unwrap(), figures.bridge.unwrap(), figures.estimated_error.coupling.unwrap());
    for (one, other, expected) in
        [("room", "cellar", 4.8730), ("room", "left", 1.7437), ("cellar", "left", 1.7437)]
    {
        near(coupling.coefficients[one][other], expected, error.min(0.002));
        assert_eq!(coupling.coefficients[other][one], coupling.coefficients[one][other]);
    }
    near(bridge.psi_w_per_m_k.unwrap(), 1.7437 - 0.5 / (0.17 + 0.3 / 2.3), 0.002);
    assert_eq!(json!(coupling.temperatures), json!({ "cellar": 10.0, "left": 0.0, "room": 20.0 }));

    file["shapes"][1]["ambient"] = json!(-7);
    file["bridge"] = json!({});
    let expected =
        20.0 * coupling.coefficients["room"]["left"] + 27.0 * coupling.coefficients["room"]["cellar"];
    near(steady(&file, backend).heat_flow_w_per_m["room"] / expected, 1.0, 5e-4);
}

fn f_rsi_has_its_own_resistance_in_the_same_run(backend: &Backend) {
    let (mut both, mut other) = (example("balcony"), example("balcony"));
    (both["bridge"]["f_rsi_resistance"], other["shapes"][1]["resistance"]) = (json!(0.25), json!(0.25));
    let [plain, both, other] =
        [example("balcony"), both, other].map(|file| steady(&file, backend).bridge.unwrap());
    near(both.psi_w_per_m_k.unwrap(), plain.psi_w_per_m_k.unwrap(), 1e-3);
    near(both.f_rsi, other.f_rsi, 5e-4);
    assert!(
        both.f_rsi < plain.f_rsi - 0.05 && other.psi_w_per_m_k.unwrap() < plain.psi_w_per_m_k.unwrap() - 0.03
    );
}

fn far_corners_and_huge_films_change_nothing() {
    for (reach_m, h) in [(1.0, 25.0), (9999.0, 1e7), (1e19, 1e9), (1.0, 1e12), (1.0, 1e20)] {
        let file = json!({
            "size_m": [0.3, 1], "background": "a", "materials": { "a": { "conductivity": 2.3 }, "b": { "conductivity": 0.04 } },
            "shapes": [{ "rect": [0.1, -reach_m, 0.3, reach_m], "material": "b" }], "bridge": { "flanks": { "wall": { "y": 0.5, "length_m": 1 } } },
            "edges": { "left": { "ambient": 20, "h": 8 }, "right": { "ambient": 0, "h": h } },
        });
        let (bridge, u_value) =
            (steady(&file, &Backend::Cpu).bridge.unwrap(), 1.0 / (0.125 + 0.1 / 2.3 + 5.0 + 1.0 / h));
        near(bridge.u_w_per_m2_k["wall"], u_value, 1e-8);
        near(bridge.l2d_w_per_m_k, u_value, 1e-6);
    }
}

fn held_ground_keeps_its_hold_for_f_rsi() {
    let mut file = detail("cellar");
    file["shapes"][0]["resistance"] = json!(0.25);
    file["shapes"][1] = json!({ "rect": [0.3, 0, 2, 0.4], "temperature": 10 });
    let expected = steady(&file, &Backend::Cpu).bridge.unwrap().f_rsi;
    file["bridge"]["f_rsi_resistance"] = json!(0.25);
    near(steady(&file, &Backend::Cpu).bridge.unwrap().f_rsi, expected, 1e-4);
}

/// Air at 20 degrees has its dew point at 9.3 with 50% humidity, at 13.2 with 65% and at 16.4 with 80%. At 50% it reaches 80% at 12.6.
fn moisture_follows_the_tables() {
    let moisture = |humidity: Option<f64>| {
        let mut file = example("balcony");
        file["bridge"]["humidity"] = json!(humidity);
        steady(&file, &Backend::Cpu).moisture.unwrap()
    };
    for (humidity, dew_point) in [(None, 9.3), (Some(0.65), 13.2), (Some(0.8), 16.4)] {
        near(moisture(humidity).dew_point, dew_point, 0.05);
    }
    near(moisture(None).mould_point, 12.6, 0.05);
    // The humidity at which the surface reaches 80% puts that line at the surface, which is at 15.91.
    near(moisture(Some(0.5 * 0.8 / moisture(None).surface_humidity)).mould_point, 15.91, 0.02);
}
