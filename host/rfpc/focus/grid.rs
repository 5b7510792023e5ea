//! Where an image's pixels are.

use super::pixels::{Layout, Pixels};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{Extent, Ground, Task, is_position};
use glam::{DVec2, DVec3, Vec3};
use std::sync::Arc;

/// A chosen limit on an image that is held in host memory, which is 2 GiB of complex64, and on a side of any grid.
pub(super) const MAX_PIXELS: usize = 1 << 28;
/// A chosen limit on a grid, whose image may go to files a strip at a time: 512 GiB of complex64.
const MAX_GRID_PIXELS: u64 = 1 << 36;

/// What the pixels lie on.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Surface {
    /// The plane with this z, in metres.
    Plane(f64),
    /// The task's terrain. A pixel with no ground is 0.
    Terrain,
}

impl Surface {
    pub(super) fn check(self) -> Result<()> {
        if let Self::Plane(z) = self {
            require!(is_position(DVec3::splat(z)), "the height ({z}) must be finite");
        }
        Ok(())
    }
}

/// Square pixels in rows along x, from the greatest y down, so that north is up.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Grid {
    first: DVec2,
    spacing_m: f64,
    columns: usize,
    rows: usize,
    surface: Surface,
}

impl Grid {
    /// The first pixel is at the least x and the greatest y, and the others follow as far as they fit.
    pub fn new(x_m: [f64; 2], y_m: [f64; 2], spacing_m: f64, surface: Surface) -> Result<Self> {
        let [low, high] = [0, 1].map(|end| DVec2::new(x_m[end], y_m[end]));
        require!(
            low.cmple(high).all() && is_position(low.extend(0.0)) && is_position(high.extend(0.0)),
            "the extent in x ({x_m:?}) and in y ({y_m:?}) must each be finite and ascending"
        );
        require!(spacing_m > 0.0 && spacing_m.is_finite(), "the spacing ({spacing_m}) must be positive");
        surface.check()?;
        let size = ((high - low) / spacing_m + 1e-6).floor() + 1.0;
        require!(
            size.element_product() <= MAX_GRID_PIXELS as f64 && size.max_element() <= MAX_PIXELS as f64,
            "at a spacing of {spacing_m} m the image would be {:.0} x {:.0} pixels, and it may have at most \
             {MAX_GRID_PIXELS}, with {MAX_PIXELS} along a side; give a larger spacing or a smaller extent",
            size.x,
            size.y
        );
        let (columns, rows) = (size.x as usize, size.y as usize);
        Ok(Self { first: DVec2::new(low.x, high.y), spacing_m, columns, rows, surface })
    }

    /// Pixels along x.
    pub fn columns(&self) -> usize {
        self.columns
    }

    /// Pixels along y.
    pub fn rows(&self) -> usize {
        self.rows
    }

    /// The x and y of a pixel.
    #[inline]
    pub fn place(&self, column: usize, row: usize) -> [f64; 2] {
        [self.first.x + column as f64 * self.spacing_m, self.first.y - row as f64 * self.spacing_m]
    }

    /// The x and y of the outermost pixels.
    pub fn extent(&self) -> Extent {
        let ([west, north], [east, south]) = (self.place(0, 0), self.place(self.columns - 1, self.rows - 1));
        Extent::new([west, east], [south, north])
    }

    /// The distance between neighbouring pixels.
    pub fn spacing_m(&self) -> f64 {
        self.spacing_m
    }

    /// What the pixels lie on.
    pub fn surface(&self) -> Surface {
        self.surface
    }

    /// Where the pixels lie in a task's space.
    pub(super) fn pixels<'a>(&self, task: &'a Task) -> Result<Pixels<'a>> {
        Ok(self.sites(task)?.pixels())
    }

    /// The same, with the slope at each.
    pub(super) fn sites<'a>(&self, task: &'a Task) -> Result<Sites<'a>> {
        require!(self.surface != Surface::Terrain || task.has_terrain(), "the task has no terrain");
        Ok(Sites { grid: *self, grounds: task.grounds().collect(), moved: None })
    }
}

/// A pixel's position, and the upward unit normal of its surface there.
#[derive(Clone, Copy)]
pub(super) struct Site {
    pub position: DVec3,
    pub normal: Vec3,
}

/// A grid's pixels on their surface.
#[derive(Clone)]
pub(super) struct Sites<'a> {
    pub grid: Grid,
    grounds: Vec<&'a dyn Ground>,
    /// The x and y of a column and a row, if they are not quite the grid's.
    moved: Option<Arc<dyn Fn(usize, usize) -> DVec2 + Send + Sync>>,
}

impl<'a> Sites<'a> {
    /// The same pixels at another x and y each.
    pub fn moved(self, place: impl Fn(usize, usize) -> DVec2 + Send + Sync + 'static) -> Self {
        Self { moved: Some(Arc::new(place)), ..self }
    }

    pub fn is_moved(&self) -> bool {
        self.moved.is_some()
    }

    /// The x and y of a pixel, which on terrain are map coordinates.
    #[inline]
    pub fn place(&self, column: usize, row: usize) -> DVec2 {
        self.moved.as_ref().map_or_else(|| self.grid.place(column, row).into(), |place| place(column, row))
    }

    /// It is `None` where there is no ground.
    #[inline]
    pub fn site(&self, column: usize, row: usize) -> Option<Site> {
        let place = self.place(column, row);
        let (position, normal) = match self.grid.surface {
            Surface::Plane(z) => (place.extend(z), Vec3::Z),
            Surface::Terrain => self.grounds.iter().find_map(|ground| ground.position_and_normal(place))?,
        };
        Some(Site { position, normal })
    }

    /// The positions of the corners, the middles of the sides and the middle, row by row. With no ground, z is 0.
    pub fn probes(&self) -> [DVec3; 9] {
        std::array::from_fn(|i| {
            let (column, row) = (i % 3 * (self.grid.columns - 1) / 2, i / 3 * (self.grid.rows - 1) / 2);
            self.site(column, row).map_or(self.place(column, row).extend(0.0), |site| site.position)
        })
    }

    pub fn pixels(&self) -> Pixels<'a> {
        let (Grid { first, spacing_m, columns, rows, surface }, sites) = (self.grid, self.clone());
        let layout = match surface {
            Surface::Plane(z) if !self.is_moved() => Layout::Plane {
                first: first.extend(z),
                steps: [DVec3::X, DVec3::NEG_Y].map(|axis| axis * spacing_m),
            },
            Surface::Plane(z) => Layout::of_each(move |column, row| sites.place(column, row).extend(z)),
            Surface::Terrain => Layout::Surface(Box::new(move |first, row, positions| {
                let places =
                    Vec::from_iter((first..first + positions.len()).map(|column| sites.place(column, row)));
                sites.grounds.iter().for_each(|ground| ground.set_positions(&places, positions));
            })),
        };
        Pixels { columns, rows, layout }
    }
}
