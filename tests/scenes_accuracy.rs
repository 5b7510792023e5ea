//! Details that a regular grid gets wrong, and the truth of the estimated errors.

use crate::scenes::{near, scene, steady, transient};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::Backend;
use radiant::heat::{Conduction, Figures};
use serde_json::{Value, json};
use std::f64::consts::{PI, TAU};

pub fn register(suite: &mut Suite) {
    suite.both(thin_slanted_and_curved_details_match_finite_elements);
    suite.both(a_foil_of_any_thickness_around_a_pipe_has_its_resistance);
    suite.plain(the_cells_change_no_figure);
    suite.plain(random_scenes_are_within_their_estimates_of_finer_ones);
    suite.plain(shapes_on_a_lattice_always_give_a_mesh);
    suite.plain(circles_that_all_but_touch_give_a_mesh);
    suite.plain(a_wide_arc_has_no_dent_where_another_crosses_it);
    suite.plain(no_heat_passes_through_a_point);
    suite.plain(a_chequerboard_is_right_or_says_that_it_is_not);
    suite.both(a_transient_estimate_takes_in_the_steps);
    suite.plain(covered_shapes_add_no_nodes);
}

pub fn detail(name: &str) -> Value {
    let path = format!("{}/tests/data/heat/{name}.json", env!("CARGO_MANIFEST_DIR"));
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

fn warnings(file: &Value) -> String {
    Conduction::steady(&scene(file), &Backend::Cpu, None).unwrap().warnings().concat()
}

/// The values are from `benches/peers/heat_fem.py`, and are good to their last digit.
fn thin_slanted_and_curved_details_match_finite_elements(backend: &Backend) {
    for (name, flow, watts, pointer, degrees) in [
        ("slanted-sheet-held", "top", 9.9647, "/surfaces/top/lowest", 20.0),
        ("slanted-sheet", "top", 3.8433, "/surfaces/top/lowest", 10.160),
        ("stud", "top", 6.1729, "/surfaces/top/lowest", 15.622),
        ("cable", "top", -30.0, "/probes/core", 51.552),
        ("ground-foil", "in", 28.137, "/surfaces/in/lowest", 15.957),
        ("sloping-slab", "in", 4.1698, "/surfaces/out/highest", 0.4714),
        ("floor-heating", "water", 11.786, "/probes/over", 26.958),
        ("cellar", "cellar", -31.292, "/surfaces/room/lowest", 10.683),
    ] {
        let figures = steady(&detail(name), backend);
        let (estimate, found) =
            (&figures.estimated_error, json!(figures).pointer(pointer).unwrap().as_f64().unwrap());
        near(
            figures.heat_flow_w_per_m[flow],
            watts,
            f64::min(0.001 * f64::abs(watts), 2.0 * estimate.heat_flow[flow]),
        );
        near(found, degrees, f64::min(0.02, 2.0 * estimate.temperature));
        assert!(
            estimate.heat_flow_share <= 0.005 && warnings(&detail(name)).is_empty(),
            "{name}: {estimate:?}"
        );
    }
}

fn a_foil_of_any_thickness_around_a_pipe_has_its_resistance(backend: &Backend) {
    for foil_m in [1e-2, 1e-4, 2e-6] {
        let ring = |radius: f64, material| json!({ "circle": [0.5, 0.5, radius], "material": material });
        let file = json!({
            "size_m": [1, 1], "materials": { "m": { "conductivity": 1 }, "foil": { "conductivity": 10.0 * foil_m } },
            "shapes": [{ "name": "out", "rect": [0, 0, 1, 1], "temperature": 0 }, ring(0.4, "m"), ring(0.2 + foil_m, "foil"), ring(0.2, "m"),
                       { "circle": [0.5, 0.5, 0.1], "temperature": 1 }],
            "probes": { "within": [0.5 + 0.6 * (0.2 + foil_m / 2.0), 0.5 + 0.8 * (0.2 + foil_m / 2.0)] },
        });
        let foil = |from: f64| ((0.2 + foil_m) / from).ln() / (10.0 * foil_m);
        let (figures, outer) = (steady(&file, backend), (0.4 / (0.2 + foil_m)).ln());
        let all = 2f64.ln() + foil(0.2) + outer;
        near(-figures.heat_flow_w_per_m["out"] * all / TAU, 1.0, 1e-3);
        near(figures.probes["within"], (foil(0.2 + foil_m / 2.0) + outer) / all, 2.5e-3);
    }
}

fn the_cells_change_no_figure() {
    let mut file = detail("stud");
    let expected = json!(steady(&file, &Backend::Cpu));
    for cell_m in [json!(null), json!(1), json!(1e-6)] {
        file["cell_m"] = cell_m;
        assert_eq!(json!(steady(&file, &Backend::Cpu)), expected);
    }
}

/// Sheets, rods and blocks in a wall between two airs. Each is within the wall, so the scene may be drawn out to any depth.
pub fn random_wall(rng: &mut Rng) -> Value {
    let mut shapes = Vec::new();
    for _ in 0..rng.usize(1..4) {
        let (x, y, size, material) = (
            0.1 + 0.2 * rng.f64(),
            0.2 * rng.f64(),
            0.01 + 0.1 * rng.f64(),
            ["steel", "wool"][rng.usize(..2)],
        );
        let (lean, thickness) = (0.2 * rng.f64() - 0.1, 0.002 + 0.004 * rng.f64());
        shapes.push(match rng.usize(..3) {
            0 => json!({ "circle": [x, y, size / 2.0], "material": material }),
            1 => json!({ "rect": [x, y, x + size, y + 0.03], "material": material }),
            _ => json!({ "polygon": [[x, -0.1], [x + thickness, -0.1], [x + lean + thickness, y], [x + lean, y]], "material": material }),
        });
    }
    let probes = serde_json::Map::from_iter(
        (0..5).map(|name| (name.to_string(), json!([0.4 * rng.f64(), 0.2 * rng.f64()]))),
    );
    json!({
        "size_m": [0.4, 0.2], "cell_m": 0.004, "background": "brick", "shapes": shapes, "probes": probes,
        "materials": { "steel": { "conductivity": 50 }, "wool": { "conductivity": 0.04 }, "brick": { "conductivity": 0.6 } },
        "edges": { "top": { "ambient": 20, "resistance": 0.13 }, "bottom": { "ambient": 0, "resistance": 0.04 } },
    })
}

/// The probes and the extremes of the surfaces.
pub fn temperatures(figures: &Figures) -> Vec<f64> {
    figures
        .probes
        .values()
        .copied()
        .chain(figures.surfaces.values().flat_map(|own| [own.lowest, own.highest]))
        .collect()
}

fn random_scenes_are_within_their_estimates_of_finer_ones() {
    let mut rng = Rng::with_seed(19);
    for _ in 0..8 {
        let scene = scene(&random_wall(&mut rng));
        let [mut own, mut finer] = [0.005, 0.0004].map(|share| {
            Conduction::steady(&scene.with_accuracy(share).unwrap(), &Backend::Cpu, None).unwrap()
        });
        let (figures, expected) = (own.figures(), finer.figures());
        let estimate = &figures.estimated_error;
        assert!(
            estimate.temperature <= 0.05 && expected.estimated_error.temperature <= 0.0041,
            "{estimate:?}"
        );
        near(
            figures.heat_flow_w_per_m["top"],
            expected.heat_flow_w_per_m["top"],
            2.0 * estimate.heat_flow["top"],
        );
        temperatures(&figures)
            .iter()
            .zip(temperatures(&expected))
            .for_each(|(&a, b)| near(a, b, 2.0 * estimate.temperature));
        for (a, b) in own.temperatures().unwrap().into_iter().zip(finer.temperatures().unwrap()) {
            near(a.into(), b.into(), 2.0 * estimate.field);
        }
    }
}

/// Their sides cross, touch and run along each other in every way, exactly or but for rounding. Materials that differ only in their
/// names leave a straight profile, which any valid mesh gives.
fn shapes_on_a_lattice_always_give_a_mesh() {
    let mut rng = Rng::with_seed(7);
    for round in 0..120 {
        let jitter = [0.0, 1e-12, 1e-7, 1e-6][round % 4];
        let shape = |_| {
            let (kind, material) = (rng.usize(..3), ["a", "b", "c"][rng.usize(..3)]);
            let mut at = |from: i32| f64::from(rng.i32(from..7)) / 6.0 + jitter * rng.f64();
            let (x, y) = (at(-1), at(-1));
            match kind {
                0 => json!({ "circle": [x, y, at(1) / 2.0], "material": material }),
                1 => json!({ "rect": [x, y, x + at(1), y + at(1)], "material": material }),
                _ => {
                    json!({ "polygon": [[x, y], [x + at(1), at(0)], [at(0), y + at(1)], [at(0), at(0)]], "material": material })
                }
            }
        };
        let file = json!({
            "size_m": [1, 1], "cell_m": 0.05, "background": "a", "shapes": Vec::from_iter((0..5).map(shape)),
            "materials": { "a": { "conductivity": 1 }, "b": { "conductivity": 1 }, "c": { "conductivity": 1 } },
            "edges": { "left": { "temperature": 0 }, "right": { "temperature": 1 } },
        });
        let mut conduction = Conduction::steady(&scene(&file), &Backend::Cpu, None)
            .unwrap_or_else(|error| panic!("{error}: {file}"));
        let (flow, field) =
            (conduction.figures().heat_flow_w_per_m["right"], conduction.temperatures().unwrap());
        let is_straight = field
            .iter()
            .enumerate()
            .all(|(cell, degrees)| (degrees - ((cell % 20) as f32 + 0.5) / 20.0).abs() < 1e-3);
        assert!(
            (flow - 1.0).abs() < 1e-4 && is_straight && conduction.nodes() < 300_000,
            "{flow} with {} nodes: {file}",
            conduction.nodes()
        );
    }
}

fn circles_that_all_but_touch_give_a_mesh() {
    let flows = [-1e-6, -3e-8, 0.0, 3e-8, 1e-6].map(|gap_m: f64| {
        let file = json!({
            "size_m": [1, 1], "background": "a", "materials": { "a": { "conductivity": 0.7 }, "b": { "conductivity": 0.04 } },
            "shapes": [{ "circle": [2.0 / 3.0, 0.6, 1.0 / 9.0], "material": "b" }, { "circle": [1, 0.6, 2.0 / 9.0 - gap_m], "ambient": 0, "resistance": 0.1 }],
            "edges": { "right": { "ambient": 20, "resistance": 0.13 } },
        });
        steady(&file, &Backend::Cpu).heat_flow_w_per_m["right"]
    });
    flows.iter().for_each(|flow| near(flow / flows[2], 1.0, 1e-3));
}

/// The small circle has the material that it lies in, so it only adds nodes beside the arc.
fn a_wide_arc_has_no_dent_where_another_crosses_it() {
    let field = |shapes: &[Value]| {
        let air = json!({ "circle": [1.2643, -2.0104, 2.1578], "ambient": 0, "resistance": 0.04 });
        let file = json!({
            "size_m": [2.96, 0.62], "cell_m": 0.02, "background": "a", "shapes": ([shapes, &[air]].concat()),
            "materials": { "a": { "conductivity": 0.02 } }, "edges": { "top": { "ambient": 20, "resistance": 0.13 } },
        });
        Conduction::steady(&scene(&file), &Backend::Cpu, None).unwrap().temperatures().unwrap()
    };
    let expected = field(&[]);
    for x in [0.9, 1.0, 1.1017, 1.2, 1.3] {
        let found = field(&[json!({ "circle": [x, 0.1391, 0.2244], "material": "a" })]);
        found.into_iter().zip(&expected).for_each(|(a, &b)| near(a.into(), b.into(), 0.02));
    }
}

fn quarters(background: Option<f64>) -> Value {
    json!({
        "size_m": [1, 1], "materials": { "a": { "conductivity": 1 }, "b": { "conductivity": background.unwrap_or(1.0) } },
        "background": background.map(|_| "b"), "edges": { "left": { "temperature": 0 }, "right": { "temperature": 1 } },
        "shapes": [{ "rect": [0, 0, 0.5, 0.5], "material": "a" }, { "rect": [0.5, 0.5, 1, 1], "material": "a" }],
    })
}

fn no_heat_passes_through_a_point() {
    let figures = Conduction::steady(&scene(&quarters(None)), &Backend::Cpu, None).unwrap().figures();
    near(figures.heat_flow_w_per_m["right"], 0.0, 1e-9);
    assert_eq!(warnings(&quarters(None)), "");
}

/// It conducts as the geometric mean of its two materials (Keller, 1964).
fn a_chequerboard_is_right_or_says_that_it_is_not() {
    for (other, is_reached) in [(0.2, true), (0.05, true), (1e-3, false)] {
        let (file, expected) = (quarters(Some(other)), f64::sqrt(other));
        let (figures, said) = (steady(&file, &Backend::Cpu), warnings(&file));
        near(figures.heat_flow_w_per_m["right"], expected, 2.0 * figures.estimated_error.heat_flow["right"]);
        assert!(
            said.contains("accuracy") != is_reached && said.contains("touch at (0.5, 0.5)") == (other < 0.1),
            "{other}: {said}"
        );
        assert!(!is_reached || (figures.heat_flow_w_per_m["right"] / expected - 1.0).abs() <= 0.005);
    }
    let mut overlapping = quarters(Some(1e-3));
    overlapping["shapes"][0]["rect"] = json!([0, 0, 0.501, 0.501]);
    assert_eq!(warnings(&overlapping), "");
}

/// A deep solid whose face is suddenly a degree warmer takes k / sqrt(pi a t).
fn a_transient_estimate_takes_in_the_steps(backend: &Backend) {
    for (steps, is_within_aim) in [(3, false), (100, true)] {
        let file = json!({
            "size_m": [1, 0.1], "background": "m", "edges": { "left": { "temperature": 1 } },
            "materials": { "m": { "conductivity": 1, "density": 1000, "heat_capacity": 1000 } },
            "transient": { "duration_s": 3600, "step_s": 3600 / steps, "initial": 0 },
        });
        let (figures, expected) = (transient(&file, backend), 0.1 / (PI * 3600e-6).sqrt());
        near(figures.heat_flow_w_per_m["left"], expected, 2.0 * figures.estimated_error.heat_flow["left"]);
        near(
            figures.energy.unwrap().stored_j_per_m / (7200.0 * expected),
            1.0,
            if is_within_aim { 0.002 } else { 0.05 },
        );
        assert_eq!(figures.estimated_error.heat_flow_share <= 0.005, is_within_aim);
    }
}

fn covered_shapes_add_no_nodes() {
    let nodes = |count: usize| {
        let mut file = detail("slanted-sheet");
        let disc = |index: usize| json!({ "circle": [0.3, 0.05, 0.04 - 1e-5 * index as f64], "material": (["steel", "wool"][index % 2]) });
        file["shapes"].as_array_mut().unwrap().extend((0..count).rev().map(disc));
        Conduction::steady(&scene(&file), &Backend::Cpu, None).unwrap().nodes()
    };
    assert_eq!(nodes(1999), nodes(1));
}
