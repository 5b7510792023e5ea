//! All the triangles of a body, in f64 and in the task's coordinates.

use glam::DVec3;

/// A triangle has no area if its height is less than this share of its length. Its normal would be mostly rounding.
const THINNEST: f64 = 1e-9;

/// How finely a mesh is traced.
#[derive(Clone, Copy)]
pub(super) struct Detail {
    pub rays_per_wavelength: Option<f64>,
    pub bounces: u8,
    pub has_edges: bool,
}

/// One triangle. The numbers are those of [`gpu::rfpc::mesh::body::Face`].
#[derive(Clone, Copy)]
pub(super) struct Facet {
    pub corners: [DVec3; 3],
    pub material: u32,
    pub part: u32,
    pub object: u32,
    pub detail: Detail,
}

/// A triangle's normal, with the length of twice its area.
fn doubled_area([a, b, c]: [DVec3; 3]) -> DVec3 {
    (b - a).cross(c - a)
}

/// The lengths of the sides that are opposite each corner.
pub(super) fn sides_m([a, b, c]: [DVec3; 3]) -> [f64; 3] {
    [b.distance(c), c.distance(a), a.distance(b)]
}

/// The corners of the box around some points.
pub(super) fn bounds(points: impl IntoIterator<Item = DVec3>) -> [DVec3; 2] {
    points.into_iter().fold([DVec3::MAX, DVec3::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

impl Facet {
    /// By the right-hand rule, and of length 1.
    pub fn normal(&self) -> DVec3 {
        doubled_area(self.corners).normalize()
    }

    pub fn area_m2(&self) -> f64 {
        doubled_area(self.corners).length() / 2.0
    }

    pub fn has_area(&self) -> bool {
        2.0 * self.area_m2() > THINNEST * sides_m(self.corners).into_iter().fold(0.0, f64::max).powi(2)
    }

    /// The ends of the edge with this number. The face lies to its left.
    pub fn edge(&self, number: usize) -> [DVec3; 2] {
        [self.corners[number], self.corners[(number + 1) % 3]]
    }

    /// How far a point is from the nearest of its own.
    pub fn distance_m(&self, point: DVec3) -> f64 {
        let (normal, edges) = (doubled_area(self.corners), [0, 1, 2].map(|number| self.edge(number)));
        if edges.iter().all(|&[from, to]| (to - from).cross(point - from).dot(normal) >= 0.0) {
            return (point - self.corners[0]).dot(normal).abs() / normal.length();
        }
        let square = |[from, to]: [DVec3; 2]| {
            let share = (point - from).dot(to - from) / from.distance_squared(to);
            point.distance_squared(from.lerp(to, share.clamp(0.0, 1.0)))
        };
        edges.map(square).into_iter().fold(f64::INFINITY, f64::min).sqrt()
    }
}
