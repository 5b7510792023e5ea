//! The walls, floors and roofs around a junction, whose own heat flow psi and chi leave out.

use super::geometry::{AXES, Curve, Form, across};
use super::model::Scene;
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
    axis: usize,
    point: DVec3,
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

impl Section {
    /// Of the one stretch of solid on the line that leads from the inside to the outside, which `side_of` a region says as true and
    /// false. Layers that slope are measured square to their surface.
    pub fn u_value(self, scene: &Scene, side_of: impl Fn(usize) -> Option<bool>) -> Result<f64> {
        // A line along a joint or an edge must be clearly on one side of it.
        let (touch, size) = (scene.touch_m(), scene.size_m);
        let mut point = (self.point + touch).min(size - touch).with_z(if scene.is_3d {
            (self.point.z + touch).min(size.z - touch)
        } else {
            0.5
        });
        let forms = scene.regions.iter().filter_map(|region| region.form.as_ref());
        let inner = forms
            .flat_map(|form| self.crossings(scene, form, point))
            .filter(|&(at, _)| at > touch && at < size[self.axis] - touch);
        let mut crossings =
            Vec::from_iter(inner.chain([-1.0, 0.0, 1.0, 2.0].map(|end| (end * size[self.axis], 1.0))));
        crossings.sort_by(|a, b| a.0.total_cmp(&b.0));
        crossings.dedup_by(|later, earlier| later.0 - earlier.0 <= touch);

        // Each stretch that is not solid ends one wall, and starts the next.
        let (mut found, mut start, mut resistance) = (Vec::new(), None::<(usize, f64)>, 0.0);
        for &[(from, entering), (to, leaving)] in crossings.array_windows() {
            point[self.axis] = from.midpoint(to);
            let region = scene.region_at(point);
            if let Some(material) = scene.material(region) {
                resistance += (to - from) / material.conductivity;
                continue;
            }
            let is_wall = |&(first, _): &(usize, f64)| {
                resistance > 0.0 && side_of(first).zip(side_of(region)).is_some_and(|(a, b)| a != b)
            };
            if let Some((first, cosine)) = start.filter(is_wall) {
                let films: f64 =
                    [first, region].iter().filter_map(|&own| scene.regions[own].fill.resistance()).sum();
                found.push((films + resistance * cosine.max(entering)).recip());
            }
            (start, resistance) = (Some((region, leaving)), 0.0);
        }
        let fixed = across(self.axis).into_iter().filter(|&axis| axis < scene.dimensions());
        require!(
            found.len() == 1,
            "the line {} must lead once through solid from the inside to the outside, and does {} times",
            Vec::from_iter(fixed.map(|axis| format!("{} = {}", AXES[axis], self.point[axis]))).join(", "),
            found.len()
        );
        Ok(found[0])
    }

    /// Where the line through `point` may cross a form, each with the cosine between the line and the surface's normal.
    fn crossings(self, scene: &Scene, form: &Form, point: DVec3) -> Vec<(f64, f64)> {
        if form.axis == self.axis {
            return form.span.map(|end| (end, 1.0)).into();
        }
        let (along, length) = (form.in_plane(DVec3::AXES[self.axis]), scene.size_m[self.axis]);
        let line = Curve::Line([0.0, length].map(|at| form.in_plane(point) * (1.0 - along) + at * along));
        let crossing = |side: Curve| {
            let share = line.meetings(&side, scene.touch_m() / 8.0).next()?;
            Some((share * length, side.normal(side.nearest(line.at(share))).dot(along).abs()))
        };
        form.outline.sides().filter_map(crossing).collect()
    }
}
