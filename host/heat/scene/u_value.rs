//! The U-value of the layers that a line meets, from the shapes themselves and not from a mesh.

use super::flank::Section;
use super::geometry::{AXES, Curve, Form, across};
use super::model::Scene;
use crate::Result;
use crate::error::require;
use glam::DVec3;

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
