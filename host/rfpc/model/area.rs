//! Rectangles on the ground, whose sides run along x and y.

use glam::DVec2;

/// A rectangle, in metres along x and y. With an origin on the Earth, those are east and north.
#[derive(Clone, Copy, Debug, PartialEq, serde::Deserialize, schemars::JsonSchema)]
#[serde(deny_unknown_fields)]
#[non_exhaustive]
pub struct Extent {
    /// The western and the eastern edge.
    pub x_m: [f64; 2],
    /// The southern and the northern edge.
    pub y_m: [f64; 2],
}

impl Extent {
    /// Each pair is the least and the greatest value.
    pub fn new(x_m: [f64; 2], y_m: [f64; 2]) -> Self {
        Self { x_m, y_m }
    }

    pub(crate) fn rectangle(self) -> Rectangle {
        let [low, high] = [0, 1].map(|i| DVec2::new(self.x_m[i], self.y_m[i]));
        Rectangle { low, high }
    }
}

/// A rectangle in any unit, by its two corners.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Rectangle {
    pub low: DVec2,
    pub high: DVec2,
}

impl Rectangle {
    /// The smallest that holds all the points.
    pub fn around(points: impl IntoIterator<Item = DVec2>) -> Self {
        let empty = Self { low: DVec2::INFINITY, high: DVec2::NEG_INFINITY };
        points.into_iter().fold(empty, |so_far, p| Self { low: so_far.low.min(p), high: so_far.high.max(p) })
    }

    pub fn size(self) -> DVec2 {
        self.high - self.low
    }

    pub fn centre(self) -> DVec2 {
        self.low.midpoint(self.high)
    }

    pub fn corners(self) -> [DVec2; 4] {
        [self.low, self.low.with_x(self.high.x), self.low.with_y(self.high.y), self.high]
    }

    /// The middles of its cells, with so many along each side.
    pub fn cell_centres(self, side: usize) -> impl Iterator<Item = DVec2> {
        indices(side).map(move |index| self.low + self.size() * (index + 0.5) / side as f64)
    }

    /// Places that are evenly spread from edge to edge, with so many along each side.
    pub fn lattice(self, side: usize) -> impl Iterator<Item = DVec2> {
        indices(side).map(move |index| self.low + self.size() * (index / (side - 1) as f64))
    }

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }
}

/// The column and the row of each element of a square.
fn indices(side: usize) -> impl Iterator<Item = DVec2> {
    (0..side * side).map(move |i| DVec2::new((i % side) as f64, (i / side) as f64))
}
