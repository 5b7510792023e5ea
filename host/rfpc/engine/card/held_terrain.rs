//! A terrain's arrays in a card's memory, and the parameters by which its kernels find them.

use crate::Result;
use crate::cuda::{Addresses, Stream, WithViews};
use crate::rfpc::held::HeldArray;
use crate::rfpc::model::Tiled;
use glam::UVec2;
use gpu::rfpc::terrain::changes::{CardChanges, CardField, Changes, Field, Rules};
use gpu::rfpc::terrain::raster::Level;
use gpu::rfpc::terrain::speckle::Copolar;
use gpu::rfpc::terrain::surface::{CardSurface, Dimensions};

/// A copy of a terrain's surface in the card's memory, and of what changes its scatterers.
pub struct HeldSurface {
    dimensions: Dimensions,
    verticals: HeldArray<[f64; 6]>,
    heights: HeldArray<f32>,
    dem_pixels: HeldArray<[f64; 2]>,
    summits: HeldArray<f32>,
    levels: HeldArray<Level>,
    classes: HeldArray<f32>,
    class_pixels: HeldArray<[f64; 2]>,
    pub changes: Option<HeldChanges>,
}

impl HeldSurface {
    pub fn new(stream: &Stream, tiled: &Tiled) -> Result<Self> {
        let surface = &tiled.terrain.surface;
        Ok(Self {
            dimensions: surface.dimensions,
            verticals: HeldArray::new(stream, surface.verticals)?,
            heights: HeldArray::new(stream, surface.heights)?,
            dem_pixels: HeldArray::new(stream, surface.dem_pixels)?,
            summits: HeldArray::new(stream, surface.summits)?,
            levels: HeldArray::new(stream, surface.levels)?,
            classes: HeldArray::new(stream, surface.classes)?,
            class_pixels: HeldArray::new(stream, surface.class_pixels)?,
            changes: tiled.changes.map(|changes| HeldChanges::new(stream, changes)).transpose()?,
        })
    }

    pub fn parameter<'a>(&'a self, stream: &'a Stream) -> WithViews<'a, CardSurface> {
        WithViews::new(stream.device(), |addresses| CardSurface {
            dimensions: self.dimensions,
            verticals: self.verticals.parameter(addresses),
            heights: self.heights.parameter(addresses),
            dem_pixels: self.dem_pixels.parameter(addresses),
            summits: self.summits.parameter(addresses),
            levels: self.levels.parameter(addresses),
            classes: self.classes.parameter(addresses),
            class_pixels: self.class_pixels.parameter(addresses),
        })
    }
}

/// A copy of [`Changes`] in the card's memory.
pub struct HeldChanges {
    rules: Rules,
    displacement_m: [HeldField; 3],
    coherence: HeldField,
    copolars: HeldArray<Copolar>,
}

impl HeldChanges {
    fn new(stream: &Stream, Changes { rules, displacement_m, coherence, copolars }: Changes) -> Result<Self> {
        let [east, north, up] = displacement_m.map(|field| HeldField::new(stream, field));
        Ok(Self {
            rules,
            displacement_m: [east?, north?, up?],
            coherence: HeldField::new(stream, coherence)?,
            copolars: HeldArray::new(stream, copolars)?,
        })
    }

    pub fn parameter<'a>(&'a self, stream: &'a Stream) -> WithViews<'a, CardChanges> {
        WithViews::new(stream.device(), |addresses| CardChanges {
            rules: self.rules,
            displacement_m: self.displacement_m.each_ref().map(|field| field.parameter(addresses)),
            coherence: self.coherence.parameter(addresses),
            copolars: self.copolars.parameter(addresses),
        })
    }
}

/// A copy of a [`Field`] in the card's memory.
struct HeldField {
    elsewhere: f64,
    size: UVec2,
    values: HeldArray<f32>,
    pixels: HeldArray<[f64; 2]>,
}

impl HeldField {
    fn new(stream: &Stream, Field { elsewhere, raster, pixels }: Field) -> Result<Self> {
        let (values, pixels) = (HeldArray::new(stream, raster.values)?, HeldArray::new(stream, pixels)?);
        Ok(Self { elsewhere, size: raster.size, values, pixels })
    }

    fn parameter<'a>(&'a self, addresses: &Addresses<'a>) -> CardField {
        let (values, pixels) = (self.values.parameter(addresses), self.pixels.parameter(addresses));
        CardField { elsewhere: self.elsewhere, size: self.size, values, pixels }
    }
}
