//! Boxes around pixels, with their sides along x, y and z.

use glam::DVec3;

#[derive(Clone, Copy)]
pub struct Bounds {
    low: DVec3,
    high: DVec3,
}

impl Bounds {
    pub const EMPTY: Self = Self { low: DVec3::INFINITY, high: DVec3::NEG_INFINITY };

    pub fn is_empty(&self) -> bool {
        self.low.x > self.high.x
    }

    #[inline(always)]
    pub fn with(self, point: DVec3) -> Self {
        self.join(Self { low: point, high: point })
    }

    #[inline(always)]
    pub fn join(self, other: Self) -> Self {
        Self { low: self.low.min(other.low), high: self.high.max(other.high) }
    }

    pub fn centre(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    /// From the centre to the highest corner. It is zero for an empty box.
    pub fn half(&self) -> DVec3 {
        ((self.high - self.low) / 2.0).max(DVec3::ZERO)
    }

    /// The point of the box that is nearest to another.
    pub fn nearest(&self, to: DVec3) -> DVec3 {
        to.clamp(self.low, self.high)
    }

    /// The largest size of each component of the unit vector from a point to any in the box.
    pub fn steepest_direction(&self, from: DVec3) -> DVec3 {
        let (near, far) = (self.nearest(from) - from, (self.centre() - from).abs() + self.half());
        let others = DVec3::splat(near.length_squared()) - near * near;
        // Where that is 0 / 0, `min` takes the 1.
        DVec3::from_array(std::array::from_fn(|i| (far[i] / (far[i] * far[i] + others[i]).sqrt()).min(1.0)))
    }
}

impl FromIterator<DVec3> for Bounds {
    fn from_iter<I: IntoIterator<Item = DVec3>>(points: I) -> Self {
        points.into_iter().fold(Self::EMPTY, Self::with)
    }
}
