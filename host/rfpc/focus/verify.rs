//! Checks some pixels of an image against the plain sum in f64, for `--verify`.
//!
//! The sum is written out here a second time, on purpose, and shares no arithmetic with the engine.
//!
//! An image's error lies partly on its bright pixels and their sidelobes, and partly everywhere. So half the pixels are drawn evenly, and half
//! in proportion to their magnitude. With n pixels whose magnitudes add up to S, a pixel z is then drawn with the chance
//!
//! ```text
//! q = (1 / n + |z| / S) / 2
//! ```
//!
//! and the mean of |error|^2 / q estimates the energy of the error without bias.

use super::channel::Channel;
use super::pixels::Pixels;
use crate::rfpc::Verification;
use crate::rfpc::model::LIGHT_M_PER_S;
use crate::{Monitor, Result};
use glam::DVec3;
use gpu::random;
use multiversion::multiversion;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::f64::consts::{PI, TAU};

/// Rounding in f32 decides whether a pulse counts for a pixel that is this near the edge of the beam, as a share of its
/// half width, or of the gate, in metres. Such a pixel is not compared.
const ON_THE_BEAM: f64 = 1e-6;
const ON_THE_GATE_M: f64 = 1e-4;

/// A frequency's phasor is that of its group of so many, times that of its place in the group.
const GROUP: usize = 64;

#[derive(Clone, Copy, Default)]
struct Sample {
    column: usize,
    row: usize,
    value: Complex64,
}

/// Pixels that are drawn from all the strips offered so far (reservoir sampling).
#[derive(Clone)]
pub(super) struct Samples {
    /// The even ones are drawn evenly, and the odd ones by their magnitude.
    kept: Vec<Sample>,
    columns: usize,
    /// The pixels that were offered, and the sums of their magnitudes and of the squares of those.
    count: f64,
    magnitude: f64,
    energy: f64,
}

fn wide(value: Complex32) -> Complex64 {
    Complex64::new(value.re.into(), value.im.into())
}

/// The first index at which the sum of some weights passes `target`, and what is then left of that.
fn pick(weights: impl Iterator<Item = f64>, mut target: f64) -> Option<(usize, f64)> {
    for (i, weight) in weights.enumerate() {
        if target < weight {
            return Some((i, target));
        }
        target -= weight;
    }
    None
}

impl Samples {
    pub fn new(count: usize, columns: usize) -> Self {
        Self { kept: vec![Sample::default(); count], columns, count: 0.0, magnitude: 0.0, energy: 0.0 }
    }

    pub fn offer(&mut self, first_row: usize, values: &[Complex32]) {
        if self.kept.is_empty() {
            return;
        }
        let magnitude = |value: &Complex32| wide(*value).norm_sqr().sqrt();
        let sums = |row: &[Complex32]| {
            row.iter().map(magnitude).fold((0.0, 0.0), |sums, z| (sums.0 + z, sums.1 + z * z))
        };
        let (magnitudes, energies): (Vec<f64>, Vec<f64>) = values.par_chunks(self.columns).map(sums).unzip();
        self.count += values.len() as f64;
        self.magnitude += magnitudes.iter().sum::<f64>();
        self.energy += energies.iter().sum::<f64>();
        self.kept.par_iter_mut().enumerate().for_each(|(i, sample)| {
            let [chance, _] = random::uniform(random::bits(0, [i as u64, first_row as u64]));
            let by_magnitude = || {
                let (row, left) = pick(magnitudes.iter().copied(), chance * self.magnitude)?;
                Some(row * self.columns + pick(values[row * self.columns..].iter().map(magnitude), left)?.0)
            };
            let drawn = if i % 2 == 1 && self.energy > 0.0 {
                by_magnitude()
            } else {
                Some((chance * self.count) as usize)
            };
            if let Some((i, &value)) = drawn.and_then(|i| Some((i, values.get(i)?))) {
                *sample = Sample {
                    column: i % self.columns,
                    row: first_row + i / self.columns,
                    value: wide(value),
                };
            }
        });
    }

    /// It is `None` if no pixel was asked for, or the image is all zero.
    pub fn verify(
        &self,
        channel: &Channel,
        pixels: &Pixels,
        monitor: &Monitor,
    ) -> Result<Option<Verification>> {
        if self.kept.is_empty() || self.energy == 0.0 {
            return Ok(None);
        }
        let positions: Vec<_> =
            self.kept.iter().map(|sample| pixels.position(sample.column, sample.row)).collect();
        let (mut samples, mut squares, mut worst_error) = (0, 0.0, 0.0);
        for (sample, sum) in self.kept.iter().zip(sums(channel, &positions, monitor)?) {
            let Some(square) = sum.map(|sum| (sample.value - sum).norm_sqr()) else { continue };
            let (power, mean_power) = (sample.value.norm_sqr(), self.energy / self.count);
            let chance = self.count.recip().midpoint(power.sqrt() / self.magnitude);
            (samples, squares) = (samples + 1, squares + square / chance / self.energy);
            worst_error = f64::max(worst_error, (square / power.max(mean_power)).sqrt());
        }
        Ok((samples > 0).then(|| Verification {
            samples,
            rms_error: (squares / samples as f64).sqrt(),
            worst_error,
        }))
    }
}

/// The image at some positions. It is 0 where there is no position, and `None` where rounding decides.
fn sums(channel: &Channel, positions: &[Option<DVec3>], monitor: &Monitor) -> Result<Vec<Option<Complex64>>> {
    let (count, bursts) = (channel.freq_count(), channel.bursts());
    let window: Vec<_> = (0..count).map(|k| channel.window_across_band().weight(k, count)).collect();
    let (window_sum, polynomial) = (window.iter().sum::<f64>(), channel.window_across_beam().polynomial());
    let points: Vec<_> =
        positions.iter().map(|&at| at.map(|at| (at, bursts.pulses(bursts.of_point(at))))).collect();
    let progress = monitor.start_verifying(positions.len());

    let add = |mut sums: Vec<Option<Complex64>>, pulse: usize| {
        let (geometry, [start_hz, step_hz], mut row) =
            (channel.geometry(pulse), channel.band_hz(pulse), None);
        let (ends, carrier_hz) = (geometry.bistatic, start_hz + (count / 2) as f64 * step_hz);
        for (sum, point) in sums.iter_mut().zip(&points) {
            let Some(&(point, _)) = point.as_ref().filter(|(_, pulses)| pulses.contains(&pulse)) else {
                continue;
            };
            let mut arrival = ends.receiver;
            for _ in 0..4 {
                let later_m = point.distance(ends.transmitter) + point.distance(arrival) - ends.path_m;
                arrival = ends.receiver + ends.drift * later_m + ends.bend_per_m * later_m * later_m / 2.0;
            }
            let range_m = point.distance(ends.transmitter).midpoint(point.distance(arrival));
            let [outward, back] =
                [ends.transmitter, arrival].map(|antenna| (point - antenna).normalize_or_zero());
            let (across, [near_m, far_m]) =
                (ends.sweeps[0].dot(outward) + ends.sweeps[1].dot(back), channel.gate_m());
            let inside = [
                (1.0 - across.abs()) / ON_THE_BEAM,
                (range_m - near_m) / ON_THE_GATE_M,
                (far_m - range_m) / ON_THE_GATE_M,
            ];
            let inside = inside.into_iter().fold(f64::INFINITY, f64::min);
            if inside <= 1.0 {
                *sum = sum.filter(|_| inside < -1.0);
                continue;
            }
            let row = match &mut row {
                Some(row) => row,
                None => row.insert(weighted_row(channel, pulse, &window)?),
            };
            let shift_m = geometry.shears_m[0].dot(outward) + geometry.shears_m[1].dot(back)
                - geometry.reference_shift_m;
            let delay_m = (range_m - ends.reference_m) * (1.0 + geometry.stretch);
            let turns = |freq_hz: f64, metres: f64| 2.0 * freq_hz * metres / LIGHT_M_PER_S;
            let first = turns(carrier_hz, delay_m + geometry.phase_share * shift_m)
                + turns(start_hz - carrier_hz, delay_m + shift_m);
            let weight =
                polynomial.iter().rev().fold(0.0, |sum, coefficient| sum * (PI * across).cos() + coefficient);
            let term = series(row, turns(step_hz, delay_m + shift_m)) * Complex64::cis(TAU * first.fract());
            *sum = sum.map(|sum| sum + term * weight * channel.weight(pulse) / window_sum);
        }
        progress.add(positions.len() as f64 / channel.pulse_count() as f64);
        monitor.check().map(|()| sums)
    };
    let zeros = || vec![Some(Complex64::ZERO); positions.len()];
    let join = |a: Vec<Option<Complex64>>, b: Vec<Option<Complex64>>| {
        Ok(a.into_iter().zip(b).map(|(a, b)| Some(a? + b?)).collect())
    };
    (0..channel.pulse_count()).into_par_iter().try_fold(zeros, add).try_reduce(zeros, join)
}

/// The real and the imaginary parts of a group of frequencies.
type Group = [[f64; GROUP]; 2];

/// A pulse's samples under the window.
fn weighted_row(channel: &Channel, pulse: usize, window: &[f64]) -> Result<Vec<Group>> {
    let (mut samples, mut groups) =
        (vec![Complex32::ZERO; window.len()], vec![[[0.0; GROUP]; 2]; window.len().div_ceil(GROUP)]);
    channel.read(pulse, &mut samples)?;
    for (k, (&sample, weight)) in samples.iter().zip(window).enumerate() {
        let [re, im] = &mut groups[k / GROUP];
        Complex64 { re: re[k % GROUP], im: im[k % GROUP] } = wide(sample) * weight;
    }
    Ok(groups)
}

/// The sum over k of `row[k] exp(2 pi j k turns)`, by Horner's rule.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+fma", "x86_64+avx2+fma"))]
fn series(row: &[Group], turns: f64) -> Complex64 {
    let [fine, coarse] = [1, GROUP].map(|steps| Complex64::cis(TAU * (turns * steps as f64).fract()));
    let [mut re, mut im] = [[0.0; GROUP]; 2];
    for group in row.iter().rev() {
        for k in 0..GROUP {
            Complex64 { re: re[k], im: im[k] } =
                Complex64::new(re[k], im[k]) * coarse + Complex64::new(group[0][k], group[1][k]);
        }
    }
    (0..GROUP).rev().fold(Complex64::ZERO, |sum, k| sum * fine + Complex64::new(re[k], im[k]))
}
