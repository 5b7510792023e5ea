//! The plate's steady state beside pyamg, from the description of the problem to every temperature on the host.
//!
//!     cargo bench --bench steady [-- plate cpu]

mod harness;

use harness::{measure, python_peer, wanted};
use radiant::Backend;
use radiant::heat::Plate;
use std::io::Write;

/// In degrees.
const TOLERANCE: f64 = 0.01;

fn main() {
    let backend = Backend::auto();
    println!("on {}", backend.name());
    if wanted("plate") {
        for side in [1024, 2048, 4096] {
            plate(&backend, side);
        }
    }
    if wanted("cpu") {
        let one = rayon::ThreadPoolBuilder::new().num_threads(1).build().unwrap();
        println!("on {}", one.install(|| Backend::Cpu.name()));
        one.install(|| plate(&Backend::Cpu, 1024));
        println!("on {}", Backend::Cpu.name());
        peer("1024", &plate(&Backend::Cpu, 1024), TOLERANCE);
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

/// pyamg assembles the same matrix itself, and iterates until it is within `tolerance` of `exact`.
fn peer(side: &str, exact: &[f32], tolerance: f64) {
    let mut file = tempfile::NamedTempFile::new().unwrap();
    file.write_all(bytemuck::cast_slice(exact)).unwrap();
    for line in python_peer("steady_pyamg", &[side, file.path().to_str().unwrap(), &tolerance.to_string()]) {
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
