//! Where an image's pixels are.

use super::pixels::{Layout, Pixels};
use crate::Result;
use crate::error::require;
use crate::rfpc::model::{Extent, Task, is_position};
use glam::{DVec2, DVec3};

/// A chosen limit on an image, which is held in host memory: 2 GiB of complex64.
pub(super) const MAX_PIXELS: usize = 1 << 28;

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
            size.element_product() <= MAX_PIXELS as f64,
            "at a spacing of {spacing_m} m the image would be {:.0} x {:.0} pixels, and it may have at most \
             {MAX_PIXELS}; give a larger spacing or a smaller extent",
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
        let (grid, grounds) = (*self, Vec::from_iter(task.grounds()));
        let layout = match self.surface {
            Surface::Plane(z) => Layout::Plane {
                first: self.first.extend(z),
                steps: [DVec3::X, DVec3::NEG_Y].map(|axis| axis * self.spacing_m),
            },
            Surface::Terrain => {
                require!(task.has_terrain(), "the task has no terrain");
                Layout::Surface(Box::new(move |column, row| {
                    grounds.iter().find_map(|ground| ground.position(grid.place(column, row).into()))
                }))
            }
        };
        Ok(Pixels { columns: self.columns, rows: self.rows, layout })
    }
}
