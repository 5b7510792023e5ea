//! Changes a scatterer for a repeat pass or a polarisation: it moves it, and multiplies its amplitude by the factor
//! of [`speckle`](super::speckle).
//!
//! A displacement is along the scatterer's own east, north and up. With u the vertical and k the Earth's axis,
//!
//! ```text
//! east = unit(k x u)      north = u x east
//! ```
//!
//! The scatterer keeps its normal and its [`Site`](super::facet::Site), and so its shadows.

use super::facet::{dot, Facet};
use super::lattice::Lattice;
use super::raster::Raster;
use super::speckle::{gain_and_turns, Copolar, Speckle};
use super::surface::Surface;
use super::{greater, lesser};
use crate::random;
use crate::rfpc::array::CardArray;
use bytemuck::{Pod, Zeroable};
use core::slice::from_raw_parts;
use glam::{DVec2, DVec3, IVec2, UVec2};

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// A quantity that has a value all over the ground.
#[derive(Clone, Copy)]
pub struct Field<'a> {
    /// Its value wherever the raster has none.
    pub elsewhere: f64,
    /// A file's values. It is empty for a quantity that is the same everywhere.
    pub raster: Raster<'a>,
    /// The raster's pixel coordinates at each node of the lattice.
    pub pixels: &'a [[f64; 2]],
}

impl Field<'_> {
    /// The value at some map coordinates.
    #[inline(always)]
    fn at(&self, lattice: &Lattice, map: DVec2) -> f64 {
        if self.raster.values.is_empty() {
            return self.elsewhere;
        }
        let value = self.raster.bilinear(lattice.square(self.pixels, map).point(map)).0;
        if value.is_nan() {
            self.elsewhere
        } else {
            value
        }
    }
}

/// The part of [`Changes`] that has no arrays.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Rules {
    /// The direction of the Earth's axis, in the task's coordinates.
    pub pole: DVec3,
    /// The seeds of [`Speckle::lasting`] and [`Speckle::passing`].
    pub seeds: [u64; 2],
    /// 0 if nothing is displaced.
    pub moves: u32,
    /// 0 if every factor is 1.
    pub rescales: u32,
    /// As [`Speckle::factor`] takes it.
    pub polarisation: u32,
    /// That of [`Physics`](crate::rfpc::pair::Physics).
    pub squared: u32,
}

/// All that makes a terrain's scatterers differ from those of its DEM and its seed alone.
#[derive(Clone, Copy)]
pub struct Changes<'a> {
    /// What is done.
    pub rules: Rules,
    /// East, north and up.
    pub displacement_m: [Field<'a>; 3],
    /// From 0 to 1.
    pub coherence: Field<'a>,
    /// By the rank of the class. Only VV needs them.
    pub copolars: &'a [Copolar],
}

impl Changes<'_> {
    /// The facet of a cell, as this pass and this polarisation have it.
    #[inline(always)]
    pub fn apply(&self, surface: &Surface, cell: IVec2, mut facet: Facet) -> Facet {
        let Rules { seeds: [lasting, passing], moves, rescales, polarisation, squared, .. } = self.rules;
        let (lattice, map) = (&surface.dimensions.lattice, facet.site.map);
        if moves != 0 {
            let [east, north, up] = &self.displacement_m;
            let [east_m, north_m, up_m] =
                [east.at(lattice, map), north.at(lattice, map), up.at(lattice, map)];
            let [east, north, up] = self.axes(surface, map);
            facet.position += east * east_m + north * north_m + up * up_m;
        }
        if rescales != 0 {
            let cell = [cell.x as u64, cell.y as u64];
            let speckle = Speckle {
                // A raster's slope runs on to the edges of its outer pixels, and may leave the range there.
                coherence: lesser(greater(self.coherence.at(lattice, map), 0.0), 1.0),
                lasting: random::bits(lasting, cell),
                passing: random::bits(passing, cell),
            };
            let factor = speckle.factor(polarisation, || self.copolars[facet.class as usize]);
            let (gain, turns) = gain_and_turns(factor, squared);
            (facet.area_m2, facet.phase_turns) = (facet.area_m2 * gain, facet.phase_turns + turns);
        }
        facet
    }

    /// East, north and up at some map coordinates.
    #[inline(always)]
    pub fn axes(&self, surface: &Surface, map: DVec2) -> [DVec3; 3] {
        let up = surface.vertical(map).1;
        let east = self.rules.pole.cross(up);
        let east = east * (1.0 / dot(east, east).sqrt());
        [east, up.cross(east), up]
    }
}

/// A [`Field`] in a card's memory.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)] // The fields are those of `Field` and its raster.
pub struct CardField {
    pub elsewhere: f64,
    pub size: UVec2,
    pub values: CardArray<f32>,
    pub pixels: CardArray<[f64; 2]>,
}

impl CardField {
    #[inline(always)]
    unsafe fn get(&self) -> Field<'_> {
        Field {
            elsewhere: self.elsewhere,
            raster: Raster { size: self.size, values: from_raw_parts(self.values.start, self.values.len) },
            pixels: from_raw_parts(self.pixels.start, self.pixels.len),
        }
    }
}

/// [`Changes`] in a card's memory, as a kernel's parameter.
#[derive(Clone, Copy)]
#[repr(C)]
#[allow(missing_docs)] // The fields are those of `Changes`.
pub struct CardChanges {
    pub rules: Rules,
    pub displacement_m: [CardField; 3],
    pub coherence: CardField,
    pub copolars: CardArray<Copolar>,
}

impl CardChanges {
    /// The changes that this points to.
    ///
    /// # Safety
    /// Call it on the card, while the arrays live there unchanged. No address is null.
    #[inline(always)]
    pub unsafe fn get(&self) -> Changes<'_> {
        let [east, north, up] = &self.displacement_m;
        Changes {
            rules: self.rules,
            displacement_m: [east.get(), north.get(), up.get()],
            coherence: self.coherence.get(),
            copolars: from_raw_parts(self.copolars.start, self.copolars.len),
        }
    }
}
