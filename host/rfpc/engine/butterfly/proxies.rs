//! Makes up the targets for which a subaperture's nodes are chosen.
//!
//! A target at x, in a tile with the centre c whose parent has the centre b, leaves this along the track, once
//! its profile has been shifted to the parent's range:
//!
//! ```text
//! a(x) exp(2 pi j (v (R(x) - R(c)) + (v - v0) (R(c) - R(b))))
//! ```
//!
//! Here a is the amplitude, R a range, v the turns in a metre at some frequency and v0 those at the middle
//! one. A proxy is such a function with everything drawn at random, mostly from the edges of what is
//! possible.
//!
//! Its Doppler matters most: nodes that serve one band are useless a few per cent beyond it. So each proxy is
//! moved until its Doppler is one of a set that covers the widest band anywhere in the region. The other
//! quantities change the function gently, and are drawn from boxes that are somewhat too large.

use super::settings::Settings;
use crate::rfpc::engine::chunk::Chunk;
use glam::DVec3;
use gpu::random;
use gpu::rfpc::antenna::{Beam, kind};
use gpu::rfpc::pair::PhaseCentre;
use gpu::rfpc::precise::sin_pi;
use gpu::rfpc::subaperture::{Subaperture, Subapertures};
use gpu::rfpc::trip;
use multiversion::multiversion;
use std::f64::consts::{FRAC_PI_2, PI};

/// The proxies' Doppler reaches this far beyond the widest that a grid of places finds. It is a margin for the
/// places between those.
const DOPPLER_MARGIN: f64 = 1.02;

/// Offsets are drawn from boxes this much larger than the tiles'. It is a tuned margin.
const BOX_MARGIN: f64 = 1.15;

/// A tabulated gain that counts as smooth changes by at most a tenth, and stays ten times its drift from the
/// boresight, where it has a kink. A pole at the reciprocal of this distance stands in for both.
const TABLE_CHANGE: f64 = 0.12;

/// The targets that one level can hold.
#[derive(Clone, Copy)]
pub struct Family<'a> {
    pub settings: &'a Settings,
    /// The box in which the tiles lie.
    pub region: &'a Chunk,
    /// How far a target can be from its tile's centre, and that from its parent's, along each axis.
    pub half_m: DVec3,
    pub parent_half_m: DVec3,
}

/// A pulse that may become a node, and the unit of its profiles.
pub type Candidate<'a> = (&'a PhaseCentre, f32);

impl Family<'_> {
    /// The greatest Doppler of a tile at `centre`, as the turns that a target's phase gains on the centre's
    /// while the look direction moves by `turn`.
    pub fn cycles(&self, turn: DVec3) -> f64 {
        let (middle, edge) = self.settings.band_turns_per_m();
        turn.abs().dot((middle + edge) * self.half_m + edge * (self.parent_half_m - self.half_m).abs())
    }

    /// The matrix of `count` proxies, as `skeleton` takes it. Each has a largest amplitude of 1.
    pub fn matrix(&self, subapertures: &Subapertures, candidates: &[Candidate], count: usize) -> Vec<f64> {
        let of_antennas = &subapertures.of_antennas[..self.settings.laws.beams().len()];
        let turn = |centre: DVec3| {
            let of_one = |of: &Subaperture| {
                let along = of.frame.x_axis * of.extent_m.x;
                turn(centre, of.origin - along, of.origin + along)
            };
            of_antennas.iter().map(of_one).sum::<DVec3>() / of_antennas.len() as f64
        };
        let cycles = |centre: DVec3| DOPPLER_MARGIN * self.cycles(turn(centre));
        let widest = places(self.region, 9).max_by(|&a, &b| cycles(a).total_cmp(&cycles(b))).expect("a grid");
        let (middle, edge) = self.settings.band_turns_per_m();

        let (mut matrix, mut column) = (vec![0.0; candidates.len() * 2 * count], Vec::new());
        for j in 0..count {
            let mut dice = Dice { proxy: j as u64, throws: 0 };
            let anywhere = self.region.centre() + dice.in_box() * (self.region.high - self.region.low) / 2.0;
            let centre = if j % 4 == 0 { widest } else { anywhere };
            let (mut offset, to_parent) =
                (dice.in_box() * self.half_m * BOX_MARGIN, dice.in_box() * self.parent_half_m);
            let (beyond, turn) = (dice.in_box().x * edge, turn(centre));

            // The move is along the axes that give the most Doppler, and so leaves the others as they were
            // drawn.
            let drawn = (middle + beyond) * turn.dot(offset) - beyond * turn.dot(to_parent);
            let wanted =
                cycles(widest).min(1.5 * cycles(centre)) * (FRAC_PI_2 * j as f64 / count as f64).cos();
            let direction = turn * self.half_m * self.half_m;
            if direction.dot(turn) > 0.0 {
                offset +=
                    direction * ((wanted.copysign(drawn) - drawn) / (middle + beyond) / direction.dot(turn));
            }

            let mut amplitudes: Vec<_> =
                candidates.iter().map(|(_, unit)| f64::from(*unit).recip()).collect();
            for (antenna, of) in of_antennas.iter().enumerate() {
                let factors = self.factors(centre + offset, (antenna, of), candidates, &mut dice);
                amplitudes.iter_mut().zip(factors).for_each(|(amplitude, factor)| *amplitude *= factor);
            }
            let terms =
                [(centre + offset, middle + beyond), (centre, -middle), (centre + to_parent, -beyond)];
            phasors(candidates, subapertures, terms, &mut column);
            let largest =
                amplitudes.iter().map(|amplitude| amplitude.abs()).fold(f64::MIN_POSITIVE, f64::max);
            for ((row, phasor), amplitude) in matrix.chunks_mut(2 * count).zip(&column).zip(amplitudes) {
                row[2 * j..][..2].copy_from_slice(&phasor.map(|part| part * (amplitude / largest)));
            }
        }
        matrix
    }

    /// What one antenna gives the amplitudes of a made-up facet: all of them, or if there are two, their root.
    /// Nothing cuts them off or folds them at a null, because a target that meets either is not interpolated.
    fn factors(
        &self,
        place: DVec3,
        (antenna, subaperture): (usize, &Subaperture),
        candidates: &[Candidate],
        dice: &mut Dice,
    ) -> Vec<f64> {
        let (laws, distance_m) = (&self.settings.laws, place.distance(subaperture.origin));
        let looks: Vec<(DVec3, f64)> = candidates
            .iter()
            .map(|(apc, _)| (place - apc.pose(antenna).position).normalize_and_length())
            .collect();
        let is_alone = laws.beams().len() == 1;
        let own = |whole: f64| if is_alone { whole } else { whole.sqrt() };
        let mut levels: Vec<f64> =
            looks.iter().map(|(_, range_m)| own((distance_m / range_m).powi(2))).collect();
        let beam = *laws.beams().nth(antenna).expect("it is one of the task's");
        let beam = Beam { cutoff: 0.0, is_signed: (beam.kind == kind::APERTURE).into(), ..beam };
        let seen = || {
            candidates.iter().zip(&looks).map(|((apc, _), (look, _))| apc.pose(antenna).to_antenna * *look)
        };
        match beam.kind {
            kind::NONE => {}
            kind::APERTURE | kind::SINC => {
                // The main lobe may be too small a part of the region to be drawn. So every other proxy moves
                // in the beam as its place does, but passes through the main lobe or one of the first
                // sidelobes.
                let lobe = if beam.kind == kind::SINC {
                    DVec3::splat(PI / beam.shape[0])
                } else {
                    DVec3::new(beam.shape[0], beam.shape[1], 1.0).recip()
                };
                let passed = (dice.in_cube() * 2.5 * lobe).with_z(0.0).clamp_length_max(0.7);
                let when = dice.below(candidates.len());
                let then = seen().nth(when).expect("it is a candidate");
                let shift = if dice.proxy % 2 == 1 {
                    passed.with_z((1.0 - passed.length_squared()).sqrt()) - then
                } else {
                    DVec3::ZERO
                };
                for (level, seen) in levels.iter_mut().zip(seen().map(|seen| seen + shift)) {
                    let seen = if beam.kind == kind::SINC {
                        seen
                    } else {
                        seen.with_z(seen.z.abs() + f64::MIN_POSITIVE)
                    };
                    let patterns = laws.gain.patterns();
                    *level *= if is_alone { beam.level(patterns, seen) } else { beam.field(patterns, seen) };
                }
            }
            _ => {
                let across = dice.in_cube();
                let (moves, farthest) = centred(seen().map(|seen| seen.dot(across)));
                // Within 1e-7 of its middle, a gain is level to the precision of f32.
                levels
                    .iter_mut()
                    .zip(moves)
                    .for_each(|(level, x)| *level /= own(1.0 - TABLE_CHANGE * x / farthest.max(1e-7)));
            }
        }

        // A facet is interpolated only while its incidence stays within reach of one polynomial.
        let (class, normal) =
            (&laws.classes[dice.below(laws.classes.len())], dice.in_cube().normalize_or_zero());
        let segment = class.segments[dice.below(class.segments.len())];
        let (cosines, farthest) = centred(looks.iter().map(|(look, _)| look.dot(normal)));
        let scale = (f64::from(segment.reach) / farthest).min(1.0);
        let backscatter = |cosine: f64| match segment.reach > 0.0 {
            true => segment.polynomial.iter().rfold(0.0, |sum, &c| sum * scale * cosine + f64::from(c)),
            false => 1.0,
        };
        levels
            .into_iter()
            .zip(cosines)
            .map(|(level, cosine)| level.powi(laws.power()) * own(backscatter(cosine)))
            .collect()
    }
}

/// How the direction to a place moves while the antenna goes from `start` to `end`.
pub fn turn(place: DVec3, start: DVec3, end: DVec3) -> DVec3 {
    (place - end).normalize_or_zero() - (place - start).normalize_or_zero()
}

/// A grid of `side` by `side` places over the top of a box, and another over its bottom.
pub fn places(region: &Chunk, side: u32) -> impl Iterator<Item = DVec3> {
    (0..2 * side * side).map(move |i| {
        let steps =
            DVec3::new((i % side).into(), (i / side % side).into(), (i / side / side * (side - 1)).into());
        region.low + (region.high - region.low) * steps / f64::from(side - 1)
    })
}

/// The values less the middle of their range, and half that range.
fn centred(values: impl Iterator<Item = f64>) -> (Vec<f64>, f64) {
    let mut values: Vec<f64> = values.collect();
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(low, high), &x| (low.min(x), high.max(x)));
    values.iter_mut().for_each(|value| *value -= low.midpoint(high));
    (values, (high - low) / 2.0)
}

/// The cosine and the sine, at each pulse, of a sum of ranges that each have their turns in a metre.
///
/// Each range is taken less its value from the subapertures' origins, in a form that does not cancel. That is a constant phase,
/// which the interpolation ignores.
#[multiversion(targets("x86_64+avx512f+avx512dq+avx512vl", "x86_64+avx2+fma"))]
fn phasors(
    candidates: &[Candidate],
    subapertures: &Subapertures,
    terms: [(DVec3, f64); 3],
    phasors: &mut Vec<[f64; 2]>,
) {
    phasors.clear();
    phasors.resize(candidates.len(), [0.0; 2]);
    let legs = 1 + subapertures.is_two as usize;
    for (leg, Subaperture { origin, .. }) in subapertures.of_antennas[..legs].iter().enumerate() {
        for (place, turns_per_m) in terms {
            let (ray, distance_m, turns_per_m) =
                (place - origin, place.distance(*origin), turns_per_m / legs as f64);
            for (phasor, (apc, _)) in phasors.iter_mut().zip(candidates) {
                let reception = &apc.reception;
                let end = match (leg, reception.kind) {
                    (0, _) => apc.position,
                    // The first guess of the path serves. What it lacks is small, and as smooth as the rest.
                    (_, trip::kind::IN_FLIGHT) => {
                        reception
                            .arrival(place.distance(apc.position) + place.distance(reception.arrival[0]))
                            .0
                    }
                    _ => reception.receiver.position,
                };
                let change_m2 = (end - origin).dot(end - origin - 2.0 * ray);
                phasor[0] +=
                    turns_per_m * change_m2 / ((distance_m * distance_m + change_m2).sqrt() + distance_m);
            }
        }
    }
    for phasor in phasors {
        *phasor = [sin_pi(2.0 * phasor[0] + 0.5), sin_pi(2.0 * phasor[0])];
    }
}

/// The random numbers of one proxy. They are always the same, and so are the nodes.
struct Dice {
    proxy: u64,
    throws: u64,
}

impl Dice {
    /// A point drawn evenly from the cube between -1 and 1.
    fn in_cube(&mut self) -> DVec3 {
        self.throws += 1;
        2.0 * DVec3::from(random::uniform(random::bits(0, [self.proxy, self.throws]))) - 1.0
    }

    /// A point of that cube, each of whose coordinates lies on a face a third of the time.
    fn in_box(&mut self) -> DVec3 {
        (1.5 * self.in_cube()).clamp(DVec3::NEG_ONE, DVec3::ONE)
    }

    fn below(&mut self, count: usize) -> usize {
        (self.in_cube().x.midpoint(1.0) * count as f64) as usize
    }
}
