//! An antenna's gain as a table over theta and phi.
//!
//! The kernels look up theta from 0, and phi all the way round. Tables often come in two other forms, which are
//! put into that one here. A range measures cuts through the boresight, with theta of both signs and phi over
//! half a turn, where (-theta, phi) is the direction (theta, phi + 180). And a solver stops one step short of a
//! whole turn, since phi = 360 is phi = 0 again.

use super::fingerprint::Fingerprint;
use crate::error::require;
use crate::{Error, Result};
use std::sync::Arc;

/// An angle may lie this share of a step off its line of the grid, since angles are often saved with few digits.
const SLACK: f64 = 0.02;

/// A chosen limit on memory, for a narrow sector in fine steps that is made to go all the way round.
const MAX_UNFOLDED: isize = 1 << 24;

/// A one-way gain on a regular grid of theta and phi. Clones share it.
#[derive(Clone, Debug, PartialEq)]
pub struct Pattern {
    pub(crate) theta: GridAxis,
    pub(crate) phi: GridAxis,
    /// Linear, finite and not negative, with phi varying fastest.
    pub(crate) gain: Arc<[f64]>,
}

/// At least two evenly spaced angles, ascending.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GridAxis {
    pub first_deg: f64,
    pub last_deg: f64,
    pub count: usize,
}

impl Pattern {
    /// A pattern from rows of theta and phi in degrees and linear gain, in any order, which
    /// must fill a regular grid. A negative theta lies across the boresight, at phi + 180 degrees.
    pub fn from_rows(rows: &[[f64; 3]]) -> Result<Self> {
        for &[theta, phi, gain] in rows {
            require!(
                theta.abs() <= 180.0 && phi.abs() <= 360.0,
                "theta_deg {theta}, phi_deg {phi} is no direction"
            );
            require!(
                gain >= 0.0 && gain.is_finite(),
                "the gain at theta_deg {theta}, phi_deg {phi} is {gain}"
            );
        }
        let theta = GridAxis::of("theta_deg", rows.iter().map(|row| row[0]).collect())?;
        let phi = GridAxis::of("phi_deg", rows.iter().map(|row| row[1]).collect())?;
        require!(
            theta.count * phi.count == rows.len(),
            "{} values of theta_deg and {} of phi_deg need {} rows, and there are {}",
            theta.count,
            phi.count,
            theta.count * phi.count,
            rows.len()
        );
        let mut grid = vec![f64::NAN; rows.len()];
        for &[theta_deg, phi_deg, gain] in rows {
            let cell = &mut grid[theta.line(theta_deg) * phi.count + phi.line(phi_deg)];
            require!(cell.is_nan(), "theta_deg {theta_deg}, phi_deg {phi_deg} is given twice");
            *cell = gain;
        }
        Ok(Self { theta, phi, gain: grid.into() }.closed().unfolded()?.closed())
    }

    /// If phi stops one step short of a whole turn, the pattern with its first column again at the end.
    fn closed(self) -> Self {
        let GridAxis { first_deg, count, .. } = self.phi;
        if self.phi.whole_steps(360.0) != Some(count as isize) {
            return self;
        }
        let gain = self.gain.chunks(count).flat_map(|row| row.iter().chain(&row[..1])).copied().collect();
        Self { phi: GridAxis { first_deg, last_deg: first_deg + 360.0, count: count + 1 }, gain, ..self }
    }

    /// The pattern with each negative theta moved to where it points, unless the others already go all the way
    /// round. A direction that neither gives has no gain.
    fn unfolded(self) -> Result<Self> {
        let Self { theta, phi, .. } = self;
        if theta.first_deg >= 0.0 || (phi.is_whole_turn() && theta.last_deg >= -theta.first_deg) {
            return Ok(self);
        }
        // In half steps, so that the boresight may lie halfway between two rows.
        let (Some(half_turn @ 1..), Some(zero)) =
            (phi.whole_steps(180.0), theta.whole_steps(-2.0 * theta.first_deg))
        else {
            return Err(Error::Input(
                "with a negative theta_deg, its values must lie evenly about 0, and the step of phi_deg must divide 180".into(),
            ));
        };
        let (stride, turn) = (if zero % 2 == 0 { 2 } else { 1 }, 2 * half_turn);
        let last = 2 * (theta.count as isize - 1);
        let rows = zero.max(last - zero) / stride + 1;
        require!(
            rows * turn <= MAX_UNFOLDED,
            "all the way round, the pattern would have over {MAX_UNFOLDED} values"
        );
        let given = |half_steps: isize, column: isize| {
            let at = |row: isize| self.gain[row as usize * phi.count + column as usize];
            let is_given = (0..=last).contains(&half_steps) && column < phi.count as isize;
            is_given.then(|| at(half_steps / 2).midpoint(at((half_steps + 1) / 2)))
        };
        let gain = (0..rows * turn).map(|i| {
            let (out, column) = (i / turn * stride, i % turn);
            given(zero + out, column)
                .or_else(|| given(zero - out, (column + half_turn) % turn))
                .unwrap_or(0.0)
        });
        let (last_theta_deg, first_deg) = (theta.last_deg.max(-theta.first_deg), phi.first_deg);
        Ok(Self {
            theta: GridAxis { first_deg: 0.0, last_deg: last_theta_deg, count: rows as usize },
            phi: GridAxis {
                first_deg,
                last_deg: first_deg + 360.0 - 360.0 / turn as f64,
                count: turn as usize,
            },
            gain: gain.collect(),
        })
    }

    /// What in the table is probably not as it was meant.
    pub(super) fn warnings(&self) -> Vec<String> {
        let Self { theta, phi, gain } = self;
        let mut warnings = Vec::new();
        if !phi.is_whole_turn() {
            let GridAxis { first_deg, last_deg, .. } = phi;
            warnings.push(format!(
                "phi_deg runs only from {first_deg} to {last_deg}, and the gain is zero on every other side"
            ));
        } else if phi.whole_steps(90.0) == Some(1) {
            warnings.push(
                "it has only the two principal cuts, and the gain between them is interpolated in phi".into(),
            );
        }
        if theta.first_deg > 0.0 {
            warnings.push(format!(
                "theta_deg starts at {}, and the gain is zero nearer to the boresight",
                theta.first_deg
            ));
        }
        let front_rows = (0..theta.count)
            .take_while(|&row| theta.first_deg + row as f64 * theta.step_deg() < 89.99)
            .count();
        let (front, back) = gain.split_at(front_rows * phi.count);
        let peak = |gains: &[f64]| gains.iter().copied().fold(0.0, f64::max);
        if peak(back) > peak(front) {
            warnings.push("its peak is at a theta_deg of 90 or more, but the boresight is at 0, and the gain is zero beyond 90".into());
        }
        warnings
    }

    pub(super) fn fingerprint<'a>(&self, all: &'a mut Fingerprint) -> &'a mut Fingerprint {
        for GridAxis { first_deg, last_deg, count } in [self.theta, self.phi] {
            all.numbers(&[first_deg, last_deg]).word(count as u64);
        }
        all.numbers(&self.gain)
    }
}

impl GridAxis {
    fn of(name: &str, mut angles: Vec<f64>) -> Result<Self> {
        angles.sort_by(f64::total_cmp);
        angles.dedup();
        require!(angles.len() >= 2, "{name} needs at least two values");
        let axis = Self { first_deg: angles[0], last_deg: angles[angles.len() - 1], count: angles.len() };
        for (i, angle) in angles.into_iter().enumerate() {
            let expected = axis.first_deg + i as f64 * axis.step_deg();
            require!(
                (angle - expected).abs() <= SLACK * axis.step_deg(),
                "{name} must be evenly spaced, but has {angle} where {expected} was expected"
            );
        }
        Ok(axis)
    }

    pub fn step_deg(&self) -> f64 {
        (self.last_deg - self.first_deg) / (self.count - 1) as f64
    }

    /// How many steps make an angle, if that is a whole number.
    fn whole_steps(&self, angle_deg: f64) -> Option<isize> {
        let steps = angle_deg / self.step_deg();
        ((steps - steps.round()).abs() <= SLACK && steps < 1e9).then_some(steps.round() as isize)
    }

    fn is_whole_turn(&self) -> bool {
        self.last_deg - self.first_deg >= 360.0 - SLACK * self.step_deg()
    }

    fn line(&self, angle_deg: f64) -> usize {
        ((angle_deg - self.first_deg) / self.step_deg()).round() as usize
    }
}
