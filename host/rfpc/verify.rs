//! Checks random samples of an echo against the plain sum in f64, for `--verify`.
//!
//! The formulas of `docs/task.md` are written out here a second time, on purpose. This module reads
//! the task's numbers and shares no arithmetic with the engine, so a fault there cannot cancel itself
//! here. Keep it that way: it must import nothing from `engine` or from the `gpu` crate.

use super::model::{Amplitude, Antenna, Beam, Pattern, Reference, Target, Task};
use crate::monitor::Progress;
use crate::{Monitor, Result};
use glam::DVec3;
use gpu::random;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::f64::consts::PI;

const C_M_PER_S: f64 = 299_792_458.0;

/// How far some samples of an echo are from the sum in f64. Each error is taken over the r.m.s.
/// sample of its pulse, or over the root of the sum of its squared amplitudes if that is larger.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Verification {
    /// How many were compared.
    pub samples: usize,
    /// The root of their mean square. It estimates a pulse's error, which the tolerance bounds.
    pub rms_error: f64,
    /// The largest. One sample may exceed the tolerance: most of the error lies at the band's edges.
    pub worst_error: f64,
}

#[derive(Clone, Copy, Default)]
struct Sample {
    pulse: usize,
    freq: usize,
    value: Complex32,
    /// The mean square of its row.
    power: f64,
}

/// Samples that are each drawn evenly from all the rows offered so far (reservoir sampling).
pub(super) struct Samples {
    kept: Vec<Sample>,
    rows_seen: usize,
}

impl Samples {
    pub fn new(count: usize) -> Self {
        Self { kept: vec![Sample::default(); count], rows_seen: 0 }
    }

    /// `energies` has the sum of the squares of each row.
    pub fn offer(&mut self, first_pulse: usize, rows: &[Complex32], energies: &[f64]) {
        let freq_count = rows.len() / energies.len();
        self.rows_seen += energies.len();
        for (i, sample) in self.kept.iter_mut().enumerate() {
            let [row, freq] = random::uniform(random::bits(0, [i as u64, first_pulse as u64]));
            let (row, freq) = ((row * self.rows_seen as f64) as usize, (freq * freq_count as f64) as usize);
            if let Some(energy) = energies.get(row) {
                let (value, power) = (rows[row * freq_count + freq], energy / freq_count as f64);
                *sample = Sample { pulse: first_pulse + row, freq, value, power };
            }
        }
    }

    /// How many have been drawn.
    pub fn count(&self) -> usize {
        if self.rows_seen == 0 { 0 } else { self.kept.len() }
    }

    /// `progress` counts samples.
    pub fn verify(
        &self,
        task: &Task,
        monitor: &Monitor,
        progress: &Progress,
    ) -> Result<Option<Verification>> {
        if self.count() == 0 {
            return Ok(None);
        }
        let (formula, mut samples) = (Formula::new(task), self.kept.clone());
        samples.sort_by_key(|sample| sample.pulse);
        let mut sums = vec![Sum::default(); samples.len()];
        for source in &task.sources {
            let (aspects, mut done) = (task.aspects(0, &**source), 0);
            for samples in samples.chunk_by(|a, b| aspects.of(a.pulse) == aspects.of(b.pulse)) {
                let viewpoint = task.viewpoint(0, aspects.middle(aspects.of(samples[0].pulse)));
                let of_pieces = (0..source.piece_count()).into_par_iter().map(|piece| {
                    let targets = source.piece(piece, Some(&viewpoint))?;
                    let sum = |sample| monitor.check().map(|()| formula.sum(sample, &targets));
                    let sums = samples.par_iter().map(sum).collect();
                    progress.add((samples.len() * targets.len()) as f64 / task.target_count() as f64);
                    sums
                });
                let add =
                    |a: Vec<Sum>, b: Vec<Sum>| Ok(a.into_iter().zip(b).map(|(a, b)| a.and(b)).collect());
                for sum in of_pieces.try_reduce(|| vec![Sum::default(); samples.len()], add)? {
                    sums[done] = sums[done].and(sum);
                    done += 1;
                }
            }
        }
        let errors = samples.iter().zip(sums).map(|(sample, sum)| {
            let distance =
                (Complex64::new(sample.value.re.into(), sample.value.im.into()) - sum.value).norm();
            if distance == 0.0 { 0.0 } else { distance / sample.power.max(sum.squares).sqrt() }
        });
        let (squares, worst_error) =
            errors.fold((0.0, 0f64), |(sum, worst), error| (sum + error * error, worst.max(error)));
        let rms_error = (squares / samples.len() as f64).sqrt();
        Ok(Some(Verification { samples: samples.len(), rms_error, worst_error }))
    }
}

/// The sum of a sample's terms, and of the squares of their amplitudes.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Complex64,
    squares: f64,
}

impl Sum {
    fn and(self, other: Self) -> Self {
        Self { value: self.value + other.value, squares: self.squares + other.squares }
    }
}

/// The echo's formula, with the numbers that are the same for every term.
struct Formula<'a> {
    task: &'a Task,
    /// At the mean frequency.
    wavelength_m: f64,
    /// A two-way gain below this counts as zero.
    least_gain: f64,
}

impl<'a> Formula<'a> {
    fn new(task: &'a Task) -> Self {
        let mean_hz =
            task.radar.start_freq_hz + task.radar.step_freq_hz * (task.freq_count() - 1) as f64 / 2.0;
        let mut formula = Self { task, wavelength_m: C_M_PER_S / mean_hz, least_gain: 0.0 };
        if let Some(Antenna { beam, cutoff_db: Some(cutoff_db), .. }) = &task.antenna {
            let highest = |pattern: &Pattern| pattern.gain.iter().copied().fold(0.0, f64::max);
            let peak = match beam {
                Beam::Tables { tx, rx } => highest(tx) * highest(rx),
                _ => formula.two_way_gain(beam, DVec3::Z),
            };
            formula.least_gain = peak * 10f64.powf(cutoff_db / 10.0);
        }
        formula
    }

    fn sum(&self, sample: &Sample, targets: &[Target]) -> Sum {
        let (radar, pulse) = (&self.task.radar, self.task.track.pulse(sample.pulse));
        let freq_hz = radar.start_freq_hz + radar.step_freq_hz * sample.freq as f64;
        let reference_m = match self.task.reference {
            Reference::Range(range_m) => range_m,
            Reference::Point(point) => (point - pulse.position).length(),
        };
        // The axes need not be at right angles, so a direction's components are its products with
        // the reciprocal axes.
        let [x, y, z] = pulse.axes.unwrap_or(DVec3::AXES).map(DVec3::normalize);
        let reciprocal = [y.cross(z), z.cross(x), x.cross(y)].map(|axis| axis / x.dot(y.cross(z)));

        let term = |target: &Target| {
            let ray = target.position - pulse.position;
            let amplitude = self.amplitude(target, ray, reciprocal.map(|axis| axis.dot(ray)).into())?;
            let phase = target.phase_rad - 4.0 * PI * freq_hz * (ray.length() - reference_m) / C_M_PER_S;
            Some(Sum { value: Complex64::from_polar(amplitude, phase), squares: amplitude * amplitude })
        };
        targets.iter().filter_map(term).fold(Sum::default(), Sum::and)
    }

    /// `ray` runs from the antenna to the target, and `seen` is the same in the antenna's axes.
    /// `None` if the target adds nothing.
    fn amplitude(&self, target: &Target, ray: DVec3, seen: DVec3) -> Option<f64> {
        let (task, range_m) = (self.task, ray.length());
        if target.size_m2 == 0.0 || !task.gate_m.contains(&range_m) {
            return None;
        }
        let mut sigma_m2 = target.size_m2;
        if let Some(class) = target.class {
            let (p, facing) = (task.classes[&class], -ray.dot(target.normal));
            if target.normal.length() <= 0.001 || facing <= 0.0 || p == [0.0; 6] {
                return None;
            }
            let theta = ray.cross(target.normal).length().atan2(facing);
            let sigma0_db = p[0] + p[1] * (-p[2] * theta).exp() + p[3] * (p[4] * theta + p[5]).cos();
            sigma_m2 *= 10f64.powf(sigma0_db / 10.0);
        }
        let gain = task.antenna.as_ref().map_or(1.0, |antenna| self.two_way_gain(&antenna.beam, seen));
        let power = gain * task.radar.power_w * sigma_m2 / ((4.0 * PI).powi(2) * range_m.powi(4));
        (gain >= self.least_gain).then(|| match task.amplitude {
            Amplitude::Power => power,
            Amplitude::Field => (power * self.wavelength_m.powi(2) / (4.0 * PI)).sqrt(),
        })
    }

    fn two_way_gain(&self, beam: &Beam, direction: DVec3) -> f64 {
        let DVec3 { x, y, z } = direction.normalize();
        let theta = x.hypot(y).atan2(z);
        let sinc = |u: f64| if u == 0.0 { 1.0 } else { u.sin() / u };
        match beam {
            Beam::Aperture { .. } if z <= 0.0 => 0.0,
            Beam::Aperture { length_m, height_m } => {
                let (length, height) = (length_m / self.wavelength_m, height_m / self.wavelength_m);
                (4.0 * PI * length * height * (sinc(PI * length * x) * sinc(PI * height * y)).powi(2)).powi(2)
            }
            Beam::Sinc { max_gain_db, weight } => 10f64.powf(2.0 * max_gain_db * sinc(weight * theta) / 10.0),
            Beam::Tables { tx, rx } => {
                // Adding zero turns -0 into 0, so that phi is 0 on the boresight.
                let (theta_deg, phi_deg) = (theta.to_degrees(), (y + 0.0).atan2(x + 0.0).to_degrees());
                [tx, rx].iter().map(|table| one_way_gain(table, theta_deg, phi_deg).unwrap_or(0.0)).product()
            }
        }
    }
}

/// Bilinear in linear gain. `None` off the grid, and behind the antenna.
fn one_way_gain(Pattern { theta, phi, gain }: &Pattern, theta_deg: f64, phi_deg: f64) -> Option<f64> {
    /// Rounding must not push a direction that lies on an edge of the grid off it.
    const SLACK_DEG: f64 = 1e-9;
    // The line of the grid below an angle, and the weight of the line above.
    let locate = |first_deg: f64, last_deg: f64, count: usize, angle_deg: f64| {
        let place = (angle_deg - first_deg) / (last_deg - first_deg) * (count - 1) as f64;
        let line = (place as usize).min(count - 2);
        let is_on_grid = (first_deg - SLACK_DEG..=last_deg + SLACK_DEG).contains(&angle_deg);
        is_on_grid.then_some((line, (place - line as f64).clamp(0.0, 1.0)))
    };
    let (row, a) = locate(theta.first_deg, theta.last_deg, theta.count, theta_deg)?;
    let turns = [phi_deg, phi_deg + 360.0, phi_deg - 360.0];
    let (column, b) =
        turns.into_iter().find_map(|deg| locate(phi.first_deg, phi.last_deg, phi.count, deg))?;
    let along =
        |row: usize| (1.0 - b) * gain[row * phi.count + column] + b * gain[row * phi.count + column + 1];
    (theta_deg <= 90.0 + SLACK_DEG).then(|| (1.0 - a) * along(row) + a * along(row + 1))
}
