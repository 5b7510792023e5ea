//! Reads each source once, for boxes that hold all its targets and for a weighted sample of them.
//!
//! A table is cut into runs of rows. One target of each run is drawn with a chance in proportion to its size, and
//! stands for the run's whole size. So a bright target among a million faint ones is not missed.

use crate::Result;
use crate::rfpc::model::{PIECE_LEN, Source, Target, Task, Tiled, Traced};
use glam::{DVec2, DVec3};
use gpu::random;
use rayon::prelude::*;

/// A source gets about so many boxes, and so many representatives. It is chosen to put some tens of them in a
/// stripmap's beam, at a cost of milliseconds.
const SAMPLE_LEN: usize = 2048;

/// What is known of one source, in its own frame and at the time 0.
pub(super) struct Census {
    pub boxes: Vec<Bounds>,
    pub representatives: Vec<Representative>,
    /// Whether every target represents itself.
    pub is_complete: bool,
}

/// The least and the greatest coordinates of some targets, and of their velocities.
#[derive(Clone, Copy)]
pub(super) struct Bounds {
    pub positions: [DVec3; 2],
    pub velocities: [DVec3; 2],
}

/// A target that stands for several like it.
#[derive(Clone, Copy)]
pub(super) struct Representative {
    /// Its source's number in the task.
    pub source: usize,
    pub target: Target,
    pub velocity: DVec3,
    pub multiplicity: f64,
}

/// The box around two others.
pub(super) fn joined(first: [DVec3; 2], second: [DVec3; 2]) -> [DVec3; 2] {
    [first[0].min(second[0]), first[1].max(second[1])]
}

impl Bounds {
    fn join(self, other: Self) -> Self {
        Self {
            positions: joined(self.positions, other.positions),
            velocities: joined(self.velocities, other.velocities),
        }
    }

    /// A box that holds the targets between two times.
    pub fn during(&self, times_s: [f64; 2]) -> [DVec3; 2] {
        let [[a, b], [c, d]] = times_s.map(|time_s| self.velocities.map(|velocity| velocity * time_s));
        [self.positions[0] + a.min(b).min(c.min(d)), self.positions[1] + a.max(b).max(c.max(d))]
    }

    pub fn top_speed_m_per_s(&self) -> f64 {
        self.velocities[0].abs().max(self.velocities[1].abs()).length()
    }
}

impl Representative {
    /// The target at some time, in the task's frame.
    pub fn at(&self, task: &Task, time_s: f64) -> Target {
        let position = self.target.position + self.velocity * time_s;
        let Some(motion) = task.sources[self.source].motion() else {
            return Target { position, ..self.target };
        };
        let placement = motion.at(time_s);
        Target {
            position: placement.to_world(position),
            normal: placement.rotation * self.target.normal,
            ..self.target
        }
    }
}

/// Some rows of a table.
#[derive(Clone, Copy)]
struct Run {
    bounds: Bounds,
    size_m2: f64,
    /// The row that has been drawn, and its number.
    drawn: (Target, DVec3),
    number: u64,
}

impl Run {
    fn join(self, other: Self) -> Self {
        let (size_m2, [chance]) =
            (self.size_m2 + other.size_m2, random::uniform(random::bits(0, [self.number, other.number])));
        let kept = if chance * size_m2 < other.size_m2 { other } else { self };
        Self { bounds: self.bounds.join(other.bounds), size_m2, ..kept }
    }
}

impl Census {
    /// One for each of a task's sources.
    pub fn of(task: &Task) -> Result<Vec<Self>> {
        let of_source = |(index, source): (usize, &dyn Source)| match (source.tiled(), source.traced()) {
            (Some(tiled), _) => Ok(Self::of_terrain(task, index, tiled)),
            (_, Some(traced)) => Ok(Self::of_body(index, traced)),
            _ => Self::of_table(index, source),
        };
        task.sources.iter().map(|source| &**source).enumerate().map(of_source).collect()
    }

    fn of_table(index: usize, source: &dyn Source) -> Result<Self> {
        let run_len = (source.len() as usize).div_ceil(SAMPLE_LEN).max(1);
        let of_piece = |piece: u64| {
            let (start, targets) = (piece * PIECE_LEN as u64, source.piece(piece, None)?);
            let mut velocities = vec![DVec3::ZERO; targets.len()];
            source.fill_velocities(start, &mut velocities)?;
            let row = |i: usize| Run {
                bounds: Bounds { positions: [targets[i].position; 2], velocities: [velocities[i]; 2] },
                size_m2: targets[i].size_m2,
                drawn: (targets[i], velocities[i]),
                number: start + i as u64,
            };
            let run = |first: usize| {
                (first..targets.len())
                    .take(run_len)
                    .map(row)
                    .filter(|row| row.size_m2 > 0.0)
                    .reduce(Run::join)
            };
            Ok(Vec::from_iter((0..targets.len()).step_by(run_len).filter_map(run)))
        };
        let runs =
            (0..source.piece_count()).into_par_iter().map(of_piece).collect::<Result<Vec<_>>>()?.concat();
        let runs = runs
            .chunks(run_len.div_ceil(PIECE_LEN))
            .filter_map(|runs| runs.iter().copied().reduce(Run::join));
        let parts = runs.map(|Run { bounds, size_m2, drawn: (target, velocity), .. }| {
            (
                bounds,
                Representative { source: index, target, velocity, multiplicity: size_m2 / target.size_m2 },
            )
        });
        let (boxes, representatives) = parts.unzip();
        Ok(Self { boxes, representatives, is_complete: run_len == 1 })
    }

    /// Its box has room for the detours of its paths, and its representatives are points on evenly spaced faces.
    fn of_body(index: usize, traced: &dyn Traced) -> Self {
        let (body, detour_m) = (&traced.obstacle().body, f64::from(traced.rules([0.0; 2]).detour_m));
        let faces = body.faces.iter().step_by(body.faces.len().div_ceil(SAMPLE_LEN));
        let share_m2 = body.area_m2 / faces.len() as f64;
        let representative = |corner| Representative {
            source: index,
            target: Target::point(corner, share_m2),
            velocity: DVec3::ZERO,
            multiplicity: 1.0,
        };
        Self {
            boxes: vec![Bounds {
                positions: [body.bounds[0] - detour_m, body.bounds[1] + detour_m],
                velocities: [DVec3::ZERO; 2],
            }],
            representatives: faces.map(|face| representative(face.corner)).collect(),
            is_complete: false,
        }
    }

    /// Its boxes are those of neighbouring tiles, and its representatives random cells of evenly spaced ones.
    fn of_terrain(task: &Task, index: usize, tiled: Tiled) -> Self {
        let (tiles, classes) = (tiled.tiles, Vec::from_iter(task.classes.keys().copied()));
        let boxes = tiles.chunks(tiles.len().div_ceil(SAMPLE_LEN).max(1)).filter_map(|tiles| {
            let positions = tiles.iter().map(|tile| [tile.low, tile.high]).reduce(joined)?;
            Some(Bounds { positions, velocities: [DVec3::ZERO; 2] })
        });
        let draw = |i: usize| {
            let cells = tiles.get(i * tiles.len() / SAMPLE_LEN)?.cells;
            let within = DVec2::from(random::uniform(random::bits(0, [i as u64, 0]))) * cells.size.as_dvec2();
            let facet = tiled.facet(cells.corner + within.as_ivec2())?;
            Some(Representative {
                source: index,
                target: Target::surface(
                    facet.position,
                    facet.normal,
                    classes[facet.class as usize],
                    facet.area_m2,
                ),
                velocity: DVec3::ZERO,
                multiplicity: f64::from(cells.cell_count()) * tiles.len() as f64 / SAMPLE_LEN as f64,
            })
        };
        Self {
            boxes: boxes.collect(),
            representatives: (0..SAMPLE_LEN).filter_map(draw).collect(),
            is_complete: false,
        }
    }
}
