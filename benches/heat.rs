//! Jacobi sweeps beside their peers, on the plates of `peers/heat_plate.cuh`.
//!
//!     cargo bench --bench heat [-- 640x50 640x10000 8192x200 sizes cpu]

mod harness;

use harness::{cuda_peer, measure, python_peer, uniform, wanted};
use radiant::Backend;
use radiant::heat::{Plate, Relaxation};

/// The side, the sweeps, and the sum of the result's bit patterns that the peers print.
const CASES: [(usize, u64, u64); 3] =
    [(640, 50, 458_463_303_487_979), (640, 10_000, 457_708_125_842_367), (8192, 200, 75_231_169_525_875_704)];

fn main() {
    let backend = Backend::auto();
    println!("G cell-updates/s on {}", backend.name());
    for (side, sweeps, checksum) in
        CASES.into_iter().filter(|(side, sweeps, _)| wanted(&format!("{side}x{sweeps}")))
    {
        run(&backend, side, sweeps, checksum);
        if let Backend::Gpu(_) = backend {
            run_peers(side, sweeps, checksum);
        }
    }
    if wanted("sizes") {
        for side in [256, 1024, 1536, 2048, 4096] {
            let mut on_cpu = start(&Backend::Cpu, side);
            on_cpu.sweep(1000).unwrap();
            run(&backend, side, 1000, checksum(&on_cpu));
        }
    }
    if wanted("cpu") {
        println!("G cell-updates/s on {}", Backend::Cpu.name());
        for (side, sweeps, checksum) in CASES {
            run(&Backend::Cpu, side, sweeps, checksum);
        }
    }
}

fn run(backend: &Backend, side: usize, sweeps: u64, expected: u64) {
    let mut relaxation = start(backend, side);
    relaxation.sweep(sweeps).unwrap();
    assert_eq!(checksum(&relaxation), expected, "{side}x{sweeps}");

    // Giving the plate anew makes each run work out and send the held cells, as a first one does.
    let plate = relaxation.plate().clone();
    let seconds = measure(|| {
        relaxation.set_plate(&plate).unwrap();
        relaxation.sweep(sweeps).unwrap();
    });
    row(side, sweeps, "radiant", seconds);
}

fn run_peers(side: usize, sweeps: u64, expected: u64) {
    let args = [&*side.to_string(), &*sweeps.to_string()];
    for line in [cuda_peer("heat", &args), python_peer("heat_jax", &args)].concat() {
        assert_eq!(line["checksum"], expected, "{line}");
        let name = match line["variant"].as_str() {
            Some(variant) => format!("CUDA C++, {variant}"),
            None => format!("{}, unroll {}", line["peer"].as_str().unwrap(), line["unroll"]),
        };
        row(side, sweeps, &name, line["seconds"].as_f64().unwrap());
    }
}

fn row(side: usize, sweeps: u64, name: &str, seconds: f64) {
    let rate = (side * side) as f64 * sweeps as f64 / seconds / 1e9;
    println!("{side:5}² x {sweeps:<6} {name:28} {:10.3} ms {rate:8.1}  exact", 1e3 * seconds);
}

/// Held cells at their temperatures, and the others at noise.
fn start(backend: &Backend, side: usize) -> Relaxation {
    let plate = Plate::new(side, side).unwrap().with_chamfer((150 * side / 640) as i32);
    let mut relaxation = Relaxation::new(&plate, backend).unwrap();
    // One sweep of a plate below zero leaves just the held cells at zero or above.
    relaxation.set_temperatures(&vec![-1.0; side * side]).unwrap();
    relaxation.sweep(1).unwrap();
    let mut cells = relaxation.temperatures().unwrap().into_owned();
    for (i, cell) in cells.iter_mut().enumerate().filter(|(_, cell)| **cell < 0.0) {
        *cell = (212.0 * uniform(i as u64)) as f32;
    }
    relaxation.set_temperatures(&cells).unwrap();
    relaxation
}

fn checksum(relaxation: &Relaxation) -> u64 {
    relaxation.temperatures().unwrap().iter().map(|cell| u64::from(cell.to_bits())).sum()
}
