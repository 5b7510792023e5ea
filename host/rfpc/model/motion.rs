//! How a rigid body moves. The point that is at x in its table is, at the time t, at
//!
//! ```text
//! pivot + shift(t) + Rotation(t) (x - pivot)
//! ```
//!
//! A steady body has the shift velocity t, and is turned by the rotation vector spin t. Otherwise a table gives
//! the shift and three angles at some times. Each of those six numbers is then interpolated by cubics, whose
//! slope at a row is that of the parabola through it and its neighbours, so the velocity has no jumps.

use super::course::Course;
use super::fingerprint::Fingerprint;
use glam::{DQuat, DVec3, EulerRot};
use std::sync::Arc;

/// A table's rates are differences over twice this time. It is chosen so that neither rounding nor the change of
/// acceleration moves a point by a nanometre while a pulse crosses the body.
const RATE_STEP_S: f64 = 1e-5;

/// A rigid body's motion, checked.
#[derive(Clone, Debug)]
pub(crate) struct RigidMotion {
    pub pivot: DVec3,
    pub law: Law,
    /// The middle of the body's targets, as they are in its table.
    pub middle: DVec3,
}

#[derive(Clone, Debug)]
pub(crate) enum Law {
    /// In metres and radians a second.
    Steady { velocity: DVec3, spin: DVec3 },
    /// At least two, at rising times.
    Table(Arc<[Attitude]>),
}

/// One row of a table of poses.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Attitude {
    pub time_s: f64,
    pub shift_m: DVec3,
    /// About x, y and z, applied in that order. From row to row, none changes by more than half a turn.
    pub angles_rad: DVec3,
}

/// Where a body is at one time.
#[derive(Clone, Copy)]
pub(crate) struct Placement {
    pivot: DVec3,
    shift_m: DVec3,
    pub rotation: DQuat,
}

impl Placement {
    /// Where a point of the body's table is.
    pub fn to_world(self, point: DVec3) -> DVec3 {
        self.pivot + self.shift_m + self.rotation * (point - self.pivot)
    }

    /// The inverse.
    pub fn to_body(self, point: DVec3) -> DVec3 {
        self.pivot + self.rotation.inverse() * (point - self.pivot - self.shift_m)
    }
}

impl RigidMotion {
    pub fn at(&self, time_s: f64) -> Placement {
        let (shift_m, rotation) = match &self.law {
            Law::Steady { velocity, spin } => (*velocity * time_s, DQuat::from_scaled_axis(*spin * time_s)),
            Law::Table(rows) => {
                let DVec3 { x, y, z } = interpolate(rows, time_s, |row| row.angles_rad);
                (interpolate(rows, time_s, |row| row.shift_m), DQuat::from_euler(EulerRot::ZYX, z, y, x))
            }
        };
        Placement { pivot: self.pivot, shift_m, rotation }
    }

    /// Whether its pivot matters.
    pub fn turns(&self) -> bool {
        match &self.law {
            Law::Steady { spin, .. } => *spin != DVec3::ZERO,
            Law::Table(rows) => rows.iter().any(|row| row.angles_rad != DVec3::ZERO),
        }
    }

    /// The pivot's velocity and the rotation vector, in the task's axes.
    pub fn rates(&self, time_s: f64) -> [DVec3; 2] {
        if let Law::Steady { velocity, spin } = self.law {
            return [velocity, spin];
        }
        let [before_s, after_s] = [-RATE_STEP_S, RATE_STEP_S].map(|step_s| time_s + step_s);
        let (before, after) = (self.at(before_s), self.at(after_s));
        // So small a rotation is twice its quaternion's vector.
        let turn = 2.0 * (after.rotation * before.rotation.inverse()).xyz();
        [after.shift_m - before.shift_m, turn].map(|change| change / (after_s - before_s))
    }

    /// A bound on the speed of a point so far from the pivot. For a table it is the mean between two rows.
    pub fn top_speed_m_per_s(&self, reach_m: f64) -> f64 {
        let speed = |[velocity, spin]: [DVec3; 2]| velocity.length() + spin.length() * reach_m;
        match &self.law {
            Law::Steady { velocity, spin } => speed([*velocity, *spin]),
            Law::Table(rows) => {
                let between = |[a, b]: &[Attitude; 2]| {
                    speed([b.shift_m - a.shift_m, b.angles_rad - a.angles_rad]) / (b.time_s - a.time_s)
                };
                rows.array_windows().map(between).fold(0.0, f64::max)
            }
        }
    }

    pub fn fingerprint<'a>(&self, all: &'a mut Fingerprint) -> &'a mut Fingerprint {
        all.vector(self.pivot);
        match &self.law {
            Law::Steady { velocity, spin } => all.word(0).vector(*velocity).vector(*spin),
            Law::Table(rows) => rows.iter().fold(all.word(rows.len() as u64), |all, row| {
                all.numbers(&[row.time_s]).vector(row.shift_m).vector(row.angles_rad)
            }),
        }
    }
}

/// Hermite's cubic between the two rows around a time, or the nearest two.
fn interpolate(rows: &[Attitude], time_s: f64, value: impl Fn(&Attitude) -> DVec3) -> DVec3 {
    let first = rows.partition_point(|row| row.time_s <= time_s).clamp(1, rows.len() - 1) - 1;
    let slope = |row: usize| {
        let around = rows.iter().skip(row.saturating_sub(1).min(rows.len().saturating_sub(3))).take(3);
        Course::through(&Vec::from_iter(around.map(|row| (row.time_s, value(row)))), rows[row].time_s)
            .velocity
    };
    let (from, to) = (&rows[first], &rows[first + 1]);
    let (length_s, rise) = (to.time_s - from.time_s, value(to) - value(from));
    let (x, [early, late]) =
        ((time_s - from.time_s) / length_s, [first, first + 1].map(|row| slope(row) * length_s - rise));
    value(from) + x * (rise + (1.0 - x) * ((1.0 - x) * early - x * late))
}
