//! The sides of outlines, and where they meet.

use super::{Bounds, bounds_of};
use glam::DVec2;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Circle {
    pub centre: DVec2,
    pub radius: f64,
}

impl Circle {
    /// Its nearest point.
    pub fn nearest(&self, point: DVec2) -> DVec2 {
        self.centre + self.radius * (point - self.centre).normalize_or(DVec2::X)
    }

    pub fn contains(&self, point: DVec2) -> bool {
        point.distance(self.centre) < self.radius
    }
}

/// A place on a curve is given as a share of the way along it.
#[derive(Clone, Copy, Debug)]
pub enum Curve {
    Line([DVec2; 2]),
    /// Between two rising angles, within one quadrant.
    Arc(Circle, [f64; 2]),
}

impl Curve {
    pub fn at(&self, share: f64) -> DVec2 {
        match *self {
            Self::Line([_, to]) if share == 1.0 => to,
            Self::Line([from, to]) => from + share * (to - from),
            Self::Arc(Circle { centre, radius }, [from, to]) => {
                centre + radius * DVec2::from_angle(from + share * (to - from))
            }
        }
    }

    pub fn ends(&self) -> [DVec2; 2] {
        [self.at(0.0), self.at(1.0)]
    }

    pub fn bounds(&self) -> Bounds {
        bounds_of(self.ends())
    }

    pub fn length(&self) -> f64 {
        match *self {
            Self::Line([from, to]) => from.distance(to),
            Self::Arc(circle, [from, to]) => circle.radius * (to - from),
        }
    }

    pub fn circle(&self) -> Option<Circle> {
        if let Self::Arc(circle, _) = *self { Some(circle) } else { None }
    }

    /// A unit vector across it.
    pub fn normal(&self, share: f64) -> DVec2 {
        match *self {
            Self::Line([from, to]) => (to - from).perp().normalize_or_zero(),
            Self::Arc(circle, _) => (self.at(share) - circle.centre) / circle.radius,
        }
    }

    pub fn part(&self, shares: [f64; 2]) -> Self {
        match *self {
            Self::Line(_) => Self::Line(shares.map(|share| self.at(share))),
            Self::Arc(circle, [from, to]) => {
                Self::Arc(circle, shares.map(|share| from + share * (to - from)))
            }
        }
    }

    /// The place that is nearest to a point.
    pub fn nearest(&self, point: DVec2) -> f64 {
        let share = match *self {
            Self::Line([from, to]) => (point - from).dot(to - from) / from.distance_squared(to),
            Self::Arc(circle, [from, to]) => {
                let (middle, toward) = (DVec2::from_angle(from.midpoint(to)), point - circle.centre);
                0.5 + middle.perp_dot(toward).atan2(middle.dot(toward)) / (to - from)
            }
        };
        if share > 0.0 { share.min(1.0) } else { 0.0 }
    }

    pub fn distance(&self, point: DVec2) -> f64 {
        self.at(self.nearest(point)).distance(point)
    }

    /// The places where another curve crosses it, touches it or ends on it. Points that are `touch` apart count as one.
    pub fn meetings(&self, other: &Self, touch: f64) -> impl Iterator<Item = f64> {
        let points = self.crossings(other, touch).into_iter().flatten().chain(other.ends());
        points
            .filter(move |&point| self.distance(point) <= touch && other.distance(point) <= touch)
            .map(|point| self.nearest(point))
    }

    /// Of the whole lines and circles. Where they touch or miss, it gives their nearest approach.
    fn crossings(&self, other: &Self, touch: f64) -> Option<[DVec2; 2]> {
        let (circle, foot, along) = match (*self, *other) {
            (Self::Line([a, b]), Self::Line([c, d])) => {
                let turn = (b - a).perp_dot(d - c);
                let is_parallel = turn.abs() <= touch * self.length().max(other.length());
                return (!is_parallel).then(|| [a + (c - a).perp_dot(d - c) / turn * (b - a); 2]);
            }
            (Self::Line([a, b]), Self::Arc(circle, _)) | (Self::Arc(circle, _), Self::Line([a, b])) => {
                let along = (b - a).try_normalize()?;
                (circle, a + (circle.centre - a).dot(along) * along, along)
            }
            (Self::Arc(one, _), Self::Arc(other, _)) => {
                let apart = Some(one.centre.distance(other.centre)).filter(|&apart| apart > touch)?;
                let toward = (other.centre - one.centre) / apart;
                let reach = (apart.powi(2) + one.radius.powi(2) - other.radius.powi(2)) / (2.0 * apart);
                (one, one.centre + reach * toward, toward.perp())
            }
        };
        let depth = circle.radius - foot.distance(circle.centre);
        let half = if depth > touch / 2.0 { (depth * (2.0 * circle.radius - depth)).sqrt() } else { 0.0 };
        Some([foot - half * along, foot + half * along])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use glam::dvec2;
    use std::f64::consts::FRAC_PI_2;

    #[test]
    fn curves_meet_where_they_cross_touch_or_end() {
        let quarter = |x| Curve::Arc(Circle { centre: dvec2(x, 0.0), radius: 1.0 }, [0.0, FRAC_PI_2]);
        let line = |[a, b, c, d]: [f64; 4]| Curve::Line([dvec2(a, b), dvec2(c, d)]);
        for (one, other, expected) in [
            (quarter(0.0), line([0.0, 0.5, 2.0, 0.5]), Some(1.0 / 3.0)),
            (quarter(0.0), line([2f64.sqrt(), 0.0, 0.0, 2f64.sqrt()]), Some(0.5)),
            (
                quarter(0.0),
                Curve::Arc(Circle { centre: DVec2::X, radius: 1.0 }, [FRAC_PI_2, 2.0 * FRAC_PI_2]),
                Some(2.0 / 3.0),
            ),
            (quarter(0.0), quarter(0.5), None),
            (line([0.0, 0.0, 4.0, 0.0]), line([1.0, 0.0, 9.0, 0.0]), Some(0.25)),
            (line([0.0, 0.0, 4.0, 0.0]), line([1.0, 1e-6, 1.0, 1.0]), None),
        ] {
            let found = Vec::from_iter(one.meetings(&other, 1e-9));
            assert_eq!(found.is_empty(), expected.is_none(), "{one:?}, {other:?}");
            assert!(found.iter().all(|share| (share - expected.unwrap()).abs() < 1e-12), "{found:?}");
        }
    }
}
