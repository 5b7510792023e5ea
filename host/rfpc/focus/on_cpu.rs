//! Backprojection on the CPU. Each thread adds a batch of pulses to one tile at a time, with the same
//! per-pixel code as the card's kernel.

use super::projector::{Place, Projector, Take, batch_len, place_tiles};
use crate::Result;
use bytemuck::zeroed_vec;
use gpu::focus::{Anchored, Cubic, Geometry, Reach, Rules, Sums, TILE, Tile, add_product};
use multiversion::multiversion;
use num_complex::Complex32;
use rayon::prelude::*;

/// Some tiles and their sums, with room for the range profiles of one batch.
pub(super) struct OnCpu {
    tiles: Vec<Tile>,
    sums: Vec<Sums>,
    samples: Vec<Complex32>,
    profiles: Vec<Cubic>,
    rules: Rules,
}

impl OnCpu {
    pub fn new(count: usize, place: Place, rules: Rules) -> Self {
        let (mut tiles, cells) = (zeroed_vec(count), batch_len(&rules) * rules.cells as usize);
        place_tiles(&mut tiles, 0, place);
        Self {
            tiles,
            sums: zeroed_vec(count),
            samples: zeroed_vec(cells),
            profiles: zeroed_vec(cells),
            rules,
        }
    }
}

impl<G: Geometry> Projector<G> for OnCpu {
    fn samples(&mut self) -> &mut [Complex32] {
        &mut self.samples
    }

    fn add(&mut self, geometries: &[G]) -> Result<()> {
        let cells = self.rules.cells as usize;
        (self.samples.par_chunks(cells).zip(self.profiles.par_chunks_mut(cells)).take(geometries.len()))
            .for_each(|(samples, profile)| fit(samples, profile));
        (self.tiles.par_iter().zip(&mut self.sums))
            .for_each(|(tile, sums)| backproject(tile, sums, geometries, &self.profiles, &self.rules));
        Ok(())
    }

    fn finish(self, take: Take) -> Result<()> {
        take(0, &self.sums);
        Ok(())
    }
}

/// Fits the cubic that interpolates a range profile between each two of its samples.
#[multiversion(targets("x86_64+avx2+fma"))]
fn fit(samples: &[Complex32], profile: &mut [Cubic]) {
    for (cell, cubic) in profile.iter_mut().enumerate() {
        *cubic = Cubic::fit(samples, cell);
    }
}

/// Where each pixel of a tile falls in one pulse's range profile, and the factor on the value there. Each
/// field is an array of its own, so that the loops over them vectorise.
struct Places {
    cell: [u32; TILE],
    within_cell: [f32; TILE],
    factor: [[f32; TILE]; 2],
}

impl Places {
    #[inline(always)]
    fn find<const WEIGHTED: bool>(&mut self, tile: &Tile, anchor: &impl Anchored, rules: &Rules) {
        for i in 0..TILE {
            let place = anchor.place::<WEIGHTED>(rules, tile.offset(i));
            (self.cell[i], self.within_cell[i]) = (place.cell, place.within_cell);
            (self.factor[0][i], self.factor[1][i]) = (place.factor.re, place.factor.im);
        }
    }
}

/// Adds a batch of pulses to one tile's sums. The look-ups in the profile have a loop of their own, so that
/// the loops before and after it vectorise.
#[multiversion(targets("x86_64+avx512f+avx512vl+avx512dq+fma", "x86_64+avx2+fma"))]
#[inline(never)] // Its arrays must stay out of the frames of rayon's recursion.
fn backproject<G: Geometry>(
    tile: &Tile,
    sums: &mut Sums,
    geometries: &[G],
    profiles: &[Cubic],
    rules: &Rules,
) {
    let mut places = Places { cell: [0; TILE], within_cell: [0.0; TILE], factor: [[0.0; TILE]; 2] };
    let mut values = [Complex32::ZERO; TILE];
    let mut own = [[0.0; TILE]; 2];
    for (geometry, profile) in geometries.iter().zip(profiles.chunks_exact(rules.cells as usize)) {
        let anchor = geometry.anchor(rules, tile.centre, tile.radius_m);
        match anchor.reach() {
            Reach::Nothing => continue,
            Reach::Weighted => places.find::<true>(tile, &anchor, rules),
            Reach::Everything => places.find::<false>(tile, &anchor, rules),
        }
        for (i, value) in values.iter_mut().enumerate() {
            *value = profile[places.cell[i] as usize].at(places.within_cell[i]);
        }
        for (i, &value) in values.iter().enumerate() {
            let [sum, factor] = [&own, &places.factor].map(|[re, im]| Complex32::new(re[i], im[i]));
            Complex32 { re: own[0][i], im: own[1][i] } = add_product(sum, value, factor);
        }
    }
    for (i, sum) in sums.iter_mut().enumerate().filter(|&(i, _)| !tile.offset(i).x.is_nan()) {
        *sum += Complex32::new(own[0][i], own[1][i]);
    }
}
