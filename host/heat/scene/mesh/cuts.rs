//! The outlines of the regions where a plane cuts a mesh.

use super::Mesh;
use super::lines::interval_at;
use crate::heat::scene::geometry::across;
use glam::{DVec2, DVec3};

impl Mesh {
    /// Straight lines in the plane across one of the scene's axes, with the coordinates along the other two.
    pub fn outlines(&self, axis: usize, level: f64) -> Vec<[DVec2; 2]> {
        let own_axis = self.layout.axes.iter().position(|&own| own == axis).unwrap_or(2);
        let lines = if own_axis == 2 {
            self.joints_in(interval_at(&self.layers, level))
        } else {
            self.joints_along(own_axis, level)
        };
        let in_picture = |point: DVec3| {
            let point = self.layout.to_scene(point);
            DVec2::from(across(axis).map(|axis| point[axis]))
        };
        lines.into_iter().map(|ends| ends.map(in_picture)).collect()
    }

    /// Whether the triangles of a side have different regions in a layer. Only one of two twins says so.
    fn parts_regions(&self, side: usize, layer: usize) -> bool {
        self.plane.beyond(side).is_some_and(|other| self.region(other, layer) < self.region(side / 3, layer))
    }

    fn joints_in(&self, layer: usize) -> Vec<[DVec3; 2]> {
        let joints = (0..self.plane.corners.len()).filter(|&side| self.parts_regions(side, layer));
        joints.map(|side| self.plane.ends(side).map(|end| end.extend(0.0))).collect()
    }

    /// In a plane that runs along the layers' axis, and across one of the triangles' own.
    fn joints_along(&self, axis: usize, level: f64) -> Vec<[DVec3; 2]> {
        let mut lines = Vec::new();
        for triangle in 0..self.plane.columns.len() {
            let crossing = |side: usize| {
                let [from, to] = self.plane.ends(side);
                ((from[axis] <= level) != (to[axis] <= level))
                    .then(|| (side, from.lerp(to, (level - from[axis]) / (to[axis] - from[axis]))))
            };
            let [one, other] = Vec::from_iter((3 * triangle..3 * triangle + 3).filter_map(crossing))[..]
            else {
                continue;
            };
            for (index, layer) in self.layers.iter().enumerate() {
                let joints = [one, other].into_iter().filter(|&(side, _)| self.parts_regions(side, index));
                lines.extend(joints.map(|(_, point)| [point.extend(layer.from), point.extend(layer.to)]));
                if index > 0 && self.region(triangle, index - 1) != self.region(triangle, index) {
                    lines.push([one.1.extend(layer.from), other.1.extend(layer.from)]);
                }
            }
        }
        lines
    }
}
