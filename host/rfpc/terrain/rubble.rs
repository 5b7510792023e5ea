//! A small terrain that needs no files, for checks of the code that makes scatterers and shadows.

use super::chart;
use super::raster::Raster;
use super::sample::CENTRE;
use super::scatterers::Scatterers;
use super::settings::Terrain;
use super::surface::{Layer, PlacedDem, Places};
use crate::Result;
use crate::rfpc::earth::Frame;
use crate::rfpc::model::{Rectangle, Source};
use glam::{DVec2, USizeVec2};
use gpu::random;
use std::sync::Arc;

/// 300 by 200 cells of class 1, from `east_m` on, so that some tiles are partial and some have two fans. The
/// DEM has random heights, steep enough to cast shadows from orbit, and one pixel in 16 is void.
pub(crate) fn rubble(spacing_m: f64, pixel_m: f64, east_m: f64) -> Result<Arc<dyn Source>> {
    let low = DVec2::X * east_m;
    let (frame, extent) =
        (Frame::new(CENTRE), Rectangle { low, high: low + DVec2::new(300.0, 200.0) * spacing_m });
    let places = Places::covering(&frame, extent)?;
    let nodes = chart::nodes(&places.lattice);
    let pixels: Vec<_> = nodes.iter().map(|&map| ((map - low) / pixel_m).into()).collect();

    let size = (extent.size() / pixel_m).as_usizevec2() + 1;
    let height_m = |i: usize| {
        let [height] = random::uniform(random::bits(2, [i as u64, 0]));
        if i % 16 == 15 { f32::NAN } else { (3.0 * pixel_m * height) as f32 }
    };
    let raster =
        Raster { start: USizeVec2::ZERO, size, values: (0..size.x * size.y).map(height_m).collect() };
    let dem = PlacedDem::new(places, Layer { raster, pixels }, Layer::default(), &vec![0.0; nodes.len()])?;
    Ok(Arc::new(Scatterers::new(&Terrain::new("", spacing_m), dem, pixel_m, extent, vec![1], Some(1))?))
}
