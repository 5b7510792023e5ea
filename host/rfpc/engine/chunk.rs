//! Packs a chunk of a source's targets into the form that the kernels read, and gathers what planning needs
//! to know of them: their number, their bounding box and their brightness.

use super::laws::Laws;
use crate::Result;
use crate::rfpc::model::{BoundedTile, PIECE_LEN, SHORTEST_NORMAL, Source, Target, Viewpoint};
use bytemuck::Zeroable;
use glam::DVec3;
use gpu::math::fixed_turns;
use gpu::rfpc::backscatter::POINT;
use gpu::rfpc::pair::{PhaseCentre, Physics, Scatterer};
use rayon::prelude::*;
use std::f64::consts::TAU;

/// The records that a thread packs at a time. They divide a piece, and are few enough to share out a small table.
const PACKED_LEN: usize = PIECE_LEN / 8;

/// Fills a slice with a chunk's targets from an offset on.
pub(super) type Pack<'a> = dyn Fn(usize, &mut [Scatterer]) -> Result<Chunk> + 'a;

/// The scatterers that each target of a table takes: itself, and then its velocity if it has one.
fn stride(source: &dyn Source) -> usize {
    1 + usize::from(source.has_velocities())
}

/// How many scatterers a table takes in all. Chunks are counted in those.
pub(super) fn records(source: &dyn Source) -> u64 {
    source.len() * stride(source) as u64
}

/// What planning knows of a chunk of targets.
#[derive(Clone, Copy, Debug)]
pub(super) struct Chunk {
    /// The targets whose weight is not zero. The others never add anything, and planning ignores them. Every
    /// cell of a terrain is counted, lit or not.
    pub live: usize,
    /// The corners of the box around the live targets.
    pub low: DVec3,
    pub high: DVec3,
    /// The largest product of a target's weight and the peak amplitude of its class.
    pub brightest: f32,
    /// How many targets lie halfway between their neighbours in the table, both in place and in phase.
    pub evenly_spaced: usize,
    /// Whether each target is followed by its velocity. The box is then that of the time 0.
    pub has_velocities: bool,
}

impl Chunk {
    pub const EMPTY: Self = Self {
        live: 0,
        low: DVec3::INFINITY,
        high: DVec3::NEG_INFINITY,
        brightest: 0.0,
        evenly_spaced: 0,
        has_velocities: false,
    };

    /// Fills `scatterers` with a table's [`records`] from `start` on, as they are seen from a viewpoint.
    pub fn pack(
        laws: &Laws,
        source: &dyn Source,
        viewpoint: Option<&Viewpoint>,
        start: u64,
        scatterers: &mut [Scatterer],
    ) -> Result<Self> {
        let (stride, has_velocities) = (stride(source), source.has_velocities());
        let pieces = scatterers.par_chunks_mut(PACKED_LEN).enumerate();
        let packed = pieces.map_init(Vec::new, |targets, (i, piece)| {
            let first = (start + (i * PACKED_LEN) as u64) / stride as u64;
            targets.resize(piece.len() / stride, Target::default());
            source.fill(first, viewpoint, targets)?;
            let mut chunk = Self { has_velocities, ..Self::EMPTY };
            for (scatterer, target) in piece.iter_mut().step_by(stride).zip(&*targets) {
                *scatterer = pack(laws, target);
                if scatterer.weight != 0.0 {
                    let brightest = scatterer.weight * laws.class_peaks[scatterer.class as usize];
                    chunk = chunk.and(Self {
                        live: 1,
                        low: target.position,
                        high: target.position,
                        brightest,
                        ..Self::EMPTY
                    });
                }
            }
            if has_velocities {
                let mut velocities = vec![DVec3::ZERO; targets.len()];
                source.fill_velocities(first, &mut velocities)?;
                for (record, position) in piece.iter_mut().skip(1).step_by(2).zip(velocities) {
                    *record = Scatterer { position, ..Scatterer::zeroed() };
                }
            } else {
                chunk.evenly_spaced =
                    piece.array_windows().filter(|three| are_evenly_spaced(laws, three)).count();
            }
            Ok(chunk)
        });
        let mut chunk = packed.try_reduce(|| Self::EMPTY, |a, b| Ok(a.and(b)))?;
        // The count decides the echo's last bits, and takes in the seams within each of a source's pieces.
        let seams =
            (0..scatterers.len()).step_by(PACKED_LEN).filter(|seam| !has_velocities && seam % PIECE_LEN > 0);
        let across =
            seams.flat_map(|seam| scatterers[seam - 2..scatterers.len().min(seam + 2)].array_windows());
        chunk.evenly_spaced += across.filter(|three| are_evenly_spaced(laws, three)).count();
        Ok(chunk)
    }

    /// The summary of a tile of terrain, which holds whatever its shadows are.
    pub fn of_tile(laws: &Laws, tile: &BoundedTile) -> Self {
        let weight = if laws.power() == 2 { tile.largest_area_m2 } else { tile.largest_area_m2.sqrt() };
        let brightest = weight * laws.class_peaks[1..].iter().copied().fold(0.0, f32::max);
        Self {
            live: tile.cells.cell_count() as usize,
            low: tile.low,
            high: tile.high,
            brightest,
            ..Self::EMPTY
        }
    }

    /// The summary of two sets of targets together.
    pub fn and(self, other: Self) -> Self {
        Self {
            live: self.live + other.live,
            low: self.low.min(other.low),
            high: self.high.max(other.high),
            brightest: self.brightest.max(other.brightest),
            evenly_spaced: self.evenly_spaced + other.evenly_spaced,
            has_velocities: self.has_velocities || other.has_velocities,
        }
    }

    /// Whether the targets look like a lattice. Its terms can add in phase and then cancel one another, while
    /// their errors need not cancel, so it gets a finer spreading kernel.
    ///
    /// The threshold is tuned, to ignore the few targets that are evenly spaced by chance.
    /// `lattices_whose_terms_cancel` tests it.
    pub fn is_regular(&self) -> bool {
        self.evenly_spaced > 32 + self.live / 1000
    }

    /// The physics, with a unit of amplitude in which the chunk's brightest target is near 1 at the chunk's
    /// nearest range from these pulses.
    pub fn physics(&self, laws: &Laws, apcs: &[PhaseCentre]) -> Physics {
        // An antenna may be inside the chunk's box, so the range has a floor. That floor and the limits of
        // the brightness only keep the unit within f32, since the unit cancels in the result.
        let ranges = self.nearest_m(laws, apcs).map(|range| range.max(1e-3 * self.radius_m()).max(1e-6));
        let range = ranges.reduce(|a, b| (a * b).sqrt()).expect("there is an antenna");
        let exponent = 2 * laws.power();
        let brightest = (self.brightest as f64).clamp(1e-25, 1e25);
        let unit_range_m = (range / brightest.powf(1.0 / exponent as f64)) as f32;
        let unit_amplitude = (laws.amplitude_at_1m / (unit_range_m as f64).powi(exponent)) as f32;
        Physics { unit_range_m, unit_amplitude, has_velocities: self.has_velocities.into(), ..laws.physics }
    }

    /// The least distance to the box from each antenna, over some pulses.
    pub fn nearest_m(&self, laws: &Laws, apcs: &[PhaseCentre]) -> impl Iterator<Item = f64> {
        (0..laws.beams().len()).map(move |antenna| {
            let squares = apcs.iter().map(|apc| self.nearest_m2(apc.pose(antenna).position));
            squares.fold(f64::INFINITY, f64::min).sqrt()
        })
    }

    pub fn centre(&self) -> DVec3 {
        self.low.midpoint(self.high)
    }

    /// The distance from the centre of the box to a corner.
    pub fn radius_m(&self) -> f64 {
        self.low.distance(self.high) / 2.0
    }

    /// The square of the distance to the box.
    pub fn nearest_m2(&self, from: DVec3) -> f64 {
        from.max(self.low).min(self.high).distance_squared(from)
    }

    pub fn corners(&self) -> [DVec3; 8] {
        std::array::from_fn(|i| DVec3::select([1, 2, 4].map(|bit| i & bit != 0).into(), self.high, self.low))
    }
}

/// Whether the second differences of three targets' positions, as two-way phase, and of their own phases are
/// both below an eighth of a turn. That is 1/64 when squared, and 2^29 in fixed point.
fn are_evenly_spaced(laws: &Laws, [a, b, c]: &[Scatterer; 3]) -> bool {
    let bend_turns = (a.position + c.position - 2.0 * b.position) * laws.physics.turns_per_m;
    let bend_phase = a.phase.wrapping_add(c.phase).wrapping_sub(b.phase.wrapping_mul(2)) as i32;
    b.weight != 0.0 && bend_turns.length_squared() < 1.0 / 64.0 && bend_phase.unsigned_abs() < 1 << 29
}

fn pack(laws: &Laws, target: &Target) -> Scatterer {
    let size = target.size_m2 as f32;
    let point = Scatterer {
        position: target.position,
        weight: if laws.power() == 2 { size } else { target.size_m2.sqrt() as f32 },
        phase: fixed_turns(target.phase_rad / TAU % 1.0),
        class: POINT,
        ..Scatterer::zeroed()
    };
    let Some(number) = target.class else { return point };
    let class = laws.numbers.partition_point(|&known| known < number) + 1;
    let length = target.normal.length();
    if length <= SHORTEST_NORMAL || laws.class_peaks[class] == 0.0 {
        return Scatterer { weight: 0.0, ..point };
    }
    Scatterer { normal: target.normal / length, class: class as u32, ..point }
}
