//! Chooses the instants within a pulse from which its echo is interpolated.
//!
//! The Doppler centroid is taken out first, and put back exactly. A target's echo is then exp(-j (a x + b x^2)), where
//! x runs from -1 to 1 over the pulse. a is the phase of its remaining Doppler shift, and b that of its acceleration.
//! Interpolated from the m nodes of Gauss and Legendre, that has an r.m.s. error of at most
//!
//! ```text
//! c(m) h(m),    c(m) = 2^m m! / ((2 m)! sqrt(2 m + 1)),    h(m + 1) = (|a| + 2 |b|) h(m) + 2 |b| m h(m - 1)
//! ```
//!
//! c is the r.m.s. of the nodes' own polynomial over m!, and h bounds the derivative of order m. Each instant costs
//! the engine a row, so m is the least that keeps the mean of these errors, by energy, within the tolerance.

use super::census::{Census, Representative};
use super::glimpse::{Arrival, Glimpse, sample_echoes};
use crate::rfpc::model::{ReceiveWindow, Task, Timing, Waveform};
use crate::rfpc::quadrature::{gauss_legendre, lagrange};
use crate::{Error, Result};
use glam::DVec3;
use std::f64::consts::TAU;

/// A chosen limit. So many instants follow Doppler shifts of up to six cycles in a pulse, on either side.
const MAX_INSTANTS: usize = 32;

/// The estimate comes from a sample, so it may take only this share of the tolerance. It is a chosen margin.
const ESTIMATE_SHARE: f64 = 0.5;

/// A pulse that is weaker than the mean pulse is judged as if it were as strong. A few targets cost little at any
/// count of instants, so theirs are judged on their own down to this share of the mean energy. It is a choice.
const FAINTEST_PULSE: f64 = 0.01;

/// No interpolant misses a term by much more than this times its amplitude, however fast the term turns.
const WORST_ERROR: f64 = 2.0;

/// Pulses share their weights if their centroids round alike. Rounding may add about this share to the error
/// that the tolerance allows. It is a choice, between more instants and more weights to compute.
const ROUNDING_SHARE: f64 = 0.2;

/// The centroid is found from so many targets that are spread evenly, and from the outermost.
const EVEN_GUIDES: usize = 16;

pub(super) struct Interpolant {
    /// The part of the transmission whose echo is wanted, as times from a pulse's centre.
    span_s: [f64; 2],
    /// The times of the instants.
    pub instants_s: Vec<f64>,
    /// A centroid is a rate of delay, in seconds a second, and is rounded to a multiple of this.
    pub rate_step: f64,
    /// The targets whose Doppler shifts bound the centroid.
    guides: Vec<Representative>,
}

/// The energy of one source in one pulse, and that of its error with 1, 2, 3 or more instants.
type Energies = (f64, [f64; MAX_INSTANTS]);

impl Interpolant {
    pub fn new(task: &Task, window: &ReceiveWindow, censuses: &[Census], span_s: [f64; 2]) -> Result<Self> {
        let mut this = Self { span_s, instants_s: vec![0.0], rate_step: 1.0, guides: Vec::new() };
        if task.timing == Timing::StopAndGo {
            return Ok(this);
        }
        this.guides = guides(censuses);
        let (waveform, half_s) = (window.waveform, (span_s[1] - span_s[0]) / 2.0);
        let (allowed, rad_per_s) = (
            ESTIMATE_SHARE * waveform.motion_tolerance,
            TAU * (waveform.centre_freq_hz + waveform.bandwidth_hz / 2.0),
        );
        let factors = error_factors();
        let roundings_rad: [f64; MAX_INSTANTS] = std::array::from_fn(|i| {
            ROUNDING_SHARE / (i + 1) as f64 * (allowed / factors[i]).powf(1.0 / (i + 1) as f64)
        });

        let mut worst = [0.0; MAX_INSTANTS];
        for channel in task.receivers() {
            let pulses = sample_echoes(task, window, censuses, channel, span_s, |glimpse, echoes| {
                let (centroid, mut of_sources) =
                    (this.rate(task, channel, glimpse), vec![(0.0, [0.0; MAX_INSTANTS]); censuses.len()]);
                for Arrival {
                    source,
                    delays_s: [early, middle, late],
                    amplitudes: [first, own, last],
                    time_s,
                } in echoes
                {
                    let [a, b] = [(late - early) / 2.0 - centroid * half_s, early.midpoint(late) - middle]
                        .map(|s| (rad_per_s * s).abs());
                    let amplitude = first.max(own).max(last);
                    // A gain that changes within the pulse counts as a tone with the same slope and the same bend.
                    let [slope, bend] = [(last - first) / 2.0, first + last - 2.0 * own]
                        .map(|change| change.abs() / amplitude);
                    let a = a + slope + bend.sqrt();
                    let (energy, errors): &mut Energies = &mut of_sources[source];
                    *energy +=
                        amplitude * amplitude * share_in_band(&waveform, (late - early) / (2.0 * half_s));
                    // What is left of a cut echo may be an end, where the error is largest. Among many, that evens out.
                    let is_end = censuses[source].is_complete && glimpse.cuts(window, time_s);
                    for (i, sum) in errors.iter_mut().enumerate() {
                        let peak = if is_end { ((2 * i + 3) as f64).sqrt() } else { 1.0 };
                        let error =
                            amplitude * peak * factors[i] * derivative(a + roundings_rad[i], b, i + 1);
                        *sum += error.min(WORST_ERROR * amplitude).powi(2);
                        // More instants add nothing that matters.
                        if error <= 1e-3 * allowed * amplitude {
                            break;
                        }
                    }
                }
                of_sources
            });
            for (source, census) in censuses.iter().enumerate() {
                let share = if census.is_complete { FAINTEST_PULSE } else { 1.0 };
                let floor =
                    share * pulses.iter().map(|pulse| pulse[source].0).sum::<f64>() / pulses.len() as f64;
                for (energy, errors) in pulses.iter().map(|pulse| pulse[source]).filter(|_| floor > 0.0) {
                    worst
                        .iter_mut()
                        .zip(errors)
                        .for_each(|(worst, error)| *worst = (error / energy.max(floor)).sqrt().max(*worst));
                }
            }
        }
        let enough = worst.iter().position(|&error| error <= allowed).ok_or_else(|| {
            Error::Input(format!(
                "the targets' Doppler shifts differ by too many cycles in a pulse of {:e} s, and {MAX_INSTANTS} \
                 instants of it cannot follow them: shorten pulse_length_s, narrow the beam, or give \"timing\": \
                 \"stop-and-go\"",
                waveform.pulse_length_s
            ))
        })?;
        this.instants_s = gauss_legendre(enough + 1)
            .into_iter()
            .map(|(x, _)| span_s[0].midpoint(span_s[1]) + x * half_s)
            .collect();
        this.rate_step = 2.0 * roundings_rad[enough] / (rad_per_s * half_s);
        Ok(this)
    }

    /// The weight of one instant, at a time from the pulse's centre.
    pub fn weight(&self, instant: usize, time_s: f64) -> f64 {
        lagrange(&self.instants_s, instant, time_s)
    }

    /// The sum of the weights' sizes there.
    pub fn magnification(&self, time_s: f64) -> f64 {
        (0..self.instants_s.len()).map(|instant| self.weight(instant, time_s).abs()).sum()
    }

    /// The centroid of a pulse's echo, in units of [`Self::rate_step`].
    pub fn centroid(&self, task: &Task, channel: usize, pulse: usize) -> i64 {
        if self.guides.is_empty() {
            return 0;
        }
        (self.rate(task, channel, &Glimpse::of(task, channel, pulse, self.span_s)) / self.rate_step).round()
            as i64
    }

    /// The rate of delay on the boresight of the quickest antenna, or if no target has that, the nearest that one has.
    /// Without an antenna it is the middle of the targets' rates. A poor choice costs instants, and no accuracy.
    fn rate(&self, task: &Task, channel: usize, glimpse: &Glimpse) -> f64 {
        let rate = |[early, _, late]: [f64; 3]| (late - early) / (self.span_s[1] - self.span_s[0]);
        let rates =
            self.guides.iter().map(|guide| rate(glimpse.delays_s(|time_s| guide.at(task, time_s).position)));
        let Some((least, most)) = rates.map(|rate| (rate, rate)).reduce(|a, b| (a.0.min(b.0), a.1.max(b.1)))
        else {
            return 0.0;
        };
        let [first, middle, last] =
            glimpse.antennas.map(|antennas| [antennas.transmitter, antennas.receiver]);
        let step_m = |&side: &usize| first[side].position.distance(last[side].position);
        let sides =
            (0..2).filter(|&side| [task.antenna.as_ref(), task.receiver_antenna(channel)][side].is_some());
        let aim = sides.max_by(|a, b| step_m(a).total_cmp(&step_m(b))).and_then(|side| {
            Some(
                middle[side].position
                    + middle[side].unit_axes()?.z_axis * middle[side].position.distance(task.middle),
            )
        });
        aim.map_or(least.midpoint(most), |aim| rate(glimpse.delays_s(|_| aim)).max(least).min(most))
    }
}

/// The share of a chirp's echo that its Doppler shift leaves in the middle 80% of the band, where the error is judged.
/// Beyond the band, the skirt of its spectrum stays there.
fn share_in_band(waveform: &Waveform, rate: f64) -> f64 {
    let (shift, cycles) = (
        rate.abs() * waveform.centre_freq_hz / waveform.bandwidth_hz,
        waveform.bandwidth_hz * waveform.pulse_length_s,
    );
    let skirt = 1.0 / (TAU * TAU * cycles * (shift + 0.5).powi(2));
    if waveform.is_fmcw() { 1.0 } else { ((0.9 - shift) / 0.8).clamp(skirt, 1.0) }
}

/// The module's c, for 1 instant, for 2, and so on.
fn error_factors() -> [f64; MAX_INSTANTS] {
    let mut odd_factorial = 1.0;
    std::array::from_fn(|i| {
        odd_factorial *= (2 * i + 1) as f64;
        1.0 / (odd_factorial * ((2 * i + 3) as f64).sqrt())
    })
}

/// The module's h(m).
fn derivative(a: f64, b: f64, m: usize) -> f64 {
    (0..m).fold([0.0, 1.0], |[below, own], k| [own, (a + 2.0 * b) * own + 2.0 * b * k as f64 * below])[1]
}

fn guides(censuses: &[Census]) -> Vec<Representative> {
    let all = Vec::from_iter(censuses.iter().flat_map(|census| &census.representatives));
    let directions =
        (0..8).map(|i| f64::from(i) * TAU / 8.0).map(|rad| DVec3::new(rad.cos(), rad.sin(), 0.0));
    let outermost = directions.filter_map(|direction| {
        all.iter()
            .max_by(|a, b| direction.dot(a.target.position).total_cmp(&direction.dot(b.target.position)))
    });
    all.iter().step_by(all.len().div_ceil(EVEN_GUIDES).max(1)).chain(outermost).map(|&&guide| guide).collect()
}
