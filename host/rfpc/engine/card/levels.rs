//! Launches the kernels that take one chunk through the levels of one butterfly.

use super::inputs::Step;
use super::workspace::Arena;
use crate::Result;
use crate::cuda::{Device, Shape, View, ViewMut, WithViews, launch};
use crate::rfpc::engine::butterfly::{Butterfly, Layout, Tree};
use crate::rfpc::engine::executor::Flight;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::butterfly::aperture::NARROW;
use gpu::rfpc::butterfly::deposit::{self, Deposit, Segment};
use gpu::rfpc::butterfly::energy::Energy;
use gpu::rfpc::butterfly::link::{self, Link, Links};
use gpu::rfpc::butterfly::merge::{self, Merge, Weights};
use gpu::rfpc::butterfly::sift::{self, Light, Sift};
use gpu::rfpc::butterfly::spread::{self, Arrays, Spread};
use gpu::rfpc::butterfly::taps::SEGMENT;
use gpu::rfpc::butterfly::tile::{self, Bounds, Tile};
use gpu::rfpc::butterfly::{Indices, Node, Skeleton};
use gpu::rfpc::pair::{PhaseCentre, geometry};
use gpu::rfpc::trip;
use gpu::simt::{AlignedComplex, WARP};

/// A butterfly has about so many kernels of like length, so it may take so many times a launch's allowance.
const LAUNCHES_PER_BUTTERFLY: f64 = 4.0;

/// Evaluates `$use` with `$kernel` as the one of some kernels that a value's pattern chooses.
macro_rules! with_kernel {
    ($kernel:ident = $module:ident[$value:expr] { $($pattern:pat => $name:ident,)* } => $use:expr) => {
        match $value {
            $($pattern => {
                use $module::$name as $kernel;
                $use
            })*
        }
    };
}

/// The same with the sifting kernel for a geometry.
macro_rules! with_sifting_kernel {
    ($geometry:expr, $kernel:ident => $use:expr) => {
        with_kernel!($kernel = sift[$geometry] {
            geometry::MONOSTATIC => butterfly_sift,
            geometry::IN_FLIGHT => butterfly_sift_in_flight,
            _ => butterfly_sift_bistatic,
        } => $use)
    };
}

/// The same with the kernel that finds links.
macro_rules! with_linking_kernel {
    ($geometry:expr, $kernel:ident => $use:expr) => {
        with_kernel!($kernel = link[$geometry] {
            geometry::MONOSTATIC => butterfly_links,
            _ => butterfly_links_followed,
        } => $use)
    };
}

/// The same with the kernel that spreads targets exactly.
macro_rules! with_exact_kernel {
    ($geometry:expr, $kernel:ident => $use:expr) => {
        with_kernel!($kernel = spread[$geometry] {
            geometry::MONOSTATIC => butterfly_spread_exactly,
            _ => butterfly_spread_followed,
        } => $use)
    };
}

/// The same with the kernel that spreads smooth targets, for a geometry, a way of finding the antennas' levels, and
/// whether the receiver flies on.
macro_rules! with_spreading_kernel {
    ($geometry:expr, $beam:expr, $flies:expr, $kernel:ident => $use:expr) => {
        with_kernel!($kernel = spread[($geometry, $beam, $flies)] {
            (geometry::MONOSTATIC, kind::NONE, _) => butterfly_spread,
            (geometry::MONOSTATIC, kind::APERTURE, _) => butterfly_spread_aperture,
            (geometry::MONOSTATIC, NARROW, _) => butterfly_spread_narrow,
            (geometry::MONOSTATIC, kind::SINC, _) => butterfly_spread_sinc,
            (geometry::MONOSTATIC, kind::TABLE, _) => butterfly_spread_table,
            (geometry::MONOSTATIC, _, _) => butterfly_spread_tables,
            (geometry::IN_FLIGHT, kind::NONE, _) => butterfly_spread_in_flight,
            (geometry::IN_FLIGHT, NARROW, _) => butterfly_spread_in_flight_narrow,
            (geometry::IN_FLIGHT, _, _) => butterfly_spread_in_flight_any,
            (_, kind::NONE, _) => butterfly_spread_bistatic,
            (_, NARROW, true) => butterfly_spread_bistatic_narrow,
            (_, NARROW, false) => butterfly_spread_bistatic_narrow_stopped,
            _ => butterfly_spread_bistatic_any,
        } => $use)
    };
}

/// Loads the kernels that every butterfly needs. Those that depend on its design are left to their first
/// launch.
pub fn load_kernels(device: &Device, geometry: u32) -> Result<()> {
    device.load(tile::butterfly_bounds)?;
    with_sifting_kernel!(geometry, kernel => device.load(kernel))?;
    with_exact_kernel!(geometry, kernel => device.load(kernel))?;
    with_linking_kernel!(geometry, kernel => device.load(kernel))?;
    device.load(deposit::butterfly_deposit)
}

/// One butterfly and one chunk, with all their arrays on the card.
pub struct Levels<'a> {
    pub step: Step<'a>,
    pub flight: &'a Flight<'a>,
    pub butterfly: &'a Butterfly,
    pub light: Light,
    pub skeletons: View<'a, Skeleton>,
    pub nodes: View<'a, Node>,
    pub weights: View<'a, Weights>,
    pub apcs: View<'a, PhaseCentre>,
    pub aspects: View<'a, u32>,
    pub tiles: View<'a, Tile>,
    pub bounds: View<'a, Bounds>,
    pub lit: View<'a, u32>,
    pub energies: ViewMut<'a, Energy>,
    pub interpolated: ViewMut<'a, i64>,
    pub profiles: ViewMut<'a, Segment>,
}

impl Levels<'_> {
    /// Divides the top tiles evenly into the fewest batches that fit in `room` bytes and keep the launches
    /// short.
    pub fn batches(&self, tree: &Tree, room: usize) -> Vec<Layout> {
        let (design, top) = (self.flight.design, tree.levels[tree.levels.len() - 1]);
        let of_targets = self.step.targets.len() as f64 / design.target_count as f64;
        let ns = design.shape.cost / design.butterflies.len() as f64 * of_targets;
        let mut count =
            (ns / (LAUNCHES_PER_BUTTERFLY * self.step.launch_allowance_ns())).ceil().max(1.0) as usize;
        loop {
            let at_once = (top.count() as usize).div_ceil(count);
            let layout = |start: usize| {
                let tiles = Indices::from(start..(start + at_once).min(top.end as usize));
                Layout::new(design, self.butterfly, tree.origin, &tree.beneath(tiles), tree.targets(tiles))
            };
            let layouts: Vec<_> = top.range().step_by(at_once).map(layout).collect();
            // The design has made sure that one top tile fits.
            if at_once == 1 || layouts.iter().all(|layout| layout.bytes(true) <= room) {
                return layouts;
            }
            count += count.div_ceil(4);
        }
    }

    /// The whole butterfly, for one batch of top tiles.
    pub fn add(&mut self, tree: &Tree, layout: &Layout, mut arena: Arena) -> Result<()> {
        let mut marks = arena.take::<u32>(layout.mark_words);
        let mut links = arena.take::<Link>(layout.link_count());
        let [mut own, mut next] = layout.profile_lens(true).map(|len| arena.take::<AlignedComplex>(len));
        self.sift(layout, marks.view_mut())?;
        for (index, level) in layout.levels.iter().enumerate() {
            self.spread(layout, level, marks.view(), own.view_mut())?;
            self.link(level, links.view_mut())?;
            match layout.levels.get(index + 1) {
                Some(parents) => self.merge(level, parents, links.view(), own.view(), next.view_mut())?,
                None => self.deposit(tree, level, links.view(), own.view())?,
            }
            std::mem::swap(&mut own, &mut next);
        }
        Ok(())
    }

    fn sift(&mut self, layout: &Layout, mut marks: ViewMut<u32>) -> Result<()> {
        let (step, leaves) = (&self.step, layout.levels[0].level.tiles);
        let job = Sift {
            leaves,
            counted: self.flight.pulses.clone().into(),
            marks: layout.marks,
            light: self.light,
        };
        let shape = Shape::covering((leaves.count() * WARP) as usize, sift::THREADS);
        marks.zero(step.stream)?;
        // SAFETY: the layout is of this butterfly and this chunk's tree, whose bounds are found. The masks
        // are those of the chunk, for the aspects of every butterfly that is added.
        unsafe {
            let Self { skeletons, tiles, bounds, lit, .. } = *self;
            let (scene, targets, pairs) = (step.scene(), step.targets, self.interpolated.view_mut());
            with_sifting_kernel!(step.physics.geometry, kernel => {
                launch!(step.stream, shape, kernel(job, scene, skeletons, tiles, bounds, targets, lit, marks, pairs))
            })
        }
    }

    /// The skeletons of a level.
    fn skeletons_of(&self, links: &Links) -> impl Iterator<Item = &Skeleton> {
        self.butterfly.skeletons[links.level.skeletons.range()].iter()
    }

    /// How many blocks side by side cover a typical profile of a level, if each takes so many cells.
    fn blocks_across(&self, links: &Links, cells: u32) -> u32 {
        (self.flight.design.levels[links.level.index as usize].mean_cells / f64::from(cells)).ceil() as u32
    }

    fn spread(
        &self,
        layout: &Layout,
        links: &Links,
        marks: View<u32>,
        mut profiles: ViewMut<AlignedComplex>,
    ) -> Result<()> {
        let (Self { step, flight, .. }, level) = (self, links.level);
        let groups =
            self.skeletons_of(links).map(|skeleton| skeleton.nodes.count().div_ceil(WARP)).fold(1, u32::max);
        let geometry = step.physics.geometry;
        // A narrower window lets more warps share a multiprocessor.
        let typical = 1.2 * flight.design.levels[level.index as usize].mean_cells;
        let window = (typical as u32).next_multiple_of(SEGMENT as u32).min(spread::widest_window(geometry));
        let (sampling, filter) = (flight.settings.sampling, flight.settings.spread);
        let job = Spread {
            level,
            sampling,
            filter,
            marks: layout.marks,
            groups,
            window,
            light: self.light,
            padding: 0,
        };
        let arrays = || {
            WithViews::new(step.stream.device(), |address| Arrays {
                skeletons: address.of(self.skeletons),
                nodes: address.of(self.nodes),
                apcs: address.of(self.apcs),
                aspects: address.of(self.aspects),
                tiles: address.of(self.tiles),
                bounds: address.of(self.bounds),
                targets: address.of(step.targets),
                lit: address.of(self.lit),
                marks: address.of(marks),
            })
        };
        let mut shape =
            Shape::grid(level.tiles.count() as usize, (level.skeletons.count() * groups) as usize, WARP);
        shape.blocks[2] = self.blocks_across(links, window);
        let shape = shape.with_shared::<u8>(spread::shared_bytes(window, geometry));
        let flies = flight.stretch.apcs[0].reception.kind == trip::kind::IN_FLIGHT;
        // SAFETY: as for the sifting, which has made the marks. The profiles have room for any level of the
        // layout.
        unsafe {
            with_spreading_kernel!(geometry, flight.design.levels[level.index as usize].beam, flies, kernel => {
                launch!(step.stream, shape, kernel(job, step.scene(), arrays(), profiles.view_mut()))
            })?;
            if level.index as usize + 1 == layout.levels.len() {
                with_exact_kernel!(geometry, kernel => {
                    launch!(step.stream, shape, kernel(job, step.scene(), arrays(), profiles))
                })?;
            }
        }
        Ok(())
    }

    fn link(&self, job: &Links, links: ViewMut<Link>) -> Result<()> {
        let (shape, sampling) = (Shape::covering(job.count(), link::THREADS), self.flight.settings.sampling);
        // SAFETY: the level is of this butterfly and this chunk's tree. There is room for its links, and no
        // workspace holds 2^32 of them.
        unsafe {
            let Self { step, skeletons, nodes, apcs, tiles, bounds, .. } = self;
            with_linking_kernel!(step.physics.geometry, kernel => {
                launch!(step.stream, shape, kernel(*job, sampling, *skeletons, *nodes, *apcs, *tiles, *bounds, links))
            })
        }
    }

    fn merge(
        &mut self,
        children: &Links,
        parents: &Links,
        links: View<Link>,
        from: View<AlignedComplex>,
        to: ViewMut<AlignedComplex>,
    ) -> Result<()> {
        let (settings, passes) = (
            self.flight.settings,
            self.skeletons_of(children).map(|skeleton| skeleton.passes_and_rows().0).fold(1, u32::max),
        );
        let (cells_per_m, filter) = (settings.sampling.cells_per_m, settings.shift);
        let job =
            Merge { children: *children, parents: parents.level, cells_per_m, filter, passes, padding: 0 };
        let rows = (children.level.skeletons.count() * passes) as usize;
        let mut shape = Shape::grid(parents.level.tiles.count() as usize, rows, merge::THREADS);
        shape.blocks[2] = self.blocks_across(parents, merge::THREADS / WARP * SEGMENT as u32);
        let is_wide =
            self.skeletons_of(children).any(|skeleton| skeleton.passes_and_rows().1 > merge::NARROW_ROWS);
        let Self { step, skeletons, weights, tiles, bounds, .. } = *self;
        let energies = self.energies.view_mut();
        // SAFETY: the two levels are neighbours in one layout, and the children's profiles and links are made.
        unsafe {
            if is_wide {
                launch!(
                    step.stream,
                    shape,
                    merge::butterfly_merge_wide(
                        job, skeletons, weights, tiles, bounds, links, from, to, energies
                    )
                )
            } else {
                launch!(
                    step.stream,
                    shape,
                    merge::butterfly_merge(job, skeletons, weights, tiles, bounds, links, from, to, energies)
                )
            }
        }
    }

    fn deposit(
        &mut self,
        tree: &Tree,
        top: &Links,
        links: View<Link>,
        from: View<AlignedComplex>,
    ) -> Result<()> {
        let (Flight { settings, pulses, .. }, level, own) =
            (self.flight, &top.level, self.butterfly.root().pulses);
        let node = |pulse: usize| level.nodes.start + (pulse as u32).clamp(own.start, own.end) - own.start;
        let nodes = Indices { start: node(pulses.start), end: node(pulses.end) };
        // A tile's centre lies in the chunk's box, and its profile reaches its depth and its margin beyond
        // that.
        let (sampling, subaperture) = (settings.sampling, &self.butterfly.root().subaperture);
        let beyond = level.most_depth + tile::margin(level.index + 1) + 2 * SEGMENT as u32;
        let reach = tree.bounds.depth(tree.origin, subaperture, sampling.cells_per_m).saturating_add(beyond);
        let segments = reach.saturating_mul(2).min(sampling.period).div_ceil(SEGMENT as u32);
        let job = Deposit {
            top: *top,
            sampling,
            filter: settings.shift,
            nodes,
            first_pulse: pulses.start as u32,
            segments,
        };
        let blocks = [segments.div_ceil(deposit::THREADS / WARP), nodes.count().div_ceil(WARP)];
        let shape = Shape::grid(blocks[0] as usize, blocks[1] as usize, deposit::THREADS);
        // SAFETY: the top level's nodes are its pulses in order, and each that is wanted has a profile.
        unsafe {
            launch!(
                self.step.stream,
                shape,
                deposit::butterfly_deposit(job, self.nodes, self.apcs, links, from, self.profiles.view_mut())
            )
        }
    }
}
