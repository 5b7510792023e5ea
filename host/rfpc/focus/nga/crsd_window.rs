//! Finds the waveform and the receive window of a CRSD's channel, which must be ones that a task can have.

use super::sightings::Sightings;
use crate::error::require;
use crate::rfpc::model::{LIGHT_M_PER_S, ReceiveWindow, Sweep, Waveform};
use crate::rfpc::survey::Interval;
use crate::{Error, Result};
use glam::DVec3;

/// TXmt is cut by up to this share, so that sweeps which fill their intervals do not overlap by rounding.
pub const SAME_LENGTH: f64 = 1e-4;

/// What must be the same in all of a channel's vectors. The last is the mixer's, and the others are the pulse's.
pub const SHAPE: [&str; 6] = ["FxFreq0", "FxRate", "TXmt", "FX1", "FX2", "FICRate"];

/// How a channel is sampled.
pub struct Reception<'a> {
    /// The values of [`SHAPE`].
    pub shape: [f64; 6],
    pub sample_rate_hz: f64,
    pub sample_count: usize,
    pub sightings: &'a Sightings,
}

impl Reception<'_> {
    fn waveform(&self) -> Result<Waveform> {
        let [centre_hz, rate, length_s, low_hz, high_hz, mixer_rate] = self.shape;
        let sweep = match mixer_rate {
            0.0 if rate > 0.0 => Sweep::UpChirp,
            0.0 if rate < 0.0 => Sweep::DownChirp,
            _ if mixer_rate == rate && rate > 0.0 => Sweep::Fmcw,
            _ => {
                return Err(Error::Input(format!(
                    "its FxRate is {rate:e} and its FICRate {mixer_rate:e}. Only a chirp, whose FICRate is 0, and rising \
                     FMCW, whose FICRate is its FxRate, can be read"
                )));
            }
        };
        let swept_hz = rate.abs() * length_s;
        let bandwidth_hz = if (swept_hz / (high_hz - low_hz) - 1.0).abs() <= SAME_LENGTH {
            high_hz - low_hz
        } else {
            swept_hz
        };
        let waveform =
            Waveform::new(sweep, centre_hz, bandwidth_hz, bandwidth_hz / rate.abs(), self.sample_rate_hz);
        waveform.check().map_err(|error| error.at("from its FxFreq0, FxRate, TXmt and Fs")).map(|()| waveform)
    }

    /// The middle vector's window, and the ranges that any vector hears whole. Unless those are stated, FMCW has the ranges
    /// about the scene's `centre` that its beat frequencies tell apart.
    pub fn window(
        &self,
        stated_m: Option<(f64, f64)>,
        power_w: Option<f64>,
        centre: DVec3,
    ) -> Result<(ReceiveWindow, [f64; 2])> {
        let (waveform, count) = (self.waveform()?.with_power_w(power_w.unwrap_or(1.0)), self.sample_count);
        let Waveform { pulse_length_s: length_s, sample_rate_hz: rate_hz, .. } = waveform;
        let (middle, window_s) = (self.sightings.middle(), (count - 1) as f64 / rate_hz);
        let starts_s: Interval = self.sightings.0.iter().map(|sighting| sighting.after_s).collect();
        let [earliest_s, latest_s] = starts_s.ends().unwrap_or_default();
        let heard_m = |start_s: f64| {
            [start_s + length_s / 2.0, start_s + window_s - length_s / 2.0]
                .map(|s| (s * LIGHT_M_PER_S / 2.0).max(0.0))
        };
        let (swath_m, gate_m) = if waveform.is_fmcw() {
            let off_s = [earliest_s, latest_s].map(|start_s| (start_s + length_s / 2.0).abs());
            require!(
                off_s[0].max(off_s[1]) * rate_hz <= 1.0 && (length_s * rate_hz - count as f64).abs() <= 1.5,
                "its samples are dechirped, but last {window_s:e} s from {earliest_s:e} s after TxTime, and its TXmt is \
                 {length_s:e}. Only FMCW whose window is its sweep can be read"
            );
            let period_m = LIGHT_M_PER_S * rate_hz / (2.0 * waveform.chirp_rate_hz_per_s());
            let [outward_m, back_m] = middle.ends.map(|end| end.position.distance(centre));
            let near_m = (outward_m.midpoint(back_m) - period_m / 2.0).max(0.0);
            let swath_m = [near_m, (near_m + period_m).min(LIGHT_M_PER_S * length_s / 4.0).max(near_m)];
            (swath_m, swath_m)
        } else {
            require!(
                window_s >= length_s * (1.0 - SAME_LENGTH),
                "its NumSamples ({count}) last {window_s:e} s, and must hold a whole pulse of TXmt ({length_s:e})"
            );
            (heard_m(middle.after_s), [heard_m(earliest_s)[0], heard_m(latest_s)[1]])
        };
        let [swath_m, gate_m] =
            [swath_m, gate_m].map(|[near, far]| stated_m.map_or([near, far.max(near)], Into::into));
        let window = ReceiveWindow::new(waveform, &(swath_m[0]..=swath_m[1]))?;
        Ok((ReceiveWindow { sample_count: count, ..window }, gate_m))
    }
}
