//! The space that a shape takes.

use super::Outline;
use glam::{DVec2, DVec3, dvec2};

pub const AXES: [&str; 3] = ["x", "y", "z"];

/// The two other axes, in order.
pub fn across(axis: usize) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][axis]
}

/// An outline, drawn out along an axis. In two dimensions that is z, from 0 to 1.
#[derive(Clone, Debug)]
pub struct Form {
    /// Its coordinates are those [`across`] the axis.
    pub outline: Outline,
    pub axis: usize,
    pub span: [f64; 2],
}

impl Form {
    pub fn in_plane(&self, point: DVec3) -> DVec2 {
        across(self.axis).map(|axis| point[axis]).into()
    }

    pub fn contains(&self, point: DVec3) -> bool {
        (self.span[0]..self.span[1]).contains(&point[self.axis])
            && self.outline.contains(self.in_plane(point))
    }

    /// The least and the greatest corner of the box around it.
    pub fn bounds(&self) -> [DVec3; 2] {
        let (bounds, [first, second]) = (self.outline.bounds(), across(self.axis));
        [0, 1].map(|end| {
            let mut corner = DVec3::splat(self.span[end]);
            (corner[first], corner[second]) = bounds[end].into();
            corner
        })
    }

    /// Brings the corners of a square outline near to a scene of this size. Far away, they would cost the nearer ones their digits.
    pub fn trim(&mut self, size: DVec3) {
        let size = self.in_plane(size);
        if let (true, Outline::Polygon(corners)) = (self.outline.is_square(), &mut self.outline) {
            corners.iter_mut().for_each(|corner| *corner = corner.clamp(-size, 2.0 * size));
        }
    }

    /// The box between two corners, as a form along `axis`.
    pub fn cuboid(corners: [DVec3; 2], axis: usize) -> Self {
        let [first, second] = across(axis);
        let outline = Outline::rectangle(corners.map(|corner| dvec2(corner[first], corner[second])));
        Self { outline, axis, span: corners.map(|corner| corner[axis]) }
    }

    /// Boxes along another axis that fill it. Its outline must be [square](Outline::is_square).
    pub fn cuboids(&self, axis: usize) -> Vec<Self> {
        let [first, second] = across(self.axis);
        let mut levels = Vec::from_iter(self.outline.sides().map(|side| side.at(0.0).y));
        levels.sort_by(f64::total_cmp);
        levels.dedup();
        let mut all = Vec::new();
        for &[bottom, top] in levels.array_windows() {
            let mut crossings = Vec::from_iter(self.outline.crossings(0, bottom));
            crossings.sort_by(f64::total_cmp);
            for &[left, right] in crossings.as_chunks().0 {
                let mut corners = self.bounds();
                [corners[0][first], corners[1][first], corners[0][second], corners[1][second]] =
                    [left, right, bottom, top];
                all.push(Self::cuboid(corners, axis));
            }
        }
        all
    }
}
