//! Chooses the levels of the fast method: at each, the size of the subimages, the subapertures, and their nodes.
//!
//! Over a subaperture, a pixel at the offset e from its subimage's centre goes through |dk . e| turns more than the
//! centre does, where dk is the change of the wave vector in turns a metre. Nyquist's count of samples is twice the most
//! of that, and the nodes are a few more. That forecast decides only where subapertures end. The nodes themselves come
//! from the real pulses, so a track that jitters has more of them, or else keeps its pulses until a smaller subimage.

use super::accuracy::Accuracy;
use super::bounds::Bounds;
use super::coverage::{Coverage, RADIX};
use super::proxies::choose_nodes;
use crate::rfpc::engine::Decomposition;
use glam::DVec3;
use gpu::focus::merge::{OUTPUTS, Weights};
use gpu::focus::{Pulse, TILE};
use rayon::prelude::*;
use std::ops::Range;

/// A subaperture joins at most this many nodes, because the time to choose among them grows with their count.
const MOST_INPUTS: usize = 256;

/// The instructions for a pixel and a profile, and for a cell of a profile that is merged, as `ptxas` has them.
const PIXEL_COST: f64 = 45.0;
const CELL_COST: f64 = 110.0;

/// A level must leave at most this share of the nodes. Otherwise the next does its work more cheaply.
const MOST_KEPT: f64 = 0.5;

/// Consecutive pulses, and the nodes that stand for them.
#[derive(Clone)]
pub struct Subaperture {
    pub pulses: Range<usize>,
    pub nodes: Range<usize>,
    /// The level of the nodes that it is made from, and those nodes.
    pub source: usize,
    pub inputs: Range<usize>,
    /// For each [`OUTPUTS`] of its nodes in turn, each input has its weights from here on.
    pub first_weights: usize,
}

/// Subapertures that are merged for the subimages of one order. Pulses may lie between them.
pub struct Level {
    pub order: usize,
    pub subapertures: Vec<Subaperture>,
}

impl Level {
    /// Those that lie within some pulses. Their nodes are consecutive.
    pub fn within(&self, pulses: &Range<usize>) -> &[Subaperture] {
        let later =
            &self.subapertures[self.subapertures.partition_point(|own| own.pulses.start < pulses.start)..];
        &later[..later.partition_point(|own| own.pulses.end <= pulses.end)]
    }
}

/// The levels of one batch.
pub struct Factors {
    /// Level n is element n - 1. Level 0 is the pulses themselves, each of which is the node of its own number.
    pub levels: Vec<Level>,
    /// The pulse of each node.
    pub nodes: Vec<u32>,
    pub weights: Vec<Weights>,
}

/// The latest nodes of some pulses.
#[derive(Clone)]
struct Piece {
    pulses: Range<usize>,
    level: usize,
    nodes: Range<usize>,
}

impl Piece {
    /// One piece for some that are consecutive and of one level.
    fn join(pieces: &[Self]) -> Self {
        let (first, last) = (&pieces[0], &pieces[pieces.len() - 1]);
        Self {
            pulses: first.pulses.start..last.pulses.end,
            level: first.level,
            nodes: first.nodes.start..last.nodes.end,
        }
    }
}

impl Factors {
    /// No levels, which is the direct method.
    pub fn none(coverage: &Coverage) -> Self {
        Self { levels: Vec::new(), nodes: (0..coverage.pulses.len() as u32).collect(), weights: Vec::new() }
    }

    /// All the levels that pay, for subimages of up to this order.
    pub fn new(coverage: &Coverage, accuracy: Accuracy, top: usize) -> Self {
        let (mut factors, turning) = (Self::none(coverage), turning(coverage));
        let piece = |pulse| Piece { pulses: pulse..pulse + 1, level: 0, nodes: pulse..pulse + 1 };
        let mut pieces: Vec<_> = (0..coverage.pulses.len()).map(piece).collect();
        for order in (0..=top).rev() {
            let halves = coverage.layers[order].squares.iter().map(|square| square.bounds.half());
            let forecast = Forecast {
                coverage,
                accuracy,
                order,
                turning: &turning,
                half: halves.fold(DVec3::ZERO, DVec3::max),
            };
            while factors.add_level(&forecast, &mut pieces) {}
        }
        factors
    }

    /// Joins what pieces it can into the subapertures of a new level, and returns whether there were any.
    fn add_level(&mut self, forecast: &Forecast, pieces: &mut Vec<Piece>) -> bool {
        let Forecast { coverage, accuracy, order, .. } = *forecast;
        let groups: Vec<_> =
            pieces.chunk_by(|a, b| a.level == b.level).flat_map(|alike| forecast.groups(alike)).collect();
        let choose = |&(group, pays): &(&[Piece], bool)| {
            let Piece { pulses, nodes, .. } = pays.then(|| Piece::join(group))?;
            let takers = coverage.layers[order].squares.iter();
            let takers =
                takers.filter(|square| square.whole.start <= pulses.start && pulses.end <= square.whole.end);
            let subimages: Vec<&Bounds> = takers.map(|square| &square.bounds).collect();
            let inputs: Vec<&Pulse> =
                self.nodes[nodes].iter().map(|&pulse| &coverage.pulses[pulse as usize]).collect();
            let chosen = choose_nodes(coverage, &inputs, &subimages, accuracy.interpolation)?;
            // A few pulses at the end of the others are passed on as they are, to be joined with them later.
            (chosen.nodes.len() <= OUTPUTS.max((MOST_KEPT * inputs.len() as f64) as usize)).then_some(chosen)
        };
        let chosen: Vec<_> = groups.par_iter().map(choose).collect();
        let saved = |((group, _), chosen): (&(&[Piece], bool), &Option<Decomposition>)| {
            chosen.as_ref().is_some_and(|chosen| chosen.nodes.len() < Piece::join(group).nodes.len())
        };
        if !groups.iter().zip(&chosen).any(saved) {
            return false;
        }

        let (mut level, mut joined) = (Level { order, subapertures: Vec::new() }, Vec::new());
        for (&(group, _), chosen) in groups.iter().zip(chosen) {
            let Some(chosen) = chosen else {
                joined.extend_from_slice(group);
                continue;
            };
            let subaperture = self.push(Piece::join(group), &chosen);
            let (pulses, nodes) = (subaperture.pulses.clone(), subaperture.nodes.clone());
            joined.push(Piece { pulses, level: self.levels.len() + 1, nodes });
            level.subapertures.push(subaperture);
        }
        self.levels.push(level);
        *pieces = joined;
        true
    }

    /// Stores the nodes that were chosen among a piece's, and their weights.
    fn push(&mut self, Piece { pulses, level, nodes: inputs }: Piece, chosen: &Decomposition) -> Subaperture {
        let (first_node, first_weights, count) = (self.nodes.len(), self.weights.len(), chosen.nodes.len());
        chosen.nodes.iter().for_each(|&input| self.nodes.push(self.nodes[inputs.start + input]));
        for first in (0..count).step_by(OUTPUTS) {
            let of_input =
                |all: &[f32]| Weights(std::array::from_fn(|i| all.get(first + i).copied().unwrap_or(0.0)));
            self.weights.extend(chosen.weights.chunks(count).map(of_input));
        }
        Subaperture { pulses, nodes: first_node..self.nodes.len(), source: level, inputs, first_weights }
    }
}

/// For each pulse, the sum of the changes of the wave vector so far, at the top of the band. Each change is taken where
/// the image is nearest to the transmitter, and where it is nearest to the receiver.
fn turning(coverage: &Coverage) -> Vec<[DVec3; 2]> {
    let (kind, edge) = (coverage.compressor.rules.kind, coverage.compressor.edge_turns());
    let bounds = coverage.layers[coverage.layers.len() - 1].squares[0].bounds;
    let change = |pair: &[Pulse]| {
        let antennas = &pair[0].geometry.bistatic;
        [antennas.transmitter, antennas.receiver].map(|antenna| {
            let wave = |pulse: &Pulse| {
                pulse.sight(kind, bounds.nearest(antenna)).gradient()
                    * (pulse.turns_per_m + edge * pulse.cells_per_m.abs())
            };
            wave(&pair[1]) - wave(&pair[0])
        })
    };
    let mut sums = vec![[DVec3::ZERO; 2]];
    sums.par_extend(coverage.pulses.par_windows(2).with_min_len(1024).map(change));
    (1..sums.len()).for_each(|i| sums[i] = [0, 1].map(|end| sums[i][end] + sums[i - 1][end]));
    sums
}

/// Foretells the nodes of subapertures, for the subimages of one order.
struct Forecast<'a> {
    coverage: &'a Coverage<'a>,
    accuracy: Accuracy,
    order: usize,
    turning: &'a [[DVec3; 2]],
    /// From the centre to the corner of a box that is as large as any of the subimages.
    half: DVec3,
}

impl Forecast<'_> {
    /// The nodes beyond Nyquist's count. They grow as ln(1 / error), as Landau and Widom showed. The figures are fitted
    /// to the nodes that are chosen near a count of 24.
    fn extra_nodes(&self) -> f64 {
        3.0 - 0.9 * self.accuracy.interpolation.ln()
    }

    fn nodes(&self, piece: &Piece) -> f64 {
        let [first, last] = [piece.pulses.start, piece.pulses.end - 1].map(|pulse| self.turning[pulse]);
        let [a, b] = [0, 1].map(|end| 2.0 * (last[end] - first[end]).abs().dot(self.half));
        (a.max(b) + self.extra_nodes()).min(piece.nodes.len() as f64)
    }

    /// Divides consecutive pieces of one level into the fewest groups that one merge each can make, as evenly as it can.
    /// Beside each is whether they are worth merging.
    fn groups<'p>(&self, pieces: &'p [Piece]) -> Vec<(&'p [Piece], bool)> {
        let divide = |fullest: f64| {
            let (mut groups, mut rest) = (Vec::new(), pieces);
            while !rest.is_empty() {
                let fits = |&len: &usize| {
                    let piece = Piece::join(&rest[..len]);
                    piece.nodes.len() as f64 <= fullest * MOST_INPUTS as f64
                        && self.nodes(&piece) <= fullest * OUTPUTS as f64
                };
                let len = (2..=rest.len()).take_while(fits).last().unwrap_or(1);
                groups.extend(rest.split_off(..len));
            }
            groups
        };
        let mut groups = divide(1.0);
        let (mut fullest, mut step) = (1.0, 0.25);
        while step > 0.02 {
            let evener = divide(fullest - step);
            if evener.len() <= groups.len() {
                (groups, fullest) = (evener, fullest - step);
            }
            step /= 2.0;
        }

        let inputs = Piece::join(pieces).nodes.len() as f64;
        let outputs: f64 = groups.iter().map(|group| self.nodes(&Piece::join(group))).sum();
        let tiles = RADIX.pow(2 * self.order as u32).min(self.coverage.layers[0].squares.len());
        let saving = (inputs - outputs) * (tiles * TILE) as f64 * PIXEL_COST;
        let pays = outputs <= MOST_KEPT * inputs
            && saving > inputs * 2.0 * self.coverage.reach_cells(self.half) * CELL_COST;
        groups.into_iter().map(|group| (group, pays)).collect()
    }
}
