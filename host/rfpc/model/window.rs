//! The receive window of a task with a waveform: when its samples are taken, and the band that they compress to.
//!
//! Sample s of the pulse whose centre leaves at t is taken at t + start + s / fs. With T the pulse's length,
//!
//! ```text
//! a chirp:  start = 2 near / c - T / 2,  and the last sample is at or just after  2 far / c + T / 2
//! FMCW:     start = -T / 2,              and there are T fs samples
//! ```

use super::fourier::fast_len;
use super::position::MAX_DISTANCE_M;
use super::pulse::Track;
use super::radar::{LIGHT_M_PER_S, Radar};
use super::waveform::Waveform;
use crate::error::require;
use crate::{Error, Result};
use std::ops::{Range, RangeInclusive};

/// With a pulse's length more, a window of so many samples still has at most 2^20 frequencies in its spectrum.
const MAX_SAMPLES: usize = 500_000;

/// The fewest samples of a sweep that leave two frequencies.
const FEWEST_FMCW_SAMPLES: f64 = 3.0;

/// CPHD asks that the period in range be at least 1.2 times the swath. The rest is for rounding.
const RANGE_OVERSAMPLING: f64 = 1.201;

/// A count of samples that misses a whole number by less than this misses it only by rounding.
const ROUNDING_SAMPLES: f64 = 1e-6;

/// A waveform and its samples, checked.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct ReceiveWindow {
    /// If it has an ADC, that has a full scale once the task is finished.
    pub waveform: Waveform,
    /// From the centre of a pulse to its first sample.
    pub start_s: f64,
    pub sample_count: usize,
    /// The nearest and the farthest range that are meant to be imaged.
    pub swath_m: [f64; 2],
}

impl ReceiveWindow {
    /// The window for some ranges. If they have no end, FMCW takes all that its beat frequencies tell apart.
    pub fn new(waveform: Waveform, ranges_m: &RangeInclusive<f64>) -> Result<Self> {
        waveform.check().map_err(|error| error.at("radar"))?;
        let (near, far) = ranges_m.clone().into_inner();
        require!(0.0 <= near && near <= far, "range: near_m ({near}) must be from 0 up to far_m ({far})");
        require!(near <= MAX_DISTANCE_M, "range: near_m ({near:e}) must be at most {MAX_DISTANCE_M:e}");
        if waveform.is_fmcw() {
            Self::of_fmcw(waveform, near, far)
        } else {
            Self::of_chirp(waveform, near, far)
        }
    }

    fn of_chirp(waveform: Waveform, near: f64, far: f64) -> Result<Self> {
        let Waveform { pulse_length_s: length, sample_rate_hz: rate, .. } = waveform;
        require!(far.is_finite(), "range: a chirp needs `near_m` and `far_m`, which set its receive window");
        let of_pulse = length * rate + 2.0;
        require!(
            of_pulse <= MAX_SAMPLES as f64,
            "radar: a pulse of pulse_length_s ({length:e}) has {:.0} samples at sample_rate_hz ({rate:e}), and a \
             window may have at most {MAX_SAMPLES}",
            length * rate
        );
        let count = ((2.0 * (far - near) / LIGHT_M_PER_S + length) * rate - ROUNDING_SAMPLES).ceil() + 1.0;
        require!(
            count <= MAX_SAMPLES as f64,
            "range: the window from near_m ({near}) to far_m ({far}) has {count:.0} samples, and may have at most \
             {MAX_SAMPLES}: bring far_m within {:.0} m of near_m, or lower sample_rate_hz",
            ((MAX_SAMPLES as f64 - of_pulse) / rate * LIGHT_M_PER_S / 2.0).floor()
        );
        let start_s = 2.0 * near / LIGHT_M_PER_S - length / 2.0;
        Ok(Self { waveform, start_s, sample_count: count as usize, swath_m: [near, far] })
    }

    fn of_fmcw(waveform: Waveform, near: f64, far: f64) -> Result<Self> {
        let Waveform { pulse_length_s: length, sample_rate_hz: rate, .. } = waveform;
        let count = (length * rate + ROUNDING_SAMPLES).floor();
        require!(
            (FEWEST_FMCW_SAMPLES..=MAX_SAMPLES as f64).contains(&count),
            "radar: a sweep of pulse_length_s ({length:e}) has {count:.0} samples at sample_rate_hz ({rate:e}), and \
             must have from {FEWEST_FMCW_SAMPLES} to {MAX_SAMPLES}"
        );
        let period_m = LIGHT_M_PER_S * rate / (2.0 * waveform.chirp_rate_hz_per_s());
        let reach_m = LIGHT_M_PER_S * length / 4.0;
        let far = if far.is_finite() { far } else { (near + period_m).min(reach_m).max(near) };
        require!(
            far <= reach_m,
            "range: the echo from {far} m comes back over half a sweep late. FMCW with this pulse_length_s \
             ({length:e}) reaches {:.0} m",
            reach_m.floor()
        );
        Ok(Self { waveform, start_s: -length / 2.0, sample_count: count as usize, swath_m: [near, far] })
    }

    /// Warns of an FMCW swath that its beat frequencies cannot tell apart.
    pub fn warning(&self) -> Option<String> {
        let (swath_m, period_m) = (self.swath_m[1] - self.swath_m[0], self.band().period_m());
        (self.waveform.is_fmcw() && swath_m > period_m * (1.0 + 1e-9)).then(|| {
            format!(
                "the swath from near_m to far_m is {swath_m:.1} m deep, and ranges that are {period_m:.1} m apart have \
                 the same beat frequency: narrow it, or give a sample_rate_hz of at least {}",
                (self.waveform.sample_rate_hz * swath_m / period_m).ceil()
            )
        })
    }

    /// The time from the centre of a pulse to one of its samples.
    pub fn time_s(&self, sample: f64) -> f64 {
        self.start_s + sample / self.waveform.sample_rate_hz
    }

    /// The time from the centre of a pulse to its last sample.
    pub fn end_s(&self) -> f64 {
        self.time_s((self.sample_count - 1) as f64)
    }

    /// The length of the FFT that compresses a row.
    pub fn transform_len(&self) -> usize {
        let [near, far] = self.swath_m.map(|m| 2.0 * m / LIGHT_M_PER_S * self.waveform.sample_rate_hz);
        match self.waveform.is_fmcw() {
            // Removing the residual video phase moves each echo by its delay, and none may wrap round.
            true => fast_len(self.sample_count + 2 * far.ceil() as usize),
            false => fast_len(self.sample_count.max((RANGE_OVERSAMPLING * (far - near)).ceil() as usize)),
        }
    }

    /// The frequencies of the compressed phase history. Their mean is the centre frequency.
    pub fn band(&self) -> Radar {
        let Waveform { centre_freq_hz, bandwidth_hz, sample_rate_hz: rate, power_w, .. } = self.waveform;
        if self.waveform.is_fmcw() {
            let step_hz = self.waveform.chirp_rate_hz_per_s() / rate;
            return Radar::centred(centre_freq_hz, step_hz, self.sample_count - 1, power_w);
        }
        let len = self.transform_len();
        let step_hz = rate / len as f64;
        let each_side = ((bandwidth_hz / 2.0 / step_hz + ROUNDING_SAMPLES) as usize).min((len - 1) / 2);
        Radar::centred(centre_freq_hz, step_hz, 2 * each_side + 1, power_w)
    }

    /// The samples of a pulse's window that are taken while a pulse of this track is being sent.
    pub fn transmit_gaps(&self, track: &dyn Track, pulse: usize) -> impl Iterator<Item = Range<usize>> {
        let (Waveform { pulse_length_s, sample_rate_hz, .. }, this) = (self.waveform, *self);
        let own_s = track.sent_s(pulse);
        let sample = move |time_s: f64| {
            (((time_s - this.start_s) * sample_rate_hz - ROUNDING_SAMPLES).ceil() as usize)
                .min(this.sample_count)
        };
        let first = track.first_sent_from(own_s + self.start_s - pulse_length_s / 2.0);
        (first..track.len())
            .map(move |other| {
                [-0.5, 0.5].map(|end| sample(track.sent_s(other) - own_s + end * pulse_length_s))
            })
            .take_while(move |&[start, _]| !this.waveform.is_fmcw() && start < this.sample_count)
            .map(|[start, end]| start..end)
    }

    /// Checks that each pulse has a time, and is over before the next starts.
    pub(super) fn check_pulses(&self, track: &dyn Track) -> Result<()> {
        let (length, mut before_s) = (self.waveform.pulse_length_s, f64::NEG_INFINITY);
        for pulse in 0..track.len() {
            let no_time = || Error::Input(format!("a waveform needs a `time_s`, and pulse {pulse} has none"));
            let time_s = track.pulse(pulse).time_s.ok_or_else(no_time)?;
            let interval = time_s - before_s;
            require!(
                interval > 0.0,
                "a waveform needs rising times, and pulse {pulse} has time_s {time_s} after {before_s}"
            );
            // A sweep may fill its interval, to within the rounding of the times and of its own length.
            require!(
                interval >= length * (1.0 - 1e-6) - 4.0 * f64::EPSILON * time_s.abs(),
                "pulse_length_s ({length:e}) is longer than the {interval:.6e} s from pulse {} to the next: shorten \
                 the pulse, or send {} {} pulses a second{}",
                pulse - 1,
                if self.waveform.is_fmcw() { "at most" } else { "far fewer than" },
                (1e3 / length).floor() / 1e3,
                if self.waveform.is_fmcw() { "" } else { ", since the radar cannot hear while it sends" }
            );
            before_s = time_s;
        }
        Ok(())
    }
}
