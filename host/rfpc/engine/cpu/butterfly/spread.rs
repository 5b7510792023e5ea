//! Sifts a tile's targets for one skeleton, and spreads those that it takes over the profiles at its nodes.
//!
//! A vector holds the terms of 16 targets at one node. Each term is then spread by one more vector, which
//! holds the real and the imaginary parts of its eight cells.

use super::sheet::{LANES, Sheet, Vector, vector_mut};
use crate::rfpc::engine::butterfly::{Butterfly, Design};
use crate::rfpc::engine::executor::Flight;
use bytemuck::{Pod, Zeroable};
use glam::DVec3;
use gpu::rfpc::antenna::kind;
use gpu::rfpc::butterfly::aperture::NARROW;
use gpu::rfpc::butterfly::bistatic::{Bistatic, InFlight, StagedTwice};
use gpu::rfpc::butterfly::sift::{Light, Verdict};
use gpu::rfpc::butterfly::sight::{ANY, Frame};
use gpu::rfpc::butterfly::taps::{SPREAD_TAPS, TERMS};
use gpu::rfpc::butterfly::term::{Exact, Sight, Smooth, Term};
use gpu::rfpc::butterfly::{Node, Sampling, Skeleton};
use gpu::rfpc::pair::{PhaseCentre, Scatterer, Scene, geometry};
use multiversion::multiversion;
use num_complex::Complex32;
use std::array::from_fn;

/// The nodes whose terms are found together, and then spread in turn. Two terms of one node may share cells,
/// and so cannot follow one another closely without a wait.
const NODES_AT_ONCE: usize = 32;

/// The most f32 of a staged target, which follow its four f64.
const WORDS: usize = size_of::<StagedTwice>() / 4 - 8;

/// A target that no level has taken yet.
#[derive(Clone, Copy)]
pub struct Pending {
    pub target: u32,
    /// The lowest level that may take it.
    pub first_level: u32,
}

/// Spreads one chunk for one butterfly.
pub struct Spreader<'a> {
    scene: Scene<'a>,
    sampling: Sampling,
    design: &'a Design,
    /// The coefficients of each power of the fraction, for both parts of each cell.
    powers: [Vector; TERMS],
    nodes: &'a [Node],
    apcs: &'a [PhaseCentre],
    aspects: &'a [u32],
    targets: &'a [Scatterer],
    light: Light,
    lit: &'a [u32],
}

impl<'a> Spreader<'a> {
    pub fn new(
        flight: &'a Flight,
        butterfly: &'a Butterfly,
        scene: Scene<'a>,
        targets: &'a [Scatterer],
        light: Light,
        lit: &'a [u32],
    ) -> Self {
        let (half, sampling) = (&flight.settings.spread.0, flight.settings.sampling);
        let coefficient = |power: usize, tap: usize| match half.get(tap) {
            Some(own) => own[power],
            None => half[SPREAD_TAPS - 1 - tap][power] * (-1f32).powi(power as i32),
        };
        let powers = from_fn(|power| from_fn(|l| coefficient(power, l / 2)));
        let (apcs, aspects) = (flight.stretch.apcs, flight.stretch.aspects);
        Self {
            scene,
            sampling,
            design: flight.design,
            powers,
            nodes: &butterfly.nodes,
            apcs,
            aspects,
            targets,
            light,
            lit,
        }
    }

    #[inline(always)]
    fn is_lit(&self, aspect: u32, target: u32) -> bool {
        self.light.has(|word| self.lit[word], aspect, target)
    }

    /// Adds the targets that a skeleton takes to the sheet of a tile with these frames and this depth, which is
    /// made if there is none yet. Returns how many are smooth, and the targets that are passed on.
    pub fn add(
        &self,
        skeleton: &Skeleton,
        frames: impl Fn() -> [Frame; 2],
        depth: u32,
        pending: &mut dyn Iterator<Item = Pending>,
        sheet: &mut Option<Sheet>,
    ) -> (usize, Vec<Pending>) {
        let ((taken, mut passed_on), nodes) =
            (sift(self, skeleton, pending), &self.nodes[skeleton.nodes.range()]);
        let empty = || Sheet::new(nodes.len(), depth, skeleton.level);
        if !taken.is_empty() {
            let spread = match (self.scene.physics.geometry, self.design.levels[skeleton.level as usize].beam)
            {
                (geometry::MONOSTATIC, NARROW) => spread::<Smooth<NARROW>>,
                (geometry::MONOSTATIC, kind::NONE) => spread::<Smooth<{ kind::NONE }>>,
                (geometry::MONOSTATIC, kind::APERTURE) => spread::<Smooth<{ kind::APERTURE }>>,
                (geometry::MONOSTATIC, kind::SINC) => spread::<Smooth<{ kind::SINC }>>,
                (geometry::MONOSTATIC, kind::TABLE) => spread::<Smooth<{ kind::TABLE }>>,
                (geometry::MONOSTATIC, _) => spread::<Smooth<{ kind::TWO_TABLES }>>,
                (geometry::IN_FLIGHT, NARROW) => spread::<InFlight<NARROW>>,
                (geometry::IN_FLIGHT, kind::NONE) => spread::<InFlight<{ kind::NONE }>>,
                (geometry::IN_FLIGHT, kind::APERTURE) => spread::<InFlight<{ kind::APERTURE }>>,
                (geometry::IN_FLIGHT, _) => spread::<InFlight<ANY>>,
                (_, NARROW) => spread::<Bistatic<NARROW>>,
                (_, kind::NONE) => spread::<Bistatic<{ kind::NONE }>>,
                (_, kind::APERTURE) => spread::<Bistatic<{ kind::APERTURE }>>,
                _ => spread::<Bistatic<ANY>>,
            };
            spread(self, &frames(), nodes, &taken, sheet.get_or_insert_with(empty));
        }
        if skeleton.children.count() == 0 && !passed_on.is_empty() {
            let abrupt: Vec<_> = passed_on.drain(..).map(|pending| pending.target).collect();
            let spread =
                if self.scene.physics.is_plain() { spread_exactly::<true> } else { spread_exactly::<false> };
            spread(self, frames()[0].centre, nodes, &abrupt, sheet.get_or_insert_with(empty));
        }
        (taken.len(), passed_on)
    }

    /// Adds a term to a profile, whose cells start at `-reach`.
    #[inline(always)]
    fn add_term(&self, profile: &mut [Complex32], reach: i32, term: Term) {
        let mut taps = self.powers[TERMS - 1];
        for power in self.powers[..TERMS - 1].iter().rev() {
            taps = from_fn(|l| taps[l].mul_add(term.fraction, power[l]));
        }
        let value: Vector = bytemuck::cast([bytemuck::cast::<_, u64>(term.value); SPREAD_TAPS]);
        let cells = vector_mut(profile, term.first_cell.wrapping_add(reach) as usize);
        *cells = from_fn(|l| taps[l].mul_add(value[l], cells[l]));
    }

    /// Has `add` add the targets to the sheet, in groups that put no more than `sum_len` terms into one f32
    /// sum.
    #[inline(always)]
    fn in_groups(&self, taken: &[u32], sheet: &mut Sheet, mut add: impl FnMut(&[u32], &mut [Complex32])) {
        // In a tile that has few targets for its cells, a sum cannot be long unless they crowd together.
        let len = (self.sampling.sum_len as usize).max(sheet.reach() as usize);
        let (mut groups, mut partial) = (taken.chunks(len), Vec::new());
        groups.next().into_iter().for_each(|first| add(first, sheet.cells_mut()));
        for group in groups {
            partial.resize(sheet.cells_mut().len(), Complex32::ZERO);
            add(group, &mut partial);
            sheet
                .cells_mut()
                .iter_mut()
                .zip(&mut partial)
                .for_each(|(sum, part)| *sum += std::mem::take(part));
        }
    }
}

/// The targets that a skeleton takes, and those that it passes on.
#[multiversion(targets("x86_64+avx2+fma"))]
fn sift(
    job: &Spreader,
    skeleton: &Skeleton,
    pending: &mut dyn Iterator<Item = Pending>,
) -> (Vec<u32>, Vec<Pending>) {
    let (mut taken, mut passed_on) = (Vec::with_capacity(pending.size_hint().0), Vec::new());
    for pending in pending {
        let (target, is_lit) =
            (&job.targets[pending.target as usize], |aspect| job.is_lit(aspect, pending.target));
        match skeleton.verdict(&job.scene, job.scene.physics.geometry, target, pending.first_level, is_lit) {
            Verdict::Drop => {}
            Verdict::Take => taken.push(pending.target),
            Verdict::PassOn => passed_on.push(pending),
        }
    }
    (taken, passed_on)
}

/// 16 staged targets, with an array for each number so that it loads as a vector.
#[derive(Clone, Copy, Zeroable)]
struct Batch {
    offsets: [[f64; LANES]; 4],
    words: [[f32; LANES]; WORDS],
}

#[derive(Clone, Copy, Zeroable)]
struct Terms {
    first_cells: [i32; LANES],
    fractions: [f32; LANES],
    re: [f32; LANES],
    im: [f32; LANES],
}

/// A staged target as its two kinds of number, and zeros beyond its end.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Numbers([f64; 4], [f32; WORDS]);

impl Numbers {
    #[inline(always)]
    fn of<T: Pod>(target: T) -> Self {
        let mut numbers = Self::zeroed();
        bytemuck::bytes_of_mut(&mut numbers)[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&target));
        numbers
    }

    #[inline(always)]
    fn target<T: Pod>(&self) -> T {
        bytemuck::pod_read_unaligned(&bytemuck::bytes_of(self)[..size_of::<T>()])
    }
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn spread<S: Sight>(job: &Spreader, frames: &[Frame; 2], nodes: &[Node], taken: &[u32], sheet: &mut Sheet) {
    // A closure that `collect` called would be compiled without the vector instructions.
    let (mut sights, reach) = (Vec::with_capacity(nodes.len()), sheet.reach() as usize);
    for node in nodes {
        sights.push(S::new(&job.scene, &job.sampling, frames, node, &job.apcs[node.pulse as usize]));
    }
    let (mut batch, mut terms) = (Batch::zeroed(), [Terms::zeroed(); NODES_AT_ONCE]);
    job.in_groups(
        taken,
        sheet,
        #[inline(always)]
        |group, cells| {
            for targets in group.chunks(LANES) {
                for (l, &index) in targets.iter().enumerate() {
                    let Numbers(offset, words) =
                        Numbers::of(S::stage(&job.scene, frames, &job.targets[index as usize], index));
                    batch.offsets.iter_mut().zip(offset).for_each(|(lanes, value)| lanes[l] = value);
                    batch.words.iter_mut().zip(words).for_each(|(lanes, value)| lanes[l] = value);
                }
                for (sights, cells) in
                    sights.chunks(NODES_AT_ONCE).zip(cells.chunks_mut(NODES_AT_ONCE * 2 * reach))
                {
                    for (sight, terms) in sights.iter().zip(&mut terms) {
                        for l in 0..LANES {
                            let numbers =
                                Numbers(from_fn(|i| batch.offsets[i][l]), from_fn(|i| batch.words[i][l]));
                            let term = sight.term(&job.scene, &numbers.target());
                            (terms.first_cells[l], terms.fractions[l]) = (term.first_cell, term.fraction);
                            (terms.re[l], terms.im[l]) = (term.value.re, term.value.im);
                        }
                    }
                    for l in 0..targets.len().min(LANES) {
                        for (terms, profile) in terms.iter().zip(cells.chunks_exact_mut(2 * reach)) {
                            let value = Complex32::new(terms.re[l], terms.im[l]);
                            job.add_term(
                                profile,
                                reach as i32,
                                Term {
                                    first_cell: terms.first_cells[l],
                                    fraction: terms.fractions[l],
                                    value,
                                },
                            );
                        }
                    }
                }
            }
        },
    );
}

#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn spread_exactly<const PLAIN: bool>(
    job: &Spreader,
    centre: DVec3,
    nodes: &[Node],
    taken: &[u32],
    sheet: &mut Sheet,
) {
    let sight = |node: &Node| {
        (
            Exact::<PLAIN>::new(centre, node, &job.apcs[node.pulse as usize]),
            job.aspects.get(node.pulse as usize),
        )
    };
    let (sights, reach) = (nodes.iter().map(sight).collect::<Vec<_>>(), sheet.reach() as usize);
    job.in_groups(
        taken,
        sheet,
        #[inline(always)]
        |group, cells| {
            for &index in group {
                for ((sight, aspect), profile) in sights.iter().zip(cells.chunks_exact_mut(2 * reach)) {
                    if aspect.is_none_or(|&aspect| job.is_lit(aspect, index)) {
                        job.add_term(
                            profile,
                            reach as i32,
                            sight.term(&job.scene, &job.sampling, &job.targets[index as usize]),
                        );
                    }
                }
            }
        },
    );
}
