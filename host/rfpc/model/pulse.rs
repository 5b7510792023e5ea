//! Where the antenna is at each pulse.

use super::fingerprint::{Fingerprint, PIECE_LEN};
use super::position::{MAX_DISTANCE_M, is_position};
use crate::Result;
use crate::error::require;
use glam::{DMat3, DVec3};
use rayon::prelude::*;

/// A day of pulses at 3 kHz. A checkpoint counts them in 32 bits.
pub(crate) const MAX_PULSES: usize = 1 << 28;
/// A chosen limit on memory. A table's pulses are all held there, so it is lower than a path's limit.
pub(crate) const MAX_TABLE_PULSES: usize = 1 << 24;

/// Unit axes that enclose less volume than this count as lying in one plane.
const MIN_AXES_VOLUME: f64 = 1e-6;

/// The antenna as one pulse leaves.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Pulse {
    /// In metres.
    pub position: DVec3,
    /// When it is sent.
    pub time_s: Option<f64>,
    /// The antenna's X, Y and Z axes, of any length and not necessarily orthogonal. Z is the boresight.
    pub axes: Option<[DVec3; 3]>,
}

impl Pulse {
    /// A pulse from this position, with no time and no axes.
    pub fn at(position: impl Into<DVec3>) -> Self {
        Self { position: position.into(), time_s: None, axes: None }
    }

    /// The same pulse with the antenna's X, Y and Z axes.
    pub fn with_axes(self, axes: [DVec3; 3]) -> Self {
        Self { axes: Some(axes), ..self }
    }

    /// The same pulse with the time at which it is sent, which CPHD needs.
    pub fn with_time_s(self, time_s: f64) -> Self {
        Self { time_s: Some(time_s), ..self }
    }

    /// The matrix whose columns are the unit axes.
    pub(crate) fn unit_axes(&self) -> Option<DMat3> {
        self.axes.map(|[x, y, z]| DMat3::from_cols(x.normalize(), y.normalize(), z.normalize()))
    }

    /// The matrix that writes a direction in its axes. It is the identity unless an antenna needs them.
    pub(crate) fn direction_in_axes(&self, has_antenna: bool) -> DMat3 {
        has_antenna.then(|| self.unit_axes()).flatten().map_or(DMat3::IDENTITY, |axes| axes.inverse())
    }

    pub(super) fn fingerprint(&self, fingerprint: &mut Fingerprint) {
        let Self { position, time_s, axes } = *self;
        fingerprint.vector(position).optional(time_s, |all, time_s| all.numbers(&[time_s]));
        fingerprint.optional(axes, |all, [x, y, z]| all.vector(x).vector(y).vector(z));
    }

    pub(crate) fn check(&self, needs_axes: bool) -> Result<()> {
        let position = self.position;
        require!(
            is_position(position),
            "the position {position} must be finite and within {MAX_DISTANCE_M:e} m"
        );
        require!(self.time_s.is_none_or(f64::is_finite), "time_s must be finite");
        if needs_axes {
            require!(self.axes.is_some(), "an antenna needs the axes xx xy xz yx yy yz zx zy zz");
            require!(
                self.unit_axes().is_some_and(|axes| axes.determinant().abs() >= MIN_AXES_VOLUME),
                "the axes are singular: they must be finite, not zero, and not in one plane"
            );
        }
        Ok(())
    }
}

/// The pulses of a task: a table, or a rule that takes no memory however long the track is.
pub(crate) trait Track: Send + Sync {
    fn len(&self) -> usize;

    /// Always the same bits for the same index.
    fn pulse(&self, index: usize) -> Pulse;

    /// The time of a pulse, or 0 if it has none.
    fn sent_s(&self, index: usize) -> f64 {
        self.pulse(index).time_s.unwrap_or_default()
    }

    /// The first pulse that leaves at or after a time, or [`Track::len`] if none does. The times must rise.
    fn first_sent_from(&self, time_s: f64) -> usize {
        let (mut first, mut end) = (0, self.len());
        while first < end {
            let middle = first.midpoint(end);
            if self.sent_s(middle) < time_s { first = middle + 1 } else { end = middle }
        }
        first
    }

    /// The position at any time, if the track is a path.
    fn position_at(&self, _time_s: f64) -> Option<DVec3> {
        None
    }

    /// The antenna's true position less the one that [`Track::pulse`] reports.
    fn error_m(&self, _index: usize) -> DVec3 {
        DVec3::ZERO
    }

    /// The same at any time, if a rule gives it.
    fn error_at(&self, _time_s: f64) -> Option<DVec3> {
        None
    }

    /// Whether [`Track::error_m`] may be other than zero.
    fn has_errors(&self) -> bool {
        false
    }
}

impl Track for Vec<Pulse> {
    fn len(&self) -> usize {
        self.as_slice().len()
    }

    fn pulse(&self, index: usize) -> Pulse {
        self[index]
    }
}

/// Whether two tracks have the same pulses and errors, and the same course between them.
pub(crate) fn are_alike(a: &dyn Track, b: &dyn Track) -> bool {
    /// A time that is unlikely to be a pulse's.
    const BETWEEN_S: f64 = 1.234_567e-3;
    let [between_a, between_b] =
        [a, b].map(|of| (of.len(), of.position_at(BETWEEN_S), of.error_at(BETWEEN_S)));
    between_a == between_b
        && (0..a.len()).into_par_iter().all(|i| (a.pulse(i), a.error_m(i)) == (b.pulse(i), b.error_m(i)))
}

pub(super) fn fingerprint_track(track: &dyn Track, all: &mut Fingerprint) -> Result<()> {
    all.word(track.len() as u64).pieces(track.len().div_ceil(PIECE_LEN) as u64, |own, piece| {
        for pulse in (piece as usize * PIECE_LEN..track.len()).take(PIECE_LEN) {
            track.pulse(pulse).fingerprint(own);
            if track.has_errors() {
                own.vector(track.error_m(pulse));
            }
        }
        Ok(())
    })
}

pub(super) fn check_track(track: &dyn Track, needs_axes: bool) -> Result<()> {
    let count = track.len();
    require!(
        (1..=MAX_PULSES).contains(&count),
        "there are {count} pulses, and there must be from 1 to {MAX_PULSES}"
    );
    let failure = (0..count).into_par_iter().find_map_first(|i| {
        track.pulse(i).check(needs_axes).map_err(|error| error.at(format_args!("pulse {i}"))).err()
    });
    failure.map_or(Ok(()), Err)
}
