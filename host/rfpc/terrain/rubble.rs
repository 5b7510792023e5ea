//! A small terrain that needs no files, for checks of the code that makes scatterers and shadows.

use super::chart;
use super::raster::Raster;
use super::repeat::{PlacedField, RepeatPass};
use super::scatterers::Scatterers;
use super::settings::Terrain;
use super::surface::{Layer, PlacedDem, Places};
use crate::Result;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{Amplitude, Rectangle, Source};
use crate::rfpc::starter::CENTRE;
use glam::{DVec2, USizeVec2};
use gpu::random;
use std::sync::Arc;

/// 300 by 200 cells of class 1, from `east_m` on, so that some tiles are partial and some have two fans. The
/// DEM has random heights, steep enough to cast shadows from orbit, and one pixel in 16 is void. It is for a task
/// with the field law.
pub(crate) fn rubble(spacing_m: f64, pixel_m: f64, east_m: f64) -> Result<Arc<dyn Source>> {
    make(spacing_m, pixel_m, east_m, false)
}

/// The same in a repeat pass. Its displacement, of several pixels, and its coherence are as random as its heights.
pub(crate) fn shaken_rubble(spacing_m: f64, pixel_m: f64, east_m: f64) -> Result<Arc<dyn Source>> {
    make(spacing_m, pixel_m, east_m, true)
}

fn make(spacing_m: f64, pixel_m: f64, east_m: f64, is_shaken: bool) -> Result<Arc<dyn Source>> {
    let low = DVec2::X * east_m;
    let (frame, extent) =
        (Frame::new(CENTRE), Rectangle { low, high: low + DVec2::new(300.0, 200.0) * spacing_m });
    let places = Places::covering(&frame, extent)?;
    let nodes = chart::nodes(&places.lattice);
    let size = (extent.size() / pixel_m).as_usizevec2() + 1;
    let layer = |seed: u64, [least, most]: [f64; 2]| {
        let value = |i: usize| {
            let [share] = random::uniform(random::bits(seed, [i as u64, 0]));
            if i % 16 == 15 { f32::NAN } else { (least + (most - least) * share) as f32 }
        };
        let raster =
            Raster { start: USizeVec2::ZERO, size, values: (0..size.x * size.y).map(value).collect() };
        Layer { raster, pixels: nodes.iter().map(|&map| ((map - low) / pixel_m).into()).collect() }
    };
    let field = |seed, range, elsewhere| match is_shaken {
        true => PlacedField { elsewhere, layer: layer(seed, range) },
        false => PlacedField::uniform(elsewhere),
    };

    let settings = Terrain::new("", spacing_m);
    let displacement_m = [3, 4, 5].map(|seed| field(seed, [4.0 * pixel_m, 5.0 * pixel_m], 0.0));
    let pass =
        RepeatPass::new(&settings, &places, Amplitude::Field, displacement_m, field(6, [0.0, 1.0], 1.0));
    let heights = layer(2, [0.0, 3.0 * pixel_m]);
    let dem = PlacedDem::new(places, heights, Layer::default(), &vec![0.0; nodes.len()])?;
    Ok(Arc::new(Scatterers::new(&settings, dem, pass, pixel_m, extent, vec![1], Some(1))?))
}
