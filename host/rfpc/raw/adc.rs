//! The last steps of a receiver, after its noise: quantising, and blanking while the radar transmits.
//!
//! I and Q are each rounded to the middle of one of 2^bits equal steps between minus and plus the full scale. No level
//! is zero, so a sample of zero is one that was not taken.

use super::census::Census;
use super::glimpse::sample_echoes;
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{Adc, ReceiveWindow, Task};
use num_complex::Complex32;
use rayon::prelude::*;

/// Gives a task's ADC, if it has no full scale, the one for the strongest echo that is expected with its noise. It
/// warns of a full scale whose first step hides that echo.
pub(crate) fn settle_full_scale(task: &mut Task) -> Result<()> {
    let Some((mut window, adc)) = task.window.and_then(|window| Some((window, window.waveform.adc?))) else {
        return Ok(());
    };
    let power_w = strongest_w(task, &window)? + task.noise.map_or(0.0, |noise| noise.power_w);
    let full_scale = adc.best_loading() * (power_w / 2.0).sqrt();
    // Two digits are the same on any machine, and are all that the estimate has.
    let full_scale = format!("{full_scale:.1e}").parse().unwrap_or(full_scale);
    if let Some(given) = adc.full_scale {
        let is_hidden =
            adc.bits > 1 && full_scale > 0.0 && given / f64::from(1 << (adc.bits - 1)) > 2.0 * full_scale;
        task.warnings.extend(is_hidden.then(|| {
            format!(
                "radar: adc: with a full_scale of {given:e}, the samples will take only the two middle levels. It is in \
                 their own unit, in which {full_scale:e} suits this echo, as does leaving it out"
            )
        }));
        return Ok(());
    }
    require!(
        (1e-30..=1e30).contains(&full_scale),
        "radar: adc: the samples are expected to have a power of {power_w:.1e}, which suits no full scale: give \
         `full_scale`, or check that targets lie in the window and the beam"
    );
    window.waveform.adc = Some(adc.with_full_scale(full_scale));
    task.window = Some(window);
    Ok(())
}

/// The largest sum of the powers of the echoes that overlap.
fn strongest_w(task: &Task, window: &ReceiveWindow) -> Result<f64> {
    let (censuses, length_s) = (Census::of(task)?, window.waveform.pulse_length_s);
    let of_channel = |channel| {
        sample_echoes(task, window, &censuses, channel, [-length_s / 2.0, length_s / 2.0], |_, mut echoes| {
            echoes.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
            let powers_w = Vec::from_iter(echoes.iter().map(|echo| echo.amplitudes[1].powi(2)));
            let (mut first, mut sum_w, mut most_w) = (0, 0.0, 0.0);
            for (echo, power_w) in echoes.iter().zip(&powers_w) {
                sum_w += power_w;
                while echoes[first].time_s < echo.time_s - length_s {
                    (sum_w, first) = (sum_w - powers_w[first], first + 1);
                }
                most_w = f64::max(most_w, sum_w);
            }
            most_w
        })
    };
    Ok(task.receivers().flat_map(of_channel).fold(0.0, f64::max))
}

/// Blanks and quantises whole rows of one channel, if they are raw samples. Returns how many samples were clipped.
pub(crate) fn digitise(task: &Task, first_row: usize, rows: &mut [Complex32]) -> u64 {
    let Some(window) = &task.window else { return 0 };
    let (channel, first) = (first_row / task.pulse_count(), first_row % task.pulse_count());
    let of_row = |(i, row): (usize, &mut [Complex32])| {
        let gaps = Vec::from_iter(task.transmit_gaps(channel, first + i));
        let blank =
            |row: &mut [Complex32]| gaps.iter().for_each(|gap| row[gap.clone()].fill(Complex32::ZERO));
        blank(row);
        let Some(Adc { bits, full_scale: Some(full_scale) }) = window.waveform.adc else { return 0 };
        let clipped = quantise(row, bits, full_scale as f32);
        blank(row);
        clipped
    };
    rows.par_chunks_mut(window.sample_count).enumerate().map(of_row).sum()
}

fn quantise(samples: &mut [Complex32], bits: u32, full_scale: f32) -> u64 {
    let (half_levels, mut clipped) = ((1u32 << (bits - 1)) as f32, 0);
    let step = full_scale / half_levels;
    let level = |part: f32| ((part / step).floor().clamp(-half_levels, half_levels - 1.0) + 0.5) * step;
    for sample in samples {
        clipped += u64::from(sample.re.abs().max(sample.im.abs()) > full_scale);
        *sample = Complex32::new(level(sample.re), level(sample.im));
    }
    clipped
}
