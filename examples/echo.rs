//! The echo of two point targets, from slices in memory: `cargo run --example echo`.

use radiant::rfpc::{Amplitude, Options, Pulse, Radar, Reference, Target, Task, simulate};
use radiant::{Backend, DVec3};

fn main() -> radiant::Result<()> {
    let radar = Radar { start_freq_hz: 9.5e9, step_freq_hz: 500e3, freq_count: 512, power_w: 100.0 };
    let pulses: Vec<_> = (-128..128).map(|p| Pulse::at([-4000.0, 0.5 * f64::from(p), 3000.0])).collect();
    let targets = [Target::point([0.0, 0.0, 0.0], 10.0), Target::point([30.0, -12.0, 0.0], 1.0)];
    let task = Task::builder(radar, Reference::Point(DVec3::ZERO))
        .amplitude(Amplitude::Field)
        .pulses(pulses)
        .targets(targets)
        .build()?;
    let echo = simulate(&task, &Backend::auto(), &Options::default())?;
    println!("{} samples; the first is {:.3e}", echo.len(), echo[0]);
    Ok(())
}
