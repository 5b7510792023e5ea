//! Lists a batch's work for a backend: the merges of each level, and the profiles that each tile takes.
//!
//! A tile takes the longest subapertures that serve all its pixels, then shorter ones on either side, and at the edges
//! of the beam and of the gate single pulses, for which each pixel has its own weight. So the edges stay sharp.

use super::accuracy::Accuracy;
use super::band::Selection;
use super::coverage::{Coverage, RADIX, Square};
use super::factors::{Factors, Subaperture};
use gpu::focus::merge::{Merge, OUTPUTS, TAPS};
use gpu::focus::{Run, Subimage, Tile};
use rayon::prelude::*;
use std::ops::Range;

/// The order of the largest subimages, which are 2,048 pixels wide. They are worked on one at a time.
const TOP_ORDER: usize = 3;

/// A part has at most the tiles of one such subimage, which fill a large card ten times over.
const PART_TILES: usize = 4096;

/// Subimages get room for at most this many samples a tile, which is a choice that keeps a small image's memory small. They
/// need some 8,000 where pixels are as fine as the resolution, and more by the square of how much coarser they are.
pub const MOST_TILE_SAMPLES: usize = 1 << 18;

/// A pixel reads this many cells either way from its own.
const CUBIC_REACH: usize = 3;

/// The work of one batch.
pub struct Schedule<'a> {
    coverage: &'a Coverage<'a>,
    selection: &'a Selection<'a>,
    pub factors: Factors,
    /// The order of the subimages that parts are made of, and the need of each of those.
    top: usize,
    needs: Vec<Need>,
    /// Which of them each part has.
    parts: Vec<(Range<usize>, Need)>,
}

/// Tiles that are worked on together.
#[derive(Default)]
pub struct Part {
    /// The first has the pulses' own profiles.
    pub subimages: Vec<Subimage>,
    /// Those of each level. Their outputs lie one after another in this order, after the pulses' own profiles.
    pub merges: Vec<Vec<Merge>>,
    pub runs: Vec<Run>,
    pub tiles: Vec<Tile>,
    /// Neither this part nor a later one has a pixel in a row of the image before this one.
    pub first_row: usize,
}

/// What a subimage and all its parts take.
#[derive(Clone, Copy)]
struct Need {
    samples: usize,
    tiles: usize,
}

impl Need {
    fn and(self, other: Self) -> Self {
        Self { samples: self.samples + other.samples, tiles: self.tiles + other.tiles }
    }
}

fn nodes_of(subapertures: &[Subaperture]) -> Range<usize> {
    subapertures
        .first()
        .zip(subapertures.last())
        .map_or(0..0, |(first, last)| first.nodes.start..last.nodes.end)
}

impl<'a> Schedule<'a> {
    /// Without an accuracy for the fast method, it is direct. No part's subimages have more than `room` samples.
    pub fn new(
        coverage: &'a Coverage,
        selection: &'a Selection,
        fast: Option<Accuracy>,
        room: usize,
    ) -> Self {
        let with = |factors: Factors, top: usize| {
            let mut schedule =
                Self { coverage, selection, factors, top, needs: Vec::new(), parts: Vec::new() };
            schedule.needs = (0..coverage.layers[top].squares.len())
                .into_par_iter()
                .map(|i| schedule.need(top, i))
                .collect();
            schedule
        };
        let top = TOP_ORDER.min(coverage.layers.len() - 1);
        let fitting = fast.and_then(|accuracy| {
            let mut all = (0..=top).rev().map(|top| with(Factors::new(coverage, accuracy, top), top));
            all.find(|schedule| schedule.needs.iter().all(|need| need.samples <= room))
        });
        let mut schedule = fitting.unwrap_or_else(|| with(Factors::none(coverage), top));
        for (i, &need) in schedule.needs.iter().enumerate().filter(|(_, need)| need.tiles > 0) {
            match schedule.parts.last_mut() {
                Some((tops, sum))
                    if sum.samples + need.samples <= room && sum.tiles + need.tiles <= PART_TILES =>
                {
                    (tops.end, *sum) = (i + 1, sum.and(need));
                }
                _ => schedule.parts.push((i..i + 1, need)),
            }
        }
        schedule
    }

    /// Each is listed only when it is asked for, which on a card is while the one before is being summed.
    pub fn parts(&self) -> impl Iterator<Item = Part> {
        self.parts.iter().map(|(tops, need)| self.part(tops.clone(), need.tiles))
    }

    /// For a subimage of this order, the number, the subapertures and the profiles' width of each level that it has.
    fn levels<'s>(
        &'s self,
        order: usize,
        square: &'s Square,
    ) -> impl Iterator<Item = (usize, &'s [Subaperture], usize)> {
        let (coverage, levels) = (self.coverage, &self.factors.levels);
        (1..).zip(levels).filter(move |(_, level)| level.order == order).map(move |(number, level)| {
            // Each later shift reads half the filter beyond what it makes.
            let (later, shift) = (levels.len() - number, coverage.shift_cells.ceil() as usize);
            let reach = coverage.reach_cells(square.bounds.half()).ceil() as usize + shift;
            (number, level.within(&square.whole), 2 * (reach + CUBIC_REACH + later * (TAPS / 2 + shift)) + 1)
        })
    }

    fn need(&self, order: usize, number: usize) -> Need {
        let square = &self.coverage.layers[order].squares[number];
        if square.touching.is_empty() {
            return Need { samples: 0, tiles: 0 };
        }
        let samples =
            self.levels(order, square).map(|(_, within, width)| nodes_of(within).len() * width).sum();
        let own = Need { samples, tiles: usize::from(order == 0) };
        let children = order.checked_sub(1).map(|below| self.coverage.layers[below].children(number));
        children.into_iter().flatten().fold(own, |sum, child| sum.and(self.need(order - 1, child)))
    }

    /// The part that is made of these subimages of the top order.
    fn part(&self, tops: Range<usize>, tiles: usize) -> Part {
        let (levels, width) = (self.factors.levels.len(), self.coverage.compressor.cells as u32);
        let whole =
            Subimage { centre: glam::DVec3::ZERO, first_node: 0, first_sample: 0, width, is_whole: 1 };
        let band = self.selection.band;
        let tiles_above = tops.start / self.coverage.layers[self.top].across * RADIX.pow(self.top as u32);
        let mut part = Part { subimages: vec![whole], merges: vec![Vec::new(); levels], ..Part::default() };
        part.first_row = band.rows.start + tiles_above * band.side;
        part.tiles.reserve(tiles);
        tops.for_each(|top| self.list(&mut part, self.top, top, &mut vec![0; levels + 1]));

        let mut next = self.coverage.pulses.len() as u32 * width;
        for merge in part.merges.iter().flatten() {
            let subimage = &mut part.subimages[merge.to as usize];
            if merge.outputs[0] == subimage.first_node {
                subimage.first_sample = next;
            }
            next += merge.outputs[1] * subimage.width;
        }
        part
    }

    /// Adds a subimage and all its parts. `above` has, for each level, the number in the part of the subimage that
    /// holds this one.
    fn list(&self, part: &mut Part, order: usize, number: usize, above: &mut [u32]) {
        let square = &self.coverage.layers[order].squares[number];
        if square.touching.is_empty() {
            return;
        }
        for (level, subapertures, width) in
            self.levels(order, square).filter(|(_, within, _)| !within.is_empty())
        {
            let (centre, first_node) = (square.bounds.centre(), nodes_of(subapertures).start as u32);
            above[level] = part.subimages.len() as u32;
            part.subimages.push(Subimage {
                centre,
                first_node,
                first_sample: 0,
                width: width as u32,
                is_whole: 0,
            });
            for Subaperture { nodes, source, inputs, first_weights, .. } in subapertures {
                let merge = |(i, first): (usize, usize)| Merge {
                    from: above[*source],
                    to: above[level],
                    inputs: [inputs.start as u32, inputs.len() as u32],
                    outputs: [first as u32, OUTPUTS.min(nodes.end - first) as u32],
                    first_weights: (first_weights + i * inputs.len()) as u32,
                };
                part.merges[level - 1].extend(nodes.clone().step_by(OUTPUTS).enumerate().map(merge));
            }
        }
        match order.checked_sub(1) {
            Some(below) => self.coverage.layers[below]
                .children(number)
                .for_each(|child| self.list(part, below, child, above)),
            None => self.list_tile(part, number, square, above),
        }
    }

    fn list_tile(
        &self,
        part: &mut Part,
        number: usize,
        Square { touching, whole, .. }: &Square,
        above: &[u32],
    ) {
        let (coverage, first_run) = (self.coverage, part.runs.len());
        let rules = &coverage.compressor.rules;
        let mut add = |level: usize, nodes: Range<usize>, weighted: u32| {
            let run = Run {
                subimage: above[level],
                first_node: nodes.start as u32,
                len: nodes.len() as u32,
                weighted,
            };
            match part.runs[first_run..].last_mut() {
                _ if nodes.is_empty() => {}
                Some(last)
                    if (last.subimage, last.first_node + last.len, last.weighted)
                        == (run.subimage, run.first_node, weighted) =>
                {
                    last.len += run.len;
                }
                _ => part.runs.push(run),
            }
        };
        let whole = if whole.is_empty() { touching.start..touching.start } else { whole.clone() };
        add(0, touching.start..whole.start, 1);
        self.cover(self.factors.levels.len(), whole.clone(), &mut |level, nodes| {
            add(level, nodes, rules.tapered)
        });
        add(0, whole.end..touching.end, 1);

        let (placed, middle) =
            (&self.selection.band.tiles[number], &coverage.pulses[touching.start.midpoint(touching.end)]);
        let (centre, half) = (placed.bounds.centre(), placed.bounds.half());
        part.tiles.push(Tile {
            centre,
            first: placed.first - centre,
            steps: placed.steps,
            slope: middle.sight(rules.kind, centre).gradient() * middle.turns_per_m,
            present: self.selection.mask(number).copied().unwrap_or_default(),
            first_sum: self.selection.band.first_sum(number) as u32,
            relief: if self.selection.band.has_relief { number as u32 } else { Tile::FLAT },
            // The hundredth of a cell is for rounding.
            reach: (coverage.reach_cells(half) + coverage.shift_cells + 0.01).ceil() as u32,
            first_run: first_run as u32,
            profiles: part.runs[first_run..].iter().map(|run| run.len).sum(),
            padding: 0,
        });
    }

    /// Hands over the nodes that stand for some pulses, in order, from this level wherever it can and else from earlier ones.
    fn cover(&self, level: usize, mut pulses: Range<usize>, add: &mut dyn FnMut(usize, Range<usize>)) {
        if level == 0 || pulses.is_empty() {
            return add(0, pulses);
        }
        for subaperture in self.factors.levels[level - 1].within(&pulses) {
            self.cover(level - 1, pulses.start..subaperture.pulses.start, add);
            add(level, subaperture.nodes.clone());
            pulses.start = subaperture.pulses.end;
        }
        self.cover(level - 1, pulses, add);
    }
}
