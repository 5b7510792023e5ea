//! The shapes of a scene, exactly as they are given.

mod curve;
mod form;
mod outline;

pub use curve::{Circle, Curve};
pub use form::{AXES, Form, across};
pub use outline::Outline;

use glam::DVec2;
use rstar::primitives::{GeomWithData, Rectangle};
use rstar::{AABB, RTree};

/// The least and the greatest corner of a rectangle.
pub type Bounds = [DVec2; 2];

/// The least rectangle around some points.
pub fn bounds_of(points: impl IntoIterator<Item = DVec2>) -> Bounds {
    points.into_iter().fold([DVec2::MAX, DVec2::MIN], |[low, high], point| [low.min(point), high.max(point)])
}

/// Finds which of many rectangles lie near another.
pub struct Finder(RTree<GeomWithData<Rectangle<[f64; 2]>, usize>>);

impl Finder {
    pub fn new(all: impl Iterator<Item = Bounds>) -> Self {
        let entry = |(index, [low, high]): (usize, Bounds)| {
            GeomWithData::new(Rectangle::from_corners(low.into(), high.into()), index)
        };
        Self(RTree::bulk_load(all.enumerate().map(entry).collect()))
    }

    /// The indices of those that come within `reach` of `bounds` along both axes, in no order.
    pub fn near(&self, [low, high]: Bounds, reach: f64) -> impl Iterator<Item = usize> {
        let wanted = AABB::from_corners((low - reach).into(), (high + reach).into());
        self.0.locate_in_envelope_intersecting(wanted).map(|entry| entry.data)
    }
}

/// A point as a message shows it, without the noise of rounding.
pub fn show(point: &[f64]) -> String {
    format!("({})", Vec::from_iter(point.iter().map(|&metres| (metres as f32 + 0.0).to_string())).join(", "))
}
