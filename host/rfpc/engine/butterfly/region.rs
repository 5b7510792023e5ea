//! What the planner knows of some targets that are to share their nodes: their box, a sample of them, and the
//! tiles of each size into which they fall.

use crate::rfpc::engine::chunk::Chunk;
use crate::rfpc::engine::division::TileList;
use crate::rfpc::engine::laws::Laws;
use crate::rfpc::model::morton;
use glam::{DVec3, Vec3Swizzles};
use gpu::random;
use gpu::rfpc::pair::Scatterer;
use gpu::rfpc::terrain::tile::{SIDE, SLOTS};

/// The smallest tiles have 2^2 places along a side. Smaller ones would hold too few targets to gain anything.
pub const LEAST_ORDER: usize = 2;

/// A terrain's own tiles have 2^this cells along a side.
pub const TERRAIN_ORDER: usize = SIDE.ilog2() as usize;

/// The relief within smaller tiles is found from so many of each size, and this much is added to the greatest.
/// Both are tuned. A tile that has more only waits for a higher level.
const SAMPLED_TILES: u64 = 96;
const RELIEF_MARGIN: f64 = 1.5;

/// The least radius of curvature of the Earth, at which the vertical leans fastest.
const EARTH_RADIUS_M: f64 = 6.33e6;

pub struct Region {
    pub chunk: Chunk,
    /// How many chunks the backend takes it in.
    pub chunk_count: usize,
    /// Targets drawn evenly from it.
    pub samples: Vec<Scatterer>,
    /// The tiles with 2^order places along a side, from [`LEAST_ORDER`] up to a whole chunk.
    pub sizes: Vec<Size>,
}

/// The tiles of one size. The lengths run from the centre of a tile's box to its faces.
#[derive(Clone, Copy, Debug)]
pub struct Size {
    pub count: f64,
    pub mean_m: DVec3,
    /// Nearly all the tiles are within this, and none is beyond the bound.
    pub limit_m: DVec3,
    pub bound_m: DVec3,
    /// The most targets in one of them.
    pub most_targets: usize,
}

impl Size {
    /// The size of these tiles.
    pub fn of(tiles: impl Iterator<Item = Chunk>) -> Self {
        let (mut count, mut sum_m, mut most_m, mut most_targets) = (0.0, DVec3::ZERO, DVec3::ZERO, 0);
        for tile in tiles.filter(|tile| tile.live > 0) {
            let half_m = (tile.high - tile.low) / 2.0;
            (count, sum_m, most_m) = (count + 1.0, sum_m + half_m, most_m.max(half_m));
            most_targets = most_targets.max(tile.live);
        }
        // The backends hold boxes in f32, from the middle of a chunk that is at most 2^9 tiles wide.
        let bound_m = most_m + 1e-3 * most_m.max_element();
        Self { count, mean_m: sum_m / count.max(1.0), limit_m: bound_m, bound_m, most_targets }
    }
}

/// Joins tiles, which are in the order of their keys, four at a time.
pub fn coarsen(tiles: &[(u64, Chunk)]) -> Vec<(u64, Chunk)> {
    let join = |four: &[(u64, Chunk)]| {
        (four[0].0 >> 2, four.iter().map(|tile| tile.1).fold(Chunk::EMPTY, Chunk::and))
    };
    tiles.chunk_by(|a, b| a.0 >> 2 == b.0 >> 2).map(join).collect()
}

impl Region {
    /// The region of some tiles of terrain, which are taken in squares of 2^`chunk_order` cells a side.
    pub fn of_terrain(laws: &Laws, list: &TileList, chunk_order: usize, sample_count: usize) -> Self {
        let mut tiles: Vec<_> =
            list.tiles().map(|tile| (morton(tile.place), Chunk::of_tile(laws, tile))).collect();
        let chunk = tiles.iter().map(|tile| tile.1).fold(Chunk::EMPTY, Chunk::and);
        let whole = Size::of(tiles.iter().map(|tile| tile.1));
        let mut sizes: Vec<_> =
            (LEAST_ORDER..TERRAIN_ORDER).map(|order| within_tiles(list, &chunk, &whole, order)).collect();
        sizes.push(whole);
        for _ in TERRAIN_ORDER..chunk_order {
            tiles = coarsen(&tiles);
            sizes.push(Size::of(tiles.iter().map(|tile| tile.1)));
        }
        Self { chunk, chunk_count: tiles.len(), samples: sample_terrain(laws, list, sample_count), sizes }
    }

    pub fn size(&self, order: usize) -> &Size {
        &self.sizes[order - LEAST_ORDER]
    }

    /// The order of the largest tiles.
    pub fn top_order(&self) -> usize {
        LEAST_ORDER + self.sizes.len() - 1
    }
}

/// The tile and the slot of the `i`-th of `count` places, which are spread evenly through the list.
fn drawn(list: &TileList, i: u64, count: u64) -> (usize, u32) {
    let [along, slot] = random::uniform(random::bits(0, [i, count]));
    (((i as f64 + along) / count as f64 * list.numbers.len() as f64) as usize, (slot * SLOTS as f64) as u32)
}

/// At most `count` scatterers, drawn evenly from some tiles, with no shadows.
pub fn sample_terrain(laws: &Laws, list: &TileList, count: usize) -> Vec<Scatterer> {
    let sample = |i: u64| {
        let (tile, slot) = drawn(list, i, count as u64);
        let cells = &list.tile(tile).cells;
        // A tile at an edge may have few cells, and those are nearest to its first slot.
        let (cell, _) =
            (0..TERRAIN_ORDER).find_map(|shift| cells.cell(slot >> (2 * shift))).or(cells.cell(0))?;
        Some(list.tiled.facet(cell)?.scatterer(laws.physics.squared, &laws.class_peaks))
    };
    (0..count as u64).filter_map(sample).filter(|target| target.weight > 0.0).collect()
}

/// The size of the squares of 2^`order` cells a side, into which the terrain's own tiles are divided.
fn within_tiles(list: &TileList, region: &Chunk, whole: &Size, order: usize) -> Size {
    let (slots, last) = (1 << (2 * order), (1 << (2 * order)) - 1);
    // Its four corners in Morton order, and its middle.
    let probes = [0, last & 0x5555, last & 0xAAAA, last, 3 * slots / 4];
    let relief_m = |i: u64| {
        let (tile, slot) = drawn(list, i, SAMPLED_TILES);
        let cells =
            probes.iter().filter_map(|probe| list.tile(tile).cells.cell(slot / slots * slots + probe));
        let heights = cells.filter_map(|(cell, _)| Some(list.tiled.facet(cell)?.position.z));
        let (low, high) = heights.fold((f64::MAX, f64::MIN), |(low, high), z| (low.min(z), high.max(z)));
        (low < high).then(|| (high - low) / 2.0)
    };
    let reliefs_m: Vec<f64> = (0..SAMPLED_TILES).filter_map(relief_m).collect();
    let half_side_m = list.tiled.terrain.sampling.spacing_m * f64::from(1 << order) / 2.0;
    let most_m = reliefs_m.iter().copied().reduce(f64::max).map_or(half_side_m, |most| RELIEF_MARGIN * most);
    let mean_m = reliefs_m.iter().sum::<f64>() / reliefs_m.len().max(1) as f64;

    // Higher ground lies farther out along the leaning vertical, and its squares are up to 0.15% larger.
    let lean = region.low.abs().max(region.high.abs()).xy().length() / EARTH_RADIUS_M;
    let with_relief = |z: f64, margin: f64, stretch_m: f64| {
        DVec3::splat(margin * (1.002 * half_side_m + lean * z) + stretch_m).with_z(z)
    };
    // A displacement that varies smoothly stretches a square by its share of the whole tile's stretch.
    let stretch_m = f64::from(list.tiles().map(|tile| tile.stretch_m).fold(0.0, f32::max));
    let share_m = RELIEF_MARGIN * stretch_m * f64::from(1 << order) / f64::from(SIDE);
    Size {
        count: (list.numbers.len() * SLOTS) as f64 / f64::from(slots),
        mean_m: with_relief(mean_m, 1.0, 0.0),
        limit_m: with_relief((most_m + 0.01 * half_side_m).min(whole.bound_m.z), 1.001, share_m)
            .min(whole.bound_m),
        bound_m: with_relief(whole.bound_m.z, 1.2, stretch_m).min(whole.bound_m),
        most_targets: slots as usize,
    }
}
