//! Foretells what a region needs during a stretch, for tiles of each size: their Doppler, and so their nodes,
//! the length of their profiles, and the share of the targets that is smooth over a subaperture.

use super::proxies::{Family, places, turn};
use super::region::{LEAST_ORDER, Region};
use super::settings::Settings;
use super::stretch::Stretch;
use super::tree::ORDERS_PER_LEVEL;
use bytemuck::Zeroable;
use glam::{DMat3, DVec3};
use gpu::rfpc::antenna::{Beam, kind};
use gpu::rfpc::butterfly::aperture::{MOST_CHANGE, MOST_SKEW, NARROW};
use gpu::rfpc::butterfly::sift::Verdict;
use gpu::rfpc::butterfly::sight::ANY;
use gpu::rfpc::butterfly::{Indices, Skeleton, tile};
use gpu::rfpc::pair::PhaseCentre;
use std::ops::Range;

/// The pulses of a skeleton at the top level, which are a warp's.
pub const TOP_PULSES: usize = 32;

/// The track's turning is measured over so many equal parts of a stretch.
const LEGS: usize = 32;

/// The share of a terrain that enters or leaves a shadow from one aspect to the next. It is typical of hills.
const SHADOW_CHANGE: f64 = 0.02;

/// Subapertures end where aspects do, if an aspect is at least this share of their length. It is tuned.
const ALIGNED_SHARE: f64 = 0.7;

/// So many sampled targets are sifted, at each of so many subapertures of a length.
pub const SIFTED_TARGETS: usize = 64;
const SIFTED_SUBAPERTURES: usize = 4;

/// How many times as many nodes the real track needs as a smooth one, for tiles of one size.
#[derive(Clone, Copy)]
pub struct Roughness {
    pub factor: f64,
    /// The subapertures in the stretch, when that was tried. It is 0 if the factor is a guess.
    pub tried_count: usize,
}

/// A forecast of the nodes and the work that a region needs during a stretch.
pub struct Forecast<'a> {
    pub settings: &'a Settings,
    pub region: &'a Region,
    pub stretch: &'a Stretch<'a>,
    /// How the look direction moves, at a grid of places, over each leg.
    turns: Vec<Vec<DVec3>>,
    /// The cycles that the antenna's pattern adds over each leg.
    beam_cycles: Vec<f64>,
    /// The Doppler cycles over the whole stretch, for each order of tile that can have a parent.
    pub cycles: Vec<f64>,
    /// For each order.
    pub roughness: Vec<Roughness>,
    /// The shares of the targets that subapertures of 32, 64, 128... pulses take, and pass on.
    shares: Vec<[f64; 2]>,
    /// A typical look direction, with no signs.
    look: DVec3,
    /// The least distance from a pulse to the region's box.
    pub nearest_m: f64,
    /// The most that the antenna's axes differ from right angles at any pulse.
    skew: f64,
    /// The length of the track's legs together. Of two antennas, it is that of the one which turns most as the
    /// region sees it, shrunk as if it were the nearer.
    pub travel_m: f64,
    /// The receiver's greatest range rate in flight, over c.
    pub closing: f64,
}

impl<'a> Forecast<'a> {
    /// `known` is what has been found of [`Self::roughness`]. It is `None` if the antenna comes too near.
    pub fn new(
        settings: &'a Settings,
        region: &'a Region,
        stretch: &'a Stretch<'a>,
        known: &[Roughness],
    ) -> Option<Self> {
        let (chunk, laws, apcs) = (&region.chunk, &settings.laws, &stretch.apcs[stretch.pulses.clone()]);
        let nearests_m = Vec::from_iter(chunk.nearest_m(laws, apcs));
        let nearest_m = nearests_m.iter().copied().fold(f64::MAX, f64::min);
        if nearest_m == 0.0 || apcs.len() < 2 * TOP_PULSES || region.samples.is_empty() {
            return None;
        }
        let ends: Vec<_> = stretch.probes(LEGS + 1).map(|pulse| &stretch.apcs[pulse]).collect();
        // The range is the mean over the antennas, and the level their geometric mean.
        let (antennas, share) = (0..nearests_m.len(), 1.0 / nearests_m.len() as f64);
        let legs = || ends.array_windows::<2>();
        let turns = legs().map(|[a, b]| {
            let turn = |place, antenna| turn(place, a.pose(antenna).position, b.pose(antenna).position);
            places(chunk, 4)
                .map(|place| antennas.clone().map(|antenna| turn(place, antenna)).sum::<DVec3>() * share)
                .collect()
        });
        let beam_cycles = legs().map(|ends| {
            let swept = |place: DVec3| {
                let of_beam = |(antenna, beam)| {
                    let poses = ends.map(|apc| apc.pose(antenna));
                    let [a, b] = poses.map(|pose| pose.to_antenna * (place - pose.position).normalize());
                    (b - a).abs().dot(sides(beam))
                };
                laws.beams().enumerate().map(of_beam).sum::<f64>() * share * f64::from(laws.power())
            };
            places(chunk, 2).chain([chunk.centre()]).map(swept).fold(0.0, f64::max)
        });
        let poses = |apcs: &'_ [&'a PhaseCentre]| {
            Vec::from_iter(antennas.clone().flat_map(|antenna| apcs.iter().map(move |apc| apc.pose(antenna))))
        };
        let look =
            poses(&ends).iter().map(|pose| (chunk.centre() - pose.position).normalize().abs()).sum::<DVec3>()
                * share;
        let travel_m = |antenna: usize| {
            let flown_m: f64 =
                legs().map(|[a, b]| a.pose(antenna).position.distance(b.pose(antenna).position)).sum();
            flown_m * (nearest_m / nearests_m[antenna])
        };
        let closing = |apc: &&PhaseCentre| {
            let [arrival, slope, _] = apc.reception.arrival;
            places(chunk, 2)
                .map(|place| (place - arrival).normalize_or_zero().dot(slope).abs())
                .fold(0.0, f64::max)
        };
        let smooth = Roughness { factor: 1.0, tried_count: 0 };
        let mut forecast = Self {
            settings,
            region,
            stretch,
            turns: turns.collect(),
            beam_cycles: beam_cycles.collect(),
            cycles: Vec::new(),
            roughness: (0..=region.top_order())
                .map(|order| known.get(order).copied().unwrap_or(smooth))
                .collect(),
            shares: Vec::new(),
            look: look / ends.len() as f64,
            nearest_m,
            skew: antennas
                .clone()
                .flat_map(|antenna| apcs.iter().map(move |apc| skew(apc.pose(antenna).to_antenna)))
                .fold(0.0, f64::max),
            travel_m: antennas.clone().map(travel_m).fold(0.0, f64::max),
            closing: ends.iter().map(closing).fold(0.0, f64::max),
        };
        let orders = 0..(region.top_order() + 1).saturating_sub(ORDERS_PER_LEVEL);
        forecast.cycles = orders.map(|order| forecast.leg_cycles(order.max(LEAST_ORDER)).sum()).collect();
        let lens = (0..).map(|i| TOP_PULSES << i).take_while(|&len| len < 2 * apcs.len());
        forecast.shares = lens.map(|len| forecast.sift(len.min(apcs.len()))).collect();
        Some(forecast)
    }

    /// The targets that a level with tiles of this order can hold.
    pub fn family(&self, order: usize) -> Family<'a> {
        let parent = self.region.size((order + ORDERS_PER_LEVEL).min(self.region.top_order()));
        let half_m = self.region.size(order).limit_m;
        Family { settings: self.settings, region: &self.region.chunk, half_m, parent_half_m: parent.bound_m }
    }

    /// The widest Doppler of such tiles over each leg, in cycles.
    fn leg_cycles(&self, order: usize) -> impl Iterator<Item = f64> {
        let family = self.family(order);
        let widest =
            move |turns: &Vec<DVec3>| turns.iter().map(|&turn| family.cycles(turn)).fold(0.0, f64::max);
        self.turns.iter().map(widest).zip(&self.beam_cycles).map(|(of_tile, of_beam)| of_tile + of_beam)
    }

    /// Cuts some pulses into subapertures, each with about the Doppler that tiles of this order have over one
    /// of `count` in the stretch.
    pub fn divide(&self, order: usize, pulses: Range<usize>, count: usize) -> Vec<Range<usize>> {
        // A tenth of the mean is added, so that no subaperture is very long.
        let (floor, all) = (0.1 * self.cycles[order] / LEGS as f64 + 1e-9, &self.stretch.pulses);
        let legs: Vec<f64> = self.leg_cycles(order).map(|cycles| cycles + floor).collect();
        let rate = |pulse: usize| legs[(pulse - all.start) * LEGS / all.len()];
        let own = pulses.clone().map(rate).sum::<f64>();
        let whole = legs.iter().sum::<f64>() * all.len() as f64 / LEGS as f64;
        // A subaperture may be up to a quarter too long, if that saves one.
        let count =
            if pulses == *all { count } else { ((own / whole * count as f64 - 0.25).ceil() as usize).max(1) };
        let mut sum = 0.0;
        let parts = pulses.clone().map(|pulse| {
            sum += rate(pulse);
            (((sum - rate(pulse) / 2.0) / own * count as f64) as usize).min(count - 1)
        });
        runs(pulses.start, &Vec::from_iter(parts)).collect()
    }

    /// The same, but ending where aspects do if those are long enough. No shadow then changes within a
    /// subaperture.
    pub fn divide_at_aspects(&self, order: usize, pulses: Range<usize>, count: usize) -> Vec<Range<usize>> {
        let aspects = self.stretch.aspects_of(&self.stretch.pulses).count().saturating_sub(1);
        if aspects == 0 || f64::from(aspects) * ALIGNED_SHARE > count as f64 {
            return self.divide(order, pulses, count);
        }
        runs(pulses.start, &self.stretch.aspects[pulses])
            .flat_map(|pulses| self.divide(order, pulses, count))
            .collect()
    }

    /// The nodes that a smooth track needs, if tiles of this order have `count` subapertures in the stretch.
    ///
    /// A band of +-c cycles needs 2 c samples, and each digit of accuracy about two more (Landau and Widom,
    /// J. Math. Anal. Appl. 77, 1980). The factors are fitted to what `skeleton` finds.
    pub fn smooth_nodes(&self, order: usize, count: f64) -> f64 {
        let (cycles, digits) = (self.cycles[order] / count, -self.settings.interpolation_error.log10());
        2.0 * cycles + digits * (1.0 + 0.75 * cycles.ln_1p())
    }

    /// Notes the roughness that a trial has found. It is also the best guess for the orders that have had
    /// none.
    pub fn learn(&mut self, order: usize, found: Roughness) {
        self.roughness[order] = found;
        let least = self
            .roughness
            .iter()
            .filter(|known| known.tried_count > 0)
            .map(|known| known.factor)
            .fold(f64::MAX, f64::min);
        self.roughness
            .iter_mut()
            .filter(|known| known.tried_count == 0)
            .for_each(|guess| guess.factor = least);
    }

    /// The shares of the sampled targets that subapertures of this length take, and pass on.
    fn sift(&self, len: usize) -> [f64; 2] {
        let (laws, Region { chunk, samples, .. }) = (&self.settings.laws, self.region);
        let (all, scene) = (&self.stretch.pulses, laws.scene(&laws.physics));
        let (places, mut counts, mut total) = (SIFTED_SUBAPERTURES.min(all.len() / len), [0.0; 2], 0.0);
        for i in 0..places {
            let start = all.start + (2 * i + 1) * (all.len() - len) / (2 * places);
            let subaperture = self.stretch.subaperture(laws, &(start..start + len), chunk);
            let skeleton =
                Skeleton { subaperture, children: Indices { start: 0, end: 1 }, ..Skeleton::zeroed() };
            let aspects = self.stretch.aspects_of(all).count().saturating_sub(1);
            let crossed = f64::from(aspects) * len as f64 / all.len() as f64;
            let steady = if crossed * ALIGNED_SHARE < 1.0 { 1.0 } else { (-SHADOW_CHANGE * crossed).exp() };
            for target in samples.iter().step_by(samples.len().div_ceil(SIFTED_TARGETS)) {
                match skeleton.verdict(&scene, laws.physics.geometry, target, 0, |_| true) {
                    Verdict::Drop => {}
                    Verdict::Take => counts = [counts[0] + steady, counts[1] + 1.0 - steady],
                    Verdict::PassOn => counts[1] += 1.0,
                }
                total += 1.0;
            }
        }
        counts.map(|count| count / total)
    }

    /// [`Self::sift`] for one of `count` subapertures, between the lengths that were tried.
    pub fn shares(&self, count: f64) -> [f64; 2] {
        let place = (self.stretch.pulses.len() as f64 / count / TOP_PULSES as f64).log2().max(0.0);
        let [a, b] = [0, 1].map(|i| self.shares[(place as usize + i).min(self.shares.len() - 1)]);
        [0, 1].map(|i| a[i] + (b[i] - a[i]) * place.fract())
    }

    /// The greatest depth of a tile within this limit, with a margin for boxes in f32.
    pub fn most_depth(&self, limit_m: DVec3) -> u32 {
        let depth_m = 1.01 * limit_m.length() + 1e-6 * self.region.chunk.radius_m();
        tile::depth((depth_m * self.settings.sampling.cells_per_m) as f32)
    }

    /// The way in which the antenna's level is found, over tiles within this limit.
    pub fn beam(&self, limit_m: DVec3) -> u32 {
        let radius_m = limit_m.length();
        let of_beam = |beam: &Beam| {
            // The hundredth allows for the skew. What the quick way leaves out is also in proportion to the
            // square of the tile's angle, and at 0.02 radians stays below 1e-6 of a lobe.
            let change = 1.01 * beam.shape[0].max(beam.shape[1]) * radius_m / self.nearest_m;
            let is_narrow =
                change <= MOST_CHANGE.into() && self.skew <= MOST_SKEW && radius_m <= 0.02 * self.nearest_m;
            if beam.kind == kind::APERTURE && is_narrow { NARROW } else { beam.kind }
        };
        let both = |a: u32, b: u32| match (a.min(b), a.max(b)) {
            (kind::APERTURE, NARROW) => kind::APERTURE,
            _ => {
                if a == b {
                    a
                } else {
                    ANY
                }
            }
        };
        self.settings.laws.beams().map(of_beam).reduce(both).unwrap_or(kind::NONE)
    }

    /// The cells of a typical profile.
    pub fn mean_cells(&self, order: usize, level: usize) -> f64 {
        let depth = self.region.size(order).mean_m.dot(self.look) * self.settings.sampling.cells_per_m;
        2.0 * f64::from(tile::depth(depth as f32) + tile::margin(level as u32))
    }
}

/// The spectrum of an aperture's level is as wide as the aperture. A sinc's peak is about as sharp as that of an
/// aperture with these sides.
fn sides(beam: &Beam) -> DVec3 {
    match beam.kind {
        kind::APERTURE => DVec3::new(beam.shape[0], beam.shape[1], 0.0),
        kind::SINC => DVec3::new(1.0, 1.0, 0.0) * beam.shape[0] * beam.shape[1].abs().sqrt() / 2.0,
        _ => DVec3::ZERO,
    }
}

/// The largest element by which a matrix times its transpose differs from the identity.
fn skew(axes: DMat3) -> f64 {
    (axes * axes.transpose() - DMat3::IDENTITY).abs().to_cols_array().into_iter().fold(0.0, f64::max)
}

/// The runs of equal values, as indices that count from `start`.
fn runs<T: PartialEq>(mut start: usize, values: &[T]) -> impl Iterator<Item = Range<usize>> {
    values.chunk_by(|a, b| a == b).map(move |run| {
        start += run.len();
        start - run.len()..start
    })
}
