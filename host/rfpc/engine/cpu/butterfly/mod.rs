//! The butterfly on the CPU.
//!
//! It goes depth first, so that a tile's profiles are still in the cache when they are merged, and it keeps
//! none for a tile and a skeleton that have nothing. A profile's cells are consecutive here, where a card has
//! its nodes so, because each vector instruction works on a run of cells.

mod merge;
mod sheet;
mod spread;

use crate::Result;
use crate::rfpc::engine::butterfly::{Butterfly, Tree};
use crate::rfpc::engine::executor::{Flight, Totals};
use glam::DVec3;
use gpu::rfpc::butterfly::energy::Energy;
use gpu::rfpc::butterfly::link::Link;
use gpu::rfpc::butterfly::sift::{Light, first_level};
use gpu::rfpc::butterfly::tile::Bounds;
use gpu::rfpc::butterfly::{Indices, Skeleton};
use gpu::rfpc::pair::{PhaseCentre, Scatterer};
use merge::Shifted;
use num_complex::{Complex32, Complex64};
use rayon::prelude::*;
use rustfft::FftPlannerScalar;
use sheet::Sheet;
use spread::{Pending, Spreader};
use std::sync::atomic::{AtomicI64, AtomicU64, Ordering::Relaxed};
use std::sync::{Mutex, PoisonError};

/// The profiles of one flight, and what else it adds up.
pub struct Sums<'a> {
    pub flight: &'a Flight<'a>,
    /// One for each pulse, which is empty until something is added to it. No two threads ever want the same
    /// one.
    profiles: Vec<Mutex<Vec<Complex32>>>,
    energies: Vec<[AtomicI64; 16]>,
    interpolated: AtomicU64,
}

impl<'a> Sums<'a> {
    pub fn new(flight: &'a Flight<'a>) -> Self {
        let profiles = flight.pulses.clone().map(|_| Mutex::default()).collect();
        let energies =
            (0..flight.first_energy(flight.butterflies.len())).map(|_| Default::default()).collect();
        Self { flight, profiles, energies, interpolated: AtomicU64::new(0) }
    }

    /// Adds a chunk through some of the flight's butterflies. `lit` has the masks of its shadows.
    pub fn add(
        &self,
        targets: &[Scatterer],
        tree: &Tree,
        (light, lit): (Light, &[u32]),
        butterflies: &[usize],
    ) -> Result<()> {
        let flight = self.flight;
        let (scene, bounds) =
            (flight.settings.laws.scene(&flight.operands.physics), &find_bounds(flight, tree, targets));
        for &index in butterflies {
            let butterfly = &flight.butterflies[index];
            let levels = Levels {
                spreader: Spreader::new(flight, butterfly, scene, targets, light, lit),
                all: self,
                butterfly,
                tree,
                bounds,
                energies: &self.energies[flight.first_energy(index)..],
            };
            for tile in tree.levels[tree.levels.len() - 1].range() {
                levels.add(tile)?;
            }
        }
        Ok(())
    }

    /// Transforms the profiles, and adds them to the flight's rows.
    pub fn finish(self, rows: &mut [Complex32]) -> Totals {
        let Self { flight, profiles, energies, interpolated } = self;
        let (weights, factor) =
            (&flight.settings.deconvolution, f64::from(flight.operands.physics.unit_amplitude));
        // It uses no vector instructions, so that every CPU gives the same bits.
        let fft = FftPlannerScalar::new().plan_fft_forward(flight.settings.sampling.period as usize);
        rows.par_chunks_mut(weights.len()).zip(profiles).for_each(|(row, profile)| {
            let profile = profile.into_inner().unwrap_or_else(PoisonError::into_inner);
            let mut cells: Vec<_> =
                profile.iter().map(|cell| Complex64::new(cell.re.into(), cell.im.into())).collect();
            if !cells.is_empty() {
                fft.process(&mut cells);
                let band = cells[cells.len() - weights.len() / 2..].iter().chain(&cells);
                for ((sample, value), &weight) in row.iter_mut().zip(band).zip(weights) {
                    let value = value * (f64::from(weight) * factor);
                    *sample += Complex32::new(value.re as f32, value.im as f32);
                }
            }
        });
        let energies = energies.into_iter().map(|words| Energy(words.map(AtomicI64::into_inner))).collect();
        Totals { energies, interpolated_pairs: interpolated.into_inner() }
    }
}

/// The box of every tile. The bundles', which only a card needs, are left empty.
fn find_bounds(flight: &Flight, tree: &Tree, targets: &[Scatterer]) -> Vec<Bounds> {
    let mut bounds = vec![Bounds::EMPTY; tree.tiles.len()];
    for (level, design) in tree.levels.iter().zip(&flight.design.levels) {
        let (below, own) = bounds.split_at_mut(level.start as usize);
        own.par_iter_mut().zip(&tree.tiles[level.range()]).for_each(|(bounds, tile)| {
            let own = if tile.children.count() == 0 { &targets[tile.targets.range()] } else { &[] };
            let parts = own.iter().map(|target| Bounds::of_target(target, tree.origin));
            let all =
                parts.chain(below[tile.children.range()].iter().copied()).fold(Bounds::EMPTY, Bounds::and);
            *bounds = all.limited_to(design.limit_m);
        });
    }
    bounds
}

/// Takes one chunk through the levels of one butterfly.
struct Levels<'a> {
    all: &'a Sums<'a>,
    butterfly: &'a Butterfly,
    tree: &'a Tree,
    bounds: &'a [Bounds],
    spreader: Spreader<'a>,
    energies: &'a [[AtomicI64; 16]],
}

/// What a tile has for one skeleton: its profiles if there is anything in them, and the targets that it
/// passed on.
#[derive(Default)]
struct Outcome(Option<Sheet>, Vec<Pending>);

impl Levels<'_> {
    fn apc(&self, node: usize) -> &PhaseCentre {
        &self.all.flight.stretch.apcs[self.butterfly.nodes[node].pulse as usize]
    }

    /// Whether any pulse of a skeleton is wanted.
    fn is_wanted(&self, skeleton: &Skeleton) -> bool {
        let wanted = Indices::from(self.all.flight.pulses.clone());
        skeleton.pulses.start < wanted.end && wanted.start < skeleton.pulses.end
    }

    /// Adds a top tile to the pulses' profiles. Each skeleton's profiles are deposited as soon as they are
    /// made.
    fn add(&self, tile: usize) -> Result<()> {
        let (flight, centre) = (self.all.flight, self.bounds[tile].centre(self.tree.origin));
        let deposit = |skeleton: &Skeleton, Outcome(sheet, _)| {
            let Some(sheet) = sheet else { return };
            for (row, number) in skeleton.nodes.range().enumerate() {
                let node = self.butterfly.nodes[number];
                if let Some(profile) =
                    self.all.profiles.get((node.pulse as usize).wrapping_sub(flight.pulses.start))
                {
                    let link = Link::new(
                        &flight.settings.sampling,
                        self.apc(number),
                        (centre, None),
                        skeleton.level,
                        sheet.depth,
                    );
                    let mut profile = profile.lock().unwrap_or_else(PoisonError::into_inner);
                    if profile.is_empty() {
                        *profile = bytemuck::zeroed_vec(flight.settings.sampling.period as usize);
                    }
                    merge::deposit(
                        &flight.settings.shift,
                        sheet.row(row),
                        &link,
                        skeleton.level,
                        node.unit,
                        &mut profile,
                    );
                }
            }
        };
        self.each_skeleton(self.tree.levels.len() - 1, tile, &deposit).map(drop)
    }

    /// Makes a tile's outcome for each skeleton of its level, and returns what `finish` makes of those.
    fn each_skeleton<T: Default + Send>(
        &self,
        level: usize,
        tile: usize,
        finish: &(dyn Fn(&Skeleton, Outcome) -> T + Sync),
    ) -> Result<Vec<T>> {
        let (flight, skeletons) = (self.all.flight, &self.butterfly.skeletons);
        let (own, bounds) = (&self.tree.tiles[tile], &self.bounds[tile]);
        let centre = bounds.centre(self.tree.origin);
        let depth = |outer: &Skeleton| {
            bounds.depth(self.tree.origin, &outer.subaperture, flight.settings.sampling.cells_per_m)
        };
        let parent = (level == 0).then(|| self.bounds[own.parent as usize].centre(self.tree.origin));
        let complete = |skeleton: &Skeleton, depth, mut sheet, pending: &mut dyn Iterator<Item = Pending>| {
            let (taken, passed_on) =
                self.spreader.add(skeleton, || skeleton.frames(centre, parent), depth, pending, &mut sheet);
            let pulses = skeleton.interpolated_among(flight.pulses.clone().into());
            self.all.interpolated.fetch_add(taken as u64 * u64::from(pulses), Relaxed);
            finish(skeleton, Outcome(sheet, passed_on))
        };
        if level == 0 {
            let parent = |tile: u32| self.tree.tiles[tile as usize].parent;
            let first_level =
                first_level(tile as u32, parent, |tile| self.bounds[tile as usize].is_oversize == 1);
            let mut all = (own.targets.start..own.targets.end).map(|target| Pending { target, first_level });
            return Ok(vec![complete(&skeletons[0], depth(&skeletons[0]), None, &mut all)]);
        }

        flight.operands.monitor.check()?;
        let has_targets = |&child: &usize| self.bounds[child].low.is_finite();
        let children = own.children.range().into_par_iter().filter(has_targets);
        let children =
            children.map(|child| Ok((child, self.each_skeleton(level - 1, child, &|_, outcome| outcome)?)));
        let children: Vec<(usize, Vec<Outcome>)> = children.collect::<Result<_>>()?;

        let of_outer = |(i, at): (usize, usize)| {
            let (outer, depth) = (&skeletons[at], depth(&skeletons[at]));
            let sheets =
                children.par_iter().filter_map(|(child, outcomes)| Some((*child, outcomes[i].0.as_ref()?)));
            let shifted: Vec<_> = sheets.map(|(child, sheet)| self.shift(at, child, sheet, centre)).collect();
            let of_part = |part: &Skeleton| {
                if !self.is_wanted(part) {
                    return T::default();
                }
                let merged = (!shifted.is_empty()).then(|| self.merge(outer, part, &shifted, centre, depth));
                complete(part, depth, merged, &mut children.iter().flat_map(|child| &child.1[i].1).copied())
            };
            skeletons[outer.children.range()].par_iter().map(of_part).collect::<Vec<T>>()
        };
        Ok(self.butterfly.levels[level - 1]
            .range()
            .into_par_iter()
            .enumerate()
            .flat_map_iter(of_outer)
            .collect())
    }

    /// Shifts a child's profiles to the range of its parent's centre, and counts their energy.
    fn shift(&self, at: usize, child: usize, sheet: &Sheet, parent: DVec3) -> Shifted {
        let (settings, centre) = (self.all.flight.settings, self.bounds[child].centre(self.tree.origin));
        let level = self.butterfly.skeletons[at].level;
        let link =
            |node| Link::new(&settings.sampling, self.apc(node), (centre, Some(parent)), level, sheet.depth);
        let links: Vec<_> = self.butterfly.skeletons[at].nodes.range().map(link).collect();
        let (shifted, energy) = merge::shift(&settings.shift, sheet, &links, level, centre);
        let (word, part) = Energy::part(energy);
        self.energies[at][word].fetch_add(part, Relaxed);
        shifted
    }

    /// Interpolates the children's profiles from the nodes of `outer` to those of one of its parts, and adds
    /// them.
    fn merge(
        &self,
        outer: &Skeleton,
        part: &Skeleton,
        children: &[Shifted],
        centre: DVec3,
        depth: u32,
    ) -> Sheet {
        let apcs: Vec<_> = part.nodes.range().map(|node| self.apc(node)).collect();
        let weights = merge::weights(self.butterfly, outer, part);
        let mut sheet = Sheet::new(apcs.len(), depth, part.level);
        merge::add(
            children,
            &weights,
            &apcs,
            centre,
            self.all.flight.settings.sampling.turns_per_m,
            &mut sheet,
        );
        sheet
    }
}
