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
use super::radar::{roughness_m2, Plane, Radar, Way, RECEIVER, TRANSMITTER};
use super::unknown;
use crate::math::{cross, dot, exp2, fixed_turns, lesser, phasor, times};
use crate::random;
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

/// Gives the radar every path that starts at one of a panel's patches.
#[inline(always)]
pub fn trace<const N: usize>(body: &Body, (mut panel, index): (Panel, u32), radar: &mut impl Radar<N>) {
    let Face { normal, part, .. } = body.face(panel.face);
    if let Some(toward) = radar.far_away() {
        panel = panel.thinned(dot(toward, normal));
        if index >= panel.count() || is_sealed(panel.flags, dot(toward, normal)) {
            return;
        }
    }
    let (patch, flags) = (&panel.site(index), if radar.is_outside() { panel.flags } else { 0 });
    let is_buried = (radar.ground(part).height_m(patch.centre) as f32) < -body.measure.touch_m;
    if is_buried || !radar.start(patch.centre) {
        return;
    }
    // There is a bit for each way that lights the patch.
    let (mut lit, mut number) = (0u32, 0);
    while number < radar.way_count(part) {
        let way = Way::new(body, radar, TRANSMITTER, patch.centre, &radar.ground_of_way(part, number));
        let (cosine, from) = (dot(way.toward, normal), (patch.centre, aimed(patch.corners, patch.aim)));
        let is_open = way.exists && cosine.abs() > EDGE_ON && !is_sealed(flags, cosine);
        lit |= ((is_open && way.is_clear(body, radar, from, cosine.abs(), patch.face)) as u32) << number;
        number += 1;
    }
    let mut left = lit;
    while left != 0 {
        let ground = radar.ground_of_way(part, left.trailing_zeros());
        let way = Way::new(body, radar, TRANSMITTER, patch.centre, &ground);
        let (Patch { centre: point, corners, aim, .. }, direction) = (*patch, -way.toward);
        let (fields, roughness_m2) = way.fields(body, radar, &ground);
        let (length_m, offsets_m) =
            (way.length_m(), [dot(corners[0], direction), dot(corners[1], direction)]);
        bounce(
            body,
            radar,
            Beam { point, corners, aim, length_m, offsets_m, direction, fields, roughness_m2 },
            patch,
            lit,
        );
        left &= left - 1;
    }
}

/// Whether a wave that comes at this cosine from a face's normal would have to come from within a solid.
#[inline(always)]
fn is_sealed(flags: u8, cosine: f32) -> bool {
    flags & if cosine > 0.0 { flag::SEALED_FRONT } else { flag::SEALED_BACK } != 0
}

/// Follows a beam from its patch, which the ways in `lit` reach.
#[inline(always)]
fn bounce<const N: usize>(
    body: &Body,
    radar: &mut impl Radar<N>,
    mut beam: Beam<N>,
    patch: &Patch,
    lit: u32,
) {
    let (mut face, mut is_on_ground) = (body.face(patch.face), false);
    let (mut bounces, mut left_m) = (0, radar.longest_m());
    loop {
        let normal = if dot(beam.direction, face.normal) > 0.0 { -face.normal } else { face.normal };
        // What the ground sends to the receiver has been counted, as the last face's way off the ground.
        if !is_on_ground {
            Hit { beam: &beam, normal, material: face.material, is_first: bounces == 0 }
                .radiate(body, radar, face.part, lit);
            bounces += 1;
        }

        let (material, cosine) = (body.material(face.material), -dot(beam.direction, normal));
        beam.fields = material.reflect(beam.fields, beam.direction, normal);
        beam.direction = mirrored(beam.direction, normal);
        beam.roughness_m2 += roughness_m2(&material, cosine, cosine);
        let (k, power) = (body.measure.wavenumber, (0..N).fold(0.0, |sum, i| sum + beam.fields[i].power()));
        if bounces >= patch.bounces || power * exp2(-2.0 * LOG2_E * k * k * beam.roughness_m2) < WEAKEST {
            return;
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
        let number = body.tree.first_hit(&ray);
        is_on_ground = number == NO_FACE;
        if !is_on_ground {
            face = body.face(number);
        } else if ground.exists() && to_ground_m < left_m {
            let Plane { point, normal, material, .. } = radar.ground(face.part);
            (face.corner, face.normal, face.material) = (point, normal, material);
        } else {
            return;
        }
        if dot(beam.direction, face.normal).abs() < GRAZING {
            return;
        }
        left_m -= beam.advance(face.corner, face.normal);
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
    /// Sends its echo along each clear way to the receiver. `lit` has a bit for each way that lights the beam's patch.
    #[inline(always)]
    fn radiate(&self, body: &Body, radar: &mut impl Radar<N>, part: u32, lit: u32) {
        let (Beam { point, corners, aim, .. }, mut number) = (*self.beam, 0);
        while number < radar.way_count(part) {
            let way = Way::new(body, radar, RECEIVER, point, &radar.ground_of_way(part, number));
            let cosine = dot(way.toward, self.normal);
            let is_clear = way.exists
                && cosine > EDGE_ON
                && match self.is_first && radar.is_monostatic() {
                    true => lit >> number & 1 == 1,
                    false => way.is_clear(body, radar, (point, aimed(corners, aim)), cosine, 0),
                };
            // One loop serves both kinds of path, so that a kernel has one copy of the radar's code.
            let is_rough = self.is_first && body.material(self.material).roughness_m2 > 0.0;
            let mut kinds = is_clear as u32 * (1 + is_rough as u32);
            while kinds > 0 {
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
        let offset_m = |i: usize| beam.offsets_m[i] - dot(beam.corners[i], toward);
        let path = Path {
            length_m: beam.length_m + way.length_m(),
            offsets_m: [offset_m(0), offset_m(1)],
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
