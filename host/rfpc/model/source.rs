//! Supplies of targets, which need not fit in memory.

use super::area::Rectangle;
use super::aspect::Viewpoint;
use super::body::{Obstacle, Traced};
use super::fingerprint::{Fingerprint, PIECE_LEN};
use super::motion::RigidMotion;
use super::polarisation::Polarimetry;
use super::target::Target;
use super::tiled::Tiled;
use crate::Result;
use glam::{DVec2, DVec3, Vec3};
use std::sync::Arc;

/// Numbered targets that are read or made on demand.
///
/// Unless they are [tiled](Source::tiled), the engine takes them in chunks of consecutive numbers (2^20 or
/// 2^22 of them), and is quickest when a chunk is compact on the ground.
pub(crate) trait Source: Send + Sync {
    /// How many targets there are. A number with nothing there holds `Target::default()`.
    fn len(&self) -> u64;

    /// How many of them the task counts here. It is less where another source has the same numbers. Meshes
    /// count the sites where their rays start.
    fn count(&self) -> u64 {
        self.len()
    }

    /// Fills `targets` with those from number `start` on, as they are seen from a viewpoint, or with none
    /// hidden. It is called from many threads at once, for one piece at a time, and must always give the
    /// same bits.
    fn fill(&self, start: u64, viewpoint: Option<&Viewpoint>, targets: &mut [Target]) -> Result<()>;

    /// Whether the targets have velocities of their own.
    fn has_velocities(&self) -> bool {
        false
    }

    /// Fills a slice with those velocities, from the target number `start` on. [`Source::fill`] gives the
    /// positions at the time 0.
    fn fill_velocities(&self, _start: u64, velocities: &mut [DVec3]) -> Result<()> {
        velocities.fill(DVec3::ZERO);
        Ok(())
    }

    /// How all the targets move together, if they do. Their positions and velocities are then the body's own.
    fn motion(&self) -> Option<&RigidMotion> {
        None
    }

    /// The same targets under the shadows of some terrains. `None` if the source is terrain itself.
    fn shaded_by(&self, _terrains: &[Arc<dyn Source>]) -> Option<Arc<dyn Source>> {
        None
    }

    /// The same terrain under the shadows of some bodies. `None` if the source is not terrain that has shadows.
    fn behind(&self, _obstacles: &[Obstacle]) -> Option<Arc<dyn Source>> {
        None
    }

    /// Whether a viewpoint can hide any of the targets, if they are not [tiled](Source::tiled).
    fn is_shaded(&self) -> bool {
        false
    }

    /// The first pulse of each aspect but the first, among so many pulses with these viewpoints.
    fn aspect_starts(&self, _pulse_count: usize, _viewpoint: &dyn Fn(usize) -> Viewpoint) -> Vec<usize> {
        Vec::new()
    }

    /// The same targets as a polarised channel sees them, apart from the sigma0 of their classes.
    /// `None` if they are as they were.
    fn polarised(&self, _polarimetry: &Polarimetry) -> Option<Arc<dyn Source>> {
        None
    }

    /// Whether HV and VH see the same targets.
    fn is_reciprocal(&self) -> bool {
        true
    }

    /// The number of the pass, if the source is terrain that has one.
    fn pass(&self) -> Option<i64> {
        None
    }

    /// The surface on which the targets lie, if the source is terrain.
    fn ground(&self) -> Option<&dyn Ground> {
        None
    }

    /// The same targets as tiles that a backend makes for itself, if the source is terrain.
    fn tiled(&self) -> Option<Tiled<'_>> {
        None
    }

    /// The body whose paths are its echo, if the source is meshes. It then has no targets.
    fn traced(&self) -> Option<&dyn Traced> {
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
    fn piece(&self, piece: u64, viewpoint: Option<&Viewpoint>) -> Result<Vec<Target>> {
        let start = piece * PIECE_LEN as u64;
        let mut targets = vec![Target::default(); (self.len() - start).min(PIECE_LEN as u64) as usize];
        self.fill(start, viewpoint, &mut targets).map(|()| targets)
    }

    /// Positions that show where the targets lie, for estimates of the geometry. Those that move are where they
    /// are halfway through the pulses.
    fn sample(&self) -> Result<Vec<DVec3>>;

    /// Where the same targets are at any time, if they move. It is empty if they do not.
    fn sample_moving(&self, _time_s: f64) -> Result<Vec<DVec3>> {
        Ok(Vec::new())
    }

    /// Adds all that decides the targets, apart from the contents of the task's files.
    fn fingerprint(&self, fingerprint: &mut Fingerprint) -> Result<()>;
}

/// The surface of a terrain before any displacement, on which an image can be focused.
pub(crate) trait Ground: Sync {
    /// The map coordinates that have scatterers.
    fn extent(&self) -> Rectangle;

    /// Sets each position that is NaN to that of the ground at its map coordinates, unless they are in a void. It is
    /// quickest if each place is near the one before.
    fn set_positions(&self, maps: &[DVec2], positions: &mut [DVec3]);

    /// The position of the ground at some map coordinates, or `None` in a void.
    fn position(&self, map: DVec2) -> Option<DVec3> {
        let mut position = [DVec3::NAN];
        self.set_positions(&[map], &mut position);
        Some(position[0]).filter(|position| !position.is_nan())
    }

    /// The same with its upward unit normal.
    fn position_and_normal(&self, map: DVec2) -> Option<(DVec3, Vec3)>;

    /// Whether its shadows fall on the task's points and tables.
    fn shades_targets(&self) -> bool;

    /// Whether this ground, with its margin, lies between a point and an antenna. The point may be anywhere. One
    /// that is up to 5 m under the ground counts as standing on it, and a deeper one is always hidden.
    fn hides(&self, point: DVec3, antenna: DVec3) -> bool;

    /// Whether it hides its own scatterers so.
    fn has_shadows(&self) -> bool;

    /// The user's number for the class at some map coordinates, unless scatterers are left out there.
    fn class(&self, map: DVec2) -> Option<u32>;

    /// Prepares to find layover.
    fn layover(&self) -> Layover<'_>;
}

/// Whether other ground has the range and the Doppler shift of that at some map coordinates, for a transmitter and a
/// receiver whose slant plane has some normal there.
pub(crate) type Layover<'a> = Box<dyn Fn(DVec2, [DVec3; 2], DVec3) -> bool + Sync + 'a>;
