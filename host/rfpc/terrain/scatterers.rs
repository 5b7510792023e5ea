//! A terrain as a source of targets. `docs/terrain.md` has the model.
//!
//! No scatterer is stored. The engine makes them from the [`Tiled`] description, where it uses them. Everyone
//! else gets them from [`Source::fill`], as an antenna sees them. There a cell that has no ground, has no
//! class or lies in shadow gets a target that adds nothing, so the numbering of the cells never changes.

use super::aspects::aspect_starts;
use super::bounds::bound;
use super::facets::for_each_facet;
use super::settings::Terrain as Settings;
use super::shadow::Shadows;
use super::surface::PlacedDem;
use super::tiles::Tiles;
use crate::Result;
use crate::rfpc::model::{
    BoundedTile, Fingerprint, Ground, Rectangle, Source, Target, Tiled, Viewpoint, morton,
};
use glam::{DVec2, DVec3};
use gpu::rfpc::terrain::facet::{Facet, Sampling, Terrain};
use gpu::rfpc::terrain::tile::{MASK_WORDS, Tile, is_set};
use multiversion::multiversion;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::ops::Range;

/// [`Source::sample`] takes a grid with this many places along each side. It is chosen to be cheap, and is
/// odd so that the grid has the extent's centre.
const SAMPLES: u32 = 65;

/// A terrain whose files have been read, as a source of targets.
pub(super) struct Scatterers {
    pub settings: Settings,
    pub(super) dem: PlacedDem,
    sampling: Sampling,
    /// The user's number for each rank of class.
    classes: Vec<u32>,
    tiles: Tiles,
    bounded: Vec<BoundedTile>,
}

impl Scatterers {
    /// `classes` are the user's numbers for all the task's classes, ascending, and `class` is that of ground
    /// with no land cover. `pixel_m` is the shorter side of the DEM's pixels.
    pub fn new(
        settings: &Settings,
        dem: PlacedDem,
        pixel_m: f64,
        extent: Rectangle,
        classes: Vec<u32>,
        class: Option<u32>,
    ) -> Result<Self> {
        let spacing_m = settings.spacing_m;
        let sampling = Sampling {
            extent: [extent.low, extent.high],
            spacing_m,
            // The step is the finer of the spacing and the pixel. Two chosen floors bound the work where those
            // differ greatly: an eighth of a pixel, and a quarter of the spacing.
            ray_step_m: spacing_m.min(pixel_m).max(pixel_m / 8.0).max(spacing_m / 4.0),
            seed: settings.seed,
            class: classes.partition_point(|&other| Some(other) < class) as u32,
            has_class: class.is_some().into(),
        };
        let terrain = Terrain { surface: dem.surface(), sampling };
        let tiles = Tiles::new(Tiles::cells_of(extent, spacing_m)?, |tile| {
            let [low, high] = tile.area(spacing_m);
            !terrain.surface.highest_m(Rectangle { low, high }.corners()).is_nan()
        });
        let mut bounded: Vec<_> =
            tiles.placed().filter_map(|(place, tile)| bound(&terrain, place, tile)).collect();
        bounded.par_sort_by_cached_key(|tile| morton(tile.place));
        Ok(Self { settings: settings.clone(), dem, sampling, classes, tiles, bounded })
    }

    pub fn terrain(&self) -> Terrain<'_> {
        Terrain { surface: self.dem.surface(), sampling: self.sampling }
    }

    /// Places spread evenly over the extent, its edges included.
    pub fn sampled_places(&self) -> impl Iterator<Item = DVec2> {
        let Rectangle { low, high } = self.extent();
        let fraction =
            |i: u32| DVec2::new((i % SAMPLES).into(), (i / SAMPLES).into()) / f64::from(SAMPLES - 1);
        (0..SAMPLES * SAMPLES).map(move |i| low + (high - low) * fraction(i))
    }

    /// Makes the scatterers that have these numbers within a tile, and then removes those that are hidden
    /// from the viewpoint.
    fn fill_tile(
        &self,
        tile: &Tile,
        numbers: Range<u32>,
        viewpoint: Option<&Viewpoint>,
        targets: &mut [Target],
    ) {
        let (terrain, mut shadows, mut made) = (self.terrain(), Shadows::default(), Vec::new());
        targets.fill(Target::default());
        for_each_facet(&terrain, tile, numbers.clone(), |slot, number, facet| {
            let &Facet { position, normal, area_m2, phase_turns, class, .. } = facet;
            let (index, class) = ((number - numbers.start) as usize, self.classes[class as usize]);
            targets[index] = Target::surface(position, normal, class, area_m2).with_phase(TAU * phase_turns);
            if self.settings.shadows {
                shadows.add(slot, facet);
                made.push((slot, index));
            }
        });
        for antenna in viewpoint.into_iter().flat_map(Viewpoint::antennas) {
            let mut lit = [0; MASK_WORDS];
            shadows.light(&terrain, tile, antenna, &mut lit);
            for &(_, index) in made.iter().filter(|&&(slot, _)| !is_set(&lit, slot)) {
                targets[index] = Target::default();
            }
        }
    }

    /// The corners of a box around the scatterers. It ignores the Earth's curvature across the extent,
    /// which is close enough for finding look directions.
    fn bounds(&self) -> [DVec3; 2] {
        let (extent, [lowest, highest]) = (self.extent(), self.dem.heights_m);
        let (datum, up) = self.dem.surface().vertical(extent.centre());
        [extent.low.extend((datum + up * lowest).z), extent.high.extend((datum + up * highest).z)]
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn position(dem: &PlacedDem, map: DVec2) -> Option<DVec3> {
    Some(dem.surface().ground(map)?.position)
}

impl Ground for Scatterers {
    fn extent(&self) -> Rectangle {
        let [low, high] = self.sampling.extent;
        Rectangle { low, high }
    }

    fn position(&self, map: DVec2) -> Option<DVec3> {
        position(&self.dem, map)
    }
}

impl Source for Scatterers {
    fn len(&self) -> u64 {
        self.tiles.len()
    }

    fn aspect_starts(&self, pulse_count: usize, viewpoint: &dyn Fn(usize) -> Viewpoint) -> Vec<usize> {
        match self.settings.shadows {
            true => aspect_starts(pulse_count, viewpoint, self.bounds(), self.settings.look_step_deg),
            false => Vec::new(),
        }
    }

    fn fill(&self, start: u64, viewpoint: Option<&Viewpoint>, mut targets: &mut [Target]) -> Result<()> {
        for (tile, numbers) in self.tiles.holding(start..start + targets.len() as u64) {
            let (piece, rest) = targets.split_at_mut(numbers.len());
            self.fill_tile(&tile, numbers, viewpoint, piece);
            targets = rest;
        }
        Ok(())
    }

    fn ground(&self) -> Option<&dyn Ground> {
        Some(self)
    }

    fn tiled(&self) -> Option<Tiled<'_>> {
        Some(Tiled { tiles: &self.bounded, terrain: self.terrain(), has_shadows: self.settings.shadows })
    }

    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        self.settings.fingerprint(fingerprint);
        Ok(())
    }

    fn sample(&self) -> Result<Vec<DVec3>> {
        let positions: Vec<_> = self.sampled_places().filter_map(|map| self.position(map)).collect();
        Ok(if positions.is_empty() { self.bounds().into() } else { positions })
    }
}
