//! Estimates the echoes of one pulse, from the targets that stand for all. Shadows are left out.

use super::census::{Census, Representative};
use crate::rfpc::gain::Beams;
use crate::rfpc::model::{Antennas, LIGHT_M_PER_S, ReceiveWindow, Task};
use crate::rfpc::survey::{SAMPLED_PULSES, sampled_pulses};
use glam::DVec3;
use rayon::prelude::*;
use std::ops::Range;

/// So many pairs of a pulse and a representative are tried in each channel, and no more pulses than the second
/// figure. Both are chosen limits on the work. A few targets get many pulses, since a beam may pass over them quickly.
const TRIED_PAIRS: usize = 1 << 17;
const MOST_TRIED_PULSES: usize = 1025;

/// The antennas at the start, the middle and the end of one pulse.
pub(super) struct Glimpse<'a> {
    task: &'a Task,
    channel: usize,
    pulse: usize,
    pub antennas: [Antennas; 3],
    /// Where the receiver is as the middle of the scene's echo of each arrives.
    arrivals: [DVec3; 3],
}

/// A representative's echo.
pub(super) struct Arrival {
    pub source: usize,
    /// At the start, the middle and the end of the pulse.
    pub delays_s: [f64; 3],
    /// At the same times. Their squares have the multiplicity as a factor, and not all are zero.
    pub amplitudes: [f64; 3],
    /// When its centre arrives in a window that hears it, after that window's own pulse.
    pub time_s: f64,
}

impl<'a> Glimpse<'a> {
    /// `span_s` has the pulse's start and its end, as times from its centre.
    pub fn of(task: &'a Task, channel: usize, pulse: usize, [start_s, end_s]: [f64; 2]) -> Self {
        let antennas = [start_s, start_s.midpoint(end_s), end_s]
            .map(|after_s| task.within_pulse(channel, pulse, after_s));
        let delay_s = antennas[1].course.map_or(0.0, |course| course.time_s);
        let arrivals =
            antennas.map(|of| of.course.map_or(of.receiver.position, |course| course.at(delay_s).position));
        Self { task, channel, pulse, antennas, arrivals }
    }

    fn time_s(&self, instant: usize) -> f64 {
        self.antennas[instant].transmitter.time_s.unwrap_or_default()
    }

    /// Whether a chirp's echo that arrives at this time loses a part to an end of the window, or to a gap like this
    /// pulse's own.
    pub fn cuts(&self, window: &ReceiveWindow, time_s: f64) -> bool {
        let [first_s, last_s] = [-0.5, 0.5].map(|end| time_s + end * window.waveform.pulse_length_s);
        let meets = |gap: Range<usize>| {
            window.time_s(gap.start as f64) < last_s && first_s < window.time_s(gap.end as f64)
        };
        !window.waveform.is_fmcw()
            && (first_s < window.start_s
                || last_s > window.end_s()
                || self.task.transmit_gaps(self.channel, self.pulse).any(meets))
    }

    /// The delays of a point whose place is a function of time.
    pub fn delays_s(&self, place: impl Fn(f64) -> DVec3) -> [f64; 3] {
        [0, 1, 2].map(|instant| {
            let point = place(self.time_s(instant));
            (point.distance(self.antennas[instant].transmitter.position)
                + point.distance(self.arrivals[instant]))
                / LIGHT_M_PER_S
        })
    }

    /// The echoes that are heard, each with the times at which it is.
    fn echoes(&self, window: &ReceiveWindow, beams: &Beams, censuses: &[Census]) -> Vec<Arrival> {
        let (task, half_s) = (self.task, window.waveform.pulse_length_s / 2.0);
        let views = [0, 1, 2].map(|instant| (instant, beams.view_from(task, self.antennas[instant])));
        let amplitudes = |of: &Representative| {
            views.each_ref().map(|(instant, view)| {
                let target = of.at(task, self.time_s(*instant));
                let rays = [view.antennas.transmitter, view.antennas.receiver]
                    .map(|end| end.position - target.position);
                let gain = beams.peak_gain() * view.ungated_level(target.position).powi(2);
                let strength = gain * task.radar.power_w * target.cross_section_m2(&task.classes, rays)
                    / (rays[0].length_squared() * rays[1].length_squared());
                task.amplitude.of(strength, task.radar.wavelength_m()) * of.multiplicity.sqrt()
            })
        };
        let representatives = || censuses.iter().flat_map(|census| &census.representatives);
        let delays: Vec<_> =
            representatives().map(|of| self.delays_s(|time_s| of.at(task, time_s).position)).collect();
        let leads_s = match window.waveform.is_fmcw() {
            true => vec![0.0],
            false => self.leads_s(
                delays.iter().map(|delays_s| delays_s[1]),
                [window.start_s - half_s, window.end_s() + half_s],
            ),
        };
        let mut echoes = Vec::new();
        for (of, delays_s) in representatives().zip(delays) {
            let times_s = leads_s.iter().map(|lead_s| delays_s[1] - lead_s);
            let is_heard = |time_s: &f64| {
                window.waveform.is_fmcw()
                    || (window.start_s - half_s..=window.end_s() + half_s).contains(time_s)
            };
            echoes.extend(times_s.filter(is_heard).map(|time_s| Arrival {
                source: of.source,
                delays_s,
                amplitudes: amplitudes(of),
                time_s,
            }));
        }
        echoes.retain(|echo| echo.amplitudes.iter().sum::<f64>().is_normal());
        echoes
    }

    /// How much later than this pulse each of those leaves whose window may hear one of these delays.
    fn leads_s(&self, delays_s: impl Iterator<Item = f64>, [first_s, last_s]: [f64; 2]) -> Vec<f64> {
        let (track, sent_s, mut delays_s) = (&self.task.track, self.time_s(1), Vec::from_iter(delays_s));
        delays_s.sort_by(f64::total_cmp);
        let (mut leads_s, mut next, mut covered_s) = (Vec::new(), 0, f64::NEG_INFINITY);
        for delay_s in delays_s {
            if delay_s >= covered_s {
                next = next.max(track.first_sent_from(sent_s + delay_s - last_s));
                let leads = (next..track.len()).map(|pulse| track.sent_s(pulse) - sent_s);
                let known = leads_s.len();
                leads_s.extend(leads.take_while(|lead_s| lead_s + first_s <= delay_s));
                next += leads_s.len() - known;
                covered_s =
                    if next < track.len() { track.sent_s(next) - sent_s + first_s } else { f64::INFINITY };
            }
        }
        leads_s
    }
}

/// What `judge` makes of the echoes at some pulses of one channel, which it is given with their glimpse.
pub(super) fn sample_echoes<T: Send>(
    task: &Task,
    window: &ReceiveWindow,
    censuses: &[Census],
    channel: usize,
    span_s: [f64; 2],
    judge: impl Fn(&Glimpse, Vec<Arrival>) -> T + Sync,
) -> Vec<T> {
    let (beams, count) =
        (Beams::of(task, channel), censuses.iter().map(|census| census.representatives.len()).sum::<usize>());
    let pulses = sampled_pulses(
        task.pulse_count(),
        (TRIED_PAIRS / count.max(1)).clamp(SAMPLED_PULSES, MOST_TRIED_PULSES),
    );
    let of_pulse = |pulse| {
        let glimpse = Glimpse::of(task, channel, pulse, span_s);
        judge(&glimpse, glimpse.echoes(window, &beams, censuses))
    };
    pulses.map(of_pulse).collect()
}
