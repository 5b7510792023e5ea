//! The ground that a SICD must cover.

use crate::rfpc::focus::focuser::Focuser;
use crate::rfpc::focus::grid::{Grid, Surface};
use crate::rfpc::model::Rectangle;
use crate::rfpc::survey::sampled_pulses;
use crate::{Error, Result};
use glam::DVec3;
use rayon::prelude::*;

/// The ground's heights are taken at up to so many of a grid's pixels along each side. It is chosen to be quick.
const HEIGHTS: usize = 1024;

/// The places along each side of the box around the ground, which the grid's slight bending cannot slip between.
const SIDE: usize = 9;

/// So many of the strongest point targets are covered at their own heights. It is a choice.
const TARGETS: usize = 256;

/// Points whose images the SICD must hold.
pub struct Cover {
    /// The middle of the ground.
    pub centre: DVec3,
    pub points: Vec<DVec3>,
}

impl Cover {
    /// A grid's ground at all its heights, and the point targets over it.
    pub fn of(focuser: &Focuser, grid: &Grid) -> Result<Self> {
        let pixels = grid.pixels(focuser.task)?;
        let most = if grid.surface() == Surface::Terrain { HEIGHTS } else { 2 };
        let [columns, rows] =
            [pixels.columns, pixels.rows].map(|count| sampled_pulses(count, most).collect::<Vec<_>>());
        let positions = rows.par_iter().flat_map_iter(|&row| {
            let pixels = &pixels;
            columns.iter().filter_map(move |&column| pixels.position(column, row))
        });
        let [low, high] =
            (positions.map(|position| [position; 2]).reduce_with(|a, b| [a[0].min(b[0]), a[1].max(b[1])]))
                .ok_or_else(|| Error::Input("the extent has no ground; give another, or a height".into()))?;
        // An extent may reach almost a pixel beyond its grid. Between two samples, terrain is allowed a slope of 45 degrees.
        let margin_m = grid.spacing_m()
            * match grid.surface() {
                Surface::Terrain => DVec3::splat(pixels.columns.max(pixels.rows).div_ceil(HEIGHTS) as f64),
                Surface::Plane(_) => DVec3::new(1.0, 1.0, 0.0),
            };
        let (low, high) = (low - margin_m, high + margin_m);
        let mut points = Vec::from_iter(
            Rectangle { low: low.truncate(), high: high.truncate() }
                .lattice(SIDE)
                .flat_map(|place| [low.z, high.z].map(|z| place.extend(z))),
        );
        points.extend(focuser.point_targets(grid, TARGETS)?);
        Ok(Self { centre: low.midpoint(high), points })
    }
}
