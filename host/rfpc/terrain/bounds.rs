//! Finds the box that holds a tile's scatterers, without making them.
//!
//! Over a rectangle, a bilinear function is greatest and least at corners, and so is its slope. The DEM is
//! bilinear between its pixels, and the geodesy between the lattice's nodes. So a tile is cut along those
//! lines, and the corners of its parts give first the heights h, and then the positions D + h u, between
//! which all the others lie. The range of each part of a displacement is found like that of the heights, and the
//! box is then moved and grown by it.

use crate::rfpc::model::{BoundedTile, Rectangle};
use glam::{DVec2, DVec3, IVec2, UVec2};
use gpu::rfpc::terrain::changes::{Changes, Field};
use gpu::rfpc::terrain::facet::Terrain;
use gpu::rfpc::terrain::lattice::Bilinear;
use gpu::rfpc::terrain::raster::{Raster, widen};
use gpu::rfpc::terrain::surface::Surface;
use gpu::rfpc::terrain::tile::Tile;
use multiversion::multiversion;

/// The ground may jump at the border of a pixel beside a void, so it is sampled this fraction of a pixel
/// inside. It is chosen to be more than the rounding of a pixel's coordinates.
const INSET: f64 = 1e-9;

/// A box is grown by this much, which is chosen to cover rounding and the [`INSET`] on any slope.
const MARGIN_M: f64 = 1e-4;

/// East turns by at most 0.04 rad across a square of the lattice, and so bows by less than this between its corners.
const BOW: f64 = 1e-3;

/// The tile with its box, unless it has no ground.
#[multiversion(targets("x86_64+avx2+fma"))]
pub(super) fn bound(
    terrain: &Terrain,
    changes: Option<&Changes>,
    place: UVec2,
    cells: Tile,
) -> Option<BoundedTile> {
    let Terrain { surface, sampling } = terrain;
    let ([low, high], [west_south, east_north]) = (cells.area(sampling.spacing_m), sampling.extent);
    let [low, high] = [low, high].map(|corner| corner.clamp(west_south, east_north));
    let steps_per_m = surface.dimensions.lattice.steps_per_m;
    let along_x = cuts(low.x * steps_per_m, high.x * steps_per_m);
    let corners = cuts(low.y * steps_per_m, high.y * steps_per_m)
        .flat_map(|y| along_x.clone().map(move |x| DVec2::new(x, y) / steps_per_m));

    let relief =
        Relief::within(surface.dem(), Rectangle::around(corners.clone().map(|map| surface.dem_pixel(map))));
    if relief.lowest_m > relief.highest_m {
        return None;
    }
    let pixels = surface.dem_pixels_around(low);
    let [column_rate, row_rate] = [0, 1].map(|i| pixels.at(i, low).1.abs() * steps_per_m);
    let slope = column_rate * relief.steepest.x + row_rate * relief.steepest.y;
    let largest_area_m2 = (sampling.spacing_m.powi(2) * slope.extend(1.0).length()) as f32;

    let (mut low, mut high) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for map in corners.clone() {
        let (datum, up) = surface.vertical(map);
        for position in [datum + up * relief.lowest_m, datum + up * relief.highest_m] {
            (low, high) = (low.min(position), high.max(position));
        }
    }
    let moves = changes.filter(|changes| changes.rules.moves != 0);
    let [least, most] = moves.map_or([DVec3::ZERO; 2], |changes| displacements(surface, changes, corners));
    let stretch_m = ((most - least).truncate().max_element() / 2.0) as f32;
    let (low, high) = (low + least - MARGIN_M, high + most + MARGIN_M);
    Some(BoundedTile { cells, place, low, high, largest_area_m2, stretch_m })
}

/// The corners of a box that holds the displacements of a tile, in the task's coordinates.
fn displacements(
    surface: &Surface,
    changes: &Changes,
    corners: impl Iterator<Item = DVec2> + Clone,
) -> [DVec3; 2] {
    let ranges_m = changes.displacement_m.map(|Field { elsewhere, raster, pixels }| {
        if raster.values.is_empty() {
            return [elsewhere; 2];
        }
        let pixel = |map| surface.dimensions.lattice.square(pixels, map).point(map);
        let Relief { lowest_m, highest_m, has_voids, .. } =
            Relief::within(raster, Rectangle::around(corners.clone().map(pixel)));
        match has_voids || lowest_m > highest_m {
            true => [lowest_m.min(elsewhere), highest_m.max(elsewhere)],
            false => [lowest_m, highest_m],
        }
    });
    let (mut least, mut most) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
    for map in corners {
        let ends =
            changes.axes(surface, map).into_iter().zip(ranges_m).map(|(axis, range)| range.map(|m| axis * m));
        least = least.min(ends.clone().map(|[a, b]| a.min(b)).sum());
        most = most.max(ends.map(|[a, b]| a.max(b)).sum());
    }
    let bow_m = BOW * least.abs().max(most.abs()).length();
    [least - bow_m, most + bow_m]
}

/// Two numbers, and the whole numbers between them.
fn cuts(low: f64, high: f64) -> impl Iterator<Item = f64> + Clone {
    (low.floor() as i64..=high.ceil() as i64).map(move |whole| (whole as f64).clamp(low, high))
}

/// The extremes of a raster's surface over some area.
struct Relief {
    lowest_m: f64,
    highest_m: f64,
    /// The greatest rise or fall per pixel, along the rows and along the columns.
    steepest: DVec2,
    /// Whether the area comes within a pixel of a void, or of the raster's edge.
    has_voids: bool,
}

impl Relief {
    #[inline(always)]
    fn within(dem: Raster, pixels: Rectangle) -> Self {
        let mut relief = Self {
            lowest_m: f64::INFINITY,
            highest_m: f64::NEG_INFINITY,
            steepest: DVec2::ZERO,
            has_voids: false,
        };
        let first = pixels.low.floor().as_ivec2().max(IVec2::NEG_ONE);
        let last = pixels.high.floor().as_ivec2().min(dem.size.as_ivec2() - 1);
        for row in first.y..=last.y {
            for column in first.x..=last.x {
                relief.add_square(dem, IVec2::new(column, row), pixels);
            }
        }
        relief
    }

    /// Takes in what lies within `pixels` of the square between the centres of two by two pixels.
    #[inline(always)]
    fn add_square(&mut self, dem: Raster, first: IVec2, pixels: Rectangle) {
        let (corner, heights) = (first.as_dvec2(), widen(dem.corners(dem.index(first, 1))));
        let part =
            |low: DVec2, high: DVec2| Rectangle { low: low.max(pixels.low), high: high.min(pixels.high) };
        if !heights.iter().any(|height| height.is_nan()) {
            let surface = Bilinear::through(heights);
            for point in part(corner, corner + 1.0).corners() {
                self.add(surface.at(point - corner));
            }
            return;
        }
        self.has_voids = true;
        // Beside a void, each pixel's quarter of the square has a surface of its own.
        for offset in [IVec2::ZERO, IVec2::X, IVec2::Y, IVec2::ONE] {
            let low = corner + 0.5 * offset.as_dvec2();
            let quarter = part(low + INSET, low + (0.5 - INSET));
            if !dem.get(first + offset).is_nan() && quarter.low.cmple(quarter.high).all() {
                quarter.corners().into_iter().for_each(|point| self.add(dem.bilinear(point)));
            }
        }
    }

    #[inline(always)]
    fn add(&mut self, (height_m, slope): (f64, DVec2)) {
        (self.lowest_m, self.highest_m) = (self.lowest_m.min(height_m), self.highest_m.max(height_m));
        self.steepest = self.steepest.max(slope.abs());
    }
}

#[cfg(test)]
mod tests {
    use super::super::{rubble, shaken_rubble};
    use super::*;
    use gpu::rfpc::terrain::tile::SLOTS;

    #[test]
    fn boxes_hold_displaced_scatterers() {
        for (spacing_m, pixel_m, east_m) in [(0.1, 30.0, 0.0), (1.0, 4.0, 3e5), (9.0, 9.0, -9e5)] {
            let source = shaken_rubble(spacing_m, pixel_m, east_m).unwrap();
            let tiled = source.tiled().unwrap();
            for tile in tiled.tiles {
                let (mut least, mut most) = (DVec3::INFINITY, DVec3::NEG_INFINITY);
                for (cell, _) in (0..SLOTS as u32).filter_map(|slot| tile.cells.cell(slot)) {
                    let Some((moved, still)) = tiled.facet(cell).zip(tiled.terrain.facet(cell)) else {
                        continue;
                    };
                    assert!(moved.position == moved.position.clamp(tile.low, tile.high), "{tile:?}");
                    let displacement = moved.position - still.position;
                    (least, most) = (least.min(displacement), most.max(displacement));
                }
                let stretch_m = (most - least).truncate().max_element() / 2.0;
                assert!(
                    most.z > pixel_m && stretch_m <= f64::from(tile.stretch_m),
                    "{tile:?}: {least} to {most}"
                );
            }
        }
    }

    #[test]
    fn boxes_hold_their_scatterers_and_little_more() {
        // From a tile within a pixel to a tile across squares of the lattice, near the origin and far from it.
        for (spacing_m, pixel_m, east_m) in [(0.1, 30.0, 0.0), (1.0, 4.0, 3e5), (9.0, 9.0, -9e5)] {
            let source = rubble(spacing_m, pixel_m, east_m).unwrap();
            let (tiled, mut count) = (source.tiled().unwrap(), 0);
            for tile in tiled.tiles {
                let cells = (0..SLOTS as u32).filter_map(|slot| tile.cells.cell(slot));
                let facets: Vec<_> = cells.filter_map(|(cell, _)| tiled.terrain.facet(cell)).collect();
                let (mut low, mut high, mut largest_m2) = (DVec3::INFINITY, DVec3::NEG_INFINITY, 0f64);
                for facet in &facets {
                    (low, high) = (low.min(facet.position), high.max(facet.position));
                    largest_m2 = largest_m2.max(facet.area_m2);
                }
                count += facets.len();
                let holds = tile.low.cmple(low).all() && high.cmple(tile.high).all();
                // A box covers its tile's voids too.
                let is_much_void = facets.len() < tile.cells.cell_count() as usize * 3 / 4;
                let is_tight = tile.low.distance(tile.high) < 1.2 * low.distance(high);
                assert!(holds && (is_tight || is_much_void), "{tile:?}: {low} to {high}");
                let excess = f64::from(tile.largest_area_m2) / largest_m2;
                assert!((0.98..2.0).contains(&excess), "{tile:?}: {largest_m2}");
            }
            // The tiles that were left out have no scatterers.
            let cells = (0..300 * 200).map(|i| tiled.tiles[0].cells.corner + IVec2::new(i % 300, i / 300));
            assert_eq!(cells.filter_map(|cell| tiled.terrain.facet(cell)).count(), count);
        }
    }
}
