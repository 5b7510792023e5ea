//! Collects the tests. Whether there is a GPU is found at run time: without one, a test that
//! needs it shows as ignored. Names end in `::cpu` or `::gpu`, so `cargo test ::gpu` picks those.

use libtest_mimic::{Arguments, Trial};
use radiant::Backend;
use radiant::cuda::Device;
use std::any::type_name;
use std::process::ExitCode;

pub struct Suite {
    device: Option<Device>,
    trials: Vec<Trial>,
}

impl Suite {
    pub fn new() -> Self {
        Self { device: Device::open(0).ok(), trials: Vec::new() }
    }

    /// Adds a test that needs no GPU.
    pub fn plain<F: Fn() + Send + 'static>(&mut self, test: F) {
        self.add(type_name::<F>(), "", false, Box::new(test));
    }

    /// Adds a test that needs other programs, and shows as ignored unless they are `installed`.
    pub fn plain_if<F: Fn() + Send + 'static>(&mut self, installed: bool, test: F) {
        self.add(type_name::<F>(), "", !installed, Box::new(test));
    }

    /// Adds a test that needs a GPU.
    pub fn gpu<F: Fn(&Device) + Send + 'static>(&mut self, test: F) {
        self.add_gpu(type_name::<F>(), Box::new(test));
    }

    /// Adds a test once for each backend.
    pub fn both<F: Fn(&Backend) + Copy + Send + 'static>(&mut self, test: F) {
        self.add(type_name::<F>(), "::cpu", false, Box::new(move || test(&Backend::Cpu)));
        self.add_gpu(type_name::<F>(), Box::new(move |device| test(&Backend::Gpu(device.clone()))));
    }

    fn add_gpu(&mut self, path: &str, test: Box<dyn Fn(&Device) + Send>) {
        let device = self.device.clone();
        let ignored = device.is_none();
        self.add(path, "::gpu", ignored, Box::new(move || test(device.as_ref().expect("a GPU"))));
    }

    fn add(&mut self, path: &str, suffix: &str, ignored: bool, test: Box<dyn Fn() + Send>) {
        let name = format!("{}{suffix}", path.trim_start_matches("radiant::"));
        let trial = Trial::test(name, move || {
            test();
            Ok(())
        });
        self.trials.push(trial.with_ignored_flag(ignored));
    }

    pub fn run(self) -> ExitCode {
        libtest_mimic::run(&Arguments::from_args(), self.trials).exit_code()
    }
}
