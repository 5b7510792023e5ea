//! The walls, floors and roofs around a junction, whose own heat flow psi and chi leave out.

use super::numbers::{bounded, positive};
use crate::error::require;
use crate::{Error, Result};
use glam::DVec3;
use serde::Deserialize;

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "an object with `length_m` or `area_m2`")]
pub struct FlankEntry {
    length_m: Option<f64>,
    area_m2: Option<f64>,
    x: Option<f64>,
    y: Option<f64>,
    z: Option<f64>,
    u_value: Option<f64>,
    psi: Option<f64>,
}

#[derive(Clone, Debug)]
pub struct Flank {
    /// Its length or its area.
    pub extent: f64,
    pub transmittance: Transmittance,
}

#[derive(Clone, Copy, Debug)]
pub enum Transmittance {
    UValue(f64),
    /// Of a linear bridge in three dimensions.
    Psi(f64),
    /// The U-value of the layers that a line meets.
    Section(Section),
}

/// A line along an axis, through a point.
#[derive(Clone, Copy, Debug)]
pub struct Section {
    pub axis: usize,
    pub point: DVec3,
}

impl Flank {
    pub fn new(
        FlankEntry { length_m, area_m2, x, y, z, u_value, psi }: FlankEntry,
        size_m: &[f64],
    ) -> Result<Self> {
        let (is_3d, levels) = (size_m.len() == 3, [x, y, z]);
        let (extent, line) = if is_3d { (area_m2, length_m) } else { (length_m, area_m2) };
        let key = if is_3d { "area_m2" } else { "length_m" };
        let free = Vec::from_iter((0..size_m.len()).filter(|&axis| levels[axis].is_none()));
        let (extent, transmittance) = match (extent, line, &free[..], u_value, psi) {
            (Some(extent), None, &[axis], None, None) if is_3d || z.is_none() => {
                for (level, end) in levels.iter().zip(size_m).filter_map(|(&level, &end)| Some((level?, end))) {
                    require!((0.0..=end).contains(&level), "{level} is outside the scene, 0 to {end}");
                }
                (positive(key, extent)?, Transmittance::Section(Section { axis, point: levels.map(|level| level.unwrap_or(0.5)).into() }))
            }
            (Some(extent), None, _, Some(u_value), None) if levels == [None; 3] => (positive(key, extent)?, Transmittance::UValue(positive("u_value", u_value)?)),
            (None, Some(length_m), _, None, Some(psi)) if is_3d && levels == [None; 3] => (positive("length_m", length_m)?, Transmittance::Psi(bounded(psi)?)),
            _ if is_3d => return Err(Error::Input("give `area_m2` with `u_value` or with two of `x`, `y` and `z`, or else `length_m` with `psi`".into())),
            _ => return Err(Error::Input("give `length_m`, and exactly one of `x`, `y` and `u_value`".into())),
        };
        Ok(Self { extent, transmittance })
    }
}
