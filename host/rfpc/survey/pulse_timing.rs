//! Whether a pulsed radar can hear its swath, and at which PRFs it could.
//!
//! A pulse of length T leaves every 1 / PRF. The echoes of the swath, whose delays run from t1 to t2, arrive while the
//! pulse k later is being sent, or with the echo that this pulse has from the nadir at the delay tn, if
//!
//! ```text
//! transmit:  t1 - T       <  k / PRF  <  t2 + T
//! nadir:     t1 - T - tn  <  k / PRF  <  t2 + T - tn,      for some k = 1, 2, ...
//! ```
//!
//! A receiver on a platform of its own hears while the transmitter sends, and its nadir is the specular point.

use super::doppler::Cadence;
use super::interval::Interval;
use super::level_ground::LevelGround;
use super::sampling::{SAMPLED_PULSES, sampled_pulses};
use crate::rfpc::model::{LIGHT_M_PER_S, Task};
use rayon::prelude::*;

/// An advised PRF keeps this share of itself away from a band. The track's length changes with the PRF, and the nadir's
/// delay a little with that.
const MARGIN: f64 = 1e-4;

/// An advised PRF has so many significant digits.
const DIGITS: i32 = 4;

/// Of pulses that are not evenly spaced, so many are judged one by one. It is a chosen limit on the work.
const UNEVEN_PULSES: usize = 1021;

/// The times after a pulse at which no later pulse may leave.
type Forbidden = [f64; 2];

/// The length of a pulse: the waveform's, or that which a phase history gives with its noise.
pub(crate) fn pulse_length_s(task: &Task) -> Option<f64> {
    task.waveform().map(|waveform| waveform.pulse_length_s).or_else(|| task.noise?.pulse_length_s)
}

/// The timing of all of a task's receivers.
pub(crate) struct PulseTiming<'a> {
    task: &'a Task,
    pub prf_hz: f64,
    is_even: bool,
    pub length_s: f64,
    swath_m: [f64; 2],
    /// From a pulse's centre to the start of its window and to the end.
    window_s: [f64; 2],
    /// Whether some receiver is deaf while the transmitter sends.
    pub is_blanked: bool,
    /// The least and the greatest delay of each receiver's nadir along the track.
    pub nadirs_s: Vec<[f64; 2]>,
    /// Below this, a burst would not be over before the next.
    least_hz: f64,
}

impl<'a> PulseTiming<'a> {
    /// For the swath from `near_m` to `far_m`, if the task has those.
    pub fn of_gate(task: &'a Task, cadence: &Cadence) -> Option<Self> {
        let swath_m = [*task.gate_m.start(), *task.gate_m.end()];
        Self::of(task, cadence, Some(swath_m).filter(|[_, far_m]| far_m.is_finite())?)
    }

    /// `None` without a PRF or a pulse's length, and for a radar that listens while it sends. That is FMCW, or a phase
    /// history whose sweep outlasts the way to the swath and back.
    pub fn of(task: &'a Task, cadence: &Cadence, swath_m: [f64; 2]) -> Option<Self> {
        let (length_s, prf_hz) = (pulse_length_s(task)?, cadence.prf_hz?);
        let [near_s, far_s] = swath_m.map(|m| 2.0 * m / LIGHT_M_PER_S);
        let window_s = match task.window {
            Some(window) if !window.waveform.is_fmcw() => [window.start_s, window.end_s()],
            None if length_s < near_s => [near_s - length_s / 2.0, far_s + length_s / 2.0],
            _ => return None,
        };
        let ground = LevelGround::of(task);
        let nadir_s = |channel| {
            let delay_s = |pulse| {
                let antennas = task.reported(channel, pulse);
                Some(antennas.trip(ground.nadir(&antennas)?.position).delay_s())
            };
            let delays_s: Vec<_> =
                sampled_pulses(task.pulse_count(), SAMPLED_PULSES).filter_map(delay_s).collect();
            Interval::from_iter(delays_s).ends()
        };
        Some(Self {
            task,
            prf_hz,
            is_even: cadence.is_even,
            length_s,
            swath_m,
            window_s,
            is_blanked: task.channels.iter().any(|channel| channel.track.is_none()),
            nadirs_s: task.receivers().filter_map(nadir_s).collect(),
            least_hz: cadence.first_burst().map_or(0.0, |(pulses, cycle_s)| pulses as f64 / cycle_s),
        })
    }

    /// For something that arrives so long after each pulse, and lasts as long as one.
    fn forbidden(&self, [least_s, most_s]: [f64; 2]) -> Forbidden {
        [self.window_s[0] - self.length_s / 2.0 - most_s, self.window_s[1] + self.length_s / 2.0 - least_s]
    }

    fn by_transmitter(&self) -> Option<Forbidden> {
        self.is_blanked.then(|| self.forbidden([0.0; 2]))
    }

    fn by_nadirs(&self) -> impl Iterator<Item = Forbidden> {
        self.nadirs_s.iter().map(|&delays_s| self.forbidden(delays_s))
    }

    /// Whether one of the task's pulses leaves at such a time after another.
    fn is_broken(&self, forbidden @ [from_s, to_s]: Forbidden) -> bool {
        if self.is_even {
            return offenders(forbidden, self.prf_hz).is_some();
        }
        let track = &self.task.track;
        sampled_pulses(track.len(), UNEVEN_PULSES).any(|pulse| {
            let next = track.first_sent_from(track.sent_s(pulse) + from_s).max(pulse + 1);
            next < track.len() && track.sent_s(next) - track.sent_s(pulse) < to_s
        })
    }

    /// Whether the window opens before its own pulse is over, which no PRF cures.
    fn is_too_near(&self) -> bool {
        self.by_transmitter().is_some_and(|[from_s, _]| from_s < 0.0)
    }

    /// Whether the swath's echo arrives during a pulse.
    pub fn is_eclipsed(&self) -> bool {
        self.is_too_near() || self.by_transmitter().is_some_and(|times| self.is_broken(times))
    }

    /// Whether the nadir's echo of a later pulse falls in the window.
    pub fn has_nadir_echo(&self) -> bool {
        self.by_nadirs().any(|times| self.is_broken(times))
    }

    /// The nearest PRF that is clear of every band, from `start_hz` upwards or downwards.
    fn clear_hz(&self, start_hz: f64, is_up: bool) -> Option<f64> {
        let mut hz = rounded(start_hz, is_up);
        while hz >= self.least_hz && (!is_up || hz * self.length_s < 1.0) && !self.is_too_near() {
            let mut all = self.by_transmitter().into_iter().chain(self.by_nadirs());
            let wider =
                |[from_s, to_s]: Forbidden| [from_s - MARGIN * from_s.abs(), to_s + MARGIN * to_s.abs()];
            let Some(([from_s, to_s], [first, last])) =
                all.find_map(|times| Some((wider(times), offenders(wider(times), hz)?)))
            else {
                return Some(hz);
            };
            // A little more, so that rounding cannot leave it on the band's edge.
            let beyond_hz = if is_up { last / from_s * (1.0 + 1e-9) } else { first / to_s * (1.0 - 1e-9) };
            hz = rounded(Some(beyond_hz).filter(|&hz| hz > 0.0)?, is_up);
        }
        None
    }

    /// The nearest PRFs below and above the task's at which evenly spaced pulses are clear of every band.
    pub fn nearest_hz(&self) -> [Option<f64>; 2] {
        [false, true].map(|is_up| self.clear_hz(self.prf_hz, is_up))
    }

    /// What is wrong, with its cure.
    pub fn warnings(&self) -> Vec<String> {
        let Self { task, prf_hz, length_s, swath_m: [near_m, far_m], .. } = *self;
        let blanked = |text| task.of_channels(|channel| task.channels[channel].track.is_none(), text);
        if self.is_too_near() {
            let cure = match near_m >= 1.0 {
                true => format!(
                    ", or a pulse_length_s of at most {:e}",
                    rounded(2.0 * near_m / LIGHT_M_PER_S, false)
                ),
                false => String::new(),
            };
            return vec![blanked(format!(
                "the echo from near_m ({near_m}) arrives while its own pulse is still being sent, whatever the PRF: give \
                 a near_m of at least {}{cure}",
                (LIGHT_M_PER_S * length_s / 2.0).floor() + 1.0
            ))];
        }
        let cure = || {
            let even = if self.is_even { "" } else { "with evenly spaced pulses, " };
            let found = match self.nearest_hz() {
                [Some(below), Some(above)] => {
                    format!("the nearest PRFs that work are {below} and {above} Hz")
                }
                [Some(below), None] => {
                    format!("the nearest PRF that works is {below} Hz, and no higher one does")
                }
                [None, Some(above)] => {
                    format!("the nearest PRF that works is {above} Hz, and no lower one does")
                }
                [None, None] => "no PRF works for bursts of this length, so narrow the swath".into(),
            };
            format!("{even}{found}")
        };
        let (at, swath) =
            (format!("at a PRF of {prf_hz:.1} Hz"), format!("from {near_m:.0} to {far_m:.0} m"));
        let eclipse = self.is_eclipsed().then(|| {
            let loss = match task.window {
                Some(_) => "and those samples are zero",
                None => "which a real radar could not hear, though a phase history has it",
            };
            blanked(format!(
                "{at}, the echo of the swath ({swath}) arrives during a pulse, {loss}: {}",
                cure()
            ))
        });
        let nadir = self.has_nadir_echo().then(|| {
            format!("{at}, the nadir's echo of a later pulse falls in the window ({swath}): {}", cure())
        });
        eclipse.into_iter().chain(nadir).collect()
    }
}

/// The first and the last k from 1 on for which k / PRF is a forbidden time.
fn offenders([from_s, to_s]: Forbidden, prf_hz: f64) -> Option<[f64; 2]> {
    let [first, last] = [((from_s * prf_hz).floor() + 1.0).max(1.0), (to_s * prf_hz).ceil() - 1.0];
    (first <= last).then_some([first, last])
}

/// A positive number, rounded up or down to [`DIGITS`].
fn rounded(number: f64, is_up: bool) -> f64 {
    let places = DIGITS - 1 - number.log10().floor() as i32;
    let (scale, round) = (10f64.powi(places.abs()), if is_up { f64::ceil } else { f64::floor });
    if places >= 0 { round(number * scale) / scale } else { round(number / scale) * scale }
}

/// The warning for a Doppler band that is so many times the PRF. The PRF that it advises suits the pulses too.
pub(crate) fn doppler_warning(
    task: &Task,
    cadence: &Cadence,
    timing: Option<&PulseTiming>,
    ratio: f64,
) -> String {
    let cure = cadence.prf_hz.map_or("the pulses are that much closer".into(), |prf_hz| {
        let least_hz = (ratio * prf_hz).ceil();
        let is_too_long = task
            .waveform()
            .is_some_and(|waveform| waveform.is_fmcw() && waveform.pulse_length_s * least_hz > 1.0);
        let more =
            match timing.filter(|timing| !timing.is_too_near()).map(|timing| timing.clear_hz(least_hz, true))
            {
                _ if is_too_long => {
                    format!(", with a pulse_length_s of at most {:e}", rounded(least_hz.recip(), false))
                }
                Some(Some(hz)) if hz > least_hz => {
                    format!(", and {hz} Hz is the first at which the timing works")
                }
                Some(None) => ", at which the timing needs a narrower swath or a shorter pulse".into(),
                _ => String::new(),
            };
        format!("the PRF ({prf_hz:.1} Hz) is at least {least_hz} Hz{more}")
    });
    format!("the Doppler band is {ratio:.2} times the PRF: azimuth will alias unless {cure}")
}
