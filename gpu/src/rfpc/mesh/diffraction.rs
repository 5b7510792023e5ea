//! The paths that one segment of an edge diffracts from the transmitter to the receiver.
//!
//! With I and M the [fringe currents](super::fringe), z the edge's direction, and a receiver in the direction s that
//! has the polarisation p,
//!
//! ```text
//! amplitude = length (j k M (s x z) . p - j k I z . p) / sqrt(4 pi)
//! ```
//!
//! Each pair of ways gives two paths: one by the edge, and one by the far end of its face. The currents are those of
//! metal, so for another material they are scaled by its reflection at normal incidence.

use super::body::Body;
use super::fringe::Angles;
use super::optics::RADIATION;
use super::patch::{Cut, Rim, Segment};
use super::path::Path;
use super::radar::{roughness_m2, Radar, Way, RECEIVER, TRANSMITTER};
use super::shaft::Width;
use crate::math::{cross, dot, times};
use glam::Vec3;
use num_complex::Complex32;

#[cfg(target_os = "cuda")]
use cuda_std::GpuFloat;

/// An edge that is less than so many radians of the wave above the ground is the foot of a wall, which is a fold and
/// does not diffract. The figure is a choice.
const LOWEST_RAD: f32 = 1.0;

/// A ray from an edge starts so many times [`touch_m`](super::body::Measure) above one of its faces.
pub const LIFT: f32 = 4.0;

/// Gives the radar every path that one of a rim's segments diffracts.
#[inline(always)]
pub fn trace<const N: usize>(body: &Body, (rim, index): (Rim, u32), radar: &mut impl Radar<N>) {
    let segment = &rim.site(index);
    let (Segment { centre, rim, .. }, part) = (segment, body.face(segment.rim.face).part);
    let is_low = radar.ground(part).exists()
        && (radar.ground(part).height_m(*centre) as f32) * body.measure.wavenumber < LOWEST_RAD;
    if is_low || !radar.start(*centre) {
        return;
    }
    // Bit 2 antenna + way is set if that way is clear. Way 1 is off the ground.
    let (mut clear, mut bit) = (0u32, 0);
    while bit < if radar.is_monostatic() { 2 } else { 4 } {
        let way = Way::new(body, radar, bit as usize / 2, *centre, &radar.ground_of_way(part, bit % 2));
        let is_above = dot(way.toward, rim.normal) >= 0.0;
        let lift = if is_above { rim.normal * (LIFT * body.measure.touch_m) } else { rim.beyond };
        clear |=
            ((way.exists && way.is_clear(body, radar, (*centre, lift), 1.0, 0, Width::NONE).0) as u32) << bit;
        bit += 3 - radar.way_count(part);
    }
    let clear = if radar.is_monostatic() { clear | clear << 2 } else { clear };
    let mut pair = 0;
    while pair < radar.way_count(part).pow(2) {
        let (sent, received) = (pair % 2, pair / 2);
        if clear >> sent & clear >> (2 + received) & 1 == 1 {
            radiate(body, segment, radar, [sent, received]);
        }
        pair += 1;
    }
}

/// Gives the radar the two paths of the transmitter's and the receiver's way, by their numbers.
#[inline(always)]
fn radiate<const N: usize>(body: &Body, segment: &Segment, radar: &mut impl Radar<N>, ways: [u32; 2]) {
    let Segment { centre, place_m, half_m, rim: Rim { inward, normal, wedge, depth_m, room_m, face, .. } } =
        *segment;
    let (face, edge) = (body.face(face), cross(inward, normal));
    let ground = |antenna: usize| radar.ground_of_way(face.part, ways[antenna]);
    let from = Way::new(body, radar, TRANSMITTER, centre, &ground(TRANSMITTER));
    let to = Way::new(body, radar, RECEIVER, centre, &ground(RECEIVER));
    let own = |vector: Vec3| Vec3::new(dot(vector, inward), dot(vector, normal), dot(vector, edge));
    let (source, observer) = (own(from.toward), own(to.toward));

    // The electric and the magnetic field along the edge, of what is sent and of what is heard.
    let material = body.material(face.material);
    let mut lost_m2 = roughness_m2(&material, source.y.abs(), observer.y.abs());
    let mut along = |way: &Way, antenna: usize| {
        let (fields, own_m2) = way.fields(body, radar, &ground(antenna));
        lost_m2 += own_m2;
        let mut parts = [[Complex32::ZERO; 2]; N];
        for i in 0..N {
            parts[i] = [fields[i].along(edge), fields[i].along(cross(way.toward, edge))];
        }
        parts
    };
    let (sent, heard) = (along(&from, TRANSMITTER), along(&to, RECEIVER));
    let (length_m, slope) = (from.length_m() + to.length_m(), -(source.z + observer.z));
    let Some(angles) = Angles::new(wedge, source, observer) else { return };

    let mut paths = 2;
    while paths > 0 {
        let (currents, length_m, offset_m) = if paths == 2 {
            (angles.currents(), length_m, slope * half_m)
        } else {
            let strip_m = |at_m: f32| angles.strip_m(depth_m, [room_m[0] + at_m, room_m[1] - at_m]);
            let (first_m, last_m) = (strip_m(place_m - half_m), strip_m(place_m + half_m));
            let middle_m = 0.5 * (first_m + last_m);
            let offset_m = slope * half_m + angles.detour_m(last_m - middle_m) as f32;
            (
                angles.correction(body.measure.wavenumber, middle_m),
                length_m + angles.detour_m(middle_m),
                offset_m,
            )
        };
        let (factor, mut amplitudes) =
            (2.0 * half_m * RADIATION * material.reflection, [[Complex32::ZERO; N]; N]);
        for i in 0..N {
            let [e, h] = sent[i];
            let (electric, magnetic) = (times(currents[0], e) + times(currents[1], h), times(currents[2], h));
            for j in 0..N {
                amplitudes[i][j] = (times(magnetic, heard[j][1]) - times(electric, heard[j][0])) * factor;
            }
        }
        let path = Path { length_m, offsets_m: [-offset_m, offset_m], is_line: true, roughness_m2: lost_m2 };
        radar.receive(&path, amplitudes);
        paths -= 1;
    }
}
