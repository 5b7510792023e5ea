//! Where the image's spectrum lies, and the response of a point.
//!
//! About a target, each pulse p and frequency f puts a wave into the image. Along either coordinate it has
//!
//! ```text
//! K = k g(p),    k = 2 f / c
//! ```
//!
//! cycles in a metre, where g is how fast the half path to the pixels grows with that coordinate. If k and g reach over
//! dk and dg about their means k0 and g0, then the spectrum
//!
//! ```text
//! is centred on   k0 g0
//! reaches over    dk |g0| + k0 dg
//! ```
//!
//! One of those two terms is small at the SCP, and the standard's bandwidth is the other. It is taken here as their root sum
//! of squares, which is the width of an even spectrum with the same variance, and so still holds for a wide aperture.
//!
//! A point's response is the sum of the waves, each weighted by the window and by the strength of its echo.

use super::flight::{Dwell, Flight};
use super::plane::Plane;
use crate::rfpc::focus::channel::Channel;
use crate::rfpc::focus::processing::weight_across;
use crate::rfpc::focus::window::Window;
use crate::rfpc::gain::Beams;
use crate::rfpc::model::{Amplitude, LIGHT_M_PER_S, Task};
use crate::rfpc::survey::Interval;
use glam::DVec2;
use num_complex::Complex64;
use std::f64::consts::{FRAC_1_SQRT_2, TAU};

/// g is a central difference over twice this. It is chosen to be far below any range, and far above the rounding of one.
const STEP_M: f64 = 0.1;

/// The steps in which a dwell is searched for the extremes of g, and a band is summed. They are chosen, and leave errors
/// below 0.1%.
const STEPS: usize = 32;

/// The weights that the file lists, and the most groups of pulses that a response is summed over. It is a choice.
const WEIGHTS: usize = 256;

/// Weights describe a response if they give its width to this share. It is half of what sarkit's checker allows.
const AGREEMENT: f64 = 0.005;

/// The module's figures at one pixel, in cycles per metre along x and y.
#[derive(Clone, Copy)]
pub struct Support {
    pub centre: DVec2,
    pub reach: DVec2,
    pub bandwidth: DVec2,
}

/// The response of a point along one coordinate.
pub struct Response {
    /// At half its power.
    pub width_m: f64,
    /// Weights across the bandwidth that give it, unless it is not so simple.
    pub weights: Option<Vec<f64>>,
    /// The window that those are, unless the antenna tapers them too or the track cuts them short.
    pub window: Option<Window>,
}

/// The spectrum of one channel's image.
pub struct Spectrum<'a> {
    pub channel: &'a Channel<'a>,
    pub flight: &'a Flight,
    pub plane: &'a Plane,
}

impl Spectrum<'_> {
    /// The module's g at a pixel, for each of the flight's pulses.
    fn gradients(&self, place: DVec2) -> impl Fn(usize) -> DVec2 {
        let beside =
            DVec2::AXES.map(|axis| [-STEP_M, STEP_M].map(|step| self.plane.ground(place + axis * step)));
        move |pulse| {
            let sent = &self.flight.pulses[pulse];
            beside.map(|[from, to]| (sent.range_m(to) - sent.range_m(from)) / (2.0 * STEP_M)).into()
        }
    }

    /// The middle and the width of a pulse's k.
    fn band(&self, pulse: usize) -> DVec2 {
        let ([first_hz, step_hz], count) =
            (self.channel.band_hz(self.flight.first + pulse), self.channel.freq_count() as f64);
        DVec2::new(first_hz + step_hz * (count - 1.0) / 2.0, step_hz * count) * 2.0 / LIGHT_M_PER_S
    }

    pub fn support(&self, place: DVec2, dwell: Dwell) -> Support {
        let (gradient, steps) =
            (self.gradients(place), || (0..=STEPS).map(|i| dwell.at(i as f64 / STEPS as f64)));
        let mean_and_width = |of: &dyn Fn(usize) -> f64| {
            let values = || steps().map(|at| self.flight.between(at, of));
            [values().sum::<f64>() / (STEPS + 1) as f64, values().collect::<Interval>().width()]
        };
        let [x, y] = [0, 1].map(|axis| {
            let [centre, turning] = mean_and_width(&|pulse| self.band(pulse).x * gradient(pulse)[axis]);
            (
                centre,
                DVec2::new(
                    mean_and_width(&|pulse| self.band(pulse).y * gradient(pulse)[axis])[0].abs(),
                    turning,
                ),
            )
        });
        Support {
            centre: DVec2::new(x.0, y.0),
            reach: DVec2::new(x.1.element_sum(), y.1.element_sum()),
            bandwidth: DVec2::new(x.1.length(), y.1.length()),
        }
    }

    /// The responses along x and y of a point at the SCP, which has this dwell. `echo` is the channel's number, and the law
    /// of its amplitudes.
    pub fn responses(&self, task: &Task, echo: (usize, Amplitude), dwell: Dwell) -> [Response; 2] {
        let (gradient, window) = (self.gradients(DVec2::ZERO), self.channel.window_across_band());
        let (pulses, weights) = (Vec::from_iter(dwell.pulses()), self.weights(task, echo, dwell));
        let bandwidth = self.support(DVec2::ZERO, dwell).bandwidth;
        [0, 1].map(|axis| {
            let group = pulses.len().div_ceil(WEIGHTS);
            let waves = pulses.chunks(group).zip(weights.chunks(group)).flat_map(|(pulses, weights)| {
                let mean = |of: &dyn Fn(usize) -> DVec2| {
                    pulses.iter().map(|&p| of(p)).sum::<DVec2>() / pulses.len() as f64
                };
                let (band, weight) =
                    (mean(&|p| self.band(p) * gradient(p)[axis]), weights.iter().sum::<f64>());
                (0..STEPS)
                    .map(move |i| (band.x + band.y * spread(i, STEPS), weight * window.weight(i, STEPS)))
            });
            let width_m = half_power_width(&Vec::from_iter(waves), bandwidth[axis]);
            let agrees = |weights: &Vec<f64>| {
                let waves = Vec::from_iter((0..WEIGHTS).map(|i| (spread(i, WEIGHTS), weights[i])));
                (half_power_width(&waves, 1.0) / (width_m * bandwidth[axis]) - 1.0).abs() <= AGREEMENT
            };
            let plain = Vec::from_iter((0..WEIGHTS).map(|i| window.weight(i, WEIGHTS)));
            if agrees(&plain) {
                // A reader may check the width that a named window has.
                let width_m = window.width_cells() / bandwidth[axis];
                return Response { width_m, weights: Some(plain), window: Some(window) };
            }
            let (first, last) = (pulses[0], pulses[pulses.len() - 1]);
            let forwards = (gradient(last)[axis] - gradient(first)[axis]).signum();
            let weight = |i| {
                let place = dwell.at(0.5 + forwards * spread(i, WEIGHTS));
                self.flight.between(place, |pulse| weights[pulse.clamp(first, last) - first]).max(0.0)
            };
            let weights = (axis == 1).then(|| (0..WEIGHTS).map(weight).collect()).filter(agrees);
            Response { width_m, weights, window: None }
        })
    }

    /// The weight of each pulse in the response of a point at the SCP. The greatest is 1.
    fn weights(&self, task: &Task, (number, law): (usize, Amplitude), dwell: Dwell) -> Vec<f64> {
        let (beams, scp, across_beam) =
            (Beams::of(task, number), self.plane.scp, self.channel.window_across_beam());
        let power = if law == Amplitude::Field { 1 } else { 2 };
        let weight = |pulse: usize| {
            let (sent, pulse) = (&self.flight.pulses[pulse], self.flight.first + pulse);
            // A point where the antenna has no gain at all is given the response of an even one.
            let level = beams.view(task, pulse).ungated_level(scp).max(1e-30);
            let echo = (level / sent.range_m(scp).powi(2)).powi(power);
            self.channel.weight(pulse) * weight_across(across_beam.polynomial(), sent.across(scp)) * echo
        };
        let weights = Vec::from_iter(dwell.pulses().map(weight));
        let greatest = weights.iter().copied().fold(f64::MIN_POSITIVE, f64::max);
        weights.into_iter().map(|weight| weight / greatest).collect()
    }
}

/// The middle of one of so many equal steps from -1/2 to 1/2.
fn spread(index: usize, count: usize) -> f64 {
    (index as f64 + 0.5) / count as f64 - 0.5
}

/// The width at half power of a sum of waves, each with its cycles per metre and its weight. It is sought in steps of a
/// hundredth of a cell, and is NaN beyond 40 cells.
fn half_power_width(waves: &[(f64, f64)], bandwidth: f64) -> f64 {
    let step_m = 0.01 / bandwidth;
    let amplitude = |step: u32| {
        let wave = |&(cycles, weight): &(f64, f64)| {
            Complex64::from_polar(weight, TAU * cycles * step_m * f64::from(step))
        };
        waves.iter().map(wave).sum::<Complex64>().norm()
    };
    let edge = amplitude(0) * FRAC_1_SQRT_2;
    (1..2000).find(|&step| amplitude(step) < edge).map_or(f64::NAN, |step| {
        let [inside, outside] = [step - 1, step].map(amplitude);
        2.0 * step_m * (f64::from(step) - (edge - outside) / (inside - outside))
    })
}
