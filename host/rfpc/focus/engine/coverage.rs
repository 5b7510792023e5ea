//! Finds which of a batch's pulses serve each tile, by way of a tree of subimages.
//!
//! A subimage of order n is a square of 4^n x 4^n tiles. A pulse that serves none or all of a subimage's pixels does
//! the same for its parts, so only those near the edge of the gate or of the beam are looked at again.

use super::band::Selection;
use super::bounds::Bounds;
use super::compress::Compressor;
use glam::DVec3;
use gpu::focus::{Pulse, Rules};
use rayon::prelude::*;
use std::ops::Range;

/// A subimage is this many of the next smaller ones wide.
pub const RADIX: usize = 4;

/// A thread takes at least this many subimages or pulses at a time, where each is little work.
const GRAIN: usize = 256;

/// No delay changes by more than this times the distance between two points. It allows for a receiver at a thousandth of
/// the speed of light.
const STEEPEST: f64 = 1.001;

/// A pixel's place across the beam is found in f32, so a pulse that is nearer than this to the edge may be either side.
const BEAM_ROUNDING: f64 = 1e-5;

/// A subimage. Its pulses are numbered as in [`Coverage::pulses`].
#[derive(Clone)]
pub struct Square {
    pub bounds: Bounds,
    /// No other pulse serves any of its pixels.
    pub touching: Range<usize>,
    /// These serve all its pixels. In the finished tree that is so only of tiles, and a larger subimage has the hull of
    /// its tiles' ranges.
    pub whole: Range<usize>,
}

/// The subimages of one order, row by row.
pub struct Layer {
    pub across: usize,
    pub squares: Vec<Square>,
}

/// The pulses of a batch, and what they serve.
pub struct Coverage<'a> {
    pub compressor: &'a Compressor<'a>,
    /// The number in the channel of the first of `pulses`.
    pub first: usize,
    /// From the first to the last that may serve a pixel.
    pub pulses: Vec<Pulse>,
    /// By their order, up to one that has a single subimage.
    pub layers: Vec<Layer>,
    /// The most cells by which any pulse's delay changes in a metre along x, y and z.
    cells_per_m: DVec3,
    /// The most cells by which Doppler's shift can differ between two pixels.
    pub shift_cells: f64,
}

/// How many of the pixels in a box a pulse may serve.
#[derive(Clone, Copy, PartialEq)]
pub enum Share {
    None,
    Some,
    All,
}

pub fn share(rules: &Rules, pulse: &Pulse, bounds: &Bounds) -> Share {
    let (sight, half) = (pulse.sight(rules.kind, bounds.centre()), bounds.half());
    let (radius_m, sweeps) = (STEEPEST * half.length(), &pulse.geometry.bistatic.sweeps);
    // With the centre at the range A, s.u changes by (s.e - (R - A) s.u) / R for a pixel at the offset e and range R.
    let doubt = |end: usize| {
        let change_m = sweeps[end].abs().dot(half) + sweeps[end].dot(sight.directions[end]).abs() * radius_m;
        STEEPEST * change_m / (sight.ranges_m[end] - radius_m).max(f64::MIN_POSITIVE)
    };
    let (across, doubt) = (sight.along(sweeps).abs(), doubt(0) + doubt(1) + BEAM_ROUNDING);
    let [near_m, far_m] = rules.gate_m.map(|end_m| end_m - sight.range_m());
    if near_m > radius_m || far_m < -radius_m || across - doubt > 1.0 {
        Share::None
    } else if near_m > -radius_m || far_m < radius_m || across + doubt > 1.0 {
        Share::Some
    } else {
        Share::All
    }
}

/// The smallest range that holds both.
fn hull(a: &Range<usize>, b: &Range<usize>) -> Range<usize> {
    match (a.is_empty(), b.is_empty()) {
        (true, _) => b.clone(),
        (_, true) => a.clone(),
        _ => a.start.min(b.start)..a.end.max(b.end),
    }
}

impl Square {
    const EMPTY: Self = Self { bounds: Bounds::EMPTY, touching: 0..0, whole: 0..0 };

    /// Finds its pulses among those of a subimage that holds it. Of several runs that serve it all, it takes the longest.
    fn narrow(&mut self, parent: &Self, rules: &Rules, pulses: &[Pulse]) {
        let (mut next, mut run) = (parent.touching.start, 0..0);
        while next < parent.touching.end && !self.bounds.is_empty() {
            let (alike, share) = match parent.whole.contains(&next) {
                true => (next..parent.whole.end, Share::All),
                false => (next..next + 1, share(rules, &pulses[next], &self.bounds)),
            };
            if share != Share::None {
                self.touching = hull(&self.touching, &alike);
            }
            run = if share == Share::All { hull(&run, &alike) } else { 0..0 };
            if run.len() > self.whole.len() {
                self.whole = run.clone();
            }
            next = alike.end;
        }
    }
}

impl Layer {
    /// The numbers of the subimages that make up one of the next order.
    pub fn children(&self, parent: usize) -> impl Iterator<Item = usize> + use<> {
        let (across, down) = (self.across, self.squares.len() / self.across);
        let [left, top] =
            [parent % across.div_ceil(RADIX), parent / across.div_ceil(RADIX)].map(|n| n * RADIX);
        (top..down.min(top + RADIX))
            .flat_map(move |y| (left..across.min(left + RADIX)).map(move |x| y * across + x))
    }

    /// The number of the subimage of the next order that holds one.
    fn parent(across: usize, child: usize) -> usize {
        child / across / RADIX * across.div_ceil(RADIX) + child % across / RADIX
    }

    /// The layer of the next order, with its bounds.
    fn above(&self) -> Option<Self> {
        let last = Some(self.squares.len() - 1).filter(|&last| last > 0)?;
        let square = |parent| {
            let bounds =
                self.children(parent).fold(Bounds::EMPTY, |all, child| all.join(self.squares[child].bounds));
            Square { bounds, ..Square::EMPTY }
        };
        Some(Self {
            across: self.across.div_ceil(RADIX),
            squares: (0..Self::parent(self.across, last) + 1)
                .into_par_iter()
                .with_min_len(GRAIN)
                .map(square)
                .collect(),
        })
    }
}

impl<'a> Coverage<'a> {
    /// It is `None` if no pulse of the batch reaches the box around the pixels.
    pub fn new(compressor: &'a Compressor, batch: Range<usize>, selection: &Selection) -> Option<Self> {
        let (rules, band) = (&compressor.rules, selection.band);
        let square = |tile: usize| {
            selection
                .mask(tile)
                .map_or(Square::EMPTY, |_| Square { bounds: band.tiles[tile].bounds, ..Square::EMPTY })
        };
        let squares = (0..band.tiles.len()).into_par_iter().with_min_len(GRAIN).map(square).collect();
        let tiles = Layer { across: band.across(), squares };
        let mut layers: Vec<_> = std::iter::successors(Some(tiles), Layer::above).collect();

        let mut pulses: Vec<_> =
            batch.clone().into_par_iter().with_min_len(GRAIN).map(|pulse| compressor.pulse(pulse)).collect();
        let root = &mut layers.last_mut()?.squares[0];
        root.narrow(&Square { touching: 0..pulses.len(), ..Square::EMPTY }, rules, &pulses);
        let (bounds, skipped) = (root.bounds, root.touching.start);
        if root.touching.is_empty() {
            return None;
        }
        pulses.truncate(root.touching.end);
        pulses.drain(..skipped);
        for range in [&mut root.touching, &mut root.whole] {
            *range = range.start.saturating_sub(skipped)..range.end.saturating_sub(skipped);
        }

        for order in (1..layers.len()).rev() {
            let [Layer { across, squares }, parents] = layers.get_disjoint_mut([order - 1, order]).ok()?;
            (squares.par_iter_mut().enumerate()).for_each(|(i, square)| {
                square.narrow(&parents.squares[Layer::parent(*across, i)], rules, &pulses)
            });
        }
        for order in 1..layers.len() {
            let [children, parents] = layers.get_disjoint_mut([order - 1, order]).ok()?;
            parents.squares.par_iter_mut().with_min_len(GRAIN).enumerate().for_each(|(i, parent)| {
                parent.whole =
                    children.children(i).fold(0..0, |all, child| hull(&all, &children.squares[child].whole));
            });
        }

        let (cells_per_m, shift_cells) =
            (pulses.par_iter().with_min_len(GRAIN).map(|pulse| steepness(pulse, &bounds)))
                .reduce(|| (DVec3::ZERO, 0.0), |most, own| (own.0.max(most.0), own.1.max(most.1)));
        Some(Self { compressor, first: batch.start + skipped, pulses, layers, cells_per_m, shift_cells })
    }

    /// How many tiles any pulse serves, and how many pairs of a tile and a pulse there are.
    pub fn served(&self) -> (usize, usize) {
        let pulses = self.layers[0].squares.par_iter().with_min_len(GRAIN).map(|tile| tile.touching.len());
        pulses.map(|len| (usize::from(len > 0), len)).reduce(|| (0, 0), |a, b| (a.0 + b.0, a.1 + b.1))
    }

    /// The most cells by which the delay of a point in a box differs from its centre's, without Doppler's shift. It is
    /// linear in the box's size, so a box that lies in another reaches no farther than that one does.
    pub fn reach_cells(&self, half: DVec3) -> f64 {
        self.cells_per_m.dot(half)
    }
}

/// One pulse's [`Coverage::cells_per_m`] and [`Coverage::shift_cells`], within a box.
fn steepness(pulse: &Pulse, bounds: &Bounds) -> (DVec3, f64) {
    let (geometry, cells_per_m) = (&pulse.geometry, pulse.cells_per_m.abs());
    let antennas = [geometry.bistatic.transmitter, geometry.bistatic.receiver];
    let [outward, back] = antennas.map(|antenna| bounds.steepest_direction(antenna));
    // The margin is for the receiver's flight, and for the stretch.
    let gradient = outward.midpoint(back) + 2.0 * (STEEPEST - 1.0);
    let shift_m = |end: usize| {
        let angle = 2.0 * bounds.half().length() / bounds.nearest(antennas[end]).distance(antennas[end]);
        geometry.shears_m[end].length() * angle.min(2.0)
    };
    (gradient * cells_per_m, (shift_m(0) + shift_m(1)) * cells_per_m)
}
