//! Where a channel's two antennas are at each of its vectors that has a signal, in the axes of the file's scene.

use crate::Result;
use crate::error::require;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{MAX_SPEED_M_PER_S, Timing, is_position};
use glam::DVec3;

/// Two positions that are this near differ only by the rounding of Earth-fixed coordinates.
const SAME_PLACE_M: f64 = 1e-7;

/// An antenna at a time of the file.
#[derive(Clone, Copy)]
pub struct State {
    pub time_s: f64,
    pub position: DVec3,
    pub velocity: DVec3,
}

impl State {
    /// From Earth-fixed values. `end` is Tx or Rcv, as the fields' names start.
    pub fn new(frame: &Frame, end: &str, time_s: f64, position: DVec3, velocity: DVec3) -> Result<Self> {
        require!(time_s.abs() <= 1e12, "its {end} time ({time_s}) must be finite and within 1e12 s");
        require!(is_position(position), "its {end}Pos ({position}) must be finite and within 1e10 m");
        require!(
            velocity.length_squared() <= MAX_SPEED_M_PER_S.powi(2),
            "its {end}Vel ({velocity}) must be finite and below {MAX_SPEED_M_PER_S:e} m/s"
        );
        Ok(Self { time_s, position: frame.to_local(position), velocity: frame.axes().transpose() * velocity })
    }
}

/// One vector.
#[derive(Clone, Copy)]
pub struct Sighting {
    /// Its place among all the channel's vectors.
    pub row: usize,
    /// The transmitter as the pulse leaves, and the receiver `after_s` later.
    pub ends: [State; 2],
    pub after_s: f64,
    /// The scene's reference point (SRP).
    pub srp: DVec3,
}

impl Sighting {
    pub fn is_in_one_place(&self) -> bool {
        self.ends[0].position.distance_squared(self.ends[1].position) <= SAME_PLACE_M.powi(2)
    }
}

/// There is at least one, and their pulses leave in order.
#[derive(Default)]
pub struct Sightings(pub Vec<Sighting>);

impl Sightings {
    pub fn push(&mut self, sighting: Sighting) -> Result<()> {
        let (time_s, before_s) =
            (sighting.ends[0].time_s, self.0.last().map_or(f64::NEG_INFINITY, |last| last.ends[0].time_s));
        require!(
            time_s > before_s,
            "its TxTime ({time_s}) must be after that of the vector before ({before_s})"
        );
        self.0.push(sighting);
        Ok(())
    }

    /// The index of the one in a row, unless that has no signal.
    pub fn of_row(&self, row: usize) -> Option<usize> {
        self.0.binary_search_by_key(&row, |sighting| sighting.row).ok()
    }

    pub fn middle(&self) -> &Sighting {
        &self.0[self.0.len() / 2]
    }

    pub fn has_fixed_srp(&self) -> bool {
        self.0.iter().all(|sighting| sighting.srp.distance(self.0[0].srp) <= SAME_PLACE_M)
    }

    /// Where an antenna is as a pulse leaves, which is how a task has it. The receiver is followed back along a parabola.
    pub fn position(&self, index: usize, end: usize, timing: Timing) -> DVec3 {
        let Sighting { ends, after_s, .. } = self.0[index];
        if end == 0 || timing == Timing::StopAndGo {
            return ends[end].position;
        }
        let [from, to] = [index.saturating_sub(1), (index + 1).min(self.0.len() - 1)].map(|i| &self.0[i]);
        let between_s = (to.ends[0].time_s - from.ends[0].time_s) + (to.after_s - from.after_s);
        let acceleration = if between_s > 0.0 {
            (to.ends[1].velocity - from.ends[1].velocity) / between_s
        } else {
            DVec3::ZERO
        };
        ends[1].position - (ends[1].velocity - 0.5 * after_s * acceleration) * after_s
    }
}
