//! The raw samples of `docs/raw.md`, term by term in time.
//!
//! A chirp's samples are promised over the middle of the band, and the receiver's ideal filter has no end. So both
//! they and the formula go through a short filter, which passes 80% of the sample rate and nothing beyond it:
//!
//! ```text
//! c(x) = 0.9 sinc(0.9 x) window(x / 40),    for x in samples
//! ```
//!
//! The samples' sum with c is then the integral of the unfiltered echo with c.

use super::formula::{C_M_PER_S, Formula, Moment, Sum, Targets};
use crate::rfpc::model::{ReceiveWindow, Task};
use num_complex::{Complex32, Complex64};
use std::f64::consts::{PI, TAU};
use std::ops::Range;
use std::sync::LazyLock;

/// The filter reaches so many samples to each side. Its window, Blackman and Harris's (Harris, Proc. IEEE 66, 1978),
/// then goes from passing all to 92 dB down in a tenth of the sample rate.
const REACH: usize = 40;
const WINDOW: [f64; 4] = [0.35875, 0.48829, 0.14128, 0.01168];

/// Gauss's rule of degree 5 between 0 and 1, as places and weights (Abramowitz and Stegun, table 25.4).
const GAUSS: [(f64, f64); 5] = [
    (0.046_910_077_030_668, 0.118_463_442_528_095),
    (0.230_765_344_947_158, 0.239_314_335_249_683),
    (0.5, 0.284_444_444_444_444),
    (0.769_234_655_052_842, 0.239_314_335_249_683),
    (0.953_089_922_969_332, 0.118_463_442_528_095),
];

/// A delay changes by less than this share of the time that passes, at the highest speeds that a task may have.
const FASTEST_RATE: f64 = 2e-3;

fn filter(x: f64) -> f64 {
    let window: f64 =
        WINDOW.iter().zip(0..).map(|(term, k)| term * (PI * f64::from(k) * x / REACH as f64).cos()).sum();
    window * if x == 0.0 { 0.9 } else { (0.9 * PI * x).sin() / (PI * x) }
}

/// The filter at each of Gauss's places in each interval between two samples.
static FILTER: LazyLock<[[f64; 2 * REACH]; 5]> = LazyLock::new(|| {
    GAUSS.map(|(place, _)| std::array::from_fn(|i| filter(i as f64 - REACH as f64 + place)))
});

/// The columns of a row that can be compared.
pub fn columns(task: &Task) -> Range<usize> {
    match task.window.filter(|window| !window.waveform.is_fmcw()) {
        Some(window) => REACH..window.sample_count.saturating_sub(REACH),
        None => 0..task.sample_count(),
    }
}

/// What is compared at one of them.
pub fn observed(task: &Task, row: &[Complex32], column: usize) -> Complex64 {
    let widened = |sample: &Complex32| Complex64::new(sample.re.into(), sample.im.into());
    match columns(task).start {
        0 => widened(&row[column]),
        _ => row[column - REACH..=column + REACH]
            .iter()
            .zip(0..)
            .map(|(sample, i)| widened(sample) * filter(f64::from(i) - REACH as f64))
            .sum(),
    }
}

/// The parabola through three values at -1, 0 and 1.
fn parabola([before, middle, after]: [f64; 3], x: f64) -> f64 {
    middle + x * ((after - before) / 2.0 + x * (before.midpoint(after) - middle))
}

/// One target's echo of one pulse, as a function of the time when it left.
struct Echo {
    half_s: f64,
    /// At the pulse's start, its centre and its end.
    delays_s: [f64; 3],
    amplitudes: [f64; 3],
}

impl Echo {
    /// When the wave that arrives at some time left, and its delay. Times count from the pulse's centre.
    fn arriving(&self, time_s: f64) -> (f64, f64) {
        let delay_s = (0..4)
            .fold(self.delays_s[1], |delay_s, _| parabola(self.delays_s, (time_s - delay_s) / self.half_s));
        (time_s - delay_s, delay_s)
    }

    fn amplitude(&self, left_s: f64) -> f64 {
        parabola(self.amplitudes, left_s / self.half_s)
    }

    fn dechirped(&self, window: &ReceiveWindow, time_s: f64) -> (f64, Complex64) {
        let ((left_s, delay_s), rate) = (self.arriving(time_s), window.waveform.chirp_rate_hz_per_s());
        let turns = window.waveform.centre_freq_hz * delay_s + rate * time_s * delay_s
            - rate * delay_s * delay_s / 2.0;
        (self.amplitude(left_s), Complex64::cis(-TAU * turns))
    }

    /// Its amplitude, and its integral with the filter if that were 1.
    fn filtered(&self, window: &ReceiveWindow, time_s: f64) -> (f64, Complex64) {
        let (waveform, reach) = (&window.waveform, REACH as f64);
        let [early, middle, late] =
            [-reach, 0.0, reach].map(|x| self.arriving(time_s + x / waveform.sample_rate_hz));
        let [first, last] = [-self.half_s, self.half_s]
            .map(|end_s| (2.0 * reach * (end_s - middle.0) / (late.0 - early.0)).clamp(-reach, reach));
        let phase = |(left_s, delay_s): (f64, f64)| {
            TAU * (waveform.chirp_rate_hz_per_s() * left_s * left_s / 2.0
                - waveform.centre_freq_hz * (delay_s - middle.1))
        };
        let phases = [early, middle, late].map(phase);
        let chirp = |x: f64| Complex64::cis(parabola(phases, x / reach));
        let part = |from: f64, to: f64| -> Complex64 {
            let at = |(place, weight): (f64, f64)| (from + (to - from) * place, (to - from) * weight);
            GAUSS
                .map(at)
                .iter()
                .filter(|_| to > from)
                .map(|&(x, weight)| chirp(x) * (filter(x) * weight))
                .sum()
        };
        // Between whole samples, each phasor is the last one times a factor that itself turns evenly.
        let whole = |rule: usize, from: f64, to: f64| {
            let x = from + GAUSS[rule].0;
            let [mut value, next, third] = [0.0, 1.0, 2.0].map(|step| chirp(x + step));
            let (mut factor, turn, mut sum) =
                (next * value.conj(), third * value * next.conj().powu(2), Complex64::ZERO);
            for weight in &FILTER[rule][(from + reach) as usize..(to + reach) as usize] {
                (sum, value, factor) = (sum + value * weight, value * factor, factor * turn);
            }
            sum
        };
        let (from, to) = (first.ceil(), last.floor());
        let integral = match (first, last) == (-reach, reach) {
            // With no end in reach the integrand has no frequency as high as the sample rate, so its samples will do.
            true => whole(2, from, to),
            false if from >= to => part(first, from.min(last)) + part(from, last),
            false => {
                part(first, from)
                    + part(to, last)
                    + (0..GAUSS.len()).map(|rule| whole(rule, from, to) * GAUSS[rule].1).sum::<Complex64>()
            }
        };
        let amplitude =
            if first < last { self.amplitude(middle.0.clamp(-self.half_s, self.half_s)) } else { 0.0 };
        (amplitude, integral * Complex64::cis(-TAU * waveform.centre_freq_hz * middle.1))
    }
}

/// The sum at one sample of one pulse's window.
pub fn sum(formula: &Formula, window: &ReceiveWindow, pulse: usize, sample: usize, targets: &Targets) -> Sum {
    let (task, half_s, is_fmcw) =
        (formula.task, window.waveform.pulse_length_s / 2.0, window.waveform.is_fmcw());
    let (own_s, time_s) =
        (task.track.sent_s(pulse), window.start_s + sample as f64 / window.waveform.sample_rate_hz);
    // Rough delays tell which pulses each target's echo may be of.
    let (own, live) =
        (task.actual(0, pulse), (0..targets.targets.len()).filter(|&i| targets.targets[i].size_m2 > 0.0));
    let rough = |index: usize| {
        let place = targets.at(index, own_s).0;
        (
            index,
            (place.distance(own.transmitter.position) + place.distance(own.receiver.position)) / C_M_PER_S,
        )
    };
    let delays_s = Vec::from_iter(live.map(rough));
    let [least_s, most_s] = [f64::min, f64::max]
        .map(|end| delays_s.iter().map(|&(_, delay_s)| delay_s).reduce(end).unwrap_or(0.0));
    let reach_s = half_s
        + REACH as f64 / window.waveform.sample_rate_hz
        + FASTEST_RATE * (2.0 * most_s + time_s.abs() + half_s);
    let [first, end] = [-most_s - reach_s, reach_s - least_s]
        .map(|after_s| task.track.first_sent_from(own_s + time_s + after_s));

    let of_sender = |sender: usize| {
        let time_s = own_s - task.track.sent_s(sender) + time_s;
        let moments = [-half_s, 0.0, half_s].map(|after_s| Moment::of(task.within_pulse(0, sender, after_s)));
        let term = |&(index, _): &(usize, f64)| {
            let echoes = moments.each_ref().map(|moment| formula.echo(moment, targets, index, |_| true));
            let echo = Echo {
                half_s,
                delays_s: echoes.map(|(range_m, _)| 2.0 * range_m / C_M_PER_S),
                amplitudes: echoes.map(|(_, amplitude)| amplitude.unwrap_or(0.0)),
            };
            let (amplitude, unit) =
                if is_fmcw { echo.dechirped(window, time_s) } else { echo.filtered(window, time_s) };
            Sum {
                value: unit * Complex64::from_polar(amplitude, targets.targets[index].phase_rad),
                squares: amplitude * amplitude,
            }
        };
        delays_s
            .iter()
            .filter(|(_, delay_s)| is_fmcw || (time_s - delay_s).abs() <= reach_s)
            .map(term)
            .fold(Sum::default(), Sum::and)
    };
    if is_fmcw { of_sender(pulse) } else { (first..end).map(of_sender).fold(Sum::default(), Sum::and) }
}
