//! Interpolates a platform's path between state vectors.
//!
//! Each position lies on the polynomial through the positions of the eight nearest vectors. In Newton's
//! form, with the vectors' times t0, t1, ... and the divided differences of their positions,
//!
//! ```text
//! p(t)      = p[t0] + p[t0, t1] (t - t0) + p[t0, t1, t2] (t - t0) (t - t1) + ...
//! p[ti..tj] = (p[ti+1..tj] - p[ti..tj-1]) / (tj - ti)
//! ```
//!
//! The velocity is the derivative of that polynomial. Published velocities often disagree with the
//! positions by more than the interpolation's own error, so they are used only in a file of fewer than
//! eight vectors. Each of the nearest four then counts twice, with its velocity as the difference at the
//! repeated time, which gives Hermite's polynomial. `docs/platforms.md` has the measured accuracy.
//!
//! In a gap the vectors may be chosen otherwise, as [`super::gaps`] explains.

use super::path::{Path, State, bisect};
use crate::Result;
use crate::error::require;
use crate::rfpc::earth::Frame;
use glam::DVec3;
use std::collections::BTreeMap;
use std::ops::Range;

/// The count of conditions that fix one polynomial, whose degree is thus 7. It is a chosen order, which
/// `tests/peers/check_sentinel1.py` checks on real orbits.
const NODES: usize = 8;

/// A platform at one instant, in the task's frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct StateVector {
    pub time_s: f64,
    pub position: DVec3,
    pub velocity: Option<DVec3>,
}

/// Which vectors about a gap a polynomial goes through: so many before it and so many after, counted from its
/// ends, and `stride` vectors apart.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Stencil {
    pub stride: usize,
    pub counts: [usize; 2],
}

impl Stencil {
    pub const NEAREST: Self = Self { stride: 1, counts: [NODES / 2; 2] };

    pub fn len(self) -> usize {
        self.counts[0] + self.counts[1]
    }

    /// As much of it as fits about these two of `count` vectors.
    pub fn within(self, ends: Range<usize>, count: usize) -> Self {
        let room = [ends.start, count - 1 - ends.end].map(|vectors| 1 + vectors / self.stride);
        Self { counts: [0, 1].map(|side| self.counts[side].min(room[side])), ..self }
    }
}

/// A point of a polynomial.
pub(super) struct Point {
    pub position: DVec3,
    velocity: DVec3,
    /// The size of the last term of Newton's form.
    pub doubt_m: f64,
}

/// State vectors, and the path that they define.
pub(super) struct Ephemeris {
    /// In order of time.
    vectors: Vec<StateVector>,
    uses_velocities: bool,
    /// By the index of the vector after each gap.
    bridges: BTreeMap<usize, Stencil>,
    /// The task's place on the Earth, which gives the local vertical. Without it, z is up.
    frame: Option<Frame>,
    /// The vectors' time at the path's time 0.
    start_s: f64,
}

impl Ephemeris {
    /// The vectors may be in any order, and repeated.
    pub fn new(mut vectors: Vec<StateVector>, frame: Option<Frame>) -> Result<Self> {
        vectors.sort_by(|a, b| a.time_s.total_cmp(&b.time_s));
        vectors.dedup();
        for pair in vectors.windows(2) {
            let after_s = pair[0].time_s - vectors[0].time_s;
            require!(
                pair[0].time_s < pair[1].time_s,
                "two different vectors are both {after_s} s after the first"
            );
        }
        let count = vectors.len();
        let uses_velocities = count < NODES && vectors.iter().all(|vector| vector.velocity.is_some());
        require!(
            count >= if uses_velocities { 2 } else { 4 },
            "there must be 4 state vectors, or 2 with velocities, and there are {count}"
        );
        Ok(Self { vectors, uses_velocities, bridges: BTreeMap::new(), frame, start_s: 0.0 })
    }

    /// The same path, with time 0 at this time of the vectors.
    pub fn starting_at(self, start_s: f64) -> Self {
        Self { start_s, ..self }
    }

    /// The times of the first and the last vector.
    pub fn interval_s(&self) -> [f64; 2] {
        [0, self.len() - 1].map(|vector| self.time_s(vector))
    }

    /// The times at which the platform passes `point` at this squint: that is, when the angle of the line
    /// of sight ahead of broadside falls through `squint_rad`.
    pub fn passes_s(&self, point: DVec3, squint_rad: f64) -> impl Iterator<Item = f64> {
        let ahead = move |time_s| {
            let Point { position, velocity, .. } = self.interpolate(time_s);
            velocity.normalize().dot((point - position).normalize()) > squint_rad.sin()
        };
        let intervals =
            self.vectors.windows(2).map(|pair| [pair[0].time_s, pair[1].time_s].map(|t| t - self.start_s));
        intervals
            .filter(move |&[before, after]| ahead(before) && !ahead(after))
            .map(move |interval| bisect(interval, ahead))
    }

    /// How far the position would move if the farthest condition were dropped. That estimates the error of
    /// a polynomial of one degree less, and so normally exceeds the error of this one.
    pub fn doubt_m(&self, time_s: f64) -> f64 {
        self.interpolate(time_s).doubt_m
    }

    pub fn len(&self) -> usize {
        self.vectors.len()
    }

    pub fn uses_velocities(&self) -> bool {
        self.uses_velocities
    }

    pub fn time_s(&self, vector: usize) -> f64 {
        self.vectors[vector].time_s - self.start_s
    }

    pub fn position(&self, vector: usize) -> DVec3 {
        self.vectors[vector].position
    }

    /// The index of the first vector after a time.
    pub fn next_after(&self, time_s: f64) -> usize {
        self.vectors.partition_point(|vector| vector.time_s - self.start_s <= time_s)
    }

    /// Has a stencil give the path in the gap before this vector.
    pub fn set_bridge(&mut self, next: usize, stencil: Stencil) {
        self.bridges.insert(next, stencil);
    }

    /// The path between two vectors, from a stencil about them that must fit.
    pub fn across(&self, ends: Range<usize>, stencil: Stencil, time_s: f64) -> Point {
        let Stencil { stride, counts: [before, _] } = stencil;
        let index = |i: usize| match i.checked_sub(before) {
            None => ends.start - (before - 1 - i) * stride,
            Some(i) => ends.end + i * stride,
        };
        self.polynomial(stencil.len(), index, time_s)
    }

    fn interpolate(&self, time_s: f64) -> Point {
        let next = self.next_after(time_s);
        if let Some(&stencil) = self.bridges.get(&next) {
            return self.across(next - 1..next, stencil, time_s);
        }
        let repeats = if self.uses_velocities { 2 } else { 1 };
        let count = (NODES / repeats).min(self.vectors.len());
        let first = next.saturating_sub(count / 2).min(self.vectors.len() - count);
        self.polynomial(count * repeats, |i| first + i / repeats, time_s)
    }

    /// Evaluates the polynomial through some `nodes`, each of which is the vector at an `index`.
    fn polynomial(&self, nodes: usize, index: impl Fn(usize) -> usize, time_s: f64) -> Point {
        let node = |i: usize| &self.vectors[index(i.min(nodes - 1))];
        // Times count from the one wanted, so the polynomial is evaluated at 0.
        let times: [f64; NODES] = std::array::from_fn(|i| node(i).time_s - self.start_s - time_s);
        let mut differences: [DVec3; NODES] = std::array::from_fn(|i| node(i).position);
        for order in 1..nodes {
            for i in (order..nodes).rev() {
                differences[i] = match node(i).time_s - node(i - order).time_s {
                    0.0 => node(i).velocity.unwrap_or_default(),
                    apart_s => (differences[i] - differences[i - 1]) / apart_s,
                };
            }
        }
        let (mut position, mut velocity) = (DVec3::ZERO, DVec3::ZERO);
        for i in (0..nodes).rev() {
            velocity = position - velocity * times[i];
            position = differences[i] - position * times[i];
        }
        // The condition to drop is the farthest, which is the first or the last.
        let nearer = if times[0].abs() > times[nodes - 1].abs() { 1..nodes } else { 0..nodes - 1 };
        let doubt_m = differences[nodes - 1].length() * times[nearer].iter().product::<f64>().abs();
        Point { position, velocity, doubt_m }
    }
}

impl Path for Ephemeris {
    fn at(&self, time_s: f64) -> State {
        let Point { position, velocity, .. } = self.interpolate(time_s);
        let up = self.frame.map_or(DVec3::Z, |frame| frame.up_at(position));
        State { position, velocity, up }
    }
}
