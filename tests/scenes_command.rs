//! `radiant heat --scene`: its files, its summary, its window and its messages.

use crate::command::{Folder, flag};
use crate::desktop::{Desktop, LINE, wait_for};
use crate::image::Image;
use crate::scenes::{example, near};
use crate::suite::Suite;
use radiant::Backend;
use serde_json::{Value, json};

pub fn register(suite: &mut Suite) {
    suite.both(a_junction_gives_figures_a_field_and_a_picture);
    suite.plain(refining_reports_how_far_each_figure_moved);
    suite.plain(a_transient_run_reads_a_table_and_writes_a_history);
    suite.plain(a_wrong_scene_gets_a_message_that_names_the_fault);
    suite.plain(a_wrong_request_is_refused);
    suite.plain(a_doubtful_scene_gets_a_warning);
    suite.plain_if(Desktop::is_installed(), a_scene_runs_in_the_window);
}

const RUN: &str = "heat --scene scene.json --backend cpu";

fn folder_with(scene: &Value) -> Folder {
    let folder = Folder::new();
    folder.write("scene.json", scene.to_string());
    folder
}

/// A wall 0.2 m thick between 20 and 0 degrees, with some of its top-level keys replaced.
fn wall(changes: Value) -> Value {
    let mut scene = json!({
        "size_m": [0.2, 0.1], "cell_m": 0.01, "background": "brick",
        "materials": { "brick": { "conductivity": 1, "density": 1000, "heat_capacity": 1000 }, "wool": { "conductivity": 0.04 } },
        "edges": { "left": { "temperature": 20 }, "right": { "temperature": 0 } },
    });
    scene.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    scene
}

fn number(value: &Value) -> f64 {
    value.as_f64().unwrap()
}

fn a_junction_gives_figures_a_field_and_a_picture(backend: &Backend) {
    let folder = folder_with(&example("balcony"));
    let report = folder
        .json(&format!("heat --scene scene.json --steady --cell 0.02 -o t.npy -o t.png {}", flag(backend)));
    let (flows, bridge) = (&report["heat_flow_w_per_m"], &report["bridge"]);
    near(number(&flows["inside"]) / number(&flows["outside"]), -1.0, 1e-5);
    near(number(&bridge["l2d_w_per_m_k"]), number(&flows["inside"]) / 25.0, 1e-9);
    near(number(&bridge["u_w_per_m2_k"]["wall"]), 1.0 / (0.17 + 0.16 / 0.035 + 0.24 / 0.7), 1e-9);
    near(number(&bridge["lowest_surface"]), number(&report["probes"]["floor"]), 1e-3);
    near(number(&bridge["lowest_surface_at_m"][0]), 1.4, 1e-9);

    let field = folder.read("t.npy");
    let field = npyz::NpyFile::new(&field[..]).unwrap();
    assert_eq!(field.shape(), [110, 120]);
    let field: Vec<f32> = field.into_vec().unwrap();
    // The balcony's tip is thinner from below, so this tells the top from the bottom.
    assert!([field[0], field[119], field[59 * 120 + 6]] == [-5.0, 20.0, -5.0] && field[50 * 120 + 6] > -5.0);

    let picture = Image::from_png(&folder.read("t.png"));
    let pixel = |x: usize, y: usize| picture.pixels[y * picture.width + x];
    assert!(picture.width == 1200 && picture.height > 1100, "there is a scale");
    assert_eq!([pixel(10, 10), pixel(579, 10)], [[255; 4], [0, 170, 160, 255]], "air, and an outline");
    assert!(pixel(1150, 550)[1] > 200 && pixel(80, 520)[1] < 30, "the floor is yellow and the tip dark");
}

fn refining_reports_how_far_each_figure_moved() {
    let folder = folder_with(&example("iso-10211-2"));
    let [coarse, refined] = ["", "--refine"].map(|flags| folder.json(&format!("{RUN} {flags}")));
    assert_eq!(refined["cells"], json!([2000, 190]));
    near(number(&refined["solver"]["nodes"]) / number(&coarse["solver"]["nodes"]), 4.0, 0.3);
    for figure in ["/probes/D", "/heat_flow_w_per_m/top", "/bridge/psi_w_per_m_k", "/bridge/f_rsi"] {
        let [coarse, result, change] =
            [&coarse, &refined, &refined["refinement"]["change"]].map(|r| number(r.pointer(figure).unwrap()));
        assert!(change != 0.0);
        near(change, result - coarse, 1e-12);
    }
    assert!((1e-6..0.01).contains(&number(&refined["refinement"]["total_flow_change"])));
    let text = String::from_utf8(folder.run(&format!("{RUN} --refine")).stdout).unwrap();
    assert!(text.lines().any(|line| line.contains("psi") && line.contains("moved by")), "{text}");
}

fn a_transient_run_reads_a_table_and_writes_a_history() {
    let folder = folder_with(&wall(json!({
        "edges": { "left": { "temperature": { "table": "air.csv" } } },
        "probes": { "=1+1,\"x\"": [0, 0.05] }, "transient": { "duration_s": 40, "step_s": 10 },
    })));
    folder.write("air.csv", "Weather\r\nTime (s);Value\r\n0;5\r\n\r\n20;7,5\r\n");
    let report = folder.json(RUN);
    assert_eq!((&report["time_s"], &report["outputs"]), (&json!(40.0), &json!(["heat.png", "heat.csv"])));

    let history = folder.read("heat.csv");
    let mut history = csv::Reader::from_reader(&history[..]);
    assert_eq!(&history.headers().unwrap()[1], "temperature =1+1,\"x\"");
    let rows: Vec<Vec<f64>> = history.deserialize().map(Result::unwrap).collect();
    assert_eq!(rows.len(), 5);
    for (step, (row, degrees)) in rows.iter().zip([5.0, 6.25, 7.5, 7.5, 7.5]).enumerate() {
        assert_eq!(row[0], 10.0 * step as f64);
        near(row[1], degrees, 1e-9);
    }
    folder.fails(&format!("{RUN} -o air.csv"), 2, &["air.csv", "reads this file"]);
    folder.write("air.csv", "time_s,value\n0,1\n0,2\n");
    folder.fails(RUN, 2, &["edges.left", "air.csv", "times must rise"]);
    folder.write("air.csv", "time_s,value\n0,1\n5,NaN\n");
    folder.fails(RUN, 2, &["air.csv", "line 3", "NaN"]);
}

fn a_wrong_scene_gets_a_message_that_names_the_fault() {
    let shape = |shape: Value| json!({ "shapes": [shape] });
    let (block, gap) = ([0.05, 0.0, 0.1, 0.1], json!({ "rect": [0.05, 0, 0.1, 0.1], "insulated": true }));
    let cases: &[(Value, &[&str])] = &[
        (json!({ "edges": { "left": { "flux_w_per_m2": 5 } } }), &["no held or convective boundary"]),
        (
            json!({ "edges": { "left": { "temperature": 1 } }, "shapes": [gap] }),
            &["background", "at (0.1", "cut off"],
        ),
        (
            shape(json!({ "name": "foil", "rect": [0.05, 0, 0.05000001, 0.1], "material": "wool" })),
            &["`foil`", "1.0e-8 m across"],
        ),
        (shape(json!({ "circle": [0, 1e9, 1e9], "material": "wool" })), &["shapes[0]", "size away"]),
        (
            shape(json!({ "name": "bar", "box": [0, 0, 0, 1, 1, 1], "material": "wool" })),
            &["`bar`", "`box` is for 3", "use `rect`"],
        ),
        (
            shape(json!({ "rect": block, "material": "wool", "power_w": 1 })),
            &["shapes[0]", "`power_w_per_m`"],
        ),
        (json!({ "edges": { "front": { "temperature": 1 } } }), &["edges", "three dimensions"]),
        (json!({ "probes": { "P": [0.1, 0, 0] } }), &["probes.P", "expected 2 numbers"]),
        (json!({ "size_m": [1] }), &["size_m", "2 numbers"]),
        (json!({ "bridge": { "humidity": 50 } }), &["humidity", "as 0.5"]),
        (
            json!({ "bridge": { "flanks": { "w": { "y": 0, "area_m2": 1 } } } }),
            &["bridge.flanks.w", "`length_m`"],
        ),
        (json!({ "probes": { "P": [0.3, 0] } }), &["probes.P", "outside"]),
        (json!({ "probes": { "P": [0.07, 0.05] }, "shapes": [gap] }), &["probes.P", "outside the solid"]),
        (
            shape(json!({ "rect": block, "material": "wol" })),
            &["shapes[0]", "unknown material `wol`", "`wool`"],
        ),
        (json!({ "background": "Brick" }), &["background", "`Brick`", "`brick`"]),
        (
            json!({ "materials": { "brick": { "conductivity": 0 } } }),
            &["materials.brick", "conductivity", "positive"],
        ),
        (
            json!({ "materials": { "brick": { "conductivity": -1 } } }),
            &["materials.brick", "conductivity", "positive"],
        ),
        (json!({ "materials": { "brick": { "conductivty": 1 } } }), &["materials.brick", "`conductivity`?"]),
        (json!({ "background": null }), &["nothing is solid"]),
        (json!({ "cell_m": 0 }), &["cell_m", "positive"]),
        (json!({ "cell_m": 1e-9 }), &["cell_m", "at most"]),
        (json!({ "size_m": [0.2, -1] }), &["size_m", "positive"]),
        (json!({ "edges": { "top": { "ambient": 3 } } }), &["edges.top", "`resistance` and `h`"]),
        (json!({ "edges": { "top": { "temperature": 3, "h": 3 } } }), &["edges.top", "go with `ambient`"]),
        (json!({ "edges": { "top": { "temperature": "3" } } }), &["edges.top.temperature", "a number"]),
        (shape(json!({ "rect": [0.1, 0, 0.05, 0.1], "material": "wool" })), &["shapes[0]", "x0 < x1"]),
        (shape(json!({ "rect": block })), &["shapes[0]", "`material`"]),
        (shape(json!({ "name": "top", "rect": block, "temperature": 1 })), &["`top`", "name of an edge"]),
        (json!({ "background": "wool", "transient": { "duration_s": 1 } }), &["materials.wool", "`density`"]),
        (json!({ "transient": { "duration_s": 1e9, "step_s": 1 } }), &["transient", "step_s"]),
        (
            json!({ "bridge": { "flanks": { "w": { "x": 0.1, "length_m": 1 } } } }),
            &["bridge.flanks.w", "x = 0.1"],
        ),
        (json!({ "bridge": {}, "edges": { "left": { "temperature": 1 } } }), &["bridge", "two temperatures"]),
    ];
    for (changes, words) in cases {
        let folder = folder_with(&wall(changes.clone()));
        folder.fails(RUN, 2, &[&["scene.json"], *words].concat());
        assert_eq!(std::fs::read_dir(folder.path("")).unwrap().count(), 1);
    }
    let folder = Folder::new();
    folder.write("scene.json", wall(json!({})).to_string().replace("wool", "brick"));
    folder.fails(RUN, 2, &["materials", "`brick` is there twice"]);
}

fn a_wrong_request_is_refused() {
    let folder =
        folder_with(&wall(json!({ "shapes": [{ "circle": [0.1, 0.05, 0.02], "material": "wool" }] })));
    for (flags, word) in [
        ("--size 9x9", "--size"),
        ("--iters 3", "--iters"),
        ("--cell -1", "--cell"),
        ("-o a.csv", "transient"),
        ("-o a.vtu", ".vtk"),
        ("--accuracy 0.5", "to 0.1"),
        ("--slice x=0.1", "three dimensions"),
        ("--cell 1e-6 -o a.npy", "raise `cell_m`"),
    ] {
        folder.fails(&format!("{RUN} {flags}"), 2, &[word]);
    }
    folder.fails("heat --refine", 2, &["--scene"]);
    folder.fails(&format!("{RUN} --steady --tolerance 1e-25"), 1, &["did not converge", "1.0e-25"]);
    assert!(!folder.path("heat.png").exists());
}

fn a_doubtful_scene_gets_a_warning() {
    let block = |rect: [f64; 4]| json!({ "rect": rect, "material": "brick" });
    let bow =
        json!({ "polygon": [[0.02, 0.02], [0.18, 0.08], [0.18, 0.02], [0.02, 0.08]], "material": "wool" });
    let slit = [block([0.0, 0.0, 0.1, 0.1]), block([0.10001, 0.0, 0.2, 0.1])];
    let air = json!({ "name": "out", "rect": [0, 0, 0.2, 0.1], "ambient": 0, "h": 25 });
    let ring = [[0, 0], [9, 0], [9, 9], [0, 9], [0, 0], [3, 3], [3, 6], [6, 6], [6, 3], [3, 3]]
        .map(|corner| corner.map(|own| f64::from(own) / 100.0));
    let cases: [(Value, &[&str]); 9] = [
        (
            json!({ "shapes": [block([50.0, 0.0, 100.0, 100.0])] }),
            &["warning: shapes[0]", "outside the scene"],
        ),
        (json!({ "shapes": [bow] }), &["warning: shapes[0]", "crosses itself at (0.1, 0.05)"]),
        (json!({ "shapes": slit, "background": null }), &["a gap of under 2e-5 m", "is empty"]),
        (json!({ "shapes": [air, slit[0], slit[1]] }), &["a gap of under 2e-5 m", "shows shapes[0] (`out`)"]),
        (json!({ "shapes": [air, { "polygon": ring, "material": "brick" }] }), &["(`out`): a pocket of it"]),
        (json!({ "size_m": [200, 100], "bridge": {} }), &["size_m", "metres"]),
        (
            json!({ "bridge": { "flanks": { "w": { "y": 0, "length_m": 100 } } } }),
            &["bridge.flanks.w", "metres"],
        ),
        (
            json!({ "edges": { "left": { "temperature": 1 }, "top": { "temperature": 2 } } }),
            &["edges.left and edges.top meet at (0, 0.1)"],
        ),
        (
            json!({ "transient": { "duration_s": 900, "step_s": 450, "initial": 0 } }),
            &["warning: accuracy", "shorten `step_s`"],
        ),
    ];
    for (changes, words) in cases {
        let said = String::from_utf8(folder_with(&wall(changes)).run(RUN).stderr).unwrap();
        assert!(words.iter().all(|word| said.contains(word)), "{said}");
    }
    // Each piece of advice removes its warning.
    let followed = [
        wall(json!({ "shapes": [block([0.0, 0.0, 0.11, 0.1]), slit[1]], "background": null })),
        wall(
            json!({ "edges": { "left": { "temperature": 1 }, "top": { "ambient": 2, "resistance": 0.04 } } }),
        ),
        wall(json!({ "transient": { "duration_s": 900, "step_s": 20, "initial": 0 } })),
    ];
    for scene in ["nafems-t3", "balcony", "buried-pipe", "anchor"].map(example).iter().chain(&followed) {
        assert_eq!(folder_with(scene).json(RUN)["warnings"], json!([]), "{scene}");
    }
}

fn a_scene_runs_in_the_window() {
    let scene = folder_with(&wall(json!({
        "size_m": [0.2, 0.02], "transient": { "duration_s": 1e6, "step_s": 1e5, "initial": 0 },
    })));
    let arguments =
        format!("heat --scene {} --window --no-scale -o t.png", scene.path("scene.json").display());
    let mut desktop = Desktop::start(&arguments, 0.5);
    desktop.wait_for_title(|title| title.contains(": 1000000 s"));
    desktop.resize([600, 60], LINE);
    desktop.xdotool("mousemove 160 10");
    desktop.wait_for_title(|title| title.ends_with("14.65 degrees in brick at x = 0.0535, y = 0.0165"));
    let [warm, cold] = wait_for("the picture", || {
        let ends = [10, 590].map(|x| desktop.screenshot(600, 1).pixels[x]);
        (ends[0] != ends[1]).then_some(ends)
    });
    assert!(warm[0] > 200 && cold[0] < 60, "{warm:?}, {cold:?}");
    // A closer view is painted anew, and its places have more digits.
    desktop.xdotool("click --repeat 12 --delay 20 4");
    desktop.wait_for_title(|title| {
        title.split("y = ").nth(1).is_some_and(|y| y.starts_with("0.016") && y.len() > 6)
    });
    desktop.xdotool("key space key z");
    desktop.wait_for_title(|title| title.contains(": 0 s") && title.contains("0.00 degrees in"));
    desktop.quit();
    assert_eq!(Image::from_png(&desktop.folder.read("t.png")).width, 1200);
}
