//! Finds which pulses have echoes in which receive windows.
//!
//! The window of pulse p holds echoes of the pulse p - k from the targets whose delays are longer by the time between
//! the two. k is the order of that range ambiguity, and 0 for the swath itself. The engine sums each order apart,
//! behind a gate that leaves out whatever arrives at other times.
//!
//! No echo may be missed, so the delays are bounds and not estimates: they are the least and the greatest distances
//! between boxes around the targets and boxes around the antennas.

use super::census::{Census, joined};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{LIGHT_M_PER_S, ReceiveWindow, Task};
use crate::rfpc::survey::hull;
use glam::DVec3;
use rayon::prelude::*;
use std::collections::BTreeMap;
use std::ops::{Range, RangeInclusive};

/// The track is cut into at most so many runs of pulses, each with its own boxes. It is a chosen limit on the work.
const RUNS: usize = 128;

/// Each order is a pass over the targets. This is a chosen limit, beyond the horizon of any orbit at a real PRF.
const MAX_ORDERS: usize = 64;

/// A bound on a delay is widened by this share, so that no rounding puts the target that sets it outside its gate. It
/// is well above the precision of f32.
const ROUNDING: f64 = 1e-6;

/// The least and the greatest of some times.
type Times = [f64; 2];

/// Bounds on the delays of all a task's echoes, in all its channels.
pub(super) struct Delays {
    /// Some pulses, and the delays of each box of targets.
    runs: Vec<(Range<usize>, Vec<Times>)>,
    /// Over all of them.
    pub all_s: Times,
    /// No delay changes faster than this, in seconds a second.
    pub top_rate: f64,
}

impl Delays {
    pub fn of(task: &Task, window: &ReceiveWindow, censuses: &[Census]) -> Self {
        let (count, run_len) = (task.pulse_count(), task.pulse_count().div_ceil(RUNS));
        let of_run = |first: usize| {
            let (pulses, mut delays, mut top_rate) = (first..count.min(first + run_len), Vec::new(), 0.0);
            for channel in task.receivers() {
                let half_s = window.waveform.pulse_length_s / 2.0;
                let ends = Vec::from_iter(pulses.clone().map(|pulse| {
                    [-half_s, half_s].map(|after_s| task.within_pulse(channel, pulse, after_s))
                }));
                let times_s = [ends[0][0], ends[ends.len() - 1][1]]
                    .map(|end| end.transmitter.time_s.unwrap_or_default());
                for (source, census) in task.sources.iter().zip(censuses) {
                    // In the source's own frame: the boxes of the two antennas, and the sum of their speeds.
                    let (mut boxes, mut speed) = ([[DVec3::INFINITY, DVec3::NEG_INFINITY]; 2], 0.0);
                    for ends in &ends {
                        let [from, to] = ends.map(|end| {
                            let placement = source
                                .motion()
                                .map(|motion| motion.at(end.transmitter.time_s.unwrap_or_default()));
                            [end.transmitter, end.receiver].map(|antenna| {
                                placement.map_or(antenna.position, |body| body.to_body(antenna.position))
                            })
                        });
                        boxes = [0, 1].map(|side| {
                            joined(boxes[side], [from[side].min(to[side]), from[side].max(to[side])])
                        });
                        speed = f64::max(
                            speed,
                            (from[0].distance(to[0]) + from[1].distance(to[1])) / (2.0 * half_s),
                        );
                    }
                    for bounds in &census.boxes {
                        let [out, back] = boxes.map(|antenna| distances_m(antenna, bounds.during(times_s)));
                        let [least_s, most_s] = [0, 1].map(|end| (out[end] + back[end]) / LIGHT_M_PER_S);
                        // All of them move on while the wave is in flight. The factor 2 is a margin.
                        let rate = (speed + 2.0 * bounds.top_speed_m_per_s()) / LIGHT_M_PER_S;
                        let margin_s = (2.0 * rate + ROUNDING) * most_s;
                        delays.push([least_s - margin_s, most_s + margin_s]);
                        top_rate = rate.max(top_rate);
                    }
                }
                delays = merged(delays, window.end_s() - window.start_s);
            }
            ((pulses, delays), top_rate)
        };
        let (runs, rates): (Vec<_>, Vec<_>) = (0..count).into_par_iter().step_by(run_len).map(of_run).unzip();
        let all_s = runs.iter().flat_map(|(_, delays)| delays).copied().reduce(hull).unwrap_or_default();
        Self { runs, all_s, top_rate: rates.into_iter().fold(0.0, f64::max) }
    }
}

/// The least and the greatest distance between two boxes.
fn distances_m([low, high]: [DVec3; 2], [other_low, other_high]: [DVec3; 2]) -> [f64; 2] {
    let gaps = [other_low - high, low - other_high];
    [gaps[0].max(gaps[1]).max(DVec3::ZERO).length(), gaps[0].min(gaps[1]).length()]
}

/// Joins the intervals that lie within `gap_s` of each other.
fn merged(mut intervals: Vec<Times>, gap_s: f64) -> Vec<Times> {
    intervals.sort_by(|a, b| a[0].total_cmp(&b[0]));
    intervals.dedup_by(|next, last| {
        let is_near = next[0] - last[1] <= gap_s;
        if is_near {
            *last = hull(*last, *next);
        }
        is_near
    });
    intervals
}

/// The echoes that each window has from the pulse so many before its own.
#[derive(Clone, Debug)]
pub(super) struct Order {
    pub number: isize,
    /// Their delays lie between these.
    delays_s: Times,
    /// The times after its own pulse at which an echo's centre may arrive, if any of it is to be in the window.
    heard_s: Times,
    /// The engine's gate. An end that no target reaches is left open, which spares the engine its tests.
    pub gate_m: RangeInclusive<f64>,
    /// The delay that has no phase in the engine's rows.
    pub reference_s: f64,
}

impl Order {
    /// The only order of a window that hears every echo of its own pulse, and no other.
    pub fn whole(reference_s: f64) -> Self {
        let always = [f64::NEG_INFINITY, f64::INFINITY];
        Self { number: 0, delays_s: always, heard_s: always, gate_m: 0.0..=f64::INFINITY, reference_s }
    }

    /// The orders that reach to within `guard_s` of a chirp's windows, from the swath's own outwards. The second
    /// result has the earliest and the latest time after a window's own pulse at which they may arrive.
    pub fn all(
        task: &Task,
        window: &ReceiveWindow,
        delays: &Delays,
        guard_s: f64,
    ) -> Result<(Vec<Self>, Times)> {
        let half_s = window.waveform.pulse_length_s / 2.0;
        let heard_s = [window.start_s - half_s - guard_s, window.end_s() + half_s + guard_s];
        let (mut orders, mut arrivals_s) = (Vec::new(), [window.start_s, window.end_s()]);
        for (number, delays_s) in gates(task, delays, heard_s)? {
            let [near_m, far_m] = delays_s.map(|delay_s| delay_s * LIGHT_M_PER_S / 2.0);
            let near_m = if delays_s[0] > delays.all_s[0] { near_m.max(0.0) } else { 0.0 };
            let far_m = if delays_s[1] < delays.all_s[1] { far_m.max(0.0) } else { f64::INFINITY };
            let mut order =
                Self { number, delays_s, heard_s, gate_m: near_m..=far_m, reference_s: window.start_s };
            let leads = (0..task.pulse_count())
                .into_par_iter()
                .filter_map(|pulse| Some([order.sender(task, pulse)?.1; 2]));
            if let Some([least_s, most_s]) = leads.reduce_with(hull) {
                order.reference_s += least_s;
                arrivals_s =
                    hull(arrivals_s, [delays_s[0] - most_s - half_s, delays_s[1] - least_s + half_s]);
            }
            orders.push(order);
        }
        orders.sort_by_key(|order| order.number.abs());
        Ok((orders, arrivals_s))
    }

    /// The pulse whose echoes a window has, and how much earlier it left. `None` if it has none of this order.
    pub fn sender(&self, task: &Task, pulse: usize) -> Option<(usize, f64)> {
        let sender = pulse.checked_add_signed(-self.number).filter(|&sender| sender < task.pulse_count())?;
        let lead_s = task.track.sent_s(pulse) - task.track.sent_s(sender);
        let is_heard =
            self.delays_s[0] <= self.heard_s[1] + lead_s && self.heard_s[0] + lead_s <= self.delays_s[1];
        is_heard.then_some((sender, lead_s))
    }
}

/// For each order that may have echoes, their delays. If none has, order 0 has an empty gate.
fn gates(task: &Task, delays: &Delays, [first_s, last_s]: Times) -> Result<BTreeMap<isize, Times>> {
    let sent_s: Vec<_> =
        (0..task.pulse_count()).into_par_iter().map(|pulse| task.track.sent_s(pulse)).collect();
    let mut gates = BTreeMap::new();
    for (pulses, intervals) in &delays.runs {
        for (sender, &[least_s, most_s]) in
            pulses.clone().flat_map(|pulse| intervals.iter().map(move |delays| (pulse, delays)))
        {
            let first = sent_s.partition_point(|time_s| time_s - sent_s[sender] + last_s < least_s);
            let leads = sent_s[first..].iter().map(|time_s| time_s - sent_s[sender]);
            for (pulse, lead_s) in (first..).zip(leads).take_while(|(_, lead_s)| lead_s + first_s <= most_s) {
                let heard_s = [least_s.max(first_s + lead_s), most_s.min(last_s + lead_s)];
                let gate = gates.entry(pulse as isize - sender as isize).or_insert(heard_s);
                *gate = hull(*gate, heard_s);
                require!(
                    gates.len() <= MAX_ORDERS,
                    "a receive window may hold the echoes of at most {MAX_ORDERS} pulses, and these targets, from \
                     {:.0} to {:.0} m, put more in it: lower the PRF, or leave out the nearest or the farthest targets",
                    delays.all_s[0].max(0.0) * LIGHT_M_PER_S / 2.0,
                    delays.all_s[1] * LIGHT_M_PER_S / 2.0
                );
            }
        }
    }
    if gates.is_empty() {
        gates.insert(0, [last_s; 2]);
    }
    Ok(gates)
}
