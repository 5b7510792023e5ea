//! A terrain as a source of targets. `docs/terrain.md` has the model.
//!
//! No scatterer is stored. The engine makes them from the [`Tiled`] description, where it uses them. Everyone
//! else gets them from [`Source::fill`], as an antenna sees them. There a cell that has no ground, has no
//! class or lies in shadow gets a target that adds nothing, so the numbering of the cells never changes.

use super::aspects::aspect_starts;
use super::bounds::bound;
use super::facets::for_each_changed_facet;
use super::layover::lies_over;
use super::repeat::RepeatPass;
use super::settings::Terrain as Settings;
use super::shadow::Shadows;
use super::surface::PlacedDem;
use super::tiles::Tiles;
use crate::Result;
use crate::rfpc::model::{
    BoundedTile, Fingerprint, Ground, Layover, Obstacle, Polarimetry, Rectangle, Source, Target, Tiled,
    Viewpoint, morton, with_movement,
};
use glam::{DVec2, DVec3};
use gpu::rfpc::terrain::facet::{Facet, Sampling, Terrain};
use gpu::rfpc::terrain::speckle::{Copolar, HH, HV};
use gpu::rfpc::terrain::tile::{MASK_WORDS, Tile, is_set};
use multiversion::multiversion;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::ops::Range;
use std::sync::Arc;

/// [`Source::sample`] takes a grid with this many places along each side. It is chosen to be cheap, and is
/// odd so that the grid has the extent's centre.
const SAMPLES: usize = 65;

/// A terrain whose files have been read, as a source of targets. Its polarisations share their arrays.
#[derive(Clone)]
pub(super) struct Scatterers {
    pub settings: Settings,
    pub(super) dem: Arc<PlacedDem>,
    pass: Arc<RepeatPass>,
    /// As [`RepeatPass::changes`] takes them.
    polarisation: u32,
    copolars: Vec<Copolar>,
    sampling: Sampling,
    /// The user's number for each rank of class.
    classes: Vec<u32>,
    tiles: Arc<Tiles>,
    bounded: Arc<Vec<BoundedTile>>,
    obstacles: Vec<Obstacle>,
}

impl Scatterers {
    /// `classes` are the user's numbers for all the task's classes, ascending, and `class` is that of ground
    /// with no land cover. `pixel_m` is the shorter side of the DEM's pixels.
    pub fn new(
        settings: &Settings,
        dem: PlacedDem,
        pass: RepeatPass,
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
        let changes = pass.changes(HH, &[]);
        let mut bounded: Vec<_> = tiles
            .placed()
            .filter_map(|(place, tile)| bound(&terrain, changes.as_ref(), place, tile))
            .collect();
        bounded.par_sort_by_cached_key(|tile| morton(tile.place));
        Ok(Self {
            settings: settings.clone(),
            dem: dem.into(),
            pass: pass.into(),
            polarisation: HH,
            copolars: Vec::new(),
            sampling,
            classes,
            tiles: tiles.into(),
            bounded: bounded.into(),
            obstacles: Vec::new(),
        })
    }

    fn as_tiled(&self) -> Tiled<'_> {
        let changes = self.pass.changes(self.polarisation, &self.copolars);
        Tiled {
            tiles: &self.bounded,
            terrain: self.terrain(),
            changes,
            has_shadows: self.settings.shadows,
            obstacles: &self.obstacles,
        }
    }

    pub fn terrain(&self) -> Terrain<'_> {
        Terrain { surface: self.dem.surface(), sampling: self.sampling }
    }

    /// Places spread evenly over the extent, its edges included.
    pub fn sampled_places(&self) -> impl Iterator<Item = DVec2> {
        self.extent().lattice(SAMPLES)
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
        let (tiled, mut shadows, mut made) = (self.as_tiled(), Shadows::default(), Vec::new());
        targets.fill(Target::default());
        for_each_changed_facet(&tiled, tile, numbers.clone(), |slot, number, facet| {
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
            shadows.light(&tiled.terrain, tile, antenna, &mut lit);
            for &(_, index) in made.iter().filter(|&&(slot, _)| !is_set(&lit, slot)) {
                targets[index] = Target::default();
            }
        }
        for hides in
            viewpoint.into_iter().flat_map(|viewpoint| self.obstacles.iter().map(|of| of.shadow(viewpoint)))
        {
            let hidden = targets.iter_mut().filter(|target| target.size_m2 > 0.0 && hides(target.position));
            hidden.for_each(|target| *target = Target::default());
        }
    }

    /// The corners of a box around the undisplaced ground. It ignores the Earth's curvature across the extent,
    /// which is close enough for finding look directions.
    fn bounds(&self) -> [DVec3; 2] {
        let (extent, [lowest, highest]) = (self.extent(), self.dem.heights_m);
        let (datum, up) = self.dem.surface().vertical(extent.centre());
        [extent.low.extend((datum + up * lowest).z), extent.high.extend((datum + up * highest).z)]
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn set_positions(dem: &PlacedDem, mut maps: &[DVec2], mut positions: &mut [DVec3]) {
    let surface = dem.surface();
    while let Some(&first) = maps.first() {
        let geodesy = surface.geodesy_around(first);
        let len = 1 + maps[1..].iter().take_while(|&&map| geodesy.dem_pixels.contains(map)).count();
        let ((own, later), (slots, rest)) = (maps.split_at(len), positions.split_at_mut(len));
        for (&map, slot) in own.iter().zip(slots).filter(|(_, slot)| slot.x.is_nan()) {
            let (height_m, slope) = surface.dem().bilinear(geodesy.dem_pixels.point(map));
            *slot = geodesy.ground(map, height_m, slope).position;
        }
        (maps, positions) = (later, rest);
    }
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn position_and_normal(dem: &PlacedDem, map: DVec2) -> Option<(DVec3, glam::Vec3)> {
    let ground = dem.surface().ground(map)?;
    Some((ground.position, ground.normal.as_vec3().normalize()))
}

#[multiversion(targets("x86_64+avx2+fma"))]
fn hides(terrain: &Terrain, point: DVec3, antenna: DVec3) -> bool {
    gpu::rfpc::terrain::point::hides(terrain, point, antenna)
}

impl Ground for Scatterers {
    fn extent(&self) -> Rectangle {
        let [low, high] = self.sampling.extent;
        Rectangle { low, high }
    }

    fn set_positions(&self, maps: &[DVec2], positions: &mut [DVec3]) {
        set_positions(&self.dem, maps, positions);
    }

    fn position_and_normal(&self, map: DVec2) -> Option<(DVec3, glam::Vec3)> {
        position_and_normal(&self.dem, map)
    }

    fn shades_targets(&self) -> bool {
        self.settings.shadows_on_targets
    }

    fn hides(&self, point: DVec3, antenna: DVec3) -> bool {
        hides(&self.terrain(), point, antenna)
    }

    fn has_shadows(&self) -> bool {
        self.settings.shadows
    }

    fn class(&self, map: DVec2) -> Option<u32> {
        Some(self.classes[self.terrain().class(map)? as usize])
    }

    fn layover(&self) -> Layover<'_> {
        let depths = self.dem.depths();
        Box::new(move |map, antennas, normal| {
            lies_over(&self.dem, &depths, self.sampling, map, antennas, normal)
        })
    }
}

impl Source for Scatterers {
    fn len(&self) -> u64 {
        self.tiles.len()
    }

    fn aspect_starts(&self, pulse_count: usize, viewpoint: &dyn Fn(usize) -> Viewpoint) -> Vec<usize> {
        if !self.settings.shadows {
            return Vec::new();
        }
        let starts = aspect_starts(pulse_count, viewpoint, self.bounds(), self.settings.look_step_deg);
        let speed = self.obstacles.iter().map(Obstacle::top_speed_m_per_s).fold(0.0, f64::max);
        with_movement(starts, speed, pulse_count, viewpoint)
    }

    fn behind(&self, obstacles: &[Obstacle]) -> Option<Arc<dyn Source>> {
        self.settings.shadows.then(|| Arc::new(Self { obstacles: obstacles.into(), ..self.clone() }) as _)
    }

    fn fill(&self, start: u64, viewpoint: Option<&Viewpoint>, mut targets: &mut [Target]) -> Result<()> {
        for (tile, numbers) in self.tiles.holding(start..start + targets.len() as u64) {
            let (piece, rest) = targets.split_at_mut(numbers.len());
            self.fill_tile(&tile, numbers, viewpoint, piece);
            targets = rest;
        }
        Ok(())
    }

    fn polarised(&self, polarimetry: &Polarimetry) -> Option<Arc<dyn Source>> {
        let polarisation = polarimetry.polarisation.of_clutter() as u32;
        let copolars: Vec<_> = self.classes.iter().map(|&class| polarimetry.copolar(class)).collect();
        let is_as_hh = match polarisation {
            HH => true,
            HV => false,
            _ => copolars.iter().all(|&copolar| copolar == Copolar::ALIKE),
        };
        (!is_as_hh).then(|| Arc::new(Self { polarisation, copolars, ..self.clone() }) as _)
    }

    fn pass(&self) -> Option<i64> {
        self.settings.pass
    }

    fn ground(&self) -> Option<&dyn Ground> {
        Some(self)
    }

    fn tiled(&self) -> Option<Tiled<'_>> {
        Some(self.as_tiled())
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

#[cfg(test)]
mod tests {
    use super::super::rubble;
    use super::*;
    use gpu::rfpc::terrain::point::SLACK_M;

    #[test]
    fn a_point_is_hidden_where_a_scatterer_is() {
        for (east_m, offset) in
            [(0.0, [-900.0, 300.0, 400.0]), (0.0, [70.0, 50.0, 40.0]), (9e5, [4e5, 1e5, 3e5])]
        {
            let source = rubble(0.5, 4.0, east_m).unwrap();
            let (ground, all) = (source.ground().unwrap(), source.piece(0, None).unwrap());
            let antenna =
                all.iter().find(|target| target.class.is_some()).unwrap().position + DVec3::from(offset);
            let viewpoint = Viewpoint { transmitter: antenna, receiver: None, time_s: 0.0 };
            let lit = source.piece(0, Some(&viewpoint)).unwrap();
            let facing = all.iter().zip(&lit).filter(|(all, _)| all.normal.dot(antenna - all.position) > 0.0);
            let (mut counts, up) =
                ([[0; 2]; 2], source.tiled().unwrap().terrain.surface.vertical(DVec2::X * east_m).1);
            for (&Target { position, .. }, lit) in facing {
                let is_hidden = ground.hides(position, antenna);
                counts[usize::from(lit.class.is_none())][usize::from(is_hidden)] += 1;
                assert_eq!(ground.hides(position - up * (SLACK_M - 0.1), antenna), is_hidden);
                assert!(ground.hides(position - up * (SLACK_M + 0.1), antenna));
                assert!(!ground.hides(position + up * 12.0, antenna));
            }
            let [[lit, wrongly_hidden], [wrongly_lit, hidden]] = counts;
            assert!(
                lit.min(hidden) > 500 && 50 * (wrongly_hidden + wrongly_lit) < lit + hidden,
                "{counts:?}"
            );
        }
    }

    /// The rubble covers 150 by 100 m, and is up to 12 m high.
    #[test]
    fn a_point_beyond_the_terrain_is_hidden_behind_it_and_not_before_or_beside_it() {
        let source = rubble(0.5, 4.0, 0.0).unwrap();
        let antenna = DVec3::new(-2000.0, 50.0, 5.0);
        for (point, is_hidden) in [
            ([200.0, 50.0, 0.0], true),
            ([9000.0, 50.0, 5.0], true),
            ([9000.0, 50.0, 50.0], false),
            ([9000.0, 900.0, 5.0], false),
            ([-500.0, 50.0, 0.0], false),
            ([-2000.0, 50.0, 0.0], false),
            ([1e10, -1e10, 1e10], false),
        ] {
            let ground = source.ground().unwrap();
            assert_eq!(ground.hides(point.into(), antenna), is_hidden, "{point:?}");
            assert_eq!(ground.hides(antenna, point.into()), is_hidden, "from {point:?}");
        }
    }
}
