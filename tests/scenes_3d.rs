//! Scenes of three dimensions against published cases, closed forms and their own sections.

use crate::command::Folder;
use crate::scenes::{example, near, scene, steady, transient};
use crate::scenes_accuracy::{random_wall, temperatures};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::Backend;
use radiant::heat::Conduction;
use serde_json::{Value, json};
use std::f64::consts::PI;

pub fn register(suite: &mut Suite) {
    suite.both(iso_10211_case_3);
    suite.both(iso_10211_case_4);
    suite.both(a_section_drawn_out_along_any_axis_gives_its_figures);
    suite.both(a_disc_on_a_half_space_has_its_spreading_resistance);
    suite.plain(an_extreme_between_two_joints_is_found);
    suite.both(a_cube_cools_as_its_first_mode);
    suite.both(square_extrusions_are_boxes_along_any_axis);
    suite.both(iterations_do_not_grow_with_the_nodes);
    suite.plain(a_wrong_scene_gets_a_message_that_names_the_fault);
}

/// The values are the standard's, as Feel++ publishes them.
fn iso_10211_case_3(backend: &Backend) {
    let figures = steady(&example("iso-10211-3"), backend);
    for (name, watts) in [("lower room", 46.09), ("upper room", 13.89), ("outside", -59.98)] {
        near(figures.heat_flow_w[name] / watts, 1.0, 0.002);
    }
    near(figures.surfaces["lower room"].lowest, 11.32, 0.02);
    near(figures.surfaces["upper room"].lowest, 11.11, 0.02);
    assert!(figures.heat_flow_w_per_m.is_empty() && figures.bridge.is_none());
    assert_eq!(figures.bridge_3d.unwrap().lowest_surface_at_m, [0.35, 0.95, 1.0]);
}

fn iso_10211_case_4(backend: &Backend) {
    let mut file = example("iso-10211-4");
    // A probe on a corner of the bar needs no finer mesh.
    file["probes"] = json!({ "corner": [0.45, 0, 0.475] });
    file["bridge"]["flanks"]["seam"] = json!({ "psi": 0.01, "length_m": 2 });
    let figures = steady(&file, backend);
    assert!(figures.estimated_error.field > 2.0 * figures.estimated_error.temperature);
    near(figures.heat_flow_w["inside"], 0.540, 0.001);
    near(figures.surfaces["front"].highest, 0.805, 0.002);
    near(figures.bridge_3d.unwrap().chi_w_per_k.unwrap(), 0.540 - 1.0 / 2.2 - 0.02, 0.001);
}

/// A section's x and y become the two axes across this one, and it is `depth_m` deep.
fn drawn_out(section: &Value, axis: usize, depth_m: f64) -> Value {
    let point = |own: &[Value], depth: f64| json!([&own[..axis], &[json!(depth)], &own[axis..2]].concat());
    let list = |own: &Value| own.as_array().unwrap().clone();
    let shape = |own: &Value| match (own.get("rect").map(list), own.get("circle").map(list)) {
        (Some(rect), _) => {
            json!({ "box": ([list(&point(&rect, 0.0)), list(&point(&rect[2..], 1.0))].concat()), "material": own["material"] })
        }
        (_, Some(disc)) => {
            json!({ "cylinder": { "from": point(&disc, 1.0), "to": point(&disc, -1.0), "radius": disc[2] }, "material": own["material"] })
        }
        _ => {
            json!({ "extrusion": { "polygon": own["polygon"], "axis": (["x", "y", "Z"][axis]), "from": 0, "to": 1 }, "material": own["material"] })
        }
    };
    let mut file = section.clone();
    (file["size_m"], file["shapes"]) =
        (point(&list(&section["size_m"]), depth_m), list(&section["shapes"]).iter().map(shape).collect());
    file["probes"]
        .as_object_mut()
        .unwrap()
        .values_mut()
        .for_each(|own| *own = point(&list(own), 0.3 * depth_m));
    if axis == 2 {
        file["edges"] = json!({ "front": section["edges"]["bottom"], "back": section["edges"]["top"] });
    }
    file
}

/// The section is solved by elimination, and the solid by multigrid.
fn a_section_drawn_out_along_any_axis_gives_its_figures(backend: &Backend) {
    let mut rng = Rng::with_seed(3);
    for axis in [0, 1, 2, 0, 1, 2] {
        let section = random_wall(&mut rng);
        let mut flat =
            Conduction::steady(&scene(&section).with_accuracy(0.001).unwrap(), &Backend::Cpu, None).unwrap();
        let mut solid = Conduction::steady(&scene(&drawn_out(&section, axis, 0.008)), backend, None).unwrap();
        let (expected, figures) = (flat.figures(), solid.figures());
        let (estimate, warm) = (&figures.estimated_error, if axis == 2 { "back" } else { "top" });
        assert!(solid.warnings().is_empty() && estimate.temperature <= 0.05, "{:?}", solid.warnings());
        near(
            figures.heat_flow_w[warm],
            0.008 * expected.heat_flow_w_per_m["top"],
            2.0 * estimate.heat_flow[warm],
        );
        let mut found = temperatures(&figures);
        found[5..].rotate_left(if axis == 2 { 2 } else { 0 });
        found.iter().zip(temperatures(&expected)).for_each(|(&a, b)| near(a, b, 2.0 * estimate.temperature));

        // The array has z and y falling, so along x it is the section's own but for its mirror image.
        let (field, expected) = (solid.temperatures().unwrap(), flat.temperatures().unwrap());
        for (index, &degrees) in expected.iter().enumerate() {
            let (column, row) = (index % 100, index / 100);
            let own = field[[2 * (100 * row + 99 - column), 200 * row + column, index][axis]];
            near(own.into(), degrees.into(), 2.0 * estimate.field);
        }
    }
}

/// With an even flux q over a radius a, its axis is at q (sqrt(a² + z²) - z) / k. The far walls add all but a constant.
fn a_disc_on_a_half_space_has_its_spreading_resistance(backend: &Backend) {
    let file = json!({
        "size_m": [2, 2.1, 2], "materials": { "m": { "conductivity": 2 } },
        "shapes": [{ "box": [0, 0, 0, 2, 2, 2], "material": "m" },
                   { "name": "disc", "cylinder": { "from": [0, 2, 0], "to": [0, 3, 0], "radius": 0.01 }, "flux_w_per_m2": 1000 }],
        "edges": { "front": { "temperature": 0 } }, "probes": { "centre": [0, 2, 0], "below": [0, 1.98, 0] },
    });
    let figures = steady(&file, backend);
    near(figures.heat_flow_w["disc"] / (1000.0 * PI * 1e-4 / 4.0), 1.0, 1e-4);
    let expected = 500.0 * (0.01 - (0.01f64.hypot(0.02) - 0.02));
    near(figures.probes["centre"] - figures.probes["below"], expected, 0.0025 * expected);
}

/// The coldest of the outer surface is in the middle of a narrow strip of wool, where the first mesh has no node.
fn an_extreme_between_two_joints_is_found() {
    let with = |size_m: Value, strip: Value| {
        let file = json!({
            "size_m": size_m, "background": "brick", "materials": { "brick": { "conductivity": 0.7 }, "wool": { "conductivity": 0.04 } },
            "shapes": [strip], "edges": { "left": { "ambient": 0, "resistance": 0.04 }, "right": { "ambient": 20, "resistance": 0.13 } },
        });
        steady(&file, &Backend::Cpu)
    };
    let flat = with(json!([1, 1]), json!({ "rect": [0, 0.5, 0.4, 0.502], "material": "wool" }));
    let solid = with(json!([1, 1, 0.2]), json!({ "box": [0, 0.5, 0, 0.4, 0.502, 1], "material": "wool" }));
    let [found, expected] = [&solid, &flat].map(|own| own.surfaces["left"].lowest);
    near(found, expected, 2.0 * solid.estimated_error.temperature);
}

fn a_cube_cools_as_its_first_mode(backend: &Backend) {
    let cold = json!({ "temperature": 0 });
    let file = json!({
        "size_m": [0.5, 0.5, 0.5], "background": "m", "probes": { "middle": [0.5, 0.5, 0.5] },
        "materials": { "m": { "conductivity": 1, "density": 1, "heat_capacity": 1 } },
        "edges": { "left": cold, "front": cold, "bottom": cold }, "transient": { "duration_s": 0.1, "step_s": 0.005, "initial": 1 },
    });
    let mut conduction = Conduction::transient(&scene(&file).with_accuracy(0.05).unwrap(), backend).unwrap();
    while conduction.step().unwrap() {}
    let (figures, mode) = (conduction.figures(), (-0.1 * PI * PI).exp());
    near(figures.probes["middle"], (4.0 / PI * mode).powi(3), 5e-4);
    near(figures.energy_3d.unwrap().stored_j, 0.125 * ((8.0 / PI / PI * mode).powi(3) - 1.0), 5e-5);

    let sealed = json!({
        "size_m": [0.1, 0.1, 0.1], "materials": file["materials"], "transient": { "duration_s": 1, "step_s": 0.25, "initial": 3 },
        "shapes": [{ "name": "all", "box": [0, 0, 0.05, 1, 1, 1], "material": "m", "power_w": 1e-3 }], "probes": { "top": [0, 0, 0.1] },
    });
    near(transient(&sealed, backend).probes["top"], 5.0, 1e-6);
}

fn square_extrusions_are_boxes_along_any_axis(backend: &Backend) {
    let with = |shapes: Value| {
        let mut file = example("anchor");
        file["shapes"].as_array_mut().unwrap().extend(shapes.as_array().unwrap().clone());
        steady(&file, backend).heat_flow_w["back"]
    };
    let angle = [[0.04, 0.1], [0.2, 0.1], [0.2, 0.2], [0.19, 0.2], [0.19, 0.11], [0.04, 0.11]];
    let extruded = with(
        json!([{ "extrusion": { "polygon": angle, "axis": "x", "from": 0, "to": 0.1 }, "material": "concrete" }]),
    );
    let boxes = [[0.0, 0.04, 0.1, 0.1, 0.2, 0.11], [0.0, 0.19, 0.1, 0.1, 0.2, 0.2]]
        .map(|own| json!({ "box": own, "material": "concrete" }));
    near(with(json!(boxes)) / extruded, 1.0, 1e-3);
    assert!(extruded > 2.4, "without them it is 2.26, and with them {extruded}");
}

fn iterations_do_not_grow_with_the_nodes(backend: &Backend) {
    let coarse = scene(&example("iso-10211-4")).with_accuracy(0.1).unwrap();
    let [coarse, fine] = [coarse.clone(), coarse.refined().unwrap()]
        .map(|scene| Conduction::steady(&scene, backend, None).unwrap());
    assert!(fine.nodes() > 6 * coarse.nodes() && fine.iterations() <= 22, "{} iterations", fine.iterations());
}

fn a_wrong_scene_gets_a_message_that_names_the_fault() {
    let rod = |to: [f64; 3]| json!({ "cylinder": { "from": [0.1, 0.1, 0.1], "to": to, "radius": 0.01 }, "material": "steel" });
    let speck = |index: u32| {
        let low = 0.01 + 2e-4 * f64::from(index);
        json!({ "box": [low, low, low, low + 1e-4, low + 1e-4, low + 1e-4], "material": "steel" })
    };
    let cases: [(Vec<Value>, &str, &[&str]); 8] = [
        (
            vec![json!({ "name": "sill", "rect": [0, 0, 1, 1], "material": "steel" })],
            "",
            &["`sill`", "`rect` is for 2", "use `box`"],
        ),
        (vec![json!({ "box": [0, 1, 0, 1, 0, 1], "material": "steel" })], "", &["shapes[5]", "y0 < y1"]),
        (
            vec![json!({ "box": [0, 0, 0, 1, 1, 1], "material": "steel", "power_w_per_m": 1 })],
            "",
            &["shapes[5]", "`power_w`"],
        ),
        (vec![rod([0.2, 0.2, 0.1])], "", &["shapes[5]", "exactly one"]),
        (vec![rod([0.2, 0.1, 0.1])], "", &["shapes[5]: it runs along x", "shapes[3] along y", "as boxes"]),
        ((0..1900).map(speck).collect(), "", &["shapes", "more than"]),
        (vec![], "--slice y=0.5", &["--slice", "y = 0.5 is outside"]),
        (vec![], "--slice w=0.1", &["as y=0.1"]),
    ];
    for (shapes, flags, words) in cases {
        let (folder, mut file) = (Folder::new(), example("anchor"));
        file["shapes"].as_array_mut().unwrap().extend(shapes);
        folder.write("scene.json", file.to_string());
        folder.fails(format!("heat --scene scene.json --backend cpu {flags}").trim(), 2, words);
    }
}
