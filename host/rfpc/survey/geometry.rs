//! Estimates where a task's targets lie, and at which ranges its pulses see them, from a sample of both.
//!
//! The dry run, CPHD's swath and the default grid of an image all start from this survey. A pulse sees a
//! target that is inside the range gate and the main lobe. A range is the half path, from the antennas' reported
//! places to where a target is halfway through the pulses.

use super::interval::Interval;
use super::ranges::{grouped, seen_ranges_m};
use super::sampling::{SAMPLED_PULSES, box_around, sampled_pulses, steered_pulses, thinned};
use super::slips;
use super::steering::steering_sign;
use crate::Result;
use crate::rfpc::gain::{Beams, View};
use crate::rfpc::model::{Task, Track};
use glam::DVec3;
use rayon::prelude::*;

/// Where a task's targets lie, and how its pulses see them.
pub(crate) struct Survey {
    /// The positions of the sampled targets.
    pub targets: Vec<DVec3>,
    /// Those that move, at the middle pulse and at the next.
    pub(super) movers: Vec<[DVec3; 2]>,
    /// How many pulses are sampled.
    pub(super) pulse_count: usize,
    /// The corners of the box around the targets, or with a waveform around those in its swath.
    pub bounds: [DVec3; 2],
    /// What each receiver sees, in the order of their first channels. Polarisations share a receiver.
    pub(super) swaths: Vec<Swath>,
    /// The range period, c / (2 step). It is infinite for a single frequency.
    pub period_m: f64,
    /// The warning of [`slips::buried`].
    pub(super) burial: Option<String>,
}

/// The ranges of the targets that are in the gate and the beams of one receiver.
pub(super) struct Swath {
    pub beams: Beams,
    /// Over all pulses.
    pub ranges_m: Interval,
    /// The same with no gate, for a task with a waveform, which gates no target.
    pub lit_m: Interval,
    /// Those ranges less the range to the scene's reference point.
    offsets_m: Interval,
    /// The largest difference in range within one pulse.
    pub width_m: f64,
}

impl Swath {
    fn of(task: &Task, channel: usize, survey: &Survey) -> Self {
        let (beams, groups) = (Beams::of(task, channel), grouped(&survey.targets));
        let of_pulse = |index| {
            let view = beams.view(task, index);
            let ranges_m = seen_ranges_m(&view, &groups, View::level);
            (ranges_m, view.range_m(task.reference.scene_point()))
        };
        let sample = |count| sampled_pulses(task.pulse_count(), count).map(of_pulse).collect::<Vec<_>>();
        let mut pulses = sample(SAMPLED_PULSES);
        // The offsets go into CPHD's header, which must not change, so they never come from more pulses.
        let offsets_m = pulses.iter().map(|(ranges_m, scene_m)| ranges_m.shifted(-scene_m));
        let offsets_m = offsets_m.fold(Interval::EMPTY, Interval::join);
        if survey.pulse_count > SAMPLED_PULSES {
            pulses.extend(sample(survey.pulse_count));
        }
        let ranges_m = pulses.into_iter().map(|(ranges_m, _)| ranges_m);
        let width_m = ranges_m.clone().map(Interval::width).fold(0.0, f64::max);
        let lit_m = |index| seen_ranges_m(&beams.view(task, index), &groups, View::ungated_level);
        let raw_pulses =
            sampled_pulses(task.pulse_count(), survey.pulse_count).filter(|_| task.window.is_some());
        let lit_m = raw_pulses.map(lit_m).reduce(|| Interval::EMPTY, Interval::join);
        Self { beams, ranges_m: ranges_m.fold(Interval::EMPTY, Interval::join), lit_m, offsets_m, width_m }
    }
}

impl Survey {
    pub fn of(task: &Task) -> Result<Self> {
        let samples = task.sources.iter().map(|source| source.sample()).collect::<Result<Vec<_>>>()?;
        let scene = match task.area {
            _ if !samples.is_empty() => samples.concat(),
            Some(area) => area.corners().map(|corner| corner.extend(0.0)).into(),
            None => vec![task.reference.scene_point()],
        };
        let (burial, parts) = (slips::buried(task, &samples), by_swath(task, scene));
        let boxes = parts.each_ref().map(|targets| box_around(targets));
        let bounds = boxes[0];
        let mut survey = Self {
            targets: parts
                .into_iter()
                .zip(boxes)
                .flat_map(|(targets, bounds)| thinned(targets, bounds))
                .collect(),
            movers: movers(task)?,
            pulse_count: SAMPLED_PULSES,
            bounds,
            swaths: Vec::new(),
            period_m: if task.radar.freq_count > 1 { task.radar.period_m() } else { f64::INFINITY },
            burial,
        };
        if survey.steering_sign(task, &*task.track).is_some() {
            survey.pulse_count = steered_pulses(survey.targets.len());
        }
        survey.swaths = task.receivers().map(|channel| Swath::of(task, channel, &survey)).collect();
        Ok(survey)
    }

    /// The survey of a scene that is one point, and that no receiver is asked about.
    pub fn of_point(task: &Task, point: DVec3) -> Self {
        Self {
            targets: vec![point],
            movers: Vec::new(),
            pulse_count: SAMPLED_PULSES,
            bounds: [point; 2],
            swaths: Vec::new(),
            period_m: task.radar.period_m(),
            burial: None,
        }
    }

    /// The middle of the box around the targets.
    pub(super) fn centre(&self) -> DVec3 {
        self.bounds[0].midpoint(self.bounds[1])
    }

    /// The ranges of the targets that any channel sees, less its range to the scene's reference point.
    pub fn offsets_m(&self) -> Interval {
        self.swaths.iter().map(|swath| swath.offsets_m).fold(Interval::EMPTY, Interval::join)
    }

    /// 1 if a track's beam is steered forwards, as in TOPS, and -1 if backwards, as in a sliding spotlight.
    pub fn steering_sign(&self, task: &Task, track: &dyn Track) -> Option<f64> {
        let ([low, high], point) = (self.bounds, task.reference.scene_point());
        steering_sign(track, [low.with_z(low.z.min(point.z)), high.with_z(high.z.max(point.z))])
    }

    /// One warning that names all the channels for which `excess` gives a figure. Its `text` has the largest
    /// of those, so that its advice serves them all.
    pub(super) fn warning<T: Copy + PartialOrd>(
        &self,
        task: &Task,
        excess: impl Fn(&Swath) -> Option<T>,
        text: impl FnOnce(T) -> String,
    ) -> Option<String> {
        let found: Vec<_> =
            self.swaths.iter().filter_map(|swath| Some((swath.beams.channel, excess(swath)?))).collect();
        let text = text(
            found
                .iter()
                .map(|&(_, figure)| figure)
                .reduce(|most, next| if next > most { next } else { most })?,
        );
        let holds = |channel| found.iter().any(|&(first, _)| first == task.first_with_receiver_of(channel));
        Some(task.of_channels(holds, text))
    }
}

/// The targets that are meant to be imaged, and those that a task with a waveform has only for their ghosts. Those
/// never lie between its near and its far range, while some others do.
fn by_swath(task: &Task, targets: Vec<DVec3>) -> [Vec<DVec3>; 2] {
    if task.window.is_none() {
        return [targets, Vec::new()];
    }
    let pulses: Vec<_> = sampled_pulses(task.pulse_count(), SAMPLED_PULSES).collect();
    let antennas =
        task.receivers().flat_map(|channel| pulses.iter().map(move |&pulse| task.reported(channel, pulse)));
    let ends = Vec::from_iter(antennas.map(|of| [of.transmitter.position, of.receiver.position]));
    let is_in_swath = |target: &DVec3| {
        let ranges_m: Interval =
            ends.iter().map(|&[from, to]| target.distance(from).midpoint(target.distance(to))).collect();
        ranges_m
            .ends()
            .is_some_and(|[least_m, most_m]| least_m <= *task.gate_m.end() && most_m >= *task.gate_m.start())
    };
    let (inside, outside): (Vec<_>, Vec<_>) = targets.into_par_iter().partition(is_in_swath);
    if inside.is_empty() { [outside, inside] } else { [inside, outside] }
}

fn movers(task: &Task) -> Result<Vec<[DVec3; 2]>> {
    let last = task.pulse_count() - 1;
    let times_s =
        [last / 2, last.min(last / 2 + 1)].map(|pulse| task.track.pulse(pulse).time_s.unwrap_or_default());
    let mut movers = Vec::new();
    for source in &task.sources {
        let [from, to] = times_s.map(|time_s| source.sample_moving(time_s));
        movers.extend(from?.into_iter().zip(to?).map(<[_; 2]>::from));
    }
    Ok(movers)
}
