//! Backprojection beside `peers/backproject.cu`: an X-band spotlight from orbit, on pixels of 0.5 m.
//!
//!     cargo bench --bench focus [-- 1024 2048 4096 cpu]

mod harness;
#[allow(dead_code)]
#[path = "../tests/reference/focus.rs"]
mod reference;

use harness::{cuda_peer, measure, wanted};
use num_complex::Complex64;
use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
use radiant::rfpc::{Pulse, Radar, Reference, Target, Task};
use radiant::{Backend, Complex32, DVec3};
use rayon::prelude::*;

/// The image's side, the pulses and the frequencies.
const CASES: [[usize; 3]; 3] = [[1024, 2048, 1024], [2048, 4096, 2048], [4096, 8192, 4096]];

const SPACING_M: f64 = 0.5;
const CHECKED_PIXELS: usize = 32;

fn main() {
    let backend = Backend::auto();
    if let Backend::Gpu(device) = &backend {
        println!("G pixel-pulses/s on {}", device.name());
        for case in CASES.into_iter().filter(|[side, ..]| wanted(&side.to_string())) {
            run(&backend, case);
            for line in cuda_peer("backproject", &case.map(|n| n.to_string()).each_ref().map(String::as_str))
            {
                let name = format!("CUDA C++ {}, kernel alone", line["variant"].as_str().unwrap());
                row(case, &name, line["seconds"].as_f64().unwrap(), "");
            }
        }
    }
    if wanted("cpu") {
        println!("G pixel-pulses/s on {}", Backend::Cpu.name());
        run(&Backend::Cpu, CASES[0]);
    }
}

/// From the echo in host memory to the image in host memory.
fn run(backend: &Backend, case @ [side, pulses, freq_count]: [usize; 3]) {
    let radar =
        Radar { start_freq_hz: 9.45e9, step_freq_hz: 300e6 / freq_count as f64, freq_count, power_w: 1.0 };
    let antenna = |p: usize| DVec3::new(-4e5, 2e4 * ((p as f64 + 0.5) / pulses as f64 - 0.5), 6e5);
    let track: Vec<_> = (0..pulses).map(|p| Pulse::at(antenna(p))).collect();
    let task = Task::builder(radar, Reference::Point(DVec3::ZERO)).pulses(track);
    let task = task.targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let echo: Vec<_> =
        (0..pulses * freq_count).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect();
    let extent_m = [-0.5, 0.5].map(|end| end * (side - 1) as f64 * SPACING_M);
    let grid = Grid::new(extent_m, extent_m, SPACING_M, Surface::Plane(0.0)).unwrap();
    let image = || focus(&task, &echo, &grid, backend, &Settings::default()).unwrap();

    let found = image();
    let (mut difference, mut power) = (0.0, 0.0);
    for i in (0..CHECKED_PIXELS).map(|_| random.usize(..found.len())) {
        let [x, y] = grid.place(i % side, i / side);
        let term = |(p, row)| {
            let range_m = antenna(p).distance(DVec3::new(x, y, 0.0)) - antenna(p).length();
            reference::profile(&radar, row, range_m, |_| 1.0)
        };
        let expected: Complex64 = echo.par_chunks(freq_count).enumerate().map(term).sum();
        difference += (expected - Complex64::new(found[i].re.into(), found[i].im.into())).norm_sqr();
        power += expected.norm_sqr();
    }
    let error = (difference / power).sqrt();
    assert!(error < 1.5e-3, "{case:?}: {error:e}");
    row(case, "radiant, echo to image", measure(|| drop(image())), &format!("error {error:.1e}"));
}

fn row([side, pulses, _]: [usize; 3], name: &str, seconds: f64, remark: &str) {
    let rate = (side * side * pulses) as f64 / seconds / 1e9;
    println!("{side:5}² x {pulses:<5} {name:28} {:9.1} ms {rate:7.1}  {remark}", 1e3 * seconds);
}
