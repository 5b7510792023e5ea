//! Chooses the shape of a region's butterflies: the size of the smallest tiles, the number of levels, and the
//! subapertures at each.
//!
//! Smaller tiles share their nodes over longer subapertures, so their targets are spread fewer times, but
//! they need more levels of merging. Every shape is priced, from a forecast of its nodes, and the cheapest is
//! taken.

use super::forecast::{Forecast, TOP_PULSES};
use super::prices::Prices;
use super::region::{LEAST_ORDER, TERRAIN_ORDER};
use super::skeleton::LANES;
use super::tree::ORDERS_PER_LEVEL;
use gpu::rfpc::butterfly::link::Link;
use gpu::rfpc::butterfly::taps::SEGMENT;
use gpu::rfpc::butterfly::tile;

/// The most nodes of a skeleton. Merging costs in proportion to them, so more never pay.
pub const MOST_NODES: usize = 160;

/// The most levels below the top.
const MOST_DEPTH: usize = 4;

/// The parts into which a subaperture may be divided at the next level.
const SPLITS: [usize; 4] = [2, 3, 4, 6];

/// A subaperture reaches at most this share of the range from its middle, and a tile from its centre. The
/// proxies' Doppler is then nearly linear in their offsets.
const WIDEST_ANGLE: f64 = 0.25;

/// A tile reaches at most so many turns of phase from its centre, and so many times the angle over which the
/// antenna's gain changes by a factor e. Beyond either, its offsets in f32 would cost accuracy.
const MOST_TURNS: f64 = 2e5;
const MOST_GAIN_CHANGE: f64 = 6.0;
/// The receiver's flight adds at most so many turns over a tile. They are found in f32, to 5e-7 rad at worst.
const MOST_FLOWN_TURNS: f64 = 0.5;

#[derive(Clone, Debug)]
pub struct Shape {
    /// The smallest tiles have 2^this places along a side.
    pub order: usize,
    /// The subapertures in the stretch, at each level below the top. The first is the number of butterflies.
    pub counts: Vec<usize>,
    /// In the nanoseconds of `Costs`, without the transforms.
    pub cost: f64,
}

impl Shape {
    /// The order of the tiles at a level.
    pub fn order_at(&self, level: usize) -> usize {
        self.order + ORDERS_PER_LEVEL * level
    }
}

/// The cheapest shape, if any will do.
pub fn best_shape(forecast: &Forecast) -> Option<Shape> {
    Search(forecast).best()
}

/// A level of a shape that is being priced.
#[derive(Clone, Copy)]
struct Trial {
    level: usize,
    order: usize,
    /// Its subapertures, and the nodes of each.
    count: f64,
    nodes: f64,
}

/// Prices shapes from a forecast.
struct Search<'a>(&'a Forecast<'a>);

impl Search<'_> {
    fn best(&self) -> Option<Shape> {
        let (mut best, len) = (None::<Shape>, self.0.stretch.pulses.len());
        let fewest = (self.0.travel_m / 2.0 / (WIDEST_ANGLE * self.0.nearest_m)).ceil().max(1.0) as usize;
        for order in (LEAST_ORDER..self.0.cycles.len()).filter(|&order| self.may_be_leaf(order)) {
            let counts = std::iter::successors(Some(fewest), |count| Some(count + 1 + count / 8));
            for count in counts.take_while(|count| count * 2 * TOP_PULSES <= len) {
                let leaves = self.trial(0, order, count as f64);
                self.search(&mut vec![leaves], self.spreading(None, leaves), &mut best);
            }
        }
        best
    }

    /// One warp adds a leaf's targets, in f32 sums of f32 sums, so it must not have too many.
    fn may_be_leaf(&self, order: usize) -> bool {
        self.0.region.size(order).most_targets <= 1 << (2 * TERRAIN_ORDER)
    }

    fn trial(&self, level: usize, order: usize, count: f64) -> Trial {
        let nodes = self.0.smooth_nodes(order, count) * self.0.roughness[order].factor;
        Trial { level, order, count, nodes: nodes.min(self.0.stretch.pulses.len() as f64 / count) }
    }

    /// Tries every way to complete the levels so far, which cost `cost` without their last merge.
    fn search(&self, levels: &mut Vec<Trial>, cost: f64, best: &mut Option<Shape>) {
        let (last, len) = (levels[levels.len() - 1], self.0.stretch.pulses.len() as f64);
        let (level, order) = (last.level + 1, last.order + ORDERS_PER_LEVEL);
        let is_hopeless = best.as_ref().is_some_and(|best| best.cost <= cost);
        if is_hopeless || last.nodes > 0.8 * MOST_NODES as f64 || !self.is_small_enough(last.order, order) {
            return;
        }
        let top = Trial { level, order, count: len / TOP_PULSES as f64, nodes: TOP_PULSES as f64 };
        let total = cost + self.merging(last, top) + self.finishing(last, top);
        let is_brief =
            total / self.0.region.chunk_count as f64 / levels[0].count <= self.0.settings.prices.step;
        if best.as_ref().is_none_or(|best| total < best.cost) && is_brief && self.fits(levels, top) {
            let counts = levels.iter().map(|level| level.count as usize).collect();
            *best = Some(Shape { order: levels[0].order, counts, cost: total });
        }
        if level < MOST_DEPTH && order < self.0.cycles.len() {
            for count in SPLITS.map(|split| last.count * split as f64) {
                if count * TOP_PULSES as f64 <= len {
                    let next = self.trial(level, order, count);
                    levels.push(next);
                    self.search(
                        levels,
                        cost + self.merging(last, next) + self.spreading(Some(last), next),
                        best,
                    );
                    levels.pop();
                }
            }
        }
    }

    /// Whether tiles of one order may be interpolated, and merged into those of another.
    fn is_small_enough(&self, order: usize, parent: usize) -> bool {
        let (settings, radius_m) = (self.0.settings, self.0.region.size(parent).bound_m.length());
        let steepness = settings.laws.beams().map(|beam| beam.steepness[0]).fold(0.0, f32::max);
        let turns = radius_m * settings.band_turns_per_m().0;
        self.0.region.size(order).limit_m.length() <= WIDEST_ANGLE * self.0.nearest_m
            && turns <= MOST_TURNS
            && turns * self.0.closing <= MOST_FLOWN_TURNS
            && radius_m * f64::from(steepness) <= MOST_GAIN_CHANGE * self.0.nearest_m
    }

    /// Whether one butterfly can do one top tile within the memory, with a third to spare for more nodes.
    fn fits(&self, levels: &[Trial], top: Trial) -> bool {
        let bytes = |(level, next): (&Trial, &Trial)| {
            let size = self.0.region.size(level.order);
            let tiles = size.count.min(f64::from(1 << (2 * (top.order - level.order))));
            let limit_m = if level.level == top.level { size.bound_m } else { size.limit_m };
            let nodes = |of: &Trial| of.count * of.nodes / levels[0].count;
            let cells = 2.0 * f64::from(tile::reach(self.0.most_depth(limit_m), level.level as u32));
            tiles * (8.0 * cells * nodes(level) + size_of::<Link>() as f64 * (nodes(level) + nodes(next)))
        };
        let held = levels.iter().chain(self.0.settings.prices.holds_top.then_some(&top));
        let largest = held.zip(levels[1..].iter().chain([&top; 2])).map(bytes).fold(0.0, f64::max);
        let marks =
            3.0 * top.count / levels[0].count * self.0.region.size(top.order).most_targets as f64 / 8.0;
        1.33 * (2.0 * largest + marks) <= self.0.settings.tile_bytes as f64
    }

    fn padded(&self, nodes: f64) -> f64 {
        // The nodes vary by one or two from one subaperture to the next.
        let lanes = self.0.settings.prices.lanes;
        ((nodes + if nodes == TOP_PULSES as f64 { 0.0 } else { 1.5 }) / lanes).ceil() * lanes
    }

    /// The cost of sifting the targets that the level `before` passed on, and of spreading those that are
    /// taken.
    fn spreading(&self, before: Option<Trial>, level: Trial) -> f64 {
        let (prices, targets) = (&self.0.settings.prices, self.0.region.chunk.live as f64);
        let [taken_before, passed_on] = before.map_or([0.0, 1.0], |before| self.0.shares(before.count));
        let taken = (self.0.shares(level.count)[0] - taken_before).max(0.0) * targets;
        let tiles = self.0.region.size(level.order).count;
        let of_tiles = tiles.min(if before.is_none() { tiles } else { taken })
            * (prices.node + prices.store * self.0.mean_cells(level.order, level.level));
        level.count
            * (prices.verdict * passed_on * targets
                + self.padded(level.nodes) * (taken * prices.pair + of_tiles))
    }

    /// The cost of choosing the nodes of `from`, and of merging it into `to`.
    fn merging(&self, from: Trial, to: Trial) -> f64 {
        let Prices { shift, weight, turn, store, proxy, decomposition, level, .. } = self.0.settings.prices;
        let outputs = to.count * to.nodes / from.count;
        let passes = (outputs / self.0.settings.prices.outputs).ceil().max(1.0);
        let shift = if from.level == 0 { shift / 6.0 } else { shift };
        let of_cell =
            passes * self.padded(from.nodes) * shift + self.padded(outputs) * (from.nodes * weight + turn);
        let cells = self.0.mean_cells(from.order, from.level + 1) + SEGMENT as f64;
        let read = self.0.region.size(from.order).count
            * (cells * of_cell + outputs * self.0.settings.prices.node / 4.0);
        let written =
            self.0.region.size(to.order).count * self.0.mean_cells(to.order, to.level) * outputs * store;
        let choosing = outputs * proxy_count(from.nodes) as f64 * (proxy + 6.0 * from.nodes * decomposition);
        let starting = level * self.0.region.chunk_count as f64 / 4f64.powi(from.level as i32);
        from.count * (read + written + choosing + starting)
    }

    /// The cost of the top level's own targets, and of its deposit.
    fn finishing(&self, last: Trial, top: Trial) -> f64 {
        let (prices, targets) = (&self.0.settings.prices, self.0.region.chunk.live as f64);
        let [taken_before, passed_on] = self.0.shares(last.count);
        let [smooth, abrupt] = self.0.shares(top.count);
        let of_target = (smooth - taken_before).max(0.0) * prices.pair + abrupt * prices.exact_pair;
        let cells = self.0.region.size(top.order).count * self.0.mean_cells(top.order, top.level);
        let of_pulse = targets * of_target + cells * (prices.shift + prices.turn + prices.store);
        top.count * (prices.verdict * passed_on * targets + top.nodes * of_pulse)
    }
}

/// The proxies with which so many nodes are chosen. With fewer, each has so much leverage that it asks for
/// nodes which the family does not need.
pub fn proxy_count(nodes: f64) -> usize {
    ((2.2 * nodes) as usize).max(48).next_multiple_of(LANES / 2)
}
