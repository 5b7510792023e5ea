//! A channel: a receiver and a polarisation, which give an echo of their own from the task's one transmitter.

use super::antenna::Antenna;
use super::fingerprint::Fingerprint;
use super::polarisation::Polarisation;
use super::position::is_position;
use super::pulse::{Track, check_track, fingerprint_track};
use crate::Result;
use crate::error::require;
use glam::DVec3;
use std::sync::Arc;

/// A chosen limit, above the count of any radar that has been published.
pub(crate) const MAX_CHANNELS: usize = 64;
/// A name goes into the headers of files and into the names of pictures.
const MAX_NAME_CHARS: usize = 64;

/// One of a task's channels. The default is the transmitter's own antenna, with no polarisation.
#[derive(Clone, Default)]
pub(crate) struct ReceiveChannel {
    pub name: String,
    /// The receiver's place along the antenna axes of its pulses.
    pub offset_m: DVec3,
    /// The receiver's pulses and its antenna, where they are not the transmitter's.
    pub track: Option<Arc<dyn Track>>,
    pub antenna: Option<Antenna>,
    pub polarisation: Option<Polarisation>,
}

impl ReceiveChannel {
    /// Whether the transmitter's own antenna receives it.
    pub fn is_monostatic(&self) -> bool {
        self.offset_m == DVec3::ZERO && self.track.is_none() && self.antenna.is_none()
    }

    /// Whether it is received elsewhere than at the transmitter.
    pub fn is_apart(&self) -> bool {
        self.offset_m != DVec3::ZERO || self.track.is_some()
    }

    /// Whether two channels are received at the same place by the same antenna.
    pub fn has_receiver_of(&self, other: &Self) -> bool {
        let track = |of: &Self| of.track.as_ref().map(|track| Arc::as_ptr(track).cast::<()>());
        (self.offset_m, track(self), &self.antenna) == (other.offset_m, track(other), &other.antenna)
    }

    pub(super) fn fingerprint(&self, all: &mut Fingerprint) -> Result<()> {
        let Self { name, offset_m, track, antenna, polarisation } = self;
        name.bytes().fold(all.word(name.len() as u64), |all, byte| all.word(byte.into()));
        all.vector(*offset_m).optional(antenna.as_ref(), |all, antenna| antenna.fingerprint(all));
        all.optional(*polarisation, |all, polarisation| all.word(polarisation as u64));
        all.word(track.is_some().into());
        track.iter().try_for_each(|track| fingerprint_track(&**track, all))
    }

    /// Checks it against the transmitter's pulses, and whether that has an antenna.
    pub(super) fn check(&self, sender: &dyn Track, has_antenna: bool) -> Result<()> {
        let Self { name, offset_m, .. } = self;
        require!(
            !name.trim().is_empty()
                && name.chars().count() <= MAX_NAME_CHARS
                && !name.chars().any(|c| c.is_control() || matches!(c, '\u{fffe}' | '\u{ffff}')),
            "the name {name:?} must have from 1 to {MAX_NAME_CHARS} printable characters"
        );
        require!(is_position(*offset_m), "offset_m ({offset_m}) must be finite and within 1e10 m");
        self.antenna.iter().try_for_each(Antenna::check).map_err(|error| error.at("antenna"))?;
        let track = self.track.as_deref().unwrap_or(sender);
        require!(
            track.len() == sender.len(),
            "the receiver has {} pulses, and must have as many as the transmitter, which has {}. One that \
             stands still is a `line` with no velocity",
            track.len(),
            sender.len()
        );
        let is_offset = *offset_m != DVec3::ZERO;
        require!(
            !is_offset || track.pulse(0).axes.is_some(),
            "offset_m is along the antenna's axes, so the pulses need axes, or a path with `pointing`"
        );
        match self.is_monostatic() {
            true => Ok(()),
            false => check_track(track, is_offset || has_antenna || self.antenna.is_some()),
        }
    }
}
