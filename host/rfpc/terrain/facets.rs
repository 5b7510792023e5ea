//! Finds a tile's facets on the CPU, with the same bits as `Terrain::facet` gives one at a time.
//!
//! One facet is a long chain of steps that each wait for the last. So each step is taken for a square of cells
//! together, in a loop that vectorises.

use crate::rfpc::model::Tiled;
use glam::{DVec2, DVec3, IVec2, UVec2};
use gpu::rfpc::terrain::changes::Changes;
use gpu::rfpc::terrain::facet::{Facet, Site, Terrain, dot};
use gpu::rfpc::terrain::lattice::Bilinear;
use gpu::rfpc::terrain::raster::{Raster, split, widen};
use gpu::rfpc::terrain::tile::{SLOTS, Tile};
use multiversion::multiversion;
use std::ops::Range;

/// The side of those squares. It is tuned: a larger one more often lies across two squares of the lattice.
const SIDE: u32 = 8;
const LANES: usize = (SIDE * SIDE) as usize;
type Lanes = [f64; LANES];

/// The facets of [`LANES`] consecutive slots, whatever their classes are.
struct Facets {
    map: [Lanes; 2],
    phase_turns: Lanes,
    /// NaN for a facet that takes more work: beside a void, or in another square of the lattice than most.
    height_m: Lanes,
    position: [Lanes; 3],
    normal: [Lanes; 3],
    area_m2: Lanes,
}

/// Gives `visit` the slot, the number and the facet of each cell that has one, among those with these numbers
/// in a tile. The slots ascend.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
pub(crate) fn for_each_facet(
    terrain: &Terrain,
    tile: &Tile,
    numbers: Range<u32>,
    mut visit: impl FnMut(usize, u32, &Facet),
) {
    let zeros = [0.0; LANES];
    let mut facets = Facets {
        map: [zeros; 2],
        phase_turns: zeros,
        height_m: zeros,
        position: [zeros; 3],
        normal: [zeros; 3],
        area_m2: zeros,
    };
    let offsets: [UVec2; LANES] = std::array::from_fn(|lane| Tile::offset(lane as u32));
    for first in (0..SLOTS).step_by(LANES) {
        let Some((corner, least)) = tile.cell(first as u32) else { continue };
        if least >= numbers.end || least + SIDE * tile.size.x <= numbers.start {
            continue;
        }
        find(terrain, corner, &offsets, &mut facets);
        let Facets { map, phase_turns, height_m, position, normal, area_m2 } = &facets;
        let room = tile.size - Tile::offset(first as u32);
        for (lane, offset) in offsets.iter().enumerate() {
            let number = least + offset.y * tile.size.x + offset.x;
            if offset.x >= room.x || offset.y >= room.y || !numbers.contains(&number) {
                continue;
            }
            let (map, height_m) = (DVec2::new(map[0][lane], map[1][lane]), height_m[lane]);
            if height_m.is_nan() {
                if let Some(facet) = terrain.facet(corner + offset.as_ivec2()) {
                    visit(first + lane, number, &facet);
                }
            } else if let Some(class) = terrain.class(map) {
                let vector = |[x, y, z]: &[Lanes; 3]| DVec3::new(x[lane], y[lane], z[lane]);
                let (position, normal) = (vector(position), vector(normal));
                let facet = Facet {
                    position,
                    normal,
                    area_m2: area_m2[lane],
                    phase_turns: phase_turns[lane],
                    class,
                    site: Site { map, height_m, offset_m: dot(normal, position) },
                };
                visit(first + lane, number, &facet);
            }
        }
    }
}

/// The same, with the facets as the terrain's pass and polarisation have them.
pub(crate) fn for_each_changed_facet(
    Tiled { terrain, changes, .. }: &Tiled,
    tile: &Tile,
    numbers: Range<u32>,
    mut visit: impl FnMut(usize, u32, &Facet),
) {
    let Some(changes) = changes else { return for_each_facet(terrain, tile, numbers, visit) };
    for_each_facet(terrain, tile, numbers, |slot, number, facet| {
        let cell = tile.corner + Tile::offset(slot as u32).as_ivec2();
        visit(slot, number, &changed(terrain, changes, cell, facet))
    })
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn changed(terrain: &Terrain, changes: &Changes, cell: IVec2, facet: &Facet) -> Facet {
    changes.apply(&terrain.surface, cell, *facet)
}

/// Finds the facets of the cells at these offsets from a corner.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn find(terrain: &Terrain, corner: IVec2, offsets: &[UVec2; LANES], facets: &mut Facets) {
    let Facets { map: [x, y], phase_turns, height_m, position, normal, area_m2 } = facets;
    let middle = (corner.as_dvec2() + f64::from(SIDE / 2)) * terrain.sampling.spacing_m;
    let (geodesy, dem) = (terrain.surface.geodesy_around(middle), terrain.surface.dem());
    let (mut indices, mut fractions) = ([0; LANES], [[0.0; LANES]; 2]);
    for lane in 0..LANES {
        let (map, turns) = terrain.draw(corner.wrapping_add(offsets[lane].as_ivec2()));
        let (pixel, fraction) = split(geodesy.dem_pixels.point(map));
        let index = dem.index(pixel, 1);
        indices[lane] = if geodesy.dem_pixels.contains(map) { index } else { Raster::OUTSIDE };
        (x[lane], y[lane], phase_turns[lane]) = (map.x, map.y, turns);
        [fractions[0][lane], fractions[1][lane]] = fraction.into();
    }
    let mut corners = [[[0.0; 2]; LANES]; 2];
    for (lane, &index) in indices.iter().enumerate() {
        [corners[0][lane], corners[1][lane]] = dem.corners(index);
    }
    for lane in 0..LANES {
        let (map, fraction) =
            (DVec2::new(x[lane], y[lane]), DVec2::new(fractions[0][lane], fractions[1][lane]));
        let (height, slope) = Bilinear::through(widen([corners[0][lane], corners[1][lane]])).at(fraction);
        let facet = terrain.facet_on(geodesy.ground(map, height, slope), map, 0.0, 0);
        [position[0][lane], position[1][lane], position[2][lane]] = facet.position.into();
        [normal[0][lane], normal[1][lane], normal[2][lane]] = facet.normal.into();
        (height_m[lane], area_m2[lane]) = (height, facet.area_m2);
    }
}

#[cfg(test)]
mod tests {
    use super::super::rubble;
    use super::*;

    #[test]
    fn facets_have_the_same_bits_together_as_alone() {
        let source = rubble(3.0, 5.0, 1e5).unwrap();
        let tiled = source.tiled().unwrap();
        let bits = |slot: usize, number: u32, facet: &Facet| {
            let scatterer = facet.scatterer(1, &[1.0; 2]);
            (slot, number, [bytemuck::bytes_of(&scatterer), bytemuck::bytes_of(&facet.site)].concat())
        };
        for (tile, fan) in tiled.tiles.iter().flat_map(|tile| [0, 1].map(|fan| (tile.cells, fan))) {
            let mut together = Vec::new();
            for_each_facet(&tiled.terrain, &tile, tile.fan(fan), |slot, number, facet| {
                together.push(bits(slot, number, facet))
            });
            let alone = (0..SLOTS).filter_map(|slot| {
                let (cell, number) =
                    tile.cell(slot as u32).filter(|(_, number)| tile.fan(fan).contains(number))?;
                Some(bits(slot, number, &tiled.terrain.facet(cell)?))
            });
            assert!(alone.eq(together), "{tile:?}");
        }
    }
}
