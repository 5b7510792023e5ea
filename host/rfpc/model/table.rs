//! A table of targets as a source, with all that a task can say of a table: how its targets move, how its
//! points scatter, and whether terrain shades it.

use super::aspect::{Viewpoint, with_movement};
use super::clutter::polarise_facet;
use super::fingerprint::{Fingerprint, PIECE_LEN};
use super::motion::RigidMotion;
use super::polarisation::{PolarimetricClasses, Polarimetry, Polarisation, ScatteringMatrix};
use super::radar::Amplitude;
use super::source::Source;
use super::target::{Classes, Target};
use crate::Result;
use glam::DVec3;
use rayon::prelude::*;
use std::sync::Arc;

/// [`Source::sample`] reads this many pieces.
const SAMPLED_PIECES: u64 = 8;
/// It reads them in parts of this length, which divides a piece and stays in the cache.
const SAMPLED_AT_ONCE: usize = PIECE_LEN / 8;

/// The rows of a table, which are in memory or on the disk.
pub(crate) trait Rows: Send + Sync {
    fn len(&self) -> u64;

    /// As [`Source::count`].
    fn count(&self) -> u64 {
        self.len()
    }

    /// Fills a slice with the targets from number `start` on.
    fn read(&self, start: u64, targets: &mut [Target]) -> Result<()>;

    /// The same for their velocities, if [`Rows::top_speed_m_per_s`] is not 0.
    fn read_velocities(&self, start: u64, velocities: &mut [DVec3]) -> Result<()>;

    /// The speed of the quickest.
    fn top_speed_m_per_s(&self) -> f64;

    /// The host memory that they take.
    fn resident_bytes(&self) -> u64;
}

/// Rows in memory.
#[derive(Default)]
pub(crate) struct HeldRows {
    pub targets: Vec<Target>,
    /// One for each target, or none.
    pub velocities: Vec<DVec3>,
}

impl Rows for HeldRows {
    fn len(&self) -> u64 {
        self.targets.len() as u64
    }

    fn read(&self, start: u64, targets: &mut [Target]) -> Result<()> {
        targets.copy_from_slice(&self.targets[start as usize..][..targets.len()]);
        Ok(())
    }

    fn read_velocities(&self, start: u64, velocities: &mut [DVec3]) -> Result<()> {
        velocities.copy_from_slice(&self.velocities[start as usize..][..velocities.len()]);
        Ok(())
    }

    fn top_speed_m_per_s(&self) -> f64 {
        self.velocities.iter().map(|velocity| velocity.length()).fold(0.0, f64::max)
    }

    fn resident_bytes(&self) -> u64 {
        (size_of_val(&self.targets[..]) + size_of_val(&self.velocities[..])) as u64
    }
}

#[derive(Clone)]
pub(crate) struct TargetTable {
    rows: Arc<dyn Rows>,
    /// That of the quickest row, without the body's.
    own_speed_m_per_s: f64,
    pub motion: Option<RigidMotion>,
    /// A bound on the speed that the body gives any of them.
    pub body_speed_m_per_s: f64,
    pub matrix: ScatteringMatrix,
    /// The time at which [`Source::sample`] has the targets.
    pub sampled_s: f64,
    seen_by: Option<Arc<SeenBy>>,
    /// The terrains whose shadows fall on it.
    shades: Vec<Arc<dyn Source>>,
}

/// A [`Polarimetry`] that owns its parts.
struct SeenBy(Polarisation, Classes, PolarimetricClasses, Amplitude);

impl TargetTable {
    /// A table of points that are trihedrals, which moves only as its rows say.
    pub fn new(rows: impl Rows + 'static) -> Self {
        Self {
            own_speed_m_per_s: rows.top_speed_m_per_s(),
            rows: Arc::new(rows),
            motion: None,
            body_speed_m_per_s: 0.0,
            matrix: ScatteringMatrix::TRIHEDRAL,
            sampled_s: 0.0,
            seen_by: None,
            shades: Vec::new(),
        }
    }

    /// A bound on the speed of any of its targets.
    pub fn top_speed_m_per_s(&self) -> f64 {
        self.own_speed_m_per_s + self.body_speed_m_per_s
    }

    /// The positions are taken from pieces spread evenly from the first to the last.
    fn sample_at(&self, time_s: f64) -> Result<Vec<DVec3>> {
        let (pieces, taken) = (self.piece_count(), self.piece_count().min(SAMPLED_PIECES));
        let starts = (0..taken).map(|i| i * (pieces - 1) / (taken - 1).max(1) * PIECE_LEN as u64);
        let parts = starts
            .flat_map(|start| (start..self.len().min(start + PIECE_LEN as u64)).step_by(SAMPLED_AT_ONCE));
        let of_part = |start: u64| {
            let mut targets =
                vec![Target::default(); (self.len() - start).min(SAMPLED_AT_ONCE as u64) as usize];
            self.rows.read(start, &mut targets)?;
            let (mut places, mut targets) = (self.places(start, &targets, time_s)?, targets.iter());
            places.retain(|_| targets.next().is_some_and(|target| target.size_m2 > 0.0));
            Ok(places)
        };
        Ok(Vec::from_iter(parts).into_par_iter().map(of_part).collect::<Result<Vec<_>>>()?.concat())
    }

    /// Where the targets from number `start` on are at some time.
    fn places(&self, start: u64, targets: &[Target], time_s: f64) -> Result<Vec<DVec3>> {
        let (mut places, placement) =
            (vec![DVec3::ZERO; targets.len()], self.motion.as_ref().map(|motion| motion.at(time_s)));
        self.fill_velocities(start, &mut places)?;
        for (place, target) in places.iter_mut().zip(targets) {
            let own = target.position + *place * time_s;
            *place = placement.map_or(own, |placement| placement.to_world(own));
        }
        Ok(places)
    }
}

impl Source for TargetTable {
    fn len(&self) -> u64 {
        self.rows.len()
    }

    fn count(&self) -> u64 {
        self.rows.count()
    }

    fn fill(&self, start: u64, viewpoint: Option<&Viewpoint>, targets: &mut [Target]) -> Result<()> {
        self.rows.read(start, targets)?;
        if let Some(&SeenBy(polarisation, ref classes, ref polarimetric, amplitude)) = self.seen_by.as_deref()
        {
            let polarimetry = Polarimetry { polarisation, classes, polarimetric, amplitude };
            // The element multiplies the amplitude, which under the field law is the root of the size.
            let element = self.matrix.element(polarisation);
            let (gain, turn_rad) = (
                if amplitude == Amplitude::Power { element.norm() } else { element.norm_sqr() },
                element.arg(),
            );
            for target in targets.iter_mut() {
                match target.class {
                    None => {
                        (target.size_m2, target.phase_rad) =
                            (target.size_m2 * gain, target.phase_rad + turn_rad)
                    }
                    Some(_) => polarise_facet(target, &polarimetry),
                }
            }
        }
        if let Some(viewpoint) = viewpoint.filter(|_| self.is_shaded()) {
            let places = self.places(start, targets, viewpoint.time_s)?;
            let obstacles =
                self.shades.iter().filter_map(|terrain| terrain.tiled()).flat_map(|tiled| tiled.obstacles);
            let shadows = Vec::from_iter(obstacles.map(|obstacle| obstacle.shadow(viewpoint)));
            for (target, place) in targets.iter_mut().zip(places).filter(|(target, _)| target.size_m2 > 0.0) {
                let mut grounds = self.shades.iter().filter_map(|terrain| terrain.ground());
                if grounds.any(|ground| viewpoint.antennas().any(|antenna| ground.hides(place, antenna)))
                    || shadows.iter().any(|hides| hides(place))
                {
                    *target = Target::default();
                }
            }
        }
        Ok(())
    }

    fn has_velocities(&self) -> bool {
        self.own_speed_m_per_s > 0.0
    }

    fn fill_velocities(&self, start: u64, velocities: &mut [DVec3]) -> Result<()> {
        velocities.fill(DVec3::ZERO);
        if self.has_velocities() { self.rows.read_velocities(start, velocities) } else { Ok(()) }
    }

    fn motion(&self) -> Option<&RigidMotion> {
        self.motion.as_ref()
    }

    fn shaded_by(&self, terrains: &[Arc<dyn Source>]) -> Option<Arc<dyn Source>> {
        Some(Arc::new(Self { shades: terrains.into(), ..self.clone() }))
    }

    fn is_shaded(&self) -> bool {
        !self.shades.is_empty()
    }

    fn aspect_starts(&self, pulse_count: usize, viewpoint: &dyn Fn(usize) -> Viewpoint) -> Vec<usize> {
        let of_terrains =
            self.shades.iter().flat_map(|terrain| terrain.aspect_starts(pulse_count, viewpoint));
        with_movement(
            of_terrains,
            if self.is_shaded() { self.top_speed_m_per_s() } else { 0.0 },
            pulse_count,
            viewpoint,
        )
    }

    fn polarised(&self, polarimetry: &Polarimetry) -> Option<Arc<dyn Source>> {
        let &Polarimetry { polarisation, classes, polarimetric, amplitude } = polarimetry;
        let seen_by = SeenBy(polarisation, classes.clone(), polarimetric.clone(), amplitude);
        Some(Arc::new(Self { seen_by: Some(Arc::new(seen_by)), ..self.clone() }))
    }

    fn is_reciprocal(&self) -> bool {
        self.matrix.element(Polarisation::HV) == self.matrix.element(Polarisation::VH)
    }

    fn resident_bytes(&self) -> u64 {
        self.rows.resident_bytes()
    }

    fn sample(&self) -> Result<Vec<DVec3>> {
        self.sample_at(self.sampled_s)
    }

    fn sample_moving(&self, time_s: f64) -> Result<Vec<DVec3>> {
        if self.motion.is_some() || self.has_velocities() { self.sample_at(time_s) } else { Ok(Vec::new()) }
    }

    fn fingerprint(&self, all: &mut Fingerprint) -> Result<()> {
        all.word(self.len()).pieces(self.piece_count(), |own, piece| {
            let targets = self.piece(piece, None)?;
            targets.iter().for_each(|target| target.fingerprint(own));
            if self.has_velocities() {
                let mut velocities = vec![DVec3::ZERO; targets.len()];
                self.fill_velocities(piece * PIECE_LEN as u64, &mut velocities)?;
                own.numbers(bytemuck::cast_slice(&velocities));
            }
            Ok(())
        })?;
        if self.motion.is_some() || self.matrix != ScatteringMatrix::TRIHEDRAL {
            all.optional(self.motion.as_ref(), |all, motion| motion.fingerprint(all));
            all.numbers(bytemuck::cast_slice(&self.matrix.0));
        }
        Ok(())
    }
}
