//! The plate's steady state, against Gaussian elimination.

use crate::command::{Folder, flag};
use crate::desktop::Desktop;
use crate::reference::steady::{self as reference, worst};
use crate::suite::Suite;
use fastrand::Rng;
use radiant::Backend;
use radiant::cuda::Device;
use radiant::heat::{Pipe, Plate, Temperatures};

pub fn register(suite: &mut Suite) {
    suite.both(the_error_is_within_the_estimate_and_the_tolerance);
    suite.both(uniform_and_extreme_temperatures_are_solved);
    suite.plain(iterations_do_not_grow_with_the_plate);
    suite.gpu(a_large_plate_matches_the_cpu);
    suite.both(the_command_writes_the_steady_state);
    suite.plain(a_wrong_request_is_refused);
    suite.plain_if(Desktop::is_installed(), a_key_jumps_to_the_steady_state);
}

fn the_error_is_within_the_estimate_and_the_tolerance(backend: &Backend) {
    let mut rng = Rng::with_seed(3);
    for (width, height) in [(3, 3), (4, 3), (3, 90), (37, 20), (80, 81), (81, 80), (130, 61), (67, 802)] {
        let pipe = Pipe {
            x: (1.2 * rng.f64() - 0.1) * width as f64,
            y: (1.2 * rng.f64() - 0.1) * height as f64,
            radius: rng.f64().powi(2) * width as f64 / 3.0,
        };
        let plate = Plate::new(width, height).unwrap().with_chamfer(rng.i32(-5..width as i32 / 2));
        let plate = plate.with_pipe(pipe).unwrap();
        let expected = reference::plate(&plate);
        for tolerance in [1.0, 0.01, 1e-4] {
            let steady = plate.steady(backend, Some(tolerance)).unwrap();
            let error = worst(&steady.temperatures, &expected);
            assert!(
                error <= steady.error && steady.error <= tolerance,
                "{error}, {}: {plate:?}",
                steady.error
            );
        }
    }
}

fn uniform_and_extreme_temperatures_are_solved(backend: &Backend) {
    for [source, air, ground] in
        [[0.0; 3], [70.0; 3], [1e12, -1e12, 0.0], [3e-30, 1e-30, 0.0], [1e6, 1e6 + 1.0, 1e6]]
    {
        let plate = Plate::new(75, 83).unwrap().with_chamfer(9);
        let plate = plate.with_temperatures(Temperatures { source, air, ground }).unwrap();
        let error = worst(&plate.steady(backend, None).unwrap().temperatures, &reference::plate(&plate));
        assert!(error <= f64::from(1e-5 * (source - air).abs() + 1e-7 * source), "{error} on {plate:?}");
    }
}

fn iterations_do_not_grow_with_the_plate() {
    for side in [200, 641, 1024] {
        let steady = Plate::new(side, side).unwrap().steady(&Backend::Cpu, Some(0.01)).unwrap();
        assert!(steady.iterations <= 5, "{} iterations at {side}", steady.iterations);
    }
}

fn a_large_plate_matches_the_cpu(device: &Device) {
    let plate = Plate::new(2051, 1537).unwrap();
    let on_gpu = plate.steady(&Backend::Gpu(device.clone()), Some(0.01)).unwrap();
    let on_cpu = plate.steady(&Backend::Cpu, Some(5e-5)).unwrap();
    let expected: Vec<f64> = on_cpu.temperatures.into_iter().map(f64::from).collect();
    assert!(worst(&on_gpu.temperatures, &expected) <= on_gpu.error);
}

fn the_command_writes_the_steady_state(backend: &Backend) {
    let folder = Folder::new();
    let arguments = "heat --steady --tolerance 1e-3 --size 90x77 --chamfer 20 -o t.npy -o t.png";
    let report = folder.json(&format!("{arguments} {}", flag(backend)));
    let found: Vec<f32> = npyz::NpyFile::new(&folder.read("t.npy")[..]).unwrap().into_vec().unwrap();
    let error = worst(&found, &reference::plate(&Plate::new(90, 77).unwrap().with_chamfer(20)));
    let estimate = report["solver"]["error"].as_f64().unwrap();
    assert!(error <= estimate && estimate <= 1e-3, "{error}: {report}");
    assert!(folder.path("t.png").exists());
}

fn a_wrong_request_is_refused() {
    let folder = Folder::new();
    for tolerance in ["0", "-1", "nan", "inf"] {
        folder.fails(&format!("heat --steady --tolerance {tolerance}"), 2, &["--tolerance", "positive"]);
    }
    folder.fails("heat --steady --tolerance 1e-9 --backend cpu", 2, &["tolerance", "f32"]);
    folder.fails("heat --steady --iters 5", 2, &["--iters"]);
    folder.fails("heat --steady --size 20000x20000 --backend cpu", 2, &["at most"]);
    assert!(!folder.path("heat.png").exists());
}

fn a_key_jumps_to_the_steady_state() {
    let mut desktop = Desktop::start("heat --window --iters 1 --size 90x77 --chamfer 20 -o t.npy", 1.0);
    desktop.xdotool("key space key j");
    desktop.wait_for_title(|title| title.contains(": 0 sweeps") && title.ends_with("(paused)"));
    desktop.quit();
    let found = npyz::NpyFile::new(&desktop.folder.read("t.npy")[..]).unwrap().into_vec().unwrap();
    assert!(worst(&found, &reference::plate(&Plate::new(90, 77).unwrap().with_chamfer(20))) <= 212e-5);
}
