//! Image formation by both methods, beside `peers/backproject.cu`: an X-band spotlight from orbit, on pixels
//! of 0.5 m.
//!
//!     cargo bench --bench focus [-- 1024 2048 4096 8192 cpu]

mod harness;
#[allow(dead_code)]
#[path = "../tests/reference/focus.rs"]
mod reference;

use harness::{cuda_peer, measure, wanted};
use num_complex::Complex64;
use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
use radiant::rfpc::{Method, Pulse, Radar, Reference, Target, Task};
use radiant::{Backend, Complex32, DVec3};
use rayon::prelude::*;

/// The image's side, which is also the count of pulses and of frequencies.
const SIDES: [usize; 4] = [1024, 2048, 4096, 8192];
const CPU_SIDE: usize = 4096;

const SPACING_M: f64 = 0.5;
const CHECKED_PIXELS: usize = 200;

fn main() {
    let backend = Backend::auto();
    if let Backend::Gpu(device) = &backend {
        println!("G pixel-pulses/s on {}", device.name());
        for side in SIDES.into_iter().filter(|side| wanted(&side.to_string())) {
            run(&backend, side);
            for line in cuda_peer("backproject", &[side.to_string().as_str(); 3]) {
                let name = format!("CUDA C++ {}, kernel alone", line["variant"].as_str().unwrap());
                row(side, &name, line["seconds"].as_f64().unwrap(), "");
            }
        }
    }
    if wanted("cpu") {
        println!("G pixel-pulses/s on {}", Backend::Cpu.name());
        run(&Backend::Cpu, CPU_SIDE);
    }
}

/// From the echo in host memory to the image in host memory. The cells are 0.75 m across the track and 0.6 m along it.
fn run(backend: &Backend, side: usize) {
    let radar =
        Radar { start_freq_hz: 9.472e9, step_freq_hz: 256e6 / side as f64, freq_count: side, power_w: 1.0 };
    let antenna = |p: usize| DVec3::new(-5e5, 7500.0 / 0.45 * (p as f64 / side as f64 - 0.5), 4e5);
    let track: Vec<_> = (0..side).map(|p| Pulse::at(antenna(p))).collect();
    let task = Task::builder(radar, Reference::Point(DVec3::ZERO)).pulses(track);
    let task = task.targets([Target::point(DVec3::ZERO, 1.0)]).build().unwrap();
    let mut random = fastrand::Rng::with_seed(1);
    let echo: Vec<_> =
        (0..side * side).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect();
    let extent_m = [-0.5, 0.5].map(|end| end * (side - 1) as f64 * SPACING_M);
    let grid = Grid::new(extent_m, extent_m, SPACING_M, Surface::Plane(0.0)).unwrap();

    // The plain sum takes a sine for each term, so the largest images have fewer pixels checked.
    let pixels: Vec<_> =
        (0..CHECKED_PIXELS.min((1 << 31) / echo.len())).map(|_| random.usize(..side * side)).collect();
    let sum = |&i: &usize| -> Complex64 {
        let [x, y] = grid.place(i % side, i / side);
        let term = |(p, row)| {
            let range_m = antenna(p).distance(DVec3::new(x, y, 0.0)) - antenna(p).length();
            reference::profile(&radar, row, range_m, |_| 1.0)
        };
        echo.par_chunks(side).enumerate().map(term).sum()
    };
    let expected: Vec<_> = pixels.iter().map(sum).collect();

    for (method, name) in [(Method::Fast, "radiant, fast"), (Method::Direct, "radiant, direct")] {
        let mut settings = Settings::default();
        settings.method = method;
        let mut error = None;
        let seconds = measure(|| {
            let found = focus(&task, &echo, &grid, backend, &settings).unwrap();
            let wide = |i: usize| Complex64::new(found[i].re.into(), found[i].im.into());
            let difference: f64 =
                pixels.iter().zip(&expected).map(|(&i, sum)| (wide(i) - sum).norm_sqr()).sum();
            error = Some((difference / expected.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt());
        });
        let error = error.unwrap();
        assert!(error < settings.tolerance, "{name} at {side}: {error:e}");
        row(side, name, seconds, &format!("error {error:.1e}"));
    }
}

fn row(side: usize, name: &str, seconds: f64, remark: &str) {
    let rate = (side as f64).powi(3) / seconds / 1e9;
    println!("{side:5}² x {side:<5} {name:28} {:9.1} ms {rate:7.1}  {remark}", 1e3 * seconds);
}
