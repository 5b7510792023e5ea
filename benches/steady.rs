//! Steady states beside pyamg, from the description of the problem to every temperature on the host.
//!
//!     cargo bench --bench steady [-- plate scene transient cpu]

mod harness;

use harness::{measure, python_peer, wanted};
use radiant::Backend;
use radiant::heat::{Conduction, Plate, Scene};
use std::io::Write;

const ROOF: &str = include_str!("../examples/heat/iso-10211-2.json");
/// In degrees, for the plate.
const TOLERANCE: f64 = 0.01;

fn main() {
    let backend = Backend::auto();
    println!("on {}", backend.name());
    if wanted("plate") {
        for side in [1024, 2048, 4096] {
            plate(&backend, side);
        }
    }
    if wanted("scene") {
        for cell_mm in [0.5, 0.25, 0.1, 0.05, 0.025] {
            roof(&backend, cell_mm);
        }
    }
    if wanted("transient") {
        transient(&backend);
    }
    if wanted("cpu") {
        let one = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        println!("on {}", one.install(|| Backend::Cpu.name()));
        one.install(|| (plate(&Backend::Cpu, 1024), roof(&Backend::Cpu, 0.25)));
        println!("on {}", Backend::Cpu.name());
        peer(["plate", "1024"], &plate(&Backend::Cpu, 1024), TOLERANCE);
        peer(["roof", "0.25"], &roof(&Backend::Cpu, 0.25), 1e-5);
        for cell_mm in [0.1, 0.05] {
            roof(&Backend::Cpu, cell_mm);
        }
    }
}

/// Returns a far more exact solution from the CPU, by which it judges the error.
fn plate(backend: &Backend, side: usize) -> Vec<f32> {
    let plate = Plate::new(side, side).unwrap();
    let exact = plate.steady(&Backend::Cpu, Some(3e-5)).unwrap().temperatures;
    let solve = || plate.steady(backend, Some(TOLERANCE)).unwrap();
    let steady = solve();
    let error = worst(&steady.temperatures, &exact);
    assert!(error <= TOLERANCE, "{error}");
    row(&format!("plate {side}²"), exact.len(), measure(|| drop(solve())), steady.iterations, error);
    exact
}

/// ISO 10211 case 2 at the default tolerance. Returns as [`plate`] does.
fn roof(backend: &Backend, cell_mm: f64) -> Vec<f32> {
    let solve = |backend, tolerance| {
        let scene = Scene::parse(ROOF).unwrap().with_cell(1e-3 * cell_mm).unwrap();
        let mut conduction = Conduction::steady(&scene, backend, tolerance).unwrap();
        (conduction.temperatures().unwrap(), conduction.figures(), conduction.iterations())
    };
    let exact = solve(&Backend::Cpu, Some(1e-8)).0;
    let (temperatures, figures, iterations) = solve(backend, None);
    let (error, flow) = (worst(&temperatures, &exact), figures.heat_flow_w_per_m["bottom"]);
    assert!(error <= 2e-5 && (flow - 9.5).abs() <= 0.1 && figures.imbalance <= 1e-5, "{error}, {figures:?}");
    let seconds = measure(|| drop(solve(backend, None)));
    row(&format!("roof {cell_mm} mm, {flow:.4} W/m"), exact.len(), seconds, iterations, error);
    exact
}

fn transient(backend: &Backend) {
    let scene =
        Scene::parse(include_str!("../examples/heat/buried-pipe.json")).unwrap().with_cell(0.002).unwrap();
    let mut iterations = 0;
    let seconds = measure(|| {
        let mut conduction = Conduction::transient(&scene, backend).unwrap();
        while conduction.step().unwrap() {}
        assert!(conduction.figures().imbalance <= 1e-5);
        iterations = conduction.iterations();
    });
    let ([columns, rows], steps) = (scene.cells(), scene.steps().unwrap());
    println!("buried pipe, {columns} x {rows} cells, {steps} steps: {seconds:.2} s, {iterations} iterations");
}

/// pyamg assembles the same matrix itself, and iterates until it is within `tolerance` of `exact`.
fn peer([problem, size]: [&str; 2], exact: &[f32], tolerance: f64) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytemuck::cast_slice(exact)).unwrap();
    for line in
        python_peer("steady_pyamg", &[problem, size, file.path().to_str().unwrap(), &tolerance.to_string()])
    {
        let [seconds, iterations, error] =
            ["seconds", "iterations", "error"].map(|key| line[key].as_f64().unwrap());
        row(line["peer"].as_str().unwrap(), exact.len(), seconds, iterations as usize, error);
    }
}

/// The largest difference, or NaN if there is one.
fn worst(found: &[f32], exact: &[f32]) -> f64 {
    found.iter().zip(exact).map(|(a, b)| (a - b).abs()).max_by(f32::total_cmp).unwrap().into()
}

fn row(name: &str, cells: usize, seconds: f64, iterations: usize, error: f64) {
    let (ms, ns) = (1e3 * seconds, 1e9 * seconds / cells as f64);
    println!(
        "{name:36} {cells:9} cells {ms:9.2} ms {ns:8.2} ns a cell {iterations:3} iterations, error {error:.1e}"
    );
}
