//! Raw samples, one at a time in f64, as docs/raw.md defines them.

use super::echo::LIGHT;
use num_complex::{Complex32, Complex64};
use radiant::DVec3;
use rustfft::FftPlanner;
use std::f64::consts::{PI, TAU};

/// A chirp is evaluated so many times for each sample before the low-pass filter, and more often if its Doppler shift
/// may be a large part of the sample rate.
const OVERSAMPLING: usize = 16;

/// The filter is an FFT, whose period has at least so many samples beyond the echoes.
const PADDING: usize = 1024;

#[derive(Clone, Debug)]
pub struct Scene {
    /// "up-chirp", "down-chirp" or "fmcw".
    pub waveform: &'static str,
    pub centre: f64,
    pub bandwidth: f64,
    pub length: f64,
    pub rate: f64,
    pub swath: [f64; 2],
    pub times: Vec<f64>,
    pub continuous: bool,
    pub transmitter: Flight,
    /// Another platform.
    pub receiver: Option<Flight>,
    /// The length and the height of each end's antenna, and their axes.
    pub aperture: Option<([f64; 2], [DVec3; 3])>,
    pub points: Vec<Point>,
}

/// A position, a velocity and an acceleration at the time 0.
#[derive(Clone, Copy, Debug)]
pub struct Flight(pub [DVec3; 3]);

impl Flight {
    pub fn at(&self, time: f64) -> DVec3 {
        self.0[0] + self.0[1] * time + self.0[2] * (time * time / 2.0)
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub position: DVec3,
    pub velocity: DVec3,
    pub rcs: f64,
    pub phase: f64,
}

impl Point {
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), velocity: DVec3::ZERO, rcs: 1.0, phase: 0.0 }
    }
}

impl Scene {
    pub fn is_fmcw(&self) -> bool {
        self.waveform == "fmcw"
    }

    pub fn chirp_rate(&self) -> f64 {
        self.bandwidth / self.length * if self.waveform == "down-chirp" { -1.0 } else { 1.0 }
    }

    pub fn window_start(&self) -> f64 {
        -self.length / 2.0 + if self.is_fmcw() { 0.0 } else { 2.0 * self.swath[0] / LIGHT }
    }

    /// The delay and the complex amplitude, for 1 W, of the wave from a point that arrives so long after a pulse's centre
    /// has left.
    pub fn wave(&self, point: &Point, pulse: usize, after: f64) -> (f64, Complex64) {
        let time = |after: f64| self.times[pulse] + if self.continuous { after } else { 0.0 };
        let (receiver, place) = (self.receiver.unwrap_or(self.transmitter), |after| {
            point.position + point.velocity * time(after)
        });
        let back = (0..4).fold(0.0, |back, _| place(after - back / LIGHT).distance(receiver.at(time(after))));
        let met = place(after - back / LIGHT);
        let out =
            (0..4).fold(0.0, |out, _| met.distance(self.transmitter.at(time(after - (out + back) / LIGHT))));
        let (delay, wavelength) = ((out + back) / LIGHT, LIGHT / self.centre);
        let gain = |end: Flight| {
            let Some((sides, axes)) = self.aperture else { return 1.0 };
            let look = (met - end.at(time(after - delay))).normalize();
            let sinc = |i: usize| {
                Some(PI * sides[i] * look.dot(axes[i]) / wavelength)
                    .filter(|&x| x != 0.0)
                    .map_or(1.0, |x| x.sin() / x)
            };
            4.0 * PI
                * sides[0]
                * sides[1]
                * (sinc(0) * sinc(1) / wavelength).powi(2)
                * f64::from(look.dot(axes[2]) > 0.0)
        };
        let power = gain(self.transmitter) * gain(receiver) * point.rcs * wavelength.powi(2)
            / ((4.0 * PI).powi(3) * (out * back).powi(2));
        (delay, Complex64::from_polar(power.sqrt(), point.phase))
    }

    /// Whether a sample cannot be taken, because a pulse is being sent.
    pub fn is_blank(&self, pulse: usize, sample: usize) -> bool {
        let after = self.window_start() + sample as f64 / self.rate;
        let is_sending = |sent: &f64| (self.times[pulse] - sent + after).abs() < self.length / 2.0;
        !self.is_fmcw() && self.receiver.is_none() && self.times.iter().any(is_sending)
    }

    pub fn row(&self, pulse: usize, count: usize) -> Vec<Complex64> {
        let (start, k) = (self.window_start(), self.chirp_rate());
        if self.is_fmcw() {
            let term = |point: &Point, v: f64| {
                let (tau, amplitude) = self.wave(point, pulse, v);
                amplitude * Complex64::cis(-TAU * (self.centre * tau + k * v * tau - k * tau * tau / 2.0))
            };
            return (0..count)
                .map(|s| self.points.iter().map(|point| term(point, start + s as f64 / self.rate)).sum())
                .collect();
        }
        let shift = 2.0 * self.transmitter.0[1].length() / LIGHT * self.centre / self.rate;
        let oversampling = OVERSAMPLING * (1 + (4.0 * shift) as usize).next_power_of_two();
        let (margin, step) =
            ((self.length * self.rate) as usize + PADDING, 1.0 / (self.rate * oversampling as f64));
        let len = (count + 4 * margin).next_power_of_two();
        let mut fine = vec![Complex64::ZERO; len * oversampling];
        for (sender, point) in
            (0..self.times.len()).flat_map(|sender| self.points.iter().map(move |point| (sender, point)))
        {
            let first = self.times[pulse] - self.times[sender] + start;
            let middle = (0..2).fold(0.0, |delay, _| self.wave(point, sender, delay).0) - first;
            if !(-(margin as f64)..(count + margin) as f64).contains(&(middle * self.rate)) {
                continue;
            }
            let reach = 0.51 * self.length + step;
            for i in ((middle - reach) / step) as i64..=((middle + reach) / step) as i64 {
                let v = first + i as f64 * step;
                let (tau, amplitude) = self.wave(point, sender, v);
                // A fine sample at an end of the pulse has the share of its triangle that lies within it.
                let inside = ((self.length / 2.0 - (v - tau).abs()) / step).clamp(-1.0, 1.0);
                let share = 0.5 + inside - inside * inside.abs() / 2.0;
                fine[i.rem_euclid((len * oversampling) as i64) as usize] +=
                    share * amplitude * Complex64::cis(PI * k * (v - tau).powi(2) - TAU * self.centre * tau);
            }
        }
        let planner = &mut FftPlanner::new();
        planner.plan_fft_forward(fine.len()).process(&mut fine);
        let mut row = [&fine[..len / 2], &fine[fine.len() - len / 2..]].concat();
        planner.plan_fft_inverse(len).process(&mut row);
        (0..count)
            .map(|s| if self.is_blank(pulse, s) { Complex64::ZERO } else { row[s] / fine.len() as f64 })
            .collect()
    }

    /// The energy of a row's error and that of the row itself, over the middle 80% of the band. A `taper` on the samples
    /// keeps the ringing at the band's edges from leaking into its middle.
    pub fn energies(&self, found: &[Complex32], exact: &[Complex64], taper: impl Fn(f64) -> f64) -> [f64; 2] {
        let count = found.len();
        let errors = found
            .iter()
            .zip(exact)
            .map(|(found, exact)| Complex64::new(found.re.into(), found.im.into()) - exact);
        [errors.collect(), exact.to_vec()].map(|mut row: Vec<_>| {
            if self.is_fmcw() {
                return row.iter().map(Complex64::norm_sqr).sum();
            }
            row.iter_mut()
                .enumerate()
                .for_each(|(s, sample)| *sample *= taper((s as f64 + 0.5) / count as f64));
            FftPlanner::new().plan_fft_forward(count).process(&mut row);
            let is_in_band =
                |k: usize| k.min(count - k) as f64 * self.rate / count as f64 <= 0.4 * self.bandwidth;
            row.iter().enumerate().filter(|&(k, _)| is_in_band(k)).map(|(_, value)| value.norm_sqr()).sum()
        })
    }
}
