//! Describes a file as tasks that have no targets, so that all that works from a task works from the file alone.
//!
//! A task has one transmitter and one band for all its channels, and a file need not. So channels that share those
//! share a task. Each task has the names of all the file's channels, and so they keep their numbers.

use super::antenna::FileAntenna;
use super::pointing::{Basis, Beams, Clues, Dwell};
use super::scene::{Info, Scene};
use super::sightings::Sightings;
use super::xml::{Element, shown};
use crate::Result;
use crate::rfpc::earth::EQUATOR_RADIUS_M;
use crate::rfpc::model::{
    Amplitude, Antenna, Polarisation, Pulse, Radar, ReceiveChannel, ReceiveWindow, Reference, Task, Timing,
    Track, are_alike,
};
use glam::{DQuat, DVec3};
use rayon::prelude::*;
use std::ops::RangeInclusive;
use std::sync::Arc;

/// A receiver that keeps within this share of a wavelength of the transmitter is at the transmitter. It is a choice,
/// which turns a phase by at most 0.006 rad.
const SAME_ANTENNA: f64 = 1e-3;

/// What a file says of one channel.
pub struct Recorded<'a> {
    pub name: &'a str,
    pub polarisation: Option<Polarisation>,
    pub sightings: &'a Sightings,
    pub radar: Radar,
    pub window: Option<ReceiveWindow>,
    pub gate_m: RangeInclusive<f64>,
    pub antennas: Option<[FileAntenna; 2]>,
    pub dwell: Option<Dwell>,
    /// Whether its receiver is the transmitter, whatever their positions.
    pub is_monostatic: bool,
}

/// The polarisation of a channel whose two ends are H or V in these elements.
pub fn polarisation(parameters: &Element, paths: [&str; 2]) -> Option<Polarisation> {
    let name = paths.map(|path| parameters.text(path).unwrap_or("?")).concat();
    Polarisation::ALL.into_iter().find(|known| known.to_string() == name)
}

/// The tasks of a recording's channels.
pub struct Tasks {
    pub distinct: Vec<Task>,
    /// Each channel's place among those.
    pub of_channel: Vec<usize>,
}

impl Tasks {
    pub fn one(task: Task) -> Self {
        Self { of_channel: vec![0; task.channel_count()], distinct: vec![task] }
    }

    /// `common` has what holds for the whole file: its timing, its epoch, and its notes and warnings.
    pub(super) fn of_file(
        scene: &Scene,
        info: Info,
        mut common: Task,
        channels: Vec<Recorded>,
    ) -> Result<Self> {
        let (centre, middle) = (scene.position(scene.area.centre()), channels[0].sightings.middle().srp);
        let reference = Reference::Point(if channels[0].sightings.has_fixed_srp() { middle } else { centre });
        let named = |of: &Recorded| ReceiveChannel {
            name: of.name.into(),
            polarisation: of.polarisation,
            ..ReceiveChannel::default()
        };
        (common.channels, common.has_channels) = (channels.iter().map(named).collect(), channels.len() > 1);
        (common.frame, common.area) = (Some(scene.frame), Some(scene.extent()));
        (common.reference, common.middle) = (reference, centre);
        let power_w = info.number("power_w")?;

        let (mut tasks, mut bases) = (Self { distinct: Vec::new(), of_channel: Vec::new() }, Vec::new());
        for (index, mut channel) in channels.into_iter().enumerate() {
            let (sender, antenna, receiver, basis) = ends(scene, info, common.timing, &mut channel)
                .map_err(|error| error.at(format_args!("channel {}", shown(channel.name))))?;
            let Recorded { radar, window, gate_m, .. } = channel;
            let radar = Radar { power_w: power_w.unwrap_or(1.0), ..radar };
            let shares = |task: &Task| {
                (task.radar, task.window, &task.gate_m, &task.antenna) == (radar, window, &gate_m, &antenna)
                    && are_alike(&*task.track, &*sender)
            };
            let place = tasks.distinct.iter().position(shares).unwrap_or(tasks.distinct.len());
            if place == tasks.distinct.len() {
                tasks.distinct.push(Task { radar, window, gate_m, antenna, track: sender, ..common.clone() });
            }
            let task = &mut tasks.distinct[place];
            let track = receiver.track.map(|own| task.shared_track(own));
            task.channels[index] =
                ReceiveChannel { track, antenna: receiver.antenna, ..task.channels[index].clone() };
            tasks.of_channel.push(place);
            bases.push(basis);
        }

        let is_true_to_scale = info.word("amplitude")? == Some(Amplitude::Field)
            && power_w.is_some()
            && bases.iter().all(|&basis| basis == Basis::Task)
            && tasks.distinct.len() == 1;
        for task in &mut tasks.distinct {
            task.amplitude = if is_true_to_scale { Amplitude::Field } else { Amplitude::Power };
            task.check_settings()?;
            task.check_pulses()?;
            task.check_channels()?;
            describe(task, &bases);
        }
        Ok(tasks)
    }

    pub fn get(&self, channel: usize) -> &Task {
        &self.distinct[self.of_channel[channel]]
    }
}

type Ends = (Arc<dyn Track>, Option<Antenna>, ReceiveChannel, Basis);

/// A channel's transmitter with its antenna, and its receiver.
fn ends(scene: &Scene, info: Info, timing: Timing, channel: &mut Recorded) -> Result<Ends> {
    let (sightings, wavelength_m) = (channel.sightings, channel.radar.wavelength_m());
    let strays = |i: usize| {
        sightings.position(i, 0, timing).distance(sightings.position(i, 1, timing))
            > SAME_ANTENNA * wavelength_m
    };
    let is_apart = !channel.is_monostatic && (0..sightings.0.len()).into_par_iter().any(strays);
    let clues = Clues { scene, info, sightings, wavelength_m, is_apart };
    let Beams { axes, antennas: [sending, receiving], basis } =
        clues.beams(channel.antennas.take(), channel.dwell.as_ref())?;
    let track = |end: usize| -> Arc<dyn Track> {
        let pulse = |(i, axes): (usize, &[DVec3; 3])| {
            let (sighting, position) = (&sightings.0[i], sightings.position(i, end, timing));
            // A task has the receiver's gain as the pulse leaves, so its axes turn back as its line of sight does.
            let [from, to] =
                [sighting.ends[end].position, position].map(|at| (sighting.srp - at).normalize_or_zero());
            let turn = DQuat::from_scaled_axis(from.cross(to));
            Pulse::at(position).with_time_s(sighting.ends[0].time_s).with_axes(axes.map(|axis| turn * axis))
        };
        Arc::new(axes[end].par_iter().enumerate().map(pulse).collect::<Vec<_>>())
    };
    let receiver =
        ReceiveChannel { track: is_apart.then(|| track(1)), antenna: receiving, ..ReceiveChannel::default() };
    Ok((track(0), sending, receiver, basis))
}

/// Tells the user how the file was understood.
fn describe(task: &mut Task, bases: &[Basis]) {
    let Some((origin, area)) = task.frame.map(|frame| frame.origin()).zip(task.area) else { return };
    task.notes.push(format!(
        "x, y and z are east, north and up at latitude {:.7}, longitude {:.7}, {:.2} m above the WGS 84 ellipsoid",
        origin.lat_deg, origin.lon_deg, origin.height_m
    ));
    let drop_m = area.corners().map(|corner| corner.length_squared()).into_iter().fold(0.0, f64::max)
        / (2.0 * EQUATOR_RADIUS_M);
    if drop_m >= 1.0 {
        task.notes.push(format!(
            "level ground lies up to {drop_m:.0} m below z = 0 in the image area, as the Earth curves"
        ));
    }
    for (basis, words) in [(Basis::Dwell, "its dwell times"), (Basis::Prf, "its PRF")] {
        if bases.contains(&basis) {
            let text = format!(
                "the file has no antenna pattern, so the width of any processed beam is taken from {words}"
            );
            task.notes.push(task.of_channels(|channel| bases[channel] == basis, text));
        }
    }
    if bases.contains(&Basis::Guess) {
        let text = "the file is a stripmap, but does not say where its beam points. That is taken to be at the middle of \
                    the image area at the middle pulse, and its width from the PRF; `--beam 180` takes all the pulses";
        task.warnings.push(task.of_channels(|channel| bases[channel] == Basis::Guess, text.into()));
    }
}
