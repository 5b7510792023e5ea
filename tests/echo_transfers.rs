//! The pinned buffers through which the fast method talks to a card, when they wrap and when they grow.

use crate::suite::Suite;
use crate::task_files::relative_error;
use radiant::cuda::Device;
use radiant::rfpc::{Method, Options, Pulse, Radar, Reference, Simulator, Target, Task};
use radiant::{Backend, Complex32};

pub fn register(suite: &mut Suite) {
    suite.gpu(long_runs_of_long_rows_keep_their_values);
}

/// Each azimuth block sends 64 KiB through a ring of 1 MiB, and with rows of this length it reads 80 KiB
/// back through a buffer that starts at 64 KiB.
fn long_runs_of_long_rows_keep_their_values(device: &Device) {
    const BLOCKS: usize = 18;
    const FREQS: usize = 8192;
    let radar = Radar { start_freq_hz: 1e9, step_freq_hz: 1e4, freq_count: FREQS, power_w: 1.0 };
    // The range changes by many cells from block to block, so no block's numbers would suit another.
    let pulses: Vec<_> =
        (0..BLOCKS * 4096).map(|i| Pulse::at([-3000.0 - 0.02 * i as f64, 0.0, 3000.0])).collect();
    let targets = [Target::point([4.0, 3.0, 0.0], 1.0), Target::point([-9.0, 1.0, 0.0], 2.0)];
    let task =
        Task::builder(radar, Reference::Range(4000.0)).pulses(pulses).targets(targets).build().unwrap();
    let simulator = |backend: &Backend, method| {
        let mut options = Options::default();
        options.method = method;
        Simulator::new(&task, backend, &options).unwrap()
    };
    let (mut fast, mut direct) =
        (simulator(&Backend::Gpu(device.clone()), Method::Fast), simulator(&Backend::Cpu, Method::Direct));
    fast.evaluate_every_pair();

    let mut compared = 0;
    let compare_first_row = |pulse: usize, rows: &[Complex32]| {
        direct.run(pulse..pulse + 1, |_, expected| {
            // Each method is within the default tolerance of 1e-5.
            assert!(relative_error(rows, expected) <= 2e-5, "pulse {pulse}");
            compared += 1;
            Ok(())
        })
    };
    fast.run(0..task.pulse_count(), compare_first_row).unwrap();
    assert!(compared >= BLOCKS);
}
