//! Map coordinates for terrain, and a lattice that spares each scatterer the geodesy.
//!
//! A place's map coordinates are the x and y that it would have at the origin's height. Ground
//! that is higher lies along the vertical there, which leans away from z by 1 m in 6.4 km.

use crate::rfpc::earth::frame::{Frame, Geodetic};
use glam::{DVec2, DVec3, USizeVec2};
use std::ops::{Add, Mul, Sub};

/// Terrain lies within this distance of the origin, east and north.
pub(super) const MAX_REACH_M: f64 = 1e6;

/// Over this distance a straight line leaves the ellipsoid by 1.3 mm.
const FINEST_STEP_M: f64 = 256.0;
const MAX_STEPS: f64 = 512.0;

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

    pub fn grown(self, margin: f64) -> Self {
        Self { low: self.low - margin, high: self.high + margin }
    }

    pub fn contains(self, point: DVec2) -> bool {
        point.cmpge(self.low).all() && point.cmplt(self.high).all()
    }
}

/// The longitude and latitude at some map coordinates.
pub(super) fn lon_lat(frame: &Frame, map: DVec2) -> DVec2 {
    let mut point = map.extend(0.0);
    for _ in 0..8 {
        let excess_m = frame.geodetic(point).height_m - frame.origin().height_m;
        if excess_m.abs() < 1e-5 {
            break;
        }
        point.z -= excess_m;
    }
    let place = frame.geodetic(point);
    DVec2::new(place.lon_deg, place.lat_deg)
}

/// The position of a place at some height above the ellipsoid.
pub(super) fn position(frame: &Frame, lon_lat: DVec2, height_m: f64) -> DVec3 {
    frame.local(Geodetic { lat_deg: lon_lat.y, lon_deg: lon_lat.x, height_m })
}

/// Nodes at whole multiples of a step, between which smooth functions of place are interpolated.
pub(super) struct Lattice {
    first: DVec2,
    per_metre: f64,
    size: USizeVec2,
}

/// A place among four nodes.
#[derive(Clone, Copy)]
pub(super) struct Between {
    nodes: [usize; 4],
    fraction: DVec2,
    per_metre: f64,
}

impl Lattice {
    pub fn covering(area: Rectangle) -> Self {
        let step_m = (area.size().max_element() / MAX_STEPS).log2().ceil().exp2().max(FINEST_STEP_M);
        let first = (area.low / step_m).floor();
        let size = ((area.high / step_m).ceil() - first).as_usizevec2().max(USizeVec2::ONE) + 1;
        Self { first, per_metre: step_m.recip(), size }
    }

    /// Their map coordinates, in the order that [`Between`] wants their values.
    pub fn nodes(&self) -> Vec<DVec2> {
        let node =
            |i| (self.first + USizeVec2::new(i % self.size.x, i / self.size.x).as_dvec2()) / self.per_metre;
        (0..self.size.x * self.size.y).map(node).collect()
    }

    pub fn diagonal_m(&self) -> f64 {
        self.size.as_dvec2().length() / self.per_metre
    }

    /// Beyond the last nodes, values are extrapolated.
    #[inline]
    pub fn locate(&self, map: DVec2) -> Between {
        let steps = map * self.per_metre - self.first;
        let cell = steps.as_ivec2().max(glam::IVec2::ZERO).min(self.size.as_ivec2() - 2);
        let node = cell.y as usize * self.size.x + cell.x as usize;
        let nodes = [node, node + 1, node + self.size.x, node + self.size.x + 1];
        Between { nodes, fraction: steps - cell.as_dvec2(), per_metre: self.per_metre }
    }
}

impl Between {
    /// The interpolated value, and its change per metre along x and along y.
    #[inline]
    pub fn of<T>(self, values: &[T]) -> (T, [T; 2])
    where
        T: Copy + Add<Output = T> + Sub<Output = T> + Mul<f64, Output = T>,
    {
        let [a, b, c, d] = self.nodes.map(|node| values[node]);
        let twist = (d - c) - (b - a);
        let slope = [b - a + twist * self.fraction.y, c - a + twist * self.fraction.x];
        (a + (b - a) * self.fraction.x + slope[1] * self.fraction.y, slope.map(|rise| rise * self.per_metre))
    }
}
