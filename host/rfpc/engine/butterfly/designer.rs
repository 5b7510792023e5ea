//! Builds a region's butterflies in a given shape: their subapertures, and the nodes and weights of each.
//!
//! The top level's nodes are all its pulses. Each skeleton below chooses its nodes from among those of its
//! parts, which are also the only pulses to which it is interpolated.

use super::design::{Butterfly, Design, Layout, LevelDesign};
use super::forecast::{Forecast, Roughness, TOP_PULSES};
use super::proxies::Candidate;
use super::shape::{MOST_NODES, Shape, best_shape, proxy_count};
use super::skeleton::{Decomposition, decompose};
use super::stretch::Units;
use bytemuck::Zeroable;
use glam::{DVec3, Vec3};
use gpu::rfpc::butterfly::merge::{Weights, weight_index};
use gpu::rfpc::butterfly::sift::BUNDLE;
use gpu::rfpc::butterfly::{NONE, Node, Skeleton};
use gpu::rfpc::subaperture::Subapertures;
use rayon::prelude::*;
use std::f64::consts::PI;
use std::ops::Range;

/// The roughness of a track is measured at so many pulses of a subaperture.
const TRIAL_PULSES: usize = 256;

/// It is measured again if the subapertures change by more than this factor, but in no more than so many
/// rounds.
const TRIAL_DRIFT: f64 = 1.4;
const TRIAL_ROUNDS: usize = 5;

/// A subaperture with its nodes and its parts, before they are put into arrays.
struct Branch {
    pulses: Range<usize>,
    subaperture: Subapertures,
    nodes: Vec<usize>,
    /// `[output][node]`.
    weights: Vec<f32>,
    parts: Vec<Branch>,
}

/// Chooses nodes for the region and the stretch of a forecast.
pub struct Designer<'a> {
    pub forecast: Forecast<'a>,
    pub units: &'a Units,
}

impl Designer<'_> {
    /// The cheapest shape, once the track's roughness has been tried on subapertures like its own. It is
    /// `None` if that would cost more than `budget`.
    pub fn settle_shape(&mut self, budget: f64) -> Option<Shape> {
        for _ in 0..TRIAL_ROUNDS {
            let shape = best_shape(&self.forecast).filter(|shape| shape.cost < budget)?;
            let is_untried = |&(order, count): &(usize, usize)| {
                let tried = self.forecast.roughness[order].tried_count as f64;
                !(tried / TRIAL_DRIFT..tried * TRIAL_DRIFT).contains(&(count as f64))
            };
            let levels =
                shape.counts.iter().enumerate().map(|(level, &count)| (shape.order_at(level), count));
            let untried: Vec<_> = levels.filter(is_untried).collect();
            if untried.is_empty() {
                return Some(shape);
            }
            let found: Vec<_> =
                untried.par_iter().map(|&(order, count)| self.roughness(order, count)).collect();
            for ((order, _), roughness) in untried.into_iter().zip(found) {
                self.forecast.learn(order, roughness);
            }
        }
        best_shape(&self.forecast).filter(|shape| shape.cost < budget)
    }

    /// Tries the first and the last of `count` subapertures, for tiles of this order.
    fn roughness(&self, order: usize, count: usize) -> Roughness {
        let Forecast { settings, region, stretch, .. } = self.forecast;
        let (parts, smooth) = (
            self.forecast.divide(order, stretch.pulses.clone(), count),
            self.forecast.smooth_nodes(order, count as f64),
        );
        let factor = |pulses: &Range<usize>| {
            // Nodes crowd towards the ends, and so do these.
            let place = |i: usize| (1.0 - (PI * i as f64 / (TRIAL_PULSES - 1) as f64).cos()) / 2.0;
            let mut candidates: Vec<_> = (0..TRIAL_PULSES)
                .map(|i| pulses.start + (place(i) * (pulses.len() - 1) as f64).round() as usize)
                .collect();
            candidates.dedup();
            let subaperture = stretch.subaperture(&settings.laws, pulses, &region.chunk);
            let found =
                self.choose(order, &subaperture, &candidates, smooth * self.forecast.roughness[order].factor);
            found.map_or(2 * MOST_NODES, |found| found.nodes.len()) as f64
                / smooth.min(candidates.len() as f64)
        };
        let (first, last) = rayon::join(
            || factor(&parts[0]),
            || if count > 1 { factor(&parts[parts.len() - 1]) } else { 0.0 },
        );
        Roughness { factor: first.max(last), tried_count: count }
    }

    /// Chooses nodes from among some pulses, with as many proxies as that turns out to need.
    fn choose(
        &self,
        order: usize,
        subaperture: &Subapertures,
        pulses: &[usize],
        mut expected: f64,
    ) -> Option<Decomposition> {
        let Forecast { settings, stretch, .. } = self.forecast;
        let candidates: Vec<Candidate> =
            pulses.iter().map(|&pulse| (&stretch.apcs[pulse], self.units.of_pulses[pulse])).collect();
        loop {
            let count = proxy_count(expected.min(pulses.len() as f64));
            let (matrix, most_nodes) =
                (self.forecast.family(order).matrix(subaperture, &candidates, count), 2 * count / 3);
            let found =
                decompose(matrix, 2 * count, settings.interpolation_error, most_nodes.min(MOST_NODES));
            if found.is_some() || most_nodes >= MOST_NODES.min(pulses.len()) {
                return found;
            }
            expected = 1.3 * most_nodes as f64;
        }
    }

    /// The butterflies of a shape, unless one needs too many nodes or too much memory.
    pub fn design(&self, shape: Shape) -> Option<Design> {
        let (forecast, top) = (&self.forecast, shape.counts.len());
        let level = |level: usize| {
            let size = forecast.region.size(shape.order_at(level));
            LevelDesign {
                beam: forecast.beam(if level == top { size.bound_m } else { size.limit_m }),
                limit_m: if level == top { Vec3::INFINITY } else { size.limit_m.as_vec3() },
                most_depth: forecast.most_depth(if level == top { size.bound_m } else { size.limit_m }),
                mean_cells: forecast.mean_cells(shape.order_at(level), level),
            }
        };
        let roots = forecast.divide(shape.order, forecast.stretch.pulses.clone(), shape.counts[0]);
        let butterflies =
            roots.into_par_iter().map(|pulses| Some(self.flatten(self.branch(&shape, 0, pulses)?)));
        let design = Design {
            physics: self.units.physics,
            target_count: forecast.region.chunk.live,
            levels: (0..=top).map(level).collect(),
            butterflies: butterflies.collect::<Option<_>>()?,
            shape,
        };
        design.butterflies.iter().all(|butterfly| self.fits(&design, butterfly)).then_some(design)
    }

    fn branch(&self, shape: &Shape, level: usize, pulses: Range<usize>) -> Option<Branch> {
        let Forecast { settings, region, stretch, .. } = self.forecast;
        let subaperture = stretch.subaperture(&settings.laws, &pulses, &region.chunk);
        let (order, depth) = (shape.order_at(level), shape.counts.len());
        if level == depth {
            return Some(Branch {
                nodes: pulses.clone().collect(),
                pulses,
                subaperture,
                weights: Vec::new(),
                parts: Vec::new(),
            });
        }
        let parts = match shape.counts.get(level + 1) {
            Some(&count) => self.forecast.divide_at_aspects(shape.order_at(level + 1), pulses.clone(), count),
            None => pulses
                .clone()
                .step_by(TOP_PULSES)
                .map(|start| start..pulses.end.min(start + TOP_PULSES))
                .collect(),
        };
        let parts: Vec<_> =
            parts.into_par_iter().map(|part| self.branch(shape, level + 1, part)).collect::<Option<_>>()?;
        let candidates: Vec<usize> = parts.iter().flat_map(|part| &part.nodes).copied().collect();
        let smooth = self.forecast.smooth_nodes(order, shape.counts[level] as f64);
        let expected = smooth * self.forecast.roughness[order].factor;
        let Decomposition { nodes, weights } = self.choose(order, &subaperture, &candidates, expected)?;
        Some(Branch {
            pulses,
            subaperture,
            nodes: nodes.into_iter().map(|i| candidates[i]).collect(),
            weights,
            parts,
        })
    }

    /// Puts a tree into arrays, a level at a time.
    fn flatten(&self, root: Branch) -> Butterfly {
        let mut all =
            Butterfly { skeletons: Vec::new(), nodes: Vec::new(), weights: Vec::new(), levels: Vec::new() };
        // Each branch comes with its parent, and with the skeleton that follows it in a depth-first walk.
        let mut branches = vec![(&root, 0, NONE)];
        while !branches.is_empty() {
            let (level, first) = (all.levels.len() as u32, all.skeletons.len());
            all.levels.push((first..first + branches.len()).into());
            let mut next_output =
                all.nodes.len() + branches.iter().map(|branch| branch.0.nodes.len()).sum::<usize>();
            let (first_part, mut parts) = (first + branches.len(), Vec::new());
            for (index, (branch, parent, next)) in (first as u32..).zip(branches) {
                let outputs = next_output..next_output + branch.weights.len() / branch.nodes.len();
                let children = first_part + parts.len()..first_part + parts.len() + branch.parts.len();
                let skeleton = Skeleton {
                    subaperture: branch.subaperture,
                    pulses: branch.pulses.clone().into(),
                    aspects: self.forecast.stretch.aspects_of(&branch.pulses),
                    nodes: (all.nodes.len()..all.nodes.len() + branch.nodes.len()).into(),
                    children: children.clone().into(),
                    outputs: outputs.clone().into(),
                    level,
                    parent,
                    next,
                    weights: all.weights.len() as u32,
                };
                let node = |&pulse: &usize| Node {
                    pulse: pulse as u32,
                    skeleton: index,
                    unit: self.units.of_pulses[pulse],
                };
                all.nodes.extend(branch.nodes.iter().map(node));
                all.weights.resize(all.weights.len() + skeleton.weight_count(), Weights::zeroed());
                for (output, weights) in (0..).zip(branch.weights.chunks(branch.nodes.len())) {
                    for (node, &weight) in (0..).zip(weights) {
                        let (at, row) = weight_index(&skeleton, output, node);
                        all.weights[at].0[row] = weight;
                    }
                }
                all.skeletons.push(skeleton);
                let followers = (children.start as u32 + 1..children.end as u32).chain([next]);
                parts.extend(branch.parts.iter().zip(followers).map(|(part, next)| (part, index, next)));
                next_output = outputs.end;
            }
            branches = parts;
        }
        all
    }

    /// Whether a butterfly can do the fullest top tile within the memory.
    fn fits(&self, design: &Design, butterfly: &Butterfly) -> bool {
        let (Forecast { settings, region, .. }, shape) = (&self.forecast, &design.shape);
        let top_order = shape.order_at(shape.counts.len());
        let most_tiles =
            |order: usize| (region.size(order).count as usize).min(1 << (2 * (top_order - order)));
        let tiles: Vec<_> =
            (0..design.levels.len()).map(|level| (0..most_tiles(shape.order_at(level))).into()).collect();
        // Marks start at a multiple of 32 bundles, which may lie nearly that far before the tile.
        let targets = region.size(top_order).most_targets.max(1 << (2 * top_order)) + 32 * BUNDLE as usize;
        let layout = Layout::new(design, butterfly, DVec3::ZERO, &tiles, (0..targets).into());
        layout.bytes(settings.prices.holds_top) + butterfly.bytes() <= settings.tile_bytes
    }
}
