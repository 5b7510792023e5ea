//! Where on the Earth a file's pixels are.

use super::crs::{Crs, nearest_turn};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::Rectangle;
use glam::{DAffine2, DVec2, USizeVec2};

/// A chosen limit on the pixels that are read for one layer. They take 4 GiB as f32.
const MAX_READ_PIXELS: usize = 1 << 30;

/// Pixel coordinates are (column, row), and are whole at the centres of pixels.
#[derive(Clone)]
pub(crate) struct Grid {
    pub(super) crs: Crs,
    pub(super) to_map: DAffine2,
    to_pixel: DAffine2,
    /// Columns and rows.
    pub size: USizeVec2,
    /// The longitude and latitude of its middle.
    pub centre: DVec2,
}

/// A rectangle of whole pixels.
#[derive(Clone, Copy)]
pub(crate) struct Window {
    pub start: USizeVec2,
    pub size: USizeVec2,
}

impl Grid {
    pub(super) fn new(crs: Crs, to_map: DAffine2, size: USizeVec2) -> Result<Self> {
        let centre = crs.unproject(to_map.transform_point2((size.as_dvec2() - 1.0) / 2.0))?;
        Ok(Self { crs, to_map, to_pixel: to_map.inverse(), size, centre })
    }

    /// The outer edges of its pixels.
    pub fn edges(&self) -> Rectangle {
        Rectangle { low: DVec2::splat(-0.5), high: self.size.as_dvec2() - 0.5 }
    }

    pub fn lon_lat(&self, pixel: DVec2) -> Result<DVec2> {
        self.crs.unproject(self.to_map.transform_point2(pixel))
    }

    /// The pixel coordinates of a place. Longitude is ambiguous by 360 degrees, so it takes the value
    /// nearest to `near_lon_deg`, after moving that to the file's own range of longitudes. Neighbouring
    /// places then have neighbouring pixels, even across the antimeridian.
    pub fn pixel(&self, lon_lat: DVec2, near_lon_deg: f64) -> Result<DVec2> {
        let lon = nearest_turn(lon_lat.x, nearest_turn(near_lon_deg, self.centre.x));
        Ok(self.to_pixel.transform_point2(self.crs.project(lon_lat.with_x(lon))?))
    }

    /// The pixels that are needed to interpolate within a rectangle of pixel coordinates. There may be none.
    pub fn window(&self, needed: Rectangle) -> Result<Window> {
        let clip = |pixel: DVec2| pixel.as_usizevec2().min(self.size);
        let start = clip(needed.low - 1.0);
        let size = clip(needed.high + 3.0).saturating_sub(start);
        require!(
            size.x.saturating_mul(size.y) <= MAX_READ_PIXELS,
            "the terrain covers {} x {} pixels, and at most {MAX_READ_PIXELS} are read; give a smaller `extent`",
            size.x,
            size.y
        );
        Ok(Window { start, size })
    }
}
