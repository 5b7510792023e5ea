//! Makes a terrain's scatterers and casts its shadows on a card, with the kernels of `gpu::rfpc::terrain`. The
//! host only queues the work.
//!
//! If the card has no room for the DEM and the land cover, the CPU does the same work, with the same bits, and
//! the results are copied over.

use super::held_terrain::HeldSurface;
use super::workspace::Workspace;
use crate::cuda::{Buffer, Outbox, Shape, Stream, View, ViewMut, launch};
use crate::rfpc::engine::cpu;
use crate::rfpc::engine::division::TileList;
use crate::rfpc::engine::laws::Laws;
use crate::rfpc::model::{Task, Viewpoint};
use crate::{Monitor, Result};
use glam::DVec3;
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::terrain::changes::{Changes, Field};
use gpu::rfpc::terrain::facet::Site;
use gpu::rfpc::terrain::kernels::{self, LIGHT_BLOCKS, THREADS, Views, horizons_len};
use gpu::rfpc::terrain::surface::Surface;
use gpu::rfpc::terrain::tile::{MASK_WORDS, SLOTS, Tile};
use std::sync::Arc;

/// The most antennas that [`Terrains::light`] takes: one for each pulse of an azimuth block.
const MOST_ANTENNAS: usize = 4096;

/// The least workspace lets this many blocks cast shadows at once. It is chosen to occupy a desktop card.
const LEAST_LIGHT_BLOCKS: usize = 64;

/// The views that a multiprocessor takes in one launch, where a ray has one sample for each cell. With two
/// lanes of f64 it needs about 1 ms for each, by their count of instructions, and so stays well within 100
/// ms.
const VIEWS_PER_LAUNCH: f64 = 16.0;

/// The memory that the DEMs of a task take, with their land covers, displacements and coherences.
pub fn surfaces_bytes(task: &Task) -> usize {
    let of_surface =
        |Surface { verticals, heights, dem_pixels, summits, levels, classes, class_pixels, .. }| {
            size_of_val(verticals)
                + size_of_val(heights)
                + size_of_val(dem_pixels)
                + size_of_val(summits)
                + size_of_val(levels)
                + size_of_val(classes)
                + size_of_val(class_pixels)
        };
    let of_changes = |Changes { displacement_m, coherence, copolars, .. }| {
        let of_field = |Field { raster, pixels, .. }| size_of_val(raster.values) + size_of_val(pixels);
        displacement_m.into_iter().chain([coherence]).map(of_field).sum::<usize>() + size_of_val(copolars)
    };
    task.sources
        .iter()
        .filter_map(|source| source.tiled())
        .map(|tiled| of_surface(tiled.terrain.surface) + tiled.changes.map_or(0, of_changes))
        .sum()
}

/// The least workspace for [`Terrains::light`], with lists of at most so many tiles.
pub fn least_workspace(task: &Task, tile_count: usize) -> usize {
    let terrains = task.sources.iter().filter_map(|source| source.tiled()).filter(|tiled| tiled.has_shadows);
    let longest = terrains.map(|tiled| horizons_len(&tiled.terrain.sampling)).max().unwrap_or(0);
    LEAST_LIGHT_BLOCKS.min(tile_count * task.pulse_count()) * longest * size_of::<f64>()
}

/// A task's terrains on a card, and what their shadows need of the tiles that were last made.
pub struct Terrains {
    stream: Stream,
    outbox: Outbox,
    laws: Arc<Laws>,
    class_peaks: Buffer<f32>,
    /// For each source, its surface, if it is a terrain that the card holds.
    surfaces: Vec<Option<HeldSurface>>,
    antennas: Buffer<DVec3>,
    tiles: Buffer<Tile>,
    sites: Buffer<Site>,
    /// The source and the numbers of the tiles that those two hold.
    made: Option<(usize, Vec<u32>)>,
}

impl Terrains {
    /// The memory that [`Self::new`] takes, beside [`surfaces_bytes`].
    pub fn bytes(laws: &Laws, tile_count: usize) -> usize {
        size_of_val(&laws.class_peaks[..])
            + MOST_ANTENNAS * size_of::<DVec3>()
            + tile_count * (size_of::<Tile>() + SLOTS * size_of::<Site>())
    }

    /// Loads the kernels, and takes the memory for lists of at most so many tiles. It copies the DEMs and the
    /// land covers to the card if that `holds_surfaces`.
    pub fn new(
        stream: &Stream,
        task: &Task,
        laws: &Arc<Laws>,
        tile_count: usize,
        holds_surfaces: bool,
    ) -> Result<Self> {
        let device = stream.device();
        for tiled in task.sources.iter().filter_map(|source| source.tiled()) {
            match tiled.changes {
                None => device.load(kernels::terrain_make),
                Some(_) => device.load(kernels::terrain_make_changed),
            }?;
        }
        device.load(kernels::terrain_light)?;
        device.load(kernels::terrain_shade)?;
        let surfaces = task.sources.iter().map(|source| {
            let held = source.tiled().filter(|_| holds_surfaces);
            held.map(|tiled| HeldSurface::new(stream, &tiled)).transpose()
        });
        Ok(Self {
            stream: stream.clone(),
            outbox: Outbox::new(stream)?,
            laws: laws.clone(),
            class_peaks: Buffer::from_slice(stream, &laws.class_peaks)?,
            surfaces: surfaces.collect::<Result<_>>()?,
            antennas: Buffer::new(device, MOST_ANTENNAS)?,
            tiles: Buffer::new(device, tile_count)?,
            sites: Buffer::new(device, tile_count * SLOTS)?,
            made: None,
        })
    }

    /// Whether the card holds the terrain of some tiles.
    pub fn holds(&self, list: &TileList) -> bool {
        self.surfaces[list.source].is_some()
    }

    /// Queues the making of the scatterer of each slot of the tiles, with none hidden. A slot that has none
    /// gets zeros.
    pub fn make(&mut self, list: &TileList, mut scatterers: ViewMut<Scatterer>) -> Result<()> {
        let (count, len) = (list.numbers.len(), scatterers.len());
        assert_eq!(len, count * SLOTS);
        let Some(surface) = &self.surfaces[list.source] else {
            // Two tiles for each thread keep the CPU busy, and take little of its memory.
            let (at_once, mut made) = (2 * rayon::current_num_threads(), Vec::new());
            return list.numbers.chunks(at_once).try_for_each(|numbers| {
                made.resize(numbers.len() * SLOTS, bytemuck::Zeroable::zeroed());
                cpu::terrain::make(&self.laws, &TileList { numbers, ..*list }, &mut made);
                scatterers.take_front(made.len()).upload(&self.stream, &made)
            });
        };
        self.made = None;
        let tiles: Vec<_> = list.tiles().map(|tile| tile.cells).collect();
        self.outbox.send(&tiles, self.tiles.slice_mut(0..count))?;
        let (shape, sampling) = (Shape::covering(len, THREADS), list.tiled.terrain.sampling);
        let (peaks, class_count) = (self.class_peaks.view(), self.class_peaks.len() as u32);
        let (tiles, sites) = (self.tiles.slice(0..count), self.sites.slice_mut(0..len));
        // SAFETY: the grid, the scatterers and the sites have `len` elements, which are the slots of the
        // tiles.
        unsafe {
            match &surface.changes {
                None => launch!(
                    self.stream,
                    shape,
                    kernels::terrain_make(
                        surface.parameter(&self.stream),
                        sampling,
                        self.laws.physics.squared,
                        peaks,
                        class_count,
                        tiles,
                        scatterers,
                        sites,
                    )
                ),
                Some(changes) => launch!(
                    self.stream,
                    shape,
                    kernels::terrain_make_changed(
                        surface.parameter(&self.stream),
                        sampling,
                        changes.parameter(&self.stream),
                        peaks,
                        class_count,
                        tiles,
                        scatterers,
                        sites,
                    )
                ),
            }?;
        }
        self.made = Some((list.source, list.numbers.into()));
        Ok(())
    }

    /// Queues the filling of `lit` with a mask for each viewpoint in turn, of the scatterers that face its
    /// antennas and that no terrain hides from them. The list and the scatterers are those of the latest [`Self::make`], and their
    /// weights do not matter.
    pub fn light(
        &mut self,
        list: &TileList,
        scatterers: View<Scatterer>,
        viewpoints: &[Viewpoint],
        workspace: &mut Workspace,
        monitor: &Monitor,
        mut lit: ViewMut<u32>,
    ) -> Result<()> {
        let (count, sampling) = (list.numbers.len(), list.tiled.terrain.sampling);
        let view_count = count * viewpoints.len();
        assert_eq!((scatterers.len(), lit.len()), (count * SLOTS, view_count * MASK_WORDS));
        let Some(surface) = &self.surfaces[list.source] else {
            let mut masks = vec![0; lit.len()];
            cpu::terrain::light(list, viewpoints, monitor, &mut masks)?;
            return lit.upload(&self.stream, &masks);
        };
        let is_made =
            |(source, numbers): &(usize, Vec<u32>)| (*source, &numbers[..]) == (list.source, list.numbers);
        assert!(self.made.as_ref().is_some_and(is_made), "other tiles were made last");

        // A launch takes as many views as the workspace and its time allow, and all take about as many.
        let samples_per_cell = (sampling.spacing_m / sampling.ray_step_m).powi(2).max(1.0);
        let by_time = (VIEWS_PER_LAUNCH / samples_per_cell).max(LIGHT_BLOCKS.into()) as usize
            * self.stream.device().limits().multiprocessors as usize;
        let most = by_time.min(workspace.usable_bytes() / size_of::<f64>() / horizons_len(&sampling));
        let at_once = view_count.div_ceil(view_count.div_ceil(most).max(1)).max(1);
        let mut horizons = workspace.arena().take::<f64>(at_once * horizons_len(&sampling));
        // The receivers, if there are any, then take out what is hidden from them.
        let sides = viewpoints.iter().map(|viewpoint| viewpoint.antennas().count()).max().unwrap_or(0);
        for side in 0..sides {
            let antenna =
                |viewpoint: &Viewpoint| viewpoint.antennas().nth(side).unwrap_or(viewpoint.transmitter);
            self.outbox.send(
                &Vec::from_iter(viewpoints.iter().map(antenna)),
                self.antennas.slice_mut(0..viewpoints.len()),
            )?;
            for first in (0..view_count).step_by(at_once) {
                let views = Views {
                    first: first as u32,
                    tile_count: count as u32,
                    antenna_count: viewpoints.len() as u32,
                    horizons_len: horizons_len(&sampling) as u32,
                    narrows: side as u32,
                };
                // SAFETY: the lengths and the tiles that were made are as asserted, a task's antennas are finite,
                // and the horizons were sized for the blocks.
                unsafe {
                    launch!(
                        self.stream,
                        Shape::grid(at_once.min(view_count - first), 1, THREADS),
                        kernels::terrain_light(
                            surface.parameter(&self.stream),
                            sampling,
                            views,
                            self.tiles.slice(0..count),
                            scatterers,
                            self.sites.slice(0..scatterers.len()),
                            self.antennas.slice(0..viewpoints.len()),
                            horizons.view_mut(),
                            lit.view_mut(),
                        )
                    )?;
                }
            }
        }
        Ok(())
    }

    /// Queues the giving of its own weight to each scatterer whose bit one antenna's mask has, and of the
    /// weight 0 to the others.
    pub fn shade(&self, lit: View<u32>, scatterers: ViewMut<Scatterer>) -> Result<()> {
        assert!(lit.len().is_multiple_of(MASK_WORDS) && scatterers.len() == lit.len() / MASK_WORDS * SLOTS);
        let shape = Shape::covering(scatterers.len(), THREADS);
        // SAFETY: the scatterers are whole tiles, which fill the blocks, and the mask is theirs.
        unsafe { launch!(self.stream, shape, kernels::terrain_shade(lit, scatterers)) }
    }
}
