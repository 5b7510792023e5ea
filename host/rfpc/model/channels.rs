//! A task's channels together: their rows of the echo, their checks, and each as a task of its own.
//!
//! The echo has a row for each pulse of the first channel, then for each of the second, and so on.

use super::channel::MAX_CHANNELS;
use super::course::MAX_SPEED_M_PER_S;
use super::polarisation::{Polarimetry, Polarisation};
use super::pulse::{MAX_PULSES, Track, are_alike};
use super::task::Task;
use super::timing::Timing;
use crate::error::require;
use crate::{Error, Result};
use gpu::random;
use std::ops::Range;
use std::sync::Arc;

impl Task {
    /// How many channels the echo has. It is 1 for a task that names none.
    pub fn channel_count(&self) -> usize {
        self.channels.len()
    }

    /// The names of the channels, in the order of the echo. There are none for a task without `channels`.
    pub fn channel_names(&self) -> impl Iterator<Item = &str> {
        self.channels.iter().filter(|_| self.has_channels).map(|channel| channel.name.as_str())
    }

    /// The index of the channel that has this name, in either case.
    pub(crate) fn channel_index(&self, name: &str) -> Result<usize> {
        // The lone channel of a file has a name too.
        let names = Vec::from_iter(
            self.channels.iter().map(|channel| &*channel.name).filter(|name| !name.is_empty()),
        );
        require!(!names.is_empty(), "there is no channel {name:?}: the task has no `channels`");
        let index = names.iter().position(|known| known.to_lowercase() == name.to_lowercase());
        let whose = if self.area.is_some() { "echo" } else { "task" };
        index.ok_or_else(|| Error::Input(format!("there is no channel {name:?}: the {whose} has {names:?}")))
    }

    /// The rows of the echo: all the pulses of the first channel, then those of the second, and so on.
    pub fn row_count(&self) -> usize {
        self.channel_count() * self.pulse_count()
    }

    /// The task with one of its channels alone, and with its classes and its targets as that channel sees them.
    pub(crate) fn channel(&self, index: usize) -> Self {
        let mut task = Self { channels: vec![self.channels[index].clone()], ..self.clone() };
        if let Some(polarisation) = task.channels[0].polarisation {
            for (&number, class) in &self.polarimetric {
                task.classes.insert(number, class.coefficients[polarisation.of_clutter()]);
            }
            let Self { classes, polarimetric, amplitude, .. } = self;
            let polarimetry = Polarimetry { polarisation, classes, polarimetric, amplitude: *amplitude };
            for source in &mut task.sources {
                *source = source.polarised(&polarimetry).unwrap_or_else(|| source.clone());
            }
        }
        task
    }

    /// Whether two channels have the same echo, but for their noise.
    fn are_twins(&self, first: usize, second: usize) -> bool {
        let [first, second] = [first, second].map(|index| &self.channels[index]);
        let is_crossed = |of: Option<Polarisation>| of.is_some_and(|of| of.of_clutter() == 1);
        let are_reciprocal = is_crossed(first.polarisation)
            && is_crossed(second.polarisation)
            && self.sources.iter().all(|source| source.is_reciprocal());
        first.has_receiver_of(second) && (first.polarisation == second.polarisation || are_reciprocal)
    }

    /// The first channel that has this one's echo.
    pub(crate) fn eldest_twin(&self, channel: usize) -> usize {
        (0..channel).find(|&other| self.are_twins(other, channel)).unwrap_or(channel)
    }

    /// The channels that are no earlier one's twin.
    pub(crate) fn distinct_channels(&self) -> impl Iterator<Item = usize> {
        (0..self.channel_count()).filter(|&channel| self.eldest_twin(channel) == channel)
    }

    /// A seed that differs between tasks with other tracks, other polarisations or other passes.
    pub(crate) fn collection_seed(&self) -> u64 {
        /// Tracks are told apart by so many of their pulses.
        const SAMPLED_PULSES: usize = 4096;
        let (count, mut seed) = (self.pulse_count(), 0);
        let mut mix = |word: u64| seed = random::bits(seed, [word, 0]);
        for (index, channel) in self.channels.iter().enumerate() {
            mix(channel.polarisation.map_or(0, |polarisation| 1 + polarisation as u64));
            for pulse in (0..count).step_by(count.div_ceil(SAMPLED_PULSES)) {
                let antennas = self.viewpoint(index, pulse).antennas();
                antennas.flat_map(|position| position.to_array()).for_each(|metres| mix(metres.to_bits()));
            }
        }
        self.sources.iter().filter_map(|source| source.pass()).for_each(|pass| mix(pass as u64));
        seed
    }

    /// The first channel that has the same receiver as this one.
    pub(crate) fn first_with_receiver_of(&self, channel: usize) -> usize {
        self.channels
            .iter()
            .position(|other| other.has_receiver_of(&self.channels[channel]))
            .unwrap_or(channel)
    }

    /// The track of an earlier receiver that has the same pulses, or else the one given. Channels that share a track
    /// may then have one receiver.
    pub(crate) fn shared_track(&self, own: Arc<dyn Track>) -> Arc<dyn Track> {
        let mut earlier = self.channels.iter().flat_map(|channel| &channel.track);
        earlier.find(|track| are_alike(&***track, &*own)).cloned().unwrap_or(own)
    }

    /// The first channel of each receiver.
    pub(crate) fn receivers(&self) -> impl Iterator<Item = usize> {
        (0..self.channel_count()).filter(|&channel| self.first_with_receiver_of(channel) == channel)
    }

    /// The raw samples of a pulse that a channel cannot take, because its own platform is transmitting.
    pub(crate) fn transmit_gaps(&self, channel: usize, pulse: usize) -> impl Iterator<Item = Range<usize>> {
        let windows = self.window.iter().filter(move |_| self.channels[channel].track.is_none());
        windows.flat_map(move |window| window.transmit_gaps(&*self.track, pulse))
    }

    /// A message with the names of the channels for which it holds, if the task has `channels`.
    pub(crate) fn of_channels(&self, holds: impl Fn(usize) -> bool, text: String) -> String {
        let names = self.channel_names().enumerate().filter(|&(i, _)| holds(i));
        match &Vec::from_iter(names.map(|(_, name)| format!("{name:?}")))[..] {
            [] => text,
            [name] => format!("channel {name}: {text}"),
            names => format!("channels {}: {text}", names.join(", ")),
        }
    }

    /// Refuses too many channels, before any of them is read.
    pub(crate) fn check_channel_count(count: usize) -> Result<()> {
        require!(
            (1..=MAX_CHANNELS).contains(&count),
            "channels: there are {count}, and there must be from 1 to {MAX_CHANNELS}"
        );
        Ok(())
    }

    pub(crate) fn check_channels(&self) -> Result<()> {
        let rows = self.row_count();
        require!(rows <= MAX_PULSES, "channels times pulses is {rows}, and may be at most {MAX_PULSES}");
        for (i, channel) in self.channels.iter().enumerate().filter(|_| self.has_channels) {
            let at = |error: Error| error.at(format_args!("channels[{i}]"));
            channel.check(&*self.track, self.antenna.is_some()).map_err(at)?;
            let name = channel.name.to_lowercase();
            if let Some(earlier) =
                self.channels[..i].iter().position(|other| other.name.to_lowercase() == name)
            {
                let name = &channel.name;
                return Err(at(Error::Input(format!(
                    "the name {name:?} is that of channels[{earlier}] too"
                ))));
            }
        }
        if let Some(class) = self.polarimetric.keys().next() {
            require!(
                self.channels.iter().all(|channel| channel.polarisation.is_some()),
                r#"classes.{class} depends on the polarisation, so every channel needs one, as in "channels": [{{"name": "VV", "polarisation": "VV"}}]"#
            );
        }
        if self.timing == Timing::Continuous {
            self.check_course(&*self.track).map_err(|error| error.at("pulses"))?;
            for (i, channel) in self.channels.iter().enumerate() {
                let check = channel.track.iter().try_for_each(|track| self.check_course(&**track));
                check.map_err(|error| error.at(format_args!("channels[{i}]: receiver")))?;
            }
        }
        Ok(())
    }

    /// Checks that a track can be followed between its pulses.
    fn check_course(&self, track: &dyn Track) -> Result<()> {
        let mut before = None;
        for pulse in 0..track.len() {
            let no_time =
                || Error::Input(format!("continuous timing needs a `time_s`, and pulse {pulse} has none"));
            let (time_s, position) = (
                self.track.pulse(pulse).time_s.ok_or_else(no_time)?,
                track.pulse(pulse).position + track.error_m(pulse),
            );
            if let Some((before_s, from)) = before.replace((time_s, position)) {
                require!(
                    time_s > before_s,
                    "continuous timing needs rising times, and pulse {pulse} has time_s {time_s} after {before_s}"
                );
                let speed = position.distance(from) / (time_s - before_s);
                require!(
                    speed <= MAX_SPEED_M_PER_S,
                    "the antenna moves at {speed:.3e} m/s up to pulse {pulse}, and under continuous timing must stay \
                     below {MAX_SPEED_M_PER_S:e}, far from the speed of light"
                );
            }
        }
        Ok(())
    }
}
