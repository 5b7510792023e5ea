//! Makes sources of a table's rows, with their motion and their scattering.
//!
//! Targets that have velocities of their own are far dearer than those that stand still, so the two kinds become
//! sources of their own. Small tables that are alike are gathered into one source, since each source has a cost
//! for every pulse.

use super::motion::Motion;
use super::scattering::Scattering;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{
    HeldRows, Law, MAX_SPEED_M_PER_S, RigidMotion, Rows, ScatteringMatrix, Source, Target, TargetTable,
    is_position,
};
use crate::{Error, Result};
use glam::DVec3;
use std::sync::Arc;

/// A body that does not turn, and has at most so many targets, is cheaper as targets with velocities. It is a
/// rough figure.
const MOST_GATHERED_BODY: usize = 256;
/// Times beyond a day probably count from some epoch, and not from where the targets are given.
const LONG_AGO_S: f64 = 86_400.0;

/// Targets that move or scatter alike.
#[derive(Clone, Debug)]
#[must_use]
pub struct Group {
    targets: Vec<Target>,
    velocities: Option<Vec<DVec3>>,
    motion: Option<Motion>,
    scattering: Scattering,
}

impl Group {
    /// Targets that stand still, and whose points are trihedrals.
    pub fn new(targets: impl Into<Vec<Target>>) -> Self {
        Self { targets: targets.into(), velocities: None, motion: None, scattering: Scattering::default() }
    }

    /// The same, with a velocity for each target in metres a second. Its position is then that of the time 0.
    pub fn with_velocities(self, velocities: impl IntoIterator<Item = impl Into<DVec3>>) -> Self {
        Self { velocities: Some(velocities.into_iter().map(Into::into).collect()), ..self }
    }

    /// The same, moving as one rigid body.
    pub fn with_motion(self, motion: Motion) -> Self {
        Self { motion: Some(motion), ..self }
    }

    /// The same, with points that scatter so.
    pub fn with_scattering(self, scattering: Scattering) -> Self {
        Self { scattering, ..self }
    }

    pub(crate) fn len(&self) -> usize {
        self.targets.len()
    }

    /// Messages number its targets from `first`.
    pub(crate) fn add_to(self, draft: &mut Draft, first: usize) -> Result<()> {
        let Self { targets, velocities, motion, scattering } = self;
        if let Some(count) = velocities.as_ref().map(Vec::len) {
            require!(count == targets.len(), "there are {count} velocities for {} targets", targets.len());
        }
        let velocities = velocities.unwrap_or_default();
        for (i, target) in (first..).zip(&targets) {
            let check = target
                .check(&draft.task.classes)
                .and(velocities.get(i - first).copied().map_or(Ok(()), check_velocity));
            check.map_err(|error| error.at(format_args!("target {i}")))?;
        }
        Traits::new(motion.as_ref(), scattering, draft)?.add_held(HeldRows { targets, velocities }, draft)
    }
}

/// Refuses a target's velocity that is not far below the speed of light.
#[inline]
pub(crate) fn check_velocity(velocity: DVec3) -> Result<()> {
    check_speed(velocity.length_squared(), || format!("the velocity {velocity}"))
}

#[inline]
fn check_speed(square: f64, what: impl FnOnce() -> String) -> Result<()> {
    require!(
        square <= MAX_SPEED_M_PER_S.powi(2),
        "{} must be below {MAX_SPEED_M_PER_S:e} m/s, far from the speed of light",
        what()
    );
    Ok(())
}

/// How the targets of one entry move and scatter, checked.
pub(crate) struct Traits {
    motion: Option<RigidMotion>,
    matrix: ScatteringMatrix,
}

impl Traits {
    /// The draft must have its pulses and its channels.
    pub fn new(motion: Option<&Motion>, scattering: Scattering, draft: &mut Draft) -> Result<Self> {
        let matrix = scattering.resolve().map_err(|error| error.at("scattering"))?;
        require!(
            matrix == ScatteringMatrix::TRIHEDRAL
                || draft.task.channels.iter().all(|channel| channel.polarisation.is_some()),
            r#"`scattering` depends on the polarisation, so every channel needs one, as in "channels": [{{"name": "VV", "polarisation": "VV"}}]"#
        );
        let motion = motion.map(|motion| draft.times_s().and_then(|times_s| motion.resolve(draft, times_s)));
        Ok(Self { motion: motion.transpose().map_err(|error| error.at("motion"))?, matrix })
    }

    /// Those of trihedrals on a body.
    pub fn moving(motion: RigidMotion) -> Self {
        Self { motion: Some(motion), matrix: ScatteringMatrix::TRIHEDRAL }
    }

    /// Adds rows that are in memory and have been checked.
    pub fn add_held(mut self, mut rows: HeldRows, draft: &mut Draft) -> Result<()> {
        if let Some(&RigidMotion { law: Law::Steady { velocity, spin: DVec3::ZERO }, .. }) =
            self.motion.as_ref()
            && rows.targets.len() <= MOST_GATHERED_BODY
        {
            rows.velocities.resize(rows.targets.len(), DVec3::ZERO);
            rows.velocities.iter_mut().for_each(|own| *own += velocity);
            rows.velocities
                .iter()
                .copied()
                .try_for_each(check_velocity)
                .map_err(|error| error.at("motion"))?;
            self.motion = None;
        }
        let mut moving = HeldRows::default();
        if !rows.velocities.is_empty() {
            let mut velocities = std::mem::take(&mut rows.velocities).into_iter();
            rows.targets.retain(|&target| {
                let velocity = velocities.next().filter(|&velocity| velocity != DVec3::ZERO);
                moving.targets.extend(velocity.map(|_| target));
                moving.velocities.extend(velocity);
                velocity.is_none()
            });
        }
        for rows in [rows, moving].into_iter().filter(|rows| !rows.targets.is_empty()) {
            match self.motion {
                None => draft.gather(self.matrix, rows),
                Some(_) => self.add_source(rows, draft)?,
            }
        }
        Ok(())
    }

    /// Makes sources of the rows that the draft has gathered. It comes after every other source.
    pub fn add_gathered(draft: &mut Draft) -> Result<()> {
        draft
            .take_gathered()
            .into_iter()
            .try_for_each(|(matrix, rows)| Self { motion: None, matrix }.add_source(rows, draft))
    }

    /// Adds checked rows as a source of their own. Either all of them that add anything move, or none.
    pub fn add_source(&self, rows: impl Rows + 'static, draft: &mut Draft) -> Result<()> {
        let mut table = TargetTable::new(rows);
        table.matrix = self.matrix;
        if self.motion.is_none() && !table.has_velocities() {
            draft.task.sources.push(Arc::new(table));
            return Ok(());
        }
        let [first_s, last_s] = draft.times_s()?;
        table.sampled_s = first_s.midpoint(last_s);
        if let Some(motion) = &self.motion {
            let places = table.sample()?;
            let reach_m = places.iter().map(|place| place.distance(motion.pivot)).fold(0.0, f64::max);
            let speed = motion.top_speed_m_per_s(reach_m);
            check_speed(speed * speed, || {
                format!("motion: the speed of the body's quickest point, {speed:.3e} m/s,")
            })?;
            let middle = places.iter().sum::<DVec3>() / places.len().max(1) as f64;
            (table.motion, table.body_speed_m_per_s) =
                (Some(RigidMotion { middle, ..motion.clone() }), speed);
        }
        let is_timed_by_table =
            !table.has_velocities() && matches!(self.motion, Some(RigidMotion { law: Law::Table(_), .. }));
        if !is_timed_by_table && table.sampled_s.abs() > LONG_AGO_S {
            let warning = format!(
                "targets are given where they are at the time 0, and have moved for {first_s} s by the first pulse: \
                 count the pulses' times from nearer to it"
            );
            if !draft.task.warnings.contains(&warning) {
                draft.task.warnings.push(warning);
            }
        }
        if let Some(place) = table.sample()?.into_iter().find(|&place| !is_position(place)) {
            return Err(Error::Input(format!(
                "a target has moved to {place} by the middle pulse, and must stay within 1e10 m"
            )));
        }
        draft.task.sources.push(Arc::new(table));
        Ok(())
    }
}
