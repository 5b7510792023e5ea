//! A body as one of a task's sources. It has no targets: the engine traces it.

use super::assembly::join;
use super::burial;
use super::facets::Facet;
use super::ground::{HIGHEST_M, Part, terrain_at};
use super::panels::Cutting;
use super::placed::Placed;
use super::settings::Place;
use crate::error::require;
use crate::rfpc::draft::Draft;
use crate::rfpc::model::{
    Body, Fingerprint, Ground, LIGHT_M_PER_S, Obstacle, PIECE_LEN, Polarimetry, Polarisation, RigidMotion,
    Sites, Source, Target, Task, Traced, Viewpoint, corners, with_movement,
};
use crate::rfpc::targets::check_velocity;
use crate::{Error, Result};
use glam::{DAffine3, DVec3, Vec3, Vec3Swizzles};
use gpu::rfpc::mesh::echo::{Rules, Stance};
use gpu::rfpc::mesh::radar::Plane;
use rayon::prelude::*;
use std::f64::consts::TAU;
use std::sync::Arc;

/// A patch's side is at most this multiple of c / (2 B), so that several fall in a cell of the image. It is a choice.
const OF_RESOLUTION: f64 = 1.2;
/// It is also at most this share of sqrt(lambda R). A spherical wave is then plane over it, to 0.02 rad.
const OF_FRESNEL_ZONE: f64 = 0.1;
/// R is the least range among so many pulses.
const SAMPLED_PULSES: usize = 257;
/// A path's range may lie so many diagonals of the largest part beyond its site's. It is a choice.
const DETOUR_DIAGONALS: f64 = 4.0;
/// [`Source::sample`] has the corners of about so many faces.
const SAMPLED_FACES: usize = 2048;
/// If terrain hides no corner of the box around a part that is smaller than this, it hides none of it. It is a choice.
const LARGEST_UNSHADED_M: f64 = 40.0;

#[derive(Clone)]
pub(super) struct BodySource {
    pub obstacle: Obstacle,
    facets: Arc<[Facet]>,
    parts: Arc<[Part]>,
    /// The task's terrains, without the shadows of its meshes.
    terrains: Vec<Arc<dyn Source>>,
    /// Those of [`Rules`].
    detour_m: f64,
    spread_m: f64,
    polarisation: Polarisation,
    /// Whether every channel has one antenna, so that HV and VH are the same.
    is_reciprocal: bool,
    /// The time halfway through the pulses, if it moves.
    sampled_s: f64,
}

impl BodySource {
    /// Joins meshes that move alike. The draft must have all its terrain.
    pub fn new(all: &[Placed], motion: Option<RigidMotion>, draft: &mut Draft) -> Result<Self> {
        let sampled_s =
            if motion.is_some() { draft.times_s().map(|[first, last]| first.midpoint(last))? } else { 0.0 };
        let (task, radar) = (&draft.task, draft.task.radar);
        let terrains =
            Vec::from_iter(task.sources.iter().filter(|source| source.ground().is_some()).cloned());
        let resolution_m = LIGHT_M_PER_S / (2.0 * radar.step_freq_hz * radar.freq_count as f64);
        let mut cutting = Cutting {
            wavelength_m: radar.wavelength_m(),
            coarsest_m: OF_RESOLUTION * resolution_m,
            thins: false,
        };
        let (facets, parts, mut body) = join(all, &cutting, |placed| transforms(placed, task, &terrains))?;
        let at = |error: Error| error.at(if all.len() == 1 { &all[0].name } else { "the meshes" });

        let [low, high] = body.bounds;
        let placed = |motion: RigidMotion| {
            let pivot = match all[0].on_terrain && motion.turns() {
                true => above(motion.pivot, task, &terrains).map_err(|error| at(error.at("pivot")))?.0,
                false => motion.pivot,
            };
            Ok::<_, Error>(RigidMotion { pivot, middle: low.midpoint(high), ..motion })
        };
        let motion = motion.map(placed).transpose()?;
        // The range is rounded down to a power of 4, so that nearby tracks seldom cut a mesh differently.
        let nearest_m = nearest_m(task, &body, &facets, motion.as_ref()).max(cutting.wavelength_m);
        let fresnel_m = (cutting.wavelength_m * 4f64.powf((nearest_m.log2() / 2.0).floor())).sqrt();
        cutting.coarsest_m =
            cutting.coarsest_m.min((OF_FRESNEL_ZONE * fresnel_m).max(cutting.wavelength_m / 4.0));
        cutting.apply(&mut body, &facets).map_err(at)?;

        let planes: Vec<_> = parts.par_iter().map(|part| part.plane(&terrains, DVec3::ZERO)).collect();
        let has_ground = planes.iter().any(Plane::exists);
        let reach_m = |(part, plane): (&Part, &Plane)| {
            let [low, high] = part.bounds;
            let above_m =
                corners(part.bounds).map(|corner| plane.height_m(corner)).into_iter().fold(0.0, f64::max);
            DETOUR_DIAGONALS * low.distance(high) + 2.0 * above_m
        };
        let mut detour_m = parts.iter().zip(&planes).map(reach_m).fold(0.0, f64::max);
        let mut parts = parts;
        if motion.is_some() {
            (parts, detour_m) = (vec![Part { bounds: body.bounds, ..parts[0] }], detour_m + 2.0 * HIGHEST_M);
        } else if has_ground {
            body.grounds = planes;
        }
        let longest_m = facets.iter().map(|facet| cutting.side_m(facet)).fold(0.0, f64::max);
        let obstacle = Obstacle { body: Arc::new(body), motion };
        let speed = obstacle.top_speed_m_per_s();
        check_velocity(DVec3::X * speed).map_err(|error| at(error.at("motion: its quickest point")))?;
        let source = Self {
            obstacle,
            facets: facets.into(),
            parts: parts.into(),
            terrains,
            detour_m,
            // A patch's own spread is at most twice its side. One that a grazing bounce has stretched may have more.
            spread_m: (2.0 * OF_RESOLUTION * resolution_m).min(32.0 * longest_m),
            polarisation: Polarisation::HH,
            is_reciprocal: task.channels.iter().all(|channel| !channel.is_apart()),
            sampled_s,
        };
        let warnings = match source.obstacle.motion {
            None => burial::of_still(all, &source.facets, &source.obstacle.body.grounds),
            Some(_) => Vec::from_iter(burial::of_moving(&all[0], &source, draft.times_s()?)),
        };
        draft.task.warnings.extend(warnings);
        Ok(source)
    }

    fn shading_grounds(&self) -> impl Iterator<Item = &dyn Ground> {
        self.terrains.iter().filter_map(|terrain| terrain.ground()).filter(|ground| ground.has_shadows())
    }

    /// The corners of its box and of some of its faces, at some time.
    fn sample_at(&self, time_s: f64) -> Vec<DVec3> {
        let to_task = self.obstacle.to_body(time_s).inverse();
        let faces = self.facets.iter().step_by(self.facets.len().div_ceil(SAMPLED_FACES));
        let points = faces.flat_map(|facet| facet.corners).chain(corners(self.obstacle.body.bounds));
        points.map(|point| to_task.transform_point3(point)).collect()
    }
}

/// What takes a mesh to each of its places.
fn transforms(placed: &Placed, task: &Task, terrains: &[Arc<dyn Source>]) -> Result<Vec<DAffine3>> {
    require!(!placed.on_terrain || !terrains.is_empty(), "`on_terrain` needs a `terrain` among the targets");
    let transform = |place: &Place| {
        if !placed.on_terrain {
            return Ok(place.transform(place.position(), DVec3::Z));
        }
        above(place.position(), task, terrains).map(|(position, up)| place.transform(position, up))
    };
    placed.places.iter().map(transform).collect()
}

/// The position that has some map coordinates and a height above the terrain, and which way is up there.
fn above(place: DVec3, task: &Task, terrains: &[Arc<dyn Source>]) -> Result<(DVec3, DVec3)> {
    let map = place.xy();
    let foot = terrain_at(terrains, map).and_then(|ground| ground.position(map));
    let foot =
        foot.ok_or_else(|| Error::Input(format!("it is `on_terrain`, which has no height at {map}")))?;
    let up = task.frame.map_or(DVec3::Z, |frame| frame.up_at(foot));
    Ok((foot + up * place.z, up))
}

/// About how near the antennas come to a body.
fn nearest_m(task: &Task, body: &Body, facets: &[Facet], motion: Option<&RigidMotion>) -> f64 {
    let pulses = (0..task.pulse_count()).step_by(task.pulse_count().div_ceil(SAMPLED_PULSES));
    let viewpoints =
        task.receivers().flat_map(|channel| pulses.clone().map(move |pulse| task.viewpoint(channel, pulse)));
    let antennas = viewpoints.flat_map(|viewpoint| {
        let placement = motion.map(|motion| motion.at(viewpoint.time_s));
        viewpoint
            .antennas()
            .map(move |antenna| placement.map_or(antenna, |placement| placement.to_body(antenna)))
    });
    antennas.map(|antenna| body.distance_m(facets, antenna)).fold(f64::INFINITY, f64::min)
}

impl Traced for BodySource {
    fn obstacle(&self) -> &Obstacle {
        &self.obstacle
    }

    fn rules(&self, gate_m: [f64; 2]) -> Rules {
        let polarisations = self.polarisation.indices().map(|index| index as u32);
        Rules { gate_m, detour_m: self.detour_m as f32, spread_m: self.spread_m as f32, polarisations }
    }

    fn passing_ground(&self, time_s: f64) -> Plane {
        self.obstacle.motion.as_ref().map_or(Plane::NONE, |motion| {
            self.parts[0].plane(&self.terrains, motion.at(time_s).to_world(motion.middle) - motion.middle)
        })
    }

    fn stance(&self, time_s: f64, antennas: [DVec3; 2]) -> Result<Stance> {
        let Obstacle { body, motion } = &self.obstacle;
        let [sending_m, receiving_m] = antennas.map(|antenna| body.distance_m(&self.facets, antenna));
        require!(
            sending_m.min(receiving_m) * f64::from(body.measure.wavenumber) >= TAU,
            "an antenna comes within a wavelength of a mesh, where rays do not hold"
        );
        let unit_range_m = (sending_m * receiving_m).sqrt() as f32;
        let [low, high] = body.bounds;
        let is_outside = antennas.iter().all(|&antenna| antenna != antenna.clamp(low, high)).into();
        let still = Stance { ground: Plane::NONE, up: Vec3::Z, unit_range_m, is_outside, padding: [0; 3] };
        let Some(motion) = motion else {
            return Ok(still);
        };
        let placement = motion.at(time_s);
        let turned = |vector: DVec3| (placement.rotation.inverse() * vector).as_vec3();
        let plane = self.passing_ground(time_s);
        let ground =
            Plane { point: placement.to_body(plane.point), normal: turned(plane.normal.into()), ..plane };
        Ok(Stance { ground, up: turned(DVec3::Z), ..still })
    }

    fn hidden(&self, sites: &Sites, viewpoint: &Viewpoint) -> Vec<u32> {
        if !self.is_shaded() {
            return Vec::new();
        }
        let to_task = self.obstacle.to_body(viewpoint.time_s).inverse();
        let is_hidden = |point: DVec3| {
            let point = to_task.transform_point3(point);
            self.shading_grounds()
                .any(|ground| viewpoint.antennas().any(|antenna| ground.hides(point, antenna)))
        };
        let may_be_hidden = |&Part { bounds: bounds @ [low, high], .. }: &Part| {
            low.distance(high) > LARGEST_UNSHADED_M || corners(bounds).into_iter().any(is_hidden)
        };
        let doubtful: Vec<_> = self.parts.par_iter().map(may_be_hidden).collect();
        if !doubtful.contains(&true) {
            return Vec::new();
        }
        let of_word = |sites: Sites| {
            let bit = |(bit, (centre, part)): (usize, (DVec3, usize))| {
                u32::from(doubtful[part.min(doubtful.len() - 1)] && is_hidden(centre)) << bit
            };
            let centres = self.obstacle.body.centres(sites).into_iter();
            centres.map(|(centre, face)| (centre, face.part as usize)).enumerate().map(bit).sum()
        };
        Vec::from_iter(sites.cut(32)).into_par_iter().map(of_word).collect()
    }
}

impl Source for BodySource {
    fn len(&self) -> u64 {
        0
    }

    fn count(&self) -> u64 {
        self.obstacle.body.site_count()
    }

    fn fill(&self, _: u64, _: Option<&Viewpoint>, _: &mut [Target]) -> Result<()> {
        Ok(())
    }

    fn traced(&self) -> Option<&dyn Traced> {
        Some(self)
    }

    fn motion(&self) -> Option<&RigidMotion> {
        self.obstacle.motion.as_ref()
    }

    fn is_shaded(&self) -> bool {
        self.shading_grounds().next().is_some()
    }

    fn aspect_starts(&self, pulse_count: usize, viewpoint: &dyn Fn(usize) -> Viewpoint) -> Vec<usize> {
        let starts = self.terrains.iter().flat_map(|terrain| terrain.aspect_starts(pulse_count, viewpoint));
        let speed = if self.is_shaded() { self.obstacle.top_speed_m_per_s() } else { 0.0 };
        with_movement(starts, speed, pulse_count, viewpoint)
    }

    fn polarised(&self, &Polarimetry { polarisation, .. }: &Polarimetry) -> Option<Arc<dyn Source>> {
        let is_mirrored = self.is_reciprocal && polarisation == Polarisation::VH;
        Some(Arc::new(Self {
            polarisation: if is_mirrored { Polarisation::HV } else { polarisation },
            ..self.clone()
        }))
    }

    fn is_reciprocal(&self) -> bool {
        self.is_reciprocal
    }

    fn resident_bytes(&self) -> u64 {
        (self.obstacle.body.bytes() + size_of_val(&self.facets[..])) as u64
    }

    fn sample(&self) -> Result<Vec<DVec3>> {
        Ok(self.sample_at(self.sampled_s))
    }

    fn sample_moving(&self, time_s: f64) -> Result<Vec<DVec3>> {
        Ok(if self.obstacle.motion.is_some() { self.sample_at(time_s) } else { Vec::new() })
    }

    fn fingerprint(&self, all: &mut Fingerprint) -> Result<()> {
        let pieces = Vec::from_iter(self.facets.chunks(PIECE_LEN));
        all.word(self.facets.len() as u64).pieces(pieces.len() as u64, |own, piece| {
            for &Facet { corners, material, part, detail, .. } in pieces[piece as usize] {
                own.numbers(bytemuck::cast_slice(&corners)).word(material.into()).word(part.into());
                own.numbers(&[detail.rays_per_wavelength.unwrap_or_default()]);
                own.word(detail.bounces.into()).word(detail.has_edges.into());
            }
            Ok(())
        })?;
        let materials: &[u64] = bytemuck::cast_slice(&self.obstacle.body.materials);
        materials.iter().fold(all.word(materials.len() as u64), |all, &word| all.word(word));
        self.parts.iter().fold(&mut *all, |all, part| all.word(part.has_own_ground.into()));
        all.optional(self.obstacle.motion.as_ref(), |all, motion| motion.fingerprint(all));
        Ok(())
    }
}
