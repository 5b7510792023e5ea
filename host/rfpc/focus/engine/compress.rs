//! Range compression, which turns a pulse's frequencies into one period of its range profile.
//!
//! For F frequencies with the window W, the profile is an inverse FFT that is padded to M cells:
//!
//! ```text
//! profile[n] = sum over k of  W(k) echo[k] exp(+j 2 pi (k - k0) n / M) / (S(k) sum of W)
//! S(k)       = (sin(x) / x)^6,    x = pi (k - k0) / M
//! ```
//!
//! Cell n lies n / M of a range period beyond the reference range. The carrier k0 = floor(F / 2) is taken
//! out so that the profile varies slowly, and backprojection puts its phase back. Backprojection also
//! interpolates the profile with a quintic B-spline, which is six boxes convolved and so has the spectrum
//! S. Dividing by S here cancels that loss.

use super::accuracy::Accuracy;
use crate::rfpc::engine::shift_filter;
use crate::rfpc::focus::channel::{Channel, Kind};
use crate::rfpc::focus::window::Window;
use crate::rfpc::model::LIGHT_M_PER_S;
use gpu::focus::merge::ShiftFilter;
use gpu::focus::{BISTATIC, COUPLED, MONOSTATIC, Pulse, Rules, SPLINE_ORDER};
use std::f64::consts::PI;

/// A band of a few frequencies is all edge, where the cubics are worst. So a profile has at least this many cells.
const FEWEST_CELLS: usize = 128;

/// A channel, with all that its range profiles have in common.
pub struct Compressor<'a> {
    pub channel: &'a Channel<'a>,
    /// M.
    pub cells: usize,
    /// The factor on each frequency: the window, divided by its sum and by the spline's spectrum.
    pub weights: Vec<f32>,
    pub rules: Rules,
    pub filter: ShiftFilter,
}

impl<'a> Compressor<'a> {
    pub fn new(channel: &'a Channel, accuracy: Accuracy) -> Self {
        let (count, across_beam) = (channel.freq_count(), channel.window_across_beam());
        let cells =
            ((accuracy.oversampling * count as f64).ceil() as usize).next_power_of_two().max(FEWEST_CELLS);
        let window: Vec<_> = (0..count).map(|k| channel.window_across_band().weight(k, count)).collect();
        let sum: f64 = window.iter().sum();
        let weight = |k: usize| {
            let angle = PI * (k as f64 - (count / 2) as f64) / cells as f64;
            let sinc = if angle == 0.0 { 1.0 } else { angle.sin() / angle };
            (window[k] / sum / sinc.powi(SPLINE_ORDER)) as f32
        };
        let rules = Rules {
            gate_m: channel.gate_m(),
            window: across_beam.polynomial().map(|c| c as f32),
            kind: match channel.kind() {
                Kind::Monostatic => MONOSTATIC,
                Kind::Bistatic => BISTATIC,
                Kind::Coupled => COUPLED,
            },
            tapered: (across_beam != Window::None).into(),
        };
        let filter = shift_filter(count as f64 / cells as f64);
        Self { channel, cells, weights: (0..count).map(weight).collect(), rules, filter }
    }

    /// k0, the index of the frequency that is taken out of the profile.
    pub fn carrier(&self) -> usize {
        self.weights.len() / 2
    }

    /// The turns that the band's edge has in a cell.
    pub fn edge_turns(&self) -> f64 {
        self.carrier() as f64 / self.cells as f64
    }

    /// The geometry and the scales of a pulse's profile.
    pub fn pulse(&self, pulse: usize) -> Pulse {
        let [start, step] = self.channel.band_hz(pulse).map(|freq_hz| 2.0 * freq_hz / LIGHT_M_PER_S);
        Pulse {
            geometry: self.channel.geometry(pulse),
            turns_per_m: start + self.carrier() as f64 * step,
            cells_per_m: self.cells as f64 * step,
            weight: self.channel.weight(pulse),
        }
    }
}
