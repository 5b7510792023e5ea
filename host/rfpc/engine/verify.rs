//! Checks random samples of an echo against the plain sum in f64.

use super::chunk::{PIECE_LEN, SHORTEST_NORMAL};
use super::laws;
use super::plan::Plan;
use super::summer::Looks;
use crate::Result;
use crate::rfpc::model::{LIGHT_M_PER_S, Target};
use crate::rfpc::random;
use gpu::rfpc::pair::Eye;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use std::f64::consts::PI;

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

/// Samples that are each drawn evenly from all the rows offered so far.
pub(super) struct Samples {
    kept: Vec<Sample>,
    rows_seen: usize,
}

impl Samples {
    pub fn new(count: usize) -> Self {
        Self { kept: vec![Sample::default(); count], rows_seen: 0 }
    }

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

    pub fn verify(&self, plan: &Plan) -> Result<Option<Verification>> {
        if self.kept.is_empty() || self.rows_seen == 0 {
            return Ok(None);
        }
        let (task, mut samples) = (&plan.task, self.kept.clone());
        samples.sort_by_key(|sample| sample.pulse);
        let mut sums = vec![Sum::default(); samples.len()];
        for source in &task.sources {
            let (looks, mut done) = (Looks::new(task, &**source), 0);
            for samples in samples.chunk_by(|a, b| looks.of(a.pulse) == looks.of(b.pulse)) {
                let antenna = looks.antenna(task, looks.of(samples[0].pulse));
                let of_pieces = (0..source.len().div_ceil(PIECE_LEN as u64)).into_par_iter().map(|piece| {
                    let start = piece * PIECE_LEN as u64;
                    let mut targets = vec![Target::default(); PIECE_LEN.min((source.len() - start) as usize)];
                    source.fill(start, antenna, &mut targets)?;
                    Ok(samples.par_iter().map(|sample| Sum::of(plan, sample, &targets)).collect())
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

/// A sample's terms, and the squares of their amplitudes.
#[derive(Clone, Copy, Default)]
struct Sum {
    value: Complex64,
    squares: f64,
}

impl Sum {
    fn of(plan: &Plan, sample: &Sample, targets: &[Target]) -> Self {
        let eye = laws::eye(&plan.task, sample.pulse);
        let rad_per_m = -4.0 * PI * plan.task.radar.freq_hz(sample.freq as f64) / LIGHT_M_PER_S;
        let lit = targets.iter().filter_map(|target| Some((target, amplitude(plan, &eye, target)?)));
        lit.fold(Self::default(), |sum, (target, amplitude)| {
            let phase =
                target.phase_rad + rad_per_m * (target.position.distance(eye.position) - eye.reference_m);
            sum.and(Self { value: Complex64::from_polar(amplitude, phase), squares: amplitude * amplitude })
        })
    }

    fn and(self, other: Self) -> Self {
        Self { value: self.value + other.value, squares: self.squares + other.squares }
    }
}

/// `None` if the target adds nothing.
fn amplitude(plan: &Plan, eye: &Eye, target: &Target) -> Option<f64> {
    let (task, laws, ray) = (&plan.task, &plan.laws, target.position - eye.position);
    if target.size_m2 == 0.0 || !task.gate_m.contains(&ray.length()) {
        return None;
    }
    let mut sigma = target.size_m2;
    if let Some(class) = target.class {
        let (p, facing) = (task.classes[&class], -ray.dot(target.normal));
        if target.normal.length() <= SHORTEST_NORMAL || facing <= 0.0 || p == [0.0; 6] {
            return None;
        }
        let theta = ray.cross(target.normal).length().atan2(facing);
        sigma *=
            10f64.powf((p[0] + p[1] * (-p[2] * theta).exp() + p[3] * (p[4] * theta + p[5]).cos()) / 10.0);
    }
    let patterns = laws.scene(&laws.physics).patterns;
    let level =
        task.antenna.as_ref().map_or(1.0, |_| laws.physics.beam.level(patterns, eye.to_antenna * ray));
    Some(laws.amplitude_at_1m * (sigma.sqrt() * level / ray.length_squared()).powi(laws.power()))
}
