//! Shooting and bouncing rays (Ling, Chou and Lee, IEEE Trans. Antennas Propag. 37(2), 1989), from one patch.
//!
//! A ray goes from the transmitter to the patch, and on from face to face. It stands for the whole beam that
//! the patch reflects, whose footprint on each face is a triangle. By physical optics, the footprint carries the
//! currents J = n x H and M = E x n, where E and H are the sums of the incident and the reflected field, in units that
//! make the wave impedance 1. Towards a receiver in the direction s, with the polarisation p, they give
//!
//! ```text
//! amplitude = -j area (J . p + M . (s x p)) / sqrt(4 pi)
//! ```
//!
//! The power that roughness takes from the first reflection is scattered by Lambert's law, from the patch's centre
//! and with a random phase. With R the reflection at normal incidence, z the r.m.s. height, and c and c' the cosines
//! of the two ways,
//!
//! ```text
//! sigma0 = 4 R^2 (1 - exp(-4 k^2 z^2 c c')) c c'
//! ```

use super::body::{Body, Face};
use super::bvh::NO_FACE;
use super::field::{mirrored, Field, Material};
use super::patch::{flag, Cut, Panel, Patch};
use super::path::Path;
use super::pieces::{Pieces, Work};
use super::radar::{roughness_m2, Plane, Radar, Way, RECEIVER, TRANSMITTER};
use super::shaft::{Line, Width};
use super::unknown;
use crate::math::{cross, dot, exp2, fixed_turns, greater, lesser, phasor, times};
use crate::random;
use crate::simt::together;
use core::f32::consts::LOG2_E;
use glam::{DVec3, Vec3};
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// 1 / sqrt(4 pi).
pub(super) const RADIATION: f32 = 0.282_094_8;

/// A face whose cosine is below this is seen edge-on, and carries no current.
const EDGE_ON: f32 = 1e-6;
/// A beam that meets a later face at a cosine below this is given up: its footprint would be far longer than its
/// patch, and one ray says little about that. The figure is a choice.
const GRAZING: f32 = 0.02;
/// A beam is also given up once it has less than this share of its power, which is a choice too.
const WEAKEST: f32 = 1e-5;

/// A beam where it meets a surface.
#[derive(Clone, Copy)]
struct Beam<const N: usize> {
    /// The footprint's centre, and two of its corners from there.
    point: DVec3,
    corners: [Vec3; 2],
    /// As [`Patch::aim`].
    aim: [f32; 2],
    /// The length of the path to that centre, and how much more it is to those corners.
    length_m: f64,
    offsets_m: [f32; 2],
    direction: Vec3,
    /// One for each of the transmitter's polarisations.
    fields: [Field; N],
    roughness_m2: f32,
}

/// Where the tracing of a piece has stopped, if its line cuts it.
///
/// Stage 0 finds the ways that light it. The later ones count through each of those, each surface that it then meets, and
/// there the two ways to the receiver and the ray onward.
type Stop = (Line, u32);

const DONE: Stop = (Line::NONE, 0);
const STAGES_OF_A_WAY: u32 = 1 << 16;
const STAGES_OF_A_SURFACE: u32 = 3;

/// Gives the radar every path that starts at one of a panel's patches.
#[inline(always)]
pub fn trace<const N: usize>(body: &Body, (mut panel, index): (Panel, u32), radar: &mut impl Radar<N>) {
    if let Some(toward) = radar.far_away() {
        let cosine = dot(toward, body.face(panel.face).normal);
        panel = panel.thinned(cosine);
        if index >= panel.count() || is_sealed(panel.flags, cosine) {
            return;
        }
    }
    let patch = panel.site(index);
    if radar.start(patch.centre) {
        follow::<false, N>(body, &patch, Work::WHOLE, &mut 0, radar);
    }
}

/// The same for a patch that is split wherever one ray cannot stand for it.
#[inline(always)]
pub fn trace_broad<const N: usize>(body: &Body, (panel, index): (Panel, u32), radar: &mut impl Radar<N>) {
    let patch = panel.site(index);
    if !radar.start(patch.centre) {
        return;
    }
    let mut pieces = Pieces::whole(&patch);
    while pieces.are_left() {
        let (piece, work) = pieces.next();
        let mut surfaces = 1;
        let stop = together(
            #[inline(always)]
            || follow::<true, N>(body, &piece, work, &mut surfaces, radar),
        );
        pieces.finish(stop, surfaces, body.material(body.face(piece.face).material).roughness_m2 > 0.0);
    }
}

/// Traces a patch or a piece of one, until that must be split. It counts the later surfaces that are met.
#[inline(always)]
fn follow<const SPLITS: bool, const N: usize>(
    body: &Body,
    patch: &Patch,
    work: Work,
    surfaces: &mut u32,
    radar: &mut impl Radar<N>,
) -> Stop {
    let (Face { normal, part, .. }, touch_m) = (body.face(patch.face), body.measure.touch_m);
    let width = Width { corners: patch.corners, may_split: SPLITS && work.may_split(0) };
    let height_m = radar.ground(part).height_m(patch.centre) as f32;
    let foot = Line::through_plane(patch.corners, radar.ground(part).normal, height_m, touch_m);
    if width.may_split && foot.cuts() {
        return (foot, 0);
    } else if height_m < -touch_m {
        return DONE;
    }
    // There is a bit for each way that lights the patch.
    let (mut lit, mut number) = (0u32, 0);
    while number < radar.way_count(part) {
        let way = Way::new(body, radar, TRANSMITTER, patch.centre, &radar.ground_of_way(part, number));
        let (cosine, from) = (dot(way.toward, normal), (patch.centre, aimed(patch.corners, patch.aim)));
        if way.exists && cosine.abs() > EDGE_ON && !(radar.is_outside() && is_sealed(patch.flags, cosine)) {
            let (is_clear, line) = way.is_clear(body, radar, from, cosine.abs(), patch.face, width);
            if line.cuts() {
                return (line, 0);
            }
            lit |= (is_clear as u32) << number;
        }
        number += 1;
    }
    // The first way is done if the work starts in the second.
    let mut left = if work.from >= 2 * STAGES_OF_A_WAY { lit & 2 } else { lit };
    while left != 0 {
        let ground = radar.ground_of_way(part, left.trailing_zeros());
        let way = Way::new(body, radar, TRANSMITTER, patch.centre, &ground);
        let (Patch { centre: point, corners, aim, .. }, direction) = (*patch, -way.toward);
        let (fields, roughness_m2) = way.fields(body, radar, &ground);
        let (length_m, offsets_m) =
            (way.length_m(), [dot(corners[0], direction), dot(corners[1], direction)]);
        let beam = Beam { point, corners, aim, length_m, offsets_m, direction, fields, roughness_m2 };
        let progress = Progress { work, stage: (1 + left.trailing_zeros()) * STAGES_OF_A_WAY, lit };
        let stop = together(
            #[inline(always)]
            || bounce::<SPLITS, N>(body, radar, beam, patch, progress, surfaces),
        );
        if stop.0.cuts() {
            return stop;
        }
        left &= left - 1;
    }
    DONE
}

/// How far the tracing of a piece has come.
#[derive(Clone, Copy)]
struct Progress {
    work: Work,
    /// The first stage of the surface that it is on.
    stage: u32,
    /// A bit for each way that lights it.
    lit: u32,
}

/// Whether a wave that comes at this cosine from a face's normal would have to come from within a solid.
#[inline(always)]
fn is_sealed(flags: u8, cosine: f32) -> bool {
    flags & if cosine > 0.0 { flag::SEALED_FRONT } else { flag::SEALED_BACK } != 0
}

/// Follows a beam from its patch.
#[inline(always)]
fn bounce<const SPLITS: bool, const N: usize>(
    body: &Body,
    radar: &mut impl Radar<N>,
    mut beam: Beam<N>,
    patch: &Patch,
    mut progress: Progress,
    surfaces: &mut u32,
) -> Stop {
    let (mut face, mut is_on_ground) = (body.face(patch.face), false);
    let (mut bounces_left, mut is_first, mut left_m) = (patch.bounces, true, radar.longest_m());
    loop {
        let normal = if dot(beam.direction, face.normal) > 0.0 { -face.normal } else { face.normal };
        // What the ground sends to the receiver has been counted, as the last face's way off the ground.
        if !is_on_ground {
            let hit = Hit { beam: &beam, normal, material: face.material, is_first };
            let stop = together(
                #[inline(always)]
                || hit.radiate::<SPLITS>(body, radar, face.part, progress),
            );
            if stop.0.cuts() || !progress.work.is_specular() {
                return stop;
            }
            (bounces_left, is_first) = (bounces_left - 1, false);
        }

        let (material, cosine) = (body.material(face.material), -dot(beam.direction, normal));
        beam.fields = material.reflect(beam.fields, beam.direction, normal);
        beam.direction = mirrored(beam.direction, normal);
        beam.roughness_m2 += roughness_m2(&material, cosine, cosine);
        let (k, power) = (body.measure.wavenumber, (0..N).fold(0.0, |sum, i| sum + beam.fields[i].power()));
        if bounces_left == 0 || power * exp2(-2.0 * LOG2_E * k * k * beam.roughness_m2) < WEAKEST {
            return DONE;
        }

        let ground = radar.ground(face.part);
        let fall = -dot(beam.direction, ground.normal);
        let to_ground_m = if ground.exists() && fall > 0.0 {
            ground.height_m(beam.aimed()) as f32 / fall
        } else {
            f32::INFINITY
        };
        let ray = body.ray(beam.aimed(), beam.direction, cosine, lesser(to_ground_m, left_m));
        radar.note(&ray, false);
        let onward = progress.stage + 2;
        let width = Width { corners: beam.corners, may_split: SPLITS && progress.work.may_split(onward) };
        let end = if to_ground_m < left_m { ground.normal } else { beam.direction };
        let (number, line) = body.cast::<false>(&ray, width, end);
        if line.cuts() {
            return (line, onward);
        }
        is_on_ground = number == NO_FACE;
        if !is_on_ground {
            face = body.face(number);
        } else if ground.exists() && to_ground_m < left_m {
            let Plane { point, normal, material, .. } = radar.ground(face.part);
            (face.corner, face.normal, face.material) = (point, normal, material);
        } else {
            return DONE;
        }
        if dot(beam.direction, face.normal).abs() < GRAZING {
            return DONE;
        }
        left_m -= beam.advance(face.corner, face.normal);
        (progress.stage, *surfaces) = (progress.stage + STAGES_OF_A_SURFACE, *surfaces + 1);

        // What would land on a face below the ground meets the ground first.
        let ground = radar.ground(face.part);
        let foot = Line::through_plane(
            beam.corners,
            ground.normal,
            ground.height_m(beam.point) as f32,
            body.measure.touch_m,
        );
        if width.may_split && !is_on_ground && foot.cuts() {
            return (foot, onward);
        }
    }
}

/// From a footprint's centre to the point that its ray goes through.
#[inline(always)]
fn aimed(corners: [Vec3; 2], aim: [f32; 2]) -> Vec3 {
    corners[0] * aim[0] + corners[1] * aim[1]
}

impl<const N: usize> Beam<N> {
    #[inline(always)]
    fn aimed(&self) -> DVec3 {
        self.point + aimed(self.corners, self.aim).as_dvec3()
    }

    /// Moves on to the plane through a point, and returns how far that is.
    #[inline(always)]
    fn advance(&mut self, point: DVec3, normal: Vec3) -> f32 {
        let per_height = 1.0 / dot(self.direction, normal);
        let distance_m = (point - self.point).dot(normal.as_dvec3()) * per_height as f64;
        self.point += self.direction.as_dvec3() * distance_m;
        self.length_m += distance_m;
        for i in 0..2 {
            let further_m = -dot(self.corners[i], normal) * per_height;
            self.corners[i] += self.direction * further_m;
            self.offsets_m[i] += further_m;
        }
        distance_m as f32
    }
}

/// A beam on a face.
#[derive(Clone, Copy)]
struct Hit<'a, const N: usize> {
    beam: &'a Beam<N>,
    /// On the side that the beam comes from.
    normal: Vec3,
    material: u32,
    is_first: bool,
}

impl<const N: usize> Hit<'_, N> {
    /// Sends its echo along each clear way to the receiver.
    #[inline(always)]
    fn radiate<const SPLITS: bool>(
        &self,
        body: &Body,
        radar: &mut impl Radar<N>,
        part: u32,
        Progress { work, stage, lit }: Progress,
    ) -> Stop {
        let (Beam { point, corners, aim, .. }, mut number) = (*self.beam, work.from.saturating_sub(stage));
        while number < radar.way_count(part) {
            let way = Way::new(body, radar, RECEIVER, point, &radar.ground_of_way(part, number));
            let (cosine, may_split) =
                (dot(way.toward, self.normal), SPLITS && work.may_split(stage + number));
            let (is_clear, mut line) = match way.exists && cosine > EDGE_ON {
                false => (false, Line::NONE),
                true if self.is_first && radar.is_monostatic() => (lit >> number & 1 == 1, Line::NONE),
                true => way.is_clear(
                    body,
                    radar,
                    (point, aimed(corners, aim)),
                    cosine,
                    0,
                    Width { corners, may_split },
                ),
            };
            // A footprint that is too long in range for the radar is halved in range.
            let [a, b] = self.offsets_m(way.toward);
            if may_split
                && is_clear
                && !line.cuts()
                && greater(greater(a.abs(), b.abs()), (a + b).abs()) > radar.widest_m()
            {
                line = Line(Vec3::new(a, b, -(a + b)));
            }
            if line.cuts() {
                return (line, stage + number);
            }
            // One loop serves both kinds of path, so that a kernel has one copy of the radar's code.
            let is_rough =
                self.is_first && work.is_diffuse() && body.material(self.material).roughness_m2 > 0.0;
            let mut kinds = is_clear as u32 * (1 + is_rough as u32);
            while kinds > !work.is_specular() as u32 {
                let material = body.material(unknown::<_, 1>(self.material));
                let heard = way.fields(body, radar, &radar.ground_of_way(unknown::<_, 1>(part), number));
                let (path, amplitudes) = match kinds {
                    1 => self.specular(&material, &way, heard),
                    _ => self.diffuse(&material, body.measure.wavenumber, &way, heard),
                };
                radar.receive(&path, amplitudes);
                kinds -= 1;
            }
            number += 1;
        }
        DONE
    }

    /// As [`Path::offsets_m`], for a path that leaves in this direction.
    #[inline(always)]
    fn offsets_m(&self, toward: Vec3) -> [f32; 2] {
        let Beam { offsets_m, corners, .. } = self.beam;
        [offsets_m[0] - dot(corners[0], toward), offsets_m[1] - dot(corners[1], toward)]
    }

    #[inline(always)]
    fn area_m2(&self, normal: Vec3) -> f32 {
        1.5 * dot(cross(self.beam.corners[0], self.beam.corners[1]), normal).abs()
    }

    #[inline(always)]
    fn specular(
        &self,
        material: &Material,
        way: &Way,
        (heard, lost_m2): ([Field; N], f32),
    ) -> (Path, [[Complex32; N]; N]) {
        let (beam, normal, toward) = (self.beam, unknown::<_, 3>(self.normal), way.toward);
        let reflected = material.reflect(beam.fields, beam.direction, normal);
        let (onward, factor) = (mirrored(beam.direction, normal), RADIATION * self.area_m2(normal));
        let mut amplitudes = [[Complex32::ZERO; N]; N];
        for sent in 0..N {
            let (incident, reflected) = (beam.fields[sent], reflected[sent]);
            let magnetic =
                incident.map(|e| cross(beam.direction, e)).plus(reflected.map(|e| cross(onward, e)));
            // This is J + M x s.
            let current = (magnetic.map(|h| cross(normal, h)))
                .plus(incident.plus(reflected).map(|e| cross(cross(e, normal), toward)));
            for received in 0..N {
                let product = current.dot(heard[received]);
                amplitudes[sent][received] = Complex32::new(product.im, -product.re) * factor;
            }
        }
        let own_m2 = roughness_m2(material, -dot(beam.direction, normal), dot(toward, normal));
        let path = Path {
            length_m: beam.length_m + way.length_m(),
            offsets_m: self.offsets_m(toward),
            is_line: false,
            roughness_m2: beam.roughness_m2 + own_m2 + lost_m2,
        };
        (path, amplitudes)
    }

    #[inline(always)]
    fn diffuse(
        &self,
        material: &Material,
        k: f32,
        way: &Way,
        (heard, lost_m2): ([Field; N], f32),
    ) -> (Path, [[Complex32; N]; N]) {
        let (beam, normal) = (self.beam, unknown::<_, 3>(self.normal));
        let cosines = -dot(beam.direction, normal) * dot(way.toward, normal);
        let scattered = 1.0 - exp2(-4.0 * LOG2_E * k * k * material.roughness_m2 * cosines);
        let size = 2.0 * material.reflection * (scattered.abs() * cosines * self.area_m2(normal)).sqrt();
        // The phase depends on the patch's place alone, so every pulse and every pass sees the same speckle.
        let DVec3 { x, y, z } = unknown::<_, 6>(beam.point);
        let [turns] = random::uniform(random::bits(x.to_bits(), [y.to_bits(), z.to_bits()]));
        let (factor, mut amplitudes) = (phasor(fixed_turns(turns)) * size, [[Complex32::ZERO; N]; N]);
        for sent in 0..N {
            for received in 0..N {
                amplitudes[sent][received] = times(beam.fields[sent].dot(heard[received]), factor);
            }
        }
        let (length_m, roughness_m2) = (beam.length_m + way.length_m(), beam.roughness_m2 + lost_m2);
        (Path { length_m, offsets_m: [0.0; 2], is_line: true, roughness_m2 }, amplitudes)
    }
}
