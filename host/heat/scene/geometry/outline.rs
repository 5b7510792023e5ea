//! The outline of a shape in a plane.

use super::{Bounds, Circle, Curve, Finder, bounds_of};
use glam::{DVec2, dvec2};
use std::f64::consts::FRAC_PI_2;

#[derive(Clone, Debug)]
pub enum Outline {
    Circle(Circle),
    /// Corners in either order. Where sides cross, the even-odd rule decides.
    Polygon(Vec<DVec2>),
}

impl Outline {
    pub fn rectangle([low, high]: Bounds) -> Self {
        Self::Polygon(vec![low, dvec2(high.x, low.y), high, dvec2(low.x, high.y)])
    }

    pub fn bounds(&self) -> Bounds {
        match self {
            Self::Circle(Circle { centre, radius }) => [centre - radius, centre + radius],
            Self::Polygon(corners) => bounds_of(corners.iter().copied()),
        }
    }

    pub fn sides(&self) -> impl Iterator<Item = Curve> {
        let count = if let Self::Polygon(corners) = self { corners.len() } else { 4 };
        (0..count).map(move |i| match self {
            Self::Circle(circle) => Curve::Arc(*circle, [i, i + 1].map(|end| end as f64 * FRAC_PI_2)),
            Self::Polygon(corners) => Curve::Line([corners[i], corners[(i + 1) % count]]),
        })
    }

    /// Whether all its sides run along the axes.
    pub fn is_square(&self) -> bool {
        self.sides().all(|side| matches!(side, Curve::Line([from, to]) if from.cmpeq(to).any()))
    }

    /// Where the sides of a polygon cross the line along `axis` whose other coordinate is `level`, in no order.
    pub fn crossings(&self, axis: usize, level: f64) -> impl Iterator<Item = f64> {
        self.sides().filter_map(move |side| {
            let Curve::Line([a, b]) = side else { return None };
            let crosses = (a[1 - axis] <= level) != (b[1 - axis] <= level);
            crosses
                .then(|| a[axis] + (b[axis] - a[axis]) / (b[1 - axis] - a[1 - axis]) * (level - a[1 - axis]))
        })
    }

    pub fn contains(&self, point: DVec2) -> bool {
        match self {
            Self::Circle(circle) => circle.contains(point),
            Self::Polygon(_) => self.crossings(0, point.y).filter(|&x| x <= point.x).count() % 2 == 1,
        }
    }

    /// A point at which two of its sides cross, and do not merely touch.
    pub fn self_crossing(&self) -> Option<DVec2> {
        let Self::Polygon(corners) = self else { return None };
        let (sides, [low, high]) = (Vec::from_iter(self.sides()), self.bounds());
        let (finder, touch) = (Finder::new(sides.iter().map(Curve::bounds)), 1e-9 * low.distance(high));
        let crossing = |i: usize, j: usize| {
            let point = sides[i].at(sides[i].meetings(&sides[j], touch).next()?);
            [i, j]
                .iter()
                .all(|&side| sides[side].ends().iter().all(|end| end.distance(point) > touch))
                .then_some(point)
        };
        (0..corners.len())
            .find_map(|i| finder.near(sides[i].bounds(), 0.0).filter(|&j| j > i).find_map(|j| crossing(i, j)))
    }
}
