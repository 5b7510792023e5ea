//! Makes a terrain's scatterers and casts its shadows on the CPU, with the same bits as a card. Each thread
//! takes a tile at a time.

use crate::rfpc::engine::division::TileList;
use crate::rfpc::engine::laws::Laws;
use crate::rfpc::model::Viewpoint;
use crate::rfpc::terrain::{Shadows, for_each_changed_facet, for_each_facet};
use crate::{Monitor, Result};
use bytemuck::Zeroable;
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::terrain::tile::{MASK_WORDS, SLOTS, is_set};
use rayon::prelude::*;

/// Makes the scatterer of each slot of the tiles, with none hidden. A slot that has none gets zeros.
pub fn make(laws: &Laws, list: &TileList, scatterers: &mut [Scatterer]) {
    assert_eq!(scatterers.len(), list.numbers.len() * SLOTS);
    scatterers.par_chunks_mut(SLOTS).enumerate().for_each(|(index, scatterers)| {
        let tile = &list.tile(index).cells;
        scatterers.fill(Scatterer::zeroed());
        for_each_changed_facet(&list.tiled, tile, 0..tile.cell_count(), |slot, _, facet| {
            scatterers[slot] = facet.scatterer(laws.physics.squared, &laws.class_peaks);
        });
    });
}

/// Fills `lit` with a mask for each viewpoint in turn, of the scatterers that face its antennas and that no terrain
/// or mesh hides from them.
///
/// It finds each tile's facets again, once for all the viewpoints, and so needs nothing from [`make`].
pub fn light(list: &TileList, viewpoints: &[Viewpoint], monitor: &Monitor, lit: &mut [u32]) -> Result<()> {
    let (terrain, tile_count) = (&list.tiled.terrain, list.numbers.len());
    assert_eq!(lit.len(), viewpoints.len() * tile_count * MASK_WORDS);
    let mut of_tiles: Vec<_> = (0..tile_count).map(|_| Vec::with_capacity(viewpoints.len())).collect();
    for (i, mask) in lit.chunks_mut(MASK_WORDS).enumerate() {
        mask.fill(0);
        of_tiles[i % tile_count].push(mask);
    }
    of_tiles.into_par_iter().enumerate().try_for_each_init(Shadows::default, |shadows, (index, mut masks)| {
        let tile = &list.tile(index).cells;
        for fan in (0..2).filter(|&fan| !tile.fan(fan).is_empty()) {
            shadows.clear();
            for_each_facet(terrain, tile, tile.fan(fan), |slot, _, facet| shadows.add(slot, facet));
            for (viewpoint, mask) in viewpoints.iter().zip(&mut masks) {
                monitor.check()?;
                let mut seen = [u32::MAX; MASK_WORDS];
                for antenna in viewpoint.antennas() {
                    let mut lit = [0; MASK_WORDS];
                    shadows.light(terrain, tile, antenna, &mut lit);
                    seen.iter_mut().zip(lit).for_each(|(seen, lit)| *seen &= lit);
                }
                mask.iter_mut().zip(seen).for_each(|(mask, seen)| *mask |= seen);
            }
        }
        if !list.tiled.obstacles.is_empty() {
            let mut placed = Vec::new();
            for_each_changed_facet(&list.tiled, tile, 0..tile.cell_count(), |slot, _, facet| {
                placed.push((slot, facet.position))
            });
            for (viewpoint, mask) in viewpoints.iter().zip(masks) {
                monitor.check()?;
                for hides in list.tiled.obstacles.iter().map(|obstacle| obstacle.shadow(viewpoint)) {
                    for &(slot, position) in &placed {
                        mask[slot / 32] ^= u32::from(is_set(mask, slot) && hides(position)) << (slot % 32);
                    }
                }
            }
        }
        Ok(())
    })
}

/// Gives each scatterer its own weight if one antenna's mask has its bit, and otherwise the weight 0.
pub fn shade(lit: &[u32], scatterers: &mut [Scatterer]) {
    scatterers.par_chunks_mut(SLOTS).zip(lit.par_chunks(MASK_WORDS)).for_each(|(scatterers, lit)| {
        for (slot, scatterer) in scatterers.iter_mut().enumerate() {
            scatterer.weight = if is_set(lit, slot) { scatterer.lit_weight } else { 0.0 };
        }
    });
}
