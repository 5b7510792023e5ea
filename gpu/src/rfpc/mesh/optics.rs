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

use super::body::Body;
use super::bvh::{Ray, NO_FACE};
use super::field::{mirrored, Field, Material};
use super::patch::Patch;
use super::path::Path;
use super::radar::{roughness_m2, Plane, Radar, Way, RECEIVER, TRANSMITTER};
use crate::math::{cross, dot, exp2, fixed_turns, phasor, times};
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

/// Gives the radar every path that starts at a patch.
#[inline(always)]
pub fn trace<const N: usize>(body: &Body, patch: &Patch, radar: &mut impl Radar<N>) {
    let face = body.face(patch.face);
    let ground = radar.ground(face.part);
    let is_buried =
        ground.is_some_and(|ground| (ground.height_m(patch.centre) as f32) < -body.measure.touch_m);
    if is_buried || !radar.start(patch.centre) {
        return;
    }
    // Bit 0 is for the straight way, and bit 1 for the one off the ground.
    let (mut lit, mut number) = (0u32, 0);
    while number < 1 + ground.is_some() as u32 {
        if let Some(way) = Way::new(body, radar, TRANSMITTER, patch.centre, ground.filter(|_| number == 1)) {
            let cosine = dot(way.toward, face.normal).abs();
            let start = Ray {
                first_twin: patch.face,
                ..body.ray(aimed(patch.centre, patch.corners, patch.aim), way.toward, cosine, 0.0)
            };
            lit |= ((cosine > EDGE_ON && way.is_clear(body, radar, start)) as u32) << number;
        }
        number += 1;
    }
    let mut left = lit;
    while left != 0 {
        let ground = radar.ground(body.face(patch.face).part).filter(|_| left & 1 == 0);
        left &= left - 1;
        if let Some(way) = Way::new(body, radar, TRANSMITTER, patch.centre, ground) {
            let (Patch { centre: point, corners, aim, .. }, direction) = (*patch, -way.toward);
            let (fields, roughness_m2) = way.fields(body, radar, ground);
            let offsets_m = [dot(corners[0], direction), dot(corners[1], direction)];
            let beam = Beam {
                point,
                corners,
                aim,
                length_m: way.length_m(),
                offsets_m,
                direction,
                fields,
                roughness_m2,
            };
            bounce(body, radar, beam, patch, lit);
        }
    }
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
        let material = body.material(face.material);
        let normal = if dot(beam.direction, face.normal) > 0.0 { -face.normal } else { face.normal };
        let cosine = -dot(beam.direction, normal);
        let reflected = material.reflect(beam.fields, beam.direction, normal);
        // What the ground sends to the receiver has been counted, as the last face's way off the ground.
        if !is_on_ground {
            let known = (bounces == 0 && radar.is_monostatic()).then_some(lit);
            let hit = Hit { beam: &beam, reflected, normal, material, is_first: bounces == 0 };
            hit.radiate(body, radar, face.part, known);
            bounces += 1;
        }

        beam.roughness_m2 += roughness_m2(&material, cosine, cosine);
        (beam.direction, beam.fields) = (mirrored(beam.direction, normal), reflected);
        let wavenumber = body.measure.wavenumber;
        let power = (0..N).fold(0.0, |sum, i| sum + beam.fields[i].power());
        let kept = exp2(-2.0 * LOG2_E * wavenumber * wavenumber * beam.roughness_m2);
        if bounces >= patch.bounces || power * kept < WEAKEST {
            return;
        }

        let ground = radar.ground(face.part).filter(|ground| dot(beam.direction, ground.normal) < 0.0);
        let to_ground_m =
            ground.map(|ground| ground.height_m(beam.aimed()) as f32 / -dot(beam.direction, ground.normal));
        let far_m = to_ground_m.filter(|&metres| metres < left_m);
        let ray = body.ray(beam.aimed(), beam.direction, cosine, far_m.unwrap_or(left_m));
        radar.note(&ray, false);
        let number = body.tree.first_hit(&ray);
        is_on_ground = number == NO_FACE;
        match ground {
            _ if !is_on_ground => face = body.face(number),
            Some(Plane { point, normal, material, .. }) if far_m.is_some() => {
                (face.corner, face.normal, face.material) = (point, normal, material)
            }
            _ => return,
        }
        if dot(beam.direction, face.normal).abs() < GRAZING {
            return;
        }
        left_m -= beam.advance(face.corner, face.normal);
    }
}

/// The point of a footprint that its ray goes through.
#[inline(always)]
fn aimed(centre: DVec3, corners: [Vec3; 2], aim: [f32; 2]) -> DVec3 {
    centre + (corners[0] * aim[0] + corners[1] * aim[1]).as_dvec3()
}

impl<const N: usize> Beam<N> {
    #[inline(always)]
    fn aimed(&self) -> DVec3 {
        aimed(self.point, self.corners, self.aim)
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
    reflected: [Field; N],
    /// On the side that the beam comes from.
    normal: Vec3,
    material: Material,
    is_first: bool,
}

impl<const N: usize> Hit<'_, N> {
    /// Sends its echo along each clear way to the receiver. `known` has a bit for each, if they have been tried.
    #[inline(always)]
    fn radiate(&self, body: &Body, radar: &mut impl Radar<N>, part: u32, known: Option<u32>) {
        let (point, mut number) = (self.beam.point, 0);
        while number < 1 + radar.ground(part).is_some() as u32 {
            let ground = radar.ground(part).filter(|_| number == 1);
            let way = Way::new(body, radar, RECEIVER, point, ground);
            if let Some(way) = way.filter(|way| dot(way.toward, self.normal) > EDGE_ON) {
                let is_clear = match known {
                    Some(bits) => bits >> number & 1 == 1,
                    None => way.is_clear(
                        body,
                        radar,
                        body.ray(self.beam.aimed(), way.toward, dot(way.toward, self.normal), 0.0),
                    ),
                };
                if is_clear {
                    let heard = way.fields(body, radar, ground);
                    // One loop serves both kinds of path, so that a kernel has one copy of the radar's code.
                    let mut kinds = 1 + (self.is_first && self.material.roughness_m2 > 0.0) as u32;
                    while kinds > 0 {
                        let (path, amplitudes) = if kinds == 1 {
                            self.specular(&way, heard)
                        } else {
                            self.diffuse(body, &way, heard)
                        };
                        radar.receive(&path, amplitudes);
                        kinds -= 1;
                    }
                }
            }
            number += 1;
        }
    }

    #[inline(always)]
    fn area_m2(&self) -> f32 {
        1.5 * dot(cross(self.beam.corners[0], self.beam.corners[1]), self.normal).abs()
    }

    #[inline(always)]
    fn specular(&self, way: &Way, (heard, lost_m2): ([Field; N], f32)) -> (Path, [[Complex32; N]; N]) {
        let (Self { beam, reflected, normal, .. }, toward) = (*self, way.toward);
        let (onward, factor) = (mirrored(beam.direction, normal), RADIATION * self.area_m2());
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
        let own_m2 = roughness_m2(&self.material, -dot(beam.direction, normal), dot(toward, normal));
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
        body: &Body,
        way: &Way,
        (heard, lost_m2): ([Field; N], f32),
    ) -> (Path, [[Complex32; N]; N]) {
        let (Self { beam, normal, material, .. }, k) = (*self, body.measure.wavenumber);
        let cosines = -dot(beam.direction, normal) * dot(way.toward, normal);
        let scattered = 1.0 - exp2(-4.0 * LOG2_E * k * k * material.roughness_m2 * cosines);
        let size = 2.0 * material.reflection * (scattered.abs() * cosines * self.area_m2()).sqrt();
        // The phase depends on the patch's place alone, so every pulse and every pass sees the same speckle.
        let DVec3 { x, y, z } = beam.point;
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
