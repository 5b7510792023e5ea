//! The ground: a DEM placed on the ellipsoid, in the task's coordinates.
//!
//! At the map coordinates (x, y), let h be the DEM's height, D the position of its zero height (on the
//! geoid if one is given, and otherwise on the ellipsoid), and u the unit vertical. The position P of the
//! ground and its normal N are
//!
//! ```text
//! P     = D + h u
//! dP/dx = dD/dx + h du/dx + u dh/dx, and likewise along y
//! N     = cross(dP/dx, dP/dy)
//! ```
//!
//! As for any parametric surface, the length of N is the true area over a unit area of the map. D, u and
//! the DEM's pixel coordinates are interpolated from the nodes of a lattice, and h from the DEM's pixels.

use super::lattice::{Lattice, Square};
use super::raster::{Level, Raster, Summits};
use super::{greater, lesser};
use crate::rfpc::array::CardArray;
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use glam::{DVec2, DVec3, UVec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// The sizes of a [`Surface`].
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Dimensions {
    /// The nodes at which the geodesy was done.
    pub lattice: Lattice,
    /// The DEM's columns and rows.
    pub dem: UVec2,
    /// Those of the land cover, or zeros if there is none.
    pub land_cover: UVec2,
    /// The highest of the DEM's pixels.
    pub highest_m: f64,
    /// The diagonal of the lattice, which no distance on the map between two points of the ground exceeds.
    pub diagonal_m: f64,
}

/// A DEM and its land cover, with all that is needed to place them in the task's coordinates.
#[derive(Clone, Copy)]
pub struct Surface<'a> {
    /// The sizes of the arrays.
    pub dimensions: Dimensions,
    /// D and then u, at each node.
    pub verticals: &'a [[f64; 6]],
    /// The DEM's values, as in [`Raster`].
    pub heights: &'a [f32],
    /// The DEM's pixel coordinates at each node.
    pub dem_pixels: &'a [[f64; 2]],
    /// The values of the DEM's [`Summits`].
    pub summits: &'a [f32],
    /// Their levels.
    pub levels: &'a [Level],
    /// The land cover's values. Each is the rank of its class, which counts the task's classes from 0.
    pub classes: &'a [f32],
    /// The land cover's pixel coordinates at each node.
    pub class_pixels: &'a [[f64; 2]],
}

/// A point of the ground.
#[derive(Clone, Copy)]
pub struct GroundPoint {
    /// In the task's coordinates.
    pub position: DVec3,
    /// The upward normal. Its length is the true area over a square metre of the map.
    pub normal: DVec3,
    /// The DEM's own height, without the geoid's.
    pub height_m: f64,
}

/// What is interpolated from the nodes, over one square of the lattice.
#[derive(Clone, Copy)]
pub struct Geodesy {
    /// The DEM's pixel coordinates.
    pub dem_pixels: Square<2>,
    verticals: Square<6>,
}

impl Geodesy {
    /// The module's formula, at a place where the DEM has this height and this slope per pixel.
    #[inline(always)]
    pub fn ground(&self, map: DVec2, height_m: f64, slope: DVec2) -> GroundPoint {
        let Self { dem_pixels, verticals } = self;
        // These derivatives are per step of the lattice.
        let rise = dem_pixels.at(0, map).1 * slope.x + dem_pixels.at(1, map).1 * slope.y;
        let (mut position, mut east, mut north) = ([0.0; 3], [0.0; 3], [0.0; 3]);
        for i in 0..3 {
            let ((datum, datum_rate), (up, up_rate)) = (verticals.at(i, map), verticals.at(3 + i, map));
            position[i] = up.mul_add(height_m, datum);
            east[i] = up.mul_add(rise.x, up_rate.x.mul_add(height_m, datum_rate.x));
            north[i] = up.mul_add(rise.y, up_rate.y.mul_add(height_m, datum_rate.y));
        }
        let normal = DVec3::from(east).cross(north.into()) * (verticals.steps_per_m * verticals.steps_per_m);
        GroundPoint { position: position.into(), normal, height_m }
    }
}

impl<'a> Surface<'a> {
    /// The DEM's pixels.
    #[inline(always)]
    pub fn dem(&self) -> Raster<'a> {
        Raster { size: self.dimensions.dem, values: self.heights }
    }

    /// The DEM's pixel coordinates, over the square of the lattice that holds a place.
    #[inline(always)]
    pub fn dem_pixels_around(&self, map: DVec2) -> Square<2> {
        self.dimensions.lattice.square(self.dem_pixels, map)
    }

    /// The DEM's pixel coordinates at a place.
    #[inline(always)]
    pub fn dem_pixel(&self, map: DVec2) -> DVec2 {
        self.dem_pixels_around(map).point(map)
    }

    /// The geodesy over the square of the lattice that holds a place.
    #[inline(always)]
    pub fn geodesy_around(&self, map: DVec2) -> Geodesy {
        let lattice = &self.dimensions.lattice;
        Geodesy { dem_pixels: self.dem_pixels_around(map), verticals: lattice.square(self.verticals, map) }
    }

    /// The ground at a place, or `None` in a void.
    #[inline(always)]
    pub fn ground(&self, map: DVec2) -> Option<GroundPoint> {
        let (height_m, slope) = self.dem().bilinear(self.dem_pixel(map));
        if height_m.is_nan() {
            return None;
        }
        Some(self.geodesy_around(map).ground(map, height_m, slope))
    }

    /// D and u.
    #[inline(always)]
    pub fn vertical(&self, map: DVec2) -> (DVec3, DVec3) {
        let square = self.dimensions.lattice.square(self.verticals, map);
        let mut values = [0.0; 6];
        for i in 0..6 {
            values[i] = square.at(i, map).0;
        }
        (DVec3::from_slice(&values), DVec3::from_slice(&values[3..]))
    }

    /// The rank of the land cover's class at a place, if it has one there.
    #[inline(always)]
    pub fn class(&self, map: DVec2) -> Option<u32> {
        if self.classes.is_empty() {
            return None;
        }
        let pixel = self.dimensions.lattice.square(self.class_pixels, map).point(map);
        let rank = Raster { size: self.dimensions.land_cover, values: self.classes }.nearest(pixel);
        (!rank.is_nan()).then_some(rank as u32)
    }

    /// An upper bound on the DEM's pixels in the box around these places, or NaN if there is certainly no
    /// ground there.
    #[inline(always)]
    pub fn highest_m<const N: usize>(&self, places: [DVec2; N]) -> f64 {
        let [mut low, mut high] = [self.dem_pixel(places[0]); 2];
        for i in 1..N {
            let pixel = self.dem_pixel(places[i]);
            low = DVec2::new(lesser(pixel.x, low.x), lesser(pixel.y, low.y));
            high = DVec2::new(greater(pixel.x, high.x), greater(pixel.y, high.y));
        }
        // One pixel more covers the interpolation. The 1% is a chosen margin for lines that are straight on
        // the map and bow a little among the pixels.
        let margin = 1.0 + 0.01 * greater(high.x - low.x, high.y - low.y);
        let summits = Summits { size: self.dimensions.dem, levels: self.levels, values: self.summits };
        summits.above(low - margin, high + margin).into()
    }
}

/// A [`Surface`] in a card's memory, as a kernel's parameter.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)] // The fields are those of `Surface`.
pub struct CardSurface {
    pub dimensions: Dimensions,
    pub verticals: CardArray<[f64; 6]>,
    pub heights: CardArray<f32>,
    pub dem_pixels: CardArray<[f64; 2]>,
    pub summits: CardArray<f32>,
    pub levels: CardArray<Level>,
    pub classes: CardArray<f32>,
    pub class_pixels: CardArray<[f64; 2]>,
}

impl CardSurface {
    /// The surface that this points to.
    ///
    /// # Safety
    /// Call it on the card, while the arrays live there unchanged. No address is null.
    #[inline(always)]
    pub unsafe fn get(&self) -> Surface<'_> {
        Surface {
            dimensions: self.dimensions,
            verticals: from_raw_parts(self.verticals.start, self.verticals.len),
            heights: from_raw_parts(self.heights.start, self.heights.len),
            dem_pixels: from_raw_parts(self.dem_pixels.start, self.dem_pixels.len),
            summits: from_raw_parts(self.summits.start, self.summits.len),
            levels: from_raw_parts(self.levels.start, self.levels.len),
            classes: from_raw_parts(self.classes.start, self.classes.len),
            class_pixels: from_raw_parts(self.class_pixels.start, self.class_pixels.len),
        }
    }
}
