//! Radar echoes beside their peers. docs/benchmarks.md describes the workloads and the method.
//!
//!     cargo bench --bench echo [-- E0 E1 E2 E3 process python cpu sizes]
//!
//! One row of a workload is `E1:auto`, `E1:pairs`, `E1:direct`, `E1:host` or `E1:peers`.

#[path = "../tests/echo_case.rs"]
mod echo_case;
mod echo_process;
mod echo_workloads;
mod harness;
#[path = "../tests/reference"]
#[allow(dead_code, reason = "the workloads need only one kind of antenna")]
mod reference {
    pub mod echo;
}

use harness::{cuda_peer, measure, python_peer, wanted};
use radiant::rfpc::{Method, Options, Simulator, Task};
use radiant::{Backend, Complex32};
use rayon::prelude::*;
use reference::echo::{Case, Exact};
use std::cell::LazyCell;

/// Pulses that are held against the sum in f64, the first and the last among them.
const CHECKED_PULSES: usize = 16;

fn main() {
    let backend = Backend::auto();
    println!("On {}", backend.name());
    println!("{:6} {:42} {:>12} {:>12} {:>9}", "work", "way", "ms", "G pairs/s", "error");
    for name in ["E0", "E1", "E2", "E3"] {
        let work = LazyCell::new(|| Work::new(name));
        let is_wanted = |row: &str| wanted(name) || wanted(&format!("{name}:{row}"));
        if is_wanted("auto") {
            work.in_place(&backend, Way::Auto);
        }
        if is_wanted("pairs") && name != "E3" {
            work.in_place(&backend, Way::EveryPair);
        }
        if is_wanted("direct") && name == "E1" {
            work.in_place(&backend, Way::Direct);
        }
        if is_wanted("host") {
            work.through_host(&backend, Way::Auto, "radiant, from and to host memory");
        }
        if is_wanted("peers") && name != "E3" {
            work.gpu_peers(name == "E1");
        }
        if name == "E2" && wanted("process") {
            echo_process::command(&work);
        }
        if name == "E1" && wanted("python") {
            echo_process::python(&work, &backend);
        }
    }
    if wanted("sizes") {
        for side in [32, 64, 128, 256, 512, 1024, 2048, 4096] {
            let work = Work::new(&format!("S{side}"));
            work.in_place(&backend, Way::Auto);
            work.in_place(&backend, Way::EveryPair);
            work.gpu_peers(false);
        }
    }
    if wanted("cpu") {
        on_the_cpu(&Work::new("E1"));
    }
}

fn on_the_cpu(work: &Work) {
    for threads in [1, rayon::current_num_threads()] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        for (way, name) in [(Way::EveryPair, "every pair"), (Way::Auto, "auto")] {
            pool.install(|| {
                work.through_host(&Backend::Cpu, way, &format!("radiant, {name}, {}", Backend::Cpu.name()))
            });
        }
    }
    for line in python_peer("echo_nufft", &["E1", "--cpu"]) {
        let seconds = line["nufft_seconds"].as_f64().unwrap() * work.case.pulses.len() as f64;
        let way = format!("{}, transform alone, 1 thread *", line["peer"].as_str().unwrap());
        work.print(&way, seconds, line["rel_l2"].as_f64().unwrap());
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Way {
    Auto,
    EveryPair,
    Direct,
}

struct Work {
    name: String,
    case: Case,
    task: Task,
    exact: Vec<(usize, Exact)>,
}

impl Work {
    fn new(name: &str) -> Self {
        let case = echo_workloads::workload(name);
        // As many frequencies as are quick to sum, from one end of the band to the other.
        let stride = (case.targets.len() * case.freq_count / 250_000_000) | 1;
        let pulses =
            (0..CHECKED_PULSES).into_par_iter().map(|i| i * (case.pulses.len() - 1) / (CHECKED_PULSES - 1));
        let exact = pulses.map(|pulse| (pulse, case.pulse(pulse, stride))).collect();
        Self { name: name.into(), task: echo_case::task(&case), case, exact }
    }

    fn simulator(&self, backend: &Backend, way: Way) -> Simulator {
        let mut options = Options::default();
        options.method = match way {
            Way::Auto => Method::Auto,
            Way::EveryPair => Method::Fast,
            Way::Direct => Method::Direct,
        };
        let mut simulator = Simulator::new(&self.task, backend, &options).unwrap();
        if way == Way::EveryPair {
            simulator.evaluate_every_pair();
        }
        simulator
    }

    /// The errors of the checked pulses among some rows.
    fn errors(&self, first: usize, rows: &[Complex32]) -> impl Iterator<Item = f64> {
        let row = move |pulse: usize| rows.chunks(self.case.freq_count).nth(pulse.checked_sub(first)?);
        self.exact.iter().filter_map(move |(pulse, exact)| Some(exact.error(row(*pulse)?)))
    }

    /// The largest error, which must be within the tolerance.
    fn judge(&self, errors: Vec<f64>) -> f64 {
        assert_eq!(errors.len(), CHECKED_PULSES);
        assert!(
            errors.iter().all(|&error| error < Options::default().tolerance),
            "{}: {errors:?}",
            self.name
        );
        errors.into_iter().fold(0.0, f64::max)
    }

    fn run(&self, simulator: &mut Simulator) -> f64 {
        let mut errors = Vec::new();
        let check = |first, rows: &[Complex32]| {
            errors.extend(self.errors(first, rows));
            Ok(())
        };
        simulator.run(0..self.task.pulse_count(), check).unwrap();
        self.judge(errors)
    }

    /// As the peers are timed: the targets start on the card, and the echo stays there.
    fn in_place(&self, backend: &Backend, way: Way) {
        let mut simulator = self.simulator(backend, way);
        let error = self.run(&mut simulator);
        let name = match (simulator.method(), simulator.work().interpolated_pairs) {
            (Method::Direct, _) => "direct",
            (_, 0) => "fast, every pair",
            _ => "fast, interpolated",
        };
        let chosen = if way == Way::Auto { " (auto)" } else { "" };
        self.print(&format!("radiant, {name}{chosen}"), measure(|| simulator.run_in_place().unwrap()), error);
    }

    /// With the plan, the allocations, the packing of the targets and both copies.
    fn through_host(&self, backend: &Backend, way: Way, name: &str) {
        let mut error = f64::NAN;
        let seconds = measure(|| error = self.run(&mut self.simulator(backend, way)));
        self.print(name, seconds, error);
    }

    /// Slow cases are timed on some of the pulses and scaled, which a star marks.
    fn gpu_peers(&self, with_classic: bool) {
        let (name, pulse_count) = (&*self.name, self.case.pulses.len());
        let is_large = self.case.targets.len() > 1 << 20;
        let pulses = |few: usize| if is_large { few } else { pulse_count }.to_string();
        let mut lines = cuda_peer("echo_direct", &[name, "tuned", &pulses(66)]);
        if with_classic {
            lines.extend(cuda_peer("echo_direct", &[name, "classic", "33"]));
        }
        lines.extend(python_peer("echo_nufft", &[name, "--pulses", &pulses(16)]));
        for line in lines {
            let star = if line["pulses_timed"] == pulse_count { "" } else { " *" };
            let way = match line["variant"].as_str() {
                Some(variant) => format!("CUDA C++, {variant}{star}"),
                None => format!("{}{star}", line["peer"].as_str().unwrap()),
            };
            self.print(&way, line["seconds"].as_f64().unwrap(), line["rel_l2"].as_f64().unwrap());
        }
    }

    fn print(&self, way: &str, seconds: f64, error: f64) {
        let rate = (self.case.pulses.len() * self.case.targets.len()) as f64 / seconds / 1e9;
        println!("{:6} {way:42} {:12.3} {rate:12.3} {error:9.1e}", self.name, 1e3 * seconds);
    }
}
