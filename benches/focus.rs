//! Image formation by both methods, beside `peers/backproject.cu` and FastSAR: an X-band spotlight from orbit, on pixels
//! of 0.5 m. The largest case's files go to `TMPDIR`, which needs 2 GiB and should be in memory.
//!
//!     TMPDIR=/dev/shm cargo bench --bench focus [-- 1024 2048 4096 8192 cpu]

mod harness;
#[allow(dead_code)]
#[path = "../tests/reference/focus.rs"]
mod reference;

use harness::{cuda_peer, measure, python_peer, wanted};
use npyz::WriterBuilder;
use num_complex::Complex64;
use radiant::rfpc::focus::{Grid, Settings, Surface, focus};
use radiant::rfpc::{Method, Pulse, Radar, Reference, Target, Task};
use radiant::{Backend, Complex32, DVec3};
use rayon::prelude::*;
use serde_json::json;
use std::fs::{self, File};
use std::process::Command;

/// The image's side, which is also the count of pulses and of frequencies.
const SIDES: [usize; 4] = [1024, 2048, 4096, 8192];
const CPU_SIDE: usize = 4096;

const SPACING_M: f64 = 0.5;
const CHECKED_PIXELS: usize = 100;

fn main() {
    let backend = Backend::auto();
    if let Backend::Gpu(device) = &backend {
        println!("G pixel-pulses/s on {}", device.name());
        for side in SIDES.into_iter().filter(|side| wanted(&side.to_string())) {
            let case = Case::new(side);
            case.time_methods(&backend);
            for line in cuda_peer("backproject", &[side.to_string().as_str(); 3]) {
                let name = format!("CUDA C++ {}, kernel alone", line["variant"].as_str().unwrap());
                row(side, &name, line["seconds"].as_f64().unwrap(), "");
            }
            if side == SIDES[SIDES.len() - 1] {
                case.time_files();
            }
        }
    }
    if wanted("cpu") {
        println!("G pixel-pulses/s on {}", Backend::Cpu.name());
        Case::new(CPU_SIDE).time_methods(&Backend::Cpu);
    }
}

/// An echo of white noise, whose cells are 0.75 m across the track and 0.6 m along it.
struct Case {
    radar: Radar,
    track: Vec<DVec3>,
    echo: Vec<Complex32>,
    grid: Grid,
    /// Some random pixels, and their sums in f64.
    pixels: Vec<usize>,
    sums: Vec<Complex64>,
}

impl Case {
    fn new(side: usize) -> Self {
        let radar = Radar {
            start_freq_hz: 9.472e9,
            step_freq_hz: 256e6 / side as f64,
            freq_count: side,
            power_w: 1.0,
        };
        let antenna = |p: usize| DVec3::new(-5e5, 7500.0 / 0.45 * (p as f64 / side as f64 - 0.5), 4e5);
        let mut random = fastrand::Rng::with_seed(1);
        let echo: Vec<_> =
            (0..side * side).map(|_| Complex32::new(random.f32() - 0.5, random.f32() - 0.5)).collect();
        let [far, near] = [side / 2, side / 2 - 1].map(|pixels| pixels as f64 * SPACING_M);
        let grid = Grid::new([-far, near], [-near, far], SPACING_M, Surface::Plane(0.0)).unwrap();

        let pixels: Vec<_> = (0..CHECKED_PIXELS).map(|_| random.usize(..side * side)).collect();
        let sum = |&i: &usize| -> Complex64 {
            let [x, y] = grid.place(i % side, i / side);
            let term = |(p, row)| {
                let range_m = antenna(p).distance(DVec3::new(x, y, 0.0)) - antenna(p).length();
                reference::profile(&radar, row, range_m, |_| 1.0)
            };
            echo.par_chunks(side).enumerate().map(term).sum()
        };
        let sums = pixels.iter().map(sum).collect();
        Self { radar, track: (0..side).map(antenna).collect(), echo, grid, pixels, sums }
    }

    /// The relative L2 error of an image.
    fn error(&self, image: &[Complex32]) -> f64 {
        let wide = |i: usize| Complex64::new(image[i].re.into(), image[i].im.into());
        let difference: f64 =
            self.pixels.iter().zip(&self.sums).map(|(&i, sum)| (wide(i) - sum).norm_sqr()).sum();
        let error = (difference / self.sums.iter().map(Complex64::norm_sqr).sum::<f64>()).sqrt();
        assert!(error < Settings::default().tolerance, "{error:e}");
        error
    }

    /// From the echo in host memory to the image in host memory.
    fn time_methods(&self, backend: &Backend) {
        let task = Task::builder(self.radar, Reference::Point(DVec3::ZERO))
            .targets([Target::point(DVec3::ZERO, 1.0)]);
        let task = task.pulses(Vec::from_iter(self.track.iter().copied().map(Pulse::at))).build().unwrap();
        for (method, name) in [(Method::Fast, "radiant, fast"), (Method::Direct, "radiant, direct")] {
            let (mut settings, mut error) = (Settings::default(), f64::NAN);
            settings.method = method;
            let seconds = measure(|| {
                error = self.error(&focus(&task, &self.echo, &self.grid, backend, &settings).unwrap())
            });
            row(self.track.len(), name, seconds, &format!("error {error:.1e}"));
        }
    }

    /// From start to exit, from a .npy to a .npy, and FastSAR both ways.
    fn time_files(&self) {
        let (folder, side) = (tempfile::tempdir().unwrap(), self.track.len());
        let path = |name: &str| folder.path().join(name);
        let array = npyz::WriteOptions::new().default_dtype().shape(&[side as u64; 2]);
        let mut array = array
            .writer(std::io::BufWriter::new(File::create(path("echo.npy")).unwrap()))
            .begin_nd()
            .unwrap();
        array.extend(self.echo.iter().copied()).and_then(|()| array.finish()).unwrap();

        let Radar { start_freq_hz, step_freq_hz, .. } = self.radar;
        let task = json!({
            "radar": {"start_freq_hz": start_freq_hz, "step_freq_hz": step_freq_hz, "freq_count": side},
            "range": {"reference_point": [0, 0, 0]},
            "pulses": {"points": Vec::from_iter(self.track.iter().map(|at| json!({"x": at.x, "y": at.y, "z": at.z})))},
        });
        fs::write(path("task.json"), task.to_string()).unwrap();
        let ([west, east], [south, north]) = (self.grid.extent().x_m, self.grid.extent().y_m);
        let flags =
            format!("--extent={west},{east},{south},{north} --spacing {SPACING_M} --height 0 --backend gpu");
        let seconds = measure(|| {
            let _ = fs::remove_file(path("image.npy"));
            let mut command = Command::new(env!("CARGO_BIN_EXE_radiant"));
            command.args(["focus", "task.json", "echo.npy", "-o", "image.npy"]).args(flags.split(' '));
            assert!(command.current_dir(folder.path()).output().unwrap().status.success());
        });
        let bytes = fs::read(path("image.npy")).unwrap();
        let image = npyz::NpyFile::new(&*bytes).and_then(|file| file.into_vec()).unwrap();
        row(side, "radiant, start to exit", seconds, &format!("error {:.1e}", self.error(&image)));

        let case = json!({
            "track": self.track, "start_freq_hz": start_freq_hz, "step_freq_hz": step_freq_hz, "spacing_m": SPACING_M,
            "pixels": self.pixels, "sums": Vec::from_iter(self.sums.iter().map(|sum| [sum.re, sum.im])),
        });
        fs::write(path("case.json"), case.to_string()).unwrap();
        for line in python_peer("focus_fastsar", &[folder.path().to_str().unwrap()]) {
            let (name, figure) = (format!("FastSAR, {}", line["variant"].as_str().unwrap()), |key: &str| {
                line[key].as_f64().unwrap()
            });
            row(side, &name, figure("seconds"), &format!("error {:.1e}", figure("error")));
            row(side, "  start to exit", figure("process_seconds"), "");
        }
    }
}

fn row(side: usize, name: &str, seconds: f64, remark: &str) {
    let rate = (side as f64).powi(3) / seconds / 1e9;
    println!("{side:5}² x {side:<5} {name:28} {:9.1} ms {rate:7.1}  {remark}", 1e3 * seconds);
}
