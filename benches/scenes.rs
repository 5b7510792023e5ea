//! Heat scenes, from their text to their figures: details beside scikit-fem, ISO 10211's solids, large meshes and many shapes.
//!
//!     cargo bench --bench scenes [-- details solids large shapes]

mod harness;

use harness::{measure, python_peer, wanted};
use radiant::Backend;
use radiant::heat::{Conduction, Scene};
use serde_json::{Value, json};
use std::path::{Path, PathBuf};
use std::process::Command;

const DETAILS: [&str; 8] = [
    "slanted-sheet-held",
    "slanted-sheet",
    "stud",
    "cable",
    "ground-foil",
    "floor-heating",
    "cellar",
    "sloping-slab",
];

fn main() {
    let backend = Backend::auto();
    if wanted("details") {
        println!("on {}", Backend::Cpu.name());
        DETAILS.into_iter().for_each(detail);
    }
    println!("on {}", backend.name());
    if wanted("solids") {
        solid("iso-10211-3", ("lower room", 46.09), &backend);
        solid("iso-10211-4", ("inside", 0.540), &backend);
    }
    if wanted("large") {
        large(&backend);
    }
    if wanted("shapes") {
        shapes();
    }
}

fn file(folder: &str, name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(format!("{name}.json"))
}

/// The solution, and the seconds from the scene's text to its figures.
fn solve(scene: impl Fn() -> Scene, backend: &Backend) -> (Conduction, f64) {
    let mut last = None;
    let seconds = measure(|| {
        let conduction = Conduction::steady(&scene(), backend, None).unwrap();
        assert!(conduction.figures().imbalance <= 1e-5);
        last = Some(conduction);
    });
    (last.unwrap(), seconds)
}

/// The seconds of the command from start to exit, with its picture.
fn command(path: &Path, backend: &Backend) -> f64 {
    let (folder, kind) =
        (tempfile::tempdir().unwrap(), if let Backend::Cpu = backend { "cpu" } else { "gpu" });
    let mut command = Command::new(env!("CARGO_BIN_EXE_radiant"));
    command.args(["heat", "--backend", kind, "--scene"]).arg(path).current_dir(folder.path());
    measure(|| assert!(command.output().unwrap().status.success()))
}

/// scikit-fem first finds the converged answer, and is then timed until it is as near to that as Radiant.
fn detail(name: &str) {
    let path = file("tests/data/heat", name);
    let (conduction, seconds) = solve(|| Scene::load(&path).unwrap(), &Backend::Cpu);
    println!(
        "{name}: {} nodes in {:.1} ms, or {:.0} ms from start to exit",
        conduction.nodes(),
        1e3 * seconds,
        1e3 * command(&path, &Backend::Cpu)
    );
    for line in python_peer("heat_fem", &[path.to_str().unwrap(), &json!(conduction.figures()).to_string()]) {
        let number = |key: &str| line[key].as_f64().unwrap();
        println!(
            "{name}: its errors are {:.1e} of a flow and {:.1e} K; {} reaches them with {} unknowns in {:.1} ms, after {:.0} ms of imports",
            number("flow_aim"),
            number("temperature_aim"),
            line["peer"].as_str().unwrap(),
            line["unknowns"],
            1e3 * number("seconds"),
            1e3 * number("import_seconds")
        );
    }
}

fn solid(name: &str, (flow, published_w): (&str, f64), backend: &Backend) {
    let path = file("examples/heat", name);
    let (conduction, seconds) = solve(|| Scene::load(&path).unwrap(), backend);
    let error = conduction.figures().heat_flow_w[flow] / published_w - 1.0;
    assert!(error.abs() <= 0.01);
    println!(
        "{name}: {} nodes in {seconds:.3} s, or {:.3} s from start to exit; {error:.1e} from the standard",
        conduction.nodes(),
        command(&path, backend)
    );
}

/// A steel bar through a wall, in which every node is solid. Its mesh is halved again and again.
fn large(backend: &Backend) {
    let file = json!({
        "size_m": [1, 1, 1], "background": "brick", "materials": { "brick": { "conductivity": 0.7 }, "steel": { "conductivity": 50 } },
        "shapes": [{ "box": [0.375, 0, 0.375, 0.625, 0.75, 0.625], "material": "steel" }],
        "edges": { "front": { "ambient": 0, "resistance": 0.04 }, "back": { "ambient": 20, "resistance": 0.13 } },
    });
    for halvings in 1..=3 {
        let first = || Scene::parse(&file.to_string()).unwrap().with_accuracy(0.02).unwrap();
        let (conduction, seconds) =
            solve(|| (0..halvings).fold(first(), |scene, _| scene.refined().unwrap()), backend);
        let (nodes, figures) = (conduction.nodes() as f64, conduction.figures());
        println!(
            "large: {:.0}³ nodes in {seconds:.3} s, {:.1} ns each, {} iterations; {:.4} W to an estimated {:.1e}",
            nodes.cbrt(),
            1e9 * seconds / nodes,
            conduction.iterations(),
            figures.heat_flow_w["back"],
            figures.estimated_error.heat_flow_share
        );
    }
}

/// Shapes that cover each other, and shapes that lie side by side.
fn shapes() {
    let covered =
        |index: usize, _: usize| json!({ "rect": [0.1, 0.1, 0.9, 0.9], "material": (["a", "b"][index % 2]) });
    let apart = |index: usize, count: usize| {
        let side = (count as f64).sqrt().ceil();
        let [x, y] = [index as f64 % side, (index as f64 / side).floor()];
        json!({ "rect": ([x + 0.3, y + 0.3, x + 0.7, y + 0.7].map(|own| own / side)), "material": "b" })
    };
    for (name, shape) in [("covered", covered as fn(usize, usize) -> Value), ("apart", apart)] {
        for count in [20, 200, 2000] {
            let file = json!({
                "size_m": [1, 1], "background": "a", "materials": { "a": { "conductivity": 1 }, "b": { "conductivity": 0.04 } },
                "shapes": Vec::from_iter((0..count).map(|index| shape(index, count))),
                "edges": { "left": { "ambient": 20, "h": 8 }, "right": { "ambient": 0, "h": 25 } },
            })
            .to_string();
            let (conduction, seconds) = solve(|| Scene::parse(&file).unwrap(), &Backend::Cpu);
            println!(
                "shapes: {count} {name}, {} nodes in {:.1} ms on the CPU",
                conduction.nodes(),
                1e3 * seconds
            );
        }
    }
}
