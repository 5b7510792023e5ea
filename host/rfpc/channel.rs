//! A channel as the user describes it, in a task file or in code.

use super::draft::Draft;
use super::model::{Antenna, Polarisation, Pulse, ReceiveChannel, Track};
use super::platform::{Flight, FlightPath, Pointing, TrackErrors};
use crate::Result;
use crate::error::require;
use glam::DVec3;
use std::sync::Arc;

/// A receiver's times may differ from the transmitter's by this much, since tables round them.
const TIME_SLACK_S: f64 = 1e-6;

/// One of several echoes that a task's pulses give: what one receiver takes in one polarisation.
/// `docs/channels.md` is the manual.
#[derive(Clone, Debug)]
#[must_use]
pub struct Channel {
    name: String,
    offset_m: DVec3,
    pulses: Option<Pulses>,
    errors: Option<TrackErrors>,
    antenna: Option<Antenna>,
    polarisation: Option<Polarisation>,
}

#[derive(Clone, Debug)]
enum Pulses {
    Table(Vec<Pulse>),
    Path(FlightPath, Option<Pointing>),
}

impl Channel {
    /// A channel that the transmitter's own antenna receives.
    pub fn new(name: impl Into<String>) -> Self {
        Self {
            name: name.into(),
            offset_m: DVec3::ZERO,
            pulses: None,
            errors: None,
            antenna: None,
            polarisation: None,
        }
    }

    /// The same, with the receiver moved along its antenna's axes X, Y and Z.
    pub fn with_offset_m(self, offset_m: impl Into<DVec3>) -> Self {
        Self { offset_m: offset_m.into(), ..self }
    }

    /// The same, with the receiver at one of these places as each of the transmitter's pulses leaves.
    pub fn with_pulses(self, pulses: impl Into<Vec<Pulse>>) -> Self {
        Self { pulses: Some(Pulses::Table(pulses.into())), ..self }
    }

    /// The same, with the receiver on a path of its own. The transmitter must be on a path too.
    pub fn with_path(self, path: impl Into<FlightPath>, pointing: Option<Pointing>) -> Self {
        Self { pulses: Some(Pulses::Path(path.into(), pointing)), ..self }
    }

    /// The same, with the receiver moved off its own pulses or path, for the echo alone.
    pub fn with_track_errors(self, errors: TrackErrors) -> Self {
        Self { errors: Some(errors), ..self }
    }

    /// The same, with another antenna than the transmitter's.
    pub fn with_antenna(self, antenna: Antenna) -> Self {
        Self { antenna: Some(antenna), ..self }
    }

    /// The same, in this polarisation.
    pub fn with_polarisation(self, polarisation: Polarisation) -> Self {
        Self { polarisation: Some(polarisation), ..self }
    }

    /// Adds it to a draft that has the transmitter's pulses. `prf_hz` is theirs, if they are on a path.
    pub(crate) fn add_to(self, draft: &mut Draft, prf_hz: Option<f64>) -> Result<()> {
        let Self { name, offset_m, pulses, errors, antenna, polarisation } = self;
        require!(
            errors.is_none() || pulses.is_some(),
            "track errors go with a receiver's own pulses or path; without those it has the transmitter's errors"
        );
        let (count, sender) = (draft.task.pulse_count(), draft.task.track.clone());
        let track = pulses.map(|pulses| {
            receiver_track(draft, antenna.as_ref(), |draft| {
                match pulses {
                    Pulses::Table(pulses) => draft.task.track = Arc::new(pulses),
                    Pulses::Path(path, pointing) => {
                        require!(prf_hz.is_some(), "a receiver on a path needs a transmitter on a path");
                        Flight { path, count, prf_hz: prf_hz.unwrap_or_default() }
                            .add_to(draft, pointing.as_ref())?;
                    }
                }
                errors.map_or(Ok(()), |errors| errors.add_to(draft, Some(sender)))
            })
        });
        draft.add_channel(ReceiveChannel {
            name,
            offset_m,
            track: track.transpose()?,
            antenna,
            polarisation,
        });
        Ok(())
    }
}

/// The track that `add` gives a draft, as a receiver's with this antenna. The draft keeps the transmitter's.
pub(crate) fn receiver_track(
    draft: &mut Draft,
    antenna: Option<&Antenna>,
    add: impl FnOnce(&mut Draft) -> Result<()>,
) -> Result<Arc<dyn Track>> {
    let task = &mut draft.task;
    let (sender, own_antenna, epoch) = (task.track.clone(), task.antenna.clone(), task.epoch.take());
    task.antenna = antenna.cloned().or(task.antenna.take());
    add(draft).map_err(|error| error.at("pulses"))?;
    let track = std::mem::replace(&mut draft.task.track, sender.clone());
    (draft.task.antenna, draft.task.epoch) = (own_antenna, epoch);
    for pulse in 0..track.len().min(sender.len()) {
        if let Some((sent_s, own_s)) = sender.pulse(pulse).time_s.zip(track.pulse(pulse).time_s) {
            require!(
                (sent_s - own_s).abs() <= TIME_SLACK_S,
                "the receiver's pulse {pulse} is at {own_s} s, and the transmitter's at {sent_s} s. A receiver's \
                 pulses say where it is as each pulse leaves, so give it the same times, or none"
            );
        }
    }
    Ok(track)
}
