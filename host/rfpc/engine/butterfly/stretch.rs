//! The pulses for which butterflies are planned together, and the strength of the echo along them.

use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::engine::division::{TileList, squares};
use crate::rfpc::engine::fast::{Fast, LONGEST, Planner, subaperture};
use crate::rfpc::engine::laws::Laws;
use glam::DVec3;
use gpu::rfpc::butterfly::Indices;
use gpu::rfpc::pair::{PhaseCentre, Physics, Scatterer};
use gpu::rfpc::subaperture::Subapertures;
use rayon::prelude::*;
use std::ops::Range;

/// The echo's strength is estimated at so many pulses, and interpolated between them. It need only be right to
/// a factor of two or three.
const STRENGTH_PROBES: usize = 97;

/// No pulse's unit is less than this share of the largest.
const WEAKEST_UNIT: f64 = 1e-6;

/// Consecutive pulses of an azimuth block. All pulses are counted from the block's start.
#[derive(Clone)]
pub struct Stretch<'a> {
    /// The whole block.
    pub apcs: &'a [PhaseCentre],
    /// The aspect of each of the block's pulses, counted from its first. It is empty if there are no shadows.
    pub aspects: &'a [u32],
    pub pulses: Range<usize>,
}

/// The units in which profiles are held.
pub struct Units {
    /// With a unit of amplitude that suits the targets.
    pub physics: Physics,
    /// The r.m.s. amplitude of the targets in that unit, at each pulse of the block. It is 1 beyond the
    /// stretch.
    pub of_pulses: Vec<f32>,
}

impl Stretch<'_> {
    /// The aspects of some pulses.
    pub fn aspects_of(&self, pulses: &Range<usize>) -> Indices {
        match self.aspects {
            [] => Indices::default(),
            aspects => Indices { start: aspects[pulses.start], end: aspects[pulses.end - 1] + 1 },
        }
    }

    /// The bounds of some pulses, as they see a box of targets.
    pub fn subaperture(&self, laws: &Laws, pulses: &Range<usize>, targets: &Chunk) -> Subapertures {
        subaperture::of_antennas(laws, &self.apcs[pulses.clone()], targets)
    }

    /// The pulses that share an aspect with this one. Without shadows those are all of the stretch's.
    pub fn aspect_around(&self, pulse: usize) -> Range<usize> {
        let Self { aspects, pulses, .. } = self;
        aspects.get(pulse).map_or(pulses.clone(), |own| {
            aspects.partition_point(|aspect| aspect < own)..aspects.partition_point(|aspect| aspect <= own)
        })
    }

    /// What the NUFFT would take to add a chunk. The planner's pulses stand for all.
    pub fn nufft_cost(&self, planner: &mut Planner, fast: &Fast, chunk: &Chunk) -> f64 {
        let len = planner.apcs.len();
        planner.plan(fast, chunk, 0..len).1 * self.pulses.len() as f64 / len as f64
    }

    /// The same for some tiles of terrain, in squares of 2^`chunk_order` cells. The aspect in the middle,
    /// and the fullest of the chunks in the middle, stand for all.
    pub fn terrain_nufft_cost(&self, fast: &Fast, list: TileList, chunk_order: usize) -> f64 {
        let chunks = Vec::from_iter(squares(list, chunk_order));
        let typical =
            chunks[chunks.len() / 4..=chunks.len() / 2].iter().max_by_key(|chunk| chunk.numbers.len());
        let (typical, all) =
            (typical.expect("there are tiles").summary(&fast.laws), list.summary(&fast.laws));
        let aspect = self.aspect_around(self.pulses.start + self.pulses.len() / 2);
        let planner = &mut Planner::new(&self.apcs[aspect.start..aspect.end.min(aspect.start + LONGEST)]);
        self.nufft_cost(planner, fast, &typical)
            * (all.live as f64 / typical.live as f64).min(chunks.len() as f64)
    }

    /// `count` pulses at even steps, from the first to the last.
    pub fn probes(&self, count: usize) -> impl Iterator<Item = usize> + Clone {
        (0..count).map(move |i| self.pulses.start + i * (self.pulses.len() - 1) / (count - 1))
    }

    /// The units for some targets, from a sample of them.
    ///
    /// The gate and the beam's cutoff are left out, because the targets that are interpolated meet neither.
    pub fn units(&self, laws: &Laws, targets: &Chunk, samples: &[Scatterer]) -> Units {
        let physics = targets.physics(laws, &self.apcs[self.pulses.clone()]);
        let probes: Vec<usize> = self.probes(STRENGTH_PROBES.min(self.pulses.len())).collect();
        let mut open = Physics { near_m: 0.0, far_m: f64::INFINITY, joint_cutoff: 0.0, ..physics };
        open.beam.cutoff = 0.0;
        let is_ever_in_gate = |target: &&Scatterer| {
            let range = |&pulse: &usize| self.apcs[pulse].range_m(target.position);
            probes.iter().map(range).any(|range| (physics.near_m..=physics.far_m).contains(&range))
        };
        let (scene, samples) = (laws.scene(&open), Vec::from_iter(samples.iter().filter(is_ever_in_gate)));
        let strength = |&pulse: &usize| {
            let amplitude = |target| match open.is_plain() {
                true => f64::from(scene.range_and_amplitude(&self.apcs[pulse], target).1),
                false => f64::from(scene.follow(&self.apcs[pulse], target, DVec3::ZERO).1),
            };
            (samples.iter().map(|target| amplitude(target).powi(2)).sum::<f64>() / samples.len() as f64)
                .sqrt()
        };
        let strengths: Vec<f64> = probes.par_iter().map(strength).collect();

        let (strongest, mut units) =
            (strengths.iter().copied().fold(0.0, f64::max), vec![1.0; self.apcs.len()]);
        if (1e-24..1e24).contains(&strongest) {
            for (pulses, ends) in probes.windows(2).zip(strengths.windows(2)) {
                for (i, unit) in units[pulses[0]..=pulses[1]].iter_mut().enumerate() {
                    let between = ends[0] + (ends[1] - ends[0]) * i as f64 / (pulses[1] - pulses[0]) as f64;
                    *unit = between.max(WEAKEST_UNIT * strongest) as f32;
                }
            }
        }
        Units { physics, of_pulses: units }
    }
}
