//! Casts shadows on the CPU, by the three steps of `gpu::rfpc::terrain::shadow`.
//!
//! The scatterers are laid out for vector instructions once, and can then be lit from any number of antennas.

use glam::{DVec2, DVec3};
use gpu::rfpc::terrain::facet::{Facet, Site, Terrain};
use gpu::rfpc::terrain::ray::cast;
use gpu::rfpc::terrain::shadow::{Bracket, Extremes, Sight, Viewpoint, clears, faces};
use gpu::rfpc::terrain::tile::Tile;
use multiversion::multiversion;

/// The numbers that are worked on together. They fill two of the widest vectors of f64, and the compiler
/// vectorises a loop over so many more surely than a shorter one.
const LANES: usize = 16;
type Lanes = [f64; LANES];

/// The scatterers in [`LANES`] consecutive slots of a tile. An empty slot has zeros, and so faces no antenna.
#[derive(Default)]
struct Batch {
    first_slot: usize,
    map: [Lanes; 2],
    height_m: Lanes,
    normal: [Lanes; 3],
    /// As [`faces`] asks.
    offset_m: Lanes,
}

/// The sights of a batch. The elevation is NaN for a scatterer that does not face the antenna.
#[derive(Clone, Copy, Default)]
struct Sights {
    bearing: Lanes,
    distance_m: Lanes,
    elevation: Lanes,
}

/// The scatterers that share a fan of rays, with room to cast it.
#[derive(Default)]
pub(crate) struct Shadows {
    batches: Vec<Batch>,
    sights: Vec<Sights>,
    /// The horizon at each of the fan's samples, ray after ray.
    horizons: Vec<f64>,
}

impl Shadows {
    /// Forgets the scatterers, and keeps the memory.
    pub fn clear(&mut self) {
        self.batches.clear();
    }

    /// Adds the scatterer of a slot that comes after all the earlier ones.
    #[inline(always)]
    pub fn add(&mut self, slot: usize, &Facet { normal, site, .. }: &Facet) {
        let (first_slot, lane) = (slot / LANES * LANES, slot % LANES);
        if self.batches.last().is_none_or(|batch| batch.first_slot != first_slot) {
            self.batches.push(Batch { first_slot, ..Batch::default() });
        }
        let batch = self.batches.last_mut().expect("there is a batch");
        [batch.map[0][lane], batch.map[1][lane]] = site.map.into();
        [batch.normal[0][lane], batch.normal[1][lane], batch.normal[2][lane]] = normal.into();
        (batch.height_m[lane], batch.offset_m[lane]) = (site.height_m, site.offset_m);
    }

    /// Sets the bits, in their tile's mask, of the scatterers that face an antenna and lie above its horizon.
    pub fn light(&mut self, terrain: &Terrain, tile: &Tile, antenna: DVec3, mask: &mut [u32]) {
        light(self, terrain, tile, antenna, mask)
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn light(shadows: &mut Shadows, terrain: &Terrain, tile: &Tile, antenna: DVec3, mask: &mut [u32]) {
    let (Shadows { batches, sights, horizons }, viewpoint) =
        (shadows, Viewpoint::new(terrain, tile, antenna));
    sights.resize(batches.len(), Sights::default());
    let extremes = look(&viewpoint, antenna, batches, sights);
    if extremes.are_none() {
        return;
    }

    let fan = viewpoint.fan(&terrain.surface, extremes);
    let samples = fan.samples as usize;
    horizons.resize(horizons.len().max((fan.gaps as usize + 1) * samples), 0.0);
    for (ray, horizons) in (0..=fan.gaps).zip(horizons.chunks_exact_mut(samples)) {
        cast::<LANES>(&terrain.surface, &viewpoint, &fan, ray, |sample, horizon| {
            horizons[sample as usize] = horizon
        });
    }

    for (batch, sights) in batches.iter().zip(&*sights) {
        let (mut indices, mut fractions) = ([0; LANES], [0.0; LANES]);
        for lane in 0..LANES {
            let Sights { bearing, distance_m, elevation } = sights;
            let sight =
                Sight { bearing: bearing[lane], distance_m: distance_m[lane], elevation: elevation[lane] };
            let Bracket { ray, sample, fraction } = fan.bracket(sight);
            let index = ray.wrapping_mul(fan.samples).wrapping_add(sample);
            (indices[lane], fractions[lane]) = (if sight.elevation.is_nan() { 0 } else { index }, fraction);
        }
        let mut beside = [[0.0; LANES]; 2];
        for (lane, &index) in indices.iter().enumerate() {
            (beside[1][lane], beside[0][lane]) =
                (horizons[index as usize + samples], horizons[index as usize]);
        }
        let mut lit = 0;
        for lane in 0..LANES {
            let horizon = [beside[0][lane], beside[1][lane]];
            lit |= u32::from(clears(sights.elevation[lane], fractions[lane], horizon)) << lane;
        }
        mask[batch.first_slot / 32] |= lit << (batch.first_slot % 32);
    }
}

/// Finds each scatterer's sight, and returns the extremes of those that face the antenna.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn look(viewpoint: &Viewpoint, antenna: DVec3, batches: &[Batch], sights: &mut [Sights]) -> Extremes {
    let mut least = Extremes::NONE.0.map(|none| [none; LANES]);
    let of_lane = |least: &[Lanes; 5], lane: usize| {
        Extremes([least[0][lane], least[1][lane], least[2][lane], least[3][lane], least[4][lane]])
    };
    for (Batch { map, height_m, normal, offset_m, .. }, sights) in batches.iter().zip(sights) {
        for lane in 0..LANES {
            let map = DVec2::new(map[0][lane], map[1][lane]);
            let sight = viewpoint.sight(Site { map, height_m: height_m[lane], offset_m: offset_m[lane] });
            let normal = DVec3::new(normal[0][lane], normal[1][lane], normal[2][lane]);
            // A NaN is never an extreme.
            let void = if faces(normal, offset_m[lane], antenna) { 0.0 } else { f64::NAN };
            let sight = Sight {
                bearing: sight.bearing + void,
                distance_m: sight.distance_m + void,
                elevation: sight.elevation + void,
            };
            Sight {
                bearing: sights.bearing[lane],
                distance_m: sights.distance_m[lane],
                elevation: sights.elevation[lane],
            } = sight;
            Extremes([least[0][lane], least[1][lane], least[2][lane], least[3][lane], least[4][lane]]) =
                of_lane(&least, lane).and(Extremes::of(sight));
        }
    }
    let least = std::hint::black_box(least);
    (0..LANES).fold(Extremes::NONE, |all, lane| all.and(of_lane(&least, lane)))
}
