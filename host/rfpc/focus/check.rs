//! The doctor's check of the backprojection kernels.

use super::aperture::Settings;
use super::focuser::focus;
use super::grid::{Grid, Surface};
use crate::cuda::Device;
use crate::rfpc::{Channel, Pulse, Radar, Reference, Target, Task};
use crate::{Backend, Error, Result};
use glam::DVec3;
use gpu::random;
use num_complex::Complex32;

/// The largest relative L2 difference between the two images. Both backends interpolate alike, and differ
/// only by the rounding of the phase. This is a chosen margin for that.
const TOLERANCE: f32 = 1e-3;

/// Focuses noise on both backends, through a gate that cuts some tiles and leaves out others. One
/// channel is monostatic and the other bistatic, so that each kernel runs.
pub(crate) fn check(device: &Device) -> Result<String> {
    let radar = Radar { start_freq_hz: 1.2e9, step_freq_hz: 1e6, freq_count: 99, power_w: 1.0 };
    let pulses: Vec<_> = (0..300).map(|i| Pulse::at([-3000.0, f64::from(i) - 150.0, 4000.0])).collect();
    let task = Task::builder(radar, Reference::Range(5000.0)).gate_m(4970.0..=5100.0);
    let beside = vec![Pulse::at([-3000.0, 500.0, 4000.0]); pulses.len()];
    let task = task.channel(Channel::new("own")).channel(Channel::new("beside").with_pulses(beside));
    let task = task.pulses(pulses).targets([Target::point(DVec3::ZERO, 1.0)]).build()?;
    let noise = |i| random::uniform(random::bits(0, [i as u64, 0])).map(|part| part as f32 - 0.5);
    let echo: Vec<_> =
        (0..task.row_count() * task.freq_count()).map(noise).map(|[re, im]| Complex32::new(re, im)).collect();

    let grid = Grid::new([-120.0, 50.0], [-20.0, 20.0], 1.0, Surface::Plane(0.0))?;
    let image = |backend| focus(&task, &echo, &grid, &backend, &Settings::default());
    let (expected, found) = (image(Backend::Cpu)?, image(Backend::Gpu(device.clone()))?);
    let difference: f32 = expected.iter().zip(&found).map(|(a, b)| (a - b).norm_sqr()).sum();
    match (difference / expected.iter().map(Complex32::norm_sqr).sum::<f32>()).sqrt() {
        error if error <= TOLERANCE => Ok(format!("within {error:.1e} of the CPU")),
        error => Err(Error::Failed(format!("the image differs from the CPU's by {error:.1e}"))),
    }
}
