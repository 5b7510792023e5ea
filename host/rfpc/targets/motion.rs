//! A rigid body's motion as the user gives it, and its table of poses.

use crate::Result;
use crate::error::require;
use crate::files::table::Quantity::{Degrees, Metres};
use crate::files::table::{Column, Layouts};
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{Attitude, Law, RigidMotion, is_position};
use glam::DVec3;
use schemars::JsonSchema;
use serde::Deserialize;
use std::f64::consts::TAU;
use std::path::{Path, PathBuf};

const COLUMNS: [Column; 7] = [
    Column::TIME_S,
    Column::new("dx", Metres, &["dx"]),
    Column::new("dy", Metres, &["dy"]),
    Column::new("dz", Metres, &["dz"]),
    Column::with_unit("roll_deg", Degrees, &["roll"]),
    Column::with_unit("pitch_deg", Degrees, &["pitch"]),
    Column::with_unit("yaw_deg", Degrees, &["yaw"]),
];
/// A chosen limit on memory, which is that of a table of pulses.
const MAX_ROWS: usize = 1 << 24;

/// The motion of some targets as one rigid body. A point is at pivot + velocity t + Rotation(spin t) (position -
/// pivot), unless a file gives the poses.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "an object with `velocity_m_per_s`, `spin_deg_per_s` or `file`")]
pub struct Motion {
    /// The pivot's velocity.
    velocity_m_per_s: Option<[f64; 3]>,
    /// A rotation vector: the body turns anticlockwise about it, by its length each second.
    spin_deg_per_s: Option<[f64; 3]>,
    /// The point that the body turns about, where its targets are given. The default is the origin.
    #[serde(default)]
    pivot: [f64; 3],
    /// A table with `time_s`, and any of the pivot's shift dx, dy, dz and the angles roll_deg, pitch_deg and
    /// yaw_deg. Those are about x, y and z, and are applied in that order.
    file: Option<PathBuf>,
}

impl Motion {
    /// A steady velocity, and a steady spin as a rotation vector.
    pub fn steady(velocity_m_per_s: impl Into<DVec3>, spin_deg_per_s: impl Into<DVec3>) -> Self {
        let [velocity_m_per_s, spin_deg_per_s] =
            [velocity_m_per_s.into(), spin_deg_per_s.into()].map(|v| Some(v.into()));
        Self { velocity_m_per_s, spin_deg_per_s, ..Self::default() }
    }

    /// The poses in a table, which `docs/motion.md` describes.
    pub fn from_file(file: impl Into<PathBuf>) -> Self {
        Self { file: Some(file.into()), ..Self::default() }
    }

    /// The same, turning about this point and not the origin.
    pub fn about(self, pivot: impl Into<DVec3>) -> Self {
        Self { pivot: pivot.into().into(), ..self }
    }

    /// The motion, which must last for the times of the pulses. Its middle is left to the caller.
    pub(crate) fn resolve(&self, draft: &mut Draft, times_s: [f64; 2]) -> Result<RigidMotion> {
        let [velocity, spin] =
            [self.velocity_m_per_s, self.spin_deg_per_s].map(|v| DVec3::from(v.unwrap_or_default()));
        let pivot = DVec3::from(self.pivot);
        require!(is_position(pivot), "the pivot {pivot} must be finite and within 1e10 m");
        require!(
            velocity.is_finite() && spin.is_finite(),
            "velocity_m_per_s and spin_deg_per_s must be finite"
        );
        let law = match &self.file {
            None => Law::Steady { velocity, spin: spin.map(f64::to_radians) },
            Some(file) => {
                require!(
                    self.velocity_m_per_s.is_none() && self.spin_deg_per_s.is_none(),
                    "a `file` gives the whole motion, so leave out `velocity_m_per_s` and `spin_deg_per_s`"
                );
                Law::Table(read(file, draft, times_s)?.into())
            }
        };
        Ok(RigidMotion { pivot, law, middle: pivot })
    }
}

fn read(name: &Path, draft: &mut Draft, [first_s, last_s]: [f64; 2]) -> Result<Vec<Attitude>> {
    draft.table(name, Layouts { choices: &[COLUMNS], required: 1 }, |table| {
        let (columns, mut before) = (table.columns().clone(), None::<Attitude>);
        require!(columns.has_any(1..COLUMNS.len()), "it needs some of the columns dx dy dz roll_deg pitch_deg yaw_deg");
        let rows = table.collect(MAX_ROWS, |row| {
            columns.filled(row, 0..COLUMNS.len())?;
            let [time_s, x, y, z, roll, pitch, yaw] = row.map(Option::unwrap_or_default);
            let (shift_m, mut angles_rad) = (DVec3::new(x, y, z), DVec3::new(roll, pitch, yaw).map(f64::to_radians));
            require!(time_s.is_finite() && is_position(shift_m) && angles_rad.is_finite(), "the numbers must be finite");
            if let Some(before) = before {
                require!(time_s > before.time_s, "time_s ({time_s}) must rise, and the row before has {}", before.time_s);
                // An angle that wraps, as from 359 degrees to 0, goes the short way round.
                angles_rad += TAU * ((before.angles_rad - angles_rad) / TAU).round();
            }
            Ok(*before.insert(Attitude { time_s, shift_m, angles_rad }))
        })?;
        require!(rows.len() >= 2, "it needs at least two rows");
        let [start_s, end_s] = [0, rows.len() - 1].map(|row| rows[row].time_s);
        // A table's times may be rounded.
        require!(
            start_s <= first_s + 1e-6 && last_s <= end_s + 1e-6,
            "it runs from {start_s} to {end_s} s, and must cover the pulses, which run from {first_s} to {last_s} s"
        );
        Ok(rows)
    })
}
