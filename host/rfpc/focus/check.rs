//! The doctor's check of the backprojection kernels.

use super::grid::{Grid, Surface};
use super::image::focus;
use super::settings::Settings;
use crate::cuda::Device;
use crate::rfpc::{Channel, Line, Method, Pulse, Radar, Reference, Sweep, Target, Task, Waveform};
use crate::{Backend, Error, Result};
use glam::DVec3;
use gpu::random;
use num_complex::Complex32;

/// The largest relative L2 difference between the two images. Both backends interpolate alike, and differ
/// only by the rounding of the phase. This is a chosen margin for that.
const TOLERANCE: f32 = 1e-3;

/// Enough for the fast method to merge, and with the edges of the gate more than one launch takes.
const PULSES: usize = 300;

/// Focuses noise on both backends, through a gate that cuts some tiles and leaves out others. One channel is
/// monostatic, one bistatic and one raw, so that each kernel runs.
pub(crate) fn check(device: &Device) -> Result<String> {
    let (path, gate_m) = (Line::centred_on([-3000.0, 0.0, 4000.0], [0.0, 100.0, 0.0]), 4970.0..=5100.0);
    let radar = Radar { start_freq_hz: 1.2e9, step_freq_hz: 1e6, freq_count: 99, power_w: 1.0 };
    let beside = Channel::new("beside").with_pulses(vec![Pulse::at([-3000.0, 500.0, 4000.0]); PULSES]);
    let history = Task::builder(radar, Reference::Range(5000.0)).gate_m(gate_m.clone());
    let raw = Task::raw_builder(Waveform::new(Sweep::Fmcw, 1.25e9, 1e8, 5e-3, 2e4), gate_m, DVec3::ZERO);
    let mut worst = 0.0;
    for task in [history.channel(Channel::new("own")).channel(beside), raw] {
        match difference(
            &task.path(path, PULSES, 100.0).targets([Target::point(DVec3::ZERO, 1.0)]).build()?,
            device,
        )? {
            error if error <= TOLERANCE => worst = error.max(worst),
            error => return Err(Error::Failed(format!("the image differs from the CPU's by {error:.1e}"))),
        }
    }
    Ok(format!("within {worst:.1e} of the CPU"))
}

fn difference(task: &Task, device: &Device) -> Result<f32> {
    let noise = |i| random::uniform(random::bits(0, [i as u64, 0])).map(|part| part as f32 - 0.5);
    let echo: Vec<_> = (0..task.row_count() * task.sample_count())
        .map(noise)
        .map(|[re, im]| Complex32::new(re, im))
        .collect();

    let grid = Grid::new([-120.0, 50.0], [-20.0, 20.0], 1.0, Surface::Plane(0.0))?;
    let settings = Settings { method: Method::Fast, ..Settings::default() };
    let image = |backend| focus(task, &echo, &grid, &backend, &settings);
    let (expected, found) = (image(Backend::Cpu)?, image(Backend::Gpu(device.clone()))?);
    let difference: f32 = expected.iter().zip(&found).map(|(a, b)| (a - b).norm_sqr()).sum();
    Ok((difference / expected.iter().map(Complex32::norm_sqr).sum::<f32>()).sqrt())
}
