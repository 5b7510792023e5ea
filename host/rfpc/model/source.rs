//! Supplies of targets, which need not fit in memory.

use super::area::Rectangle;
use super::aspect::Aspects;
use super::fingerprint::Fingerprint;
use super::position::MAX_DISTANCE_M;
use super::pulse::Track;
use super::target::Target;
use super::tiled::Tiled;
use crate::Result;
use glam::{DVec2, DVec3};

/// A source is asked for at most this many targets at once, from a multiple of it. They take a
/// megabyte, which stays in a core's cache. A terrain's shadows depend on it, so it must not change.
pub(crate) const PIECE_LEN: usize = 16_384;

/// [`Source::sample`] reads this many pieces.
const SAMPLED_PIECES: u64 = 8;

/// Numbered targets that are read or made on demand.
///
/// Unless they are [tiled](Source::tiled), the engine takes them in chunks of consecutive numbers (2^20 or
/// 2^22 of them), and is quickest when a chunk is compact on the ground.
pub(crate) trait Source: Send + Sync {
    /// How many targets there are. A number with nothing there holds `Target::default()`.
    fn len(&self) -> u64;

    /// Fills `targets` with those from number `start` on, as they are seen from `antenna`, which is
    /// the middle pulse of an aspect. It is called from many threads at once, for one piece at a
    /// time, and must always give the same bits.
    fn fill(&self, start: u64, antenna: DVec3, targets: &mut [Target]) -> Result<()>;

    /// Which pulses see the same targets.
    fn aspects(&self, track: &dyn Track) -> Aspects {
        Aspects::new(track, [])
    }

    /// The surface on which the targets lie, if the source is terrain.
    fn ground(&self) -> Option<&dyn Ground> {
        None
    }

    /// The same targets as tiles that a backend makes for itself, if the source is terrain.
    fn tiled(&self) -> Option<Tiled<'_>> {
        None
    }

    /// The host memory that the targets take.
    fn resident_bytes(&self) -> u64 {
        0
    }

    /// How many pieces of [`PIECE_LEN`] targets there are. The last may be shorter.
    fn piece_count(&self) -> u64 {
        self.len().div_ceil(PIECE_LEN as u64)
    }

    /// The targets of one piece, as [`Source::fill`] gives them.
    fn piece(&self, piece: u64, antenna: DVec3) -> Result<Vec<Target>> {
        let start = piece * PIECE_LEN as u64;
        let mut targets = vec![Target::default(); (self.len() - start).min(PIECE_LEN as u64) as usize];
        self.fill(start, antenna, &mut targets).map(|()| targets)
    }

    /// Positions that show where the targets lie, for estimates of the geometry. By default they
    /// are taken from pieces spread evenly from the first to the last, as seen from overhead.
    fn sample(&self) -> Result<Vec<DVec3>> {
        let (pieces, mut positions) = (self.piece_count(), Vec::new());
        let taken = pieces.min(SAMPLED_PIECES);
        for i in 0..taken {
            let targets = self.piece(i * (pieces - 1) / (taken - 1).max(1), DVec3::Z * MAX_DISTANCE_M)?;
            positions
                .extend(targets.iter().filter(|target| target.size_m2 > 0.0).map(|target| target.position));
        }
        Ok(positions)
    }

    /// Adds all that decides the targets, apart from the contents of the task's files. By default it
    /// adds the targets themselves, which suits a source with one aspect.
    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()> {
        fingerprint.word(self.len()).pieces(self.piece_count(), |own, piece| {
            self.piece(piece, DVec3::ZERO)?.iter().for_each(|target| target.fingerprint(own));
            Ok(())
        })
    }
}

/// The surface of a terrain, on which an image can be focused.
pub(crate) trait Ground: Sync {
    /// The map coordinates that have scatterers.
    fn extent(&self) -> Rectangle;

    /// The position of the ground at some map coordinates, or `None` in a void.
    fn position(&self, map: DVec2) -> Option<DVec3>;
}

impl Source for Vec<Target> {
    fn len(&self) -> u64 {
        self.as_slice().len() as u64
    }

    fn fill(&self, start: u64, _antenna: DVec3, targets: &mut [Target]) -> Result<()> {
        targets.copy_from_slice(&self[start as usize..][..targets.len()]);
        Ok(())
    }

    fn resident_bytes(&self) -> u64 {
        size_of_val(self.as_slice()) as u64
    }
}
